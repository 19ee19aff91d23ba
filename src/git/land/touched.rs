//! The paths that a landing touches in someone's checkout: what stands in its way, and how to put them back.

use bstr::{BStr, BString, ByteSlice};

use crate::error::Result;
use crate::git::checkout::{Disk, Ignores, Index, Listed, Manifest, Stamp, Tracked, ancestors, convert, hash, scan};
use crate::git::{Blob, Change, EntryKind, Repo};

/// Something of the user's that a landing would overwrite.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileInTheWay {
    pub path: BString,
    /// As in "the file is ignored".
    pub state: &'static str,
}

pub struct Touched<'a> {
    repo: &'a Repo,
    disk: Disk,
    index: Index,
    manifest: Manifest,
    /// Sorted by path.
    changes: &'a [Change],
}

/// What is at a path.
enum Found<'p> {
    Nothing,
    Folder,
    File(Option<Blob>),
    /// A file or a symlink stands where a folder above the path should be.
    Below(&'p BStr),
}

impl<'a> Touched<'a> {
    pub fn new(repo: &'a Repo, worktree: &Listed, changes: &'a [Change]) -> Result<Self> {
        let index = Index::read(repo, &worktree.git_dir.join("index"))?.unwrap_or_else(|| Index::of(repo, []));
        Ok(Self { repo, disk: Disk::open(&worktree.path)?, manifest: index.to_manifest(), index, changes })
    }

    pub fn obstacles(&self) -> Result<Vec<FileInTheWay>> {
        let (mut obstacles, mut untracked) = (Vec::new(), Vec::new());
        for (change, found) in self.changes.iter().zip(self.look()?) {
            let indexed = self.manifest.file(&change.path);
            let is_sparse = indexed.map_or(self.index.overlooks(change.path.as_bstr()), |file| file.sparse);
            let mut blocks = |state| obstacles.push(FileInTheWay { path: change.path.clone(), state });
            match (change.old, found) {
                (_, Found::Nothing) if is_sparse => {}
                (old, _) if indexed.map(|file| file.blob) != old => blocks("staged"),
                (Some(old), Found::Folder) if old.kind == EntryKind::Submodule => {}
                (Some(old), Found::File(now)) if now == Some(old) => {}
                (Some(_), Found::Nothing) if change.new.is_none() => {}
                (Some(_), Found::Nothing) => blocks("deleted"),
                (Some(_), _) => blocks("modified"),
                (None, Found::Nothing) => {}
                (None, Found::Below(above)) if self.is_removed(above) => {}
                (None, Found::Below(above)) => untracked.push(above.into()),
                (None, Found::File(_)) if self.is_respelled(&change.path) => {}
                (None, Found::File(_)) => untracked.push(change.path.clone()),
                (None, Found::Folder) => untracked.extend(self.first_file_left_in(&change.path)?),
            }
        }
        if !untracked.is_empty() {
            let mut rules = Ignores::on_disk(self.repo, self.disk.root(), &self.manifest, None)?;
            for path in untracked {
                let state = if rules.ignores(path.as_bstr(), false)? { "ignored" } else { "untracked" };
                obstacles.push(FileInTheWay { path, state });
            }
        }
        obstacles.sort();
        obstacles.dedup();
        Ok(obstacles)
    }

    /// Undoes what an interrupted landing wrote. A file that someone has edited since stays as it is.
    pub fn roll_back(&self) -> Result<()> {
        let mut lost = Vec::new();
        for (change, found) in self.changes.iter().zip(self.look()?).rev() {
            match found {
                Found::File(now) if now == change.old || !self.was_written(change, now)? => continue,
                Found::File(_) => self.disk.remove(&change.path)?,
                Found::Nothing if self.index.overlooks(change.path.as_bstr()) => continue,
                Found::Nothing | Found::Below(_) => {}
                Found::Folder => drop(self.disk.remove_if_empty(&change.path)),
            }
            match change.old {
                Some(blob) => lost.push(Tracked { path: change.path.clone(), blob, sparse: false, stamp: None }),
                None => ancestors(&change.path).take_while(|above| self.prune(above)).for_each(drop),
            }
        }
        lost.retain(|file| matches!(self.stamp(&file.path), Ok(Ok(None))));
        let paths: Vec<BString> = lost.iter().map(|file| file.path.clone()).collect();
        let others = self.manifest.named(".gitattributes").filter(|file| !paths.contains(&file.path));
        lost.extend(others.cloned());
        lost.sort_by(|a, b| a.path.cmp(&b.path));
        let paths: Vec<&BStr> = paths.iter().map(|path| path.as_bstr()).collect();
        convert::write(self.repo, &self.disk, &Manifest::new(lost), &paths)
    }

