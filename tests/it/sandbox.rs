//! A repository in a temporary folder, sealed from the machine's own git and tmux settings.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// How long a test waits for anything. It is there only so that a test that is wrong ends.
pub const DEADLINE: Duration = Duration::from_secs(300);

pub struct Sandbox {
    /// Holds the repository, its worktrees and the home folder.
    pub root: PathBuf,
    pub repo: PathBuf,
    _folder: tempfile::TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// An empty folder where the repository will be.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let sandbox = Self { repo: root.join("repo"), root, _folder: folder };
        fs::create_dir(&sandbox.repo).unwrap();
        let config = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n";
        sandbox.write("../home/.gitconfig", config);
        sandbox
    }

    /// A repository whose `main` has one commit with these files.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        sandbox.git(&["init", "-q"]);
        sandbox.commit(files);
        sandbox
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes the files and commits everything in the checkout.
    pub fn commit(&self, files: &[(&str, &str)]) {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
    }

    /// A command that starts in the repository, with the built `git-teams` on its path.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_git-teams")).parent().unwrap().to_owned();
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([built].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.repo).stdin(Stdio::null()).env_clear().env("PATH", path);
        command.env("HOME", self.root.join("home")).env("TMUX_TMPDIR", &self.root).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs git, which must succeed, and returns its output without the last newline.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.command("git").args(args)).exits(0).stdout.trim_end().to_owned()
    }

    /// Runs shell lines in the repository, which must all succeed, and returns their output without the last newline.
    #[track_caller]
    pub fn sh(&self, lines: &str) -> String {
        Ran::of(self.command("sh").args(["-ec", lines])).exits(0).stdout.trim_end().to_owned()
    }

    pub fn teams(&self, args: &[&str]) -> Ran {
        Ran::of(self.command("git").arg("teams").args(args))
    }
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::within(DEADLINE, command)
    }

    #[track_caller]
    pub fn within(limit: Duration, command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (process, (ended, end)) = (Pid::from_child(&child), mpsc::channel());
        std::thread::spawn(move || ended.send(child.wait_with_output()));
        let Ok(output) = end.recv_timeout(limit) else {
            let _ = kill_process(process, Signal::KILL);
            panic!("{command:?} did not end, or left its output open");
        };
        let output = output.unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n--- stdout\n{}\n--- stderr\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Starts a command in the background, with no output, for a test that may send it signals.
pub fn start(command: &mut Command) -> Child {
    // A child inherits that a signal is ignored, as HUP is under `nohup` and INT after a script's `&`.
    let heed_signals = || {
        for signal in [libc::SIGHUP, libc::SIGINT] {
            // SAFETY: the default action is no handler of ours.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: `signal` is one system call, and touches no memory or lock of the forked process.
    unsafe { command.pre_exec(heed_signals) }.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Waits for a child's end, and kills it at the deadline.
#[track_caller]
pub fn end_of(child: &mut Child) -> ExitStatus {
    let limit = Instant::now() + DEADLINE;
    while Instant::now() < limit {
        if let Some(status) = child.try_wait().unwrap() {
            return status;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    panic!("process {} did not end", child.id());
}

/// Only root can give a file to someone else. Says so if the test has to be left out for that.
pub fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        eprintln!("left out: this test needs root");
    }
    is_root
}
