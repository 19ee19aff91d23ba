//! Files and folders that only their owner can read: logs and briefs hold whatever members print.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

use crate::error::{Context, Result};

/// Makes the folder and any missing parents.
pub fn create_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).context(format_args!("cannot create {}", path.display()))
}

/// Removed when it is dropped. Other programs write there too, with modes of their own.
pub fn temp_dir() -> Result<TempDir> {
    let made = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir();
    made.context("cannot make a temporary folder")
}

/// Opens a file for reading and appending, and makes it if need be.
pub fn create_file(path: &Path) -> Result<File> {
    let opened = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path);
    opened.context(format_args!("cannot open {}", path.display()))
}

/// Replaces a file in one step: a reader sees the old content or the new.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let replace = || -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(content.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    replace().context(format_args!("cannot write {}", path.display()))
}
