//! The tools' arguments. The comments are what the coordinating agent reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A list, or one string for a list of one.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Strings {
    One(String),
    Many(Vec<String>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum AgentChoice {
    Name(String),
    Keys(Map<String, Value>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum NumberOrText {
    Number(serde_json::Number),
    Text(String),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    /// What later calls name it by. Default: team-1, team-2 and so on.
    #[serde(skip_serializing)]
    pub team: Option<String>,
    /// Shown to every member and used in commit messages.
    goal: Option<String>,
    /// The branch to start from and land on. Default: the one that is checked out.
    base: Option<String>,
    /// Land on this branch instead, made from the base if need be.
    into: Option<String>,
    /// For tasks with no `run`: claude, codex, gemini, aider, opencode, {"name", "model", "args"} or {"command"}.
    agent: Option<AgentChoice>,
    /// A shell line, run in each worktree first.
    setup: Option<String>,
    /// A shell line that must pass on the merged tree before it lands.
    verify: Option<String>,
    /// Committed files whose text goes into every member's brief.
    context: Option<Strings>,
    /// The keys of a plan's `fanout`, such as max_workers and timeout.
    fanout: Option<Map<String, Value>>,
    /// The keys of a plan's `collect`, such as max_retries, on_conflict and history.
    collect: Option<Map<String, Value>>,
    /// The keys of a plan's `commit`: message, signoff and hooks.
    commit: Option<Map<String, Value>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fanout {
    /// Default: the team that was created last.
    pub team: Option<String>,
    /// Where two conflict, the later one is held.
    pub tasks: Vec<Task>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Task {
    /// The member's name: letters, digits, `.`, `_` and `-`.
    #[serde(rename(serialize = "name"))]
    member: String,
    /// All that it needs to know of its task. It sees no other task.
    instruction: Option<String>,
    /// Files, folders and globs that it may change; `!` excludes. Default: everything.
    scope: Option<Strings>,
    /// Committed files whose text goes into its brief.
    context: Option<Strings>,
    /// It starts when these members are done, from their merged work.
    depends_on: Option<Strings>,
    /// Instead of the team's agent.
    agent: Option<AgentChoice>,
    /// A shell line instead of an agent. `{files}` stands for the scope's files.
    run: Option<String>,
    /// What the agent may use, of read, edit, shell and web.
    tools: Option<Strings>,
    /// A shell line that must pass in its worktree.
    test: Option<String>,
    /// For one attempt, such as 10m.
    timeout: Option<NumberOrText>,
    /// Whether changing nothing is a failure. Default: true.
    require_diff: Option<bool>,
    /// Share the scope's files among this many members, or "auto".
    split: Option<NumberOrText>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Its newest run. Default: the team that was created last.
    pub team: Option<String>,
    /// Any run, instead of a team's.
    pub run_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Collect {
    /// Message ids or members' names, of one fanout. Default: all of them.
    #[serde(default)]
    pub message_ids: Vec<String>,
    /// How long to wait, in seconds or as 10m. Members go on working after it. Default: 50, or the team's if that is less.
    pub timeout: Option<NumberOrText>,
    /// Land everything or nothing.
    #[serde(default)]
    pub require_all: bool,
    /// Check and verify, but leave the result on its branch. A later call lands it.
    #[serde(default)]
    pub no_land: bool,
    /// Ids of findings to overrule, on the record.
    #[serde(default)]
    pub accept: Vec<String>,
    /// Its newest run. Default: the run of the message ids, or the team that was created last.
    pub team: Option<String>,
    /// Any run, instead of a team's.
    pub run_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Revisions to merge, in order. Default: every worktree, with its uncommitted edits.
    #[serde(default)]
    pub branches: Vec<String>,
    /// What to merge them into. Default: origin/HEAD, then main, then master.
    pub base: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retry {
    /// Message ids or members' names. Default: every member that failed or is held.
    #[serde(default)]
    pub message_ids: Vec<String>,
    /// Its newest run. Default: the run of the message ids, or the team that was created last.
    pub team: Option<String>,
    /// Any run, instead of a team's.
    pub run_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    /// Default: the team that was created last.
    pub team: Option<String>,
    /// End this one run, instead of a team.
    pub run_id: Option<String>,
    /// Also delete work that has not landed.
    #[serde(default)]
    pub force: bool,
}
