//! One judgement: merge, check, verify, write the result's commits, and record it.

pub mod candidates;
mod commits;
pub mod test_checkout;
mod verify_runner;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use self::candidates::{Candidates, awaits_landing, branch_at};
use self::test_checkout::{TestCheckout, VerifyResult};
use self::verify_runner::VerifyRunner;
use super::Observer;
use super::blame::{self, Blame, Blamed};
use super::hold::{self, Reason, Split};
use super::order::MemberSet;
use super::presence::missing_from;
use super::session::{Session, pin};
use crate::conflict::{Analysis, Finding, Kind, Severity, listed};
use crate::error::Result;
use crate::git::{Oid, quote_for_terminal};
use crate::store::State;
use crate::store::ledger::{
    AttemptId, CollectEvent, CommandOutput, Held, HoldReason, Judgement, Standing, Verification,
};
use crate::text::some_of;
use crate::{crash, fanout};

/// What a judgement is asked about.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Those that have landed, failed or not finished are passed over.
    pub members: MemberSet,
    /// The members without which nothing may land.
    pub required: Vec<String>,
    /// The members that the reviewer refused, with the reasons.
    pub vetoes: BTreeMap<usize, String>,
}

impl Selection {
    pub fn new(state: &State, members: MemberSet, require_all: bool) -> Self {
        let required = members.iter().filter(|_| require_all).map(|&at| state.members[at].name().to_owned()).collect();
        Self { members, required, vetoes: BTreeMap::new() }
    }

    /// The attempts that a judgement would be about.
    pub fn entries<'a>(&'a self, state: &'a State) -> impl Iterator<Item = AttemptId> + 'a {
        let members = self.members.iter().map(|&at| &state.members[at]);
        members.filter(|member| awaits_landing(state, member)).map(AttemptId::of)
    }
}

/// A decision about everyone on the bench.
#[derive(Default)]
struct Draft {
    kept: MemberSet,
    held: BTreeMap<usize, HoldReason>,
    /// The `verify` and `stale` findings. The bench knows the others.
    findings: Vec<Finding>,
    verify: Option<Verification>,
}

impl Session<'_> {
    /// Judges the docket against the base as it is now.
    pub fn judge(&mut self, selection: &Selection) -> Result<()> {
        let (repo, run, state, onto) = (self.repo, self.run, &self.state, self.target()?.onto);
        let mut candidates = Candidates::new(repo, run, state, onto, &selection.members)?;
        let (draft, findings, merged) = TestCheckout::with(repo, run, state, onto, |checkout| {
            let mut refused = refused(&candidates, checkout, selection)?;
            let members = &candidates.members() - &refused.keys().copied().collect();
            let mut draft = decide(&mut candidates, checkout, self.observer, &members)?;
            draft.held.append(&mut refused);
            let findings = findings(&mut candidates, &draft)?;
            let merged = commits::write(&mut candidates, checkout, &draft.kept, &findings)?;
            Ok((draft, findings, merged))
        })?;
        let result = (!merged.is_empty()).then(|| candidates.analysis(&draft.kept).cloned()).transpose()?;
        let entry = |member: usize| AttemptId::of(&state.members[member]);
        let judgement = Judgement {
            onto,
            stale: self.is_stale(onto),
            tree: result.as_ref().map(|result| result.tree),
            notes: result.as_ref().map_or(Ok(Vec::new()), |result| notes(&candidates, &draft.kept, result.tree))?,
            line_checked: result.map(|result| result.line_checked).unwrap_or_default(),
            merged,
            held: draft.held.into_iter().map(|(member, why)| Held { entry: entry(member), why }).collect(),
            findings,
            verify: draft.verify,
            required: selection.required.clone(),
            onto_branch: Some(branch_at(repo, run, onto).clone()),
        };
        crash::point("collect-merged");
        if let Some(result) = judgement.result() {
            pin(self.repo, self.run, result)?;
        }
        self.point_result_branch(judgement.result())?;
        crash::point("collect-result-kept");
        self.record(CollectEvent::Judged(Arc::new(judgement)))
    }

    /// Whether the latest judgement was about just this work on just this base.
    pub fn has_judged(&self, selection: &Selection) -> Result<bool> {
        let onto = self.target()?.onto;
        let latest = self.state.ledger.latest.as_ref().filter(|latest| latest.onto == onto);
        Ok(latest.is_some_and(|latest| latest.entries().cloned().counts() == selection.entries(&self.state).counts()))
    }

    fn is_stale(&self, onto: Oid) -> bool {
        let mut expected = self.run.snapshot;
        for landing in self.state.ledger.landings.iter() {
            expected = landing.result().filter(|_| landing.onto == expected).unwrap_or(expected);
        }
        onto != expected
    }
}

