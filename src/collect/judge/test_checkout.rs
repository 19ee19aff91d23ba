//! Runs the plan's `verify` and the commit-msg hook in a checkout of collect's own.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bstr::BString;
use itertools::Itertools;

use crate::collect::session::pin;
use crate::error::{Context, Error, Result};
use crate::fanout::hooks::{self, Hooks};
use crate::git::{Oid, Repo};
use crate::plan::format_duration;
use crate::process::{Ending, Environment, Log, Ports, Runner, log};
use crate::store::{CommandOutput, Run, State};
use crate::worktree::{self, Spec, Worktree};
use crate::{crash, private};

const TAIL_BYTES: u64 = 2000;

pub struct TestCheckout<'a> {
    repo: &'a Repo,
    run: &'a Run,
    state: &'a State,
    onto: Oid,
    pub runs: u32,
    pub spent: Duration,
    /// The tracked files that `setup` and `verify` rewrite on the base, once they have run there.
    rewritten_on_base: Option<BTreeSet<BString>>,
    has_hook: Option<bool>,
    /// The checkout, while it holds the base for the hook, and whether `setup` has run in it.
    for_hook: Option<(Worktree, bool)>,
    messages: HashMap<String, Result<String, CommandOutput>>,
}

/// What a run of `verify` showed about a tree.
#[derive(Clone)]
pub enum VerifyResult {
    Passed,
    Failed(CommandOutput),
    TimedOut(CommandOutput),
    /// It passed, but on other files: these tracked ones were rewritten, and on the base they are not.
    Stale(Vec<BString>),
}

impl VerifyResult {
    /// Empty unless the command failed.
    pub fn output(&self) -> CommandOutput {
        match self {
            Self::Failed(output) | Self::TimedOut(output) => output.clone(),
            Self::Passed | Self::Stale(_) => CommandOutput::default(),
        }
    }
}

/// No member may be called `result`, so this is free.
pub fn checkout_path(run: &Run) -> PathBuf {
    run.worktrees.join("result")
}

impl<'a> TestCheckout<'a> {
    /// Lends `act` one for the base `onto`, and then removes its folder.
    pub fn with<T>(
        repo: &'a Repo,
        run: &'a Run,
        state: &'a State,
        onto: Oid,
        act: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (runs, spent, rewritten_on_base, has_hook, for_hook, messages) = Default::default();
        let result =
            act(&mut Self { repo, run, state, onto, runs, spent, rewritten_on_base, has_hook, for_hook, messages });
        let removed = worktree::remove(repo, &checkout_path(run));
        result.and_then(|result| removed.map(|()| result))
    }

    /// Runs `setup` and then `command` on the tree, for `limit` at most.
    pub fn verify(&mut self, tree: Oid, command: &str, limit: Duration) -> Result<VerifyResult> {
        let began = Instant::now();
        let worktree = self.check_out(tree)?;
        crash::point("verify-checked-out");
        let argv = shell(command);
        let result = self.run_in(&worktree, self.run.plan.setup.as_deref(), ("verify", &argv), limit)?;
        (self.runs, self.spent) = (self.runs + 1, self.spent + began.elapsed());
        let mut rewritten = if worktree.path().is_dir() { worktree.rewritten()? } else { Vec::new() };
        let base = self.repo.tree_of(self.onto)?;
        if tree == base {
            self.rewritten_on_base = Some(rewritten.into_iter().collect());
            return Ok(result);
        }
        let by_setup = self.state.changed_by_setup().unwrap_or_default();
        rewritten.retain(|path| !by_setup.contains(path));
        if rewritten.is_empty() || !matches!(result, VerifyResult::Passed) {
            return Ok(result);
        }
        if self.rewritten_on_base.is_none() {
            self.verify(base, command, limit)?;
        }
        rewritten.retain(|path| self.rewritten_on_base.as_ref().is_some_and(|on_base| !on_base.contains(path)));
        Ok(if rewritten.is_empty() { result } else { VerifyResult::Stale(rewritten) })
    }

