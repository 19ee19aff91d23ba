//! Looks into worktrees again and again, on a thread of its own, so that nobody waits for a slow look.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::git::Repo;
use crate::report::run::RunStatus;
use crate::store::Run;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

/// How long to rest after a look, so that watching takes a tenth of the time at most, however large the repository.
pub fn pause_after(began: Instant) -> Duration {
    SHORTEST_PAUSE.max(began.elapsed() * 9)
}

pub struct StatusPoller {
    reports: Receiver<RunStatus>,
    /// Dropping it ends the thread.
    _stop: Sender<()>,
}

impl StatusPoller {
    pub fn post(run: &Run, first_pause: Duration) -> Self {
        let ((send, reports), (_stop, stopped)) = (mpsc::channel(), mpsc::channel());
        let run = run.clone();
        // A repository's caches only grow, so each look opens it anew.
        let look = move || -> Result<RunStatus> { RunStatus::live(&Repo::discover()?, &run, &run.state()?) };
        std::thread::spawn(move || {
            let mut pause = first_pause;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                // A worktree may vanish in mid-look. An error that lasts is met again by the final report.
                if let Ok(report) = look() {
                    let _ = send.send(report);
                }
                pause = pause_after(began);
            }
        });
        Self { reports, _stop }
    }

    /// The newest report, if one has come since the last call.
    pub fn news(&self) -> Option<RunStatus> {
        self.reports.try_iter().last()
    }
}
