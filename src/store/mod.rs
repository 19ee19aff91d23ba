//! A run's stored state: a header, and a journal of events whose fold is the state.
//!
//! docs/storage.md describes the files.

pub mod commit_message;
mod event;
pub mod format;
mod journal;
pub mod ledger;
mod lock;
mod run;
mod state;

pub use event::{Assignment, CaptureRecord, Event, Failure, FailureKind, Order, Outcome, Record, Work, random_id};
pub use lock::Lock;
pub use run::{Header, PlanFile, Run};
pub use state::{Attempt, MemberState, MessageStatus, Phase, State};
