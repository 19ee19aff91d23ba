//! The background process that starts a run's members and watches over them.
//!
//! One loop decides everything from the journal, and each attempt has a thread. The supervisor exits when there is
//! nothing to start, and whoever next orders an attempt starts another.

use std::fs::File;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{Id, JoinSet};

use super::attempt::{LocalAttempt, RunContext};
use super::remote::Dispatch;
use super::supervised::{Role, Supervised};
use super::{schedule, tmux};
use crate::error::{Context, Error, Result};
use crate::git::{LOCAL_ENV_VARS, Repo};
use crate::private;
use crate::process::{self, MARK};
use crate::store::{Event, FailureKind, Lock, MemberState, Outcome, Phase, Run, State};
use crate::worktree::Pool;

/// How often the journal is looked at for other commands' orders. An attempt that ends is seen at once.
const TICK: Duration = Duration::from_millis(50);

/// Starts a supervisor, which takes over the lock, and does not wait for it.
pub fn spawn(repo: &Repo, run: &Run, lock: Lock) -> Result<()> {
    let mut command = process::this_program()?;
    let home = run.checkout.as_deref().filter(|checkout| checkout.join(".git").exists()).unwrap_or(repo.common_dir());
    command.arg("supervise").arg(home).arg(&run.id).current_dir(home);
    LOCAL_ENV_VARS.iter().chain(&[MARK]).for_each(|name| _ = command.env_remove(name));
    let errors = private::create_file(&run.dir().join("supervisor.log"))?;
    errors.set_len(0).context("cannot empty the supervisor's log")?;
    process::withhold_inherited_files();
    // As its standard input the lock is never free in between, so nobody takes the run for abandoned.
    command.stdin(lock.into_file()).stdout(Stdio::null()).stderr(errors);
    let mut child = process::in_new_session(&mut command).spawn().context("cannot start the supervisor")?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// The body of the process that `spawn` starts.
pub fn supervise(repo: Repo, run: Run) -> Result<()> {
    let take_lock = || -> std::io::Result<_> {
        let lock = std::io::stdin().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        Ok(lock)
    };
    // Held until the process is gone, so that whoever waits for the lock waits for that.
    std::mem::forget(take_lock().context("cannot take over the run's lock")?);
    let pool = run.reuse.then(|| Pool::new(&repo));
    let supervisor = Supervisor {
        dispatch: run.remote.as_ref().map(|_| Dispatch::default()),
        state: Arc::new(run.state()?),
        version: 0,
        context: Arc::new(RunContext { repo, run, pool }),
        tasks: JoinSet::new(),
        active: FxHashMap::default(),
        session: None,
        fault: None,
    };
    process::runtime()?.block_on(supervisor.run())
}

struct Supervisor {
    context: Arc<RunContext>,
    state: Arc<State>,
    /// The journal's version that `state` is of.
    version: u64,
    tasks: JoinSet<Result<()>>,
    /// The tasks that run a member, or its launcher.
    active: FxHashMap<Id, Supervised>,
    /// Opened for the first member. If that fails, the members run without windows.
    session: Option<Result<Arc<tmux::Session>>>,
    dispatch: Option<Dispatch>,
    /// Something could not be recorded. Nothing more is started, and the next command recovers.
    fault: Option<Error>,
}

impl Supervisor {
    async fn run(mut self) -> Result<()> {
        let mut told_to_end = signal(SignalKind::terminate()).context("cannot listen for signals")?;
        loop {
            if self.fault.is_none()
                && let Err(error) = self.advance()
            {
                self.fault = Some(error);
            }
            if self.tasks.is_empty() && self.retire()? {
                return Ok(());
            }
            tokio::select! {
                Some(joined) = self.tasks.join_next_with_id() => {
                    let (id, result) = joined.unwrap_or_else(|panic| (panic.id(), Err(Error::failed(panic))));
                    self.ended(id, result);
                }
                _ = told_to_end.recv() => self.abandon("its supervisor was told to end"),
                () = tokio::time::sleep(TICK) => {}
            }
            self.watch();
        }
    }

    /// Starts what can be started.
    fn advance(&mut self) -> Result<()> {
        self.read_state()?;
        let context = self.context.clone();
        let plan = &context.run.plan;
        if !schedule::failures(plan, &self.state).is_empty() {
            context.run.update(|state| Ok(schedule::failures(plan, state)))?;
            self.read_state()?;
        }
        let state = self.state.clone();
        let is_local = |member: &&MemberState| context.run.remote.is_none() || member.is_manual();
        for member in schedule::ready(plan, &state).filter(is_local) {
            if (member.is_manual() || self.has_free_slot()) && !self.is_active(member) {
                self.start(member);
            }
        }
        self.advance_remote();
        Ok(())
    }

    fn advance_remote(&mut self) {
        let Some(mut dispatch) = self.dispatch.take() else { return };
        let state = self.state.clone();
        for member in &state.members {
            if dispatch.is_due(&self.context, member) && self.has_free_slot() && !self.is_active(member) {
                let active = Supervised::of(&state, member, Role::Launcher);
                let task = self.tasks.spawn_blocking(dispatch.launch(&self.context, &state, &active));
                self.active.insert(task.id(), active);
            }
        }
        if let Some(exchange) = dispatch.exchange_if_due(&self.context, &state, self.version) {
            self.tasks.spawn_blocking(exchange);
        }
        self.dispatch = Some(dispatch);
    }

    fn start(&mut self, member: &MemberState) {
        if self.context.run.tmux && self.session.is_none() && !member.is_manual() {
            self.session = Some(tmux::Session::open(&self.context.run).map(Arc::new));
        }
        let active = Supervised::of(&self.state, member, Role::Member);
        let attempt = LocalAttempt {
            context: self.context.clone(),
            state: self.state.clone(),
            position: active.position,
            stop: active.stop.clone(),
            session: self.session.clone(),
        };
        let task = self.tasks.spawn_blocking(move || attempt.run());
        self.active.insert(task.id(), active);
    }

    fn ended(&mut self, id: Id, result: Result<()>) {
        self.fault = self.fault.take().or(result.err());
        let Some(active) = self.active.remove(&id) else { return };
        let _ = self.read_state();
        let member = &self.state.members[active.position];
        if let (Some(Ok(session)), Some(outcome)) = (&self.session, member.outcome()) {
            let how = outcome.failure.as_ref().map_or("finished".into(), |it| format!("failed: {}", it.message));
            session.say(&format!("{} {how}", member.name()));
        }
        // Checkouts that nobody will take are removed while the last members work.
        if self.context.pool.is_some() && !self.state.members.iter().any(|member| member.phase() == Phase::Waiting) {
            let context = self.context.clone();
            self.tasks.spawn_blocking(move || context.pool.as_ref().map_or(Ok(()), Pool::drain));
        }
    }

    /// Stops what must not go on.
    fn watch(&mut self) {
        let _ = self.read_state();
        for active in self.active.values() {
            let attempts = &self.state.members[active.position].attempts;
            let Some(attempt) = attempts.iter().rfind(|attempt| attempt.number == active.attempt) else { continue };
            let must_stop = match active.role {
                Role::Member => attempt.cancel_asked_at.is_some(),
                Role::Launcher => Dispatch::should_end(attempt),
            };
            if must_stop {
                active.stop.ask(FailureKind::Cancelled, "stopped on request");
            }
        }
        if matches!(&self.session, Some(Ok(session)) if !session.check()) {
            self.session = None;
            self.abandon("its tmux session was closed");
        }
        if !self.context.run.dir().exists() {
            self.abandon("its repository was deleted");
            self.fault = Some(Error::failed("the run's folder is gone"));
        }
    }

    /// Stops every member, started or not. Remote members go on, for the next command to pick up.
    fn abandon(&mut self, why: &str) {
        self.active.values().for_each(|active| active.stop.ask(FailureKind::Lost, why));
        if self.dispatch.is_some() {
            self.fault = Some(Error::failed(why));
            return;
        }
        let lost = |member: &MemberState| Event::finished(member.name(), Outcome::failed(FailureKind::Lost, why));
        let all_waiting =
            |state: &State| Ok(state.members.iter().filter(|it| it.phase() == Phase::Waiting).map(lost).collect());
        self.fault = self.fault.take().or(self.context.run.update(all_waiting).err());
    }

    /// With no task left, says in the journal that the supervisor stops, unless there is new work by now.
    fn retire(&mut self) -> Result<bool> {
        let RunContext { run, pool, .. } = &*self.context;
        if self.fault.is_none() && schedule::needs_supervisor(&run.plan, &self.state) {
            return Ok(false);
        }
        self.session = None;
        pool.as_ref().map_or(Ok(()), Pool::drain)?;
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let mut idle = false;
        run.update(|state| {
            idle = !schedule::needs_supervisor(&run.plan, state);
            Ok(Vec::from_iter(idle.then_some(Event::SupervisorStopped)))
        })?;
        Ok(idle)
    }

    fn read_state(&mut self) -> Result<()> {
        let version = self.context.run.version()?;
        if version != self.version {
            (self.version, self.state) = (version, Arc::new(self.context.run.state()?));
            if let Some(run) = self.context.run.reloaded()? {
                self.context =
                    Arc::new(RunContext { repo: self.context.repo.clone(), run, pool: self.context.pool.clone() });
            }
        }
        Ok(())
    }

    fn is_active(&self, member: &MemberState) -> bool {
        self.active.values().any(|active| self.state.members[active.position].name() == member.name())
    }

    fn has_free_slot(&self) -> bool {
        let taken = self.active.values().filter(|active| active.has_slot.load(Ordering::Relaxed)).count();
        taken < self.context.run.plan.fanout.max_workers
    }
}
