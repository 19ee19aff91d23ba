//! `verify` on combinations of members, for the search that finds whom to blame.

use std::collections::HashMap;
use std::time::Duration;

use bstr::ByteSlice;
use itertools::Itertools;

use super::candidates::Bench;
use super::test_checkout::{Showing, Trial};
use crate::collect::Observer;
use crate::collect::blame::{Blame, PAIRS, Verifier};
use crate::collect::hold::{Checker, Fault};
use crate::collect::order::Set;
use crate::error::Result;
use crate::git::{Oid, split_path};

/// How long a failure that points at nobody may be tested for chance.
const TIME_FOR_DOUBT: Duration = Duration::from_secs(120);

pub struct Rig<'a, 'b> {
    pub bench: &'a mut Bench<'b>,
    trial: &'a mut Trial<'b>,
    observer: &'a mut dyn Observer,
    command: &'a str,
    /// The latest on each tree. Members that changed nothing make different combinations into one tree.
    showings: HashMap<Oid, Showing>,
    failures: HashMap<Set, Showing>,
    slowest_pass: Option<Duration>,
    /// The combinations that have used up the whole timeout.
    hung: Vec<Set>,
}

impl<'a, 'b> Rig<'a, 'b> {
    pub fn new(
        bench: &'a mut Bench<'b>,
        trial: &'a mut Trial<'b>,
        observer: &'a mut dyn Observer,
        command: &'a str,
    ) -> Self {
        let (showings, failures, slowest_pass, hung) = Default::default();
        Self { bench, trial, observer, command, showings, failures, slowest_pass, hung }
    }

    /// How these members last failed.
    pub fn failure(&self, members: &Set) -> Option<&Showing> {
        self.failures.get(members)
    }

    /// Once a run has hung, others are given only a few times as long as it takes to pass.
    fn limit(&self) -> Duration {
        let timeout = self.bench.run.plan.fanout.timeout;
        let enough = |pass: Duration| Duration::from_secs((pass * 4).max(timeout / 20).as_secs() + 1);
        self.slowest_pass.filter(|_| !self.hung.is_empty()).map_or(timeout, |pass| timeout.min(enough(pass)))
    }

    fn run(&mut self, members: &Set, limit: Duration) -> Result<bool> {
        self.announce(members);
        let (tree, before) = (self.bench.tree(members)?, self.trial.spent);
        let showing = self.trial.verify(tree, self.command, limit)?;
        if matches!(showing, Showing::TimedOut(_)) && limit == self.bench.run.plan.fanout.timeout {
            self.hung.push(members.clone());
        }
        self.showings.insert(tree, showing.clone());
        if let Showing::Passed = showing {
            self.slowest_pass = self.slowest_pass.max(Some(self.trial.spent - before));
            return Ok(true);
        }
        self.failures.insert(members.clone(), showing);
        Ok(false)
    }

    fn announce(&mut self, members: &Set) {
        let with = match members.len() {
            0 => "alone, as a control".to_owned(),
            1..=4 => format!("with {}", members.iter().map(|&member| self.bench.name(member)).join(", ")),
            count => format!("with {count} members"),
        };
        self.observer.step(&format!("verifying {} {with}", self.bench.run.target));
    }

    /// Whether the output has the name of a file that a culprit changed, with or without its ending.
    fn points_at(&self, output: &str, culprits: &Set) -> bool {
        let words = output.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').collect_vec();
        let changes = culprits.iter().flat_map(|&member| &self.bench.side(member).changes);
        let mut stems = changes.filter_map(|change| split_path(&change.path).1.to_str().ok()?.split('.').next());
        stems.any(|stem| stem.len() > 1 && words.contains(&stem))
    }
}

impl Checker for Rig<'_, '_> {
    fn faults(&mut self, members: &Set) -> Result<Vec<Fault>> {
        self.bench.faults(members)
    }
}

impl Verifier for Rig<'_, '_> {
    fn verify(&mut self, members: &Set) -> Result<bool> {
        let tree = self.bench.tree(members)?;
        match self.showings.get(&tree) {
            Some(Showing::Passed) => Ok(true),
            Some(stale @ Showing::Stale(_)) => {
                self.failures.insert(members.clone(), stale.clone());
                Ok(false)
            }
            // The control is there to find out whether the command still works, so no earlier pass will do for it.
            _ if !members.is_empty() && self.bench.state.ledger.verified.contains(&tree) => Ok(true),
            _ => self.verify_again(members),
        }
    }

    fn verify_again(&mut self, members: &Set) -> Result<bool> {
        self.run(members, self.limit())
    }

    fn passes_given_time(&mut self, members: &Set) -> Result<bool> {
        let is_cut_short =
            matches!(self.failures.get(members), Some(Showing::TimedOut(_))) && !self.hung.contains(members);
        Ok(is_cut_short && self.run(members, self.bench.run.plan.fanout.timeout)?)
    }

    fn pairs_wanted(&self, blame: &Blame) -> usize {
        match self.failures.get(&blame.failing) {
            Some(Showing::Failed(output)) if !self.points_at(&output.tail, &blame.culprits) => {
                let pair = 2 * self.trial.spent / self.trial.runs.max(1);
                (TIME_FOR_DOUBT.div_duration_f64(pair) as usize).clamp(1, PAIRS)
            }
            _ => 0,
        }
    }
}
