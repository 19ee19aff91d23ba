//! Trees in, findings out.

mod finding;
mod side;
mod step;
pub mod symbols;

pub use finding::{Finding, Kind, Location, Severity, arrange, listed};
pub use side::{Combination, Side, Standard};
