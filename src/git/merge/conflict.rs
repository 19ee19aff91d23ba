//! Why a merge stopped, and what each side did there.

use bstr::BString;
use gix::diff::tree_with_rewrites::Change;
use gix::merge::plumbing::tree::{Conflict, ResolutionFailure};

use crate::git::{EntryKind, Oid};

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

/// What one side did to a file. With neither end missing and two paths, it is a rename.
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

    /// The paths that it touches.
    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        [&self.old, &self.new].into_iter().flatten().map(|version| &version.path)
    }
}
