//! The two streams: results on standard output, errors and progress on standard error.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;

use crate::error::{Error, ErrorKind};
use crate::report::{self, style};
use crate::text::plain;

/// Writes ignore errors: a reader that closed its pipe must not stop a landing half way.
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result: `document` under `--json`, and otherwise what `for_people` draws.
    pub fn result(&self, document: &impl Serialize, for_people: impl FnOnce() -> String) {
        let text = if self.json { report::to_json(document) } else { for_people() };
        if !text.is_empty() {
            let _ = writeln!(anstream::stdout(), "{}", text.trim_end());
        }
    }

    /// Prints a line of progress or a warning.
    pub fn note(&self, line: impl Display) {
        let _ = writeln!(anstream::stderr(), "{line}");
    }

    pub fn warning(&self, text: impl Display) {
        self.note(format_args!("{}: {}", style::paint(style::WARNING, "warning"), plain(&text.to_string())));
    }

    pub(super) fn error(&self, error: &Error) -> ExitCode {
        self.note(format_args!("{}: {}", style::paint(style::ERROR, "error"), plain(&error.message)));
        for hint in &error.hints {
            self.note(format_args!("{}: {}", style::paint(style::HINT, "hint"), plain(hint)));
        }
        self.result(&serde_json::json!({ "error": error.message, "hints": error.hints }), String::new);
        ExitCode::from(if error.kind == ErrorKind::Refused { 2 } else { 1 })
    }
}
