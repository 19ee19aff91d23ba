//! Asks a run what has happened. The answers are plain data: `--json` prints them as they are, and `report` draws them.

mod changes;
pub mod details;
mod merge_steps;
mod next_step;
mod poller;
pub mod progress;
mod stage;
pub mod stats;
mod status;
mod tally;
mod trace;

pub use changes::{ChangedFile, changed_files};
pub use details::MemberDetails;
pub use merge_steps::merge_steps;
pub use next_step::Commands;
pub use poller::{StatusPoller, pause_after};
pub use stage::Stage;
pub use status::{Completed, Conflict, Failed, MemberStatus, Pending, RunStatus};
pub use tally::tally;
pub use trace::{Span, Spending, Trace, TracedAttempt, TracedChange, merged};
