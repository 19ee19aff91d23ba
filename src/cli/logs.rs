use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use super::{Exit, Output, RunArg};
use crate::error::{Error, Result};
use crate::fanout;
use crate::store::{MemberState, Run};
use crate::text::plain;

/// Print a member's output
#[derive(clap::Args)]
pub struct Args {
    /// The member's name or message id
    member: String,
    /// Go on printing until the member has finished
    #[arg(long, short)]
    follow: bool,
    /// Only this attempt, counted from 1 [default: all]
    #[arg(long, value_name = "N")]
    attempt: Option<u32>,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    let state = fanout::refresh(&repo, &run)?;
    let member = state.member(&args.member)?;
    let (name, last) = (member.name(), member.current().number);
    if let Some(attempt) = args.attempt.filter(|attempt| !(1..=last).contains(attempt)) {
        return Err(Error::refused(format!("{name} has no attempt {attempt}: its last is number {last}")));
    }
    let mut reader =
        Reader { run: &run, only: args.attempt, attempt: args.attempt.unwrap_or(1), file: None, line: vec![] };
    let mut text = String::new();
    fanout::wait(&repo, &run, None, |state| {
        let Ok(member) = state.member(name) else { return true };
        let is_whole = reader.read(member, &mut text, !args.follow);
        let is_unread = !out.json && anstream::stdout().write_all(std::mem::take(&mut text).as_bytes()).is_err();
        is_whole || is_unread
    })?;
    out.result(&json!({ "run_id": run.id, "member": name, "log": text }), String::new);
    Ok(Exit::Done)
}

/// Reads a member's logs as they grow, one attempt after the other.
struct Reader<'a> {
    run: &'a Run,
    only: Option<u32>,
    attempt: u32,
    file: Option<BufReader<File>>,
    /// Held back until it is whole, so that no character or escape sequence is cut in two.
    line: Vec<u8>,
}

impl Reader<'_> {
    /// Adds what is new to `text`, and says whether that was all.
    fn read(&mut self, member: &MemberState, text: &mut String, is_last_look: bool) -> bool {
        loop {
            let is_current = self.attempt == member.current().number;
            let has_ended = !is_current || member.is_finished() || is_last_look;
            if self.file.is_none() {
                self.file = File::open(self.run.log_path(member.name(), self.attempt)).ok().map(BufReader::new);
                if self.file.is_some() && self.only.is_none() && member.current().number > 1 {
                    *text += &format!("--- attempt {}\n", self.attempt);
                }
            }
            while let Some(Ok(1..)) = self.file.as_mut().map(|file| file.read_until(b'\n', &mut self.line)) {
                if self.line.ends_with(b"\n") {
                    self.flush(text);
                }
            }
            if !has_ended {
                return false;
            }
            self.flush(text);
            if is_current || self.only.is_some() {
                return true;
            }
            (self.attempt, self.file) = (self.attempt + 1, None);
        }
    }

    fn flush(&mut self, text: &mut String) {
        let line = std::mem::take(&mut self.line);
        // A carriage return draws a progress bar again, so each state gets a line.
        for part in String::from_utf8_lossy(&line).replace("\r\n", "\n").replace('\r', "\n").lines() {
            *text += &plain(part);
            text.push('\n');
        }
    }
}
