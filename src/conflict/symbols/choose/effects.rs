//! Works out how far each change to a file can travel, by comparing the two trees.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changed_names::{ChangedNames, Effect, Felt, Home};
use super::difference::{Difference, SourceChange};
use crate::conflict::symbols::edits::Edits;
use crate::conflict::symbols::sources::batches;
use crate::conflict::symbols::symbol_changes::{ChangeKind, Role, Symbol, SymbolChanges};
use crate::git::Change;
use crate::lang::facts::{DefId, DefKind, Flavor, Name, ScopeId, ScopeKind, Space};
use crate::lang::resolve::{Contracts, DefAt, File, Lookup, Module, Value, World};
use crate::lang::{self, words};
use crate::paths::{ancestors, file_name, folder_of};

/// What is going to be searched. Only before a search of the repository is it worth finding out who can feel a change.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    EditedFiles,
    Repository,
}

impl Extent {
    /// Limits what is felt anywhere to the packages that depend on the file's.
    pub fn narrow(self, world: &World, path: &BStr, (name, place, effect): Felt) -> Vec<Felt> {
        let language = lang::Language::of(path).filter(|_| self == Self::Repository && place.is_empty());
        let places = language.and_then(|language| language.rules().dependents(world, path));
        places.as_deref().unwrap_or(&[place]).iter().map(|place| (name.clone(), place.clone(), effect)).collect()
    }
}

/// The names that a difference changes by itself, before they spread.
pub fn changed_names(edits: &Edits, difference: &Difference, extent: Extent) -> ChangedNames {
    let moves = &Moves::of(&difference.symbols(edits));
    let (sources, merged) = (edits.sources, edits.combination.tree);
    let worlds = || Worlds { old: sources.world(difference.from), new: sources.world(merged), extent, moves };
    let of_files = |changes: &[SourceChange]| {
        let worlds = worlds();
        changes.iter().map(|change| worlds.felt_of(change, &edits.sum_up(&change.0, change.1))).collect_vec()
    };
    let found: Vec<_> = batches(&difference.sources).flat_map_iter(of_files).collect();
    let (mut names, worlds) = (ChangedNames::default(), worlds());
    for ((felt, homes), (change, _)) in found.into_iter().zip(&difference.sources) {
        let world = if change.new.is_some() { &worlds.new } else { &worlds.old };
        let narrowed = felt.into_iter().flat_map(|felt| extent.narrow(world, change.path.as_bstr(), felt));
        narrowed.for_each(|felt| _ = names.add(felt));
        homes.into_iter().for_each(|home| _ = names.add_home(home));
    }
    for change in &difference.manifests {
        let (family, path) = (sources.family, change.path.as_bstr());
        let [old, new] = [&worlds.old, &worlds.new].map(|world| family.rules().dependencies(world, path));
        let dropped = old.into_iter().filter(|name| !new.contains(name));
        dropped.for_each(|name| _ = names.add((name, folder_of(path).into(), Effect::Spelled)));
        if !sources.texts(change).iter().map(|text| family.module_map(path, text)).all_equal() {
            names.remaps_modules = true;
            let words = family.grammar().import_words.iter();
            words.for_each(|word| _ = names.add((word.into(), BString::default(), Effect::Spelled)));
        }
    }
    names
}

/// What a module exports without a name, its importers name as they please. They are found by how they spell the module.
pub fn ways_to_import(world: &World, def: &DefAt, effect: Effect) -> Vec<Felt> {
    let (file, path) = (&def.file, def.file.path.as_bstr());
    if !file.grammar().anonymous_exports.has(&def.name) {
        return Vec::new();
    }
    let names = file.rules().module_aliases(world, path).into_iter().chain([file.language.module_name(path)]);
    let relative = file.grammar().import_words.iter().filter(|_| file.language.is_index(path));
    let relative = relative.map(|word| (word.into(), folder_of(path).into(), effect));
    names.map(|name| (name, BString::default(), effect)).chain(relative).collect()
}

/// What a difference removes in one place and adds in another.
struct Moves {
    /// The public members that it adds, by path and head.
    added_members: FxHashSet<(Name, u64)>,
    /// Where each item that it removes was.
    removed_items: FxHashMap<Name, (BString, DefId)>,
}

