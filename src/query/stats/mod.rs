//! Figures by day, over all runs whose journals are kept.

mod times;

pub use times::{Timed, Times};

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::stage::Stage;
use super::trace::{Spending, Trace, TracedAttempt, merged};
use crate::agent::Tokens;
use crate::conflict::Kind;
use crate::error::Result;
use crate::git::Repo;
use crate::planner::Planning;
use crate::store::{FailureKind, Run};

/// Above this share of retried members, the plans need a look.
pub const RETRY_WARNING: f64 = 0.2;

#[derive(Debug, Serialize)]
pub struct Stats {
    /// Oldest first.
    pub days: Vec<Day>,
    pub total: Figures,
    /// Why runs were left out.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Day {
    pub date: Date,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Default, Serialize)]
pub struct Figures {
    pub runs: usize,
    /// Those that started.
    pub members: usize,
    pub landed: usize,
    pub attempts: usize,
    pub task_times: Option<Times>,
    pub tokens: Spending,
    /// The members that an agent or a command attempted more than once.
    pub retried: usize,
    pub retry_rate: f64,
    pub retry_warning: bool,
    pub conflicts: BTreeMap<Kind, usize>,
    /// The sum of the task times.
    pub serial_ms: u64,
    /// The time in which at least one of a run's tasks was being set up or at work.
    pub parallel_ms: u64,
    pub saved_ms: i64,
    #[serde(skip)]
    timed: Vec<Timed>,
}

impl Stats {
    /// A run counts for the local day on which it started, and so does a planning.
    pub fn of(repo: &Repo, since: Option<Date>) -> Result<Self> {
        let zone = TimeZone::system();
        let day_of = |at: Timestamp| {
            Some(at.to_zoned_datetime(zone.clone()).date()).filter(|date| since.is_none_or(|since| *date >= since))
        };
        let (mut days, mut total, mut warnings) = (BTreeMap::<Date, Figures>::new(), Figures::default(), Vec::new());
        for planning in Planning::all(repo) {
            let Some(date) = day_of(planning.started) else { continue };
            for figures in [days.entry(date).or_default(), &mut total] {
                figures.tokens.planning = figures.tokens.planning + planning.tokens;
            }
        }
        for run in Run::all(repo)? {
            let Some(date) = day_of(run.created) else { continue };
            match Trace::of(&run, &[]) {
                Ok(trace) => [days.entry(date).or_default(), &mut total].into_iter().for_each(|it| it.add(&trace)),
                Err(error) => warnings.push(format!("run {} is left out: {error}", run.id)),
            }
        }
        let days = days.into_iter().map(|(date, figures)| Day { date, figures: figures.settled() }).collect();
        Ok(Self { days, total: total.settled(), warnings })
    }
}

impl Figures {
    fn add(&mut self, trace: &Trace) {
        let begun = trace.attempts.iter().filter(|task| task.baseline.is_some()).collect_vec();
        let unattended = begun.iter().filter(|task| task.agent != "manual").copied().collect_vec();
        self.runs += 1;
        self.attempts += begun.len();
        self.members += begun.iter().unique_by(|task| &task.member).count();
        self.landed += begun.iter().filter(|task| task.state == Stage::Landed).count();
        self.retried += unattended.iter().map(|task| &task.member).duplicates().count();
        let add = |sum: &mut Tokens, more: Tokens| *sum = *sum + more;
        add(&mut self.tokens.members, trace.tokens.members);
        add(&mut self.tokens.review, trace.tokens.review);
        trace.findings.values().for_each(|&kind| *self.conflicts.entry(kind).or_default() += 1);

        let timed = unattended.into_iter().filter(|task| has_true_time(task)).collect_vec();
        let busy = merged(timed.iter().map(|task| task.with_setup()));
        self.serial_ms += timed.iter().map(|task| task.span.duration_ms).sum::<u64>();
        self.parallel_ms += busy.iter().map(|range| range.end.abs_diff(range.start)).sum::<u64>();
        self.timed.extend(timed.iter().map(|task| Timed {
            run_id: trace.run_id.clone(),
            member: task.member.clone(),
            attempt: task.attempt,
            duration_ms: task.span.duration_ms,
        }));
    }

    fn settled(mut self) -> Self {
        self.task_times = Times::of(std::mem::take(&mut self.timed));
        self.retry_rate = self.retried as f64 / self.members.max(1) as f64;
        self.retry_warning = self.retry_rate > RETRY_WARNING;
        self.saved_ms = self.serial_ms as i64 - self.parallel_ms as i64;
        self
    }
}

/// A lost attempt ends only when someone notices, and one whose setup failed never began.
fn has_true_time(task: &TracedAttempt) -> bool {
    task.state != Stage::Running && !matches!(task.error, Some(FailureKind::Lost | FailureKind::Setup))
}
