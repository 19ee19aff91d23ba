//! The file that a run's plan came from, so that edits to it can be noticed.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo};

/// The file that a plan was read from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    pub path: PathBuf,
    hash: Oid,
}

impl PlanFile {
    /// None for what cannot be read again, such as a pipe.
    pub fn read(repo: &Repo, path: &Path) -> Option<Self> {
        let text = fs::read(Some(path).filter(|path| path.is_file() && path.to_str().is_some())?).ok()?;
        Some(Self { path: path.to_owned(), hash: repo.write_blob(&text).ok()? })
    }

    pub fn has_changed(&self, repo: &Repo) -> bool {
        Self::read(repo, &self.path).is_some_and(|now| now != *self)
    }
}
