//! The `.gitattributes`, `.gitignore` and `.gitmodules` of a tree, which need not be checked out anywhere.

use std::collections::BTreeSet;

use bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stat};
use gix::worktree::Stack;
use gix::worktree::stack::state::{attributes, ignore};

use super::{Oid, Repo, join_path};
use crate::error::{Context, Result};

impl Repo {
    /// This repository, merging as git does when it is run here: in a bare one, git reads no `.gitattributes` but those
    /// of `attr.tree`.
    pub fn with_local_attributes(&self) -> Self {
        let mut repo = self.clone();
        if self.work_dir().is_none() {
            let configured = self.config("attr.tree").and_then(|name| self.resolve(&name.to_string()).ok());
            repo.attribute_source = configured.and_then(|commit| self.tree_of(commit).ok()).or(Some(self.empty_tree()));
        }
        repo
    }

    /// The attributes that `tree` gives to these paths, with the user's own on top.
    pub(super) fn attributes(&self, tree: Oid, paths: &[&BStr]) -> Result<Stack> {
        let files = self.rule_files(tree, ".gitattributes", paths)?;
        let gix = self.gix();
        Ok(gix.attributes_only(&files, attributes::Source::IdMapping).context("cannot read attributes")?.detach())
    }

    /// Those of `paths` that the rules of `tree`, or the user's own, ignore.
    pub fn ignored(&self, tree: Oid, paths: &[&BStr]) -> Result<Vec<BString>> {
        let files = self.rule_files(tree, ".gitignore", paths)?;
        let objects = self.objects();
        let rules = objects.gix.excludes(&files, None, ignore::Source::IdMapping);
        let mut rules = rules.context("cannot read ignore rules")?.detach();
        let mut ignored = Vec::new();
        for &path in paths {
            if rules.at_entry(path, Some(Mode::FILE), &objects).context("cannot read ignore rules")?.is_excluded() {
                ignored.push(path.into());
            }
        }
        Ok(ignored)
    }

    /// The paths that the `.gitmodules` of `tree` declares.
    pub fn submodule_paths(&self, tree: Oid) -> Result<Vec<BString>> {
        let text = self.file_at(tree, ".gitmodules".into())?.unwrap_or_default();
        let Ok(modules) = gix::config::File::try_from(text.as_bstr()) else { return Ok(Vec::new()) };
        Ok(modules
            .sections_by_name("submodule")
            .into_iter()
            .flatten()
            .filter_map(|module| module.value("path"))
            .collect())
    }

    /// An index with only the files called `name` in the folders above `paths`. A whole index would cost as much as
    /// the repository is large.
    fn rule_files(&self, tree: Oid, name: &str, paths: &[&BStr]) -> Result<gix::index::State> {
        let above = paths.iter().flat_map(|path| path.find_iter("/").map(move |slash| &path[..slash]));
        let folders: BTreeSet<&BStr> = above.chain(["".into()]).collect();
        let mut index = gix::index::State::new(self.memory().hash);
        for folder in folders {
            let path = join_path(folder, name.as_bytes());
            if let Some(file) = self.entry_at(tree, path.as_bstr())?.filter(|entry| entry.kind.is_file()) {
                index.dangerously_push_entry(Stat::default(), file.id.0, Flags::empty(), Mode::FILE, path.as_bstr());
            }
        }
        index.sort_entries();
        Ok(index)
    }
}
