//! Who starts next. Pure: a function of the plan and the state.

use rustc_hash::FxHashSet;

use crate::plan::Plan;
use crate::store::{Event, FailureKind, MemberState, Outcome, Phase, State};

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
        || state.members.iter().any(|member| member.phase() == Phase::Running && !member.is_with_a_person())
}

#[cfg(test)]
mod tests {
    use bstr::BString;
    use itertools::Itertools;
    use jiff::Timestamp;

    use super::*;
    use crate::error::Result;
    use crate::plan::{Draft, Performer, Project, Scope};
    use crate::store::{Assignment, Order};

    struct NoFiles;

    impl Project for NoFiles {
        fn files(&self) -> &[BString] {
            &[]
        }

        fn sizes(&self, _: &[BString]) -> Result<Vec<u64>> {
            Ok(Vec::new())
        }

        fn imports(&self, _: &[BString]) -> Result<Vec<(BString, BString)>> {
            Ok(Vec::new())
        }
    }

    /// Members depend on earlier ones at random.
    fn context(plan: &Plan, random: &mut fastrand::Rng) -> State {
        let mut state = State::default();
        for n in 0..random.usize(1..9) {
            let mut member =
                plan.extra_member(&format!("m{n}"), Performer::Run("true".into()), String::new(), Scope::of_files([]));
            member.depends_on = (0..n).filter(|_| random.u8(..3) == 0).map(|other| format!("m{other}")).collect();
            state.apply(Timestamp::UNIX_EPOCH, &Event::member_added(member));
        }
        state
    }

    /// One thing that a supervisor or a member could do next, if there is any.
    fn step(plan: &Plan, state: &State, random: &mut fastrand::Rng) -> Option<Vec<Event>> {
        let start = |member: &MemberState| {
            assert!(needed(state, member).all(|dependency| dependency.phase() == Phase::Succeeded));
            let start = "0".repeat(40).parse().unwrap();
            let assignment =
                Assignment { start, built_on: vec![], worktree: None, task_id: "".into(), agent_id: "".into() };
            vec![Event::Assigned { member: member.name().into(), assignment }]
        };
        let mut steps = ready(plan, state).map(start).collect_vec();
        for member in state.members.iter().filter(|member| member.phase() == Phase::Running) {
            let kind = [None, None, Some(FailureKind::Exit), Some(FailureKind::Setup)][random.usize(..4)];
            steps.push(vec![Event::finished(
                member.name(),
                kind.map(|kind| Outcome::failed(kind, "")).unwrap_or_default(),
            )]);
        }
        steps.extend(Some(failures(plan, state)).filter(|events| !events.is_empty()));
        random.choice(steps)
    }

    #[test]
    fn a_round_is_over_just_when_nothing_can_move_and_the_last_leaves_nobody_waiting() {
        let draft = Draft::read("plan", &b"members: [{name: a, run: 'true'}]"[..]).unwrap();
        let plan = draft.check(&NoFiles).unwrap().plan;
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut state = context(&plan, &mut random);
            loop {
                let next = step(&plan, &state, &mut random);
                assert_eq!(needs_supervisor(&plan, &state), next.is_some(), "seed {seed}");
                assert_eq!(state.members.iter().any(|it| at_work(&plan, &state, it)), next.is_some(), "seed {seed}");
                let retry =
                    |member: &MemberState| Event::Queued { member: member.name().into(), order: Order::default() };
                let events =
                    next.unwrap_or_else(|| state.members.iter().filter(|it| it.will_retry(&plan)).map(retry).collect());
                if events.is_empty() {
                    break;
                }
                events.iter().for_each(|event| state.apply(Timestamp::UNIX_EPOCH, event));
            }
            assert!(
                state.members.iter().all(|member| member.is_finished() && member.started_attempts() <= 3),
                "seed {seed}"
            );
        }
    }
}
