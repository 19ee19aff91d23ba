//! Brings the journal in line with the base, after a killed command or the user's own merge or reset.

use super::Session;
use crate::error::Result;
use crate::git::Oid;
use crate::store::{CollectEvent, Judgement, Merged, commit_message};

impl Session<'_> {
    /// The waiting result may be on the base already: after a kill, or because the user merged it.
    pub fn notice_landing(&mut self) -> Result<()> {
        if let Some(waiting) = self.state.ledger.waiting()
            && let Some(result) = waiting.result().filter(|&result| result != waiting.onto)
            && self.has_landed(result)?
        {
            return self.note_landing(result);
        }
        Ok(())
    }

    /// Records the end of an undo that has moved the base.
    pub fn notice_undo(&mut self) -> Result<()> {
        let Some((result, commit)) = self.state.ledger.undoing else { return Ok(()) };
        if !self.has_landed(commit)? {
            return Ok(());
        }
        let reverted = self.repo.contains(result) && self.repo.is_ancestor(result, commit)?;
        if reverted || !self.has_landed(result)? {
            self.record(CollectEvent::Undone { result, revert: reverted.then_some(commit) })?;
        }
        Ok(())
    }

    /// Takes back the landings that the user has reset away. Their work returns to its branches.
    pub fn notice_withdrawals(&mut self) -> Result<()> {
        let ledger = &self.state.ledger;
        if ledger.cleaned || ledger.landings.is_empty() {
            return Ok(());
        }
        let Ok(target) = self.target() else { return Ok(()) };
        let mut members = Vec::new();
        for landing in &ledger.landings {
            for merged in &landing.merged {
                if !self.still_has(target.onto, landing, merged)? {
                    members.push(merged.entry.member.clone());
                }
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
