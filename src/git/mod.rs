//! Objects, refs, merges and checkouts. The only part that knows gix.

pub mod checkout;
mod command;
mod commit;
mod entry;
mod fsync;
mod history;
mod hooks;
pub mod land;
mod likeness;
mod locks;
mod memory;
mod merge;
mod objects;
mod oid;
mod quote;
pub(crate) mod records;
pub(crate) mod reflog;
mod refs;
mod repo;
mod rules;
pub(crate) mod settings;
mod tree;

pub use command::{LOCAL_ENV_VARS, RunGit, command, git_in, quiet_git};
pub use commit::{Commit, NewCommit, Signature};
pub use entry::{Blob, Change, Entry, EntryKind};
pub use history::History;
pub use merge::{Cause, Edit, MergeConflict, Version};
pub use oid::Oid;
pub use quote::{quote, quote_for_terminal, unquote};
pub use refs::{Expect, branch_ref, is_valid_branch_name};
pub use repo::Repo;
