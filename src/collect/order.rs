//! Who depends on whom, with members known by their position in the plan.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::store::{MemberState, State};

pub type Members = BTreeSet<usize>;

#[derive(Debug, Clone)]
pub struct DependencyOrder {
    /// For each member, those that it cannot land without, directly or not.
    needs: Vec<Members>,
    /// For each member, those whose work it started from: what it needs, and a retry's baseline.
    follows: Vec<Members>,
    /// Plan order, but for members that must wait for those they follow.
    merge_order: Vec<usize>,
}

impl DependencyOrder {
    /// A member in `carriers` is replaced by the one that stands in for it.
    pub fn of(state: &State, carriers: &BTreeMap<usize, usize>) -> Self {
        let unlanded =
            |name: &String| if state.ledger.landing_of(name).is_some() { None } else { state.position(name) };
        let needs = |(own, member): (usize, &MemberState)| {
            let needed = member.dependencies().filter_map(unlanded);
            needed.map(|at| carriers.get(&at).copied().unwrap_or(at)).filter(|&at| at != own).collect()
        };
        let baseline = |member: &MemberState| {
            let attempt = member.current();
            // A member that was retried since is no longer what the baseline held.
            let unchanged =
                |&at: &usize| state.members[at].current().finished_at.is_some_and(|end| end <= attempt.queued_at);
            attempt.order.includes.iter().filter_map(unlanded).filter(unchanged).collect()
        };
        let members = || state.members.iter();
        Self::new(&members().enumerate().map(needs).collect_vec(), &members().map(baseline).collect_vec())
    }

    /// Both lists have an entry for each member, and need name direct links only.
    pub fn new(needs: &[Members], baselines: &[Members]) -> Self {
        let links: Vec<Members> = needs.iter().zip(baselines).map(|(needs, baseline)| needs | baseline).collect();
        let follows = transitive(&links);
        Self { needs: transitive(needs), merge_order: merge_order(&follows), follows }
    }

    pub fn in_merge_order(&self, members: &Members) -> Vec<usize> {
        self.merge_order.iter().copied().filter(|member| members.contains(member)).collect()
    }

    pub fn needs(&self, member: usize) -> &Members {
        &self.needs[member]
    }

    pub fn follows(&self, member: usize) -> &Members {
        &self.follows[member]
    }

    /// Who of some conflicting members is held: the last in the plan, unless another of them had seen its work.
    pub fn one_to_hold(&self, members: &Members) -> Option<usize> {
        let seen = |member: &usize| members.iter().any(|&other| self.follows[other].contains(member));
        members.iter().copied().rfind(|member| !seen(member)).or(members.last().copied())
    }
}

fn transitive(links: &[Members]) -> Vec<Members> {
    let reach = |from: &Members| {
        let mut reached = from.clone();
        let mut queue = Vec::from_iter(from.iter().copied());
        while let Some(member) = queue.pop() {
            queue.extend(links[member].iter().filter(|&&next| reached.insert(next)));
        }
        reached
    };
    links.iter().map(reach).collect()
}

fn merge_order(follows: &[Members]) -> Vec<usize> {
    let mut left: Members = (0..follows.len()).collect();
    std::iter::from_fn(|| {
        let next = *left.iter().find(|&&member| follows[member].is_disjoint(&left)).or(left.first())?;
        left.take(&next)
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first member depends on the third.
    fn order() -> DependencyOrder {
        DependencyOrder::new(&[Members::from([2]), Members::new(), Members::new()], &vec![Members::new(); 3])
    }

    #[test]
    fn a_member_is_merged_after_what_it_depends_on() {
        assert_eq!(order().in_merge_order(&Members::from([0, 1, 2])), [1, 2, 0]);
    }

    #[test]
    fn the_later_member_yields_unless_the_other_built_on_it() {
        assert_eq!(order().one_to_hold(&Members::from([0, 1])), Some(1));
        assert_eq!(order().one_to_hold(&Members::from([0, 2])), Some(0));
    }
}
