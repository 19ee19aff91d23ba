//! Finding the repository's hooks.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use rustix::fs::{Access, access};

use super::Repo;

impl Repo {
    /// A setting as it is now in the config that all worktrees share.
    pub fn local_setting(&self, key: &str) -> Option<BString> {
        let text = std::fs::read(self.common_dir().join("config")).ok()?;
        gix::config::File::try_from(text.as_bstr()).ok()?.string(key)
    }

    /// The executable hook that git would run in the worktree whose top is `top`.
    pub fn hook(&self, name: &str, top: &Path) -> Option<PathBuf> {
        // The settings are read anew: a `setup` may have installed hooks since, as husky's does.
        let there = Self::open(top).ok().filter(|there| there.common_dir() == self.common_dir());
        let gix = there.as_ref().unwrap_or(self).gix();
        let settings = gix.config_snapshot();
        let folder = match settings.string("core.hooksPath") {
            None => self.common_dir().join("hooks"),
            Some(path) if path.is_empty() => return None,
            Some(_) => top.join(settings.trusted_path("core.hooksPath").ok()??),
        };
        Some(folder.join(name)).filter(|hook| hook.is_file() && access(hook, Access::EXEC_OK).is_ok())
    }
}
