use serde_json::json;

use super::{plan, repo};
use crate::runs::Report;
use crate::sandbox::{Ran, Sandbox};

fn await_worktree(repo: &Sandbox) -> Report {
    repo.status_until(|status| status.member("me")["status"] == "delivered")
}

#[test]
fn a_manual_member_waits_for_done_without_taking_a_worker() {
    let repo = repo();
    let members = json!([
        { "name": "me", "agent": "manual", "instruction": "Think" },
        { "name": "other", "run": "touch other" },
        { "name": "after", "depends_on": "me", "run": "cp a.txt copy" },
    ]);
    repo.fanout(&plan(json!({ "setup": "touch from-setup", "fanout": { "max_workers": 1 } }), members));
    let worktree = await_worktree(&repo).worktree("me");
    repo.status_until(|status| status.pending() == ["me", "after"]);
    assert!(repo.teams(&["done", "other"]).exits(2).stderr.contains("not a manual member"));
    assert!(repo.teams(&["done"]).exits(2).stderr.contains("git teams done me"));

    repo.write(worktree.join("deep/thought"), "42\n");
    repo.write(worktree.join("a.txt"), "by hand\n");
    Ran::of(repo.command("git").args(["teams", "done"]).current_dir(worktree.join("deep"))).exits(0);
    let report = repo.report(&["collect"], 0);
    assert_eq!(report.member("me")["files_modified"], json!(["a.txt", "deep/thought"]));
    assert_eq!(repo.read("copy"), "by hand\n");
}

#[test]
fn done_runs_the_test_and_can_be_said_again() {
    let repo = repo();
    let members = json!([{ "name": "me", "agent": "manual", "instruction": "Mend", "test": "grep -q right a.txt" }]);
    repo.fanout(&plan(json!({}), members));
    let file = await_worktree(&repo).worktree("me").join("a.txt");
    assert_eq!(repo.report(&["done", "me"], 1).error("me"), "no-diff");
    repo.write(&file, "wrong\n");
    assert_eq!(repo.report(&["done", "me"], 1).error("me"), "test");
    repo.write(&file, "right\n");
    repo.report(&["done", "me"], 0);
    repo.report(&["collect"], 0);
    assert_eq!(repo.read("a.txt"), "right\n");
    assert!(repo.teams(&["done", "me"]).exits(2).stderr.contains("landed already"));
}

#[test]
fn cancel_keeps_a_persons_edits() {
    let repo = repo();
    repo.fanout(&plan(json!({}), json!([{ "name": "me", "agent": "manual", "instruction": "Think" }])));
    repo.write(await_worktree(&repo).worktree("me").join("a.txt"), "draft\n");
    let report = repo.report(&["cancel"], 0);
    assert_eq!((report.error("me"), &*repo.on_branch(&report, "me", "a.txt")), ("cancelled", "draft"));
}

#[test]
fn a_person_can_commit_what_the_test_made_and_is_told_of_edits_after_done() {
    let repo = repo();
    let test = "touch coverage; test -e snapshot || { echo new > snapshot; false; }";
    repo.fanout(&plan(json!({}), json!([{ "name": "me", "agent": "manual", "instruction": "Mend", "test": test }])));
    let worktree = await_worktree(&repo).worktree("me");
    repo.write(worktree.join("a.txt"), "mended\n");
    repo.report(&["done", "me"], 1);
    repo.sh(&format!("git -C {} add snapshot", worktree.display()));
    assert_eq!(repo.report(&["done", "me"], 0)["notes"], json!([]));
    repo.write(worktree.join("a.txt"), "later\n");
    assert!(repo.report(&["collect"], 0)["notes"].to_string().contains("after `done`"));
    assert_eq!(repo.git(&["diff", "--name-only", "main^", "main"]), "a.txt\nsnapshot");
}
