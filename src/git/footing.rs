//! The commit that some work really builds on, when its author has switched, reset, merged or rebased.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Commit, NewCommit, Oid, Repo, reflog};
use crate::error::Result;

/// How many of a branch's earlier tips count as the branch.
const EARLIER_TIPS: usize = 50;

/// What some work was given to build on.
#[derive(Clone, Copy)]
pub struct Ground {
    start: Oid,
    /// The last commit of the base that the work has taken in, and that `start` lacks.
    newer: Option<Oid>,
    /// A commit with both.
    pub base: Oid,
}

/// Work as a change to one commit.
pub struct Footing {
    pub base: Oid,
    /// `base` with the work.
    pub tree: Oid,
    /// The files in which the author lacked some of what `base` has. That was put back.
    pub behind: Vec<BString>,
    /// Where the work conflicts with what was put back. `tree` has conflict markers there.
    pub conflicts: Vec<BString>,
}

impl Repo {
    /// Where these refs are and lately were, so that a commit that has been dropped is still known as theirs.
    pub fn recent_tips(&self, names: &[String]) -> Result<Vec<Oid>> {
        let mut tips = Vec::new();
        for name in names {
            let earlier = reflog::read(self.common_dir(), name).into_iter().rev().take(EARLIER_TIPS);
            tips.extend(earlier.map(|step| step.new).chain(self.reference(name)?));
        }
        tips.retain(|&tip| self.tree_of(tip).is_ok());
        Ok(tips)
    }

    /// Splits commits, which lie between `start` and `tips`, into those that one of `others` has too, and the rest.
    pub fn split_by_reach(
        &self,
        commits: Vec<Commit>,
        start: Oid,
        tips: &[Oid],
        others: &[Oid],
    ) -> Result<[Vec<Commit>; 2]> {
        let mut beyond = FxHashSet::default();
        for &tip in tips.iter().filter(|_| !commits.is_empty()) {
            beyond.extend(self.commits_between(&[others, &[start]].concat(), tip)?.into_iter().map(|commit| commit.id));
        }
        let (rest, reached) = commits.into_iter().partition(|commit| beyond.contains(&commit.id));
        Ok([reached, rest])
    }

    /// Measures `files`, which are on top of `tips`. `visited` is where HEAD has been. Nothing that they merely lack
    /// counts as taken out.
    pub fn footing(&self, ground: Ground, tips: &[Oid], visited: &[Oid], files: Oid) -> Result<Footing> {
        let Ground { start, newer, base } = ground;
        let fork = if tips.is_empty() { None } else { self.merge_bases(start, tips)?.first().copied() };
        let mut footing = Footing { base, tree: files, behind: Vec::new(), conflicts: Vec::new() };
        if fork == Some(start) || (newer.is_some() && self.has_copies_of(start, tips)?) {
            return Ok(footing);
        }
        let given = self.tree_of(base)?;
        let behind = newer.or(fork).map_or(Ok(self.empty_tree()), |commit| self.tree_of(commit))?;
        // A soft or mixed reset moves HEAD and leaves the files, so each file says which version it grew from.
        let between = visited.iter().rev().filter(|&&commit| self.is_ancestor(commit, base).unwrap_or(false));
        let versions: Vec<Oid> = between.map(|&commit| self.tree_of(commit)).chain([Ok(given)]).try_collect()?;
        let changes = self.changes(behind, given)?;
        let nearest = changes.iter().map(|change| {
            let at = |tree| self.entry_at(tree, change.path.as_bstr()).ok().flatten().and_then(|entry| entry.blob());
            let candidates = [change.old].into_iter().chain(versions.iter().map(|&tree| at(tree))).unique();
            (change.path.as_bstr(), candidates.min_by_key(|&version| self.distance(version, at(files))).flatten())
        });
        let had = self.edit_tree(behind, nearest)?;
        let merge = self.merge_trees(had, given, files, ["start", "member"])?;
        footing.conflicts.extend(merge.conflicts.into_iter().map(|conflict| conflict.path));
        footing.behind.extend(self.changes(had, given)?.into_iter().map(|change| change.path));
        Ok(Footing { tree: merge.tree, ..footing })
    }

    /// Whether a rebase has brought along every commit of `start` that `tips` lack. It keeps authors and messages.
    fn has_copies_of(&self, start: Oid, tips: &[Oid]) -> Result<bool> {
        let mark = |commit: Commit| (commit.author.time, commit.author.email, commit.message);
        let own: FxHashSet<_> =
            tips.iter().map(|&tip| self.commits_between(&[start], tip)).flatten_ok().map_ok(mark).try_collect()?;
        let lacking = self.commits_between(tips, start)?.into_iter().filter(|commit| commit.parents.len() < 2);
        Ok(lacking.map(mark).all(|commit| own.contains(&commit)))
    }

    pub fn ground(&self, start: Oid, newer: Option<Oid>) -> Result<Ground> {
        Ok(Ground { start, newer, base: newer.map_or(Ok(start), |newer| self.with_both(start, newer))? })
    }

    /// A commit with the changes of both; `newer` if they conflict.
    fn with_both(&self, start: Oid, newer: Oid) -> Result<Oid> {
        let forks = self.merge_bases(start, &[newer])?;
        if forks.is_empty() || forks == [start] {
            return Ok(newer);
        }
        let merge =
            self.merge_trees(self.ancestor_tree(&forks)?, self.tree_of(start)?, self.tree_of(newer)?, ["", ""])?;
        if !merge.conflicts.is_empty() {
            return Ok(newer);
        }
        let message = "Merge what a member built on".into();
        self.write_commit(&NewCommit { tree: merge.tree, parents: &[start, newer], message, author: None, sign: false })
    }
}
