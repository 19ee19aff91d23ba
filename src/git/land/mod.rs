//! Moving a branch, and with it the checkout that has it, without touching anything that is the user's.

mod busy;
mod recovery;
mod touched;

pub use self::recovery::recover;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde::{Deserialize, Serialize};

use self::touched::{FileInTheWay, Touched};
use super::checkout::{self, Listed};
use super::command::stdout_of;
use super::{Change, Expect, Oid, Repo, branch_ref, quote_for_terminal};
use crate::crash;
use crate::error::{Context, Error, Result};
use crate::text::some_of;

/// Set, and empty, for the hooks that a landing runs: a `git teams` in one must not wait for that landing.
const IN_LANDING: &str = "GIT_TEAMS_LANDING";

#[derive(Debug)]
pub enum Landing {
    Landed,
    /// The branch is not where it was expected.
    Moved,
    /// Nothing was changed, for this reason.
    Blocked(Error),
}

#[derive(Serialize, Deserialize)]
struct Move {
    branch: String,
    old: Option<Oid>,
    new: Oid,
}

/// Moves `branch` from `old` to `new`, which may also be behind it. With no `old` it makes the branch.
pub fn land(repo: &Repo, branch: &str, old: Option<Oid>, new: Oid, why: &str) -> Result<Landing> {
    if std::env::var_os(IN_LANDING).is_some() {
        return Ok(Landing::Blocked(Error::failed("this command runs in a hook of another landing")));
    }
    let lock = recovery::lock(repo)?;
    let step = Move { branch: branch.to_owned(), old, new };
    if repo.reference(&step.ref_name())? != old {
        return Ok(Landing::Moved);
    }
    let worktrees = checkout::registered(repo)?;
    let checkout = match busy::free_checkout(&worktrees, branch) {
        Ok(checkout) => checkout,
        Err(reason) => return Ok(Landing::Blocked(reason)),
    };
    if let Some(checkout) = checkout {
        let obstacles = Touched::new(repo, checkout, &step.changes(repo)?)?.obstacles()?;
        if !obstacles.is_empty() {
            let found = repo.reference(&step.ref_name())?;
            return Ok(if found == old { Landing::Blocked(in_the_way(checkout, &obstacles)) } else { Landing::Moved });
        }
    }

    recovery::begin(repo, &step)?;
    crash::point("land-begun");
    let attempt = match checkout {
        Some(checkout) => step.make_in(repo, checkout, why, &lock),
        None => step.make_alone(repo, why, &lock),
    };
    crash::point("land-moved");
    if attempt.is_err() {
        recovery::mend(repo, &step)?;
    }
    recovery::end(repo)?;
    Ok(match (repo.reference(&step.ref_name())?, attempt) {
        (Some(found), _) if found == new => Landing::Landed,
        (found, Err(error)) if found == old => Landing::Blocked(error),
        _ => Landing::Moved,
    })
}

impl Move {
    fn ref_name(&self) -> String {
        branch_ref(&self.branch)
    }

    fn changes(&self, repo: &Repo) -> Result<Vec<Change>> {
        repo.changes(self.old.map_or(Ok(repo.empty_tree()), |old| repo.tree_of(old))?, repo.tree_of(self.new)?)
    }

    /// Has git move the files, the index and the branch, with the user's filters and hooks.
    fn make_in(&self, repo: &Repo, checkout: &Listed, why: &str, lock: &File) -> Result<()> {
        let mut git = super::command(&checkout.path);
        git.arg("--git-dir").arg(&checkout.git_dir).args(["--work-tree=.", "-c", "maintenance.auto=false"]);
        git.args(["-c", "submodule.recurse=false"]).env("GIT_REFLOG_ACTION", why);
        if self.old.map_or(Ok(true), |old| repo.is_ancestor(old, self.new))? {
            // Unlike -c, this takes a branch name with a `=` in it.
            git.arg(format!("--config-env=branch.{}.mergeOptions={IN_LANDING}", self.branch));
            // With `pull.twohead = ours` and no strategy, even --ff-only makes a merge commit.
            git.args([
                "merge",
                "--ff-only",
                "--strategy=recursive",
                "--no-autostash",
                "--no-verify-signatures",
                "--no-stat",
            ]);
        } else {
            git.args(["checkout", "-B", &self.branch]);
        }
        git.args(["--quiet", "--no-overwrite-ignore", &self.new.to_string()]);
        self.run(repo, git, lock).context(format_args!("cannot update the checkout in {}", checkout.path.display()))
    }

    /// Moves a branch that is checked out nowhere. Git does it if there is a hook to ask.
    fn make_alone(&self, repo: &Repo, why: &str, lock: &File) -> Result<()> {
        let name = self.ref_name();
        if repo.hook("reference-transaction", repo.work_dir().unwrap_or(repo.git_dir())).is_none() {
            return repo.set_reference(&name, self.new, self.old.map_or(Expect::Absent, Expect::At), why).map(drop);
        }
        let (mut git, old) = (repo.git(), self.old.map(|old| old.to_string()).unwrap_or_default());
        git.args(["update-ref", "-m", why, &name, &self.new.to_string(), &old]);
        self.run(repo, git, lock).context(format_args!("cannot move {}", self.branch))
    }

    fn run(&self, repo: &Repo, mut git: Command, lock: &File) -> Result<()> {
        git.env(IN_LANDING, "");
        // Git finishes even if Ctrl-C or a kill ends this process, and it holds the lock until it has.
        git.process_group(0).stdin(lock.try_clone().context("cannot share a lock")?);
        let ended = git.output();
        crash::point("land-git-ended");
        if ended.as_ref().is_ok_and(|ended| ended.status.code().is_none()) {
            recovery::remove_stale_locks(repo, self)?;
        }
        stdout_of(ended).map(drop)
    }
}

fn in_the_way(checkout: &Listed, obstacles: &[FileInTheWay]) -> Error {
    let named = obstacles.iter().map(|found| format!("{} ({})", quote_for_terminal(&found.path), found.state));
    let files = some_of(named);
    Error::failed(format!("it would overwrite your files in {}: {files}", checkout.path.display()))
        .hint("commit them, stash them or move them away")
}
