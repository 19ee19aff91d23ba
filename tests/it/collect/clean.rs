use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::{GATE, wait_until};
use crate::sandbox::Sandbox;

fn branches(repo: &Sandbox) -> Vec<String> {
    let listed = repo.git(&["for-each-ref", "--format=%(refname:lstrip=4)", "refs/heads/teams"]);
    listed.lines().map(String::from).collect()
}

#[track_caller]
fn assert_nothing_is_left(repo: &Sandbox) {
    assert_eq!(repo.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!repo.root.join("repo.teams").exists());
}

#[test]
fn a_run_in_which_everything_lands_leaves_nothing() {
    let repo = project();
    repo.run(&format!("verify: 'true'{INDEPENDENT}  - {{name: c, run: touch c.txt, depends_on: [a, b]}}\n"), &[], 0);
    assert_nothing_is_left(&repo);
}

#[test]
fn keep_leaves_a_worktree_for_each_member_until_clean() {
    let repo = project();
    let report = repo.run(INDEPENDENT, &["--keep"], 0);
    assert!(report.worktree("a").join("a.txt").exists() && report.worktree("b").join("b.txt").exists());
    for _ in 0..2 {
        repo.teams(&["clean"]).exits(0);
        assert_nothing_is_left(&repo);
    }
}

#[test]
fn unlanded_work_stays_on_its_branch_unless_forced() {
    let repo = project();
    repo.run(OVERLAPPING, &[], 1);
    assert_eq!(branches(&repo), ["b", "snapshot"]);
    assert!(repo.teams(&["clean"]).exits(0).stdout.contains("/b: its work has not landed"));
    assert_eq!(branches(&repo), ["b"]);
    repo.teams(&["retry"]).exits(2);
    repo.teams(&["clean", "--force"]).exits(0);
    assert_nothing_is_left(&repo);
}

#[test]
fn edits_and_commits_made_after_the_capture_survive() {
    let repo = project();
    let report = repo.run(INDEPENDENT, &["--keep"], 0);
    let late = report.worktree("a").join("late.txt");
    repo.write(&late, "late\n");
    let b = report.worktree("b");
    repo.git(&["-C", b.to_str().unwrap(), "commit", "-q", "--allow-empty", "-m", "late"]);
    repo.teams(&["clean"]).exits(0);
    assert_eq!(repo.read(&late), "late\n");
    assert_eq!(repo.git(&["log", "-1", "--format=%s", &report.branch("b")]), "late");
}

#[test]
fn work_that_the_user_took_off_the_base_counts_as_unlanded() {
    let repo = project();
    let report = repo.run(INDEPENDENT, &["--keep"], 0);
    repo.git(&["reset", "-q", "--hard", &report.branch("snapshot")]);
    repo.teams(&["clean"]).exits(0);
    assert_eq!(branches(&repo), ["a", "b"]);
}

#[test]
fn a_waiting_result_can_land_after_clean() {
    let repo = project();
    repo.run(INDEPENDENT, &["--no-land"], 0);
    repo.teams(&["clean"]).exits(0);
    repo.git(&["gc", "-q", "--prune=now"]);
    repo.report(&["land"], 0);
    repo.teams(&["clean"]).exits(0);
    assert_nothing_is_left(&repo);
}

#[test]
fn clean_stops_members_and_keeps_their_edits_but_all_passes_them_by() {
    let repo = project();
    repo.run(INDEPENDENT, &["--keep"], 0);
    let busy = repo.fanout(&format!("members: [{{name: slow, run: 'touch early $HOME/began; {GATE}'}}]"));
    wait_until(|| repo.root.join("home/began").exists());
    repo.teams(&["clean", "--all"]).exits(0);
    assert_eq!(branches(&repo), ["slow", "snapshot"]);
    repo.teams(&["clean"]).exits(0);
    assert!(repo.files_in(&busy.branch("slow")).contains(&"early".to_owned()));
    assert!(!repo.root.join("repo.teams").exists());
}

#[test]
fn what_a_failed_setup_left_is_no_reason_to_keep_a_worktree() {
    let repo = project();
    assert_eq!(repo.run(&format!("setup: touch litter; false{INDEPENDENT}"), &[], 1).failed(), ["a", "b"]);
    repo.teams(&["clean"]).exits(0);
    assert_nothing_is_left(&repo);
}

#[test]
fn only_what_the_run_made_is_removed() {
    let repo = project();
    let report = repo.run(INDEPENDENT, &["--keep"], 0);
    let neighbour = report.worktree("a").with_file_name("notes.txt");
    repo.write(&neighbour, "mine\n");
    repo.git(&["branch", &report.branch("mine")]);
    repo.teams(&["clean", "--force"]).exits(0);
    assert_eq!((branches(&repo), repo.read(neighbour)), (vec!["mine".to_owned()], "mine\n".into()));
}

#[test]
fn clean_works_from_inside_a_worktree_that_it_removes() {
    let repo = project();
    for flags in ["", "--all --force"] {
        let report = repo.run("members: [{name: a, run: mkdir -p deep; touch deep/$GIT_TEAMS_RUN}]", &["--keep"], 0);
        repo.sh(&format!("cd '{}/deep'; git teams clean {flags}", report.worktree("a").display()));
        assert_nothing_is_left(&repo);
    }
}

#[test]
fn a_result_that_force_deleted_does_not_land() {
    let repo = project();
    let before = repo.tip("main");
    repo.run(INDEPENDENT, &["--no-land"], 0);
    repo.teams(&["clean", "--force"]).exits(0);
    assert!(repo.report(&["status"], 0)["result"].is_null());
    assert!(repo.teams(&["status"]).stdout.contains("deleted the work"));
    repo.teams(&["land"]).exits(2);
    assert_eq!(repo.tip("main"), before);
}

#[test]
fn undo_does_not_bring_back_work_that_force_deleted() {
    let repo = project();
    let before = repo.tip("main");
    repo.run(OVERLAPPING, &[], 1);
    repo.teams(&["clean", "--force"]).exits(0);
    repo.git(&["gc", "-q", "--prune=now"]);
    assert!(!repo.teams(&["undo"]).exits(0).stdout.contains("collect"));
    assert!(repo.teams(&["collect"]).exits(2).stderr.contains("has ended"));
    assert_eq!(repo.tip("main"), before);
}

#[test]
fn collect_does_not_succeed_on_work_that_an_ended_run_cannot_land() {
    let repo = project();
    repo.fanout(INDEPENDENT);
    repo.status_until(|report| report.pending().is_empty());
    repo.teams(&["clean"]).exits(0);
    assert!(repo.teams(&["collect"]).exits(2).stderr.contains("has ended"));
}
