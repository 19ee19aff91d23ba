//! The small files in which worktrees and landings record what a later process must know after a crash.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::error::{Context, Result};
use crate::private;

/// Makes the folder, for its owner only, and waits for the lock on it. Closing the file releases it.
pub fn lock_folder(folder: &Path) -> Result<File> {
    private::create_dir(folder)?;
    let file = private::create_file(&folder.join("lock"))?;
    file.lock().map(|()| file).context(format_args!("cannot lock {}", folder.display()))
}

/// A reader sees the old content or the new, never a part. The draft has a fixed name, so a kill leaves no litter.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let draft = path.with_extension("new");
    let replace = || {
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?.write_all(content)?;
        fs::rename(&draft, path)
    };
    replace().context(format_args!("cannot write {}", path.display()))
}
