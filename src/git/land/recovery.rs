//! Mending a landing that was cut short.
//!
//! Git writes the files, then the index, then the branch. So if the branch has moved, all is done; if it has not,
//! what was written is taken back, and the landing can be tried again.

use std::fs::{self, File};
use std::path::PathBuf;

use super::touched::Touched;
use super::{IN_LANDING, Move};
use crate::error::{Context, Result};
use crate::git::checkout::{self, Listed};
use crate::git::records::{lock_folder, replace_file};
use crate::git::{Change, Repo, RunGit, locks, quiet_git};

/// Leaves the branch at its old or its new commit, with a checkout to match. Costs one `stat` if nothing was cut short.
pub fn recover(repo: &Repo) -> Result<()> {
    if intent(repo).exists() && std::env::var_os(IN_LANDING).is_none() { lock(repo).map(drop) } else { Ok(()) }
}

/// Waits until no other landing is under way, and mends one that was cut short.
pub(super) fn lock(repo: &Repo) -> Result<File> {
    let lock = lock_folder(&folder(repo))?;
    let intent = intent(repo);
    if intent.exists() {
        let recorded = fs::read(&intent).context(format_args!("cannot read {}", intent.display()))?;
        if let Ok(step) = serde_json::from_slice::<Move>(&recorded) {
            remove_stale_locks(repo, &step)?;
            mend(repo, &step)?;
        }
        end(repo)?;
    }
    Ok(lock)
}

pub(super) fn begin(repo: &Repo, step: &Move) -> Result<()> {
    replace_file(&intent(repo), &serde_json::to_vec(step).context("cannot record a landing")?)
}

pub(super) fn end(repo: &Repo) -> Result<()> {
    fs::remove_file(intent(repo)).context("cannot record the end of a landing")
}

/// Takes back what was written to the checkout, unless the branch has moved.
pub(super) fn mend(repo: &Repo, step: &Move) -> Result<()> {
    let Some(checkout) = checkout(repo, step)?.filter(|checkout| checkout.head == step.old) else { return Ok(()) };
    let changes = step.changes(repo)?;
    let touched = Touched::new(repo, &checkout, &changes)?;
    touched.roll_back()?;
    unstage(&checkout, step, changes.iter().filter(|change| touched.is_staged(change)))
}

fn unstage<'c>(checkout: &Listed, step: &Move, staged: impl Iterator<Item = &'c Change>) -> Result<()> {
    let mut entries = Vec::new();
    for change in staged {
        let (mode, id) = change.old.map_or((0, step.new), |old| (old.kind.mode() as u16, old.id));
        entries.extend([format!("{mode:o} {id}\t").as_bytes(), &change.path, b"\0"].concat());
    }
    if !entries.is_empty() {
        let mut git = quiet_git(&checkout.path);
        git.args(["update-index", "-z", "--index-info"]).run_with_input(&entries)?;
    }
    Ok(())
}

fn checkout(repo: &Repo, step: &Move) -> Result<Option<Listed>> {
    Ok(checkout::list(repo)?.into_iter().find(|found| found.branch.as_ref() == Some(&step.branch)))
}

/// Removes the lock files of a git that was killed while it landed.
pub(super) fn remove_stale_locks(repo: &Repo, step: &Move) -> Result<()> {
    let began = intent(repo).metadata().and_then(|found| found.modified()).context("cannot read a landing's record")?;
    let mut locks = repo.locks_of(&step.ref_name()).to_vec();
    if let Some(checkout) = checkout(repo, step)? {
        locks.extend(["HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock"].map(|name| checkout.git_dir.join(name)));
        locks.extend((checkout.head == step.old).then(|| checkout.git_dir.join("index.lock")));
    }
    locks::remove_stale(&locks, &locks::step_from(began))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("landing")
}

fn intent(repo: &Repo) -> PathBuf {
    folder(repo).join("intent.json")
}
