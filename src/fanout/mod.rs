//! The life of a member: who starts next, where and how it runs, and what it leaves behind.
//!
//! `start` makes a run and spawns its `supervisor`, which runs each `attempt` that `schedule` says is ready. Other
//! commands reach the members through `control`. docs/members.md describes it from the outside.

mod attempt;
mod branches;
mod control;
pub mod hooks;
mod reload;
mod remote;
mod schedule;
mod start;
mod supervised;
mod supervisor;
mod target;
pub mod tmux;

pub use attempt::on_disk::{later_edits, live_tokens, live_work, live_works};
pub use attempt::shared::edits_in_checkout;
pub use branches::take_up_branches;
pub use control::{cancel, cancel_on_interrupt, done, refresh, release, submit, wait};
pub use reload::reload;
pub use remote::{Worked, Worker};
pub use schedule::at_work;

pub use start::{Launched, Options, start};
pub use supervisor::supervise;
pub use target::{destination, note_on_existing_target};
