//! Findings about names: definitions, and the uses that must reach and fit them.
//!
//! The work grows with the change. Each edit is summed up from an excerpt of its file; the summaries say which names
//! are in doubt; only uses of those are resolved, and only a broken one is looked up in the other trees.

mod cache;
mod changed;
mod duplicates;
mod edit;
mod explain;
mod focus;
#[cfg(test)]
mod fuzz;
mod likeness;
mod rules;
mod search;
mod store;
mod survey;
mod suspects;
mod syntax;
mod uses;
mod verdict;
mod work;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

pub use edit::ChangeKind;
use edit::{Edit, file_id};
use store::Store;
pub use survey::{SymbolChange, changed, importers, imports};
use work::{FileEdit, Work};

use super::{Combination, Finding, Standard};
use crate::error::Result;
use crate::git::{Change, Oid};
use crate::lang::resolve::on_large_stack;
use crate::lang::{self, Language};

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// Changed source files that are too large or too deeply nested to read.
    pub skipped: Vec<BString>,
}

/// A side's change, with the tree that it was made to.
type Step<'a> = (usize, Oid, &'a Change);

pub fn check(combination: &Combination) -> Result<Checked> {
    let unseen = unseen_by_branches(combination)?;
    let own = combination
        .sides
        .iter()
        .enumerate()
        .flat_map(|(index, side)| side.changes.iter().map(move |change| (index, side.start_tree, change)));
    let steps = own
        .chain(unseen.iter().flat_map(|(start, changes)| changes.iter().map(|change| (0, *start, change))))
        .collect_vec();
    let families = families_at_risk(combination, &steps);
    if families.is_empty() {
        return Ok(Checked::default());
    }
    on_large_stack(|| {
        let store = Store::new(combination.repo);
        let sources = steps.par_iter().filter_map(|step| {
            Some((step, Language::of(step.2.path.as_bstr()).filter(|l| families.contains(&l.family()))?))
        });
        let (edits, skipped): (Vec<_>, Vec<_>) = sources.partition_map(|(&(side, start_tree, change), language)| {
            match Edit::between(&store, language, file_id(change.old), file_id(change.new)) {
                Some(edit) => rayon::iter::Either::Left(FileEdit { side, change, start_tree, language, edit }),
                None => rayon::iter::Either::Right(change.path.clone()),
            }
        });
        let mut findings = Vec::new();
        for family in families {
            let work = Work::new(combination, &store, family, &edits);
            findings.extend(syntax::findings(&work)?);
            findings.extend(duplicates::findings(&work)?);
            findings.extend(uses::findings(&work)?);
            findings.extend(likeness::twins(&work)?);
            findings.extend(likeness::same_symbols(&work));
        }
        Ok(Checked { findings, skipped })
    })
}

/// A branch that left the target later than the others may use what the target added and has since taken away.
fn unseen_by_branches(combination: &Combination) -> Result<Vec<(Oid, Vec<Change>)>> {
    let Some(target) =
        combination.sides.first().filter(|side| side.is_base && combination.standard == Standard::EachSide)
    else {
        return Ok(Vec::new());
    };
    let starts =
        combination.sides.iter().map(|side| side.start_tree).filter(|&start| start != target.start_tree).unique();
    starts.map(|start| Ok((start, combination.repo.changes(start, target.tree)?))).collect()
}

/// The families of languages in which the combination can have broken something.
fn families_at_risk(combination: &Combination, steps: &[Step]) -> Vec<&'static str> {
    let family = |path: &BStr| Language::of(path).or_else(|| lang::language_of_manifest(path)).map(Language::family);
    let touched = steps
        .iter()
        .filter_map(|(side, _, change)| Some((family(change.path.as_bstr())?, *side)))
        .unique()
        .into_group_map();
    let is_at_risk =
        |sides: &Vec<usize>| sides.len() > 1 || !combination.standard.excuses(&combination.sides[sides[0]]);
    touched.into_iter().filter(|(_, sides)| is_at_risk(sides)).map(|(family, _)| family).sorted().collect()
}

/// Whether a file is kept as an input for tests, and may well be broken on purpose.
fn is_sample(path: &BStr) -> bool {
    let folders = [
        "fixtures",
        "__fixtures__",
        "testdata",
        "test-data",
        "test_data",
        "ui",
        "compile-fail",
        "compile_fail",
        "samples",
        "snapshots",
        "cases",
        "data",
        "roots",
        "resources",
    ];
    let mut parts = lang::resolve::folder_of(path).split_str("/");
    let is_below_tests = path.contains_str("test") || path.contains_str("fixtures");
    is_below_tests && parts.any(|part| folders.iter().any(|folder| folder.as_bytes() == part))
}
