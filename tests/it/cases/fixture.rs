//! Reads the cases under fixtures/cases, whose README gives the format, and makes branches of them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::sandbox::{Ran, Sandbox};

pub type Files = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Case {
    /// `LANGUAGE/PROJECT/CASE`. Its branches are `NAME/SIDE`.
    pub name: String,
    pub label: Label,
    pub base: Files,
    /// The target, then the sides.
    pub branches: Vec<(&'static str, Files)>,
}

/// What `check` must say.
#[derive(Clone, Deserialize)]
pub struct Label {
    pub kind: String,
    pub symbol: Option<String>,
    pub file: Option<String>,
    pub blame: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct CaseFile {
    #[serde(flatten)]
    label: Label,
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

/// All of a language's cases, or those whose name contains `CASE`.
pub fn cases(language: &str) -> Vec<Case> {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases");
    let mut cases = Vec::new();
    for project in entries(&fixtures.join(language)) {
        let base = read_files(&project.join("base"));
        let folders = entries(&project).into_iter().filter(|folder| !folder.ends_with("base"));
        let named = folders.map(|folder| (relative(&folder, &fixtures), folder));
        let chosen = named.filter(|(name, _)| name.contains(&wanted));
        cases.extend(chosen.map(|(name, folder)| Case::read(name, &folder, &base)));
    }
    assert!(!cases.is_empty() || !wanted.is_empty(), "no cases for {language}");
    cases
}

impl Case {
    fn read(name: String, folder: &Path, base: &Files) -> Self {
        let text = fs::read_to_string(folder.join("case.toml")).unwrap();
        let CaseFile { label, main, a, b, c } = toml::from_str(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        let edited = |(side, edits): (&'static str, Vec<Edit>)| {
            let mut files = base.clone();
            for edit in edits {
                edit.apply(&mut files)
                    .unwrap_or_else(|| panic!("{name}: an edit of {side} does not fit {}", edit.file));
            }
            (side, files)
        };
        let sides = [("a", a), ("b", b), ("c", c)].into_iter().filter(|(_, edits)| !edits.is_empty());
        let branches = [("main", main)].into_iter().chain(sides).map(edited).collect();
        Self { name, label, base: base.clone(), branches }
    }

    pub fn branch_names(&self) -> Vec<String> {
        self.branches.iter().map(|(side, _)| format!("{}/{side}", self.name)).collect()
    }

    /// The command that checks it, in a repository that has its branches.
    pub fn check(&self, repo: &Sandbox) -> Command {
        let mut command = repo.command("git-teams");
        command.args(["check", "--json", "--base"]).args(self.branch_names());
        command
    }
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

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap().to_str().unwrap().to_owned()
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

/// One repository with the branches of all these cases, made by one git process.
pub fn repository(cases: &[Case]) -> Sandbox {
    let mut stream = String::new();
    for case in cases {
        let base = format!("{}/base", case.name);
        stream += &commit(&base, "", &case.base);
        for (branch, (_, files)) in case.branch_names().iter().zip(&case.branches) {
            stream += &commit(branch, &format!("from refs/heads/{base}\n"), files);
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
