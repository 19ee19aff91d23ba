//! The ways on take the base, the branches and the plan as they are now.

use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::{GATE, PLAN, text};
use crate::sandbox::Ran;

#[test]
fn a_commit_on_a_held_branch_is_part_of_its_work() {
    let repo = project();
    let branch = repo.run(OVERLAPPING, &[], 1).branch("b");
    repo.sh(&format!("git switch -q {branch}; echo mine > mine.txt; git add -A; git commit -qm mine"));
    for command in ["retry", "resolve"] {
        assert!(repo.teams(&[command, "b"]).exits(2).stderr.contains("is checked out in"));
    }
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(repo.read(repo.report(&["resolve", "b"], 0).worktree("b").join("mine.txt")), "mine\n");
}

#[test]
fn a_conflict_can_be_mended_on_the_branch_with_git() {
    for mend in [
        "merge main || { echo both > shared.txt; git commit -qam merged; }",
        "rebase -X theirs main; echo both > shared.txt; git commit -qam both",
    ] {
        let repo = project();
        let branch = repo.run(OVERLAPPING, &[], 1).branch("b");
        repo.sh(&format!("git switch -q {branch}; git {mend}; git switch -q main"));
        repo.report(&["collect"], 0);
        assert_eq!((repo.read("shared.txt"), repo.read("b.txt")), ("both\n".into(), "b\n".into()));
        repo.teams(&["clean"]).exits(0);
        assert_eq!(repo.git(&["branch", "--list", "teams/*"]), "");
    }
}

#[test]
fn a_commit_in_a_members_worktree_leaves_out_what_setup_did() {
    let repo = project();
    let report = repo.run(&format!("setup: echo LOCAL = 1 >> lib.py{INDEPENDENT}"), &["--keep", "--no-land"], 0);
    repo.sh(&format!(
        "cd {}; echo more >> b.txt; git commit -qam more; echo draft >> b.txt",
        report.worktree("b").display()
    ));
    repo.report(&["land"], 0);
    assert_eq!(repo.read("b.txt"), "b\nmore\n");
    assert!(!repo.git(&["log", "-p", "-m", "main"]).contains("LOCAL"));
}

#[test]
fn a_landing_that_was_reset_away_no_longer_counts_and_one_that_was_rewritten_does() {
    for (rewrite, lands_again) in [("reset -q --hard HEAD~", true), ("commit -q --amend -m reworded", false)] {
        let repo = project();
        repo.run(OVERLAPPING, &[], 1);
        repo.sh(&format!("git {rewrite}"));
        let before = repo.tip("main");
        assert_eq!(repo.report(&["collect"], 1).merged(), ["a"]);
        assert_eq!((repo.tip("main") != before, repo.read("shared.txt")), (lands_again, "a\n".into()));
    }
}

#[test]
fn what_a_fixer_leaves_out_stays_on_its_branch() {
    let repo = project();
    let fixer = "agent: {command: 'git checkout -- . && git clean -fdq && echo both > shared.txt'}";
    let branch = repo.run(&format!("{fixer}{OVERLAPPING}"), &[], 1).branch("b");
    repo.report(&["fix"], 0);
    assert!(text(&repo.report(&["collect"], 0)["notes"][0]).contains("fix left out what b did to b.txt"));
    repo.teams(&["clean"]).exits(0);
    assert_eq!(repo.git(&["show", &format!("{branch}:b.txt")]), "b");
}

