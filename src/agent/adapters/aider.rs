//! Aider. It prints prose rather than events, and exits 0 after an error from the model's server.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use super::{Adapter, Event, TRACE_HEADER, write_settings};
use crate::agent::Tokens;
use crate::agent::call::{Call, Task};
use crate::error::Result;
use crate::plan::Tool;

pub(super) const ADAPTER: Adapter = Adapter { prepare, read };

/// It sends the whole of each file that it is given. With more, it picks from its map of the repository.
const MAX_FILES: usize = 50;

/// Our settings would replace the user's, so theirs win. No option moves its cache out of the worktree.
const WRAPPER: &str = r#"
grep -qs -e aider/extra_params -e '^model-settings-file' .aider.*.yml ~/.aider.*.yml ||
    export AIDER_MODEL_SETTINGS_FILE="${AIDER_MODEL_SETTINGS_FILE:-$1}"
shift
[ -n "$(ls -d .aider.tags.cache.v* 2>/dev/null)" ] || trap 'rm -rf .aider.tags.cache.v*' EXIT
trap 'exit 143' TERM
aider "$@"
"#;

const OPTIONS: &str = "--yes-always --no-auto-commits --no-dirty-commits --no-gitignore --no-pretty --no-stream \
    --no-fancy-input --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls \
    --no-suggest-shell-commands";

fn prepare(call: &mut Call, task: &Task) -> Result<()> {
    let settings =
        json!([{"name": "aider/extra_params", "extra_params": {"extra_headers": {TRACE_HEADER: task.trace_id}}}]);
    (call.program, call.stdin) = ("sh".into(), None);
    call.push(["-c", WRAPPER, "aider"]);
    call.push([write_settings(task, "model-settings.yml", &settings.to_string())?]);
    call.push(OPTIONS.split(' '));
    call.push(["--message-file".into(), task.brief.to_owned()]);
    call.push(["--chat-history-file".into(), task.scratch.join("chat.md")]);
    call.push(["--input-history-file".into(), task.scratch.join("input")]);
    if task.denies(Tool::Edit) {
        call.push(["--chat-mode", "ask"]);
    }
    if task.denies(Tool::Shell) {
        call.push(["--no-auto-lint", "--no-auto-test"]);
    } else if let Some(test) = task.test {
        call.push(["--auto-test", &format!("--test-cmd={test}")]);
    }
    if task.files.len() <= MAX_FILES {
        call.push(task.files.iter().map(|file| OsStr::from_bytes(&[b"--file=", file.as_slice()].concat()).to_owned()));
    }
    // It would open every address in an error message, wrap its lines, and write an identity into the shared config.
    call.set("BROWSER", "true");
    call.set("COLUMNS", "100000");
    call.set("PYTHONUNBUFFERED", "1");
    let inherited: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    for (at, (key, value)) in (inherited..).zip([("user.name", "aider"), ("user.email", "aider@localhost")]) {
        call.set(&format!("GIT_CONFIG_KEY_{at}"), key);
        call.set(&format!("GIT_CONFIG_VALUE_{at}"), value);
    }
    call.set("GIT_CONFIG_COUNT", (inherited + 2).to_string());
    Ok(())
}

fn read(line: &str) -> Vec<Event> {
    const OWN_LINES: &str = "Aider v|Model: |Main model: |Weak model: |Editor model: |Git repo: |Repo-map: |Cost: |\
        Warning: |The API provider|Retrying in |Initial repo scan|Scanning repo|Analytics |Terminated";
    let line = line.trim_end();
    let is_exception = line
        .strip_prefix("litellm.")
        .and_then(|rest| rest.split_once(':'))
        .is_some_and(|(name, _)| !name.contains(' '));
    if is_exception || line.starts_with("No LLM model was specified") || line.starts_with("The LLM did not conform") {
        vec![Event::Error(line.to_owned())]
    } else if let Some(counts) = line.strip_prefix("Tokens: ") {
        vec![
            Event::Spent(Tokens { input: count(counts, " sent"), output: count(counts, " received") }),
            Event::Recovered,
        ]
    } else if let Some(file) = line.strip_prefix("Applied edit to ") {
        vec![Event::Applied(file.to_owned())]
    } else if OWN_LINES.split('|').any(|start| line.starts_with(start)) || line.ends_with(" to the chat.") {
        vec![Event::Plain(line.to_owned())]
    } else {
        vec![Event::Fragment(format!("{line}\n"))]
    }
}

/// Reads the `1.2k` of `1.2k sent, 34 received`.
fn count(counts: &str, label: &str) -> u64 {
    let word = counts.split_once(label).and_then(|(before, _)| before.rsplit(' ').next()).unwrap_or_default();
    word.replace('k', "e3").parse::<f64>().map_or(0, |count| count.round() as u64)
}
