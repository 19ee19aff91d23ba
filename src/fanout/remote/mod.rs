//! Members in other clones. A git remote carries tasks and results, and some engine starts the workers.
//!
//! docs/remote.md describes the refs.

mod desk;
mod dispatch;
mod exchange;
mod mailbox;
mod parcel;
mod worker;

pub use dispatch::Dispatch;
pub use exchange::{check, exchange, remove_refs};
pub use worker::{Worked, Worker};

use crate::run::MemberState;

/// Whether the member's current attempt was sent to a worker.
pub fn is_away(member: &MemberState) -> bool {
    member.current().assignment.as_ref().is_some_and(|assignment| assignment.worktree.is_none())
}
