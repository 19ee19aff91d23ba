//! A plan without its members, for those who supply them as data: the planner and a coordinating agent.

use serde_json::{Map, Value, json};

use super::{Draft, Loaded};
use crate::error::{Context, Result};
use crate::git::Repo;

#[derive(Debug, Clone, Default)]
pub struct Settings(Map<String, Value>);

impl Settings {
    /// All but the draft's goal and members.
    pub fn of(draft: &Draft) -> Result<Self> {
        let mut keys = draft.as_data()?;
        keys.retain(|key, value| !matches!(key.as_str(), "goal" | "members") && !value.is_null());
        Ok(Self(keys))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// A null changes nothing, and a section is merged key by key.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match (self.0.get_mut(key), value.into()) {
            (_, Value::Null) => {}
            (Some(Value::Object(section)), Value::Object(keys)) if key != "agent" => section.extend(keys),
            (_, value) if key == "goal" => drop(self.0.shift_insert(0, key.to_owned(), value)),
            (_, value) => drop(self.0.insert(key.to_owned(), value)),
        }
    }

    /// Checks the settings alone, by giving them a member that cannot be wrong.
    pub fn check(&self, repo: &Repo) -> Result<Loaded> {
        Ok(self.with_members(repo, json!([{"name": "nobody", "run": "true"}]))?.1)
    }

    /// The whole plan as YAML, and checked.
    pub fn with_members(&self, repo: &Repo, members: Value) -> Result<(String, Loaded)> {
        let mut plan = self.0.clone();
        plan.insert("members".into(), members);
        let text = serde_saphyr::to_string(&plan).context("cannot write the plan")?;
        let loaded = Loaded::check(repo, &Draft::read("", text.as_bytes())?)?;
        Ok((text, loaded))
    }
}
