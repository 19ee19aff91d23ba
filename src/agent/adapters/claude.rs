//! Claude Code.

use serde_json::Value;

use super::{Adapter, Event, json_line, text, tokens, tool, with_trace_header};
use crate::agent::call::{Call, Task};
use crate::error::Result;
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter = Adapter { prepare, read: |line| json_line(line, read) };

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
    if let Some(test) = task.runnable_test() {
        call.push(["--allowedTools", &format!("Bash({test})")]);
    }
    call.set("ANTHROPIC_CUSTOM_HEADERS", with_trace_header("ANTHROPIC_CUSTOM_HEADERS", "\n", task));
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
            events.chain([Event::SpentOn(text(&event["message"]["id"]), usage(&event["message"]["usage"]))]).collect()
        }
        // The first tries may only be renewing a token.
        "system" if event["subtype"] == "api_retry" && event["attempt"].as_u64() >= Some(3) => {
            vec![Event::Error(format!("{} {}", event["error_status"], text(&event["error"])))]
        }
        "result" => {
            let cause =
                [&event["result"], &event["errors"][0], &event["subtype"]].into_iter().find(|it| it.is_string());
            let end = if event["is_error"] == true {
                Event::Error(cause.map(text).unwrap_or_default())
            } else {
                Event::Recovered
            };
            let summary = event["result"].as_str().map(|text| Event::Summary(text.to_owned()));
            [Event::Total(usage(&event["usage"])), end].into_iter().chain(summary).collect()
        }
        _ => vec![],
    }
}
