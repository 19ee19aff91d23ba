//! What `check` takes as its target and its branches, and where it can be started.

use super::with_numbered;
use crate::sandbox::{Ran, Sandbox};

fn two_branches() -> Sandbox {
    let repo = with_numbered(&["f", "sub/g"]);
    repo.fork("a", "main", "sed -i 1d f");
    repo.fork("b", "main", "echo b >> f");
    repo
}

#[track_caller]
fn check_in(repo: &Sandbox, folder: &str, args: &[&str]) -> Ran {
    Ran::of(repo.command("git").args(["-C", folder, "teams", "check", "--json"]).args(args))
}

#[test]
fn the_target_is_the_remotes_head_then_main_then_master() {
    let repo = two_branches();
    repo.sh("git clone -q . ../clone");
    assert_eq!(check_in(&repo, "../clone", &["origin/a"]).exits(0).json()["base"], "origin/HEAD");
    repo.sh("git branch master");
    assert_eq!(repo.check(&["a"], 0).0["base"], "main");
    repo.sh("git branch -m main trunk");
    assert_eq!(repo.check(&["a"], 0).0["base"], "master");
    repo.sh("git branch -D master");
    assert!(repo.teams(&["check", "a"]).exits(2).stderr.contains("--base"));
}

#[test]
fn revisions_keep_the_names_that_were_typed() {
    let repo = two_branches();
    repo.sh("git tag -am release v1 a");
    assert_eq!(repo.check(&["--base", "v1", "b~0", "b~0", "main"], 0).findings(), ["same-file f v1+b~0"]);
}

#[test]
fn a_wrong_revision_is_refused_with_its_cause() {
    let repo = two_branches();
    assert!(repo.teams(&["check", "mian"]).exits(2).stderr.contains("did you mean `main`?"));
    assert!(repo.teams(&["check", "a:f"]).exits(2).stderr.contains("does not name a commit"));
    repo.sh("git branch orphan $(git commit-tree -m orphan a^{tree})");
    assert!(repo.teams(&["check", "orphan"]).exits(2).stderr.contains("no common ancestor"));
    assert!(check_in(&repo, "../home", &["a"]).exits(2).stderr.contains("not in a git repository"));
}

#[test]
fn a_damaged_repository_is_not_taken_for_a_conflict() {
    let repo = two_branches();
    repo.sh("rm -f .git/objects/$(git rev-parse b:f | sed 's|..|&/|')");
    assert!(repo.teams(&["check", "a", "b"]).exits(2).stderr.contains("could not be found"));
}

#[test]
fn every_form_of_clone_gives_the_same_tree() {
    let repo = two_branches();
    let tree = repo.git(&["merge-tree", "a", "b"]);
    repo.sh(r#"
        git config uploadpack.allowFilter true
        git clone -q --bare --filter=blob:none "file://$PWD" ../blobless
        git clone -q --bare --filter=tree:0 "file://$PWD" ../treeless
        git clone -q --bare --no-single-branch --depth 2 "file://$PWD" ../shallow
        git clone -q --bare --shared . ../headless
        git -C ../headless symbolic-ref HEAD refs/heads/unborn
        git worktree add -q --detach ../linked
        git commit-graph write --reachable
        rm ../home/.gitconfig
    "#);
    for folder in ["sub", ".git", "../blobless", "../treeless", "../shallow", "../headless", "../linked/sub"] {
        assert_eq!(check_in(&repo, folder, &["a", "b"]).exits(0).json()["tree"], tree, "{folder}");
    }
}

#[test]
fn a_clone_that_is_too_shallow_says_so() {
    let repo = two_branches();
    repo.sh(r#"git clone -q --bare --no-single-branch --depth 1 "file://$PWD" ../shallow"#);
    assert!(check_in(&repo, "../shallow", &["a"]).exits(2).stderr.contains("git fetch --unshallow"));
}

#[test]
fn sha256_works_and_reftable_is_refused() {
    let repo = two_branches();
    repo.sh("
        git init -q --bare --object-format=sha256 ../sha256
        git fast-export --all | git -C ../sha256 fast-import --quiet
        git init -q ../reftable
        git -C ../reftable config extensions.refStorage reftable
    ");
    let tree = repo.git(&["-C", "../sha256", "merge-tree", "a", "b"]);
    assert_eq!(check_in(&repo, "../sha256", &["a", "b"]).exits(0).json()["tree"], tree);
    let ran = Ran::of(repo.command("git-teams").current_dir(repo.root.join("reftable")).args(["check", "a"]));
    assert!(ran.exits(2).stderr.contains("reftable"));
}

#[test]
fn a_pre_receive_hook_can_check_what_is_being_pushed() {
    let repo = two_branches();
    repo.fork("clash", "main", "sed -i '1s/$/ clash/' f");
    repo.sh(r#"
        git init -q --bare ../server
        git push -q ../server a:main
        printf '#!/bin/sh\nread old new ref\nexec git teams check --base main "$new"\n' > ../server/hooks/pre-receive
        chmod +x ../server/hooks/pre-receive
        git push -q ../server b
    "#);
    assert!(
        Ran::of(repo.command("git").args(["push", "../server", "clash"])).exits(1).stderr.contains("error[overlap]")
    );
}
