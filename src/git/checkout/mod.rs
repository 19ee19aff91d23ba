//! Any checkout on disk: listing them, writing their files, and reading what was edited.
//!
//! A `manifest` says what a checkout should hold. `scan` compares the `disk` with it by timestamps, `edits` hashes what
//! differs, and `write` makes the disk match it again.

pub(crate) mod convert;
mod disk;
pub(crate) mod edits;
pub(crate) mod hash;
mod index;
mod listed;
pub(crate) mod manifest;
mod reflink;
mod rules;
pub(crate) mod scan;
mod write;

pub(crate) use disk::{Disk, Stamp, Time, remove_all};
pub(crate) use edits::EditFinder;
pub(crate) use index::Index;
pub use listed::{Listed, capture_listed, list, uncommitted_files, unstaged_files};
pub(crate) use listed::{current, read_head, registered};
pub use manifest::Only;
pub(crate) use manifest::{Edits, Manifest, Tracked, ancestors};
pub(crate) use rules::Ignores;
pub(crate) use scan::Scan;
pub(crate) use write::CheckoutWriter;
