//! The ways in which worktree tools lose work, as far as they concern files on disk.

mod capture;
mod git_use;
mod hooks;
mod landing;
mod leftovers;
mod repositories;
mod reuse;
mod scale;
mod secrets;
mod settings;
mod setup;
mod untracked;

use serde_json::{Value, json};

use crate::runs::text;
use crate::sandbox::{Ran, Sandbox};

const EDIT: &str = "echo edited >> a.txt";

fn project() -> Sandbox {
    Sandbox::with_files(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("lib/c.txt", "c\n"), (".gitignore", ".env\nbuild\n")])
}

/// A plan of one member, `m`, that runs this line, and is not retried.
fn one(line: &str) -> Value {
    json!({"members": [{"name": "m", "run": line}], "collect": {"max_retries": 0}})
}

/// Writes the plan outside the repository, and returns its path.
fn save(repo: &Sandbox, plan: &Value) -> String {
    repo.write("../plan.yaml", plan.to_string());
    repo.root.join("plan.yaml").to_str().unwrap().to_owned()
}

fn run(repo: &Sandbox, plan: &Value) -> Ran {
    run_in(repo, ".", plan)
}

fn run_in(repo: &Sandbox, folder: &str, plan: &Value) -> Ran {
    Ran::of(repo.command("git").current_dir(repo.repo.join(folder)).args(["teams", "run", "--json", &save(repo, plan)]))
}

/// Runs the plan, and leaves its result waiting for `land`.
fn prepare(repo: &Sandbox, plan: &Value) {
    repo.teams(&["run", "--no-land", &save(repo, plan)]).exits(0);
}

/// What the last commit on `main` changed, a line for each file.
fn landed(repo: &Sandbox) -> String {
    repo.git(&["diff", "--name-status", "--no-renames", "main^", "main"]).replace('\t', " ")
}

/// Each finding as its kind and its file.
fn findings(report: &Value) -> Vec<String> {
    let conflicts = report["conflicts"].as_array().unwrap();
    conflicts.iter().map(|found| format!("{} {}", text(&found["kind"]), text(&found["file"]))).collect()
}

#[track_caller]
fn assert_says(ran: &Ran, words: &str) {
    assert!(ran.stdout.contains(words) || ran.stderr.contains(words), "{words:?} is not in {ran:#?}");
}
