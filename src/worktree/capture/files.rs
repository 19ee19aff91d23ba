//! The tree that `git add -A` would make of a worktree, give or take what git cannot know.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bstr::{BStr, BString, ByteSlice};

use super::litter;
use crate::error::Result;
use crate::git::checkout::{Disk, EditFinder, Edits, Index, Manifest, Scan, Stamp, Tracked, ancestors, edits, scan};
use crate::git::{EntryKind, Oid};
use crate::worktree::{Bounds, Worktree};

pub(super) struct Files {
    pub tree: Oid,
    /// The untracked files and folders that were passed over.
    pub passed_over: Vec<(BString, Stamp)>,
    /// Those of them that git would have added.
    pub litter: Vec<BString>,
    /// The edited files that the index tells git not to look at. `tree` has the edits; this is the index's version.
    pub overlooked: Edits,
}

impl Worktree {
    /// `base` is the tree that the work counts from. What that tracks was not put there.
    pub(super) fn files(&self, bounds: &dyn Bounds, base: Oid) -> Result<Files> {
        let (repo, start, disk) = (&self.repo, &self.state.manifest, &Disk::open(&self.folder)?);
        let index = if self.is_linked() { self.changed_index() } else { None };
        let staged = index.as_ref().map(|index| self.staged(index, disk, base)).transpose()?;
        let manifest = staged.as_ref().unwrap_or(start);
        let (passed_over, litter) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
        let admits = &|path: &BStr, stamp: &Stamp, ignored: Option<&BStr>| {
            let admitted = self.admits(bounds, path, stamp, ignored);
            if !admitted {
                passed_over.borrow_mut().push((path.to_owned(), *stamp));
                let is_new =
                    ignored.is_none() && !self.origins.placed.contains(path) && !self.is_put_there(path, stamp);
                litter.borrow_mut().extend(is_new.then(|| path.to_owned()));
            }
            admitted
        };
        let excludes = self.origins.excludes.as_deref();
        let (began, scan) = (Instant::now(), Scan::of(disk, manifest)?);
        let on_disk = EditFinder { admits, excludes, nested: Some(start), ..EditFinder::new(repo, disk, manifest) }
            .edits_in(&scan)?;
        *self.last_scan() = staged.is_none().then_some((began, scan));

        let is_overlooked =
            |path: &&BString| index.as_ref().is_some_and(|index| self.is_overlooked(index, path.as_bstr()));
        let overlooked = on_disk.keys().filter(is_overlooked).map(|path| (path.clone(), manifest.blob(path))).collect();
        let mut edits = staged.as_ref().map(|staged| start.edits_to(staged)).unwrap_or_default();
        edits.extend(on_disk);
        // A rebase moves a submodule's entry and leaves its checkout, and `git add -A` then moves the entry back.
        for module in start.files.iter().filter(|file| file.blob.kind == EntryKind::Submodule) {
            let of_base = self.repo.blob_at(base, &module.path)?.filter(|entry| entry.kind == EntryKind::Submodule);
            if of_base.is_some() && edits.get(&module.path).is_none_or(|now| *now == Some(module.blob)) {
                edits.insert(module.path.clone(), of_base);
            }
        }
        // A member that wiped its folder, `.git` and all, did not mean to delete the project.
        if !self.is_linked() {
            edits.retain(|_, blob| blob.is_some());
        }
        let tree = edits::apply(repo, repo.tree_of(self.start())?, &edits)?;
        Ok(Files { tree, passed_over: passed_over.into_inner(), litter: litter.into_inner(), overlooked })
    }

    fn last_scan(&self) -> MutexGuard<'_, Option<(Instant, Scan)>> {
        self.last_scan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says that nothing has run here since the last capture.
    pub fn set_at_rest(&mut self) {
        self.is_at_rest = true;
    }

    /// The scan of a capture that has only just been made. It spares a hand-over its own.
    pub(crate) fn fresh_scan(&self) -> Option<Scan> {
        const FRESH: Duration = Duration::from_millis(200);
        self.last_scan().take().filter(|(began, _)| self.is_at_rest && began.elapsed() < FRESH).map(|(_, scan)| scan)
    }

