//! Merges sides in memory, and knows which side wrote what.

mod combination;
pub mod files;
mod side;
pub mod step;
pub mod union;

pub use combination::{Combination, Request};
pub use side::{Side, Standard};
