//! Members that switch, reset, rebase and stash land their own change, and nobody else's.

use serde_json::json;

use super::{EDIT, assert_says, findings, landed, one, project, run};
use crate::runs::{GATE, wait_until};
use crate::sandbox::{Ran, Sandbox};

/// Its last two commits add `second.txt`, and then a line to `b.txt`.
fn with_history() -> Sandbox {
    let repo = project();
    repo.commit(&[("second.txt", "2\n")]);
    repo.commit(&[("b.txt", "b\nthird\n")]);
    repo
}

#[test]
fn a_sparse_checkout_deletes_nothing() {
    for sparse in ["set elsewhere", "set --sparse-index elsewhere", "set --no-cone /a.txt"] {
        let repo = project();
        let plan = one(&format!("git sparse-checkout {sparse} && {EDIT}"));
        repo.teams(&["run", "--keep", &super::save(&repo, &plan)]).exits(0);
        assert_eq!(landed(&repo), "M a.txt", "{sparse}");
        repo.teams(&["clean"]).exits(0);
        assert!(!repo.root.join("repo.teams").exists(), "{sparse}");
    }
}

#[test]
fn what_only_the_index_has_lands() {
    let repo = project();
    repo.commit(&[("dos.txt", "a\r\n")]);
    let line = "set -e; echo 'dos.txt text eol=lf' > .gitattributes; git add --renormalize .; mkdir s
        git config -f .gitmodules submodule.s.path s; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),s
        git add -A; git write-tree > $HOME/tree";
    run(&repo, &one(line)).exits(0);
    assert_eq!(repo.tip("main^{tree}"), repo.note("tree").trim());
}

#[test]
fn an_older_commit_reverts_nothing() {
    for leave in [
        "switch -qc topic HEAD~2",
        "reset -q --hard HEAD~2",
        "reset -q --soft HEAD~2",
        "reset -q --hard HEAD~; git reset -q HEAD~",
    ] {
        let repo = with_history();
        let plan = one(&format!("set -e; git {leave}; {EDIT}; git commit -qm own a.txt"));
        repo.teams(&["run", "--keep", &super::save(&repo, &plan)]).exits(0);
        assert_eq!(landed(&repo), "M a.txt", "{leave}");
        repo.teams(&["clean"]).exits(0);
        assert_eq!(repo.git(&["for-each-ref", "refs/git-teams", "refs/heads/teams"]), "", "{leave}");
    }
}

#[test]
fn an_edit_on_an_older_commit_that_conflicts_with_the_start_is_held() {
    let repo = with_history();
    let report =
        run(&repo, &one("git reset -q --hard HEAD~; git reset -q --soft HEAD~; echo mine >> b.txt")).exits(1).json();
    assert!(findings(&report).contains(&"stray b.txt".to_owned()));
    assert_eq!(repo.read("b.txt"), "b\nthird\n");
}

#[test]
fn amending_the_start_may_take_back_what_it_did() {
    let repo = with_history();
    run(&repo, &one("echo b > b.txt; git commit -q --allow-empty -a --amend -m less")).exits(0);
    assert_eq!(repo.read("b.txt"), "b\n");
}

#[test]
fn the_bases_newer_commits_are_not_the_members_even_once_they_are_dropped() {
    for catch_up in ["rebase -q", "merge -q --no-edit"] {
        let repo = project();
        repo.fanout(
            &one(&format!("{GATE}; {EDIT}; git commit -qam own; git {catch_up} main; touch $HOME/done")).to_string(),
        );
        repo.commit(&[("oops.txt", "oops\n")]);
        let dropped = repo.tip("main");
        repo.open_gate();
        wait_until(|| repo.root.join("home/done").exists());
        repo.git(&["reset", "-q", "--hard", "HEAD~"]);
        repo.report(&["collect"], 0);
        assert_eq!((landed(&repo), repo.is_ancestor(&dropped, "main")), ("M a.txt".into(), false), "{catch_up}");
    }
}

#[test]
fn commits_from_another_branch_hold_a_member_until_the_base_has_them() {
    for take in ["merge -q side", "switch -qc topic side", "merge -q --no-ff --no-commit side"] {
        let repo = project();
        repo.sh("git switch -qc side; echo s > side.txt; git add -A; git commit -qm unready; git switch -q main");
        let ran = run(&repo, &one(&format!("git {take} && {EDIT}"))).exits(1);
        assert_eq!(findings(&ran.json()), ["stray side.txt"], "{take}");
        assert_says(&ran, "unready");
        repo.git(&["merge", "-q", "side"]);
        repo.report(&["collect"], 0);
        assert_eq!(landed(&repo), "M a.txt");
    }
}

#[test]
fn the_users_stash_survives_and_does_not_land() {
    for (line, exit) in [("git stash; git stash pop", 1), ("git stash drop", 0), ("git stash clear", 0)] {
        let repo = project();
        repo.sh("echo private > b.txt; git stash -q");
        let stash = repo.tip("stash");
        run(&repo, &one(&format!("echo new > new.txt; {line}"))).exits(exit);
        assert_eq!((repo.git(&["stash", "list", "--format=%H"]), repo.read("b.txt")), (stash, "b\n".into()), "{line}");
    }
}

