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
use crate::private;

/// The command that runs a hook in `worktree`, if there is one. The user's checkout stands in for a worktree that
/// lacks the hooks' folder, which husky makes and git ignores.
pub fn command(repo: &Repo, name: &str, worktree: &Path, checkout: Option<&Path>) -> Option<Vec<OsString>> {
    let hook = repo.hook(name, worktree).or_else(|| repo.hook(name, checkout?))?;
    // Like git, the shell also runs a script that has no `#!` line.
    Some(vec!["sh".into(), "-c".into(), r#""$0" "$@""#.into(), hook.into()])
}

/// The hooks that all worktrees share.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Hooks {
    files: BTreeMap<String, Hook>,
    /// `core.hooksPath`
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
        Self { files, folder: repo.config("core.hooksPath") }
    }

    pub fn save(repo: &Repo, file: &Path) -> Result<()> {
        let hooks = Self::read(repo);
        if hooks == Self::default() {
            return Ok(());
        }
        private::write(file, serde_json::to_vec(&hooks).context("cannot record the hooks")?)
    }

    /// Puts back, as they were `saved`, the hooks that now lead into `worktrees`. An installer writes its own path
    /// into a hook, and the user's commits would fail once that worktree is gone.
    pub fn restore(repo: &Repo, saved: &Path, worktrees: &Path) -> Result<()> {
        let leads_there = |text: &[u8]| text.contains_str(worktrees.as_os_str().as_encoded_bytes());
        let saved =
            || fs::read(saved).ok().and_then(|text| serde_json::from_slice::<Self>(&text).ok()).unwrap_or_default();
        for (name, _) in Self::read(repo).files.iter().filter(|(_, hook)| leads_there(&hook.content)) {
            let path = folder(repo).join(name);
            let put_back = match saved().files.get(name) {
                Some(hook) => hook.write(&path),
                None => fs::remove_file(&path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) }),
            };
            put_back.context(format_args!("cannot put {} back", path.display()))?;
        }
        let config = |words: &[&str]| {
            let mut git = repo.git();
            git.args(["config", "--local"]).args(words);
            git
        };
        if leads_there(&fs::read(repo.common_dir().join("config")).unwrap_or_default())
            && config(&["core.hooksPath"]).run().is_ok_and(|folder| leads_there(&folder))
        {
            // If another member has the file locked, it is about to do the same.
            let _ = match saved().folder {
                Some(folder) => config(&["core.hooksPath"]).arg(folder.to_os_str_lossy()).run(),
                None => config(&["--unset", "core.hooksPath"]).run(),
            };
        }
        Ok(())
    }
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
