//! Each sandbox has a tmux server of its own.

use serde_json::json;

use super::{NOTE_PIDS, plan, repo, solo};
use crate::runs::{GATE, PLAN, Report, text, wait_until};
use crate::sandbox::Sandbox;

/// Starts the user's own session, which ends with the test.
fn users_session(repo: &Sandbox, command: &str) {
    let script = repo.script("session", &format!("{command}; while [ -d $HOME ]; do sleep 0.1; done"));
    repo.sh(&format!("WHOSE=server tmux new-session -d -s mine {script}"));
}

/// Two members are at work, and a third waits for a slot.
fn team_in_tmux(repo: &Sandbox) -> Report {
    let run = format!("echo $WHOSE > $GIT_TEAMS_MEMBER; echo hello from $GIT_TEAMS_MEMBER; {NOTE_PIDS}; {GATE}");
    let members: Vec<_> = ["one", "v1.2", "three"].map(|name| json!({ "name": name, "run": run })).into();
    let plan = plan(json!({ "fanout": { "mode": "tmux", "max_workers": 2 } }), members.into());
    let started = repo.with_shell("WHOSE=caller", "fanout", &plan, 0);
    wait_until(|| repo.note("pids").lines().count() == 2);
    started
}

fn window(repo: &Sandbox, member: &str) -> String {
    text(&repo.report(&["attach", member], 0)["window"]).to_owned()
}

#[test]
fn each_member_has_a_window_and_the_callers_environment_and_the_users_session_is_untouched() {
    let repo = repo();
    repo.write("../home/.tmux.conf", "set -g remain-on-exit on\nset -g base-index 1\n");
    users_session(&repo, "true");
    let list = "tmux list-windows -a -F '#{session_name} #{window_name}' | grep -v ^mine | sort";
    let session = format!("teams-{}", text(&team_in_tmux(&repo)["run_id"]));
    assert_eq!(repo.sh(list), format!("{session} (team)\n{session} one\n{session} v1.2"));
    let window = window(&repo, "v1.2");
    wait_until(|| repo.sh(&format!("tmux capture-pane -p -t {window}")) == "hello from v1.2");
    assert!(repo.teams(&["attach", "three"]).exits(2).stderr.contains("it has not started"));

    repo.open_gate();
    repo.report(&["collect"], 0);
    assert_eq!(repo.read("three"), "caller\n");
    wait_until(|| repo.sh(list).is_empty());
    assert_eq!(repo.sh("tmux list-sessions -F '#{session_name} #{session_windows}'"), "mine 1");
}

#[test]
fn attach_takes_a_terminal_to_the_members_window() {
    let repo = repo();
    team_in_tmux(&repo);
    users_session(&repo, &format!("cd {}; TMUX= git teams attach v1.2", repo.repo.display()));
    wait_until(|| repo.sh("tmux list-clients -F '#{window_name}'") == "v1.2");
    repo.report(&["cancel"], 0);
}

#[test]
fn when_tmux_dies_its_members_are_lost_and_their_edits_captured() {
    let repo = repo();
    team_in_tmux(&repo);
    repo.sh("kill -KILL $(tmux display-message -p '#{pid}')");
    let report = repo.report(&["collect"], 1);
    assert_eq!(["one", "v1.2", "three"].map(|name| report.error(name)), ["lost"; 3]);
    assert_eq!(repo.on_branch(&report, "one", "one"), "caller");
    assert_eq!(repo.survivors(), [""; 0]);
}

#[test]
fn closing_a_window_stops_that_member_only() {
    let repo = repo();
    team_in_tmux(&repo);
    repo.sh(&format!("tmux kill-window -t {}", window(&repo, "one")));
    repo.status_until(|status| status.failed() == ["one"]);
    repo.open_gate();
    let report = repo.report(&["collect"], 1);
    assert_eq!((report.error("one"), report.merged()), ("lost", vec!["v1.2", "three"]));
}

#[test]
fn auto_takes_tmux_only_on_a_terminal() {
    let repo = repo();
    repo.run(&solo("test -z \"$TMUX_PANE\" && touch x"), &[], 0);
    assert!(repo.teams(&["attach", "m"]).exits(2).stderr.contains("does not use tmux"));

    repo.write(PLAN, solo("tmux display-message -p -t $TMUX_PANE '#{window_name}' > window"));
    users_session(&repo, &format!("git teams run {PLAN}; echo $? > $HOME/code"));
    assert_eq!(repo.await_note("code"), "0");
    assert_eq!(repo.read("window"), "m\n");
}
