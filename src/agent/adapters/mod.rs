//! One adapter for each program: its command line, and what the lines that it prints mean.

mod aider;
mod claude;
mod codex;
mod gemini;
mod opencode;

use std::path::PathBuf;

use serde_json::Value;

use super::call::{Call, Task};
use super::tokens::Tokens;
use crate::error::{Context, Result};
use crate::plan::{Agent, Program, shell_batches};

const TRACE_HEADER: &str = "x-agent-teams-trace-id";

/// What these programs set for the commands that they run. A member must not take itself for a part of the
/// coordinator's session.
const SESSION_VARIABLES: &str = "AI_AGENT CLAUDECODE CLAUDE_PID CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH \
    CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_CHILD_NOTES_DIR \
    CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN CODEX_SESSION_ID CODEX_THREAD_ID CODEX_TOOL_CALL_ID \
    GEMINI_CLI GEMINI_CLI_IN_SHELL OPENCODE OPENCODE_PID";

pub(super) struct Adapter {
    /// Adds all but the model and the plan's own arguments.
    prepare: fn(&mut Call, &Task) -> Result<()>,
    pub read: fn(&str) -> Vec<Event>,
}

/// What a line of an agent's output says.
#[derive(Debug, PartialEq)]
pub(super) enum Event {
    /// Output that is not the model's.
    Plain(String),
    Message(String),
    /// The last message once more, which has been shown already.
    Summary(String),
    /// The next piece of a message.
    Fragment(String),
    Tool {
        name: String,
        detail: String,
    },
    /// An edit that was spelt out in the last message, where it is of no use to a reader.
    Applied(String),
    Spent(Tokens),
    /// A running count for one request, which replaces that request's last count.
    SpentOn(String, Tokens),
    /// Replaces the count so far.
    Total(Tokens),
    /// The attempt has failed, unless `Recovered` follows.
    Error(String),
    Recovered,
}

pub(super) fn of(program: Program) -> &'static Adapter {
    match program {
        Program::Claude => &claude::ADAPTER,
        Program::Codex => &codex::ADAPTER,
        Program::Gemini => &gemini::ADAPTER,
        Program::Aider => &aider::ADAPTER,
        Program::Opencode => &opencode::ADAPTER,
    }
}

fn call(program: Program, model: Option<&str>, args: &[String], task: &Task) -> Result<Call> {
    let mut call = Call {
        program: program.name().into(),
        env_remove: SESSION_VARIABLES.split(' ').collect(),
        stdin: Some(task.brief.to_owned()),
        ..Call::default()
    };
    (of(program).prepare)(&mut call, task)?;
    call.push(model.into_iter().flat_map(|model| ["--model", model]));
    call.push(args);
    Ok(call)
}

fn write_settings(task: &Task, name: &str, content: &str) -> Result<PathBuf> {
    let path = task.scratch.join(name);
    std::fs::write(&path, content).context(format_args!("cannot write {}", path.display()))?;
    Ok(path)
}

/// The headers that the user has put in a variable, and ours.
fn with_trace_header(variable: &str, separator: &str, task: &Task) -> String {
    let theirs = std::env::var(variable).unwrap_or_default();
    let others = theirs.split(separator).filter(|header| !header.is_empty() && !header.contains(TRACE_HEADER));
    itertools::join(others.chain([format!("{TRACE_HEADER}: {}", task.trace_id).as_str()]), separator)
}

/// Reads a line of an agent that prints JSON objects, and warnings between them.
fn json_line(line: &str, read: fn(&str, &Value) -> Vec<Event>) -> Vec<Event> {
    match serde_json::from_str::<Value>(line) {
        Ok(event) if event["type"].is_string() => read(&text(&event["type"]), &event),
        _ => vec![Event::Plain(line.to_owned())],
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Adds up the counts at these JSON pointers.
fn tokens(usage: &Value, input: &[&str], output: &[&str]) -> Tokens {
    let sum = |pointers: &[&str]| {
        pointers.iter().filter_map(|pointer| usage.pointer(pointer)?.as_u64()).fold(0, u64::saturating_add)
    };
    Tokens { input: sum(input), output: sum(output) }
}

fn tool(name: &Value, input: &Value) -> Event {
    const TELLING: [&str; 8] = ["command", "file_path", "filePath", "pattern", "url", "query", "path", "description"];
    Event::Tool { name: text(name), detail: TELLING.iter().find_map(|key| input[key].as_str()).unwrap_or("").into() }
}

/// What to run in the worktree, in order. Only a command that takes `{files}` can need several calls.
pub fn calls(agent: &Agent, task: &Task) -> Result<Vec<Call>> {
    match agent {
        Agent::Command(line) => {
            let call = |args| Call { program: "sh".into(), args, ..Call::default() };
            Ok(shell_batches(line, task.files).into_iter().map(call).collect())
        }
        Agent::Known { program, model, args } => Ok(vec![call(*program, model.as_deref(), args, task)?]),
    }
}
