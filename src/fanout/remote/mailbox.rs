//! A run's refs on the remote, and this clone's copies of them.

use std::collections::BTreeMap;
use std::process::Command;

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::git::{Expect, Oid, Repo, RunGit};
use crate::store::{Attempt, MemberState};

/// Keeps a command line well within the system's limit.
const REFS_PER_PUSH: usize = 500;

/// The refs of one attempt. Each is made once and never moved.
#[derive(Debug, Clone, Copy)]
pub enum Slot {
    /// From the coordinator: what to do, with the start commit as its parent.
    Task,
    /// From a worker: the clock is running.
    Claim,
    /// From the coordinator: the attempt was cancelled, or its time is up.
    Stop,
    /// From a worker: the outcome and the log, with the work as its parent.
    Result,
}

/// One attempt's place among the run's refs.
#[derive(Debug, Clone)]
pub struct Address(String);

impl Address {
    pub fn of(member: &MemberState, attempt: &Attempt) -> Self {
        Self(format!("{}/{}/{}", member.name(), member.message_id, attempt.number))
    }

    pub fn current(member: &MemberState) -> Self {
        Self::of(member, member.current())
    }

    pub fn slot(&self, slot: Slot) -> String {
        let leaf = match slot {
            Slot::Task => "task",
            Slot::Claim => "claim",
            Slot::Stop => "stop",
            Slot::Result => "result",
        };
        format!("{}/{leaf}", self.0)
    }
}

/// The refs as of the last fetch, by their names below the run's prefix.
pub struct Listing(BTreeMap<String, Oid>);

impl Listing {
    pub fn get(&self, address: &Address, slot: Slot) -> Option<Oid> {
        self.0.get(&address.slot(slot)).copied()
    }

    /// The task with the highest attempt number.
    pub fn newest_task(&self) -> Option<(Address, Oid)> {
        let tasks = self.0.iter().filter_map(|(name, &commit)| {
            let address = name.strip_suffix("/task")?;
            Some((address.rsplit_once('/')?.1.parse::<u32>().ok()?, address, commit))
        });
        tasks.max().map(|(_, address, commit)| (Address(address.to_owned()), commit))
    }
}

pub struct Mailbox<'a> {
    repo: &'a Repo,
    remote: &'a str,
    /// The prefix of the run's refs on the remote.
    there: String,
    /// The prefix of their copies.
    here: String,
}

impl<'a> Mailbox<'a> {
    pub fn new(repo: &'a Repo, remote: &'a str, run_id: &str, here: String) -> Self {
        Self { repo, remote, there: format!("refs/git-teams/{run_id}/mail/"), here }
    }

    /// Brings the copies up to date: one member's, or all.
    pub fn fetch(&self, member: Option<&str>) -> Result<Listing> {
        let part = member.map(|name| format!("{name}/")).unwrap_or_default();
        let options = ["--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--refmap="];
        let refspec = format!("+{}{part}*:{}{part}*", self.there, self.here);
        self.call(self.git("fetch").args(options).args(["--", self.remote, &refspec]))?;
        self.copies()
    }

    pub fn copies(&self) -> Result<Listing> {
        let copies = self.repo.references(&self.here)?.into_iter();
        Ok(Listing(copies.map(|(name, commit)| (name[self.here.len()..].to_owned(), commit)).collect()))
    }

    pub fn has_copy(&self, address: &Address, slot: Slot) -> bool {
        matches!(self.repo.reference(&format!("{}{}", self.here, address.slot(slot))), Ok(Some(_)))
    }

    /// Makes these refs on the remote. It fails for one that is there with another commit, and leaves that as it is.
    pub fn post(&self, refs: &[(String, Oid)]) -> Result<()> {
        for batch in refs.chunks(REFS_PER_PUSH) {
            let absent = batch.iter().map(|(name, _)| format!("--force-with-lease={}{name}:", self.there));
            let refspecs = batch.iter().map(|(name, commit)| format!("{commit}:{}{name}", self.there));
            self.call(self.push().args(absent).args(["--", self.remote]).args(refspecs))?;
        }
        let copy = |(name, commit): &(String, Oid)| {
            self.repo.set_reference(&format!("{}{name}", self.here), *commit, Expect::Any, "git teams").map(drop)
        };
        refs.iter().try_for_each(copy)
    }

    /// Uploads the large files of these commits. That is the pre-push hook's job, and `post` runs no hook.
    pub fn upload_large_files(&self, commits: impl IntoIterator<Item = Oid>) -> Result<()> {
        let commits: Vec<_> = commits.into_iter().map(|commit| commit.to_string()).collect();
        if commits.is_empty() || !self.repo.common_dir().join("lfs/objects").is_dir() {
            return Ok(());
        }
        // The files that this clone lacks came from the remote in the first place.
        let push = ["-c", "lfs.allowIncompletePush=true", "lfs", "push", self.remote];
        self.call(self.repo.git().args(push).args(commits)).map(drop)
    }

    /// The names of the run's refs on the remote, without fetching them.
    pub fn names(&self) -> Result<Vec<String>> {
        let listed = self.call(self.repo.git().args(["ls-remote", "--", self.remote, &format!("{}*", self.there)]))?;
        let names = listed.lines().filter_map(|line| line.split_once('\t')?.1.strip_prefix(&self.there));
        Ok(names.map(Into::into).collect())
    }

    /// Deletes all of the run's refs on the remote.
    pub fn empty(&self) -> Result<()> {
        for batch in self.names()?.chunks(REFS_PER_PUSH) {
            let deletions = batch.iter().map(|name| format!(":{}{name}", self.there));
            self.call(self.push().args(["--", self.remote]).args(deletions))?;
        }
        Ok(())
    }

    fn push(&self) -> Command {
        let mut git = self.git("push");
        git.args(["--no-verify", "--no-follow-tags"]);
        git
    }

    fn git(&self, verb: &str) -> Command {
        let mut git = self.repo.git();
        let mirror = format!("remote.{}.mirror", self.remote);
        if self.repo.config_bool(&mirror) == Some(true) {
            git.arg("-c").arg(format!("{mirror}=false"));
        }
        git.args(["-c", "core.hooksPath=/dev/null", verb, "--quiet", "--recurse-submodules=no"]);
        git
    }

    fn call(&self, git: &mut Command) -> Result<String> {
        let explain = |error: Error| Error::failed(format!("cannot use the remote {}: {error}", self.remote));
        Ok(git.run().map_err(explain)?.to_str_lossy().into_owned())
    }
}
