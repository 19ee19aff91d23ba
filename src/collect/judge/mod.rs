//! One judgement: merge, check, verify, write the result's commits, and record it.

pub mod candidates;
mod commits;
pub mod test_checkout;
mod verify_runner;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use self::candidates::{Bench, awaits_landing, branch_at};
use self::test_checkout::{Showing, Trial};
use self::verify_runner::Rig;
use super::Observer;
use super::blame::{self, Blame, Blamed};
use super::hold::{self, Reason, Verdict};
use super::order::Set;
use super::presence::missing_from;
use super::session::{Session, pin};
use crate::conflict::{Analysis, Finding, Kind, Severity, listed};
use crate::error::Result;
use crate::git::{Oid, quote_for_terminal};
use crate::store::State;
use crate::store::ledger::{Entry, Event, Held, Judgement, Output, Standing, Verification, Why};
use crate::text::some_of;
use crate::{crash, fanout};

/// What a judgement is asked about.
#[derive(Debug, Clone, Default)]
pub struct Docket {
    /// Those that have landed, failed or not finished are passed over.
    pub members: Set,
    /// The members without which nothing may land.
    pub required: Vec<String>,
    /// The members that the reviewer refused, with the reasons.
    pub vetoes: BTreeMap<usize, String>,
}

impl Docket {
    pub fn new(state: &State, members: Set, require_all: bool) -> Self {
        let required = members.iter().filter(|_| require_all).map(|&at| state.members[at].name().to_owned()).collect();
        Self { members, required, vetoes: BTreeMap::new() }
    }

    /// The attempts that a judgement would be about.
    pub fn entries<'a>(&'a self, state: &'a State) -> impl Iterator<Item = Entry> + 'a {
        let members = self.members.iter().map(|&at| &state.members[at]);
        members.filter(|member| awaits_landing(state, member)).map(Entry::of)
    }
}

/// A decision about everyone on the bench.
#[derive(Default)]
struct Ruling {
    kept: Set,
    held: BTreeMap<usize, Why>,
    /// The `verify` and `stale` findings. The bench knows the others.
    findings: Vec<Finding>,
    verify: Option<Verification>,
}

