use serde_json::json;

use super::{NOTE_PIDS, plan, repo, solo};
use crate::runs::{GATE, PLAN, wait_until};
use crate::sandbox::{end_of, start};

/// Leaves a process behind that ignores TERM, has no parent, no environment and a session of its own.
const DAEMON: &str = r#"env -i PATH="$PATH" HOME=$HOME perl -MPOSIX -e 'fork and exit; setsid; $SIG{TERM} = "IGNORE";
open P, ">>$ENV{HOME}/pids"; print P "$$\n"; close P; open D, ">$ENV{HOME}/daemon"; close D; sleep 1 while -d $ENV{HOME}'
while [ ! -e $HOME/daemon ]; do sleep 0.05; done"#;

#[test]
fn a_daemon_does_not_survive_the_member_that_started_it() {
    let repo = repo();
    repo.run(&solo(&format!("touch x; {DAEMON}")), &[], 0);
    assert_eq!(repo.survivors(), [""; 0]);
}

#[test]
fn a_member_that_ignores_term_is_killed_at_its_timeout_and_its_edits_are_kept() {
    let repo = repo();
    let run = format!("trap '' TERM; echo half > a.txt; {NOTE_PIDS}; {GATE}");
    let report = repo.run(&plan(json!({}), json!([{ "name": "m", "timeout": "2s", "run": run }])), &[], 1);
    assert_eq!(report.message("m"), format!("stopped after 2s; its edits are on {}", report.branch("m")));
    assert_eq!((report.error("m"), &report.member("m")["status"]), ("timeout", &json!("delivered")));
    assert_eq!(repo.on_branch(&report, "m", "a.txt"), "half");
    assert_eq!(repo.survivors(), [""; 0]);
}

#[test]
fn a_test_that_hangs_is_stopped_at_three_times_the_timeout() {
    let repo = repo();
    let members = json!([{ "name": "m", "timeout": "1s", "run": "touch x", "test": GATE }]);
    let report = repo.run(&plan(json!({}), members), &[], 1);
    assert_eq!(report.error("m"), "timeout");
    assert!(report.message("m").contains("stopped after 3s"));
}

#[test]
fn cancel_gives_a_member_the_chance_to_tidy_up_and_leaves_the_others_alone() {
    let repo = repo();
    let members = json!([
        { "name": "m", "run": format!("trap 'echo saved > a.txt; exit' TERM; {DAEMON}; {NOTE_PIDS}; {GATE}") },
        { "name": "after", "depends_on": "m", "run": "touch after" },
        { "name": "other", "run": format!("touch other; {GATE}") },
    ]);
    repo.fanout(&plan(json!({ "collect": {} }), members));
    repo.await_note("supervisor");
    let report = repo.report(&["cancel", "m"], 0);
    assert_eq!((report.error("m"), report.error("after")), ("cancelled", "dependency"));
    assert_eq!(repo.on_branch(&report, "m", "a.txt"), "saved");
    assert_eq!(repo.survivors(), [""; 0]);
    repo.open_gate();
    let report = repo.report(&["collect"], 1);
    assert_eq!((report.merged(), &report.member("m")["attempts"]), (vec!["other"], &json!(1)));
}

#[test]
fn what_setup_starts_lives_through_the_test_and_no_longer() {
    let repo = repo();
    let is_up = "kill -0 $(cat $HOME/pids)";
    let settings = json!({ "setup": format!("({GATE}) & echo $! > $HOME/pids") });
    repo.run(&plan(settings, json!([{ "name": "m", "run": format!("{is_up} && touch x"), "test": is_up }])), &[], 0);
    assert_eq!(repo.survivors(), [""; 0]);
}

#[test]
fn a_member_has_no_input_and_no_terminal_and_may_signal_its_own_group() {
    let repo = repo();
    repo.run(&solo("cat > input; ! (: < /dev/tty) && trap '' TERM && kill 0"), &[], 0);
    assert_eq!(repo.read("input"), "");
}

#[test]
fn a_log_keeps_the_start_and_the_end_of_endless_output() {
    let repo = repo();
    let report =
        repo.run(&solo("echo first; yes a line of noise | head -c 60000000; echo; echo last; touch x"), &[], 0);
    let log = repo.read(repo.run_dir(&report).join("attempts/m/1/log"));
    assert!(log.len() < 5 << 20 && log.starts_with("first\n") && log.ends_with("\nlast\n"));
    assert!(log.contains("bytes of output were left out"));
    assert!(report["notes"].to_string().contains("log is over the limit"));
}

#[test]
fn ctrl_c_in_run_stops_the_members_keeps_their_work_and_lands_nothing() {
    let repo = repo();
    let members = json!([
        { "name": "quick", "run": "touch quick" },
        { "name": "m", "depends_on": "quick", "run": format!("echo half > a.txt; {NOTE_PIDS}; {GATE}") },
    ]);
    repo.write(PLAN, plan(json!({}), members));
    let base = repo.tip("main");
    let mut run = start(repo.command("git-teams").args(["run", PLAN]));
    repo.await_note("supervisor");
    repo.sh(&format!("kill -INT {}", run.id()));
    assert_eq!(end_of(&mut run).code(), Some(130));
    assert_eq!((repo.survivors().len(), repo.tip("main")), (0, base));
    let report = repo.report(&["status"], 1);
    assert_eq!((report.error("m"), &*repo.on_branch(&report, "m", "a.txt")), ("cancelled", "half"));
}

#[test]
fn members_outlive_the_terminal_that_started_them() {
    use std::os::unix::process::CommandExt;
    let repo = repo();
    repo.write(PLAN, solo(&format!("{NOTE_PIDS}; {GATE}; touch x")));
    let mut shell = start(repo.command("sh").args(["-c", &format!("git teams run {PLAN}")]).process_group(0));
    let supervisor = repo.await_note("supervisor");
    repo.sh(&format!("kill -HUP -{}", shell.id()));
    end_of(&mut shell);
    repo.open_gate();
    assert_eq!(repo.report(&["collect"], 0).merged(), ["m"]);
    wait_until(|| !repo.is_alive(&supervisor));
}

#[test]
fn a_suspended_run_does_not_time_out_a_command_that_exited_meanwhile() {
    let repo = repo();
    // `verify` suspends the command that waits for it, and exits.
    let verify = "echo $$ >> $HOME/pids; sleep 0.2; [ -e $HOME/gate ] || kill -STOP $(ps -o ppid= -p $PPID)";
    let settings = json!({ "verify": verify, "fanout": { "timeout": "5s" } });
    repo.write(PLAN, plan(settings, json!([{ "name": "m", "run": "touch x" }])));
    let mut run = start(repo.command("git-teams").args(["run", PLAN]));
    wait_until(|| repo.survivors().is_empty());
    std::thread::sleep(std::time::Duration::from_secs(5));
    repo.open_gate();
    repo.sh(&format!("kill -CONT {}", run.id()));
    assert_eq!(end_of(&mut run).code(), Some(0));
    assert_eq!(repo.note("pids").lines().count(), 1);
}
