//! Copying the user's ignored files that `.worktreeinclude` lists, such as `.env`, into a worktree.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use super::disk::Disk;
use super::manifest::{Manifest, ancestors};
use super::quiet_git;
use super::rules::Rules;
use crate::error::{Context, Result};
use crate::git::{EntryKind, Repo, RunGit, quote_for_terminal};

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

/// The untracked files that both the list and the ignore rules match.
fn listed(repo: &Repo, source: &Disk) -> Result<BTreeSet<BString>> {
    let mut paths = BTreeSet::new();
    if !source.root().join(LIST).is_file() {
        return Ok(paths);
    }
    let mut git = quiet_git(source.root());
    let matched = git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-from", LIST]).run()?;
    let mut rules = Rules::on_disk(repo, source.root(), &Manifest::new(Vec::new()))?;
    // A nested repository is listed as a folder, with a slash at its end.
    for path in matched.split_str("\0").filter(|path| !path.is_empty() && !path.ends_with(b"/")) {
        if rules.ignores(path.into(), false)? {
            paths.insert(path.into());
        }
    }
    Ok(paths)
}
