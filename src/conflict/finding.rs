//! What a check reports.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

/// How much of its source a location keeps.
const SOURCE_LINES: usize = 6;
const SOURCE_COLUMNS: usize = 240;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Overlap,
    Tree,
    Redefinition,
    Dangling,
    Signature,
    Syntax,
    Unused,
    Scope,
    Stray,
    Stale,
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

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Kind {
    /// Whether git itself would stop at it.
    pub fn is_textual(self) -> bool {
        matches!(self, Self::Overlap | Self::Tree)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Overlap => "overlap",
            Self::Tree => "tree",
            Self::Redefinition => "redefinition",
            Self::Dangling => "dangling",
            Self::Signature => "signature",
            Self::Syntax => "syntax",
            Self::Unused => "unused",
            Self::Scope => "scope",
            Self::Stray => "stray",
            Self::Stale => "stale",
            Self::Verify => "verify",
            Self::Twin => "twin",
            Self::SameSymbol => "same-symbol",
            Self::SameFile => "same-file",
        }
    }

    /// Whether only running the plan's commands shows it.
    pub fn is_from_verify(self) -> bool {
        matches!(self, Self::Stale | Self::Verify)
    }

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
    /// Made of the kind, the file, the symbol and the sides, so it stays the same when lines shift.
    pub id: String,
    pub kind: Kind,
    pub severity: Severity,
    /// Empty if the finding is about no one file.
    #[serde(with = "quoted")]
    pub file: BString,
    pub symbol: Option<String>,
    /// The sides whose work together causes it, in plan order.
    pub modified_by: Vec<String>,
    pub message: String,
    pub locations: Vec<Location>,
    /// How to mend it, if the message does not make that plain.
    pub help: Option<String>,
    /// It arises only because other work is held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_knock_on: bool,
    /// Those of `modified_by` that have nothing to mend: they only need the work that is held for this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<String>,
    /// Where one change breaks several sides: each smallest set of sides that has the fault. Otherwise empty.
    #[serde(skip)]
    pub smallest_sets: Vec<Vec<String>>,
}

/// A file that a limit kept from being checked, wholly or in part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    #[serde(with = "quoted")]
    pub file: BString,
    pub limit: Limit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Size,
    Nesting,
    Lookups,
    Time,
}

/// Lines of one side's version of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The side that wrote the lines, or the base's name for code that nobody touched.
    pub member: String,
    #[serde(with = "quoted")]
    pub file: BString,
    /// Counted from 1.
    pub line: u32,
    pub end_line: u32,
    /// What the side did there, such as "calls it here".
    pub label: String,
    /// The text of the first few of these lines, so that a finding can be drawn without the repository.
    pub source: String,
}

impl Finding {
    pub fn new(kind: Kind, file: impl Into<BString>, modified_by: Vec<String>, message: impl Into<String>) -> Self {
        let mut finding = Self {
            id: String::new(),
            kind,
            severity: kind.severity(),
            file: file.into(),
            symbol: None,
            modified_by,
            message: message.into(),
            locations: Vec::new(),
            help: None,
            is_knock_on: false,
            waiting: Vec::new(),
            smallest_sets: Vec::new(),
        };
        finding.id = finding.nth_id(0);
        finding
    }

    #[must_use]
    pub fn symbol(mut self, symbol: impl Into<String>) -> Self {
        self.symbol = Some(symbol.into());
        self.id = self.nth_id(0);
        self
    }

    #[must_use]
    pub fn at(self, location: Location) -> Self {
        self.at_each([location])
    }

