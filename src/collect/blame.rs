//! Whom a failing `verify` holds: a pure search over whatever says if a combination of members passes.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::hold::{self, Checker, Split};
use super::order::{DependencyOrder, Members};
use crate::error::Result;

/// How often `verify` must have failed with some members before they are blamed.
const EVIDENCE: usize = 4;
/// How often in a row a command that is known to be flaky must fail before that counts as one failure.
const FLAKY_TRIES: usize = 5;
/// How often a flaky command must fail with a member and pass without it. Whatever its odds, that happens by chance
/// less than once in 2^PAIRS times.
pub const PAIRS: usize = 8;

pub trait Verifier: Checker {
    /// Runs `verify` on the base together with these members.
    fn verify(&mut self, members: &Members) -> Result<bool>;

    /// The same, even if the answer is known.
    fn verify_again(&mut self, members: &Members) -> Result<bool> {
        self.verify(members)
    }

    /// If these members failed only by a shortened time limit, runs them with the whole of it.
    fn passes_given_time(&mut self, _members: &Members) -> Result<bool> {
        Ok(false)
    }

    /// How many of those pairs of runs this failure needs, while the command is not known to be flaky.
    fn pairs_wanted(&self, blame: &Blame) -> usize;
}

#[derive(Debug, Clone)]
pub struct Blame {
    /// The member or the pair at fault.
    pub culprits: Members,
    /// A combination in which they were seen to fail.
    pub failing: Members,
}

pub type Blamed = BTreeMap<usize, Blame>;

#[derive(Debug)]
pub struct Bisection {
    /// About the members that are not blamed. What it keeps has passed, unless `base_fails`.
    pub split: Split,
    pub blamed: Blamed,
    pub base_fails: bool,
    /// The same combination was seen both to fail and to pass.
    pub flaky: bool,
    /// It fails too often by chance to blame anyone. What `split` keeps has not passed.
    pub undecided: bool,
}

/// Like `hold::decide`, and also holds the members that `verify` fails with.
/// `suspects` were blamed before. Trying without them first saves the search.
pub fn bisect(
    order: &DependencyOrder,
    members: &Members,
    mut suspects: Blamed,
    flaky: bool,
    verifier: &mut impl Verifier,
) -> Result<Bisection> {
    let mut search = Search {
        order,
        verifier,
        passed: HashSet::new(),
        failures: HashMap::new(),
        last: None,
        flaky,
        undecided: false,
    };
    let mut blamed = Blamed::new();
    let mut base_fails = false;
    loop {
        let kept = search.sound(&without(members, &blamed))?;
        if kept.is_empty() || search.passes(&kept)? {
            break;
        }
        if !suspects.is_empty() {
            blamed = std::mem::take(&mut suspects);
            continue;
        }
        if !search.passes(&Members::new())? {
            base_fails = true;
            blamed.clear();
            break;
        }
        match search.find_culprits(&kept)? {
            Some(blame) => blamed.extend(order.one_to_hold(&blame.culprits).map(|member| (member, blame))),
            // The command has shown itself to be flaky, so nothing that was concluded from it stands.
            None => blamed.clear(),
        }
        if search.undecided {
            break;
        }
    }
    search.free_bystanders(members, &mut blamed)?;
    let split = hold::decide(order, &without(members, &blamed), search.verifier)?;
    // A flaky command that fails on the base says nothing about the base.
    let undecided = search.undecided || (base_fails && search.flaky);
    Ok(Bisection { split, blamed, base_fails, flaky: search.flaky, undecided })
}

fn without(members: &Members, blamed: &Blamed) -> Members {
    members.iter().copied().filter(|member| !blamed.contains_key(member)).collect()
}

struct Search<'a, V> {
    order: &'a DependencyOrder,
    verifier: &'a mut V,
    passed: HashSet<Members>,
    failures: HashMap<Members, usize>,
    /// What the latest run was on.
    last: Option<Members>,
    flaky: bool,
    undecided: bool,
}

