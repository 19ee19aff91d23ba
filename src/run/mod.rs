//! A run's stored state: a header, and a journal of events whose fold is the state.
//!
//! docs/storage.md describes the files.

mod event;
pub mod format;
mod journal;
pub mod ledger;
mod lock;
pub mod message;
mod planning;
mod state;
mod store;

pub use event::{Account, Assignment, Event, Failure, FailureKind, Order, Outcome, Record, Work, random_id};
pub use lock::Lock;
pub use planning::Planning;
pub use state::{Attempt, MemberState, MessageStatus, Phase, State};
pub use store::{Header, PlanFile, Run};
