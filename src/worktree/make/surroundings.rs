//! The folders and symlinks that we make around worktrees. Each has a marker among the claims, so that it is removed
//! when the last worktree near it has gone, and so that nothing else is.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::records::{key, records};
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::git::checkout::remove_all;
use crate::git::records::{lock_folder, replace_file};

/// While this exists, no other thread or process changes them.
pub struct Surroundings {
    records: PathBuf,
    _lock: File,
}

impl Surroundings {
    pub fn lock(repo: &Repo) -> Result<Self> {
        let records = records(repo);
        Ok(Self { _lock: lock_folder(&records)?, records })
    }

    /// Makes the folders above a new worktree, and sees that nothing is in its place.
    pub fn make_way(&self, worktree: &Path) -> Result<()> {
        if self.is_our_link(worktree) {
            self.remove(worktree)?;
        }
        if worktree.symlink_metadata().is_ok() && fs::remove_dir(worktree).is_err() {
            return Err(Error::failed(format!("{} is in the way of a worktree", worktree.display()))
                .hint("move it away, or choose another folder with `fanout.worktrees`"));
        }
        let parent = worktree.parent().unwrap_or(worktree);
        for missing in parent.ancestors().take_while(|folder| !folder.exists()) {
            replace_file(&self.marker(missing)?, b"")?;
        }
        fs::create_dir_all(parent).context(format_args!("cannot create {}", parent.display()))
    }

    /// Does nothing if something is at `link` already.
    pub fn link(&self, link: &Path, target: &Path) -> Result<()> {
        if link.symlink_metadata().is_ok() {
            return Ok(());
        }
        replace_file(&self.marker(link)?, b"")?;
        std::os::unix::fs::symlink(target, link).context(format_args!("cannot create {}", link.display()))
    }

    /// Makes every path that a checkout has had lead to where it is now.
    pub fn forward(&self, old: &Path, new: &Path) -> Result<()> {
        let earlier = entries(old.parent().unwrap_or(old)).into_iter();
        for link in earlier.filter(|link| link.read_link().is_ok_and(|to| to == old) && self.is_our_link(link)) {
            self.remove(&link)?;
            self.link(&link, new)?;
        }
        self.link(old, new)
    }

    /// Removes what was made above a worktree that is gone, as far as no other needs it.
    pub fn tidy_above(&self, worktree: &Path) -> Result<()> {
        for folder in worktree.ancestors().skip(1) {
            let inside = entries(folder);
            if inside.iter().any(|path| !path.is_symlink() && path.is_dir()) {
                break;
            }
            inside.iter().filter(|path| self.is_our_link(path)).try_for_each(|link| self.remove(link))?;
            let marker = self.marker(folder)?;
            if !marker.exists() || (fs::remove_dir(folder).is_err() && folder.exists()) {
                break;
            }
            remove_all(&marker)?;
        }
        Ok(())
    }

    fn is_our_link(&self, path: &Path) -> bool {
        path.is_symlink() && self.marker(path).is_ok_and(|marker| marker.exists())
    }

    fn remove(&self, link: &Path) -> Result<()> {
        fs::remove_file(link).context(format_args!("cannot remove {}", link.display()))?;
        remove_all(&self.marker(link)?)
    }

    fn marker(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.records.join(key(path)?).with_extension("made"))
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
