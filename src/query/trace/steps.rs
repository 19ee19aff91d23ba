//! Collect's decisions, as entries of a timeline.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::span::Span;
use crate::agent::Tokens;
use crate::query::tally;
use crate::store::{CollectEvent, Judgement};
use crate::text::count;

#[derive(Debug, Serialize)]
pub struct Step {
    /// `check`, `accept`, `review`, `blocked`, `land` or `undo`.
    pub step: &'static str,
    /// A check lasts as long as its `verify`. The other steps are moments.
    #[serde(flatten)]
    pub span: Span,
    pub tokens: Tokens,
    pub message: String,
}

impl Step {
    pub(super) fn of(at: Timestamp, event: &CollectEvent, target: &str) -> Option<Self> {
        let moment = |step, message| Self { step, span: Span::ending(at, 0), tokens: Tokens::default(), message };
        Some(match event {
            CollectEvent::Judged(judgement) => {
                let duration_ms = judgement.verify.as_ref().map_or(0, |verify| verify.duration_ms);
                Self { span: Span::ending(at, duration_ms), ..moment("check", describe(judgement)) }
            }
            CollectEvent::Accepted { finding, .. } => moment("accept", format!("{}: {}", finding.id, finding.message)),
            CollectEvent::Reviewed { approved, tokens } => {
                Self { tokens: *tokens, ..moment("review", format!("{} approved", count(approved.len(), "member"))) }
            }
            CollectEvent::Blocked(obstacle) => moment("blocked", obstacle.message.clone()),
            CollectEvent::Landed { result } => moment("land", format!("{} on {target}", result.short())),
            CollectEvent::Undone { result, .. } => moment("undo", format!("{} taken off {target}", result.short())),
            _ => return None,
        })
    }
}

fn describe(judgement: &Judgement) -> String {
    let mut parts = vec![format!("merged {} onto {}", count(judgement.merged.len(), "member"), judgement.onto.short())];
    if !judgement.held.is_empty() {
        parts.push(format!("held {}", judgement.held.iter().map(|held| &held.entry.member).join(", ")));
    }
    if !judgement.findings.is_empty() {
        parts.push(tally(&judgement.findings));
    }
    parts.extend(judgement.verify.as_ref().map(|verify| format!("{} of verify", count(verify.runs as usize, "run"))));
    parts.join("; ")
}
