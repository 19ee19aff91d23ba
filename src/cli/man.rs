use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::{Cli, Exit, Output};
use crate::error::{Error, Result};

/// What the first page says besides the commands.
const MORE_SECTIONS: &str = include_str!("man.roff");

/// Install the man pages, which `git teams --help` and `git help teams` show
#[derive(clap::Args)]
pub struct Args {
    /// Where to write them [default: share/man/man1 beside the bin folder that holds git-teams]
    folder: Option<PathBuf>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let folder = args.folder.clone().map_or_else(default_folder, Ok)?;
    write_pages(&folder).map_err(|error| {
        Error::refused(format!("cannot write to {}: {error}", folder.display()))
            .hint("name a folder of your own: `git teams man ~/.local/share/man/man1`")
    })?;
    let is_found = || Command::new("man").args(["-w", "git-teams"]).output().is_ok_and(|ran| ran.status.success());
    if args.folder.is_none() && !is_found() {
        out.warning("`man` does not find the pages: install it, or end MANPATH with a colon if you have set that");
    }
    let folder = folder.display().to_string();
    out.result(&json!({ "folder": folder }), || format!("Wrote the man pages to {folder}"));
    Ok(Exit::Done)
}

/// For each folder on the `PATH`, `man` looks in `../share/man`.
fn default_folder() -> Result<PathBuf> {
    let program = which::which("git-teams").ok();
    let prefix = program.as_deref().and_then(Path::parent).and_then(Path::parent);
    prefix.map(|prefix| prefix.join("share/man/man1")).ok_or_else(|| {
        Error::refused("git-teams is not on the PATH")
            .hint("add its folder to the PATH, or name a folder for the pages")
    })
}

fn write_pages(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    clap_mangen::generate_to(Cli::public(), folder)?;
    OpenOptions::new().append(true).open(folder.join("git-teams.1"))?.write_all(MORE_SECTIONS.as_bytes())
}
