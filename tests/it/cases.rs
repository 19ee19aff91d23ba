//! Every conflict case under fixtures/cases, through `git teams check`. Its README gives the format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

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

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Case {
    kind: String,
    symbol: Option<String>,
    file: Option<String>,
    blame: Option<Vec<String>>,
    /// What the target gained after the sides left it.
    #[serde(default)]
    main: Vec<Edit>,
    a: Vec<Edit>,
    b: Vec<Edit>,
    #[serde(default)]
    c: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    file: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Action {
    Write { write: String },
    Append { append: String },
    Replace { replace: String, with: String },
    Move { r#move: String },
    Delete { delete: bool },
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
    let wanted = std::env::var("CASE").unwrap_or_default();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases");
    let (mut count, mut failures) = (0, Vec::new());
    for project in entries(&fixtures.join(language)) {
        let cases: Vec<(String, Case)> = entries(&project)
            .into_iter()
            .filter(|folder| !folder.ends_with("base"))
            .map(|folder| (relative(&folder, &fixtures), read_case(&folder)))
            .filter(|(name, _)| name.contains(&wanted))
            .collect();
        let repo = repository(&read_files(&project.join("base")), &cases);
        count += cases.len();
        failures.extend(cases.iter().filter_map(|(name, case)| case.run(name, &repo).err()));
    }
    assert!(count > 0 || !wanted.is_empty(), "no cases for {language}");
    assert!(failures.is_empty(), "{} of {count} cases failed:\n\n{}", failures.len(), failures.join("\n"));
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap().to_str().unwrap().to_owned()
}

fn read_case(folder: &Path) -> Case {
    let path = folder.join("case.toml");
    toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn read_files(root: &Path) -> Files {
    let (mut files, mut pending) = (Files::new(), entries(root));
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            files.insert(relative(&path, root), fs::read_to_string(&path).unwrap());
        }
    }
    files
}

/// One repository for all of a project's cases, with a branch `CASE/SIDE` for each side, made by one git process.
fn repository(base: &Files, cases: &[(String, Case)]) -> Sandbox {
    let mut stream = commit("main", "", base);
    for (name, case) in cases {
        for (side, edits) in case.branches() {
            let mut files = base.clone();
            for edit in edits {
                edit.apply(&mut files)
                    .unwrap_or_else(|| panic!("{name}: an edit of {side} does not fit {}", edit.file));
            }
            stream += &commit(&format!("{name}/{side}"), "from refs/heads/main\n", &files);
        }
    }
    let repo = Sandbox::empty();
    repo.git(&["init", "-q"]);
    repo.write("../import", stream);
    let stream = fs::File::open(repo.root.join("import")).unwrap();
    Ran::of(repo.command("git").args(["fast-import", "--quiet"]).stdin(stream)).exits(0);
    repo
}

fn commit(branch: &str, from: &str, files: &Files) -> String {
    let mut text = format!("commit refs/heads/{branch}\ncommitter Tester <tester@example.com> 0 +0000\n");
    write!(text, "data {}\n{branch}\n{from}deleteall\n", branch.len()).unwrap();
    for (path, content) in files {
        writeln!(text, "M 644 inline {path}\ndata {}\n{content}", content.len()).unwrap();
    }
    text
}

impl Edit {
    /// `None` if the file is missing, or the text to replace is not in it exactly once.
    fn apply(&self, files: &mut Files) -> Option<()> {
        let old = files.remove(&self.file);
        let (path, text) = match &self.action {
            Action::Write { write } => (&self.file, write.clone()),
            Action::Append { append } => (&self.file, old? + append),
            Action::Replace { replace, with } => {
                (&self.file, old.filter(|old| old.matches(replace).count() == 1)?.replace(replace, with))
            }
            Action::Move { r#move } => (r#move, old?),
            Action::Delete { delete } => return (*delete && old.is_some()).then_some(()),
        };
        files.insert(path.clone(), text);
        Some(())
    }
}

impl Case {
    /// The target, then the sides.
    fn branches(&self) -> impl Iterator<Item = (&str, &Vec<Edit>)> {
        let sides = [("a", &self.a), ("b", &self.b), ("c", &self.c)];
        [("main", &self.main)].into_iter().chain(sides.into_iter().filter(|(_, edits)| !edits.is_empty()))
    }

    fn severity(&self) -> &str {
        match self.kind.as_str() {
            "clean" | "same-file" | "same-symbol" => "note",
            "twin" => "warning",
            _ => "error",
        }
    }

    fn run(&self, name: &str, repo: &Sandbox) -> Result<(), String> {
        let branches: Vec<String> = self.branches().map(|(side, _)| format!("{name}/{side}")).collect();
        let ran = Ran::of(repo.command("git-teams").args(["check", "--json", "--base"]).args(&branches));
        let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        let findings: Vec<Finding> = serde_json::from_value(report["conflicts"].clone())
            .map_err(|_| format!("{name}: no report: {}", ran.stderr.trim_end()))?;
        let blame = match &self.blame {
            Some(sides) => sides.iter().map(|side| format!("{name}/{side}")).collect(),
            None => branches[1..].to_vec(),
        };
        let allowed =
            |found: &Finding| found.severity == "note" || (found.kind == self.kind && found.modified_by == blame);
        let fault = if self.kind != "clean" && !findings.iter().any(|found| self.is(found, &blame)) {
            format!("expected {} {}", self.kind, self.symbol.as_deref().unwrap_or_default())
        } else if !findings.iter().all(allowed) {
            "false alarm".to_owned()
        } else if ran.code != Some(i32::from(self.severity() == "error")) {
            format!("exit {:?}", ran.code)
        } else {
            return Ok(());
        };
        let found = findings.iter().filter(|found| found.severity != "note" || found.kind == self.kind);
        let lines: Vec<_> = found.map(|found| found.line().replace(&format!("{name}/"), "")).collect();
        Err(format!("{name}: {fault}{}", lines.concat()))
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
