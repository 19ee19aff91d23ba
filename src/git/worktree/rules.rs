//! What `.gitignore`, `.gitattributes` and the settings say about a checkout's paths.

use std::path::Path;

use bstr::{BStr, ByteSlice};
use gix::attrs::StateRef;
use gix::attrs::search::Outcome;
use gix::index::entry::Mode;
use gix::worktree::stack::state::{attributes, ignore};
use itertools::Itertools;

use super::index::Index;
use super::manifest::{self, Manifest};
use crate::error::{Context, Result};
use crate::git::Repo;

/// Attributes that have git rewrite a file on its way to the disk and back, whatever it holds.
const REWRITING: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

pub struct Rules {
    gix: gix::Repository,
    stack: gix::worktree::Stack,
    attributes: Outcome,
    crlf_by_default: bool,
}

impl Rules {
    /// The rules in the manifest's own files, which need not be on disk yet.
    pub fn stored(repo: &Repo, manifest: &Manifest) -> Result<Self> {
        let gix = repo.shared().to_thread_local();
        Self::new(repo, gix, manifest, attributes::Source::IdMapping, ignore::Source::IdMapping)
    }

    /// The rules in the files under `root`, and in those of the manifest that were left off the disk.
    pub fn on_disk(repo: &Repo, root: &Path, manifest: &Manifest) -> Result<Self> {
        let mut gix = repo.shared().to_thread_local();
        gix.set_workdir(root.to_owned()).context(format_args!("cannot open {}", root.display()))?;
        let ignore = ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        Self::new(repo, gix, manifest, attributes::Source::WorktreeThenIdMapping, ignore)
    }

    fn new(
        repo: &Repo,
        gix: gix::Repository,
        manifest: &Manifest,
        attributes: attributes::Source,
        ignore: ignore::Source,
    ) -> Result<Self> {
        let sources = manifest.named(".gitattributes").merge_by(manifest.named(".gitignore"), |a, b| a.path < b.path);
        let sources: Vec<_> = sources.collect();
        manifest::fetch_blobs(repo, sources.iter().copied())?;
        let stack = gix.attributes(Index::of(repo, sources).state(), attributes, ignore, None);
        let stack = stack.context("cannot read the rules for attributes and ignored files")?.detach();
        let crlf_by_default = repo.config_bool("core.autocrlf") == Some(true)
            || repo.config("core.eol").is_some_and(|ending| ending.eq_ignore_ascii_case(b"crlf"));
        Ok(Self { attributes: stack.attribute_matches(), stack, gix, crlf_by_default })
    }

    pub fn ignores(&mut self, path: &BStr, is_folder: bool) -> Result<bool> {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        let at = self.stack.at_entry(path, Some(mode), &self.gix.objects).context("cannot read a .gitignore")?;
        Ok(at.is_excluded())
    }

    /// Whether git may write other bytes for this file than its blob's.
    pub fn converts(&mut self, path: &BStr) -> Result<bool> {
        let at = self.stack.at_entry(path, Some(Mode::FILE), &self.gix.objects);
        at.context("cannot read a .gitattributes")?.matching_attributes(&mut self.attributes);
        let mut assigned = self.attributes.iter().map(|found| (found.assignment.name, found.assignment.state));
        Ok(self.crlf_by_default
            || assigned.any(|(name, state)| match state {
                StateRef::Unset | StateRef::Unspecified => false,
                _ if name.as_str() == "eol" => state.as_bstr() == Some(b"crlf".as_bstr()),
                _ => REWRITING.contains(&name.as_str()),
            }))
    }
}
