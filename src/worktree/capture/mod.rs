//! Reading a member's work out of its worktree.
//!
//! `origins` records what was there before the member began. `files` and `moved` make the tree that `git add -A` would.
//! `litter` and `noise` take out what is not the member's, `lineage` and `base` find the commit that it built on, and
//! `stash` doubts what may be another's. `work` puts those steps in order, and `commit` stores the result.

pub mod base;
mod commit;
mod files;
mod git_commands;
mod lineage;
mod litter;
mod moved;
mod noise;
pub mod origins;
pub mod staging;
mod stash;
pub mod work;
