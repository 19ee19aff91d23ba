//! The live views, in a real terminal and in a pipe.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use serde_json::json;

use super::{CALL, RENAME, plan, shop};
use crate::runs::{GATE, PLAN, wait_until};
use crate::sandbox::{DEADLINE, Sandbox, end_of};

/// Two members whose edits do not fit, and that stay at work until the gate opens.
fn clashing_plan() -> String {
    let api = format!(r"{CALL}; printf 'first\n\033]0;title\007\033[31mexporting orders\n'; {GATE}");
    plan(json!([{ "name": "api", "run": api }, { "name": "pricing", "run": format!("{RENAME}; {GATE}") }]))
}

/// Runs a shell line in a terminal of this size, which ends with the test.
fn terminal(repo: &Sandbox, columns: u32, rows: u32, line: &str) {
    repo.write("../home/line", format!("{line}\necho \"exit $?\"\nwhile [ -d $HOME ]; do sleep 0.1; done\n"));
    repo.sh(&format!("tmux -u new-session -d -x {columns} -y {rows} sh ~/line"));
}

/// Waits for a screen that shows all of these, and returns it with its colours.
#[track_caller]
fn screen_with(repo: &Sandbox, parts: &[&str]) -> String {
    let mut screen = String::new();
    wait_until(|| {
        screen = repo.sh("tmux -u capture-pane -p -e");
        let text = anstream::adapter::strip_str(&screen).to_string();
        parts.iter().all(|part| text.contains(part))
    });
    screen
}

/// Ends the command when the test does, however that ends.
struct Piped(Child, Receiver<String>);

impl Piped {
    fn start(repo: &Sandbox, args: &[&str]) -> Self {
        let mut child = repo.command("git-teams").args(args).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (read, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().try_for_each(|line| read.send(line.unwrap())));
        Self(child, lines)
    }

    #[track_caller]
    fn read_to(&mut self, part: &str) {
        let limit = Instant::now() + DEADLINE;
        let lines = std::iter::from_fn(|| self.1.recv_timeout(limit.checked_duration_since(Instant::now())?).ok());
        let mut lines = lines.inspect(|line| assert!(!line.contains('\x1b'), "{line}"));
        assert!(lines.any(|line| line.contains(part)), "no line has {part}");
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn run_shows_files_last_lines_and_the_conflict_while_members_work() {
    let repo = shop();
    repo.write(PLAN, clashing_plan());
    terminal(&repo, 120, 50, &format!("git teams run {PLAN}"));
    let screen = screen_with(&repo, &["running  pricing", "1 file  exporting orders", "error[dangling]", "0/2 done"]);
    assert!(screen.contains("\x1b[") && !screen.contains("\x1b[31mexporting"), "{screen}");
    assert_ne!(repo.sh("tmux display-message -p '#{pane_title}'"), "title");

    repo.open_gate();
    assert!(!screen_with(&repo, &["Landed 1 of 2 members", "exit 1"]).contains("running"));
}

#[test]
fn a_small_terminal_shows_those_at_work_and_no_colour_if_asked() {
    let repo = shop();
    let mut members: Vec<_> = (0..8).map(|n| json!({ "name": format!("m{n}"), "run": format!("touch {n}") })).collect();
    members.push(json!({ "name": "one-with-a-long-name", "run": format!("touch x; echo at some length; {GATE}") }));
    repo.fanout(&plan(members.into()));
    terminal(&repo, 38, 7, "NO_COLOR=1 git teams status --watch");
    let screen = screen_with(&repo, &["running  one-with-a-…", "1 file", "… and 5 more members", "8/9 done"]);
    assert!(!screen.contains('\x1b') && screen.lines().count() == 6, "{screen}");
    repo.open_gate();
    screen_with(&repo, &["exit 0"]);
}

#[test]
fn a_pipe_gets_a_line_for_each_change_and_then_the_report() {
    let repo = shop();
    let started = repo.fanout(&clashing_plan());
    let mut watch = Piped::start(&repo, &["status", "--watch"]);
    watch.read_to("error[dangling]");
    let worktree = repo.report(&["status"], 3).worktree("api");
    repo.write(worktree.join("shop/export.py"), "print(1)\n");
    watch.read_to("cleared");
    repo.open_gate();
    watch.read_to("Work is ready");
    assert_eq!(end_of(&mut watch.0).code(), Some(0));
    assert_eq!(repo.report(&["status", "--watch"], 0)["run_id"], started["run_id"]);
}

#[test]
fn check_follows_worktrees_that_it_did_not_make_and_leaves_them_alone() {
    let repo = shop();
    repo.sh(&format!("git worktree add -q ../api; git worktree add -q ../pricing; cd ../api; {CALL}"));
    let indexes = "cksum .git/worktrees/*/index; git for-each-ref";
    let before = repo.sh(indexes);
    let mut watch = Piped::start(&repo, &["check", "--watch"]);
    terminal(&repo, 70, 6, "git teams check --watch");
    watch.read_to("cleanly");

    repo.sh(&format!("cd ../pricing; {RENAME}"));
    watch.read_to("error[dangling]");
    screen_with(&repo, &["error[dangling]", "the result is broken", "watching"]);
    repo.sh("tmux kill-server");
    assert_eq!(repo.sh(indexes), before);
    repo.teams(&["check", "--watch", "no-such-branch"]).exits(2);
    repo.report(&["check", "--watch"], 2);
}
