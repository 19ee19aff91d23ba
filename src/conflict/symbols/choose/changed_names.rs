//! The names whose meaning a difference may have changed, and where that can be felt.

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lang::facts::Name;
use crate::lang::resolve::{DefAt, ExprAt, Found, Lookup, Value, World};
use crate::lang::{self, words};
use crate::paths::ancestors;

/// How far a change to a name can travel. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It matters only to other definitions of the name, such as a subclass's.
    Definitions,
    /// It matters where it is spelled.
    Spelled,
    /// The same, and code that worked may have needed it.
    Removed,
    /// It matters under every name that stands for it: imports, variables, subclasses.
    Aliases,
    /// It is a type whose values matter wherever they go, so every declaration that mentions it has changed too.
    Declarations,
}

/// A name, and a file that declares it.
pub type Home = (Name, BString);

/// A name, the file or folder in which it is felt, and how.
pub type Felt = (Name, BString, Effect);

#[derive(Default)]
pub struct ChangedNames {
    effects: FxHashMap<Name, FxHashMap<BString, Effect>>,
    places: FxHashSet<BString>,
    /// For a name whose declaration has changed, the files that have such a declaration.
    homes: FxHashMap<Name, FxHashSet<BString>>,
    /// Names that may lead to another definition than they did.
    redirected: FxHashSet<Name>,
    /// A manifest maps modules differently, so any import may lead elsewhere.
    pub remaps_modules: bool,
}

impl ChangedNames {
    /// Returns whether this is news.
    pub fn add(&mut self, (name, place, effect): Felt) -> bool {
        let Some(word) = words(&name).next().filter(|word| *word != "_") else { return false };
        self.redirected.extend((effect < Effect::Aliases).then(|| word.into()));
        if self.effect(word, place.as_bstr()) >= Some(effect) {
            return false;
        }
        self.places.insert(place.clone());
        self.effects.entry(word.into()).or_default().insert(place, effect);
        true
    }

    /// Returns whether this is news.
    pub fn add_home(&mut self, (name, file): Home) -> bool {
        self.homes.entry(name).or_default().insert(file)
    }

    pub fn is_changed(&self, def: &DefAt) -> bool {
        self.homes.get(&def.name).is_some_and(|files| files.contains(&def.file.path))
    }

    /// Whether an expression leads to or through a changed declaration, and not to a mere namesake.
    pub fn is_reached_by(&self, world: &World, expr: &ExprAt) -> bool {
        let found = |expr: &ExprAt| match world.reach_in(expr, expr.kind.space()) {
            Lookup::Found(found) => Some(found),
            _ => None,
        };
        let next = |last: &Found| last.via.as_ref().and_then(|def| found(&def.with(def.source()?)));
        // The bound ends a circle of aliases.
        std::iter::successors(found(expr), next).take(64).any(|step| {
            matches!(step.value, Value::Overloads(..))
                || step.via.iter().chain(step.value.origin()).any(|def| self.is_changed(def))
        })
    }

    pub fn is_redirected(&self, name: &str) -> bool {
        self.redirected.contains(name)
    }

    pub fn extend(&mut self, other: Self) {
        self.redirected.extend(other.redirected);
        other.homes.into_iter().for_each(|(name, files)| self.homes.entry(name).or_default().extend(files));
        self.remaps_modules |= other.remaps_modules;
        for (name, places) in other.effects {
            places.into_iter().for_each(|(place, effect)| _ = self.add((name.clone(), place, effect)));
        }
    }

    pub fn effect(&self, name: &str, path: &BStr) -> Option<Effect> {
        let places = self.effects.get(name)?;
        ancestors(path).chain([path]).filter_map(|place| places.get(place)).max().copied()
    }

    pub fn may_affect(&self, path: &BStr) -> bool {
        ancestors(path).chain([path]).any(|place| self.places.contains(place))
    }

    pub fn is_empty(&self) -> bool {
        self.effects.is_empty()
    }

    pub fn words(&self) -> impl Iterator<Item = Name> {
        self.effects.keys().cloned()
    }

    pub fn spreading(&self) -> impl Iterator<Item = Name> {
        self.effects
            .iter()
            .filter(|(_, places)| places.values().any(|effect| *effect >= Effect::Aliases))
            .map(|(name, _)| name.clone())
    }

    /// The strongest effect that is felt in more than one file.
    pub fn strongest_beyond_file(&self) -> Option<Effect> {
        let beyond = self.effects.values().flatten().filter(|(place, _)| lang::Language::of(place.as_bstr()).is_none());
        beyond.map(|(_, effect)| *effect).max()
    }
}
