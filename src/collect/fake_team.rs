//! Made-up teams, for testing the pure decisions without a repository.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::blame::{Blame, Verifier};
use super::hold::{Checker, Fault};
use super::order::{DependencyOrder, Members};
use crate::error::Result;

const SIZE: usize = 7;

/// A combination is broken if it has all of `members` and not `unless`.
#[derive(Debug, Clone)]
pub struct Rule {
    members: Members,
    unless: Option<usize>,
    /// Text that does not merge hides every other fault.
    textual: bool,
}

impl Rule {
    pub fn clash(members: &[usize]) -> Self {
        Self { members: members.iter().copied().collect(), unless: None, textual: false }
    }

    pub fn overlap(one: usize, other: usize) -> Self {
        Self { textual: true, ..Self::clash(&[one, other]) }
    }

    pub fn half(member: usize, other_half: usize) -> Self {
        Self { unless: Some(other_half), ..Self::clash(&[member]) }
    }

    fn applies(&self, members: &Members) -> bool {
        self.members.is_subset(members) && !self.unless.is_some_and(|half| members.contains(&half))
    }
}

#[derive(Debug, Clone, Default)]
pub struct FakeTeam {
    pub needs: Vec<Members>,
    pub rules: Vec<Rule>,
    /// What only `verify` sees.
    pub breaks: Vec<Rule>,
    /// A bit for each run of `verify` that fails for no reason.
    pub flakes: u64,
    /// How many pairs of runs a failure needs.
    pub pairs: usize,
    pub runs: u32,
    pub passed: Vec<Members>,
}

impl FakeTeam {
    pub fn new(size: usize) -> Self {
        Self { needs: vec![Members::new(); size], ..Self::default() }
    }

    pub fn with(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    pub fn breaking(mut self, rule: Rule) -> Self {
        self.breaks.push(rule);
        self
    }

    pub fn depending(mut self, member: usize, on: usize) -> Self {
        self.needs[member].insert(on);
        self
    }

    pub fn everyone(&self) -> Members {
        (0..self.needs.len()).collect()
    }

    pub fn order(&self) -> DependencyOrder {
        DependencyOrder::new(&self.needs, &self.needs)
    }
}

impl Checker for FakeTeam {
    fn faults(&mut self, members: &Members) -> Result<Vec<Fault>> {
        let broken = || self.rules.iter().enumerate().filter(|(_, rule)| rule.applies(members));
        let textual = broken().any(|(_, rule)| rule.textual);
        let seen = broken().filter(|(_, rule)| rule.textual == textual);
        Ok(seen.map(|(id, rule)| Fault { id: id.to_string(), members: rule.members.clone() }).collect())
    }
}

impl Verifier for FakeTeam {
    fn verify(&mut self, members: &Members) -> Result<bool> {
        let flaked = self.flakes.unbounded_shr(self.runs) & 1 == 1;
        self.runs += 1;
        let passed = !flaked && !self.breaks.iter().any(|rule| rule.applies(members));
        self.passed.extend(passed.then(|| members.clone()));
        Ok(passed)
    }

    fn pairs_wanted(&self, _: &Blame) -> usize {
        self.pairs
    }
}

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Without `tangled`, only members that are broken alone and pairs that conflict.
pub fn rules(tangled: bool) -> impl Strategy<Value = Vec<Rule>> {
    let rule = (0..if tangled { 5 } else { 3 }, 0..SIZE, 0..SIZE, 0..SIZE).prop_map(|(form, a, b, c)| match form {
        0 => Rule::clash(&[a]),
        1 => Rule::clash(&[a, b]),
        2 => Rule::overlap(a, b),
        3 => Rule::half(a, b),
        _ => Rule::clash(&[a, b, c]),
    });
    vec(rule, 0..8)
}

/// With `tangled`, members also depend on each other, up and down the plan.
pub fn teams(tangled: bool) -> impl Strategy<Value = FakeTeam> {
    let links = vec((0..SIZE, 0..SIZE), 0..if tangled { 4 } else { 1 });
    let ranks = Just(Vec::from_iter(0..SIZE)).prop_shuffle();
    (rules(tangled), links, ranks).prop_map(|(rules, links, ranks)| {
        let acyclic = links.into_iter().filter(|&(member, on)| ranks[member] > ranks[on]);
        acyclic.fold(FakeTeam { rules, ..FakeTeam::new(SIZE) }, |team, (member, on)| team.depending(member, on))
    })
}
