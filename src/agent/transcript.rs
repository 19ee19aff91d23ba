//! Reads what an agent prints: progress for people, and how the attempt went.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::adapters::{self, Adapter, Event};
use super::tokens::Tokens;
use crate::plan::Agent;
use crate::text::clipped;

const MAX_TOOL_CALLS: usize = 500;
const MAX_DETAIL_CHARS: usize = 160;
const MAX_MESSAGE_CHARS: usize = 500;
const MAX_SUMMARY_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    /// The file, command or query.
    pub detail: String,
    /// Since the agent started.
    pub at_ms: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub failure: Option<AgentFailure>,
    /// The agent's last message.
    pub summary: Option<String>,
    pub tokens: Tokens,
    pub tool_calls: Vec<ToolCall>,
}

#[derive(Debug, Clone)]
pub struct AgentFailure {
    pub kind: AgentFailureKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentFailureKind {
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
    reply: Reply,
    /// The last message is whole, so further text starts a new one.
    message_ended: bool,
    /// The last error that no progress has followed.
    error: Option<(AgentFailureKind, String)>,
    /// The request that is being counted, and the count before it.
    counting: (String, Tokens),
    /// Where a program that never reached its model says why.
    last_plain_lines: VecDeque<String>,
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
            reply: Reply::default(),
            message_ended: true,
            error: None,
            counting: Default::default(),
            last_plain_lines: VecDeque::new(),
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
                self.last_plain_lines.push_front(Some(clipped(&line, MAX_MESSAGE_CHARS)).filter(|it| !it.is_empty())?);
                self.last_plain_lines.truncate(3);
                return Some(line);
            }
            Event::Message(text) => return self.say(&text, true),
            Event::Fragment(text) => return self.say(&text, false),
            Event::Summary(text) => drop(self.say(&text, true)),
            Event::Tool { name, detail } => return Some(self.use_tool(name, &detail)),
            Event::Applied(file) => {
                self.reply.summary = self.reply.summary.as_deref().map(without_code);
                return Some(self.use_tool("edit".to_owned(), &file));
            }
            Event::Spent(tokens) => self.reply.tokens = self.reply.tokens + tokens,
            Event::SpentOn(request, tokens) => {
                if self.counting.0 != request {
                    self.counting = (request, self.reply.tokens);
                }
                self.reply.tokens = self.counting.1 + tokens;
            }
            Event::Total(tokens) => self.reply.tokens = tokens,
            Event::Error(message) => return Some(self.fail(&message)),
            Event::Recovered => self.error = None,
        }
        None
    }

    fn say(&mut self, text: &str, is_whole: bool) -> Option<String> {
        let is_blank = text.trim().is_empty();
        if is_blank && (is_whole || self.message_ended) {
            return None;
        }
        let summary = self.reply.summary.get_or_insert_default();
        if std::mem::replace(&mut self.message_ended, is_whole) || is_whole {
            summary.clear();
        }
        // The end is kept, since a verdict or a plan stands there.
        summary.push_str(text);
        if summary.len() > 2 * MAX_SUMMARY_BYTES {
            summary.drain(..summary.ceil_char_boundary(summary.len() - MAX_SUMMARY_BYTES));
        }
        (!is_blank).then(|| text.trim_end().to_owned())
    }

    fn use_tool(&mut self, name: String, detail: &str) -> String {
        (self.message_ended, self.error) = (true, None);
        let at_ms = self.started.elapsed().as_millis() as u64;
        let call = ToolCall { name, detail: clipped(detail, MAX_DETAIL_CHARS), at_ms };
        let shown = format!("> {} {}", call.name, call.detail);
        if self.reply.tool_calls.len() < MAX_TOOL_CALLS {
            self.reply.tool_calls.push(call);
        }
        shown
    }

    /// A last error often leaves out the status that an earlier one gave.
    fn fail(&mut self, message: &str) -> String {
        let kind =
            classify(message).or(self.error.as_ref().map(|(kind, _)| *kind)).unwrap_or(AgentFailureKind::Reported);
        let (_, message) = self.error.insert((kind, clipped(message, MAX_MESSAGE_CHARS)));
        format!("error: {message}")
    }

    pub fn tokens(&self) -> Tokens {
        self.reply.tokens
    }

    /// Whether it is signed out. Some agents would go on trying for minutes.
    pub fn is_signed_out(&self) -> bool {
        matches!(self.error, Some((AgentFailureKind::Unavailable, _)))
    }

    pub fn finish(self, exited_zero: bool) -> Reply {
        let name = &self.name;
        let cause = match self.error {
            Some(error) => Some(error),
            None if exited_zero => None,
            None => {
                let telling = self.last_plain_lines.iter().find_map(|line| Some((classify(line)?, line.clone())));
                telling.or(Some((AgentFailureKind::Exit, self.last_plain_lines.front().cloned().unwrap_or_default())))
            }
        };
        let failure = cause.map(|(kind, cause)| AgentFailure {
            kind,
            message: match kind {
                AgentFailureKind::Unavailable => format!("{name} cannot be used until you sign in: {cause}"),
                AgentFailureKind::RateLimited => format!("{name} is rate limited: {cause}"),
                _ if cause.is_empty() => format!("{name} failed"),
                AgentFailureKind::Exit | AgentFailureKind::Reported => format!("{name} failed: {cause}"),
            },
        });
        let summary = self.reply.summary.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        Reply { failure, summary, ..self.reply }
    }

    /// A reader thread may outlive the agent and still hold the transcript, so an empty one is left in its place.
    pub fn finish_shared(shared: &Mutex<Self>, agent: &Agent, exited_zero: bool) -> Reply {
        let mut transcript = shared.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *transcript, Self::new(agent)).finish(exited_zero)
    }
}

