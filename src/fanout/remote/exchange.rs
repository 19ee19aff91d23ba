//! The coordinator's side: fetch what workers have pushed, record it, and push the tasks that are ready.
//!
//! Each exchange works from the journal and the remote alone, so one that was cut short is simply done again.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;

use super::mailbox::{Address, Listing, Mailbox, Slot};
use super::payload;
use crate::error::{Error, Result};
use crate::fanout::attempt::{Job, Site, local, pins, record_if_still_waiting};
use crate::fanout::schedule;
use crate::git::{Oid, Repo, RunGit};
use crate::plan::format_duration;
use crate::store::{Attempt, Event, FailureKind, Lock, MemberState, Outcome, Run};
use crate::{crash, private};

/// How long a worker has to hand in its edits after a cancel. It looks for one more often than that.
const CANCEL_GRACE: Duration = Duration::from_secs(15);
/// A worker keeps to the timeout itself. This, and a tenth of the timeout, is for its checkout and its push.
const TIMEOUT_GRACE: Duration = Duration::from_secs(5);

/// Refuses a remote that cannot be reached.
pub fn check(repo: &Repo, remote: &str) -> Result<()> {
    let listed = repo.git().args(["ls-remote", "--", remote, "HEAD"]).run();
    let refuse = |error| Error::refused(format!("cannot use the remote {remote}: {error}"));
    listed.map(drop).map_err(|error| refuse(error).hint("`git remote -v` lists the remotes"))
}

pub(super) fn mailbox<'a>(repo: &'a Repo, run: &'a Run) -> Mailbox<'a> {
    Mailbox::new(repo, run.remote.as_deref().unwrap_or_default(), &run.id, run.pin("fetched/"))
}

/// A remote that cannot be reached is no error here, but goes on the record: what has been fetched can still land.
pub fn exchange(repo: &Repo, run: &Run) -> Result<()> {
    let _turn = Lock::wait(run.dir().join("exchange.lock"))?;
    let state = run.state()?;
    let expects_news = |member: &MemberState| !member.is_finished() || member.attempts.iter().any(is_abandoned);
    if state.ledger.cleaned || !state.members.iter().any(expects_news) {
        return Ok(());
    }
    let mailbox = mailbox(repo, run);
    let fetched = mailbox.fetch(None);
    let listing = fetched.as_ref().ok();
    for member in &state.members {
        listing.map_or(Ok(()), |listing| keep_late_results(repo, run, member, listing))?;
        if member.current().is_remote() && !member.is_finished() {
            run.append(news_of(repo, run, member, listing)?)?;
        }
    }
    run.update(|state| Ok(schedule::failures(&run.plan, state)))?;
    assign_ready(repo, run)?;
    record_fault(run, fetched.and_then(|listing| send(repo, run, &mailbox, &listing)))
}

/// Whether they are gone.
pub fn remove_refs(repo: &Repo, run: &Run) -> Result<bool> {
    let _turn = Lock::wait(run.dir().join("exchange.lock"))?;
    let state = run.state()?;
    if state.ledger.cleaned && state.remote_fault.is_none() {
        return Ok(true);
    }
    let emptied = mailbox(repo, run).empty();
    let is_empty = emptied.is_ok();
    record_fault(run, emptied).map(|()| is_empty)
}

fn record_fault(run: &Run, contact: Result<()>) -> Result<()> {
    let fault = contact.err().map(|error| error.message);
    run.update(|state| Ok(Vec::from_iter((state.remote_fault != fault).then_some(Event::RemoteFault(fault)))))
}

/// Pins the edits that a worker hands in after its attempt was given up. They change no outcome.
fn keep_late_results(repo: &Repo, run: &Run, member: &MemberState, listing: &Listing) -> Result<()> {
    for attempt in member.attempts.iter().filter(|attempt| is_abandoned(attempt)) {
        if let Some(result) = listing.get(&Address::of(member, attempt), Slot::Result) {
            pins::pin(repo, &Site::of(run, member, attempt.number).pin_for("result"), result)?;
        }
    }
    Ok(())
}

/// It was given up with no result from a worker, which may yet be running.
fn is_abandoned(attempt: &Attempt) -> bool {
    attempt.is_remote() && attempt.outcome.is_some() && attempt.work().is_none()
}

