//! What in a worktree did not come from its member, recorded before the member begins.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::stash;
use crate::error::{Error, Result};
use crate::git::checkout::{Disk, Stamp, Time, ancestors};
use crate::git::{Change, Oid, Repo};
use crate::worktree::secrets::finder::Secret;
use crate::worktree::secrets::recognise::{self, Author, LARGEST_SOURCE};
use crate::worktree::stored::Origins;
use crate::worktree::{Bounds, Spec, Worktree};

/// How many untracked files are recorded by name, and how many are searched for secrets, the topmost first.
const LISTED: usize = 2000;
const SOURCES: usize = 200;
/// How much of the noise is kept here. The rest goes to the object store.
const KEPT_BYTES: u64 = 32 << 20;

impl Origins {
    pub fn of(repo: &Repo, spec: &Spec<'_>, made_at: Time) -> Result<Self> {
        let start = repo.tree_of(spec.commit)?;
        let added = repo.changes(start, spec.files.unwrap_or(start))?.into_iter().filter(|change| change.old.is_none());
        let with_folders =
            |change: Change| ancestors(&change.path).map(BString::from).chain([change.path.clone()]).collect_vec();
        Ok(Self {
            made_at,
            branch: spec.branch.map(String::from),
            bases: spec.bases.to_vec(),
            excludes: spec.excludes.map(String::from),
            carried: added.flat_map(with_folders).collect(),
            stash: stash::entries(repo),
            ..Self::default()
        })
    }
}

/// What `setup` is known to change on the base.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum OnBase {
    /// Anything that it changes may be so.
    #[default]
    Unknown,
    /// This worktree is at the base.
    Here,
    Files(BTreeSet<BString>),
}

impl OnBase {
    fn leaves_alone(&self, path: &BStr) -> bool {
        matches!(self, Self::Files(changed) if !ancestors(path).chain([path]).any(|part| changed.contains(part)))
    }
}

impl Worktree {
    /// Whether `.worktreeinclude` put anything here.
    pub fn has_copies(&self) -> bool {
        !self.state.copies.is_empty()
    }

    /// The files and ignored folders that `setup` changed, if it ran on the base.
    pub fn changed_by_setup(&self) -> Option<Vec<BString>> {
        self.origins.changed_on_base.clone()
    }

    /// Records that what is on disk now, beyond `tree`, is not the member's.
    pub fn note_setup(&mut self, tree: Oid, bounds: &dyn Bounds, on_base: &OnBase) -> Result<()> {
        let (files, disk) = (self.files(bounds, tree)?, Disk::open(&self.folder)?);
        self.set_noise(tree, files.tree)?;
        let untracked = self.topmost_files(&disk, &files.passed_over, LISTED);
        let mut secrets = self.secrets_in(&disk, &untracked);
        for change in &self.state.noise {
            let own = self.secrets_added_by(change);
            if own.is_empty() && on_base.leaves_alone(change.path.as_bstr()) {
                self.origins.derived.insert(change.path.clone(), disk.stamp(&change.path)?);
            }
            secrets.extend(own);
        }
        let origins = &mut self.origins;
        origins.secrets = secrets;
        let changed =
            self.state.noise.iter().map(|change| &change.path).chain(files.passed_over.iter().map(|(path, _)| path));
        origins.changed_on_base = matches!(on_base, OnBase::Here).then(|| changed.cloned().collect());
        origins.placed = files.passed_over.into_iter().chain(untracked).map(|(path, _)| path).collect();
        if !(origins.placed.is_empty() && origins.derived.is_empty()) {
            origins.placed_before = next_tick(&disk)?;
        }
        self.save()
    }

    /// Records how the disk differs from `tree` as noise. Later captures then leave out what `test` or a hook changed,
    /// unless a person writes or stages it.
    pub fn count_as(&mut self, tree: Oid, bounds: &dyn Bounds) -> Result<()> {
        let never_work: BTreeSet<_> = self
            .state
            .noise
            .iter()
            .map(|change| change.path.clone())
            .filter(|path| !self.origins.derived.contains_key(path))
            .collect();
        if !self.set_noise(tree, self.files(bounds, tree)?.tree)? && self.origins.derived.is_empty() {
            return Ok(());
        }
        let (disk, paths) = (Disk::open(&self.folder)?, self.state.noise.iter().map(|change| &change.path));
        self.origins.derived = paths
            .filter(|path| !never_work.contains(*path))
            .map(|path| Ok::<_, Error>((path.clone(), disk.stamp(path)?)))
            .try_collect()?;
        self.save()
    }

    /// Says whether that changed anything.
    pub(super) fn set_noise(&mut self, tree: Oid, on_disk: Oid) -> Result<bool> {
        let noise = self.repo.changes(tree, on_disk)?;
        if noise == self.state.noise {
            return Ok(false);
        }
        let (mut noisy, mut size) = (Vec::new(), 0);
        for change in &noise {
            change.old.map(|clean| self.repo.persist(clean.id)).transpose()?;
            let Some(new) = change.new.filter(|new| new.kind.is_file()) else { continue };
            size += self.repo.blob_size(new.id)?;
            if size <= KEPT_BYTES {
                noisy.push(self.repo.blob(new.id)?);
            } else if change.old.is_some() {
                self.repo.persist(new.id)?;
            }
        }
        (self.state.noise, self.origins.noisy) = (noise, noisy);
        Ok(true)
    }

    fn secrets_added_by(&self, change: &Change) -> Vec<Secret> {
        if change.new.is_none_or(|new| !self.repo.blob_size(new.id).is_ok_and(|size| size <= LARGEST_SOURCE)) {
            return Vec::new();
        }
        let added = &self.repo.lines_of(change.new) - &self.repo.lines_of(change.old);
        recognise::in_source(change.path.as_bstr(), &bstr::join("\n", added), Author::Program)
    }

    fn secrets_in(&self, disk: &Disk, untracked: &[(BString, Stamp)]) -> Vec<Secret> {
        let is_copy = |path: &BStr| self.state.copies.contains(path);
        let copies = self.state.copies.iter().sorted_by_key(|path| path.find_iter("/").count()).take(SOURCES);
        // What is older was handed on by `fanout.keep`.
        let made =
            untracked.iter().filter(|(path, stamp)| stamp.changed >= self.origins.made_at && !is_copy(path.as_bstr()));
        let sources = copies.chain(made.map(|(path, _)| path).take(SOURCES));
        let read = |path: &BString| {
            // Through a symlink too, as `ln -s` is a usual way to share `.env`.
            let file = disk.full_path(path);
            file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_SOURCE)?;
            let author = if is_copy(path.as_bstr()) { Author::Person } else { Author::Program };
            Some(recognise::in_source(path.as_bstr(), &std::fs::read(file).ok()?, author))
        };
        sources.filter_map(read).concat()
    }
}

/// A time that is after every change so far, and no later than any to come.
fn next_tick(disk: &Disk) -> Result<Time> {
    const LONGEST_TICK: Duration = Duration::from_secs(2);
    let (began, then) = (Instant::now(), disk.now()?);
    loop {
        let now = disk.now()?;
        if now > then || began.elapsed() > LONGEST_TICK {
            return Ok(now);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
