//! From YAML to a checked plan. It is told about the repository through [`Project`] and reads none itself.

mod check;
mod document;
mod duration;
mod members;
mod model;
mod project;
mod read;
mod scope;
mod shell;
mod split;
#[cfg(test)]
mod tests;
mod triage;
mod values;

pub use check::Checked;
pub use duration::{format_duration, parse_duration};
pub use members::brief_tokens;
pub use model::{Agent, Checkout, History, Member, Mode, OnConflict, Plan, Program, Review, Tool, Work};
pub use project::{Project, tokens_in};
pub use read::{Draft, read_data, schema};
pub use scope::Scope;
pub use shell::{FILES, shell_batches};
pub use triage::{Advice, triage};
