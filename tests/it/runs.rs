//! Helpers for tests that run a team.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::sandbox::{DEADLINE, Ran, Sandbox};

/// A shell line that waits for [`Sandbox::open_gate`], or for the end of the test.
pub const GATE: &str = "while [ -d $HOME ] && [ ! -e $HOME/gate ]; do sleep 0.05; done";
/// Outside the repository, so that it is not an uncommitted change.
pub const PLAN: &str = "../plan.yaml";

/// The JSON report of a run.
#[derive(Debug)]
pub struct Report(pub Value);

impl Sandbox {
    #[track_caller]
    pub fn run(&self, plan: &str, flags: &[&str], exit: i32) -> Report {
        self.write(PLAN, plan);
        self.report(&[&["run", PLAN], flags].concat(), exit)
    }

    #[track_caller]
    pub fn fanout(&self, plan: &str) -> Report {
        self.write(PLAN, plan);
        self.report(&["fanout", PLAN], 0)
    }

    #[track_caller]
    pub fn report(&self, args: &[&str], exit: i32) -> Report {
        Report(self.teams(&[args, &["--json"]].concat()).exits(exit).json())
    }

    /// Waits until the newest run's report satisfies `is_so`.
    #[track_caller]
    pub fn status_until(&self, is_so: impl Fn(&Report) -> bool) -> Report {
        let status = || Report(self.teams(&["status", "--json"]).json());
        wait_until(|| is_so(&status()));
        status()
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    /// What members or `verify` wrote to `$HOME/NAME`; empty if nothing.
    pub fn note(&self, name: &str) -> String {
        fs::read_to_string(self.root.join("home").join(name)).unwrap_or_default()
    }

    pub fn open_gate(&self) {
        self.write("../home/gate", "");
    }

    #[track_caller]
    pub fn tip(&self, revision: &str) -> String {
        self.git(&["rev-parse", "--verify", revision])
    }

    /// The names in the top folder of a revision.
    #[track_caller]
    pub fn files_in(&self, revision: &str) -> Vec<String> {
        self.git(&["ls-tree", "--name-only", revision]).lines().map(String::from).collect()
    }

    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> bool {
        let asked = Ran::of(self.command("git").args(["merge-base", "--is-ancestor", ancestor, of]));
        assert!(asked.stderr.is_empty(), "{asked:?}");
        asked.code == Some(0)
    }
}

impl Deref for Report {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Report {
    pub fn merged(&self) -> Vec<&str> {
        self.names("completed", |member| member["merged"] == true)
    }

    pub fn held(&self) -> Vec<&str> {
        self.names("completed", |member| member["merged"] == false)
    }

    pub fn failed(&self) -> Vec<&str> {
        self.names("failed", |_| true)
    }

    pub fn pending(&self) -> Vec<&str> {
        self.names("pending", |_| true)
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().unwrap_or_else(|| panic!("no {key} in {self:#?}"))
    }

    fn names(&self, key: &str, keep: impl Fn(&Value) -> bool) -> Vec<&str> {
        self.list(key).iter().filter(|member| keep(member)).map(|member| text(&member["member"])).collect()
    }

    #[track_caller]
    pub fn member(&self, name: &str) -> &Value {
        let mut members = ["completed", "failed", "pending"].into_iter().flat_map(|key| self.list(key));
        members.find(|member| member["member"] == name).unwrap()
    }

    pub fn branch(&self, name: &str) -> String {
        format!("teams/{}/{name}", text(&self["run_id"]))
    }

    #[track_caller]
    pub fn worktree(&self, name: &str) -> PathBuf {
        text(&self.member(name)["worktree"]).into()
    }

    /// Each finding but the notes, as `kind side+side`.
    pub fn faults(&self) -> Vec<String> {
        let describe = |finding: &Value| {
            let sides: Vec<_> = finding["modified_by"].as_array().unwrap().iter().map(text).collect();
            format!("{} {}", text(&finding["kind"]), sides.join("+"))
        };
        self.list("conflicts").iter().filter(|finding| finding["severity"] != "note").map(describe).collect()
    }

    /// The locations of the gravest finding, each as `side file:line`.
    pub fn places(&self) -> Vec<String> {
        let place = |at: &Value| format!("{} {}:{}", text(&at["member"]), text(&at["file"]), at["line"]);
        self["conflicts"][0]["locations"].as_array().unwrap().iter().map(place).collect()
    }

    /// The id of the gravest finding.
    #[track_caller]
    pub fn finding(&self) -> &str {
        text(&self["conflicts"][0]["id"])
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let limit = Instant::now() + DEADLINE;
    while !is_so() {
        assert!(Instant::now() < limit, "it never came to pass");
        std::thread::sleep(Duration::from_millis(30));
    }
}
