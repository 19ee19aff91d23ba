//! The git commands that a member ran, from git's own trace. The index does not say how a file got there, nor the
//! stash who took from it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use bstr::{BStr, ByteSlice};

use crate::worktree::Worktree;

/// Those of interest here, each with its arguments.
pub struct GitCommands(Vec<Vec<String>>);

const STAGING: [&str; 4] = ["add", "stage", "mv", "update-index"];

impl Worktree {
    fn trace_file(&self) -> PathBuf {
        self.claim.git_dir.join("teams-trace")
    }

    /// The variables that have git record its commands. None if the user traces git already.
    pub fn tracing(&self) -> Vec<(&'static str, OsString)> {
        let variables = vec![("GIT_TRACE2", self.trace_file().into()), ("GIT_TRACE2_BRIEF", "1".into())];
        if std::env::var_os("GIT_TRACE2").is_some() { Vec::new() } else { variables }
    }

    /// None if no git was traced here.
    pub(super) fn commands(&self) -> Option<GitCommands> {
        let lines = BufReader::new(File::open(self.trace_file()).ok()?).split(b'\n').map_while(Result::ok);
        Some(GitCommands(lines.filter_map(|line| command_in(&line.to_str_lossy())).collect()))
    }
}

fn command_in(line: &str) -> Option<Vec<String>> {
    let typed = line.strip_prefix("start ").or_else(|| Some(line.strip_prefix("alias ")?.split_once(" -> ")?.1))?;
    let words = shlex::Shlex::new(typed).skip_while(|word| word != "stash" && !STAGING.contains(&word.as_str()));
    Some(words.collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

/// Whether an argument names the path or something in it, from the top, from a folder above it, or by its ending.
pub fn names(word: &str, path: &BStr) -> bool {
    let (word, path) = (Path::new(word.trim_start_matches("./")), path.to_path_lossy());
    let ending = word.to_str().and_then(|word| word.strip_prefix('*')).filter(|ending| !ending.is_empty());
    word.starts_with(&path)
        || (word.file_name().is_some() && path.ends_with(word))
        || (word.is_absolute() && word.ends_with(&path))
        || ending.is_some_and(|ending| path.to_string_lossy().ends_with(ending))
}

impl GitCommands {
    /// The arguments of the calls that staged files. None if there were none. A call that also lists a file which
    /// `is_untouched` came from a `*`, and names nothing.
    pub fn staged_by_name(self, is_untouched: impl Fn(&str) -> bool) -> Option<Vec<String>> {
        let mut staging = self.0.into_iter().filter(|words| STAGING.contains(&words[0].as_str())).peekable();
        staging.peek()?;
        Some(staging.filter(|words| !words[1..].iter().any(|word| is_untouched(word))).flatten().collect())
    }

    pub fn used_stash(&self) -> bool {
        self.0.iter().any(|words| words[0] == "stash")
    }

    /// How often `git stash` was given one of these verbs.
    pub fn stash_calls(&self, verbs: &[&str]) -> usize {
        self.0
            .iter()
            .filter(|words| words[0] == "stash" && words.get(1).is_some_and(|verb| verbs.contains(&verb.as_str())))
            .count()
    }
}
