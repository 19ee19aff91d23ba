//! The messages of the commits that are made for members. No instruction and no shell line goes into one.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use regex::{Captures, Regex};

use super::Header;
use crate::git::{Commit, Repo};
use crate::text::plain;

const SUBJECT_CHARS: usize = 72;
const BODY_CHARS: usize = 2000;

/// `own` is the message of the member's one commit. The message ends in trailers.
pub fn of_work(repo: &Repo, run: &Header, member: &str, own: Option<&str>, summary: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{(member|goal|summary)\}").expect("it is fixed"));
    let goal = run.plan.goal.as_deref().map(tidy).unwrap_or_default();
    let description = own.map(tidy).into_iter().chain([goal.clone()]).find(|text| !text.is_empty());
    let description = description.unwrap_or_else(|| format!("Apply the work of {member}"));
    let text = match &run.plan.commit.message {
        Some(template) => {
            let summary = Some(tidy(summary)).filter(|summary| !summary.is_empty()).unwrap_or(description);
            let fill = |found: &Captures| {
                let value = match &found[1] {
                    "member" => member,
                    "goal" => &goal,
                    _ => &summary,
                };
                let in_subject = !template[..found.get_match().start()].contains('\n');
                shortened(if in_subject { value.lines().next().unwrap_or_default() } else { value }, BODY_CHARS)
            };
            tidy(&PLACEHOLDER.replace_all(template, fill))
        }
        None if own.is_some() => description,
        None => {
            let subject = shortened(description.lines().next().unwrap_or_default(), SUBJECT_CHARS);
            if subject == description {
                subject
            } else {
                format!("{subject}\n\n{}", shortened(&description, BODY_CHARS))
            }
        }
    };
    with_trailers(text.as_bytes(), &trailers(repo, run, &[member])).to_string()
}

/// The last paragraph of a message, which ties the commit to its run.
pub fn trailers(repo: &Repo, run: &Header, members: &[&str]) -> String {
    let members = members.iter().map(|member| format!("Teams-Member: {member}\n")).join("");
    format!("Teams-Trace-Id: {}\n{}\n{members}{}", run.trace_id, run_trailer(run), sign_off(repo, run))
}

fn run_trailer(run: &Header) -> String {
    format!("Teams-Run: {}", run.id)
}

fn sign_off(repo: &Repo, run: &Header) -> String {
    let user = run.plan.commit.signoff.then(|| repo.committer());
    user.map(|user| format!("Signed-off-by: {} <{}>\n", user.name, user.email)).unwrap_or_default()
}

/// A member's own message, signed off if the plan asks for that.
pub fn signed_off(repo: &Repo, run: &Header, message: &[u8]) -> BString {
    let line = sign_off(repo, run);
    if message.contains_str(&line) {
        return message.into();
    }
    with_trailers(message, &line)
}

/// They join those that the message ends in.
fn with_trailers(message: &[u8], trailers: &str) -> BString {
    let is_trailer = |line: &[u8]| line.split_once_str(": ").is_some_and(|(key, _)| !key.contains(&b' '));
    let has_trailers = message.trim_end().rsplit_once_str("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));
    [message.trim_end(), if has_trailers { b"\n" } else { b"\n\n" }, trailers.as_bytes()].concat().into()
}

/// Whether this run made the commit, for this member if one is named.
pub fn is_ours(run: &Header, commit: &Commit, member: Option<&str>) -> bool {
    let has = |trailer: String| commit.message.lines().any(|line| line == trailer.as_bytes());
    has(run_trailer(run)) && member.is_none_or(|member| has(format!("Teams-Member: {member}")))
}

/// The message of the member's own commit, if there is just one.
pub fn own_message(run: &Header, commits: &[Commit]) -> Option<String> {
    let own =
        commits.iter().filter(|commit| commit.parents.len() < 2 && !is_ours(run, commit, None)).exactly_one().ok()?;
    Some(own.message.to_string())
}

/// Drops control characters, and indents what git would take for the start of a patch, hiding the trailers.
fn tidy(text: &str) -> String {
    plain(text).trim().replace("\n---", "\n ---")
}

fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit { text.to_owned() } else { text.chars().take(limit - 1).chain(['…']).collect() }
}
