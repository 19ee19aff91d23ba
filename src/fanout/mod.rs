//! The life of a member: who starts next, where and how it runs, and what it leaves behind.
//!
//! docs/members.md describes it from the outside.

mod attempt;
mod branches;
mod control;
pub mod hooks;
mod reload;
mod remote;
mod schedule;
mod start;
mod supervisor;
pub mod tmux;

pub use attempt::capture::{later_edits, live_work, live_works};
pub use attempt::shared::edits_in_checkout;
pub use branches::take_up_branches;
pub use control::{cancel, cancel_on_interrupt, done, refresh, release, submit, wait};
pub use reload::reload;
pub use remote::{Worked, Worker};

pub use start::{Launched, Options, destination, note_on_existing_target, start};
pub use supervisor::supervise;

use self::attempt::site::Site;
use crate::agent::Tokens;
use crate::store::{MemberState, Run, State};

/// What a running member's agent has used so far in this attempt.
pub fn live_tokens(run: &Run, member: &MemberState) -> Tokens {
    let tally = std::fs::read(Site::current(run, member).tally()).ok().filter(|_| !member.is_finished());
    tally.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

/// Whether the member runs, or will start or fail with no help from collect. A round is over when none is at work.
pub fn at_work(run: &Run, state: &State, member: &MemberState) -> bool {
    schedule::at_work(&run.plan, state, member)
}
