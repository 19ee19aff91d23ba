//! One self-contained page to review a run in. It has no script, and maud escapes all text that goes into it.

mod conflicts;
mod diff;
mod graph;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::figures::{self, time};
use super::status::{self, Row};
use super::trace::{self, Lane, ToolCalls};
use crate::query::{MemberDetails, RunStatus, Stage, Trace, TracedAttempt};
use crate::review::Digest;
use crate::store::MemberState;
use crate::text::{count, plain};

const STYLE: &str = include_str!("style.css");
/// Even a slip in escaping could then load or run nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// `details` has an entry for each member, in plan order.
pub fn draw(status: &RunStatus, trace: &Trace, details: &[MemberDetails]) -> String {
    let rows = status::rows(status);
    let work: Vec<_> = rows.par_iter().map(|row| member(trace, row, &details[row.common.position])).collect();
    let title = trace.goal.as_deref().map_or_else(|| format!("Run {}", trace.run_id), plain);
    let has_dependencies = trace.state.members.iter().any(|member| !member.spec.depends_on.is_empty());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · git teams" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p .quiet { "git teams · run " (trace.run_id) " · trace " (trace.trace_id) }
                    h1 { (title) }
                    p .verdict .text .problem[status.has_problem()] { (plain(&status::conclusion(status))) }
                    p .quiet { (plain(&trace::facts(trace).join(" · "))) }
                    p .quiet .text { (plain(&status::remarks(status))) }
                }
                section #timeline { h2 { "Timeline" } div .lanes { @for lane in trace::lanes(trace) { (draw_lane(&lane)) } } }
                section #dependencies {
                    h2 { "Dependencies" }
                    @if !has_dependencies { p .quiet { "No member depends on another." } }
                    (graph::draw(&trace.state))
                }
                (conflicts::draw(status))
                section #members { h2 { "Members" } @for member in work { (member) } }
            }
        }
    };
    page.into_string()
}

fn badge(stage: Stage) -> Markup {
    html! { span .badge .(stage.name()) { (stage.name()) } }
}

fn draw_lane(lane: &Lane) -> Markup {
    let place = |from: f64, to: f64| format!("left:{:.2}%;width:{:.2}%", from * 100.0, (to - from) * 100.0);
    html! {
        div .lane .(lane.stage.map_or("step", Stage::name)) {
            span .name { (lane.label) }
            span .track {
                i .setup style=(place(lane.setup_from, lane.place.start)) {}
                i .bar style=(place(lane.place.start, lane.place.end)) {}
            }
            span .time { @if lane.span.duration_ms > 0 { (time(lane.span.duration_ms)) } }
            span .outcome {
                @if let Some(stage) = lane.stage { (badge(stage)) " " }
                (plain(&lane.message))
            }
        }
    }
}

fn member(trace: &Trace, row: &Row, details: &MemberDetails) -> Markup {
    let member = &trace.state.members[row.common.position];
    let attempts = trace.attempts.iter().filter(|task| task.member == member.name()).collect_vec();
    html! {
        article .member id={ "member-" (member.name()) } {
            h3 { (member.name()) " " (badge(row.common.stage)) }
            p .text { (plain(&row.text)) }
            @if let Some(output) = row.output { pre { (plain(&output.tail)) } }
            (description(member, &details.digest, &row.common.next))
            @for task in &attempts { (attempt(trace, task)) }
            @if let Some(patch) = &details.patch { (diff::draw(patch)) }
            @else if member.last_work().is_some() { p .quiet { "Git has pruned this work." } }
        }
    }
}

fn description(member: &MemberState, digest: &Digest, next: &[String]) -> Markup {
    let outcome = member.outcome();
    let tests = outcome.iter().flat_map(|outcome| &outcome.test_results);
    let tests = tests.map(|test| format!("{} {}", test.name, if test.passed { "passed" } else { "FAILED" }));
    let rows = [
        (
            "Task",
            member.spec.instruction.as_deref().or(member.spec.performer.shell_line()).unwrap_or_default().to_owned(),
        ),
        ("Summary", outcome.map(|outcome| outcome.summary.clone()).unwrap_or_default()),
        ("Risks", outcome.map(|outcome| outcome.risks.join("\n")).unwrap_or_default()),
        ("Tests", tests.format(", ").to_string()),
        ("Labels", digest.labels.iter().join(", ")),
        ("Added", digest.added.join(", ")),
        ("Changed", digest.changed.join(", ")),
        ("Removed", digest.removed.join(", ")),
        ("Next", next.join("\n")),
    ];
    html! {
        dl {
            @for (title, text) in rows.iter().filter(|(_, text)| !text.is_empty()) {
                dt { (title) } dd .text { (plain(text).trim()) }
            }
        }
    }
}

fn attempt(trace: &Trace, task: &TracedAttempt) -> Markup {
    let calls = (!task.tool_calls.is_empty()).then(|| count(task.tool_calls.len(), "tool call"));
    let baseline = task.baseline.map(|baseline| format!("from {}", baseline.short()));
    let facts = [Some(time(task.span.duration_ms)), baseline, figures::tokens(task.tokens), calls];
    html! {
        details .attempt {
            summary { "Attempt " (task.attempt) ", " (task.state.name()) ": " (facts.iter().flatten().join(", ")) }
            pre { (plain(&trace::particulars(task, trace.snapshot, ToolCalls::Each).join("\n"))) }
        }
    }
}
