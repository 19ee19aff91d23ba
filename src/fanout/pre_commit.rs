//! The pre-commit hook, on a member's whole change.

use bstr::ByteSlice;

use super::attempt::{Attempt, Step};
use super::capture::{self, Committed};
use super::hooks;
use crate::git::worktree::Worktree;
use crate::run::{FailureKind, Work};

/// How often a hook may mend files and fail, as formatters do, before its failure stands.
const ROUNDS: usize = 3;

impl Attempt<'_> {
    /// What the hook stages, and what it changes in the member's files, becomes part of the work.
    pub(super) fn pre_commit(&mut self, worktree: &mut Worktree, kept: &mut Committed) -> Step {
        let (repo, job, site) = (self.repo, self.job, self.site);
        let own = repo.changes(repo.tree_of(kept.work.start)?, kept.work.tree)?;
        let is_due = job.run.plan.commit.hooks && !own.is_empty();
        let Some(hook) =
            is_due.then(|| hooks::command(repo, "pre-commit", &site.worktree, site.checkout.as_deref())).flatten()
        else {
            return Ok(());
        };
        let mut step = Ok(());
        for _ in 0..ROUNDS {
            let Work { start, tree, .. } = kept.work;
            let (ending, staged) = worktree.while_staged(start, tree, |index| {
                self.runner
                    .with_variables(vec![("GIT_INDEX_FILE", index.into()), ("GIT_EDITOR", ":".into())], |runner| {
                        runner.run(&hook)
                    })
            })?;
            step = self.judge(ending?, FailureKind::Hook, "the pre-commit hook ");
            let mut mended = repo.changes(tree, worktree.work(&job.member.scope)?.tree)?;
            mended.retain(|change| {
                staged.contains_key(&change.path) || own.binary_search_by(|own| own.path.cmp(&change.path)).is_ok()
            });
            if !mended.is_empty() {
                let tree = repo.edit_tree(tree, mended.iter().map(|change| (change.path.as_bstr(), change.new)))?;
                kept.work = Work { start, commit: worktree.commit(kept.parent, tree, &kept.message)?, tree };
                worktree.log_capture(kept.work.commit)?;
                capture::shelve(repo, site, kept.work.commit)?;
                self.outcome.work = Some(kept.work);
            }
            worktree.count_as(kept.work.tree, &job.member.scope)?;
            if mended.is_empty() || !step.as_ref().is_err_and(|failure| failure.kind == FailureKind::Hook) {
                break;
            }
        }
        step
    }
}
