//! Has an agent write a plan's members. The settings, and so every shell line, come from the user or from `init`.

mod map;
mod record;

pub use record::Planning;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::plan::{self, Agent, Draft, Loaded, Performer, Project, Settings, Starter};
use crate::process::{self, Question};

const PROMPT: &str = include_str!("prompt.md");
const MEMBER_KEYS: [&str; 6] = ["name", "instruction", "scope", "context", "depends_on", "split"];

pub struct Request<'a> {
    pub goal: &'a str,
    /// Defaults to teams.yaml at the repository's top.
    pub path: Option<&'a Path>,
    pub agent: Option<&'a str>,
    pub force: bool,
}

pub enum Planned {
    Written(PathBuf),
    /// Why the task should not be fanned out.
    Serial(String),
}

enum Answer {
    /// Checked, and as YAML.
    Plan(String),
    Serial(String),
}

struct Planner<'a> {
    repo: &'a Repo,
    settings: &'a Settings,
    /// The settings, checked.
    checked: &'a Loaded,
    agent: &'a Agent,
    record: Planning,
    show: fn(&str),
}

/// `show` is given lines of progress.
pub fn write_plan(repo: &Repo, request: &Request, show: fn(&str)) -> Result<Planned> {
    let path = request.path.map_or_else(|| plan::default_path(repo), Path::to_owned);
    let settings = settings(repo, &path, request)?;
    let checked = settings.check(repo)?;
    let agent = checked.plan.agent.as_ref().ok_or_else(|| {
        Error::refused("there is no agent to plan with").hint("install claude, codex, gemini, aider or opencode")
    })?;
    agent.require_installed()?;
    let mut planner =
        Planner { repo, settings: &settings, checked: &checked, agent, record: Planning::begin(request.goal), show };
    let answer = planner.converse();
    planner.record.finish(repo)?;
    match answer? {
        Answer::Serial(why) => Ok(Planned::Serial(why)),
        Answer::Plan(text) => {
            let text = plan::link_schema(repo, &path)? + &text;
            fs::write(&path, text).context(format_args!("cannot write {}", path.display()))?;
            Ok(Planned::Written(path))
        }
    }
}

/// Those of the file, or else those that `init` would write.
fn settings(repo: &Repo, path: &Path, request: &Request) -> Result<Settings> {
    if request.goal.trim().is_empty() {
        return Err(Error::refused("the goal is empty").hint("say in a sentence what the team is to do"));
    }
    let (name, starter) = (path.display().to_string(), Starter::fitting(repo)?);
    let draft = match path.exists() {
        true => Draft::open(&name, path)?,
        false => Draft::read(&name, starter.text.as_bytes())?,
    };
    if draft.has_members() && !draft.text().ends_with(&starter.text) && !request.force {
        let error = Error::refused(format!("{name} has members already"));
        return Err(error.hint("add --force to replace them, or name another file"));
    }
    let mut settings = Settings::of(&draft)?;
    settings.set("goal", request.goal);
    match (request.agent, settings.get("agent")) {
        // The file's model and arguments stay if they are for the same agent.
        (Some(name), theirs) if theirs.is_none_or(|agent| agent["name"] != name) => {
            Performer::named(name)?;
            settings.set("agent", name);
        }
        (None, None) => settings.set("agent", starter.agent),
        _ => {}
    }
    Ok(settings)
}

impl Planner<'_> {
    /// A wrong answer is handed back once.
    fn converse(&mut self) -> Result<Answer> {
        let prompt = self.prompt()?;
        let first = self.ask(&prompt)?;
        self.read_answer(&first).or_else(|error| {
            (self.show)(&format!("handing the answer back: {error}"));
            let why = format!("{error}\n{}", error.hints.join("\n"));
            let second =
                self.ask(&format!("{prompt}\n# Your last answer\n{first}\n\n# Why it was refused\n{why}\n"))?;
            self.read_answer(&second).map_err(|error| {
                Error::failed(format!("the planner's second answer is wrong too, so nothing was written: {error}"))
            })
        })
    }

    fn prompt(&self) -> Result<String> {
        let Loaded { plan, project, .. } = self.checked;
        let budget = plan.context_budget();
        let map = map::draw(project.files(), &project.sizes(project.files())?, budget / 4);
        let depth = plan.fanout.max_dependency_depth.to_string();
        let rules = PROMPT.replace("@depth@", &depth).replace("@budget@", &budget.to_string());
        Ok(format!("{rules}{map}\n\n# Goal\n{}\n", self.record.goal))
    }

    fn ask(&mut self, text: &str) -> Result<String> {
        let question = Question {
            text,
            folder: self.repo.work_dir().unwrap_or(self.repo.git_dir()),
            trace_id: &self.record.trace_id,
            timeout: self.checked.plan.fanout.timeout,
            show: self.show,
        };
        let reply = process::ask(self.agent, &question)?;
        self.record.tokens = self.record.tokens + reply.tokens;
        reply.failure.map_or(Ok(reply.summary.unwrap_or_default()), |failure| Err(Error::failed(failure.message)))
    }

    fn read_answer(&self, answer: &str) -> Result<Answer> {
        let answer = plan::read_data(&last_code_block(answer))?;
        match answer.iter().collect::<Vec<_>>()[..] {
            [(key, Value::String(why))] if key == "serial" => Ok(Answer::Serial(why.clone())),
            [(key, Value::Array(members))] if key == "members" => {
                let mut keys = members.iter().filter_map(Value::as_object).flat_map(|member| member.keys());
                if let Some(key) = keys.find(|key| !MEMBER_KEYS.contains(&key.as_str())) {
                    let error = Error::refused(format!("a planner may not write `{key}`"));
                    return Err(error.hint(format!("use only {}", MEMBER_KEYS.join(", "))));
                }
                Ok(Answer::Plan(self.settings.with_members(self.repo, members.clone().into())?.0))
            }
            _ => Err(Error::refused("the answer must have one key: `members`, a list, or `serial`, a reason")),
        }
    }
}

/// All of the text if it has none. Only a fence at the margin counts, since an instruction may hold an indented one.
fn last_code_block(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let parts: Vec<&[&str]> = lines.split(|line| line.starts_with("```")).collect();
    parts.iter().skip(1).step_by(2).next_back().unwrap_or(&parts[0]).join("\n")
}
