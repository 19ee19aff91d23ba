//! One self-contained page to review a run in. It has no script, and maud escapes all text that goes into it.

mod conflicts;
mod diff;
mod graph;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::figures::{self, count, time};
use super::run::{Row, RunStatus, trees_of};
use super::stage::Stage;
use super::style::plain;
use super::trace::{Lane, Trace, TracedAttempt};
use crate::error::Result;
use crate::git::Repo;
use crate::review::{self, Digest};
use crate::store::MemberState;

const STYLE: &str = include_str!("style.css");
/// Even a slip in escaping could then load or run nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn draw(repo: &Repo, report: &RunStatus, trace: &Trace) -> Result<String> {
    let rows = report.rows();
    let work: Vec<_> = rows.par_iter().map(|row| member(repo, trace, row)).collect::<Result<_>>()?;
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
                    p .verdict .text .problem[report.has_problem()] { (plain(&report.verdict())) }
                    p .quiet { (plain(&trace.facts().join(" · "))) }
                    p .quiet .text { (plain(&report.remarks())) }
                }
                section #timeline { h2 { "Timeline" } div .lanes { @for lane in trace.lanes() { (draw_lane(&lane)) } } }
                section #dependencies {
                    h2 { "Dependencies" }
                    @if !has_dependencies { p .quiet { "No member depends on another." } }
                    (graph::draw(&trace.state))
                }
                (conflicts::draw(report))
                section #members { h2 { "Members" } @for member in work { (member) } }
            }
        }
    };
    Ok(page.into_string())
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

fn member(repo: &Repo, trace: &Trace, row: &Row) -> Result<Markup> {
    let member = &trace.state.members[row.common.position];
    let attempts = trace.attempts.iter().filter(|task| task.member == member.name()).collect_vec();
    let last = attempts.iter().rev().find(|task| task.baseline.is_some());
    let trees = last.map_or(Ok(None), |task| trees_of(repo, &trace.state, member, task.attempt))?;
    let diff = trees.map(|(before, after)| diff::draw(repo, before, after)).transpose()?;
    Ok(html! {
        article .member id={ "member-" (member.name()) } {
            h3 { (member.name()) " " (badge(row.common.stage)) }
            p .text { (plain(&row.text)) }
            @if let Some(output) = row.output { pre { (plain(&output.tail)) } }
            // A digest needs the member's own commit, which git may have pruned.
            (account(member, &review::digest(repo, member).unwrap_or_default(), &row.common.next))
            @for task in &attempts { (attempt(trace, task)) }
            @if let Some(diff) = diff { (diff) }
            @else if member.last_work().is_some() { p .quiet { "Git has pruned this work." } }
        }
    })
}

fn account(member: &MemberState, digest: &Digest, next: &[String]) -> Markup {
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
            pre { (plain(&task.particulars(trace.snapshot, true).join("\n"))) }
        }
    }
}
