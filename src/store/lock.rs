//! Kernel file locks. They end with their holder, so none is ever stale.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::error::{Context, Result};
use crate::private;

/// Held until it is dropped, or until every process that it was passed to has ended.
#[derive(Debug)]
pub struct Lock(Option<File>);

impl Lock {
    pub fn wait(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = private::create_file(path)?;
        file.lock().context(format_args!("cannot lock {}", path.display()))?;
        Ok(Self(Some(file)))
    }

    /// `None` if someone else holds it.
    pub fn try_take(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        let file = private::create_file(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(Some(file)))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context(format_args!("cannot lock {}", path.display())),
        }
    }

    /// The open file, still locked, to pass to another process.
    pub fn into_file(mut self) -> File {
        self.0.take().expect("only dropping and this method take the file")
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child between fork and exec shares the open file.
    fn drop(&mut self) {
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}
