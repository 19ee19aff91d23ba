//! Who rests on whom, with members known by their position in the plan.

use std::collections::BTreeSet;

pub type Set = BTreeSet<usize>;

#[derive(Debug, Clone)]
pub struct Lineup {
    /// For each member, those that it cannot land without, directly or not.
    needs: Vec<Set>,
    /// For each member, those whose work it started from: what it needs, and a retry's baseline.
    follows: Vec<Set>,
    /// Plan order, but for members that must wait for those they follow.
    order: Vec<usize>,
}

impl Lineup {
    /// Both lists have an entry for each member, and need name direct links only.
    pub fn new(needs: &[Set], baselines: &[Set]) -> Self {
        let links: Vec<Set> = needs.iter().zip(baselines).map(|(needs, baseline)| needs | baseline).collect();
        let follows = transitive(&links);
        Self { needs: transitive(needs), order: merge_order(&follows), follows }
    }

    pub fn in_merge_order(&self, members: &Set) -> Vec<usize> {
        self.order.iter().copied().filter(|member| members.contains(member)).collect()
    }

    pub fn needs(&self, member: usize) -> &Set {
        &self.needs[member]
    }

    pub fn follows(&self, member: usize) -> &Set {
        &self.follows[member]
    }

    /// Who of some conflicting members is held: the last in the plan, unless another of them had seen its work.
    pub fn yielder(&self, members: &Set) -> Option<usize> {
        let seen = |member: &usize| members.iter().any(|&other| self.follows[other].contains(member));
        members.iter().copied().rfind(|member| !seen(member)).or(members.last().copied())
    }
}

fn transitive(links: &[Set]) -> Vec<Set> {
    let reach = |from: &Set| {
        let mut reached = from.clone();
        let mut queue = Vec::from_iter(from.iter().copied());
        while let Some(member) = queue.pop() {
            queue.extend(links[member].iter().filter(|&&next| reached.insert(next)));
        }
        reached
    };
    links.iter().map(reach).collect()
}

fn merge_order(follows: &[Set]) -> Vec<usize> {
    let mut left: Set = (0..follows.len()).collect();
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
    fn lineup() -> Lineup {
        Lineup::new(&[Set::from([2]), Set::new(), Set::new()], &vec![Set::new(); 3])
    }

    #[test]
    fn a_member_is_merged_after_what_it_depends_on() {
        assert_eq!(lineup().in_merge_order(&Set::from([0, 1, 2])), [1, 2, 0]);
    }

    #[test]
    fn the_later_member_yields_unless_the_other_built_on_it() {
        assert_eq!(lineup().yielder(&Set::from([0, 1])), Some(1));
        assert_eq!(lineup().yielder(&Set::from([0, 2])), Some(0));
    }
}
