//! A plan that has passed every check: defaults applied, shards expanded. A run stores it as it is.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::scope::{self, Scope};
use super::spelling::closest;
use crate::conflict::Severity;
use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub goal: Option<String>,
    pub base: Option<String>,
    pub into: Option<String>,
    pub setup: Option<String>,
    pub verify: Option<String>,
    /// The agent of members that name none.
    pub agent: Option<Agent>,
    /// Whether that agent is `manual`.
    #[serde(default)]
    pub by_hand: bool,
    /// The files that every brief holds.
    #[serde(serialize_with = "scope::serialize_paths")]
    pub context: Vec<BString>,
    pub fanout: FanoutSettings,
    pub collect: CollectSettings,
    #[serde(default)]
    pub commit: CommitSettings,
    #[serde(deserialize_with = "deserialize_members")]
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FanoutSettings {
    pub mode: Mode,
    pub max_workers: usize,
    pub provider_concurrency: usize,
    pub max_dependency_depth: usize,
    pub context_window: u64,
    pub context_budget_ratio: f64,
    pub timeout: Duration,
    pub checkout: Checkout,
    pub keep: Vec<String>,
    /// Relative to the repository's top. `None` stands for `../REPO.teams`.
    pub worktrees: Option<PathBuf>,
    pub launcher: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CollectSettings {
    pub timeout: Duration,
    pub require_all: bool,
    pub require_diff: bool,
    pub max_retries: u32,
    pub on_conflict: OnConflict,
    pub hold_on: Severity,
    pub outside_scope: Severity,
    pub union: bool,
    pub history: History,
    pub review: Review,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommitSettings {
    pub message: Option<String>,
    pub signoff: bool,
    pub hooks: bool,
}

impl Default for CommitSettings {
    fn default() -> Self {
        Self { message: None, signoff: false, hooks: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub instruction: Option<String>,
    pub scope: Scope,
    /// The plan's context files and then its own. One that a dependency is to write may not exist.
    #[serde(serialize_with = "scope::serialize_paths")]
    pub context: Vec<BString>,
    /// Direct dependencies only, with each split member replaced by its shards.
    pub depends_on: Vec<String>,
    #[serde(rename = "work")]
    pub performer: Performer,
    pub tools: Option<Vec<Tool>>,
    pub test: Option<String>,
    /// For one attempt, already tripled for `test`.
    pub timeout: Option<Duration>,
    pub require_diff: bool,
    pub shard_of: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Performer {
    Run(String),
    Agent(Agent),
    Manual,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Known { program: Program, model: Option<String>, args: Vec<String> },
    Command(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Program {
    Claude,
    Codex,
    Gemini,
    Aider,
    Opencode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Read,
    Edit,
    Shell,
    Web,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Auto,
    InProcess,
    Tmux,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Checkout {
    Full,
    Scope,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnConflict {
    Hold,
    Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum History {
    Merge,
    Squash,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    None,
    Human,
    Agent(Agent),
}

impl Plan {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    /// The members grouped by the length of the longest chain of dependencies below them.
    pub fn waves(&self) -> Vec<Vec<&Member>> {
        let mut waves = Vec::new();
        let mut wave_of: HashMap<&str, usize> = HashMap::new();
        let mut waiting: Vec<&Member> = self.members.iter().collect();
        loop {
            let is_ready = |member: &mut &Member| member.depends_on.iter().all(|name| wave_of.contains_key(&**name));
            let ready: Vec<&Member> = waiting.extract_if(.., is_ready).collect();
            if ready.is_empty() {
                return waves;
            }
            wave_of.extend(ready.iter().map(|member| (member.name.as_str(), waves.len())));
            waves.push(ready);
        }
    }

    /// The tokens that a brief may take.
    pub fn context_budget(&self) -> u64 {
        (self.fanout.context_window as f64 * self.fanout.context_budget_ratio).round() as u64
    }

    /// A member with this plan's defaults.
    pub fn extra_member(&self, name: &str, performer: Performer, instruction: String, scope: Scope) -> Member {
        Member {
            name: name.to_owned(),
            instruction: Some(instruction),
            scope,
            context: self.context.clone(),
            depends_on: Vec::new(),
            timeout: (performer != Performer::Manual).then_some(self.fanout.timeout),
            performer,
            tools: None,
            test: None,
            require_diff: self.collect.require_diff,
            shard_of: None,
        }
    }
}

/// Each shard is stored with only its own files, and learns of its siblings' again here.
fn deserialize_members<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Member>, D::Error> {
    let mut members = Vec::<Member>::deserialize(deserializer)?;
    for shards in members.chunk_by_mut(|one, next| one.shard_of.is_some() && one.shard_of == next.shard_of) {
        scope::link_shards(shards.iter_mut().map(|shard| &mut shard.scope).collect());
    }
    Ok(members)
}

impl Performer {
    /// `manual`, or one of the known agents with its own default model.
    pub fn named(name: &str) -> Result<Self> {
        if name == "manual" {
            return Ok(Self::Manual);
        }
        let program = Program::ALL.into_iter().find(|program| program.name() == name).ok_or_else(|| {
            let names = Program::ALL.map(Program::name).into_iter().chain(["manual"]);
            Error::refused(format!("unknown agent `{name}`")).hint(match closest(name, names.clone()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("use {}, or {{command: \"…\"}} for any other", itertools::join(names, ", ")),
            })
        })?;
        Ok(Self::Agent(program.into()))
    }

    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent(agent) => Some(agent),
            Self::Run(_) | Self::Manual => None,
        }
    }

    /// The line that goes to the shell, if the work is one.
    pub fn shell_line(&self) -> Option<&str> {
        match self {
            Self::Run(line) | Self::Agent(Agent::Command(line)) => Some(line),
            Self::Agent(Agent::Known { .. }) | Self::Manual => None,
        }
    }
}

impl Display for Performer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run(_) => f.write_str("run"),
            Self::Agent(agent) => agent.fmt(f),
            Self::Manual => f.write_str("manual"),
        }
    }
}

impl Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known { program, .. } => f.write_str(program.name()),
            Self::Command(_) => f.write_str("command"),
        }
    }
}

impl From<Program> for Agent {
    fn from(program: Program) -> Self {
        Self::Known { program, model: None, args: Vec::new() }
    }
}

impl Program {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::Aider, Self::Opencode];

    /// Its name in a plan, and on the `PATH`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Aider => "aider",
            Self::Opencode => "opencode",
        }
    }

    /// The tools that it has no way to switch off.
    pub fn fixed_tools(self) -> &'static [Tool] {
        match self {
            Self::Claude | Self::Gemini | Self::Opencode => &[],
            // It reads files by running commands.
            Self::Codex => &[Tool::Read, Tool::Shell],
            Self::Aider => &[Tool::Read],
        }
    }
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Read, Self::Edit, Self::Shell, Self::Web];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Edit => "edit",
            Self::Shell => "shell",
            Self::Web => "web",
        }
    }
}
