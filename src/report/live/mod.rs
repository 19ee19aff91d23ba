//! Views that follow work as it happens.

mod branches;
mod screen;
mod team;

pub use branches::BranchView;
pub use screen::Stream;
pub use team::TeamView;
