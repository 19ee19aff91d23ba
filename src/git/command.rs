//! Running `git`, for the steps where only git is right.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use bstr::{BString, ByteSlice};

use crate::error::{Context, Error, Result};

/// The variables that tie a process to one repository, as in a hook: what `git rev-parse --local-env-vars` prints, but
/// for the two that carry settings. Git passes those on too, when it enters a submodule.
pub const LOCAL_ENV_VARS: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CONFIG",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_COMMON_DIR",
];

/// `git`, started in `dir` and told nothing of the caller's repository.
pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir).stdin(Stdio::null());
    for name in LOCAL_ENV_VARS {
        git.env_remove(name);
    }
    git
}

/// Runs git to its end and returns its standard output. If it fails, the error holds what it said.
pub trait RunGit {
    fn run(&mut self) -> Result<BString>;
    fn run_with_input(&mut self, input: &[u8]) -> Result<BString>;
}

impl RunGit for Command {
    fn run(&mut self) -> Result<BString> {
        stdout_of(self.output())
    }

    fn run_with_input(&mut self, input: &[u8]) -> Result<BString> {
        let spawned = self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        stdout_of(spawned.and_then(|mut child| {
            let pipe = child.stdin.take();
            std::thread::scope(|scope| {
                // If git stops reading, its exit status says why.
                scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input)));
                child.wait_with_output()
            })
        }))
    }
}

pub(super) fn stdout_of(ended: std::io::Result<Output>) -> Result<BString> {
    let output = ended.context("cannot run git")?;
    match output.stderr.trim().as_bstr() {
        _ if output.status.success() => Ok(output.stdout.into()),
        said if said.is_empty() => Err(Error::failed(format!("git failed with {}", output.status))),
        said => Err(Error::failed(format!("git: {said}"))),
    }
}

/// `git` in `folder`, with no hook and no file system monitor.
pub fn quiet_git(folder: &Path) -> Command {
    let mut git = command(folder);
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    git
}

/// Never falls through to the repository around `folder`.
pub fn git_in(folder: &Path) -> Command {
    let mut git = quiet_git(folder);
    git.args(["--git-dir=.git", "--work-tree=.", "--no-optional-locks"]);
    git
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variable_that_git_calls_local_is_listed() {
        let listed = command(Path::new(".")).args(["rev-parse", "--local-env-vars"]).run().unwrap();
        for name in listed.to_string().lines() {
            let carries_settings = ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"].contains(&name);
            assert_eq!(LOCAL_ENV_VARS.contains(&name), !carries_settings, "{name}");
        }
    }
}
