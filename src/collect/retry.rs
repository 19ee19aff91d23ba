//! Further attempts, on the checked result of the others' work.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::Observer;
use super::judge::Selection;
use super::order::{DependencyOrder, MemberSet};
use super::session::Session;
use crate::conflict::{Finding, Severity};
use crate::error::{Error, Result};
use crate::git::{Repo, quote};
use crate::store::ledger::{HoldReason, Standing, findings_about};
use crate::store::{Event, FailureKind, MemberState, Order, Phase, Run, State};
use crate::{fanout, worktree};

/// Starts the failed or held members among `keys` again; all of them if there are no keys. If the plan was just
/// `reloaded`, that alone may have freed them.
pub fn retry(repo: &Repo, run: &Run, keys: &[String], reloaded: bool, observer: &mut dyn Observer) -> Result<State> {
    let mut session = Session::open_unended(repo, run, observer)?;
    session.state.select(keys)?;
    session.catch_up()?;
    let state = &session.state;
    let named = state.select(keys)?;
    // A split member's name stands for those of its shards that need it.
    let asked_for = |member: &MemberState| keys.iter().any(|key| key == member.name() || *key == member.message_id);
    if let Some(member) = named.iter().find(|member| !reloaded && asked_for(member) && !can_retry(state, member)) {
        return Err(cannot_retry(state, member));
    }
    let mut members: MemberSet = named
        .iter()
        .filter(|member| can_retry(state, member))
        .filter_map(|member| state.position(member.name()))
        .collect();
    if members.is_empty() {
        let nothing = || Error::refused("no member has failed or is held, so there is nothing to retry");
        return reloaded.then_some(session.state).ok_or_else(nothing);
    }
    members.extend(never_started_for(state, &members));
    members.iter().try_for_each(|&at| session.require_free_branch(&state.members[at]))?;
    session.requeue(&members)?;
    Ok(session.state)
}

/// Takes up the edits to the run's plan file, and returns the run with that plan.
pub fn reload(repo: &Repo, run: &Run, observer: &mut dyn Observer) -> Result<Run> {
    let mut session = Session::open_unended(repo, run, observer)?;
    let events = fanout::reload(repo, run, &session.state)?;
    session.submit(events)?;
    Ok(run.reloaded()?.unwrap_or_else(|| run.clone()))
}

/// A member's worktree in a person's hands.
#[derive(Debug, Serialize)]
pub struct Resolving {
    pub member: String,
    pub worktree: String,
    /// The files in which its edits conflict with the baseline.
    pub conflicted: Vec<String>,
    /// Why it had failed or was held.
    pub reason: String,
}

/// Gives a person a failed or held member's work, merged with the baseline. Returns once its worktree is ready.
pub fn resolve(repo: &Repo, run: &Run, key: &str, observer: &mut dyn Observer) -> Result<Resolving> {
    let mut session = Session::open_unended(repo, run, observer)?;
    let member = session.state.member(key)?;
    let name = member.name().to_owned();
    if member.is_finished() || !member.current().order.resolve {
        session.catch_up()?;
        let member = session.state.member(&name)?;
        if !can_retry(&session.state, member) {
            return Err(cannot_retry(&session.state, member));
        }
        session.require_free_branch(member)?;
        let order = Order { resolve: true, ..session.order_for(member)? };
        session.submit(vec![Event::Queued { member: name.clone(), order }])?;
    }
    drop(session);
    let state = fanout::wait(repo, run, None, |state| {
        let ready =
            |member: &MemberState| member.current().started_at.is_some() || !fanout::at_work(run, state, member);
        state.member(&name).is_ok_and(ready)
    })?;
    resolving(repo, state.member(&name)?)
}

fn resolving(repo: &Repo, member: &MemberState) -> Result<Resolving> {
    let (name, attempt) = (member.name().to_owned(), member.current());
    let (Phase::Running, Some(assignment), Some(path)) = (member.phase(), &attempt.assignment, &member.worktree) else {
        let why = member.failure().map_or("a member that it depends on has not finished", |failure| &failure.message);
        return Err(Error::failed(format!("the worktree of {name} is not ready: {why}")));
    };
    let mut conflicted = Vec::new();
    if let Some(work) = member.last_work() {
        let merge =
            repo.merge_trees(repo.tree_of(work.start)?, repo.tree_of(assignment.start)?, work.tree, ["", ""])?;
        conflicted.extend(merge.conflicts.iter().map(|conflict| quote(&conflict.path).into_owned()).unique());
    }
    let reason = attempt.order.reason.clone().unwrap_or_default();
    Ok(Resolving { member: name, worktree: path.display().to_string(), conflicted, reason })
}

