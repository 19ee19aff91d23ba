//! The names whose meaning a difference may have changed, and where that can be felt.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::difference::{Difference, SourceChange};
use crate::conflict::symbols::edit::{ChangeKind, Edit, Role, Symbol};
use crate::conflict::symbols::edits::{Edits, blobs};
use crate::git::Change;
use crate::lang::facts::{DefKind, Flavor, Name, ScopeId, ScopeKind, Space};
use crate::lang::resolve::{Contracts, DefAt, File, Lookup, Module, Value, World};
use crate::lang::{self, words};
use crate::paths::{ancestors, file_name, folder_of};

/// How far a change to a name can travel. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It is a new member, which matters to the subclasses that define it too.
    Overridable,
    /// It matters where it is spelled.
    Spelled,
    /// The same, and code that worked may have needed it.
    Removed,
    /// It matters under every name that stands for it: imports, variables, subclasses.
    Aliases,
    /// It is a type whose values matter wherever they go, so every declaration that mentions it has changed too.
    Declarations,
}

/// Finding out whether a new member shadows another can take a search, which only saves work if much is searched.
#[derive(Clone, Copy, PartialEq)]
pub enum NewMembers {
    All,
    IfTheyShadow,
}

/// A name, the file or folder in which it is felt, and how.
pub type Felt = (Name, BString, Effect);

#[derive(Default)]
pub struct ChangedNames {
    effects: FxHashMap<Name, FxHashMap<BString, Effect>>,
    places: FxHashSet<BString>,
    /// A manifest maps modules differently, so any import may lead elsewhere.
    pub remaps_modules: bool,
}

impl ChangedNames {
    pub fn of(edits: &Edits, difference: &Difference, new_members: NewMembers) -> Self {
        let worlds = || Worlds {
            old: edits.sources.world(difference.from),
            new: edits.sources.world(edits.combination.tree),
            new_members,
        };
        let of_file =
            |worlds: &mut Worlds, change: &SourceChange| worlds.felt_of(change, &edits.sum_up(&change.0, change.1));
        let felt: Vec<Felt> = difference.sources.par_iter().map_init(worlds, of_file).flatten_iter().collect();
        let mut names = Self::default();
        felt.into_iter().for_each(|felt| _ = names.add(felt));
        difference.manifests.iter().for_each(|manifest| names.add_manifest(edits, &worlds(), manifest));
        names
    }

    fn add_manifest(&mut self, edits: &Edits, worlds: &Worlds, change: &Change) {
        let (family, path) = (edits.sources.family, change.path.as_bstr());
        let [old, new] = [&worlds.old, &worlds.new].map(|world| family.rules().dependencies(world, path));
        old.into_iter()
            .filter(|name| !new.contains(name))
            .for_each(|name| _ = self.add((name, folder_of(path).into(), Effect::Spelled)));
        let [old, new] = blobs(change)
            .map(|blob| family.module_map(path, &blob.and_then(|blob| edits.sources.text(blob)).unwrap_or_default()));
        if old != new {
            self.remaps_modules = true;
            family
                .grammar()
                .import_words
                .iter()
                .for_each(|word| _ = self.add((word.into(), BString::default(), Effect::Spelled)));
        }
    }

    /// Returns whether this is news.
    pub fn add(&mut self, (name, place, effect): Felt) -> bool {
        let Some(word) = words(&name).next().filter(|word| self.effect(word, place.as_bstr()) < Some(effect)) else {
            return false;
        };
        self.places.insert(place.clone());
        self.effects.entry(word.into()).or_default().insert(place, effect);
        true
    }

