//! Gemini CLI. Its tools are limited with a policy file.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Adapter, Event, json_line, text, tokens, tool, with_trace_header, write_settings};
use crate::agent::call::{Call, Task};
use crate::error::{Context, Result};
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter = Adapter { prepare, read: read_line };

fn names(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Read => &["read_file", "read_many_files", "list_directory", "glob", "grep_search"],
        Tool::Edit => &["write_file", "replace"],
        Tool::Shell => &["run_shell_command"],
        Tool::Web => &["web_fetch", "google_web_search"],
    }
}

fn prepare(call: &mut Call, task: &Task) -> Result<()> {
    // The prompt is added to what it reads from standard input.
    call.push(["-p", "Begin.", "--approval-mode", "auto_edit", "--skip-trust", "-o", "stream-json"]);
    call.push(["--include-directories".as_ref(), task.result_folder().as_os_str()]);
    call.set("GEMINI_CLI_CUSTOM_HEADERS", with_trace_header("GEMINI_CLI_CUSTOM_HEADERS", ",", task));
    let rules = rules(task);
    if !rules.is_empty() {
        let policy = toml::to_string(&json!({ "rule": rules })).context("cannot write gemini's policy")?;
        let ours = write_settings(task, "policy.toml", &policy)?;
        // `--policy` replaces the user's own policies unless they are named too.
        let home = std::env::var_os("GEMINI_CLI_HOME").map(PathBuf::from).or_else(std::env::home_dir);
        let theirs = home.map(|home| home.join(".gemini/policies")).filter(|folder| folder.is_dir());
        [ours].into_iter().chain(theirs).for_each(|path| call.push(["--policy".into(), path]));
    }
    Ok(())
}

/// Denials outrank every rule of the user's, and approvals none.
fn rules(task: &Task) -> Vec<Value> {
    let mut rules = Vec::new();
    if task.tools.is_some() {
        let denied = Tool::ALL.into_iter().filter(|tool| task.denies(*tool)).flat_map(names);
        let denied: Vec<_> = denied.chain(&["mcp_*", "discovered_tool_*", "enter_plan_mode"]).collect();
        rules.push(json!({"toolName": denied, "decision": "deny", "priority": 999}));
    }
    let mut shell = json!({
        "toolName": "run_shell_command", "decision": "allow", "priority": 0,
        "allowRedirection": true, "allowCommandSubstitution": task.grants(Tool::Shell),
    });
    if task.grants(Tool::Shell) {
        rules.push(shell);
    } else if let Some(test) = task.runnable_test() {
        shell["commandPrefix"] = test.into();
        rules.push(shell);
    }
    rules
}

fn read_line(line: &str) -> Vec<Event> {
    // Only this line of a printed exception tells the server's status.
    match line.strip_prefix("  status: ") {
        Some(status) => vec![Event::Error(format!("the server answered {status}"))],
        None if line.starts_with("    at ") || line == "}" => vec![],
        None => json_line(line, read),
    }
}

fn read(kind: &str, event: &Value) -> Vec<Event> {
    match kind {
        "message" if event["role"] == "assistant" => vec![Event::Fragment(text(&event["content"]))],
        "tool_use" => vec![tool(&event["tool_name"], &event["parameters"])],
        "error" => vec![Event::Plain(text(&event["message"]))],
        "result" => vec![
            Event::Total(tokens(&event["stats"], &["/input_tokens"], &["/output_tokens"])),
            if event["status"] == "success" {
                Event::Recovered
            } else {
                Event::Error(text(&event["error"]["message"]))
            },
        ],
        _ => vec![],
    }
}
