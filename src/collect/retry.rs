//! Further attempts, on the checked result of the others' work.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Observer;
use super::explain::what_went_wrong;
use super::order::{DependencyOrder, Members};
use super::selection::Selection;
use super::session::Session;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::store::{Event, FailureKind, MemberState, Order, Phase, Run, Standing, State};
use crate::{fanout, worktree};

#[derive(Clone, Copy, PartialEq)]
pub enum PlanState {
    Unchanged,
    /// The new plan alone may have freed the held members, so having nothing to retry is no error.
    Reloaded,
}

/// Starts the failed or held members among `keys` again; all of them if there are no keys.
pub fn retry(repo: &Repo, run: &Run, keys: &[String], plan: PlanState, observer: &mut dyn Observer) -> Result<State> {
    let mut session = Session::open_unended(repo, run, observer)?;
    let reloaded = plan == PlanState::Reloaded;
    // An unknown name is refused before anything is judged.
    session.state.select(keys)?;
    session.catch_up()?;
    let state = &session.state;
    let named = state.select(keys)?;
    // A split member's name stands for those of its shards that need it.
    let asked_for = |member: &MemberState| keys.iter().any(|key| key == member.name() || *key == member.message_id);
    if let Some(member) = named.iter().find(|member| !reloaded && asked_for(member) && !can_retry(state, member)) {
        return Err(cannot_retry(state, member));
    }
    let retriable = named.iter().filter(|member| can_retry(state, member));
    let mut members: Members = retriable.filter_map(|member| state.position(member.name())).collect();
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

impl Session<'_> {
    /// Judges work that no judgement has seen on the base as it is now, so that a baseline can be taken.
    pub fn catch_up(&mut self) -> Result<()> {
        let (state, onto) = (&self.state, self.target()?.onto);
        let unjudged = |member| matches!(state.ledger.standing(member), Standing::Unjudged);
        let is_new = state.members.iter().any(|member| member.phase() == Phase::Succeeded && unjudged(member));
        if is_new || state.ledger.waiting().is_some_and(|waiting| waiting.onto != onto) {
            self.judge(&Selection::new(state, state.everyone(), self.run.plan.collect.require_all))?;
        }
        Ok(())
    }

    /// Another attempt resets the member's branch, which must not happen under anyone's feet.
    pub fn require_free_branch(&self, member: &MemberState) -> Result<()> {
        let branch = self.run.branch(member.name());
        match worktree::holder_of(self.repo, &branch, &self.run.worktrees.join(member.name()))? {
            Some(holder) => Err(Error::refused(format!("{branch} is checked out in {}", holder.display()))
                .hint("switch to another branch there; what you have committed on it is part of its work")),
            None => Ok(()),
        }
    }

    pub fn requeue(&mut self, members: &Members) -> Result<()> {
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

    pub fn order_for(&self, member: &MemberState) -> Result<Order> {
        Ok(Order { reason: what_went_wrong(&self.state, member), ..self.baseline()? })
    }
}

pub fn can_retry(state: &State, member: &MemberState) -> bool {
    member.phase() == Phase::Failed || matches!(state.ledger.standing(member), Standing::Held(..))
}

pub fn cannot_retry(state: &State, member: &MemberState) -> Error {
    let (name, standing) = (member.name(), state.ledger.standing(member));
    let (how, hint) = match standing {
        Standing::Landed => ("it has landed", "`git teams undo` takes the last landing back".to_owned()),
        Standing::Merged => ("it is in the result that waits", "`git teams land` lands it".to_owned()),
        _ => ("it has not finished", format!("`git teams cancel {name}` stops it")),
    };
    Error::refused(format!("{name} has not failed and is not held: {how}")).hint(hint)
}

/// The members that failed without starting because of one of these.
fn never_started_for(state: &State, members: &Members) -> Members {
    let order = DependencyOrder::of(state, &BTreeMap::new());
    let stranded =
        |&at: &usize| state.members[at].failure().is_some_and(|failure| failure.kind == FailureKind::Dependency);
    (0..state.members.len()).filter(stranded).filter(|&at| !order.needs(at).is_disjoint(members)).collect()
}
