//! Puts one question to an agent that may only read, as the planner and the reviewer do.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::{Outcome, Task, Transcript, calls};
use crate::error::{Context, Result};
use crate::plan::{Agent, Tool};

pub struct Question<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
    pub trace_id: &'a str,
    pub timeout: Duration,
}

/// The answer is the outcome's summary.
pub fn ask(agent: &Agent, question: &Question, show: &mut dyn FnMut(&str)) -> Result<Outcome> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (brief, result) = (scratch.path().join("brief.md"), scratch.path().join("result.json"));
    std::fs::write(&brief, question.text).context("cannot write the question")?;
    let task = Task {
        brief: &brief,
        result: &result,
        scratch: scratch.path(),
        files: &[],
        tools: Some(&[Tool::Read]),
        test: None,
        trace_id: question.trace_id,
    };
    let mut transcript = Transcript::new(agent);
    let mut succeeded = true;
    for call in calls(agent, &task)? {
        let (reader, writer) = std::io::pipe().context("cannot make a pipe")?;
        let mut child = call
            .command()?
            .current_dir(question.folder)
            .env("GIT_TEAMS_BRIEF", &brief)
            .stdout(writer)
            .spawn()
            .context(format_args!("cannot start {agent}"))?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let deadline = Instant::now() + question.timeout;
        while let Ok(line) = lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            transcript.read(&line).inspect(|text| show(text));
        }
        if Instant::now() >= deadline {
            let _ = child.kill();
        }
        succeeded &= child.wait().is_ok_and(|status| status.success());
    }
    Ok(transcript.finish(succeeded))
}
