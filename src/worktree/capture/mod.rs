//! Reading a member's work out of its worktree.
//!
//! `origins` records what was there before the member began. `files` and `moved` make the tree that `git add -A` would.
//! `subtract` takes out `litter` (caches and backups) and `noise` (what `setup` or `test` changed). `lineage` and
//! `base` find the commit that the member built on, and `stash` doubts what may be another's. `work` puts those steps
//! in order, and `commit` stores the result.

pub mod base;
pub mod captured;
mod commit;
mod files;
mod git_commands;
mod leaks;
mod lineage;
mod litter;
mod moved;
mod noise;
pub mod origins;
pub mod staging;
mod stash;
mod subtract;
mod work;
