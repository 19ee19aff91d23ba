//! The one merge and the one analysis behind `check`, `status` and `collect`.

use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::collision::Collisions;
use super::files::{MergedFile, Trail};
use super::footprints::Footprints;
use super::{Combination, Finding, Kind, Side, Standard, arrange, case, data, markers, migrations, step, symbols};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::lang::Language;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub repo: &'a Repo,
    pub base_name: &'a str,
    /// The snapshot, or the common ancestor.
    pub base_tree: Oid,
    /// The base's own sides first, then plan order.
    pub sides: &'a [Side],
    /// Work that is left out. A use that it would mend is thereby known to be broken.
    pub absent: &'a [&'a Side],
    pub standard: Standard,
    /// Whether to keep both sides where each only added imports or whole definitions.
    pub union: bool,
}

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
    merged: Vec<Side>,
    left_out: Vec<Side>,
    trail: Trail,
    footprints: Footprints,
}

impl<'a> Merger<'a> {
    pub fn new(request: &Request<'a>) -> Result<Self> {
        let analysis = Analysis { tree: request.base_tree, after: vec![], findings: vec![], line_checked: vec![] };
        let mut merger = Self {
            request: *request,
            analysis,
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
        let Request { repo, base_name, base_tree, absent, standard, union, .. } = self.request;
        let all = Combination {
            repo,
            base_name,
            base_tree,
            sides: &self.merged,
            absent,
            tree: self.analysis.tree,
            standard,
            union,
        };
        let files = self.trail.files(&all)?;
        let by_file: Vec<Vec<Finding>> =
            files.par_iter().map(|file| check_file(file, &self.trail)).collect::<Result<_>>()?;
        let mut findings = by_file.concat();
        let symbols::Checked { findings: mut by_symbol, skipped } = symbols::check(&all)?;
        // Conflict markers are the better reason why a file does not parse.
        by_symbol.retain(|new| {
            new.kind != Kind::Syntax || !findings.iter().any(|f| (f.kind, &f.file) == (new.kind, &new.file))
        });
        findings.extend(by_symbol);
        findings.extend(case::findings(&all, &files)?);
        findings.extend(migrations::findings(&all, &files)?);
        self.analysis.findings.extend(findings);
        let understood =
            |path: &BString| Language::of(path.as_bstr()).is_some() && !skipped.contains(path) || data::is_data(path);
        self.analysis.line_checked = files.into_iter().map(|file| file.path).filter(|path| !understood(path)).collect();
        Ok(self.finish())
    }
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
