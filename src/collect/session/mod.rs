//! One command's turn at a run. While it lasts, no other judges, lands or cleans that run.

mod resync;

use std::fmt::Display;

use super::Observer;
use super::target::{Target, is_on_target};
use crate::error::{Error, Result};
use crate::git::{Expect, Oid, Repo, branch_ref, checkout};
use crate::store::{CollectEvent, Event, Lock, Run, State};
use crate::{crash, fanout};

pub struct Session<'a> {
    pub repo: &'a Repo,
    pub run: &'a Run,
    /// As of the last thing recorded.
    pub state: State,
    pub observer: &'a mut dyn Observer,
    _lock: Lock,
}

/// Keeps a commit of collect's own from being pruned, until the run ends.
pub fn pin(repo: &Repo, run: &Run, commit: Oid) -> Result<()> {
    repo.set_reference(&pin_name(run, commit), commit, Expect::Any, "git teams").map(drop)
}

pub fn pin_name(run: &Run, commit: Oid) -> String {
    run.pin(&format!("collect/{commit}"))
}

impl<'a> Session<'a> {
    /// Waits its turn, finishes what a killed command left half done, and takes the base and the branches as they are.
    pub fn open(repo: &'a Repo, run: &'a Run, observer: &'a mut dyn Observer) -> Result<Self> {
        run.require_original()?;
        let path = run.dir().join("collect.lock");
        let lock = match Lock::try_take(&path)? {
            Some(lock) => lock,
            None => {
                observer.step("waiting for another command that is collecting this run");
                Lock::wait(&path)?
            }
        };
        let mut session = Self { repo, run, state: fanout::refresh(repo, run)?, observer, _lock: lock };
        session.notice_landing()?;
        session.notice_undo()?;
        session.notice_withdrawals()?;
        if !session.state.ledger.cleaned {
            fanout::take_up_branches(repo, run, &session.state)?;
            session.state = run.state()?;
        }
        Ok(session)
    }

    /// Like `open`, for a command that needs the run's worktrees and branches.
    pub fn open_unended(repo: &'a Repo, run: &'a Run, observer: &'a mut dyn Observer) -> Result<Self> {
        let session = Self::open(repo, run, observer)?;
        if session.state.ledger.cleaned { Err(session.has_ended()) } else { Ok(session) }
    }

    pub fn has_ended(&self) -> Error {
        let error = Error::refused(format!("run {} has ended", self.run.id));
        match self.state.ledger.waiting() {
            Some(_) => error.hint("`git teams land` still lands the result that waits"),
            None => error.hint(format!("`git branch --list '{}'` shows any work that it kept", self.run.branch("*"))),
        }
    }

    pub fn has_landed(&self, result: Oid) -> Result<bool> {
        is_on_target(self.repo, self.run, result)
    }

    pub fn note_landing(&mut self, result: Oid) -> Result<()> {
        self.point_result_branch(None)?;
        crash::point("collect-landed");
        self.record(CollectEvent::Landed { result })
    }

    pub fn record(&mut self, event: CollectEvent) -> Result<()> {
        self.run.append([Event::Collect(event)])?;
        self.state = self.run.state()?;
        Ok(())
    }

    /// Records events that give the supervisor work.
    pub fn submit(&mut self, events: Vec<Event>) -> Result<()> {
        fanout::submit(self.repo, self.run, |_| Ok(events))?;
        self.state = self.run.state()?;
        Ok(())
    }

    pub fn step(&mut self, line: impl Display) {
        self.observer.step(&line.to_string());
    }

    pub fn target(&self) -> Result<Target> {
        Target::of(self.repo, self.run)
    }

    /// Moves or removes the result's branch, unless someone has committed to it or has it checked out.
    pub fn point_result_branch(&self, result: Option<Oid>) -> Result<()> {
        let (repo, branch) = (self.repo, self.run.branch("result"));
        let name = branch_ref(&branch);
        let old = repo.reference(&name)?;
        if let Some(old) = old
            && (repo.reference(&pin_name(self.run, old))?.is_none() || self.checked_out()?.contains(&branch))
        {
            return Ok(());
        }
        let expect = old.map_or(Expect::Absent, Expect::At);
        match result {
            Some(result) => repo.set_reference(&name, result, expect, "git teams: result").map(drop),
            None => repo.delete_reference(&name, expect).map(drop),
        }
    }

    /// Puts the work of members back on the branches that were removed when it landed.
    pub fn restore_branches(&self, members: &[String]) -> Result<()> {
        let (repo, run) = (self.repo, self.run);
        for name in members {
            if let Some(work) = self.state.member(name)?.work().filter(|work| repo.contains(work.commit)) {
                pin(repo, run, work.commit)?;
                let branch = branch_ref(&run.branch(name));
                repo.set_reference(&branch, work.commit, Expect::Absent, "git teams: take back")?;
            }
        }
        Ok(())
    }

    /// The branches that some worktree is on.
    pub fn checked_out(&self) -> Result<Vec<String>> {
        Ok(checkout::list(self.repo)?.into_iter().filter_map(|listed| listed.branch).collect())
    }
}
