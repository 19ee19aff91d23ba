use serde_json::json;

use super::{NOTE_PIDS, plan, repo, solo};
use crate::runs::{GATE, PLAN, Report};
use crate::sandbox::{Ran, Sandbox};

/// One member is at work with an edit on disk, and one waits for its slot.
fn team_at_work(repo: &Sandbox) {
    let run = format!("echo half > a.txt; test $GIT_TEAMS_ATTEMPT = 2 || {{ {NOTE_PIDS}; {GATE}; }}");
    let members = json!([{ "name": "m", "run": run }, { "name": "next", "run": "touch next" }]);
    repo.fanout(&plan(json!({ "fanout": { "max_workers": 1 } }), members));
    repo.await_note("supervisor");
}

#[track_caller]
fn assert_lost_and_captured(repo: &Sandbox, report: &Report) {
    assert_eq!((report.error("m"), &*repo.on_branch(report, "m", "a.txt")), ("lost", "half"));
    assert_eq!(repo.survivors(), [""; 0]);
}

#[test]
fn the_members_of_a_supervisor_that_died_are_lost_started_or_not_and_can_be_retried() {
    for signal in ["KILL", "TERM"] {
        let repo = repo();
        team_at_work(&repo);
        repo.kill_noted(signal, "supervisor");
        let report = repo.report(&["status"], 1);
        assert_lost_and_captured(&repo, &report);
        assert_eq!(report.error("next"), "lost");
        repo.report(&["retry"], 0);
        assert_eq!(repo.report(&["collect"], 0).merged(), ["m", "next"]);
    }
}

#[test]
fn a_collect_that_waits_notices_the_supervisors_death() {
    let repo = repo();
    team_at_work(&repo);
    std::thread::scope(|scope| {
        let collect = scope.spawn(|| repo.report(&["collect"], 1));
        repo.kill_noted("KILL", "supervisor");
        assert_lost_and_captured(&repo, &collect.join().unwrap());
    });
}

#[test]
fn a_member_whose_keeper_is_killed_is_ended_and_the_others_go_on() {
    let repo = repo();
    team_at_work(&repo);
    repo.kill_noted("KILL", "keeper");
    let report = repo.report(&["collect"], 1);
    assert_lost_and_captured(&repo, &report);
    assert_eq!(report.merged(), ["next"]);
}

#[test]
fn a_member_that_outlived_both_is_ended_by_the_next_command() {
    let repo = repo();
    team_at_work(&repo);
    repo.sh("kill -STOP $(cat $HOME/supervisor)");
    repo.kill_noted("KILL", "keeper");
    repo.kill_noted("KILL", "supervisor");
    assert_eq!(repo.survivors().len(), 1);
    assert_lost_and_captured(&repo, &repo.report(&["status"], 1));
}

#[test]
fn after_a_kill_at_any_step_the_next_commands_recover_and_no_edit_is_lost() {
    let before_work = ["run-created", "snapshot-made", "member-assigned", "member-checked-out"];
    let after_work = ["member-ended", "capture-committed", "capture-pinned", "member-captured"];
    for point in before_work.into_iter().chain(after_work) {
        for command in ["fanout", "run"] {
            let repo = repo();
            repo.write(PLAN, solo("echo new > a.txt"));
            Ran::of(repo.command("git-teams").args([command, PLAN]).env("GIT_TEAMS_CRASH_AT", point));
            let report = repo.status_until(|status| status.pending().is_empty());
            assert_eq!(report.error("m"), "lost", "{point}");
            repo.sh("git gc -q --prune=now; git fsck --strict");
            if after_work.contains(&point) {
                assert_eq!(repo.on_branch(&report, "m", "a.txt"), "new", "{point}");
            }
            repo.sh("git teams retry; git teams collect; git teams clean");
            assert_eq!(repo.read("a.txt"), "new\n", "{point}");
            assert_eq!(
                repo.sh("git worktree list | wc -l; ls ..").split_whitespace().collect::<Vec<_>>(),
                ["1", "home", "plan.yaml", "repo"]
            );
        }
    }
}

#[test]
fn a_torn_line_in_the_journal_costs_nothing() {
    let repo = repo();
    let started = repo.fanout(&solo("touch x"));
    repo.status_until(|status| status.pending().is_empty());
    repo.report(&["cancel"], 0);
    let journal = repo.run_dir(&started).join("journal.jsonl");
    repo.write(&journal, repo.read(&journal) + r#"{"at":"2027-01-02T00:00:00Z","events":[{"finis"#);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["m"]);
    assert!(repo.read(&journal).lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
}

#[test]
fn a_journal_that_has_no_room_for_an_outcome_loses_no_edit() {
    let repo = repo();
    let long = r#"ulimit -S -f unlimited; printf '{"risks": ["%0100000d"]}' 0 > $GIT_TEAMS_RESULT"#;
    repo.with_shell("trap '' XFSZ; ulimit -S -f 64;", "fanout", &solo(&format!("echo new > a.txt; {long}")), 0);
    let report = repo.status_until(|status| status.pending().is_empty());
    assert_eq!((report.error("m"), &*repo.on_branch(&report, "m", "a.txt")), ("lost", "new"));
    assert!(report.message("m").contains("cannot write"), "{report:?}");
}

#[test]
fn pruning_in_mid_run_loses_nothing() {
    let repo = repo();
    let members = json!([
        { "name": "one", "run": "echo 1 > a.txt" },
        { "name": "two", "run": "echo 2 > b.txt" },
        { "name": "m", "depends_on": ["one", "two"], "run": format!("cat a.txt b.txt > c; {NOTE_PIDS}; {GATE}") },
    ]);
    let started = repo.fanout(&plan(json!({}), members));
    repo.await_note("supervisor");
    repo.git(&["update-ref", "-d", &format!("refs/heads/{}", started.branch("one"))]);
    repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now; git worktree prune");
    repo.open_gate();
    assert_eq!(repo.report(&["collect"], 0).merged(), ["one", "two", "m"]);
    assert_eq!(repo.read("c"), "1\n2\n");
}

#[test]
fn many_runs_can_make_their_worktrees_at_once() {
    let repo = repo();
    let members: Vec<_> =
        (0..8).map(|n| json!({ "name": format!("m{n}"), "run": "touch $GIT_TEAMS_RUN-$GIT_TEAMS_MEMBER" })).collect();
    repo.write(PLAN, plan(json!({ "fanout": { "max_workers": 8 } }), members.into()));
    let runs = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| repo.report(&["fanout", PLAN], 0))).map(|it| it.join().unwrap())
    });
    for run in runs {
        assert_eq!(repo.report(&["collect", "--run", crate::runs::text(&run["run_id"])], 0).merged().len(), 8);
    }
    assert_eq!(repo.files_in("main").len(), 3 + 32);
}

#[test]
fn a_capture_that_failed_is_made_by_a_later_command() {
    let repo = repo();
    repo.commit(&[(".gitattributes", "a.txt filter=disk\n")]);
    repo.sh("git config filter.disk.clean 'test ! -e $HOME/full && cat'; git config filter.disk.smudge cat; git config filter.disk.required true");
    repo.fanout(&solo("echo new > a.txt; touch $HOME/full"));
    let report = repo.status_until(|status| status.pending().is_empty());
    assert!(report["notes"].to_string().contains("is not captured yet"), "{report:?}");
    repo.sh("rm $HOME/full");
    let report = repo.report(&["status"], 1);
    assert_eq!((&*repo.on_branch(&report, "m", "a.txt"), &report["notes"]), ("new", &json!([])));
}
