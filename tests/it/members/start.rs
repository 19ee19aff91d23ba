use serde_json::json;

use super::{plan, repo, solo};
use crate::runs::{GATE, PLAN, text};
use crate::sandbox::Sandbox;

#[track_caller]
fn assert_refused(repo: &Sandbox, settings: serde_json::Value, flags: &[&str], cause: &str) {
    repo.write(PLAN, plan(settings, json!([{ "name": "m", "run": "touch x" }])));
    let listing = "git for-each-ref; ls -A .git ..";
    let before = repo.sh(listing);
    let refusal = repo.report(&[&["fanout", PLAN], flags].concat(), 2);
    assert!(text(&refusal["error"]).contains(cause), "{refusal:?}");
    assert_eq!(repo.sh(listing), before);
}

#[test]
fn a_run_that_could_not_work_is_refused_and_changes_nothing() {
    let repo = repo();
    repo.sh("git tag v1; git branch topic/one; git update-ref refs/remotes/origin/main main");
    assert_refused(&repo, json!({ "into": "origin/main" }), &[], "names a remote's branch");
    assert_refused(&repo, json!({ "into": "v1" }), &[], "names a tag");
    assert_refused(&repo, json!({ "into": "refs/notes/new" }), &[], "outside refs/heads");
    assert_refused(&repo, json!({ "base": "v1" }), &[], "not a local branch");
    assert_refused(&repo, json!({ "into": "topic" }), &[], "while topic/one exists");
    assert_refused(&repo, json!({ "into": "main/next" }), &[], "while main exists");
    assert_refused(&repo, json!({ "fanout": { "launcher": ["no-such-engine"] } }), &[], "no-such-engine");
    assert_refused(&repo, json!({}), &["--remote", "nowhere"], "nowhere");
    repo.git(&["branch", "teams"]);
    assert_refused(&repo, json!({}), &[], "a branch named `teams`");
    repo.sh("git branch -q -D teams; git checkout -q --detach");
    assert_refused(&repo, json!({}), &[], "detached");
}

#[test]
fn uncommitted_changes_are_said_to_be_outside_the_snapshot() {
    let repo = repo();
    repo.write("a.txt", "draft\n");
    repo.write(PLAN, solo("cp a.txt seen"));
    assert!(repo.teams(&["run", PLAN]).exits(0).stderr.contains("uncommitted changes are not in the snapshot"));
    assert_eq!((repo.read("seen"), repo.read("a.txt")), ("a\n".into(), "draft\n".into()));
}

#[test]
fn the_plan_itself_is_no_uncommitted_change() {
    let repo = repo();
    repo.write("teams.yaml", solo("touch x"));
    assert!(!repo.teams(&["run"]).exits(0).stderr.contains("uncommitted"));
}

#[test]
fn a_linked_worktree_uses_its_own_plan_or_else_that_of_the_main_one() {
    let repo = repo();
    repo.write("teams.yaml", solo("touch shared"));
    repo.sh("git worktree add -q ../linked; cd ../linked; git teams run");
    repo.write("../linked/teams.yaml", solo("touch own"));
    repo.sh("cd ../linked; git teams run");
    assert_eq!(repo.git(&["diff", "--name-only", "main", "linked"]), "own\nshared");
}

#[test]
fn into_may_be_a_full_name() {
    let repo = repo();
    let members = json!([{ "name": "m", "run": "touch x" }]);
    assert_eq!(repo.run(&plan(json!({ "into": "refs/heads/next" }), members), &[], 0)["into"], "next");
    assert_eq!(repo.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main\nrefs/heads/next");
}

#[test]
fn fanout_returns_while_the_checkout_is_still_being_made() {
    let repo = repo();
    repo.commit(&[(".gitattributes", "a.txt filter=slow\n")]);
    repo.git(&["config", "filter.slow.smudge", &format!("{GATE}; cat")]);
    repo.fanout(&solo("touch x"));
    assert_eq!(repo.report(&["status"], 3).member("m")["status"], "pending");
    repo.open_gate();
    repo.report(&["collect"], 0);
}

#[test]
fn worktrees_go_where_the_plan_says_and_lie_beside_the_repository_from_a_linked_one_too() {
    let repo = repo();
    let members = json!([{ "name": "m", "run": "touch $GIT_TEAMS_RUN" }]);
    let report =
        repo.run(&plan(json!({ "fanout": { "worktrees": "../else/./where" } }), members.clone()), &["--keep"], 0);
    assert!(report.worktree("m").starts_with(repo.root.join("else/where")));
    let report =
        repo.with_shell("git worktree add -q ../linked; cd ../linked;", "run --keep", &plan(json!({}), members), 0);
    assert!(report.worktree("m").starts_with(repo.root.join("repo.teams")));
    assert_eq!(report["base"], "linked");
}

#[test]
fn the_newest_run_is_the_default_and_any_other_can_be_named() {
    let repo = repo();
    assert!(repo.teams(&["status"]).exits(2).stderr.contains("no run yet"));
    let [first, second] = ["touch x", "touch y"].map(|line| repo.run(&solo(line), &[], 0));
    assert_eq!(repo.report(&["status"], 0)["run_id"], second["run_id"]);
    assert_eq!(repo.report(&["status", "--run", text(&first["run_id"])], 0)["trace_id"], first["trace_id"]);
    assert!(repo.teams(&["status", "--run", "../runs"]).exits(2).stderr.contains("no run ../runs"));

    let header = repo.run_dir(&second).join("run.json");
    repo.write(&header, repo.read(&header).replace(r#""format":2"#, r#""format":99"#));
    assert!(repo.teams(&["status"]).exits(2).stderr.contains("has format 99"));
}

#[test]
fn fanout_leaves_none_of_its_callers_pipes_open() {
    let repo = repo();
    repo.write(PLAN, solo(&format!("{GATE}; touch x")));
    repo.sh(&format!("git teams fanout {PLAN} 3>&1 | cat"));
    repo.open_gate();
    repo.report(&["collect"], 0);
}
