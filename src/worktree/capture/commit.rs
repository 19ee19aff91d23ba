//! A member's work as a commit.

use bstr::ByteSlice;

use super::noise::{self, Rest};
use crate::error::Result;
use crate::git::checkout::edits;
use crate::git::{Change, Commit, Oid};
use crate::worktree::{CapturedWork, Worktree, nested};

impl Worktree {
    /// The commits that the member has put on top of what the work counts from, oldest first.
    pub fn own_commits(&self, work: &CapturedWork) -> Result<Vec<Commit>> {
        self.head().map_or(Ok(Vec::new()), |head| self.repo.commits_between(&[work.base, self.start()], head))
    }

    /// The last of the member's commits if they may land, and otherwise the commit that the work counts from.
    pub fn parent_for(&self, work: &CapturedWork, own: &[Commit]) -> Result<Oid> {
        let repo = &self.repo;
        let changes = repo.changes(repo.tree_of(work.base)?, work.tree)?;
        let taken = self.derived_and_taken_up()?;
        let is_final = |touched: &Change| changes.binary_search_by(|change| change.path.cmp(&touched.path)).is_ok();
        let is_noisy = |touched: &Change| {
            let noise = self.noise_at(&touched.path).filter(|noise| !taken.contains(&noise.path));
            noise.is_some_and(
                |noise| !matches!(noise::without(repo, noise, touched.new), Rest::Work(rest) if rest == touched.new),
            )
        };
        if work.differs_from_commits || changes.is_empty() {
            return Ok(work.base);
        }
        let mut parent = work.base;
        for commit in own {
            let touched = repo.changes(repo.tree_of(parent)?, commit.tree)?;
            if commit.parents != [parent] || !touched.iter().all(|change| is_final(change) && !is_noisy(change)) {
                return Ok(work.base);
            }
            parent = commit.id;
        }
        Ok(parent)
    }

    /// No commit is made if `parent` has the tree already.
    pub fn commit(&self, parent: Oid, tree: Oid, message: &str) -> Result<Oid> {
        let repo = &self.repo;
        let changes = repo.changes(repo.tree_of(self.start())?, tree)?;
        for (path, files) in nested::rescued(repo, &changes)? {
            nested::pin(repo, &self.folder.join(path.to_path_lossy()), files)?;
        }
        if repo.tree_of(parent)? == tree {
            return Ok(parent);
        }

        // Work is saved even when there is nobody to unlock the signing key.
        repo.write_user_commit(tree, &[parent], message)
            .or_else(|_| repo.write_private_commit(tree, &[parent], message))
    }

    /// A commit on top of the work's own, with the edits that are no part of it.
    pub fn commit_aside(&self, work: &CapturedWork, parent: Oid) -> Result<Option<Oid>> {
        let tree = edits::apply(&self.repo, work.tree, &work.aside)?;
        (tree != work.tree).then(|| self.commit(parent, tree, "Edits that are no part of a member's work")).transpose()
    }

    /// Has later captures go on from this work, which is now `commit`. `head` is where the member had left HEAD.
    pub fn account_for(&mut self, work: &CapturedWork, commit: Oid, head: Option<Oid>) -> Result<()> {
        self.log_capture(commit)?;
        let has_moved = work.differs_from_commits || work.base != self.origin();
        if has_moved {
            self.origins.settled = Some((work.base, head.into_iter().chain([commit]).collect()));
        }
        if self.set_noise(work.tree, work.on_disk)? || has_moved { self.save() } else { Ok(()) }
    }
}
