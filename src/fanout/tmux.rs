//! A tmux session for a run, with a window for each member.
//!
//! The members stay the supervisor's children, so they have the caller's environment and not the tmux server's. A
//! window runs `cat` on a pipe: it closes when the supervisor dies, and the supervisor sees when it is closed.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::fs::OFlags;
use tempfile::TempDir;

use crate::error::{Context, Error, Result};
use crate::private;
use crate::process::{Runner, Stop};
use crate::store::{FailureKind, Run};
use crate::text::plain;

const OPENING: Duration = Duration::from_secs(10);
/// Not a valid member's name, so no member's window is taken for it.
const TEAM_WINDOW: &str = "(team)";

pub fn is_installed() -> bool {
    which::which("tmux").is_ok()
}

pub fn session_name(run: &Run) -> String {
    format!("teams-{}", run.id)
}

/// The id of a member's window, if it is open.
pub fn window_of(run: &Run, member: &str) -> Option<String> {
    let format = "#{window_id} #{window_name}";
    let windows = output(tmux().args(["list-windows", "-t", &format!("={}", session_name(run)), "-F", format])).ok()?;
    windows.lines().filter_map(|line| line.split_once(' ')).find(|(_, name)| *name == member).map(|(id, _)| id.into())
}

/// The command that takes a terminal to this window.
pub fn attach_command(window: &str) -> Command {
    let mut command = Command::new("tmux");
    let inside = std::env::var_os("TMUX").is_some_and(|server| !server.is_empty());
    command.args([if inside { "switch-client" } else { "attach-session" }, "-t", window]);
    command
}

/// Dropping it closes the session.
pub struct Session {
    /// The name, in the form that tmux takes for no other session's prefix.
    target: String,
    team: Screen,
    members: Mutex<Vec<(Weak<Screen>, Stop)>>,
}

impl Session {
    pub fn open(run: &Run) -> Result<Self> {
        let name = session_name(run);
        let target = format!("={name}:");
        let open = || {
            let _ = output(tmux().args(["kill-session", "-t", &target]));
            let start = ["new-session", "-d", "-s", &name, "-n", TEAM_WINDOW];
            // Whatever the user's own settings, this session lives without a client.
            let keep = [";", "set-option", "-t", &target, "destroy-unattached", "off"];
            Screen::open(run.checkout.as_deref().unwrap_or(run.dir()), &start, &keep)
        };
        // A server whose last session has just closed turns a client away as it exits.
        let (team, _) = open().or_else(|_| open())?;
        team.write(format!("Run {}. Closing this window stops its members.\n", run.id).as_bytes());
        Ok(Self { target, team, members: Mutex::default() })
    }

    /// Opens a window that shows the runner's log for as long as the runner lives. Closing it stops the runner.
    pub fn show(&self, member: &str, worktree: &Path, runner: &mut Runner) -> Result<()> {
        let start = ["new-window", "-d", "-t", &self.target, "-n", member];
        let (screen, place) = Screen::open(worktree, &start, &[])?;
        // The caller's own would point a member's `tmux` commands at the user's pane.
        if let Some((pane, server)) = place.trim_end().split_once(' ') {
            runner.environment.set("TMUX_PANE", pane);
            runner.environment.set("TMUX", server.replace(",$", ","));
        }
        let screen = Arc::new(screen);
        let watched = (Arc::downgrade(&screen), runner.stop.clone());
        self.members.lock().unwrap_or_else(PoisonError::into_inner).push(watched);
        runner.log().mirror(move |output| screen.write(output));
        self.say(&format!("{member} started"));
        Ok(())
    }

    pub fn say(&self, line: &str) {
        self.team.write(format!("{line}\n").as_bytes());
    }

    /// Stops the members whose windows were closed, and says whether the session is still there.
    pub fn check(&self) -> bool {
        self.members.lock().unwrap_or_else(PoisonError::into_inner).retain(|(screen, stop)| {
            let Some(screen) = screen.upgrade() else { return false };
            if !screen.is_open() {
                stop.ask(FailureKind::Lost, "its tmux window was closed");
            }
            true
        });
        self.team.is_open()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = output(tmux().args(["kill-session", "-t", &self.target]));
    }
}

/// A window, and the pipe whose content it shows.
struct Screen {
    path: PathBuf,
    pipe: File,
    _folder: TempDir,
}

impl Screen {
    /// Also returns the pane's id and, after a space, the server's address.
    fn open(dir: &Path, start: &[&str], then: &[&str]) -> Result<(Self, String)> {
        let folder = private::temp_dir()?;
        let path = folder.path().join("window");
        output(Command::new("mkfifo").args(["-m", "600"]).arg(&path))?;
        // tmux expands formats in `-c`, so the folder is passed as the client's own.
        let mut command = tmux();
        command.current_dir(dir).args(start).args(["-P", "-F", "#{pane_id} #{socket_path},#{pid},#{session_id}"]);
        let place = output(command.arg("cat").arg(&path).args(then))?;
        if let Some((pane, _)) = place.split_once(' ') {
            let _ = output(tmux().args(["set-option", "-w", "-t", pane, "remain-on-exit", "off"]));
        }
        let began = Instant::now();
        loop {
            match connect(&path) {
                Err(_) if began.elapsed() < OPENING => std::thread::sleep(Duration::from_millis(2)),
                pipe => {
                    return Ok((Self { pipe: pipe.context("the window did not open")?, path, _folder: folder }, place));
                }
            }
        }
    }

    /// What does not fit in the pipe is dropped: a window that is held up must not hold up its member.
    fn write(&self, output: &[u8]) {
        let text = String::from_utf8_lossy(output).split('\r').map(plain).join("\r");
        let _ = (&self.pipe).write(text.as_bytes());
    }

    fn is_open(&self) -> bool {
        connect(&self.path).is_ok()
    }
}

/// Fails if nobody reads the pipe.
fn connect(path: &Path) -> std::io::Result<File> {
    OpenOptions::new().write(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path)
}

fn tmux() -> Command {
    Command::new("tmux")
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ended = command.stdin(Stdio::null()).output().context(format_args!("cannot run {program}"))?;
    if !ended.status.success() {
        return Err(Error::failed(format!("{program}: {}", String::from_utf8_lossy(&ended.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}
