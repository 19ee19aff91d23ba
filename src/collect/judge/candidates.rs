//! The finished members laid out on the base, so that any combination of them can be merged and checked.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::base_sides::base_sides;
use super::candidate::Candidate;
use crate::collect::hold::{Checker, Fault};
use crate::collect::order::{DependencyOrder, Members};
use crate::conflict::{self, Analysis, Finding, Kind, Request, Severity, Side, Standard};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::store::{Run, State};

pub struct Candidates<'a> {
    pub repo: &'a Repo,
    pub run: &'a Run,
    pub state: &'a State,
    pub onto: Oid,
    pub order: DependencyOrder,
    /// For a member, the one that stands in for it. Only that one is laid out.
    pub carriers: BTreeMap<usize, usize>,
    /// What is on the base already, which is never held.
    base_sides: Vec<Side>,
    by_position: BTreeMap<usize, Candidate>,
    analyses: IndexMap<Members, Analysis>,
}

pub fn is_textual(finding: &Finding) -> bool {
    finding.kind.is_textual() && finding.severity == Severity::Error
}

impl<'a> Candidates<'a> {
    /// Lays out those of `members` that await landing.
    pub fn new(repo: &'a Repo, run: &'a Run, state: &'a State, onto: Oid, members: &Members) -> Result<Self> {
        let ready: Members = members.iter().copied().filter(|&at| state.awaits_landing(&state.members[at])).collect();
        let carriers = carriers(state, &ready);
        let own = ready.par_iter().filter(|at| !carriers.contains_key(at));
        let by_position = own
            .map(|&at| Ok((at, Candidate::new(repo, run, state, &state.members[at], onto)?)))
            .collect::<Result<_>>()?;
        let (order, base_sides) = (DependencyOrder::of(state, &carriers), base_sides(repo, run, state, onto)?);
        Ok(Self { repo, run, state, onto, order, carriers, base_sides, by_position, analyses: IndexMap::new() })
    }

    pub fn members(&self) -> Members {
        self.by_position.keys().copied().collect()
    }

    pub fn side(&self, member: usize) -> &Side {
        &self.by_position[&member].side
    }

    pub fn own_findings(&self, member: usize) -> &[Finding] {
        &self.by_position[&member].findings
    }

    pub fn name(&self, member: usize) -> &'a str {
        self.state.members[member].name()
    }

    /// The merge and the findings of the base with these members.
    pub fn analysis(&mut self, members: &Members) -> Result<&Analysis> {
        if !self.analyses.contains_key(members) {
            let mut analysis = self.combine(members, conflict::analyse)?;
            analysis.findings.retain(|finding| !self.involved(finding).is_empty());
            analysis.findings.extend(members.iter().flat_map(|member| self.own_findings(*member).iter().cloned()));
            conflict::arrange(&mut analysis.findings);
            self.analyses.insert(members.clone(), analysis);
        }
        Ok(&self.analyses[members])
    }

    pub fn tree(&mut self, members: &Members) -> Result<Oid> {
        if members.is_empty() { self.repo.tree_of(self.onto) } else { Ok(self.analysis(members)?.tree) }
    }

    /// Whether the text of these members merges.
    pub fn merges(&self, members: &Members) -> Result<bool> {
        Ok(self.combine(members, conflict::merge)?.merged_all())
    }

    /// In what this returns, `after` is about the members alone, in merge order.
    fn combine(&self, members: &Members, how: fn(&Request) -> Result<Analysis>) -> Result<Analysis> {
        let in_order = self.order.in_merge_order(members).into_iter().map(|member| self.side(member));
        let sides = self.base_sides.iter().chain(in_order).cloned().collect_vec();
        let mut analysis = how(&Request {
            repo: self.repo,
            base_name: &self.run.base,
            base_tree: self.repo.tree_of(self.run.snapshot)?,
            sides: &sides,
            absent: &self.members().difference(members).map(|&member| self.side(member)).collect_vec(),
            standard: Standard::Snapshot,
            union: self.run.plan.collect.union,
        })?;
        analysis.after.drain(..self.base_sides.len());
        Ok(analysis)
    }

    /// The candidates that a finding names.
    pub fn involved(&self, finding: &Finding) -> Members {
        self.named(&finding.modified_by)
    }

    fn named(&self, sides: &[String]) -> Members {
        let named = sides.iter().filter_map(|name| self.state.position(name));
        named.filter(|member| self.by_position.contains_key(member)).collect()
    }

    pub fn holds_members(&self, finding: &Finding) -> bool {
        finding.severity >= self.run.plan.collect.hold_on && !self.state.ledger.accepted.contains(&finding.id)
    }

    /// Every combination that has been checked, in the order of asking.
    pub fn analyses(&self) -> impl Iterator<Item = &Analysis> {
        self.analyses.values()
    }
}

impl Checker for Candidates<'_> {
    fn faults(&mut self, members: &Members) -> Result<Vec<Fault>> {
        let whole = self.analysis(members)?.merged_all();
        // If `api` is left out for a text conflict, `client` may look broken only because it calls what `api` adds.
        let counts = |finding: &&Finding| {
            let certain = whole || matches!(finding.kind, Kind::Scope | Kind::Stray);
            if certain { self.holds_members(finding) } else { is_textual(finding) }
        };
        let findings = self.analyses[members].findings.iter().filter(counts);
        let faults = |finding: &Finding| {
            finding
                .causes()
                .iter()
                .map(|sides| Fault { id: finding.id.clone(), members: self.named(sides) })
                .collect_vec()
        };
        Ok(findings.flat_map(faults).collect())
    }
}

fn carriers(state: &State, ready: &Members) -> BTreeMap<usize, usize> {
    let carrier_of = |member: usize| {
        state.position(state.ledger.carrier_of(&state.members[member].attempt_id())?).filter(|at| ready.contains(at))
    };
    let last_carrier = |member| std::iter::successors(carrier_of(member), |&carrier| carrier_of(carrier)).last();
    ready.iter().filter_map(|&member| Some((member, last_carrier(member)?))).collect()
}
