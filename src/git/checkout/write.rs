//! Making a folder hold exactly a manifest's files, by changing only what differs. A new checkout starts from nothing.

use bstr::{BStr, BString, ByteSlice};
use gix::glob::pattern::Case;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::{Disk, Stamp};
use super::edits::can_be_stored;
use super::listed::Listed;
use super::manifest::{self, Manifest, Tracked, ancestors};
use super::rules::Rules;
use super::scan::{self, Scan};
use super::{convert, reflink};
use crate::crash;
use crate::error::{Error, Result};
use crate::git::{EntryKind, Repo, quote_for_terminal};
use crate::paths::file_name;

pub struct CheckoutWriter<'a> {
    pub repo: &'a Repo,
    pub disk: &'a Disk,
    /// The mode of a folder that was just made here.
    pub folder_mode: u32,
    /// Patterns, as in `.gitignore`, of untracked paths that stay.
    pub keep: &'a [String],
    /// A checkout whose unchanged files can be cloned, where the file system shares blocks.
    pub clone_from: Option<&'a Listed>,
}

impl CheckoutWriter<'_> {
    /// Makes the disk hold `new`, and fills in its stamps. It held `old` once, and `scan` says what it holds now.
    /// True if any untracked path stayed because of `keep`.
    pub fn switch(&self, old: &Manifest, scan: Scan, new: &mut Manifest) -> Result<bool> {
        for (folder, now) in old.folders.iter().zip(&scan.folders) {
            if now.is_some_and(|now| now.mode != self.folder_mode) {
                self.disk.set_mode(&folder.path, self.folder_mode)?;
            }
        }
        let stale = self.remove_stale_files(old, &scan, new)?;
        let kept = self.remove_extras(&scan, new)?;
        self.remove_stale_folders(old, &scan, new)?;
        self.create_folders(old, &scan, new)?;
        crash::point("checkout-folders-made");
        let due = new.files.iter().filter(|file| is_due(file)).map(|file| &file.path);
        let touched: FxHashSet<BString> =
            stale.into_iter().chain(due).flat_map(|path| ancestors(path)).unique().map_into().collect();
        self.write_files(new)?;

        let holding_more: FxHashSet<&BStr> = kept.iter().flat_map(|path| ancestors(path)).collect();
        new.folders.par_iter_mut().skip(1).try_for_each(|folder| {
            let before = old.folder_position(&folder.path).filter(|_| !touched.contains(&folder.path));
            folder.stamp = match before.map(|at| (old.folders[at].stamp, scan.folders[at])) {
                _ if holding_more.contains(folder.path.as_bstr()) => None,
                Some((then, now)) if scan::is_unchanged(then, now) => now,
                _ => self.disk.stamp(&folder.path)?,
            };
            Ok(())
        })?;
        Ok(!kept.is_empty())
    }

    /// A file that is untouched and wanted as it is passes its stamp to `new`. The others go, and are returned.
    fn remove_stale_files<'o>(&self, old: &'o Manifest, scan: &Scan, new: &mut Manifest) -> Result<Vec<&'o BString>> {
        let key = |file: &Tracked| (file.path.clone(), file.blob);
        let same_rules = old.named(".gitattributes").map(key).eq(new.named(".gitattributes").map(key));
        let present = old.files.iter().zip(&scan.files).filter(|(_, now)| now.is_some());
        let mut stale = Vec::new();
        for pair in present.merge_join_by(&mut new.files, |(old, _), new| old.path.cmp(&new.path)) {
            match pair.left_and_right() {
                (Some((old, now)), Some(new))
                    if same_rules && old.blob == new.blob && !new.sparse && scan::is_unchanged(old.stamp, *now) =>
                {
                    new.stamp = *now;
                }
                (old, _) => stale.extend(old.map(|(old, _)| &old.path)),
            }
        }
        stale.par_iter().try_for_each(|path| self.disk.remove(path))?;
        Ok(stale)
    }

    /// Returns the paths that stay.
    fn remove_extras(&self, scan: &Scan, new: &Manifest) -> Result<Vec<BString>> {
        let patterns = self.keep.iter().map(|pattern| pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')));
        let patterns = patterns.zip(self.keep).map(|(anchored, pattern)| anchored.unwrap_or(pattern));
        let keep = gix::ignore::Search::from_overrides(patterns, Default::default());
        let kept = scan.extras.par_iter().map(|(path, stamp)| self.remove_extra(path, stamp, &keep, new));
        Ok(kept.collect::<Result<Vec<_>>>()?.concat())
    }

    fn remove_extra(
        &self,
        path: &BString,
        stamp: &Stamp,
        keep: &gix::ignore::Search,
        new: &Manifest,
    ) -> Result<Vec<BString>> {
        let may_stay = !self.keep.is_empty() && new.file(path).is_none() && file_name(path) != ".git";
        let matched = keep.pattern_matching_relative_path(path.as_bstr(), Some(stamp.is_folder()), Case::Sensitive);
        if may_stay && matched.is_some_and(|found| !found.pattern.is_negative()) && new.folder_position(path).is_none()
        {
            return Ok(vec![path.clone()]);
        }
        let mut kept = Vec::new();
        if may_stay && stamp.is_folder() {
            self.disk.set_mode(path, self.folder_mode)?;
            for (child, stamp) in scan::children(self.disk, path)? {
                kept.extend(self.remove_extra(&child, &stamp, keep, new)?);
            }
        }
        if kept.is_empty() {
            self.disk.remove(path)?;
        }
        Ok(kept)
    }

    fn remove_stale_folders(&self, old: &Manifest, scan: &Scan, new: &Manifest) -> Result<()> {
        let present = old.folders.iter().zip(&scan.folders).filter(|(_, now)| now.is_some());
        for (folder, _) in present.rev().filter(|(folder, _)| new.folder_position(&folder.path).is_none()) {
            if !self.disk.remove_if_empty(&folder.path) && new.file(&folder.path).is_some() {
                self.disk.remove(&folder.path)?;
            }
        }
        Ok(())
    }

    fn create_folders(&self, old: &Manifest, scan: &Scan, new: &Manifest) -> Result<()> {
        let is_missing = |path: &&BString| old.folder_position(path).is_none_or(|at| scan.folders[at].is_none());
        let missing = new.folders.iter().map(|folder| &folder.path).filter(is_missing);
        let depth = |path: &&BString| ancestors(path).count();
        for (_, level) in missing.into_group_map_by(depth).into_iter().sorted_by_key(|(depth, _)| *depth) {
            level.par_iter().try_for_each(|path| self.disk.create_folder(validated(path)?))?;
        }
        Ok(())
    }

    fn write_files(&self, new: &mut Manifest) -> Result<()> {
        manifest::fetch_blobs(self.repo, new.files.iter().filter(|file| is_due(file)))?;
        let mut rules = Rules::stored(self.repo, new)?;
        let (mut plain, mut converted) = (Vec::new(), Vec::new());
        for file in new.files.iter_mut().filter(|file| is_due(file)) {
            match rules.converts(validated(&file.path)?)? && file.blob.kind.is_file() {
                true => converted.push(file.path.clone()),
                false => plain.push(file),
            }
        }
        if let Some(users) = self.clone_from {
            reflink::clone_files(self.repo, users, self.disk, self.folder_mode, &mut plain)?;
        }
        plain.into_par_iter().filter(|file| is_due(file)).try_for_each(|file| self.write_file(file))?;

        let paths: Vec<&BStr> = converted.iter().map(|path| path.as_bstr()).collect();
        convert::write(self.repo, self.disk, new, &paths)?;
        for file in new.files.iter_mut().filter(|file| converted.binary_search(&file.path).is_ok()) {
            file.stamp = self.disk.stamp(&file.path)?;
        }
        Ok(())
    }

    fn write_file(&self, file: &mut Tracked) -> Result<()> {
        if file.blob.kind == EntryKind::Submodule {
            return self.disk.create_folder(&file.path);
        }
        file.stamp = self.disk.create(&file.path, file.blob.kind, &self.repo.blob(file.blob.id)?)?;
        file.sparse = file.stamp.is_none();
        Ok(())
    }
}

fn is_due(file: &Tracked) -> bool {
    !file.sparse && file.stamp.is_none()
}

/// Refuses a path that would be written outside the checkout, or into a `.git`.
fn validated(path: &BString) -> Result<&BStr> {
    match path.split_str("/").all(|name| can_be_stored(name.into())) {
        true => Ok(path.as_bstr()),
        false => Err(Error::failed(format!("cannot check out {}: git allows no such path", quote_for_terminal(path)))),
    }
}
