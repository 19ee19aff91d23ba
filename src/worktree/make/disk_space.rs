//! Refusing, before anything is written, checkouts that cannot be made.

use std::path::Path;

use indicatif::HumanBytes;
use rayon::prelude::*;
use rustix::fs::{Access, StatVfs};

use crate::error::{Context, Error, Result};
use crate::git::checkout::{Index, Manifest, Only, Tracked, manifest};
use crate::git::{EntryKind, Oid, Repo};

const ELSEWHERE: &str = "choose another folder with `fanout.worktrees`";

/// Refuses if `folder` cannot be written, or its disk cannot hold this many checkouts of `commit`.
pub fn ensure_room(repo: &Repo, folder: &Path, commit: Oid, only: Only<'_>, checkouts: usize) -> Result<()> {
    let existing = folder.ancestors().find(|above| above.exists()).unwrap_or(folder);
    if let Err(why) = rustix::fs::access(existing.join("."), Access::WRITE_OK | Access::EXEC_OK) {
        let message = format!("cannot make worktrees in {}: {}: {why}", folder.display(), existing.display());
        return Err(Error::refused(message).hint(ELSEWHERE));
    }
    let disk = rustix::fs::statvfs(existing).context(format_args!("cannot examine {}", existing.display()))?;
    let manifest = Manifest::of_tree(repo, repo.tree_of(commit)?, only)?;
    let files: Vec<_> = manifest.files.iter().filter(|file| !file.sparse).collect();
    let blocks = sizes(repo, &files)?.iter().map(|size| size.div_ceil(disk.f_frsize.max(1))).sum::<u64>();
    let folders = manifest.folders.len() as u64;
    let times = checkouts as u64;
    match shortage(&disk, (blocks + folders) * times, (files.len() as u64 + folders) * times) {
        None => Ok(()),
        Some(shortage) => {
            let what = if checkouts == 1 { "a checkout".to_owned() } else { format!("{checkouts} checkouts") };
            Err(Error::refused(format!("no space for {what} in {}: {shortage}", folder.display()))
                .hint(format!("free some disk space, set `fanout.checkout: scope`, or {ELSEWHERE}")))
        }
    }
}

/// A file system that keeps no count of blocks or of files reports a total of zero.
fn shortage(disk: &StatVfs, blocks: u64, files: u64) -> Option<String> {
    let bytes = |blocks: u64| HumanBytes(blocks.saturating_mul(disk.f_frsize));
    if disk.f_blocks > 0 && blocks > disk.f_bavail {
        return Some(format!("{} needed, {} free", bytes(blocks), bytes(disk.f_bavail)));
    }
    (disk.f_files > 0 && files > disk.f_favail).then(|| format!("{files} inodes needed, {} free", disk.f_favail))
}

/// The user's index knows most sizes already, and knows them after filters such as LFS.
fn sizes(repo: &Repo, files: &[&Tracked]) -> Result<Vec<u64>> {
    manifest::fetch_blobs(repo, files.iter().copied())?;
    let index = Index::read(repo, &repo.git_dir().join("index")).ok().flatten();
    let size = |file: &&Tracked| match index.as_ref().and_then(|index| index.size_of(file)) {
        Some(size) => Ok(size),
        None if file.blob.kind == EntryKind::Submodule => Ok(1),
        None => repo.blob_size(file.blob.id),
    };
    files.par_iter().map(size).collect()
}
