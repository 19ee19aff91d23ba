//! Keeps what was read from blobs between runs.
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

/// Entries of one range of sizes.
pub struct Shelf {
    name: &'static str,
    slots: u64,
    max_bytes: usize,
}

pub const EDITS: Shelf = Shelf { name: "edit", slots: 4096, max_bytes: 16 << 10 };
pub const FILES: Shelf = Shelf { name: "file", slots: 512, max_bytes: 256 << 10 };
pub const LARGE_FILES: Shelf = Shelf { name: "large", slots: 32, max_bytes: 2 << 20 };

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
        shelf: &Shelf,
        key: impl Hash + Serialize,
        compute: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let path = self.folder.join(format!("{}-{}", shelf.name, hash(&key) % shelf.slots));
        let label = postcard::to_stdvec(&(self.build, key)).unwrap_or_default();
        if let Some(value) = fs::read(&path).ok().and_then(|entry| decode(&entry, &label)) {
            return Some(value);
        }
        let value = compute()?;
        if let Some(body) = postcard::to_stdvec(&value).ok().filter(|body| body.len() <= shelf.max_bytes) {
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
