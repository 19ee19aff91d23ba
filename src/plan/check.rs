//! Checks a draft's settings against a project and applies their defaults.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use super::document::{AgentChoice, CollectSection, CommitSection, FanoutSection, OutsideScope, Text};
use super::model::{
    Agent, Checkout, CollectSettings, CommitSettings, FanoutSettings, History, Mode, OnConflict, Performer, Plan,
    Review,
};
use super::project::Project;
use super::read::{Draft, Source};
use super::scope::{Pattern, Scope};
use super::shell::{FILES, has_files_within_quotes};
use super::spelling::closest;
use super::values::{At, List, OrAuto, TextOr};
use crate::conflict::Severity;
use crate::error::{Error, Result};

#[derive(Debug)]
pub struct Checked {
    pub plan: Plan,
    /// Things that are allowed but probably not meant.
    pub warnings: Vec<String>,
}

pub(super) struct Checker<'a> {
    pub source: &'a Source,
    pub project: &'a dyn Project,
    pub warnings: Vec<String>,
}

impl Draft {
    pub fn check(&self, project: &dyn Project) -> Result<Checked> {
        let document = &self.document;
        let mut checker = Checker { source: &self.source, project, warnings: Vec::new() };
        let default = document.agent.as_ref().map(|agent| checker.performer(agent)).transpose()?;
        let mut plan = Plan {
            goal: text(&document.goal),
            base: text(&document.base),
            into: text(&document.into),
            setup: checker.shell_line(&document.setup)?,
            verify: checker.shell_line(&document.verify)?,
            agent: default.as_ref().and_then(Performer::agent).cloned(),
            by_hand: default == Some(Performer::Manual),
            context: Vec::new(),
            fanout: checker.fanout(document.fanout.as_ref().unwrap_or(&FanoutSection::default()))?,
            collect: checker.collect(document.collect.as_ref().unwrap_or(&CollectSection::default()))?,
            commit: checker.commit(document.commit.as_ref().unwrap_or(&CommitSection::default()), &document.goal)?,
            members: Vec::new(),
        };
        if plan.verify.is_some()
            && let Some(line) =
                [&document.verify, &document.setup].into_iter().flatten().find(|it| it.value.contains(FILES))
        {
            let error =
                checker.error(line, "`verify`, and the `setup` before it, have no scope for `{files}` to stand for");
            return Err(error.hint("name the files, or use a member's `test`"));
        }
        checker.add_members(&mut plan, document, default.as_ref())?;
        if let Some(FanoutSection { max_workers: Some(OrAuto(None)), .. }) = document.fanout {
            plan.fanout.max_workers = auto_workers(&plan, project.files());
        }
        Ok(Checked { plan, warnings: checker.warnings })
    }
}

