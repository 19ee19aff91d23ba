//! The record that a folder is a worktree of ours, and its registration with git.
//!
//! The claim is written before anything else and removed last, so whatever a crash leaves can be found and is known
//! to be ours. The state file beside it exists only while the worktree is whole.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::leftovers::remove_or_set_aside;
use super::records::{key, records};
use super::surroundings::Surroundings;
use crate::crash;
use crate::error::{Context, Result};
use crate::git::checkout::{Index, Listed, remove_all};
use crate::git::{Repo, settings};

pub struct Claim {
    /// Where the worktree is, as it was asked for.
    pub path: PathBuf,
    /// The worktree's own git directory.
    pub git_dir: PathBuf,
    repo: Repo,
    records: PathBuf,
    key: String,
}

impl Claim {
    pub fn on(repo: &Repo, path: &Path) -> Result<Self> {
        let key = key(path)?;
        let git_dir = repo.common_dir().join("worktrees").join(&key);
        Ok(Self { path: path.to_owned(), git_dir, repo: repo.clone(), records: records(repo), key })
    }

    /// The claims on folders directly inside `folder`.
    pub fn all_in(repo: &Repo, folder: &Path) -> Result<Vec<Self>> {
        let files = fs::read_dir(records(repo)).into_iter().flatten().flatten().map(|entry| entry.path());
        let targets = files.filter(|file| file.extension() == Some("claim".as_ref())).flat_map(fs::read_link);
        let paths = targets.filter_map(|real| Some(folder.join(real.file_name()?)));
        let mut claims = paths.map(|path| Self::on(repo, &path)).collect::<Result<Vec<_>>>()?;
        claims.retain(Self::is_held);
        Ok(claims)
    }

    /// Whether the worktree with this git directory is one that we made.
    pub fn covers(repo: &Repo, git_dir: &Path) -> bool {
        git_dir.file_name().is_some_and(|key| records(repo).join(key).with_extension("claim").is_symlink())
    }

    pub fn is_held(&self) -> bool {
        self.record("claim").is_symlink()
    }

    /// The folder, with every symlink above it resolved as when it was made. None if it is not there any more.
    pub fn folder(&self) -> Option<PathBuf> {
        let real = self.record("claim").read_link().ok()?;
        (real.is_dir() && real.canonicalize().ok()? == real).then_some(real)
    }

    pub fn state_file(&self) -> PathBuf {
        self.record("state")
    }

    /// Writes the claim and makes the folder: empty, or by moving `from` there.
    pub fn create_folder(&self, from: Option<&Path>) -> Result<PathBuf> {
        let around = Surroundings::lock(&self.repo)?;
        around.make_way(&self.path)?;
        let create_folder = || {
            let real = self.path.with_file_name("").canonicalize()?.join(self.path.file_name().unwrap_or_default());
            std::os::unix::fs::symlink(&real, self.record("claim"))?;
            crash::point("worktree-claimed");
            from.map_or_else(|| fs::create_dir(&real), |from| fs::rename(from, &real))?;
            io::Result::Ok(real)
        };
        create_folder().context(format_args!("cannot create {}", self.path.display()))
    }

    /// Tells git of the worktree. Its git directory appears in one step, so no other git command sees half of one.
    pub fn register(&self, folder: &Path, head: &str, index: Index, users: Option<&Listed>) -> Result<()> {
        let (draft, link) = (self.record("draft"), folder.join(".git"));
        remove_all(&draft)?;
        remove_all(&link)?;
        fs::create_dir(&draft).context(format_args!("cannot create {}", draft.display()))?;
        index.write(&draft.join("index"))?;
        if self.repo.config_bool("extensions.worktreeConfig") == Some(true)
            && let Some(users) = users
        {
            settings::copy_for_worktree(&users.git_dir, &draft)?;
        }
        let register = || {
            fs::write(draft.join("HEAD"), format!("{head}\n"))?;
            // Git appends to a reflog that exists, whatever `core.logAllRefUpdates` says.
            fs::create_dir(draft.join("logs"))?;
            fs::write(draft.join("logs/HEAD"), "")?;
            fs::write(draft.join("commondir"), "../..\n")?;
            fs::write(draft.join("gitdir"), line("", &link))?;
            fs::write(&link, line("gitdir: ", &self.git_dir))?;
            crash::point("worktree-registering");
            // `git worktree prune` removes the parent whenever it finds it empty.
            let publish = || {
                fs::create_dir_all(self.git_dir.parent().unwrap_or(&self.git_dir))?;
                fs::rename(&draft, &self.git_dir)
            };
            publish().or_else(|_| publish())
        };
        register().context(format_args!("cannot register the worktree {}", self.path.display()))
    }

    /// Whether git, run in `folder`, still finds this worktree's git directory.
    pub fn is_linked(&self, folder: &Path) -> bool {
        points_to(&folder.join(".git"), "gitdir: ", &self.git_dir) && self.git_dir.is_dir()
    }

    /// From here on the worktree counts as gone, and whatever is in its folder may be deleted.
    pub fn give_up(&self) -> Result<()> {
        remove_all(&self.state_file())?;
        remove_all(&self.record("new"))?;
        let Ok(real) = self.record("claim").read_link() else { return Ok(()) };
        let back_link = self.git_dir.join("gitdir");
        // After `git worktree move` the git directory belongs to a folder that we did not make.
        if points_to(&back_link, "", &real.join(".git")) || !back_link.exists() {
            let draft = self.record("draft");
            remove_all(&draft)?;
            match fs::rename(&self.git_dir, &draft) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                moved => moved.context(format_args!("cannot remove {}", self.git_dir.display()))?,
            }
        }
        remove_all(&self.record("draft"))
    }

    /// Removes the worktree, whole or not, then the claim, then the empty folders that were made to hold it.
    pub fn remove(&self) -> Result<()> {
        let Ok(real) = self.record("claim").read_link() else { return Ok(()) };
        self.give_up()?;
        crash::point("worktree-removing");
        if real.parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|resolved| resolved == parent)) {
            remove_or_set_aside(&real)?;
        }
        crash::point("worktree-removed");
        Surroundings::lock(&self.repo)?.tidy_above(&self.path)?;
        remove_all(&self.record("claim"))
    }

    fn record(&self, kind: &str) -> PathBuf {
        self.records.join(&self.key).with_extension(kind)
    }
}

fn line(prefix: &str, path: &Path) -> Vec<u8> {
    [prefix.as_bytes(), path.as_os_str().as_bytes(), b"\n"].concat()
}

/// Whether `file` names `target`, by an absolute path or one from its own folder.
fn points_to(file: &Path, prefix: &str, target: &Path) -> bool {
    let content = file.is_file().then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    let Some(named) = content.strip_prefix(prefix.as_bytes()) else { return false };
    let named = file.with_file_name("").join(OsStr::from_bytes(named.trim_end_with(|end| end == '\n')));
    named == target || named.canonicalize().is_ok_and(|named| named == target)
}
