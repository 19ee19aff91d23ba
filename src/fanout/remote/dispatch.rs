//! The supervisor's part in a remote run: it exchanges with the remote now and then, and has the launcher submit
//! each task that is there.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::exchange::{exchange, give_up, mailbox};
use super::mailbox::{Address, Slot};
use crate::error::Result;
use crate::fanout::attempt::{Job, RunContext, Site};
use crate::fanout::schedule;
use crate::fanout::supervised::Supervised;
use crate::private;
use crate::process::{Ending, Environment, Log, Runner, log, this_program_path};
use crate::store::{Attempt, FailureKind, MemberState, Run, State};

/// The pause between exchanges is a tenth of the time since anything happened, within these bounds.
const PAUSE: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(10));
/// How long a worker may take to tidy up after its result has arrived.
const TIDYING: Duration = Duration::from_secs(30);

pub struct Dispatch {
    /// The attempts that this supervisor has submitted.
    launched: FxHashSet<(String, u32)>,
    exchanging: Arc<AtomicBool>,
    exchanged: Instant,
    /// The journal's version, and since when it has been that.
    quiet: (u64, Instant),
}

impl Default for Dispatch {
    fn default() -> Self {
        let now = Instant::now();
        Self { launched: FxHashSet::default(), exchanging: Arc::default(), exchanged: now, quiet: (0, now) }
    }
}

impl Dispatch {
    /// Whether the member's task is on the remote, and nobody has taken or submitted it.
    pub fn is_due(&self, RunContext { repo, run, .. }: &RunContext, member: &MemberState) -> bool {
        let attempt = member.current();
        !run.plan.fanout.launcher.is_empty()
            && attempt.is_remote()
            && !member.is_finished()
            && attempt.started_at.or(attempt.cancel_asked_at).is_none()
            && !self.launched.contains(&(member.name().to_owned(), attempt.number))
            && mailbox(repo, run).has_copy(&Address::current(member), Slot::Task)
    }

    /// A task that runs the launcher, and lasts as long as any process of it does.
    pub fn launch(
        &mut self,
        context: &Arc<RunContext>,
        state: &Arc<State>,
        active: &Supervised,
    ) -> impl FnOnce() -> Result<()> + use<> {
        let (context, state, position) = (context.clone(), state.clone(), active.position);
        let (stop, has_slot) = (active.stop.clone(), active.has_slot.clone());
        self.launched.insert((state.members[position].name().to_owned(), active.attempt));
        move || {
            let (RunContext { repo, run, .. }, member) = (&*context, &state.members[position]);
            let mut runner = launcher_runner(&context, &state, member)?;
            runner.stop = stop;
            let ending = runner.prepare(&command(run, member))?;
            has_slot.store(false, Ordering::Relaxed);
            if let Ending::Exited(code @ 1..) = ending {
                exchange(repo, run)?;
                record_death(run, member, code)?;
                return exchange(repo, run);
            }
            while runner.has_lingering() && runner.pause(Duration::from_millis(50)) {}
            Ok(())
        }
    }

    /// A task that exchanges with the remote, if it is time for one.
    pub fn exchange_if_due(
        &mut self,
        context: &Arc<RunContext>,
        state: &State,
        version: u64,
    ) -> Option<impl FnOnce() -> Result<()> + use<>> {
        if self.quiet.0 != version {
            self.quiet = (version, Instant::now());
        }
        if self.exchanging.load(Ordering::Relaxed) {
            self.exchanged = Instant::now();
            return None;
        }
        let pause = (self.quiet.1.elapsed() / 10).clamp(PAUSE.0, PAUSE.1);
        if self.exchanged.elapsed() < pause || !schedule::needs_supervisor(&context.run.plan, state) {
            return None;
        }
        self.exchanged = Instant::now();
        self.exchanging.store(true, Ordering::Relaxed);
        let (context, exchanging) = (context.clone(), self.exchanging.clone());
        Some(move || exchange(&context.repo, &context.run).map(|()| exchanging.store(false, Ordering::Relaxed)))
    }

    /// Whether a launcher is to be ended: at once if its attempt was given up, and otherwise after time to tidy up.
    pub fn should_end(attempt: &Attempt) -> bool {
        let has_had_time = |finished| Timestamp::now().duration_since(finished).unsigned_abs() > TIDYING;
        attempt.finished_at.is_some_and(|finished| attempt.work().is_none() || has_had_time(finished))
    }
}

fn command(run: &Run, member: &MemberState) -> Vec<OsString> {
    let remote = run.remote.as_deref().unwrap_or_default();
    let work = ["git", "teams", "work", "--remote", remote, "--run", &run.id, member.name()];
    run.plan.fanout.launcher.iter().map(String::as_str).chain(work).map(OsString::from).collect()
}

fn launcher_runner(RunContext { repo, run, .. }: &RunContext, state: &State, member: &MemberState) -> Result<Runner> {
    let site = Site::current(run, member);
    private::create_dir(&site.records)?;
    let mut environment = Environment::plain(repo.work_dir().unwrap_or(repo.common_dir()));
    Job::bare(run, state, member, run.snapshot).identify(&mut environment);
    // So that git finds this program, however it was started.
    environment.prepend("PATH", this_program_path()?.parent().map(Into::into));
    Ok(Runner::new(environment, Log::open(&site.launcher_log())?, None))
}

/// Ends the attempt of a launcher that failed, unless a result has come after all.
fn record_death(run: &Run, launched: &MemberState, code: i32) -> Result<()> {
    run.update(|state| {
        let member = state.member(launched.name())?;
        if member.is_finished() || member.current().number != launched.current().number || state.remote_fault.is_some()
        {
            return Ok(Vec::new());
        }
        let last_words = log::last_line(&Site::current(run, member).launcher_log());
        let how = format!("exited with {code}{}", last_words.map(|line| format!(" ({line})")).unwrap_or_default());
        Ok(vec![if member.current().started_at.is_some() || code > 128 {
            give_up(run, member, FailureKind::Timeout, format!("its worker died: the launcher {how}"))
        } else {
            give_up(run, member, FailureKind::Exit, format!("no worker started: the launcher {how}"))
        }])
    })
}
