//! The one merge and the one analysis behind `check`, `status` and `collect`.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

use super::collisions::{Collisions, Footprints};
use super::files::{case, data, markers, migrations};
use super::merge::files::{MergedFile, Trail};
use super::merge::step::{self, Settle, Step};
use super::symbols::{self, Checked};
use super::{Combination, Finding, Kind, Request, Severity, Side, Standard, Unchecked, arrange};
use crate::error::Result;
use crate::git::Oid;
use crate::lang::Language;

#[derive(Debug, Clone)]
pub struct Analysis {
    /// The base with every side that merged. It is kept in memory: see [`Repo::persist`].
    pub tree: Oid,
    /// The tree after each side. None if its text conflicts with the sides before it: it is then left out, and comes
    /// last in the `modified_by` of an `overlap` or `tree` finding.
    pub after: Vec<Option<Oid>>,
    pub findings: Vec<Finding>,
    /// The changed files whose meaning no check understands.
    pub line_checked: Vec<BString>,
    pub unchecked: Vec<Unchecked>,
}

impl Analysis {
    pub fn merged_all(&self) -> bool {
        self.after.iter().all(Option::is_some)
    }
}

/// Merges the sides and runs every check on those that merged.
pub fn analyse(request: &Request) -> Result<Analysis> {
    Merger::new(request)?.analyse()
}

/// Only merges, so the findings are only where the text conflicts.
pub fn merge(request: &Request) -> Result<Analysis> {
    Ok(Merger::new(request)?.finish())
}

/// Merges sides one after another.
pub(super) struct Merger<'a> {
    request: Request<'a>,
    analysis: Analysis,
    added: Vec<Side>,
    merged: Vec<Side>,
    left_out: Vec<Side>,
    trail: Trail,
    footprints: Footprints,
}

impl<'a> Merger<'a> {
    pub fn new(request: &Request<'a>) -> Result<Self> {
        let analysis = Analysis {
            tree: request.base_tree,
            after: vec![],
            findings: vec![],
            line_checked: vec![],
            unchecked: vec![],
        };
        let mut merger = Self {
            request: *request,
            analysis,
            added: vec![],
            merged: vec![],
            left_out: vec![],
            trail: Trail::default(),
            footprints: Footprints::default(),
        };
        for side in request.sides {
            merger.add(side.clone())?;
        }
        Ok(merger)
    }

    /// Says whether the side merged.
    pub fn add(&mut self, side: Side) -> Result<bool> {
        let versions = side.changes.iter().flat_map(|change| [change.old, change.new]).flatten();
        // If this fails, only what is really needed is asked for again, and then fails with its own error.
        let _ = self.request.repo.fetch_missing(versions.filter(|blob| blob.kind.is_file()).map(|blob| blob.id));
        let step = step::apply(self.request.repo, self.analysis.tree, &side, self.request.union)?;
        let mut collisions = Collisions { request: &self.request, side: &side, footprints: &mut self.footprints };
        let mut findings = collisions.with_merged(&self.merged, &step.conflicts)?;
        // Collect holds a side that is left out, so its other conflicts do not matter there.
        if self.request.standard == Standard::EachSide {
            collisions.with_left_out(&self.left_out, &mut findings)?;
        }
        self.analysis.findings.extend(findings);
        let merged = step.conflicts.is_empty();
        self.analysis.after.push(merged.then_some(step.tree));
        self.added.push(side.clone());
        if merged {
            self.analysis.tree = step.tree;
            self.trail.record(step);
            self.merged.push(side);
        } else {
            self.left_out.push(side);
        }
        Ok(merged)
    }

    fn finish(mut self) -> Analysis {
        arrange(&mut self.analysis.findings);
        self.analysis
    }

