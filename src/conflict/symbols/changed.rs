//! The names whose meaning each side may have changed.

use bstr::{BStr, ByteSlice};
use itertools::Itertools;

use super::edit::{ChangeKind, Role, Symbol};
use super::work::{FileEdit, Work};
use crate::lang;
use crate::lang::facts::{DefKind, Name};
use crate::lang::resolve::{Module, Value, ancestors};

/// A changed name, and how far its users may be.
pub struct Changed<'a> {
    pub name: Name,
    pub side: usize,
    pub path: &'a BStr,
    /// It is a function or type that still exists, so it may be used under other names.
    pub is_reshaped: bool,
    /// Only code that names its module, or lives beside it, is likely to use it.
    pub is_internal: bool,
    /// It may belong to a type, whose values get anywhere without an import.
    pub is_member: bool,
}

pub fn all<'a>(work: &Work<'a>) -> Vec<Changed<'a>> {
    work.edits().flat_map(|edit| changes_of(work, edit)).chain(dropped_dependencies(work)).collect()
}

pub fn alters_users(symbol: &Symbol) -> bool {
    matches!(symbol.change, ChangeKind::Removed | ChangeKind::Signature)
}

fn changes_of<'a>(work: &Work, edited: &'a FileEdit) -> Vec<Changed<'a>> {
    let (path, language) = (edited.path(), edited.language);
    let changed = |name: &Name, is_reshaped, is_internal| Changed {
        name: name.clone(),
        side: edited.side,
        path,
        is_reshaped,
        is_internal,
        is_member: true,
    };
    let mut changes = Vec::new();
    for symbol in edited.edit.symbols.iter().filter(|symbol| symbol.role != Role::Local) {
        let is_internal =
            symbol.role == Role::Import && !language.is_index(path) || symbol.role != Role::Member && !symbol.is_public;
        if alters_users(symbol) {
            let is_reshaped = symbol.change == ChangeKind::Signature && symbol.role == Role::Item && !symbol.is_test;
            changes.push(Changed {
                is_member: symbol.role == Role::Member,
                ..changed(&symbol.name, is_reshaped, is_internal)
            });
            // What a module exports without a name, its importers name as they please.
            if symbol.name == language.grammar().anonymous_export {
                changes.push(changed(&language.module_name(path), true, false));
            }
        }
        // Nobody can be using what belongs to a type that is new.
        let is_new = |owner: &Name| {
            edited
                .edit
                .symbols
                .iter()
                .any(|s| s.name == *owner && s.change == ChangeKind::Added && s.role != Role::Member)
        };
        if !symbol.reaches.first().is_some_and(is_new) {
            changes.extend(symbol.reaches.iter().map(|name| changed(name, true, false)));
        }
    }
    if edited.change.new.is_none() {
        let merged = work.merged();
        let folders = ancestors(path).take_while(|folder| merged.files.list(folder).is_empty());
        let names = folders
            .map(|folder| lang::resolve::file_name(folder).to_str_lossy().into())
            .chain([language.module_name(path)]);
        changes.extend(
            names.flat_map(|name: Name| {
                lang::words(&name).map(|word| changed(&word.into(), false, false)).collect_vec()
            }),
        );
    } else {
        changes.extend(lost_names(work, edited).iter().map(|name| changed(name, false, false)));
    }
    changes.retain(|change| lang::words(&change.name).eq([change.name.as_str()]));
    changes
}

/// The names that came through star imports, bases and traits that an edit took away.
fn lost_names(work: &Work, edited: &FileEdit) -> Vec<Name> {
    let lost = &edited.edit.lost_sources;
    let world = work.world(edited.start_tree);
    let Some(file) = (!lost.is_empty()).then(|| world.file(edited.path())).flatten() else { return Vec::new() };
    let facts = &file.facts;
    let includes = facts.scopes.iter().flat_map(|scope| scope.includes.iter().map(|(source, _)| *source));
    let imports = facts.defs.iter().filter(|def| matches!(def.kind, DefKind::Import(_))).filter_map(|def| def.source());
    let sources =
        includes.chain(imports).filter(|&source| facts.last_name(source).is_some_and(|name| lost.contains(name)));
    let own = lost.contains("").then(|| Value::Module(Module::File(file.path.clone())));
    let values = sources.map(|source| world.value(&file.at(source))).chain(own).collect_vec();
    let supplied = |value: &Value| match value.ty().filter(|ty| ty.def().is_none()) {
        Some(outside) => file
            .grammar()
            .members
            .get(outside.name())
            .into_iter()
            .flat_map(|words| words.iter().map(Name::from))
            .collect(),
        None => world.names_in(value, &mut Vec::new()),
    };
    values.iter().flat_map(supplied).collect()
}

fn dropped_dependencies<'a>(work: &Work<'a>) -> Vec<Changed<'a>> {
    let mut dropped = Vec::new();
    for (side, change) in
        work.combination.sides.iter().enumerate().flat_map(|(index, side)| side.changes.iter().map(move |c| (index, c)))
    {
        let path = change.path.as_bstr();
        if let Some(language) =
            lang::language_of_manifest(path).filter(|language| language.family() == work.family && change.new.is_some())
        {
            let names = |tree| language.rules().dependencies(&work.world(tree), path);
            let (old, new) = (names(work.combination.sides[side].start_tree), names(work.combination.sides[side].tree));
            let gone = old.into_iter().filter(|name| !new.contains(name));
            dropped.extend(gone.map(|name| Changed {
                name,
                side,
                path,
                is_reshaped: false,
                is_internal: false,
                is_member: true,
            }));
        }
    }
    dropped
}
