//! What the user cannot delete of a worktree, such as the files that a container made as root.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::surroundings::Surroundings;
use crate::error::Result;
use crate::git::Repo;
use crate::git::checkout::remove_all;

/// In a leftover's name. No worktree has it, since a branch's name cannot hold a `~`.
const MARK: &str = "~left-";

/// Frees a worktree's path: removes what it can, and moves the rest aside, into the same folder.
pub(super) fn remove_or_set_aside(worktree: &Path) -> Result<()> {
    remove_all(worktree).or_else(|error| {
        let mut aside = worktree.as_os_str().to_owned();
        aside.push(format!("{MARK}{:08x}", fastrand::u32(..)));
        fs::rename(worktree, aside).map_err(|_| error)
    })
}

/// The leftovers in a folder of worktrees that still cannot be removed. The others go.
pub fn leftovers(repo: &Repo, folder: &Path) -> Result<Vec<PathBuf>> {
    let Ok(entries) = fs::read_dir(folder) else { return Ok(Vec::new()) };
    let found = entries.flatten().filter(|entry| entry.file_name().to_string_lossy().contains(MARK));
    let left = found.map(|entry| entry.path()).filter(|path| remove_all(path).is_err()).sorted().collect();
    // They kept the folder from going with its last worktree.
    Surroundings::lock(repo)?.tidy_above(&folder.join(MARK))?;
    Ok(left)
}
