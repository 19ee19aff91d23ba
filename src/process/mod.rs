//! Running other people's commands: with a time limit, a capped log, and nothing left behind.

mod ask;
mod environment;
mod keeper;
mod kept;
pub mod log;
mod os;
mod ports;
mod runner;
mod terminate;
mod this_process;

pub use ask::{Question, ask};
pub use environment::Environment;
pub use keeper::keep;
pub use kept::in_new_session;
pub use ports::Ports;
pub use runner::{Ending, Runner, Stop};
pub use terminate::terminate_marked;

pub use log::Log;
pub use this_process::{MARK, on_interrupt, runtime, this_program, this_program_path, withhold_inherited_files};
