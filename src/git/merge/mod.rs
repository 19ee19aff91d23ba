//! Three-way merges in memory, with the verdict and the tree that `git merge` gives.

mod conflict;
mod engine;
mod folders;

use bstr::{BString, ByteSlice};

pub use conflict::{Cause, Edit, MergeConflict, Version};
use engine::Engine;

use super::{Oid, Repo, RunGit};
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct TreeMerge {
    /// Holds conflict markers where lines conflict. It is kept in memory: see [`Repo::persist`].
    pub tree: Oid,
    /// Those that git would stop for, by path.
    pub conflicts: Vec<MergeConflict>,
    /// Files that one side renamed and the other edited: the old path and the new.
    pub moved: Vec<(BString, BString)>,
}

impl Repo {
    /// `labels` name `ours` and `theirs` in conflict markers.
    pub fn merge_trees(&self, base: Oid, ours: Oid, theirs: Oid, labels: [&str; 2]) -> Result<TreeMerge> {
        let trees = [base, ours, theirs];
        let merge = match folders::merge(self, trees, labels)? {
            Some(merge) => merge,
            None => Engine::for_trees(self, trees)?.merge(trees, labels)?,
        };
        // gix sees false conflicts when a clean filter renormalizes, and cannot look into submodules from here.
        let renormalizes = || self.config_bool("merge.renormalize") == Some(true);
        let in_doubt = !merge.conflicts.is_empty()
            && (renormalizes() || merge.conflicts.iter().all(|conflict| conflict.cause == Cause::Submodule));
        match in_doubt.then(|| self.merge_with_git(trees)) {
            Some(Ok(tree)) => Ok(TreeMerge { tree, conflicts: Vec::new(), ..merge }),
            _ => Ok(merge),
        }
    }

    pub fn merge_commits(&self, ours: Oid, theirs: Oid, labels: [&str; 2]) -> Result<TreeMerge> {
        let base = self.ancestor_tree(&self.merge_bases(ours, &[theirs])?)?;
        self.merge_trees(base, self.tree_of(ours)?, self.tree_of(theirs)?, labels)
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
        let [base, ours, theirs] = trees.map(|tree| tree.to_string());
        let mut git = self.git();
        git.env("GIT_ATTR_SOURCE", &ours).args(["merge-tree", "--write-tree", "--merge-base", &base, &ours, &theirs]);
        if self.config_bool("merge.renormalize") == Some(true) {
            git.arg("-Xrenormalize");
        }
        git.run()?.trim().to_str_lossy().parse()
    }
}