impl<V: Verifier> Search<'_, V> {
    /// Those of `members` that the checks let through. One half of a rename would fail `verify` through no fault.
    fn sound(&mut self, members: &Members) -> Result<Members> {
        Ok(hold::decide(self.order, members, self.verifier)?.kept)
    }

    fn tries(&self) -> usize {
        if self.flaky { FLAKY_TRIES } else { 1 }
    }

    fn failures(&self, members: &Members) -> usize {
        self.failures.get(members).copied().unwrap_or(0)
    }

    fn passes(&mut self, members: &Members) -> Result<bool> {
        self.passes_within(members, self.tries())
    }

    /// Runs `verify` until it has passed once or failed `limit` times in all.
    fn passes_within(&mut self, members: &Members, limit: usize) -> Result<bool> {
        while !self.passed.contains(members) && self.failures(members) < limit {
            self.last = Some(members.clone());
            if self.verifier.verify(members)? {
                self.flaky |= self.failures.remove(members).is_some();
                self.passed.insert(members.clone());
            } else {
                *self.failures.entry(members.clone()).or_default() += 1;
            }
        }
        Ok(self.passed.contains(members))
    }

    /// The member or pair that makes `failing` fail, or `None` if a failure does not repeat.
    fn find_culprits(&mut self, failing: &Members) -> Result<Option<Blame>> {
        let order = self.order.in_merge_order(failing);
        let count = self.shortest_failing(&order, &Members::new())?;
        if count == order.len() && self.passes_within(failing, 2 * self.tries())? {
            return Ok(None);
        }
        let (last, earlier) = (order[count - 1], &order[..count - 1]);
        let mut alone = self.order.follows(last) & failing;
        alone.insert(last);
        let mut blame = Blame { culprits: Members::from([last]), failing: self.sound(&alone)? };
        if !earlier.is_empty() && self.passes(&blame.failing)? {
            let count = self.shortest_failing(earlier, &alone)?;
            blame.culprits.insert(earlier[count - 1]);
            alone.extend(&earlier[..count]);
            blame.failing = self.sound(&alone)?;
        }
        Ok(self.confirms(&blame)?.then_some(blame))
    }

    /// How many of `order` it takes to fail together with `extra`, given that none pass and all fail.
    fn shortest_failing(&mut self, order: &[usize], extra: &Members) -> Result<usize> {
        let (mut passing, mut failing) = (0, order.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            let members = self.sound(&order[..middle].iter().chain(extra).copied().collect())?;
            if self.passes(&members)? { passing = middle } else { failing = middle }
        }
        Ok(failing)
    }

    /// A search finds a failure even in noise, so the failure that it ends on has to come twice in a row.
    fn confirms(&mut self, blame: &Blame) -> Result<bool> {
        if self.verifier.passes_given_time(&blame.failing)? {
            self.failures.remove(&blame.failing);
            self.passed.insert(blame.failing.clone());
            return Ok(false);
        }
        let with_culprits = self.failures.iter().filter(|(members, _)| members.is_superset(&blame.culprits));
        let seen: usize = with_culprits.map(|(_, count)| count).sum();
        let in_a_row = if self.last.as_ref() == Some(&blame.failing) { 1 } else { 2 };
        let more = EVIDENCE.saturating_sub(seen).max(in_a_row * self.tries());
        Ok(!self.passes_within(&blame.failing, self.failures(&blame.failing) + more)? && self.beats_chance(blame)?)
    }

    /// Runs the base and the failing combination in turn.
    fn beats_chance(&mut self, blame: &Blame) -> Result<bool> {
        let (wanted, mut pairs) = (self.verifier.pairs_wanted(blame), 0);
        for _ in 0..4 * PAIRS {
            if pairs >= if self.flaky { PAIRS } else { wanted } {
                return Ok(true);
            }
            let base_passes = self.verifier.verify_again(&Members::new())?;
            self.flaky |= !base_passes;
            if self.passes_within(&blame.failing, self.failures(&blame.failing) + 1)? {
                return Ok(false);
            }
            pairs += usize::from(base_passes);
        }
        self.undecided = true;
        Ok(false)
    }

    /// Frees members that failed only for the lack of another, or only beside one that is now held.
    fn free_bystanders(&mut self, members: &Members, blamed: &mut Blamed) -> Result<()> {
        let suspects = Vec::from_iter(blamed.keys().copied());
        for &suspect in &suspects {
            let kept = self.sound(&(&without(members, blamed) | &Members::from([suspect])))?;
            if kept.contains(&suspect) && self.passes(&kept)? {
                blamed.remove(&suspect);
            } else if kept.contains(&suspect) {
                // This failure is its own, with no other culprit in it.
                blamed.entry(suspect).and_modify(|blame| blame.failing = kept);
            }
        }
        // Two that need each other fail singly, and can only be freed together.
        for &suspect in &suspects {
            if blamed.len() > 2 && blamed.contains_key(&suspect) {
                let kept = self.sound(&(members - &Members::from([suspect])))?;
                if self.passes(&kept)? {
                    blamed.retain(|&member, _| member == suspect);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::fake_team::{FakeTeam, Rule, config, rules, teams};
    use super::*;

    fn run(team: &mut FakeTeam) -> Bisection {
        bisect(&team.order(), &team.everyone(), Blamed::new(), false, team).unwrap()
    }

    fn blamed(team: &mut FakeTeam) -> Vec<usize> {
        run(team).blamed.into_keys().collect()
    }

    #[test]
    fn a_passing_command_runs_once() {
        let mut team = FakeTeam::new(8);
        assert_eq!(run(&mut team).split.kept, team.everyone());
        assert_eq!(team.runs, 1);
    }

    #[test]
    fn a_failing_base_blames_nobody() {
        let mut team = FakeTeam::new(8).breaking(Rule::clash(&[]));
        let outcome = run(&mut team);
        assert!(outcome.base_fails && outcome.blamed.is_empty());
        assert_eq!(team.runs, 2);
    }

    #[test]
    fn any_member_or_pair_is_named_in_a_logarithmic_number_of_runs() {
        for (size, log) in [(8, 3), (16, 4), (32, 5)] {
            for (first, second) in (0..size).flat_map(|second| (0..=second).map(move |first| (first, second))) {
                let mut team = FakeTeam::new(size).breaking(Rule::clash(&[first, second]));
                let outcome = run(&mut team);
                assert_eq!(outcome.blamed[&second].culprits, Members::from([first, second]));
                assert_eq!(outcome.split.kept.len(), size - 1);
                let limit = if first == second { log + 6 } else { 2 * log + 7 };
                assert!(team.runs <= limit, "{} runs for {first} and {second} of {size}", team.runs);
            }
        }
    }

    #[test]
    fn an_earlier_culprit_needs_no_second_search() {
        let mut team = FakeTeam::new(16).breaking(Rule::clash(&[5]));
        let suspects = run(&mut team.clone()).blamed;
        let outcome = bisect(&team.order(), &team.everyone(), suspects, false, &mut team).unwrap();
        assert_eq!((outcome.split.kept.len(), team.runs), (15, 2));
    }

    #[test]
    fn halves_are_not_blamed_for_a_third_member() {
        let bad = || FakeTeam::new(4).breaking(Rule::clash(&[2]));
        assert_eq!(blamed(&mut bad().breaking(Rule::half(0, 3))), [2]);
        assert_eq!(blamed(&mut bad().breaking(Rule::half(0, 3)).breaking(Rule::half(3, 0))), [2]);
        assert_eq!(blamed(&mut bad().with(Rule::half(0, 3)).breaking(Rule::half(0, 3))), [2]);
    }

    #[test]
    fn a_member_that_lost_to_a_blamed_one_lands() {
        let mut team = FakeTeam::new(2).with(Rule::overlap(0, 1)).breaking(Rule::clash(&[0]));
        assert_eq!(run(&mut team).split.kept, Members::from([1]));
    }

    #[test]
    fn a_command_that_fails_at_random_blames_next_to_nobody() {
        let mut random = fastrand::Rng::with_seed(1);
        for tenths in [2, 5, 7, 9] {
            let blames = |&size: &usize| {
                let flakes = (0..64).map(|run| u64::from(random.u8(..10) < tenths) << run).sum();
                !blamed(&mut FakeTeam { flakes, pairs: PAIRS, ..FakeTeam::new(size) }).is_empty()
            };
            let mistakes = (0..2000).map(|checkout| 1 + checkout % 8).filter(blames).count();
            assert!(mistakes <= 1, "{mistakes} of 2000 at {tenths} in 10");
        }
    }

    proptest! {
        #![proptest_config(config(1000))]

        #[test]
        fn what_is_kept_has_passed(mut team in teams(true), breaks in rules(true), flakes in any::<u64>()) {
            team.breaks = breaks;
            team.flakes = flakes;
            let outcome = run(&mut team);
            let kept = outcome.split.kept;
            prop_assert!(outcome.base_fails || outcome.undecided || kept.is_empty() || team.passed.contains(&kept));
            prop_assert_eq!(team.faults(&kept).unwrap(), []);
        }

        #[test]
        fn a_command_that_never_flakes_twice_in_a_row_blames_only_the_guilty(
            size in 1..20_usize, guilty in 0..40_usize, flakes in any::<u64>(),
        ) {
            let mut team = FakeTeam::new(size).breaking(Rule::clash(&[guilty]));
            team.flakes = flakes & !(flakes << 1);
            prop_assert!(blamed(&mut team).iter().all(|&member| member == guilty));
        }
    }
}
