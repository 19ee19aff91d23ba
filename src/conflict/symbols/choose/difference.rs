//! How the merged tree differs from an excused one.

use bstr::{BStr, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::conflict::lines;
use crate::conflict::symbols::edits::Edits;
use crate::conflict::symbols::search::Search;
use crate::conflict::symbols::sources::{SourceFile, Sources, blobs};
use crate::conflict::symbols::symbol_changes::{ChangeKind, Role, Symbol};
use crate::error::Result;
use crate::git::{Change, Oid};
use crate::lang::Language;
use crate::lang::facts::{Name, Span};

pub type SourceChange = (Change, Language);

pub struct Difference {
    /// The excused tree.
    pub from: Oid,
    /// Sorted by path.
    pub sources: Vec<SourceChange>,
    pub manifests: Vec<Change>,
}

impl Difference {
    pub fn since(edits: &Edits, from: Oid) -> Result<Self> {
        let (changes, sources) = (edits.sources.repo.changes(from, edits.combination.tree)?, edits.sources);
        let manifests = changes
            .iter()
            .filter(|change| sources.family.manifest_keys(change.path.as_bstr()).is_some())
            .cloned()
            .collect();
        let with_language =
            |change: Change| sources.language_of(change.path.as_bstr()).map(|language| (change, language));
        Ok(Self { from, manifests, sources: changes.into_iter().filter_map(with_language).collect() })
    }

    pub fn len(&self) -> usize {
        self.sources.len() + self.manifests.len()
    }

    pub fn has(&self, path: &BStr) -> bool {
        self.sources.binary_search_by(|(change, _)| change.path.as_bstr().cmp(path)).is_ok()
    }

    /// The source files that differ, as the merged tree has them.
    pub fn files(&self) -> Vec<SourceFile> {
        let file = |(change, language): &SourceChange| {
            Some(SourceFile { path: change.path.clone(), blob: blobs(change)[1]?, language: *language })
        };
        self.sources.iter().filter_map(file).collect()
    }

    /// Whether it removes or reshapes any declaration but an import. It stops at the first.
    pub fn alters_declarations(&self, edits: &Edits) -> bool {
        let alters = |symbol: &Symbol| match (symbol.role, symbol.change) {
            (Role::Local, _) | (Role::Import, ChangeKind::Removed) => false,
            (_, change) => matches!(change, ChangeKind::Removed | ChangeKind::Signature),
        };
        let existing = self.sources.par_iter().filter(|(change, _)| change.old.is_some());
        existing.any(|(change, language)| edits.sum_up(change, *language).symbols.iter().any(alters))
    }

    /// Its additions, removals and reshapings of declarations that have one of the names.
    pub fn changes_to(&self, edits: &Edits, names: &[Name]) -> Vec<Symbol> {
        let (search, names) = (Search::new(names.iter().cloned()), FxHashSet::from_iter(names));
        let candidates = self.sources.par_iter().filter(|(change, _)| edits.sources.spells(change, &search));
        candidates
            .flat_map_iter(|file| sum_up_file(edits, file))
            .filter(|symbol| names.contains(&symbol.name))
            .collect()
    }

    /// The declarations that it adds, removes or reshapes, each with its file.
    pub fn symbols(&self, edits: &Edits) -> Vec<(&SourceChange, Symbol)> {
        let of_file = |file| sum_up_file(edits, file).into_iter().map(move |symbol| (file, symbol));
        self.sources.par_iter().flat_map_iter(of_file).collect()
    }
}

fn sum_up_file(edits: &Edits, (change, language): &SourceChange) -> Vec<Symbol> {
    let edit = edits.sum_up(change, *language);
    edit.symbols
        .iter()
        .filter(|symbol| symbol.change != ChangeKind::Body && symbol.role != Role::Local)
        .cloned()
        .collect()
}

/// The stretches of the new version that the old one lacks. A deletion leaves an empty one.
pub fn written(sources: &Sources, change: &Change) -> Option<Vec<Span>> {
    let [old, new] = change.new.map(|_| sources.texts(change))?;
    let ends = new.lines_with_terminator().scan(0, |end, line| {
        *end += line.len() as u32;
        Some(*end)
    });
    let starts = std::iter::once(0).chain(ends).collect_vec();
    Some(
        lines::quick_hunks(&old, &new)
            .iter()
            .map(|hunk| Span { start: starts[hunk.after.start as usize], end: starts[hunk.after.end as usize] })
            .collect(),
    )
}
