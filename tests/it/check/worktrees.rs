//! `check` with no branch.

use super::with_numbered;
use crate::sandbox::{Ran, Sandbox};

fn with_worktrees() -> Sandbox {
    let repo = with_numbered(&["f", "g"]);
    repo.sh("git worktree add -qb feature ../one; git worktree add -q --detach ../two");
    repo
}

/// Every file of the repository and its worktrees but the objects and our own cache, with its content and time.
fn state(repo: &Sandbox) -> String {
    repo.sh(
        "find .. -name objects -prune -o -name git-teams -prune -o -type f -printf '%p %T@ ' -exec cksum {} ';' | sort",
    )
}

#[test]
fn uncommitted_edits_are_checked_and_left_as_they_are() {
    let repo = with_worktrees();
    repo.sh(
        "cd ../one; sed -i '5s/$/ one/' f; git add f; echo one > new; cd ../two; sed -i '5s/$/ two/' f; echo two > new",
    );
    let before = state(&repo);
    assert_eq!(repo.check(&[], 1).findings(), ["overlap f feature+two", "overlap new feature+two"]);
    assert_eq!(state(&repo), before);
}

#[test]
fn edits_in_the_targets_own_worktree_count_as_the_targets() {
    let repo = with_worktrees();
    repo.sh("sed -i '5s/$/ main/' f; cd ../one; sed -i '5s/$/ one/' f; git commit -qam one");
    assert_eq!(repo.check(&[], 1).findings(), ["overlap f main+feature"]);
}

#[test]
fn worktrees_with_nothing_to_merge_are_passed_over() {
    let repo = with_worktrees();
    repo.sh("git worktree add -qb pages ../pages $(git commit-tree -m pages HEAD^{tree}); rm -r ../two");
    let checked = repo.check(&[], 0);
    assert_eq!(checked.0["branches"], serde_json::json!([]));
    assert_eq!(checked.tree(), repo.git(&["rev-parse", "main^{tree}"]));
}

#[test]
fn a_hook_sees_the_same_as_a_shell() {
    let repo = with_worktrees();
    repo.sh(r"
        printf '#!/bin/sh\nexec git teams check\n' > .git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit
        sed -i '5s/$/ edited/' ../one/f; sed -i '5s/$/ differently/' ../two/f
    ");
    let ran = Ran::of(repo.command("git").args(["-C", "../one", "commit", "-am", "edit"])).exits(1);
    assert!(ran.stderr.contains("feature and two changed the same lines of f"), "{ran:?}");
}
