//! Takes what is not the member's out of its work: litter, noise, and edits that git was told to overlook.

use std::collections::BTreeSet;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::captured::{CapturedWork, Doubt};
use super::noise::{self, Rest};
use super::{git_commands, litter};
use crate::error::{Error, Result};
use crate::git::checkout::{Disk, Edits, Index, edits, scan};
use crate::git::{Blob, Change, Oid, quote_for_terminal};
use crate::text::some_of;
use crate::worktree::Worktree;

impl Worktree {
    pub(super) fn leave_out_overlooked(&self, work: &mut CapturedWork, overlooked: Edits) -> Result<()> {
        for (path, mut indexed) in overlooked {
            if let Some(noise) = self.noise_at(&path) {
                indexed =
                    if let Rest::Work(rest) = noise::without(&self.repo, noise, indexed) { rest } else { noise.old };
            }
            let edited = self.repo.blob_at(work.tree, &path)?;
            if edited != indexed {
                work.tree = self.repo.edit_tree(work.tree, [(path.as_bstr(), indexed)])?;
                work.aside.insert(path, edited);
            }
        }
        Ok(())
    }

    /// Takes out litter that was staged only by a wildcard. The `untracked` litter is out already, and only reported.
    pub(super) fn leave_out_litter(&self, work: &mut CapturedWork, untracked: &[BString]) -> Result<()> {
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

    pub(super) fn leave_out_noise(&self, work: &mut CapturedWork) -> Result<()> {
        let repo = &self.repo;
        self.origins.noisy.iter().try_for_each(|content| repo.write_blob(content).map(drop))?;
        let (mut edits, taken) = (Edits::new(), self.derived_and_taken_up()?);
        let noise = self.noise_on(work.base)?;
        let noise = noise.iter().filter(|change| !taken.contains(&change.path));
        let mut noisy: Vec<_> = noise
            .map(|change| Ok::<_, Error>((change, change.path.clone(), self.repo.blob_at(work.tree, &change.path)?)))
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

    /// What `setup` changed, carried over to a newer base. A change that the base has made too, or a file whose same
    /// lines it has rewritten, drops out.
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

    pub(super) fn noise_at(&self, path: &BString) -> Option<&Change> {
        let noise = &self.state.noise;
        noise.binary_search_by(|change| change.path.cmp(path)).ok().map(|at| &noise[at])
    }
}