    pub fn extend(&mut self, other: Self) {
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

struct Worlds<'a> {
    old: World<'a>,
    new: World<'a>,
    new_members: NewMembers,
}

impl Worlds<'_> {
    fn felt_of(&self, (change, language): &SourceChange, edit: &Edit) -> Vec<Felt> {
        let path = change.path.as_bstr();
        let (old, new) = (self.old.file(path), self.new.file(path));
        let added: FxHashSet<&str> = edit
            .symbols
            .iter()
            .filter(|symbol| symbol.change == ChangeKind::Added)
            .map(|symbol| symbol.path.as_str())
            .collect();
        let mut felt = Vec::new();
        for symbol in
            edit.symbols.iter().filter(|symbol| symbol.role != Role::Local && symbol.change != ChangeKind::Body)
        {
            let (world, file) =
                if symbol.change == ChangeKind::Removed { (&self.old, &old) } else { (&self.new, &new) };
            let Some(def) = file.as_ref().map(|file| file.at(symbol.def)) else { continue };
            // Nobody can be using what belongs to a type that is new.
            if added.contains(def.facts().path_to(def.scope).join(&language.grammar().separator).as_str()) {
                continue;
            }
            let audience = language.typing().audience(world, &def);
            let effect = self.effect_of(symbol, &def);
            felt.push((
                symbol.name.clone(),
                if effect.is_some() { audience.clone() } else { path.into() },
                effect.unwrap_or(Effect::Spelled),
            ));
            // What a module exports without a name, its importers name as they please.
            if language.grammar().anonymous_exports.has(&symbol.name) {
                felt.push((language.module_name(path), BString::default(), effect.unwrap_or(Effect::Spelled)));
            }
            let by_shape = if def.file.habits().fits_by_members { Effect::Declarations } else { Effect::Aliases };
            let owner =
                def.owner().filter(|_| symbol.owner.is_some()).map(|owner| language.typing().audience(world, &owner));
            felt.extend(symbol.owner.clone().map(|name| (name, owner.unwrap_or(audience), by_shape)));
            // A variant may be matched without its enum's name.
            if symbol.owner.is_some() && def.as_type().is_some() {
                felt.extend(
                    def.with(def.scope)
                        .defs()
                        .map(|sibling| (sibling.name.clone(), BString::default(), Effect::Spelled)),
                );
            }
        }
        let lost = old.iter().filter(|_| new.is_some()).flat_map(|old| self.lost_names(old, edit));
        felt.extend(lost.chain(self.module_names(change, *language)));
        felt
    }

