//! The sides of a merge, and what they add up to.

use bstr::ByteSlice;
use itertools::Itertools;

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
    pub(super) fn changes_at(&self, path: &[u8]) -> impl Iterator<Item = &Change> {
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

/// Sides whose text merged.
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    pub repo: &'a Repo,
    pub base_name: &'a str,
    /// The snapshot, or the common ancestor.
    pub base_tree: Oid,
    /// The base's own sides first, then plan order.
    pub sides: &'a [Side],
    /// Work that is left out.
    pub absent: &'a [&'a Side],
    /// The merge of all the sides.
    pub tree: Oid,
    pub standard: Standard,
    /// Whether additions at one place were kept side by side.
    pub union: bool,
}

impl Combination<'_> {
    /// The base with only these sides' own changes. A side that rewrote the lines of one that is left out brings its
    /// own version of that file, so that the other is not blamed for being needed.
    pub fn tree_of(&self, sides: &[usize]) -> Result<Oid> {
        let mut tree = self.base_tree;
        for side in sides.iter().sorted().map(|&side| &self.sides[side]) {
            let step = super::step::apply(self.repo, tree, side, self.union)?;
            let own = |path| Ok((path, self.repo.entry_at(side.tree, path)?.and_then(|entry| entry.blob())));
            let versions: Vec<_> =
                step.conflicts.iter().map(|conflict| own(conflict.path.as_bstr())).collect::<Result<_>>()?;
            tree = if versions.is_empty() { step.tree } else { self.repo.edit_tree(step.tree, versions)? };
        }
        Ok(tree)
    }

    /// The trees whose faults are no findings.
    pub fn excused_trees(&self) -> Result<Vec<Oid>> {
        let alone = self.sides.iter().filter(|side| self.standard.excuses(side)).map(|side| side.tree);
        let whole_base = self.tree_of(&self.sides.iter().positions(|side| side.is_base).collect_vec())?;
        Ok(alone.chain([self.base_tree, whole_base]).unique().collect())
    }

    pub fn names(&self, sides: impl IntoIterator<Item = usize>) -> Vec<String> {
        sides.into_iter().sorted().dedup().map(|side| self.sides[side].name.clone()).collect()
    }
}
