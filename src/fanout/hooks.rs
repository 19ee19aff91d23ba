//! The repository's hooks: running one in a worktree, and keeping them from being taken over by one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::git::{Repo, RunGit};
use crate::paths;
use crate::private;

/// The command that runs a hook in `worktree`, if there is one. The user's checkout stands in for a worktree that
/// lacks the hooks' folder, which husky makes and git ignores. Last comes a hook that [`Hooks::restore`] took out.
pub fn command(
    repo: &Repo,
    name: &str,
    worktree: &Path,
    checkout: Option<&Path>,
    saved: &Path,
) -> Option<Vec<OsString>> {
    let taken_out = || Some(taken_out(saved).join(name)).filter(|hook| hook.is_file());
    let hook = repo.hook(name, worktree).or_else(|| repo.hook(name, checkout?)).or_else(taken_out)?;
    // Like git, the shell also runs a script that has no `#!` line.
    Some(vec!["sh".into(), "-c".into(), r#""$0" "$@""#.into(), hook.into()])
}

/// The hooks that all worktrees share.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Hooks {
    files: BTreeMap<String, Hook>,
    /// `core.hooksPath` in the repository's own config.
    folder: Option<BString>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Hook {
    /// The script, or a symlink's target.
    content: BString,
    /// None for a symlink.
    mode: Option<u32>,
}

impl Hooks {
    pub fn read(repo: &Repo) -> Self {
        let entries = fs::read_dir(folder(repo)).into_iter().flatten().flatten();
        let names =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.ends_with(".sample"));
        let files = names.filter_map(|name| Some((name.clone(), Hook::read(&folder(repo).join(name))?))).collect();
        Self { files, folder: repo.local_setting("core.hooksPath") }
    }

    pub fn save(repo: &Repo, file: &Path) -> Result<()> {
        let hooks = Self::read(repo);
        if hooks == Self::default() {
            return Ok(());
        }
        private::write(file, serde_json::to_vec(&hooks).context("cannot record the hooks")?)
    }

    /// Puts the hooks back as they were `saved`, where an installer has made them depend on a worktree in `worktrees`:
    /// the user's commits would fail or go unchecked. What it installed still guards the run.
    pub fn restore(repo: &Repo, saved: &Path, worktrees: &Path, checkout: Option<&Path>) -> Result<()> {
        let before =
            || fs::read(saved).ok().and_then(|text| serde_json::from_slice::<Self>(&text).ok()).unwrap_or_default();
        let portable = |text: &[u8]| in_any_worktree(text, worktrees);
        for (name, hook) in Self::read(repo).files {
            let Some(content) = portable(&hook.content) else { continue };
            take_out(saved, &name, if hook.mode.is_some() { content } else { calling(&content) })?;
            let path = folder(repo).join(&name);
            let put_back = match before().files.get(&name) {
                Some(hook) => hook.write(&path),
                None => fs::remove_file(&path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) }),
            };
            put_back.context(format_args!("cannot put {} back", path.display()))?;
        }
        let Some(now) = repo.local_setting("core.hooksPath").filter(|now| Some(now) != before().folder.as_ref()) else {
            return Ok(());
        };
        let is_missing =
            checkout.is_some_and(|checkout| !checkout.join(now.to_path_lossy()).exists() && !now.starts_with(b"~"));
        let Some(installed) = portable(&now).or(is_missing.then(|| now.clone())) else { return Ok(()) };
        for name in ["pre-commit", "commit-msg"] {
            let is_there = |top: &Path| top.join(installed.to_path_lossy()).join(name).exists();
            if fs::read_dir(worktrees).into_iter().flatten().flatten().any(|worktree| is_there(&worktree.path())) {
                take_out(saved, name, calling(&paths::child(&installed, name.as_bytes())))?;
            }
        }
        let mut git = repo.git();
        match before().folder {
            Some(folder) => git.args(["config", "--local", "core.hooksPath"]).arg(folder.to_os_str_lossy()),
            None => git.args(["config", "--local", "--unset", "core.hooksPath"]),
        };
        // If another member has the file locked, it is about to do the same.
        let _ = git.run();
        Ok(())
    }
}

/// The text with `.` for the path of each worktree, since a hook runs at the top of one. None if it has no such path.
fn in_any_worktree(text: &[u8], worktrees: &Path) -> Option<BString> {
    let prefix = [worktrees.as_os_str().as_encoded_bytes(), b"/"].concat();
    let mut pieces = text.split_str(&prefix);
    let first = pieces.next().filter(|first| first.len() < text.len())?;
    let after_name = pieces.map(|piece| piece.trim_start_with(|c| c.is_alphanumeric() || "._-".contains(c)));
    Some(bstr::join(".", [first].into_iter().chain(after_name)).into())
}

fn calling(script: &[u8]) -> BString {
    [b"#!/bin/sh\nexec ", &*shlex::bytes::try_quote(script).unwrap_or_default(), b" \"$@\"\n"].concat().into()
}

fn taken_out(saved: &Path) -> PathBuf {
    saved.with_extension("installed")
}

fn take_out(saved: &Path, name: &str, content: BString) -> Result<()> {
    private::create_dir(&taken_out(saved))?;
    Hook { content, mode: Some(0o700) }.write(&taken_out(saved).join(name)).context("cannot keep a hook")
}

impl Hook {
    fn read(path: &Path) -> Option<Self> {
        match path.read_link() {
            Ok(target) => Some(Self { content: target.into_os_string().into_vec().into(), mode: None }),
            Err(_) => Some(Self {
                content: fs::read(path).ok()?.into(),
                mode: Some(path.metadata().ok()?.permissions().mode()),
            }),
        }
    }

    /// In one step, since another member's git may be about to run it.
    fn write(&self, path: &Path) -> std::io::Result<()> {
        let make = |draft: &Path| match self.mode {
            Some(mode) => fs::write(draft, &self.content)
                .and_then(|()| fs::set_permissions(draft, PermissionsExt::from_mode(mode))),
            None => symlink(self.content.to_os_str_lossy(), draft),
        };
        Ok(tempfile::Builder::new().suffix(".sample").make_in(path.with_file_name(""), make)?.persist(path)?)
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks")
}
