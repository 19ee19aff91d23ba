//! Where an attempt takes place, and where its traces go.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::fanout::hooks::Hooks;
use crate::git::{Oid, Repo, branch_ref};
use crate::plan::Plan;
use crate::store::{MemberState, Run};

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Site {
    pub worktree: PathBuf,
    /// The short name. `None` for a detached HEAD.
    pub branch: Option<String>,
    /// The private ref for the attempt's work.
    pub pin: String,
    /// The folder of the brief and the log.
    pub records: PathBuf,
    /// The user's own checkout, whose code the attempt must not run by mistake.
    pub checkout: Option<PathBuf>,
    /// The file that says how the repository's hooks were before.
    #[serde(default)]
    pub saved_hooks: PathBuf,
}

impl Site {
    /// For one of a member's attempts on this machine.
    pub fn of(run: &Run, member: &MemberState, attempt: u32) -> Self {
        let name = member.name();
        Self {
            worktree: run.worktrees.join(name),
            branch: Some(run.branch(name)),
            pin: run.pin(&format!("attempts/{name}/{attempt}")),
            records: run.attempt_dir(name, attempt),
            checkout: run.checkout.clone(),
            saved_hooks: run.saved_hooks(),
        }
    }

    pub fn current(run: &Run, member: &MemberState) -> Self {
        Self::of(run, member, member.current().number)
    }

    /// The private ref for another of the attempt's commits.
    pub fn pin_for(&self, what: &str) -> String {
        format!("{}-{what}", self.pin)
    }

    /// The private ref for a commit that is no part of the work, and outlasts its landing.
    pub fn pin_aside(&self, commit: Oid) -> String {
        self.pin_for(&format!("aside-{}", commit.short()))
    }

    /// Puts back the hooks that lead into this worktree or one beside it.
    pub fn restore_hooks(&self, repo: &Repo) -> Result<()> {
        let worktrees = self.worktree.parent().unwrap_or(&self.worktree);
        Hooks::restore(repo, &self.saved_hooks, worktrees, self.checkout.as_deref())
    }

    pub fn branch_ref(&self) -> Option<String> {
        self.branch.as_deref().map(branch_ref)
    }

    pub fn brief(&self) -> PathBuf {
        self.records.join("brief.md")
    }

    pub fn log(&self) -> PathBuf {
        self.records.join("log")
    }

    /// The outcome as of the capture, if the commit alone would not tell what is wrong with the work.
    pub fn captured(&self) -> PathBuf {
        self.records.join("captured.json")
    }

    /// The tokens that the agent has used so far.
    pub fn tally(&self) -> PathBuf {
        self.records.join("tokens.json")
    }

    /// What the launcher printed that submitted a remote attempt.
    pub fn launcher_log(&self) -> PathBuf {
        self.records.join("launcher.log")
    }

    /// A folder that the member may write to. It lies beside the worktree, since agents refuse to write under `.git`.
    pub fn scratch(&self) -> PathBuf {
        self.worktree.with_file_name(format!(".{}", self.worktree.file_name().unwrap_or_default().display()))
    }

    pub fn result(&self) -> PathBuf {
        self.scratch().join("result.json")
    }

    pub fn remove_scratch(&self) {
        let _ = std::fs::remove_dir_all(self.scratch());
    }
}

/// The folder that holds every run's worktrees: `fanout.worktrees`, or else `../REPO.teams`.
pub fn worktrees_folder(repo: &Repo, plan: &Plan) -> PathBuf {
    let common = repo.common_dir();
    // From a linked worktree too, the default lies beside the repository itself.
    let is_hidden = common.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_inside_another = common.ancestors().skip(1).any(|above| above.ends_with(".git"));
    let home = match (common.parent(), repo.work_dir()) {
        (Some(parent), _) if is_hidden => parent,
        (_, Some(top)) if is_inside_another || repo.git_dir() == common => top,
        _ => common,
    };
    match &plan.fanout.worktrees {
        Some(typed) => resolve(&repo.work_dir().unwrap_or(home).join(typed)),
        None => {
            let name = home.file_name().unwrap_or_default().to_string_lossy();
            resolve(&home.with_file_name(format!("{}.teams", name.strip_suffix(".git").unwrap_or(&name))))
        }
    }
}

/// Without links or `..`, as far as it exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        (Some(parent), None) => resolve(parent).parent().unwrap_or(parent).to_owned(),
        (None, _) => path.to_owned(),
    })
}
