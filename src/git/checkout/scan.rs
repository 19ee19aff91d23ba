//! Comparing a checkout with its manifest by stamps alone. No file is read, and only changed folders are listed.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::disk::{Disk, Stamp};
use super::manifest::{Folder, Manifest, Tracked, ancestors};
use crate::error::Result;
use crate::git::EntryKind;
use crate::paths;

pub struct Scan {
    /// For each of the manifest's files, its present stamp. None if it is missing, or something else is in its place.
    pub files: Vec<Option<Stamp>>,
    /// The same for the manifest's folders.
    pub folders: Vec<Option<Stamp>>,
    /// All else that is directly inside those folders, apart from the top one's `.git`.
    pub extras: Vec<(BString, Stamp)>,
}

impl Scan {
    pub fn of(disk: &Disk, manifest: &Manifest) -> Result<Self> {
        let mut walk = Walk { disk, manifest, folders: FxHashMap::default() };
        // From the top down: NFS forgets the names that it has cached in a folder once it sees that it has changed.
        let depth = |folder: &&Folder| (!folder.path.is_empty(), ancestors(&folder.path).count());
        let levels = manifest.folders.iter().into_group_map_by(depth);
        for (_, level) in levels.into_iter().sorted_by_key(|(depth, _)| *depth) {
            let entered = level.par_iter().map(|folder| walk.enter(folder)).collect::<Result<Vec<_>>>()?;
            let paths = level.into_iter().map(|folder| folder.path.as_bstr());
            walk.folders.extend(paths.zip(entered).filter_map(|(path, seen)| Some((path, seen?))));
        }
        let stamp = |file: &Tracked| match file.sparse {
            true => Ok(None),
            false => Ok(walk.stamp(&file.path)?.filter(|now| can_be(file, now))),
        };
        let files: Vec<_> = manifest.files.par_iter().map(stamp).collect::<Result<_>>()?;
        let seen: Vec<_> = manifest.folders.iter().map(|folder| walk.folders.get(folder.path.as_bstr())).collect();

        let is_known = |path: &BString| {
            manifest.position(path).is_some_and(|at| files[at].is_some())
                || walk.folders.contains_key(path.as_bstr())
                || path == ".git"
        };
        let extras = manifest.folders.par_iter().zip(&seen).filter_map(|(folder, seen)| {
            let paths = seen.as_ref()?.names.as_ref()?.iter().map(|name| paths::child(&folder.path, name));
            Some(stamped(disk, paths.filter(|path| !is_known(path))))
        });
        let extras = extras.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { files, folders: seen.iter().map(|seen| seen.map(|seen| seen.stamp)).collect(), extras })
    }
}

struct Walk<'a> {
    disk: &'a Disk,
    manifest: &'a Manifest,
    /// The manifest's folders that have been found so far.
    folders: FxHashMap<&'a BStr, Seen>,
}

struct Seen {
    stamp: Stamp,
    /// What the folder holds, if it has changed.
    names: Option<FxHashSet<BString>>,
}

impl Walk<'_> {
    fn enter(&self, folder: &Folder) -> Result<Option<Seen>> {
        let found = if folder.path.is_empty() { self.disk.stamp(b"")? } else { self.stamp(&folder.path)? };
        let Some(stamp) = found.filter(Stamp::is_folder) else { return Ok(None) };
        let names = (!is_unchanged(folder.stamp, found)).then(|| self.disk.list(&folder.path)).transpose()?;
        Ok(Some(Seen { stamp, names: names.map(FxHashSet::from_iter) }))
    }

    fn stamp(&self, path: &[u8]) -> Result<Option<Stamp>> {
        let (folder, name) = paths::split(path);
        // What is reached through a symlink that took a folder's place is not in the checkout.
        let Some(Seen { names, .. }) = self.folders.get(folder) else { return Ok(None) };
        let is_respelled = || {
            let mut others = names.iter().filter(|names| !names.contains(name)).flatten();
            others.any(|other| other.to_lowercase() == name.to_lowercase() && !self.is_tracked(folder, other))
        };
        // On a disk that ignores case, the old name still leads to a file that was renamed.
        let stamp = self.disk.stamp(path)?;
        Ok(if stamp.is_some() && is_respelled() { None } else { stamp })
    }

    fn is_tracked(&self, folder: &[u8], name: &[u8]) -> bool {
        let path = paths::child(folder, name);
        self.manifest.file(&path).is_some_and(|file| !file.sparse) || self.manifest.folder_position(&path).is_some()
    }
}

pub fn is_unchanged(then: Option<Stamp>, now: Option<Stamp>) -> bool {
    then.zip(now).is_some_and(|(then, now)| then.matches(&now))
}

/// Everything directly inside a folder.
pub fn children(disk: &Disk, folder: &[u8]) -> Result<Vec<(BString, Stamp)>> {
    stamped(disk, disk.list(folder)?.into_iter().map(|name| paths::child(folder, &name)))
}

fn stamped(disk: &Disk, paths: impl Iterator<Item = BString>) -> Result<Vec<(BString, Stamp)>> {
    paths.filter_map(|path| disk.stamp(&path).map(|found| found.map(|stamp| (path, stamp))).transpose()).collect()
}

fn can_be(file: &Tracked, found: &Stamp) -> bool {
    found.kind().is_some() && found.is_folder() == (file.blob.kind == EntryKind::Submodule)
}
