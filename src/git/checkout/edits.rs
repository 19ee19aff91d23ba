//! Finding how the files in a checkout differ from its manifest.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::disk::{Disk, Stamp};
use super::hash;
use super::manifest::{Edits, Manifest, Tracked};
use super::rules::Ignores;
use super::scan::{self, Scan};
use crate::error::Result;
use crate::git::{Blob, EntryKind, Oid, Repo, RunGit, git_in};
use crate::paths::{self, file_name};

/// Says whether an untracked file counts, or a folder is looked into, given the topmost part of it that git ignores.
type Admits<'a> = &'a dyn Fn(&BStr, &Stamp, Option<&BStr>) -> bool;

pub struct EditFinder<'a> {
    pub repo: &'a Repo,
    pub disk: &'a Disk,
    pub manifest: &'a Manifest,
    pub admits: Admits<'a>,
    /// In place of [`Repo::shared_excludes`] as they are now.
    pub excludes: Option<&'a str>,
    /// To look into submodules and nested repositories: the manifest that says where each began.
    pub nested: Option<&'a Manifest>,
}

/// What a capture has come across, before any file is read.
#[derive(Default)]
struct Found {
    edits: Edits,
    to_hash: Vec<(BString, Stamp)>,
    untracked: Vec<(BString, Stamp)>,
}

impl<'a> EditFinder<'a> {
    /// As git sees it, without nested repositories.
    pub fn new(repo: &'a Repo, disk: &'a Disk, manifest: &'a Manifest) -> Self {
        Self { repo, disk, manifest, admits: &|_, _, ignored| ignored.is_none(), excludes: None, nested: None }
    }

    pub fn edits(&self) -> Result<Edits> {
        self.edits_in(&Scan::of(self.disk, self.manifest)?)
    }

    pub fn edits_in(&self, scan: &Scan) -> Result<Edits> {
        let mut found = Found { untracked: scan.extras.clone(), ..Found::default() };
        for (file, &now) in self.manifest.files.iter().zip(&scan.files) {
            self.visit_tracked(file, now, &mut found)?;
        }
        if !found.untracked.is_empty() {
            let mut rules = Ignores::on_disk(self.repo, self.disk.root(), self.manifest, self.excludes)?;
            for (path, stamp) in std::mem::take(&mut found.untracked) {
                self.visit_untracked(path, stamp, None, &mut rules, &mut found)?;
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
            Some(_) if file.blob.kind == EntryKind::Submodule => self.visit_repository(file.path.clone(), found)?,
            Some(_) if scan::is_unchanged(file.stamp, now) => {}
            Some(now) => found.to_hash.push((file.path.clone(), now)),
        }
        Ok(())
    }

    fn visit_repository(&self, path: BString, found: &mut Found) -> Result<()> {
        let Some(start) = self.nested else { return Ok(()) };
        let link = |manifest: &Manifest| manifest.blob(&path).filter(|blob| blob.kind == EntryKind::Submodule);
        let now = match link(self.manifest) {
            Some(unfilled) if self.disk.list(&path)?.is_empty() => unfilled,
            _ => nested_entry(self.repo, &self.disk.full_path(&path), link(start).map(|blob| blob.id))?,
        };
        // `update-index` moves the entry, and leaves the checkout where we put it.
        let is_at_start = link(start) == Some(now);
        let now = if is_at_start { link(self.manifest).unwrap_or(now) } else { now };
        found.edits.insert(path, Some(now));
        Ok(())
    }

    fn visit_untracked(
        &self,
        path: BString,
        stamp: Stamp,
        ignored_above: Option<&BStr>,
        rules: &mut Ignores,
        found: &mut Found,
    ) -> Result<()> {
        if stamp.kind().is_none() || !can_be_stored(file_name(&path)) {
            return Ok(());
        }
        let ignored = match ignored_above {
            None => rules.ignores(path.as_bstr(), stamp.is_folder())?.then_some(path.as_bstr()),
            above => above,
        };
        if !self.manifest.tracks(&path, stamp.is_folder()) && !(self.admits)(path.as_bstr(), &stamp, ignored) {
            return Ok(());
        }
        if !stamp.is_folder() {
            found.to_hash.push((path, stamp));
        } else if self.disk.stamp(&paths::child(&path, b".git"))?.is_none() {
            for (child, stamp) in scan::children(self.disk, &path)? {
                self.visit_untracked(child, stamp, ignored, rules, found)?;
            }
        } else {
            self.visit_repository(path, found)?;
        }
        Ok(())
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

/// The tree entry for the repository in `folder`, which began at the commit `start` if it is a submodule.
///
/// That is its HEAD if all its work can be had elsewhere. Otherwise it is a tree of its files in our own
/// repository, so that they outlive the worktree.
fn nested_entry(repo: &Repo, folder: &Path, start: Option<Oid>) -> Result<Blob> {
    let id = match published_head(folder, start) {
        Some(commit) => commit,
        None => {
            let (disk, nothing) = (Disk::open(folder)?, Manifest::new(Vec::new()));
            let files = EditFinder { nested: Some(&nothing), ..EditFinder::new(repo, &disk, &nothing) }.edits()?;
            apply(repo, repo.empty_tree(), &files)?
        }
    };
    Ok(Blob { id, kind: EntryKind::Submodule })
}

fn published_head(folder: &Path, start: Option<Oid>) -> Option<Oid> {
    let ask = |args: &[&str]| git_in(folder).args(args).run().ok();
    let head: Oid = ask(&["rev-parse", "HEAD"])?.to_str().ok()?.trim().parse().ok()?;
    let is_clean = ask(&["status", "--porcelain", "--untracked-files=normal"])?.is_empty();
    let is_fetched = || ask(&["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes", "refs/tags"]);
    (is_clean && (Some(head) == start || !is_fetched()?.is_empty())).then_some(head)
}