/// The members that are held whatever the others do: by the reviewer, or by the commit-msg hook.
fn refused(
    candidates: &Candidates,
    checkout: &mut TestCheckout,
    selection: &Selection,
) -> Result<BTreeMap<usize, HoldReason>> {
    let mut refused = BTreeMap::new();
    for member in candidates.members().into_iter().filter(|&member| !candidates.side(member).changes.is_empty()) {
        refused.extend(
            commits::message_for(candidates, checkout, member, "")?
                .err()
                .map(|output| (member, HoldReason::Message { output })),
        );
    }
    refused.extend(selection.vetoes.iter().map(|(&member, why)| (member, HoldReason::Veto { message: why.clone() })));
    Ok(refused)
}

fn decide<'b>(
    candidates: &mut Candidates<'b>,
    checkout: &mut TestCheckout<'b>,
    observer: &mut dyn Observer,
    members: &MemberSet,
) -> Result<Draft> {
    let dependencies = candidates.dependencies.clone();
    let split = hold::decide(&dependencies, members, candidates)?;
    let changes_nothing = candidates.tree(&split.kept)? == candidates.tree(&MemberSet::new())?;
    let (run, state) = (candidates.run, candidates.state);
    let Some(command) = run.plan.verify.as_deref().filter(|_| !changes_nothing) else {
        return Ok(Draft::of(candidates, split));
    };
    let mut runner = VerifyRunner::new(candidates, checkout, observer, command);
    let mut outcome =
        blame::bisect(&dependencies, members, suspects(state, &split.kept), state.ledger.flaky, &mut runner)?;
    // A failing base rules out a search, but not the user's word on files that are merely rewritten.
    let kept = &outcome.split.kept;
    if outcome.base_fails && matches!(runner.failure(kept), Some(VerifyResult::Stale(_))) {
        outcome
            .blamed
            .extend(kept.iter().map(|&member| (member, Blame { culprits: kept.clone(), failing: kept.clone() })));
        (outcome.base_fails, outcome.split) = (false, Split::default());
    }
    let mut record = Verification { flaky: outcome.flaky, undecided: outcome.undecided, ..Verification::default() };
    if outcome.base_fails {
        record.base_failure = runner.failure(&MemberSet::new()).map(output_of);
    } else if !outcome.undecided && !outcome.split.kept.is_empty() {
        record.passed = Some(runner.candidates.tree(&outcome.split.kept)?);
    }
    let draft = Draft::with_blame(&mut runner, members, &outcome.blamed)?;
    Ok(Draft {
        verify: Some(Verification { runs: checkout.runs, duration_ms: checkout.spent.as_millis() as u64, ..record }),
        ..draft
    })
}

fn output_of(failure: &VerifyResult) -> CommandOutput {
    match failure {
        VerifyResult::Failed(output) | VerifyResult::TimedOut(output) => output.clone(),
        VerifyResult::Passed | VerifyResult::Stale(_) => CommandOutput::default(),
    }
}

