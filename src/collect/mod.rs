//! Decides what to merge and what to hold, verifies it and lands it.
//!
//! `rounds` is the whole job: wait, `judge`, `retry`, and in the end `landing`. The decisions in `hold` and `blame` are
//! pure functions; `judge` gives them a repository.

mod accept;
mod blame;
mod clean;
mod explain;
#[cfg(test)]
mod fake_team;
mod fix;
mod forecast;
mod hold;
mod judge;
mod landing;
mod observer;
mod order;
mod presence;
mod resolve;
mod retry;
mod rounds;
mod selection;
mod session;
mod target;
mod undo;

pub use clean::{Cleaned, clean, clean_all, remove_landed};
pub use fix::{default_fixer, fix};
pub use forecast::{Forecast, forecast};
pub use landing::land;
pub use observer::{Observer, Quiet};
pub use resolve::{Resolving, resolve};
pub use retry::{PlanState, reload, retry};
pub use rounds::{Options, collect};
pub use selection::chosen;
pub use target::is_on_target;
pub use undo::{Undone, undo};
