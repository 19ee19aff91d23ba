//! Copying the user's ignored files that `.worktreeinclude` lists, such as `.env`, into a worktree.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use super::users_checkout;
use crate::error::{Context, Error, Result};
use crate::git::checkout::{Disk, Ignores, Manifest, ancestors};
use crate::git::{Change, EntryKind, Oid, Repo, RunGit, quiet_git, quote_for_terminal};

const LIST: &str = ".worktreeinclude";

/// Returns the paths of the copies.
pub fn copy(repo: &Repo, source: &Disk, disk: &Disk, manifest: &Manifest) -> Result<BTreeSet<BString>> {
    let mut copies = listed(repo, source)?;
    let is_tracked = |path: &[u8]| manifest.file(path).is_some();
    copies.retain(|path| {
        !is_tracked(path) && manifest.folder_position(path).is_none() && !ancestors(path).any(|at| is_tracked(at))
    });
    for folder in copies.iter().flat_map(|path| ancestors(path)).sorted().dedup() {
        disk.create_folder(folder)?;
    }
    for path in &copies {
        let (from, to) = (source.full_path(path), disk.full_path(path));
        disk.remove(path)?;
        let copied = match source.stamp(path)?.and_then(|stamp| stamp.kind()) {
            Some(EntryKind::Symlink) => from.read_link().and_then(|target| symlink(target, &to)),
            Some(kind) if kind.is_file() => std::fs::copy(&from, &to).map(drop),
            _ => Ok(()),
        };
        copied.context(format_args!("cannot copy {}, which {LIST} lists", quote_for_terminal(path)))?;
    }
    Ok(copies)
}

/// The changes that put a listed file's content under another name, each with that file's path.
pub fn included_copies(repo: &Repo, snapshot_tree: Oid, changes: &[Change]) -> Result<Vec<(BString, BString)>> {
    /// Shorter files, such as `{}`, are equal by chance.
    const SHORTEST_SECRET: u64 = 8;
    let Some(users) = users_checkout::find(repo)? else { return Ok(Vec::new()) };
    let source = Disk::open(&users.path)?;
    let mut by_size = Vec::new();
    for path in listed(repo, &source)? {
        by_size.extend(source.stamp(&path)?.map(|stamp| (stamp.size, path)));
    }
    let by_size = by_size.into_iter().filter(|(size, _)| *size >= SHORTEST_SECRET).into_group_map();
    if by_size.is_empty() {
        return Ok(Vec::new());
    }
    let mut copies = Vec::new();
    for change in changes {
        let Some(new) = change.new.filter(|new| new.kind.is_file()) else { continue };
        for secret in by_size.get(&repo.blob_size(new.id)?).into_iter().flatten() {
            let is_public = || Ok::<_, Error>(repo.listing(snapshot_tree)?.iter().any(|file| file.id == new.id));
            if source.read(secret, new.kind)? == Some(repo.blob(new.id)?) && !is_public()? {
                copies.push((change.path.clone(), secret.clone()));
                break;
            }
        }
    }
    Ok(copies)
}

/// The untracked files that both the list and the ignore rules match.
fn listed(repo: &Repo, source: &Disk) -> Result<BTreeSet<BString>> {
    let mut paths = BTreeSet::new();
    if !source.root().join(LIST).is_file() {
        return Ok(paths);
    }
    let mut git = quiet_git(source.root());
    let matched = git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-from", LIST]).run()?;
    let mut rules = Ignores::on_disk(repo, source.root(), &Manifest::new(Vec::new()), None)?;
    // A nested repository is listed as a folder, with a slash at its end.
    for path in matched.split_str("\0").filter(|path| !path.is_empty() && !path.ends_with(b"/")) {
        if rules.ignores(path.into(), false)? {
            paths.insert(path.into());
        }
    }
    Ok(paths)
}
