//! The repository's hooks guard what lands, and messages hold only what is meant for them.

use serde_json::json;

use super::{EDIT, assert_says, landed, one, project, run, save};
use crate::runs::wait_until;
use crate::sandbox::{Sandbox, end_of};

const NO_KEYS: &str = "! git diff --cached | grep -q '^+.*AKIA' || { echo 'a key!'; exit 1; }";
const CONVENTIONAL: &str = "head -1 $1 | grep -q '^feat'";

fn with_hook(path: &str, script: &str) -> Sandbox {
    let repo = project();
    repo.write(path, format!("#!/bin/sh\n{script}\n"));
    repo.sh(&format!("chmod +x {path}"));
    repo
}

fn subjects(repo: &Sandbox) -> String {
    repo.git(&["log", "--format=%s", "--topo-order", "main@{1}..main"])
}

#[test]
fn pre_commit_sees_the_whole_change() {
    for line in ["echo AKIA > key", "echo AKIA > key; git add key; git commit -qnm key; echo x > x"] {
        let repo = with_hook(".git/hooks/pre-commit", NO_KEYS);
        let ran = run(&repo, &one(line)).exits(1);
        let failed = &ran.json()["failed"][0];
        assert_eq!(failed["error"], "hook");
        assert_says(&ran, "a key!");
        assert_eq!(repo.sh(&format!("git show {}:key", failed["branch"])), "AKIA");
        let mut plan = one(line);
        plan["commit"] = json!({"hooks": false});
        run(&repo, &plan).exits(0);
    }
}

#[test]
fn an_ignored_folder_of_hooks_is_taken_from_the_users_checkout() {
    let repo = with_hook("build/pre-commit", NO_KEYS);
    repo.git(&["config", "core.hooksPath", "build"]);
    assert_says(&run(&repo, &one("echo AKIA > key")).exits(1), "a key!");
}

#[test]
fn what_a_formatter_does_to_the_members_files_lands() {
    for end in ["exit 1", "git add a.txt", "true"] {
        let script = format!(
            "test -e lib/c.txt || exit 2; grep -q edited a.txt || exit 0; sed -i s/edited/EDITED/ a.txt; echo x | tee cache lib/c.txt; {end}"
        );
        let repo = with_hook(".git/hooks/pre-commit", &script);
        let member = json!({"name": "m", "scope": "a.txt", "run": EDIT, "test": "grep -q EDITED a.txt"});
        let plan = json!({"members": [member], "setup": "echo local >> a.txt", "fanout": {"checkout": "scope"}});
        run(&repo, &plan).exits(0);
        assert_eq!((landed(&repo), repo.read("a.txt")), ("M a.txt".into(), "a\nEDITED\n".into()), "{end}");
    }
}

#[test]
fn a_message_is_the_members_subject_or_the_goal_and_never_its_task() {
    let members = json!([
        {"name": "x", "agent": {"command": "touch x"}, "instruction": "Log in with HUSH."},
        {"name": "y", "run": "KEY=HUSH touch y; git add y; git commit -qm 'Add y'"},
    ]);
    for (goal, expected) in [("Tidy up", "Add y\nTidy up"), ("", "Add y\nApply the work of x")] {
        let repo = project();
        run(&repo, &json!({"goal": goal, "members": members, "collect": {"history": "squash"}})).exits(0);
        assert_eq!(subjects(&repo), expected);
        assert!(!repo.git(&["log", "--format=%B", "main"]).contains("HUSH"));
    }
}

#[test]
fn every_message_that_lands_has_passed_commit_msg() {
    let repo = with_hook(".git/hooks/commit-msg", &format!("{CONVENTIONAL} && grep -q ^Signed-off-by $1"));
    let members = json!([
        {"name": "good", "run": "touch x; git add x; git commit -qnm 'feat: x'"},
        {"name": "sloppy", "run": "touch y; git add y; git commit -qnm wip"},
    ]);
    run(
        &repo,
        &json!({"goal": "tidy", "members": members, "commit": {"message": "feat({member}): {goal}", "signoff": true}}),
    )
    .exits(0);
    assert_eq!(subjects(&repo), "feat(sloppy): tidy\nfeat(sloppy): tidy\nfeat(good): tidy\nfeat: x");
    assert_eq!(
        repo.git(&["log", "--format=%B", "main"]).matches("\nSigned-off-by: Tester <tester@example.com>").count(),
        4
    );
}

#[test]
fn a_refused_message_is_mended_without_running_the_member_again() {
    let repo =
        with_hook(".git/hooks/commit-msg", &format!("test -e installed && {CONVENTIONAL} && echo Change-Id: I1 >> $1"));
    let mut plan = one(EDIT);
    plan["setup"] = json!("touch installed");
    assert_says(&repo.teams(&["run", &save(&repo, &plan)]).exits(1), "commit.message");
    plan["commit"] = json!({"message": "feat: {summary}"});
    save(&repo, &plan);
    assert_eq!(repo.report(&["collect", "--reload"], 0).member("m")["attempts"], 1);
    assert_eq!(subjects(&repo), ["feat: Apply the work of m"; 2].join("\n"));
    assert_eq!(repo.git(&["log", "-1", "--format=%(trailers:key=Change-Id)"]), "Change-Id: I1");
}

