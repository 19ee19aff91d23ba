//! Cloning files from the user's checkout, on a file system that can share their blocks, such as btrfs, XFS or APFS.
//!
//! A clone is a file of its own, unlike a hard link: an edit to one never shows in the other.

use bstr::ByteSlice;
use rayon::prelude::*;

use super::disk::{Disk, Stamp};
use super::index::Index;
use super::listed::Listed;
use super::manifest::Tracked;
use super::rules::Rules;
use super::scan;
use crate::error::Result;
use crate::git::{EntryKind, Repo};

/// A smaller file is inflated and written as quickly as it is cloned.
const WORTH_CLONING: u64 = 8 << 10;

/// Clones the files that the user has unchanged, and gives them their stamps. It leaves the others as they are.
/// `mode` is that of a new folder, which shows the umask.
pub fn clone_files(repo: &Repo, users: &Listed, disk: &Disk, mode: u32, files: &mut [&mut Tracked]) -> Result<()> {
    const FEW: usize = 16;

    if files.len() <= FEW || !can_clone(repo, disk) {
        return Ok(());
    }
    let Some(index) = Index::read(repo, &users.git_dir.join("index")).ok().flatten() else { return Ok(()) };
    let (source, theirs) = (Disk::open(&users.path)?, index.to_manifest());
    let mut rules = Rules::on_disk(repo, source.root(), &theirs)?;
    let candidates = files.iter_mut().filter_map(|file| {
        let same = theirs.file(&file.path).filter(|same| same.blob == file.blob && file.blob.kind.is_file())?;
        let stamp = same.stamp.filter(|stamp| stamp.size >= WORTH_CLONING)?;
        (!rules.converts(file.path.as_bstr()).ok()?).then_some((file, stamp))
    });
    let candidates: Vec<_> = candidates.collect();
    candidates.into_par_iter().try_for_each(|(file, stamp)| clone_file(repo, &source, disk, mode, file, stamp))
}

fn can_clone(repo: &Repo, disk: &Disk) -> bool {
    const PROBE: &[u8] = b".git-teams-probe";
    reflink_copy::reflink(repo.common_dir().join("HEAD"), disk.full_path(PROBE)).is_ok() && disk.remove(PROBE).is_ok()
}

fn clone_file(repo: &Repo, source: &Disk, disk: &Disk, mode: u32, file: &mut Tracked, indexed: Stamp) -> Result<()> {
    let path = &file.path;
    // Git also calls a file unchanged whose line endings it would convert.
    let is_exact = repo.blob_size(file.blob.id)? == indexed.size;
    if !is_exact || reflink_copy::reflink(source.full_path(path), disk.full_path(path)).is_err() {
        return Ok(());
    }
    // Looking afterwards also catches an edit that was made meanwhile.
    if !scan::is_unchanged(Some(indexed), source.stamp(path)?) {
        return disk.remove(path);
    }
    disk.set_mode(path, mode & if file.blob.kind == EntryKind::Executable { 0o777 } else { 0o666 })?;
    file.stamp = disk.stamp(path)?;
    Ok(())
}
