//! A trace for a terminal: the timeline, and then each attempt's particulars.

use std::ops::Range;

use console::{Alignment, pad_str};
use itertools::Itertools;
use jiff::tz::TimeZone;

use super::figures::{self, time};
use super::style::{self, BOLD, DIM, HINT, one_line, paint};
use crate::conflict::listed;
use crate::git::Oid;
use crate::query::{Span, Spending, Stage, Trace, TracedAttempt, TracedChange, merged};
use crate::text::count;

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

/// In the order in which they began.
pub fn lanes(trace: &Trace) -> Vec<Lane> {
    let axis = axis(trace);
    let attempts = trace.attempts.iter().map(|task| Lane {
        label: task.label(),
        span: task.span,
        place: axis(task.span),
        setup_from: axis(task.with_setup()).start,
        stage: Some(task.state),
        message: task.message.clone().unwrap_or_default(),
    });
    let steps = trace.steps.iter().map(|step| Lane {
        label: step.step.to_owned(),
        span: step.span,
        place: axis(step.span),
        setup_from: axis(step.span).start,
        stage: None,
        message: step.message.clone(),
    });
    attempts.chain(steps).sorted_by_key(|lane| lane.span.started).collect()
}

pub fn draw(trace: &Trace) -> String {
    let attempts = trace.attempts.iter().map(|task| draw_task(trace, task)).join("\n");
    let Some(subject) = &trace.subject else {
        let steps = trace.steps.iter().map(|step| format!("{}: {}", paint(BOLD, step.step), one_line(&step.message)));
        let parts = [heading(trace), timeline(trace), attempts, steps.format("\n").to_string()];
        return parts.iter().filter(|part| !part.is_empty()).join("\n\n");
    };
    let mut text = match attempts.as_str() {
        "" => format!("No member of run {} changed a file or a symbol named {}.", trace.run_id, one_line(subject)),
        _ => format!("{}\n\n{attempts}", heading(trace,)),
    };
    if !trace.pruned.is_empty() {
        text += &format!("\n{}: git has pruned the work of {}", paint(BOLD, "note"), listed(&trace.pruned));
    }
    text
}

/// When it began, from where, and what it took.
pub fn facts(trace: &Trace) -> Vec<String> {
    let started = trace.span.started.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string();
    let mut facts = vec![format!("started {started} from {} ({})", trace.base, trace.snapshot.short())];
    facts.extend(trace.planning.map(|planning| format!("planned in {}", time(planning.duration_ms))));
    facts.push(format!("took {}", time(trace.span.duration_ms)));
    facts.extend(spending(&trace.tokens));
    facts
}

fn heading(trace: &Trace) -> String {
    let goal = trace.goal.as_ref().map(|goal| format!(": {}", one_line(goal))).unwrap_or_default();
    let title = paint(BOLD, format_args!("run {}{goal}", trace.run_id));
    format!("{title}\ntrace {}\n{}", trace.trace_id, one_line(&facts(trace,).join("; ")))
}

fn timeline(trace: &Trace) -> String {
    let (lanes, columns) = (lanes(trace), style::columns());
    let names = lanes.iter().map(|lane| lane.label.len()).max().unwrap_or(0).min(columns / 4).max(1);
    let width = columns.saturating_sub(style::STAGE_WIDTH + names + TIME_WIDTH + 5).clamp(1, WIDEST_BAR);
    let draw = |lane: &Lane| {
        let stage = lane.stage.map_or_else(|| paint(DIM, " collect"), style::stage_cell);
        let name = paint(BOLD, pad_str(&lane.label, names, Alignment::Left, Some("…")));
        let took = if lane.span.duration_ms > 0 { time(lane.span.duration_ms) } else { String::new() };
        format!("{stage}  {name}  {} {took:>TIME_WIDTH$}", bar(lane, width)).trim_end().to_owned()
    };
    lanes.iter().map(draw).join("\n")
}

