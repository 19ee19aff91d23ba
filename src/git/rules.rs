//! The `.gitattributes`, `.gitignore` and `.gitmodules` of a tree, which need not be checked out anywhere.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use gix::glob::pattern::Case;
use gix::index::entry::{Flags, Mode, Stat};
use gix::worktree::Stack;
use gix::worktree::stack::State;
use gix::worktree::stack::state::{Ignore, attributes, ignore};

use super::{Oid, Repo};
use crate::error::{Context, Result};
use crate::paths;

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

    /// The ignore rules that all worktrees share: `core.excludesFile`, and then `info/exclude`.
    pub fn shared_excludes(&self) -> String {
        let configured = self.gix().config_snapshot().trusted_path("core.excludesFile").ok().flatten();
        let users = configured.or_else(|| gix::path::env::xdg_config("ignore", &mut |name| std::env::var_os(name)));
        let top = self.work_dir().unwrap_or(self.common_dir());
        let files = users.map(|file| top.join(file)).into_iter().chain([self.common_dir().join("info/exclude")]);
        let texts = files.filter_map(|file| std::fs::read(file).ok());
        texts.map(|text| text.to_str_lossy().trim_start_matches('\u{feff}').to_owned() + "\n").collect()
    }

    /// The rules in the `.gitignore` files under `root` or in `files`, on top of `excludes` or else the shared ones.
    pub(super) fn ignore_rules(
        &self,
        root: &Path,
        files: &gix::index::State,
        source: ignore::Source,
        excludes: Option<&str>,
    ) -> Result<Stack> {
        let (mut shared, syntax) = (gix::ignore::Search::default(), Default::default());
        let excludes = excludes.map_or_else(|| self.shared_excludes(), String::from);
        shared.add_patterns_buffer(excludes.as_bytes(), "", None, syntax).context("cannot read ignore rules")?;
        let state = State::IgnoreStack(Ignore::new(Default::default(), shared, None, source, syntax));
        let case = if self.config_bool("core.ignoreCase") == Some(true) { Case::Fold } else { Case::Sensitive };
        let stored = state.id_mappings_from_index(files, files.path_backing(), case);
        Ok(Stack::new(root, state, case, Vec::new(), stored))
    }

    pub(super) fn is_ignored(&self, rules: &mut Stack, path: &BStr, is_folder: bool) -> Result<bool> {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        Ok(rules.at_entry(path, Some(mode), &self.objects()).context("cannot read a .gitignore")?.is_excluded())
    }

    /// Those of `paths` that the rules of `tree` or `excludes` ignore, each with its topmost part that they do.
    pub fn ignored<'p>(
        &self,
        tree: Oid,
        paths: &[&'p BStr],
        excludes: Option<&str>,
    ) -> Result<Vec<(&'p BStr, &'p BStr)>> {
        let files = self.rule_files(tree, ".gitignore", paths)?;
        let mut rules = self.ignore_rules(self.common_dir(), &files, ignore::Source::IdMapping, excludes)?;
        let mut ignored = Vec::new();
        for &path in paths {
            for end in path.find_iter("/").chain([path.len()]) {
                if self.is_ignored(&mut rules, &path[..end], end < path.len())? {
                    ignored.push((path, &path[..end]));
                    break;
                }
            }
        }
        Ok(ignored)
    }

    /// The paths that the `.gitmodules` of `tree` declares.
    pub fn submodule_paths(&self, tree: Oid) -> Result<Vec<BString>> {
        let text = self.file_at(tree, ".gitmodules".into())?.unwrap_or_default();
        let Ok(modules) = gix::config::File::try_from(text.as_bstr()) else { return Ok(Vec::new()) };
        let sections = modules.sections_by_name("submodule").into_iter().flatten();
        Ok(sections.filter_map(|module| module.value("path")).collect())
    }

    /// An index with only the files called `name` in the folders above `paths`. A whole index would cost as much as
    /// the repository is large.
    fn rule_files(&self, tree: Oid, name: &str, paths: &[&BStr]) -> Result<gix::index::State> {
        let above = paths.iter().flat_map(|path| path.find_iter("/").map(move |slash| &path[..slash]));
        let folders: BTreeSet<&BStr> = above.chain(["".into()]).collect();
        let mut index = gix::index::State::new(self.memory().hash);
        for folder in folders {
            let path = paths::child(folder, name.as_bytes());
            if let Some(file) = self.entry_at(tree, path.as_bstr())?.filter(|entry| entry.kind.is_file()) {
                index.dangerously_push_entry(Stat::default(), file.id.0, Flags::empty(), Mode::FILE, path.as_bstr());
            }
        }
        index.sort_entries();
        Ok(index)
    }
}
