//! A run's status: what became of each member, and what to type next.

mod member;

pub use member::{Completed, Failed, MemberStatus, Pending};

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::next_step::Commands;
use super::progress;
use crate::collect::{self, Forecast};
use crate::conflict::{Finding, Unchecked};
use crate::error::Result;
use crate::fanout;
use crate::git::{Oid, Repo, quote};
use crate::store::{Judgement, MemberState, Obstacle, Phase, Run, State, Verification, Work};

#[derive(Debug, Serialize)]
pub struct RunStatus {
    pub run_id: String,
    pub trace_id: String,
    pub message_ids: Vec<String>,
    pub base: String,
    /// The branch to land on.
    pub into: String,
    pub snapshot: Oid,
    /// The base had moved on from the snapshot, and its new commits were checked as one more side.
    pub stale: bool,
    pub result: Option<Oid>,
    pub tree: Option<Oid>,
    pub landed: bool,
    /// Why the result could not land.
    pub blocked: Option<Obstacle>,
    pub verify: Option<Verification>,
    pub completed: Vec<Completed>,
    pub failed: Vec<Failed>,
    pub pending: Vec<Pending>,
    pub conflicts: Vec<Conflict>,
    /// The changed files that got only the line check.
    pub line_checked: Vec<String>,
    pub unchecked: Vec<Unchecked>,
    pub notes: Vec<String>,
    /// The members without which `require_all` lets nothing land.
    #[serde(skip)]
    pub missing: Vec<String>,
    /// The branch that made the snapshot stale.
    #[serde(skip)]
    pub moved: String,
    #[serde(skip)]
    pub ended: bool,
    #[serde(skip)]
    pub discarded: bool,
    #[serde(skip)]
    pub commands: Commands,
}

#[derive(Debug, Serialize)]
pub struct Conflict {
    #[serde(flatten)]
    pub finding: Finding,
    /// Overruled with `collect --accept`.
    pub accepted: bool,
}

impl RunStatus {
    pub fn of(repo: &Repo, run: &Run, state: &State) -> Result<Self> {
        Self::with_live_work(repo, run, state, &fanout::live_works(repo, state)?)
    }

    /// Like `of`, with the tokens of members at work, and the conflicts that are forming.
    pub fn live(repo: &Repo, run: &Run, state: &State) -> Result<Self> {
        let Forecast { live, findings } = collect::forecast(repo, run, state)?;
        let mut report = Self::with_live_work(repo, run, state, &live)?;
        for pending in &mut report.pending {
            pending.common.tokens = progress::tokens(run, &state.members[pending.common.position]);
        }
        report.add_findings(findings);
        Ok(report)
    }

    /// `live` has what each member at work has on disk, by its position.
    fn with_live_work(repo: &Repo, run: &Run, state: &State, live: &BTreeMap<usize, Work>) -> Result<Self> {
        let ledger = &state.ledger;
        let shown: Option<&Judgement> = ledger.waiting().or(ledger.landings.last()).map(AsRef::as_ref);
        let (latest, result) = (ledger.latest.as_ref(), shown.and_then(Judgement::result));
        let on_target = result.map_or(Ok(false), |result| collect::is_on_target(repo, run, result))?;
        let commands = Commands::of(repo, run);
        let builder = member::StatusBuilder { repo, run, state, live, commands: &commands };
        let in_phase =
            |phases: &'static [Phase]| state.members.iter().filter(|member| phases.contains(&member.phase()));
        let mut report = Self {
            run_id: run.id.clone(),
            trace_id: run.trace_id.clone(),
            message_ids: state.members.iter().map(|member| member.message_id.clone()).collect(),
            base: run.base.clone(),
            into: run.target.clone(),
            snapshot: run.snapshot,
            stale: latest.is_some_and(|latest| latest.stale),
            result,
            tree: shown.and_then(|shown| shown.tree),
            // A result that changes nothing is on the base from the start.
            landed: on_target && ledger.waiting().is_none_or(|waiting| result != Some(waiting.onto)),
            blocked: ledger.blocked.clone().or_else(|| unverified(run, ledger.waiting()?)),
            verify: latest.and_then(|latest| latest.verify.clone()).or_else(|| shown?.verify.clone()),
            completed: in_phase(&[Phase::Succeeded]).map(|member| builder.completed(member)).try_collect()?,
            failed: in_phase(&[Phase::Failed]).map(|member| builder.failed(member)).try_collect()?,
            pending: in_phase(&[Phase::Waiting, Phase::Running]).map(|member| builder.pending(member)).try_collect()?,
            conflicts: Vec::new(),
            unchecked: shown.iter().flat_map(|shown| shown.unchecked.clone()).collect(),
            line_checked: shown.iter().flat_map(|shown| &shown.line_checked).map(|path| quote(path).into()).collect(),
            notes: notes(repo, run, state, &commands),
            moved: latest.and_then(|latest| latest.onto_branch.clone()).unwrap_or_else(|| run.target.clone()),
            missing: ledger.missing().into_iter().map(String::from).collect(),
            ended: ledger.cleaned,
            discarded: ledger.discarded,
            commands,
        };
        report.add_findings(state.findings().into_iter().cloned());
        for conflict in &mut report.conflicts {
            conflict.accepted = ledger.accepted.contains(&conflict.finding.id);
        }
        Ok(report)
    }