impl Session<'_> {
    /// Judges work that no judgement has seen on the base as it is now, so that a baseline can be taken.
    pub fn catch_up(&mut self) -> Result<()> {
        let (state, onto) = (&self.state, self.target()?.onto);
        let unjudged = |member| matches!(state.ledger.standing(member), Standing::Unjudged);
        let is_new = state.members.iter().any(|member| member.phase() == Phase::Succeeded && unjudged(member));
        if is_new || state.ledger.waiting().is_some_and(|waiting| waiting.onto != onto) {
            self.judge(&Selection::new(state, (0..state.members.len()).collect(), self.run.plan.collect.require_all))?;
        }
        Ok(())
    }

    /// Another attempt resets the member's branch, which must not happen under anyone's feet.
    fn require_free_branch(&self, member: &MemberState) -> Result<()> {
        let branch = self.run.branch(member.name());
        match worktree::holder_of(self.repo, &branch, &self.run.worktrees.join(member.name()))? {
            Some(holder) => Err(Error::refused(format!("{branch} is checked out in {}", holder.display()))
                .hint("switch to another branch there; what you have committed on it is part of its work")),
            None => Ok(()),
        }
    }

    pub fn requeue(&mut self, members: &MemberSet) -> Result<()> {
        let members = members.iter().map(|&at| &self.state.members[at]).collect_vec();
        let queued = |member: &&MemberState| {
            Ok(Event::Queued { member: member.name().to_owned(), order: self.order_for(member)? })
        };
        let events = members.iter().map(queued).collect::<Result<_>>()?;
        let names = members.iter().map(|member| member.name()).join(", ");
        self.step(format_args!("retrying {names}"));
        self.submit(events)
    }

    /// An order to start from the waiting result, or from the base if none waits.
    pub fn baseline(&self) -> Result<Order> {
        let ledger = &self.state.ledger;
        let baseline = match ledger.waiting() {
            Some(waiting) => waiting.result(),
            None => Some(self.target()?.onto),
        };
        let merged = ledger.landings.iter().chain(ledger.waiting()).flat_map(|judgement| &judgement.merged);
        Ok(Order { baseline, includes: merged.map(|merged| merged.entry.member.clone()).collect(), ..Order::default() })
    }

    fn order_for(&self, member: &MemberState) -> Result<Order> {
        Ok(Order { reason: what_went_wrong(&self.state, member), ..self.baseline()? })
    }
}

fn can_retry(state: &State, member: &MemberState) -> bool {
    member.phase() == Phase::Failed || matches!(state.ledger.standing(member), Standing::Held(..))
}

fn cannot_retry(state: &State, member: &MemberState) -> Error {
    let (name, standing) = (member.name(), state.ledger.standing(member));
    let (how, hint) = match standing {
        Standing::Landed => ("it has landed", "`git teams undo` takes the last landing back".to_owned()),
        Standing::Merged => ("it is in the result that waits", "`git teams land` lands it".to_owned()),
        _ => ("it has not finished", format!("`git teams cancel {name}` stops it")),
    };
    Error::refused(format!("{name} has not failed and is not held: {how}")).hint(hint)
}

/// The members that failed without starting because of one of these.
fn never_started_for(state: &State, members: &MemberSet) -> MemberSet {
    let dependencies = DependencyOrder::of(state, &BTreeMap::new());
    let stranded =
        |&at: &usize| state.members[at].failure().is_some_and(|failure| failure.kind == FailureKind::Dependency);
    (0..state.members.len()).filter(stranded).filter(|&at| !dependencies.needs(at).is_disjoint(members)).collect()
}

/// Why a member failed or is held, for its next brief.
fn what_went_wrong(state: &State, member: &MemberState) -> Option<String> {
    if let Some(failure) = member.failure() {
        return (member.started_attempts() > 0)
            .then(|| format!("It failed ({}): {}", failure.kind.name(), failure.message));
    }
    let Standing::Held(why, judgement) = state.ledger.standing(member) else { return None };
    let findings = findings_about(judgement, member.name());
    let serious = findings.filter(|finding| finding.severity > Severity::Note || why.finding() == Some(&finding.id));
    Some(format!("It was held back from landing.\n{}{}", describe(serious), remark(why)))
}

/// What there is to say about a hold besides its findings.
pub fn remark(why: &HoldReason) -> String {
    match why {
        HoldReason::Finding { .. } => String::new(),
        HoldReason::Verify { output, .. } => format!("The end of what verify printed:\n{}\n", output.tail),
        HoldReason::Dependency { member } => format!("It depends on {member}, which did not land.\n"),
        HoldReason::Message { output } => {
            format!("The commit-msg hook refused its commit's message:\n{}\n", output.tail)
        }
        HoldReason::Veto { message } => format!("The reviewer refused it: {message}\n"),
    }
}

/// Findings as plain text, for a brief.
pub fn describe<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut text = String::new();
    for finding in findings {
        let file = if finding.file.is_empty() { String::new() } else { format!(" in {}", quote(&finding.file)) };
        text += &format!("- {}{file}: {}\n", finding.kind.name(), finding.message);
        for at in &finding.locations {
            text += &format!("  - {}:{} ({}) {}\n", quote(&at.file), at.line, at.member, at.label);
        }
    }
    text
}
