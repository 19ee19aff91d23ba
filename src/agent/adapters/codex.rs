//! Codex. It has no list of allowed tools, so its sandbox does the enforcing.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::Value;

use super::{Adapter, Event, TRACE_HEADER, json_line, text, tokens, tool};
use crate::agent::call::{Call, Task};
use crate::error::Result;
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter = Adapter { prepare, read: |line| json_line(line, read) };

fn prepare(call: &mut Call, task: &Task) -> Result<()> {
    call.push(["exec", "--json"]);
    if task.denies(Tool::Edit) {
        call.push(["--sandbox", "read-only", "--skip-git-repo-check"]);
    } else {
        call.push(["--sandbox", "workspace-write", "--add-dir"]);
        call.push([task.result_folder()]);
    }
    let config = user_config().unwrap_or_default();
    let names_in =
        |table: &str| config.get(table).and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::keys);
    let mut set = |setting: &str| call.push(["-c", setting]);
    // Nobody is there to let a command out of the sandbox.
    set("approval_policy=\"never\"");
    if task.tools.is_some() {
        set(&format!("sandbox_workspace_write.network_access={}", task.grants(Tool::Web)));
        names_in("mcp_servers").for_each(|server| set(&format!("mcp_servers.{server}.enabled=false")));
        for feature in ["apps", "plugins", "browser_use", "computer_use"] {
            set(&format!("features.{feature}=false"));
        }
    }
    if task.denies(Tool::Web) {
        set("web_search=\"disabled\"");
    }
    // Its built-in providers take no headers.
    for provider in names_in("model_providers") {
        set(&format!("model_providers.{provider}.http_headers.{TRACE_HEADER}=\"{}\"", task.trace_id));
    }
    call.push(["-"]);
    Ok(())
}

fn user_config() -> Option<toml::Table> {
    let home =
        std::env::var_os("CODEX_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".codex")))?;
    std::fs::read_to_string(home.join("config.toml")).ok()?.parse().ok()
}

fn read(kind: &str, event: &Value) -> Vec<Event> {
    let item = &event["item"];
    match (kind, item["type"].as_str().unwrap_or_default()) {
        ("item.completed", "agent_message") => vec![Event::Message(text(&item["text"]))],
        ("item.started", "command_execution") => vec![tool(&"shell".into(), item)],
        ("item.started", "mcp_tool_call") => vec![tool(&item["tool"], &item["arguments"])],
        ("item.completed", "web_search") => vec![tool(&item["type"], item)],
        ("item.completed", "file_change") => {
            item["changes"].as_array().into_iter().flatten().map(|change| tool(&"edit".into(), change)).collect_vec()
        }
        ("item.completed", "error") => vec![Event::Plain(text(&item["message"]))],
        ("error", _) => vec![Event::Plain(text(&event["message"]))],
        ("turn.failed", _) => vec![Event::Error(text(&event["error"]["message"]))],
        ("turn.completed", _) => vec![Event::Spent(tokens(&event["usage"], &["/input_tokens"], &["/output_tokens"]))],
        _ => vec![],
    }
}
