//! The pre-commit hook, on a member's whole change.

use std::time::Duration;

use bstr::ByteSlice;

use super::capture::Committed;
use super::pins;
use super::steps::{RunningAttempt, Step};
use crate::error::Result;
use crate::fanout::hooks;
use crate::process::Ending;
use crate::store::{FailureKind, Lock, Work};
use crate::worktree::Worktree;

/// How often a hook may mend files and fail, as formatters do, before its failure stands.
const ROUNDS: usize = 3;

impl RunningAttempt<'_> {
    /// What the hook stages, and what it changes in the member's files, becomes part of the work.
    pub(super) fn pre_commit(&mut self, worktree: &mut Worktree, kept: &mut Committed) -> Step {
        let (repo, job, site) = (self.repo, self.job, self.site);
        let own = kept.work.changes(repo)?;
        if !job.run.plan.commit.hooks || own.is_empty() {
            return Ok(());
        }
        let hook = hooks::command(repo, "pre-commit", &site.worktree, site.checkout.as_deref(), &site.saved_hooks);
        let Some(hook) = hook else { return Ok(()) };
        let Some(_turn) = self.wait_for_turn()? else {
            return self.require_success(Ending::Stopped, FailureKind::Hook, "");
        };
        let (mut step, tracing) = (Ok(()), worktree.tracing());
        for _ in 0..ROUNDS {
            let Work { start, tree, .. } = kept.work;
            let (ending, staged) = worktree.while_staged(start, tree, |index| {
                self.runner.with_variables(
                    [tracing.clone(), vec![("GIT_INDEX_FILE", index.into()), ("GIT_EDITOR", ":".into())]].concat(),
                    |runner| runner.run(&hook),
                )
            })?;
            step = self.require_success(ending?, FailureKind::Hook, "the pre-commit hook ");
            let mut found = worktree.work(&job.member.scope)?;
            found.notes.clear();
            worktree.mend_stash(&mut found)?;
            self.outcome.notes.extend(found.notes.iter().map(|note| format!("{} {note}", job.name())));
            let mut mended = repo.changes(tree, found.tree)?;
            mended.retain(|change| {
                staged.contains_key(&change.path) || own.binary_search_by(|own| own.path.cmp(&change.path)).is_ok()
            });
            if !mended.is_empty() {
                let tree = repo.edit_tree(tree, mended.iter().map(|change| (change.path.as_bstr(), change.new)))?;
                kept.work = Work { start, commit: worktree.commit(kept.parent, tree, &kept.message)?, tree };
                worktree.log_capture(kept.work.commit)?;
                pins::shelve(repo, site, kept.work.commit)?;
                self.outcome.work = Some(kept.work);
            }
            worktree.count_as(kept.work.tree, &job.member.scope)?;
            if mended.is_empty() || !step.as_ref().is_err_and(|failure| failure.kind == FailureKind::Hook) {
                break;
            }
        }
        step
    }

    /// Hooks expect one commit at a time: lint-staged drops its backup from the shared stash by number. None if the
    /// attempt was stopped meanwhile.
    fn wait_for_turn(&self) -> Result<Option<Lock>> {
        loop {
            let lock = Lock::try_take(self.repo.state_dir().join("pre-commit.lock"))?;
            if lock.is_some() || !self.runner.pause(Duration::from_millis(1)) {
                return Ok(lock);
            }
        }
    }
}
