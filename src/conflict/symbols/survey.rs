//! What planning and review ask about symbols: which files import which, and what a change did.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::edit::{ChangeKind, Edit, Role, Symbol, file_id, is_test_path};
use super::search::{self, SourceFile};
use super::store::Store;
use crate::error::Result;
use crate::git::{Change, Oid, Repo};
use crate::lang::facts::{DefKind, ExprId, ExprKind};
use crate::lang::resolve::{Lookup, Module, Value, World, file_name, folder_of, on_large_stack};
use crate::lang::{Language, occurrences};

#[derive(Debug, Clone)]
pub struct SymbolChange {
    pub file: BString,
    /// With the names of the definitions around it.
    pub name: String,
    pub change: ChangeKind,
    pub public: bool,
    pub test: bool,
}

/// The definitions that these changes add, remove or alter.
pub fn changed(repo: &Repo, changes: &[Change]) -> Result<Vec<SymbolChange>> {
    let store = Store::new(repo);
    let of_file = |change: &Change| {
        let language = Language::of(change.path.as_bstr())?;
        let edit = Edit::between(&store, language, file_id(change.old), file_id(change.new))?;
        let is_test_file = is_test_path(language, change.path.as_bstr());
        let definitions = edit.symbols.into_iter().filter(|symbol| !matches!(symbol.role, Role::Local | Role::Import));
        let describe = |symbol: Symbol| SymbolChange {
            file: change.path.clone(),
            name: symbol.path.into(),
            change: symbol.change,
            public: symbol.is_public,
            test: symbol.is_test || is_test_file,
        };
        Some(definitions.map(describe).collect_vec())
    };
    Ok(on_large_stack(|| changes.par_iter().filter_map(of_file).flatten().collect()))
}

/// Each of these files with each file that it uses.
pub fn imports(repo: &Repo, tree: Oid, files: &[BString]) -> Result<Vec<(BString, BString)>> {
    Ok(on_large_stack(|| edges(&Store::new(repo), tree, files)))
}

/// Each other file that uses one of these, with the one that it uses.
pub fn importers(repo: &Repo, tree: Oid, files: &[BString]) -> Result<Vec<(BString, BString)>> {
    let store = Store::new(repo);
    let wanted: FxHashSet<_> = files.iter().collect();
    let modules = files.iter().filter_map(|path| Some((Language::of(path.as_bstr())?, path.as_bstr())));
    let mut found = Vec::new();
    for (family, modules) in modules.into_group_map_by(|(language, _)| language.family()) {
        let mut others = search::source_files(&store, tree, family)?;
        others.retain(|file| !wanted.contains(&file.path));
        found.extend(on_large_stack(|| edges(&store, tree, &likely_importers(&store, &others, &modules))));
    }
    Ok(found.into_iter().filter(|(_, used)| wanted.contains(used)).sorted().collect())
}

/// The files that name one of the modules. Where many do, because the modules have names such as `utils`, only those
/// that also name its package or lie in it.
fn likely_importers(store: &Store, files: &[SourceFile], modules: &[(Language, &BStr)]) -> Vec<BString> {
    const WORTH_PARSING: usize = 500;
    let homes = modules.iter().map(|&(language, path)| {
        let folder = if language.is_index(path) { folder_of(folder_of(path)) } else { folder_of(path) };
        (language.module_name(path), folder)
    });
    let homes = homes.into_group_map();
    let mentions = search::mentions(store, files, &homes.keys().cloned().collect_vec());
    let is_few = mentions.len() <= WORTH_PARSING;
    let is_likely = |mention: &search::Mention| {
        let text = store.read(mention.file.blob).unwrap_or_default();
        mention.names.iter().flat_map(|name| &homes[name]).any(|folder| {
            let package = file_name(folder).to_str_lossy();
            let is_root = !folder.contains(&b'/') || matches!(&*package, "src" | "lib");
            is_root || mention.file.path.starts_with(folder) || occurrences(&text, &package).next().is_some()
        })
    };
    mentions.par_iter().filter(|mention| is_few || is_likely(mention)).map(|found| found.file.path.clone()).collect()
}

fn edges(store: &Store, tree: Oid, files: &[BString]) -> Vec<(BString, BString)> {
    let of_file =
        |world: &World, path: &BString| used_by(world, path).into_iter().map(|used| (path.clone(), used)).collect_vec();
    store.ask_each(tree, files, of_file).concat()
}

fn used_by(world: &World, path: &BString) -> Vec<BString> {
    let Some(file) = world.file(path.as_bstr()) else { return Vec::new() };
    let facts = &file.facts;
    let imported =
        facts.defs.iter().filter(|def| matches!(def.kind, DefKind::Import(_))).filter_map(|def| def.source());
    let starred = facts.scopes.iter().flat_map(|scope| scope.includes.iter().map(|(source, _)| *source));
    // `module.name` and `crate::module::name` use a file that no import need name.
    let is_module = |id: ExprId| match &facts[id].kind {
        ExprKind::Name(name, _) => facts
            .nearest(facts[id].scope, name)
            .iter()
            .any(|&def| matches!(facts[def].kind, DefKind::Import(_) | DefKind::FileModule(_))),
        ExprKind::Member(of, ..) => matches!(facts[*of].kind, ExprKind::Import(_)),
        kind => matches!(kind, ExprKind::Import(_)),
    };
    let leads_to_module = |id: ExprId| is_module(id) && matches!(world.value(&file.at(id)), Value::Module(_));
    let through_modules =
        facts.expr_ids().filter(|&id| matches!(facts[id].kind, ExprKind::Member(of, ..) if leads_to_module(of)));
    let mut used = Vec::new();
    for source in imported.chain(starred).chain(through_modules) {
        let Lookup::Found(found) = world.reach(&file.at(source)) else { continue };
        match &found.value {
            Value::Module(Module::File(module)) => used.push(module.clone()),
            Value::Function(def, _) => used.push(def.file.path.clone()),
            Value::Type(ty) => used.extend(ty.def().map(|def| def.file.path.clone())),
            _ => used.extend(found.via.map(|def| def.file.path.clone())),
        }
    }
    used.into_iter().filter(|other| other != path && world.files.is_file(other.as_bstr())).sorted().dedup().collect()
}
