//! Views that follow work as it happens.

mod branches;
mod poller;
mod screen;
mod team;

pub use branches::BranchView;
pub use poller::pause_after;
pub use screen::Stream;
pub use team::TeamView;