#[test]
fn a_fix_by_hand_may_take_two_attempts_and_a_setup_that_fails_on_markers() {
    let repo = project();
    repo.run(&format!("agent: manual\nsetup: '! grep -q ======= shared.txt'{OVERLAPPING}"), &[], 1);
    repo.report(&["fix"], 0);
    repo.report(&["done", "fix"], 0);
    repo.report(&["collect"], 1);
    repo.write(repo.report(&["resolve", "fix"], 0).worktree("fix").join("shared.txt"), "a\nb\n");
    repo.report(&["done", "fix"], 0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b", "fix"]);
}

#[test]
fn an_edited_plan_is_noticed_and_taken_up_on_request() {
    let repo = project();
    let plan = |a: &str, verify: &str, more: &str| {
        format!(
            "verify: {verify}\ncollect: {{max_retries: 0}}\nmembers: [{{name: a, run: {a}}}, {{name: b, run: touch b}}{more}]"
        )
    };
    repo.run(&plan("'false'", "pytset", ""), &[], 1);
    repo.write(PLAN, format!("into: other\n{}", plan("touch a", "test -e b", "")));
    assert!(repo.teams(&["collect"]).exits(1).stdout.contains("--reload"));
    assert!(repo.teams(&["retry", "--reload"]).exits(2).stderr.contains("`into` cannot change"));
    repo.write(PLAN, plan("touch a", "test -e b", ", {name: c, run: touch c}"));
    repo.report(&["retry", "--reload"], 0);
    let report = repo.report(&["collect"], 0);
    assert_eq!((report.merged(), report["notes"].to_string()), (vec!["a", "b", "c"], "[]".into()));
}

#[test]
fn a_supervisor_that_is_at_work_follows_the_reloaded_plan() {
    let repo = project();
    let members = format!(
        "members: [{{name: a, run: '{GATE}; touch a'}}, {{name: b, depends_on: a, run: mv made b && echo b > b}}]"
    );
    repo.fanout(&members);
    repo.write(PLAN, format!("setup: touch made\n{members}"));
    repo.report(&["collect", "--reload", "--timeout", "0"], 3);
    repo.open_gate();
    repo.report(&["collect"], 0);
}

#[test]
fn members_that_conflict_are_retried_one_after_another() {
    let repo = project();
    let members = ["v", "w", "x", "y", "z"].map(|name| format!("{{name: {name}, run: echo {name} >> shared.txt}}"));
    repo.run(&format!("collect: {{on_conflict: retry, max_retries: 1}}\nmembers: [{}]", members.join(", ")), &[], 0);
    assert_eq!(repo.read("shared.txt"), "base\nv\nw\nx\ny\nz\n");
}

#[test]
fn the_report_names_the_branch_that_moved_and_one_that_was_left_over() {
    let repo = project();
    repo.fanout(&format!("into: topic{INDEPENDENT}"));
    repo.commit(&[("later.txt", "later\n")]);
    assert!(repo.teams(&["collect"]).exits(0).stdout.contains("main has moved"));
    repo.write(PLAN, "into: topic\nmembers: [{name: z, run: touch z}]");
    let ran = repo.teams(&["run", PLAN]).exits(0);
    assert!(
        [ran.stdout, ran.stderr]
            .iter()
            .all(|said| said.contains("topic exists already, with 4 commits that main lacks"))
    );
}

#[test]
fn an_undo_that_would_break_the_base_is_refused() {
    for (file, text, why) in
        [("mine.py", "from lib import tax\n", "mine.py"), ("mine.sh", "grep -q tax lib.py\n", "verify would fail")]
    {
        let repo = project();
        repo.run("verify: test ! -e mine.sh || sh mine.sh\nmembers: [{name: a, run: echo tax = 1 >> lib.py}]", &[], 0);
        repo.commit(&[(file, text)]);
        let before = repo.tip("main");
        assert!(repo.teams(&["undo"]).exits(1).stderr.contains(why));
        assert_eq!(repo.tip("main"), before);
    }
}

#[test]
fn a_copy_of_the_repository_leaves_the_originals_run_alone() {
    let repo = project();
    repo.fanout(&format!("members: [{{name: a, run: 'touch a; {GATE}'}}]"));
    repo.status_until(|status| status.member("a")["files_modified"][0] == "a");
    assert_eq!(repo.report(&["collect", "--timeout", "0"], 3).member("a")["files_modified"][0], "a");
    repo.sh("cp -a . ../copy");
    for (command, exit) in
        [(&["status"][..], 3), (&["cancel"], 2), (&["clean", "--force"], 2), (&["clean", "--all", "--force"], 0)]
    {
        Ran::of(repo.command("git").args(["-C", "../copy", "teams"]).args(command)).exits(exit);
    }
    repo.open_gate();
    repo.report(&["collect"], 0);
}

#[test]
fn a_fixers_own_fault_is_blamed_on_the_fixer() {
    let calling =
        "members: [{name: a, run: sed -i s/first/head/ lib.py}, {name: b, run: echo 'from lib import first' > new.py}]";
    let failing = "verify: '! grep BAD b.txt'\nmembers: [{name: b, run: echo BAD > b.txt}]";
    for (members, fixer, fault) in [
        (calling, "sed -i s/first/haed/ new.py", "dangling fix"),
        (failing, "echo BAD too > b.txt", "verify fix"),
        (OVERLAPPING, "true", "syntax fix"),
    ] {
        let repo = project();
        repo.run(&format!("agent: {{command: '{fixer}'}}\n{members}"), &[], 1);
        repo.report(&["fix"], 0);
        let report = repo.report(&["collect"], 1);
        assert!(report.faults().contains(&fault.to_owned()), "{:?}", report.faults());
        assert!(report.member("fix")["next"].to_string().contains("resolve fix"));
    }
}

#[test]
fn a_commit_that_is_dropped_from_a_branch_again_does_not_land() {
    let repo = project();
    let branch = repo.run(INDEPENDENT, &["--no-land"], 0).branch("b");
    repo.sh(&format!("git switch -q {branch}; touch oops; git add -A; git commit -qm oops; git switch -q main"));
    repo.report(&["collect", "--no-land"], 0);
    repo.sh(&format!("git branch -f {branch} {branch}~"));
    repo.report(&["land"], 0);
    assert_eq!(repo.files_in("main"), ["a.txt", "app.py", "b.txt", "lib.py", "shared.txt"]);
}

#[test]
fn a_commit_on_a_branch_that_waits_or_was_undone_adds_to_its_work() {
    for undone in [false, true] {
        let repo = project();
        let branch = repo.run(OVERLAPPING, if undone { &[] } else { &["--no-land"] }, 1).branch("a");
        if undone {
            repo.teams(&["undo"]).exits(0);
        }
        repo.sh(&format!(
            "git switch -q {branch}; echo mine > mine.txt; git add -A; git commit -qm mine; git switch -q main"
        ));
        repo.report(&["collect"], 1);
        assert_eq!((repo.read("shared.txt"), repo.read("mine.txt")), ("a\n".into(), "mine\n".into()));
    }
}
