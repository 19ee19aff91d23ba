//! A plan as it is written. The comments on the fields are what editors show, through the JSON Schema.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::model::{Checkout, History, Mode, OnConflict};
use super::values::{At, Count, Flag, List, OrAuto, Positive, Share, TextOr, TimeLimit, Wait};
use crate::conflict::Severity;

pub(super) type Text = Option<At<String>>;
pub(super) type AgentChoice = At<TextOr<AgentEntry>>;

/// Who does what in a run of `git teams`, and what must hold before it lands.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "git teams plan", extend("patternProperties" = {"^x-": {}}, "required" = ["members"]))]
pub(super) struct Document {
    /// Shown to every member and used in commit messages.
    pub goal: Text,
    /// The branch to start from and land on; with `into`, any revision. Default: the branch that is checked out.
    pub base: Text,
    /// Land on this branch instead, made from the base if need be.
    pub into: Text,
    /// For members with no `run`: claude, codex, gemini, aider, opencode or manual.
    pub agent: Option<AgentChoice>,
    /// A shell line, run in each worktree before its member, and before `verify`.
    pub setup: Text,
    /// A shell line that must pass on the merged tree before it lands.
    pub verify: Text,
    /// Files whose text goes into every member's brief.
    pub context: Option<List>,
    /// How members are started.
    pub fanout: Option<FanoutSection>,
    /// How their work is judged and landed.
    pub collect: Option<CollectSection>,
    /// The commits that are made for them.
    pub commit: Option<CommitSection>,
    /// Where two conflict, the later one is held.
    pub members: Option<Vec<At<MemberEntry>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FanoutSection {
    /// Default: auto, which is tmux if it is installed and standard error is a terminal.
    pub mode: Option<Mode>,
    /// Members at work at once. Default: 4.
    pub max_workers: Option<OrAuto>,
    /// Requests that the model's provider takes at once, for `max_workers: auto`. Default: 10.
    pub provider_concurrency: Option<Positive>,
    /// Members in the longest chain of dependencies. Default: 3.
    pub max_dependency_depth: Option<Positive>,
    /// The model's window, in tokens. Default: 128000.
    pub context_window: Option<Positive>,
    /// The share of the window that a brief with its context must fit. Default: 0.2.
    pub context_budget_ratio: Option<Share>,
    /// For one attempt; tripled for a member that has `test`. Default: 30m.
    pub timeout: Option<TimeLimit>,
    /// With scope, only a member's scope and context are on disk. Default: full.
    pub checkout: Option<Checkout>,
    /// Ignored paths, such as target/, that may pass to a checkout's next member.
    pub keep: Option<List>,
    /// The folder that holds RUN/MEMBER. Default: ../REPO.teams.
    pub worktrees: Text,
    /// A command that starts a member elsewhere, such as `srun -n1`.
    pub launcher: Option<List>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CollectSection {
    /// How long `collect` waits; members go on working after it. Default: 300s.
    pub timeout: Option<Wait>,
    /// Land everything or nothing. Default: false.
    pub require_all: Option<Flag>,
    /// A member that changed nothing has failed. Default: true.
    pub require_diff: Option<Flag>,
    /// Further attempts after a non-zero exit, a timeout or a failed `test`. Default: 2.
    pub max_retries: Option<Count>,
    /// With retry, a held member gets its findings and starts again. Default: hold.
    pub on_conflict: Option<OnConflict>,
    /// The mildest finding that holds a member. Default: warning.
    pub hold_on: Option<Severity>,
    /// What a change outside a member's scope is. Default: error.
    pub outside_scope: Option<OutsideScope>,
    /// Keep both sides where each only added imports or whole definitions. Default: false.
    pub union: Option<Flag>,
    /// One merge for each member, its commits kept, or one commit. Default: merge.
    pub history: Option<History>,
    /// Who sees the digests and may veto the landing: none, human or an agent. Default: none.
    pub review: Option<AgentChoice>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CommitSection {
    /// May hold {member}, {goal} and {summary}. Default: the subject of the member's one commit, or else the goal.
    pub message: Text,
    /// Add Signed-off-by. Default: false.
    pub signoff: Option<Flag>,
    /// With false, the pre-commit and commit-msg hooks are skipped. Default: true.
    pub hooks: Option<Flag>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum OutsideScope {
    Error,
    Note,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a member such as {name: api, run: …}")]
#[schemars(extend("required" = ["name"]))]
pub(super) struct MemberEntry {
    /// Letters, digits, `.`, `_` and `-`.
    pub name: Text,
    /// The member's task.
    pub instruction: Text,
    /// Files, folders and globs that it may change, from the repository's top; `!` excludes. Default: everything.
    pub scope: Option<List>,
    /// Files whose text goes into its brief.
    pub context: Option<List>,
    /// It starts when these members are done, from their merged work.
    pub depends_on: Option<List>,
    /// Instead of the plan's agent.
    pub agent: Option<AgentChoice>,
    /// A shell line, instead of an agent. `{files}` stands for the scope's files.
    pub run: Text,
    /// What the agent may use, of read, edit, shell and web.
    pub tools: Option<List>,
    /// A shell line, run in the worktree when the member finishes.
    pub test: Text,
    /// Instead of `fanout.timeout`.
    pub timeout: Option<At<TimeLimit>>,
    /// Instead of `collect.require_diff`.
    pub require_diff: Option<Flag>,
    /// Divide the scope among this many shards; auto makes as many as the context budget needs.
    pub split: Option<At<OrAuto>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an agent's name, {name: …} or {command: …}")]
pub(super) struct AgentEntry {
    /// claude, codex, gemini, aider or opencode.
    pub name: Text,
    /// The model, as the agent spells it.
    pub model: Text,
    /// More arguments for the agent.
    pub args: Option<List>,
    /// A shell line that starts any other agent. Its brief is in the file `$GIT_TEAMS_BRIEF`.
    pub command: Text,
}

/// A document without `$schema` and its top-level `x-` keys, which are there to hold anchors.
pub(super) struct WithoutExtensions<T>(pub T);

impl<'de> Deserialize<'de> for WithoutExtensions<Document> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(WithoutExtensions(())).map(Self)
    }
}

impl<'de> Visitor<'de> for WithoutExtensions<()> {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("keys such as `members:`")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Document, A::Error> {
        Document::deserialize(MapAccessDeserializer::new(WithoutExtensions(entries)))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for WithoutExtensions<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.0.next_key::<String>()? {
            if !key.starts_with("x-") && key != "$schema" {
                return seed.deserialize(key.into_deserializer()).map(Some);
            }
            self.0.next_value::<IgnoredAny>()?;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.0.next_value_seed(seed)
    }
}