    #[must_use]
    pub fn at_each(mut self, locations: impl IntoIterator<Item = Location>) -> Self {
        self.locations.extend(locations);
        self
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    #[must_use]
    pub fn caused_by(self, smallest_sets: Vec<Vec<String>>) -> Self {
        Self { smallest_sets: if smallest_sets.len() > 1 { smallest_sets } else { Vec::new() }, ..self }
    }

    #[must_use]
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Each smallest set of sides that has the fault.
    pub fn causes(&self) -> &[Vec<String>] {
        if self.smallest_sets.is_empty() { std::slice::from_ref(&self.modified_by) } else { &self.smallest_sets }
    }

    fn nth_id(&self, nth: usize) -> String {
        let sides = self.modified_by.iter().sorted().collect_vec();
        let hash = FxBuildHasher.hash_one((self.kind.name(), &self.file, &self.symbol, sides, nth));
        format!("{:06x}", hash & 0xff_ffff)
    }
}

impl Location {
    /// `text` is the whole of that side's version of the file.
    pub fn new(
        member: &str,
        file: impl Into<BString>,
        text: &[u8],
        line: u32,
        end_line: u32,
        label: impl Into<String>,
    ) -> Self {
        let lines = text.lines().take(end_line.max(line) as usize).skip(line.saturating_sub(1) as usize);
        let shown = lines.take(SOURCE_LINES).map(|line| line.chars().take(SOURCE_COLUMNS).collect::<String>());
        let source = shown.collect_vec().join("\n");
        Self { member: member.to_owned(), file: file.into(), line, end_line, label: label.into(), source }
    }
}

/// Puts findings in the order of a report, the gravest first, drops repeats and gives each an id of its own.
pub fn arrange(findings: &mut Vec<Finding>) {
    fn order(finding: &Finding) -> impl Ord {
        let Finding { severity, file, kind, symbol, modified_by, message, locations, .. } = finding;
        let places = locations.iter().map(|at| (&at.file, at.line)).collect_vec();
        (Reverse(severity), file, kind, symbol, modified_by, message, places)
    }
    findings.sort_by(|a, b| order(a).cmp(&order(b)));
    findings.dedup_by(|a, b| order(a) == order(b));
    let mut taken = FxHashSet::default();
    for finding in findings {
        finding.id = (0..).map(|nth| finding.nth_id(nth)).find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}

/// Names joined as in a sentence: "a, b and c".
pub fn listed(names: &[impl AsRef<str>]) -> String {
    match names {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [most @ .., last] => format!("{} and {}", most.iter().map(AsRef::as_ref).join(", "), last.as_ref()),
    }
}

/// Paths in JSON, quoted as git does if they are not UTF-8.
mod quoted {
    use bstr::BString;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &BString, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&crate::git::quote(path))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BString, D::Error> {
        String::deserialize(deserializer).map(|text| crate::git::unquote(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dangling(sides: [&str; 2], line: u32) -> Finding {
        Finding::new(Kind::Dangling, &b"caf\xe9.py"[..], sides.map(String::from).into(), "gone")
            .symbol("total")
            .at(Location::new(sides[0], "a.py", b"one\r\ntwo\r\nthree\r\n", line, line, "here"))
    }

    #[test]
    fn an_id_depends_neither_on_lines_nor_on_the_order_of_the_sides() {
        assert_eq!(dangling(["a", "b"], 1).id, dangling(["b", "a"], 3).id);
        assert_ne!(dangling(["a", "b"], 1).id, dangling(["a", "c"], 1).id);
    }

    #[test]
    fn arranging_drops_repeats_and_tells_look_alikes_apart() {
        let note = Finding::new(Kind::SameFile, "a.py", Vec::new(), "merged");
        let mut findings = vec![note, dangling(["a", "b"], 2), dangling(["a", "b"], 1), dangling(["a", "b"], 2)];
        arrange(&mut findings);
        assert_eq!(findings.iter().map(|f| f.kind.name()).collect_vec(), ["dangling", "dangling", "same-file"]);
        assert_eq!(findings[1].locations[0].source, "two");
        assert!(findings.iter().map(|finding| &finding.id).all_unique());
    }

    #[test]
    fn json_keeps_a_path_that_is_not_utf8() {
        let finding = dangling(["a", "b"], 1);
        let json = serde_json::to_value(&finding).unwrap();
        assert_eq!(json["file"], r#""caf\351.py""#);
        assert_eq!(serde_json::from_value::<Finding>(json).unwrap(), finding);
    }
}
