//! The one error type: whose fault it is, what went wrong, and what to type next.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The command line, the plan or the repository is wrong, and nothing was changed.
    Refused,
    /// A step went wrong after work had begun.
    Failed,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn refused(message: impl Display) -> Self {
        Self { kind: ErrorKind::Refused, message: message.to_string(), hints: Vec::new() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self { kind: ErrorKind::Failed, ..Self::refused(message) }
    }

    /// Adds advice on what to do next.
    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, keeping its whole chain of causes.
pub trait Context<T> {
    /// `what` says what could not be done, as in "cannot read the journal".
    fn context(self, what: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
            // Some errors repeat their cause in their own text.
            let mut texts: Vec<_> = causes.map(ToString::to_string).collect();
            texts.dedup_by(|cause, above| above.ends_with(cause.as_str()));
            Error::failed(format!("{what}: {}", texts.join(": ")))
        })
    }
}
