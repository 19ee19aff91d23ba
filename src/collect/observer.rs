//! How a command follows collect as it goes.

use crate::review::{Decision, Digest};
use crate::store::State;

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
