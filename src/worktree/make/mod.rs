//! Making a worktree, from nothing or from one whose member has finished.

pub(super) mod claim;
pub(super) mod disk_space;
pub(super) mod include;
pub(super) mod leftovers;
mod links;
pub(super) mod neighbours;
pub(super) mod pool;
mod records;
mod surroundings;
pub(super) mod users_checkout;

use std::collections::BTreeSet;
use std::path::PathBuf;

use bstr::BStr;

use self::claim::Claim;
use self::surroundings::Surroundings;
use super::stored::{Origins, StoredState};
use super::{Spec, Worktree, nested};
use crate::crash;
use crate::error::{Error, Result};
use crate::git::checkout::{CheckoutWriter, Disk, EditFinder, Index, Manifest, Scan};
use crate::git::{Expect, Repo, branch_ref};

impl Worktree {
    /// Makes a real git worktree. One of ours that is at that path already is reset, and its edits are dropped.
    pub fn create(repo: &Repo, spec: &Spec<'_>) -> Result<Self> {
        match Self::open(repo, spec.path) {
            Ok(Some(existing)) => existing.hand_over(spec),
            _ => Self::create_afresh(repo, spec),
        }
    }

    fn create_afresh(repo: &Repo, spec: &Spec<'_>) -> Result<Self> {
        let claim = Claim::on(repo, spec.path)?;
        claim.remove()?;
        claim
            .create_folder(None)
            .and_then(|folder| Self::fill(repo, spec, folder, None))
            .inspect_err(|_| drop(claim.remove()))
    }

    /// Turns this worktree into what [`Worktree::create`] would have made, apart from the paths in `spec.keep`.
    pub(super) fn hand_over(self, spec: &Spec<'_>) -> Result<Self> {
        self.claim.give_up()?;
        let moved = match self.path() == spec.path {
            true => Ok(self.folder.clone()),
            false => self.move_to(spec),
        };
        // A member can leave a checkout in a state that is easier to delete than to mend.
        moved.and_then(|folder| Self::fill(&self.repo, spec, folder, Some(&self))).or_else(|_| {
            self.claim.remove()?;
            Self::create_afresh(&self.repo, spec)
        })
    }

    fn move_to(&self, spec: &Spec<'_>) -> Result<PathBuf> {
        let folder = Claim::on(&self.repo, spec.path)?.create_folder(Some(&self.folder))?;
        crash::point("worktree-moved");
        self.claim.remove()?;
        // What is kept has absolute paths in it, as a virtual environment or a compiled test does.
        if !spec.keep.is_empty() {
            Surroundings::lock(&self.repo)?.forward(self.path(), spec.path)?;
        }
        Ok(folder)
    }

    fn fill(repo: &Repo, spec: &Spec<'_>, folder: PathBuf, old: Option<&Self>) -> Result<Self> {
        let disk = Disk::open(&folder)?;
        let made_at = disk.now()?;
        let folder_mode = old.map_or(disk.stamp(b"")?.unwrap_or_default().mode, |old| old.state.folder_mode);
        let users = users_checkout::find(repo)?;
        let checkout = CheckoutWriter { repo, disk: &disk, folder_mode, keep: spec.keep, clone_from: users.as_ref() };
        let mut manifest = write_files(&checkout, spec, old)?;
        crash::point("worktree-checked-out");

        let claim = Claim::on(repo, spec.path)?;
        claim.register(&folder, &point_head(repo, spec)?, Index::of(repo, &manifest.files), users.as_ref())?;
        manifest.seal(&disk)?;
        let mut copies = BTreeSet::new();
        if let Some(users) = &users {
            if old.is_none() {
                neighbours::link(repo, spec.path, &manifest, &users.path)?;
            }
            let users = Disk::open(&users.path)?;
            nested::fill(&disk, &manifest, &users)?;
            copies = include::copy(repo, &users, &disk, &manifest)?;
        }
        let index = Disk::open(&claim.git_dir)?.stamp(b"index")?;
        let state = StoredState { start: spec.commit, manifest, folder_mode, index, copies, noise: Vec::new() };
        let worktree = Self {
            origins: Origins::of(repo, spec, made_at)?,
            repo: repo.clone(),
            claim,
            folder,
            state,
            last_scan: Default::default(),
            is_at_rest: false,
        };
        worktree.save()?;
        crash::point("worktree-ready");
        Ok(worktree)
    }
}

/// Returns the manifest of the start commit, even where other files were asked for.
fn write_files(checkout: &CheckoutWriter<'_>, spec: &Spec<'_>, old: Option<&Worktree>) -> Result<Manifest> {
    let CheckoutWriter { repo, disk, .. } = *checkout;
    let start = repo.tree_of(spec.commit)?;
    let tree = spec.files.unwrap_or(start);
    repo.persist(tree)?;
    let edited = repo.changes(start, tree)?;
    let is_edited = |path: &BStr| edited.binary_search_by(|change| change.path.as_slice().cmp(path)).is_ok();
    let is_wanted = |path: &BStr| spec.only.is_none_or(|only| only(path)) || is_edited(path);
    let mut manifest = Manifest::of_tree(repo, tree, Some(&is_wanted))?;
    let nothing = Manifest::new(Vec::new());
    let before = old.map_or(&nothing, |old| &old.state.manifest);
    let scan = old.and_then(Worktree::fresh_scan).map_or_else(|| Scan::of(disk, before), Ok)?;
    if checkout.switch(before, scan, &mut manifest)? {
        // Only ignored paths may pass on: anything else would count as the next member's work.
        let capture = EditFinder::new(repo, disk, &manifest);
        let unignored = EditFinder { excludes: spec.excludes, nested: Some(&manifest), ..capture }.edits()?;
        unignored.keys().filter(|path| manifest.file(path).is_none()).try_for_each(|path| disk.remove(path))?;
    }
    if tree == start { Ok(manifest) } else { manifest.against(repo, start) }
}

/// Sets the worktree's branch, and returns what its HEAD file should hold.
fn point_head(repo: &Repo, spec: &Spec<'_>) -> Result<String> {
    let Some(branch) = spec.branch else { return Ok(spec.commit.to_string()) };
    let name = branch_ref(branch);
    if repo.reference(&name)?.is_some()
        && let Some(holder) = users_checkout::holder_of(repo, branch, spec.path)?
    {
        return Err(Error::failed(format!("{branch} is checked out in {}", holder.display())));
    }
    repo.set_reference(&name, spec.commit, Expect::Any, "git teams: start a worktree")?;
    Ok(format!("ref: {name}"))
}