    /// Adds those that the report lacks, such as conflicts that are forming between members at work.
    fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        let added = findings.into_iter().map(|finding| Conflict { finding, accepted: false });
        let all = std::mem::take(&mut self.conflicts).into_iter().chain(added);
        self.conflicts = all.unique_by(|conflict| conflict.finding.id.clone()).collect();
        self.conflicts.sort_by_cached_key(|Conflict { finding, .. }| {
            (
                std::cmp::Reverse(finding.severity),
                finding.is_knock_on,
                finding.file.clone(),
                finding.kind,
                finding.symbol.clone(),
            )
        });
    }

    /// A member failed or is held, or the landing was blocked.
    pub fn has_problem(&self) -> bool {
        self.has_problem_among(|_| true)
    }

    pub fn has_problem_among(&self, matters: impl Fn(&str) -> bool) -> bool {
        let held = self.completed.iter().filter(|member| member.held.is_some()).map(|member| &member.common);
        self.blocked.is_some()
            || held.chain(self.failed.iter().map(|member| &member.common)).any(|common| matters(&common.member))
    }
}

fn notes(repo: &Repo, run: &Run, state: &State, commands: &Commands) -> Vec<String> {
    let ledger = &state.ledger;
    let outcomes = state.members.iter().flat_map(MemberState::outcomes);
    let of_results = ledger.landings.iter().chain(ledger.waiting()).flat_map(|judgement| &judgement.notes);
    let recorded = outcomes.flat_map(|outcome| &outcome.notes).chain(of_results).chain(&state.remote_fault);
    let edited = run.plan_file.as_ref().filter(|file| !ledger.cleaned && file.has_changed(repo)).map(|file| {
        let [retry, collect] = ["retry --reload", "collect --reload"].map(|words| commands.spell(words));
        format!("{} has changed since this run read it; `{retry}` or `{collect}` takes that up", file.path.display())
    });
    let handed_in = state.members.iter().filter(|member| member.is_manual() && member.is_finished() && !ledger.cleaned);
    let edited_late = handed_in.filter(|member| matches!(fanout::later_edits(repo, member), Ok(Some(_))));
    let edited_late = edited_late.map(|member| {
        format!("the worktree of {} has edits that came after `done`, and are no part of its work", member.name())
    });
    let of_files = edited_late.chain(fanout::edits_in_checkout(repo, run, state)).chain(edited);
    recorded.unique().cloned().chain(of_files).collect()
}

fn unverified(run: &Run, waiting: &Judgement) -> Option<Obstacle> {
    if !waiting.is_unverified() {
        return None;
    }
    let (message, hint) = if waiting.verify.as_ref()?.undecided {
        ("verify is too flaky to tell whether the result passes".into(), "mend the command first".into())
    } else {
        let target = &run.target;
        (
            format!("verify fails on the base too ({target})"),
            format!("mend {target} or the command's environment first"),
        )
    };
    Some(Obstacle { message: format!("{message}, so no member is blamed"), hints: vec![hint] })
}
