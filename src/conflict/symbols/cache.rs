//! Keeps the summaries of blobs between runs.
//!
//! Each key maps to one of a fixed number of files, and a newer entry replaces an older. That bounds the size
//! without any bookkeeping. Every failure is a miss.

use std::fs::{self, DirBuilder, OpenOptions};
use std::hash::Hash;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::lang::hash;

/// A smaller file is parsed as quickly as the disk is visited.
const MIN_SOURCE_BYTES: usize = 16 << 10;
const SLOTS: u64 = 1024;
const MAX_ENTRY_BYTES: usize = 256 << 10;

pub struct Cache {
    folder: PathBuf,
    /// Tells this build from others, which may read source differently.
    build: Option<SystemTime>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, build: std::env::current_exe().and_then(|program| program.metadata()?.modified()).ok() }
    }

    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash + Serialize,
        source_bytes: usize,
        compute: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        if source_bytes < MIN_SOURCE_BYTES {
            return compute();
        }
        let path = self.folder.join((hash(&key) % SLOTS).to_string());
        let label = postcard::to_stdvec(&(self.build, key)).unwrap_or_default();
        if let Some(value) = fs::read(&path).ok().and_then(|entry| decode(&entry, &label)) {
            return Some(value);
        }
        let value = compute()?;
        if let Some(body) = postcard::to_stdvec(&value).ok().filter(|body| body.len() <= MAX_ENTRY_BYTES) {
            let open = || OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&path);
            let make_folder = || DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
            let file = open().or_else(|_| make_folder().and_then(|()| open()));
            let _ =
                file.and_then(|mut file| file.write_all(&[&label[..], &hash(&body[..]).to_le_bytes(), &body].concat()));
        }
        Some(value)
    }
}

fn decode<T: DeserializeOwned>(entry: &[u8], label: &[u8]) -> Option<T> {
    let (checksum, body) = entry.strip_prefix(label)?.split_first_chunk()?;
    (u64::from_le_bytes(*checksum) == hash(body)).then(|| postcard::from_bytes(body).ok())?
}
