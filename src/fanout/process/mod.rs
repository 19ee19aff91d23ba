//! Running other people's commands: with a time limit, a capped log, and nothing left behind.

mod environment;
mod keeper;
mod kept;
mod os;
mod runner;
mod terminate;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

pub use environment::Environment;
pub use keeper::keep;
pub use kept::in_new_session;
pub use runner::{Ending, Runner, Stop};
pub use terminate::terminate_marked;
use tokio::signal::unix::{SignalKind, signal};

use crate::error::{Context, Result};

/// A variable that every process of a command inherits, so that they can be found if their keeper is killed.
pub const MARK: &str = "GIT_TEAMS_KEEPER";

/// The path is read once: after an upgrade in mid-run, the system would name a deleted file.
pub fn this_program_path() -> Result<&'static PathBuf> {
    static PATH: LazyLock<std::io::Result<PathBuf>> = LazyLock::new(std::env::current_exe);
    PATH.as_ref().context("cannot find the git-teams program")
}

pub fn this_program() -> Result<Command> {
    this_program_path().map(Command::new)
}

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    // An attempt holds a thread, and `max_workers` alone bounds their number. Merges recurse through folders.
    builder.max_blocking_threads(1 << 16).thread_stack_size(8 << 20);
    builder.enable_all().build().context("cannot set up timers and signals")
}

/// Calls `act` on a thread of its own at the first INT or TERM, with the exit code that is usual for that signal.
/// A second one exits at once.
pub fn on_interrupt(act: impl FnOnce(i32) + Send + 'static) -> Result<()> {
    let runtime = runtime()?;
    let listen = |kind| runtime.block_on(async { signal(kind) }).context("cannot listen for signals");
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let mut next = async move || {
        tokio::select! {
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    };
    std::thread::spawn(move || {
        let exit_code = runtime.block_on(next());
        std::thread::spawn(move || act(exit_code));
        std::process::exit(runtime.block_on(next()))
    });
    Ok(())
}
