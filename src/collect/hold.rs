//! Who is held: a pure decision over whatever says which faults a combination of members has.

use std::collections::BTreeMap;

use super::order::{DependencyOrder, Members};
use crate::error::Result;

/// A finding that is severe enough to hold a member.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub id: String,
    /// Every member that the fault needs. Sides that are never held are left out.
    pub members: Members,
}

pub trait Checker {
    /// The faults of the base together with these members.
    fn faults(&mut self, members: &Members) -> Result<Vec<Fault>>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    Fault(Fault),
    /// It depends on this member, which does not land.
    Needs(usize),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Split {
    pub kept: Members,
    pub held: BTreeMap<usize, Reason>,
}

/// Splits `members` into a combination with no fault, and those that are held, each for a reason that still stands.
pub fn decide(order: &DependencyOrder, members: &Members, checker: &mut impl Checker) -> Result<Split> {
    let mut ruled_out = BTreeMap::new();
    loop {
        let kept = members.iter().copied().filter(|member| !ruled_out.contains_key(member)).collect();
        let mut split = Split { kept, held: ruled_out.clone() };
        split.hold_until_sound(order, &Members::new(), checker)?;
        // If `b` was held for conflicting with `a`, and `a` was held later, start again without `a`: `b` may now land.
        let Some(rival) = split.held_rival(order, &ruled_out) else {
            if !ruled_out.is_empty() {
                split.readmit(order, checker)?;
            }
            return Ok(split);
        };
        ruled_out.insert(rival, split.held[&rival].clone());
    }
}

impl Split {
    /// Holds members, though none of `settled`, until the rest have no fault.
    fn hold_until_sound(
        &mut self,
        order: &DependencyOrder,
        settled: &Members,
        checker: &mut impl Checker,
    ) -> Result<()> {
        self.hold_dependents(order);
        while !self.kept.is_subset(settled) {
            let mut faults = checker.faults(&self.kept)?;
            if faults.is_empty() {
                break;
            }
            // A member that is at fault by itself goes first, so that nobody is held for its sake.
            faults.sort_by_key(|fault| (fault.members.len() > 1, order.one_to_hold(&fault.members)));
            let newest = (&self.kept - settled).pop_last();
            for fault in faults {
                let one_to_hold = order.one_to_hold(&(&fault.members - settled)).or(newest);
                if let Some(member) = one_to_hold
                    && fault.members.is_subset(&self.kept)
                    && self.kept.remove(&member)
                {
                    self.held.insert(member, Reason::Fault(fault));
                    self.hold_dependents(order);
                }
            }
        }
        Ok(())
    }

    fn hold_dependents(&mut self, order: &DependencyOrder) {
        for member in order.in_merge_order(&self.kept) {
            if let Some(&missing) = order.needs(member).difference(&self.kept).next() {
                self.kept.remove(&member);
                self.held.insert(member, Reason::Needs(missing));
            }
        }
    }

    /// The held members that `member` was held for conflicting with.
    fn held_rivals_of(&self, member: usize) -> impl Iterator<Item = usize> {
        let rivals = match &self.held[&member] {
            Reason::Fault(fault) => Some(&fault.members),
            Reason::Needs(_) => None,
        };
        rivals.into_iter().flatten().copied().filter(move |&rival| rival != member && !self.kept.contains(&rival))
    }

    /// A held member that another was held for, by preference one whose own reason stands.
    fn held_rival(&self, order: &DependencyOrder, ruled_out: &BTreeMap<usize, Reason>) -> Option<usize> {
        let open = |member: &usize| self.held.contains_key(member) && !ruled_out.contains_key(member);
        let rivals = self.held.keys().copied().filter(open).flat_map(|member| self.held_rivals_of(member));
        // One that was held as a dependent stands for the member that it needs.
        let causes = rivals.map(|rival| match self.held[&rival] {
            Reason::Needs(_) => {
                let at_fault = |needed: &usize| matches!(self.held.get(needed), Some(Reason::Fault(_)));
                order.needs(rival).iter().copied().find(at_fault).unwrap_or(rival)
            }
            Reason::Fault(_) => rival,
        });
        causes.filter(open).min_by_key(|&rival| (self.held_rivals_of(rival).next().is_some(), rival))
    }

