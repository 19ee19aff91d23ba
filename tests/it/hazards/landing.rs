//! Landing in the user's checkout.

use serde_json::json;

use super::{EDIT, assert_says, landed, one, prepare, project, run, save};
use crate::sandbox::{Ran, Sandbox};

const EVERYTHING: &str = "git rev-parse HEAD; git ls-files --stage; git status --porcelain --ignored; git stash list
    find . -path ./.git -prune -o -type f -exec cksum {} + | sort";

/// `land` must say why it cannot, change nothing, and work once `mend` has run.
#[track_caller]
fn assert_blocked(repo: &Sandbox, why: &str, mend: &str) {
    let before = (repo.git(&["rev-parse", "main"]), repo.sh(EVERYTHING));
    let blocked = repo.teams(&["land", "--json"]).exits(1);
    assert_says(&blocked, why);
    assert_eq!(blocked.json()["landed"], false);
    assert_eq!((repo.git(&["rev-parse", "main"]), repo.sh(EVERYTHING)), before);
    repo.sh(mend);
    assert_eq!(repo.teams(&["land", "--json"]).exits(0).json()["landed"], true);
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let unignore = "echo > .gitignore";
    for (member, user, why) in [
        (format!("{unignore}; echo theirs > .env; git add .env"), "echo mine > .env", ".env (ignored)"),
        (format!("{unignore}; ln -s lib build"), "mkdir -p build/x; echo mine > build/x/o", "build/x/o (ignored)"),
        (format!("{unignore}; mkdir build; echo x > build/x"), "echo mine > build", "build (ignored)"),
        ("rm -r lib; echo file > lib".into(), "echo mine > lib/.env", "lib/.env (ignored)"),
        ("echo theirs > new.txt".into(), "echo mine > new.txt", "new.txt (untracked)"),
        ("mkdir d; echo x > d/x".into(), "ln -s lib d", "d (untracked)"),
        (EDIT.into(), "echo mine >> a.txt", "a.txt (modified)"),
        (EDIT.into(), "echo mine >> a.txt; git add a.txt", "a.txt (staged)"),
        (EDIT.into(), "rm a.txt", "a.txt (deleted)"),
        (EDIT.into(), "git update-index --assume-unchanged a.txt; echo b > a.txt", "a.txt (modified)"),
        ("rm a.txt".into(), "echo mine >> a.txt", "a.txt (modified)"),
    ] {
        let repo = project();
        repo.git(&["config", "merge.autoStash", "true"]);
        prepare(&repo, &one(&member));
        repo.sh(user);
        assert_blocked(&repo, why, "git read-tree HEAD; git reset -q --hard; git clean -qfdx");
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_file_that_was_only_touched_is_not_in_the_way() {
    let repo = project();
    prepare(&repo, &one(EDIT));
    repo.sh("cp a.txt copy; mv copy a.txt");
    repo.teams(&["land"]).exits(0);
    assert_eq!(repo.sh("cat a.txt"), "a\nedited");
}

#[test]
fn merge_settings_do_not_change_the_landing() {
    let repo = project();
    repo.sh("git checkout -qb x=y; git config branch.x=y.mergeOptions '--squash --no-ff -s ours'
        git config merge.ff false; git config merge.verifySignatures true; git config pull.twohead ours");
    let report = run(&repo, &one(EDIT)).exits(0).json();
    assert_eq!(report["result"], repo.git(&["rev-parse", "HEAD"]));
    assert_eq!(repo.sh("cat a.txt; git status --porcelain"), "a\nedited");
}

#[test]
fn the_base_is_landed_in_whichever_worktree_has_it() {
    let repo = project();
    repo.sh("git checkout -qb other; git worktree add -q ../elsewhere main");
    let mut plan = one(EDIT);
    plan["base"] = json!("main");
    run(&repo, &plan).exits(0);
    assert_eq!(repo.sh("cd ../elsewhere; cat a.txt; git status --porcelain"), "a\nedited");
    assert_eq!(repo.sh("cat a.txt; git status --porcelain"), "a");
}

#[test]
fn a_base_that_is_checked_out_nowhere_moves_alone() {
    let repo = project();
    prepare(&repo, &one(EDIT));
    repo.sh("git checkout -qb other; echo mine >> a.txt; git worktree add -q ../deleted main; rm -r ../deleted");
    let before = repo.sh(EVERYTHING);
    repo.teams(&["land"]).exits(0);
    assert_eq!((landed(&repo), repo.sh(EVERYTHING)), ("M a.txt".into(), before));
}

#[test]
fn a_base_that_is_checked_out_twice_waits() {
    let repo = project();
    prepare(&repo, &one(EDIT));
    repo.sh("git worktree add -qf ../second main");
    assert_blocked(&repo, "second", "git worktree remove ../second");
}

#[test]
fn nothing_lands_during_a_rebase_merge_cherry_pick_revert_or_bisect() {
    for (operation, begin, end) in [
        ("rebase", "git rebase side", "git rebase --abort"),
        ("rebase", "git rebase --apply side", "git rebase --abort"),
        ("merge", "git merge side", "git merge --abort"),
        ("cherry-pick", "git cherry-pick side", "git cherry-pick --abort"),
        ("revert", "git revert --no-commit HEAD", "git revert --abort"),
        ("bisect", "git bisect start HEAD HEAD~2", "git bisect reset"),
    ] {
        let repo = project();
        repo.sh("git checkout -qb side; echo side > b.txt; git commit -qam side; git checkout -q main
            for n in 1 2; do echo $n > b.txt; git commit -qam $n; done");
        prepare(&repo, &one(EDIT));
        repo.sh(&format!("{begin} || true"));
        assert_blocked(&repo, &format!("a {operation} of main is in progress"), end);
        assert_eq!(repo.sh("cat a.txt b.txt; git status --porcelain"), "a\nedited\n2");
    }
}

#[test]
fn another_gits_index_lock_blocks_the_landing_and_is_left_alone() {
    let repo = project();
    prepare(&repo, &one(EDIT));
    repo.write(".git/index.lock", "");
    assert_blocked(&repo, "index.lock", "rm .git/index.lock");
}

#[test]
fn commits_made_during_the_run_and_during_verify_are_merged_and_verified() {
    let repo = project();
    let (top, log) = (repo.repo.display(), repo.root.join("verified"));
    let commit = |file| format!("(cd {top} && echo user > {file} && git add {file} && git commit -qm {file})");
    let mut plan = one(&format!("{EDIT}; {}", commit("during-run")));
    let note_tree = format!("git rev-parse HEAD^{{tree}} >> {}", log.display());
    plan["verify"] = json!(format!("{note_tree}; test -e during-verify || {}", commit("during-verify")));
    run(&repo, &plan).exits(0);
    assert_eq!(repo.sh("cat a.txt during-run during-verify; git status --porcelain"), "a\nedited\nuser\nuser");
    assert_eq!(repo.sh("tail -n 1 ../verified"), repo.git(&["rev-parse", "main^{tree}"]));
}

#[test]
fn commits_that_the_user_dropped_do_not_come_back() {
    for drop in ["git reset -q --hard HEAD^", "git rm -q oops; git commit -q --amend --allow-empty -m better"] {
        let repo = project();
        repo.commit(&[("oops", "secret\n")]);
        let dropped = repo.git(&["rev-parse", "HEAD"]);
        prepare(&repo, &one(&format!("{EDIT}; git commit -qam own")));
        repo.sh(drop);
        repo.teams(&["land"]).exits(0);
        assert!(!repo.git(&["rev-list", "main"]).contains(&dropped));
        assert_eq!(repo.sh("cat a.txt; git status --porcelain; git ls-files oops"), "a\nedited");
    }
}

#[test]
fn unrelated_changes_stay_exactly_as_they_were_through_landing_and_undo() {
    let repo = project();
    repo.sh(
        "echo staged >> b.txt; git add b.txt; echo unstaged >> b.txt; rm lib/c.txt
        echo new > added; git add added; echo later > intended; git add -N intended; echo u > untracked; echo i > .env",
    );
    let theirs = "git status --porcelain --ignored; git diff; git diff --cached; cat untracked .env; git stash list";
    let before = (repo.git(&["rev-parse", "main"]), repo.sh(theirs));
    run(&repo, &one(EDIT)).exits(0);
    assert_eq!((repo.sh("cat a.txt"), repo.sh(theirs)), ("a\nedited".into(), before.1.clone()));
    repo.teams(&["undo"]).exits(0);
    assert_eq!((repo.git(&["rev-parse", "main"]), repo.sh(theirs)), before);
}

#[test]
fn a_hook_of_the_landing_can_run_git_teams() {
    let repo = project();
    repo.sh("mkdir -p .git/hooks; cd .git/hooks
        printf '#!/bin/sh\\ngit teams status --json > ../seen\\n' > post-merge; chmod +x post-merge");
    run(&repo, &one(EDIT)).exits(0);
    assert_eq!(repo.sh("grep -c run_id ../seen"), "1");
}

const MANY_EDITS: &str =
    "echo edited | tee -a a.txt b.txt z.txt; mkdir d; echo new > d/new; rm -r lib; echo file > lib";

/// A landing whose git is killed when it comes to `b.txt`, after it has written `a.txt`.
fn killed_midway(crash_at: &str) -> (Sandbox, Ran) {
    let repo = project();
    repo.commit(&[("z.txt", "z\n"), ("mine.txt", "mine\n"), (".gitattributes", "b.txt filter=fatal\n")]);
    prepare(&repo, &one(MANY_EDITS));
    repo.sh("echo more >> mine.txt; touch ../armed
        git config filter.fatal.smudge 'if rm ../armed 2>/dev/null; then kill -9 $PPID; fi; cat'");
    let ran = Ran::of(repo.command("git-teams").arg("land").env("GIT_TEAMS_CRASH_AT", crash_at));
    assert!(!repo.root.join("armed").exists());
    (repo, ran)
}

#[test]
fn a_landing_whose_git_dies_is_taken_back_at_once() {
    let (repo, ran) = killed_midway("nowhere");
    ran.exits(1);
    assert_eq!(repo.git(&["status", "--porcelain"]), " M mine.txt");
    repo.teams(&["land"]).exits(0);
    assert_eq!(repo.sh("cat b.txt lib; git status --porcelain"), "b\nedited\nfile\n M mine.txt");
}

#[test]
fn a_landing_killed_between_two_files_is_taken_back_by_the_next_command() {
    let (repo, ran) = killed_midway("land-git-ended");
    assert_eq!(ran.code, None);
    assert_eq!(repo.sh("cat a.txt; ls .git/index.lock"), "a\nedited\n.git/index.lock");
    repo.sh("echo since >> z.txt");
    repo.teams(&["status"]).exits(0);
    assert_eq!(repo.sh("git status --porcelain; cat z.txt"), " M mine.txt\n M z.txt\nz\nsince");
    repo.sh("git checkout z.txt");
    repo.teams(&["land"]).exits(0);
    assert_eq!(repo.sh("cat b.txt lib; git status --porcelain"), "b\nedited\nfile\n M mine.txt");
}

#[test]
fn a_landing_killed_between_the_index_and_the_branch_is_taken_back() {
    let repo = project();
    prepare(&repo, &one(MANY_EDITS));
    repo.write(
        ".git/hooks/reference-transaction",
        "#!/bin/sh\nif grep -q refs/heads/main && test $1 = prepared; then rm $0; kill -9 $PPID; fi\n",
    );
    repo.sh("chmod +x .git/hooks/reference-transaction");
    Ran::of(repo.command("git-teams").arg("land").env("GIT_TEAMS_CRASH_AT", "land-git-ended"));
    assert_eq!(
        repo.sh("git diff --cached --name-only a.txt; ls .git/refs/heads/*.lock"),
        "a.txt\n.git/refs/heads/main.lock"
    );
    repo.teams(&["status"]).exits(0);
    assert_eq!(repo.sh("git status --porcelain; find .git -name '*.lock' -not -path '*/git-teams/*'"), "");
    repo.teams(&["land"]).exits(0);
    assert_eq!(repo.sh("cat lib; git status --porcelain"), "file");
}

#[test]
fn a_run_killed_around_its_landing_lands_once() {
    for point in ["land-begun", "land-git-ended", "land-moved"] {
        let repo = project();
        let killed =
            Ran::of(repo.command("git-teams").args(["run", &save(&repo, &one(EDIT))]).env("GIT_TEAMS_CRASH_AT", point));
        assert_eq!(killed.code, None, "{point}");
        repo.teams(&["collect"]).exits(0);
        assert_eq!(repo.sh("cat a.txt; git status --porcelain; git rev-list --count --merges main"), "a\nedited\n1");
    }
}

/// Notes every ref that it is asked about, and refuses while `$HOME/frozen` exists.
const GUARD: &str = r#"#!/bin/sh
moves=$(tee -a $HOME/asked)
if [ $1 = prepared ] && [ -e $HOME/frozen ] && echo "$moves" | grep -q refs/heads/; then
    echo 'the branch is frozen'; exit 1
fi
"#;

#[test]
fn the_reference_transaction_hook_can_refuse_a_landing_and_an_undo() {
    for (branch, into, away) in [("main", false, ":"), ("main", false, "git switch -qc other"), ("new", true, ":")] {
        let repo = project();
        repo.write(".hooks/reference-transaction", GUARD);
        repo.sh("chmod +x .hooks/*; git add .hooks; git commit -qm Hooks; git config core.hooksPath .hooks");
        let mut plan = one(MANY_EDITS);
        if into {
            plan["into"] = json!(branch);
        }
        prepare(&repo, &plan);
        repo.sh(&format!("{away}; echo mine > mine.txt; touch ~/frozen"));
        let state = || repo.sh(&format!("git rev-parse -q --verify {branch} || :; {EVERYTHING}"));

        let before = state();
        assert_says(&repo.teams(&["land"]).exits(1), "the branch is frozen");
        assert_eq!(state(), before);
        repo.sh("rm ~/frozen; git teams land; touch ~/frozen");
        assert_eq!(repo.git(&["show", &format!("{branch}:lib")]), "file");
        assert!(repo.git(&["reflog", "-1", branch]).contains("git teams: land"));

        let before = state();
        assert_says(&repo.teams(&["undo"]).exits(1), "the branch is frozen");
        assert_eq!(state(), before);
        repo.sh("rm ~/frozen; git teams undo; git teams clean --force");
        assert_eq!(repo.git(&["show", &format!("{branch}:a.txt")]), "a");
        assert!(!repo.note("asked").contains("teams/"), "{}", repo.note("asked"));
    }
}

#[test]
fn a_remote_runs_own_refs_run_no_hook() {
    let repo = project();
    repo.write(".git/hooks/reference-transaction", GUARD);
    repo.sh(&format!(
        "chmod +x .git/hooks/reference-transaction; git clone -q --bare . ../hub.git; git remote add origin ../hub.git
        git teams fanout --remote origin {}; git clone -q ../hub.git ../worker
        git -C ../worker teams work --remote origin --run $(cat .git/git-teams/runs/newest) m; git teams collect",
        save(&repo, &one(EDIT))
    ));
    assert!(!repo.note("asked").contains("teams/"), "{}", repo.note("asked"));
}

#[test]
fn without_a_hook_no_git_is_started_to_move_a_branch() {
    let repo = project();
    prepare(&repo, &one(EDIT));
    assert_eq!(repo.sh("git switch -qc other; GIT_TRACE=~/trace git-teams land > /dev/null; cat ~/trace || :"), "");
    assert_eq!(landed(&repo), "M a.txt");
}
