//! A member's life, through `fanout`, `run` and the commands that watch and stop members.

mod agents;
mod crashes;
mod dependencies;
mod environment;
mod launcher;
mod life;
mod manual;
mod processes;
mod remote;
mod start;
mod tmux;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::runs::{Report, text, wait_until};
use crate::sandbox::{Ran, Sandbox};

/// A shell line that notes its own process id, its keeper's and its supervisor's.
const NOTE_PIDS: &str = "echo $$ >> $HOME/pids; echo $PPID > $HOME/keeper; ps -o ppid= -p $PPID > $HOME/supervisor";

fn repo() -> Sandbox {
    Sandbox::with_files(&[("a.txt", "a\n"), ("b.txt", "b\n"), (".gitignore", "*.log\n")])
}

/// A plan as JSON, which spares shell lines the quoting of YAML. Nothing is retried unless `settings` says so.
fn plan(settings: Value, members: Value) -> String {
    let mut plan = json!({ "collect": { "max_retries": 0 }, "members": members });
    plan.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    plan.to_string()
}

/// A plan whose one member, `m`, runs this line.
fn solo(line: &str) -> String {
    plan(json!({}), json!([{ "name": "m", "run": line }]))
}

impl Report {
    #[track_caller]
    fn error(&self, member: &str) -> &str {
        text(&self.member(member)["error"])
    }

    #[track_caller]
    fn message(&self, member: &str) -> &str {
        text(&self.member(member)["message"])
    }
}

impl Sandbox {
    #[track_caller]
    fn await_note(&self, name: &str) -> String {
        wait_until(|| self.note(name).ends_with('\n'));
        self.note(name).trim().to_owned()
    }

    /// Sends a signal to the process whose id a member has noted, and waits for its end.
    #[track_caller]
    fn kill_noted(&self, signal: &str, name: &str) {
        let pid = self.await_note(name);
        self.sh(&format!("kill -{signal} {pid}"));
        wait_until(|| !self.is_alive(&pid));
    }

    fn is_alive(&self, pid: &str) -> bool {
        let state = Ran::of(self.command("ps").args(["-o", "stat=", "-p", pid])).stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    }

    /// The noted processes that still run. At least one must have been noted.
    #[track_caller]
    fn survivors(&self) -> Vec<String> {
        self.await_note("pids").lines().filter(|pid| self.is_alive(pid)).map(String::from).collect()
    }

    #[track_caller]
    fn on_branch(&self, report: &Report, member: &str, file: &str) -> String {
        self.git(&["show", &format!("{}:{file}", report.branch(member))])
    }

    fn run_dir(&self, report: &Report) -> PathBuf {
        self.repo.join(".git/git-teams/runs").join(text(&report["run_id"]))
    }

    /// Writes an executable script into `$HOME/bin`, and returns its path.
    fn script(&self, name: &str, lines: &str) -> String {
        self.write(format!("../home/bin/{name}"), format!("#!/bin/sh\n{lines}\n"));
        let path = self.root.join("home/bin").join(name).display().to_string();
        self.sh(&format!("chmod +x {path}"));
        path
    }

    /// Gives a plan to a command, with shell words in front of it, such as variables.
    #[track_caller]
    fn with_shell(&self, prefix: &str, command: &str, plan: &str, exit: i32) -> Report {
        self.write(crate::runs::PLAN, plan);
        let line = format!("{prefix} git teams {command} {} --json", crate::runs::PLAN);
        Report(Ran::of(self.command("sh").args(["-c", &line])).exits(exit).json())
    }
}
