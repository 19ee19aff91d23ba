//! Finds a plan's file and checks it against its base.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::BString;
use itertools::Itertools;

use super::check::Checked;
use super::{Draft, Plan, Project, Review};
use crate::conflict::symbols;
use crate::error::{Error, Result};
use crate::git::{EntryKind, Oid, Repo};

const DEFAULT_NAME: &str = "teams.yaml";

pub struct Loaded {
    pub plan: Plan,
    /// The base's commit that the plan was checked against.
    pub commit: Oid,
    pub warnings: Vec<String>,
    pub project: TreeProject,
    /// The file that it was read from, with symlinks resolved.
    pub file: Option<PathBuf>,
}

/// `path` defaults to teams.yaml at the repository's top.
pub fn load(repo: &Repo, path: Option<&Path>) -> Result<Loaded> {
    let name = path.map_or(DEFAULT_NAME.into(), Path::to_string_lossy);
    let file = path.map_or_else(|| find_default(repo), Path::to_owned);
    Ok(Loaded { file: file.canonicalize().ok(), ..Loaded::check(repo, &Draft::open(&name, &file)?)? })
}

/// Checks a plan against a run's snapshot, wherever the base is now.
pub fn load_at(repo: &Repo, file: &Path, snapshot: Oid) -> Result<Loaded> {
    Loaded::check_at(repo, &Draft::open(&file.to_string_lossy(), file)?, snapshot)
}

/// A plan is often left uncommitted, so a linked worktree that has none uses the main worktree's.
pub fn find_default(repo: &Repo) -> PathBuf {
    let own = default_path(repo);
    let shared = || Some(repo.main_dir()?.join(DEFAULT_NAME)).filter(|shared| shared.exists());
    if own.exists() { own } else { shared().unwrap_or(own) }
}

/// Also refuses a plan whose agents are missing.
pub fn load_for_run(repo: &Repo, path: Option<&Path>) -> Result<Loaded> {
    load(repo, path)?.with_agents_installed()
}

pub fn default_path(repo: &Repo) -> PathBuf {
    repo.work_dir().unwrap_or(Path::new("")).join(DEFAULT_NAME)
}

impl Loaded {
    pub fn check(repo: &Repo, draft: &Draft) -> Result<Self> {
        let commit = match draft.base() {
            Some(base) => repo.resolve(base).map_err(|error| draft.blame_base(error))?,
            None => head(repo)?,
        };
        Self::check_at(repo, draft, commit)
    }

    fn check_at(repo: &Repo, draft: &Draft, commit: Oid) -> Result<Self> {
        let project = TreeProject::at(repo, repo.tree_of(commit)?)?;
        let Checked { plan, warnings } = draft.check(&project)?;
        Ok(Self { plan, commit, warnings, project, file: None })
    }

    pub fn with_agents_installed(self) -> Result<Self> {
        self.missing_agents().into_iter().next().map_or(Ok(self), Err)
    }

    /// One error for each agent that this machine would have to start and cannot.
    pub(super) fn missing_agents(&self) -> Vec<Error> {
        // Behind a launcher, members may run on another machine.
        let members = if self.plan.fanout.launcher.is_empty() { &self.plan.members[..] } else { &[] };
        let reviewer = if let Review::Agent(agent) = &self.plan.collect.review { Some(agent) } else { None };
        let agents =
            members.iter().filter_map(|member| member.performer.agent()).chain(reviewer).unique_by(ToString::to_string);
        agents.filter_map(|agent| agent.require_installed().err()).collect()
    }
}

fn head(repo: &Repo) -> Result<Oid> {
    repo.reference("HEAD")?
        .ok_or_else(|| Error::refused("the current branch has no commits yet").hint("commit the project first"))
}

/// A tree, as a plan sees it.
pub struct TreeProject {
    pub repo: Repo,
    pub tree: Oid,
    files: Vec<BString>,
    ids: Vec<Oid>,
    sizes: RefCell<HashMap<Oid, u64>>,
}

impl TreeProject {
    pub fn at(repo: &Repo, tree: Oid) -> Result<Self> {
        let entries = repo.files(tree)?.into_iter().filter(|entry| entry.kind != EntryKind::Submodule);
        let (files, ids) = entries.map(|entry| (entry.name, entry.id)).unzip();
        Ok(Self { repo: repo.clone(), tree, files, ids, sizes: RefCell::default() })
    }

    /// Pairs of any file and one of these that it imports.
    pub(super) fn importers(&self, files: &[BString]) -> Result<Vec<(BString, BString)>> {
        symbols::importers(&self.repo, self.tree, files)
    }
}

impl Project for TreeProject {
    fn files(&self) -> &[BString] {
        &self.files
    }

    fn sizes(&self, files: &[BString]) -> Result<Vec<u64>> {
        let mut known = self.sizes.borrow_mut();
        let size = |file| {
            let Ok(index) = self.files.binary_search(file) else { return Ok(0) };
            let id = self.ids[index];
            let size = known.get(&id).map_or_else(|| self.repo.blob_size(id), |size| Ok(*size))?;
            known.insert(id, size);
            Ok(size)
        };
        files.iter().map(size).collect()
    }

    fn imports(&self, files: &[BString]) -> Result<Vec<(BString, BString)>> {
        symbols::imports(&self.repo, self.tree, files)
    }
}
