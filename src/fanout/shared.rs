//! Notices changes to what all worktrees share, which no capture sees: config, hooks and the base.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;

use super::job::Job;
use crate::git::{Oid, Repo, branch_ref};

pub struct Shared {
    config: Vec<u8>,
    hooks: Vec<(PathBuf, Vec<u8>)>,
    base: Option<Oid>,
}

impl Shared {
    pub fn read(repo: &Repo, job: &Job) -> Self {
        let hooks =
            fs::read_dir(repo.common_dir().join("hooks")).into_iter().flatten().flatten().map(|hook| hook.path());
        let active = hooks.filter(|hook| hook.extension().is_none_or(|it| it != "sample") && hook.is_file()).sorted();
        Self {
            config: fs::read(repo.common_dir().join("config")).unwrap_or_default(),
            hooks: active.map(|hook| (hook.clone(), fs::read(hook).unwrap_or_default())).collect(),
            base: repo.reference(&branch_ref(&job.run.target)).ok().flatten(),
        }
    }

    /// Notes for the report. `head` is where the member left its HEAD.
    pub fn changes(&self, repo: &Repo, job: &Job, head: Option<Oid>) -> Vec<String> {
        let (now, name, target) = (Self::read(repo, job), job.name(), &job.run.target);
        let mut notes = Vec::new();
        if now.config != self.config {
            notes.push(format!("the repository's shared config changed while {name} ran"));
        }
        if now.hooks != self.hooks {
            notes.push(format!("the repository's shared hooks changed while {name} ran"));
        }
        let reaches = |tip: Oid, commit: Oid| repo.is_ancestor(commit, tip).unwrap_or(false);
        if let (Some(base), Some(head)) = (now.base.filter(|_| now.base != self.base), head)
            && reaches(head, base)
            && !reaches(job.start, base)
        {
            notes.push(format!(
                "{target} was moved to {}, a commit in {name}'s history, while {name} ran",
                base.short()
            ));
        }
        notes
    }
}
