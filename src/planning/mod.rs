//! Brings a plan and a repository together: loading and previewing a plan, and writing a first one.

mod load;
mod preview;
mod settings;
mod starter;

pub use load::{Loaded, default_path, find_default, load, load_at, load_for_run};
pub use preview::{MemberPreview, Preview};
pub use settings::Settings;
pub use starter::{Starter, link_schema};
