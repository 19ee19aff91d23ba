//! A trace for a terminal: the timeline, and then each attempt's particulars.

use std::ops::Range;

use console::{Alignment, pad_str};
use itertools::Itertools;
use jiff::tz::TimeZone;

use super::{Span, Spending, Trace, TracedAttempt, TracedChange};
use crate::conflict::listed;
use crate::git::Oid;
use crate::report::figures::{self, count, time};
use crate::report::stage::Stage;
use crate::report::style::{self, BOLD, DIM, HINT, one_line, paint};

const WIDEST_BAR: usize = 60;
const TIME_WIDTH: usize = 8;

/// One line of the timeline.
pub struct Lane {
    pub label: String,
    pub span: Span,
    /// Where the span lies, and before it the setup, from 0 to 1.
    pub place: Range<f64>,
    pub setup_from: f64,
    /// `None` for one of collect's steps.
    pub stage: Option<Stage>,
    pub message: String,
}

impl Trace {
    /// In the order in which they began.
    pub fn lanes(&self) -> Vec<Lane> {
        let axis = self.axis();
        let attempts = self.attempts.iter().map(|task| Lane {
            label: task.label(),
            span: task.span,
            place: axis(task.span),
            setup_from: axis(task.with_setup()).start,
            stage: Some(task.state),
            message: task.message.clone().unwrap_or_default(),
        });
        let steps = self.steps.iter().map(|step| Lane {
            label: step.step.to_owned(),
            span: step.span,
            place: axis(step.span),
            setup_from: axis(step.span).start,
            stage: None,
            message: step.message.clone(),
        });
        attempts.chain(steps).sorted_by_key(|lane| lane.span.started).collect()
    }

    pub fn draw(&self) -> String {
        let attempts = self.attempts.iter().map(|task| self.draw_task(task)).join("\n");
        let Some(subject) = &self.subject else {
            let steps =
                self.steps.iter().map(|step| format!("{}: {}", paint(BOLD, step.step), one_line(&step.message)));
            let parts = [self.heading(), self.timeline(), attempts, steps.format("\n").to_string()];
            return parts.iter().filter(|part| !part.is_empty()).join("\n\n");
        };
        let mut text = match attempts.as_str() {
            "" => format!("No member of run {} changed a file or a symbol named {}.", self.run_id, one_line(subject)),
            _ => format!("{}\n\n{attempts}", self.heading()),
        };
        if !self.pruned.is_empty() {
            text += &format!("\n{}: git has pruned the work of {}", paint(BOLD, "note"), listed(&self.pruned));
        }
        text
    }

    /// When it began, from where, and what it took.
    pub fn facts(&self) -> Vec<String> {
        let started = self.span.started.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string();
        let mut facts = vec![format!("started {started} from {} ({})", self.base, self.snapshot.short())];
        facts.extend(self.planning.map(|planning| format!("planned in {}", time(planning.duration_ms))));
        facts.push(format!("took {}", time(self.span.duration_ms)));
        facts.extend(self.tokens.describe());
        facts
    }

    fn heading(&self) -> String {
        let goal = self.goal.as_ref().map(|goal| format!(": {}", one_line(goal))).unwrap_or_default();
        let title = paint(BOLD, format_args!("run {}{goal}", self.run_id));
        format!("{title}\ntrace {}\n{}", self.trace_id, one_line(&self.facts().join("; ")))
    }

    fn timeline(&self) -> String {
        let (lanes, columns) = (self.lanes(), style::columns());
        let names = lanes.iter().map(|lane| lane.label.len()).max().unwrap_or(0).min(columns / 4).max(1);
        let width = columns.saturating_sub(Stage::WIDTH + names + TIME_WIDTH + 5).clamp(1, WIDEST_BAR);
        let draw = |lane: &Lane| {
            let stage = lane.stage.map_or_else(|| paint(DIM, " collect"), Stage::draw);
            let name = paint(BOLD, pad_str(&lane.label, names, Alignment::Left, Some("…")));
            let took = if lane.span.duration_ms > 0 { time(lane.span.duration_ms) } else { String::new() };
            format!("{stage}  {name}  {} {took:>TIME_WIDTH$}", bar(lane, width)).trim_end().to_owned()
        };
        lanes.iter().map(draw).join("\n")
    }

