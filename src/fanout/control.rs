//! What other commands ask of a run's members: bring the state up to date, order attempts, wait, cancel, hand in.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::attempt::local;
use super::{remote, schedule, supervisor};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::process::{self, log};
use crate::store::{Event, Failure, FailureKind, Lock, MemberState, Order, Outcome, Phase, Run, State};
use crate::worktree;

/// How often a waiting command redraws, and looks whether the supervisor lives.
const BEAT: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The state as it really is: a dead supervisor's members are lost and captured, and remote results are fetched.
pub fn refresh(repo: &Repo, run: &Run) -> Result<State> {
    if run.require_original().is_err() {
        return run.state();
    }
    repo.recover()?;
    let turn = take_turn(run)?;
    let state = run.state()?;
    if !state.ledger.cleaned {
        run.append(
            state.members.iter().filter_map(|member| local::recapture(repo, run, &state, member)).collect::<Vec<_>>(),
        )?;
    }
    for member in state.members.iter().filter(|member| member.is_with_a_person()) {
        if let Some((_no_hook_runs, path)) = Lock::try_take(hand_in_lock(run, member))?.zip(member.worktree.as_ref()) {
            worktree::recover_from_hook(repo, path)?;
        }
    }
    drop(turn);
    submit(repo, run, |_| Ok(Vec::new()))?;
    run.state()
}

/// While one command recovers a run or orders attempts, the others wait for the result.
fn take_turn(run: &Run) -> Result<Lock> {
    Lock::wait(run.dir().join("control.lock"))
}

/// Records what `decide` makes of the state, and sees to it that a supervisor acts on it.
pub fn submit(repo: &Repo, run: &Run, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
    order(repo, run, decide)?;
    if run.remote.is_some() {
        remote::exchange(repo, run)?;
        order(repo, run, |_| Ok(Vec::new()))?;
    }
    Ok(())
}

fn order(repo: &Repo, run: &Run, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
    run.require_original()?;
    let _turn = take_turn(run)?;
    recover(repo, run)?;
    let mut lock = None;
    run.update(|state| {
        let mut events = decide(state)?;
        let mut after = state.clone();
        events.iter().for_each(|event| after.apply(Timestamp::now(), event));
        let failures = schedule::failures(&run.plan, &after);
        failures.iter().for_each(|event| after.apply(Timestamp::now(), event));
        events.extend(failures);
        if !after.supervised && !after.ledger.cleaned && schedule::needs_supervisor(&run.plan, &after) {
            // The last supervisor has written its last event, and is exiting.
            lock = Some(Lock::wait(run.supervisor_lock())?);
            events.push(Event::SupervisorStarted);
        }
        Ok(events)
    })?;
    lock.map_or(Ok(()), |lock| supervisor::spawn(repo, run, lock))
}

/// If the supervisor has died, ends the attempts that were its own.
fn recover(repo: &Repo, run: &Run) -> Result<()> {
    let Some(_dead) = Lock::try_take(run.supervisor_lock())? else { return Ok(()) };
    let state = run.state()?;
    if !state.supervised {
        return Ok(());
    }
    worktree::remove_unfinished(repo, &run.worktrees)?;
    let why = match log::last_line(&run.dir().join("supervisor.log")) {
        Some(last_words) => format!("its supervisor vanished ({last_words})"),
        None => "its supervisor vanished".to_owned(),
    };
    let is_orphaned = |member: &&MemberState| match member.phase() {
        Phase::Waiting => run.remote.is_none(),
        Phase::Running => !member.is_with_a_person() && !member.current().is_remote(),
        Phase::Succeeded | Phase::Failed => false,
    };
    let lose = |member| local::salvage(repo, run, &state, member, Failure::new(FailureKind::Lost, &why));
    let events: Vec<_> = state.members.iter().filter(is_orphaned).flat_map(lose).collect();
    run.append(events.into_iter().chain([Event::SupervisorStopped]))
}

/// Returns the state once `until` accepts it, or at the deadline.
///
/// `until` is called at every change, and some ten times a second for callers that draw progress.
pub fn wait(repo: &Repo, run: &Run, deadline: Option<Instant>, mut until: impl FnMut(&State) -> bool) -> Result<State> {
    poll(repo, run, deadline, |state| !INTERRUPTED.load(Ordering::SeqCst) && until(state))
}

/// Looks at the journal's length, at intervals that grow with the time since it last changed. That adds a fiftieth to
/// the wait at most, costs next to nothing, and works on network file systems too.
fn poll(repo: &Repo, run: &Run, deadline: Option<Instant>, mut until: impl FnMut(&State) -> bool) -> Result<State> {
    run.require_original()?;
    let mut changed = Instant::now();
    let mut version = run.version()?;
    let mut state = run.state()?;
    let mut probed = changed;
    while !until(&state) && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let beat = Instant::now() + BEAT;
        while run.version()? == version && Instant::now() < beat {
            std::thread::sleep((changed.elapsed() / 50).clamp(Duration::from_millis(1), BEAT / 2));
        }
        if probed.elapsed() >= 5 * BEAT {
            order(repo, run, |_| Ok(Vec::new()))?;
            probed = Instant::now();
        }
        if run.version()? != version {
            (version, changed) = (run.version()?, Instant::now());
            state = run.state()?;
        }
    }
    Ok(state)
}

