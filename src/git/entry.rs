//! What a tree holds, and how two trees differ at one path.

use bstr::BString;
use gix::objs::tree::EntryKind as Mode;
use serde::{Deserialize, Serialize};

use super::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Folder,
    Submodule,
}

impl EntryKind {
    /// Whether it is a regular file, executable or not.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    pub(super) fn of(mode: gix::objs::tree::EntryMode) -> Self {
        match mode.kind() {
            Mode::Blob => Self::File,
            Mode::BlobExecutable => Self::Executable,
            Mode::Link => Self::Symlink,
            Mode::Tree => Self::Folder,
            Mode::Commit => Self::Submodule,
        }
    }

    pub(super) fn mode(self) -> Mode {
        match self {
            Self::File => Mode::Blob,
            Self::Executable => Mode::BlobExecutable,
            Self::Symlink => Mode::Link,
            Self::Folder => Mode::Tree,
            Self::Submodule => Mode::Commit,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: BString,
    pub id: Oid,
    pub kind: EntryKind,
}

impl Entry {
    /// What is stored here, unless it is a folder.
    pub fn blob(&self) -> Option<Blob> {
        (self.kind != EntryKind::Folder).then_some(Blob { id: self.id, kind: self.kind })
    }

    pub fn folder(&self) -> Option<Oid> {
        (self.kind == EntryKind::Folder).then_some(self.id)
    }
}

/// A file, a symlink or a submodule's commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub id: Oid,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: BString,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}
