//! One attempt, from setup to outcome. Every mode runs this code: in-process, tmux, a launcher and `work`.

use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bstr::{BStr, BString};
use serde_json::json;

use super::capture;
use super::job::Job;
use super::shared::SharedState;
use super::site::Site;
use crate::agent::{self, AgentFailure, AgentFailureKind, Brief, MemberResult, Status, Task, TestResult, Transcript};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::plan::{Agent, Performer, format_duration, shell_batches};
use crate::process::{Ending, Environment, Log, Ports, Runner, log};
use crate::store::{Failure, FailureKind, Outcome, Work};
use crate::worktree::{OnBase, Spec, Worktree};
use crate::{crash, private};

/// How a step went. A failure ends the attempt, and its work is kept all the same.
pub type Step = Result<(), Failure>;

pub struct RunningAttempt<'a> {
    pub runner: Runner,
    /// As far as it is known.
    pub outcome: Outcome,
    /// Its agent is signed out, so that agent's other members would fail too.
    pub agent_unavailable: bool,
    pub(super) repo: &'a Repo,
    pub(super) job: &'a Job,
    pub(super) site: &'a Site,
    /// The variables under which the member itself runs.
    tracing: Vec<(&'static str, OsString)>,
    shared: SharedState,
    _ports: Ports,
}

/// Describes the job's worktree to `make`.
pub fn check_out<T>(repo: &Repo, job: &Job, site: &Site, make: impl FnOnce(&Spec) -> Result<T>) -> Result<T> {
    let listed = |path: &BStr| job.visible.iter().any(|paths| paths.binary_search_by(|it| it[..].cmp(path)).is_ok());
    make(&Spec {
        branch: site.branch.as_deref(),
        files: job.seed,
        only: job.visible.as_ref().map(|_| &listed as &(dyn Fn(&BStr) -> bool + Sync)),
        keep: &job.run.plan.fanout.keep,
        bases: &job.run.bases(repo)?,
        excludes: job.run.excludes.as_deref(),
        ..Spec::new(&site.worktree, job.start)
    })
}

impl<'a> RunningAttempt<'a> {
    /// The site's worktree must be there.
    pub fn new(repo: &'a Repo, job: &'a Job, site: &'a Site) -> Result<Self> {
        private::create_dir(&site.records)?;
        private::create_dir(&site.scratch())?;
        let lines = [job.run.plan.setup.as_deref(), job.member.performer.shell_line(), job.member.test.as_deref()];
        let lines: Vec<_> = lines.into_iter().flatten().collect();
        let mut environment = Environment::in_worktree(&site.worktree, site.checkout.as_deref(), &lines);
        let ports = Ports::lease(&job.run.id, job.position.0, job.position.1);
        job.identify(&mut environment);
        environment.set("GIT_TEAMS_PORT", ports.first.to_string());
        environment.set("GIT_TEAMS_BRIEF", site.brief());
        environment.set("GIT_TEAMS_RESULT", site.result());
        let runner = Runner::new(environment, Log::open(&site.log())?, job.member.timeout);
        let (outcome, shared) = (Outcome::default(), SharedState::read(repo, job));
        Ok(Self {
            runner,
            agent_unavailable: false,
            repo,
            job,
            site,
            tracing: Vec::new(),
            outcome,
            shared,
            _ports: ports,
        })
    }

    /// Writes the brief and runs `setup`, whose changes are no part of the work.
    pub fn set_up(&mut self, worktree: &mut Worktree) -> Step {
        self.write_brief()?;
        let (job, plan) = (self.job, &self.job.run.plan);
        if plan.setup.is_none() && plan.fanout.keep.is_empty() && !worktree.has_copies() {
            return Ok(());
        }
        let step = plan.setup.iter().flat_map(|line| batches(line, &job.files)).try_for_each(|argv| {
            let ending = self.runner.prepare(&argv)?;
            self.require_success(ending, FailureKind::Setup, "setup ")
        });
        self.site.restore_hooks(self.repo)?;
        if is_intact(worktree) {
            self.site.checkout.as_deref().map(|checkout| worktree.relink(checkout)).transpose()?;
            let on_base = if step.is_ok() { &job.setup_on_base } else { &OnBase::Unknown };
            worktree.note_setup(job.initial_tree(self.repo)?, &job.member.scope, on_base)?;
        }
        // `setup` is the user's own, and often installs hooks.
        self.shared = SharedState::read(self.repo, job);
        match step {
            // Conflict markers, or the very fault that this attempt is to mend, may be what it fails on.
            Err(Failure { kind: FailureKind::Setup, message }) if job.seed.is_some() => {
                self.outcome.notes.push(format!("{} began although {message}", job.name()));
                Ok(())
            }
            step => step,
        }
    }