impl Moves {
    fn of(symbols: &[(&SourceChange, Symbol)]) -> Self {
        let with = |change| symbols.iter().filter(move |(_, symbol)| symbol.change == change);
        let members = with(ChangeKind::Added).filter(|(_, symbol)| symbol.role == Role::Member && symbol.is_public);
        let items = with(ChangeKind::Removed).filter(|(_, symbol)| matches!(symbol.role, Role::Item | Role::Variable));
        Self {
            added_members: members.map(|(_, symbol)| (symbol.path.clone(), symbol.head)).collect(),
            removed_items: items
                .map(|(file, symbol)| (symbol.path.clone(), (file.0.path.clone(), symbol.def)))
                .collect(),
        }
    }
}

struct Worlds<'a> {
    old: World<'a>,
    new: World<'a>,
    extent: Extent,
    moves: &'a Moves,
}

impl Worlds<'_> {
    fn felt_of(&self, (change, language): &SourceChange, edit: &SymbolChanges) -> (Vec<Felt>, Vec<Home>) {
        let path = change.path.as_bstr();
        let (old, new) = (self.old.file(path), self.new.file(path));
        let added: FxHashSet<&str> = edit
            .symbols
            .iter()
            .filter(|symbol| symbol.change == ChangeKind::Added)
            .map(|symbol| symbol.path.as_str())
            .collect();
        let (mut felt, mut homes) = (Vec::new(), Vec::new());
        for symbol in
            edit.symbols.iter().filter(|symbol| symbol.role != Role::Local && symbol.change != ChangeKind::Body)
        {
            let (world, file) =
                if symbol.change == ChangeKind::Removed { (&self.old, &old) } else { (&self.new, &new) };
            let Some(def) = file.as_ref().map(|file| file.at(symbol.def)) else { continue };
            homes.push((symbol.name.clone(), path.into()));
            let extended = symbol.owner.as_ref().and_then(|_| world.extended(&def.with(def.scope)));
            homes.extend(extended.map(|owner| (owner.name.clone(), owner.file.path.clone())));
            // Nobody can be using what belongs to a type that is new.
            if added.contains(def.facts().path_to(def.scope).join(&language.grammar().separator).as_str()) {
                continue;
            }
            // A member that moved with its type is still there for every value of that type.
            let is_moved = symbol.change == ChangeKind::Removed
                && self.moves.added_members.contains(&(symbol.path.clone(), symbol.head));
            if is_moved && world.extended(&def.with(def.scope)).is_some_and(|owner| self.has_left(&owner)) {
                continue;
            }
            felt.extend(self.felt_of_symbol(symbol, &def));
            if symbol.owner.is_some() {
                felt.extend(self.felt_of_owner(world, symbol, &def, &added));
            }
        }
        felt.extend(old.iter().filter(|_| new.is_some()).flat_map(|old| self.lost_names(old, edit)));
        felt.extend(self.module_names(change, *language));
        (felt, homes)
    }

    fn felt_of_symbol(&self, symbol: &Symbol, def: &DefAt) -> Vec<Felt> {
        let (file, path) = (&def.file, def.file.path.as_bstr());
        let Some(effect) = self.effect_of(symbol, def) else {
            return vec![(symbol.name.clone(), path.into(), Effect::Spelled)];
        };
        let needs_import = self.extent == Extent::Repository && symbol.role != Role::Member && effect < Effect::Aliases;
        let importers = needs_import.then(|| file.rules().importers(&self.new, path)).flatten();
        let audience = |(world, id): (&World, Option<DefId>)| Some(world.file(path)?.at(id?).audience(world));
        let versions = [&self.old, &self.new].into_iter().zip(symbol.most_visible);
        let places = importers.unwrap_or_else(|| versions.filter_map(audience).dedup().collect());
        let felt = places.iter().map(|place| (symbol.name.clone(), place.clone(), effect));
        felt.chain(ways_to_import(&self.new, def, effect)).collect()
    }

    /// What the users of a member's type feel of a change to the member, without naming it.
    fn felt_of_owner(&self, world: &World, symbol: &Symbol, member: &DefAt, added: &FxHashSet<&str>) -> Vec<Felt> {
        let (scope, typing) = (member.with(member.scope), member.file.typing());
        let Some(owner) = world.extended(&scope) else { return Vec::new() };
        let effect =
            if self.changes_what_fits(symbol, member, &owner) { Effect::Declarations } else { Effect::Aliases };
        let mut felt = vec![(owner.name.clone(), owner.audience(world), effect)];
        // A match that was exhaustive names every variant, perhaps without the enum's name. Any one of them finds it.
        if member.as_type().is_some() && symbol.change == ChangeKind::Added {
            let is_demanded =
                |variant: &DefAt| variant.conditions == owner.conditions && !typing.may_omit(world, variant, &scope);
            let older =
                scope.defs().filter(|variant| is_demanded(variant) && !added.contains(variant.qualified().as_str()));
            let longest = older.max_by_key(|variant| variant.name.len());
            felt.extend(longest.map(|variant| (variant.name.clone(), owner.audience(world), Effect::Spelled)));
        }
        felt
    }

    /// Whether a change to a member matters wherever its owner's values go, as when it decides if they fit a contract.
    fn changes_what_fits(&self, symbol: &Symbol, member: &DefAt, owner: &DefAt) -> bool {
        let (typing, habits) = (member.file.typing(), member.file.habits());
        let is_optional = typing.as_field(member, owner).is_some_and(|(_, is_optional)| is_optional);
        let demands_it = |path: &BString| {
            let Some(file) = self.new.file(path.as_bstr()) else { return false };
            file.defs_named(&member.name)
                .any(|def| def.owner().is_some_and(|owner| owner.flavor() == Some(Flavor::Contract)))
        };
        match owner.flavor() {
            // An associated type, such as the one to which a type passes on, is part of what its values are.
            _ if matches!(member.kind, DefKind::Alias(_)) => true,
            _ if !habits.fits_by_members || symbol.change == ChangeKind::Added && is_optional => false,
            // Where literals name their type, a field matters only if it brings or hides another type's methods.
            Some(Flavor::Concrete) if member.as_field().is_some() && !habits.fits_literals => {
                !member.facts()[member.scope].includes.is_empty()
            }
            Some(Flavor::Concrete) if self.extent == Extent::Repository => {
                self.new.files.spelling(&member.name).iter().any(demands_it)
            }
            _ => true,
        }
    }

    /// `None` if the name matters only in its own file.
    fn effect_of(&self, symbol: &Symbol, def: &DefAt) -> Option<Effect> {
        let may_clash = def.file.rules().can_clash_elsewhere(def.facts(), def);
        match (symbol.change, symbol.role) {
            // Whoever feels an associated type, which may well be called `Item` or `Error`, feels its owner.
            (ChangeKind::Removed | ChangeKind::Signature, Role::Member) if matches!(def.kind, DefKind::Alias(_)) => {
                None
            }
            (ChangeKind::Removed, _) if def.space == Space::Key => Some(Effect::Definitions),
            (ChangeKind::Removed, Role::Import) => Some(Effect::Spelled),
            (ChangeKind::Removed, _) => Some(Effect::Removed),
            (ChangeKind::Added, Role::Item | Role::Variable)
                if let Some((path, id)) = self.moves.removed_items.get(&symbol.path)
                    && let Some(effect) = self.effect_of_move(&self.old.file(path.as_bstr())?.at(*id), def) =>
            {
                Some(effect)
            }
            (ChangeKind::Added, _)
                if self.extent == Extent::EditedFiles && (may_clash || symbol.role == Role::Member) =>
            {
                Some(Effect::Spelled)
            }
            (ChangeKind::Added, _) if self.shadows(def) => Some(Effect::Spelled),
            (ChangeKind::Added, role) => (role == Role::Member).then_some(Effect::Definitions),
            (_, Role::Import) => {
                let old = self.old.file(def.file.path.as_bstr()).zip(symbol.most_visible[0]);
                let is_as_visible = old.is_some_and(|(file, id)| file.facts[id].visibility == def.visibility);
                self.effect_of_move(def, def).or(Some(if is_as_visible {
                    Effect::Definitions
                } else {
                    Effect::Removed
                }))
            }
            _ if matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_)) => Some(Effect::Aliases),
            _ if def.as_type().is_none() => Some(Effect::Declarations),
            _ => Some(self.effect_between(&Self::find(&self.old, def).value(), &def.instance())),
        }
    }

    /// The effect of a name's leading to another definition than it did, or to a changed one.
    fn effect_between(&self, old: &Value, new: &Value) -> Effect {
        let has_bases = |def: &DefAt| def.members().is_some_and(|members| !members.includes.is_empty());
        let is_same_type = old.type_def().zip(new.type_def()).is_some_and(|(old, new)| {
            let sort = |def: &DefAt| (def.name.clone(), def.flavor(), def.generics.len());
            let keeps_bases = old.head() == new.head() || !has_bases(old) && !has_bases(new);
            let is_nominal = !new.file.habits().fits_by_members || new.flavor() != Some(Flavor::Contract);
            sort(old) == sort(new)
                && old.flavor().is_some()
                && keeps_bases
                && is_nominal
                && (old.file.path == new.file.path || self.has_left(old))
        });
        let is_function = |value: &Value| matches!(value, Value::Function(..) | Value::Overloads(..));
        if is_same_type || is_function(old) && is_function(new) { Effect::Aliases } else { Effect::Declarations }
    }

    /// The effect of a name's leading elsewhere, if users can tell the two definitions apart.
    fn effect_of_move(&self, old: &DefAt, new: &DefAt) -> Option<Effect> {
        let (old, new) = (Self::find(&self.old, old).value(), Self::find(&self.new, new).value());
        (outline(&old) != outline(&new)).then(|| self.effect_between(&old, &new))
    }

    /// Whether a type of the old tree is no longer defined in its file.
    fn has_left(&self, old: &DefAt) -> bool {
        Self::find(&self.new, old).value().type_def().is_none_or(|now| now.file.path != old.file.path)
    }

    fn shadows(&self, def: &DefAt) -> bool {
        def.space != Space::Key
            && (def.file.grammar().builtins.has(&def.name) || matches!(Self::find(&self.old, def), Lookup::Found(_)))
    }

    /// What another tree has under a definition's name, in the module or type that holds it.
    fn find(world: &World, def: &DefAt) -> Lookup {
        let Some(file) = world.file(def.file.path.as_bstr()) else { return Lookup::Unknown };
        let scopes: Rc<FxHashMap<u64, ScopeId>> = world.remember(&file.path, || {
            let ids =
                file.facts.scope_ids().filter(|&id| !matches!(file.facts[id].kind, ScopeKind::Local | ScopeKind::Keys));
            Rc::new(ids.map(|id| (lang::hash(file.facts.path_to(id)), id)).unique_by(|(path, _)| *path).collect())
        });
        let Some(scope) = scopes.get(&lang::hash(def.facts().path_to(def.scope))).map(|&id| file.at(id)) else {
            return Lookup::Unknown;
        };
        match world.extended(&scope) {
            Some(owner) => world.member(&owner.instance(), &def.name, def.space, &scope),
            None => world.lookup(&scope, &def.name, def.space).or_else(|| {
                world.member(&Value::Module(Module::File(file.path.clone())), &def.name, def.space, &scope)
            }),
        }
    }

    /// The names that came through the star imports, bases and traits that an edit took away.
    fn lost_names(&self, file: &Rc<File>, edit: &SymbolChanges) -> Vec<Felt> {
        let (world, facts) = (&self.old, &file.facts);
        let includes = facts.scope_ids().flat_map(|id| facts[id].includes.iter().map(move |include| (id, *include)));
        let mut lost = includes
            .filter(|&(_, (source, _))| facts.last_name(source).is_some_and(|name| edit.lost_sources.contains(name)))
            .map(|(id, (source, seen))| {
                (world.value(&file.at(source)), file.typing().audience(world, &file.at(id), seen))
            })
            .collect_vec();
        lost.extend(edit.narrows_star.then(|| (Value::Module(Module::File(file.path.clone())), BString::default())));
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
                    .map(|value| (value, file.path.clone())),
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
            .flat_map(|(value, place)| names(value).into_iter().map(|name| (name, place.clone(), Effect::Spelled)))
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
