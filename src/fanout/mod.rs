//! The life of a member: who starts next, where and how it runs, and what it leaves behind.
//!
//! docs/members.md describes it from the outside.

mod ask;
mod attempt;
mod baseline;
mod branches;
mod capture;
mod control;
pub mod hooks;
mod job;
mod local;
pub mod log;
mod ports;
mod pre_commit;
pub mod process;
mod reload;
mod remote;
mod schedule;
mod shared;
mod site;
mod start;
mod supervisor;
pub mod tmux;

pub use ask::{Question, ask};
pub use branches::take_up_branches;
pub use capture::{later_edits, live_work, live_works};
pub use control::{cancel, cancel_on_interrupt, done, refresh, release, submit, wait};
pub use ports::Ports;
pub use reload::reload;
pub use remote::{Worked, Worker};
pub use schedule::is_with_a_person;
pub use shared::edits_in_checkout;
pub use site::Site;
pub use start::{Launched, Options, destination, leftover, start};
pub use supervisor::supervise;

use crate::agent::Tokens;
use crate::run::{MemberState, Run, State};

/// What a running member's agent has used so far in this attempt.
pub fn live_tokens(run: &Run, member: &MemberState) -> Tokens {
    let tally = std::fs::read(Site::current(run, member).tally()).ok().filter(|_| !member.is_finished());
    tally.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

/// Whether the member runs, or will start or fail with no help from collect. A round is over when none is at work.
pub fn at_work(run: &Run, state: &State, member: &MemberState) -> bool {
    schedule::at_work(&run.plan, state, member)
}
