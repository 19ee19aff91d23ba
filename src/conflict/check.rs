//! `check`: would these branches, or these worktrees, merge into the target and still work?

use std::collections::BTreeMap;

use bstr::BString;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::analysis::Merger;
use super::{Finding, Request, Severity, Side, Standard, Unchecked};
use crate::error::{Error, ErrorKind, Result};
use crate::git::{History, Oid, Repo, checkout, quote};

const DEFAULT_TARGETS: [&str; 3] = ["origin/HEAD", "main", "master"];

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub target: Option<String>,
    /// With none, every worktree is taken.
    pub branches: Vec<String>,
    pub union: bool,
}

/// What `check --json` prints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    pub base: String,
    /// Those that bring something new to the target, in the order of the merge.
    pub branches: Vec<String>,
    /// None if the text conflicts. It is kept in memory: see [`Repo::persist`].
    pub tree: Option<Oid>,
    pub conflicts: Vec<Finding>,
    #[serde(serialize_with = "quote_all")]
    pub line_checked: Vec<BString>,
    pub unchecked: Vec<Unchecked>,
    /// For the target and each branch, by name.
    #[serde(skip)]
    sources: BTreeMap<String, Source>,
}

/// How `git merge` can get a side's work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// A word for the shell that names its commit in any worktree.
    pub revision: String,
    /// Whether some of the work is not committed yet.
    pub has_edits: bool,
}

fn quote_all<S: Serializer>(paths: &[BString], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| quote(path)))
}

impl Check {
    pub fn has_errors(&self) -> bool {
        self.conflicts.iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn source(&self, side: &str) -> &Source {
        &self.sources[side]
    }
}

/// A revision, or a worktree whose `tree` has its uncommitted edits too.
struct Tip {
    name: String,
    commit: Oid,
    tree: Oid,
    source: Source,
}

impl Tip {
    fn of(repo: &Repo, revision: &str) -> Result<Self> {
        let commit = repo.resolve(revision)?;
        // `HEAD~1` and `@{u}` mean something else once another branch is checked out.
        let is_relative = matches!(revision.split(['~', '^', '@']).next(), Some("" | "HEAD"));
        let word = if is_relative { commit.to_string() } else { shell_word(revision) };
        let source = Source { revision: word, has_edits: false };
        Ok(Self { name: revision.to_owned(), commit, tree: repo.tree_of(commit)?, source })
    }

    fn in_worktree(repo: &Repo, name: String, commit: Oid, worktree: &checkout::Listed) -> Result<Self> {
        let revision = match &worktree.branch {
            Some(branch) => shell_word(branch),
            None => format!("$(git -C {} rev-parse HEAD)", shell_word(&worktree.path.to_string_lossy())),
        };
        let tree = checkout::capture_listed(repo, worktree)?;
        Ok(Self { name, commit, tree, source: Source { revision, has_edits: tree != repo.tree_of(commit)? } })
    }
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), Into::into)
}

/// A check changes nothing, so whatever stops it is a refusal, and cannot be taken for a verdict.
pub fn run(repo: &Repo, options: &Options) -> Result<Check> {
    check(&repo.with_local_attributes(), options).map_err(|error| Error { kind: ErrorKind::Refused, ..error })
}

