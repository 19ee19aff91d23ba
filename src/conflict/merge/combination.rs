//! What is to be merged, and the trees that some or all of its sides make.

use std::ops::Deref;
use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::step::{self, Settle};
use super::{Side, Standard};
use crate::error::Result;
use crate::git::{Oid, Repo};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub repo: &'a Repo,
    pub base_name: &'a str,
    /// The snapshot, or the common ancestor.
    pub base_tree: Oid,
    /// The base's own sides first, then plan order.
    pub sides: &'a [Side],
    /// Work that is left out. A use that it would mend is thereby known to be broken.
    pub absent: &'a [&'a Side],
    pub standard: Standard,
    /// Whether to keep both sides where each only added imports or whole definitions.
    pub union: bool,
}

/// A request whose sides have been merged. A side is known by its position.
pub struct Combination<'a> {
    request: Request<'a>,
    /// The merge of all the sides.
    pub tree: Oid,
    settle: Settle,
    subsets: Mutex<FxHashMap<Vec<usize>, Oid>>,
}

impl<'a> Deref for Combination<'a> {
    type Target = Request<'a>;
    fn deref(&self) -> &Request<'a> {
        &self.request
    }
}

impl<'a> Combination<'a> {
    /// For sides whose text merged into `tree`.
    pub fn new(request: Request<'a>, tree: Oid) -> Self {
        let all = ((0..request.sides.len()).collect(), tree);
        Self { request, tree, settle: Settle::TheirFile, subsets: Mutex::new([all].into_iter().collect()) }
    }

    /// For sides whose text conflicts, and was settled in this way to make the tree.
    #[must_use]
    pub fn settling(self, settle: Settle) -> Self {
        Self { settle, ..self }
    }

    pub fn all_sides(&self) -> Vec<usize> {
        (0..self.sides.len()).collect()
    }

    /// The base with only these sides' own changes. They are given in order.
    fn tree_of(&self, sides: &[usize]) -> Result<Oid> {
        let subsets = || self.subsets.lock().expect("nothing panics under the lock");
        let known = (1..=sides.len()).rev().find_map(|count| Some((count, *subsets().get(&sides[..count])?)));
        let (done, mut tree) = known.unwrap_or((0, self.base_tree));
        for count in done + 1..=sides.len() {
            let side = &self.sides[sides[count - 1]];
            tree = step::apply(self.repo, tree, side, self.union)?.settled(self.repo, tree, side, self.settle)?;
            subsets().insert(sides[..count].to_vec(), tree);
        }
        Ok(tree)
    }

    /// The trees whose faults are no findings, as far as these sides go.
    pub fn excused_trees(&self, sides: &[usize]) -> Result<Vec<Oid>> {
        let alone = sides.iter().map(|&side| &self.sides[side]).filter(|side| self.standard.excuses(side));
        let whole_base = self.tree_of(&self.sides.iter().positions(|side| side.is_base).collect_vec())?;
        Ok(alone.map(|side| side.tree).chain([self.base_tree, whole_base]).unique().collect())
    }

    /// The merged tree with the work of each side in turn that was left out of it.
    pub fn with_each_absent(&self) -> Result<Vec<Oid>> {
        self.absent
            .iter()
            .map(|side| Ok(self.repo.merge_trees(side.start_tree, self.tree, side.tree, ["", ""])?.tree))
            .collect()
    }

    /// The fewest and earliest sides whose tree has a fault of the merged one. The search starts from the suspects.
    pub fn smallest_set(&self, suspects: &[usize], is_faulty: impl Fn(Oid) -> Result<bool>) -> Result<Vec<usize>> {
        let mut blamed = suspects.iter().copied().sorted().dedup().collect_vec();
        if !is_faulty(self.tree_of(&blamed)?)? {
            blamed = self.all_sides();
        }
        // Whole runs of innocent sides go at once, so that a large team costs few merges.
        let mut run = blamed.len().div_ceil(2);
        while run > 0 {
            for start in (0..blamed.len()).step_by(run).rev() {
                let rest = [&blamed[..start], &blamed[blamed.len().min(start + run)..]].concat();
                if !rest.is_empty() && is_faulty(self.tree_of(&rest)?)? {
                    blamed = rest;
                }
            }
            run /= 2;
        }
        Ok(blamed)
    }

    /// A smallest set for each of the suspects that cannot join those before it. They are given in order.
    pub fn smallest_sets(
        &self,
        suspects: &[usize],
        is_faulty: impl Fn(Oid) -> Result<bool>,
    ) -> Result<Vec<Vec<usize>>> {
        let (mut fitting, mut sets) = (Vec::new(), Vec::new());
        for &side in suspects {
            fitting.push(side);
            if is_faulty(self.tree_of(&fitting)?)? {
                sets.push(self.smallest_set(&fitting, &is_faulty)?);
                fitting.pop();
            }
        }
        Ok(if sets.is_empty() { vec![self.smallest_set(suspects, is_faulty)?] } else { sets })
    }

    pub fn names(&self, sides: impl IntoIterator<Item = usize>) -> Vec<String> {
        sides.into_iter().sorted().dedup().map(|side| self.sides[side].name.clone()).collect()
    }
}
