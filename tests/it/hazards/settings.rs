//! Settings that are not in the repository's shared config, and `core.fsync`.

use serde_json::{Value, json};

use super::{EDIT, assert_says, landed, one, project, run, run_in, save};
use crate::sandbox::{Ran, Sandbox, is_root};

/// Notes the address that git sees in `setup`, in a member that commits, and in `verify`.
fn noting_plan() -> Value {
    let note = "git config user.email >> $HOME/seen";
    let mut plan = one(&format!("{note}; {EDIT}; git commit -qam Own; echo more >> b.txt"));
    (plan["setup"], plan["verify"]) = (json!(note), json!(note));
    plan
}

#[track_caller]
fn assert_all_by(repo: &Sandbox, branch: &str, address: &str) {
    let (seen, signed) = (repo.note("seen"), repo.git(&["log", "--format=%ae%n%ce", &format!("start..{branch}")]));
    assert!(seen.lines().count() >= 4 && signed.lines().count() >= 4, "{seen}{signed}");
    assert!(seen.lines().chain(signed.lines()).all(|line| line == address), "{seen}{signed}");
}

#[test]
fn those_of_the_command_line_and_the_environment_reach_every_step() {
    for git in [
        "git -c user.email=given@example.com",
        "git -c include.path=$HOME/more",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=user.email GIT_CONFIG_VALUE_0=given@example.com git",
    ] {
        let repo = project();
        repo.write("../home/more", "[user]\nemail = given@example.com\n");
        repo.write(".git/hooks/post-merge", "#!/bin/sh\ngit config user.email > $HOME/landing\n");
        repo.sh("git tag start; chmod +x .git/hooks/post-merge");
        repo.sh(&format!("{git} teams run {}", save(&repo, &noting_plan())));
        assert_all_by(&repo, "main", "given@example.com");
        assert_eq!(repo.note("landing"), "given@example.com\n");
    }
}

#[test]
fn they_reach_a_remote_runs_pushes_fetches_and_workers() {
    let repo = project();
    let git = "git -c url.$HOME/../.insteadOf=file:///nowhere/ -c user.email=given@example.com";
    repo.sh(&format!(
        "git tag start; git clone -q --bare . ../hub.git; git remote add origin file:///nowhere/hub.git
        {git} teams fanout --remote origin {}
        {git} clone -q file:///nowhere/hub.git ../worker
        {git} -C ../worker teams work --remote origin --run $(cat .git/git-teams/runs/newest) m
        {git} teams collect",
        save(&repo, &noting_plan())
    ));
    assert_all_by(&repo, "main", "given@example.com");
}

#[test]
fn a_worktree_gets_the_checkouts_own_settings_but_not_its_shape() {
    let repo = project();
    repo.commit(&[(".gitattributes", "b.txt filter=loud\n")]);
    repo.sh("git tag start; git worktree add -q ../linked; cd ../linked; git sparse-checkout set --sparse-index none
        git config --worktree core.worktree $PWD; git config --worktree user.email own@example.com
        git config --worktree filter.loud.clean 'sed s/more/MORE/'");
    let mut plan = noting_plan();
    plan["members"][0]["test"] = json!("test -f lib/c.txt && ! git config --get-regexp 'sparse|core.worktree'");
    run_in(&repo, "../linked", &plan).exits(0);
    assert_all_by(&repo, "linked", "own@example.com");
    assert_eq!(repo.git(&["show", "linked:b.txt"]), "b\nMORE");
}

#[test]
fn safe_directory_on_the_command_line_opens_someone_elses_repository() {
    if !is_root() {
        return;
    }
    for folder in ["repo", "linked"] {
        let repo = project();
        let top = repo.root.join(folder);
        repo.sh("git worktree add -q ../linked; chown -R nobody . ../linked");
        let mut plan = one(&format!("{EDIT}; git commit -qam Own; git teams logs m"));
        plan["verify"] = json!("git status");
        let run = |safe: &str| {
            let args = ["-c", &format!("safe.directory={safe}"), "teams", "run", &save(&repo, &plan)];
            Ran::of(repo.command("git").current_dir(top.join("lib")).args(args))
        };
        assert_says(&run("/elsewhere").exits(2), "not owned by the current user");
        run(top.to_str().unwrap()).exits(0);
        assert_eq!(repo.read(top.join("a.txt")), "a\nedited\n");
    }
}

#[test]
fn heads_reflog_is_kept_in_a_worktree_whatever_the_settings() {
    let repo = project();
    repo.git(&["config", "core.logAllRefUpdates", "false"]);
    run(&repo, &one(&format!("{EDIT}; git commit -qam Own; git reflog | grep -q Own"))).exits(0);
    assert_eq!(landed(&repo), "M a.txt");
}

/// How many loose objects, and how many refs, a run syncs under their temporary names with these settings.
fn synced(settings: &str) -> (usize, usize) {
    let repo = project();
    let mut plan = one(EDIT);
    plan["into"] = json!("new");
    let trace = format!("strace -f -qq -y -e trace=fsync,fdatasync -o ~/trace git {settings}");
    repo.sh(&format!("{trace} teams run {}; git fsck --strict; ! ls .git/objects | grep tmp", save(&repo, &plan)));
    assert_eq!(repo.git(&["show", "new:a.txt"]), "a\nedited");
    let trace = repo.note("trace");
    (trace.matches("/.git/objects/tmp").count(), trace.matches("/.git/refs/heads/new.lock").count())
}

#[test]
fn core_fsync_is_honoured() {
    // A blob, a tree, the member's commit and the merge.
    for (settings, expected) in [
        ("", (0, 0)),
        ("-c core.fsync=committed", (4, 1)),
        ("-c core.fsync=reference", (0, 1)),
        ("-c core.fsync=none -c core.fsyncObjectFiles", (4, 0)),
    ] {
        assert_eq!(synced(settings), expected, "{settings}");
    }
}

#[test]
fn core_fsync_covers_the_deletion_of_a_packed_ref() {
    let repo = project();
    repo.teams(&["run", "--keep", &save(&repo, &one(EDIT))]).exits(0);
    repo.sh("git pack-refs --all; strace -f -qq -y -e trace=fsync -o ~/trace git -c core.fsync=reference teams clean");
    assert!(repo.note("trace").contains("packed-refs"));
    assert_eq!(repo.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}
