//! Runs the plan's `verify` on combinations of members, in a checkout of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;

use super::Observer;
use super::bench::Bench;
use super::blame::Verifier;
use super::hold::{Checker, Fault};
use super::lineup::Set;
use super::session::pin;
use crate::crash;
use crate::error::{Error, Result};
use crate::fanout::Ports;
use crate::fanout::log::{self, Log};
use crate::fanout::process::{Ending, Environment, Runner};
use crate::git::worktree::{self, Spec, Worktree};
use crate::git::{NewCommit, Oid};
use crate::plan::format_duration;
use crate::private;
use crate::run::Run;
use crate::run::ledger::{Output, Verification};

const TAIL_BYTES: u64 = 2000;

pub struct Rig<'a, 'b> {
    pub bench: &'a mut Bench<'b>,
    observer: &'a mut dyn Observer,
    command: &'a str,
    /// Members that changed nothing make different combinations into one tree.
    passed: Vec<Oid>,
    failures: HashMap<Set, Output>,
    record: Verification,
}

/// No member may be called `result`, so this is free.
pub fn checkout_path(run: &Run) -> PathBuf {
    run.worktrees.join("result")
}

impl<'a, 'b> Rig<'a, 'b> {
    pub fn new(bench: &'a mut Bench<'b>, observer: &'a mut dyn Observer, command: &'a str) -> Self {
        Self { bench, observer, command, passed: Vec::new(), failures: HashMap::new(), record: Verification::default() }
    }

    pub fn output(&self, members: &Set) -> Option<Output> {
        self.failures.get(members).cloned()
    }

    /// Removes the checkout, and says how much ran.
    pub fn finish(&self) -> Result<Verification> {
        worktree::remove(self.bench.repo, &checkout_path(self.bench.run))?;
        Ok(self.record.clone())
    }

    fn check_out(&self, tree: Oid, path: &Path) -> Result<()> {
        let Bench { repo, run, onto, .. } = *self.bench;
        let commit = if tree == repo.tree_of(onto)? {
            onto
        } else {
            let message = "Merge members to verify them".into();
            repo.write_commit(&NewCommit { tree, parents: &[onto], message, author: None, sign: false })?
        };
        pin(repo, run, commit)?;
        Worktree::create(repo, &Spec { keep: &run.plan.fanout.keep, ..Spec::new(path, commit) })?;
        crash::point("verify-checked-out");
        Ok(())
    }

    /// Runs `setup` and then `verify`. Says how the one that failed ended.
    fn run_commands(&self, dir: &Path, log: &Path) -> Result<Option<String>> {
        let run = self.bench.run;
        let (timeout, setup) = (run.plan.fanout.timeout, run.plan.setup.as_deref());
        let lines = setup.into_iter().chain([self.command]).collect_vec();
        let members = self.bench.state.members.len();
        let ports = Ports::lease(&run.id, members, members + 1);
        let mut environment = Environment::in_worktree(dir, run.checkout.as_deref(), &lines);
        environment.set("GIT_TEAMS_RUN", &run.id);
        environment.set("GIT_TEAMS_TRACE_ID", &run.trace_id);
        environment.set("GIT_TEAMS_PORT", ports.first.to_string());
        let mut runner = Runner::new(environment, Log::open(log)?, Some(timeout));
        let prepared = setup.map(|line| runner.prepare(&["sh".into(), "-c".into(), line.into()])).transpose()?;
        let (key, ending) = match prepared {
            None | Some(Ending::Exited(0)) => ("verify", runner.shell(self.command)?),
            Some(ending) => ("setup", ending),
        };
        match ending {
            Ending::Exited(0) => Ok(None),
            Ending::Exited(code) => Ok(Some(format!("{key} exited with {code}"))),
            Ending::TimedOut => Ok(Some(format!("{key} was stopped after {}", format_duration(timeout)))),
            Ending::Stopped => Err(Error::failed(format!("{key} was interrupted"))),
        }
    }

    fn new_log(&self) -> Result<PathBuf> {
        let folder = self.bench.run.dir().join("verify");
        private::create_dir(&folder)?;
        let mut names = (1..).map(|number| folder.join(format!("{number}.log")));
        Ok(names.find(|path| !path.exists()).expect("there is no last number"))
    }

    fn announce(&mut self, members: &Set) {
        let with = match members.len() {
            0 => "alone, as a control".to_owned(),
            1..=4 => format!("with {}", members.iter().map(|&member| self.bench.name(member)).join(", ")),
            count => format!("with {count} members"),
        };
        self.observer.step(&format!("verifying {} {with}", self.bench.run.target));
    }
}

impl Checker for Rig<'_, '_> {
    fn faults(&mut self, members: &Set) -> Result<Vec<Fault>> {
        self.bench.faults(members)
    }
}

impl Verifier for Rig<'_, '_> {
    fn verify(&mut self, members: &Set) -> Result<bool> {
        let tree = self.bench.tree(members)?;
        // The control is there to find out whether the command still works, so no earlier pass will do for it.
        if self.passed.contains(&tree) || (!members.is_empty() && self.bench.state.ledger.verified.contains(&tree)) {
            return Ok(true);
        }
        self.announce(members);
        let (began, path, log) = (Instant::now(), checkout_path(self.bench.run), self.new_log()?);
        self.check_out(tree, &path)?;
        let failure = self.run_commands(&path, &log)?;
        self.record.runs += 1;
        self.record.duration_ms += began.elapsed().as_millis() as u64;
        let Some(ending) = failure else {
            self.passed.push(tree);
            return Ok(true);
        };
        let tail = format!("{}\n({ending})", log::tail(&log, TAIL_BYTES).trim_end()).trim_start().to_owned();
        self.failures.insert(members.clone(), Output { log: log.display().to_string(), tail });
        Ok(false)
    }
}
