//! Git's index file: written for git to use in a checkout, and read for what was staged.

use std::path::Path;

use bstr::{BStr, ByteSlice};
use gix::index::entry::stat::Time;
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::{Entry, State};
use itertools::Itertools;

use super::disk::Stamp;
use super::manifest::{Manifest, Tracked, ancestors};
use crate::error::{Context, Result};
use crate::git::{Blob, EntryKind, Oid, Repo};

pub struct Index(State);

impl Index {
    /// `files` are sorted by path.
    pub fn of<'f>(repo: &Repo, files: impl IntoIterator<Item = &'f Tracked>) -> Self {
        let mut state = State::new(repo.memory().hash);
        for file in files {
            let flags = if file.sparse { Flags::SKIP_WORKTREE | Flags::EXTENDED } else { Flags::empty() };
            let mode = gix::objs::tree::EntryMode::from(file.blob.kind.mode()).into();
            let stat = file.stamp.map(to_stat).unwrap_or_default();
            state.dangerously_push_entry(stat, file.blob.id.0, flags, mode, file.path.as_bstr());
        }
        Self(state)
    }

    /// None if there is no such file.
    pub fn read(repo: &Repo, path: &Path) -> Result<Option<Self>> {
        let read = || gix::index::File::at(path, repo.memory().hash, true, Default::default());
        let read = path.exists().then(read).transpose().context(format_args!("cannot read {}", path.display()))?;
        Ok(read.map(|file| Self(file.into())))
    }

    pub fn write(self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        self.0.write_to(&mut bytes, Default::default()).context("cannot encode the index")?;
        // Hashing it whole takes half the time that gix's field by field does.
        let mut hasher = gix::hash::hasher(self.0.object_hash());
        hasher.update(&bytes);
        bytes.extend(hasher.try_finalize().context("cannot hash the index")?.as_slice());
        std::fs::write(path, bytes).context(format_args!("cannot write {}", path.display()))
    }

    pub fn state(&self) -> &State {
        &self.0
    }

    pub fn blob(&self, path: &BStr) -> Option<Blob> {
        self.entry(path).and_then(blob_of)
    }

    /// The size on disk of this very file, if git has seen it there.
    pub fn size_of(&self, file: &Tracked) -> Option<u64> {
        let entry = self.entry(file.path.as_bstr())?;
        (entry.id == file.blob.id.0 && entry.stat.size > 0).then_some(entry.stat.size.into())
    }

    /// Every file, also those in the folders that a sparse index lists as one entry.
    pub fn files(&self, repo: &Repo) -> Result<Vec<Tracked>> {
        let mut files = self.to_manifest().files;
        for folder in self.0.entries().iter().filter(|entry| entry.mode == Mode::DIR) {
            let inside = Manifest::of_tree(repo, Oid(folder.id), Some(&|_| false))?.files.into_iter();
            files.extend(inside.map(|file| Tracked {
                path: [folder.path(&self.0), file.path.as_bstr()].map(|part| &**part).concat().into(),
                ..file
            }));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub fn assumes_unchanged(&self, path: &BStr) -> bool {
        self.entry(path).is_some_and(|entry| entry.flags.contains(Flags::ASSUME_VALID))
    }

    /// Whether git was told not to look at this file: it is outside a sparse checkout, or assumed unchanged.
    pub fn overlooks(&self, path: &BStr) -> bool {
        let is_collapsed = |folder: &BStr| self.entry([folder, "/".as_bytes()].concat().as_bstr()).is_some();
        match self.entry(path) {
            Some(entry) => entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID),
            None => self.0.is_sparse() && ancestors(path).any(is_collapsed),
        }
    }

    /// Trusts a stamp only if the file's last change came before the index was written.
    pub fn to_manifest(&self) -> Manifest {
        let written = (self.0.timestamp().unix_seconds() as u32, self.0.timestamp().nanoseconds());
        let files = self.0.entries().iter().filter_map(|entry| {
            let is_plain = entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD);
            Some(Tracked {
                path: entry.path(&self.0).into(),
                blob: blob_of(entry)?,
                sparse: entry.flags.contains(Flags::SKIP_WORKTREE),
                stamp: Some(to_stamp(entry.stat)).filter(|stamp| is_plain && stamp.changed < written),
            })
        });
        Manifest::new(files.dedup_by(|a, b| a.path == b.path).collect())
    }

    fn entry(&self, path: &BStr) -> Option<&Entry> {
        self.0.entry_index_by_path(path).ok().map(|at| self.0.entry(at))
    }
}

fn blob_of(entry: &Entry) -> Option<Blob> {
    let kind = EntryKind::of(entry.mode.to_tree_entry_mode()?);
    (entry.mode != Mode::DIR).then_some(Blob { id: Oid(entry.id), kind })
}

fn to_stat(stamp: Stamp) -> Stat {
    let time = |(secs, nsecs)| Time { secs, nsecs };
    let (uid, gid) = stamp.owner;
    let (ctime, mtime) = (time(stamp.changed), time(stamp.modified));
    Stat { ctime, mtime, dev: stamp.device, ino: stamp.inode, uid, gid, size: stamp.size as u32 }
}

fn to_stamp(stat: Stat) -> Stamp {
    let time = |time: Time| (time.secs, time.nsecs);
    let (changed, modified) = (time(stat.ctime), time(stat.mtime));
    Stamp { changed, modified, inode: stat.ino, size: stat.size.into(), ..Stamp::default() }
}
