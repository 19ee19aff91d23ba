//! Where a ref has been.

use std::io::Write;
use std::path::Path;

use bstr::BString;

use super::{Oid, Signature};
use crate::error::{Context, Result};
use crate::private;

pub struct Step {
    pub old: Oid,
    pub new: Oid,
    pub message: BString,
}

/// The log of the ref `name` in a git directory, oldest first. Empty if git keeps none.
pub fn read(git_dir: &Path, name: &str) -> Vec<Step> {
    let text = std::fs::read(git_dir.join("logs").join(name)).unwrap_or_default();
    let lines = gix::refs::file::log::iter::forward(&text).flatten();
    lines
        .map(|line| Step { old: Oid(line.previous_oid()), new: Oid(line.new_oid()), message: line.message.into() })
        .collect()
}

pub fn append(git_dir: &Path, name: &str, step: &Step, who: &Signature) -> Result<()> {
    let line = format!("{} {} {} <{}> {}\t{}\n", step.old, step.new, who.name, who.email, who.time, step.message);
    private::create_dir(&git_dir.join("logs"))?;
    private::create_file(&git_dir.join("logs").join(name))?.write_all(line.as_bytes()).context("cannot write a reflog")
}
