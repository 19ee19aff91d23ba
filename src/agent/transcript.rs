//! Reads what an agent prints: progress for people, and how the attempt went.

use std::ops::Add;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::adapters::{self, Adapter, Event};
use crate::plan::Agent;

const MAX_TOOL_CALLS: usize = 500;
const MAX_DETAIL_CHARS: usize = 160;
const MAX_MESSAGE_CHARS: usize = 500;
const MAX_SUMMARY_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Cached input included.
    pub input: u64,
    pub output: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    /// The file, command or query.
    pub detail: String,
    /// Since the agent started.
    pub at_ms: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub failure: Option<Failure>,
    /// The agent's last message.
    pub summary: Option<String>,
    pub tokens: Tokens,
    pub tool_calls: Vec<ToolCall>,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// It exited non-zero and gave no reason.
    Exit,
    /// It said that it failed, as after an error from the model's server.
    Reported,
    /// It is signed out or has no credit, so every other attempt would fail too.
    Unavailable,
    /// Worth starting again after [`backoff`].
    RateLimited,
}

pub struct Transcript {
    /// `None` for a command, whose output means nothing to us.
    adapter: Option<&'static Adapter>,
    name: String,
    started: Instant,
    outcome: Outcome,
    /// The last message is whole, so further text starts a new one.
    message_ended: bool,
    /// The last error that no progress has followed.
    error: Option<String>,
    last_plain_line: String,
}

impl Transcript {
    pub fn new(agent: &Agent) -> Self {
        Self {
            adapter: match agent {
                Agent::Known { program, .. } => Some(adapters::of(*program)),
                Agent::Command(_) => None,
            },
            name: agent.to_string(),
            started: Instant::now(),
            outcome: Outcome::default(),
            message_ended: true,
            error: None,
            last_plain_line: String::new(),
        }
    }

    /// Takes a line of standard output or error, and returns what to show in its place.
    pub fn read(&mut self, line: &[u8]) -> Option<String> {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_end_matches(['\r', '\n']);
        let Some(adapter) = self.adapter else { return Some(line.to_owned()) };
        let shown: Vec<String> = (adapter.read)(line).into_iter().filter_map(|event| self.apply(event)).collect();
        (!shown.is_empty()).then(|| shown.join("\n"))
    }

    fn apply(&mut self, event: Event) -> Option<String> {
        match event {
            Event::Plain(line) => {
                self.last_plain_line = Some(brief(&line, MAX_MESSAGE_CHARS)).filter(|line| !line.is_empty())?;
                Some(line)
            }
            Event::Message(text) => {
                self.message_ended = true;
                let shown = self.apply(Event::Fragment(text));
                self.message_ended = true;
                shown
            }
            Event::Fragment(text) => {
                let summary = self.outcome.summary.get_or_insert_default();
                if std::mem::take(&mut self.message_ended) {
                    summary.clear();
                }
                if summary.len() < MAX_SUMMARY_BYTES {
                    summary.push_str(&text);
                }
                Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
            }
            Event::Tool { name, detail } => {
                self.message_ended = true;
                let at_ms = self.started.elapsed().as_millis() as u64;
                let call = ToolCall { name, detail: brief(&detail, MAX_DETAIL_CHARS), at_ms };
                let shown = format!("> {} {}", call.name, call.detail);
                if self.outcome.tool_calls.len() < MAX_TOOL_CALLS {
                    self.outcome.tool_calls.push(call);
                }
                Some(shown)
            }
            Event::Spent(tokens) => {
                self.outcome.tokens = self.outcome.tokens + tokens;
                None
            }
            Event::Total(tokens) => {
                self.outcome.tokens = tokens;
                None
            }
            Event::Error(message) => {
                let message = brief(&message, MAX_MESSAGE_CHARS);
                (self.error.replace(message.clone()).as_ref() != Some(&message)).then(|| format!("error: {message}"))
            }
            Event::Recovered => {
                self.error = None;
                None
            }
        }
    }

    pub fn tokens(&self) -> Tokens {
        self.outcome.tokens
    }

    /// Whether it is signed out. Some agents would go on trying for minutes.
    pub fn hopeless(&self) -> bool {
        self.error.as_deref().is_some_and(|error| classify(error) == Some(FailureKind::Unavailable))
    }

    pub fn finish(self, exited_zero: bool) -> Outcome {
        let name = &self.name;
        let cause = match self.error {
            Some(error) => Some((classify(&error).unwrap_or(FailureKind::Reported), error)),
            None if exited_zero => None,
            None => Some((classify(&self.last_plain_line).unwrap_or(FailureKind::Exit), self.last_plain_line)),
        };
        let failure = cause.map(|(kind, cause)| Failure {
            kind,
            message: match kind {
                FailureKind::Unavailable => format!("{name} cannot be used until you sign in: {cause}"),
                FailureKind::RateLimited => format!("{name} is rate limited: {cause}"),
                _ if cause.is_empty() => format!("{name} failed"),
                FailureKind::Exit | FailureKind::Reported => format!("{name} failed: {cause}"),
            },
        });
        let summary = self.outcome.summary.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        Outcome { failure, summary, ..self.outcome }
    }
}

/// Every agent passes on its provider's words, so one list serves them all.
fn classify(error: &str) -> Option<FailureKind> {
    const SIGNED_OUT: [&str; 10] = [
        "401",
        "unauthorized",
        "authentication",
        "auth method",
        "api key",
        "api_key",
        "logged in",
        "/login",
        "credit balance",
        "insufficient_quota",
    ];
    const LIMITED: [&str; 7] =
        ["429", "529", "rate limit", "rate_limit", "ratelimit", "resource_exhausted", "overloaded"];
    let error = error.to_lowercase();
    let says = |phrase: &&str| match phrase.parse::<u16>() {
        Ok(_) => error.split(|c: char| !c.is_alphanumeric()).any(|word| word == *phrase),
        Err(_) => error.contains(phrase),
    };
    if LIMITED.iter().any(says) && !error.contains("insufficient_quota") {
        Some(FailureKind::RateLimited)
    } else {
        SIGNED_OUT.iter().any(says).then_some(FailureKind::Unavailable)
    }
}

/// On one line, and cut short.
fn brief(text: &str, chars: usize) -> String {
    itertools::join(text.split_whitespace(), " ").chars().take(chars).collect()
}

/// How long to wait after the `nth` rate limit in a row, counted from 0. `None` when it is time to give up.
///
/// The random part keeps members that were limited together from coming back together.
pub fn backoff(nth: u32) -> Option<Duration> {
    (nth < 5).then(|| Duration::from_secs(5 << nth).mul_f64(1.0 + fastrand::f64() / 2.0))
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { input: self.input.saturating_add(other.input), output: self.output.saturating_add(other.output) }
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
