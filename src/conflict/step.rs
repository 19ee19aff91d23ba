//! Merges one side onto the work so far.

use bstr::{BString, ByteSlice};

use super::{Side, union};
use crate::error::Result;
use crate::git::{Blob, MergeConflict, Oid, Repo};

pub struct Step {
    pub tree: Oid,
    pub conflicts: Vec<MergeConflict>,
    /// Files that one side renamed and the other edited: the old path and the new.
    pub moved: Vec<(BString, BString)>,
    /// Files in which both sides' additions were kept.
    pub united: Vec<BString>,
}

/// Applies only the side's own change, so that nothing else in its history comes along.
pub fn apply(repo: &Repo, onto: Oid, side: &Side, union: bool) -> Result<Step> {
    let merge = repo.merge_trees(side.start_tree, onto, side.tree, ["baseline", &side.name])?;
    let mut step = Step { tree: merge.tree, conflicts: Vec::new(), moved: merge.moved, united: Vec::new() };
    for conflict in merge.conflicts {
        let text = if union { union::resolve(repo, &conflict)? } else { None };
        match text.zip(repo.entry_at(step.tree, conflict.path.as_bstr())?) {
            Some((text, entry)) => {
                let blob = Blob { id: repo.write_blob(&text)?, kind: entry.kind };
                step.tree = repo.edit_tree(step.tree, [(conflict.path.as_bstr(), Some(blob))])?;
                step.united.push(conflict.path);
            }
            None => step.conflicts.push(conflict),
        }
    }
    Ok(step)
}
