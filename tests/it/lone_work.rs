//! The changes under fixtures/lone-work, each as the work of a team of one. Its README gives the format.

use crate::sandbox::Sandbox;

#[test]
fn python() {
    run_all(include_str!("../../fixtures/lone-work/python.txt"));
}

#[test]
fn rust() {
    run_all(include_str!("../../fixtures/lone-work/rust.txt"));
}

#[test]
fn typescript() {
    run_all(include_str!("../../fixtures/lone-work/typescript.txt"));
}

#[test]
fn go() {
    run_all(include_str!("../../fixtures/lone-work/go.txt"));
}

fn run_all(changes: &str) {
    let changes: Vec<_> = changes.split("=== ").skip(1).collect();
    assert!(!changes.is_empty());
    let failures: Vec<_> = changes.into_iter().filter_map(|change| run(change).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn run(change: &str) -> Result<(), String> {
    let (title, files) = change.split_once('\n').unwrap();
    let repo = Sandbox::with_files(&[("README", "")]);
    write_version(&repo, files, '+');
    let after = repo.git(&["rev-parse", "HEAD"]);
    write_version(&repo, files, '-');
    repo.write("../plan.yaml", format!("members: [{{name: a, run: git read-tree --reset -u {after}}}]"));
    let ran = repo.teams(&["run", "../plan.yaml", "--json"]);
    let report = ran.json();
    let errors = report["conflicts"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    let messages: Vec<_> = errors.map(|found| found["message"].as_str().unwrap()).collect();
    let is_right = match title.split_once(": held for ") {
        Some((_, name)) => ran.code == Some(1) && messages.iter().any(|message| message.contains(name)),
        None => ran.code == Some(0) && messages.is_empty(),
    };
    if is_right { Ok(()) } else { Err(format!("{title}: exit {:?}, {messages:?}", ran.code)) }
}

/// Commits the files with the lines that have this mark or none. One without any such line is left out.
fn write_version(repo: &Sandbox, files: &str, mark: char) {
    repo.git(&["rm", "-qr", "--ignore-unmatch", "."]);
    for file in files.split("--- ").skip(1) {
        let (path, lines) = file.trim_end().split_once('\n').unwrap();
        let kept = lines.lines().filter_map(|line| line.strip_prefix([mark, ' ']).or(line.is_empty().then_some("")));
        let text: String = kept.flat_map(|line| [line, "\n"]).collect();
        if !text.trim().is_empty() {
            repo.write(path, text);
        }
    }
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "-qm", "version", "--allow-empty"]);
}
