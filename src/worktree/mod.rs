//! The worktrees that members work in: `make` makes, hands on and removes them, and `capture` reads the work in them.
//!
//! Nothing here knows of plans or runs.

mod capture;
mod make;
mod nested;
mod secrets;
mod stored;

pub use capture::base::GivenBase;
pub use capture::captured::{Bounds, CapturedWork, Doubt};
pub use capture::origins::OnBase;
pub use capture::staging::{HOOK_BRANCH, recover_from_hook};
pub use make::disk_space::ensure_room;
pub use make::include::included_copies;
pub use make::leftovers::leftovers;
pub use make::neighbours::check_neighbours;
pub use make::pool::Pool;
pub use make::users_checkout::{holder_of, step_outside};
pub use nested::{NESTED_PINS, is_rescued, rescued};
pub use secrets::finder::{Secret, SecretFinder};

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use self::make::claim::Claim;
use self::stored::{Origins, StoredState};
use crate::error::{Context, Result};
use crate::git::checkout::{Only, Scan};
use crate::git::records::replace_file;
use crate::git::{Oid, Repo};

#[derive(Clone, Copy)]
pub struct Spec<'a> {
    /// Absolute. Missing folders above it are made.
    pub path: &'a Path,
    pub commit: Oid,
    /// The short name of a branch to make or reset at `commit`. None leaves HEAD detached.
    pub branch: Option<&'a str>,
    /// A tree to put on disk in place of the commit's, as uncommitted edits.
    pub files: Option<Oid>,
    pub only: Only<'a>,
    /// Patterns, as in `.gitignore`, of ignored paths that a checkout's previous user may pass on.
    pub keep: &'a [String],
    /// The full names of the branches whose newer commits a member may build on.
    pub bases: &'a [String],
    /// In place of [`Repo::shared_excludes`] as they are at each capture.
    pub excludes: Option<&'a str>,
}

impl<'a> Spec<'a> {
    pub fn new(path: &'a Path, commit: Oid) -> Self {
        Self { path, commit, branch: None, files: None, only: None, keep: &[], bases: &[], excludes: None }
    }
}

/// A whole worktree that this product made.
pub struct Worktree {
    repo: Repo,
    claim: Claim,
    /// The path, with symlinks resolved.
    folder: PathBuf,
    state: StoredState,
    /// Stored after the state. Format 1 has none.
    origins: Origins,
    /// Against the state's manifest, and when it began.
    last_scan: Mutex<Option<(Instant, Scan)>>,
    is_at_rest: bool,
}

impl Worktree {
    /// None if the folder is not ours, is half made or half removed, or has vanished.
    pub fn open(repo: &Repo, path: &Path) -> Result<Option<Self>> {
        let claim = Claim::on(repo, path)?;
        let Some(folder) = claim.folder() else { return Ok(None) };
        let what = format!("cannot read what is known of {}", path.display());
        let bytes = match std::fs::read(claim.state_file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.context(&what)?,
        };
        let (state, rest) = postcard::take_from_bytes(&bytes).context(&what)?;
        let origins = if rest.is_empty() { Origins::default() } else { postcard::from_bytes(rest).context(&what)? };
        Ok(Some(Self {
            repo: repo.clone(),
            claim,
            folder,
            state,
            origins,
            last_scan: Mutex::default(),
            is_at_rest: false,
        }))
    }

    pub fn path(&self) -> &Path {
        &self.claim.path
    }

    pub fn start(&self) -> Oid {
        self.state.start
    }

    /// False once its `.git` has been deleted or replaced. Its files can still be captured.
    pub fn is_linked(&self) -> bool {
        self.claim.is_linked(&self.folder)
    }

    fn save(&self) -> Result<()> {
        replace_file(
            &self.claim.state_file(),
            &postcard::to_stdvec(&(&self.state, &self.origins)).context("cannot encode a state")?,
        )
    }
}

/// Removes the worktree, even a half-made one, if this product made it. Its branch stays.
pub fn remove(repo: &Repo, path: &Path) -> Result<()> {
    Claim::on(repo, path)?.remove()
}

/// Removes the worktrees in a folder that a crash left half made or half removed. Nobody may be making one there.
pub fn remove_unfinished(repo: &Repo, under: &Path) -> Result<()> {
    Claim::all_in(repo, under)?.iter().filter(|claim| !claim.state_file().exists()).try_for_each(Claim::remove)
}
