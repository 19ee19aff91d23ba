//! Whether work is in the base as it is now, whatever the journal says has landed.

use bstr::ByteSlice;

use super::session::Session;
use crate::error::Result;
use crate::git::{Change, Oid, Repo};
use crate::store::ledger::{CollectEvent, Judgement, Merged};
use crate::store::{Work, commit_message};

impl Session<'_> {
    /// Takes back the landings that the user has reset away. Their work returns to its branches.
    pub fn notice_withdrawals(&mut self) -> Result<()> {
        let ledger = &self.state.ledger;
        let Some(target) = (!ledger.cleaned && !ledger.landings.is_empty()).then(|| self.target().ok()).flatten()
        else {
            return Ok(());
        };
        let mut members = Vec::new();
        for landing in &ledger.landings {
            for merged in &landing.merged {
                members.extend((!self.still_has(target.onto, landing, merged)?).then(|| merged.entry.member.clone()));
            }
        }
        if members.is_empty() {
            return Ok(());
        }
        self.restore_branches(&members)?;
        self.step(format_args!("{} no longer has the work of {}", self.run.target, members.join(", ")));
        self.record(CollectEvent::Withdrawn { members })
    }

    /// A commit that was amended or rebased is known by its trailers, or else by what it changes.
    fn still_has(&self, tip: Oid, landing: &Judgement, merged: &Merged) -> Result<bool> {
        let repo = self.repo;
        if merged.commit == landing.onto || !repo.contains(merged.commit) || repo.is_ancestor(merged.commit, tip)? {
            return Ok(true);
        }
        let since = repo.commits_between(&[landing.onto], tip)?;
        if since.iter().any(|commit| commit_message::is_ours(self.run, commit, Some(&merged.entry.member))) {
            return Ok(true);
        }
        let (commit, now) = (repo.commit(merged.commit)?, repo.tree_of(tip)?);
        Ok(repo.merge_trees(repo.tree_of(commit.parents[0])?, now, commit.tree, ["", ""])?.tree == now)
    }
}

/// The files whose change in `work` is not all in `tree`. A line counts wherever in its file it stands.
pub fn missing_from(repo: &Repo, work: &Work, tree: Oid) -> Result<Vec<Change>> {
    let lines = |blob| repo.lines_of(blob);
    let mut missing = Vec::new();
    for change in repo.changes(repo.tree_of(work.start)?, work.tree)? {
        let now = repo.entry_at(tree, change.path.as_bstr())?.and_then(|entry| entry.blob());
        let has_lines =
            || now != change.old && now.is_some() && (&lines(change.new) - &lines(change.old)).is_subset(&lines(now));
        if now != change.new && (change.new.is_none() || !has_lines()) {
            missing.push(Change { new: now, ..change });
        }
    }
    Ok(missing)
}