/// What there is to record about an attempt that is away. Only a cancel does without a listing.
fn news_of(repo: &Repo, run: &Run, member: &MemberState, listing: Option<&Listing>) -> Result<Vec<Event>> {
    let (address, attempt) = (Address::current(member), member.current());
    let found = |slot| listing.and_then(|listing| listing.get(&address, slot));
    let started = Event::Started { member: member.name().into() };
    let is_past = |since: Option<Timestamp>, length: Duration| {
        since.is_some_and(|since| Timestamp::now().duration_since(since).unsigned_abs() > length)
    };
    let fail = |kind, message: String| Ok(vec![give_up(run, member, kind, message)]);
    if let Some(result) = found(Slot::Result) {
        Ok(vec![started, local::finished(run, member, receive(repo, run, member, result)?)])
    } else if attempt.cancel_asked_at.is_some() {
        let is_over = found(Slot::Claim).is_none() || is_past(attempt.cancel_asked_at, CANCEL_GRACE);
        if is_over { fail(FailureKind::Cancelled, "stopped on request".into()) } else { Ok(Vec::new()) }
    } else if found(Slot::Claim).is_some() && attempt.started_at.is_none() {
        Ok(vec![started])
    } else if let Some(timeout) = member.spec.timeout
        && listing.is_some()
        && is_past(attempt.started_at, timeout.saturating_add(timeout / 10 + TIMEOUT_GRACE))
    {
        fail(FailureKind::Timeout, format!("no result came from its worker within {}", format_duration(timeout)))
    } else {
        Ok(Vec::new())
    }
}

/// The end of an attempt for which no result came. What its launcher printed becomes its log.
pub(super) fn give_up(run: &Run, member: &MemberState, kind: FailureKind, message: String) -> Event {
    let site = Site::current(run, member);
    let _ = std::fs::rename(site.launcher_log(), site.log());
    Event::finished(member.name(), Outcome::failed(kind, message))
}

fn receive(repo: &Repo, run: &Run, member: &MemberState, result: Oid) -> Result<Outcome> {
    let site = Site::current(run, member);
    let start = member.current().assignment.as_ref().map_or(run.snapshot, |assignment| assignment.start);
    private::create_dir(&site.records)?;
    pins::pin(repo, &site.pin_for("result"), result)?;
    let outcome = payload::unpack_result(repo, result, start, &site.log());
    let outcome =
        outcome.unwrap_or_else(|it| Outcome::failed(FailureKind::Lost, format!("its result is unusable: {it}")));
    pins::pin_aside(repo, &site, &outcome.capture)?;
    outcome.work.map_or(Ok(()), |work| pins::shelve(repo, &site, work.commit))?;
    crash::point("result-received");
    Ok(outcome)
}

fn task_pin(run: &Run, member: &MemberState) -> String {
    run.pin(&format!("tasks/{}/{}", member.name(), member.current().number))
}

fn assign_ready(repo: &Repo, run: &Run) -> Result<()> {
    let state = run.state()?;
    for member in schedule::ready(&run.plan, &state).filter(|member| !member.is_manual()) {
        let prepared = Job::prepare(repo, run, &state, member).or_else(|error| {
            let failed = Event::finished(member.name(), Outcome::failed(FailureKind::Setup, error.message));
            record_if_still_waiting(run, member, failed).map(|_| None)
        });
        let Some(job) = prepared? else { continue };
        pins::pin(repo, &task_pin(run, member), payload::pack_task(repo, &job)?)?;
        let assigned = Event::Assigned { member: job.name().into(), assignment: job.assignment(None) };
        record_if_still_waiting(run, member, assigned)?;
    }
    crash::point("tasks-assigned");
    Ok(())
}

/// Pushes the tasks and the stops that the remote lacks.
fn send(repo: &Repo, run: &Run, mailbox: &Mailbox, listing: &Listing) -> Result<()> {
    let (mut refs, mut starts) = (Vec::new(), Vec::new());
    for member in run.state()?.members.iter().filter(|member| member.current().is_remote()) {
        let (address, attempt) = (Address::current(member), member.current());
        let is_unwanted = is_abandoned(attempt) || (attempt.cancel_asked_at.is_some() && !member.is_finished());
        match listing.get(&address, Slot::Task) {
            Some(task) if is_unwanted && listing.get(&address, Slot::Stop).is_none() => {
                refs.push((address.slot(Slot::Stop), task));
            }
            None if !member.is_finished() => {
                refs.extend(repo.reference(&task_pin(run, member))?.map(|task| (address.slot(Slot::Task), task)));
                starts.extend(attempt.assignment.as_ref().map(|assignment| assignment.start));
            }
            _ => {}
        }
    }
    mailbox.upload_large_files(starts.into_iter().unique())?;
    mailbox.post(&refs)
}
