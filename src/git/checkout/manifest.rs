//! What a checkout should hold, and how each file and folder looked when it was last known to hold it.
//!
//! It does the job of git's index, but is kept apart from it, because a member can do anything to the index.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::disk::{Disk, Stamp};
use crate::error::Result;
use crate::git::{Blob, EntryKind, Oid, Repo};
use crate::paths::file_name;

#[derive(Clone, Serialize, Deserialize)]
pub struct Tracked {
    pub path: BString,
    pub blob: Blob,
    /// Left off the disk on purpose, so its absence is no deletion.
    pub sparse: bool,
    /// While the file matches this, it holds `blob`.
    pub stamp: Option<Stamp>,
}

#[derive(Serialize, Deserialize)]
pub struct Folder {
    /// Empty for the top.
    pub path: BString,
    /// While the folder matches this, it holds no name that the manifest lacks.
    pub stamp: Option<Stamp>,
}

/// Picks the files that are put on disk. None: all of them.
pub type Only<'a> = Option<&'a (dyn Fn(&BStr) -> bool + Sync)>;

/// For each path that differs, what is there now. None is a deletion.
pub type Edits = BTreeMap<BString, Option<Blob>>;

/// Both lists are sorted by path.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub files: Vec<Tracked>,
    pub folders: Vec<Folder>,
}

impl Manifest {
    pub fn new(files: Vec<Tracked>) -> Self {
        let mut folders = vec![BStr::new("")];
        let mut previous = BStr::new("");
        for file in files.iter().filter(|file| !file.sparse) {
            let is_new = |folder: &&BStr| !is_inside(previous, folder);
            folders.extend(ancestors(&file.path).take_while(is_new));
            previous = file.path.as_bstr();
        }
        folders.sort_unstable();
        let folders = folders.into_iter().map(|path| Folder { path: path.into(), stamp: None }).collect();
        Self { files, folders }
    }

    /// The files of a tree, with nothing known of them yet.
    pub fn of_tree(repo: &Repo, tree: Oid, only: Only<'_>) -> Result<Self> {
        let listing = repo.listing(tree)?;
        let files = listing.iter().map(|entry| Tracked {
            sparse: only.is_some_and(|wanted| !wanted(entry.name.as_bstr())),
            blob: Blob { id: entry.id, kind: entry.kind },
            path: entry.name.clone(),
            stamp: None,
        });
        Ok(Self::new(files.collect()))
    }

    /// The same checkout, described against another tree.
    pub fn against(&self, repo: &Repo, tree: Oid) -> Result<Self> {
        let mut other = Self::of_tree(repo, tree, None)?.files;
        for file in &mut other {
            if let Some(same) = self.file(&file.path).filter(|known| known.blob == file.blob) {
                (file.sparse, file.stamp) = (same.sparse, same.stamp);
            }
        }
        Ok(Self::new(other))
    }

    pub fn position(&self, path: &[u8]) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_slice().cmp(path)).ok()
    }

    pub fn file(&self, path: &[u8]) -> Option<&Tracked> {
        self.position(path).map(|at| &self.files[at])
    }

    pub fn blob(&self, path: &[u8]) -> Option<Blob> {
        self.file(path).map(|file| file.blob)
    }

    /// Whether this is one of the files, or a folder that holds one, on disk or not.
    pub fn tracks(&self, path: &[u8], is_folder: bool) -> bool {
        self.file(path).is_some() || (is_folder && self.files_in(path).next().is_some())
    }

    /// At any depth.
    pub fn files_in(&self, folder: &[u8]) -> impl Iterator<Item = &Tracked> + use<'_> {
        let below = [folder, b"/"].concat();
        self.files[self.files.partition_point(|file| file.path < below)..]
            .iter()
            .take_while(move |file| file.path.starts_with(&below))
    }

    /// What turns these files into the others.
    pub fn edits_to(&self, other: &Self) -> Edits {
        let pairs = self.files.iter().merge_join_by(&other.files, |old, new| old.path.cmp(&new.path));
        let edits = pairs.filter_map(|pair| match pair.left_and_right() {
            (Some(old), None) => Some((old.path.clone(), None)),
            (old, Some(new)) if old.is_none_or(|old| old.blob != new.blob) => Some((new.path.clone(), Some(new.blob))),
            _ => None,
        });
        edits.collect()
    }

    pub fn folder_position(&self, path: &[u8]) -> Option<usize> {
        self.folders.binary_search_by(|folder| folder.path.as_slice().cmp(path)).ok()
    }

    /// The files with this last name, such as every `.gitattributes`.
    pub fn named<'m>(&'m self, name: &'m str) -> impl Iterator<Item = &'m Tracked> {
        self.files.iter().filter(move |file| file.path.ends_with_str(name) && file_name(&file.path) == name)
    }

    /// Makes the stamps safe to trust. An edit in the same tick of the file system's clock would leave a stamp as it
    /// is, so this waits for the next tick, and where ticks are long it forgets the stamps of the present one.
    pub fn seal(&mut self, disk: &Disk) -> Result<()> {
        const LONGEST_TICK: Duration = Duration::from_millis(20);
        let files = self.files.iter_mut().map(|file| &mut file.stamp);
        let mut stamps: Vec<_> = files.chain(self.folders.iter_mut().map(|folder| &mut folder.stamp)).collect();
        let began = Instant::now();
        loop {
            let now = disk.now()?;
            stamps.retain(|stamp| stamp.is_some_and(|stamp| stamp.changed >= now));
            if stamps.is_empty() || began.elapsed() > LONGEST_TICK {
                stamps.into_iter().for_each(|stamp| *stamp = None);
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Fetches, in one request, those that a partial clone lacks.
pub fn fetch_blobs<'f>(repo: &Repo, files: impl Iterator<Item = &'f Tracked>) -> Result<()> {
    repo.fetch_missing(files.filter(|file| file.blob.kind != EntryKind::Submodule).map(|file| file.blob.id))
}

/// The folders above a path, nearest first, without the top.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &BStr> {
    memchr::memrchr_iter(b'/', path).map(|at| path[..at].as_bstr())
}

pub fn is_inside(path: &[u8], folder: &[u8]) -> bool {
    path.get(folder.len()) == Some(&b'/') && path.starts_with(folder)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_folder_of_a_file_on_disk_is_listed_once(
            paths in prop::collection::btree_map("[a.0]{1,2}(/[a.0]{1,2}){0,3}", any::<bool>(), 0..20)
        ) {
            let blob = Blob { id: "0".repeat(40).parse().unwrap(), kind: EntryKind::File };
            let files = paths.iter().map(|(path, &sparse)| Tracked { path: path[..].into(), blob, sparse, stamp: None });
            let manifest = Manifest::new(files.collect());
            let on_disk = paths.iter().filter(|(_, sparse)| !**sparse);
            let expected: std::collections::BTreeSet<_> =
                on_disk.flat_map(|(path, _)| ancestors(path.as_bytes())).chain(["".into()]).collect();
            prop_assert!(manifest.folders.iter().map(|folder| folder.path.as_bstr()).eq(expected));
        }
    }
}