#[test]
fn a_template_with_nothing_to_fill_it_is_refused() {
    for (message, why) in [("{name}: x", "stands for nothing"), ("{goal}", "has no goal")] {
        let mut plan = one(EDIT);
        plan["commit"] = json!({"message": message});
        assert_says(&run(&project(), &plan).exits(2), why);
    }
}

#[test]
fn a_worktree_does_not_take_over_the_users_hooks() {
    let hook = "$(git rev-parse --git-common-dir)/hooks/pre-commit";
    for install in [
        format!("echo \"exec sh $PWD/build/pre-commit\" > {hook}; chmod +x {hook}"),
        format!("ln -sf $PWD/build/pre-commit {hook}"),
        "git config core.hooksPath $PWD/build".to_owned(),
    ] {
        let repo = project();
        let setup = format!("mkdir build; echo 'echo >> $HOME/ran' > build/pre-commit; chmod +x build/*; {install}");
        repo.sh(&setup);
        run(&repo, &json!({"setup": setup, "verify": "true", "members": [{"name": "m", "run": EDIT}]})).exits(0);
        repo.write("../home/ran", "");
        repo.commit(&[("mine.txt", "mine\n")]);
        assert_eq!(repo.note("ran"), "\n", "{install}");
    }
}

#[test]
fn hooks_that_only_setup_installs_guard_the_run_and_leave_the_users_alone() {
    let shared = "$(git rev-parse --git-common-dir)/hooks";
    for install in ["git config core.hooksPath build".to_owned(), format!("ln -sf $PWD/build/* {shared}")] {
        let repo = project();
        let setup = format!(
            "mkdir build; cd build; echo 'touch $HOME/ran' > pre-commit; echo false > commit-msg; chmod +x *; cd ..; {install}"
        );
        let report = repo.run(&json!({"setup": setup, "members": [{"name": "m", "run": EDIT}]}).to_string(), &[], 1);
        assert_eq!(
            (&report.member("m")["held"]["reason"], repo.root.join("home/ran").exists()),
            (&json!("message"), true)
        );
        assert_eq!(repo.sh("git config core.hooksPath || ls .git/hooks | grep -v sample || true"), "");
    }
}

#[test]
fn pre_commit_runs_on_a_branch_for_one_member_at_a_time_and_spares_the_stash() {
    let script = "set -e; git symbolic-ref HEAD; mkdir $HOME/busy; git stash drop; sleep 0.1; rmdir $HOME/busy";
    let repo = with_hook(".git/hooks/pre-commit", script);
    repo.sh("echo private > b.txt; git stash -q");
    let (stash, members) =
        (repo.tip("stash"), ["x", "y", "z"].map(|name| json!({"name": name, "run": format!("touch {name}")})));
    repo.teams(&["run", "--keep", &save(&repo, &json!({"members": members}))]).exits(0);
    assert_eq!((repo.tip("stash"), repo.git(&["branch", "--list", "*+hook"])), (stash, String::new()));
}

#[test]
fn a_squash_keeps_the_whole_message_of_a_members_one_commit() {
    let repo = project();
    let mut plan = one(&format!("{EDIT}; git commit -qam Subject -m Body -m 'Refs: 12'"));
    plan["collect"]["history"] = json!("squash");
    run(&repo, &plan).exits(0);
    assert!(repo.git(&["log", "-1", "--format=%B"]).starts_with("Subject\n\nBody\n\nRefs: 12\nTeams-Trace-Id"));
}

#[test]
fn a_done_that_is_killed_in_the_hook_leaves_the_persons_commits_on_their_branch() {
    let repo = with_hook(".git/hooks/pre-commit", "test -e $HOME/gate || { touch $HOME/began; sleep 600; }");
    let plan = json!({"fanout": {"checkout": "scope"}, "members": [{"name": "m", "scope": "a.txt", "agent": "manual", "instruction": "Edit"}]});
    repo.fanout(&plan.to_string());
    let worktree = repo.status_until(|status| status.member("m")["status"] == "delivered").worktree("m");
    let there = |line: &str| repo.sh(&format!("cd {}; {line}", worktree.display()));
    there(&format!("{EDIT}; git commit -qnam Mine"));
    let mut done = repo.command("git-teams").args(["done", "m"]).spawn().unwrap();
    wait_until(|| repo.root.join("home/began").exists());
    done.kill().unwrap();
    end_of(&mut done);
    repo.open_gate();
    repo.report(&["status"], 3);
    assert_eq!(there("git log -1 --format=%s; git status --short"), "Mine");
    repo.report(&["done", "m"], 0);
    repo.commit(&[("b.txt", "mine\n")]);
    there("git rebase -q main");
    assert_eq!(repo.report(&["collect"], 0)["notes"], json!([]));
    assert_eq!((landed(&repo), repo.git(&["log", "-1", "--format=%s", "main^2"])), ("M a.txt".into(), "Mine".into()));
}
