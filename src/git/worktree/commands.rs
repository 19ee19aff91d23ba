//! The git commands that a member ran, from git's own trace. The index does not say how a file got there, nor the
//! stash who took from it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use bstr::{BStr, ByteSlice};

use super::Worktree;

/// Those of interest here, each with its arguments.
pub struct Commands(Vec<Vec<String>>);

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
    pub(super) fn commands(&self) -> Option<Commands> {
        let lines = BufReader::new(File::open(self.trace_file()).ok()?).split(b'\n').map_while(Result::ok);
        Some(Commands(lines.filter_map(|line| command_in(&line.to_str_lossy())).collect()))
    }
}

fn command_in(line: &str) -> Option<Vec<String>> {
    let typed = line.strip_prefix("start ").or_else(|| Some(line.strip_prefix("alias ")?.split_once(" -> ")?.1))?;
    let words = shlex::Shlex::new(typed).skip_while(|word| word != "stash" && !STAGING.contains(&word.as_str()));
    Some(words.collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

impl Commands {
    /// Whether files were staged, and this one only along with others, as by `git add -A`.
    pub fn swept_up(&self, name: &BStr) -> bool {
        let mut staging = self.0.iter().filter(|words| STAGING.contains(&words[0].as_str())).peekable();
        let names_it = |word: &String| {
            word.split('/').any(|part| part == name)
                || word.strip_prefix('*').is_some_and(|end| !end.is_empty() && name.ends_with_str(end))
        };
        staging.peek().is_some() && !staging.flatten().any(names_it)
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
