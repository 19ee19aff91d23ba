//! Trees in, findings out.
//!
//! `analysis` puts the rest in order: `merge` makes the trees, `collisions` explains text that does not merge, and
//! `files` and `symbols` check what did.

mod analysis;
pub mod check;
mod collisions;
mod files;
mod finding;
mod lines;
mod merge;
mod samples;
pub mod symbols;

pub use analysis::{Analysis, analyse, merge};
pub use files::member::{Given, doubt_finding, scope_findings, stray_findings};
pub use finding::{Finding, Kind, Limit, Location, Severity, Unchecked, arrange, listed};
pub use merge::{Combination, Request, Side, Standard};
