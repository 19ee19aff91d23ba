//! Findings about names: definitions, and the uses that must reach and fit them.
//!
//! `choose` says which code a fault could be in, `checks` says what looks broken there, `proof` confirms it against the
//! other trees, and `explain` words it.

mod cache;
mod checks;
mod choose;
mod edits;
mod explain;
#[cfg(test)]
mod fuzz;
mod proof;
mod renames;
mod search;
mod sources;
mod survey;
mod sweep;
mod symbol_changes;
mod tree_checks;
mod trees;

use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

use checks::{Verdict, check_use};
use choose::{Choice, Focus};
use edits::Edits;
use explain::BrokenUse;
use sources::{Sources, batches};
pub use survey::{SymbolChange, changed, importers, imports};
pub use symbol_changes::ChangeKind;
use tree_checks::{redefinition, retired, same_symbol, star_clash, syntax, twin, unused};
use trees::Trees;

use super::{Combination, Finding, Limit, Unchecked};
use crate::error::Result;
use crate::lang::Language;
use crate::lang::facts::{Name, Space};
use crate::lang::resolve::{DefAt, ExprAt, on_large_stack};

/// Far above what any real merge needs.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}

pub fn check(combination: &Combination) -> Result<Checked> {
    let (mut checked, deadline) = (Checked::default(), Instant::now() + time_limit());
    for family in families_at_risk(combination) {
        let sources = Sources::new(combination.repo, family);
        let edits = Edits::new(combination, &sources);
        on_large_stack(|| check_family(&edits, deadline, &mut checked))?;
    }
    Ok(checked)
}

fn time_limit() -> Duration {
    std::env::var("GIT_TEAMS_TEST_TIME_LIMIT")
        .ok()
        .and_then(|seconds| seconds.parse().ok())
        .map_or(TIME_LIMIT, Duration::from_secs)
}

/// One language of each family in which the combination can have broken something.
fn families_at_risk(combination: &Combination) -> Vec<Language> {
    let touched = combination.sides.iter().flat_map(|side| {
        let languages = side.changes.iter().filter_map(|change| Language::concerned_by(change.path.as_bstr()));
        languages.unique_by(|language| language.family()).map(move |language| (language, side))
    });
    let by_family = touched.into_group_map_by(|(language, _)| language.family()).into_values();
    let at_risk = by_family.filter(|sides| sides.len() > 1 || !combination.standard.excuses(sides[0].1));
    at_risk.map(|sides| sides[0].0).sorted_by_key(|language| language.family()).collect()
}

fn check_family(edits: &Edits, deadline: Instant, checked: &mut Checked) -> Result<()> {
    let is_exhaustive = std::env::var_os("GIT_TEAMS_TEST_EXHAUSTIVE").is_some();
    let choice = if is_exhaustive { Choice::everything(edits)? } else { Choice::of(edits)? };
    let files = choice.files.iter().collect_vec();
    let check_files = |files: &[(&BString, &Focus)]| {
        let mut checker = Checker {
            trees: Trees::new(edits, files),
            choice: &choice,
            deadline,
            found: Results::default(),
            rivals: Vec::new(),
            unresolved: Vec::new(),
        };
        files.iter().try_for_each(|(path, focus)| checker.check_file(path, focus))?;
        let retired = retired::breakages(&checker.trees, checker.unresolved)?;
        checker.found.uses.extend(retired.into_iter().map(|breakage| breakage.explain(&checker.trees)));
        Ok(checker.found)
    };
    let (found, notes) = rayon::join(
        || batches(&files).map(check_files).collect::<Result<Vec<Results>>>(),
        || twin::findings(edits).map(|twins| [twins, same_symbol::findings(edits)].concat()),
    );
    let mut uses = Vec::new();
    for found in found? {
        checked.findings.extend(found.checked.findings);
        checked.unchecked.extend(found.checked.unchecked);
        uses.extend(found.uses);
    }
    redefinition::drop_parts(&mut checked.findings);
    checked.findings.extend(explain::findings(edits, uses).into_iter().chain(notes?));
    checked.findings.extend(star_clash::findings(&Trees::new(edits, &[]), &choice.new_exports)?);
    Ok(())
}

#[derive(Default)]
struct Results {
    checked: Checked,
    uses: Vec<BrokenUse>,
}

/// Checks files on one thread.
struct Checker<'a> {
    trees: Trees<'a>,
    choice: &'a Choice,
    deadline: Instant,
    found: Results,
    /// The definitions whose clash has been looked into.
    rivals: Vec<DefAt>,
    /// The uses of members on values of unknown type, in files that a side changed.
    unresolved: Vec<((Name, Space), ExprAt)>,
}

impl Checker<'_> {
    fn check_file(&mut self, path: &BString, focus: &Focus) -> Result<()> {
        let limit =
            if Instant::now() < self.deadline { self.check_within_limits(path, focus)? } else { Some(Limit::Time) };
        self.found.checked.unchecked.extend(limit.map(|limit| Unchecked { file: path.clone(), limit }));
        Ok(())
    }

    /// Returns the limit that kept some of the file from being checked.
    fn check_within_limits(&mut self, path: &BString, focus: &Focus) -> Result<Option<Limit>> {
        let (trees, world, sources) = (&self.trees, self.trees.merged(), self.trees.edits.sources);
        let Some(file) = world.file(path.as_bstr()) else {
            let blob =
                sources.blob_at(trees.combination().tree, path.as_bstr()).filter(|&blob| sources.repo.contains(blob));
            return Ok(blob.map(|blob| if sources.is_too_large(blob) { Limit::Size } else { Limit::Nesting }));
        };
        self.found.checked.findings.extend(syntax::finding(trees, &file)?);
        self.found.checked.findings.extend(unused::findings(trees, &file)?);
        for def in focus.defs(&file, &self.choice.names).into_iter().map(|id| file.at(id)) {
            if Instant::now() >= self.deadline {
                return Ok(Some(Limit::Time));
            }
            if self.rivals.iter().any(|seen| seen.name == def.name && seen.with(seen.scope) == def.with(def.scope)) {
                continue;
            }
            let rivals = if self.choice.contested.as_ref().is_none_or(|names| names.contains(&def.name)) {
                world.rivals(&def)
            } else {
                world.rivals_in_file(&def)
            };
            if !rivals.is_empty() {
                self.found.checked.findings.extend(redefinition::finding(trees, &def)?);
                self.rivals.extend(rivals);
            }
        }
        // Only another side can have retired a member that this file's author uses.
        let may_use_retired = trees.combination().sides.len() > 1 && !trees.edits.of_path(path.as_bstr()).is_empty();
        for expr in focus.exprs(&world, &file, &self.choice.names).into_iter().map(|id| file.at(id)) {
            if Instant::now() >= self.deadline {
                return Ok(Some(Limit::Time));
            }
            let verdict = check_use(&world, &expr);
            if let (Verdict::Unknown, true) = (&verdict, may_use_retired) {
                self.unresolved.extend(retired::unresolved(&world, &expr).map(|member| (member, expr)));
            } else if let Some(fault) = verdict.fault_or_doubt() {
                self.found.uses.extend(proof::prove(trees, expr, fault)?.map(|breakage| breakage.explain(trees)));
            }
        }
        Ok(trees.take_gave_up().then_some(Limit::Lookups))
    }
}
