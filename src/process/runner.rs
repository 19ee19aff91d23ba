//! Runs the commands of one attempt, or of one `verify`, in turn: in one folder, on one clock, into one log.

use std::ffi::OsString;
use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::Environment;
use super::kept::{KeptProcess, Progress, Reader};
use super::log::Log;
use crate::agent::{Call, Tokens, Transcript};
use crate::error::Result;
use crate::store::{Failure, FailureKind, random_id};

/// Printed from behind a launcher just before the command, so that time in an engine's queue is not counted.
const BEGAN: &str = "git-teams: the command begins";
/// A longer line of output is read in pieces.
const MAX_LINE: u64 = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With 128 plus the signal's number if a signal ended it.
    Exited(i32),
    TimedOut,
    /// [`Stop::reason`] says why.
    Stopped,
}

/// Asks a runner, from any thread, to stop. The first reason stands.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<OnceLock<Failure>>);

impl Stop {
    pub fn ask(&self, kind: FailureKind, message: &str) {
        self.0.get_or_init(|| Failure::new(kind, message));
    }

    pub fn reason(&self) -> Option<&Failure> {
        self.0.get()
    }
}

/// Dropping it ends whatever `prepare` left running.
pub struct Runner {
    pub stop: Stop,
    /// Goes in front of every command.
    pub launcher: Vec<String>,
    /// How each command's [`super::MARK`] begins.
    pub mark: String,
    /// Called once, when the next command really begins.
    pub on_begin: Option<Box<dyn FnOnce() + Send>>,
    pub environment: Environment,
    /// Told an agent's tokens whenever they change.
    pub on_tokens: Option<Box<dyn Fn(Tokens) + Send>>,
    time_left: Option<Duration>,
    /// Before `log`, so that it is dropped first and its last words are logged.
    lingering: Vec<KeptProcess>,
    log: Log,
}

