//! Git's lock files outlive a process that is killed. These are the ways to tell which of them are ours to remove.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Repo;
use super::records::lock_folder;
use crate::error::{Context, Result};

/// A git that is alive lets go of a ref's lock sooner than this.
const MOMENT: Duration = Duration::from_secs(1);
const LONGEST_STEP: Duration = Duration::from_secs(60);

/// The right to edit a ref. Its file names that ref meanwhile, so the next holder knows what a killed one had locked.
pub(super) struct RefEditLock(File);

impl RefEditLock {
    pub fn to_edit(repo: &Repo, name: &str) -> Result<Self> {
        let mut turn = Self::take(repo)?;
        // On a full disk refs must still be deletable, even with no record.
        let _ = turn.0.write_all(name.as_bytes());
        Ok(turn)
    }

    fn take(repo: &Repo) -> Result<Self> {
        let mut file = lock_folder(&folder(repo))?;
        let mut name = String::new();
        let mut read = || file.read_to_string(&mut name).and_then(|_| file.metadata()?.modified());
        let began = read().context("cannot read which ref was being edited")?;
        if !name.is_empty() {
            remove_stale(&repo.locks_of(&name), &step_from(began))?;
            file.set_len(0).context("cannot record the end of a ref's edit")?;
        }
        Ok(Self(file))
    }
}

impl Drop for RefEditLock {
    /// Closing alone would leave it locked while a child of another thread is between fork and exec.
    fn drop(&mut self) {
        let _ = self.0.set_len(0).and_then(|()| self.0.unlock());
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("refs")
}

impl Repo {
    /// Mends what a killed command left half done to refs or to a checkout. Costs two `stat`s if there is nothing.
    pub fn recover(&self) -> Result<()> {
        if folder(self).join("lock").metadata().is_ok_and(|record| record.len() > 0) {
            RefEditLock::take(self)?;
        }
        super::land::recover(self)
    }

    /// Frees a ref from the locks of a git that has run since `began` and is known to have ended.
    pub fn unlock_reference(&self, name: &str, began: SystemTime) -> Result<()> {
        remove_stale(&self.locks_of(name), &(began - MOMENT..=SystemTime::now()))
    }

    pub(super) fn locks_of(&self, name: &str) -> [PathBuf; 2] {
        [name, "packed-refs"].map(|locked| self.common_dir().join(format!("{locked}.lock")))
    }
}

/// The time in which a step that began then can have been running.
pub(super) fn step_from(began: SystemTime) -> RangeInclusive<SystemTime> {
    began..=began + LONGEST_STEP
}

/// Removes those of the lock files that were made in the window, and that nobody lets go of.
pub(super) fn remove_stale(locks: &[PathBuf], window: &RangeInclusive<SystemTime>) -> Result<()> {
    let found = locks.iter().filter_map(|lock| Some((lock, made(lock)?)));
    let suspects: Vec<_> = found.filter(|(_, time)| window.contains(time)).collect();
    if !suspects.is_empty() {
        std::thread::sleep(MOMENT);
    }
    for (lock, _) in suspects.into_iter().filter(|(lock, time)| made(lock) == Some(*time)) {
        if let Err(error) = fs::remove_file(lock)
            && lock.exists()
        {
            return Err(error).context(format_args!("cannot remove {}", lock.display()));
        }
    }
    Ok(())
}

fn made(file: &Path) -> Option<SystemTime> {
    let found = file.metadata().ok()?;
    found.created().or_else(|_| found.modified()).ok()
}
