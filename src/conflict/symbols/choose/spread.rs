//! Follows changed names into the declarations that are built on them, until no more turn up.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::changed_names::{ChangedNames, Effect, Felt};
use super::effects::{Extent, ways_to_import};
use super::focus::{dependencies, spelled};
use crate::conflict::symbols::search::Search;
use crate::conflict::symbols::sources::{SourceFile, Sources, batches};
use crate::conflict::symbols::symbol_changes::{Role, role};
use crate::git::Oid;
use crate::lang::facts::{DefKind, ExprId, Name, ScopeId, ScopeKind};
use crate::lang::resolve::{DefAt, World};

/// Adds the names that these files pass a change on under. Returns the offsets of the methods of changed types, which
/// use their type without spelling it.
pub fn through(
    sources: &Sources,
    tree: Oid,
    files: &[SourceFile],
    extent: Extent,
    names: &mut ChangedNames,
) -> Vec<(BString, u32)> {
    let (world, mut search, mut methods) = (sources.world(tree), Search::new(names.spreading()), Vec::new());
    while !search.is_empty() {
        let spreads = |file: &&SourceFile| {
            let path = file.path.as_bstr();
            let text = names.may_affect(path).then(|| sources.text(file.blob)).flatten();
            text.is_some_and(|text| {
                search.mentions(&text).any(|(name, _)| names.effect(name, path) >= Some(Effect::Aliases))
            })
        };
        let chosen: Vec<_> = files.par_iter().filter(spreads).collect();
        let in_files = |files: &[&SourceFile]| {
            let world = sources.world(tree);
            files.iter().map(|file| in_file(&world, file, names)).collect_vec()
        };
        let passed: Vec<_> = batches(&chosen).flat_map_iter(in_files).collect();
        let mut news = FxHashSet::default();
        for (file, PassedOn { felt, homes, methods: inside }) in chosen.iter().zip(passed) {
            let narrowed = felt.into_iter().flat_map(|felt| extent.narrow(&world, file.path.as_bstr(), felt));
            news.extend(narrowed.filter(|felt| names.add(felt.clone())).map(|(name, ..)| name));
            news.extend(homes.into_iter().filter(|name| names.add_home((name.clone(), file.path.clone()))));
            methods.extend(inside.into_iter().map(|at| (file.path.clone(), at)));
        }
        search = Search::new(news);
    }
    methods
}

/// What one file makes of the changed names.
#[derive(Default)]
struct PassedOn {
    felt: Vec<Felt>,
    /// The names of its own declarations that have thereby changed.
    homes: Vec<Name>,
    /// The offsets of the methods of changed types.
    methods: Vec<u32>,
}

fn in_file(world: &World, file: &SourceFile, names: &ChangedNames) -> PassedOn {
    let Some(file) = world.file(file.path.as_bstr()) else { return Default::default() };
    let (facts, path) = (&file.facts, file.path.as_bstr());
    let is_changed = |id: ExprId| names.is_reached_by(world, &file.at(id));
    let effects = dependencies(facts, |id| {
        spelled(&file, id, names).filter(|effect| *effect >= Effect::Aliases && is_changed(id))
    });
    let effect = |id: ExprId| effects[id.0 as usize];
    let declared = |id: ExprId| effect(id).filter(|effect| *effect == Effect::Declarations);
    let of_bases = |scope: ScopeId| facts[scope].includes.iter().filter_map(|&(base, _)| effect(base)).max();
    let is_changed_type = |scope: ScopeId| match facts[scope].kind {
        ScopeKind::Extension(target) => effect(target).is_some(),
        ScopeKind::Members => {
            of_bases(scope).is_some()
                || facts[scope].owner.is_some_and(|owner| {
                    names.effect(&facts[owner].name, path) >= Some(Effect::Aliases) && names.is_changed(&file.at(owner))
                })
        }
        _ => false,
    };
    let (mut felt, mut homes, mut methods) = (Vec::new(), Vec::new(), Vec::new());
    let mut pass_on = |def: &DefAt, effect: Effect| {
        // What an import stands for is known by its own home.
        homes.extend((!matches!(def.kind, DefKind::Import(_))).then(|| def.name.clone()));
        felt.push((def.name.clone(), def.audience(world), effect));
        felt.extend(ways_to_import(world, def, effect));
    };
    for def in facts.def_ids().map(|id| file.at(id)) {
        if def.head_end < def.span.end && is_changed_type(def.scope) {
            methods.push(def.at);
        }
        let own = match &def.kind {
            DefKind::Import(source) | DefKind::Alias(source) => effect(*source),
            DefKind::Variable(variable) if variable.declared => declared(variable.value).map(|_| Effect::Aliases),
            DefKind::Variable(variable) => effect(variable.value),
            DefKind::Function(signature) => signature
                .params
                .iter()
                .skip(usize::from(signature.has_receiver()))
                .map(|param| param.value)
                .chain([signature.returns])
                .find_map(declared)
                .map(|_| Effect::Aliases),
            DefKind::Type(definition) => of_bases(definition.members),
            _ => None,
        };
        let Some(own) = own else { continue };
        if role(facts, &def) != Role::Local {
            pass_on(&def, own);
        }
        // `{ box: { size: 1 } }` must fit the type of `box` too, so the field's owner has changed.
        let holds_literals = def.as_field().is_some() && file.habits().fits_by_members && file.habits().fits_literals;
        if let (Some(owner), true) = (def.owner(), holds_literals) {
            pass_on(&owner, Effect::Declarations);
        }
    }
    PassedOn { felt, homes, methods }
}