    /// The files of the start that are changed or gone.
    pub fn rewritten(&self) -> Result<Vec<BString>> {
        let disk = Disk::open(&self.folder)?;
        let edits = EditFinder { admits: &|_, _, _| false, ..EditFinder::new(&self.repo, &disk, &self.state.manifest) }
            .edits()?;
        Ok(edits.into_keys().collect())
    }

    /// Whether an untracked file counts, or a folder is looked into. `ignored` is the topmost part that git ignores.
    fn admits(&self, bounds: &dyn Bounds, path: &BStr, stamp: &Stamp, ignored: Option<&BStr>) -> bool {
        if self.is_put_there(path, stamp) {
            return false;
        }
        if self.origins.carried.contains(path) {
            return true;
        }
        let is_litter = || litter::is_litter(&self.state.manifest, path);
        match ignored {
            Some(ignored) => bounds.names(ignored, path, stamp.is_folder()) && (ignored == path || !is_litter()),
            None => !(bounds.is_open() && is_litter()),
        }
    }

    /// Whether a file was there before the member began, without being tracked.
    pub(super) fn is_put_there(&self, path: &BStr, stamp: &Stamp) -> bool {
        let placed = &self.origins.placed;
        let is_as_placed = || {
            let is_untouched = stamp.changed < self.origins.placed_before;
            ancestors(path)
                .any(|above| placed.contains(above) && (is_untouched || litter::is_litter(&self.state.manifest, above)))
        };
        !stamp.is_folder() && (self.state.copies.contains(path) || placed.contains(path) || is_as_placed())
    }

    /// The same for a staged file, which a sparse checkout may have taken off the disk.
    pub(super) fn was_put_there(&self, disk: &Disk, path: &BStr) -> Result<bool> {
        Ok(self.is_put_there(path, &disk.stamp(path)?.unwrap_or_default()))
    }

    /// The index, if git has rewritten it and it can be read.
    fn changed_index(&self) -> Option<Index> {
        let now = Disk::open(&self.claim.git_dir).ok()?.stamp(b"index").ok()?;
        let changed = !scan::is_unchanged(self.state.index, now);
        changed.then(|| Index::read(&self.repo, &self.claim.git_dir.join("index")).ok()?)?
    }

    /// What git tracks here now, described against `tree`.
    pub(super) fn tracked_against(&self, tree: Oid) -> Result<Manifest> {
        let staged =
            self.changed_index().map(|index| self.staged(&index, &Disk::open(&self.folder)?, tree)).transpose()?;
        staged.as_ref().unwrap_or(&self.state.manifest).against(&self.repo, tree)
    }

    /// The index's files, with our own stamps: a member can make git's say anything.
    fn staged(&self, index: &Index, disk: &Disk, base: Oid) -> Result<Manifest> {
        let start = &self.state.manifest;
        let mut files = Vec::new();
        for file in index.files(&self.repo)? {
            let known = start.file(&file.path);
            if known.is_none()
                && self.was_put_there(disk, file.path.as_bstr())?
                && self.repo.blob_at(base, &file.path)?.is_none()
            {
                continue;
            }
            let stamp = known.filter(|known| known.blob == file.blob).and_then(|known| known.stamp);
            let sparse = file.sparse || (known.is_some_and(|known| known.sparse) && disk.stamp(&file.path)?.is_none());
            files.push(Tracked { sparse, stamp, ..file });
        }
        // A file that we left off the disk is not deleted by an index that was emptied.
        let listed: BTreeSet<BString> = files.iter().map(|file| file.path.clone()).collect();
        let head = self.head().map(|head| self.repo.tree_of(head)).transpose()?;
        for file in start.files.iter().filter(|file| file.sparse && !listed.contains(&file.path)) {
            if head
                .map_or(Ok(true), |head| self.repo.entry_at(head, file.path.as_bstr()).map(|entry| entry.is_some()))?
            {
                files.push(file.clone());
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Manifest::new(files))
    }

    /// In a sparse checkout git does look at a file that has appeared.
    fn is_overlooked(&self, index: &Index, path: &BStr) -> bool {
        let is_sparse = || {
            self.claim.git_dir.join("info/sparse-checkout").exists()
                || self.state.manifest.file(path).is_some_and(|file| file.sparse)
        };
        index.assumes_unchanged(path) || (index.overlooks(path) && !is_sparse())
    }
}
