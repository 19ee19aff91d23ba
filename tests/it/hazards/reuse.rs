//! Handing a checkout on, and removing it.

use serde_json::{Value, json};

use super::{EDIT, landed, one, project, run, save};
use crate::sandbox::Ran;

/// `second` gets the checkout that `first` had.
fn in_turn(first: &str, second: &str) -> Value {
    let members = [json!({"name": "first", "run": first}), json!({"name": "second", "run": second})];
    json!({"members": members, "fanout": {"max_workers": 1}, "collect": {"max_retries": 0}})
}

#[test]
fn the_next_member_sees_nothing_of_the_last() {
    let repo = project();
    let look = "{ find . -printf '%p %y %m\\n' | sort; cat *.txt; git status; git config user.name
        ls $(git rev-parse --git-dir); } | sed 's|teams/.*||'";
    let note = |name| format!("{look} > {0}/{name}; ls -i lib/c.txt > {0}/{name}.inode", repo.root.display());
    let mess = "mkdir -p build/x empty; echo x > build/x/y; chmod 500 build/x; echo s > .env; chmod 600 b.txt
        git config extensions.worktreeConfig true; git config --worktree user.name Other; git bisect start; chmod 700 lib";
    run(&repo, &in_turn(&format!("{}; {EDIT}; {mess}", note("first")), &format!("{}; touch new", note("second"))))
        .exits(0);
    assert_eq!(repo.sh("cat ../second ../second.inode"), repo.sh("cat ../first ../first.inode"));
    assert_eq!(repo.sh("git worktree list | wc -l; ls .. | grep teams || true"), "1");
}

#[test]
fn only_ignored_paths_that_the_plan_keeps_pass_on() {
    let repo = project();
    let first = "mkdir -p build lib/build cache; touch build/o lib/build/o .env cache/o";
    let mut plan = in_turn(first, "find . -name o -o -name .env | sort > found");
    plan["fanout"]["keep"] = json!(["build/", "cache"]);
    run(&repo, &plan).exits(0);
    assert_eq!((landed(&repo), repo.sh("cat found")), ("A found".into(), "./build/o\n./lib/build/o".into()));
}

#[test]
fn an_absolute_path_in_what_is_kept_leads_to_the_present_checkout() {
    let repo = project();
    let line = "test -e build || pwd > build; echo $GIT_TEAMS_MEMBER > $(cat build)/$GIT_TEAMS_MEMBER";
    let members = ["x", "y", "z"].map(|name| json!({"name": name, "run": line}));
    run(&repo, &json!({"members": members, "fanout": {"max_workers": 1, "keep": "build"}})).exits(0);
    assert_eq!(repo.sh("cat x y z; ls .. | grep teams || true"), "x\ny\nz");
}

#[test]
fn members_that_wait_for_each_other_each_get_a_checkout() {
    let repo = project();
    let member = |n: u8| {
        let line = format!(
            "touch {n} {0}/at{n}; until test $(ls {0}/at? | wc -l) = 4; do sleep 0.02; done",
            repo.root.display()
        );
        json!({"name": format!("m{n}"), "run": line})
    };
    run(&repo, &json!({"members": [member(1), member(2), member(3), member(4)]})).exits(0);
    assert_eq!(repo.sh("ls ? | xargs"), "1 2 3 4");
}

#[test]
fn removal_follows_no_symlink_and_leaves_what_it_did_not_make() {
    let repo = project();
    repo.write("../outside/precious", "kept");
    repo.write("../repo.teams/notes", "kept");
    run(&repo, &one(&format!("{EDIT}; ln -s {0}/outside build; ln -s {0}/outside/precious .env", repo.root.display())))
        .exits(0);
    assert_eq!(repo.sh("cat ../outside/precious; echo; ls ../repo.teams"), "kept\nnotes");
}

#[test]
fn whatever_a_crash_leaves_of_a_worktree_is_removed() {
    for point in [
        "worktree-claimed",
        "checkout-folders-made",
        "worktree-checked-out",
        "worktree-registering",
        "worktree-ready",
        "worktree-moved",
        "worktree-removing",
        "worktree-removed",
    ] {
        let repo = project();
        let plan = save(&repo, &in_turn(EDIT, "touch new"));
        Ran::of(repo.command("git-teams").args(["run", &plan]).env("GIT_TEAMS_CRASH_AT", point));
        repo.teams(&["clean", "--force"]).exits(0);
        let left = "git worktree list | wc -l; ls .. .git/worktrees .git/git-teams/worktrees 2>/dev/null | grep 'teams$\\|^teams' || true";
        assert_eq!(repo.sh(&format!("git fsck --no-dangling; git status --porcelain; {left}")), "1", "{point}");
    }
}
