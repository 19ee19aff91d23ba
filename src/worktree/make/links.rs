//! Symlinks that lead from a worktree to the user's copy of the project, as in a shared `node_modules`.
//!
//! A test that follows one would pass on the user's code, and an edit through one would change it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use bstr::BStr;

use crate::error::{Context, Result};
use crate::git::EntryKind;
use crate::git::checkout::{Disk, Scan};
use crate::paths::file_name;
use crate::worktree::Worktree;

/// How far below an untracked folder links are looked for, as in `vendor/owner/package`. Folders of packages count
/// for nothing.
const DEPTH: usize = 2;

struct Relinker<'a> {
    worktree: &'a Worktree,
    checkout: &'a Path,
    /// The links that led astray.
    mended: Vec<PathBuf>,
}

impl Worktree {
    /// Makes every such link lead to this worktree's own files, and returns them.
    pub fn relink(&self, checkout: &Path) -> Result<Vec<PathBuf>> {
        let (disk, manifest) = (Disk::open(&self.folder)?, &self.state.manifest);
        let tracked =
            manifest.files.iter().filter(|file| file.blob.kind == EntryKind::Symlink).map(|file| file.path.clone());
        let mut relinker = Relinker { worktree: self, checkout, mended: Vec::new() };
        for path in Scan::of(&disk, manifest)?.extras.into_iter().map(|(path, _)| path).chain(tracked) {
            let path = disk.full_path(&path);
            relinker.mend(&path, DEPTH).context(format_args!("cannot redirect {}", path.display()))?;
        }
        Ok(relinker.mended)
    }
}

impl Relinker<'_> {
    fn mend(&mut self, path: &Path, depth: usize) -> std::io::Result<()> {
        if path.is_symlink() {
            let Some(target) = self.outside(path) else { return Ok(()) };
            if let Some(own) = self.own_copy(&target).filter(|own| !own.starts_with(path)) {
                self.mended.push(path.strip_prefix(&self.worktree.folder).unwrap_or(path).into());
                return fs::remove_file(path).and_then(|()| symlink(own, path));
            }
            if !self.leads_astray(&target, depth) {
                return Ok(());
            }
            // The folder is not ours to change, so one of links to what is in it takes its place.
            fs::remove_file(path).and_then(|()| fs::create_dir(path))?;
            for entry in fs::read_dir(&target)? {
                let name = entry?.file_name();
                symlink(target.join(&name), path.join(name))?;
            }
        }
        below(path, depth).try_for_each(|(child, depth)| self.mend(&child, depth))
    }

    /// Where a link leads, unless that is nowhere or in the worktree.
    fn outside(&self, link: &Path) -> Option<PathBuf> {
        link.canonicalize().ok().filter(|target| !target.starts_with(&self.worktree.folder))
    }

    /// This worktree's version of a tracked file or folder in the user's checkout.
    fn own_copy(&self, target: &Path) -> Option<PathBuf> {
        let (inside, manifest) = (target.strip_prefix(self.checkout).ok()?, &self.worktree.state.manifest);
        let path = inside.as_os_str().as_bytes();
        // A folder of data is tracked only so that it exists.
        let is_placeholder = |name: &BStr| name.starts_with(b".") || name.starts_with(b"README");
        let has_code = || manifest.files_in(path).any(|file| !is_placeholder(file_name(&file.path)));
        (path.is_empty() || manifest.file(path).is_some() || has_code()).then(|| self.worktree.folder.join(inside))
    }

    fn leads_astray(&self, folder: &Path, depth: usize) -> bool {
        below(folder, depth).any(|(child, depth)| match child.is_symlink() {
            true => self.outside(&child).is_some_and(|target| self.own_copy(&target).is_some()),
            false => self.leads_astray(&child, depth),
        })
    }
}

/// The links and folders in a folder, each with the depth that is left for it.
fn below(folder: &Path, depth: usize) -> impl Iterator<Item = (PathBuf, usize)> + use<> {
    let name = folder.file_name().unwrap_or_default().as_bytes();
    let holds_packages = name == b"node_modules" || name == b".pnpm" || name == b".bin" || name.starts_with(b"@");
    let left = if holds_packages { Some(0) } else { depth.checked_sub(1) };
    let entries = left.and_then(|_| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
        .map(move |entry| (entry.path(), left.unwrap_or(0)))
}