fn draw_task(trace: &Trace, task: &TracedAttempt) -> String {
    let figures = [Some(task.agent.clone()), Some(time(task.span.duration_ms)), figures::tokens(task.tokens)];
    let (label, state) = (paint(BOLD, task.label()), paint(style::of_stage(task.state), task.state.name()));
    let is_subject = trace.subject.as_ref().is_some_and(|it| *it == task.member || task.changes.is_empty());
    let tool_calls = if is_subject { ToolCalls::Each } else { ToolCalls::Counted };
    let lines = particulars(task, trace.snapshot, tool_calls);
    let lines = lines.iter().map(|line| format!("\n  {}", one_line(line)));
    format!("{label} {state} ({}){}", figures.iter().flatten().join(", "), lines.format(""))
}

#[derive(PartialEq)]
pub enum ToolCalls {
    Each,
    Counted,
}

/// Its ids, baseline, failure, changes and tool calls.
pub fn particulars(task: &TracedAttempt, snapshot: Oid, tool_calls: ToolCalls) -> Vec<String> {
    let mut lines = Vec::new();
    if let (Some(task_id), Some(agent_id), Some(baseline)) = (&task.task_id, &task.agent_id, task.baseline) {
        let holds = match &task.built_on[..] {
            _ if baseline == snapshot => " (the snapshot)".to_owned(),
            [] => String::new(),
            members => format!(" (with {})", listed(members)),
        };
        let commit = task.commit.map(|commit| format!(", work {}", commit.short())).unwrap_or_default();
        lines.push(format!("task {task_id}, agent {agent_id}"));
        lines.push(format!("baseline {}{holds}{commit}", baseline.short()));
    }
    lines.extend(task.error.zip(task.message.as_ref()).map(|(error, why)| format!("{}: {why}", error.name())));
    lines.extend(task.changes.iter().map(describe));
    let calls = task.tool_calls.iter();
    if tool_calls == ToolCalls::Each {
        lines.extend(calls.map(|call| format!("at {}: {} {}", time(call.at_ms), call.name, call.detail)));
    } else if !task.tool_calls.is_empty() {
        let by_name = calls.counts_by(|call| &call.name).into_iter().sorted();
        let by_name = by_name.map(|(name, calls)| format!("{name} {calls}")).join(", ");
        lines.push(format!("{}: {by_name}", count(task.tool_calls.len(), "tool call")));
    }
    lines
}

/// As in "1.2k tokens for planning, 30.0k tokens for members". `None` if there were none.
pub fn spending(spent: &Spending) -> Option<String> {
    let parts = [(spent.planning, "planning"), (spent.members, "members"), (spent.review, "review")];
    let parts = parts.iter().filter_map(|(tokens, what)| Some(format!("{} for {what}", figures::tokens(*tokens)?)));
    Some(parts.format(", ").to_string()).filter(|text| !text.is_empty())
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
    let style = lane.stage.map_or(HINT, style::of_stage);
    let before = paint(DIM, "·".repeat(setup) + &"░".repeat(start - setup));
    before + &paint(style, mark.repeat(end - start)) + &paint(DIM, "·".repeat(width - end))
}

/// Where a span lies on an axis from 0 to 1. Long stretches in which nothing ran, as before a late `collect`, are
/// left out, or they would squeeze all else into one column.
fn axis(trace: &Trace) -> impl Fn(Span) -> Range<f64> + use<> {
    let spans = trace.attempts.iter().map(TracedAttempt::with_setup).chain(trace.steps.iter().map(|step| step.span));
    let busy = merged(spans);
    let longest_gap = (busy.iter().map(|range| range.end - range.start).sum::<i64>() / 10).max(1);
    let place = move |at: i64| -> i64 {
        let working = busy.iter().map(|range| at.clamp(range.start, range.end) - range.start);
        let idle = busy.iter().tuple_windows().map(|(a, b)| (at.clamp(a.end, b.start) - a.end).min(longest_gap));
        working.chain(idle).sum()
    };
    let whole = place(i64::MAX).max(1) as f64;
    move |span| place(span.millis().start) as f64 / whole..place(span.millis().end) as f64 / whole
}
