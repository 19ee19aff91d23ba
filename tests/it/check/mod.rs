//! `git teams check`, and through it the merge and the analysis that collect shares.

mod data;
mod like_git;
mod lines;
mod members;
mod output;
mod revisions;
mod shapes;
mod union;
mod worktrees;

use itertools::Itertools;
use serde_json::Value;

use crate::runs::text;
use crate::sandbox::Sandbox;

/// A repository whose `main` has these files, each with thirty lines that name it.
fn with_numbered(files: &[&str]) -> Sandbox {
    let texts = files.iter().map(|file| (1..=30).map(|line| format!("{file} {line}\n")).join("")).collect_vec();
    Sandbox::with_files(&files.iter().copied().zip(texts.iter().map(String::as_str)).collect_vec())
}

/// What `check --json` printed.
struct Checked(Value);

impl Sandbox {
    /// Commits what the shell lines do on a new branch from `start`, and returns to `main`.
    #[track_caller]
    fn fork(&self, name: &str, start: &str, lines: &str) {
        self.sh(&format!(
            "git checkout -qB {name} {start}\n{lines}\ngit add -A\ngit commit -qm {name}\ngit checkout -q main"
        ));
    }

    #[track_caller]
    fn check(&self, args: &[&str], exit: i32) -> Checked {
        Checked(self.teams(&[&["check", "--json"], args].concat()).exits(exit).json())
    }
}

impl Checked {
    fn conflicts(&self) -> &[Value] {
        self.0["conflicts"].as_array().unwrap()
    }

    /// Each finding as `kind file side+side`.
    fn findings(&self) -> Vec<String> {
        let line = |finding: &Value| {
            let sides = finding["modified_by"].as_array().unwrap().iter().map(text).join("+");
            format!("{} {} {sides}", text(&finding["kind"]), text(&finding["file"]))
        };
        self.conflicts().iter().map(line).collect()
    }

    /// The locations of one finding, each as `side file:line-line`.
    fn places(&self, finding: usize) -> Vec<String> {
        let place =
            |at: &Value| format!("{} {}:{}-{}", text(&at["member"]), text(&at["file"]), at["line"], at["end_line"]);
        self.conflicts()[finding]["locations"].as_array().unwrap().iter().map(place).collect()
    }

    fn message(&self, finding: usize) -> &str {
        text(&self.conflicts()[finding]["message"])
    }

    #[track_caller]
    fn tree(&self) -> &str {
        text(&self.0["tree"])
    }
}
