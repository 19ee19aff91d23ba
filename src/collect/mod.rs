//! Decides what to merge and what to hold, verifies it and lands it.
//!
//! The decisions are pure: `hold` and `blame`, over a `lineup`. The rest gives them a repository.

mod accept;
mod blame;
mod clean;
#[cfg(test)]
mod fake_team;
mod fix;
mod forecast;
mod hold;
mod judge;
mod landing;
mod order;
mod presence;
mod retry;
mod rounds;
mod session;
mod undo;

pub use clean::{Cleaned, clean, clean_all, remove_landed};
pub use fix::{default_fixer, fix};
pub use forecast::{Forecast, forecast};
pub use landing::{is_on_target, land};
pub use retry::{Resolving, reload, resolve, retry};
pub use rounds::{chosen, collect};
pub use undo::{Undone, undo};

use std::time::Duration;

use crate::review::{Decision, Digest};
use crate::store::State;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Names or message ids; everyone if there are none.
    pub members: Vec<String>,
    /// How long to wait for members at work; `None` for however long they take.
    pub timeout: Option<Duration>,
    /// Land everything or nothing, even if the plan does not say so.
    pub require_all: bool,
    pub no_land: bool,
    /// The ids of findings to overrule.
    pub accept: Vec<String>,
}

/// Follows a job as it goes.
pub trait Observer {
    /// Called several times a second while members are awaited.
    fn waiting(&mut self, _state: &State) {}

    /// A step that may take a while has begun.
    fn step(&mut self, _line: &str) {}

    /// Asks a person, under `review: human`.
    fn review(&mut self, _digests: &[Digest]) -> Decision {
        Decision::Unclear("the plan asks for a person's review, and there is no terminal to ask on".into())
    }
}

/// An observer that shows nothing.
pub struct Quiet;

impl Observer for Quiet {}
