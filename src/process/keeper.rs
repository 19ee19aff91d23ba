//! The keeper: a small process between the product and one command, which sees to it that nothing survives.
//!
//! Its standard input is a socket to the process that started it. It reports the command's exit code there, as one
//! byte. When the other end closes, on purpose or because that process died, it ends all that the command started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, WaitOptions, getpid, getsid, wait};
use tokio::io::AsyncReadExt;
use tokio::signal::unix::{SignalKind, signal};

use super::terminate::{marked, terminate, with_descendants};
use super::{MARK, os, runtime};
use crate::error::{Context, Result};

/// What a shell exits with when it cannot find a program.
const NOT_STARTED: u8 = 127;

struct Keeper {
    command: Pid,
    lifeline: UnixStream,
    adopts_orphans: bool,
}

/// Runs `argv`, with `input` or nothing as its standard input, and returns when no process of it is left.
pub fn keep(argv: &[OsString], input: Option<&Path>) -> Result<()> {
    runtime()?.block_on(watch(argv, input)).context("cannot watch over the command")
}

async fn watch(argv: &[OsString], input: Option<&Path>) -> io::Result<()> {
    let mut lifeline = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    lifeline.set_nonblocking(true)?;
    let mut other_end = tokio::net::UnixStream::from_std(lifeline.try_clone()?)?;
    let (mut child_ended, mut told_to_end) = (signal(SignalKind::child())?, signal(SignalKind::terminate())?);
    let adopts_orphans = os::adopt_orphans();
    let command = match start(argv, input) {
        Ok(pid) => pid,
        Err(error) => {
            let _ = writeln!(io::stderr(), "cannot start {}: {error}", argv[0].display());
            return lifeline.write_all(&[NOT_STARTED]);
        }
    };
    let mut keeper = Keeper { command, lifeline, adopts_orphans };
    while keeper.reap() || !adopts_orphans {
        tokio::select! {
            _ = child_ended.recv() => {}
            _ = other_end.read_u8() => break,
            _ = told_to_end.recv() => {
                // Reporting no exit code tells the other end that the command did not end by itself.
                keeper.lifeline.shutdown(std::net::Shutdown::Write)?;
                break;
            }
        }
    }
    terminate(|| keeper.survivors());
    Ok(())
}

fn start(argv: &[OsString], input: Option<&Path>) -> io::Result<Pid> {
    let input = input.map(File::open).transpose()?.map_or_else(Stdio::null, Stdio::from);
    // In a group of its own, so that `kill 0` in a script does not reach the keeper.
    let child = Command::new(&argv[0]).args(&argv[1..]).stdin(input).process_group(0).spawn()?;
    Ok(Pid::from_child(&child))
}

impl Keeper {
    /// Collects the children that have ended, and says whether any are left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.command => {
                    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                    let _ = self.lifeline.write_all(&[code.unwrap_or(1) as u8]);
                }
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn survivors(&mut self) -> Vec<Pid> {
        let mut roots = if self.reap() { vec![getpid()] } else { Vec::new() };
        if !self.adopts_orphans {
            let everyone = os::parents().into_iter().map(|(pid, _)| pid);
            roots.extend(everyone.filter(|&pid| getsid(Some(pid)) == Ok(getpid())));
            roots.extend(std::env::var(MARK).map(|mark| marked(&mark)).unwrap_or_default());
        }
        with_descendants(roots)
    }
}
