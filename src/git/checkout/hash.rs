//! Turning files on disk into blobs, as `git add` would.

use bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;

use super::convert;
use super::disk::{Disk, Stamp};
use super::manifest::Manifest;
use super::rules::Rules;
use crate::error::Result;
use crate::git::{Blob, EntryKind, Repo};

/// A larger file is left to git, so that it is never held in memory here.
const LARGE: u64 = 16 << 20;
/// So are the files that come after this many bytes.
const IN_MEMORY: u64 = 128 << 20;

/// The blob of each file, in order. None for one that has vanished.
pub fn blobs(repo: &Repo, disk: &Disk, manifest: &Manifest, files: &[(BString, Stamp)]) -> Result<Vec<Option<Blob>>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut rules = Rules::on_disk(repo, disk.root(), manifest)?;
    let mut total = 0;
    let needs_git = |(path, stamp): &(BString, Stamp)| {
        total += stamp.size;
        Ok(total > IN_MEMORY || rules.converts(path.as_bstr())?)
    };
    let needs_git = files.iter().map(needs_git).collect::<Result<Vec<_>>>()?;
    let hasher = Hasher { repo, disk, manifest, trusts_modes: repo.config_bool("core.fileMode") != Some(false) };
    let hashed = files.par_iter().zip(needs_git).map(|((path, stamp), needs_git)| hasher.hash(path, stamp, needs_git));
    let hashed = hashed.collect::<Result<Vec<_>>>()?;

    let for_git = files.iter().zip(&hashed).filter(|(_, hashed)| matches!(hashed, Hashed::ForGit));
    let for_git: Vec<&BStr> = for_git.map(|((path, _), _)| path.as_bstr()).collect();
    let mut from_git = convert::read(repo, disk, manifest, &for_git)?.into_iter();
    let blob = |hashed| match hashed {
        Hashed::Here(blob) => blob,
        Hashed::ForGit => from_git.next().flatten(),
    };
    Ok(hashed.into_iter().map(blob).collect())
}

enum Hashed {
    Here(Option<Blob>),
    ForGit,
}

struct Hasher<'a> {
    repo: &'a Repo,
    disk: &'a Disk,
    manifest: &'a Manifest,
    trusts_modes: bool,
}

impl Hasher<'_> {
    fn hash(&self, path: &[u8], stamp: &Stamp, needs_git: bool) -> Result<Hashed> {
        let known = self.manifest.blob(path);
        let kind = match stamp.kind() {
            Some(kind) if kind.is_file() && !self.trusts_modes => {
                known.map(|known| known.kind).filter(|kind| kind.is_file()).unwrap_or(EntryKind::File)
            }
            Some(kind) => kind,
            None => return Ok(Hashed::Here(None)),
        };
        if stamp.size > LARGE {
            return Ok(Hashed::ForGit);
        }
        let Some(content) = self.disk.read(path, kind)? else { return Ok(Hashed::Here(None)) };
        // A file that was committed without its conversion is unchanged while it has its blob's very bytes.
        if let Some(known) = known.filter(|known| self.repo.blob_id(&content).is_ok_and(|id| id == known.id)) {
            return Ok(Hashed::Here(Some(Blob { kind, ..known })));
        }
        if kind.is_file() && (needs_git || content.contains_str("\r\n")) {
            return Ok(Hashed::ForGit);
        }
        Ok(Hashed::Here(Some(Blob { id: self.repo.write_blob(&content)?, kind })))
    }
}

impl Repo {
    fn blob_id(&self, content: &[u8]) -> gix::Result<crate::git::Oid> {
        gix::objs::compute_hash(self.memory().hash, gix::objs::Kind::Blob, content).map(crate::git::Oid)
    }
}
