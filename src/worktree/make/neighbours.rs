//! Dependencies that a project reaches by a path out of its repository, such as `../dep`.
//!
//! A worktree lies in another folder than the user's checkout, so such a path would lead nowhere from there.
//! A symlink beside the worktree makes it lead to the same place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::surroundings::Surroundings;
use super::users_checkout;
use crate::error::{Error, Result};
use crate::git::checkout::{Manifest, Tracked, ancestors, manifest};
use crate::git::{EntryKind, Oid, Repo};
use crate::paths::file_name;

/// The files in which build tools are told of local dependencies.
const DECLARING: [&str; 15] = [
    ".gitmodules",
    "Cargo.toml",
    "CMakeLists.txt",
    "Gemfile",
    "Package.swift",
    "Pipfile",
    "composer.json",
    "go.mod",
    "go.work",
    "package.json",
    "pubspec.yaml",
    "pyproject.toml",
    "requirements.txt",
    "settings.gradle",
    "tsconfig.json",
];

/// Above a worktree lie its run's folder and the folder of all runs. What is above those is the user's.
const OWN_LEVELS: usize = 2;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Neighbour {
    /// How many folders up from the top of the repository: 1 for `../dep`.
    levels: usize,
    name: BString,
}

impl Neighbour {
    fn seen_from(&self, top: &Path) -> Option<PathBuf> {
        Some(top.ancestors().nth(self.levels)?.join(self.name.to_path().ok()?))
    }
}

/// Puts the symlinks beside a new worktree. They go with the last worktree in their folder.
pub fn link(repo: &Repo, worktree: &Path, manifest: &Manifest, users: &Path) -> Result<()> {
    for neighbour in find(repo, manifest, users)?.iter().filter(|found| found.levels <= OWN_LEVELS) {
        if let Some((link, target)) = neighbour.seen_from(worktree).zip(neighbour.seen_from(users)) {
            Surroundings::lock(repo)?.link(&link, &target)?;
        }
    }
    Ok(())
}

/// Refuses if a worktree with one of these names would take a dependency's place.
/// Returns a warning for each dependency that is too far out to be reached from a worktree.
pub fn check_neighbours(repo: &Repo, commit: Oid, names: &[&str]) -> Result<Vec<String>> {
    let Some(users) = users_checkout::find(repo)? else { return Ok(Vec::new()) };
    let found = find(repo, &Manifest::of_tree(repo, repo.tree_of(commit)?, None)?, &users.path)?;
    if let Some(name) = names.iter().find(|name| found.iter().any(|found| found.levels == 1 && found.name == **name)) {
        let message = format!("the worktree of member {name} would take the place of the dependency ../{name}");
        return Err(Error::refused(message).hint("give the member another name"));
    }
    let far = found.iter().filter(|found| found.levels > OWN_LEVELS);
    let paths = far.map(|found| format!("{}{}", "../".repeat(found.levels), found.name));
    Ok(paths.map(|path| format!("the path dependency {path} cannot be reached from a member's worktree")).collect())
}

/// Those that exist. A path that comes back into the user's checkout is none: it would test the wrong code.
fn find(repo: &Repo, manifest: &Manifest, users: &Path) -> Result<BTreeSet<Neighbour>> {
    let declares = |file: &&Tracked| match file.blob.kind {
        kind if file.sparse || kind == EntryKind::Submodule => false,
        kind => kind == EntryKind::Symlink || DECLARING.iter().any(|name| file_name(&file.path) == name),
    };
    let files: Vec<_> = manifest.files.iter().filter(declares).collect();
    manifest::fetch_blobs(repo, files.iter().copied())?;
    let named = files.par_iter().map(|file| Ok(named_in(&repo.blob(file.blob.id)?, ancestors(&file.path).count())));
    let is_real = |found: &Neighbour| found.seen_from(users).is_some_and(|at| at.exists() && !users.starts_with(at));
    Ok(named.collect::<Result<Vec<_>>>()?.into_iter().flatten().filter(is_real).collect())
}

/// The paths in a file, `depth` folders below the top, that lead out of the repository.
fn named_in(text: &[u8], depth: usize) -> Vec<Neighbour> {
    let words = text.split(|byte| byte.is_ascii_whitespace() || b"\"'`:=,;()[]{}".contains(byte));
    let neighbour = |word: &[u8]| {
        let steps = || word.split_str("/").filter(|step| *step != b"." && !step.is_empty());
        let ups = steps().take_while(|step| *step == b"..").count();
        Some(Neighbour { levels: ups.checked_sub(depth).filter(|levels| *levels > 0)?, name: steps().nth(ups)?.into() })
    };
    words.filter(|word| word.starts_with(b".")).filter_map(neighbour).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_that_leave_the_repository_count() {
        let found = |text: &str, depth| {
            named_in(text.as_bytes(), depth).iter().map(|at| format!("{} {}", at.levels, at.name)).collect::<Vec<_>>()
        };
        assert_eq!(found("a = { path = \"../dep/core\" }\nb = { path = './inside' }", 0), ["1 dep"]);
        assert_eq!(found("\"a\": \"file:../sibling\", \"b\": \"link:../../../far\"", 1), ["2 far"]);
        assert_eq!(found("replace example.com/m => ./../m\n-e ..", 0), ["1 m"]);
    }
}
