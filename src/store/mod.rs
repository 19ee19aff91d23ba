//! A run's stored state: a header, and a journal of events whose fold is the state.
//!
//! docs/storage.md describes the files.

pub mod commit_message;
mod event;
pub mod format;
mod journal;
mod judgement;
mod ledger;
mod lock;
mod member;
mod outcome;
mod plan_file;
mod run;
mod state;

pub use event::{Assignment, CollectEvent, Event, Order, Record, random_id};
pub use judgement::{AttemptId, CommandOutput, Held, HoldReason, Judgement, Merged, Obstacle, Verification};
pub use ledger::Standing;
pub use lock::Lock;
pub use member::{Attempt, MemberState, MessageStatus, Phase};
pub use outcome::{CaptureRecord, Failure, FailureKind, Outcome, Work};
pub use plan_file::PlanFile;
pub use run::{Header, Run};
pub use state::State;
