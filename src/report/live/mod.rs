//! Views that follow work as it happens.

mod branches;
mod lookout;
mod screen;
mod team;

pub use branches::BranchView;
pub use lookout::pause_after;
pub use screen::Stream;
pub use team::TeamView;
