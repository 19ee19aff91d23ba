//! What a planner spent, kept beside the runs, since it comes before the run that it leads to.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::Tokens;
use crate::error::{Context, Result};
use crate::git::Repo;
use crate::private;
use crate::store::{Run, random_id};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Planning {
    pub goal: String,
    /// The first run with this goal carries it on.
    pub trace_id: String,
    pub started: Timestamp,
    pub finished: Timestamp,
    pub tokens: Tokens,
}

impl Planning {
    pub fn begin(goal: &str) -> Self {
        let now = Timestamp::now();
        Self {
            goal: goal.trim().to_owned(),
            trace_id: random_id(16),
            started: now,
            finished: now,
            tokens: Tokens::default(),
        }
    }

    pub fn finish(mut self, repo: &Repo) -> Result<()> {
        self.finished = Timestamp::now();
        private::create_dir(&repo.state_dir())?;
        let line = serde_json::to_string(&self).context("cannot record the planning")? + "\n";
        private::create_file(&path(repo))?.write_all(line.as_bytes()).context("cannot record the planning")
    }

    /// Oldest first.
    pub fn all(repo: &Repo) -> Vec<Self> {
        let text = fs::read_to_string(path(repo)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The trace id for a new run: that of the planning of its goal, unless a run has taken it.
    pub fn trace_id_for(repo: &Repo, goal: Option<&str>) -> String {
        let is_free = |id: &String| Run::all(repo).is_ok_and(|mut runs| runs.all(|run| run.trace_id != *id));
        let planning = Self::all(repo).into_iter().rfind(|planning| Some(planning.goal.as_str()) == goal);
        planning.map(|planning| planning.trace_id).filter(is_free).unwrap_or_else(|| random_id(16))
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("planning.jsonl")
}