    fn draw_task(&self, task: &TracedAttempt) -> String {
        let figures = [Some(task.agent.clone()), Some(time(task.span.duration_ms)), figures::tokens(task.tokens)];
        let (label, state) = (paint(BOLD, task.label()), paint(task.state.style(), task.state.name()));
        let is_subject = self.subject.as_ref().is_some_and(|it| *it == task.member || task.changes.is_empty());
        let lines = task.particulars(self.snapshot, is_subject);
        let lines = lines.iter().map(|line| format!("\n  {}", one_line(line)));
        format!("{label} {state} ({}){}", figures.iter().flatten().join(", "), lines.format(""))
    }
}

impl TracedAttempt {
    /// Its ids, baseline, failure, changes and tool calls: `each_call`, or how many of each tool.
    pub fn particulars(&self, snapshot: Oid, each_call: bool) -> Vec<String> {
        let mut lines = Vec::new();
        if let (Some(task_id), Some(agent_id), Some(baseline)) = (&self.task_id, &self.agent_id, self.baseline) {
            let holds = match &self.built_on[..] {
                _ if baseline == snapshot => " (the snapshot)".to_owned(),
                [] => String::new(),
                members => format!(" (with {})", listed(members)),
            };
            let commit = self.commit.map(|commit| format!(", work {}", commit.short())).unwrap_or_default();
            lines.push(format!("task {task_id}, agent {agent_id}"));
            lines.push(format!("baseline {}{holds}{commit}", baseline.short()));
        }
        lines.extend(self.error.zip(self.message.as_ref()).map(|(error, why)| format!("{}: {why}", error.name())));
        lines.extend(self.changes.iter().map(describe));
        let calls = self.tool_calls.iter();
        if each_call {
            lines.extend(calls.map(|call| format!("at {}: {} {}", time(call.at_ms), call.name, call.detail)));
        } else if !self.tool_calls.is_empty() {
            let by_name = calls.counts_by(|call| &call.name).into_iter().sorted();
            let by_name = by_name.map(|(name, calls)| format!("{name} {calls}")).join(", ");
            lines.push(format!("{}: {by_name}", count(self.tool_calls.len(), "tool call")));
        }
        lines
    }
}

impl Spending {
    /// As in "1.2k tokens for planning, 30.0k tokens for members". `None` if there were none.
    pub fn describe(&self) -> Option<String> {
        let parts = [(self.planning, "planning"), (self.members, "members"), (self.review, "review")];
        let parts = parts.iter().filter_map(|(tokens, what)| Some(format!("{} for {what}", figures::tokens(*tokens)?)));
        Some(parts.format(", ").to_string()).filter(|text| !text.is_empty())
    }
}

fn describe(TracedChange { file, symbol, change }: &TracedChange) -> String {
    match (symbol, *change) {
        (None, _) => format!("{change} {file}"),
        (Some(symbol), "added" | "removed") => format!("{change} {symbol} in {file}"),
        (Some(symbol), _) => format!("changed the {change} of {symbol} in {file}"),
    }
}

/// Every lane gets at least one cell.
fn bar(lane: &Lane, width: usize) -> String {
    let cell = |share: f64| ((share * width as f64).round() as usize).min(width);
    let start = cell(lane.place.start).min(width - 1);
    let (setup, end) = (cell(lane.setup_from).min(start), cell(lane.place.end).max(start + 1));
    let mark = if lane.span.duration_ms == 0 { "◆" } else { "█" };
    let style = lane.stage.map_or(HINT, Stage::style);
    let before = paint(DIM, "·".repeat(setup) + &"░".repeat(start - setup));
    before + &paint(style, mark.repeat(end - start)) + &paint(DIM, "·".repeat(width - end))
}
