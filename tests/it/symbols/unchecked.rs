//! What a limit kept from being checked is said wherever a verdict is.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{replaying, with_branches};
use crate::mcp::Client;
use crate::runs::PLAN;
use crate::sandbox::{Ran, Sandbox};

const SIDES: [&str; 2] = ["rename", "user"];

/// The branch `user` adds `user.py`, which `rename` breaks, but a limit keeps that from being seen.
struct PastLimit {
    repo: Sandbox,
    limit: &'static str,
    why: &'static str,
}

impl PastLimit {
    fn new(limit: &'static str, why: &'static str, library: &str, user: &str) -> Self {
        let renamed = library.replace("def lift", "def hoist");
        let repo = with_branches(
            &[("lib.py", library)],
            &[("rename", &[("lib.py", &renamed)]), ("user", &[("user.py", user)])],
        );
        Self { repo, limit, why }
    }

    fn program(&self) -> Command {
        let mut program = self.repo.command("git-teams");
        program.envs((self.limit == "time").then_some(("GIT_TEAMS_TEST_TIME_LIMIT", "0")));
        program
    }

    #[track_caller]
    fn teams(&self, args: &[&str]) -> Ran {
        Ran::of(self.program().args(args)).exits(0)
    }

    #[track_caller]
    fn assert_listed(&self, report: &Value) {
        let unchecked = report["unchecked"].as_array().unwrap();
        assert!(unchecked.contains(&json!({ "file": "user.py", "limit": self.limit })), "{report:#}");
    }

    #[track_caller]
    fn assert_said(&self, output: &str) {
        let line = output.lines().find(|line| line.starts_with("unchecked: symbols in ")).unwrap_or_default();
        assert!(line.contains("user.py") && line.ends_with(&format!(": {}.", self.why)), "{output}");
        assert!(!output.contains("cleanly") && !output.contains("were checked"), "{output}");
    }

    fn assert_check_says_so(&self) {
        let check = |flags: &[&str]| self.teams(&[&["check"], flags, &SIDES].concat());
        self.assert_listed(&check(&["--json"]).json());
        self.assert_said(&check(&[]).stdout);
        let github = check(&["--format", "github"]).stdout;
        let annotation =
            format!("::warning file=user.py,title=git teams unchecked::symbols in user.py: {}\n", self.why);
        assert!(github.contains(&annotation) && github.ends_with(" unchecked.\n"), "{github}");
    }

    /// A limit proves no fault, so the work lands.
    fn assert_collect_says_so(&self) {
        self.repo.write(PLAN, replaying(&SIDES));
        self.assert_said(&self.teams(&["run", PLAN]).stdout);
        let status = self.teams(&["status", "--json"]).json();
        assert_eq!(status["landed"], true);
        self.assert_listed(&status);
    }

    fn assert_everything_says_so(&self) {
        self.assert_check_says_so();
        let mut client = Client::start(&mut self.program());
        self.assert_listed(&client.call("team_check", json!({ "branches": SIDES })));
        self.assert_collect_says_so();
        for tool in ["team_status", "team_collect"] {
            self.assert_listed(&client.call(tool, json!({})));
        }
        client.finish();
    }
}

const LIBRARY: &str = "def lift(): ...\n";
const USER: &str = "import lib\n\nlib.lift()\n";

#[test]
fn a_file_that_is_too_large() {
    let user = format!("{USER}#{}\n", "-".repeat(4 << 20));
    PastLimit::new("size", "over the limit on a source file's size", LIBRARY, &user).assert_everything_says_so();
}

#[test]
fn a_file_that_nests_too_deeply() {
    let user = format!("{USER}DEEP = {}{}\n", "[".repeat(3_000), "]".repeat(3_000));
    PastLimit::new("nesting", "nested deeper than the limit", LIBRARY, &user).assert_everything_says_so();
}

#[test]
fn a_name_at_the_end_of_too_long_a_chain() {
    let aliases = (0..1_500).map(|number| format!("Crane{} = Crane{number}\n", number + 1)).join("");
    let library = format!("class Crane0:\n    def lift(self): ...\n\n\n{aliases}");
    let user = "import lib\n\nlib.Crane1500().lift()\n";
    PastLimit::new("lookups", "a name took more lookups than the limit", &library, user).assert_everything_says_so();
}

#[test]
fn a_check_that_runs_out_of_time() {
    PastLimit::new("time", "the time limit was reached", LIBRARY, USER).assert_everything_says_so();
}

#[test]
fn a_limit_in_one_file_hides_no_fault_in_another() {
    let deep = format!("{USER}DEEP = {}{}\n", "[".repeat(3_000), "]".repeat(3_000));
    let users = [("deep.py", &*deep), ("plain.py", USER)];
    let repo = with_branches(&[("lib.py", LIBRARY)], &[("rename", &[("lib.py", "")]), ("user", &users)]);
    let report = repo.report(&["check", "rename", "user"], 1);
    assert_eq!(report.faults(), ["dangling rename+user"]);
    assert_eq!(report["unchecked"], json!([{ "file": "deep.py", "limit": "nesting" }]));
}

#[test]
fn a_side_whose_text_conflicts_has_its_unchecked_files_listed_too() {
    let deep = format!("{USER}DEEP = {}{}\n", "[".repeat(3_000), "]".repeat(3_000));
    let (rename, user) = ([("lib.py", ""), ("NEWS", "rename\n")], [("deep.py", &*deep), ("NEWS", "user\n")]);
    let repo = with_branches(&[("lib.py", LIBRARY)], &[("rename", &rename), ("user", &user)]);
    let report = repo.report(&["check", "rename", "user"], 1);
    assert_eq!(report["unchecked"], json!([{ "file": "deep.py", "limit": "nesting" }]));
}
