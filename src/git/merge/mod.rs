//! Three-way merges in memory, with the verdict and the tree that `git merge` gives.

mod conflict;
mod engine;
mod folders;

pub use conflict::{Cause, Edit, MergeConflict, Version};

use bstr::ByteSlice;
use itertools::Itertools;

use self::conflict::TreeMerge;
use self::engine::Engine;
use super::{Oid, Repo, RunGit};
use crate::error::{Error, Result};

impl TreeMerge {
    fn clean(tree: Oid) -> Self {
        Self { tree, conflicts: Vec::new(), moved: Vec::new() }
    }
}

impl Repo {
    /// `labels` name `ours` and `theirs` in conflict markers.
    pub fn merge_trees(&self, base: Oid, ours: Oid, theirs: Oid, labels: [&str; 2]) -> Result<TreeMerge> {
        let trees = [base, ours, theirs];
        let merge = match folders::merge(self, trees)? {
            Some(walked) if walked.is_complete() => return Ok(TreeMerge::clean(walked.tree)),
            Some(walked) => walked.merge_lines(self, trees[1], labels)?,
            None => Engine::for_trees(self, trees)?.merge(trees, labels)?,
        };
        // gix mangles a file that a filter renormalizes, and cannot look into submodules from here.
        let only_submodules = merge.conflicts.iter().map(|conflict| conflict.cause).dedup().eq([Cause::Submodule]);
        if !only_submodules && !self.renormalizes() {
            return Ok(merge);
        }
        match self.merge_with_git(trees) {
            Ok(tree) => Ok(TreeMerge { tree, conflicts: Vec::new(), ..merge }),
            Err(error) if merge.conflicts.is_empty() => Err(error.hint("`merge.renormalize` needs git 2.45 or later")),
            Err(_) => Ok(merge),
        }
    }

    fn renormalizes(&self) -> bool {
        self.config_bool("merge.renormalize") == Some(true)
    }

    /// The tree that a merge with these bases starts from. Several, left by criss-cross merges, are merged first.
    pub fn ancestor_tree(&self, merge_bases: &[Oid]) -> Result<Oid> {
        match *merge_bases {
            [] => Err(Error::refused("these commits have no common ancestor")),
            [only] => self.tree_of(only),
            [first, second, ..] => {
                let (first, second) = (self.tree_of(first)?, self.tree_of(second)?);
                Engine::for_trees(self, [first, first, second])?.merge_ancestors(merge_bases)
            }
        }
    }

    /// Fails if git finds a conflict too.
    fn merge_with_git(&self, trees: [Oid; 3]) -> Result<Oid> {
        trees.iter().try_for_each(|&tree| self.persist(tree))?;
        let mut git = self.git();
        git.env("GIT_ATTR_SOURCE", self.attribute_source.unwrap_or(trees[1]).to_string());
        let [base, ours, theirs] = trees.map(|tree| tree.to_string());
        git.args(["merge-tree", "--write-tree"]).args(self.renormalizes().then_some("-Xrenormalize"));
        git.args(["--merge-base", &base, &ours, &theirs]);
        git.run()?.trim().to_str_lossy().parse()
    }
}