    /// `None` for a new name that only its own file can have meant something else by.
    fn effect_of(&self, symbol: &Symbol, def: &DefAt) -> Option<Effect> {
        let may_clash = def.file.rules().can_clash_elsewhere(def.facts(), def);
        match (symbol.change, symbol.role) {
            (ChangeKind::Removed, Role::Import) => Some(Effect::Spelled),
            (ChangeKind::Removed, _) => Some(Effect::Removed),
            (ChangeKind::Added, _)
                if self.new_members == NewMembers::All && (may_clash || symbol.role == Role::Member) =>
            {
                Some(Effect::Spelled)
            }
            (ChangeKind::Added, _) if self.shadows(def) => Some(Effect::Spelled),
            (ChangeKind::Added, role) => (role == Role::Member).then_some(Effect::Overridable),
            (_, Role::Import) => {
                let [old, new] = [&self.old, &self.new].map(|world| outline(&Self::find(world, def).value()));
                Some(if old == new { Effect::Overridable } else { Effect::Declarations })
            }
            _ => Some(if matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_)) {
                Effect::Aliases
            } else {
                Effect::Declarations
            }),
        }
    }

    fn shadows(&self, def: &DefAt) -> bool {
        def.space != Space::Key
            && (def.file.grammar().builtins.has(&def.name) || matches!(Self::find(&self.old, def), Lookup::Found(_)))
    }

    /// What another tree has under a definition's name, in the module or type that holds it.
    fn find(world: &World, def: &DefAt) -> Lookup {
        let Some(file) = world.file(def.file.path.as_bstr()) else { return Lookup::Unknown };
        let (facts, path) = (&file.facts, def.facts().path_to(def.scope));
        let is_same = |id: &ScopeId| {
            facts[*id].kind != ScopeKind::Local
                && facts.scope_name(*id) == path.last().copied()
                && facts.path_to(*id) == path
        };
        let Some(scope) = facts.scope_ids().find(is_same).map(|id| file.at(id)) else { return Lookup::Unknown };
        match world.extended(&scope) {
            Some(owner) => world.member(&owner.instance(), &def.name, def.space, &scope),
            None => world.lookup(&scope, &def.name, def.space).or_else(|| {
                world.member(&Value::Module(Module::File(file.path.clone())), &def.name, def.space, &scope)
            }),
        }
    }

    /// The names that came through the star imports, bases and traits that an edit took away.
    fn lost_names(&self, file: &Rc<File>, edit: &Edit) -> Vec<Felt> {
        let (world, facts, anywhere) = (&self.old, &file.facts, BString::default());
        let includes = facts.scopes.iter().flat_map(|scope| scope.includes.iter().map(|(source, _)| *source));
        let includes =
            includes.filter(|&source| facts.last_name(source).is_some_and(|name| edit.lost_sources.contains(name)));
        let mut lost = includes.map(|source| (world.value(&file.at(source)), &anywhere)).collect_vec();
        lost.extend(edit.narrows_star.then(|| (Value::Module(Module::File(file.path.clone())), &anywhere)));
        // A trait is imported for its methods.
        if file.habits().contracts == Contracts::ByBlock {
            let imports = edit
                .symbols
                .iter()
                .filter(|symbol| (symbol.role, symbol.change) == (Role::Import, ChangeKind::Removed));
            let imported = imports.filter_map(|symbol| world.imported(&file.at(symbol.def)));
            lost.extend(
                imported
                    .filter(|value| value.ty().and_then(|ty| ty.flavor()) == Some(Flavor::Contract))
                    .map(|value| (value, &file.path)),
            );
        }
        let names = |value: &Value| match world.instantiate(value.clone()).ty().filter(|ty| ty.def().is_none()) {
            Some(outside) => file
                .grammar()
                .members
                .get(outside.name())
                .into_iter()
                .flat_map(|words| words.iter().map(Name::from))
                .collect(),
            None => world.names_in(value, &mut Vec::new()),
        };
        lost.iter()
            .flat_map(|(value, place)| names(value).into_iter().map(|name| (name, (*place).clone(), Effect::Spelled)))
            .collect()
    }

    /// The names of a module and its packages, if they went with its file, or if its new file stands in for another.
    fn module_names(&self, change: &Change, language: lang::Language) -> Vec<Felt> {
        let (path, own) = (change.path.as_bstr(), language.module_name(change.path.as_bstr()));
        let home = if language.is_index(path) { folder_of(folder_of(path)) } else { folder_of(path) };
        let is_namesake = |(name, _): &(BString, bool)| name.split_str(".").next() == Some(own.as_bytes());
        let names: Vec<Name> = match (change.old, change.new) {
            (_, None) => {
                let folders = ancestors(path).take_while(|folder| self.new.files.list(folder).is_empty());
                folders.map(|folder| file_name(folder).to_str_lossy().into()).chain([own]).collect()
            }
            (None, _)
                if language.rules().module_path(path) == path && self.old.files.list(home).iter().any(is_namesake) =>
            {
                vec![own]
            }
            _ => Vec::new(),
        };
        names
            .iter()
            .flat_map(|name| words(name))
            .map(|word| (word.into(), BString::default(), Effect::Spelled))
            .collect()
    }
}

/// What users can tell of the thing that an import leads to, wherever it has moved.
fn outline(value: &Value) -> u64 {
    let head = |def: &DefAt| lang::hash(def.head());
    let members =
        value.origin().and_then(DefAt::members).map(|members| members.defs().map(|member| head(&member)).collect_vec());
    lang::hash((value.origin().map(head), members, value.outside_path().next()))
}
