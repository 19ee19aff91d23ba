use serde_json::json;

use super::{NOTE_PIDS, plan, repo};
use crate::runs::GATE;

#[test]
fn every_command_of_a_member_goes_through_the_launcher() {
    let repo = repo();
    let settings = json!({ "setup": "test $VIA = engine", "fanout": { "launcher": ["env", "VIA=engine"] } });
    let run = "echo $VIA $GIT_TEAMS_MEMBER > x; grep -q Task $GIT_TEAMS_BRIEF; echo said";
    let members = json!([{ "name": "m", "instruction": "Task", "run": run, "test": "test $VIA = engine" }]);
    repo.run(&plan(settings, members), &[], 0);
    assert_eq!((repo.read("x"), repo.teams(&["logs", "m"]).stdout), ("engine m\n".into(), "said\n".into()));
}

#[test]
fn time_in_the_engines_queue_does_not_count_but_time_at_work_does() {
    let repo = repo();
    let engine = repo.script("engine", &format!("echo queued; {GATE}; exec \"$@\""));
    let members = json!([{ "name": "m", "run": "touch x" }, { "name": "hangs", "run": "sleep 1000" }]);
    repo.fanout(&plan(json!({ "fanout": { "launcher": [engine], "timeout": "2s" } }), members));
    let queued = repo.report(&["collect", "--timeout", "3s"], 3);
    assert_eq!(queued.member("m")["status"], "pending");
    repo.open_gate();
    let report = repo.report(&["collect"], 1);
    assert_eq!((report.merged(), report.error("hangs")), (vec!["m"], "timeout"));
}

#[test]
fn cancel_reaches_a_launcher_that_is_still_queued() {
    let repo = repo();
    let engine = repo.script("engine", &format!("{NOTE_PIDS}; {GATE}; exec \"$@\""));
    repo.fanout(&plan(json!({ "fanout": { "launcher": [engine] } }), json!([{ "name": "m", "run": "touch x" }])));
    repo.await_note("supervisor");
    assert_eq!(repo.report(&["cancel"], 0).error("m"), "cancelled");
    assert_eq!(repo.survivors(), [""; 0]);
}

/// The launcher is the one that docs/remote.md gives.
#[cfg(target_os = "linux")]
#[test]
fn under_bubblewrap_a_member_can_write_only_to_its_own_worktree() {
    let repo = repo();
    let page = include_str!("../../../docs/remote.md");
    let recipe = page.split("```").find(|block| block.contains("exec bwrap")).unwrap().trim_start_matches("yaml");
    // The sandbox lies in the temporary folder, which the recipe hides, so it is shown again, read-only.
    let recipe = recipe.replace("--tmpfs /tmp", &format!("--tmpfs /tmp --ro-bind {0} {0}", repo.root.display()));
    let outside = format!("{0}/a.txt {0}/.git/config {0}/.git/new $HOME/new ../new", repo.repo.display());
    let run = format!(
        "for f in {outside}; do (echo >> $f) && exit 1; done; git log --oneline -1 && echo inside > a.txt && \
         echo '{{\"summary\": \"confined\"}}' > $GIT_TEAMS_RESULT"
    );
    let report = repo.run(&format!("{recipe}members: {}", json!([{ "name": "m", "run": run }])), &[], 0);
    assert_eq!((repo.read("a.txt"), &report.member("m")["result"]), ("inside\n".into(), &json!("confined")));
}

#[test]
fn a_launcher_with_a_relative_path_is_the_users_copy() {
    let repo = repo();
    repo.sh(&format!("cp {} launch", repo.script("engine", "VIA=mine exec \"$@\"")));
    let members = json!([{ "name": "m", "run": "echo $VIA > x" }]);
    repo.run(&plan(json!({ "fanout": { "launcher": ["./launch"] } }), members), &[], 0);
    assert_eq!(repo.read("x"), "mine\n");
}
