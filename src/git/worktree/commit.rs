//! A member's work as a commit, and its worktree made to agree with that commit.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::capture::Capture;
use super::disk::Disk;
use super::index::Index;
use super::manifest::Manifest;
use super::noise::{self, Rest};
use super::secrets::{self, Finder, Secret};
use super::{Work, Worktree, capture, convert, nested};
use crate::error::{Context, Result};
use crate::git::{Change, Commit, NewCommit, Oid};

impl Worktree {
    /// The commits that the member has put on top of what the work counts from, oldest first.
    pub fn own_commits(&self, work: &Work) -> Result<Vec<Commit>> {
        self.head().map_or(Ok(Vec::new()), |head| self.repo.commits_between(&[work.base, self.start()], head))
    }

    /// The last of the member's commits if they may land, and otherwise the commit that the work counts from.
    pub fn parent_for(&self, work: &Work, own: &[Commit]) -> Result<Oid> {
        let repo = &self.repo;
        let changes = repo.changes(repo.tree_of(work.base)?, work.tree)?;
        let taken = self.derived_and_taken_up()?;
        let is_final = |touched: &Change| changes.binary_search_by(|change| change.path.cmp(&touched.path)).is_ok();
        let is_noisy = |touched: &Change| {
            let noise =
                self.state.noise.iter().find(|noise| noise.path == touched.path && !taken.contains(&noise.path));
            noise.is_some_and(
                |noise| !matches!(noise::without(repo, noise, touched.new), Rest::Work(rest) if rest == touched.new),
            )
        };
        let mut parent = work.base;
        for commit in own.iter().filter(|_| !work.is_recast && !changes.is_empty()) {
            let touched = repo.changes(repo.tree_of(parent)?, commit.tree)?;
            if commit.parents != [parent] || !touched.iter().all(|change| is_final(change) && !is_noisy(change)) {
                return Ok(work.base);
            }
            parent = commit.id;
        }
        Ok(parent)
    }

    /// No commit is made if `parent` has the tree already.
    pub fn commit(&self, parent: Oid, tree: Oid, message: &str) -> Result<Oid> {
        let repo = &self.repo;
        let changes = repo.changes(repo.tree_of(self.start())?, tree)?;
        nested::rescued(repo, &changes)?.into_iter().try_for_each(|files| nested::pin(repo, files))?;
        if repo.tree_of(parent)? == tree {
            return Ok(parent);
        }
        let commit = NewCommit { tree, parents: &[parent], message: message.into(), author: None, sign: true };
        // Work is saved even when there is nobody to unlock the signing key.
        repo.write_commit(&commit).or_else(|_| repo.write_commit(&NewCommit { sign: false, ..commit }))
    }

    /// A commit on top of the work's own, with the edits that are no part of it.
    pub fn commit_aside(&self, work: &Work, parent: Oid) -> Result<Option<Oid>> {
        let tree = capture::apply(&self.repo, work.tree, &work.aside)?;
        (tree != work.tree).then(|| self.commit(parent, tree, "Edits that are no part of a member's work")).transpose()
    }

    /// The secrets from files that are not the member's, which its work or its commits hold.
    pub fn leaks(&self, work: &Work, own: &[Commit]) -> Result<Vec<Secret>> {
        let repo = &self.repo;
        let Some(finder) = Finder::new(repo, &self.origins.secrets) else { return Ok(Vec::new()) };
        let base = repo.tree_of(work.base)?;
        let trees = own.iter().map(|commit| commit.tree).chain([work.tree]);
        let changes: Vec<Change> = trees.map(|tree| repo.changes(base, tree)).flatten_ok().try_collect()?;
        let files = changes.iter().filter_map(|change| change.new).filter(|blob| blob.kind.is_file()).unique();
        let mut found = Vec::new();
        for text in files.map(|blob| repo.blob(blob.id)).chain(own.iter().map(|commit| Ok(commit.message.to_vec()))) {
            found.extend(finder.find(&text?).map(|(secret, value)| (secret, value.to_vec())));
        }
        let private = found.into_iter().unique().filter(|(_, value)| !secrets::is_public(repo, self.start(), value));
        Ok(private.map(|(secret, _)| secret.clone()).collect())
    }

    /// The files of the start that are changed or gone.
    pub fn rewritten(&self) -> Result<Vec<BString>> {
        let disk = Disk::open(&self.folder)?;
        let edits =
            Capture { admits: &|_, _, _| false, ..Capture::new(&self.repo, &disk, &self.state.manifest) }.edits()?;
        Ok(edits.into_keys().collect())
    }

    /// The files that `setup` changed, if it ran on the base.
    pub fn changed_by_setup(&self) -> Option<Vec<BString>> {
        self.origins.changed_on_base.clone()
    }

    /// Has later captures go on from this work, which is now `commit`. `head` is where the member had left HEAD.
    pub fn account_for(&mut self, work: &Work, commit: Oid, head: Option<Oid>) -> Result<()> {
        self.log_capture(commit)?;
        let has_moved = work.is_recast || work.base != self.origin();
        if has_moved {
            self.origins.settled = Some((work.base, head.into_iter().chain([commit]).collect()));
        }
        if self.set_noise(work.tree, work.on_disk)? || has_moved { self.save() } else { Ok(()) }
    }

    /// If HEAD has been moved to the captured `commit`, makes the index match, so that `git status` there is clean.
    pub fn settle(&self, commit: Oid) -> Result<()> {
        if self.head() == Some(commit) {
            self.write_index(&self.tracked_against(self.repo.tree_of(commit)?)?)
        } else {
            Ok(())
        }
    }

    /// Calls `hook` while the whole change from `base` to `tree` is staged, and every file is on disk. Also returns the
    /// paths that were staged meanwhile.
    pub fn while_staged<T>(&self, base: Oid, tree: Oid, hook: impl FnOnce(&Path) -> T) -> Result<(T, Vec<BString>)> {
        let (repo, disk) = (&self.repo, Disk::open(&self.folder)?);
        let mut manifest = self.tracked_against(tree)?;
        // A hook's settings and scripts may lie outside a sparse checkout.
        let mut absent = Vec::new();
        for file in manifest.files.iter_mut().filter(|file| file.sparse && matches!(disk.stamp(&file.path), Ok(None))) {
            file.sparse = false;
            absent.push(file.path.clone());
        }
        convert::write(repo, &disk, &manifest, &absent.iter().map(|path| path.as_bstr()).collect::<Vec<&BStr>>())?;
        self.write_index(&manifest)?;

        // The branch stays where it is, so a kill here loses nothing.
        let (head, index) = (self.claim.git_dir.join("HEAD"), self.claim.git_dir.join("index"));
        let was = std::fs::read(&head).context("cannot read the worktree's HEAD")?;
        crate::git::records::replace_file(&head, format!("{base}\n").as_bytes())?;
        let verdict = hook(&index);
        crate::git::records::replace_file(&head, &was)?;
        let after = Index::read(repo, &index)?.map(|index| index.files(repo)).transpose()?;
        Ok((
            verdict,
            after.map(|files| manifest.edits_to(&Manifest::new(files)).into_keys().collect()).unwrap_or_default(),
        ))
    }

    fn write_index(&self, manifest: &Manifest) -> Result<()> {
        let (draft, index) = (self.claim.git_dir.join("index.settled"), self.claim.git_dir.join("index"));
        Index::of(&self.repo, &manifest.files).write(&draft)?;
        std::fs::rename(draft, &index).context(format_args!("cannot write {}", index.display()))
    }
}
