//! Ending a set of processes: TERM, a moment to tidy up, then KILL.

use std::thread::sleep;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::process::{Pid, Signal, getpid, kill_process};

use super::{MARK, os};

const GRACE: Duration = Duration::from_secs(3);
/// A process that is stuck in the kernel, or runs as another user, outlasts any signal.
const GIVE_UP: Duration = Duration::from_secs(15);

/// Signals what `find` returns until it returns nothing.
pub fn terminate(mut find: impl FnMut() -> Vec<Pid>) {
    let began = Instant::now();
    let mut alive = find();
    // A stopped process acts on TERM only once it continues.
    send(&alive, Signal::TERM);
    send(&alive, Signal::CONT);
    while !alive.is_empty() && began.elapsed() < GIVE_UP {
        sleep((began.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
        alive = find();
        if began.elapsed() >= GRACE {
            send(&alive, Signal::KILL);
        }
    }
}

/// Ends what still runs of the commands that were started under a mark that begins so, when their keeper is gone.
pub fn terminate_marked(mark: &str) {
    terminate(|| with_descendants(marked(mark)));
}

pub fn marked(mark: &str) -> Vec<Pid> {
    os::with_variable(&format!("{MARK}={mark}"))
}

/// These processes and all below them, parents first, except for the caller.
pub fn with_descendants(mut found: Vec<Pid>) -> Vec<Pid> {
    if found.is_empty() {
        return found;
    }
    let mut children = os::parents().into_iter().map(|(pid, parent)| (parent, pid)).into_group_map();
    let mut next = 0;
    while let Some(pid) = found.get(next) {
        found.extend(children.remove(pid).unwrap_or_default());
        next += 1;
    }
    found.into_iter().filter(|&pid| pid != getpid()).unique().collect()
}

fn send(processes: &[Pid], signal: Signal) {
    for &pid in processes {
        let _ = kill_process(pid, signal);
    }
}
