//! Checks a draft's members: each alone, then how they depend on each other, then their briefs and shards.

mod budget;
mod dependencies;

pub use budget::brief_tokens;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use regex::Regex;

use super::check::{Checker, text};
use super::document::{Document, MemberEntry};
use super::model::{Agent, Member, Performer, Plan, Tool};
use super::scope::{Pattern, Scope};
use super::shell::FILES;
use super::spelling::suggest;
use super::values::{At, List};
use crate::error::Result;

/// Counted after splitting.
const MAX_MEMBERS: usize = 2000;
const MAX_NAME_BYTES: usize = 100;
/// How many patterns that match nothing are each given a guess, which takes a pass over the files.
const MAX_GUESSES: usize = 20;

type Entry = At<MemberEntry>;

impl Checker<'_> {
    pub fn add_members(&mut self, plan: &mut Plan, document: &Document, default: Option<&Performer>) -> Result<()> {
        let entries = document.members.as_deref().unwrap_or_default();
        if entries.is_empty() {
            let error = self.source.error(1, "the plan has no members");
            return Err(error.hint("add `members:` and under it `- {name: NAME, run: COMMAND}`"));
        }
        self.limit_members(&entries[entries.len() - 1], entries.len())?;
        let members: Vec<_> = entries.iter().map(|entry| self.member(entry, plan, default)).try_collect()?;
        self.unique_names(entries.iter().zip(&members))?;

        let needed: HashSet<&str> = members.iter().flat_map(|it| &it.depends_on).map(String::as_str).collect();
        let writers = members.iter().filter(|member| needed.contains(member.name.as_str())).collect_vec();
        plan.context = self.context(&document.context, &writers)?;
        let mut expanded = Vec::new();
        for (entry, member) in entries.iter().zip(&members) {
            let own = self.context(&entry.value.context, if member.depends_on.is_empty() { &[] } else { &writers })?;
            let context = plan.context.iter().cloned().chain(own).unique().collect();
            let shards = self.fit_and_split(entry, Member { context, ..member.clone() }, plan)?;
            expanded.extend(shards.into_iter().map(|shard| (entry, shard)));
            self.limit_members(entry, expanded.len())?;
        }
        self.unique_names(expanded.iter().map(|(entry, member)| (*entry, member)))?;
        self.resolve_dependencies(&mut expanded, plan.fanout.max_dependency_depth)?;
        plan.members = expanded.into_iter().map(|(_, member)| member).collect();
        Ok(())
    }

    fn limit_members<T>(&self, at: &At<T>, count: usize) -> Result<()> {
        if count > MAX_MEMBERS {
            let error = self.error(at, format!("a plan may have at most {MAX_MEMBERS} members, shards included"));
            return Err(error.hint("give each member more files, or make several runs"));
        }
        Ok(())
    }

    fn member(&mut self, entry: &Entry, plan: &Plan, default: Option<&Performer>) -> Result<Member> {
        let keys = &entry.value;
        let name = self.name(entry)?;
        let performer = self.member_performer(entry, &name, default)?;
        let instruction = text(&keys.instruction);
        if matches!(performer, Performer::Agent(Agent::Known { .. })) && instruction.is_none() && plan.goal.is_none() {
            let error = self.error(entry, format!("nothing tells {performer} what `{name}` is to do"));
            return Err(error.hint("give the member an `instruction`, or the plan a `goal`"));
        }
        if let (Performer::Manual, Some(timeout)) = (&performer, &keys.timeout) {
            self.warn(timeout, "a manual member has no time limit, so `timeout` does not apply");
        }
        let test = self.shell_line(&keys.test)?;
        let timeout = keys.timeout.as_ref().map_or(plan.fanout.timeout, |it| it.value.0);
        // A codemod often finds nothing to change in some of its shards.
        let may_idle = keys.split.is_some() && matches!(performer, Performer::Run(_));
        let depends_on = keys.depends_on.iter().flat_map(List::names).map(|it| it.value.to_owned()).collect_vec();
        let needs_files = keys.split.is_some() || performer.shell_line().is_some_and(|line| line.contains(FILES));
        Ok(Member {
            scope: self.scope(entry, needs_files, !depends_on.is_empty())?,
            context: Vec::new(),
            tools: keys.tools.as_ref().map(|tools| self.tools(tools, &performer)).transpose()?,
            timeout: (performer != Performer::Manual).then_some(if test.is_some() { timeout * 3 } else { timeout }),
            require_diff: keys.require_diff.map_or(plan.collect.require_diff && !may_idle, |it| it.0),
            shard_of: None,
            name,
            instruction,
            depends_on,
            performer,
            test,
        })
    }

    fn name(&self, entry: &Entry) -> Result<String> {
        static LETTERS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^[\p{L}\p{M}\p{N}._-]+$").expect("it is valid"));
        let Some(at) = &entry.value.name else {
            return Err(self.error(entry, "this member has no name").hint("add `name: NAME`"));
        };
        let name = at.value.as_str();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let why = if name.is_empty() || name.len() > MAX_NAME_BYTES {
            format!("it must have 1 to {MAX_NAME_BYTES} bytes")
        } else if !is_plain && !LETTERS.is_match(name) {
            "it may hold only letters, digits, `.`, `_` and `-`".to_owned()
        } else if name.starts_with(['.', '-']) || name.ends_with('.') || name.ends_with(".lock") || name.contains("..")
        {
            "it is not valid as a branch".to_owned()
        } else if ["snapshot", "result"].contains(&name.to_lowercase().as_str()) {
            "every run has a branch of that name".to_owned()
        } else {
            return Ok(name.to_owned());
        };
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("-");
        let other = if words.is_empty() || words == name { "worker" } else { &words };
        Err(self.error(at, format!("`{name}` cannot be a member's name: {why}")).hint(format!("try `{other}`")))
    }

    fn unique_names<'a>(&self, members: impl Iterator<Item = (&'a Entry, &'a Member)>) -> Result<()> {
        let mut lines = HashMap::new();
        for (entry, member) in members {
            let line = entry.value.name.as_ref().map_or(entry.line, |name| name.line);
            if let Some(first) = lines.insert(member.name.to_lowercase(), line) {
                let message = format!("the name `{}` is already taken on line {first}", member.name);
                let hint = "rename one; case does not count, and the shards of NAME are NAME-1, NAME-2 and so on";
                return Err(self.source.error(line, message).hint(hint));
            }
        }
        Ok(())
    }

    fn member_performer(&self, entry: &Entry, name: &str, default: Option<&Performer>) -> Result<Performer> {
        match (self.shell_line(&entry.value.run)?, &entry.value.agent, default) {
            (Some(_), Some(agent), _) => {
                Err(self.error(agent, format!("`{name}` has both `run` and `agent`")).hint("remove one of them"))
            }
            (Some(line), None, _) => Ok(Performer::Run(line)),
            (None, Some(agent), _) => self.performer(agent),
            (None, None, Some(performer)) if entry.value.run.is_none() => Ok(performer.clone()),
            (None, None, _) => Err(self
                .error(entry, format!("`{name}` has neither a `run` line nor an `agent`"))
                .hint("add `run: COMMAND` or `agent: claude`; an `agent` at the top serves every member")),
        }
    }

    fn tools(&self, list: &List, performer: &Performer) -> Result<Vec<Tool>> {
        let parse = |name: &At<&str>| {
            Tool::ALL.into_iter().find(|tool| tool.name() == name.value).ok_or_else(|| {
                let hint = suggest(name.value, &Tool::ALL.map(Tool::name));
                self.error(name, format!("unknown tool `{}`", name.value)).hint(hint)
            })
        };
        let tools: Vec<Tool> = list.names().iter().map(parse).try_collect()?;
        let (who, fixed) = match performer {
            Performer::Agent(Agent::Known { program, .. }) => (program.name().to_owned(), program.fixed_tools()),
            _ => (format!("a {performer} member"), &Tool::ALL[..]),
        };
        let loose = fixed.iter().filter(|tool| !tools.contains(tool)).map(|tool| tool.name()).join(", ");
        if !loose.is_empty() {
            let error = self.error(list, format!("{who} cannot enforce these `tools`: it always has {loose}"));
            return Err(error.hint(format!("add {loose}, remove `tools`, or use claude, gemini or opencode")));
        }
        Ok(tools)
    }

    /// A scope may name files that are yet to be written, unless the member has nothing to do without files.
    fn scope(&mut self, entry: &Entry, needs_files: bool, has_dependencies: bool) -> Result<Scope> {
        let Some(list) = &entry.value.scope else { return Ok(Scope::default()) };
        let typed = list.items();
        let patterns: Vec<Pattern> = typed.iter().map(|item| self.pattern(item)).try_collect()?;
        let scope = Scope::new(&patterns).map_err(|error| self.source.locate(list, error))?;
        let included = typed.iter().zip(&patterns).filter(|(_, pattern)| !pattern.excludes).collect_vec();
        if patterns.is_empty() || patterns.iter().any(|pattern| pattern.excludes && pattern.text.is_empty()) {
            let error = self.error(list, "this scope can match nothing");
            return Err(error.hint("list what the member may change, or remove `scope` to allow everything"));
        }
        if let Some((item, _)) = included.iter().find(|(_, pattern)| scope.cancels(pattern)) {
            let error = self.error(item, format!("`{}` can match nothing: a `!` pattern excludes it", item.value));
            return Err(error.hint("an exclusion wins wherever it stands; narrow it, or remove one of the two"));
        }
        if has_dependencies || !scope.select(self.project.files()).is_empty() {
            return Ok(scope);
        }
        let guesses = included.iter().filter(|_| needs_files || self.warnings.len() < MAX_GUESSES).take(3);
        // A single new file often has a name like its neighbours'.
        let names_many = |item: &At<&str>| item.value.contains('*') || item.value.ends_with('/');
        let guess = guesses.filter(|(item, _)| needs_files || names_many(item)).find_map(|(_, it)| self.near_miss(it));
        let message = format!("the scope `{scope}` matches no file");
        if needs_files {
            let hint = "paths start at the repository's top, and only committed files count".to_owned();
            let error = self.error(list, format!("{message}, and `{FILES}` and `split` need some"));
            return Err(error.hint(guess.map_or(hint, |guess| format!("did you mean `{guess}`?"))));
        } else if let Some(guess) = guess {
            self.warn(list, format!("{message}, so it covers only new ones; did you mean `{guess}`?"));
        }
        Ok(scope)
    }

    /// The files of a `context` list. One that does not exist must be in the scope of one of the `writers`.
    fn context(&self, list: &Option<List>, writers: &[&Member]) -> Result<Vec<BString>> {
        let typed = list.iter().flat_map(List::items).collect_vec();
        let patterns: Vec<Pattern> = typed.iter().map(|item| self.pattern(item)).try_collect()?;
        let mut files = Vec::new();
        for (item, pattern) in typed.iter().zip(&patterns).filter(|(_, pattern)| !pattern.excludes) {
            let matches = self.matches_of(pattern);
            let will_write = |writer: &&Member| writer.scope.contains(pattern.text.as_bytes().as_bstr());
            if !matches.is_empty() {
                files.extend(matches);
            } else if !pattern.is_glob() && writers.iter().any(will_write) {
                files.push(pattern.text.as_str().into());
            } else {
                let error = self.error(item, format!("the context `{}` matches no file in the base", item.value));
                return Err(error.hint(match self.near_miss(pattern) {
                    Some(guess) => format!("did you mean `{guess}`?"),
                    None => "commit it first: members see only what is committed".to_owned(),
                }));
            }
        }
        let exclusions = patterns.into_iter().filter(|pattern| pattern.excludes).collect_vec();
        let allowed = Scope::new(&exclusions)?;
        Ok(files.into_iter().filter(|file| allowed.contains(file.as_bstr())).unique().collect())
    }
}
