//! The settings that are in none of the files that all worktrees share.

use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::config::{File, Source};

use super::{RunGit, command};
use crate::error::{Context, Result};

/// What describes one checkout, and is wrong for another. Ours are never sparse in the user's way.
const OF_ONE_CHECKOUT: [&str; 4] = ["core.worktree", "core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse"];

/// What `git -c` has set, as `key=value`, for the repository at `dir`. gix does not read it.
pub fn from_command_line(dir: &Path) -> Vec<BString> {
    let words = std::env::var_os("GIT_CONFIG_PARAMETERS").unwrap_or_default();
    // `'key'=` with no value at all stands for true.
    let words = [words.as_encoded_bytes(), b" "].concat().replace("'= ", "'=true ");
    let settings: Vec<_> = shlex::bytes::split(&words).into_iter().flatten().map(BString::from).collect();
    let has_include = settings.iter().any(|setting| setting.to_ascii_lowercase().starts_with(b"include"));
    has_include.then(|| with_includes(dir).ok()).flatten().unwrap_or(settings)
}

fn with_includes(dir: &Path) -> Result<Vec<BString>> {
    let listed = command(dir).args(["config", "--list", "--show-scope", "-z"]).run()?;
    let fields: Vec<_> = listed.split_str("\0").collect();
    let given = fields.chunks_exact(2).filter(|pair| pair[0] == b"command");
    let setting =
        |entry: &[u8]| bstr::join("=", <[_; 2]>::from(entry.split_once_str("\n").unwrap_or((entry, b"true"))));
    Ok(given.map(|pair| setting(pair[1]).into()).collect())
}

/// Gives the worktree with the git directory `to` the own settings of the one with `from`, as `git worktree add` does.
pub fn copy_for_worktree(from: &Path, to: &Path) -> Result<()> {
    let [from, to] = [from, to].map(|git_dir| git_dir.join("config.worktree"));
    if !from.exists() {
        return Ok(());
    }
    let read = File::from_path_no_includes(from.clone(), Source::Worktree);
    let mut settings = read.context(format_args!("cannot read {}", from.display()))?;
    // `core.bare = false` stays: it may be what overrides the shared setting.
    let is_bare = matches!(settings.boolean("core.bare"), Ok(Some(true)));
    for key in OF_ONE_CHECKOUT.into_iter().chain(is_bare.then_some("core.bare")) {
        if let Ok(mut values) = settings.raw_values_mut(key) {
            values.delete_all();
        }
    }
    std::fs::write(&to, settings.to_bstring()).context(format_args!("cannot write {}", to.display()))
}
