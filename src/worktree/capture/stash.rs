//! The stash, which all worktrees share: `git stash pop` in one takes whatever anyone pushed last.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::error::Result;
use crate::git::checkout::{Disk, scan};
use crate::git::{Change, Oid, Repo, RunGit, quiet_git, reflog};
use crate::worktree::{CapturedWork, Doubt, HOOK_BRANCH, Worktree};

struct Stash {
    id: Oid,
    message: String,
    /// Where it was made, or `(no branch)`.
    branch: String,
    parents: Vec<Oid>,
}

/// Oldest first.
pub(super) fn entries(repo: &Repo) -> Vec<Oid> {
    reflog::read(repo.common_dir(), "refs/stash").into_iter().map(|step| step.new).collect()
}

impl Worktree {
    /// Puts back the entries of others that the member has removed, and doubts work that holds one.
    pub fn mend_stash(&self, work: &mut CapturedWork) -> Result<()> {
        let (repo, before, now) = (&self.repo, &self.origins.stash, entries(&self.repo));
        let commands = self.commands();
        let is_applied_here = || self.claim.git_dir.join("AUTO_MERGE").exists() && (now != *before || !now.is_empty());
        if !commands.as_ref().map_or_else(is_applied_here, |commands| commands.used_stash()) {
            return Ok(());
        }
        let calls = |verbs: &[&str]| commands.as_ref().map(|commands| commands.stash_calls(verbs));
        let all = before.iter().copied().chain(self.stored_since_made()?).chain(now.iter().copied()).unique();
        let (own, others): (Vec<_>, Vec<_>) =
            all.filter_map(|id| Stash::read(repo, id)).partition(|stash| self.has_made(stash));
        let (left, removed): (Vec<_>, Vec<_>) = own.iter().partition(|stash| now.contains(&stash.id));
        if left.iter().any(|stash| !before.contains(&stash.id)) {
            work.notes.push("left changes in `git stash list`, which are no part of its work".into());
        }
        let removed_more = calls(&["clear"]) > Some(0) || calls(&["pop", "drop", "branch"]) > Some(removed.len());
        let changes = repo.changes(repo.tree_of(work.base)?, work.tree)?;
        for stash in others {
            // A pop that took one of its own has left the others in the list.
            let may_have_popped = removed_more || (calls(&["pop", "branch"]) != Some(0) && !now.contains(&stash.id));
            let may_have_applied = may_have_popped || calls(&["apply"]) != Some(0);
            let files = if may_have_applied { stash.traces_in(repo, &changes)? } else { Vec::new() };
            let is_taken = !files.is_empty()
                || (removed_more && (before.contains(&stash.id) || !stash.branch.starts_with("teams/")));
            if is_taken && !entries(repo).contains(&stash.id) {
                let mut git = quiet_git(repo.common_dir());
                git.args(["stash", "store", "-m", &stash.message, &stash.id.to_string()])
                    .env("GIT_DIR", &self.claim.git_dir);
                git.current_dir(&self.folder).run()?;
                work.notes.push(format!("removed the stash `{}`, which has been put back", stash.message));
            }
            if !files.is_empty() {
                let reason = format!("with changes from the stash `{}`, which is not its own", stash.message);
                work.doubts.push(Doubt { owner: removed_more.then_some(stash.branch), ..Doubt::new(files, reason) });
            }
        }
        Ok(())
    }

    fn has_made(&self, stash: &Stash) -> bool {
        let log = self.head_log();
        let was_on = |branch: &str| {
            log.iter().any(|step| {
                step.message.starts_with(b"checkout: ") && step.message.ends_with_str(format!(" to {branch}"))
            })
        };
        let was_detached_at = |commit: Oid| {
            (self.origins.branch.is_none() && commit == self.start()) || log.iter().any(|step| step.new == commit)
        };
        if self.origins.branch.as_deref() == Some(stash.branch.trim_end_matches(HOOK_BRANCH)) {
            true
        } else if self.origins.stash.contains(&stash.id) {
            false
        } else if stash.branch == "(no branch)" {
            was_detached_at(stash.parents[0])
        } else {
            was_on(&stash.branch)
        }
    }

    /// The commits among the loose objects that are newer than the worktree, oldest first. An entry that was pushed
    /// and popped meanwhile has left no other trace.
    fn stored_since_made(&self) -> Result<Vec<Oid>> {
        let store = Disk::open(&self.repo.common_dir().join("objects").canonicalize().unwrap_or_default())?;
        let mut found = Vec::new();
        for folder in store.list(b"")?.into_iter().filter(|name| name.len() == 2) {
            let recent =
                scan::children(&store, &folder)?.into_iter().filter(|(_, stamp)| stamp.changed >= self.origins.made_at);
            found.extend(recent.filter_map(|(path, stamp)| {
                Some((stamp.changed, path.replace("/", "").to_str().ok()?.parse::<Oid>().ok()?))
            }));
        }

        Ok(found.into_iter().sorted().map(|(_, id)| id).filter(|&id| self.repo.is_commit(id)).collect())
    }
}

impl Stash {
    fn read(repo: &Repo, id: Oid) -> Option<Self> {
        let commit = repo.commit(id).ok()?;
        let staged = repo.commit(*commit.parents.get(1)?).ok()?.message.to_string();
        let branch = staged.strip_prefix("index on ")?.split_once(':')?.0.to_owned();
        Some(Self {
            id,
            message: commit.message.lines().next()?.to_str_lossy().into(),
            branch,
            parents: commit.parents,
        })
    }

    /// Those of the changed files that have some of what this entry holds.
    fn traces_in(&self, repo: &Repo, changes: &[Change]) -> Result<Vec<bstr::BString>> {
        let mut held = repo.changes(repo.tree_of(self.parents[0])?, repo.tree_of(self.id)?)?;
        if let Some(&untracked) = self.parents.get(2) {
            held.extend(repo.changes(repo.empty_tree(), repo.tree_of(untracked)?)?);
        }
        let is_repeated = |stashed: &Change| {
            let Ok(at) = changes.binary_search_by(|change| change.path.cmp(&stashed.path)) else { return false };
            let [ours, theirs] =
                [&changes[at], stashed].map(|change| &repo.lines_of(change.old) ^ &repo.lines_of(change.new));
            changes[at].new == stashed.new || (!theirs.is_empty() && theirs.is_subset(&ours))
        };
        Ok(held.into_iter().filter(is_repeated).map(|change| change.path).collect())
    }
}
