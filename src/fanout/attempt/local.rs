//! An attempt on this machine, with its entries in the journal.

use std::sync::Arc;
use std::time::SystemTime;

use super::job::{Job, record_if_still_waiting};
use super::site::Site;
use super::steps::{RunningAttempt, check_out};
use super::{capture, pins};
use crate::crash;
use crate::error::Result;
use crate::fanout::tmux;
use crate::git::Repo;
use crate::process::{Stop, terminate_marked};
use crate::store::{Event, Failure, FailureKind, MemberState, Outcome, Phase, Run, State};
use crate::worktree::{self, Pool, Worktree};

/// What a supervisor's attempts share.
pub struct RunContext {
    pub repo: Repo,
    pub run: Run,
    /// Present if checkouts are handed on.
    pub pool: Option<Pool>,
}

/// One member's turn, from its start commit to its outcome, or to the point where a person takes over.
pub struct LocalAttempt {
    pub context: Arc<RunContext>,
    pub state: Arc<State>,
    pub position: usize,
    pub stop: Stop,
    pub session: Option<Result<Arc<tmux::Session>>>,
}

impl LocalAttempt {
    /// An error means that not even a failure could be recorded.
    pub fn run(&self) -> Result<()> {
        let RunContext { repo, run, .. } = &*self.context;
        let Err(error) = self.try_run() else { return Ok(()) };
        let state = run.state()?;
        let member = &state.members[self.position];
        let kind = if member.current().started_at.is_some() { FailureKind::Lost } else { FailureKind::Setup };
        run.append(salvage(repo, run, &state, member, Failure::new(kind, error.message)))
    }

    fn member(&self) -> &MemberState {
        &self.state.members[self.position]
    }

    fn try_run(&self) -> Result<()> {
        let (RunContext { repo, run, pool }, member) = (&*self.context, self.member());
        let Some(job) = Job::prepare(repo, run, &self.state, member)? else { return Ok(()) };
        let site = Site::current(run, member);
        let assignment = job.assignment(Some(site.worktree.clone()));
        let mark = assignment.agent_id.clone();
        if job.start != run.snapshot {
            pins::pin(repo, &site.pin_for("start"), job.start)?;
        }
        // The checkout is about to reset the branch.
        if let Some(tip) = pins::branch_tip(repo, &site)?.filter(|&tip| !member.knows(tip)) {
            pins::pin(repo, &site.pin_aside(tip), tip)?;
        }
        if !record_if_still_waiting(run, member, Event::Assigned { member: job.name().into(), assignment })? {
            return Ok(());
        }
        crash::point("member-assigned");
        let Some(pool) = pool else {
            let mut worktree = check_out(repo, &job, &site, |spec| Worktree::create(repo, spec))?;
            let Some(ended) = self.attempt(&job, &site, &mut worktree, mark)? else { return Ok(()) };
            settle(&worktree, &ended.outcome)?;
            return self.record(ended);
        };
        let mut lease = check_out(repo, &job, &site, |spec| pool.acquire(spec))?;
        let Some(mut ended) = self.attempt(&job, &site, &mut lease, mark)? else { return Ok(()) };
        ended.is_handed_on = match ended.outcome {
            Outcome { work: Some(work), failure: None, .. } => lease.give_back(work.tree)?,
            _ => settle(&lease, &ended.outcome).map(|()| false)?,
        };
        self.record(ended)
    }

    /// `None` if the worktree is now a person's.
    fn attempt(&self, job: &Job, site: &Site, worktree: &mut Worktree, mark: String) -> Result<Option<Ended>> {
        let RunContext { repo, run, .. } = &*self.context;
        crash::point("member-checked-out");
        site.remove_scratch();
        let mut attempt = RunningAttempt::new(repo, job, site)?;
        (attempt.runner.stop, attempt.runner.mark) = (self.stop.clone(), mark);
        attempt.runner.launcher = launcher(run);
        if let Some(session) = &self.session
            && !self.member().is_manual()
        {
            let shown =
                session.clone().and_then(|session| session.show(job.name(), &site.worktree, &mut attempt.runner));
            attempt.outcome.notes.extend(shown.err().map(|error| format!("members ran without windows: {error}")));
        }
        let mut step = attempt.set_up(worktree);
        if step.is_ok() {
            let (run, started) = (run.clone(), Event::Started { member: job.name().into() });
            if self.member().is_manual() {
                attempt.outcome.notes.iter().for_each(|note| attempt.runner.log().line(note));
                return run.append([started]).map(|()| None);
            }
            // A journal that cannot take this event cannot take the outcome either, and fails there.
            attempt.runner.on_begin = Some(Box::new(move || drop(run.append([started]))));
            step = attempt.perform(worktree);
            if step.is_ok() {
                // With no files for `{files}`, no command has begun.
                attempt.runner.announce();
            }
        }
        let agent_unavailable = attempt.agent_unavailable;
        Ok(Some(Ended { outcome: attempt.conclude(worktree, step)?, agent_unavailable, is_handed_on: false }))
    }

    fn record(&self, ended: Ended) -> Result<()> {
        let (run, member) = (&self.context.run, self.member());
        crash::point("member-captured");
        run.update(|state| {
            let mut events = if ended.agent_unavailable { fail_waiting_members_of(state, member) } else { Vec::new() };
            events.extend(ended.is_handed_on.then(|| Event::WorktreeGone { member: member.name().into() }));
            events.push(finished(run, member, ended.outcome));
            Ok(events)
        })
    }
}

struct Ended {
    outcome: Outcome,
    agent_unavailable: bool,
    /// Its checkout went back to the pool.
    is_handed_on: bool,
}

