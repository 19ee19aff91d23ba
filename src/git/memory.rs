//! What an open repository keeps in memory: objects that are not stored yet, and parsed folders.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockWriteGuard};

use bstr::BString;
use gix::objs::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Oid};
use crate::error::{Context, Result};

/// How many parsed entries of folders are kept: about 100 MB of them.
const CACHED_ENTRIES: usize = 1_000_000;

/// A map from object ids that threads share.
pub struct Table<T>(RwLock<FxHashMap<Oid, T>>);

impl<T: Clone> Table<T> {
    fn new() -> Self {
        Self(RwLock::default())
    }

    pub fn get(&self, id: Oid) -> Option<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
    }

    pub fn edit(&self) -> RwLockWriteGuard<'_, FxHashMap<Oid, T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a repository keeps in memory for as long as it is open.
pub struct Memory {
    pub unstored: Table<(Kind, Arc<[u8]>)>,
    folders: Table<Arc<[Entry]>>,
    cached_entries: AtomicUsize,
    pub listing: Mutex<Option<(Oid, Arc<[Entry]>)>>,
    /// The commits at which a shallow clone's history ends.
    pub shallow: FxHashSet<Oid>,
    /// The remote that has what a partial clone lacks.
    pub promisor: Option<BString>,
    /// In a hook on the receiving end of a push, the objects that have not been accepted yet.
    pub quarantine: Option<Arc<gix::odb::Store>>,
    pub hash: gix::hash::Kind,
}

impl Memory {
    pub fn new(gix: &gix::Repository) -> Result<Self> {
        let shallow = gix.shallow_commits().context("cannot read the shallow clone's boundary")?;
        let shallow = shallow.iter().flat_map(|commits| commits.iter().copied().map(Oid)).collect();
        let config = gix.config_snapshot();
        let promises = |remote: &BString| config.boolean(format!("remote.{remote}.promisor").as_str()) == Some(true);
        let promisor =
            gix.remote_names().into_iter().find(promises).or_else(|| config.string("extensions.partialClone"));
        let quarantine = std::env::var_os("GIT_QUARANTINE_PATH").map(|path| gix::odb::at(path, gix.object_hash()));
        let quarantine = quarantine.transpose().context("cannot read the pushed objects")?.map(|odb| odb.store());
        Ok(Self {
            quarantine,
            unstored: Table::new(),
            folders: Table::new(),
            cached_entries: AtomicUsize::new(0),
            listing: Mutex::default(),
            shallow,
            promisor,
            hash: gix.object_hash(),
        })
    }

    pub fn folder(&self, tree: Oid) -> Option<Arc<[Entry]>> {
        self.folders.get(tree)
    }

    /// Starts afresh when the cache is full, which only very wide folders in many versions bring about.
    pub fn keep_folder(&self, tree: Oid, entries: Arc<[Entry]>) {
        let mut folders = self.folders.edit();
        if self.cached_entries.fetch_add(entries.len(), Ordering::Relaxed) > CACHED_ENTRIES {
            self.cached_entries.store(entries.len(), Ordering::Relaxed);
            folders.clear();
        }
        folders.insert(tree, entries);
    }
}
