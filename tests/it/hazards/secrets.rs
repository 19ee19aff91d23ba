//! Files that `.worktreeinclude` copies into a worktree never land.

use serde_json::json;

use super::{EDIT, findings, landed, one, project, run};
use crate::sandbox::Sandbox;

fn with_secrets() -> Sandbox {
    let repo = project();
    repo.commit(&[(".worktreeinclude", ".env\r\nbuild/keys/\r\nuntracked\r\n")]);
    repo.sh("echo hunter2 > .env; chmod 600 .env; mkdir -p build/keys; echo hunter2 | tee build/keys/id build/other untracked");
    repo
}

#[test]
fn files_that_are_both_listed_and_ignored_are_copied() {
    let repo = with_secrets();
    let mut plan =
        one("find . -type f | xargs grep -l hunter. | sort > found; find .env -perm 600 >> found; echo x > .env");
    plan["verify"] = json!("grep -q hunter2 .env");
    run(&repo, &plan).exits(0);
    assert_eq!(repo.sh("cat found .env"), "./.env\n./build/keys/id\n.env\nhunter2");
}

#[test]
fn a_copy_is_in_no_commit_that_lands() {
    for leak in [
        "git add -f .env build",
        "git add -f .; git commit -qm all",
        "git add -f .; git commit -qm all; git rm -rq .env build; git commit -qm removed",
        "echo > .gitignore; git add -A; git commit -qm all; git checkout -q HEAD^ .gitignore",
        "git checkout -qb side; git add -f .env; git commit -qm x; git checkout -q -; git merge -q -s ours -m m side",
    ] {
        for history in ["merge", "squash"] {
            let repo = with_secrets();
            let mut plan = one(&format!("set -e; {EDIT}; {leak}"));
            plan["collect"]["history"] = json!(history);
            run(&repo, &plan).exits(0);
            assert_eq!(landed(&repo), "M a.txt", "{leak}");
            assert!(!repo.git(&["log", "-p", "-m", "--full-history", "main"]).contains("hunter2"), "{leak}");
        }
    }
}

#[test]
fn a_copy_that_is_no_longer_ignored_does_not_land_either() {
    let repo = with_secrets();
    run(&repo, &one("echo other > .gitignore")).exits(0);
    assert_eq!(landed(&repo), "M .gitignore");
}

#[test]
fn a_copy_does_not_land_under_another_name() {
    for (leak, file) in [("mv .env env.bak", "env.bak"), ("cp build/keys/id b.txt; git commit -qam key", "b.txt")] {
        let report = run(&with_secrets(), &one(&format!("{EDIT}; {leak}"))).exits(1).json();
        assert_eq!(findings(&report), [format!("stray {file}")]);
    }
}

#[test]
fn what_is_stored_about_worktrees_and_landings_is_for_the_owner_only() {
    let repo = with_secrets();
    repo.teams(&["run", "--keep", &super::save(&repo, &one(EDIT))]).exits(0);
    let open_to_others = "find .git/git-teams/worktrees .git/git-teams/landing ! -type l -perm /077";
    assert_eq!(repo.sh(&format!("{open_to_others}; grep -rl hunter2 .git/git-teams || true")), "");
}
