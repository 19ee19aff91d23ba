//! Telling the user's own checkout from the worktrees that we made.

use std::path::{Path, PathBuf};

use super::claim::Claim;
use crate::error::{Context, Result};
use crate::git::Repo;
use crate::git::checkout::{Listed, current, list};

/// The user's own checkout: the one that we were started in unless we made it, or else the first that we did not make.
pub fn find(repo: &Repo) -> Result<Option<Listed>> {
    let is_users = |found: &Listed| !Claim::covers(repo, &found.git_dir);
    match current(repo).filter(is_users) {
        Some(here) => Ok(Some(here)),
        None => Ok(list(repo)?.into_iter().find(is_users)),
    }
}

/// The worktree, other than `own`, that has the branch checked out.
pub fn holder_of(repo: &Repo, branch: &str, own: &Path) -> Result<Option<PathBuf>> {
    let own = Claim::on(repo, own)?.git_dir;
    let mut others = list(repo)?.into_iter().filter(|found| found.git_dir != own);
    Ok(others.find(|found| found.branch.as_deref() == Some(branch)).map(|found| found.path))
}

/// If we were started in a worktree that we made, moves this process to the user's own, and opens the repository
/// there. Ours can be removed at any moment, and a repository that was opened through it goes with it.
pub fn step_outside(repo: Repo) -> Result<Repo> {
    if !Claim::covers(&repo, repo.git_dir()) {
        return Ok(repo);
    }
    let home = find(&repo)?.map_or_else(|| repo.common_dir().to_owned(), |checkout| checkout.path);
    std::env::set_current_dir(&home).context(format_args!("cannot enter {}", home.display()))?;
    Repo::open(&home)
}