impl Session<'_> {
    /// Judges the docket against the base as it is now.
    pub fn judge(&mut self, docket: &Docket) -> Result<()> {
        let (repo, run, state, onto) = (self.repo, self.run, &self.state, self.target()?.onto);
        let mut bench = Bench::new(repo, run, state, onto, &docket.members)?;
        let (ruling, findings, merged) = Trial::hold(repo, run, state, onto, |trial| {
            let mut barred = barred(&bench, trial, docket)?;
            let members = &bench.entrants() - &barred.keys().copied().collect();
            let mut ruling = rule(&mut bench, trial, self.observer, &members)?;
            ruling.held.append(&mut barred);
            let findings = findings(&mut bench, &ruling)?;
            let merged = commits::write(&mut bench, trial, &ruling.kept, &findings)?;
            Ok((ruling, findings, merged))
        })?;
        let result = (!merged.is_empty()).then(|| bench.analysis(&ruling.kept).cloned()).transpose()?;
        let entry = |member: usize| Entry::of(&state.members[member]);
        let judgement = Judgement {
            onto,
            stale: self.is_stale(onto),
            tree: result.as_ref().map(|result| result.tree),
            notes: result.as_ref().map_or(Ok(Vec::new()), |result| notes(&bench, &ruling.kept, result.tree))?,
            line_checked: result.map(|result| result.line_checked).unwrap_or_default(),
            merged,
            held: ruling.held.into_iter().map(|(member, why)| Held { entry: entry(member), why }).collect(),
            findings,
            verify: ruling.verify,
            required: docket.required.clone(),
            onto_branch: Some(branch_at(repo, run, onto).clone()),
        };
        crash::point("collect-merged");
        if let Some(result) = judgement.result() {
            pin(self.repo, self.run, result)?;
        }
        self.point_result_branch(judgement.result())?;
        crash::point("collect-result-kept");
        self.record(Event::Judged(Arc::new(judgement)))
    }

    /// Whether the latest judgement was about just this work on just this base.
    pub fn has_judged(&self, docket: &Docket) -> Result<bool> {
        let onto = self.target()?.onto;
        let latest = self.state.ledger.latest.as_ref().filter(|latest| latest.onto == onto);
        Ok(latest.is_some_and(|latest| latest.entries().cloned().counts() == docket.entries(&self.state).counts()))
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
fn barred(bench: &Bench, trial: &mut Trial, docket: &Docket) -> Result<BTreeMap<usize, Why>> {
    let mut barred = BTreeMap::new();
    for member in bench.entrants().into_iter().filter(|&member| !bench.side(member).changes.is_empty()) {
        barred.extend(
            commits::message_for(bench, trial, member, "")?.err().map(|output| (member, Why::Message { output })),
        );
    }
    barred.extend(docket.vetoes.iter().map(|(&member, why)| (member, Why::Veto { message: why.clone() })));
    Ok(barred)
}

fn rule<'b>(
    bench: &mut Bench<'b>,
    trial: &mut Trial<'b>,
    observer: &mut dyn Observer,
    members: &Set,
) -> Result<Ruling> {
    let lineup = bench.lineup.clone();
    let verdict = hold::judge(&lineup, members, bench)?;
    let changes_nothing = bench.tree(&verdict.kept)? == bench.tree(&Set::new())?;
    let (run, state) = (bench.run, bench.state);
    let Some(command) = run.plan.verify.as_deref().filter(|_| !changes_nothing) else {
        return Ok(Ruling::of(bench, verdict));
    };
    let mut rig = Rig::new(bench, trial, observer, command);
    let mut outcome = blame::judge(&lineup, members, suspects(state, &verdict.kept), state.ledger.flaky, &mut rig)?;
    // A failing base rules out a search, but not the user's word on files that are merely rewritten.
    let kept = &outcome.verdict.kept;
    if outcome.base_fails && matches!(rig.failure(kept), Some(Showing::Stale(_))) {
        outcome
            .blamed
            .extend(kept.iter().map(|&member| (member, Blame { culprits: kept.clone(), failing: kept.clone() })));
        (outcome.base_fails, outcome.verdict) = (false, Verdict::default());
    }
    let mut record = Verification { flaky: outcome.flaky, undecided: outcome.undecided, ..Verification::default() };
    if outcome.base_fails {
        record.base_failure = rig.failure(&Set::new()).map(output_of);
    } else if !outcome.undecided && !outcome.verdict.kept.is_empty() {
        record.passed = Some(rig.bench.tree(&outcome.verdict.kept)?);
    }
    let ruling = Ruling::with_blame(&mut rig, members, &outcome.blamed)?;
    Ok(Ruling {
        verify: Some(Verification { runs: trial.runs, duration_ms: trial.spent.as_millis() as u64, ..record }),
        ..ruling
    })
}

fn output_of(failure: &Showing) -> Output {
    match failure {
        Showing::Failed(output) | Showing::TimedOut(output) => output.clone(),
        Showing::Passed | Showing::Stale(_) => Output::default(),
    }
}

/// What is worth knowing about a result, and is no finding.
fn notes(bench: &Bench, kept: &Set, tree: Oid) -> Result<Vec<String>> {
    let Bench { repo, run, state, onto, .. } = *bench;
    let mut notes = Vec::new();
    if state.ledger.landings.is_empty() && *branch_at(repo, run, onto) != run.base {
        notes.extend(fanout::leftover(repo, &run.base, &run.target, repo.resolve(&run.base).unwrap_or(run.snapshot))?);
    }
    for (&carried, &carrier) in bench.carriers.iter().filter(|(_, carrier)| kept.contains(carrier)) {
        let mut dropped = missing_from(repo, state.members[carried].work().expect("it awaits landing"), tree)?;
        dropped.retain(|change| change.new == change.old);
        if !dropped.is_empty() {
            let (files, name) =
                (some_of(dropped.iter().map(|change| quote_for_terminal(&change.path))), bench.name(carried));
            notes.push(format!(
                "{} left out what {name} did to {files}; that stays on {}",
                bench.name(carrier),
                run.branch(name)
            ));
        }
    }
    Ok(notes)
}