    /// Whether the index has the landing's version of the path.
    pub fn is_staged(&self, change: &Change) -> bool {
        self.manifest.blob(&change.path) == change.new
    }

    /// Removes a folder that is left empty, and says so.
    fn prune(&self, folder: &BStr) -> bool {
        matches!(self.stamp(folder), Ok(Ok(_))) && self.disk.remove_if_empty(folder)
    }

    /// Whether the file is the landing's version, or the first part of it.
    fn was_written(&self, change: &Change, now: Option<Blob>) -> Result<bool> {
        let Some(new) = change.new.filter(|new| new.kind != EntryKind::Submodule) else { return Ok(false) };
        let Some(now) = now.filter(|now| *now != new) else { return Ok(now.is_some()) };
        let part = self.repo.blob(now.id)?;
        // Git writes a file in blocks, so a person's edit that only cuts off its end is not mistaken for one.
        Ok(part.len() % 512 == 0 && self.repo.blob(new.id)?.starts_with(&part))
    }

    fn is_removed(&self, path: &BStr) -> bool {
        let found = self.changes.binary_search_by(|change| change.path.as_bstr().cmp(path));
        found.is_ok_and(|at| self.changes[at].new.is_none())
    }

    /// Whether, on a file system that ignores case, the file at this path is one that is being renamed to it.
    fn is_respelled(&self, path: &[u8]) -> bool {
        self.repo.config_bool("core.ignoreCase") == Some(true)
            && self.changes.iter().any(|change| change.new.is_none() && change.path.eq_ignore_ascii_case(path))
    }

    fn first_file_left_in(&self, folder: &[u8]) -> Result<Option<BString>> {
        for (path, stamp) in scan::children(&self.disk, folder)? {
            let left = match stamp.is_folder() {
                true => self.first_file_left_in(&path)?,
                false => Some(path).filter(|path| !self.is_removed(path.as_bstr())),
            };
            if left.is_some() {
                return Ok(left);
            }
        }
        Ok(None)
    }

    /// The path's stamp, or as the inner error the file or symlink that stands above it.
    fn stamp<'p>(&self, path: &'p [u8]) -> Result<Result<Option<Stamp>, &'p BStr>> {
        for above in ancestors(path) {
            if self.disk.stamp(above)?.is_some_and(|stamp| !stamp.is_folder()) {
                return Ok(Err(above));
            }
        }
        Ok(Ok(self.disk.stamp(path)?))
    }

    /// What is at each changed path.
    fn look(&self) -> Result<Vec<Found<'a>>> {
        let (mut found, mut unread, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for change in self.changes {
            let indexed = self.manifest.file(&change.path);
            found.push(match self.stamp(&change.path)? {
                Err(above) => Found::Below(above),
                Ok(None) => Found::Nothing,
                Ok(Some(now)) if now.is_folder() => Found::Folder,
                Ok(now) if scan::is_unchanged(indexed.and_then(|file| file.stamp), now) => {
                    Found::File(indexed.map(|file| file.blob))
                }
                Ok(Some(now)) => {
                    places.push(found.len());
                    unread.push((change.path.clone(), now));
                    Found::File(None)
                }
            });
        }
        for (at, blob) in places.into_iter().zip(hash::blobs(self.repo, &self.disk, &self.manifest, &unread)?) {
            found[at] = Found::File(blob);
        }
        Ok(found)
    }
}
