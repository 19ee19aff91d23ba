//! The common merge, in which no rename can matter, done folder by folder.
//!
//! The full engine compares both sides with the base, so merging many sides in a row would cost it the square of
//! their number. This walk enters only the folders that both sides changed.

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use super::conflict::TreeMerge;
use super::engine::Engine;
use crate::error::Result;
use crate::git::tree::find;
use crate::git::{Blob, Entry, EntryKind, Oid, Repo};
use crate::paths;

/// A merge that is done but for the files that both sides edited, of which `tree` has our version.
pub(super) struct Walked {
    pub tree: Oid,
    edited_twice: Vec<EditedTwice>,
}

/// A path with the base's, our and their version.
type EditedTwice = (BString, [Blob; 3]);

/// None if both sides changed one path, other than by editing a file that stays where it was.
pub(super) fn merge(repo: &Repo, trees: [Oid; 3]) -> Result<Option<Walked>> {
    let mut walk = Walk { repo, edited_twice: Vec::new() };
    Ok(walk.folder(b"", trees)?.map(|tree| Walked { tree, edited_twice: walk.edited_twice }))
}

impl Walked {
    pub fn is_complete(&self) -> bool {
        self.edited_twice.is_empty()
    }

    /// Hands the engine three trees that hold only the files in question.
    pub fn merge_lines(self, repo: &Repo, ours: Oid, labels: [&str; 2]) -> Result<TreeMerge> {
        let only_these = |side: usize| {
            let files = self.edited_twice.iter().map(|(path, versions)| (path.as_bstr(), Some(versions[side])));
            repo.edit_tree(repo.empty_tree(), files)
        };
        let pruned = [only_these(0)?, only_these(1)?, only_these(2)?];
        let paths = self.edited_twice.iter().map(|(path, _)| path.as_bstr()).collect_vec();
        let merge = Engine::new(repo, ours, &paths)?.merge(pruned, labels)?;
        let merged = repo.changes(pruned[1], merge.tree)?;
        let tree = repo.edit_tree(self.tree, merged.iter().map(|change| (change.path.as_bstr(), change.new)))?;
        Ok(TreeMerge { tree, ..merge })
    }
}

struct Walk<'r> {
    repo: &'r Repo,
    edited_twice: Vec<EditedTwice>,
}

impl Walk<'_> {
    fn folder(&mut self, path: &[u8], [base, ours, theirs]: [Oid; 3]) -> Result<Option<Oid>> {
        if base == ours || base == theirs {
            return Ok(Some(if base == ours { theirs } else { ours }));
        }
        let listings = [self.repo.entries(base)?, self.repo.entries(ours)?, self.repo.entries(theirs)?];
        let mut merged = Vec::with_capacity(listings[1].len());
        for name in listings.iter().map(|entries| entries.iter().map(|entry| &entry.name)).kmerge().dedup() {
            let [base, ours, theirs] = listings.each_ref().map(|entries| find(entries, name));
            if base == ours || base == theirs {
                merged.extend(if base == ours { theirs } else { ours }.cloned());
                continue;
            }
            let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(None) };
            let Some(id) = self.changed_twice(paths::child(path, name), base, ours, theirs)? else { return Ok(None) };
            if id != self.repo.empty_tree() {
                merged.push(Entry { id, ..ours.clone() });
            }
        }
        self.repo.write_folder(merged).map(Some)
    }

    fn changed_twice(
        &mut self,
        path: BString,
        base: Option<&Entry>,
        ours: &Entry,
        theirs: &Entry,
    ) -> Result<Option<Oid>> {
        let is_folder = |entry: &Entry| entry.kind == EntryKind::Folder;
        if base.is_none_or(is_folder) && is_folder(ours) && is_folder(theirs) {
            let base = base.map_or(self.repo.empty_tree(), |base| base.id);
            return self.folder(&path, [base, ours.id, theirs.id]);
        }
        let file = |entry: &Entry| entry.blob().filter(|blob| blob.kind.is_file());
        let (Some(base), Some(ours), Some(theirs)) = (base.and_then(file), file(ours), file(theirs)) else {
            return Ok(None);
        };
        self.edited_twice.push((path, [base, ours, theirs]));
        Ok(Some(ours.id))
    }
}
