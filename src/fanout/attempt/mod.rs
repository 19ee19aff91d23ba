//! One attempt of one member.
//!
//! `job` says what it is to do, starting from its `baseline`, and `site` says where. `steps` runs it, and `capture`
//! keeps what it leaves. `local` does all that on this machine, and writes the journal.

pub mod baseline;
pub mod capture;
mod job;
pub mod local;
pub mod on_disk;
pub mod pins;
mod pre_commit;
pub mod shared;
mod site;
mod steps;

pub use job::{Job, record_if_still_waiting};
pub use local::{LocalAttempt, RunContext};
pub use site::{Site, worktrees_folder};
pub use steps::{RunningAttempt, check_out};
