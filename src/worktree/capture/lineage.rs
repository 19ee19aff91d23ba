//! Whose commits a worktree's HEAD is on top of.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::git::reflog::{self, Step};
use crate::git::{Commit, Oid, branch_ref, checkout};
use crate::worktree::Worktree;

#[derive(Default)]
pub(super) struct Lineage {
    /// HEAD, what it is merging, and what it replaced by amending.
    pub tips: Vec<Oid>,
    /// Where HEAD has been, oldest first.
    pub visited: Vec<Oid>,
    /// The last of the base's commits that the member has taken in.
    pub newer: Option<Oid>,
    /// Commits that were made elsewhere, and are not the base's.
    pub foreign: Vec<Commit>,
}

impl Worktree {
    /// Where the member left HEAD.
    pub fn head(&self) -> Option<Oid> {
        checkout::read_head(&self.repo, &self.claim.git_dir).1.filter(|head| self.repo.commit(*head).is_ok())
    }

    /// The short name of the branch that it is on.
    pub fn branch(&self) -> Option<String> {
        checkout::read_head(&self.repo, &self.claim.git_dir).0
    }

    /// The commit that work here counts from, unless the member has moved.
    pub(super) fn origin(&self) -> Oid {
        self.origins.settled.as_ref().map_or(self.start(), |(base, _)| *base)
    }

    pub(super) fn head_log(&self) -> Vec<Step> {
        reflog::read(&self.claim.git_dir, "HEAD")
    }

    /// Enters a capture's commit in HEAD's log, so that it is known to have been made here.
    pub fn log_capture(&self, commit: Oid) -> Result<()> {
        let Some(head) = self.head().filter(|&head| head != commit && self.is_linked()) else { return Ok(()) };
        let step = Step { old: head, new: commit, message: "commit: captured by git teams".into() };
        reflog::append(&self.claim.git_dir, "HEAD", &step, &self.repo.committer())
    }

    pub fn has_made_commit(&self, commit: Oid) -> bool {
        self.head_log().iter().any(|step| step.new == commit && makes_commit(step))
    }

    pub(super) fn lineage(&self) -> Result<Lineage> {
        let (repo, origin) = (&self.repo, self.origin());
        let merging = std::fs::read_to_string(self.claim.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let mut tips = self.head().into_iter().chain(merging.lines().filter_map(|id| id.parse().ok())).collect_vec();
        if tips == [origin] || !self.is_linked() {
            return Ok(Lineage { tips: vec![origin], ..Lineage::default() });
        }
        let log = self.head_log();
        let made: FxHashSet<Oid> = log.iter().filter(|step| makes_commit(step)).map(|step| step.new).collect();
        for step in log.iter().rev().filter(|step| step.message.starts_with(b"commit (amend)")) {
            if repo.contains(step.old) && repo.is_reached(step.new, &tips) {
                tips.push(step.old);
            }
        }
        let accounted = self.origins.settled.iter().flat_map(|(_, commits)| commits).copied();
        let hidden = accounted.filter(|&commit| repo.is_reached(commit, &tips)).chain([origin]).collect_vec();
        let arrived: Vec<Commit> =
            tips.iter().map(|&tip| repo.commits_between(&hidden, tip)).flatten_ok().try_collect()?;
        let arrived =
            arrived.into_iter().filter(|commit| !made.contains(&commit.id)).unique_by(|commit| commit.id).collect_vec();
        let mut lineage = Lineage::default();
        if !arrived.is_empty() {
            let [of_base, rest] =
                repo.split_by_reach(arrived, origin, &tips, &repo.recent_tips(&self.origins.bases)?)?;
            lineage.newer = of_base.last().map(|commit| commit.id);
            // Not every tool writes the reflog, so a commit is someone else's only if another ref or a fetch has it.
            [lineage.foreign, _] = repo.split_by_reach(rest, origin, &tips, &self.other_tips()?)?;
        }
        // What an earlier capture found missing is part of the noise by now.
        tips.extend((hidden.len() > 1).then_some(origin));
        Ok(Lineage { tips, visited: log.iter().map(|step| step.new).unique().collect(), ..lineage })
    }

    fn other_tips(&self) -> Result<Vec<Oid>> {
        let own = self.origins.branch.as_deref().map(branch_ref);
        let others = self
            .repo
            .references("refs/")?
            .into_iter()
            .filter(|(name, _)| Some(name) != own.as_ref() && name != "refs/stash");
        let fetched = std::fs::read_to_string(self.claim.git_dir.join("FETCH_HEAD")).unwrap_or_default();
        let fetched = fetched.lines().filter_map(|line| line.split('\t').next()?.parse().ok());
        Ok(others
            .map(|(_, tip)| tip)
            .chain(fetched)
            .filter_map(|tip: Oid| self.repo.resolve(&tip.to_string()).ok())
            .unique()
            .collect())
    }
}

/// False if HEAD only went to a commit that was there already.
fn makes_commit(step: &Step) -> bool {
    let (action, detail) = step.message.split_once_str(": ").unwrap_or((&step.message, b""));
    let is_a_move = ["checkout", "reset", "Branch", "branch"].iter().any(|name| action == name.as_bytes())
        || ["(start)", "(finish)", "(abort)", "(reset)"].iter().any(|stage| action.ends_with_str(stage))
        || detail.to_ascii_lowercase().starts_with(b"fast-forward") && !action.starts_with(b"commit");
    !is_a_move
}
