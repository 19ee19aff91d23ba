//! A run's status, for people.

use itertools::Itertools;

use super::style::{self, BOLD, DIM, ERROR, GOOD, HINT, WARNING, paint};
use super::{figures, findings};
use crate::conflict::{Finding, Kind, listed};
use crate::git::unquote;
use crate::query::{Completed, Conflict, Failed, MemberStatus, Pending, RunStatus, Stage};
use crate::store::{CommandOutput, HoldReason};
use crate::text::{count, plain};

const SUMMARY_CHARS: usize = 80;
const OUTPUT_LINES: usize = 12;

/// One member's line, and the lines under it.
pub struct Row<'a> {
    pub common: &'a MemberStatus,
    pub text: String,
    pub output: Option<&'a CommandOutput>,
}

pub fn draw(status: &RunStatus) -> String {
    let open = status.conflicts.iter().filter(|conflict| !conflict.accepted);
    let open = open.map(|conflict| conflict.finding.clone()).collect_vec();
    let parts = [
        findings::draw_all(&open, |finding| advice(status, finding)),
        table(status),
        remarks(status),
        conclusion(status),
    ];
    parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).join("\n\n")
}

/// What to type about a finding that holds a member.
fn advice(status: &RunStatus, finding: &Finding) -> Vec<String> {
    let mut held =
        status.completed.iter().rev().filter(|member| member.held.is_some() && !member.common.next.is_empty());
    let can_mend = |name: &String| finding.modified_by.contains(name) && !finding.waiting.contains(name);
    let Some(member) = held.find(|member| can_mend(&member.common.member)) else {
        return Vec::new();
    };
    status.commands.help_for(finding, &member.common.member)
}

/// In plan order.
pub fn rows(status: &RunStatus) -> Vec<Row<'_>> {
    let completed = status.completed.iter().map(|member| completed_row(status, member));
    let rows = completed.chain(status.failed.iter().map(failed_row)).chain(status.pending.iter().map(pending_row));
    rows.sorted_by_key(|row| row.common.position).collect()
}

fn table(status: &RunStatus) -> String {
    let rows = rows(status);
    let width = rows.iter().map(|row| row.common.member.len()).max().unwrap_or(0);
    rows.iter().map(|row| row.draw(width)).join("\n")
}

fn completed_row<'a>(status: &RunStatus, member: &'a Completed) -> Row<'a> {
    let summary = member.result.trim().lines().next().unwrap_or_default();
    let (detail, output) = match &member.held {
        None => (summary.chars().take(SUMMARY_CHARS).collect(), None),
        Some(HoldReason::Finding { finding }) => (held_for(status, &member.common, finding), None),
        Some(HoldReason::Verify { finding, output }) => (held_for(status, &member.common, finding), Some(output)),
        Some(HoldReason::Dependency { member }) => (format!("it lands with {member}, on which it depends"), None),
        Some(HoldReason::Message { output }) => {
            ("the commit-msg hook fails on its message, which `commit.message` in the plan sets".into(), Some(output))
        }
        Some(HoldReason::Veto { message }) => (format!("the reviewer refused it: {message}"), None),
    };
    Row { common: &member.common, text: with_figures(&member.common, &detail), output }
}

fn held_for(status: &RunStatus, common: &MemberStatus, id: &str) -> String {
    let Some(Conflict { finding, .. }) = status.conflicts.iter().find(|conflict| conflict.finding.id == id) else {
        return format!("finding {id}");
    };
    let at_fault = finding.modified_by.iter().filter(|name| !finding.waiting.contains(name));
    let others = at_fault.filter(|name| **name != common.member).collect_vec();
    if finding.waiting.contains(&common.member) {
        return format!("it waits for the fault of {} to be mended", listed(&others));
    }
    let against = if others.is_empty() { String::new() } else { format!(", with {}", listed(&others)) };
    match finding.kind {
        Kind::Verify => format!("verify fails{against}"),
        kind => format!("{} in {}{against}", kind.name(), crate::git::quote_for_terminal(&finding.file)),
    }
}

pub fn remarks(status: &RunStatus) -> String {
    let accepted = status.conflicts.iter().filter(|conflict| conflict.accepted).map(|conflict| &conflict.finding);
    let mut notes = accepted.map(|finding| format!("accepted {}: {}", finding.id, finding.message)).collect_vec();
    if status.stale && status.moved != status.base {
        notes.push(format!("{} has commits that the snapshot lacks, and they were checked too", status.moved));
    } else if status.stale {
        notes.push(format!("the snapshot was stale: {} has moved, and its new commits were checked too", status.moved));
    }
    if status.verify.as_ref().is_some_and(|verify| verify.flaky) {
        notes.push("verify is flaky: it both failed and passed on the same files".into());
    }
    notes.extend(status.notes.iter().cloned());
    let not_checked =
        findings::not_checked(&status.line_checked.iter().map(|path| unquote(path)).collect_vec(), &status.unchecked);
    let notes = notes.iter().map(|note| format!("{}: {}", paint(BOLD, "note"), plain(note)));
    notes.chain(not_checked).join("\n")
}

