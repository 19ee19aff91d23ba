//! What a capture is told, and what it finds.

use bstr::{BStr, BString};
use serde::{Deserialize, Serialize};

use super::base::WorkOnBase;
use crate::git::Oid;
use crate::git::checkout::Edits;

/// What a member's scope says about files that git would not decide on as the member means.
pub trait Bounds {
    /// Whether it has no scope, so that nothing but this keeps litter out.
    fn is_open(&self) -> bool {
        false
    }

    /// Whether the scope spells out `ignored`, a part of `path` that git ignores, and takes in `path`.
    fn names(&self, _ignored: &BStr, _path: &BStr, _is_folder: bool) -> bool {
        false
    }
}

/// Git's own view.
impl Bounds for () {}

/// Why part of the work may be someone else's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Doubt {
    pub files: Vec<BString>,
    /// Follows "NAME changed FILE, ".
    pub reason: String,
    /// The doubt ends once the base has this commit.
    pub commit: Option<Oid>,
    /// The branch whose work it may be.
    pub owner: Option<String>,
}

impl Doubt {
    pub fn new(files: Vec<BString>, reason: impl Into<String>) -> Self {
        Self { files, reason: reason.into(), commit: None, owner: None }
    }

    pub fn of_older_commit(measured: &WorkOnBase) -> Option<Self> {
        let reason = "on an older commit than its start, with which that conflicts";
        (!measured.conflicts.is_empty()).then(|| Self::new(measured.conflicts.clone(), reason))
    }
}

pub struct CapturedWork {
    /// The commit that it counts from.
    pub base: Oid,
    /// `base` with the work. It is kept in memory.
    pub tree: Oid,
    pub doubts: Vec<Doubt>,
    /// What the report should say, each to follow the member's name.
    pub notes: Vec<String>,
    /// Edits of the member's that are no work, and that are nowhere else.
    pub aside: Edits,
    /// The member built on an older commit or on another branch's, so its own commits cannot land as they are.
    pub(super) differs_from_commits: bool,
    pub(super) on_disk: Oid,
}

impl CapturedWork {
    pub(super) fn new(base: Oid, on_disk: Oid) -> Self {
        let (doubts, notes, aside) = Default::default();
        Self { base, tree: on_disk, doubts, notes, aside, differs_from_commits: false, on_disk }
    }
}
