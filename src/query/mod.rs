//! Asks a run what has happened. The answers are plain data: `--json` prints them as they are, and `report` draws them.

pub mod changes;
pub mod details;
pub mod next_step;
pub mod poller;
pub mod progress;
pub mod stage;
pub mod stats;
pub mod status;
mod tally;
pub mod trace;

pub use tally::tally;
