//! Tracked files that were moved to an ignored path. Git sees only that they are gone.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::disk::{Disk, Stamp};
use super::manifest::Tracked;
use super::{Worktree, hash, litter, scan};
use crate::error::Result;
use crate::git::{Blob, Oid, split_path};

/// Shorter files are alike by chance.
const SHORTEST_TO_TELL: u64 = 16;

pub(super) struct Move {
    pub from: BString,
    pub to: BString,
    pub blob: Blob,
    /// It is the very file, not one that looks like it.
    pub is_certain: bool,
}

impl Worktree {
    /// Looks among what was `passed_over` for the files that `tree` lacks.
    pub(super) fn moves(&self, tree: Oid, passed_over: &[(BString, Stamp)]) -> Result<Vec<Move>> {
        let (repo, start, disk) = (&self.repo, &self.state.manifest, &Disk::open(&self.folder)?);
        let changes = repo.changes(repo.tree_of(self.start())?, tree)?;
        let added: FxHashSet<_> = changes.iter().filter_map(|change| change.new).map(|blob| blob.id).collect();
        let gone = changes.iter().filter(|change| change.new.is_none()).filter_map(|change| start.file(&change.path));
        let gone = gone.filter(|file| file.blob.kind.is_file() && !added.contains(&file.blob.id));
        let gone = gone.filter(|file| matches!(disk.stamp(&file.path), Ok(None))).collect_vec();
        if gone.is_empty() {
            return Ok(Vec::new());
        }
        let by_name = gone.iter().copied().into_group_map_by(|file| split_path(&file.path).1);
        let by_size = gone.iter().copied().into_group_map_by(|file| file.stamp.map(|stamp| stamp.size));
        let by_inode = gone.iter().copied().into_group_map_by(|file| file.stamp.map(|stamp| stamp.inode));
        let (mut moves, mut ahead) = (Vec::new(), passed_over.to_vec());
        while let Some((path, stamp)) = ahead.pop() {
            if litter::is_litter(start, path.as_bstr()) || self.is_put_there(path.as_bstr(), &stamp) {
                continue;
            }
            if stamp.is_folder() {
                // One that cannot be read is none of the member's.
                ahead.extend(scan::children(disk, &path).unwrap_or_default());
                continue;
            }
            let alike = by_name.get(split_path(&path).1).into_iter().chain(by_size.get(&Some(stamp.size))).flatten();
            let alike = alike.chain(by_inode.get(&Some(stamp.inode)).into_iter().flatten()).collect_vec();
            if alike.is_empty() {
                continue;
            }
            let Ok([Some(blob)]) =
                hash::blobs(repo, disk, start, &[(path.clone(), stamp)]).as_deref().map(|blobs| [blobs[0]])
            else {
                continue;
            };
            let found = alike.into_iter().filter_map(|file| self.as_move(file, path.as_bstr(), &stamp, blob));
            moves.extend(found.max_by_key(|found| found.is_certain));
        }
        moves.sort_by_key(|found| !found.is_certain);
        Ok(moves.into_iter().unique_by(|found| found.from.clone()).collect())
    }

    fn as_move(&self, file: &Tracked, to: &BStr, stamp: &Stamp, blob: Blob) -> Option<Move> {
        let distance = |from| self.repo.distance(from, Some(blob));
        let is_edit =
            || split_path(&file.path).1 == split_path(to).1 && 2 * distance(Some(file.blob)) <= distance(None) + 1;
        let is_grown = || {
            let [old, new] = [file.blob, blob].map(|blob| self.repo.blob(blob.id).unwrap_or_default());
            !old.is_empty() && new.len() > old.len() && new.contains_str(old)
        };
        let is_likely = stamp.size >= SHORTEST_TO_TELL && (blob.id == file.blob.id || is_edit());
        // A deleted file's inode is soon given to another, so that alone says nothing.
        let is_same =
            |then: Stamp| then.inode == stamp.inode && (is_likely || then.modified == stamp.modified || is_grown());
        let is_certain = file.stamp.is_some_and(is_same);
        (is_certain || is_likely).then(|| Move { from: file.path.clone(), to: to.into(), blob, is_certain })
    }
}
