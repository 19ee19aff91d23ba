//! One folder and what is below it, reached by relative paths from an open descriptor.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::BString;
use rayon::prelude::*;
use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::git::{EntryKind, quote_for_terminal};

/// Seconds and nanoseconds.
pub type Time = (u32, u32);

/// What `lstat` says of a path, cut to the widths of git's index.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct Stamp {
    pub changed: Time,
    pub modified: Time,
    pub inode: u32,
    pub size: u64,
    pub mode: u32,
    pub device: u32,
    pub owner: (u32, u32),
}

impl Stamp {
    fn of(stat: fs::Stat) -> Self {
        Self {
            changed: (stat.st_ctime as _, stat.st_ctime_nsec as _),
            modified: (stat.st_mtime as _, stat.st_mtime_nsec as _),
            inode: stat.st_ino as _,
            size: stat.st_size as _,
            mode: stat.st_mode as _,
            device: stat.st_dev as _,
            owner: (stat.st_uid, stat.st_gid),
        }
    }

    /// Past the cache of a file system such as NFS, which knows nothing yet of what another machine has just done.
    #[cfg(target_os = "linux")]
    fn at(folder: BorrowedFd<'_>, path: &[u8]) -> rustix::io::Result<Self> {
        let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::STATX_FORCE_SYNC;
        let ask = || fs::statx(folder, path, flags, fs::StatxFlags::BASIC_STATS);
        let stat = match ask() {
            Err(Errno::NOSYS) => return fs::statat(folder, path, AtFlags::SYMLINK_NOFOLLOW).map(Self::of),
            // FUSE says so once, when what it had cached as a file has become a folder, or the reverse.
            Err(Errno::IO) => ask()?,
            stat => stat?,
        };
        Ok(Self {
            changed: (stat.stx_ctime.tv_sec as _, stat.stx_ctime.tv_nsec),
            modified: (stat.stx_mtime.tv_sec as _, stat.stx_mtime.tv_nsec),
            inode: stat.stx_ino as _,
            size: stat.stx_size,
            mode: stat.stx_mode.into(),
            device: fs::makedev(stat.stx_dev_major, stat.stx_dev_minor) as _,
            owner: (stat.stx_uid, stat.stx_gid),
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn at(folder: BorrowedFd<'_>, path: &[u8]) -> rustix::io::Result<Self> {
        fs::statat(folder, path, AtFlags::SYMLINK_NOFOLLOW).map(Self::of)
    }

    /// Whether nothing was done to the path between two stamps. No program can set the change time back.
    pub fn matches(&self, other: &Self) -> bool {
        let key = |stamp: &Self| (stamp.changed, stamp.modified, stamp.inode, stamp.size as u32);
        key(self) == key(other)
    }

    /// None for what git cannot store, such as a socket.
    pub fn kind(&self) -> Option<EntryKind> {
        match FileType::from_raw_mode(self.mode as _) {
            FileType::RegularFile if self.mode & 0o100 != 0 => Some(EntryKind::Executable),
            FileType::RegularFile => Some(EntryKind::File),
            FileType::Symlink => Some(EntryKind::Symlink),
            FileType::Directory => Some(EntryKind::Folder),
            _ => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.kind() == Some(EntryKind::Folder)
    }
}

/// Only the last component of a path is never followed: callers see to it that the others are real folders.
pub struct Disk {
    root: PathBuf,
    descriptor: OwnedFd,
}

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        let opened = fs::open(root, FOLDER, Mode::empty()).context(format_args!("cannot open {}", root.display()))?;
        Ok(Self { root: root.to_owned(), descriptor: opened })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn full_path(&self, path: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(path))
    }

    pub fn stamp(&self, path: &[u8]) -> Result<Option<Stamp>> {
        self.explain("read", path, if_present(Stamp::at(self.descriptor.as_fd(), or_dot(path))))
    }

    /// The names in a folder. One that has vanished is empty.
    pub fn list(&self, path: &[u8]) -> Result<Vec<BString>> {
        let opened = fs::openat(&self.descriptor, or_dot(path), FOLDER, Mode::empty());
        let listed = if_present(opened.and_then(fs::Dir::new).and_then(|mut folder| entries(&mut folder)));
        Ok(self.explain("list", path, listed)?.into_iter().flatten().map(|(name, _)| name).collect())
    }

    /// A file's content or a symlink's target. None if it has vanished.
    pub fn read(&self, path: &[u8], kind: EntryKind) -> Result<Option<Vec<u8>>> {
        if kind == EntryKind::Symlink {
            let target = fs::readlinkat(&self.descriptor, path, []).map(|target| target.into_bytes());
            return self.explain("read", path, if_present(target));
        }
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let opened = if_present(fs::openat(&self.descriptor, path, flags, Mode::empty()));
        let Some(file) = self.explain("read", path, opened)? else { return Ok(None) };
        let mut content = Vec::new();
        self.explain("read", path, File::from(file).read_to_end(&mut content))?;
        Ok(Some(content))
    }

    /// Makes a file or a symlink. None if the name is taken, as by one that differs only in case.
    pub fn create(&self, path: &[u8], kind: EntryKind, content: &[u8]) -> Result<Option<Stamp>> {
        let write = || -> io::Result<fs::Stat> {
            if kind == EntryKind::Symlink {
                fs::symlinkat(content, &self.descriptor, path)?;
                return Ok(fs::statat(&self.descriptor, path, AtFlags::SYMLINK_NOFOLLOW)?);
            }
            let mode = Mode::from_raw_mode(if kind == EntryKind::Executable { 0o777 } else { 0o666 });
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let mut file = File::from(fs::openat(&self.descriptor, path, flags, mode)?);
            file.write_all(content)?;
            Ok(fs::fstat(&file)?)
        };
        match write() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
            written => self.explain("write", path, written.map(|stat| Some(Stamp::of(stat)))),
        }
    }

    /// Does nothing if a folder is there already.
    pub fn create_folder(&self, path: &[u8]) -> Result<()> {
        match fs::mkdirat(&self.descriptor, path, Mode::from_raw_mode(0o777)) {
            Err(Errno::EXIST) if self.stamp(path)?.is_some_and(|found| found.is_folder()) => Ok(()),
            made => self.explain("create", path, made),
        }
    }

    pub fn set_mode(&self, path: &[u8], mode: u32) -> Result<()> {
        let set = fs::chmodat(&self.descriptor, or_dot(path), Mode::from_raw_mode(mode as _), AtFlags::empty());
        self.explain("change the mode of", path, set)
    }

    /// Removes a file, or a folder with all that it holds.
    pub fn remove(&self, path: &[u8]) -> Result<()> {
        self.explain("remove", path, remove_at(self.descriptor.as_fd(), path, false))
    }

    /// Says whether the folder is gone.
    pub fn remove_if_empty(&self, path: &[u8]) -> bool {
        matches!(fs::unlinkat(&self.descriptor, path, AtFlags::REMOVEDIR), Ok(()) | Err(Errno::NOENT))
    }

    /// The time by this file system's own clock, which is coarser than the machine's and may be another's.
    pub fn now(&self) -> Result<Time> {
        let now = fs::Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
        let touched = fs::futimens(&self.descriptor, &fs::Timestamps { last_access: now, last_modification: now });
        Ok(Stamp::of(self.explain("touch", b"", touched.and_then(|()| fs::fstat(&self.descriptor)))?).changed)
    }

    fn explain<T>(&self, verb: &str, path: &[u8], result: Result<T, impl std::error::Error>) -> Result<T> {
        result.or_else(|error| {
            Err(error).context(format_args!("cannot {verb} {}/{}", self.root.display(), quote_for_terminal(path)))
        })
    }
}

/// Removes whatever is at `path`, on all cores. It follows no symlink, and read-only folders do not stop it.
pub fn remove_all(path: &Path) -> Result<()> {
    remove_at(CWD, path.as_os_str().as_bytes(), false).context(format_args!("cannot remove {}", path.display()))
}

fn remove_at(parent: BorrowedFd<'_>, name: &[u8], known_folder: bool) -> rustix::io::Result<()> {
    if !known_folder {
        let Some(stat) = if_present(fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW))? else { return Ok(()) };
        if !Stamp::of(stat).is_folder() {
            return if_present(fs::unlinkat(parent, name, AtFlags::empty())).map(drop);
        }
    }
    let emptied = match empty_folder(parent, name) {
        Err(Errno::ACCESS) => {
            fs::chmodat(parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| empty_folder(parent, name))
        }
        emptied => emptied,
    };
    if_present(emptied.and_then(|()| fs::unlinkat(parent, name, AtFlags::REMOVEDIR))).map(drop)
}

