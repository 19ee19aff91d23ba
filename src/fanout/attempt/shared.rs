//! Notices changes to what all worktrees share, which no capture sees: config, hooks, the base and the user's checkout.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;

use super::job::Job;
use crate::fanout::hooks::Hooks;
use crate::git::{Oid, Repo, branch_ref, checkout};
use crate::store::{Run, State};
use crate::text::some_of;
use crate::worktree::Worktree;

pub struct SharedState {
    config: Vec<u8>,
    hooks: Hooks,
    base: Option<Oid>,
}

impl SharedState {
    pub fn read(repo: &Repo, job: &Job) -> Self {
        Self {
            config: fs::read(repo.common_dir().join("config")).unwrap_or_default(),
            hooks: Hooks::read(repo),
            base: repo.reference(&branch_ref(&job.run.target)).ok().flatten(),
        }
    }

    /// Notes for the report.
    pub fn changes(&self, repo: &Repo, job: &Job, worktree: &Worktree) -> Vec<String> {
        let (now, name, target) = (Self::read(repo, job), job.name(), &job.run.target);
        let mut notes = Vec::new();
        if now.config != self.config {
            notes.push(format!("the repository's shared config changed while {name} ran"));
        }
        if now.hooks != self.hooks {
            notes.push(format!("the repository's shared hooks changed while {name} ran"));
        }
        if let Some(base) = now.base.filter(|&base| now.base != self.base && worktree.has_made_commit(base)) {
            notes.push(format!(
                "{target} was moved to {}, a commit in {name}'s history, while {name} ran",
                base.short()
            ));
        }
        notes
    }
}

/// A note on the unstaged edits in the user's checkout that were made while a member ran. An agent that goes by
/// an absolute path edits there, and nobody can tell that from the user's own typing.
pub fn edits_in_checkout(repo: &Repo, run: &Run, state: &State) -> Option<String> {
    let unattended = state.members.iter().filter(|member| !member.is_manual()).flat_map(|member| &member.attempts);
    let local = unattended.filter(|attempt| attempt.assignment.as_ref().is_some_and(|it| it.worktree.is_some()));
    let spans: Vec<_> =
        local.filter_map(|attempt| Some(attempt.assigned_at?..attempt.finished_at.unwrap_or(Timestamp::MAX))).collect();
    if spans.is_empty() {
        return None;
    }
    let checkout = run.checkout.as_deref()?;
    let there = if repo.work_dir() == Some(checkout) { repo.clone() } else { Repo::open(checkout).ok()? };
    let changed_at = |file: &Path| {
        let found = file.ancestors().find_map(|path| path.symlink_metadata().ok())?;
        Timestamp::new(found.ctime(), found.ctime_nsec() as i32).ok()
    };
    let mut files = checkout::unstaged_files(&there, run.created).ok()?;
    files.retain(|file| run.plan_file.as_ref().is_none_or(|plan| plan.path != *file));
    files.retain(|file| changed_at(file).is_some_and(|time| spans.iter().any(|span| span.contains(&time))));
    let names = files.iter().map(|file| file.strip_prefix(checkout).unwrap_or(file).display());
    (!files.is_empty()).then(|| {
        format!("files in your checkout changed while members ran, and are no part of their work: {}", some_of(names))
    })
}
