//! A member's work is what git would commit in its worktree.

use serde_json::json;

use super::{EDIT, findings, landed, one, project, run, save};

#[test]
fn what_a_member_does_to_head_the_index_and_the_stash_does_not_count() {
    for abuse in [
        "git commit -qam own",
        "git commit -qa --amend -m amended",
        "git reset -q HEAD^",
        "git reset -q --soft HEAD^",
        "git checkout -qb elsewhere; git commit -qam own",
        "git checkout -q --detach; git commit -qam own",
        "git checkout -q --orphan nothing",
        "echo stashed > b.txt; git stash push -q b.txt",
        "git update-index --assume-unchanged b.txt; echo hidden > b.txt",
        "git update-index --skip-worktree b.txt; rm b.txt",
        "git rm -rq --cached .gitignore a.txt b.txt",
        "git read-tree --empty; git add -f build",
        "echo staged > b.txt; git add b.txt; echo b > b.txt",
        "rm $(git rev-parse --git-path index)",
        "echo garbage > $(git rev-parse --git-path index)",
        "touch $(git rev-parse --git-path index.lock)",
        "git commit -qam own; git merge -q --no-commit --no-ff -s ours side",
        "git gc -q --prune=now; git worktree prune; mkfifo pipe; mkdir -p empty/folder",
    ] {
        let repo = project();
        repo.sh("git checkout -qb side; git commit -q --allow-empty -m side; git checkout -q main
            echo tracked > build; git add -f build; git commit -qm 'ignored, but tracked'");
        run(&repo, &one(&format!("set -e; {EDIT}; {abuse}"))).exits(0);
        assert_eq!(landed(&repo), "M a.txt", "{abuse}");
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let repo = project();
    run(&repo, &one("touch -r a.txt .env; echo z > a.txt; touch -r .env a.txt")).exits(0);
    assert_eq!(repo.sh("cat a.txt"), "z");
}

#[test]
fn a_folder_that_became_a_symlink_is_not_followed() {
    let repo = project();
    run(&repo, &one("mv lib moved; ln -s moved lib")).exits(0);
    assert_eq!(landed(&repo), "A lib\nD lib/c.txt\nA moved/c.txt");
}

#[test]
fn a_member_can_stop_tracking_a_file() {
    let repo = project();
    run(&repo, &one("git rm -q --cached b.txt; echo b.txt >> .gitignore")).exits(0);
    assert_eq!(landed(&repo), "M .gitignore\nD b.txt");
}

#[test]
fn a_member_that_wrecks_its_worktree_has_failed_and_deletes_nothing() {
    for (wreck, saved) in [
        ("rm .git", "M\ta.txt"),
        ("rm .git; git init -q", "M\ta.txt"),
        ("rm -r .git b.txt lib; git -C ../../../repo worktree prune", "M\ta.txt"),
        ("rm -r $PWD", ""),
        ("cd ..; rm -r m; ln -s ../../repo m", ""),
    ] {
        let repo = project();
        let report = run(&repo, &one(&format!("{EDIT}; {wreck}"))).exits(1).json();
        assert_eq!(report["failed"][0]["error"], "lost", "{wreck}");
        assert_eq!(
            repo.git(&["diff", "--name-status", "main", report["failed"][0]["branch"].as_str().unwrap()]),
            saved
        );
        repo.teams(&["clean", "--force"]).exits(0);
        assert_eq!(repo.sh("cat a.txt; git status --porcelain; git worktree list | wc -l"), "a\n1");
    }
}

#[test]
fn forced_files_and_nested_repositories_are_strays() {
    for (line, file) in [
        ("echo x > .env; git add -f .env", ".env"),
        (
            "mkdir -p build/deep; echo x | tee build/deep/a build/b; git add -f build/deep; git commit -qm x",
            "build/deep/a",
        ),
        ("git init -q vendor/dep", "vendor/dep"),
        ("git init -q dep; cd dep; echo x > x; git add x; git commit -qm x", "dep"),
        ("git clone -q . dep", "dep"),
    ] {
        let report = run(&project(), &one(&format!("{EDIT}; {line}"))).exits(1).json();
        assert_eq!(findings(&report), [format!("stray {file}")], "{line}");
    }
}

#[test]
fn what_setup_and_test_change_is_left_out() {
    let repo = project();
    repo.commit(&[("shared.txt", "1\n2\n3\n4\n5\n")]);
    let mut plan = one("set -e; test -e made; echo 6 >> shared.txt");
    plan["setup"] = json!("echo s > made; echo s >> b.txt; rm lib/c.txt; sed -i.bak s/1/setup/ shared.txt");
    plan["members"][0]["test"] = json!("echo t > coverage; echo t >> a.txt; echo t >> shared.txt");
    repo.teams(&["run", "--keep", &save(&repo, &plan)]).exits(0);
    assert_eq!((landed(&repo), repo.sh("cat shared.txt")), ("M shared.txt".into(), "1\n2\n3\n4\n5\n6".into()));
    repo.teams(&["clean"]).exits(0);
    assert!(!repo.root.join("repo.teams").exists());
}

#[test]
fn what_setup_changes_is_left_out_right_beside_the_members_own_lines() {
    let repo = project();
    let mut plan = one(EDIT);
    plan["setup"] = json!("echo local >> a.txt");
    run(&repo, &plan).exits(0);
    assert_eq!(repo.sh("cat a.txt"), "a\nedited");
}

#[test]
fn a_scoped_checkout_has_only_the_scope_and_context_and_sees_new_files_anywhere() {
    let scoped = |line: &str| {
        let member = json!({"name": "m", "scope": ["a.txt", "new/"], "context": "b.txt", "run": line});
        json!({"members": [member], "fanout": {"checkout": "scope"}})
    };
    let repo = project();
    let line = "set -e; test \"$(ls -A | xargs)$(git status --porcelain)\" = '.git a.txt b.txt'
        mkdir new; echo n > new/n; echo ignored > new/.env; rm a.txt; git add -A; git commit -qm own";
    run(&repo, &scoped(line)).exits(0);
    assert_eq!(landed(&repo), "D a.txt\nA new/n");
    let report = run(&repo, &scoped("mkdir lib; echo x > lib/c.txt; echo y > lib/y")).exits(1).json();
    assert_eq!(findings(&report), ["scope lib/c.txt", "scope lib/y"]);
}

#[test]
fn a_worktree_that_was_edited_after_its_capture_outlives_clean() {
    let repo = project();
    let report = repo.teams(&["run", "--keep", "--json", &save(&repo, &one(EDIT))]).exits(0).json();
    let (worktree, branch) = (&report["completed"][0]["worktree"], &report["completed"][0]["branch"]);
    assert_eq!(repo.sh(&format!("cd {worktree}; git status --porcelain; echo later > note")), "");
    repo.teams(&["clean"]);
    assert_eq!(repo.sh(&format!("cat {worktree}/note || git show {branch}:note")), "later");
}
