//! Any of the repository's worktrees, the user's among them. Nothing here changes one.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::capture::{self, Capture};
use super::claim::Claim;
use super::disk::Disk;
use super::index::Index;
use super::manifest::Manifest;
use crate::error::{Context, Result};
use crate::git::{Oid, Repo};

#[derive(Debug, Clone)]
pub struct Listed {
    pub path: PathBuf,
    pub git_dir: PathBuf,
    /// The short name. None if HEAD is detached.
    pub branch: Option<String>,
    /// None on a branch with no commit yet.
    pub head: Option<Oid>,
}

/// Every worktree that is on disk: the main one, unless the repository is bare, and then the others by path.
pub fn list(repo: &Repo) -> Result<Vec<Listed>> {
    let mut all = registered(repo)?;
    all.retain(|worktree| worktree.path.join(".git").exists() || Some(worktree.path.as_path()) == repo.work_dir());
    Ok(all)
}

/// Also those whose folder is missing.
pub(in crate::git) fn registered(repo: &Repo) -> Result<Vec<Listed>> {
    let main = main_folder(repo)?.map(|path| (path, repo.common_dir().to_owned()));
    let gix = repo.gix();
    let linked = gix.worktrees().context("cannot list the worktrees")?;
    let linked = linked.iter().filter_map(|proxy| {
        let path = proxy.base().ok()?;
        Some((
            path.canonicalize().unwrap_or(path),
            repo.common_dir().join("worktrees").join(proxy.git_dir().file_name()?),
        ))
    });
    let listed = main.into_iter().chain(linked.sorted()).map(|(path, git_dir)| {
        let (branch, head) = read_head(repo, &git_dir);
        Listed { path, git_dir, branch, head }
    });
    Ok(listed.collect())
}

/// The worktree, other than `own`, that has the branch checked out.
pub fn holder_of(repo: &Repo, branch: &str, own: &Path) -> Result<Option<PathBuf>> {
    let own = Claim::on(repo, own)?.git_dir;
    let mut others = list(repo)?.into_iter().filter(|found| found.git_dir != own);
    Ok(others.find(|found| found.branch.as_deref() == Some(branch)).map(|found| found.path))
}

/// The top of the main worktree; none if the repository is bare.
pub fn main_folder(repo: &Repo) -> Result<Option<PathBuf>> {
    Ok(repo.main_dir().map(Path::to_owned))
}

/// The branch and the commit of the worktree with this git directory.
pub(super) fn read_head(repo: &Repo, git_dir: &Path) -> (Option<String>, Option<Oid>) {
    let head = std::fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
    match head.trim_end().strip_prefix("ref: ") {
        Some(name) => (name.strip_prefix("refs/heads/").map(str::to_owned), repo.reference(name).ok().flatten()),
        None => (None, head.trim_end().parse().ok()),
    }
}

/// The user's own checkout: the one that we were started in unless we made it, or else the first that we did not make.
pub(super) fn users(repo: &Repo) -> Result<Option<Listed>> {
    let is_users = |found: &Listed| !Claim::covers(repo, &found.git_dir);
    match current(repo).filter(is_users) {
        Some(here) => Ok(Some(here)),
        None => Ok(list(repo)?.into_iter().find(is_users)),
    }
}

/// If we were started in a worktree that we made, moves this process to the user's own, and opens the repository
/// there. Ours can be removed at any moment, and a repository that was opened through it goes with it.
pub fn step_outside(repo: Repo) -> Result<Repo> {
    if !Claim::covers(&repo, repo.git_dir()) {
        return Ok(repo);
    }
    let home = users(&repo)?.map_or_else(|| repo.common_dir().to_owned(), |checkout| checkout.path);
    std::env::set_current_dir(&home).context(format_args!("cannot enter {}", home.display()))?;
    Repo::open(&home)
}

/// The worktree that we were started in.
fn current(repo: &Repo) -> Option<Listed> {
    let (branch, head) = read_head(repo, repo.git_dir());
    Some(Listed { path: repo.work_dir()?.to_owned(), git_dir: repo.git_dir().to_owned(), branch, head })
}

impl Listed {
    fn head_tree(&self, repo: &Repo) -> Result<Oid> {
        self.head.map_or(Ok(repo.empty_tree()), |head| repo.tree_of(head))
    }
}

/// The tree that `git add --all` and `git write-tree` would give there, in memory, leaving out nested repositories.
pub fn capture_listed(repo: &Repo, worktree: &Listed) -> Result<Oid> {
    let head = worktree.head_tree(repo)?;
    let index = match Index::read(repo, &worktree.git_dir.join("index"))? {
        Some(index) => index,
        None if worktree.head.is_some() => return Ok(head),
        None => Index::of(repo, []),
    };
    let (disk, manifest) = (&Disk::open(&worktree.path)?, &index.to_manifest());
    let mut on_disk = Capture::new(repo, disk, manifest).edits()?;
    on_disk.retain(|path, _| !index.overlooks(path.as_bstr()));
    let mut edits = Manifest::of_tree(repo, head, None)?.edits_to(manifest);
    edits.retain(|path, blob| blob.is_some() || !index.overlooks(path.as_bstr()));
    edits.extend(on_disk);
    capture::apply(repo, head, &edits)
}

/// The files of the worktree that we were started in that differ from its HEAD, by full path. Untracked files count.
pub fn uncommitted_files(repo: &Repo) -> Result<Vec<PathBuf>> {
    let Some(here) = current(repo) else { return Ok(Vec::new()) };
    let changes = repo.changes(here.head_tree(repo)?, capture_listed(repo, &here)?)?;
    Ok(changes.iter().map(|change| here.path.join(change.path.to_path_lossy())).collect())
}

/// The files of the worktree that we were started in that differ from its index, by full path. Untracked ones are
/// looked for only in the folders that have changed `since`, which saves most of the time.
pub fn unstaged_files(repo: &Repo, since: Timestamp) -> Result<Vec<PathBuf>> {
    let Some(here) = current(repo) else { return Ok(Vec::new()) };
    let Some(index) = Index::read(repo, &here.git_dir.join("index"))? else { return Ok(Vec::new()) };
    let (disk, mut manifest) = (Disk::open(&here.path)?, index.to_manifest());
    let since = (since.as_second() as u32, since.subsec_nanosecond() as u32);
    manifest.folders.par_iter_mut().for_each(|folder| {
        folder.stamp = disk.stamp(&folder.path).ok().flatten().filter(|stamp| stamp.changed < since)
    });
    let edited =
        Capture::new(repo, &disk, &manifest).edits()?.into_keys().filter(|path| !index.overlooks(path.as_bstr()));
    Ok(edited.map(|path| here.path.join(path.to_path_lossy())).collect())
}
