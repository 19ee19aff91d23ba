//! What each side did to the source files of one family of languages. A file is summed up only when it is asked about.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;

use super::search::Search;
use super::sources::{Memo, Sources, blobs};
use super::symbol_changes::{ChangeKind, Symbol, SymbolChanges};
use crate::conflict::{Combination, Finding, Kind, Location, listed};
use crate::git::{Blob, Change, Oid};
use crate::lang::facts::Name;
use crate::lang::{Language, line_of};

/// One side's change to one source file.
#[derive(Clone, Copy)]
pub struct FileEdit<'a> {
    pub side: usize,
    pub change: &'a Change,
    pub language: Language,
}

impl<'a> FileEdit<'a> {
    pub fn path(&self) -> &'a BStr {
        self.change.path.as_bstr()
    }
}

/// One side's change to one symbol.
#[derive(Clone)]
pub struct Claim<'a> {
    pub edit: FileEdit<'a>,
    pub symbol: Symbol,
}

pub struct Edits<'a> {
    pub combination: &'a Combination<'a>,
    pub sources: &'a Sources<'a>,
    by_path: BTreeMap<&'a BStr, Vec<FileEdit<'a>>>,
    summed_up: Memo<([Option<Oid>; 2], &'static str), Arc<SymbolChanges>>,
    /// For a file's new path, its old ones.
    moves: OnceLock<BTreeMap<BString, Vec<BString>>>,
}

impl<'a> Edits<'a> {
    pub fn new(combination: &'a Combination, sources: &'a Sources) -> Self {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for (side, change) in combination
            .sides
            .iter()
            .enumerate()
            .flat_map(|(index, side)| side.changes.iter().map(move |change| (index, change)))
        {
            if let Some(language) = sources.language_of(change.path.as_bstr()) {
                by_path.entry(change.path.as_bstr()).or_default().push(FileEdit { side, change, language });
            }
        }
        Self { combination, sources, by_path, summed_up: Memo::default(), moves: OnceLock::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = FileEdit<'a>> {
        self.by_path.values().flatten().copied()
    }

    pub fn of_path(&self, path: &BStr) -> &[FileEdit<'a>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    /// What a change does to the symbols that other files can see. Nothing, if a version cannot be read.
    pub fn sum_up(&self, change: &Change, language: Language) -> Arc<SymbolChanges> {
        self.summed_up
            .get_or((blobs(change), language.extension()), || Arc::new(sum_up(self.sources, change, language)))
    }

    pub fn claims(&self, edits: impl Iterator<Item = FileEdit<'a>>) -> Vec<Claim<'a>> {
        let of_file = |&edit: &FileEdit<'a>| {
            self.sum_up(edit.change, edit.language)
                .symbols
                .iter()
                .map(|symbol| Claim { edit, symbol: symbol.clone() })
                .collect_vec()
        };
        edits.collect_vec().par_iter().flat_map_iter(of_file).collect()
    }

    /// These sides' changes to symbols that have one of the names.
    pub fn claims_to(&self, sides: &[usize], names: &[Name]) -> Vec<Claim<'a>> {
        let search = Search::new(names.iter().cloned());
        let edits = self.all().filter(|edit| sides.contains(&edit.side)).collect_vec();
        let edits: Vec<_> = edits.into_par_iter().filter(|edit| self.sources.spells(edit.change, &search)).collect();
        let names: rustc_hash::FxHashSet<_> = names.iter().collect();
        self.claims(edits.into_iter()).into_iter().filter(|claim| names.contains(&claim.symbol.name)).collect()
    }

    /// The sides that added, removed or reshaped something of one of the names.
    pub fn changers(&self, names: &[Name]) -> Vec<usize> {
        let claims = self.claims_to(&self.combination.all_sides(), names);
        claims
            .iter()
            .filter(|claim| claim.symbol.change != ChangeKind::Body)
            .map(|claim| claim.edit.side)
            .sorted()
            .dedup()
            .collect()
    }

    /// The paths that a file had before a side moved it.
    pub fn former_paths(&self, path: &BStr) -> &[BString] {
        let find_moves = || {
            let mut moves = BTreeMap::<_, Vec<_>>::new();
            for edits in self.all().into_group_map_by(|edit| edit.side).into_values() {
                let only = |blob: fn(&Change) -> Option<Blob>| {
                    edits.iter().filter_map(move |edit| Some((&edit.change.path, blob(edit.change)?))).collect_vec()
                };
                let (gone, added) = (
                    only(|change| change.old.filter(|_| change.new.is_none())),
                    only(|change| change.new.filter(|_| change.old.is_none())),
                );
                for ((old, _), new) in gone.iter().zip(self.sources.repo.renames(&gone, &added)) {
                    new.into_iter().for_each(|(new, _)| moves.entry(new.clone()).or_default().push((*old).clone()));
                }
            }
            moves
        };
        let is_added = self.of_path(path).iter().any(|edit| edit.change.old.is_none());
        if is_added { self.moves.get_or_init(find_moves).get(path).map_or(&[], Vec::as_slice) } else { &[] }
    }

    /// Where another tree has a file of the merged one.
    pub fn path_in(&self, tree: Oid, path: &BStr) -> Option<BString> {
        let exists = |path: &&BStr| self.sources.blob_at(tree, path).is_some();
        Some(path)
            .filter(exists)
            .or_else(|| self.former_paths(path).iter().map(|path| path.as_bstr()).find(exists))
            .map(BString::from)
    }

    /// The sides that changed a file, under this name or one that it had before.
    pub fn authors(&self, path: &BStr) -> Vec<usize> {
        let paths = self.former_paths(path).iter().map(|path| path.as_bstr()).chain([path]);
        paths.flat_map(|path| self.of_path(path)).map(|edit| edit.side).sorted().dedup().collect()
    }

    pub fn name(&self, side: usize) -> &'a str {
        &self.combination.sides[side].name
    }

    /// Where a side's version has a symbol that it added or changed.
    pub fn location(&self, Claim { edit, symbol }: &Claim, label: &str) -> Option<Location> {
        let text = self.sources.text(edit.change.new?.id)?;
        let line = line_of(&text, symbol.at);
        Some(Location::new(self.name(edit.side), edit.path(), &text, line, line, label))
    }

    /// Whether the claims come from different sides, in different versions, and not from the base alone.
    pub fn are_independent(&self, claims: &[Claim]) -> bool {
        let edits = || claims.iter().map(|claim| claim.edit);
        edits().any(|edit| !self.combination.sides[edit.side].is_base)
            && !edits().map(|edit| edit.side).all_equal()
            && !edits().map(|edit| (edit.path(), edit.change.new)).all_equal()
    }

    /// A finding that says what each of the claims' sides `did`.
    pub fn finding(&self, kind: Kind, claims: &[Claim], did: &str, label: &str) -> Finding {
        let (last, names) =
            (&claims[claims.len() - 1], self.combination.names(claims.iter().map(|claim| claim.edit.side)));
        let message = format!("{} {did}", listed(&names));
        Finding::new(kind, last.edit.path(), names, message)
            .symbol(last.symbol.path.as_str())
            .at_each(claims.iter().filter_map(|claim| self.location(claim, label)))
    }
}

pub fn sum_up(sources: &Sources, change: &Change, language: Language) -> SymbolChanges {
    match blobs(change).map(|blob| blob.map(|blob| sources.summary(blob, language))) {
        [Some(None), _] | [_, Some(None)] => SymbolChanges::default(),
        [old, new] => SymbolChanges::between(language, old.flatten().as_ref(), new.flatten().as_ref()),
    }
}
