//! The commit that some work really builds on, when its author has switched, reset, merged or rebased.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::git::{Commit, Oid, Repo};

/// What some work was given to build on.
#[derive(Clone, Copy)]
pub struct GivenBase {
    start: Oid,
    /// The last commit of the base that the work has taken in, and that `start` lacks.
    newer: Option<Oid>,
    /// A commit with both.
    pub base: Oid,
}

/// Work as a change to one commit.
pub struct WorkOnBase {
    pub base: Oid,
    /// `base` with the work.
    pub tree: Oid,
    /// The files in which the author lacked some of what `base` has. That was put back.
    pub behind: Vec<BString>,
    /// Where the work conflicts with what was put back. `tree` has conflict markers there.
    pub conflicts: Vec<BString>,
}

impl GivenBase {
    pub fn new(repo: &Repo, start: Oid, newer: Option<Oid>) -> Result<Self> {
        Ok(Self { start, newer, base: newer.map_or(Ok(start), |newer| with_both(repo, start, newer))? })
    }

    /// Restates `files`, which are on top of `tips`, as a change to the base. `visited` is where HEAD has been.
    ///
    /// After `git reset --hard HEAD~1`, say, the files lack the base's last commit. That is put back, so that the work
    /// does not revert it.
    pub fn measure(self, repo: &Repo, tips: &[Oid], visited: &[Oid], files: Oid) -> Result<WorkOnBase> {
        let Self { start, newer, base } = self;
        let fork = if tips.is_empty() { None } else { repo.merge_bases(start, tips)?.first().copied() };
        let mut measured = WorkOnBase { base, tree: files, behind: Vec::new(), conflicts: Vec::new() };
        if fork == Some(start) || (newer.is_some() && has_copies_of(repo, start, tips)?) {
            return Ok(measured);
        }
        let given = repo.tree_of(base)?;
        let behind = newer.or(fork).map_or(Ok(repo.empty_tree()), |commit| repo.tree_of(commit))?;
        // A soft or mixed reset moves HEAD and leaves the files, so each file says which version it grew from.
        let between = visited.iter().rev().filter(|&&commit| repo.is_ancestor(commit, base).unwrap_or(false));
        let versions: Vec<Oid> = between.map(|&commit| repo.tree_of(commit)).chain([Ok(given)]).try_collect()?;
        let changes = repo.changes(behind, given)?;
        let nearest = changes.iter().map(|change| {
            let at = |tree| repo.blob_at(tree, &change.path).ok().flatten();
            let candidates = [change.old].into_iter().chain(versions.iter().map(|&tree| at(tree))).unique();
            (change.path.as_bstr(), candidates.min_by_key(|&version| repo.distance(version, at(files))).flatten())
        });
        let had = repo.edit_tree(behind, nearest)?;
        let merge = repo.merge_trees(had, given, files, ["start", "member"])?;
        measured.conflicts.extend(merge.conflicts.into_iter().map(|conflict| conflict.path));
        measured.behind.extend(repo.changes(had, given)?.into_iter().map(|change| change.path));
        Ok(WorkOnBase { tree: merge.tree, ..measured })
    }
}

/// Whether a rebase has brought along every commit of `start` that `tips` lack. It keeps authors and messages.
fn has_copies_of(repo: &Repo, start: Oid, tips: &[Oid]) -> Result<bool> {
    let mark = |commit: Commit| (commit.author.time, commit.author.email, commit.message);
    let own: FxHashSet<_> =
        tips.iter().map(|&tip| repo.commits_between(&[start], tip)).flatten_ok().map_ok(mark).try_collect()?;
    let lacking = repo.commits_between(tips, start)?.into_iter().filter(|commit| commit.parents.len() < 2);
    Ok(lacking.map(mark).all(|commit| own.contains(&commit)))
}

/// A commit with the changes of both; `newer` if they conflict.
fn with_both(repo: &Repo, start: Oid, newer: Oid) -> Result<Oid> {
    let forks = repo.merge_bases(start, &[newer])?;
    if forks.is_empty() || forks == [start] {
        return Ok(newer);
    }
    let merge = repo.merge_trees(repo.ancestor_tree(&forks)?, repo.tree_of(start)?, repo.tree_of(newer)?, ["", ""])?;
    if !merge.conflicts.is_empty() {
        return Ok(newer);
    }
    repo.write_private_commit(merge.tree, &[start, newer], "Merge what a member built on")
}