fn empty_folder(parent: BorrowedFd<'_>, name: &[u8]) -> rustix::io::Result<()> {
    let mut listing = fs::Dir::new(fs::openat(parent, name, FOLDER, Mode::empty())?)?;
    let mut rest = entries(&mut listing)?;
    let folder = listing.fd()?;
    rest.retain(|(name, kind)| {
        *kind == FileType::Directory || fs::unlinkat(folder, name.as_slice(), AtFlags::empty()).is_err()
    });
    // One that cannot be removed does not keep the others.
    let removed = rest.par_iter().map(|(name, kind)| remove_at(folder, name, *kind == FileType::Directory));
    removed.reduce(|| Ok(()), Result::and)
}

fn entries(folder: &mut fs::Dir) -> rustix::io::Result<Vec<(BString, FileType)>> {
    let all = folder.map(|entry| entry.map(|entry| (BString::from(entry.file_name().to_bytes()), entry.file_type())));
    all.filter(|entry| !matches!(entry, Ok((name, _)) if name == "." || name == "..")).collect()
}

fn if_present<T>(result: rustix::io::Result<T>) -> rustix::io::Result<Option<T>> {
    match result {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        result => result.map(Some),
    }
}

fn or_dot(path: &[u8]) -> &[u8] {
    if path.is_empty() { b"." } else { path }
}
