//! `redefinition`: two migrations take one number in one folder.

mod names;

use std::collections::BTreeSet;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use self::names::{Migration, Scheme};
use crate::conflict::merge::files::{MergedFile, text_of};
use crate::conflict::{Combination, Finding, Kind, Location, listed};
use crate::error::Result;
use crate::git::{EntryKind, Oid, quote_for_terminal};
use crate::paths::{self, file_name, folder_of};

/// A migration of the merged tree.
struct Found {
    path: BString,
    migration: Migration,
}

pub fn findings(all: &Combination, files: &[MergedFile]) -> Result<Vec<Finding>> {
    let mut folders = BTreeSet::new();
    for file in files.iter().filter(|file| file.is_added()) {
        // A migration is a file, or a folder of files.
        for (path, is_folder) in [(file.path.as_bstr(), false), (folder_of(&file.path), true)] {
            folders.extend(Migration::at(path, is_folder).map(|_| folder_of(path)));
        }
    }
    let mut findings = Vec::new();
    for folder in folders {
        for rivals in rivals(all, all.tree, folder)? {
            if !is_excused(all, folder, &rivals)? && !is_ordered(all, files, &rivals)? {
                findings.extend(finding(all, folder, &rivals)?);
            }
        }
    }
    Ok(findings)
}

/// The groups of differently named migrations that share a number.
fn rivals(all: &Combination, tree: Oid, folder: &BStr) -> Result<Vec<Vec<Found>>> {
    let entries = all.repo.entries_at(tree, folder)?;
    let found = entries.iter().filter_map(|entry| {
        let path = paths::child(folder, &entry.name);
        Some(Found { migration: Migration::at(&path, entry.kind == EntryKind::Folder)?, path })
    });
    let distinct = found.unique_by(|found| (found.migration.slot(), found.migration.name.clone()));
    let groups = distinct.into_group_map_by(|found| found.migration.slot());
    let shared = groups.into_iter().filter(|(_, group)| group.len() > 1).collect_vec();
    // A pair of migrations that each have an up and a down half is one collision.
    let has_up_half = |number: &str| shared.iter().any(|((other, is_down), _)| other == number && !is_down);
    let doubled = shared.iter().map(|((number, is_down), _)| *is_down && has_up_half(number)).collect_vec();
    Ok(shared.into_iter().zip(doubled).filter(|(_, doubled)| !doubled).map(|((_, group), _)| group).collect())
}

fn is_excused(all: &Combination, folder: &BStr, group: &[Found]) -> Result<bool> {
    for tree in all.excused_trees(&all.all_sides())? {
        let before = rivals(all, tree, folder)?;
        let had = |earlier: &Vec<Found>| group.iter().all(|found| earlier.iter().any(|other| other.path == found.path));
        // Where numbers were shared already, they cannot be what tells the migrations apart.
        if before.iter().any(had) || group[0].migration.scheme == Scheme::Unknown && !before.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Django goes by dependencies: all is well if one new file names all the rivals but itself, as a merge migration does.
fn is_ordered(all: &Combination, files: &[MergedFile], group: &[Found]) -> Result<bool> {
    if group[0].migration.scheme != Scheme::Django {
        return Ok(false);
    }
    let folder = folder_of(&group[0].path);
    for file in files.iter().filter(|file| folder_of(&file.path) == folder) {
        let text = text_of(all.repo, Some(file.blob))?.unwrap_or_default();
        let names = |name: &str| ['"', '\''].iter().any(|quote| text.contains_str(format!("{quote}{name}{quote}")));
        if group.iter().all(|found| found.path == file.path || names(&found.migration.name)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn finding(all: &Combination, folder: &BStr, group: &[Found]) -> Result<Option<Finding>> {
    let adder =
        |found: &Found| all.sides.iter().position(|side| side.changes_at(&found.path).any(|at| at.old.is_none()));
    let by_side = group.iter().map(|found| (adder(found), found)).sorted_by_key(|(side, _)| *side).collect_vec();
    let Some(&(Some(_), newest)) = by_side.last() else { return Ok(None) };
    // One author who gives two files one number is following some other convention.
    if newest.migration.scheme == Scheme::Unknown && by_side.iter().map(|(side, _)| side).all_equal() {
        return Ok(None);
    }
    let author = |side: Option<usize>| side.map_or(all.base_name, |side| &all.sides[side].name);
    let claim =
        |&(side, found): &(_, &Found)| format!("{} ({})", quote_for_terminal(file_name(&found.path)), author(side));
    let number = &newest.migration.shown;
    let place = if folder.is_empty() { String::new() } else { format!(" in {}", quote_for_terminal(folder)) };
    let message = format!("migration {number} is taken{place} by {}", listed(&by_side.iter().map(claim).collect_vec()));
    let mut locations = Vec::new();
    for &(side, found) in &by_side {
        let (file, text) = first_file(all, found.path.as_bstr())?;
        locations.push(Location::new(author(side), file, &text, 1, 1, format!("takes number {number}")));
    }
    let names = all.names(by_side.iter().filter_map(|(side, _)| *side));
    let file = locations.last().map(|at| at.file.clone()).unwrap_or_default();
    let help = match newest.migration.scheme {
        Scheme::Django => {
            "renumber the later one and make it depend on the other, or run `manage.py makemigrations --merge`"
        }
        _ => "give the later one the next free number",
    };
    Ok(Some(Finding::new(Kind::Redefinition, file, names, message).symbol(number).at_each(locations).help(help)))
}

/// The migration's file, or one in its folder, with its text.
fn first_file(all: &Combination, path: &BStr) -> Result<(BString, Vec<u8>)> {
    let inside = all.repo.entries_at(all.tree, path)?;
    let file = inside.last().map_or(path.into(), |entry| paths::child(path, &entry.name));
    let blob = all.repo.entry_at(all.tree, file.as_bstr())?.and_then(|entry| entry.blob());
    Ok((file, text_of(all.repo, blob)?.unwrap_or_default()))
}
