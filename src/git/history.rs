//! Revisions and the commit graph.

use gix::revision::plumbing::merge_base::{self, Flags};
use gix::revwalk::{Graph, graph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Commit, Oid, Repo, reflog};
use crate::error::{Context, Error, Result};

/// Answers questions about ancestry, and reads each commit once for all of them.
pub struct History<'r, 'cache>(pub(super) Graph<'r, 'cache, graph::Commit<Flags>>);

impl History<'_, '_> {
    /// The best common ancestors of `one` and an imagined merge of `others`, newest first. None if they are unrelated.
    pub fn merge_bases(&mut self, one: Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        let others: Vec<_> = others.iter().map(|other| other.0).collect();
        let bases = gix::revision::plumbing::merge_base(one.0, &others, &mut self.0);
        Ok(bases.context("cannot walk the history")?.into_iter().flatten().map(Oid).collect())
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&mut self, ancestor: Oid, of: Oid) -> Result<bool> {
        merge_base::is_ancestor(ancestor.0, of.0, &mut self.0).context("cannot walk the history")
    }
}

impl Repo {
    pub fn with_history<T>(&self, ask: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
        let objects = self.objects();
        // The commit-graph file only saves time, so a damaged one is passed over.
        let cache = objects.gix.commit_graph_if_enabled().ok().flatten();
        ask(&mut History(Graph::new(&objects, cache.as_ref())))
    }

    pub fn merge_bases(&self, one: Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        self.with_history(|history| history.merge_bases(one, others))
    }

    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> Result<bool> {
        self.with_history(|history| history.is_ancestor(ancestor, of))
    }

    /// Whether any of `tips` has the commit. False for one that is gone.
    pub fn is_reached(&self, commit: Oid, tips: &[Oid]) -> bool {
        tips.iter().any(|&tip| self.is_ancestor(commit, tip).unwrap_or(false))
    }

    /// The commit that a revision names, in any form that git takes.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        // gix cannot see a commit that is still in a push's quarantine.
        if let Some(id) = revision.parse().ok().filter(|id: &Oid| id.0.kind() == self.memory().hash)
            && self.tree_of(id).is_ok()
        {
            return Ok(id);
        }
        let gix = self.gix();
        let Ok(id) = gix.rev_parse_single(revision) else { return Err(self.unknown_revision(revision)) };
        let commit = id.object().and_then(gix::Object::peel_to_commit);
        commit.map(|commit| Oid(commit.id)).map_err(|_| Error::refused(format!("`{revision}` does not name a commit")))
    }

    fn unknown_revision(&self, revision: &str) -> Error {
        let error = Error::refused(format!("`{revision}` is not a branch, a tag or a commit of this repository"));
        let known = ["refs/heads/", "refs/remotes/", "refs/tags/"].into_iter().flat_map(|prefix| {
            let references = self.references(prefix).unwrap_or_default();
            references.into_iter().map(|(name, _)| name[prefix.len()..].to_owned())
        });
        let likeness = |name: &str| match name.split_once('/') {
            Some((_remote, branch)) if branch == revision => 1.0,
            _ => strsim::normalized_damerau_levenshtein(name, revision),
        };
        match known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(name) if likeness(&name) >= 0.6 => error.hint(format!("did you mean `{name}`?")),
            Some(_) => error,
            None => error.hint("it has no branch with a commit yet"),
        }
    }

    /// The commits that `tip` has and `hidden` have not, parents before their children.
    pub fn commits_between(&self, hidden: &[Oid], tip: Oid) -> Result<Vec<Commit>> {
        let gix = self.gix();
        let walk = gix.rev_walk([tip.0]).with_hidden(hidden.iter().map(|id| id.0)).all();
        let mut waiting = FxHashMap::default();
        for step in walk.context("cannot walk the history")? {
            let id = Oid(step.context("cannot walk the history")?.id);
            waiting.insert(id, self.commit(id)?);
        }
        let mut ordered = Vec::with_capacity(waiting.len());
        let mut trail: Vec<Commit> = waiting.remove(&tip).into_iter().collect();
        while let Some(commit) = trail.last() {
            match commit.parents.iter().find_map(|parent| waiting.remove(parent)) {
                Some(parent) => trail.push(parent),
                None => ordered.extend(trail.pop()),
            }
        }
        Ok(ordered)
    }

    /// Where these refs are and lately were, so that a commit that has been dropped is still known as theirs.
    pub fn recent_tips(&self, names: &[String]) -> Result<Vec<Oid>> {
        const EARLIER_TIPS: usize = 50;
        let mut tips = Vec::new();
        for name in names {
            let earlier = reflog::read(self.common_dir(), name).into_iter().rev().take(EARLIER_TIPS);
            tips.extend(earlier.map(|step| step.new).chain(self.reference(name)?));
        }
        tips.retain(|&tip| self.tree_of(tip).is_ok());
        Ok(tips)
    }

    /// Splits commits, which lie between `start` and `tips`, into those that one of `others` has too, and the rest.
    pub fn split_by_reach(
        &self,
        commits: Vec<Commit>,
        start: Oid,
        tips: &[Oid],
        others: &[Oid],
    ) -> Result<[Vec<Commit>; 2]> {
        if commits.is_empty() {
            return Ok(Default::default());
        }
        let mut beyond = FxHashSet::default();
        for &tip in tips {
            beyond.extend(self.commits_between(&[others, &[start]].concat(), tip)?.into_iter().map(|commit| commit.id));
        }
        let (rest, reached) = commits.into_iter().partition(|commit| beyond.contains(&commit.id));
        Ok([reached, rest])
    }
}
