//! Tracked files that were moved to an ignored path. Git sees only that they are gone.

use std::collections::VecDeque;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::litter;
use crate::error::Result;
use crate::git::checkout::{Disk, Stamp, Tracked, hash, scan};
use crate::git::{Blob, Oid};
use crate::paths::file_name;
use crate::worktree::Worktree;

/// Shorter files are alike by chance.
const SHORTEST_TO_TELL: u64 = 16;
/// How many ignored files and folders are looked at, the topmost first. A build's output may be a million.
const SEARCHED: usize = 20_000;

pub(super) struct Move {
    pub from: BString,
    pub to: BString,
    pub blob: Blob,
    /// It is the very file, not one that looks like it.
    pub is_certain: bool,
}

impl Worktree {
    /// Looks among what was `passed_over` for the files of `base` that `tree` lacks.
    pub(super) fn moves(&self, base: Oid, tree: Oid, passed_over: &[(BString, Stamp)]) -> Result<Vec<Move>> {
        let (repo, disk) = (&self.repo, &Disk::open(&self.folder)?);
        let gone = if passed_over.is_empty() { Vec::new() } else { self.deleted(disk, base, tree)? };
        if gone.is_empty() {
            return Ok(Vec::new());
        }
        let names: FxHashSet<_> = gone.iter().map(|file| file_name(&file.path)).collect();
        let sizes: FxHashSet<_> = gone.iter().filter_map(|file| file.stamp).map(|stamp| stamp.size).collect();
        let by_inode: FxHashMap<_, _> = gone.iter().filter_map(|&file| Some((file.stamp?.inode, file))).collect();
        let mut suspects = self.members_files_among(disk, passed_over);
        suspects.retain(|(path, stamp)| {
            names.contains(file_name(path)) || sizes.contains(&stamp.size) || by_inode.contains_key(&stamp.inode)
        });
        // A file that cannot be read is a container's.
        let blobs = hash::blobs(repo, disk, &self.state.manifest, &suspects).unwrap_or_default();
        let suspects =
            suspects.iter().zip(blobs).filter_map(|((path, stamp), blob)| Some((path, stamp, blob?))).collect_vec();

        let to = |file: &Tracked, to: &BString, blob, is_certain| Move {
            from: file.path.clone(),
            to: to.clone(),
            blob,
            is_certain,
        };
        let certain = suspects.iter().filter_map(|&(path, stamp, blob)| {
            by_inode
                .get(&stamp.inode)
                .filter(|file| self.is_same_file(file, stamp, blob))
                .map(|file| to(file, path, blob, true))
        });
        let telling =
            suspects.iter().filter(|(_, stamp, _)| stamp.size >= SHORTEST_TO_TELL).map(|&(path, _, blob)| (path, blob));
        let alike =
            repo.renames(&gone.iter().map(|file| (&file.path, file.blob)).collect_vec(), &telling.collect_vec());
        let likely =
            gone.iter().zip(alike).filter_map(|(file, found)| found.map(|(path, blob)| to(file, path, blob, false)));
        Ok(certain.chain(likely).unique_by(|found| found.from.clone()).unique_by(|found| found.to.clone()).collect())
    }

    /// The files of the start that are neither on disk nor renamed in `tree`.
    fn deleted(&self, disk: &Disk, base: Oid, tree: Oid) -> Result<Vec<&Tracked>> {
        let changes = self.repo.changes(base, tree)?;
        let gone = changes
            .iter()
            .filter(|change| change.new.is_none())
            .filter_map(|change| self.state.manifest.file(&change.path));
        let gone =
            gone.filter(|file| file.blob.kind.is_file() && matches!(disk.stamp(&file.path), Ok(None))).collect_vec();
        let added =
            changes.iter().filter(|change| change.old.is_none()).filter_map(|change| Some((&change.path, change.new?)));
        let renames =
            self.repo.renames(&gone.iter().map(|file| (&file.path, file.blob)).collect_vec(), &added.collect_vec());
        Ok(gone.into_iter().zip(renames).filter(|(_, renamed)| renamed.is_none()).map(|(file, _)| file).collect())
    }

    fn members_files_among(&self, disk: &Disk, untracked: &[(BString, Stamp)]) -> Vec<(BString, Stamp)> {
        let mut files = self.topmost_files(disk, untracked, SEARCHED);
        files.retain(|(path, stamp)| {
            !litter::is_litter(&self.state.manifest, path.as_bstr()) && !self.is_put_there(path.as_bstr(), stamp)
        });
        files
    }

    /// The files among and in these, leaving out folders such as `node_modules`.
    pub(super) fn topmost_files(
        &self,
        disk: &Disk,
        untracked: &[(BString, Stamp)],
        limit: usize,
    ) -> Vec<(BString, Stamp)> {
        let (mut files, mut ahead) = (Vec::new(), VecDeque::from(untracked.to_vec()));
        for _ in 0..limit {
            let Some((path, stamp)) = ahead.pop_front() else { break };
            if !stamp.is_folder() {
                files.push((path, stamp));
            } else if !litter::is_litter(&self.state.manifest, path.as_bstr()) {
                ahead.extend(scan::children(disk, &path).unwrap_or_default());
            }
        }
        files
    }

    /// A deleted file's inode is soon given to another, so having that inode is not enough.
    fn is_same_file(&self, file: &Tracked, now: &Stamp, blob: Blob) -> bool {
        let has_grown = || {
            let [old, new] = [file.blob, blob].map(|blob| self.repo.text_of(Some(blob)));
            !old.is_empty() && new.len() > old.len() && new.contains_str(old)
        };
        file.stamp.is_some_and(|then| then.modified == now.modified)
            || (now.size >= SHORTEST_TO_TELL && self.repo.is_edit_of(file.blob, blob))
            || has_grown()
    }
}