    pub fn analyse(mut self) -> Result<Analysis> {
        let all = Combination::new(Request { sides: &self.merged, ..self.request }, self.analysis.tree);
        let files = self.trail.files(&all)?;
        let Checked { mut findings, unchecked } = check_tree(&all, &files, &self.trail)?;
        let mut beyond = self.beyond_text_conflicts()?;
        // In `collect`, a use that a side which is left out would mend is no fault of its own.
        if !self.left_out.is_empty() && self.request.standard == Standard::Snapshot {
            let remains = |one: &Finding| {
                beyond.findings.iter().any(|other| (one.kind, &one.symbol) == (other.kind, &other.symbol))
            };
            findings.retain(|finding| !matches!(finding.kind, Kind::Dangling | Kind::Signature) || remains(finding));
        }
        let is_left_out = |name: &String| self.left_out.iter().any(|side| side.name == *name);
        beyond
            .findings
            .retain(|finding| finding.severity == Severity::Error && finding.modified_by.iter().any(is_left_out));
        let unchecked =
            unchecked.into_iter().chain(beyond.unchecked).unique_by(|skipped| skipped.file.clone()).collect_vec();
        let is_skipped = |path: &BString| unchecked.iter().any(|skipped| skipped.file == *path);
        let understood =
            |path: &BString| Language::of(path.as_bstr()).is_some() && !is_skipped(path) || data::is_data(path);
        self.analysis.line_checked = files.into_iter().map(|file| file.path).filter(|path| !understood(path)).collect();
        self.analysis.findings.extend(findings.into_iter().chain(beyond.findings));
        self.analysis.unchecked = unchecked;
        Ok(self.finish())
    }

    /// What all the sides would break, whichever way their conflicts are resolved.
    fn beyond_text_conflicts(&self) -> Result<Checked> {
        if self.left_out.is_empty() {
            return Ok(Checked::default());
        }
        let mut checked = self.check_settled(Settle::Ours)?;
        let is_understood = |path: &BString| Language::concerned_by(path.as_bstr()).is_some() || data::is_data(path);
        if !checked.findings.is_empty() && self.analysis.findings.iter().any(|conflict| is_understood(&conflict.file)) {
            let otherwise = self.check_settled(Settle::Theirs)?;
            let is_same =
                |one: &Finding, other: &Finding| one.id == other.id && one.locations.first() == other.locations.first();
            checked.findings.retain(|finding| {
                finding.kind != Kind::Syntax && otherwise.findings.iter().any(|other| is_same(finding, other))
            });
            checked.unchecked.extend(otherwise.unchecked);
        }
        Ok(checked)
    }

    /// The findings of all the sides, if their conflicts are settled in one way.
    fn check_settled(&self, settle: Settle) -> Result<Checked> {
        let Request { repo, base_tree: mut tree, union, .. } = self.request;
        let mut trail = Trail::default();
        for side in &self.added {
            let step = step::apply(repo, tree, side, union)?;
            tree = step.settled(repo, tree, side, settle)?;
            trail.record(Step { tree, ..step });
        }
        let all = Combination::new(Request { sides: &self.added, ..self.request }, tree).settling(settle);
        check_tree(&all, &trail.files(&all)?, &trail)
    }
}

/// Runs every check on a merged tree. `files` are those that the sides changed.
fn check_tree(all: &Combination, files: &[MergedFile], trail: &Trail) -> Result<Checked> {
    let by_file: Vec<Vec<Finding>> = files.par_iter().map(|file| check_file(file, trail)).collect::<Result<_>>()?;
    let mut findings = by_file.concat();
    let Checked { findings: mut by_symbol, unchecked } = symbols::check(all)?;
    // Conflict markers are the better reason why a file does not parse.
    by_symbol
        .retain(|new| new.kind != Kind::Syntax || !findings.iter().any(|f| (f.kind, &f.file) == (new.kind, &new.file)));
    findings.extend(by_symbol);
    findings.extend(case::findings(all, files)?);
    findings.extend(migrations::findings(all, files)?);
    Ok(Checked { findings, unchecked })
}

fn check_file(file: &MergedFile, trail: &Trail) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(file.shared_note(trail)?);
    if let Some(text) = file.text_to_judge()? {
        match markers::finding(file, &text)? {
            Some(finding) => findings.push(finding),
            None => findings.extend(data::findings(file, &text)?),
        }
    }
    Ok(findings)
}
