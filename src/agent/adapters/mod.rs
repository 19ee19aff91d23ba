//! One adapter for each program: its command line, and what the lines that it prints mean.

mod claude;

use serde_json::Value;

use super::call::{Call, Task};
use super::transcript::Tokens;
use crate::error::Result;
use crate::plan::Program;

const TRACE_HEADER: &str = "x-agent-teams-trace-id";

pub(super) struct Adapter {
    /// The command that installs the program.
    pub install: &'static str,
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
    /// The next piece of a message.
    Fragment(String),
    Tool {
        name: String,
        detail: String,
    },
    Spent(Tokens),
    /// Replaces the count so far.
    Total(Tokens),
    /// The attempt has failed, unless `Recovered` follows.
    Error(String),
    Recovered,
}

pub(super) fn of(_program: Program) -> &'static Adapter {
    &claude::ADAPTER
}

pub(super) fn call(program: Program, model: Option<&str>, args: &[String], task: &Task) -> Result<Call> {
    let mut call = Call { program: program.name().into(), stdin: Some(task.brief.to_owned()), ..Call::default() };
    (of(program).prepare)(&mut call, task)?;
    call.push(model.into_iter().flat_map(|model| ["--model", model]));
    call.push(args);
    Ok(call)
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
