//! Repositories inside a worktree: submodules, and any that a member makes.

use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::error::{Context, Result};
use crate::git::checkout::{Disk, Manifest};
use crate::git::{Blob, Change, EntryKind, Expect, Oid, Repo, RunGit, git_in, quiet_git};
use crate::paths;

/// Followed by the id of a rescued tree.
pub const NESTED_PINS: &str = "refs/git-teams/nested/";

/// Fills each submodule from its checkout under `source`, with no network. One that is not there stays empty.
pub fn fill(disk: &Disk, manifest: &Manifest, source: &Disk) -> Result<()> {
    for module in manifest.files.iter().filter(|file| file.blob.kind == EntryKind::Submodule && !file.sparse) {
        let (from, to) = (source.full_path(&module.path), disk.full_path(&module.path));
        let Some(theirs) = Repo::open(&from).ok().filter(|theirs| theirs.contains(module.blob.id)) else { continue };
        let fill_one = || {
            let mut clone = quiet_git(disk.root());
            clone
                .args(["clone", "-q", "--shared", "--no-checkout", "--origin=origin", "--"])
                .args([&from, &to])
                .run()?;
            if let Some(url) = theirs.config("remote.origin.url") {
                git_in(&to).args(["config", "remote.origin.url"]).arg(url.to_os_str_lossy()).run()?;
            }
            git_in(&to).args(["checkout", "-q", "--detach", &module.blob.id.to_string()]).run()?;
            let inner = Manifest::of_tree(&theirs, theirs.tree_of(module.blob.id)?, None)?;
            fill(&Disk::open(&to)?, &inner, &Disk::open(&from.canonicalize().context("cannot open it")?)?)
        };
        fill_one().context(format_args!("cannot fill the submodule {}", module.path))?;
    }
    Ok(())
}

/// Whether a submodule's entry stands for files that a member left in a repository that has them nowhere else.
/// `git ls-tree -r` lists them.
pub fn is_rescued(repo: &Repo, gitlink: Oid) -> Result<bool> {
    Ok(gitlink == repo.empty_tree() || (repo.contains(gitlink) && repo.entries(gitlink).is_ok()))
}

/// The rescued trees that these changes bring in, each with its path.
pub fn rescued(repo: &Repo, changes: &[Change]) -> Result<Vec<(BString, Oid)>> {
    let mut trees = Vec::new();
    for change in changes {
        let Some(link) = change.new.filter(|blob| blob.kind == EntryKind::Submodule) else { continue };
        if is_rescued(repo, link.id)? {
            trees.push((change.path.clone(), link.id));
            let inner = rescued(repo, &repo.changes(repo.empty_tree(), link.id)?)?;
            trees.extend(inner.into_iter().map(|(path, tree)| (paths::child(&change.path, &path), tree)));
        }
    }
    Ok(trees)
}

/// Keeps the rescued tree of the repository in `folder` from `git gc`, which follows no submodule's entry. The
/// commits that none of its remotes has go into a parent.
pub fn pin(repo: &Repo, folder: &Path, tree: Oid) -> Result<()> {
    let name = format!("{NESTED_PINS}{tree}");

    let mut parents = Vec::new();
    // Git refuses to make a bundle of no commits.
    if let Ok(bundle) = git_in(folder).args(["bundle", "create", "-q", "-", "--all", "--not", "--remotes"]).run() {
        let file = Some(Blob { id: repo.write_blob(&bundle)?, kind: EntryKind::File });
        let history = repo.edit_tree(repo.empty_tree(), [("history.bundle".into(), file)])?;
        parents.push(repo.write_private_commit(
            history,
            &[],
            "Commits of a repository that a member left in its worktree",
        )?);
    }
    parents.extend(repo.reference(&name)?);
    let message = "Files of a repository that a member left in its worktree";
    repo.set_reference(&name, repo.write_private_commit(tree, &parents, message)?, Expect::Any, message).map(drop)
}
