//! Whether a tree has all of a member's work.

use crate::error::Result;
use crate::git::{Change, Oid, Repo};
use crate::store::Work;

/// The files whose change in `work` is not all in `tree`. A line counts wherever in its file it stands.
pub fn missing_from(repo: &Repo, work: &Work, tree: Oid) -> Result<Vec<Change>> {
    let lines = |blob| repo.lines_of(blob);
    let mut missing = Vec::new();
    for change in work.changes(repo)? {
        let now = repo.blob_at(tree, &change.path)?;
        let has_lines =
            || now != change.old && now.is_some() && (&lines(change.new) - &lines(change.old)).is_subset(&lines(now));
        if now != change.new && (change.new.is_none() || !has_lines()) {
            missing.push(Change { new: now, ..change });
        }
    }
    Ok(missing)
}
