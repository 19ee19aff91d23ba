//! The sides of a merge.

use crate::error::Result;
use crate::git::{Change, Oid, Repo};

/// One member's or one branch's work.
#[derive(Debug, Clone)]
pub struct Side {
    pub name: String,
    pub commit: Oid,
    pub tree: Oid,
    /// What it started from, which may hold other sides' work.
    pub start_tree: Oid,
    /// From `start_tree` to `tree`.
    pub changes: Vec<Change>,
    /// Whether this work is on the base already. Such sides come first.
    pub is_base: bool,
}

impl Side {
    /// The work from the commit `start` to `commit`.
    pub fn new(repo: &Repo, name: impl Into<String>, start: Oid, commit: Oid) -> Result<Self> {
        Self::between(repo, name, commit, repo.tree_of(start)?, repo.tree_of(commit)?)
    }

    /// The work between two trees, for a side whose files are not all in `commit`.
    pub fn between(repo: &Repo, name: impl Into<String>, commit: Oid, start_tree: Oid, tree: Oid) -> Result<Self> {
        let changes = repo.changes(start_tree, tree)?;
        Ok(Self { name: name.into(), commit, tree, start_tree, changes, is_base: false })
    }

    #[must_use]
    pub fn into_base(self) -> Self {
        Self { is_base: true, ..self }
    }

    /// Its changes to the file at `path`, or to anything in the folder there.
    pub fn changes_at(&self, path: &[u8]) -> impl Iterator<Item = &Change> {
        let from = self.changes.partition_point(|change| change.path.as_slice() < path);
        let alike = self.changes[from..].iter().take_while(move |change| change.path.starts_with(path));
        alike.filter(|change| matches!(change.path.get(path.len()), None | Some(b'/')))
    }
}

/// Which faults of the merged tree are findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    /// Those that no side has alone.
    EachSide,
    /// Those that the base does not have, at the snapshot or since.
    Snapshot,
}

impl Standard {
    /// Whether a fault that this side has alone is no finding.
    pub fn excuses(self, side: &Side) -> bool {
        self == Self::EachSide || side.is_base
    }
}
