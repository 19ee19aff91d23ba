//! Files that git converts on their way to the disk and back: line endings, LFS and other filters.
//!
//! Git does the converting, through an index of its own that holds only those files and the attributes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use bstr::{BStr, ByteSlice};

use super::disk::Disk;
use super::index::Index;
use super::manifest::{Manifest, Tracked};
use crate::error::{Context, Result};
use crate::git::{Blob, Repo, RunGit, quiet_git};
use crate::private;

/// Writes these of the manifest's files, whose folders exist.
pub fn write(repo: &Repo, disk: &Disk, manifest: &Manifest, paths: &[&BStr]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let scratch = Scratch::new(repo, manifest, paths)?;
    let written = scratch.git(repo, disk).args(["checkout-index", "-z", "--stdin"]).run_with_input(&listed(paths));
    written.map(drop).context("cannot check files out")
}

/// Stores these files as `git add` would, and returns their blobs. None for one that has vanished.
pub fn read(repo: &Repo, disk: &Disk, manifest: &Manifest, paths: &[&BStr]) -> Result<Vec<Option<Blob>>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = Scratch::new(repo, manifest, paths)?;
    let mut git = scratch.git(repo, disk);
    git.args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    git.run_with_input(&listed(paths)).context("cannot store files")?;
    let index = Index::read(repo, &scratch.index)?;
    Ok(paths.iter().map(|path| index.as_ref()?.blob(path)).collect())
}

struct Scratch {
    index: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new(repo: &Repo, manifest: &Manifest, paths: &[&BStr]) -> Result<Self> {
        let files = paths.iter().filter_map(|path| manifest.file(path)).chain(manifest.named(".gitattributes"));
        let unseen = |file: &Tracked| Tracked { sparse: false, stamp: None, ..file.clone() };
        let files: BTreeMap<_, _> = files.map(|file| (file.path.as_bstr(), unseen(file))).collect();
        let folder = private::temp_dir()?;
        let index = folder.path().join("index");
        Index::of(repo, files.values()).write(&index)?;
        Ok(Self { index, _folder: folder })
    }

    /// Uses the git directory that we were started in, for its settings. A member may have broken its worktree's own.
    fn git(&self, repo: &Repo, disk: &Disk) -> Command {
        let mut git = quiet_git(disk.root());
        git.env("GIT_DIR", repo.git_dir()).env("GIT_WORK_TREE", disk.root()).env("GIT_INDEX_FILE", &self.index);
        for setting in ["core.safecrlf", "core.splitIndex", "core.sparseCheckout", "core.ignoreStat"] {
            git.arg("-c").arg(format!("{setting}=false"));
        }
        git
    }
}

fn listed(paths: &[&BStr]) -> Vec<u8> {
    bstr::join("\0", paths)
}
