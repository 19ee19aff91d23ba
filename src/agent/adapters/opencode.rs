//! OpenCode. Its exit code does not tell success; its events do.

use serde_json::{Map, Value, json};

use super::{Adapter, Event, TRACE_HEADER, json_line, text, tokens, tool, write_settings};
use crate::agent::call::{Call, Task};
use crate::error::{Context, Result};
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter = Adapter { prepare, read: |line| json_line(line, read) };

/// Settings that it merges over the user's and the project's.
const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
const AGENT: &str = "git-teams";

fn names(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Read => &["read", "glob", "grep", "list"],
        Tool::Edit => &["edit"],
        Tool::Shell => &["bash"],
        Tool::Web => &["webfetch", "websearch"],
    }
}

fn prepare(call: &mut Call, task: &Task) -> Result<()> {
    // With no title, it asks the model for one.
    call.push(["run", "--format", "json", "--title", AGENT]);
    let theirs = std::env::var(SETTINGS).map_or(Ok(Map::new()), |text| serde_json::from_str(&text));
    let mut settings = theirs.context(format_args!("{SETTINGS} is not a JSON object"))?;

    // Only a plugin can add a header whatever the provider is.
    let hook = format!("async (_, request) => {{ request.headers['{TRACE_HEADER}'] = '{}' }}", task.trace_id);
    let plugin =
        write_settings(task, "trace.js", &format!("export const Trace = async () => ({{ 'chat.headers': {hook} }})"))?;
    let mut plugins = settings.remove("plugin").and_then(|list| list.as_array().cloned()).unwrap_or_default();
    plugins.push(plugin.to_string_lossy().into());
    settings.insert("plugin".into(), plugins.into());

    // An agent's own permissions outrank all others, and the last rule that matches wins.
    let mut permission = Map::new();
    if task.tools.is_some() {
        permission.insert("*".into(), "deny".into());
        for name in Tool::ALL.into_iter().filter(|tool| task.grants(*tool)).flat_map(names) {
            let rule = if *name == "read" {
                json!({"*": "allow", "*.env": "deny", "*.env.*": "deny"})
            } else {
                "allow".into()
            };
            permission.insert((*name).into(), rule);
        }
        call.push(["--agent", AGENT]);
    }
    permission
        .insert("external_directory".into(), json!({ task.result_folder().join("*").to_string_lossy(): "allow" }));
    if let Some(agents) = settings.entry("agent").or_insert(json!({})).as_object_mut() {
        let name = if task.tools.is_some() { AGENT } else { "build" };
        agents.entry(name).or_insert(json!({"mode": "primary", "permission": permission}));
    }
    call.set(SETTINGS, Value::from(settings).to_string());
    // It would trust this variable over its real folder.
    call.env_remove.push("PWD");
    Ok(())
}

fn read(kind: &str, event: &Value) -> Vec<Event> {
    let part = &event["part"];
    match kind {
        "text" => vec![Event::Message(text(&part["text"]))],
        "tool_use" => vec![tool(&part["tool"], &part["state"]["input"])],
        "step_finish" => {
            vec![Event::Spent(tokens(
                &part["tokens"],
                &["/input", "/cache/read", "/cache/write"],
                &["/output", "/reasoning"],
            ))]
        }
        "error" => {
            let (name, data) = (text(&event["error"]["name"]), &event["error"]["data"]);
            let status = data["statusCode"].as_u64().map(|status| format!(" {status}")).unwrap_or_default();
            vec![Event::Error(format!("{name}{status}: {}", text(&data["message"])))]
        }
        _ => vec![],
    }
}