    /// Runs the member itself.
    pub fn perform(&mut self, worktree: &Worktree) -> Step {
        self.tracing = worktree.tracing();
        match &self.job.member.performer {
            Performer::Run(line) => batches(line, &self.job.files).try_for_each(|argv| {
                let ending = self.runner.with_variables(self.tracing.clone(), |runner| runner.run(&argv))?;
                self.require_success(ending, FailureKind::Exit, "")
            }),
            Performer::Agent(agent) => self.ask(agent),
            Performer::Manual => Ok(()),
        }
    }

    /// Keeps the work whatever `step` says, tests it if all is well, and ends every process that is left.
    pub fn conclude(mut self, worktree: &mut Worktree, step: Step) -> Result<Outcome> {
        crash::point("member-ended");
        let reported = self.read_result();
        let mut kept = None;
        match worktree.path().is_dir() {
            true => kept = Some(capture::keep(self.repo, self.job, self.site, worktree, &mut self.outcome)?),
            false => self.outcome.work = capture::keep_branch(self.repo, self.job, self.site)?,
        }
        let step = match kept {
            Some(mut kept) if is_intact(worktree) => step
                .and(reported)
                .and_then(|()| self.pre_commit(worktree, &mut kept))
                .and_then(|()| self.require_diff(kept.work))
                .and_then(|()| self.test(worktree, kept.work)),
            _ => Err(Failure::new(FailureKind::Lost, "its worktree, or the .git file in it, was deleted")),
        };
        self.site.restore_hooks(self.repo)?;
        self.outcome.notes.extend(self.shared.changes(self.repo, self.job, worktree));
        if self.runner.log().is_capped() {
            self.outcome.notes.push(format!("{}'s log is over the limit, so its middle was left out", self.job.name()));
        }
        // What `setup` left running ends only now.
        if self.job.run.plan.setup.is_none() {
            worktree.set_at_rest();
        }
        drop(self.runner);
        self.site.remove_scratch();
        Ok(Outcome { failure: step.err(), ..self.outcome })
    }

    fn write_brief(&self) -> Result<()> {
        let (job, tree) = (self.job, self.job.initial_tree(self.repo)?);
        let mut context = Vec::new();
        for path in &job.member.context {
            context.extend(self.repo.file_at(tree, path.as_ref())?.map(|content| (path.clone(), content)));
        }
        let brief = Brief {
            plan: &job.run.plan,
            member: &job.member,
            files: &job.files,
            context: &context,
            dependencies: &job.summaries,
            findings: &job.findings,
            setback: job.setback.as_ref(),
            result_file: &self.site.result(),
        };
        private::write(&self.site.brief(), brief.to_string())
    }

    fn ask(&mut self, agent: &Agent) -> Step {
        let task = Task {
            brief: &self.site.brief(),
            result: &self.site.result(),
            scratch: &self.site.scratch(),
            files: &self.job.files,
            tools: self.job.member.tools.as_deref(),
            test: self.job.member.test.as_deref(),
            trace_id: &self.job.run.trace_id,
        };
        agent::calls(agent, &task)?.iter().try_for_each(|call| {
            for limits in 0.. {
                let Some(failure) = self.converse(agent, call)? else { break };
                let pause = if failure.kind == AgentFailureKind::RateLimited { agent::backoff(limits) } else { None };
                let Some(pause) = pause else {
                    self.agent_unavailable = failure.kind == AgentFailureKind::Unavailable;
                    let kind =
                        if failure.kind == AgentFailureKind::Exit { FailureKind::Exit } else { FailureKind::Agent };
                    return Err(Failure::new(kind, failure.message));
                };
                self.runner.log().line(format_args!("{}; trying again in {}s", failure.message, pause.as_secs()));
                self.runner.pause(pause);
            }
            Ok(())
        })
    }

