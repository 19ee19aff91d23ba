//! What planning and review ask about symbols: which files import which, and what a change did.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::edits::sum_up;
use super::search::Search;
use super::sources::{SourceFile, Sources, batches};
use super::symbol_changes::{ChangeKind, Role, Symbol};
use crate::error::Result;
use crate::git::{Change, Oid, Repo};
use crate::lang::Language;
use crate::lang::facts::{DefKind, ExprId, ExprKind};
use crate::lang::resolve::{Lookup, Module, Value, World, on_large_stack};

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
    let of_file = |change: &Change| {
        let language = Language::of(change.path.as_bstr())?;
        let symbols = sum_up(&Sources::new(repo, language), change, language).symbols.into_iter();
        let describe = |symbol: Symbol| SymbolChange {
            file: change.path.clone(),
            name: symbol.path.into(),
            change: symbol.change,
            public: symbol.is_public,
            test: symbol.is_test || language.is_test(change.path.as_bstr()),
        };
        Some(symbols.filter(|symbol| !matches!(symbol.role, Role::Local | Role::Import)).map(describe).collect_vec())
    };
    Ok(on_large_stack(|| changes.par_iter().filter_map(of_file).flatten().collect()))
}

/// Each of these files with each file that it uses.
pub fn imports(repo: &Repo, tree: Oid, files: &[BString]) -> Result<Vec<(BString, BString)>> {
    let of_family = |(sources, files): (Sources, Vec<BString>)| on_large_stack(|| edges(&sources, tree, &files, None));
    Ok(by_family(repo, files).flat_map(of_family).collect())
}

/// Each other file that uses one of these, with the one that it uses.
pub fn importers(repo: &Repo, tree: Oid, files: &[BString]) -> Result<Vec<(BString, BString)>> {
    let (wanted, mut found): (FxHashSet<_>, _) = (files.iter().collect(), Vec::new());
    for (sources, files) in by_family(repo, files) {
        let modules = Search::new(
            files.iter().filter_map(|path| Some(Language::of(path.as_bstr())?.module_name(path.as_bstr()))).unique(),
        );
        let names_one = |file: &&SourceFile| {
            !wanted.contains(&file.path)
                && sources.text(file.blob).is_some_and(|text| modules.mentions(&text).next().is_some())
        };
        let others: Vec<_> = sources.files(tree)?.par_iter().filter(names_one).map(|file| file.path.clone()).collect();
        found.extend(on_large_stack(|| edges(&sources, tree, &others, Some(&modules))));
    }
    Ok(found.into_iter().filter(|(_, used)| wanted.contains(used)).sorted().collect())
}

fn by_family<'a>(repo: &'a Repo, files: &[BString]) -> impl Iterator<Item = (Sources<'a>, Vec<BString>)> {
    let sources = files.iter().filter_map(|path| Some((Language::of(path.as_bstr())?, path.clone())));
    let families =
        sources.into_group_map_by(|(language, _)| language.family()).into_iter().sorted_by_key(|(family, _)| *family);
    families.map(|(_, files)| (Sources::new(repo, files[0].0), files.into_iter().map(|(_, path)| path).collect()))
}

/// With `modules`, only the functions that name one of them are read.
fn edges(sources: &Sources, tree: Oid, files: &[BString], modules: Option<&Search>) -> Vec<(BString, BString)> {
    let of_batch = |batch: &[BString]| {
        let world = sources.world_with(tree, |path, blob, language| {
            let text = batch.iter().any(|own| own == path).then(|| sources.text(blob))??;
            sources.read(blob, language, &|span| {
                modules.is_none_or(|modules| modules.mentions(&text[span.range()]).next().is_some())
            })
        });
        batch.iter().flat_map(|path| used_by(&world, path).into_iter().map(|used| (path.clone(), used))).collect_vec()
    };
    batches(files).flat_map_iter(of_batch).collect()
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
