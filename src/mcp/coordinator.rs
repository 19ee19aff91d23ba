//! The teams of one session, and each tool as a call to what the command line calls.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::requests::{Check, Collect, Create, Delete, Fanout, NumberOrText, Retry, Status};
use crate::collect::{self, PlanState, Quiet};
use crate::conflict::check;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::plan::{self, Draft, Settings, parse_duration};
use crate::query::RunStatus;
use crate::store::{Phase, Run};
use crate::{fanout, report, review};

/// Below the minute after which many clients give a call up.
const DEFAULT_WAIT: Duration = Duration::from_secs(50);

/// A team lasts as long as the session. Its runs are stored like any other, and outlive it.
#[derive(Default)]
pub struct Coordinator(Mutex<IndexMap<String, Team>>);

#[derive(Clone)]
struct Team {
    settings: Settings,
    runs: Vec<String>,
}

impl Coordinator {
    pub fn create(&self, repo: &Repo, request: Create) -> Result<Value> {
        let path = plan::find_default(repo);
        let mut settings =
            if path.exists() { Settings::of(&Draft::open("teams.yaml", &path)?)? } else { Settings::default() };
        json!(request).as_object().into_iter().flatten().for_each(|(key, value)| settings.set(key, value.clone()));
        let plan = settings.check(repo)?.plan;
        let (base, into) = fanout::destination(repo, &plan)?;

        let mut teams = self.teams();
        let unused = || (1..).map(|number| format!("team-{number}")).find(|name| !teams.contains_key(name));
        let name = request.team.or_else(unused).unwrap_or_default();
        if teams.contains_key(&name) {
            return Err(Error::refused(format!("the team {name} exists already")).hint("end it with team_delete"));
        }
        teams.insert(name.clone(), Team { settings, runs: Vec::new() });
        let agent = plan.agent.map(|agent| agent.to_string());
        Ok(
            json!({"team": name, "base": base, "into": into, "agent": agent, "setup": plan.setup, "verify": plan.verify}),
        )
    }

    pub fn fanout(&self, repo: &Repo, request: Fanout) -> Result<Value> {
        let (name, team) = self.team(request.team.as_deref())?;
        let loaded = team.settings.with_members(repo, json!(request.tasks))?.1.with_agents_installed()?;
        let fanout::Launched { run, warnings } = fanout::start(repo, loaded, fanout::Options::default())?;
        self.teams().entry(name).and_modify(|team| team.runs.push(run.id.clone()));
        let mut document = report::to_value(&RunStatus::of(repo, &run, &run.initial_state())?);
        document["warnings"] = warnings.into();
        Ok(document)
    }

    pub fn status(&self, repo: &Repo, request: Status) -> Result<Value> {
        let run = self.run(repo, request.team, request.run_id, &[])?;
        Ok(report::to_value(&RunStatus::live(repo, &run, &fanout::refresh(repo, &run)?)?))
    }

    pub fn collect(&self, repo: &Repo, request: Collect) -> Result<Value> {
        let Collect { message_ids: members, timeout, require_all, no_land, accept, team, run_id } = request;
        let run = self.run(repo, team, run_id, &members)?;
        let timeout = match timeout {
            Some(NumberOrText::Number(seconds)) => parse_duration(&seconds.to_string()),
            Some(NumberOrText::Text(text)) => parse_duration(&text),
            None => Ok(run.plan.collect.timeout.min(DEFAULT_WAIT)),
        };
        let options =
            collect::Options { members, timeout: Some(timeout.map_err(Error::refused)?), require_all, no_land, accept };
        let state = collect::collect(repo, &run, &options, &mut Quiet)?;
        let finished = state.select(&options.members)?.into_iter().filter(|member| member.phase() == Phase::Succeeded);
        let digests: Vec<_> = finished.map(|member| review::digest(repo, member)).try_collect()?;
        let mut document = report::to_value(&RunStatus::of(repo, &run, &state)?);
        document["digests"] = json!(digests);
        Ok(document)
    }

    pub fn check(&self, repo: &Repo, request: Check) -> Result<Value> {
        let check =
            check::run(repo, &check::Options { target: request.base, branches: request.branches, union: false })?;
        Ok(report::to_value(&check))
    }

    pub fn retry(&self, repo: &Repo, request: Retry) -> Result<Value> {
        let run = self.run(repo, request.team, request.run_id, &request.message_ids)?;
        let state = collect::retry(repo, &run, &request.message_ids, PlanState::Unchanged, &mut Quiet)?;
        Ok(report::to_value(&RunStatus::of(repo, &run, &state)?))
    }

    /// Unlike the other tools it has no fallback to the newest run, which may be someone else's.
    pub fn delete(&self, repo: &Repo, request: Delete) -> Result<Value> {
        let (team, runs) = match request.run_id {
            Some(id) => (None, vec![id]),
            None => self.team(request.team.as_deref()).map(|(name, team)| (Some(name), team.runs))?,
        };
        let clean = |id: &String| collect::clean(repo, &Run::find(repo, Some(id))?, request.force);
        let cleaned: Vec<_> = runs.iter().map(clean).try_collect()?;
        self.teams().retain(|name, _| Some(name) != team.as_ref());
        Ok(json!({"team": team, "runs": cleaned}))
    }

    fn teams(&self) -> MutexGuard<'_, IndexMap<String, Team>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn team(&self, name: Option<&str>) -> Result<(String, Team)> {
        let teams = self.teams();
        let found = name.map_or(teams.last(), |name| teams.get_key_value(name));
        found.map(|(name, team)| (name.clone(), team.clone())).ok_or_else(|| {
            Error::refused(format!("this session has no team {}", name.unwrap_or("yet")))
                .hint("make one with team_create; a run of an earlier session is named by run_id")
        })
    }

    /// With nothing to go by, the repository's newest run.
    fn run(&self, repo: &Repo, team: Option<String>, id: Option<String>, messages: &[String]) -> Result<Run> {
        if id.is_none()
            && let Some(message) = messages.first()
            && let Some(run) = Run::all(repo)?.rfind(|run| run.message_ids.contains(message))
        {
            return Ok(run);
        }
        if id.is_some() || (team.is_none() && self.teams().is_empty()) {
            return Run::find(repo, id.as_deref());
        }
        let (name, team) = self.team(team.as_deref())?;
        let none_yet = || Error::refused(format!("the team {name} has no tasks yet")).hint("call team_fanout first");
        Run::find(repo, Some(team.runs.last().ok_or_else(none_yet)?))
    }
}
