//! Where the claims on worktrees, and the markers of what was made around them, are kept.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::{Oid, Repo};

/// Where the claims are kept.
pub fn records(repo: &Repo) -> PathBuf {
    repo.state_dir().join("worktrees")
}

/// The name under which what is known of a path is recorded.
pub fn key(path: &Path) -> Result<String> {
    let path: PathBuf = path.components().collect();
    Ok(format!("teams-{}", &Oid::sha1_of(path.as_os_str().as_bytes())?.to_string()[..16]))
}
