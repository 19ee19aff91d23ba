//! Where a branch is checked out, and whether someone is in the middle of something with it.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::git::checkout::Listed;

/// Files in a git directory that show an operation on whatever is checked out there, and the command that runs it.
const IN_PROGRESS: [(&str, &str); 8] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("REVERT_HEAD", "revert"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];

/// Files that name the branches that an operation will come back to, while HEAD is detached.
const COMING_BACK: [(&str, &str); 4] = [
    ("rebase-merge/head-name", "rebase"),
    ("rebase-merge/update-refs", "rebase"),
    ("rebase-apply/head-name", "rebase"),
    ("BISECT_START", "bisect"),
];

/// The worktree that has the branch checked out, if any. The error says why the branch must not move now.
pub fn free_checkout<'w>(worktrees: &'w [Listed], branch: &str) -> Result<Option<&'w Listed>> {
    // A worktree on a disk that is not mounted is locked; one that is missing and not locked was deleted.
    let worktrees = worktrees.iter().filter(|found| found.path.exists() || found.git_dir.join("locked").exists());
    for worktree in worktrees.clone() {
        if let Some(operation) = operation_on(worktree, branch) {
            let end = if operation == "bisect" { "reset" } else { "--abort" };
            return Err(Error::failed(format!(
                "a {operation} of {branch} is in progress in {}",
                worktree.path.display()
            ))
            .hint(format!("finish it, or end it with `git {operation} {end}`")));
        }
    }
    match worktrees.filter(|found| found.branch.as_deref() == Some(branch)).at_most_one() {
        Ok(Some(away)) if !away.path.exists() => {
            Err(Error::failed(format!("{branch} is checked out in {}, which is missing", away.path.display()))
                .hint("bring it back, or remove it with `git worktree remove --force --force`"))
        }
        Ok(checkout) => Ok(checkout),
        Err(several) => {
            let places = several.map(|found| found.path.display()).join(" and ");
            Err(Error::failed(format!("{branch} is checked out in {places}"))
                .hint("switch all but one to another branch"))
        }
    }
}

fn operation_on(worktree: &Listed, branch: &str) -> Option<&'static str> {
    let names_branch = |file: &str| {
        let names = std::fs::read_to_string(worktree.git_dir.join(file)).unwrap_or_default();
        names.lines().any(|name| name.strip_prefix("refs/heads/").unwrap_or(name) == branch)
    };
    let is_here = worktree.branch.as_deref() == Some(branch);
    let here = IN_PROGRESS.iter().find(|(file, _)| is_here && worktree.git_dir.join(file).exists());
    here.or_else(|| COMING_BACK.iter().find(|(file, _)| names_branch(file))).map(|(_, operation)| *operation)
}
