//! Finding and opening a repository.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bstr::BString;
use gix::open::Options;

use super::Oid;
use super::objects::Memory;
use crate::error::{Context, Error, Result};

/// A repository that any thread can read. Clones share their caches.
#[derive(Clone)]
pub struct Repo {
    shared: Arc<Shared>,
    /// The tree whose attributes all merges use. Without it, a merge uses those of the side that it merges into.
    pub(super) attribute_source: Option<Oid>,
}

struct Shared {
    gix: gix::ThreadSafeRepository,
    idle: Mutex<Vec<gix::Repository>>,
    memory: Memory,
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_dir: Option<PathBuf>,
}

impl Repo {
    /// Finds the repository as git would from the current folder.
    pub fn discover() -> Result<Self> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            &here,
            gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() },
            |options, _| configure(options),
        );
        Self::new(found.map_err(|error| match error.is_not_found() && std::env::var_os("GIT_DIR").is_none() {
            true => Error::refused(format!("{} is not in a git repository", here.display())),
            false => refusal(error),
        })?)
    }

    /// Opens exactly this worktree or git directory, whatever the environment says.
    pub fn open(path: &Path) -> Result<Self> {
        let mut gix = gix::ThreadSafeRepository::open_opts(path, configure(Options::default())).map_err(refusal)?;
        if std::env::var_os("GIT_WORK_TREE").is_some() {
            gix.work_tree = path.join(".git").exists().then(|| path.to_owned());
        }
        Self::new(gix)
    }

    fn new(gix: gix::ThreadSafeRepository) -> Result<Self> {
        let local = gix.to_thread_local();
        if local.config_snapshot().string("extensions.refStorage").is_some_and(|format| format == "reftable") {
            return Err(Error::refused(
                "this repository keeps its refs in the reftable format, which is not supported",
            )
            .hint("convert it with `git refs migrate --ref-format=files`"));
        }
        let real = |path: &Path| path.canonicalize().context(format_args!("cannot open {}", path.display()));
        let shared = Arc::new(Shared {
            git_dir: real(local.git_dir())?,
            common_dir: real(local.common_dir())?,
            work_dir: local.workdir().map(real).transpose()?,
            memory: Memory::new(&local)?,
            idle: Mutex::new(vec![local]),
            gix,
        });
        Ok(Self { shared, attribute_source: None })
    }

    pub fn git_dir(&self) -> &Path {
        &self.shared.git_dir
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.shared.common_dir
    }

    /// The top of the worktree that was opened; none in a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        self.shared.work_dir.as_deref()
    }

    /// Where runs and caches are kept. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir().join("git-teams")
    }

    /// A setting, as it was when the repository was opened.
    pub fn config(&self, key: &str) -> Option<BString> {
        self.gix().config_snapshot().string(key)
    }

    pub fn config_bool(&self, key: &str) -> Option<bool> {
        self.gix().config_snapshot().boolean(key)
    }

    /// Lends a gix handle, with the pack caches that its last user warmed.
    pub(super) fn gix(&self) -> Handle<'_> {
        let idle = self.shared.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Handle { gix: Some(idle.unwrap_or_else(|| self.shared().to_thread_local())), home: &self.shared.idle }
    }

    pub(super) fn shared(&self) -> &gix::ThreadSafeRepository {
        &self.shared.gix
    }

    pub(super) fn memory(&self) -> &Memory {
        &self.shared.memory
    }
}

/// Refuses a repository that someone else owns, as git does, and applies `git -c`, which gix does not read.
fn configure(options: Options) -> Options {
    let words = std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default() + " ";
    // `'key'=` with no value at all stands for true.
    let settings = shlex::split(&words.replace("'= ", "'=true ")).unwrap_or_default();
    options.bail_if_untrusted(true).cli_overrides(settings)
}

fn refusal(error: gix::Error) -> Error {
    Error::refused(Err::<(), _>(error).context("cannot open the repository").unwrap_err())
}

/// A gix handle that goes back to its pool when dropped.
pub(super) struct Handle<'r> {
    gix: Option<gix::Repository>,
    home: &'r Mutex<Vec<gix::Repository>>,
}

impl Deref for Handle<'_> {
    type Target = gix::Repository;

    fn deref(&self) -> &gix::Repository {
        self.gix.as_ref().expect("taken only on drop")
    }
}

impl DerefMut for Handle<'_> {
    fn deref_mut(&mut self) -> &mut gix::Repository {
        self.gix.as_mut().expect("taken only on drop")
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        self.home.lock().unwrap_or_else(PoisonError::into_inner).extend(self.gix.take());
    }
}
