//! The worker's side: take one task from the remote, do it as a local attempt is done, and push the result.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::mailbox::{Address, Mailbox, Slot};
use super::payload;
use super::worker_folder::{Edits, WorkerFolder};
use crate::crash;
use crate::error::{Error, Result};
use crate::fanout::attempt::{Job, RunningAttempt, Site, check_out};
use crate::git::{Oid, Repo, is_valid_branch_name};
use crate::process::{self, Stop};
use crate::store::{Failure, FailureKind, Outcome};
use crate::worktree::{Spec, Worktree};

/// The pause between looks at the remote is a tenth of the time so far, within these bounds.
const PAUSE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(8));
const PUSH_TRIES: u32 = 4;

pub struct Worker<'a> {
    pub repo: &'a Repo,
    pub remote: &'a str,
    pub run_id: &'a str,
    /// A name or a message id.
    pub member: &'a str,
    /// How long to wait for a task that is not there yet.
    pub wait_for_task: Duration,
    /// Gets the member's output as it is logged.
    pub echo: fn(&[u8]),
}

#[derive(Serialize)]
pub struct Worked {
    pub member: String,
    pub attempt: u32,
    /// False if another worker's result came first, or the run has ended.
    pub pushed: bool,
    /// `None` if there was nothing left to do.
    pub outcome: Option<Outcome>,
}

impl Worker<'_> {
    pub fn work(&self) -> Result<Worked> {
        if !is_valid_branch_name(&format!("{}/{}", self.run_id, self.member)) {
            return Err(Error::refused(format!("{} and {} do not name a run and a member", self.run_id, self.member)));
        }
        let stop = Stop::default();
        let folder = WorkerFolder::take(self.repo)?;
        let mailbox = Mailbox::new(self.repo, self.remote, self.run_id, folder.pin("fetched/"));
        let worked = self.find_task(&mailbox).and_then(|(address, task)| {
            let job = payload::unpack_task(self.repo, task)?;
            let mut worked = Worked { member: job.name().into(), attempt: job.attempt, pushed: false, outcome: None };
            if mailbox.has_copy(&address, Slot::Result) || mailbox.has_copy(&address, Slot::Stop) {
                return Ok(worked);
            }
            // Another worker's claim is no reason to stand back: it may be dead, and only one result will count.
            // Nor is a claim that cannot be pushed, as when a killed push left its lock: the result has another ref.
            let _ = with_retries(|| mailbox.post(&[(address.slot(Slot::Claim), task)]));
            let on_signal = stop.clone();
            process::on_interrupt(move |_| on_signal.ask(FailureKind::Timeout, "its worker was told to end"))?;
            let site = folder.site_for(&job)?;
            let outcome = watching(&mailbox, &address, &job, &stop, || self.attempt(&job, &site, &stop))?;
            crash::point("worker-finished");
            worked.pushed = self.hand_in(&mailbox, &address, &job, &site, &outcome)?;
            Ok(Worked { outcome: Some(outcome), ..worked })
        });
        folder.clear(if worked.is_err() { Edits::Rescue } else { Edits::Discard })?;
        worked
    }

    fn find_task(&self, mailbox: &Mailbox) -> Result<(Address, Oid)> {
        let began = Instant::now();
        loop {
            let mut task = mailbox.fetch(Some(self.member)).map_err(Error::refused)?.newest_task();
            if task.is_none() {
                let names = mailbox.names()?;
                let by_id = names.iter().filter_map(|name| name.split_once(&format!("/{}/", self.member))).next();
                if let Some((name, _)) = by_id.filter(|(name, _)| !name.contains('/')) {
                    task = mailbox.fetch(Some(name))?.newest_task();
                }
            }
            match task {
                Some(task) => return Ok(task),
                None if began.elapsed() < self.wait_for_task => std::thread::sleep(pause(began)),
                None => {
                    let Self { remote, member, run_id, .. } = self;
                    return Err(Error::refused(format!("{remote} has no task for {member} in run {run_id}"))
                        .hint("a task is pushed when the member's dependencies are done; --wait 1h waits for that"));
                }
            }
        }
    }

    fn attempt(&self, job: &Job, site: &Site, stop: &Stop) -> Result<Outcome> {
        let mut worktree = match check_out(self.repo, job, site, |spec| {
            // Here the base moves on as the remote's branch.
            let bases = [spec.bases, &[format!("refs/remotes/{}/{}", self.remote, job.run.target)]].concat();
            Worktree::create(self.repo, &Spec { bases: &bases, ..*spec })
        }) {
            Ok(worktree) => worktree,
            Err(error) => return Ok(Outcome { failure: Some(Failure::from(error)), ..Outcome::default() }),
        };
        let mut attempt = RunningAttempt::new(self.repo, job, site)?;
        attempt.runner.stop = stop.clone();
        attempt.runner.log().mirror(self.echo);
        let step = attempt.set_up(&mut worktree).and_then(|()| attempt.perform(&worktree));
        attempt.conclude(&mut worktree, step)
    }

    /// Whether this result is the one on the remote.
    fn hand_in(&self, mailbox: &Mailbox, address: &Address, job: &Job, site: &Site, outcome: &Outcome) -> Result<bool> {
        let kept = self.repo.references(&site.pin[..=site.pin.rfind('/').unwrap_or(0)])?;
        let others: Vec<_> = kept.iter().filter(|(name, _)| *name != site.pin).map(|(_, commit)| *commit).collect();
        let result = payload::pack_result(self.repo, job, outcome, &site.log(), &others)?;
        with_retries(|| {
            let listing = mailbox.fetch(Some(job.name()))?;
            match (listing.get(address, Slot::Task), listing.get(address, Slot::Result)) {
                (None, _) => Ok(false),
                (_, Some(first)) => Ok(first == result),
                (Some(_), None) => {
                    mailbox.upload_large_files(outcome.work.map(|work| work.commit))?;
                    mailbox.post(&[(address.slot(Slot::Result), result)]).map(|()| true)
                }
            }
        })
        .map_err(|error| error.hint("any edits are kept in this clone: `git for-each-ref refs/git-teams/rescued`"))
    }
}

/// Does `work`, and meanwhile asks `stop` if the attempt is called off or done by someone else.
fn watching<T>(mailbox: &Mailbox, address: &Address, job: &Job, stop: &Stop, work: impl FnOnce() -> T) -> T {
    let (working, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let began = Instant::now();
            while ended.recv_timeout(pause(began)) == Err(mpsc::RecvTimeoutError::Timeout) {
                let Ok(listing) = mailbox.fetch(Some(job.name())) else { continue };
                let has = |slot| listing.get(address, slot).is_some();
                if has(Slot::Stop) || has(Slot::Result) || !has(Slot::Task) {
                    stop.ask(FailureKind::Cancelled, "stopped on request");
                }
            }
        });
        let _working = working;
        work()
    })
}

fn pause(began: Instant) -> Duration {
    (began.elapsed() / 10).clamp(PAUSE.0, PAUSE.1)
}

/// Tries a few times: many workers push at once, and a network has its moments.
fn with_retries<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    for nth in 0..PUSH_TRIES - 1 {
        match attempt() {
            Err(_) => std::thread::sleep(Duration::from_millis(100 << (2 * nth)).mul_f64(1.0 + fastrand::f64())),
            done => return done,
        }
    }
    attempt()
}
