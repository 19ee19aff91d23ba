//! Asks for a run's status again and again, on a thread of its own, so that a slow answer holds up no view.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::status::RunStatus;
use crate::error::Result;
use crate::git::Repo;
use crate::store::Run;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

/// How long to rest after a look, so that watching takes a tenth of the time at most, however large the repository.
pub fn pause_after(began: Instant) -> Duration {
    SHORTEST_PAUSE.max(began.elapsed() * 9)
}

pub struct StatusPoller {
    statuses: Receiver<RunStatus>,
    /// Dropping it ends the thread.
    _stop: Sender<()>,
}

impl StatusPoller {
    pub fn start(run: &Run, first_pause: Duration) -> Self {
        let ((send, statuses), (_stop, stopped)) = (mpsc::channel(), mpsc::channel());
        let run = run.clone();
        // A repository's caches only grow, so each look opens it anew.
        let look = move || -> Result<RunStatus> { RunStatus::live(&Repo::discover()?, &run, &run.state()?) };
        std::thread::spawn(move || {
            let mut pause = first_pause;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                // A worktree may vanish in mid-look. An error that lasts is met again by the final report.
                if let Ok(status) = look() {
                    let _ = send.send(status);
                }
                pause = pause_after(began);
            }
        });
        Self { statuses, _stop }
    }

    /// The newest report, if one has come since the last call.
    pub fn latest(&self) -> Option<RunStatus> {
        self.statuses.try_iter().last()
    }
}