/// Stops these members, or all, and returns when their processes are gone and their work is kept.
pub fn cancel(repo: &Repo, run: &Run, members: &[String]) -> Result<State> {
    let mut stopping = Vec::new();
    submit(repo, run, |state| {
        let mut events = Vec::new();
        for member in state.select(members)?.into_iter().filter(|it| !it.is_finished() || it.will_retry(&run.plan)) {
            events.push(Event::CancelAsked { member: member.name().into() });
            if member.phase() == Phase::Waiting {
                let outcome = Outcome::failed(FailureKind::Cancelled, "not started, on request");
                events.push(Event::finished(member.name(), outcome));
            }
            stopping.push((member.name().to_owned(), member.current().number));
        }
        Ok(events)
    })?;
    let unfinished = |state: &State| -> Vec<MemberState> {
        let now = stopping.iter().filter_map(|(name, attempt)| Some((state.member(name).ok()?, *attempt)));
        now.filter(|(it, attempt)| !it.is_finished() && it.current().number == *attempt)
            .map(|(it, _)| it.clone())
            .collect()
    };
    let state = poll(repo, run, None, |state| unfinished(state).iter().all(MemberState::is_with_a_person))?;
    for member in unfinished(&state) {
        let _turn = Lock::wait(hand_in_lock(run, &member))?;
        let events =
            local::salvage(repo, run, &state, &member, Failure::new(FailureKind::Cancelled, "stopped on request"));
        submit(repo, run, |_| Ok(events))?;
    }
    // A launcher is ended after its member's outcome is recorded.
    await_supervisor(repo, run)
}

/// From now on, Ctrl-C or TERM cancels the run's members, calls `then` and exits. `wait` does not return meanwhile.
pub fn cancel_on_interrupt(repo: &Repo, run: &Run, then: impl FnOnce(Result<State>) + Send + 'static) -> Result<()> {
    let (repo, run) = (repo.clone(), run.clone());
    process::on_interrupt(move |exit_code| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        then(cancel(&repo, &run, &[]));
        std::process::exit(exit_code);
    })
}

/// Ends a person's attempt. One that was handed in before gets another on the same start, with the files as they are.
pub fn done(repo: &Repo, run: &Run, member: &str) -> Result<State> {
    run.require_original()?;
    let name = refresh(repo, run)?.member(member)?.name().to_owned();
    let is_prepared = |state: &State| {
        state
            .member(&name)
            .is_ok_and(|it| !it.is_manual() || it.phase() != Phase::Running || it.current().started_at.is_some())
    };
    let state = poll(repo, run, None, is_prepared)?;
    let _turn = Lock::wait(hand_in_lock(run, state.member(&name)?))?;
    run.update(|state| reopen(state, state.member(&name)?))?;
    let state = run.state()?;
    let events = local::hand_in(repo, run, &state, state.member(&name)?)?;
    submit(repo, run, |_| Ok(events))?;
    run.state()
}

fn reopen(state: &State, member: &MemberState) -> Result<Vec<Event>> {
    let (name, attempt) = (member.name().to_owned(), member.current());
    if !member.is_manual() {
        let error = Error::refused(format!("{name} is not a manual member, and is not being resolved"));
        return Err(
            error.hint(format!("`git teams resolve {name}` gives you its worktree if it is held or has failed"))
        );
    }
    if state.ledger.landing_of(&name).is_some() {
        return Err(Error::refused(format!("{name} has landed already")));
    }
    match (&attempt.assignment, &member.worktree) {
        (Some(_), _) if !member.is_finished() => Ok(Vec::new()),
        (Some(assignment), Some(_)) => Ok(vec![
            Event::Queued { member: name.clone(), order: Order { seed: None, ..attempt.order.clone() } },
            Event::Assigned { member: name.clone(), assignment: assignment.clone() },
            Event::Started { member: name },
        ]),
        _ => Err(Error::refused(format!("{name} has no worktree to hand in")).hint("`git teams status` says why")),
    }
}

pub(super) fn hand_in_lock(run: &Run, member: &MemberState) -> std::path::PathBuf {
    run.dir().join(format!("done-{}.lock", member.name()))
}

/// Waits until the supervisor has exited, if it has nothing left to do.
fn await_supervisor(repo: &Repo, run: &Run) -> Result<State> {
    let state = poll(repo, run, None, |state| !state.supervised || schedule::needs_supervisor(&run.plan, state))?;
    let _turn = take_turn(run)?;
    if !run.state()?.supervised {
        drop(Lock::wait(run.supervisor_lock())?);
    }
    Ok(state)
}

/// For the end of a run, when no member is at work: waits for the supervisor, and removes the refs on the remote.
/// False if the remote cannot be reached, so that they are still there.
pub fn release(repo: &Repo, run: &Run) -> Result<bool> {
    await_supervisor(repo, run)?;
    if run.remote.is_some() { remote::remove_refs(repo, run) } else { Ok(true) }
}
