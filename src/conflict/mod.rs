//! Trees in, findings out.

mod analysis;
mod case;
pub mod check;
mod collision;
mod combination;
mod data;
mod files;
mod finding;
mod footprints;
mod lines;
mod markers;
mod member;
mod migration_names;
mod migrations;
mod overlap;
mod shape;
mod side;
mod step;
pub mod symbols;
mod union;

pub use analysis::{Analysis, analyse, merge};
pub use combination::{Combination, Request};
pub use finding::{Finding, Kind, Limit, Location, Severity, Unchecked, arrange, listed};
pub use member::{Given, doubt_finding, scope_findings, stray_findings};
pub use side::{Side, Standard};
