//! Claude Code.

use serde_json::Value;

use super::{Adapter, Event, TRACE_HEADER, json_line, text, tokens, tool};
use crate::agent::call::{Call, Task};
use crate::error::Result;
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter =
    Adapter { install: "npm install -g @anthropic-ai/claude-code", prepare, read: |line| json_line(line, read) };

fn names(tool: &Tool) -> &'static str {
    match tool {
        Tool::Read => "Read,Glob,Grep",
        Tool::Edit => "Edit,Write,NotebookEdit",
        Tool::Shell => "Bash",
        Tool::Web => "WebFetch,WebSearch",
    }
}

fn prepare(call: &mut Call, task: &Task) -> Result<()> {
    call.push(["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"]);
    call.push(["--add-dir".as_ref(), task.result_folder().as_os_str()]);
    if let Some(tools) = task.tools {
        // `--tools` covers only the built-in ones.
        call.push(["--strict-mcp-config", "--tools", &itertools::join(tools.iter().map(names), ",")]);
    }
    for granted in [Tool::Shell, Tool::Web].iter().filter(|tool| task.grants(**tool)) {
        call.push(["--allowedTools", names(granted)]);
    }
    if let Some(test) = task.test.filter(|_| !task.denies(Tool::Shell)) {
        call.push(["--allowedTools", &format!("Bash({test})")]);
    }
    let theirs = std::env::var("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default();
    call.set("ANTHROPIC_CUSTOM_HEADERS", format!("{theirs}\n{TRACE_HEADER}: {}", task.trace_id).trim_start());
    Ok(())
}

fn read(kind: &str, event: &Value) -> Vec<Event> {
    let usage = |usage| {
        tokens(
            usage,
            &["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"],
            &["/output_tokens"],
        )
    };
    match kind {
        "assistant" => {
            let blocks = event["message"]["content"].as_array().into_iter().flatten();
            let events = blocks.filter_map(|block| match block["type"].as_str()? {
                "text" => Some(Event::Message(text(&block["text"]))),
                "tool_use" => Some(tool(&block["name"], &block["input"])),
                _ => None,
            });
            events.chain([Event::Spent(usage(&event["message"]["usage"]))]).collect()
        }
        "result" if event["is_error"] == true => vec![Event::Error(text(&event["result"]))],
        "result" => vec![Event::Total(usage(&event["usage"])), Event::Recovered],
        _ => vec![],
    }
}
