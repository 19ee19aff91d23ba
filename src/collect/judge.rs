//! One judgement: merge, check, verify, write the result's commits, and record it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::bench::{Bench, awaits_landing};
use super::blame::{self, Blame, Blamed};
use super::hold::{self, Reason, Verdict};
use super::lineup::Set;
use super::session::{Session, pin};
use super::verify::Rig;
use super::{Observer, history};
use crate::conflict::{Analysis, Finding, Kind, Severity};
use crate::crash;
use crate::error::Result;
use crate::git::Oid;
use crate::run::State;
use crate::run::ledger::{Entry, Event, Held, Judgement, Standing, Verification, Why};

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
    /// The `verify` findings. The bench knows the others.
    findings: Vec<Finding>,
    verify: Option<Verification>,
}

impl Session<'_> {
    /// Judges the docket against the base as it is now.
    pub fn judge(&mut self, docket: &Docket) -> Result<()> {
        let onto = self.target()?.onto;
        let mut bench = Bench::new(self.repo, self.run, &self.state, onto, &docket.members)?;
        let members = &bench.entrants() - &docket.vetoes.keys().copied().collect();
        let mut ruling = rule(&mut bench, self.observer, &members)?;
        ruling.held.extend(docket.vetoes.iter().map(|(&member, why)| (member, Why::Veto { message: why.clone() })));
        let findings = findings(&mut bench, &ruling)?;
        let merged = history::write(&mut bench, &ruling.kept, &findings)?;
        let entry = |member: usize| Entry::of(&self.state.members[member]);
        let judgement = Judgement {
            onto,
            stale: self.is_stale(onto),
            tree: if merged.is_empty() { None } else { Some(bench.tree(&ruling.kept)?) },
            line_checked: if merged.is_empty() {
                Vec::new()
            } else {
                bench.analysis(&ruling.kept)?.line_checked.clone()
            },
            merged,
            held: ruling.held.into_iter().map(|(member, why)| Held { entry: entry(member), why }).collect(),
            findings,
            verify: ruling.verify,
            required: docket.required.clone(),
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

fn rule(bench: &mut Bench, observer: &mut dyn Observer, members: &Set) -> Result<Ruling> {
    let lineup = bench.lineup.clone();
    let verdict = hold::judge(&lineup, members, bench)?;
    let changes_nothing = bench.tree(&verdict.kept)? == bench.tree(&Set::new())?;
    let run = bench.run;
    let Some(command) = run.plan.verify.as_deref().filter(|_| !changes_nothing) else {
        return Ok(Ruling::of(bench, verdict));
    };
    let suspects = suspects(bench.state, &verdict.kept);
    let mut rig = Rig::new(bench, observer, command);
    let outcome = blame::judge(&lineup, members, suspects, &mut rig);
    let record = rig.finish();
    let (outcome, mut record) = (outcome?, record?);
    record.flaky = outcome.flaky;
    if outcome.base_fails {
        record.base_failure = rig.output(&Set::new());
    } else if !outcome.verdict.kept.is_empty() {
        record.passed = Some(rig.bench.tree(&outcome.verdict.kept)?);
    }
    Ok(Ruling { verify: Some(record), ..Ruling::with_blame(&mut rig, members, &outcome.blamed)? })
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
            let finding = verify_finding(state, &blame.culprits);
            if !state.ledger.pardoned.contains(&(Entry::of(&state.members[member]), finding.id.clone())) {
                let output = rig.output(&blame.failing).unwrap_or_default();
                held.insert(member, Why::Verify { finding: finding.id.clone(), output });
            }
            findings.push(finding);
        }
        let rest = members - &held.keys().copied().collect();
        let verdict = hold::judge(&rig.bench.lineup.clone(), &rest, rig)?;
        let mut ruling = Self { findings, ..Self::of(rig.bench, verdict) };
        ruling.held.append(&mut held);
        Ok(ruling)
    }
}

/// The members that `verify` was found to fail with before, and that have not changed since.
fn suspects(state: &State, members: &Set) -> Blamed {
    let blame = |member: usize| {
        let Standing::Held(Why::Verify { finding, .. }, judgement) = state.ledger.standing(&state.members[member])
        else {
            return None;
        };
        let culprits = judgement.finding(finding)?.modified_by.iter().filter_map(|name| state.position(name)).collect();
        Some((member, Blame { culprits, failing: members.clone() }))
    };
    members.iter().copied().filter_map(blame).collect()
}

fn verify_finding(state: &State, culprits: &Set) -> Finding {
    let names = culprits.iter().map(|&member| state.members[member].name().to_owned()).collect_vec();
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
            finding
                .help
                .get_or_insert("it does not arise with the whole team's work, only once others are held".into());
        }
        findings.push(finding);
    }
    Ok(findings.into_iter().unique_by(|finding| finding.id.clone()).collect())
}
