//! What the base has gained since the snapshot, as sides that are never held.

use crate::collect::target::branch_at;
use crate::conflict::Side;
use crate::error::Result;
use crate::git::{Oid, Repo, branch_ref};
use crate::store::{Run, State};

/// What leads from the snapshot to `onto`. Members that landed earlier keep their names, so that a later collect
/// gives the same findings and ids as the first; all the rest is one side that is named after the branch.
pub fn base_sides(repo: &Repo, run: &Run, state: &State, onto: Oid) -> Result<Vec<Side>> {
    let mut sides = Vec::new();
    let mut tree = repo.tree_of(run.snapshot)?;
    for landing in &state.ledger.landings {
        let Some(result) = landing.result() else { continue };
        if !repo.contains(result) || !repo.is_ancestor(result, onto)? {
            continue;
        }
        for merged in &landing.merged {
            let member = state.member(&merged.entry.member)?;
            let Some(work) = member.work().filter(|work| repo.contains(work.commit)) else { continue };
            let side = Side::new(repo, member.name(), work.start, work.commit)?.into_base();
            let merge = repo.merge_trees(side.start_tree, tree, side.tree, [&run.base, member.name()])?;
            if merge.conflicts.is_empty() {
                tree = merge.tree;
                sides.push(side);
            }
        }
    }
    let base_tree = repo.tree_of(onto)?;
    if base_tree != tree {
        let branch = branch_at(repo, run, onto);
        let name = if state.position(branch).is_some() { branch_ref(branch) } else { branch.clone() };
        sides.push(Side::between(repo, name, onto, tree, base_tree)?.into_base());
    }
    Ok(sides)
}
