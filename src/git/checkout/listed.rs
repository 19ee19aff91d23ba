//! Any of the repository's worktrees, the user's among them. Nothing here changes one.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::disk::Disk;
use super::edits::{self, EditFinder};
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
pub fn registered(repo: &Repo) -> Result<Vec<Listed>> {
    let main = repo.main_dir().map(|path| (path.to_owned(), repo.common_dir().to_owned()));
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

/// The branch and the commit of the worktree with this git directory.
pub fn read_head(repo: &Repo, git_dir: &Path) -> (Option<String>, Option<Oid>) {
    let head = std::fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
    match head.trim_end().strip_prefix("ref: ") {
        Some(name) => (name.strip_prefix("refs/heads/").map(str::to_owned), repo.reference(name).ok().flatten()),
        None => (None, head.trim_end().parse().ok()),
    }
}

/// The worktree that we were started in.
pub fn current(repo: &Repo) -> Option<Listed> {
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
    let mut on_disk = EditFinder::new(repo, disk, manifest).edits()?;
    on_disk.retain(|path, _| !index.overlooks(path.as_bstr()));
    let mut edits = Manifest::of_tree(repo, head, None)?.edits_to(manifest);
    edits.retain(|path, blob| blob.is_some() || !index.overlooks(path.as_bstr()));
    edits.extend(on_disk);
    edits::apply(repo, head, &edits)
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
        EditFinder::new(repo, &disk, &manifest).edits()?.into_keys().filter(|path| !index.overlooks(path.as_bstr()));
    Ok(edited.map(|path| here.path.join(path.to_path_lossy())).collect())
}
