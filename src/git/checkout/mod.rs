//! Any checkout on disk: listing them, writing their files, and reading what was edited.
//!
//! A `manifest` says what a checkout should hold. `scan` compares the `disk` with it by timestamps, `edits` hashes what
//! differs, and `write` makes the disk match it again.

pub(crate) mod convert;
pub(crate) mod disk;
pub(crate) mod edits;
pub(crate) mod hash;
pub(crate) mod index;
mod listed;
pub(crate) mod manifest;
mod reflink;
pub(crate) mod rules;
pub(crate) mod scan;
pub(crate) mod write;

pub use listed::{Listed, capture_listed, list, uncommitted_files, unstaged_files};
pub(crate) use listed::{current, read_head, registered};
pub use manifest::Only;
