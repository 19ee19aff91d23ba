//! Reads and sums up each blob once, for all the trees that hold it.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Cache;
use super::search::Search;
use crate::error::Result;
use crate::git::{Change, EntryKind, Oid, Repo};
use crate::lang::facts::Span;
use crate::lang::resolve::{Files, Source, World};
use crate::lang::{Language, MAX_SOURCE_BYTES, occurrences};
use crate::paths::ancestors;

/// Computes the value for each key once, whichever threads ask.
pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `compute` must not use rayon, whose waiting thread could take up work that asks for the same key.
    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().expect("nothing panics under the lock").entry(key).or_default().clone();
        slot.get_or_init(compute).clone()
    }
}

/// The old and new blobs of a regular file.
pub fn blobs(change: &Change) -> [Option<Oid>; 2] {
    [change.old, change.new].map(|blob| blob.filter(|blob| blob.kind.is_file()).map(|blob| blob.id))
}

/// Shares files out among the threads. A thread drops the bodies and answers that it holds after each batch.
pub fn batches<T: Sync>(files: &[T]) -> rayon::slice::Chunks<'_, T> {
    files.par_chunks(files.len().div_ceil(rayon::current_num_threads()).clamp(1, 160))
}

#[derive(Clone)]
pub struct SourceFile {
    pub path: BString,
    pub blob: Oid,
    pub language: Language,
}

/// The source files of one family of languages.
pub struct Sources<'a> {
    pub repo: &'a Repo,
    pub family: Language,
    cache: Cache,
    texts: Memo<Oid, Option<Arc<str>>>,
    summaries: Memo<(Oid, &'static str), Option<Source>>,
    wholes: Memo<(Oid, &'static str), Option<Source>>,
    listings: Memo<Oid, Result<Arc<[SourceFile]>>>,
}

impl<'a> Sources<'a> {
    pub fn new(repo: &'a Repo, family: Language) -> Self {
        let cache = Cache::new(repo.state_dir().join("symbols"));
        Self {
            repo,
            family,
            cache,
            texts: Memo::default(),
            summaries: Memo::default(),
            wholes: Memo::default(),
            listings: Memo::default(),
        }
    }

    /// The language of a file, if it is of this family.
    pub fn language_of(&self, path: &BStr) -> Option<Language> {
        Language::of(path).filter(|language| language.family() == self.family.family())
    }

    /// `None` if the blob is too large, or is one that this clone lacks.
    fn utf8(&self, blob: Oid) -> Option<Arc<str>> {
        self.texts.get_or(blob, || {
            let bytes = (!self.is_too_large(blob)).then(|| self.repo.blob(blob).ok())??;
            Some(String::from_utf8_lossy(&bytes).into())
        })
    }

    pub fn is_too_large(&self, blob: Oid) -> bool {
        self.repo.blob_size(blob).is_ok_and(|size| size > MAX_SOURCE_BYTES as u64)
    }

    pub fn text(&self, blob: Oid) -> Option<Arc<[u8]>> {
        self.utf8(blob).map(Arc::from)
    }

    /// The old and the new text of a change. One that is not there is empty.
    pub fn texts(&self, change: &Change) -> [Arc<[u8]>; 2] {
        blobs(change).map(|blob| blob.and_then(|blob| self.text(blob)).unwrap_or_default())
    }

    /// Whether either version of a changed file has one of the names.
    pub fn spells(&self, change: &Change, names: &Search) -> bool {
        let spells = |blob| self.text(blob).is_some_and(|text| names.mentions(&text).next().is_some());
        !names.is_empty() && blobs(change).into_iter().rev().flatten().any(spells)
    }

    /// A file with the bodies of the wanted functions.
    pub fn read(&self, blob: Oid, language: Language, is_wanted: &dyn Fn(Span) -> bool) -> Option<Source> {
        let text = self.utf8(blob)?;
        Some(Source { facts: Arc::new(language.read_with(&text, is_wanted)?), text: text.into() })
    }

    /// What other files can see of a file.
    pub fn summary(&self, blob: Oid, language: Language) -> Option<Source> {
        let key = (blob, language.extension());
        self.summaries.get_or(key, || {
            let text = self.utf8(blob)?;
            let facts = self.cache.get_or(key, text.len(), || language.read_with(&text, &|_| false))?;
            Some(Source { facts: Arc::new(facts), text: text.into() })
        })
    }

    pub fn whole(&self, blob: Oid, language: Language) -> Option<Source> {
        self.wholes.get_or((blob, language.extension()), || self.read(blob, language, &|_| true))
    }

    pub fn blob_at(&self, tree: Oid, path: &BStr) -> Option<Oid> {
        self.repo.entry_at(tree, path).ok()?.filter(|entry| entry.kind.is_file()).map(|entry| entry.id)
    }

    pub fn text_at(&self, tree: Oid, path: &BStr) -> Option<Arc<[u8]>> {
        self.text(self.blob_at(tree, path)?)
    }

    pub fn summary_at(&self, tree: Oid, path: &BStr) -> Option<Source> {
        self.summary(self.blob_at(tree, path)?, Language::of(path)?)
    }

    pub fn whole_at(&self, tree: Oid, path: &BStr) -> Option<Source> {
        self.whole(self.blob_at(tree, path)?, Language::of(path)?)
    }

    pub fn files(&self, tree: Oid) -> Result<Arc<[SourceFile]>> {
        self.listings.get_or(tree, || {
            let entries = self.repo.listing(tree)?;
            let files = entries.iter().filter(|entry| entry.kind.is_file());
            Ok(files
                .filter_map(|entry| {
                    Some(SourceFile {
                        language: self.language_of(entry.name.as_bstr())?,
                        path: entry.name.clone(),
                        blob: entry.id,
                    })
                })
                .collect())
        })
    }

    /// The files in which a word stands.
    pub fn spelling(&self, tree: Oid, word: &str) -> Result<Vec<BString>> {
        let spells =
            |file: &&SourceFile| self.text(file.blob).is_some_and(|text| occurrences(&text, word).next().is_some());
        Ok(self.files(tree)?.par_iter().filter(spells).map(|file| file.path.clone()).collect())
    }

    /// A tree in which every file is a summary.
    pub fn world(&self, tree: Oid) -> World<'_> {
        self.world_with(tree, |_, _, _| None)
    }

    /// A tree in which these files are read whole.
    pub fn world_with_whole(&self, tree: Oid, paths: FxHashSet<BString>) -> World<'_> {
        self.world_with(tree, move |path, blob, language| paths.contains(path).then(|| self.whole(blob, language))?)
    }

    /// A tree in which `detailed` may give more of a file than its summary.
    pub fn world_with<'w>(
        &'w self,
        tree: Oid,
        detailed: impl Fn(&BStr, Oid, Language) -> Option<Source> + 'w,
    ) -> World<'w> {
        World::new(self.family, Tree { sources: self, tree, detailed })
    }
}

