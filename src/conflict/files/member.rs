//! `scope` and `stray`: what a member should not have handed in, whatever the others did.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::conflict::merge::files::{MAX_FILE_BYTES, first_edit};
use crate::conflict::{Finding, Kind, Severity, Side};
use crate::error::Result;
use crate::git::{Change, EntryKind, Oid, Repo, quote_for_terminal};
use crate::paths::{self, folder_of};
use crate::worktree::{self, Bounds, Doubt, Secret, SecretFinder};

/// As many as Linux follows before it calls them a loop.
const MAX_SYMLINKS: usize = 40;

pub fn scope_findings(
    repo: &Repo,
    side: &Side,
    in_scope: impl Fn(&Change) -> bool,
    severity: Severity,
) -> Result<Vec<Finding>> {
    let finding = |change: &Change| {
        let verb = match (change.old, change.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "changed",
        };
        let finding = about(Kind::Scope, side, change, verb, "which is outside its scope").severity(severity);
        Ok(finding.at_each(first_edit(repo, side, &change.path, change.old, change.new)?))
    };
    side.changes.iter().filter(|change| !in_scope(change)).map(finding).collect()
}

/// What a member was given, by which its strays are told.
pub struct Given<'a> {
    pub bounds: &'a dyn Bounds,
    /// What it holds is no secret.
    pub snapshot_tree: Oid,
    /// The shared ignore rules at fan-out.
    pub excludes: Option<&'a str>,
    pub secrets: &'a [Secret],
}

pub fn stray_findings(repo: &Repo, side: &Side, given: &Given) -> Result<Vec<Finding>> {
    let ignored = newly_ignored(repo, side, given)?;
    let secrets: FxHashMap<_, _> =
        worktree::included_copies(repo, given.snapshot_tree, &side.changes)?.into_iter().collect();
    let finder = SecretFinder::new(given.secrets);
    let mut findings = Vec::new();
    for change in &side.changes {
        let reason = match secrets.get(&change.path) {
            _ if ignored.contains(&change.path) => Some("which git is told to ignore".to_owned()),
            Some(secret) => Some(format!("a copy of {}, which .worktreeinclude lists", quote_for_terminal(secret))),
            None => leak(repo, finder.as_ref(), change)?.or(strange_content(repo, side, change)?),
        };
        let verb = if change.old.is_none() { "added" } else { "changed" };
        findings.extend(reason.map(|reason| about(Kind::Stray, side, change, verb, &reason)));
    }
    Ok(findings)
}

/// None if the side no longer changes any of the doubted files.
pub fn doubt_finding(side: &Side, doubt: &Doubt) -> Option<Finding> {
    let change = doubt.files.iter().find_map(|file| side.changes_at(file).next())?;
    Some(about(Kind::Stray, side, change, "changed", &doubt.reason))
}

fn leak(repo: &Repo, finder: Option<&SecretFinder>, change: &Change) -> Result<Option<String>> {
    let Some((finder, new)) = finder.zip(change.new.filter(|new| new.kind.is_file())) else { return Ok(None) };
    let text = repo.blob(new.id)?;
    let places = [(0, change.path.as_slice())].into_iter().chain((1..).zip(text.lines()));
    Ok(places.filter_map(|(line, text)| Some((line, finder.find(text).next()?.0))).next().map(|(line, secret)| {
        let place = if line == 0 { "name".to_owned() } else { format!("line {line}") };
        format!("whose {place} has a secret from {}", quote_for_terminal(&secret.source))
    }))
}

fn about(kind: Kind, side: &Side, change: &Change, verb: &str, reason: &str) -> Finding {
    let message = format!("{} {verb} {}, {reason}", side.name, quote_for_terminal(&change.path));
    Finding::new(kind, change.path.clone(), vec![side.name.clone()], message)
}

/// The ignored files that the side added and its scope does not name. One that was tracked before and has only moved is not new.
fn newly_ignored(repo: &Repo, side: &Side, given: &Given) -> Result<FxHashSet<BString>> {
    let deleted: FxHashSet<_> =
        side.changes.iter().filter(|change| change.new.is_none()).map(|change| change.old).collect();
    let added = side.changes.iter().filter(|change| change.old.is_none() && !deleted.contains(&change.new));
    let added = added.map(|change| change.path.as_bstr()).collect_vec();
    let ignored = if added.is_empty() { Vec::new() } else { repo.ignored(side.tree, &added, given.excludes)? };
    Ok(ignored
        .into_iter()
        .filter(|(path, part)| !given.bounds.names(part, path, false))
        .map(|(path, _)| path.into())
        .collect())
}

fn strange_content(repo: &Repo, side: &Side, change: &Change) -> Result<Option<String>> {
    let Some(new) = change.new else { return Ok(None) };
    let old = change.old.filter(|old| old.kind == new.kind || old.kind.is_file() && new.kind.is_file());
    Ok(match new.kind {
        EntryKind::Submodule if old.is_none() && !is_declared_submodule(repo, side.tree, change.path.as_bstr())? => {
            Some("which is a repository of its own and not a submodule".to_owned())
        }
        EntryKind::Submodule => worktree::is_rescued(repo, new.id)?.then(|| {
            format!(
                "a submodule whose new work is in no other repository; `git ls-tree -r {}` lists it",
                new.id.short()
            )
        }),
        EntryKind::Symlink => {
            let target = repo.blob(new.id)?;
            leaves_tree(repo, side.tree, change.path.as_bstr())?
                .then(|| format!("a symlink that leads out of the tree, to {}", quote_for_terminal(&target)))
        }
        _ => {
            let size = repo.blob_size(new.id)?;
            let grew_past = size > MAX_FILE_BYTES && old.map_or(Ok(0), |old| repo.blob_size(old.id))? <= MAX_FILE_BYTES;
            grew_past
                .then(|| format!("which at {} MB is over {} MB", size.div_ceil(1_000_000), MAX_FILE_BYTES / 1_000_000))
        }
    })
}

fn is_declared_submodule(repo: &Repo, tree: Oid, path: &BStr) -> Result<bool> {
    Ok(repo.submodule_paths(tree)?.iter().any(|declared| declared == path))
}

/// Follows the symlink at `path`, and any others on its way, as the file system would. `.git` counts as outside.
fn leaves_tree(repo: &Repo, tree: Oid, path: &BStr) -> Result<bool> {
    let mut ahead: Vec<BString> = path.rsplit_str("/").map(BString::from).collect();
    let mut here = BString::default();
    let mut followed = 0;
    while let Some(name) = ahead.pop().filter(|_| followed <= MAX_SYMLINKS) {
        match name.as_slice() {
            b"" | b"." => {}
            b".." if here.is_empty() => return Ok(true),
            b".." => here = folder_of(&here).into(),
            _ if name.eq_ignore_ascii_case(b".git") => return Ok(true),
            _ => {
                let next = paths::child(&here, &name);
                match repo.entry_at(tree, next.as_bstr())?.filter(|entry| entry.kind == EntryKind::Symlink) {
                    Some(link) => {
                        let target = repo.blob(link.id)?;
                        if target.starts_with(b"/") {
                            return Ok(true);
                        }
                        ahead.extend(target.rsplit_str("/").map(BString::from));
                        followed += 1;
                    }
                    None => here = next,
                }
            }
        }
    }
    Ok(false)
}
