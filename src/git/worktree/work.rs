//! A member's work: its files as a tree, and that tree as a commit.

use bstr::{BStr, ByteSlice};

use super::capture::{self, Capture, Edits};
use super::disk::Disk;
use super::index::Index;
use super::rules::Rules;
use super::{Worktree, listed, nested, noise, scan};
use crate::error::{Context, Result};
use crate::git::{Change, NewCommit, Oid};

impl Worktree {
    /// The files as a tree, in memory, whatever was done to HEAD, the index or the stash. It changes nothing there.
    pub fn capture(&self) -> Result<Oid> {
        let mut edits = self.edits()?;
        for change in &self.state.noise {
            let now = edits.get(&change.path).copied().unwrap_or_else(|| self.state.manifest.blob(&change.path));
            edits.insert(change.path.clone(), noise::without(&self.repo, change, now));
        }
        capture::apply(&self.repo, self.start_tree()?, &edits)
    }

    /// Has what is on disk now count as `tree`, so that later captures leave out what `setup` or `test` changed.
    pub fn count_as(&mut self, tree: Oid) -> Result<()> {
        let on_disk = capture::apply(&self.repo, self.start_tree()?, &self.edits()?)?;
        let noise = self.repo.changes(tree, on_disk)?;
        if noise == self.state.noise {
            return Ok(());
        }
        for change in noise.iter().filter(|change| change.old.is_some()) {
            change.old.iter().chain(&change.new).try_for_each(|blob| self.repo.persist(blob.id))?;
        }
        self.state.noise = noise;
        self.save()
    }

    fn edits(&self) -> Result<Edits> {
        let (repo, state, disk) = (&self.repo, &self.state, &Disk::open(&self.folder)?);
        let index = self.changed_index();
        let (manifest, secrets) = (&state.manifest, &state.secrets);
        let mut edits = Capture { repo, disk, manifest, staged: index.as_ref(), secrets, nested: true }.edits()?;
        if let Some(index) = index {
            edits.extend(self.untracked_on_purpose(&index)?);
        }
        // A member that wiped its folder, `.git` and all, did not mean to delete the project.
        if !self.is_linked() {
            edits.retain(|_, blob| blob.is_some());
        }
        Ok(edits)
    }

    /// The index, if git has rewritten it and it can be read.
    fn changed_index(&self) -> Option<Index> {
        let now = Disk::open(&self.claim.git_dir).ok()?.stamp(b"index").ok()?;
        let changed = !scan::is_unchanged(self.state.index, now);
        changed.then(|| Index::read(&self.repo, &self.claim.git_dir.join("index")).ok()?)?
    }

    /// Ignored files that were taken out with `git rm --cached`. An index that was emptied, or reset to an older
    /// commit, lacks files for another reason.
    fn untracked_on_purpose(&self, index: &Index) -> Result<Edits> {
        let manifest = &self.state.manifest;
        let paths = manifest.files.iter().filter(|file| !file.sparse).map(|file| file.path.as_bstr());
        let dropped: Vec<&BStr> = paths.filter(|path| index.blob(path).is_none()).collect();
        let mut edits = Edits::new();
        if !dropped.is_empty() && !index.is_empty() && self.head_beyond_start().is_some() {
            let mut rules = Rules::on_disk(&self.repo, &self.folder, manifest)?;
            for path in dropped {
                edits.extend(rules.ignores(path, false).unwrap_or(false).then(|| (path.into(), None)));
            }
        }
        Ok(edits)
    }

    /// Commits a captured tree on top of the member's own commits if they may land, and otherwise on its start.
    /// No commit is made if that parent has the tree already.
    pub fn commit(&self, tree: Oid, message: &str) -> Result<Oid> {
        let repo = &self.repo;
        let changes = repo.changes(self.start_tree()?, tree)?;
        nested::rescued(repo, &changes)?.into_iter().try_for_each(|files| nested::pin(repo, files))?;
        let own = self.head_beyond_start().filter(|head| self.may_land(*head, &changes).unwrap_or(false));
        let parent = own.unwrap_or(self.start());
        if repo.tree_of(parent)? == tree {
            return Ok(parent);
        }
        let commit = NewCommit { tree, parents: &[parent], message: message.into(), author: None, sign: true };
        // Work is saved even when there is nobody to unlock the signing key.
        repo.write_commit(&commit).or_else(|_| repo.write_commit(&NewCommit { sign: false, ..commit }))
    }

    /// Whether the commits up to `head` are a straight line that touches only files of the final change.
    fn may_land(&self, head: Oid, changes: &[Change]) -> Result<bool> {
        let is_final = |touched: &Change| changes.binary_search_by(|change| change.path.cmp(&touched.path)).is_ok();
        for commit in self.repo.commits_between(&[self.start()], head)? {
            let [parent] = commit.parents[..] else { return Ok(false) };
            if !self.repo.changes(self.repo.tree_of(parent)?, commit.tree)?.iter().all(is_final) {
                return Ok(false);
            }
        }
        Ok(!changes.is_empty())
    }

    /// Where the member left HEAD.
    pub fn head(&self) -> Option<Oid> {
        listed::read_head(&self.repo, &self.claim.git_dir).1.filter(|head| self.repo.commit(*head).is_ok())
    }

    fn head_beyond_start(&self) -> Option<Oid> {
        self.head().filter(|head| self.repo.is_ancestor(self.start(), *head).unwrap_or(false))
    }

    /// If HEAD has been moved to the captured `commit`, makes the index match, so that `git status` there is clean.
    pub fn settle(&self, commit: Oid) -> Result<()> {
        let (draft, index) = (self.claim.git_dir.join("index.settled"), self.claim.git_dir.join("index"));
        if self.head() != Some(commit) {
            return Ok(());
        }
        let manifest = self.state.manifest.against(&self.repo, self.repo.tree_of(commit)?)?;
        Index::of(&self.repo, &manifest.files).write(&draft)?;
        std::fs::rename(draft, &index).context(format_args!("cannot write {}", index.display()))
    }

    fn start_tree(&self) -> Result<Oid> {
        self.repo.tree_of(self.start())
    }
}
