//! Ignored folders that the user cannot delete, as a container leaves behind.

use serde_json::json;

use super::{assert_says, project, save};
use crate::sandbox::{Ran, is_root};

/// Leaves a folder of someone else's in `build/`, beside files that can be deleted.
const CONTAINER: &str = "mv $(ls -d $HOME/boxes/* | head -1) build; mkdir build/a build/z; touch build/a/x build/z/x";

#[test]
fn a_folder_that_cannot_be_deleted_is_set_aside_and_stops_nothing() {
    if !is_root() {
        return;
    }
    for keep in [json!([]), json!(["cache"])] {
        let repo = project();
        repo.sh("for n in 1 2 3 4 5 6 7 8; do
            mkdir -p ~/boxes/$n/theirs; touch ~/boxes/$n/theirs/file; chown -R nobody ~/boxes/$n/theirs; done");
        // Without its capabilities, root is a user like any other.
        let teams = |args: &[&str]| {
            Ran::of(repo.command("setpriv").args(["--bounding-set=-all", "--inh-caps=-all", "git-teams"]).args(args))
        };
        let member = |name| json!({"name": name, "run": format!("set -e; test ! -e build; touch {name}; {CONTAINER}")});
        let plan = json!({
            "members": [member("one"), member("two")],
            "verify": format!("test ! -e build && {CONTAINER}"),
            "fanout": {"max_workers": 1, "keep": keep},
            "collect": {"max_retries": 0},
        });
        assert_says(&teams(&["run", &save(&repo, &plan)]).exits(0), "Landed 2 members");
        assert_eq!(repo.sh("find ../repo.teams -type f -printf '%u\\n'"), "nobody\nnobody\nnobody");

        let cleaned = teams(&["clean"]).exits(0);
        for leftover in repo.sh("find $(dirname $PWD)/repo.teams/* -mindepth 1 -maxdepth 1 -type d").lines() {
            assert_says(&cleaned, leftover);
        }
        assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
        repo.sh("chown -R root ../repo.teams");
        teams(&["clean", "--all"]).exits(0);
        assert!(!repo.root.join("repo.teams").exists());
    }
}
