//! One worker's files and refs, in a clone that others may share. The next worker clears those of one that died.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::fanout::attempt::{Job, Site, pins, worktrees_folder};
use crate::fanout::hooks::Hooks;
use crate::git::{Expect, Repo, branch_ref};
use crate::private;
use crate::store::{Lock, Run, random_id};
use crate::worktree::{self, Worktree};

pub struct WorkerFolder<'a> {
    repo: &'a Repo,
    id: String,
    dir: PathBuf,
    _lock: Lock,
}

/// What becomes of the edits in a worker's worktree when it is cleared.
#[derive(PartialEq)]
pub enum Edits {
    /// They go to a ref that stays.
    Rescue,
    Discard,
}

impl<'a> WorkerFolder<'a> {
    pub fn take(repo: &'a Repo) -> Result<Self> {
        let all = repo.state_dir().join("workers");
        private::create_dir(&all)?;
        let _turn = Lock::wait(all.join("lock"))?;
        for entry in fs::read_dir(&all).context("cannot list the workers")?.flatten() {
            if let Ok(Some(lock)) = Lock::try_take(entry.path().join("lock")) {
                let id = entry.file_name().to_string_lossy().into_owned();
                // What cannot be cleared now stays for the next worker to try.
                let _ = Self { repo, id, dir: entry.path(), _lock: lock }.clear(Edits::Rescue);
            }
        }
        let id = random_id(4);
        let dir = all.join(&id);
        private::create_dir(&dir)?;
        Ok(Self { repo, id, _lock: Lock::wait(dir.join("lock"))?, dir })
    }

    pub fn pin(&self, name: &str) -> String {
        format!("refs/git-teams/workers/{}/{name}", self.id)
    }

    fn record(&self) -> PathBuf {
        self.dir.join("site.json")
    }

    pub fn site_for(&self, job: &Job) -> Result<Site> {
        let branch = job.run.branch(job.name());
        // In the coordinator's own repository that branch is for the result, and in any clone one worker gets it.
        let is_free = Run::find(self.repo, Some(&job.run.id)).is_err()
            && self.repo.set_reference(&branch_ref(&branch), job.start, Expect::Absent, "git teams work")?;
        let site = Site {
            worktree: worktrees_folder(self.repo, &job.run.plan).join(format!(
                "{}-{}/{}",
                job.run.id,
                self.id,
                job.name()
            )),
            branch: is_free.then_some(branch),
            pin: self.pin("kept/work"),
            records: self.dir.clone(),
            checkout: self.repo.work_dir().map(Path::to_owned),
            saved_hooks: self.dir.join("hooks.json"),
        };
        Hooks::save(self.repo, &site.saved_hooks)?;
        private::write(&self.record(), serde_json::to_vec(&site).context("cannot record the worktree")?)?;
        Ok(site)
    }

    /// Removes all that the worker made.
    pub fn clear(&self, edits: Edits) -> Result<()> {
        let repo = self.repo;
        if let Some(site) = fs::read(self.record()).ok().and_then(|text| serde_json::from_slice::<Site>(&text).ok()) {
            if edits == Edits::Rescue
                && let Some(worktree) = Worktree::open(repo, &site.worktree)?
            {
                let found = worktree.work(&())?;
                let parent = worktree.parent_for(&found, &worktree.own_commits(&found)?)?;
                let commit = worktree.commit(parent, found.tree, "Edits of a worker that pushed no result\n")?;
                if commit != worktree.start() {
                    pins::pin(repo, &format!("refs/git-teams/rescued/{}", self.id), commit)?;
                }
            }
            site.remove_scratch();
            worktree::remove(repo, &site.worktree)?;
            for branch in site.branch_ref().into_iter().flat_map(|own| [own.clone() + worktree::HOOK_BRANCH, own]) {
                repo.delete_reference(&branch, Expect::Any)?;
            }
        }
        for (name, _) in repo.references(&self.pin(""))? {
            repo.delete_reference(&name, Expect::Any)?;
        }
        fs::remove_dir_all(&self.dir).context(format_args!("cannot remove {}", self.dir.display()))
    }
}
