//! Hands a failed or held member's worktree to a person.

use itertools::Itertools;
use serde::Serialize;

use super::Observer;
use super::order::DependencyOrder;
use super::retry::{can_retry, cannot_retry};
use super::session::Session;
use crate::error::{Error, Result};
use crate::fanout;
use crate::git::{Repo, quote};
use crate::store::{Event, MemberState, Order, Phase, Run, Standing, State};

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
        let order =
            Order { resolve: true, builds_on: held_rivals(&session.state, member), ..session.order_for(member)? };
        session.submit(vec![Event::Queued { member: name.clone(), order }])?;
    }
    drop(session);
    let state = fanout::wait(repo, run, None, |state| {
        let ready =
            |member: &MemberState| member.current().started_at.is_some() || !fanout::at_work(&run.plan, state, member);
        state.member(&name).is_ok_and(ready)
    })?;
    resolving(repo, state.member(&name)?)
}

/// The members whose lines conflict with this one's and that cannot land without it, so that no baseline has them.
fn held_rivals(state: &State, member: &MemberState) -> Vec<String> {
    let Standing::Held(why, judgement) = state.ledger.standing(member) else { return Vec::new() };
    let order = DependencyOrder::of(state, &Default::default());
    let needs_it = |name: &str| {
        state
            .position(name)
            .zip(state.position(member.name()))
            .is_some_and(|(other, own)| order.needs(other).contains(&own))
    };
    let reasons = judgement.findings_about(member.name()).filter(|finding| why.finding() == Some(&finding.id));
    let conflicts = reasons
        .filter(|finding| finding.kind.is_textual() && !finding.waiting.iter().any(|name| name == member.name()));
    let rivals = conflicts.flat_map(|finding| {
        let places = finding.locations.iter().filter(|place| place.file == finding.file);
        places.map(|place| place.member.clone()).filter(|name| finding.waiting.contains(name))
    });
    rivals.filter(|name| !needs_it(name)).unique().collect()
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
