//! Trees in, findings out.

mod finding;
pub mod symbols;

pub use finding::{Finding, Kind, Location, Severity};
