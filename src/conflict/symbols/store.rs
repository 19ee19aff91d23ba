//! Reads and parses each blob once, for all the trees that hold it.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BStr, BString};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cache::{self, Cache};
use crate::git::{EntryKind, Oid, Repo};
use crate::lang::resolve::{Files, Source, World, ancestors};
use crate::lang::{Language, MAX_SOURCE_BYTES};

/// Computes the value for each key once, whichever threads ask.
struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().expect("nothing panics under the lock").entry(key).or_default().clone();
        slot.get_or_init(compute).clone()
    }
}

pub struct Store<'a> {
    pub repo: &'a Repo,
    pub cache: Cache,
    texts: Memo<Oid, Option<Arc<[u8]>>>,
    sources: Memo<(Oid, &'static str), Option<Source>>,
}

impl<'a> Store<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        let cache = Cache::new(repo.state_dir().join("symbols"));
        Self { repo, cache, texts: Memo(Mutex::default()), sources: Memo(Mutex::default()) }
    }

    /// `None` if the blob is too large, or is one that this clone lacks.
    pub fn read(&self, blob: Oid) -> Option<Vec<u8>> {
        self.repo.blob_size(blob).ok().filter(|&size| size <= MAX_SOURCE_BYTES as u64)?;
        self.repo.blob(blob).ok()
    }

    /// As `read`, as UTF-8, and kept for the next caller.
    pub fn text(&self, blob: Oid) -> Option<Arc<[u8]>> {
        self.texts.get_or(blob, || Some(String::from_utf8_lossy(&self.read(blob)?).as_bytes().into()))
    }

    pub fn source(&self, blob: Oid, language: Language) -> Option<Source> {
        let key = (blob, language.extension());
        self.sources.get_or(key, || {
            let text = self.text(blob)?;
            let read = || language.read(&text);
            let facts = match text.len() >> 10 {
                // Parsing these is as quick as a visit to the disk.
                0..4 => read(),
                4..128 => self.cache.get_or(&cache::FILES, key, read),
                _ => self.cache.get_or(&cache::LARGE_FILES, key, read),
            };
            Some(Source { facts: Arc::new(facts?), text })
        })
    }

    pub fn blob_at(&self, tree: Oid, path: &BStr) -> Option<Oid> {
        self.repo.entry_at(tree, path).ok()?.filter(|entry| entry.kind.is_file()).map(|entry| entry.id)
    }

    pub fn source_at(&self, tree: Oid, path: &BStr) -> Option<Source> {
        self.source(self.blob_at(tree, path)?, Language::of(path)?)
    }

    pub fn world(&self, tree: Oid) -> World<'_> {
        World::new(Tree { store: self, tree })
    }

    /// Asks a question of each item, on all cores. If there are many, what was parsed is dropped after each batch, so
    /// that memory stays bounded however many files they lead to.
    pub fn ask_each<I: Sync, T: Send>(&self, tree: Oid, items: &[I], ask: impl Fn(&World, &I) -> T + Sync) -> Vec<T> {
        const FIT_IN_MEMORY: usize = 600;
        const BATCH: usize = 200;
        if items.len() <= FIT_IN_MEMORY {
            return items.par_iter().map_init(|| self.world(tree), |world, item| ask(world, item)).collect();
        }
        let answers = |batch: &[I]| {
            let store = Store::new(self.repo);
            let world = store.world(tree);
            batch.iter().map(|item| ask(&world, item)).collect::<Vec<_>>()
        };
        items.par_chunks(BATCH).flat_map_iter(answers).collect()
    }
}

struct Tree<'a> {
    store: &'a Store<'a>,
    tree: Oid,
}

impl Files for Tree<'_> {
    fn is_file(&self, path: &BStr) -> bool {
        let kind = |path| Some(self.store.repo.entry_at(self.tree, path).ok()??.kind);
        // What lies behind a link or in a submodule may exist, though it cannot be read.
        let is_out_of_sight =
            || matches!(ancestors(path).find_map(kind), Some(EntryKind::Symlink | EntryKind::Submodule));
        kind(path).map_or_else(is_out_of_sight, |kind| kind.is_file() || kind == EntryKind::Symlink)
    }

    fn list(&self, folder: &BStr) -> Vec<(BString, bool)> {
        let entries = self.store.repo.entries_at(self.tree, folder).unwrap_or_default();
        entries.iter().map(|entry| (entry.name.clone(), entry.kind == EntryKind::Folder)).collect()
    }

    fn text(&self, path: &BStr) -> Option<Arc<[u8]>> {
        self.store.text(self.store.blob_at(self.tree, path)?)
    }

    fn source(&self, path: &BStr) -> Option<Source> {
        self.store.source_at(self.tree, path)
    }
}
