//! Comparing a checkout with its manifest by stamps alone. No file is read, and only changed folders are listed.

use bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::{Disk, Stamp};
use super::manifest::{Manifest, Tracked, ancestors};
use crate::error::Result;
use crate::git::{EntryKind, join_path};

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
        let stamps = manifest.folders.par_iter().map(|folder| disk.stamp(&folder.path));
        let mut folders: Vec<_> = stamps.collect::<Result<_>>()?;
        // What is reached through a symlink that took a folder's place is not in the checkout.
        let pairs = manifest.folders.iter().zip(&folders);
        let gone = pairs.filter(|(_, now)| !now.is_some_and(|now| now.is_folder()));
        let gone: FxHashSet<&BStr> = gone.map(|(folder, _)| folder.path.as_bstr()).collect();
        let is_cut_off = |path: &BString| !gone.is_empty() && ancestors(path).any(|above| gone.contains(above));
        for (folder, now) in manifest.folders.iter().zip(&mut folders) {
            now.take_if(|now| !now.is_folder() || is_cut_off(&folder.path));
        }

        let stamp = |file: &Tracked| match file.sparse || is_cut_off(&file.path) {
            true => Ok(None),
            false => Ok(disk.stamp(&file.path)?.filter(|now| can_be(file, now))),
        };
        let files = manifest.files.par_iter().map(stamp).collect::<Result<_>>()?;
        let mut scan = Self { files, folders, extras: Vec::new() };
        scan.extras = scan.find_extras(disk, manifest)?;
        Ok(scan)
    }

    fn find_extras(&self, disk: &Disk, manifest: &Manifest) -> Result<Vec<(BString, Stamp)>> {
        let is_known = |path: &BString| {
            manifest.position(path).is_some_and(|at| self.files[at].is_some())
                || manifest.folder_position(path).is_some_and(|at| self.folders[at].is_some())
                || path == ".git"
        };
        let pairs = manifest.folders.par_iter().zip(&self.folders);
        let changed = pairs.filter(|(folder, now)| now.is_some() && !is_unchanged(folder.stamp, **now));
        let extras = changed.map(|(folder, _)| {
            let paths = disk.list(&folder.path)?.into_iter().map(|name| join_path(&folder.path, &name));
            stamped(disk, paths.filter(|path| !is_known(path)))
        });
        Ok(extras.collect::<Result<Vec<_>>>()?.concat())
    }
}

pub fn is_unchanged(then: Option<Stamp>, now: Option<Stamp>) -> bool {
    then.zip(now).is_some_and(|(then, now)| then.matches(&now))
}

/// Everything directly inside a folder.
pub fn children(disk: &Disk, folder: &[u8]) -> Result<Vec<(BString, Stamp)>> {
    stamped(disk, disk.list(folder)?.into_iter().map(|name| join_path(folder, &name)))
}

fn stamped(disk: &Disk, paths: impl Iterator<Item = BString>) -> Result<Vec<(BString, Stamp)>> {
    paths.filter_map(|path| disk.stamp(&path).map(|found| found.map(|stamp| (path, stamp))).transpose()).collect()
}

fn can_be(file: &Tracked, found: &Stamp) -> bool {
    found.kind().is_some() && found.is_folder() == (file.blob.kind == EntryKind::Submodule)
}
