//! Finds out with whom a side's text conflicts. A merge only says that it conflicts with all the work before it.

use bstr::BString;
use itertools::Itertools;

use super::collision::Collision;
use super::footprints::Footprints;
use super::{overlap, shape};
use crate::conflict::merge::step;
use crate::conflict::{Finding, Request, Side};
use crate::error::Result;
use crate::git::{Cause, MergeConflict};

pub struct Collisions<'a> {
    pub request: &'a Request<'a>,
    pub side: &'a Side,
    pub footprints: &'a mut Footprints,
}

impl Collisions<'_> {
    /// One finding for each file and each earlier side that collides there.
    pub fn with_merged(&mut self, merged: &[Side], conflicts: &[MergeConflict]) -> Result<Vec<Finding>> {
        let mut pairs: Vec<Option<Vec<MergeConflict>>> = vec![None; merged.len()];
        let mut findings = Vec::new();
        for conflict in conflicts {
            let suspects = self.suspects(merged, conflict)?;
            let found_before = findings.len();
            for &suspect in suspects.iter().filter(|_| suspects.len() > 1) {
                if pairs[suspect].is_none() {
                    pairs[suspect] = Some(self.with_only(&merged[suspect])?);
                }
                for pair in pairs[suspect].iter().flatten().filter(|pair| pair.is_about_same_file(conflict)) {
                    findings.push(self.finding(&[&merged[suspect]], pair)?);
                }
            }
            if findings.len() == found_before {
                findings.push(self.finding(&suspects.iter().map(|&at| &merged[at]).collect_vec(), conflict)?);
            }
        }
        Ok(findings)
    }

    /// The sides that touched what conflicts. Those whose lines are far away are cleared, unless that clears them all.
    fn suspects(&mut self, merged: &[Side], conflict: &MergeConflict) -> Result<Vec<usize>> {
        // Whoever moved a folder need not have touched the file that was added to it.
        if conflict.cause == Cause::FolderMoved {
            return Ok((0..merged.len()).collect());
        }
        let touches = |side: &Side| conflict.paths().any(|path| side.changes_at(path).next().is_some());
        let suspects = merged.iter().positions(touches).collect_vec();
        let mut near = Vec::new();
        for &suspect in &suspects {
            if !self.footprints.are_apart(self.request.repo, &merged[suspect], self.side, &conflict.path)? {
                near.push(suspect);
            }
        }
        Ok(if near.is_empty() || conflict.cause != Cause::Content { suspects } else { near })
    }

    /// Adds the conflicts with sides that were themselves left out, in files that have no finding yet.
    pub fn with_left_out(&mut self, left_out: &[Side], findings: &mut Vec<Finding>) -> Result<()> {
        let repo = self.request.repo;
        for other in left_out {
            let is_new = |path: &BString, findings: &[Finding]| findings.iter().all(|finding| finding.file != *path);
            let paths = self.side.changes.iter().map(|change| &change.path);
            let shared = paths.filter(|path| other.changes_at(path).next().is_some() && is_new(path, findings));
            let apart = shared.map(|path| self.footprints.are_apart(repo, other, self.side, path));
            if apart.process_results(|mut apart| apart.all(|is_apart| is_apart))? {
                continue;
            }
            // Of two stacked branches, the upper one has the lower one's changes as its own, and may build on them.
            let (one, another) = (other.commit, self.side.commit);
            if one != another && (repo.is_ancestor(one, another)? || repo.is_ancestor(another, one)?) {
                continue;
            }
            for conflict in self.with_only(other)? {
                if is_new(&conflict.path, findings) {
                    findings.push(self.finding(&[other], &conflict)?);
                }
            }
        }
        Ok(())
    }

    /// The conflicts that the side would have if `other` were the only work since its start.
    fn with_only(&self, other: &Side) -> Result<Vec<MergeConflict>> {
        let Request { repo, union, .. } = *self.request;
        let rebased = step::apply(repo, self.side.start_tree, other, union)?;
        // A side that forked part way along the base has some of the base's work already.
        if other.is_base && !rebased.conflicts.is_empty() {
            return Ok(step::apply(repo, other.tree, self.side, union)?.conflicts);
        }
        let mut conflicts = step::apply(repo, rebased.tree, self.side, union)?.conflicts;
        conflicts.retain(|conflict| !rebased.conflicts.iter().any(|unclear| unclear.is_about_same_file(conflict)));
        Ok(conflicts)
    }

    fn finding(&self, ours: &[&Side], conflict: &MergeConflict) -> Result<Finding> {
        let collision = Collision { request: self.request, ours, theirs: self.side, conflict };
        match conflict.cause {
            Cause::Content => overlap::finding(&collision),
            _ => shape::finding(&collision),
        }
    }
}
