//! A member's work: what git would commit in its worktree, less what is not its own, on the commit that it built on.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::base::GivenBase;
use super::captured::{Bounds, CapturedWork, Doubt};
use super::files::Files;
use super::lineage::Lineage;
use crate::error::Result;
use crate::git::checkout::Disk;
use crate::git::{Oid, quote_for_terminal};
use crate::text::some_of;
use crate::worktree::Worktree;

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
        if let Some(last) = lineage.foreign.last()
            && !files.is_empty()
        {
            let subject = last.message.lines().next().unwrap_or_default().to_str_lossy();
            let reason = format!("with commits from another branch, up to {} `{subject}`", last.id.short());
            work.doubts.push(Doubt { commit: Some(last.id), ..Doubt::new(files.into_iter().collect(), reason) });
        }
        Ok(work)
    }
}