/// In a remote run the launcher submits `git teams work`, so it must not wrap the commands that run here.
fn launcher(run: &Run) -> Vec<String> {
    if run.remote.is_some() { Vec::new() } else { run.plan.fanout.launcher.clone() }
}

/// Fails the waiting members of an agent that is signed out, so that it is reported once and not tried for each.
fn fail_waiting_members_of(state: &State, failed: &MemberState) -> Vec<Event> {
    let agent = failed.spec.performer.to_string();
    let message = format!("not started, because {agent} could not be used for {}", failed.name());
    let waiting = state.members.iter().filter(|other| other.phase() == Phase::Waiting && !other.is_manual());
    let alike = waiting.filter(|other| other.spec.performer.to_string() == agent);
    alike.map(|other| Event::finished(other.name(), Outcome::failed(FailureKind::Agent, &message))).collect()
}

pub fn finished(run: &Run, member: &MemberState, outcome: Outcome) -> Event {
    Event::finished(member.name(), with_whereabouts(run, member, outcome))
}

/// Adds to a failure's message where the edits can be found.
fn with_whereabouts(run: &Run, member: &MemberState, mut outcome: Outcome) -> Outcome {
    if let (Some(failure), Some(work)) = (&mut outcome.failure, outcome.work)
        && work.commit != work.start
    {
        failure.message = format!("{}; its edits are on {}", failure.message, run.branch(member.name()));
    }
    outcome
}

/// Leaves `git status` clean in a worktree that stays.
fn settle(worktree: &Worktree, outcome: &Outcome) -> Result<()> {
    match outcome.work {
        Some(work) if worktree.is_linked() => worktree.settle(work.commit),
        _ => Ok(()),
    }
}

/// Ends the attempt of a member that a person has worked on: captures it and runs its test.
pub fn hand_in(repo: &Repo, run: &Run, state: &State, member: &MemberState) -> Result<Vec<Event>> {
    let site = Site::current(run, member);
    let Some(mut worktree) = Worktree::open(repo, &site.worktree)? else {
        return Ok(salvage(repo, run, state, member, Failure::new(FailureKind::Lost, "its worktree was deleted")));
    };
    let mut job = Job::bare(run, state, member, worktree.start());
    job.choose_files(repo)?;
    let mut attempt = RunningAttempt::new(repo, &job, &site)?;
    attempt.runner.launcher = launcher(run);
    let outcome = attempt.conclude(&mut worktree, Ok(()))?;
    settle(&worktree, &outcome)?;
    Ok(vec![finished(run, member, outcome)])
}

/// Ends an attempt that nobody is running any more: stops its processes and keeps its edits.
pub fn salvage(repo: &Repo, run: &Run, state: &State, member: &MemberState, failure: Failure) -> Vec<Event> {
    let (mut events, mut outcome) = (Vec::new(), Outcome { failure: Some(failure), ..Outcome::default() });
    if let Some(assignment) = &member.current().assignment
        && !member.is_finished()
    {
        terminate_marked(&assignment.agent_id);
        let site = Site::current(run, member);
        site.remove_scratch();
        if let Err(error) =
            capture_remains(repo, &Job::bare(run, state, member, assignment.start), &site, member, &mut outcome)
        {
            outcome.work = None;
            outcome.notes.push(format!("{} is not captured yet: {error}", site.worktree.display()));
        }
        if !site.worktree.exists() && worktree::remove(repo, &site.worktree).is_ok() {
            events.push(Event::WorktreeGone { member: member.name().into() });
        }
    }
    events.push(finished(run, member, outcome));
    events
}

/// Tries again to capture a failed member that has a worktree and no work.
pub fn recapture(repo: &Repo, run: &Run, state: &State, member: &MemberState) -> Option<Event> {
    let (failure, start) = (member.failure()?, member.current().start()?);
    let has_files = member.current().started_at.is_some() && member.worktree.as_ref().is_some_and(|path| path.exists());
    if member.work().is_some() || !has_files {
        return None;
    }
    let mut outcome = Outcome { failure: Some(failure.clone()), ..Outcome::default() };
    capture_remains(repo, &Job::bare(run, state, member, start), &Site::current(run, member), member, &mut outcome)
        .ok()?;
    outcome.work?;
    Some(Event::Recaptured { member: member.name().into(), outcome: with_whereabouts(run, member, outcome).into() })
}

fn capture_remains(repo: &Repo, job: &Job, site: &Site, member: &MemberState, outcome: &mut Outcome) -> Result<()> {
    site.restore_hooks(repo)?;
    // Whatever ended the member may have ended its git too, in the middle of a commit.
    if let Some((branch, began)) = site.branch_ref().zip(member.current().started_at)
        && !member.is_with_a_person()
    {
        repo.unlock_reference(&branch, began.try_into().unwrap_or(SystemTime::UNIX_EPOCH))?;
    }
    worktree::recover_from_hook(repo, &site.worktree)?;
    let mut worktree = Worktree::open(repo, &site.worktree)?;
    outcome.work = match (repo.reference(&site.pin)?, &mut worktree) {
        // The capture was made already, and what is on disk now may be the test's doing.
        (Some(commit), _) if !member.is_with_a_person() => Some(capture::recall(repo, job, site, commit, outcome)?),
        (_, Some(worktree)) if worktree.start() == job.start => {
            Some(capture::keep(repo, job, site, worktree, outcome)?.work)
        }
        // The worktree is still the last attempt's.
        (_, Some(_)) => return Ok(()),
        (_, None) => capture::keep_branch(repo, job, site)?,
    };
    worktree.map_or(Ok(()), |worktree| settle(&worktree, outcome))
}