impl Runner {
    /// `timeout` is for all the commands together.
    pub fn new(environment: Environment, log: Log, timeout: Option<Duration>) -> Self {
        Self {
            stop: Stop::default(),
            launcher: Vec::new(),
            mark: random_id(8),
            on_begin: None,
            on_tokens: None,
            environment,
            time_left: timeout,
            lingering: Vec::new(),
            log,
        }
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Sets these for the commands that `act` runs.
    pub fn with_variables<T>(&mut self, variables: Vec<(&str, OsString)>, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.environment.variables.len();
        variables.into_iter().for_each(|(name, value)| self.environment.set(name, value));
        let result = act(self);
        self.environment.variables.truncate(before);
        result
    }

    /// Runs a program, and then ends whatever it left running.
    pub fn run(&mut self, argv: &[OsString]) -> Result<Ending> {
        self.execute(argv, None).map(|(ending, _)| ending)
    }

    /// As `run`, but what it leaves running, such as a database for the tests, lives as long as the runner.
    pub fn prepare(&mut self, argv: &[OsString]) -> Result<Ending> {
        let (ending, kept) = self.execute(argv, None)?;
        if ending == Ending::Exited(0) {
            self.lingering.extend(kept);
        }
        Ok(ending)
    }

    /// Runs an agent, and logs its output, or what the transcript makes of it.
    pub fn converse(&mut self, call: &Call, transcript: Option<&SharedTranscript>) -> Result<Ending> {
        let argv: Vec<_> = [&call.program].into_iter().chain(&call.args).cloned().collect();
        self.execute(&argv, Some((call, transcript))).map(|(ending, _)| ending)
    }

    /// Waits for that long, off the clock. False if it was stopped meanwhile.
    pub fn pause(&self, length: Duration) -> bool {
        let began = Instant::now();
        while self.stop.reason().is_none() && began.elapsed() < length {
            std::thread::sleep(Duration::from_millis(50));
        }
        self.stop.reason().is_none()
    }

    /// Whether something that `prepare` started still runs.
    pub fn has_lingering(&mut self) -> bool {
        self.lingering.iter_mut().any(|kept| !kept.is_over())
    }

    fn execute(&mut self, argv: &[OsString], agent: Option<AgentCall>) -> Result<(Ending, Option<KeptProcess>)> {
        if self.stop.reason().is_some() {
            return Ok((Ending::Stopped, None));
        }
        let began = Arc::new(OnceLock::new());
        if self.launcher.is_empty() {
            began.get_or_init(Instant::now);
            self.announce();
        }
        let (call, transcript) = (agent.map(|(call, _)| call), agent.and_then(|(_, transcript)| transcript));
        let configure = |command: &mut std::process::Command| {
            self.environment.apply(command);
            if let Some(call) = call {
                call.env_remove.iter().for_each(|name| _ = command.env_remove(name));
                command.envs(call.env.iter().cloned());
            }
        };
        let readers = match transcript {
            // Apart, since a warning in the middle of a line of JSON would spoil it.
            Some(_) => (self.reader(transcript, Some(&began)), Some(self.reader(transcript, None))),
            None => (self.reader(None, Some(&began)), None),
        };
        let input: Option<&Path> = call.and_then(|call| call.stdin.as_deref());
        let mark = format!("{}-{}", self.mark, random_id(4));
        let mut kept = KeptProcess::start(&self.launched(argv), input, &mark, configure, readers)?;
        let ending = self.watch(&mut kept, &began, transcript);
        if let (Some(left), Some(began)) = (&mut self.time_left, began.get()) {
            *left = left.saturating_sub(began.elapsed());
        }
        Ok((ending, Some(kept)))
    }

    fn watch(
        &mut self,
        kept: &mut KeptProcess,
        began: &OnceLock<Instant>,
        transcript: Option<&SharedTranscript>,
    ) -> Ending {
        let mut told = Tokens::default();
        loop {
            let progress = kept.progress();
            if began.get().is_some() || matches!(progress, Progress::Exited(_)) {
                self.announce();
            }
            match progress {
                Progress::Exited(code) => return Ending::Exited(code),
                Progress::Vanished => self.stop.ask(FailureKind::Lost, "the process that watched over it was killed"),
                Progress::Running => {}
            }
            if self.stop.reason().is_some() {
                return Ending::Stopped;
            }
            if began.get().zip(self.time_left).is_some_and(|(began, left)| began.elapsed() >= left) {
                return Ending::TimedOut;
            }
            let Some(Ok(transcript)) = transcript.map(|transcript| transcript.lock()) else { continue };
            if transcript.is_signed_out() {
                return Ending::Exited(1);
            }
            if let Some(on_tokens) = &self.on_tokens
                && transcript.tokens() != told
            {
                told = transcript.tokens();
                on_tokens(told);
            }
        }
    }

    /// Calls `on_begin` now, unless that has happened.
    pub fn announce(&mut self) {
        if let Some(on_begin) = self.on_begin.take() {
            on_begin();
        }
    }

    fn launched(&self, argv: &[OsString]) -> Vec<OsString> {
        if self.launcher.is_empty() {
            return argv.to_vec();
        }
        let announcement = format!("echo '{BEGAN}'; exec \"$@\"");
        let words = self.launcher.iter().map(String::as_str).chain(["sh", "-c", &announcement, "sh"]);
        words.map(OsString::from).chain(argv.iter().cloned()).collect()
    }

    fn reader(&self, transcript: Option<&SharedTranscript>, began: Option<&Arc<OnceLock<Instant>>>) -> Reader {
        let (log, transcript, began) = (self.log.clone(), transcript.cloned(), began.cloned());
        Box::new(move |mut output| {
            let mut line = Vec::new();
            while let Some(began) = began.as_ref().filter(|began| began.get().is_none())
                && read_line(&mut output, &mut line)
            {
                if line.contains_str(BEGAN) {
                    began.get_or_init(Instant::now);
                } else {
                    log.record(&line);
                }
            }
            let Some(transcript) = transcript else {
                return drop(std::io::copy(&mut output, &mut &log));
            };
            while read_line(&mut output, &mut line) {
                let content = line.strip_suffix(b"\n").unwrap_or(&line);
                if let Some(text) = transcript.lock().ok().and_then(|mut transcript| transcript.read(content)) {
                    log.line(text);
                }
            }
        })
    }
}

type SharedTranscript = Arc<Mutex<Transcript>>;
type AgentCall<'a> = (&'a Call, Option<&'a SharedTranscript>);

fn read_line(output: &mut impl BufRead, line: &mut Vec<u8>) -> bool {
    line.clear();
    output.take(MAX_LINE).read_until(b'\n', line).is_ok_and(|length| length > 0)
}
