//! The changed files of a merged tree, and who wrote which part of each.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::step::Step;
use super::{Combination, Side};
use crate::conflict::{Finding, Kind, Location, lines, listed};
use crate::error::Result;
use crate::git::{Blob, Change, Oid, Repo, quote_for_terminal};

/// A larger file is a stray, and nothing reads it.
pub const MAX_FILE_BYTES: u64 = 50_000_000;

/// What the merges did, beyond making the last tree.
#[derive(Default)]
pub struct Trail {
    /// The tree after each side.
    trees: Vec<Oid>,
    moved: BTreeMap<BString, BString>,
    united: BTreeSet<BString>,
}

/// A file of the merged tree that some side other than the base changed.
pub struct MergedFile<'a> {
    pub all: &'a Combination<'a>,
    pub path: BString,
    pub blob: Blob,
    /// In the order of the sides.
    pub parts: Vec<Part<'a>>,
}

/// One side's change to a file.
pub struct Part<'a> {
    pub index: usize,
    pub side: &'a Side,
    /// Where that side has the file. Another may have renamed it.
    pub path: &'a BStr,
    pub old: Option<Blob>,
    pub new: Blob,
    /// Whether the side moved the file here and left its content alone.
    only_moved: bool,
}

impl Trail {
    pub fn record(&mut self, step: Step) {
        self.trees.push(step.tree);
        self.moved.extend(step.moved);
        self.united.extend(step.united);
    }

    /// Sorted by path.
    pub fn files<'a>(&self, all: &'a Combination<'a>) -> Result<Vec<MergedFile<'a>>> {
        let renamed: BTreeMap<_, _> = all.sides.iter().flat_map(exact_renames).collect();
        let mut by_path: BTreeMap<&BString, Vec<Part>> = BTreeMap::new();
        for (index, side) in all.sides.iter().enumerate() {
            let moved_to: BTreeSet<_> = exact_renames(side).map(|(_, new_path)| new_path).collect();
            for change in &side.changes {
                let only_moved = moved_to.contains(&change.path);
                let Some(new) = change.new else { continue };
                let part = Part { index, side, path: change.path.as_bstr(), old: change.old, new, only_moved };
                by_path.entry(self.destination(all, change, &renamed)?).or_default().push(part);
            }
        }
        let mut files = Vec::new();
        for (path, parts) in by_path.into_iter().filter(|(_, parts)| parts.iter().any(|part| !part.side.is_base)) {
            if let Some(blob) = all.repo.entry_at(all.tree, path.as_bstr())?.and_then(|entry| entry.blob()) {
                files.push(MergedFile { all, path: path.clone(), blob, parts });
            }
        }
        Ok(files)
    }

    /// Where a side's change ended up, given that another side may have renamed the file.
    fn destination<'p>(
        &'p self,
        all: &Combination,
        change: &'p Change,
        renamed: &BTreeMap<&BString, &'p BString>,
    ) -> Result<&'p BString> {
        Ok(match self.moved.get(&change.path).or(renamed.get(&change.path).copied()) {
            Some(new_path) if all.repo.entry_at(all.tree, change.path.as_bstr())?.is_none() => new_path,
            _ => &change.path,
        })
    }
}

/// The old and new paths of files that moved unchanged. The merge follows them without a word.
fn exact_renames(side: &Side) -> impl Iterator<Item = (&BString, &BString)> {
    let added = side.changes.iter().filter(|change| change.old.is_none());
    let added: FxHashMap<_, _> = added.map(|change| (change.new, &change.path)).collect();
    let deleted = side.changes.iter().filter(|change| change.new.is_none());
    deleted.filter_map(move |change| Some((&change.path, *added.get(&change.old)?)))
}

