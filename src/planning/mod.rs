//! Brings a plan and a repository together.

mod load;

pub use load::{Loaded, TreeProject, default_path, head, load, load_for_run};
