//! Puts one question to an agent that may only read, as the planner and the reviewer do.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::log::{self, Log};
use super::{Ending, Environment, Runner};
use crate::agent::{self, AgentFailure, AgentFailureKind, Reply, Task, Tokens, Transcript};
use crate::error::Result;
use crate::plan::{Agent, Tool, format_duration};
use crate::private;

const MAX_ANSWER_BYTES: u64 = 256 << 10;

pub struct Question<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
    pub trace_id: &'a str,
    pub timeout: Duration,
    /// Is given the agent's progress.
    pub show: fn(&str),
}

/// The answer is the outcome's summary: a known agent's last message, or all that a command printed.
pub fn ask(agent: &Agent, question: &Question) -> Result<Reply> {
    let mut spent = Tokens::default();
    let mut pauses = (0..).map_while(agent::backoff);
    loop {
        let reply = ask_once(agent, question)?;
        spent = spent + reply.tokens;
        let is_limited = reply.failure.as_ref().is_some_and(|failure| failure.kind == AgentFailureKind::RateLimited);
        match pauses.next() {
            Some(pause) if is_limited => std::thread::sleep(pause),
            _ => return Ok(Reply { tokens: spent, ..reply }),
        }
    }
}

fn ask_once(agent: &Agent, question: &Question) -> Result<Reply> {
    let Question { text, folder, trace_id, timeout, show } = *question;
    let private_folder = private::temp_dir()?;
    let scratch = private_folder.path();
    let [brief, result, output] = ["brief.md", "result.json", "log"].map(|name| scratch.join(name));
    private::write(&brief, text)?;
    let tools = Some(&[Tool::Read][..]);
    let task = Task { brief: &brief, result: &result, scratch, files: &[], tools, test: None, trace_id };

    let mut environment = Environment::plain(folder);
    environment.set("GIT_TEAMS_BRIEF", &brief);
    environment.set("GIT_TEAMS_TRACE_ID", trace_id);
    let log = Log::open(&output)?;
    log.mirror(move |line| show(String::from_utf8_lossy(line).trim_end()));
    let mut runner = Runner::new(environment, log, Some(timeout));
    let transcript = Arc::new(Mutex::new(Transcript::new(agent)));
    let mut ending = Ending::Exited(0);
    for call in agent::calls(agent, &task)? {
        ending = runner.converse(&call, Some(&transcript))?;
    }
    drop(runner);

    let mut reply = Transcript::finish_shared(&transcript, agent, ending == Ending::Exited(0));
    if let Agent::Command(_) = agent {
        reply.summary = Some(log::tail(&output, MAX_ANSWER_BYTES));
    }
    if ending == Ending::TimedOut {
        let message = format!("{agent} was stopped after {}", format_duration(timeout));
        reply.failure = Some(AgentFailure { kind: AgentFailureKind::Exit, message });
    }
    Ok(reply)
}
