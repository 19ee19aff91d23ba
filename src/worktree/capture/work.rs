//! A member's work: what git would commit in its worktree, less what is not its own, on the commit that it built on.

use std::collections::BTreeSet;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::base::{GivenBase, WorkOnBase};
use super::files::Files;
use super::lineage::Lineage;
use super::noise::{self, Rest};
use super::{git_commands, litter};
use crate::error::{Error, Result};
use crate::git::checkout::disk::Disk;
use crate::git::checkout::index::Index;
use crate::git::checkout::manifest::Edits;
use crate::git::checkout::{edits, scan};
use crate::git::{Blob, Change, Oid, quote_for_terminal};
use crate::text::some_of;
use crate::worktree::Worktree;

/// What a member's scope says about files that git would not decide on as the member means.
pub trait Bounds {
    /// Whether it has no scope, so that nothing but this keeps litter out.
    fn is_open(&self) -> bool {
        false
    }

    /// Whether the scope spells out `ignored`, a part of `path` that git ignores, and takes in `path`.
    fn names(&self, _ignored: &BStr, _path: &BStr, _is_folder: bool) -> bool {
        false
    }
}

/// Git's own view.
impl Bounds for () {}

/// Why part of the work may be someone else's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Doubt {
    pub files: Vec<BString>,
    /// Follows "NAME changed FILE, ".
    pub reason: String,
    /// The doubt ends once the base has this commit.
    pub commit: Option<Oid>,
    /// The branch whose work it may be.
    pub owner: Option<String>,
}

impl Doubt {
    pub fn new(files: Vec<BString>, reason: impl Into<String>) -> Self {
        Self { files, reason: reason.into(), commit: None, owner: None }
    }

    pub fn of_older_commit(measured: &WorkOnBase) -> Option<Self> {
        let reason = "on an older commit than its start, with which that conflicts";
        (!measured.conflicts.is_empty()).then(|| Self::new(measured.conflicts.clone(), reason))
    }
}

pub struct CapturedWork {
    /// The commit that it counts from.
    pub base: Oid,
    /// `base` with the work. It is kept in memory.
    pub tree: Oid,
    pub doubts: Vec<Doubt>,
    /// What the report should say, each to follow the member's name.
    pub notes: Vec<String>,
    /// Edits of the member's that are no work, and that are nowhere else.
    pub aside: Edits,
    /// Whether it is in doubt or has another footing, so that the member's commits are no record of it.
    pub(super) differs_from_commits: bool,
    pub(super) on_disk: Oid,
}

impl CapturedWork {
    fn new(base: Oid, on_disk: Oid) -> Self {
        let (doubts, notes, aside) = Default::default();
        Self { base, tree: on_disk, doubts, notes, aside, differs_from_commits: false, on_disk }
    }
}

impl Worktree {
    /// The files as a tree, in memory. It changes nothing in the worktree.
    pub fn capture(&self) -> Result<Oid> {
        Ok(self.work(&())?.tree)
    }

    /// Changes nothing in the worktree.
    pub fn work(&self, bounds: &dyn Bounds) -> Result<CapturedWork> {
        let (lineage, given) = self.given_base()?;
        let base = self.repo.tree_of(given.base)?;
        let Files { tree, passed_over, litter, overlooked } = self.files(bounds, base)?;
        let mut work = CapturedWork::new(given.base, tree);
        for found in self.moves(base, work.tree, &passed_over)? {
            work.tree = self.repo.edit_tree(work.tree, [(found.to.as_bstr(), Some(found.blob))])?;
            let reason =
                format!("which git ignores, and which looks like the deleted {}", quote_for_terminal(&found.from));
            work.doubts.extend((!found.is_certain).then(|| Doubt::new(vec![found.to], reason)));
        }
        if bounds.is_open() {
            self.leave_out_litter(&mut work, &litter)?;
        }
        self.leave_out_noise(&mut work)?;
        self.leave_out_overlooked(&mut work, overlooked)?;
        self.measure_against_base(work, &lineage, given)
    }

    /// The work in what the member has committed, whatever else is on disk.
    pub fn committed_work(&self, head: Oid, bounds: &dyn Bounds) -> Result<CapturedWork> {
        let ((lineage, given), tree, disk) = (self.given_base()?, self.repo.tree_of(head)?, Disk::open(&self.folder)?);
        let mut added = self.repo.changes(self.repo.tree_of(given.base)?, tree)?;
        added
            .retain(|change| change.old.is_none() && self.was_put_there(&disk, change.path.as_bstr()).unwrap_or(false));
        let tree = self.repo.edit_tree(tree, added.iter().map(|change| (change.path.as_bstr(), None)))?;
        let mut work = CapturedWork::new(given.base, tree);
        if bounds.is_open() {
            self.leave_out_litter(&mut work, &[])?;
        }
        self.leave_out_noise(&mut work)?;
        self.measure_against_base(work, &lineage, given)
    }

