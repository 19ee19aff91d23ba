//! Works out how far each change to a file can travel, by comparing the two trees.

use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::changed_names::{Effect, Felt, Home};
use super::difference::SourceChange;
use crate::conflict::symbols::edit::{ChangeKind, Edit, Role, Symbol};
use crate::git::Change;
use crate::lang::facts::{DefId, DefKind, Flavor, Name, ScopeId, ScopeKind, Space};
use crate::lang::resolve::{Contracts, DefAt, File, Lookup, Module, Value, World};
use crate::lang::{self, words};
use crate::paths::{ancestors, file_name, folder_of};

/// What is going to be searched. Narrowing an effect takes work, which pays only if that is much.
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

pub struct Worlds<'a> {
    pub old: World<'a>,
    pub new: World<'a>,
    pub extent: Extent,
    pub moved: &'a FxHashSet<(Name, u64)>,
}

/// The public members that the edits remove in one place and add unchanged in another, by path and head.
pub fn moved_members(edits: &[Arc<Edit>]) -> FxHashSet<(Name, u64)> {
    let members =
        edits.iter().flat_map(|edit| &edit.symbols).filter(|symbol| symbol.role == Role::Member && symbol.is_public);
    let [removed, added] = [ChangeKind::Removed, ChangeKind::Added].map(|change| {
        FxHashSet::from_iter(
            members.clone().filter(|symbol| symbol.change == change).map(|symbol| (symbol.path.clone(), symbol.head)),
        )
    });
    &removed & &added
}

impl Worlds<'_> {
    pub fn felt_of(&self, (change, language): &SourceChange, edit: &Edit) -> (Vec<Felt>, Vec<Home>) {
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
            // Whoever names the type is checked, and whoever does not still gets a value that has this member.
            let has_left = |owner: DefAt| {
                Self::find(&self.new, &owner).value().type_def().is_none_or(|now| now.file.path != owner.file.path)
            };
            let is_moved =
                symbol.change == ChangeKind::Removed && self.moved.contains(&(symbol.path.clone(), symbol.head));
            if is_moved && world.extended(&def.with(def.scope)).is_some_and(has_left) {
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
        let mut felt = places.iter().map(|place| (symbol.name.clone(), place.clone(), effect)).collect_vec();
        // What a module exports without a name, its importers name as they please.
        if file.grammar().anonymous_exports.has(&symbol.name) {
            felt.push((file.language.module_name(path), BString::default(), effect));
        }
        felt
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
            let rarest = older.max_by_key(|variant| variant.name.len());
            felt.extend(rarest.map(|variant| (variant.name.clone(), owner.audience(world), Effect::Spelled)));
        }
        felt
    }

    /// Whether a change to a member may decide if some value fits a contract, where members decide that.
    fn changes_what_fits(&self, symbol: &Symbol, member: &DefAt, owner: &DefAt) -> bool {
        let (typing, habits) = (member.file.typing(), member.file.habits());
        let is_optional = typing.as_field(member, owner).is_some_and(|(_, is_optional)| is_optional);
        let demands_it = |path: &BString| {
            let Some(file) = self.new.file(path.as_bstr()) else { return false };
            let mut namesakes = file.facts.def_ids().map(|id| file.at(id)).filter(|def| def.name == member.name);
            namesakes.any(|def| def.owner().is_some_and(|owner| owner.flavor() == Some(Flavor::Contract)))
        };
        match owner.flavor() {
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

    /// `None` for a new name that only its own file can have meant something else by.
    fn effect_of(&self, symbol: &Symbol, def: &DefAt) -> Option<Effect> {
        let may_clash = def.file.rules().can_clash_elsewhere(def.facts(), def);
        match (symbol.change, symbol.role) {
            (ChangeKind::Removed, _) if def.space == Space::Key => Some(Effect::Overridable),
            (ChangeKind::Removed, Role::Import) => Some(Effect::Spelled),
            (ChangeKind::Removed, _) => Some(Effect::Removed),
            (ChangeKind::Added, _)
                if self.extent == Extent::EditedFiles && (may_clash || symbol.role == Role::Member) =>
            {
                Some(Effect::Spelled)
            }
            (ChangeKind::Added, _) if self.shadows(def) => Some(Effect::Spelled),
            (ChangeKind::Added, role) => (role == Role::Member).then_some(Effect::Overridable),
            (_, Role::Import) => {
                let [old, new] = [&self.old, &self.new].map(|world| Self::find(world, def).value());
                Some(if outline(&old) == outline(&new) { Effect::Overridable } else { self.effect_between(&old, &new) })
            }
            _ if matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_)) => Some(Effect::Aliases),
            _ if def.as_type().is_none() => Some(Effect::Declarations),
            _ => Some(self.effect_between(&Self::find(&self.old, def).value(), &def.instance())),
        }
    }

    /// A type's values matter wherever they go if it has become another type, or if its members say what it is.
    fn effect_between(&self, old: &Value, new: &Value) -> Effect {
        let is_gone = |def: &DefAt| !matches!(Self::find(&self.new, def).value().type_def(), Some(now) if now.file.path == def.file.path);
        let outline = |def: &DefAt| {
            (
                def.name.clone(),
                def.flavor(),
                def.generics.len(),
                def.members().map(|members| {
                    lang::hash(members.includes.iter().map(|&(base, _)| def.facts().last_name(base)).collect_vec())
                }),
            )
        };
        let is_same_type = old.type_def().zip(new.type_def()).is_some_and(|(old, new)| {
            !(new.file.habits().fits_by_members && new.flavor() == Some(Flavor::Contract))
                && old.flavor().is_some()
                && outline(old) == outline(new)
                && (old.file.path == new.file.path || is_gone(old))
        });
        let is_function = |value: &Value| matches!(value, Value::Function(..) | Value::Overloads(..));
        if is_same_type || is_function(old) && is_function(new) { Effect::Aliases } else { Effect::Declarations }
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
