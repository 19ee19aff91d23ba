//! What is recorded about a worktree, so that another process can capture it.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::secrets::finder::Secret;
use crate::git::checkout::{Manifest, Stamp, Time};
use crate::git::{Change, Oid};

#[derive(Serialize, Deserialize)]
pub struct StoredState {
    pub start: Oid,
    pub manifest: Manifest,
    pub folder_mode: u32,
    /// How git's index looked when it still matched the manifest.
    pub index: Option<Stamp>,
    /// The copies that `.worktreeinclude` asked for.
    pub copies: BTreeSet<BString>,
    /// What `setup` or `test` changed: `old` is the version that counts as work, and `new` the one on disk.
    pub noise: Vec<Change>,
}

/// What was there before the member began.
#[derive(Default, Serialize, Deserialize)]
pub struct Origins {
    pub made_at: Time,
    /// The short name of the branch that it was given.
    pub branch: Option<String>,
    /// See [`super::Spec`] for these two.
    pub bases: Vec<String>,
    pub excludes: Option<String>,
    /// The files of earlier work that it began with, and their folders. They count even if git ignores them.
    pub carried: BTreeSet<BString>,
    /// The stash's entries when it was made.
    pub stash: Vec<Oid>,
    /// The untracked files and folders that no capture counted when the member began.
    pub placed: BTreeSet<BString>,
    /// A large folder's files are not all listed. One of them is the member's only if it has changed since.
    pub placed_before: Time,
    /// The files and ignored folders that `setup` changed, if it ran on the base.
    pub changed_on_base: Option<Vec<BString>>,
    /// The files that `setup` changed only because of members' edits, and those of `test`, as they were left.
    pub derived: BTreeMap<BString, Option<Stamp>>,
    pub secrets: Vec<Secret>,
    /// The noisy versions of files. In the object store `git gc` would prune them, and they may hold secrets.
    pub noisy: Vec<Vec<u8>>,
    /// The commit that the last capture counted from, and the commits that it has accounted for.
    pub settled: Option<(Oid, Vec<Oid>)>,
}
