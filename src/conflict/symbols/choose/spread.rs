//! Follows changed names into the declarations that are built on them, until no more turn up.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

use super::changed_names::{ChangedNames, Effect, Felt};
use super::focus::dependencies;
use crate::conflict::symbols::edit::{Role, role};
use crate::conflict::symbols::search::Search;
use crate::conflict::symbols::sources::{SourceFile, Sources};
use crate::git::Oid;
use crate::lang::facts::{DefKind, ExprId, ScopeId, ScopeKind};
use crate::lang::resolve::{DefAt, World};

/// Adds the names that these files pass a change on under. Returns the offsets of the methods of changed types, which
/// use their type without spelling it.
pub fn through(sources: &Sources, tree: Oid, files: &[SourceFile], names: &mut ChangedNames) -> Vec<(BString, u32)> {
    let (mut search, mut methods) = (Search::new(names.spreading()), Vec::new());
    while !search.is_empty() {
        let spreads = |file: &&SourceFile| {
            let path = file.path.as_bstr();
            let text = names.may_affect(path).then(|| sources.text(file.blob)).flatten();
            text.is_some_and(|text| {
                search.mentions(&text).any(|(name, _)| names.effect(name, path) >= Some(Effect::Aliases))
            })
        };
        let found: Vec<_> = files
            .par_iter()
            .filter(spreads)
            .map_init(|| sources.world(tree), |world, file| in_file(world, file, names))
            .collect();
        let (felt, inside): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        methods.extend(inside.concat());
        search = Search::new(
            felt.concat().into_iter().filter(|felt| names.add(felt.clone())).map(|(name, ..)| name).unique(),
        );
    }
    methods
}

fn in_file(world: &World, file: &SourceFile, names: &ChangedNames) -> (Vec<Felt>, Vec<(BString, u32)>) {
    let Some(file) = world.file(file.path.as_bstr()) else { return Default::default() };
    let (facts, path) = (&file.facts, file.path.as_bstr());
    let effects = dependencies(facts, |name| names.effect(name, path), |_| None);
    let effect = |id: ExprId| effects[id.0 as usize].filter(|effect| *effect >= Effect::Aliases);
    let declared = |id: ExprId| effect(id).filter(|effect| *effect == Effect::Declarations);
    let of_bases = |scope: ScopeId| facts[scope].includes.iter().filter_map(|&(base, _)| effect(base)).max();
    let is_changed_type = |scope: ScopeId| match facts[scope].kind {
        ScopeKind::Extension(target) => effect(target).is_some(),
        ScopeKind::Members => {
            of_bases(scope).is_some()
                || facts.scope_name(scope).and_then(|name| names.effect(name, path)) >= Some(Effect::Aliases)
        }
        _ => false,
    };
    let (mut felt, mut methods) = (Vec::new(), Vec::new());
    let mut pass_on = |def: &DefAt, effect: Effect| {
        let is_anonymous = file.grammar().anonymous_exports.has(&def.name);
        let name = if is_anonymous { file.language.module_name(path) } else { def.name.clone() };
        felt.push((name, file.typing().audience(world, def), effect));
    };
    for def in facts.def_ids().map(|id| file.at(id)) {
        if def.head_end < def.span.end && is_changed_type(def.scope) {
            methods.push((file.path.clone(), def.at));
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
        // A literal of the owner holds a literal of the field's type.
        if let Some(owner) = def.owner().filter(|_| def.as_field().is_some() && file.habits().fits_by_members) {
            pass_on(&owner, Effect::Declarations);
        }
    }
    (felt, methods)
}
