//! What a member is told: its own task and the shared context, and nothing of the others' tasks.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::conflict::{Finding, Severity};
use crate::plan::{Agent, Member, Plan, Program, Tool};

/// A scope's patterns say enough when it has more files. A shard's files are always listed.
const MAX_LISTED_FILES: usize = 100;
const MAX_FINDINGS: usize = 100;
const MAX_OUTPUT_BYTES: usize = 4000;
const MAX_SUMMARY_BYTES: usize = 2000;

/// Displays as Markdown.
pub struct Brief<'a> {
    pub plan: &'a Plan,
    pub member: &'a Member,
    /// The files of its scope that exist.
    pub files: &'a [BString],
    /// The path and content of each context file.
    pub context: &'a [(BString, Vec<u8>)],
    /// The name and summary of each dependency.
    pub dependencies: &'a [(String, String)],
    /// What is wrong in the work that it starts from, or why it was held.
    pub findings: &'a [Finding],
    pub setback: Option<&'a Setback>,
    pub result_file: &'a Path,
}

/// What went wrong the last time.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Setback {
    pub reason: String,
    pub output: String,
}

impl Display for Brief<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "You are `{}`, one member of a team that works in parallel checkouts.", self.member.name)?;
        if let Some(goal) = &self.plan.goal {
            writeln!(f, "\n# Goal\n{goal}")?;
        }
        if let Some(instruction) = &self.member.instruction {
            writeln!(f, "\n# Your task\n{instruction}")?;
        }
        self.write_scope(f)?;
        self.write_dependencies(f)?;
        self.write_findings(f)?;
        self.write_setback(f)?;
        self.write_context(f)?;
        self.write_ending(f)
    }
}

impl Brief<'_> {
    fn write_scope(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scope = &self.member.scope;
        writeln!(f, "\n# Scope")?;
        if scope.is_everything() {
            return writeln!(f, "You may change any file.");
        } else if scope.is_shard() {
            writeln!(f, "Change only the files below. You may add new files that match: {scope}")?;
        } else {
            writeln!(f, "Change or add only files that match: {scope}")?;
        }
        if scope.is_shard() || self.files.len() <= MAX_LISTED_FILES {
            self.files.iter().try_for_each(|file| writeln!(f, "- {}", path(file)))?;
        }
        Ok(())
    }

    fn write_dependencies(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.dependencies.is_empty() {
            writeln!(f, "\n# Work that is already in your checkout")?;
        }
        self.dependencies.iter().try_for_each(|(name, summary)| {
            let summary = summary[..summary.floor_char_boundary(MAX_SUMMARY_BYTES)].trim();
            writeln!(f, "- {name}: {}", if summary.is_empty() { "done" } else { summary }.replace('\n', "\n  "))
        })
    }

    fn write_findings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let findings: Vec<_> = self.findings.iter().filter(|it| it.severity >= self.least_severity()).collect();
        if !findings.is_empty() {
            writeln!(f, "\n# Conflicts to mend\nMend those that lie in your scope.")?;
        }
        for (index, finding) in findings.iter().enumerate() {
            writeln!(f, "- {} in {}: {}", finding.kind.name(), path(&finding.file), finding.message)?;
            if index >= MAX_FINDINGS {
                continue;
            }
            for at in &finding.locations {
                let source = at.source.lines().next().unwrap_or_default().trim();
                writeln!(f, "  - {}:{} ({} {}): {source}", path(&at.file), at.line, at.member, at.label)?;
            }
        }
        Ok(())
    }

    fn least_severity(&self) -> Severity {
        self.plan.collect.hold_on.min(Severity::Warning)
    }

    fn write_setback(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(Setback { reason, output }) = self.setback else { return Ok(()) };
        writeln!(f, "\n# What went wrong last time\n{}", reason.trim_end())?;
        let end = output[output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES))..].trim();
        if end.is_empty() { Ok(()) } else { writeln!(f, "\nThe end of that attempt's output:\n{}", fenced(end)) }
    }

    fn write_context(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.context.is_empty() {
            writeln!(f, "\n# Context, to read")?;
        }
        self.context.iter().try_for_each(|(file, content)| match content.contains(&0) {
            true => writeln!(f, "## {}\nA binary file; it is in your checkout.", path(file)),
            false => writeln!(f, "## {}\n{}", path(file), fenced(&content.to_str_lossy())),
        })
    }

    fn write_ending(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n# When you are done")?;
        if let Some(test) = &self.member.test {
            writeln!(f, "This must pass:\n{}", fenced(test))?;
        }
        writeln!(
            f,
            "Leave your edits on disk; you need not commit. Nobody can answer questions. End with a short summary."
        )?;
        // Aider cannot write outside its checkout, and drops its other edits if it tries.
        let is_aider = matches!(self.member.performer.agent(), Some(Agent::Known { program: Program::Aider, .. }));
        if is_aider || self.member.tools.as_ref().is_some_and(|tools| !tools.contains(&Tool::Edit)) {
            return Ok(());
        }
        writeln!(f, "To report a failure or risks, write JSON to {}:", self.result_file.display())?;
        writeln!(f, r#"{{"status": "success" or "failed", "summary": "…", "risks": ["…"]}}"#)
    }
}

fn path(path: &BString) -> std::borrow::Cow<'_, str> {
    crate::git::quote_for_terminal(path)
}

/// A code block that nothing in `text` can close.
fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
