//! What `.gitignore`, `.gitattributes` and the settings say about a checkout's paths.

use std::path::Path;

use bstr::{BStr, ByteSlice};
use gix::attrs::StateRef;
use gix::attrs::search::Outcome;
use gix::index::entry::Mode;
use gix::worktree::stack::state::{attributes, ignore};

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

pub struct Ignores<'r> {
    repo: &'r Repo,
    stack: gix::worktree::Stack,
}

impl<'r> Ignores<'r> {
    /// The rules in the files under `root`, and in those of the manifest that were left off the disk.
    pub fn on_disk(repo: &'r Repo, root: &Path, manifest: &Manifest, excludes: Option<&str>) -> Result<Self> {
        let (files, source) =
            (rule_files(repo, manifest, ".gitignore")?, ignore::Source::WorktreeThenIdMappingIfNotSkipped);
        Ok(Self { repo, stack: repo.ignore_rules(root, files.state(), source, excludes)? })
    }

    pub fn ignores(&mut self, path: &BStr, is_folder: bool) -> Result<bool> {
        self.repo.is_ignored(&mut self.stack, path, is_folder)
    }
}

fn rule_files(repo: &Repo, manifest: &Manifest, name: &str) -> Result<Index> {
    manifest::fetch_blobs(repo, manifest.named(name))?;
    Ok(Index::of(repo, manifest.named(name)))
}

impl Rules {
    /// The rules in the manifest's own files, which need not be on disk yet.
    pub fn stored(repo: &Repo, manifest: &Manifest) -> Result<Self> {
        Self::new(repo, repo.shared().to_thread_local(), manifest, attributes::Source::IdMapping)
    }

    /// The rules in the files under `root`, and in those of the manifest that were left off the disk.
    pub fn on_disk(repo: &Repo, root: &Path, manifest: &Manifest) -> Result<Self> {
        let mut gix = repo.shared().to_thread_local();
        gix.set_workdir(root.to_owned()).context(format_args!("cannot open {}", root.display()))?;
        Self::new(repo, gix, manifest, attributes::Source::WorktreeThenIdMapping)
    }

    fn new(repo: &Repo, gix: gix::Repository, manifest: &Manifest, source: attributes::Source) -> Result<Self> {
        let stack = gix.attributes_only(rule_files(repo, manifest, ".gitattributes")?.state(), source);
        let stack = stack.context("cannot read the rules for attributes")?.detach();
        let crlf_by_default = repo.config_bool("core.autocrlf") == Some(true)
            || repo.config("core.eol").is_some_and(|ending| ending.eq_ignore_ascii_case(b"crlf"));
        Ok(Self { attributes: stack.attribute_matches(), stack, gix, crlf_by_default })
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