impl Ruling {
    fn of(bench: &Bench, verdict: Verdict) -> Self {
        let why = |reason| match reason {
            Reason::Fault(fault) => Why::Finding { finding: fault.id },
            Reason::Needs(member) => Why::Dependency { member: bench.name(member).to_owned() },
        };
        let held = verdict.held.into_iter().map(|(member, reason)| (member, why(reason))).collect();
        Self { kept: verdict.kept, held, ..Self::default() }
    }

    /// Holds the blamed members too, unless their finding was accepted for the very attempt.
    fn with_blame(rig: &mut Rig, members: &Set, blamed: &Blamed) -> Result<Self> {
        let state = rig.bench.state;
        let (mut findings, mut held) = (Vec::new(), BTreeMap::new());
        for (&member, blame) in blamed {
            let failure = rig.failure(&blame.failing);
            let finding = verify_finding(state, &blame.culprits, failure);
            if !state.ledger.pardoned.contains(&(Entry::of(&state.members[member]), finding.id.clone())) {
                let why = match finding.kind {
                    Kind::Stale => Why::Finding { finding: finding.id.clone() },
                    _ => {
                        Why::Verify { finding: finding.id.clone(), output: failure.map(output_of).unwrap_or_default() }
                    }
                };
                held.insert(member, why);
            }
            findings.push(finding);
        }
        let rest = members - &held.keys().copied().collect();
        let verdict = hold::judge(&rig.bench.lineup.clone(), &rest, rig)?;
        let mut ruling = Self { findings, ..Self::of(rig.bench, verdict) };
        ruling.held.append(&mut held);
        ruling.name_fixers(rig, members)?;
        Ok(ruling)
    }

    /// A member that `fix` added waits for those that it was to mend. If all of them together fail, it is the one to
    /// look at.
    fn name_fixers(&mut self, rig: &mut Rig, members: &Set) -> Result<()> {
        let whole = hold::judge(&rig.bench.lineup.clone(), members, rig)?.kept;
        let Some(failure @ (Showing::Failed(_) | Showing::TimedOut(_))) = rig.failure(&whole) else { return Ok(()) };
        for (&member, why) in
            self.held.iter_mut().filter(|(member, why)| whole.contains(member) && matches!(why, Why::Dependency { .. }))
        {
            let name = rig.bench.name(member);
            if rig.bench.run.plan.member(name).is_none() {
                let finding = Finding::new(
                    Kind::Verify,
                    "",
                    vec![name.into()],
                    format!("verify still fails with the work of {name}"),
                );
                *why = Why::Verify { finding: finding.id.clone(), output: output_of(failure) };
                self.findings.push(finding);
            }
        }
        Ok(())
    }
}

/// The members that `verify` was found to fail with before, and that have not changed since.
fn suspects(state: &State, members: &Set) -> Blamed {
    let blame = |member: usize| {
        let Standing::Held(why, judgement) = state.ledger.standing(&state.members[member]) else { return None };
        let finding = judgement.finding(why.finding()?).filter(|finding| finding.kind.is_from_verify())?;
        let culprits = finding.modified_by.iter().filter_map(|name| state.position(name)).collect();
        Some((member, Blame { culprits, failing: members.clone() }))
    };
    members.iter().copied().filter_map(blame).collect()
}

fn verify_finding(state: &State, culprits: &Set, failure: Option<&Showing>) -> Finding {
    let names = culprits.iter().map(|&member| state.members[member].name().to_owned()).collect_vec();
    if let Some(Showing::Stale(files)) = failure {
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
fn findings(bench: &mut Bench, ruling: &Ruling) -> Result<Vec<Finding>> {
    let mut findings = ruling.findings.clone();
    if !ruling.kept.is_empty() {
        findings.extend(bench.analysis(&ruling.kept)?.findings.iter().cloned());
    }
    let reasons: HashSet<_> = ruling.held.values().filter_map(Why::finding).collect();
    let Some(first) = bench.analyses().next() else { return Ok(findings) };
    let at_first: HashSet<_> = first.findings.iter().map(|finding| &finding.id).collect();
    let held_one = |analysis: &&Analysis| analysis.findings.iter().any(|finding| reasons.contains(finding.id.as_str()));
    for finding in [first].into_iter().chain(bench.analyses().filter(held_one)).flat_map(|it| &it.findings) {
        if bench.involved(finding).is_subset(&ruling.kept) {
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
