//! Members in other clones. A git remote carries tasks and results, and some engine starts the workers.
//!
//! docs/remote.md describes the refs.

mod dispatch;
mod exchange;
mod mailbox;
mod payload;
mod worker;
mod worker_folder;

pub use dispatch::Dispatch;
pub use exchange::{check, exchange, remove_refs};
pub use worker::{Worked, Worker};
