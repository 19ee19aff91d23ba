//! Finding and opening a repository.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use bstr::{BString, ByteSlice};
use gix::open::Options;
use gix::sec::Trust;

use super::memory::Memory;
use super::{Oid, RunGit, command, settings};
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
    main_dir: Option<PathBuf>,
}

impl Repo {
    /// Finds the repository as git would from the current folder.
    pub fn discover() -> Result<Self> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let found = if_trusted(&here, |configure| {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
                &here,
                gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() },
                |options, _| configure(options),
            )
        });
        Self::new(found.map_err(|error| match error.is_not_found() && std::env::var_os("GIT_DIR").is_none() {
            true => Error::refused(format!("{} is not in a git repository", here.display())),
            false => refusal(error),
        })?)
    }

    /// Opens exactly this worktree or git directory, whatever the environment says.
    pub fn open(path: &Path) -> Result<Self> {
        // gix needs a current folder, and the worktree that we were started in may have been removed.
        if std::env::current_dir().is_err() {
            std::env::set_current_dir("/").context("cannot leave a folder that was removed")?;
        }
        Self::new(if_trusted(path, |configure| open_exactly(path, configure(Options::default()))).map_err(refusal)?)
    }

    fn new(mut gix: gix::ThreadSafeRepository) -> Result<Self> {
        let main = gix.common_dir.is_some().then(|| share_directly(&mut gix)).transpose()?;
        let local = gix.to_thread_local();
        if local.config_snapshot().string("extensions.refStorage").is_some_and(|format| format == "reftable") {
            return Err(Error::refused(
                "this repository keeps its refs in the reftable format, which is not supported",
            )
            .hint("convert it with `git refs migrate --ref-format=files`"));
        }
        let work_dir = local.workdir().map(real).transpose()?;
        let shared = Arc::new(Shared {
            git_dir: real(local.git_dir())?,
            common_dir: real(local.common_dir())?,
            main_dir: main.unwrap_or_else(|| work_dir.clone()),
            work_dir,
            memory: Memory::new(&local)?,
            idle: Mutex::new(vec![local]),
            gix,
        });
        Ok(Self { shared, attribute_source: None })
    }

    pub fn git_dir(&self) -> &Path {
        if self.is_removed() { self.common_dir() } else { &self.shared.git_dir }
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.shared.common_dir
    }

    /// The top of the worktree that was opened; none in a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        if self.is_removed() { self.main_dir() } else { self.shared.work_dir.as_deref() }
    }

    /// The top of the main worktree; none if the repository is bare.
    pub fn main_dir(&self) -> Option<&Path> {
        self.shared.main_dir.as_deref()
    }

    /// Whether a linked worktree was opened, and has gone since. The main one then stands in for it.
    fn is_removed(&self) -> bool {
        let Shared { git_dir, common_dir, work_dir, .. } = &*self.shared;
        git_dir != common_dir && !(git_dir.exists() && work_dir.as_deref().is_none_or(Path::exists))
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

    /// `git`, bound to this repository.
    pub fn git(&self) -> Command {
        let mut git = command(self.work_dir().unwrap_or(self.git_dir()));
        git.arg("--git-dir").arg(self.git_dir());
        if let Some(top) = self.work_dir() {
            git.arg("--work-tree").arg(top);
        }
        git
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

/// Refuses a repository that someone else owns, as git does. `open` is given what sets its options.
fn if_trusted(
    dir: &Path,
    open: impl Fn(&dyn Fn(Options) -> Options) -> gix::Result<gix::ThreadSafeRepository>,
) -> gix::Result<gix::ThreadSafeRepository> {
    match open(&|options| options.bail_if_untrusted(true).cli_overrides(settings::from_command_line(dir))) {
        // gix reads `safe.directory` from files only, so git has the last word, on this very repository.
        Err(refused) if refused.is_permission_denied() => {
            let named = command(dir).args(["rev-parse", "--absolute-git-dir"]).run().ok();
            let accepted = named.and_then(|named| named.strip_suffix(b"\n")?.to_path().ok()?.canonicalize().ok());
            let Some(accepted) = accepted else { return Err(refused) };
            let found = open(&|_| trusting(dir))?;
            if found.git_dir().canonicalize().is_ok_and(|found| found == accepted) { Ok(found) } else { Err(refused) }
        }
        opened => opened,
    }
}

fn trusting(dir: &Path) -> Options {
    Options::default().with_enforced_trust(Trust::Full).cli_overrides(settings::from_command_line(dir))
}

fn open_exactly(path: &Path, options: Options) -> gix::Result<gix::ThreadSafeRepository> {
    let mut gix = gix::ThreadSafeRepository::open_opts(path, options)?;
    if std::env::var_os("GIT_WORK_TREE").is_some() {
        gix.work_tree = path.join(".git").exists().then(|| path.to_owned());
    }
    Ok(gix)
}

/// gix reaches what a linked worktree shares through `worktrees/NAME/../..`, which goes with that worktree. This gives
/// it paths that stay, and returns the top of the main worktree.
fn share_directly(linked: &mut gix::ThreadSafeRepository) -> Result<Option<PathBuf>> {
    let (old, common_dir) = (&linked.refs, real(linked.refs.common_dir_resolved())?);
    let main = open_exactly(&common_dir, trusting(&common_dir)).map_err(refusal)?;
    let hash = main.objects.object_hash();
    let mut refs = gix::RefStore::for_linked_worktree(real(old.git_dir())?, common_dir.clone(), hash);
    (refs.write_reflog, refs.shared_repository_permissions) = (old.write_reflog, old.shared_repository_permissions);
    (refs.namespace, refs.precompose_unicode) = (old.namespace.clone(), old.precompose_unicode);
    (linked.refs, linked.objects, linked.common_dir) = (refs, main.objects, Some(common_dir));
    Ok(main.work_tree.map(|top| real(&top).unwrap_or(top)))
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().context(format_args!("cannot open {}", path.display()))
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
