use serde_json::json;

use super::{plan, repo, solo};
use crate::runs::{GATE, text, wait_until};
use crate::sandbox::Sandbox;

#[test]
fn a_task_goes_from_pending_to_delivered_to_processed() {
    let repo = repo();
    let members = json!([
        { "name": "one", "run": format!("echo 1 > a.txt; echo > $HOME/edited; {GATE}") },
        { "name": "two", "run": "echo 2 > b.txt" },
    ]);
    let started = repo.fanout(&plan(json!({ "fanout": { "max_workers": 1 } }), members));
    assert_eq!(started.pending(), ["one", "two"]);
    assert_eq!(started["message_ids"][1], started.member("two")["message_id"]);
    assert_eq!(repo.tip(&started.branch("snapshot")), repo.tip("main"));

    repo.await_note("edited");
    let status = repo.report(&["status"], 3);
    assert_eq!(
        (&status.member("one")["status"], &status.member("two")["status"]),
        (&json!("delivered"), &json!("pending"))
    );
    assert_eq!(status.member("one")["files_modified"], json!(["a.txt"]));
    assert_eq!(status.worktree("one"), repo.root.join("repo.teams").join(text(&status["run_id"])).join("one"));

    repo.open_gate();
    repo.status_until(|status| status.pending().is_empty());
    let status = repo.report(&["status"], 0);
    assert_eq!(status.member("two")["status"], "processed");
    assert!(status.member("two")["merged"].is_null());
    assert_eq!(repo.on_branch(&status, "two", "b.txt"), "2");
    assert_eq!(repo.git(&["-C", &status.worktree("two").to_string_lossy(), "status", "--porcelain"]), "");
}

#[test]
fn status_shows_a_conflict_between_members_that_are_still_at_work() {
    let repo = repo();
    let member = |name| json!({ "name": name, "run": format!("echo {name} > a.txt; echo > $HOME/{name}; {GATE}") });
    repo.fanout(&plan(json!({}), json!([member("one"), member("two")])));
    repo.await_note("one");
    repo.await_note("two");
    let status = repo.report(&["status"], 3);
    assert_eq!(status.faults(), ["overlap one+two"]);
    assert!(repo.teams(&["status"]).stdout.contains("a.txt"));
    repo.report(&["cancel"], 0);
}

#[test]
fn files_reach_the_command_intact_and_it_never_runs_without_any() {
    let names = ["-n.txt", "a b.txt", "$(touch x).txt", "it's\n.txt"];
    let repo = Sandbox::with_files(&names.map(|name| (name, "")));
    repo.commit(&[("old.md", "")]);
    let members = json!([
        { "name": "all", "scope": "*.txt", "run": "for f in {files}; do echo \"$f\" > \"$f\"; done" },
        { "name": "remover", "run": "rm old.md" },
        { "name": "none", "scope": "*.md", "depends_on": "remover", "require_diff": false, "run": "echo {files} > $HOME/ran" },
    ]);
    let report = repo.run(&plan(json!({}), members), &[], 0);
    assert_eq!(names.map(|name| repo.read(name)), ["./-n.txt\n", "a b.txt\n", "$(touch x).txt\n", "it's\n.txt\n"]);
    assert_eq!((repo.note("ran"), &report.member("none")["status"]), (String::new(), &json!("processed")));
}