struct Tree<'a, F> {
    sources: &'a Sources<'a>,
    tree: Oid,
    detailed: F,
}

impl<F: Fn(&BStr, Oid, Language) -> Option<Source>> Files for Tree<'_, F> {
    fn is_file(&self, path: &BStr) -> bool {
        let kind = |path| Some(self.sources.repo.entry_at(self.tree, path).ok()??.kind);
        // What lies behind a link or in a submodule may exist, though it cannot be read.
        let is_out_of_sight =
            || matches!(ancestors(path).find_map(kind), Some(EntryKind::Symlink | EntryKind::Submodule));
        kind(path).map_or_else(is_out_of_sight, |kind| kind.is_file() || kind == EntryKind::Symlink)
    }

    fn list(&self, folder: &BStr) -> Vec<(BString, bool)> {
        let entries = self.sources.repo.entries_at(self.tree, folder).unwrap_or_default();
        entries.iter().map(|entry| (entry.name.clone(), entry.kind == EntryKind::Folder)).collect()
    }

    fn text(&self, path: &BStr) -> Option<Arc<[u8]>> {
        self.sources.text_at(self.tree, path)
    }

    fn spelling(&self, word: &str) -> Vec<BString> {
        self.sources.spelling(self.tree, word).unwrap_or_default()
    }

    fn source(&self, path: &BStr) -> Option<Source> {
        let (blob, language) = (self.sources.blob_at(self.tree, path)?, Language::of(path)?);
        (self.detailed)(path, blob, language).or_else(|| self.sources.summary(blob, language))
    }
}