impl MergedFile<'_> {
    pub fn name(&self) -> String {
        quote_for_terminal(&self.path).into_owned()
    }

    /// Whether the base had no file at this path.
    pub fn is_added(&self) -> bool {
        self.parts.iter().find(|part| part.path == self.path).is_some_and(|part| part.old.is_none())
    }

    /// The merged text, unless a fault in it could be no finding.
    pub fn text_to_judge(&self) -> Result<Option<Vec<u8>>> {
        if self.parts.iter().any(|part| part.new.id == self.blob.id && self.all.standard.excuses(part.side)) {
            return Ok(None);
        }
        text_of(self.all.repo, Some(self.blob))
    }

    /// What a tree has under any of the names that the sides give the file.
    fn versions_in(&self, tree: Oid) -> Result<Vec<Blob>> {
        let paths = self.parts.iter().map(|part| part.path).unique();
        paths.map(|path| Ok(self.all.repo.entry_at(tree, path)?.and_then(|entry| entry.blob()))).flatten_ok().collect()
    }

    fn texts(&self, versions: impl IntoIterator<Item = Blob>) -> Result<Vec<Vec<u8>>> {
        versions.into_iter().unique().map(|blob| text_of(self.all.repo, Some(blob))).flatten_ok().collect()
    }

    /// The versions whose faults are no findings. None for a new file.
    pub fn excused_texts(&self) -> Result<Vec<Vec<u8>>> {
        let versions = self.all.excused_trees(&self.all.all_sides())?.into_iter().map(|tree| self.versions_in(tree));
        self.texts(versions.flatten_ok().collect::<Result<Vec<_>>>()?)
    }

    /// The fewest and earliest parts that are enough to give the file a fault.
    pub fn culprits(&self, is_faulty: impl Fn(&[u8]) -> bool) -> Result<Vec<&Part<'_>>> {
        let has_fault = |tree| Ok(self.texts(self.versions_in(tree)?)?.iter().any(|text| is_faulty(text)));
        let blamed = self.all.smallest_set(&self.parts.iter().map(|part| part.index).collect_vec(), has_fault)?;
        Ok(self.parts.iter().filter(|part| blamed.contains(&part.index)).collect())
    }

    /// Finds a line of the merged `text` in the version of the side that wrote it, or else of the base.
    pub fn author(&self, text: &[u8], line: u32, label: &str) -> Result<(Option<&Part<'_>>, Location)> {
        let repo = self.all.repo;
        for part in &self.parts {
            let (own, edits) = part.edits(repo)?;
            if let Ok(at) = lines::follow(&lines::hunks(text, &own), line)
                && edits.iter().any(|hunk| hunk.after.contains(&at))
            {
                return Ok((Some(part), lines::locate(&part.side.name, part.path, &own, at..at + 1, label)));
            }
        }
        let first = &self.parts[0];
        let base = text_of(repo, first.old)?.unwrap_or_default();
        let at = lines::follow(&lines::hunks(text, &base), line).unwrap_or_else(|near| near);
        Ok((None, lines::locate(self.all.base_name, first.path, &base, at..at + 1, label)))
    }

    /// `same-file`, if sides changed the file without seeing each other's change.
    pub fn shared_note(&self, trail: &Trail) -> Result<Option<Finding>> {
        let edits = self.parts.iter().filter(|part| !part.only_moved).collect_vec();
        let mut unaware = BTreeSet::new();
        for (at, part) in edits.iter().enumerate().filter(|(_, part)| !part.side.is_base) {
            for (before, earlier) in edits[..at].iter().enumerate().rev() {
                let merged = self.all.repo.entry_at(trail.trees[earlier.index], part.path)?.and_then(|at| at.blob());
                if part.old.is_some() && [Some(earlier.new), merged].contains(&part.old) {
                    break;
                }
                unaware.extend([before, at]);
            }
        }
        if unaware.is_empty() {
            return Ok(None);
        }
        let names = self.all.names(unaware.iter().map(|&at| edits[at].index));
        let message = match trail.united.contains(&self.path) {
            true => {
                format!("{} added to {} at the same place, and union kept each addition", listed(&names), self.name())
            }
            false => format!("{} each edited {}, and the lines merged", listed(&names), self.name()),
        };
        let mut note = Finding::new(Kind::SameFile, self.path.clone(), names, message);
        for part in unaware.into_iter().map(|at| edits[at]) {
            note = note.at_each(first_edit(self.all.repo, part.side, part.path, part.old, Some(part.new))?);
        }
        Ok(Some(note))
    }
}

impl Part<'_> {
    /// The side's own text, and what it changed in it.
    fn edits(&self, repo: &Repo) -> Result<(Vec<u8>, Vec<lines::Hunk>)> {
        let own = text_of(repo, Some(self.new))?.unwrap_or_default();
        let edits = lines::hunks(&text_of(repo, self.old)?.unwrap_or_default(), &own);
        Ok((own, edits))
    }

    /// The side's edit that is nearest to a line of the merged `text`.
    pub fn edit_near(&self, repo: &Repo, text: &[u8], line: u32) -> Result<Option<Location>> {
        let (own, edits) = self.edits(repo)?;
        let at = lines::follow(&lines::hunks(text, &own), line).unwrap_or_else(|near| near);
        let distance = |hunk: &&lines::Hunk| at.abs_diff(at.clamp(hunk.after.start, hunk.after.end));
        let nearest = edits.iter().min_by_key(distance);
        Ok(nearest.map(|hunk| lines::locate(&self.side.name, self.path, &own, hunk.after.clone(), lines::verb(hunk))))
    }
}

/// None for what is absent, binary, too large or not a regular file.
pub fn text_of(repo: &Repo, blob: Option<Blob>) -> Result<Option<Vec<u8>>> {
    match blob {
        Some(blob) if blob.kind.is_file() && repo.blob_size(blob.id)? <= MAX_FILE_BYTES => {
            Ok(Some(repo.blob(blob.id)?).filter(|content| !lines::is_binary(content)))
        }
        _ => Ok(None),
    }
}

/// The first lines that a side changed in a text file. It only illustrates, so a version that a mirror lacks is
/// skipped.
pub fn first_edit(
    repo: &Repo,
    side: &Side,
    path: &[u8],
    old: Option<Blob>,
    new: Option<Blob>,
) -> Result<Option<Location>> {
    if [old, new].iter().flatten().any(|blob| !repo.contains(blob.id)) {
        return Ok(None);
    }
    let Some(text) = text_of(repo, new)? else { return Ok(None) };
    let hunks = lines::hunks(&text_of(repo, old)?.unwrap_or_default(), &text);
    Ok(hunks.first().map(|hunk| lines::locate(&side.name, path, &text, hunk.after.clone(), lines::verb(hunk))))
}