/// A blank value counts as none.
pub(super) fn text(value: &Text) -> Option<String> {
    value.as_ref().map(|at| at.value.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Leaves two of the provider's slots for the coordinator, and scales down by how much parallel scopes overlap.
fn auto_workers(plan: &Plan, files: &[BString]) -> usize {
    let (mut all, mut claims, mut distinct) = (HashSet::new(), 0, 0);
    for wave in plan.waves() {
        let in_wave: HashSet<BString> =
            wave.iter().flat_map(|member| member.scope.select(files)).inspect(|_| claims += 1).collect();
        distinct += in_wave.len();
        all.extend(in_wave);
    }
    let workers = plan.fanout.provider_concurrency.saturating_sub(2).min(all.len() / 2);
    (workers * distinct / usize::max(claims, 1)).max(1)
}

impl Checker<'_> {
    pub fn error<T>(&self, at: &At<T>, message: impl std::fmt::Display) -> Error {
        self.source.error(at.line, message)
    }

    pub fn warn<T>(&mut self, at: &At<T>, message: impl std::fmt::Display) {
        self.warnings.push(self.error(at, message).message);
    }

    fn fanout(&self, section: &FanoutSection) -> Result<FanoutSettings> {
        Ok(FanoutSettings {
            mode: section.mode.unwrap_or(Mode::Auto),
            max_workers: section.max_workers.and_then(|it| it.0).unwrap_or(4) as usize,
            provider_concurrency: section.provider_concurrency.map_or(10, |it| it.0 as usize),
            max_dependency_depth: section.max_dependency_depth.map_or(3, |it| it.0 as usize),
            context_window: section.context_window.map_or(128_000, |it| it.0.into()),
            context_budget_ratio: section.context_budget_ratio.map_or(0.2, |it| it.0),
            timeout: section.timeout.map_or(Duration::from_mins(30), |it| it.0),
            checkout: section.checkout.unwrap_or(Checkout::Full),
            keep: section.keep.iter().flat_map(List::items).map(|path| self.kept_path(&path)).try_collect()?,
            worktrees: text(&section.worktrees).map(|path| match (path.strip_prefix("~/"), std::env::home_dir()) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => PathBuf::from(path),
            }),
            launcher: self.words(&section.launcher)?,
        })
    }

    fn collect(&self, section: &CollectSection) -> Result<CollectSettings> {
        Ok(CollectSettings {
            timeout: section.timeout.map_or(Duration::from_secs(300), |it| it.0),
            require_all: section.require_all.is_some_and(|it| it.0),
            require_diff: section.require_diff.is_none_or(|it| it.0),
            max_retries: section.max_retries.map_or(2, |it| it.0),
            on_conflict: section.on_conflict.unwrap_or(OnConflict::Hold),
            hold_on: section.hold_on.unwrap_or(Severity::Warning),
            outside_scope: match section.outside_scope {
                None | Some(OutsideScope::Error) => Severity::Error,
                Some(OutsideScope::Note) => Severity::Note,
            },
            union: section.union.is_some_and(|it| it.0),
            history: section.history.unwrap_or(History::Merge),
            review: section.review.as_ref().map_or(Ok(Review::None), |choice| self.review(choice))?,
        })
    }

    fn commit(&self, section: &CommitSection, goal: &Text) -> Result<CommitSettings> {
        if let Some(message) = &section.message {
            let names = message.value.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            for name in names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || c == '_')) {
                if !matches!(name, "member" | "goal" | "summary") {
                    let error = self.error(message, format!("`{{{name}}}` stands for nothing in a commit message"));
                    return Err(error.hint("use {member}, {goal} or {summary}"));
                } else if name == "goal" && text(goal).is_none() {
                    return Err(self
                        .error(message, "the message has `{goal}`, and the plan has no goal")
                        .hint("add `goal:`"));
                }
            }
        }
        Ok(CommitSettings {
            message: text(&section.message),
            signoff: section.signoff.is_some_and(|it| it.0),
            hooks: section.hooks.is_none_or(|it| it.0),
        })
    }

    fn kept_path(&self, path: &At<&str>) -> Result<String> {
        let pattern = self.pattern(path)?;
        if pattern.excludes || pattern.text.is_empty() {
            let error = self.error(path, format!("`{}` cannot be kept", path.value));
            return Err(error.hint("name ignored files or folders, such as target/"));
        }
        Ok(pattern.text)
    }

    fn review(&self, choice: &AgentChoice) -> Result<Review> {
        match &choice.value {
            TextOr::Text(word) if word == "none" => Ok(Review::None),
            TextOr::Text(word) if word == "human" => Ok(Review::Human),
            _ => match self.performer(choice).map_err(|error| error.hint("`review` also takes none or human"))? {
                Performer::Agent(agent) => Ok(Review::Agent(agent)),
                _ => Err(self.error(choice, "`manual` cannot review").hint("did you mean `human`?")),
            },
        }
    }

    pub fn performer(&self, choice: &AgentChoice) -> Result<Performer> {
        let named = |name: &str| Performer::named(name.trim()).map_err(|error| self.source.locate(choice, error));
        let entry = match &choice.value {
            TextOr::Text(name) => return named(name),
            TextOr::Other(entry) => entry,
        };
        let (model, args) = (text(&entry.model), self.words(&entry.args)?);
        let performer = match (&entry.name, self.shell_line(&entry.command)?) {
            (Some(name), None) => named(&name.value)?,
            (None, Some(command)) => Performer::Agent(Agent::Command(command)),
            _ => {
                let error = self.error(choice, "an agent needs either `name` or `command`");
                return Err(error.hint("write {name: claude, model: …} or {command: \"…\"}"));
            }
        };
        match performer {
            Performer::Agent(Agent::Known { program, .. }) => {
                Ok(Performer::Agent(Agent::Known { program, model, args }))
            }
            _ if model.is_none() && args.is_empty() => Ok(performer),
            _ => Err(self
                .error(choice, format!("`model` and `args` mean nothing to a {performer} agent"))
                .hint("remove them; a `command` holds its own arguments")),
        }
    }

    pub fn shell_line(&self, line: &Text) -> Result<Option<String>> {
        if let Some(at) = line {
            // YAML takes the `!` of `test: ! grep TODO` for a tag and drops it, which would turn the test round.
            let before = self.source.text.get(..at.offset).unwrap_or_default();
            if before.trim_end_matches(' ').ends_with(" !") {
                return Err(self.error(at, "YAML drops a leading `!`").hint("put the whole line in quotes"));
            } else if has_files_within_quotes(&at.value) {
                let error =
                    self.error(at, "`{files}` cannot stand inside longer quotes, since each file is one argument");
                return Err(error.hint("move it out, as in: sh -c 'fmt \"$@\"' sh {files}"));
            } else if at.value.contains('\0') {
                return Err(self.error(at, "a shell line cannot hold a NUL").hint("use single quotes around `\\0`"));
            }
        }
        Ok(text(line))
    }

    fn words(&self, list: &Option<List>) -> Result<Vec<String>> {
        let Some(list) = list else { return Ok(Vec::new()) };
        list.words().ok_or_else(|| self.error(list, "a quote is left open").hint("close it, or write a list"))
    }

    pub fn pattern(&self, typed: &At<&str>) -> Result<Pattern> {
        Pattern::parse(typed.value).map_err(|error| self.source.locate(typed, error))
    }

    /// The files that one pattern matches.
    pub fn matches_of(&self, pattern: &Pattern) -> Vec<BString> {
        let alone = Pattern { excludes: false, ..pattern.clone() };
        Scope::new(&[alone]).map(|scope| scope.select(self.project.files())).unwrap_or_default()
    }

    /// What a pattern that matches no file may have been meant as.
    pub fn near_miss(&self, pattern: &Pattern) -> Option<String> {
        let guesses = [pattern.text.replace('\\', "/"), format!("**/{}", pattern.text)];
        let matches = |text: &String| Pattern::parse(text).is_ok_and(|guess| !self.matches_of(&guess).is_empty());
        guesses.into_iter().find(matches).or_else(|| self.respell(&pattern.text).filter(matches))
    }

    /// Replaces each part of a path that does not exist with the likeliest name in its folder.
    fn respell(&self, path: &str) -> Option<String> {
        let mut folder = String::new();
        for part in path.split('/') {
            let inside = self.project.files().iter().filter_map(|file| file.strip_prefix(folder.as_bytes()));
            let names = inside.filter_map(|rest| rest.split_str("/").next()?.to_str().ok()).dedup();
            folder += if part.contains('*') { part } else { closest(part, names)? };
            folder.push('/');
        }
        folder.pop();
        Some(folder)
    }
}
