//! What a check reports.

use bstr::BString;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Overlap,
    Tree,
    Redefinition,
    Dangling,
    Signature,
    Syntax,
    Scope,
    Stray,
    Verify,
    Twin,
    SameSymbol,
    SameFile,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Kind {
    pub fn severity(self) -> Severity {
        match self {
            Self::Twin => Severity::Warning,
            Self::SameSymbol | Self::SameFile => Severity::Note,
            _ => Severity::Error,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    /// Empty if the finding is about no one file.
    pub file: BString,
    pub symbol: Option<String>,
    /// The sides whose work together causes it, in plan order.
    pub modified_by: Vec<String>,
    pub message: String,
    pub locations: Vec<Location>,
}

/// Lines of one side's version of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The side that wrote the lines, or the base's name for code that nobody touched.
    pub member: String,
    pub file: BString,
    /// Counted from 1.
    pub line: u32,
    pub end_line: u32,
    /// What the side did there, such as "calls it here".
    pub label: String,
    /// The text of the first few of these lines, so that a finding can be drawn without the repository.
    pub source: String,
}