    fn given_base(&self) -> Result<(Lineage, GivenBase)> {
        let lineage = self.lineage()?;
        let given = GivenBase::new(&self.repo, self.origin(), lineage.newer)?;
        Ok((lineage, given))
    }

    fn leave_out_overlooked(&self, work: &mut CapturedWork, overlooked: Edits) -> Result<()> {
        for (path, mut indexed) in overlooked {
            if let Some(noise) = self.noise_at(&path) {
                indexed =
                    if let Rest::Work(rest) = noise::without(&self.repo, noise, indexed) { rest } else { noise.old };
            }
            let edited = self.blob_in(work.tree, &path)?;
            if edited != indexed {
                work.tree = self.repo.edit_tree(work.tree, [(path.as_bstr(), indexed)])?;
                work.aside.insert(path, edited);
            }
        }
        Ok(())
    }

    /// What is `lying` untracked has been passed over already.
    fn leave_out_litter(&self, work: &mut CapturedWork, untracked: &[BString]) -> Result<()> {
        let (repo, start) = (&self.repo, &self.state.manifest);
        let origin = repo.tree_of(work.base)?;
        let added = repo.changes(origin, work.tree)?;
        let staged = added.iter().filter(|change| change.old.is_none() && !self.origins.carried.contains(&change.path));
        let mut swept = staged
            .filter_map(|change| Some((change.path.as_bstr(), litter::around(start, change.path.as_bstr())?)))
            .collect_vec();
        let commands = if swept.is_empty() { None } else { self.commands() };
        let is_untouched = |name: &str| {
            let [old, new] = [origin, work.tree].map(|tree| repo.entry_at(tree, name.into()).ok().flatten());
            old.is_some() && old == new
        };
        let named = commands.and_then(|commands| commands.staged_by_name(is_untouched));
        let paths: BTreeSet<&BStr> = swept.iter().map(|(_, litter)| *litter).collect();
        let is_swept = |litter: &&BStr| {
            named.as_ref().is_some_and(|words| !words.iter().any(|word| git_commands::names(word, litter)))
        };
        let unnamed: BTreeSet<&BStr> = paths.into_iter().filter(is_swept).collect();
        swept.retain(|(_, litter)| unnamed.contains(litter));
        work.tree = repo.edit_tree(work.tree, swept.iter().map(|&(path, _)| (path, None)))?;

        let left: BTreeSet<_> =
            untracked.iter().map(|path| path.as_bstr()).chain(swept.iter().map(|(_, litter)| *litter)).collect();
        if !left.is_empty() {
            work.notes.push(format!(
                "left litter, which is no part of its work: {}",
                some_of(left.iter().map(|path| quote_for_terminal(path)))
            ));
        }
        Ok(())
    }

    fn leave_out_noise(&self, work: &mut CapturedWork) -> Result<()> {
        let repo = &self.repo;
        self.origins.noisy.iter().try_for_each(|content| repo.write_blob(content).map(drop))?;
        let (mut edits, taken) = (Edits::new(), self.derived_and_taken_up()?);
        let noise = self.noise_on(work.base)?;
        let noise = noise.iter().filter(|change| !taken.contains(&change.path));
        let mut noisy: Vec<_> = noise
            .map(|change| Ok::<_, Error>((change, change.path.clone(), self.blob_in(work.tree, &change.path)?)))
            .try_collect()?;
        let gone = noisy.iter().filter(|(change, _, now)| now.is_none() && change.old.is_some());
        let (gone, were): (Vec<_>, Vec<_>) =
            gone.filter_map(|&(change, ..)| Some((change, (&change.path, change.new?)))).unzip();
        if !gone.is_empty() {
            let changes = repo.changes(repo.tree_of(work.base)?, work.tree)?;
            let added = changes.iter().filter(|change| change.old.is_none() && self.noise_at(&change.path).is_none());
            let renames =
                repo.renames(&were, &added.filter_map(|change| Some((&change.path, change.new?))).collect_vec());
            noisy.extend(
                gone.into_iter()
                    .zip(renames)
                    .filter_map(|(change, to)| to.map(|(path, blob)| (change, path.clone(), Some(blob)))),
            );
        }
        for (change, path, now) in noisy {
            let rest = match noise::without(repo, change, now) {
                Rest::Work(rest) => rest,
                Rest::Scraps(scraps) => {
                    work.aside.insert(path.clone(), Some(scraps));
                    None
                }
                Rest::Mixed => {
                    work.doubts.push(Doubt::new(vec![path.clone()], "where that cannot be told from what setup did"));
                    now
                }
            };
            edits.insert(path, rest);
        }
        work.tree = edits::apply(repo, work.tree, &edits)?;
        Ok(())
    }