#[test]
fn each_way_to_fail_has_its_error_and_keeps_the_edits() {
    let repo = repo();
    let says = |text: &str| format!("touch $GIT_TEAMS_MEMBER; echo '{text}' > $GIT_TEAMS_RESULT");
    let members = json!([
        { "name": "exit", "run": "touch exit; echo out of luck >&2; exit 7" },
        { "name": "test", "run": "touch test", "test": "false" },
        { "name": "agent", "run": says(r#"{"status": "failed", "summary": "too hard"}"#) },
        { "name": "garbled", "run": says("{") },
        { "name": "no-diff", "run": "touch ignored.log" },
        { "name": "setup", "run": "touch setup" },
        { "name": "lost", "run": "rm -rf \"$PWD\"" },
        { "name": "fine", "run": "touch fine" },
    ]);
    let report = repo.run(&plan(json!({ "setup": "test $GIT_TEAMS_MEMBER != setup" }), members), &[], 1);
    for name in ["exit", "test", "agent", "no-diff", "setup", "lost"] {
        assert_eq!(report.error(name), name);
    }
    for name in ["exit", "test", "agent", "garbled"] {
        assert_eq!(repo.on_branch(&report, name, name), "");
        assert!(report.message(name).ends_with(&format!("its edits are on {}", report.branch(name))));
    }
    assert!(report.message("exit").starts_with("exited with 7 (out of luck)"));
    assert!(report.message("agent").contains("too hard"));
    assert!(report.message("garbled").contains("GIT_TEAMS_RESULT"));
    assert_eq!(repo.files_in("main"), [".gitignore", "a.txt", "b.txt", "fine"]);
}

#[test]
fn the_result_file_and_the_test_reach_the_report_but_changed_files_come_from_git() {
    let repo = repo();
    let result = json!({
        "status": "success", "summary": "Did it", "risks": ["untested"], "files_modified": ["made-up.txt"],
        "test_results": [{ "name": "own", "passed": true, "duration_ms": 3 }],
    });
    let run = format!("echo new > a.txt; echo '{result}' > $GIT_TEAMS_RESULT");
    let report = repo.run(&plan(json!({}), json!([{ "name": "m", "run": run, "test": "grep -q new a.txt" }])), &[], 0);
    let member = report.member("m");
    assert_eq!((&member["result"], &member["risks"]), (&json!("Did it"), &json!(["untested"])));
    assert_eq!(member["files_modified"], json!(["a.txt"]));
    assert_eq!(member["test_results"][0], result["test_results"][0]);
    assert_eq!(member["test_results"][1]["name"], "grep -q new a.txt");
    assert_eq!(member["test_results"][1]["passed"], true);
}

#[test]
fn the_commits_of_a_member_that_deleted_its_worktree_stay_on_its_branch() {
    let repo = repo();
    let report = repo.run(&solo("echo mine > a.txt; git commit -qam mine; rm -rf \"$PWD\""), &[], 1);
    assert_eq!((report.error("m"), &*repo.on_branch(&report, "m", "a.txt")), ("lost", "mine"));
    assert_eq!(repo.read("a.txt"), "a\n");
}

#[test]
fn a_retry_gives_an_agent_its_edits_and_the_reason_and_a_script_a_clean_start() {
    let repo = repo();
    let line = "echo $GIT_TEAMS_ATTEMPT >> $GIT_TEAMS_MEMBER; cp $GIT_TEAMS_BRIEF $HOME/$GIT_TEAMS_MEMBER; \
                echo first; echo last words; test $GIT_TEAMS_ATTEMPT = 2";
    let members = json!([
        { "name": "agent", "instruction": "Go", "agent": { "command": line } },
        { "name": "script", "run": line },
    ]);
    let report = repo.run(&plan(json!({ "collect": {} }), members), &["--keep"], 0);
    assert_eq!((repo.read("agent"), repo.read("script")), ("1\n2\n".into(), "2\n".into()));
    assert_eq!(report.member("agent")["attempts"], 2);
    assert!(repo.note("agent").contains("exited with 1") && repo.note("agent").contains("first\nlast words"));
    let logs = repo.teams(&["logs", "script"]).exits(0).stdout;
    assert_eq!(logs, "--- attempt 1\nfirst\nlast words\n--- attempt 2\nfirst\nlast words\n");
    assert_eq!(repo.teams(&["logs", "script", "--attempt", "2"]).stdout, "first\nlast words\n");
}

#[test]
fn what_a_person_edits_in_a_failed_members_worktree_outlives_its_retry() {
    let repo = repo();
    let report = repo.run(&solo("touch made; test $GIT_TEAMS_ATTEMPT = 2"), &[], 1);
    repo.write(report.worktree("m").join("by-hand"), "precious\n");
    repo.report(&["retry"], 0);
    repo.report(&["collect"], 0);
    let pin = format!("refs/git-teams/{}/attempts/m/1-edited:by-hand", text(&report["run_id"]));
    assert_eq!(repo.git(&["show", &pin]), "precious");
}

#[test]
fn logs_follow_a_member_to_its_end_and_stay_text() {
    let repo = repo();
    let started = repo.fanout(&solo(&format!("printf '\\033]0;title\\007\\033[31mone\\n'; {GATE}; echo two; touch x")));
    wait_until(|| repo.teams(&["logs", "m"]).stdout == "one\n");
    let id = text(&started["message_ids"][0]);
    std::thread::scope(|scope| {
        let following = scope.spawn(|| repo.teams(&["logs", "--follow", id]));
        repo.open_gate();
        assert_eq!(following.join().unwrap().exits(0).stdout, "one\ntwo\n");
    });
    assert_eq!(repo.report(&["logs", "m"], 0)["log"], "one\ntwo\n");
    assert!(repo.teams(&["logs", "mm"]).exits(2).stderr.contains("did you mean m?"));
}

#[test]
fn two_hundred_members_finish_with_eight_workers_and_few_open_files() {
    let repo = repo();
    let line =
        "touch $GIT_TEAMS_MEMBER $HOME/at-work/$$; ls $HOME/at-work | wc -l >> $HOME/counts; rm $HOME/at-work/$$";
    let members: Vec<_> = (0..200).map(|n| json!({ "name": format!("m{n}"), "run": line })).collect();
    let plan = plan(json!({ "fanout": { "max_workers": 8 } }), members.into());
    let report = repo.with_shell("mkdir $HOME/at-work; ulimit -n 128;", "run", &plan, 0);
    assert_eq!(report.merged().len(), 200);
    assert!(repo.note("counts").lines().all(|count| count.trim().parse::<u32>().unwrap() <= 8));
    assert!(!repo.root.join("repo.teams").exists());
}
