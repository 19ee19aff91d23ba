//! This process itself: its program, its signals and the files that it inherited.

use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use rustix::io::{FdFlags, fcntl_setfd};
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

/// Keeps the files that this process inherited from its children. Whoever waits for one of them to close, as a test
/// harness or `flock` does, would otherwise wait for a whole run.
pub fn withhold_inherited_files() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    for number in names.filter_map(|name| name.to_str()?.parse().ok()).filter(|&number| number > 2) {
        // SAFETY: every file that this program opens has the flag already, and a closed number gives an error.
        let _ = fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, FdFlags::CLOEXEC);
    }
}
