//! `redefinition`: a module that passes on two different things under one name, each through a star export.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

use crate::conflict::symbols::search::Search;
use crate::conflict::symbols::sources::SourceFile;
use crate::conflict::symbols::trees::Trees;
use crate::conflict::{Finding, Kind, listed};
use crate::error::Result;
use crate::git::{Oid, quote};
use crate::lang::facts::{DefKind, Name, Space};
use crate::lang::resolve::{DefAt, Lookup, World};

/// `new_exports` are modules, each with a name that it has come to export.
pub fn findings(trees: &Trees, new_exports: &[(BString, Name)]) -> Result<Vec<Finding>> {
    let (sources, tree, search) =
        (trees.edits.sources, trees.combination().tree, Search::new(new_exports.iter().map(|(_, name)| name.clone())));
    if search.is_empty() {
        return Ok(Vec::new());
    }
    let exported = |file: &SourceFile| {
        let spelled = search.mentions(&sources.text(file.blob)?).map(|(name, _)| name.clone()).unique().collect_vec();
        let facts = (!spelled.is_empty()).then(|| sources.summary(file.blob, file.language))??.facts;
        Some(spelled.into_iter().filter(|name| !facts.named(facts.exports, name).is_empty()).collect_vec())
    };
    let exporters =
        sources.files(tree)?.par_iter().filter_map(exported).collect::<Vec<_>>().concat().into_iter().counts();
    let doubled = new_exports.iter().filter(|(_, name)| exporters.get(name) > Some(&1));
    let found: Vec<Finding> =
        doubled.map(|(module, name)| above(trees, module.as_bstr(), name)).flatten_ok().try_collect()?;
    Ok(found.into_iter().unique_by(|finding| finding.message.clone()).collect())
}

/// Climbs from a module through those that pass the name on.
fn above(trees: &Trees, module: &BStr, name: &Name) -> Result<Vec<Finding>> {
    let (combination, merged) = (trees.combination(), trees.merged());
    let (mut findings, mut modules, mut next) = (Vec::new(), vec![module.to_owned()], 0);
    while let Some(module) = modules.get(next).and_then(|path| merged.file(path.as_bstr())) {
        next += 1;
        for path in
            trees.edits.sources.spelling(combination.tree, &module.language.module_name(module.path.as_bstr()))?
        {
            let suppliers = |tree: Oid| suppliers(&trees.world(tree), path.as_bstr(), name);
            let clashing = suppliers(combination.tree);
            if clashing.len() == 1 && !modules.contains(&path) {
                modules.push(path);
                continue;
            }
            let authors = clashing
                .iter()
                .flat_map(|def| trees.edits.authors(def.file.path.as_bstr()))
                .chain(trees.edits.authors(path.as_bstr()))
                .collect_vec();
            if clashing.len() < 2
                || combination.excused_trees(&authors)?.into_iter().any(|tree| suppliers(tree).len() > 1)
            {
                continue;
            }
            let blamed = combination.smallest_set(&authors, |tree| Ok(suppliers(tree).len() > 1))?;
            let place = |def: &DefAt| {
                let author =
                    trees.edits.authors(def.file.path.as_bstr()).into_iter().find(|side| blamed.contains(side));
                trees.location(author, &def.file, def.at, "exports it here")
            };
            let names = combination.names(blamed.iter().copied());
            let message =
                format!("with {}, {} passes on two different things named {name}", listed(&names), quote(&path));
            findings.push(
                Finding::new(Kind::Redefinition, path.clone(), names, message)
                    .symbol(name.as_str())
                    .at_each(clashing.iter().map(place)),
            );
        }
    }
    Ok(findings)
}

/// The different definitions that a file's star exports give for a name that it does not export itself.
fn suppliers(world: &World, path: &BStr, name: &Name) -> Vec<DefAt> {
    let Some(file) = world.file(path).filter(|file| file.facts.named(file.facts.exports, name).is_empty()) else {
        return Vec::new();
    };
    let stars = file.facts[file.facts.exports].includes.iter();
    let mut defs = stars
        .filter_map(|&(source, _)| first_definition(world, world.through_star(&file.at(source), name, Space::Any)))
        .collect_vec();
    defs.sort_by_key(|def| (def.file.path.clone(), def.id));
    defs.dedup();
    defs
}

/// Follows imports to the definition that they name.
fn first_definition(world: &World, mut lookup: Lookup) -> Option<DefAt> {
    let mut passed = Vec::new();
    loop {
        let Lookup::Found(found) = lookup else { return None };
        let def = found.via.filter(|def| !passed.contains(def))?;
        let DefKind::Import(source) = def.kind else { return Some(def) };
        lookup = world.reach(&def.with(source));
        passed.push(def);
    }
}