    /// The message as the commit-msg hook leaves it, or what the hook said against it.
    pub fn check_message(&mut self, message: &str) -> Result<Result<String, CommandOutput>> {
        let (repo, run) = (self.repo, self.run);
        let home = run.checkout.as_deref().filter(|users_checkout| users_checkout.exists()).or(repo.work_dir());
        let has_hook = || {
            run.plan.commit.hooks
                && hooks::command(repo, "commit-msg", home.unwrap_or(repo.common_dir()), None, &run.saved_hooks())
                    .is_some()
        };
        if !*self.has_hook.get_or_insert_with(has_hook) {
            return Ok(Ok(message.to_owned()));
        }
        if let Some(known) = self.messages.get(message) {
            return Ok(known.clone());
        }
        let (worktree, mut is_set_up) = match self.for_hook.take() {
            Some(ready) => ready,
            None => (self.check_out(repo.tree_of(self.onto)?)?, false),
        };
        let (file, setup) = (run.dir().join("COMMIT_EDITMSG"), run.plan.setup.as_deref());
        let ask = |setup: Option<&str>| {
            private::write(&file, message)?;
            let hook = hooks::command(repo, "commit-msg", worktree.path(), home, &run.saved_hooks());
            let argv = hook.map_or_else(|| shell("true"), |hook| [hook, vec![file.clone().into()]].concat());
            self.run_in(&worktree, setup, ("the commit-msg hook", &argv), run.plan.fanout.timeout)
        };
        // A hook that only `setup` installs may pass in silence without it.
        let needs_setup = !is_set_up && home.is_some_and(|home| repo.hook("commit-msg", home).is_none());
        let mut result = ask(if needs_setup { setup } else { None })?;
        is_set_up |= needs_setup;
        // Most hooks need nothing that `setup` installs, so it runs only for one that fails without.
        if !matches!(result, VerifyResult::Passed) && !is_set_up && setup.is_some() {
            (result, is_set_up) = (ask(setup)?, true);
        }
        let edited = || std::fs::read_to_string(&file).context("cannot read the message that the hook left");
        let answer = match result {
            VerifyResult::Failed(output) | VerifyResult::TimedOut(output) => Err(output),
            _ => Ok(format!("{}\n", edited()?.trim_end())),
        };
        self.for_hook = Some((worktree, is_set_up));
        self.messages.insert(message.to_owned(), answer.clone());
        Ok(answer)
    }

    /// The first of the messages that the hook takes, or what it said against the last.
    pub fn first_accepted(
        &mut self,
        messages: impl IntoIterator<Item = String>,
    ) -> Result<Result<String, CommandOutput>> {
        let mut answer = Err(CommandOutput::default());
        for message in messages {
            answer = self.check_message(&message)?;
            if answer.is_ok() {
                break;
            }
        }
        Ok(answer)
    }

    fn check_out(&mut self, tree: Oid) -> Result<Worktree> {
        let Self { repo, run, onto, .. } = *self;
        self.for_hook = None;
        let commit = if tree == repo.tree_of(onto)? {
            onto
        } else {
            repo.write_private_commit(tree, &[onto], "Merge members to verify them")?
        };
        pin(repo, run, commit)?;
        Worktree::create(repo, &Spec { keep: &run.plan.fanout.keep, ..Spec::new(&checkout_path(run), commit) })
    }

    /// Runs `setup`, if given, and then a named command.
    fn run_in(
        &self,
        worktree: &Worktree,
        setup: Option<&str>,
        (name, argv): (&str, &[OsString]),
        limit: Duration,
    ) -> Result<VerifyResult> {
        let (run, log) = (self.run, self.new_log()?);
        let lines = run.plan.setup.iter().chain(&run.plan.verify).map(String::as_str).collect_vec();
        let members = self.state.members.len();
        let ports = Ports::lease(&run.id, members, members + 1);
        let mut environment = Environment::in_worktree(worktree.path(), run.checkout.as_deref(), &lines);
        environment.set("GIT_TEAMS_RUN", &run.id);
        environment.set("GIT_TEAMS_TRACE_ID", &run.trace_id);
        environment.set("GIT_TEAMS_PORT", ports.first.to_string());
        let mut runner = Runner::new(environment, Log::open(&log)?, Some(limit));
        let relink = || {
            Hooks::restore(self.repo, &run.saved_hooks(), &run.worktrees, run.checkout.as_deref())?;
            match &run.checkout {
                Some(users_checkout) if worktree.path().is_dir() => worktree.relink(users_checkout),
                _ => Ok(Vec::new()),
            }
        };

        let prepared = setup.map(|line| runner.prepare(&shell(line))).transpose()?;
        relink()?;
        let (name, ending) = match prepared {
            None | Some(Ending::Exited(0)) => (name, runner.run(argv)?),
            Some(ending) => ("setup", ending),
        };
        if ending == Ending::TimedOut {
            runner.log().line(format_args!("git-teams: stopped after {}", format_duration(limit)));
        }
        drop(runner);
        let output = |how: String| {
            let tail = format!("{}\n({name} {how})", log::tail(&log, TAIL_BYTES).trim_end()).trim_start().to_owned();
            CommandOutput { log: log.display().to_string(), tail }
        };
        Ok(match (ending, relink()?.first()) {
            (Ending::Exited(0), None) => VerifyResult::Passed,
            (Ending::Exited(0), Some(link)) => VerifyResult::Failed(output(format!(
                "made {} lead to your own checkout, so it may have tested that; make the link in `setup`",
                link.display()
            ))),
            (Ending::Exited(code), _) => VerifyResult::Failed(output(format!("exited with {code}"))),
            (Ending::TimedOut, _) => {
                VerifyResult::TimedOut(output(format!("was stopped after {}", format_duration(limit))))
            }
            (Ending::Stopped, _) => return Err(Error::failed(format!("{name} was interrupted"))),
        })
    }

    fn new_log(&self) -> Result<PathBuf> {
        let folder = self.run.dir().join("verify");
        private::create_dir(&folder)?;
        let mut names = (1..).map(|number| folder.join(format!("{number}.log")));
        Ok(names.find(|path| !path.exists()).expect("there is no last number"))
    }
}

fn shell(line: &str) -> Vec<OsString> {
    vec!["sh".into(), "-c".into(), line.into()]
}
