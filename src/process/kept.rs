//! A running command, seen from the process that started its keeper.

use std::ffi::OsString;
use std::io::{self, BufReader, ErrorKind, PipeReader, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::Duration;

use super::terminate::terminate_marked;
use super::{MARK, this_program};
use crate::error::{Context, Result};

/// How long a caller waits for the command before it looks at its clock again.
const TICK: Duration = Duration::from_millis(50);
/// How long output may still arrive after the last process has ended. Only a pipe that was passed to a process
/// outside the command, such as a build server, stays open for longer.
const DRAIN: Duration = Duration::from_secs(5);

/// Reads one of a command's output streams to its end.
pub type Reader = Box<dyn FnOnce(BufReader<PipeReader>) + Send>;

/// Dropping it ends every process that the command started, and waits for that.
pub struct KeptProcess {
    keeper: Child,
    lifeline: UnixStream,
    mark: String,
    /// Closes when every reader has ended.
    readers: mpsc::Receiver<()>,
}

pub enum Progress {
    Running,
    Exited(i32),
    /// Someone else ended the keeper.
    Vanished,
}

impl KeptProcess {
    /// `configure` sets the folder and the environment. With no reader for `errors`, they go to `output`, in order.
    pub fn start(
        argv: &[OsString],
        input: Option<&Path>,
        mark: &str,
        configure: impl FnOnce(&mut Command),
        (output, errors): (Reader, Option<Reader>),
    ) -> Result<Self> {
        let mut command = this_program()?;
        command.arg("keep").args(input.iter().flat_map(|input| [Path::new("--input"), input])).arg("--").args(argv);
        configure(&mut command);
        // Without a terminal, a command that opens /dev/tty to ask for a password fails at once.
        in_new_session(command.env(MARK, mark));
        let spawn = move || -> io::Result<Self> {
            let (lifeline, keepers_end) = UnixStream::pair()?;
            lifeline.set_read_timeout(Some(TICK))?;
            let (reading, readers) = mpsc::channel();
            let pipe_to = |reader: Reader| {
                let ((from, to), reading) = (io::pipe()?, reading.clone());
                std::thread::Builder::new().spawn(move || {
                    reader(BufReader::with_capacity(64 << 10, from));
                    drop(reading);
                })?;
                io::Result::Ok(to)
            };
            let output = pipe_to(output)?;
            let errors = errors.map_or_else(|| output.try_clone(), pipe_to)?;
            let keeper = command.stdin(OwnedFd::from(keepers_end)).stdout(output).stderr(errors).spawn()?;
            Ok(Self { keeper, lifeline, mark: mark.to_owned(), readers })
        };
        spawn().context(format_args!("cannot start {}", argv[0].display()))
    }

    /// Returns as soon as the command exits, and otherwise after a moment.
    pub fn progress(&mut self) -> Progress {
        let mut code = [0];
        match self.lifeline.read(&mut code) {
            Ok(1) => Progress::Exited(code[0].into()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Progress::Running,
            // As when this process was suspended. The command may have exited meanwhile, and then it was not late.
            Err(error) if error.kind() == ErrorKind::Interrupted => self.progress(),
            _ => Progress::Vanished,
        }
    }

    /// Whether no process of the command is left.
    pub fn is_over(&mut self) -> bool {
        !matches!(self.keeper.try_wait(), Ok(None))
    }
}

impl Drop for KeptProcess {
    fn drop(&mut self) {
        let _ = self.lifeline.shutdown(Shutdown::Write);
        if !self.keeper.wait().is_ok_and(|status| status.success()) {
            terminate_marked(&self.mark);
        }
        let _ = self.readers.recv_timeout(DRAIN);
    }
}

/// Detaches a process from the terminal, its signals and its closing.
pub fn in_new_session(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is one system call, and touches no memory or lock of the forked process.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}