/// Every agent passes on its provider's words, so one list serves them all.
fn classify(error: &str) -> Option<AgentFailureKind> {
    const SIGNED_OUT: [&str; 12] = [
        "missing environment variable",
        "no llm model",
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
    const LIMITED: [&str; 8] = [
        "429",
        "529",
        "rate limit",
        "rate_limit",
        "ratelimit",
        "resource_exhausted",
        "overloaded",
        "too many requests",
    ];
    let error = error.to_lowercase();
    let says = |phrase: &&str| match phrase.parse::<u16>() {
        Ok(_) => error.split(|c: char| !c.is_alphanumeric()).any(|word| word == *phrase),
        Err(_) => error.contains(phrase),
    };
    if LIMITED.iter().any(says) && !error.contains("insufficient_quota") {
        Some(AgentFailureKind::RateLimited)
    } else {
        SIGNED_OUT.iter().any(says).then_some(AgentFailureKind::Unavailable)
    }
}

/// Drops code blocks, and lines of one word, which name the blocks' files.
fn without_code(text: &str) -> String {
    let mut is_code = false;
    let prose = text.lines().filter(|line| {
        let is_fence = line.starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence && line.trim().contains(' ')
    });
    itertools::join(prose, "\n")
}

/// How long to wait after the `nth` rate limit in a row, counted from 0. `None` when it is time to give up.
///
/// The random part keeps members that were limited together from coming back together.
pub fn backoff(nth: u32) -> Option<Duration> {
    (nth < 5).then(|| Duration::from_secs(5 << nth).mul_f64(1.0 + fastrand::f64() / 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Program;

    #[test]
    fn an_error_is_classed_by_its_words_and_whole_status_codes() {
        assert_eq!(classify("exceeded retry limit, last status: 429"), Some(AgentFailureKind::RateLimited));
        assert_eq!(classify("Not logged in · Please run /login"), Some(AgentFailureKind::Unavailable));
        assert_eq!(classify("429 insufficient_quota"), Some(AgentFailureKind::Unavailable));
        assert_eq!(classify("the prompt has 214290 tokens, over 204010"), None);
    }

    #[test]
    fn an_error_counts_unless_the_agent_recovers() {
        let mut transcript = Transcript::new(&Program::Aider.into());
        transcript.read(b"litellm.RateLimitError: busy");
        transcript.read(b"Tokens: 1.2k sent, 34 received.");
        transcript.read(b"Tokens: 12k sent, 2.0k cache hit, 1.1k received.");
        let reply = transcript.finish(true);
        assert!(reply.failure.is_none());
        assert_eq!(reply.tokens, Tokens { input: 13_200, output: 1134 });

        let mut transcript = Transcript::new(&Program::Aider.into());
        transcript.read(b"litellm.RateLimitError: busy");
        assert_eq!(transcript.finish(true).failure.unwrap().kind, AgentFailureKind::RateLimited);
    }
}
