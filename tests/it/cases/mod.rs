//! Every conflict case under fixtures/cases, through `git teams check`.

mod disguises;
mod fixture;

use serde::Deserialize;

use self::fixture::{Case, Label, cases, repository};
use crate::sandbox::{Ran, Sandbox};

#[test]
fn python() {
    check_language("python");
}

#[test]
fn rust() {
    check_language("rust");
}

#[test]
fn typescript() {
    check_language("typescript");
}

#[test]
fn go() {
    check_language("go");
}

#[test]
fn data() {
    check_language("data");
}

#[derive(Deserialize)]
struct Finding {
    kind: String,
    severity: String,
    file: Option<String>,
    symbol: Option<String>,
    modified_by: Vec<String>,
    message: String,
}

fn check_language(language: &str) {
    let cases = cases(language);
    let repo = repository(&cases);
    let failure = |case: &Case| {
        let ran = Ran::of(&mut case.check(&repo));
        case.matches_label(&ran).and_then(|()| case.matches_exhaustive_check(&repo, &ran)).err()
    };
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {} cases failed:\n\n{}", failures.len(), cases.len(), failures.join("\n"));
}

impl Case {
    fn findings(&self, ran: &Ran) -> Result<Vec<Finding>, String> {
        let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        serde_json::from_value(report["conflicts"].clone())
            .map_err(|_| format!("{}: no report: {}", self.name, ran.stderr.trim_end()))
    }

    fn matches_label(&self, ran: &Ran) -> Result<(), String> {
        let (Self { name, label, .. }, findings) = (self, self.findings(ran)?);
        let blame = match &label.blame {
            Some(sides) => sides.iter().map(|side| format!("{name}/{side}")).collect(),
            None => self.branch_names().split_off(1),
        };
        let allowed =
            |found: &Finding| found.severity == "note" || (found.kind == label.kind && found.modified_by == blame);
        let fault = if label.kind != "clean" && !findings.iter().any(|found| label.is(found, &blame)) {
            format!("expected {} {}", label.kind, label.symbol.as_deref().unwrap_or_default())
        } else if !findings.iter().all(allowed) {
            "false alarm".to_owned()
        } else if ran.code != Some(i32::from(label.severity() == "error")) {
            format!("exit {:?}", ran.code)
        } else {
            return Ok(());
        };
        let found = findings.iter().filter(|found| found.severity != "note" || found.kind == label.kind);
        Err(format!("{name}: {fault}{}", self.describe(found)))
    }

    /// Choosing what to check is only a shortcut: checking every use in every file must give the very same report.
    fn matches_exhaustive_check(&self, repo: &Sandbox, usual: &Ran) -> Result<(), String> {
        let exhaustive = Ran::of(self.check(repo).env("GIT_TEAMS_TEST_EXHAUSTIVE", "1"));
        if exhaustive.stdout == usual.stdout {
            return Ok(());
        }
        let [usual, exhaustive] = [self.findings(usual)?, self.findings(&exhaustive)?].map(|all| self.describe(&all));
        Err(format!("{}: the usual check{usual}\n  differs from the exhaustive one{exhaustive}", self.name))
    }

    fn describe<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> String {
        findings.into_iter().map(|found| found.line().replace(&format!("{}/", self.name), "")).collect()
    }
}

impl Label {
    fn severity(&self) -> &str {
        match self.kind.as_str() {
            "clean" | "same-file" | "same-symbol" => "note",
            "twin" => "warning",
            _ => "error",
        }
    }

    fn is(&self, found: &Finding, blame: &[String]) -> bool {
        // Branch names repeat the case's name, which must not pass for the symbol.
        let message = blame.iter().fold(found.message.clone(), |message, side| message.replace(side, ""));
        let text = format!("{} {message}", found.symbol.as_deref().unwrap_or_default());
        found.kind == self.kind
            && found.severity == self.severity()
            && found.modified_by == blame
            && (self.file.is_none() || self.file == found.file)
            && self.symbol.as_ref().is_none_or(|symbol| text.contains(symbol))
    }
}

impl Finding {
    fn line(&self) -> String {
        let file = self.file.as_deref().unwrap_or_default();
        format!("\n    found {} in {file} by {}: {}", self.kind, self.modified_by.join(", "), self.message)
    }
}