    /// One call of the agent. Returns the agent's own failure, if it ended by itself with one.
    fn converse(&mut self, agent: &Agent, call: &agent::Call) -> Result<Option<AgentFailure>, Failure> {
        let transcript = Arc::new(Mutex::new(Transcript::new(agent)));
        let (tally, earlier) = (self.site.tally(), self.outcome.tokens);
        self.runner.on_tokens =
            Some(Box::new(move |tokens| drop(private::write(&tally, json!(earlier + tokens).to_string()))));
        let known = matches!(agent, Agent::Known { .. }).then_some(&transcript);
        let ending = self.runner.with_variables(self.tracing.clone(), |runner| runner.converse(call, known))?;
        let said = Transcript::finish_shared(&transcript, agent, ending == Ending::Exited(0));
        self.outcome.tokens = self.outcome.tokens + said.tokens;
        self.outcome.tool_calls.extend(said.tool_calls);
        self.outcome.summary = said.summary.unwrap_or_default();
        match (ending, said.failure) {
            (Ending::Exited(_), Some(failure)) if failure.kind != AgentFailureKind::Exit => Ok(Some(failure)),
            _ => self.require_success(ending, FailureKind::Exit, "").map(|()| None),
        }
    }

    fn read_result(&mut self) -> Step {
        let result =
            MemberResult::read(&self.site.result()).map_err(|it| Failure::new(FailureKind::Agent, it.message))?;
        let Some(MemberResult { status, summary, test_results, risks }) = result else { return Ok(()) };
        (self.outcome.test_results, self.outcome.risks) = (test_results, risks);
        if let Some(summary) = summary {
            self.outcome.summary = summary;
        }
        match (status, self.outcome.summary.lines().next()) {
            (Some(Status::Failed), Some(why)) => {
                Err(Failure::new(FailureKind::Agent, format!("it reported failure: {why}")))
            }
            (Some(Status::Failed), None) => Err(Failure::new(FailureKind::Agent, "it reported failure")),
            _ => Ok(()),
        }
    }

    fn require_diff(&self, work: Work) -> Step {
        if self.job.member.require_diff && work.tree == self.repo.tree_of(work.start)? {
            return Err(Failure::new(FailureKind::NoDiff, "it changed nothing"));
        }
        Ok(())
    }

    /// Runs `test`, whose changes are no part of the work.
    fn test(&mut self, worktree: &mut Worktree, work: Work) -> Step {
        let Some(line) = &self.job.member.test else { return Ok(()) };
        let began = Instant::now();
        let step = batches(line, &self.files_in(work.tree)?).try_for_each(|argv| {
            let ending = self.runner.run(&argv)?;
            self.require_success(ending, FailureKind::Test, "its test ")
        });
        let duration_ms = began.elapsed().as_millis() as u64;
        self.outcome.test_results.push(TestResult { name: line.clone(), passed: step.is_ok(), duration_ms });
        if is_intact(worktree) {
            worktree.count_as(work.tree, &self.job.member.scope)?;
        }
        step
    }

    /// The job's files, after the member has added and deleted some.
    fn files_in(&self, tree: Oid) -> Result<Vec<BString>> {
        let mut files: std::collections::BTreeSet<_> = self.job.files.iter().cloned().collect();
        for change in self.repo.changes(self.job.initial_tree(self.repo)?, tree)? {
            if !change.new.is_some_and(|blob| blob.kind.is_file()) {
                files.remove(&change.path);
            } else if change.old.is_none() && self.job.member.scope.contains(change.path.as_ref()) {
                files.insert(change.path);
            }
        }
        Ok(files.into_iter().collect())
    }

    /// `subject` begins the message, and `kind` is for a non-zero exit.
    pub(super) fn require_success(&self, ending: Ending, kind: FailureKind, subject: &str) -> Step {
        Err(match ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Exited(code) => {
                let last_words = if self.runner.log().is_capped() { None } else { log::last_line(&self.site.log()) };
                let last_words = last_words.map(|line| format!(" ({line})")).unwrap_or_default();
                Failure::new(kind, format!("{subject}exited with {code}{last_words}"))
            }
            Ending::TimedOut => {
                let limit = format_duration(self.job.member.timeout.unwrap_or_default());
                let was = if subject.is_empty() { "" } else { "was " };
                Failure::new(FailureKind::Timeout, format!("{subject}{was}stopped after {limit}"))
            }
            Ending::Stopped => self.runner.stop.reason().cloned().expect("a runner stops only for a reason"),
        })
    }
}

fn is_intact(worktree: &Worktree) -> bool {
    worktree.path().is_dir() && worktree.is_linked()
}

fn batches(line: &str, files: &[BString]) -> impl Iterator<Item = Vec<OsString>> + use<> {
    shell_batches(line, files).into_iter().map(|args| ["sh".into()].into_iter().chain(args).collect())
}
