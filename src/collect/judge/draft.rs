//! Who is kept and who is held: first by the findings, and then by `verify`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::candidates::Candidates;
use super::test_checkout::{TestCheckout, VerifyResult};
use super::verify_runner::VerifyRunner;
use crate::collect::Observer;
use crate::collect::blame::{self, Blame, Blamed};
use crate::collect::hold::{self, Reason, Split};
use crate::collect::order::Members;
use crate::conflict::{Finding, Kind, listed};
use crate::error::Result;
use crate::git::quote_for_terminal;
use crate::store::{HoldReason, Standing, State, Verification};
use crate::text::some_of;

/// A judgement before its commits are written.
#[derive(Default)]
pub struct Draft {
    pub kept: Members,
    pub held: BTreeMap<usize, HoldReason>,
    /// The `verify` and `stale` findings. The candidates know the others.
    pub findings: Vec<Finding>,
    pub verify: Option<Verification>,
}

pub fn decide<'b>(
    candidates: &mut Candidates<'b>,
    checkout: &mut TestCheckout<'b>,
    observer: &mut dyn Observer,
    members: &Members,
) -> Result<Draft> {
    let order = candidates.order.clone();
    let split = hold::decide(&order, members, candidates)?;
    let changes_nothing = candidates.tree(&split.kept)? == candidates.tree(&Members::new())?;
    let (run, state) = (candidates.run, candidates.state);
    let command = match &run.plan.verify {
        Some(command) if !changes_nothing => command,
        _ => return Ok(Draft::of(candidates, split)),
    };
    let mut runner = VerifyRunner::new(candidates, checkout, observer, command);
    let mut bisection = blame::bisect(&order, members, suspects(state, &split.kept), state.ledger.flaky, &mut runner)?;
    // With a failing base there is no search. If the result passed but rewrote files, all of it is held as `stale`,
    // which the user can accept.
    let kept = &bisection.split.kept;
    if bisection.base_fails && matches!(runner.failure(kept), Some(VerifyResult::Stale(_))) {
        let blame = Blame { culprits: kept.clone(), failing: kept.clone() };
        bisection.blamed.extend(kept.iter().map(|&member| (member, blame.clone())));
        (bisection.base_fails, bisection.split) = (false, Split::default());
    }
    let mut record = Verification { flaky: bisection.flaky, undecided: bisection.undecided, ..Verification::default() };
    if bisection.base_fails {
        record.base_failure = runner.failure(&Members::new()).map(VerifyResult::output);
    } else if !bisection.undecided && !bisection.split.kept.is_empty() {
        record.passed = Some(runner.candidates.tree(&bisection.split.kept)?);
    }
    let draft = Draft::with_blame(&mut runner, members, &bisection.blamed)?;
    (record.runs, record.duration_ms) = (checkout.runs, checkout.spent.as_millis() as u64);
    Ok(Draft { verify: Some(record), ..draft })
}

impl Draft {
    fn of(candidates: &Candidates, split: Split) -> Self {
        let why = |reason| match reason {
            Reason::Fault(fault) => HoldReason::Finding { finding: fault.id },
            Reason::Needs(member) => HoldReason::Dependency { member: candidates.name(member).to_owned() },
        };
        let held = split.held.into_iter().map(|(member, reason)| (member, why(reason))).collect();
        Self { kept: split.kept, held, ..Self::default() }
    }

    /// Holds the blamed members too, unless their finding was accepted for the very attempt.
    fn with_blame(runner: &mut VerifyRunner, members: &Members, blamed: &Blamed) -> Result<Self> {
        let state = runner.candidates.state;
        let (mut findings, mut held) = (Vec::new(), BTreeMap::new());
        for (&member, blame) in blamed {
            let failure = runner.failure(&blame.failing);
            let finding = verify_finding(state, &blame.culprits, failure);
            if !state.ledger.accepted_holds.contains(&(state.members[member].attempt_id(), finding.id.clone())) {
                let (id, output) = (finding.id.clone(), failure.map(VerifyResult::output).unwrap_or_default());
                let why = match finding.kind {
                    Kind::Stale => HoldReason::Finding { finding: id },
                    _ => HoldReason::Verify { finding: id, output },
                };
                held.insert(member, why);
            }
            findings.push(finding);
        }
        let rest = members - &held.keys().copied().collect();
        let split = hold::decide(&runner.candidates.order.clone(), &rest, runner)?;
        let mut draft = Self { findings, ..Self::of(runner.candidates, split) };
        draft.held.append(&mut held);
        draft.name_fixers(runner, members)?;
        Ok(draft)
    }

    /// A member that `fix` added is held only as a dependent of those that it was to mend. If `verify` still fails
    /// with all of them, the fix is what failed, so it gets the finding.
    fn name_fixers(&mut self, runner: &mut VerifyRunner, members: &Members) -> Result<()> {
        let whole = hold::decide(&runner.candidates.order.clone(), members, runner)?.kept;
        let Some(failure @ (VerifyResult::Failed(_) | VerifyResult::TimedOut(_))) = runner.failure(&whole) else {
            return Ok(());
        };
        for (&member, why) in &mut self.held {
            let name = runner.candidates.name(member);
            let is_fixer = runner.candidates.run.plan.member(name).is_none();
            if is_fixer && whole.contains(&member) && matches!(why, HoldReason::Dependency { .. }) {
                let message = format!("verify still fails with the work of {name}");
                let finding = Finding::new(Kind::Verify, "", vec![name.into()], message);
                *why = HoldReason::Verify { finding: finding.id.clone(), output: failure.output() };
                self.findings.push(finding);
            }
        }
        Ok(())
    }
}

/// The members that `verify` was found to fail with before, and that have not changed since.
fn suspects(state: &State, members: &Members) -> Blamed {
    let blame = |member: usize| {
        let Standing::Held(why, judgement) = state.ledger.standing(&state.members[member]) else { return None };
        let finding = judgement.finding(why.finding()?).filter(|finding| finding.kind.is_from_verify())?;
        let culprits = finding.modified_by.iter().filter_map(|name| state.position(name)).collect();
        Some((member, Blame { culprits, failing: members.clone() }))
    };
    members.iter().copied().filter_map(blame).collect()
}

fn verify_finding(state: &State, culprits: &Members, failure: Option<&VerifyResult>) -> Finding {
    let names = culprits.iter().map(|&member| state.members[member].name().to_owned()).collect_vec();
    if let Some(VerifyResult::Stale(files)) = failure {
        let (who, which) = (listed(&names), some_of(files.iter().map(|file| quote_for_terminal(file))));
        let message =
            format!("with the work of {who}, setup or verify rewrites {which}, so what passed is not what would land");
        return Finding::new(Kind::Stale, files[0].clone(), names, message)
            .help("write or commit the new version as part of the work");
    }
    let message = match &names[..] {
        [name] => format!("verify fails with {name} and passes without it"),
        names => format!("verify fails with {} together, and passes without one of them", names.join(" and ")),
    };
    Finding::new(Kind::Verify, "", names, message)
}