/// What is worth knowing about a result, and is no finding.
fn notes(candidates: &Candidates, kept: &MemberSet, tree: Oid) -> Result<Vec<String>> {
    let Candidates { repo, run, state, onto, .. } = *candidates;
    let mut notes = Vec::new();
    if state.ledger.landings.is_empty() && *branch_at(repo, run, onto) != run.base {
        notes.extend(fanout::note_on_existing_target(
            repo,
            &run.base,
            &run.target,
            repo.resolve(&run.base).unwrap_or(run.snapshot),
        )?);
    }
    for (&carried, &carrier) in candidates.carriers.iter().filter(|(_, carrier)| kept.contains(carrier)) {
        let mut dropped = missing_from(repo, state.members[carried].work().expect("it awaits landing"), tree)?;
        dropped.retain(|change| change.new == change.old);
        if !dropped.is_empty() {
            let (files, name) =
                (some_of(dropped.iter().map(|change| quote_for_terminal(&change.path))), candidates.name(carried));
            notes.push(format!(
                "{} left out what {name} did to {files}; that stays on {}",
                candidates.name(carrier),
                run.branch(name)
            ));
        }
    }
    Ok(notes)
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
    fn with_blame(runner: &mut VerifyRunner, members: &MemberSet, blamed: &Blamed) -> Result<Self> {
        let state = runner.candidates.state;
        let (mut findings, mut held) = (Vec::new(), BTreeMap::new());
        for (&member, blame) in blamed {
            let failure = runner.failure(&blame.failing);
            let finding = verify_finding(state, &blame.culprits, failure);
            if !state.ledger.accepted_holds.contains(&(AttemptId::of(&state.members[member]), finding.id.clone())) {
                let why = match finding.kind {
                    Kind::Stale => HoldReason::Finding { finding: finding.id.clone() },
                    _ => HoldReason::Verify {
                        finding: finding.id.clone(),
                        output: failure.map(output_of).unwrap_or_default(),
                    },
                };
                held.insert(member, why);
            }
            findings.push(finding);
        }
        let rest = members - &held.keys().copied().collect();
        let split = hold::decide(&runner.candidates.dependencies.clone(), &rest, runner)?;
        let mut draft = Self { findings, ..Self::of(runner.candidates, split) };
        draft.held.append(&mut held);
        draft.name_fixers(runner, members)?;
        Ok(draft)
    }

    /// A member that `fix` added waits for those that it was to mend. If all of them together fail, it is the one to
    /// look at.
    fn name_fixers(&mut self, runner: &mut VerifyRunner, members: &MemberSet) -> Result<()> {
        let whole = hold::decide(&runner.candidates.dependencies.clone(), members, runner)?.kept;
        let Some(failure @ (VerifyResult::Failed(_) | VerifyResult::TimedOut(_))) = runner.failure(&whole) else {
            return Ok(());
        };
        for (&member, why) in self
            .held
            .iter_mut()
            .filter(|(member, why)| whole.contains(member) && matches!(why, HoldReason::Dependency { .. }))
        {
            let name = runner.candidates.name(member);
            if runner.candidates.run.plan.member(name).is_none() {
                let finding = Finding::new(
                    Kind::Verify,
                    "",
                    vec![name.into()],
                    format!("verify still fails with the work of {name}"),
                );
                *why = HoldReason::Verify { finding: finding.id.clone(), output: output_of(failure) };
                self.findings.push(finding);
            }
        }
        Ok(())
    }
}

/// The members that `verify` was found to fail with before, and that have not changed since.
fn suspects(state: &State, members: &MemberSet) -> Blamed {
    let blame = |member: usize| {
        let Standing::Held(why, judgement) = state.ledger.standing(&state.members[member]) else { return None };
        let finding = judgement.finding(why.finding()?).filter(|finding| finding.kind.is_from_verify())?;
        let culprits = finding.modified_by.iter().filter_map(|name| state.position(name)).collect();
        Some((member, Blame { culprits, failing: members.clone() }))
    };
    members.iter().copied().filter_map(blame).collect()
}

fn verify_finding(state: &State, culprits: &MemberSet, failure: Option<&VerifyResult>) -> Finding {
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

/// Everything about the result, and what was found about held members in the checks that held one.
fn findings(candidates: &mut Candidates, draft: &Draft) -> Result<Vec<Finding>> {
    let mut findings = draft.findings.clone();
    if !draft.kept.is_empty() {
        findings.extend(candidates.analysis(&draft.kept)?.findings.iter().cloned());
    }
    let reasons: HashSet<_> = draft.held.values().filter_map(HoldReason::finding).collect();
    let Some(first) = candidates.analyses().next() else { return Ok(findings) };
    let at_first: HashSet<_> = first.findings.iter().map(|finding| &finding.id).collect();
    let held_one = |analysis: &&Analysis| analysis.findings.iter().any(|finding| reasons.contains(finding.id.as_str()));
    for finding in [first].into_iter().chain(candidates.analyses().filter(held_one)).flat_map(|it| &it.findings) {
        if candidates.involved(finding).is_subset(&draft.kept) {
            continue;
        }
        let mut finding = finding.clone();
        if first.merged_all() && !at_first.contains(&finding.id) && finding.severity > Severity::Note {
            finding.help.get_or_insert("it arises only once others are held: their work mends it".into());
        }
        findings.push(finding);
    }
    Ok(findings.into_iter().unique_by(|finding| finding.id.clone()).collect())
}
