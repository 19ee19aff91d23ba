//! `verify` on combinations of members, for the search that finds whom to blame.

use std::collections::HashMap;
use std::time::Duration;

use bstr::ByteSlice;
use itertools::Itertools;

use super::candidates::Candidates;
use super::test_checkout::{TestCheckout, VerifyResult};
use crate::collect::Observer;
use crate::collect::blame::{Blame, PAIRS, Verifier};
use crate::collect::hold::{Checker, Fault};
use crate::collect::order::Members;
use crate::error::Result;
use crate::git::Oid;
use crate::paths::file_name;

/// How long a failure that points at nobody may be tested for chance.
const TIME_FOR_FLAKE_TESTS: Duration = Duration::from_secs(120);

pub struct VerifyRunner<'a, 'b> {
    pub candidates: &'a mut Candidates<'b>,
    checkout: &'a mut TestCheckout<'b>,
    observer: &'a mut dyn Observer,
    command: &'a str,
    /// The latest on each tree. Members that changed nothing make different combinations into one tree.
    results: HashMap<Oid, VerifyResult>,
    failures: HashMap<Members, VerifyResult>,
    slowest_pass: Option<Duration>,
    /// The combinations that have used up the whole timeout.
    timed_out: Vec<Members>,
}

impl<'a, 'b> VerifyRunner<'a, 'b> {
    pub fn new(
        candidates: &'a mut Candidates<'b>,
        checkout: &'a mut TestCheckout<'b>,
        observer: &'a mut dyn Observer,
        command: &'a str,
    ) -> Self {
        let (results, failures, slowest_pass, timed_out) = Default::default();
        Self { candidates, checkout, observer, command, results, failures, slowest_pass, timed_out }
    }

    /// How these members last failed.
    pub fn failure(&self, members: &Members) -> Option<&VerifyResult> {
        self.failures.get(members)
    }

    /// Once a run has hung, others are given only a few times as long as it takes to pass.
    fn limit(&self) -> Duration {
        let timeout = self.candidates.run.plan.fanout.timeout;
        let enough = |pass: Duration| Duration::from_secs((pass * 4).max(timeout / 20).as_secs() + 1);
        match self.slowest_pass {
            Some(pass) if !self.timed_out.is_empty() => timeout.min(enough(pass)),
            _ => timeout,
        }
    }

    fn run(&mut self, members: &Members, limit: Duration) -> Result<bool> {
        self.announce(members);
        let (tree, before) = (self.candidates.tree(members)?, self.checkout.spent);
        let result = self.checkout.verify(tree, self.command, limit)?;
        if matches!(result, VerifyResult::TimedOut(_)) && limit == self.candidates.run.plan.fanout.timeout {
            self.timed_out.push(members.clone());
        }
        self.results.insert(tree, result.clone());
        if let VerifyResult::Passed = result {
            self.slowest_pass = self.slowest_pass.max(Some(self.checkout.spent - before));
            return Ok(true);
        }
        self.failures.insert(members.clone(), result);
        Ok(false)
    }

    fn announce(&mut self, members: &Members) {
        let with = match members.len() {
            0 => "alone, as a control".to_owned(),
            1..=4 => format!("with {}", members.iter().map(|&member| self.candidates.name(member)).join(", ")),
            count => format!("with {count} members"),
        };
        self.observer.step(&format!("verifying {} {with}", self.candidates.run.target));
    }

    /// Whether the output has the name of a file that a culprit changed, with or without its ending.
    fn points_at(&self, output: &str, culprits: &Members) -> bool {
        let words = output.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').collect_vec();
        let changes = culprits.iter().flat_map(|&member| &self.candidates.side(member).changes);
        let mut stems = changes.filter_map(|change| file_name(&change.path).to_str().ok()?.split('.').next());
        stems.any(|stem| stem.len() > 1 && words.contains(&stem))
    }
}

impl Checker for VerifyRunner<'_, '_> {
    fn faults(&mut self, members: &Members) -> Result<Vec<Fault>> {
        self.candidates.faults(members)
    }
}

impl Verifier for VerifyRunner<'_, '_> {
    fn verify(&mut self, members: &Members) -> Result<bool> {
        let tree = self.candidates.tree(members)?;
        match self.results.get(&tree) {
            Some(VerifyResult::Passed) => Ok(true),
            Some(stale @ VerifyResult::Stale(_)) => {
                self.failures.insert(members.clone(), stale.clone());
                Ok(false)
            }
            // The base alone is run to see whether the command still works, so an earlier pass does not count for it.
            _ if !members.is_empty() && self.candidates.state.ledger.verified.contains(&tree) => Ok(true),
            _ => self.verify_again(members),
        }
    }

    fn verify_again(&mut self, members: &Members) -> Result<bool> {
        self.run(members, self.limit())
    }

    fn passes_given_time(&mut self, members: &Members) -> Result<bool> {
        let is_cut_short =
            matches!(self.failures.get(members), Some(VerifyResult::TimedOut(_))) && !self.timed_out.contains(members);
        Ok(is_cut_short && self.run(members, self.candidates.run.plan.fanout.timeout)?)
    }

    fn pairs_wanted(&self, blame: &Blame) -> usize {
        match self.failures.get(&blame.failing) {
            Some(VerifyResult::Failed(output)) if !self.points_at(&output.tail, &blame.culprits) => {
                let pair = 2 * self.checkout.spent / self.checkout.runs.max(1);
                (TIME_FOR_FLAKE_TESTS.div_duration_f64(pair) as usize).clamp(1, PAIRS)
            }
            _ => 0,
        }
    }
}