    /// The noise as it would be on a newer base. What that has too, or has rewritten, is noise no longer.
    fn noise_on(&self, base: Oid) -> Result<Vec<Change>> {
        let (repo, noise) = (&self.repo, &self.state.noise);
        if base == self.origin() || noise.is_empty() {
            return Ok(noise.clone());
        }
        let (origin, base) = (repo.tree_of(self.origin())?, repo.tree_of(base)?);
        let moved = |version: fn(&Change) -> Option<Blob>| {
            let tree = repo.edit_tree(origin, noise.iter().map(|change| (change.path.as_bstr(), version(change))))?;
            repo.merge_trees(origin, base, tree, ["", ""])
        };
        let (clean, noisy) = (moved(|change| change.old)?, moved(|change| change.new)?);
        let rewritten: BTreeSet<_> =
            clean.conflicts.iter().chain(&noisy.conflicts).map(|conflict| &conflict.path).collect();
        Ok(repo
            .changes(clean.tree, noisy.tree)?
            .into_iter()
            .filter(|change| !rewritten.contains(&change.path))
            .collect())
    }

    /// The files that `setup` derived from members' edits, and that the member then wrote or staged.
    pub(super) fn derived_and_taken_up(&self) -> Result<BTreeSet<&BString>> {
        if self.origins.derived.is_empty() {
            return Ok(BTreeSet::new());
        }
        let (disk, index) =
            (Disk::open(&self.folder)?, Index::read(&self.repo, &self.claim.git_dir.join("index")).ok().flatten());
        let is_taken_up = |change: &&Change| {
            let Some(&then) = self.origins.derived.get(&change.path) else { return false };
            let now = disk.stamp(&change.path).ok().flatten();
            let is_written = then.or(now).is_some() && !scan::is_unchanged(then, now);
            is_written || index.as_ref().is_some_and(|index| index.blob(change.path.as_bstr()) == change.new)
        };
        Ok(self.state.noise.iter().filter(is_taken_up).map(|change| &change.path).collect())
    }

    fn measure_against_base(
        &self,
        mut work: CapturedWork,
        lineage: &Lineage,
        given: GivenBase,
    ) -> Result<CapturedWork> {
        let repo = &self.repo;
        let is_rebasing = ["rebase-merge", "rebase-apply"].iter().any(|name| self.claim.git_dir.join(name).exists());
        if lineage.tips == [self.origin()] && !is_rebasing {
            return Ok(work);
        }
        let measured = given.measure(repo, &lineage.tips, &lineage.visited, work.tree)?;
        work.tree = measured.tree;
        work.differs_from_commits = !measured.behind.is_empty() || !lineage.foreign.is_empty();
        if !measured.behind.is_empty() {
            let files = some_of(measured.behind.iter().map(|path| quote_for_terminal(path)));
            work.notes
                .push(format!("built on an older commit than its start; what it lacked of {files} is not reverted"));
        }
        work.doubts.extend(Doubt::of_older_commit(&measured));
        let changed: BTreeSet<_> =
            repo.changes(repo.tree_of(work.base)?, work.tree)?.into_iter().map(|change| change.path).collect();
        work.doubts.extend(
            is_rebasing.then(|| Doubt::new(changed.iter().cloned().collect(), "and stopped in the middle of a rebase")),
        );
        let mut files = BTreeSet::new();
        for commit in &lineage.foreign {
            let before = commit.parents.first().map_or(Ok(repo.empty_tree()), |&parent| repo.tree_of(parent))?;
            files.extend(
                repo.changes(before, commit.tree)?
                    .into_iter()
                    .map(|change| change.path)
                    .filter(|path| changed.contains(path)),
            );
        }
        if let Some(last) = lineage.foreign.last().filter(|_| !files.is_empty()) {
            let subject = last.message.lines().next().unwrap_or_default().to_str_lossy();
            let reason = format!("with commits from another branch, up to {} `{subject}`", last.id.short());
            work.doubts.push(Doubt { commit: Some(last.id), ..Doubt::new(files.into_iter().collect(), reason) });
        }
        Ok(work)
    }

    pub(super) fn noise_at(&self, path: &BString) -> Option<&Change> {
        let noise = &self.state.noise;
        noise.binary_search_by(|change| change.path.cmp(path)).ok().map(|at| &noise[at])
    }

    pub(super) fn blob_in(&self, tree: Oid, path: &[u8]) -> Result<Option<Blob>> {
        Ok(self.repo.entry_at(tree, path.as_bstr())?.and_then(|entry| entry.blob()))
    }
}