fn check(repo: &Repo, options: &Options) -> Result<Check> {
    let mut target = match &options.target {
        Some(revision) => Tip::of(repo, revision)?,
        None => default_target(repo)?,
    };
    let tips = match options.branches.as_slice() {
        [] => worktrees(repo, &mut target)?,
        branches => branches.iter().unique().map(|branch| Tip::of(repo, branch)).collect::<Result<_>>()?,
    };
    let (merger, tips) = repo.with_history(|history| {
        let (tips, ancestor) = common_ancestor(repo, history, &target, tips)?;
        let request = Request {
            repo,
            base_name: &target.name,
            base_tree: ancestor,
            sides: &[],
            absent: &[],
            standard: Standard::EachSide,
            union: options.union,
        };
        let mut merger = Merger::new(&request)?;
        if ancestor != target.tree {
            merger.add(Side::between(repo, &target.name, target.commit, ancestor, target.tree)?.into_base())?;
        }
        let mut merged = vec![target.commit];
        for tip in &tips {
            // As in a series of `git merge`s, a branch brings only what the target and the earlier ones lack.
            let start = repo.ancestor_tree(&history.merge_bases(tip.commit, &merged)?)?;
            if merger.add(Side::between(repo, &tip.name, tip.commit, start, tip.tree)?)? {
                merged.push(tip.commit);
            }
        }
        Ok((merger, tips))
    })?;
    let analysis = merger.analyse()?;
    let tree = analysis.merged_all().then_some(analysis.tree);
    Ok(Check {
        base: target.name.clone(),
        branches: tips.iter().map(|tip| tip.name.clone()).collect(),
        tree,
        conflicts: analysis.findings,
        line_checked: analysis.line_checked,
        unchecked: analysis.unchecked,
        sources: tips.into_iter().chain([target]).map(|tip| (tip.name, tip.source)).collect(),
    })
}

fn default_target(repo: &Repo) -> Result<Tip> {
    let exists = |name: &&str| repo.full_ref_name(name).is_ok_and(|found| found.is_some());
    DEFAULT_TARGETS.into_iter().filter(exists).find_map(|name| Tip::of(repo, name).ok()).ok_or_else(|| {
        Error::refused("there is no origin/HEAD, main or master to merge into").hint("name the target with --base")
    })
}

/// Every worktree that shares history with the target. Edits in the target's own worktree become part of the target.
fn worktrees(repo: &Repo, target: &mut Tip) -> Result<Vec<Tip>> {
    let listed = checkout::list(repo)?;
    if listed.is_empty() {
        return Err(Error::refused("this repository has no worktree").hint("name the branches to check"));
    }
    let short_name = |worktree: &checkout::Listed| {
        worktree.branch.clone().unwrap_or_else(|| worktree.path.file_name().unwrap_or_default().display().to_string())
    };
    let taken = listed.iter().map(short_name).counts();
    let capture = |worktree: &checkout::Listed| {
        let Some(commit) = worktree.head else { return Ok(None) };
        // A worktree of gh-pages, say, is never going to be merged.
        if !repo.is_shallow() && repo.merge_bases(commit, &[target.commit])?.is_empty() {
            return Ok(None);
        }
        let name = short_name(worktree);
        let is_clear = taken[&name] == 1 && (worktree.branch.is_some() || name != target.name);
        let name = if is_clear { name } else { worktree.path.display().to_string() };
        Tip::in_worktree(repo, name, commit, worktree).map(Some)
    };
    let mut tips: Vec<Tip> = listed.par_iter().map(capture).filter_map(Result::transpose).collect::<Result<_>>()?;
    if let Some(own) = tips.iter().position(|tip| tip.name == target.name && tip.commit == target.commit) {
        *target = tips.remove(own);
    }
    Ok(tips)
}

/// Drops the tips that the target holds already, and finds the tree that the target and all the others grew from.
fn common_ancestor(repo: &Repo, history: &mut History, target: &Tip, tips: Vec<Tip>) -> Result<(Vec<Tip>, Oid)> {
    let mut ancestors = vec![target.commit];
    let mut open = Vec::new();
    for tip in tips {
        let forks = history.merge_bases(tip.commit, &[target.commit])?;
        if forks.is_empty() {
            return Err(unrelated(repo, target, &tip));
        }
        if forks == [tip.commit] && repo.tree_of(tip.commit)? == tip.tree {
            continue;
        }
        if ancestors == [target.commit] {
            ancestors = forks;
        } else if ancestors != forks {
            ancestors = history.merge_bases(tip.commit, &ancestors)?;
        }
        open.push(tip);
        // A target with several roots can share a different one with each branch.
        if ancestors.is_empty() {
            ancestors.push(target.commit);
        }
    }
    Ok((open, repo.ancestor_tree(&ancestors)?))
}

fn unrelated(repo: &Repo, target: &Tip, tip: &Tip) -> Error {
    let error = Error::refused(format!("{} and {} have no common ancestor", tip.name, target.name));
    if repo.is_shallow() { error.hint("this clone is shallow: run `git fetch --unshallow`") } else { error }
}
