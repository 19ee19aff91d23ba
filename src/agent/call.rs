//! How an agent is started.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::BString;

use crate::plan::Tool;

/// One attempt, as far as an agent's command line needs to know it.
pub struct Task<'a> {
    pub brief: &'a Path,
    /// An agent with a sandbox may write in this file's folder.
    pub result: &'a Path,
    /// A private folder outside the worktree, for the agent's settings.
    pub scratch: &'a Path,
    pub files: &'a [BString],
    /// `None` leaves the agent its defaults.
    pub tools: Option<&'a [Tool]>,
    pub test: Option<&'a str>,
    pub trace_id: &'a str,
}

#[derive(Debug, Default)]
pub struct Call {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(String, OsString)>,
    pub env_remove: Vec<&'static str>,
    /// `None` for no input.
    pub stdin: Option<PathBuf>,
}

impl Call {
    pub(super) fn push(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.to_owned(), value.into()));
    }
}

impl Task<'_> {
    /// Whether the plan lists this tool, which approves its use.
    pub(super) fn grants(&self, tool: Tool) -> bool {
        self.tools.is_some_and(|tools| tools.contains(&tool))
    }

    /// Whether the plan lists tools and leaves this one out.
    pub(super) fn denies(&self, tool: Tool) -> bool {
        self.tools.is_some() && !self.grants(tool)
    }

    /// The member's test, unless the agent may not use the shell.
    pub(super) fn runnable_test(&self) -> Option<&str> {
        if self.denies(Tool::Shell) { None } else { self.test }
    }

    pub(super) fn result_folder(&self) -> &Path {
        self.result.parent().unwrap_or(self.scratch)
    }
}
