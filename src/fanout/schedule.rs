//! Who starts next. Pure: a function of the plan and the state.

use rustc_hash::FxHashSet;

use crate::plan::Plan;
use crate::run::{Event, FailureKind, MemberState, Outcome, Phase, State};

/// What a waiting member's dependencies allow.
#[derive(Clone, Copy)]
enum Readiness<'a> {
    Ready,
    Blocked,
    /// This dependency has failed its last attempt.
    Doomed(&'a MemberState),
}

fn readiness<'a>(plan: &Plan, state: &'a State, member: &'a MemberState) -> Readiness<'a> {
    let mut readiness = Readiness::Ready;
    for dependency in needed(state, member) {
        match dependency.phase() {
            Phase::Succeeded => {}
            Phase::Failed if !dependency.will_retry(plan) => return Readiness::Doomed(dependency),
            _ => readiness = Readiness::Blocked,
        }
    }
    readiness
}

/// The direct dependencies whose work the member's baseline lacks.
pub fn needed<'a>(state: &'a State, member: &'a MemberState) -> impl Iterator<Item = &'a MemberState> {
    let lacking = member.spec.depends_on.iter().filter(|name| !member.current().order.includes.contains(name));
    lacking.filter_map(|name| Some(&state.members[state.position(name)?]))
}

fn waiting(state: &State) -> impl Iterator<Item = &MemberState> {
    state.members.iter().filter(|member| member.phase() == Phase::Waiting)
}

/// The members that may start now, in plan order.
pub fn ready<'a>(plan: &'a Plan, state: &'a State) -> impl Iterator<Item = &'a MemberState> {
    waiting(state).filter(|member| matches!(readiness(plan, state, member), Readiness::Ready))
}

/// The failure of every member that can never start, directly or through another such member.
pub fn failures(plan: &Plan, state: &State) -> Vec<Event> {
    let direct = |state: &State| -> Vec<Event> {
        let failure = |member: &MemberState| {
            let Readiness::Doomed(dependency) = readiness(plan, state, member) else { return None };
            let message = format!("not started, because {} failed", dependency.name());
            Some(Event::finished(member.name(), Outcome::failed(FailureKind::Dependency, message)))
        };
        waiting(state).filter_map(failure).collect()
    };
    let mut events = direct(state);
    if !events.is_empty() {
        let mut after = state.clone();
        events.iter().for_each(|event| after.apply(jiff::Timestamp::UNIX_EPOCH, event));
        events.extend(failures(plan, &after));
    }
    events
}

/// Whether the member runs, or will start or fail with no help from collect.
pub fn at_work(plan: &Plan, state: &State, member: &MemberState) -> bool {
    let mut seen = FxHashSet::default();
    let mut waiting = match member.phase() {
        Phase::Waiting => vec![member],
        phase => return phase == Phase::Running,
    };
    let mut awaits_retry = false;
    while let Some(next) = waiting.pop() {
        for dependency in needed(state, next).filter(|dependency| seen.insert(dependency.name())) {
            match dependency.phase() {
                Phase::Waiting => waiting.push(dependency),
                Phase::Failed if dependency.will_retry(plan) => awaits_retry = true,
                Phase::Failed => return true,
                Phase::Running | Phase::Succeeded => {}
            }
        }
    }
    !awaits_retry
}

/// Whether a supervisor has anything to do.
pub fn needs_supervisor(plan: &Plan, state: &State) -> bool {
    let can_move = |member| !matches!(readiness(plan, state, member), Readiness::Blocked);
    waiting(state).any(can_move)
        || state.members.iter().any(|member| member.phase() == Phase::Running && !is_with_a_person(member))
}

/// Its worktree is ready, and only `done` or `cancel` ends the attempt.
pub fn is_with_a_person(member: &MemberState) -> bool {
    member.is_manual() && member.current().started_at.is_some() && !member.is_finished()
}
