//! The plan: from a YAML file to checked settings and members.
//!
//! `load` finds the file, `read` parses it into a `document`, and `check` turns that into the `model` that a run
//! stores. The checks see the repository only through [`Project`].

mod check;
mod document;
mod duration;
mod installed;
mod load;
mod members;
mod model;
mod preview;
mod project;
mod read;
mod scope;
mod settings;
mod shell;
mod spelling;
mod split;
mod starter;
#[cfg(test)]
mod tests;
mod triage;
mod values;

pub use duration::{format_duration, parse_duration};
pub use installed::find_launcher;
pub use load::{Loaded, default_path, find_default, load, load_at, load_for_run};
pub use members::brief_tokens;
pub use model::{Agent, Checkout, History, Member, Mode, OnConflict, Performer, Plan, Program, Review, Tool};
pub use preview::{MemberPreview, Preview};
pub use project::{Project, tokens_in};
pub use read::{Draft, read_data, schema};
pub use scope::Scope;
pub use settings::Settings;
pub use shell::{FILES, shell_batches};
pub use starter::{Starter, link_schema};
pub use triage::{Advice, triage};