#[test]
fn a_members_own_stash_is_ordinary() {
    let repo = project();
    repo.sh(&format!("{EDIT}; git stash -q"));
    let report = run(&repo, &one(&format!("{EDIT}; git stash -q; git stash pop -q"))).exits(0).json();
    assert_eq!((landed(&repo), &report["notes"]), ("M a.txt".into(), &json!([])));
    assert_eq!(repo.git(&["stash", "list"]).lines().count(), 1);
}

#[test]
fn a_member_that_pops_anothers_stash_is_held_with_it() {
    let repo = project();
    let wait = |file: &str| format!("while [ -d $HOME ] && [ ! -e $HOME/{file} ]; do sleep 0.05; done");
    let members = json!([
        {"name": "a", "run": format!("touch own; {EDIT}; git stash -q; touch $HOME/pushed; {}", wait("popped"))},
        {"name": "b", "run": format!("{}; git stash pop -q; touch $HOME/popped", wait("pushed"))},
    ]);
    let report = repo.run(&json!({"members": members}).to_string(), &[], 1);
    assert_eq!(report.held(), ["a", "b"]);
    assert_eq!(repo.git(&["show", "stash:a.txt"]), "a\nedited");
}

#[test]
fn edits_that_are_no_work_outlast_the_landing() {
    for line in [
        "git update-index --assume-unchanged b.txt; echo precious > b.txt",
        "echo precious > b.txt; git commit -qam first; git switch -qc other HEAD~",
    ] {
        let repo = project();
        assert_says(&run(&repo, &one(&format!("{line}; {EDIT}"))).exits(0), "no part of its work");
        assert_eq!(landed(&repo), "M a.txt");
        assert_ne!(repo.git(&["log", "--glob=refs/git-teams", "-Sprecious", "--format=%h"]), "", "{line}");
    }
}

#[test]
fn edits_in_the_users_checkout_are_reported_and_earlier_ones_are_not() {
    let repo = project();
    repo.write("lib/c.txt", "mine\n");
    let report = run(&repo, &one("sleep 0.05; echo astray >> $GIT_TEAMS_ROOT/b.txt")).exits(1).json();
    assert!(report["notes"].to_string().ends_with(": b.txt\"]"), "{}", report["notes"]);
}

#[test]
fn commits_that_are_pulled_from_a_path_are_not_the_members() {
    let repo = project();
    repo.sh("git clone -q . ../other; cd ../other; touch wip; git add wip; git commit -qm wip");
    let report = run(&repo, &one(&format!("git pull -q $GIT_TEAMS_ROOT/../other main && {EDIT}"))).exits(1).json();
    assert_eq!(findings(&report), ["stray wip"]);
}

#[test]
fn a_crash_after_the_capture_forgets_no_doubt() {
    let repo = project();
    repo.sh("echo private > b.txt; git stash -q");
    let agent = format!("test $GIT_TEAMS_ATTEMPT = 2 || git stash pop; {EDIT}");
    let plan = json!({"members": [{"name": "m", "agent": {"command": agent}, "instruction": "Edit"}]});
    let crash = [("GIT_TEAMS_CRASH_AT", "capture-pinned")];
    Ran::of(repo.command("git").envs(crash).args(["teams", "fanout", &super::save(&repo, &plan)]));
    repo.status_until(|status| status.failed() == ["m"]);
    repo.report(&["retry"], 0);
    repo.report(&["collect"], 0);
    assert_eq!(landed(&repo), "M a.txt");
}

#[test]
fn what_setup_did_and_the_base_has_since_is_not_taken_out_of_the_base() {
    for committed in ["locked", "locked by the user"] {
        let repo = project();
        repo.sh("git init -q ../sub; git -C ../sub commit -q --allow-empty -m 1; git -c protocol.file.allow=always submodule add -q ../sub");
        repo.commit(&[(".worktreeinclude", ".env\n"), (".env", "local\n")]);
        let mut plan = one(&format!(
            "touch $HOME/began; {GATE}; git checkout -q .; rm lock; git rebase -q main && {EDIT} && git add -A"
        ));
        plan["setup"] = json!("echo locked | tee -a b.txt lock");
        repo.fanout(&plan.to_string());
        wait_until(|| repo.root.join("home/began").exists());
        repo.sh(&format!(
            "echo {committed} | tee -a b.txt lock a.txt.orig; git add -f .env; git -C sub commit -q --allow-empty -m 2"
        ));
        repo.commit(&[]);
        repo.open_gate();
        repo.report(&["collect"], 0);
        assert_eq!(landed(&repo), "M a.txt", "{committed}");
    }
}

#[test]
fn a_dependent_that_rebases_may_change_and_delete_what_it_was_given() {
    let repo = project();
    let members = json!([
        {"name": "m", "run": format!("touch shim; {EDIT}")},
        {"name": "d", "depends_on": "m", "run": format!("{GATE}; rm shim; sed -i s/edited/again/ a.txt; git commit -qam own; git rebase -q main")},
    ]);
    repo.fanout(&json!({"members": members}).to_string());
    repo.commit(&[("mine.txt", "mine\n")]);
    repo.open_gate();
    repo.report(&["collect"], 0);
    assert_eq!((landed(&repo), repo.read("a.txt")), ("M a.txt\nD shim".into(), "a\nagain\n".into()));
}

#[test]
fn half_of_a_rebase_is_held() {
    let line = format!(
        "{EDIT}; git commit -qam 1; echo 2 > b.txt; git commit -qam 2; git rebase -q --exec false HEAD~2; true"
    );
    assert_says(&run(&project(), &one(&line)).exits(1), "middle of a rebase");
}
