//! Finding how the files in a checkout differ from its manifest.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};

use super::disk::{Disk, Stamp};
use super::index::Index;
use super::manifest::{Manifest, Tracked};
use super::rules::Rules;
use super::scan::{self, Scan};
use super::{hash, nested};
use crate::error::Result;
use crate::git::{Blob, EntryKind, Oid, Repo, join_path, split_path};

/// For each path that differs, what is there now. None is a deletion.
pub type Edits = BTreeMap<BString, Option<Blob>>;

pub struct Capture<'a> {
    pub repo: &'a Repo,
    pub disk: &'a Disk,
    pub manifest: &'a Manifest,
    /// The checkout's index, if it may differ from the manifest. An ignored file counts if it was added there.
    pub staged: Option<&'a Index>,
    /// Files that never count, staged or not.
    pub secrets: &'a BTreeSet<BString>,
    /// Whether to look into submodules and nested repositories.
    pub nested: bool,
}

/// What a capture has come across, before any file is read.
#[derive(Default)]
struct Found {
    edits: Edits,
    to_hash: Vec<(BString, Stamp)>,
    untracked: Vec<(BString, Stamp)>,
}

impl Capture<'_> {
    pub fn edits(&self) -> Result<Edits> {
        let scan = Scan::of(self.disk, self.manifest)?;
        let mut found = Found { untracked: scan.extras, ..Found::default() };
        for (file, now) in self.manifest.files.iter().zip(scan.files) {
            self.visit_tracked(file, now, &mut found)?;
        }
        if !found.untracked.is_empty() {
            let mut rules = Rules::on_disk(self.repo, self.disk.root(), self.manifest)?;
            for (path, stamp) in std::mem::take(&mut found.untracked) {
                self.visit_untracked(path, stamp, false, &mut rules, &mut found)?;
            }
        }
        let blobs = hash::blobs(self.repo, self.disk, self.manifest, &found.to_hash)?;
        let mut edits = found.edits;
        edits.extend(found.to_hash.into_iter().map(|(path, _)| path).zip(blobs));
        edits.retain(|path, blob| self.manifest.blob(path) != *blob);
        Ok(edits)
    }

    fn visit_tracked(&self, file: &Tracked, now: Option<Stamp>, found: &mut Found) -> Result<()> {
        match now {
            None if file.sparse => {}
            None => drop(found.edits.insert(file.path.clone(), None)),
            Some(now) if file.blob.kind == EntryKind::Submodule => self.visit_submodule(file, now, found)?,
            Some(_) if scan::is_unchanged(file.stamp, now) => {}
            Some(now) => found.to_hash.push((file.path.clone(), now)),
        }
        Ok(())
    }

    fn visit_submodule(&self, file: &Tracked, now: Stamp, found: &mut Found) -> Result<()> {
        let path = file.path.as_bstr();
        if self.staged.is_some_and(|index| index.has_files_in(path)) {
            found.edits.insert(path.into(), None);
            found.untracked.push((path.into(), now));
        } else if self.nested {
            let staged = self.staged.and_then(|index| index.blob(path)).filter(|blob| blob.kind == file.blob.kind);
            let link = nested::link(self.repo, &self.disk.full_path(path), Some(file.blob.id))?;
            found.edits.insert(path.into(), Some(link).filter(|link| *link != file.blob).or(staged).or(Some(link)));
        }
        Ok(())
    }

    fn visit_untracked(
        &self,
        path: BString,
        stamp: Stamp,
        inside_ignored: bool,
        rules: &mut Rules,
        found: &mut Found,
    ) -> Result<()> {
        if stamp.kind().is_none() || !can_be_stored(split_path(&path).1) || self.secrets.contains(&path) {
            return Ok(());
        }
        let ignored = inside_ignored || rules.ignores(path.as_bstr(), stamp.is_folder())?;
        if ignored && !self.is_forced(path.as_bstr()) {
            return Ok(());
        }
        if !stamp.is_folder() {
            found.to_hash.push((path, stamp));
        } else if self.disk.stamp(&join_path(&path, b".git"))?.is_none() {
            for (child, stamp) in scan::children(self.disk, &path)? {
                self.visit_untracked(child, stamp, ignored, rules, found)?;
            }
        } else if self.nested {
            let known = self.manifest.blob(&path).map(|blob| blob.id);
            found.edits.insert(path.clone(), Some(nested::link(self.repo, &self.disk.full_path(&path), known)?));
        }
        Ok(())
    }

    /// Whether an ignored path counts all the same, because it or something in it is tracked.
    fn is_forced(&self, path: &BStr) -> bool {
        self.manifest.file(path).is_some()
            || self.staged.is_some_and(|index| index.blob(path).is_some() || index.has_files_in(path))
    }
}

/// False for `.git` in any spelling that some file system takes for it, and for `..`.
pub fn can_be_stored(name: &BStr) -> bool {
    use gix::validate::path::component::Options;
    let options = Options { protect_windows: false, protect_hfs: cfg!(target_os = "macos"), protect_ntfs: true };
    name != "." && name != ".." && gix::validate::path::component(name, None, options).is_ok()
}

pub fn apply(repo: &Repo, tree: Oid, edits: &Edits) -> Result<Oid> {
    repo.edit_tree(tree, edits.iter().map(|(path, blob)| (path.as_bstr(), *blob)))
}
