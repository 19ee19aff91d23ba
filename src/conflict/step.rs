//! Merges one side onto the work so far.

use super::Side;
use crate::error::Result;
use crate::git::{Oid, Repo, TreeMerge};

pub fn apply(repo: &Repo, onto: Oid, side: &Side, _union: bool) -> Result<TreeMerge> {
    repo.merge_trees(side.start_tree, onto, side.tree, ["baseline", &side.name])
}