/// The last lines: what became of the result, and of the run.
pub fn conclusion(status: &RunStatus) -> String {
    let total = status.completed.len() + status.failed.len() + status.pending.len();
    let merged = status.completed.iter().filter(|member| member.merged == Some(true)).count();
    let share = if merged == total { count(total, "member") } else { format!("{merged} of {total} members") };
    let verified = if status.verify.as_ref().is_some_and(|it| it.passed.is_some() && it.passed == status.tree) {
        ", verified"
    } else {
        ""
    };
    let (into, branch) = (plain(&status.into), format!("teams/{}/result", status.run_id));
    let waits = status.completed.iter().any(|member| member.merged == Some(true) && !member.landed);
    let mut lines = Vec::new();
    match (status.result, &status.blocked) {
        (_, Some(obstacle)) => {
            lines.push(format!("{}: {}", paint(ERROR, "Not landed"), plain(&obstacle.message)));
            lines.extend(status.verify.iter().filter_map(|verify| verify.base_failure.as_ref()).flat_map(quoted));
            lines.extend(obstacle.hints.iter().map(|hint| format!("{}: {}", paint(HINT, "hint"), plain(hint))));
            lines.push(format!("The result waits on {branch}. To try again: {}", command(status, "land")));
        }
        (Some(_), None) if !status.missing.is_empty() => {
            lines.push(format!("{}: require_all waits for {}.", paint(WARNING, "Not landed"), listed(&status.missing)));
        }
        (Some(result), None) if status.landed => {
            lines.push(format!("{} {share} on {into} ({}{verified}).", paint(GOOD, "Landed"), result.short()));
        }
        (Some(_), None) if waits => {
            lines.push(format!(
                "Merged {share} on {branch}{verified}. To land it on {into}: {}",
                command(status, "land")
            ));
        }
        (Some(result), None) => lines.push(format!("{into} no longer holds {}, which had landed.", result.short())),
        (None, None) if status.has_problem() => lines.push(format!("{} on {into}.", paint(ERROR, "Nothing landed"))),
        (None, None) => {}
    }
    if status.discarded {
        lines.push("The run has ended, and `clean --force` deleted the work that had not landed.".into());
    } else if status.ended && merged < total {
        lines.push(format!(
            "The run has ended. Work that did not land is on its branches, teams/{}/MEMBER.",
            status.run_id
        ));
    } else if !status.pending.is_empty() || status.completed.iter().any(|member| member.merged.is_none()) {
        let still = if status.pending.is_empty() {
            "Work is ready".into()
        } else {
            format!("{} still at work", count(status.pending.len(), "member"))
        };
        lines.push(format!("{still} in run {}. To merge and land: {}", status.run_id, command(status, "collect")));
    }
    lines.join("\n")
}

fn command(status: &RunStatus, words: &str) -> String {
    paint(HINT, status.commands.spell(words))
}

fn failed_row(member: &Failed) -> Row<'_> {
    let text = format!("{}: {}", member.error.name(), member.message);
    let text = if member.common.attempts == 0 { text } else { with_figures(&member.common, &text) };
    Row { common: &member.common, text, output: None }
}

fn pending_row(member: &Pending) -> Row<'_> {
    let Pending { common, state } = member;
    let text = match *state {
        Stage::Waiting => format!("message {}", common.message_id),
        Stage::Manual => {
            with_figures(common, &format!("yours to edit in {}", common.worktree.as_deref().unwrap_or_default()))
        }
        _ => with_figures(common, &format!("message {}", common.message_id)),
    };
    Row { common, text, output: None }
}

/// Puts a member's files, time, tokens and attempts before `detail`.
fn with_figures(common: &MemberStatus, detail: &str) -> String {
    let attempts = if common.attempts > 1 { format!(", attempt {}", common.attempts) } else { String::new() };
    let tokens = figures::tokens(common.tokens).map(|tokens| format!(", {tokens}")).unwrap_or_default();
    let (files, time) = (count(common.files_modified.len(), "file"), figures::time(common.duration_ms));
    let figures = format!("{files}, {time}{tokens}{attempts}");
    if detail.is_empty() { figures } else { format!("{figures}: {detail}") }
}

impl Row<'_> {
    fn draw(&self, name_width: usize) -> String {
        let state = style::stage_cell(self.common.stage);
        let name = paint(BOLD, format!("{:name_width$}", self.common.member));
        let text = plain(&self.text);
        let mut lines = text.lines().map(String::from).chain(self.output.into_iter().flat_map(quoted)).collect_vec();
        for (index, command) in self.common.next.iter().enumerate() {
            lines.push(format!("{} {}", paint(DIM, if index == 0 { "next:" } else { "  or:" }), paint(HINT, command)));
        }
        format!("{state}  {name}  {}", lines.join(&format!("\n{:1$}", "", style::STAGE_WIDTH + name_width + 4)))
    }
}

/// The end of what a command printed, set off from the report's own words.
fn quoted(output: &CommandOutput) -> Vec<String> {
    let tail = plain(&output.tail);
    let lines = tail.lines().tail(OUTPUT_LINES).map(|line| format!("{} {line}", paint(DIM, "|")));
    lines.chain([paint(DIM, format!("all of it: {}", plain(&output.log)))]).collect()
}
