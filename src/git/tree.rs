//! Listing, comparing and editing trees. Work grows with the folders that differ, not with the repository.

use std::sync::{Arc, PoisonError};

use bstr::{BStr, ByteSlice};
use gix::objs::{FindExt, Write};
use itertools::{EitherOrBoth, Itertools};

use super::entry::{Blob, Change, Entry, EntryKind};
use super::{Oid, Repo};
use crate::error::{Context, Result};
use crate::paths::child;

/// Looks a name up in what [`Repo::entries`] returned.
pub(super) fn find<'e>(entries: &'e [Entry], name: &[u8]) -> Option<&'e Entry> {
    entries.binary_search_by(|entry| entry.name.as_slice().cmp(name)).ok().map(|at| &entries[at])
}

impl Repo {
    pub fn empty_tree(&self) -> Oid {
        Oid(self.memory().hash.empty_tree())
    }

    /// One folder, sorted by name.
    pub fn entries(&self, tree: Oid) -> Result<Arc<[Entry]>> {
        if let Some(entries) = self.memory().folder(tree) {
            return Ok(entries);
        }
        let mut buffer = Vec::new();
        let stored = self.objects().find_tree(&tree.0, &mut buffer).context("cannot read a folder")?;
        let entries = stored.entries.iter().map(|entry| Entry {
            name: entry.filename.into(),
            id: Oid(entry.oid.into()),
            kind: EntryKind::of(entry.mode),
        });
        let entries: Arc<[Entry]> = entries.sorted_by(|a, b| a.name.cmp(&b.name)).collect();
        self.memory().keep_folder(tree, entries.clone());
        Ok(entries)
    }

    pub fn entry_at(&self, tree: Oid, path: &BStr) -> Result<Option<Entry>> {
        match path.split_once_str("/") {
            None => Ok(find(&self.entries(tree)?, path).cloned()),
            Some((name, rest)) => match find(&self.entries(tree)?, name).and_then(Entry::folder) {
                Some(folder) => self.entry_at(folder, rest.into()),
                None => Ok(None),
            },
        }
    }

    /// What is at `path`, unless that is a folder.
    pub fn blob_at(&self, tree: Oid, path: &[u8]) -> Result<Option<Blob>> {
        Ok(self.entry_at(tree, path.into())?.and_then(|entry| entry.blob()))
    }

    /// The entries of the folder at `path`, which is empty for the top. None if there is no such folder.
    pub fn entries_at(&self, tree: Oid, path: &BStr) -> Result<Arc<[Entry]>> {
        let folder = if path.is_empty() { Some(tree) } else { self.entry_at(tree, path)?.and_then(|at| at.folder()) };
        self.entries(folder.unwrap_or(self.empty_tree()))
    }

    /// The content of the regular file at `path`, if there is one.
    pub fn file_at(&self, tree: Oid, path: &BStr) -> Result<Option<Vec<u8>>> {
        self.entry_at(tree, path)?.filter(|entry| entry.kind.is_file()).map(|entry| self.blob(entry.id)).transpose()
    }

    /// Everything but the folders, at any depth, named by its full path and sorted.
    pub fn files(&self, tree: Oid) -> Result<Vec<Entry>> {
        Ok(self.listing(tree)?.to_vec())
    }

    /// [`Repo::files`] without a copy. Most members start from one tree, so the last listing is kept.
    pub fn listing(&self, tree: Oid) -> Result<Arc<[Entry]>> {
        let last = || self.memory().listing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, files)) = last().as_ref().filter(|(listed, _)| *listed == tree) {
            return Ok(files.clone());
        }
        let mut files = Vec::new();
        self.list(b"", tree, &mut files)?;
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(last().insert((tree, files.into())).1.clone())
    }

    fn list(&self, folder: &[u8], tree: Oid, files: &mut Vec<Entry>) -> Result<()> {
        for entry in self.entries(tree)?.iter() {
            let name = child(folder, &entry.name);
            match entry.folder() {
                Some(inner) => self.list(&name, inner, files)?,
                None => files.push(Entry { name, ..*entry }),
            }
        }
        Ok(())
    }

    /// Sorted by path. A rename is a deletion and an addition.
    pub fn changes(&self, old_tree: Oid, new_tree: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.compare(b"", old_tree, new_tree, &mut changes)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    fn compare(&self, folder: &[u8], old: Oid, new: Oid, changes: &mut Vec<Change>) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let (old, new) = (self.entries(old)?, self.entries(new)?);
        for pair in old.iter().merge_join_by(new.iter(), |old, new| old.name.cmp(&new.name)) {
            let name = match pair {
                EitherOrBoth::Both(old, new) if old == new => continue,
                EitherOrBoth::Both(entry, _) | EitherOrBoth::Left(entry) | EitherOrBoth::Right(entry) => &entry.name,
            };
            let path = child(folder, name);
            let (old, new) = pair.left_and_right();
            let inside = |entry: Option<&Entry>| entry.and_then(Entry::folder).unwrap_or(self.empty_tree());
            self.compare(&path, inside(old), inside(new), changes)?;
            let (old, new) = (old.and_then(Entry::blob), new.and_then(Entry::blob));
            if old != new {
                changes.push(Change { path, old, new });
            }
        }
        Ok(())
    }

    /// Sets or removes files. Folders come and go with them. The new tree is kept in memory: see [`Repo::persist`].
    pub fn edit_tree<'p>(&self, tree: Oid, edits: impl IntoIterator<Item = (&'p BStr, Option<Blob>)>) -> Result<Oid> {
        let objects = self.objects();
        let edit = || {
            let root = objects.find_tree(&tree.0, &mut Vec::new())?.into();
            let mut editor = gix::objs::tree::Editor::new(root, &objects, self.memory().hash);
            for (path, blob) in edits {
                match blob {
                    Some(blob) => editor.upsert(path.split_str("/"), blob.kind.mode(), blob.id.0)?,
                    None => editor.remove_if_leaf(path.split_str("/"))?,
                };
            }
            editor.write(|tree| objects.write(tree))
        };
        edit().map(Oid).context("cannot write a tree")
    }

    /// Writes one folder, from entries that are sorted by name.
    pub(super) fn write_folder(&self, entries: Vec<Entry>) -> Result<Oid> {
        let stored = entries.iter().map(|entry| gix::objs::tree::EntryRef {
            mode: entry.kind.mode().into(),
            filename: entry.name.as_bstr(),
            oid: &entry.id.0,
        });
        let tree = gix::objs::TreeRef { entries: stored.sorted().collect() };
        let id = Oid(self.objects().write(&tree).context("cannot write a tree")?);
        self.memory().keep_folder(id, entries.into());
        Ok(id)
    }
}
