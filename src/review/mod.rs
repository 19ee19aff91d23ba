//! What a reviewer is shown in place of raw diffs, and what its answer means.

mod digest;
mod verdict;

pub use digest::{Digest, digest};
pub use verdict::{Decision, Verdict, by_agent};
