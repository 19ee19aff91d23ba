//! What a plan would do, worked out without running any of it.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use serde::Serialize;

use super::{Advice, Loaded, Member, Project, brief_tokens, tokens_in, triage};
use crate::error::Result;
use crate::git::{self, Oid};

#[derive(Serialize)]
pub struct Preview {
    pub goal: Option<String>,
    pub base: String,
    /// The branch to land on.
    pub into: String,
    pub commit: Oid,
    pub max_workers: usize,
    /// In tokens, as every size here is.
    pub context_budget: u64,
    pub waves: Vec<Vec<String>>,
    pub members: Vec<MemberPreview>,
    /// Files outside every scope, and the files inside one that each imports.
    pub outside_users: BTreeMap<String, Vec<String>>,
    pub advice: Vec<Advice>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct MemberPreview {
    pub name: String,
    /// `run`, `manual`, `command` or an agent's name.
    pub work: String,
    pub depends_on: Vec<String>,
    pub scope: String,
    /// `None` if its scope is everything.
    pub files: Option<Vec<String>>,
    pub scope_tokens: Option<u64>,
    pub context: Vec<String>,
    pub brief_tokens: u64,
}

fn quoted(paths: &[BString]) -> Vec<String> {
    paths.iter().map(|path| git::quote(path).into_owned()).collect()
}

impl Loaded {
    pub fn preview(&self, base: String, into: String) -> Result<Preview> {
        let Self { plan, project, .. } = self;
        let missing_agents = self.missing_agents().into_iter().map(|it| format!("{it}; {}", it.hints.join("; ")));
        Ok(Preview {
            goal: plan.goal.clone(),
            base,
            into,
            commit: self.commit,
            max_workers: plan.fanout.max_workers,
            context_budget: plan.context_budget(),
            waves: plan.waves().iter().map(|wave| wave.iter().map(|it| it.name.clone()).collect()).collect(),
            members: plan.members.iter().map(|member| self.preview_member(member)).try_collect()?,
            outside_users: self.outside_users()?,
            advice: triage(plan, project)?,
            warnings: self.warnings.iter().cloned().chain(missing_agents).collect(),
        })
    }

    fn preview_member(&self, member: &Member) -> Result<MemberPreview> {
        let files = (!member.scope.is_everything()).then(|| member.scope.select(self.project.files()));
        let sizes = files.as_deref().map(|files| self.project.sizes(files)).transpose()?;
        Ok(MemberPreview {
            name: member.name.clone(),
            work: member.performer.to_string(),
            depends_on: member.depends_on.clone(),
            scope: member.scope.to_string(),
            files: files.as_deref().map(quoted),
            scope_tokens: sizes.map(|sizes| tokens_in(sizes.iter().sum())),
            context: quoted(&member.context),
            brief_tokens: brief_tokens(&self.plan, member, &self.project)?,
        })
    }

    fn outside_users(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let scopes = self.plan.members.iter().map(|member| &member.scope);
        if scopes.clone().any(|scope| scope.is_everything()) {
            return Ok(users);
        }
        let inside = scopes.flat_map(|scope| scope.select(self.project.files())).sorted().dedup().collect_vec();
        for (user, used) in self.project.importers(&inside)?.into_iter().sorted().dedup() {
            users.entry(git::quote(user.as_bytes()).into()).or_default().push(git::quote(&used).into());
        }
        Ok(users)
    }
}
