//! Making a worktree's index agree with its captured work.

use std::path::Path;

use bstr::{BStr, ByteSlice};

use crate::error::{Context, Result};
use crate::git::checkout::{self, Disk, Edits, Index, Manifest, convert, remove_all};
use crate::git::records::replace_file;
use crate::git::{Expect, Oid, Repo, branch_ref};
use crate::worktree::Worktree;
use crate::worktree::make::claim::Claim;

/// After the name of a worktree's branch, the branch that it is on while a hook runs.
pub const HOOK_BRANCH: &str = "+hook";

/// A file in the git directory, for as long as HEAD is away.
const HEAD_BEFORE_HOOK: &str = "teams-HEAD";

/// Mends a worktree whose hook was cut short. No hook may be running there.
pub fn recover_from_hook(repo: &Repo, path: &Path) -> Result<()> {
    put_head_back(repo, &Claim::on(repo, path)?.git_dir)
}

fn put_head_back(repo: &Repo, git_dir: &Path) -> Result<()> {
    let record = git_dir.join(HEAD_BEFORE_HOOK);
    if !record.exists() {
        return Ok(());
    }
    let (branch, _) = checkout::read_head(repo, git_dir);
    // A person may have gone on to another branch since.
    if branch.as_ref().is_some_and(|branch| !branch.ends_with(HOOK_BRANCH)) {
        return remove_all(&record);
    }
    std::fs::rename(&record, git_dir.join("HEAD")).context("cannot put the worktree's HEAD back")?;
    branch.iter().try_for_each(|branch| repo.delete_reference(&branch_ref(branch), Expect::Any).map(drop))
}

impl Worktree {
    /// If HEAD has been moved to the captured `commit`, makes the index match, so that `git status` there is clean.
    pub fn settle(&self, commit: Oid) -> Result<()> {
        if self.head() == Some(commit) {
            self.write_index(&self.tracked_against(self.repo.tree_of(commit)?)?)
        } else {
            Ok(())
        }
    }

    /// Calls `hook` while the whole change from `base` to `tree` is staged, and every file is on disk. Also returns what
    /// was staged meanwhile.
    pub fn while_staged<T>(&self, base: Oid, tree: Oid, hook: impl FnOnce(&Path) -> T) -> Result<(T, Edits)> {
        let (repo, disk) = (&self.repo, Disk::open(&self.folder)?);
        let mut manifest = self.tracked_against(tree)?;
        // A hook's settings and scripts may lie outside a sparse checkout.
        let mut absent = Vec::new();
        for file in manifest.files.iter_mut().filter(|file| file.sparse && matches!(disk.stamp(&file.path), Ok(None))) {
            file.sparse = false;
            absent.push(file.path.clone());
        }
        convert::write(repo, &disk, &manifest, &absent.iter().map(|path| path.as_bstr()).collect::<Vec<&BStr>>())?;
        self.write_index(&manifest)?;

        let index = self.claim.git_dir.join("index");
        let verdict = self.with_head_at(base, || hook(&index))?;
        let after = Index::read(repo, &index)?.map(|index| index.files(repo)).transpose()?;
        Ok((verdict, after.map(|files| manifest.edits_to(&Manifest::new(files))).unwrap_or_default()))
    }

    /// Hooks ask for the branch's name, so HEAD is on one. It is not the member's, so that a kill here loses nothing.
    fn with_head_at<T>(&self, commit: Oid, act: impl FnOnce() -> T) -> Result<T> {
        let head = self.claim.git_dir.join("HEAD");
        let was = std::fs::read(&head).context("cannot read the worktree's HEAD")?;
        let branch = self.origins.branch.as_ref().map(|own| branch_ref(&format!("{own}{HOOK_BRANCH}")));
        let branch = branch.filter(|name| !was.contains_str(name));
        branch.iter().try_for_each(|name| {
            self.repo.set_reference(name, commit, Expect::Any, "git teams: run a hook").map(drop)
        })?;
        let now = branch.as_ref().map_or_else(|| commit.to_string(), |name| format!("ref: {name}"));
        replace_file(&self.claim.git_dir.join(HEAD_BEFORE_HOOK), &was)?;
        replace_file(&head, format!("{now}\n").as_bytes())?;
        let result = act();
        put_head_back(&self.repo, &self.claim.git_dir)?;
        Ok(result)
    }

    fn write_index(&self, manifest: &Manifest) -> Result<()> {
        let (draft, index) = (self.claim.git_dir.join("index.settled"), self.claim.git_dir.join("index"));
        Index::of(&self.repo, &manifest.files).write(&draft)?;
        std::fs::rename(draft, &index).context(format_args!("cannot write {}", index.display()))
    }
}
