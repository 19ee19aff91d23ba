//! What does not change a program's meaning must not change a verdict.

use fastrand::Rng;
use itertools::Itertools;
use regex::Regex;

use super::fixture::{Case, Files, cases, repository};
use crate::sandbox::Ran;

/// Changes a case, and returns the folder in which its project now is.
type Disguise = fn(&mut Case, &mut Rng) -> &'static str;

#[test]
fn renaming_locals_changes_no_verdict() {
    assert_same_verdicts(1, rename_locals);
}

#[test]
fn moving_the_project_into_a_subfolder_changes_no_verdict() {
    assert_same_verdicts(2, move_into_subfolder);
}

#[test]
fn adding_unrelated_files_changes_no_verdict() {
    assert_same_verdicts(3, add_unrelated_files);
}

#[test]
fn renaming_an_unrelated_function_changes_no_verdict() {
    assert_same_verdicts(4, rename_unrelated_function);
}

/// Tries a few of each language's cases, or as many as `SAMPLE` says.
fn assert_same_verdicts(seed: u64, disguise: Disguise) {
    let size = std::env::var("SAMPLE").map_or(15, |size| size.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let (mut plain, mut disguised, mut folders) = (Vec::new(), Vec::new(), Vec::new());
    for language in ["python", "rust", "typescript", "go"] {
        for case in random.choose_multiple(cases(language), size) {
            let mut changed = case.clone();
            folders.push(disguise(&mut changed, &mut random));
            plain.push(case);
            disguised.push(changed);
        }
    }
    assert!(plain.iter().zip(&disguised).any(|(one, other)| one.branches != other.branches), "nothing was disguised");
    let (plain_repo, disguised_repo) = (repository(&plain), repository(&disguised));
    let failure = |(case, folder): (&Case, &str)| {
        let before = verdict(case, &Ran::of(&mut case.check(&plain_repo)), "");
        let after = verdict(case, &Ran::of(&mut case.check(&disguised_repo)), folder);
        (before != after).then(|| format!("{}: {before:?} became {after:?}", case.name))
    };
    let failures = plain.iter().zip(folders).filter_map(failure).collect_vec();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Each finding's severity, kind, file within the project, and sides.
fn verdict(case: &Case, ran: &Ran, folder: &str) -> Vec<String> {
    let findings = case.findings(ran).unwrap().into_iter().map(|found| {
        let (file, sides) = (found.file.unwrap_or_default(), found.modified_by.join("+").replace(&case.name, ""));
        format!("{} {} {} {sides}", found.severity, found.kind, file.strip_prefix(folder).unwrap_or(&file))
    });
    findings.sorted().collect()
}

impl Case {
    fn versions(&mut self) -> impl Iterator<Item = &mut Files> {
        [&mut self.base].into_iter().chain(self.branches.iter_mut().map(|(_, files)| files))
    }
}

/// Names from which a type might be guessed.
const SUGGESTIVE: [&str; 12] =
    ["idx", "rng", "res", "fut", "kwargs", "err", "ctx", "opt", "mock", "tmp", "_unused", "klass"];

/// Renames a word everywhere at once, which keeps the meaning unless something outside the project has that name too.
fn rename_locals(case: &mut Case, random: &mut Rng) -> &'static str {
    let all = case.versions().flat_map(|files| files.iter()).unique().collect_vec();
    let texts = all.iter().map(|(_, text)| text).join("\n");
    let paths = all.iter().map(|(path, _)| path).join("\n");
    let captured = |pattern: &str| {
        let pattern = Regex::new(pattern).unwrap();
        pattern.captures_iter(&texts).filter_map(|found| found.iter().skip(1).flatten().next()).collect_vec()
    };
    let declared = captured(r"(?m)^[ \t]+(?:let mut |let |const |for )?([a-z][a-zA-Z_]*) (?::?=|in|of) ");
    let maybe_outside = captured(r#"(?:\.|::|")(\w+)|(\w+)(?:[(!<=\["]|::)"#);
    let is_local = |word: &&str| !paths.contains(word) && maybe_outside.iter().all(|other| other.as_str() != *word);
    let mut locals = declared.iter().map(|word| word.as_str()).unique().filter(is_local).collect_vec();
    locals.retain(|word| !["for", "type", "default"].contains(word));
    random.shuffle(&mut locals);
    let unused = SUGGESTIVE.into_iter().filter(|name| !texts.contains(name));
    for (old, new) in locals.into_iter().zip(unused) {
        let word = Regex::new(&format!(r"\b{old}\b")).unwrap();
        for text in case.versions().flat_map(|files| files.values_mut()) {
            *text = word.replace_all(text, new).into_owned();
        }
    }
    ""
}

fn move_into_subfolder(case: &mut Case, random: &mut Rng) -> &'static str {
    let folder = random.choice(["app/", "services/billing/v2/", "src/", "latest/ui/"]).unwrap();
    for files in case.versions() {
        *files = std::mem::take(files).into_iter().map(|(path, text)| (format!("{folder}{path}"), text)).collect();
    }
    folder
}

/// Another project that has a function named like the case's symbol. One side adds files to it, and so becomes the
/// larger side, which is read differently.
fn add_unrelated_files(case: &mut Case, _random: &mut Rng) -> &'static str {
    let is_name = |symbol: &&str| symbol.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_');
    // A twin is by definition a name that stands nowhere else.
    let symbol = case.label.symbol.as_deref().filter(is_name).filter(|_| case.label.kind != "twin");
    let mut project = unrelated_sources("lib", symbol.unwrap_or("unrelated"));
    project.insert("unrelated/Cargo.toml".into(), "[package]\nname = \"unrelated\"\n[lib]\npath = \"lib.rs\"\n".into());
    case.versions().for_each(|files| files.extend(project.clone()));
    let (_, files) = &mut case.branches[2];
    files.extend((0..5).map(|number| format!("added{number}")).flat_map(|name| unrelated_sources(&name, &name)));
    ""
}

/// When both sides alter declarations, the code to check is chosen in another way.
fn rename_unrelated_function(case: &mut Case, random: &mut Rng) -> &'static str {
    add_unrelated_files(case, random);
    case.versions().for_each(|files| files.extend(unrelated_sources("renamed", "before")));
    case.branches[2].1.extend(unrelated_sources("renamed", "after"));
    ""
}

fn unrelated_sources(stem: &str, function: &str) -> Files {
    let sources = [
        ("py", "def NAME(a, b, c):\n    return NAME(a, b, c)\n"),
        ("rs", "pub fn NAME(a: u8, b: u8, c: u8) {\n    NAME(a, b, c)\n}\n"),
        ("ts", "export function NAME(a: 1, b: 2, c: 3): void {\n  NAME(a, b, c);\n}\n"),
        ("go", "package unrelated\n\nfunc NAME(a, b, c int) {\n\tNAME(a, b, c)\n}\n"),
    ];
    sources.map(|(ending, text)| (format!("unrelated/{stem}.{ending}"), text.replace("NAME", function))).into()
}
