//! What a reviewer is shown in place of raw diffs, and what its answer means.

mod answer;
mod digest;

pub use answer::{Answer, Decision, by_agent};
pub use digest::{Digest, digest};