    /// Offers the held members to the kept ones, together and then singly, until no more of them fit.
    /// This leaves each with a reason that names only members that land.
    fn readmit(&mut self, order: &DependencyOrder, checker: &mut impl Checker) -> Result<()> {
        loop {
            let before = self.kept.len();
            let held: Members = self.held.keys().copied().collect();
            self.offer(order, &held, checker)?;
            for member in order.in_merge_order(&(&held - &self.kept)) {
                self.offer(order, &Members::from([member]), checker)?;
            }
            if self.kept.len() == before {
                return Ok(());
            }
        }
    }

    fn offer(&mut self, order: &DependencyOrder, members: &Members, checker: &mut impl Checker) -> Result<()> {
        let settled = self.kept.clone();
        self.held.retain(|member, _| !members.contains(member));
        self.kept.extend(members);
        self.hold_until_sound(order, &settled, checker)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::fake_team::{FakeTeam, Rule, config, teams};
    use super::*;

    fn kept(mut team: FakeTeam) -> Vec<usize> {
        decide(&team.order(), &team.everyone(), &mut team).unwrap().kept.into_iter().collect()
    }

    #[test]
    fn halves_that_are_right_together_land_together() {
        assert_eq!(kept(FakeTeam::new(2).with(Rule::half(0, 1)).with(Rule::half(1, 0))), [0, 1]);
    }

    #[test]
    fn a_half_is_held_once_its_other_half_is() {
        assert_eq!(kept(FakeTeam::new(3).with(Rule::half(1, 2)).with(Rule::clash(&[0, 2]))), [0]);
    }

    #[test]
    fn the_later_of_two_is_held_with_its_dependents() {
        assert_eq!(kept(FakeTeam::new(4).with(Rule::clash(&[0, 1])).depending(3, 1)), [0, 2]);
    }

    #[test]
    fn in_a_chain_of_conflicts_the_third_lands() {
        assert_eq!(kept(FakeTeam::new(3).with(Rule::clash(&[0, 1])).with(Rule::clash(&[1, 2]))), [0, 2]);
    }

    #[test]
    fn a_member_that_lost_to_a_held_one_gets_its_place_in_the_plan_back() {
        let team = FakeTeam::new(3).with(Rule::overlap(0, 1)).with(Rule::overlap(1, 2)).with(Rule::clash(&[0]));
        assert_eq!(kept(team), [1]);
    }

    #[test]
    fn halves_come_back_together_when_their_rival_is_held() {
        let halves = FakeTeam::new(3).with(Rule::half(1, 2)).with(Rule::half(2, 1));
        assert_eq!(kept(halves.with(Rule::overlap(0, 1)).with(Rule::clash(&[0]))), [1, 2]);
    }

    #[test]
    fn a_dependent_of_a_member_that_is_not_there_is_held() {
        let mut team = FakeTeam::new(2).depending(1, 0);
        let split = decide(&team.order(), &Members::from([1]), &mut team).unwrap();
        assert_eq!(split.held[&1], Reason::Needs(0));
    }

    proptest! {
        #![proptest_config(config(2000))]

        #[test]
        fn what_is_kept_is_sound_and_every_hold_stands(mut team in teams(true)) {
            let (order, everyone) = (team.order(), team.everyone());
            let Split { kept, held } = decide(&order, &everyone, &mut team).unwrap();
            prop_assert_eq!(team.faults(&kept).unwrap(), []);
            prop_assert_eq!(&everyone - &kept, held.keys().copied().collect::<Members>());
            prop_assert!(kept.iter().all(|&member| order.needs(member).is_subset(&kept)));
            prop_assert!(held.is_empty() || !team.faults(&everyone).unwrap().is_empty());
            for (member, reason) in held {
                let with_it = &kept | &Members::from([member]);
                match reason {
                    Reason::Needs(needed) => prop_assert!(order.needs(member).contains(&needed) && !kept.contains(&needed)),
                    Reason::Fault(fault) => prop_assert!(fault.members.is_subset(&with_it), "{member} for {fault:?}"),
                }
            }
        }

        #[test]
        fn plain_conflicts_are_settled_in_plan_order(mut team in teams(false)) {
            let mut expected = Members::new();
            for member in team.everyone() {
                let with_it = &expected | &Members::from([member]);
                if team.faults(&with_it).unwrap().is_empty() {
                    expected = with_it;
                }
            }
            prop_assert_eq!(kept(team), Vec::from_iter(expected));
        }
    }
}
