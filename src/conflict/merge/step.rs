//! Merges one side onto the work so far.

use bstr::{BString, ByteSlice};

use super::{Side, union};
use crate::conflict::lines::Overlay;
use crate::error::Result;
use crate::git::{Blob, Cause, MergeConflict, Oid, Repo};

pub struct Step {
    pub tree: Oid,
    pub conflicts: Vec<MergeConflict>,
    /// Files that one side renamed and the other edited: the old path and the new.
    pub moved: Vec<(BString, BString)>,
    /// Files in which both sides' additions were kept.
    pub united: Vec<BString>,
}

/// What to take where the text conflicts, to have a tree that can be checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Settle {
    Ours,
    Theirs,
    /// The side's whole file. If `client` rewrote lines of `api`, which is left out, `api` is not blamed for being needed.
    TheirFile,
}

impl Step {
    /// The tree with each conflict settled. `onto` is what the side was applied to.
    pub fn settled(&self, repo: &Repo, onto: Oid, side: &Side, settle: Settle) -> Result<Oid> {
        let (favoured, tree) = if settle == Settle::Ours { (0, onto) } else { (1, side.tree) };
        let mut versions = Vec::new();
        for conflict in &self.conflicts {
            let texts = if conflict.cause == Cause::Content && settle != Settle::TheirFile {
                conflict.texts(repo)?
            } else {
                None
            };
            let version = match (texts, repo.entry_at(self.tree, conflict.path.as_bstr())?) {
                (Some([base, ours, theirs]), Some(entry)) => Some(Blob {
                    id: repo.write_blob(&Overlay::new(&base, [&ours, &theirs]).favouring(favoured))?,
                    kind: entry.kind,
                }),
                _ => repo.entry_at(tree, conflict.path.as_bstr())?.and_then(|entry| entry.blob()),
            };
            versions.push((conflict.path.as_bstr(), version));
        }
        if versions.is_empty() { Ok(self.tree) } else { repo.edit_tree(self.tree, versions) }
    }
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
