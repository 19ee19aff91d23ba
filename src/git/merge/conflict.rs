//! Why a merge stopped, and what each side did there.

use bstr::BString;
use gix::diff::tree_with_rewrites::Change;
use gix::merge::plumbing::tree::{Conflict, ResolutionFailure};

use crate::error::Result;
use crate::git::{EntryKind, Oid, Repo};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MergeConflict {
    /// Where the file is in the merged tree, or was before both sides moved or removed it.
    pub path: BString,
    pub cause: Cause,
    pub ours: Edit,
    pub theirs: Edit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Both changed the file's content.
    Content,
    /// One put a file in a folder that the other moved.
    FolderMoved,
    Submodule,
    /// The two edits disagree on whether the file exists, where it is or what kind of thing it is.
    Shape,
}

/// What one side did to a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    pub path: BString,
    pub id: Oid,
    pub kind: EntryKind,
}

impl MergeConflict {
    pub(super) fn of(conflict: &Conflict) -> Self {
        use ResolutionFailure as Failure;
        let cause = match &conflict.resolution {
            Ok(_) => Cause::Content,
            Err(Failure::SubmoduleMerge | Failure::SubmoduleAddAdd) => Cause::Submodule,
            Err(
                Failure::DirectoryRename { .. }
                | Failure::DirectoryRenameSplit { .. }
                | Failure::DirectoryRenameBlocked { .. }
                | Failure::DirectoryRenameCollision { .. },
            ) => Cause::FolderMoved,
            Err(_) => Cause::Shape,
        };
        let (ours, theirs) = (&conflict.ours, &conflict.theirs);
        let moved = |change: &&Change| change.source_location() != change.location();
        let path = match cause {
            Cause::Content => [ours, theirs].into_iter().find(moved).unwrap_or(ours).location(),
            Cause::FolderMoved if ours.entry_mode().is_tree() => theirs.location(),
            Cause::FolderMoved => ours.location(),
            _ if ours.source_location() == theirs.source_location() => ours.source_location(),
            _ => ours.location().min(theirs.location()),
        };
        Self { path: path.into(), cause, ours: Edit::of(ours), theirs: Edit::of(theirs) }
    }

    /// Every path that either side's edit touches.
    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.ours.paths().chain(self.theirs.paths())
    }

    pub fn is_about_same_file(&self, other: &Self) -> bool {
        self.paths().any(|path| other.paths().any(|other| other == path))
    }

    /// The base's, our and their content, if both sides have a regular file. The base of an added file is empty.
    pub fn texts(&self, repo: &Repo) -> Result<Option<[Vec<u8>; 3]>> {
        let file =
            |version: &Option<Version>| version.as_ref().filter(|at| at.kind.is_file()).map(|at| repo.blob(at.id));
        let (Some(ours), Some(theirs)) = (file(&self.ours.new), file(&self.theirs.new)) else { return Ok(None) };
        let source = |edit: &Edit| edit.old.as_ref().map(|old| old.path.clone());
        let base = if source(&self.ours) == source(&self.theirs) { file(&self.ours.old) } else { None };
        Ok(Some([base.transpose()?.unwrap_or_default(), ours?, theirs?]))
    }
}

impl Edit {
    fn of(change: &Change) -> Self {
        let version = |path: &bstr::BStr, (mode, id): (_, &gix::oid)| Version {
            path: path.into(),
            id: Oid(id.into()),
            kind: EntryKind::of(mode),
        };
        let old = version(change.source_location(), change.source_entry_mode_and_id());
        let new = version(change.location(), change.entry_mode_and_id());
        Self {
            old: (!matches!(change, Change::Addition { .. })).then_some(old),
            new: (!matches!(change, Change::Deletion { .. })).then_some(new),
        }
    }

    pub fn is_rename(&self) -> bool {
        matches!((&self.old, &self.new), (Some(old), Some(new)) if old.path != new.path)
    }

    /// The old path and the new, as far as it has them.
    pub fn paths(&self) -> impl DoubleEndedIterator<Item = &BString> {
        [&self.old, &self.new].into_iter().flatten().map(|version| &version.path)
    }
}

#[derive(Debug, Clone)]
pub struct TreeMerge {
    /// Holds conflict markers where lines conflict. It is kept in memory: see [`Repo::persist`].
    pub tree: Oid,
    /// Those that git would stop for, by path.
    pub conflicts: Vec<MergeConflict>,
    /// Files that one side renamed and the other edited: the old path and the new.
    pub moved: Vec<(BString, BString)>,
}
