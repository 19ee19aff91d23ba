//! The messages of the commits that are made for members.

use itertools::Itertools;

use super::Header;
use crate::plan::{Member, Work};
use crate::text::plain;

const SUBJECT_CHARS: usize = 72;
const BODY_CHARS: usize = 2000;

/// Says what a member did, by its own summary if it gave one, and ends in trailers.
pub fn of_work(run: &Header, member: &Member, summary: &str) -> String {
    let line = if let Work::Run(line) = &member.work { Some(line.as_str()) } else { None };
    let goal = run.plan.goal.as_deref().map(tidy).filter(|goal| !goal.is_empty());
    let accounts = [Some(summary), member.instruction.as_deref(), goal.as_deref(), line].into_iter().flatten();
    let account = accounts.map(tidy).find(|text| !text.is_empty()).unwrap_or_else(|| "apply its changes".into());
    let first_line = format!("{}: {}", member.name, account.lines().next().unwrap_or_default());
    let subject = shortened(&first_line, SUBJECT_CHARS);
    let body = (subject != first_line || account.contains('\n')).then(|| shortened(&account, BODY_CHARS));
    let goal = goal.filter(|goal| *goal != account).map(|goal| format!("Goal: {goal}"));
    [Some(subject), body, goal, Some(trailers(run, &[&member.name]))].into_iter().flatten().join("\n\n")
}

/// The last paragraph of a message, which ties the commit to its run.
pub fn trailers(run: &Header, members: &[&str]) -> String {
    let members = members.iter().map(|member| format!("Teams-Member: {member}\n")).join("");
    format!("Teams-Trace-Id: {}\nTeams-Run: {}\n{members}", run.trace_id, run.id)
}

/// Drops control characters, and indents what git would take for the start of a patch, hiding the trailers.
fn tidy(text: &str) -> String {
    plain(text).trim().replace("\n---", "\n ---")
}

fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit { text.to_owned() } else { text.chars().take(limit - 1).chain(['…']).collect() }
}
