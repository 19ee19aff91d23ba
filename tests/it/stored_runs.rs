//! Runs that a released version stored can be opened and finished. `fixtures/stored-runs/` explains the files.

use std::fs;

use regex::{Captures, Regex};

use crate::runs::Report;
use crate::sandbox::{Ran, Sandbox};

/// The repository as the release left it, and the run's status, which exits with `code`.
fn unpack(name: &str, code: i32) -> (Sandbox, Report) {
    let repo = Sandbox::empty();
    repo.git(&["init", "-q"]);
    let stored = repo.read(format!("{}/fixtures/stored-runs/0.1.0/{name}.txt", env!("CARGO_MANIFEST_DIR")));
    let stored = stored.replace("<root>", repo.root.to_str().unwrap());
    let key = |found: &Captures| repo.sh(&format!("printf %s '{}' | git hash-object --stdin | cut -c-16", &found[1]));
    let stored = Regex::new("<key (.*?)>").unwrap().replace_all(&stored, key);
    for entry in stored["== ".len()..stored.len() - 1].split("\n== ") {
        let (header, content) = entry.split_once('\n').unwrap();
        match header.split_once(' ') {
            Some(("text", path)) => repo.write(path, content),
            Some(("hex", path)) => {
                let byte = |at| u8::from_str_radix(&content[at..at + 2], 16).unwrap();
                repo.write(path, (0..content.len()).step_by(2).map(byte).collect::<Vec<_>>());
            }
            Some(("link", path)) => {
                fs::create_dir_all(repo.repo.join(path).parent().unwrap()).unwrap();
                std::os::unix::fs::symlink(content, path).unwrap();
            }
            _ => {
                repo.write("../home/history", content);
                repo.sh("git fast-import --quiet < ~/history; git reset -q --hard");
            }
        }
    }
    repo.sh("git teams trace; git teams stats");
    let status = repo.report(&["status"], code);
    (repo, status)
}

/// The checkout has these lines in its text files, and `clean` leaves no worktree and no branch but `main`.
#[track_caller]
fn assert_finished(repo: &Sandbox, lines: &str) {
    assert_eq!(repo.sh("git status --porcelain; cat *.txt").replace('\n', " "), lines);
    let history = repo.git(&["log", "--patch", "main"]);
    assert!(!history.contains("from-setup") && !history.contains("planted-secret"), "{history}");
    repo.sh("git teams clean; git fsck --strict");
    assert_eq!(repo.sh("git branch --format='%(refname:short)'; ls .."), "main\nhome\nrepo");
}

#[test]
fn a_landed_run_is_reported_and_can_be_undone() {
    let (repo, status) = unpack("landed", 0);
    assert_eq!((status.merged(), &status["landed"]), (vec!["one", "two"], &true.into()));
    assert_finished(&repo, "one two");
    repo.teams(&["undo"]).exits(0);
    assert_eq!(repo.sh("git status --porcelain; cat *.txt"), "a\nb");
    assert_eq!(repo.git(&["show", &format!("{}:b.txt", status.branch("two"))]), "two");
}

#[test]
fn a_waiting_result_lands() {
    for command in ["land", "collect"] {
        let (repo, status) = unpack("waiting", 0);
        assert_eq!(status["landed"], false);
        assert_eq!(repo.report(&[command], 0).merged(), ["one", "two"]);
        assert_finished(&repo, "one two");
    }
}

#[test]
fn a_held_member_is_retried() {
    let (repo, status) = unpack("held", 1);
    assert_eq!((status.merged(), status.held()), (vec!["one"], vec!["two"]));
    repo.sh("git teams retry two; git teams collect");
    assert_finished(&repo, "one two b");
}

#[test]
fn a_held_member_is_resolved() {
    let (repo, _) = unpack("held", 1);
    repo.teams(&["resolve", "two"]).exits(0);
    let worktree = repo.status_until(|status| status.pending() == ["two"]).worktree("two");
    assert!(repo.read(worktree.join("a.txt")).contains("<<<<<<<"));
    repo.write(worktree.join("a.txt"), "both\n");
    repo.sh("git teams done two; git teams collect");
    assert_finished(&repo, "both b");
}

#[test]
fn a_failed_member_is_retried() {
    let (repo, status) = unpack("failed", 1);
    assert_eq!((status.merged(), status.failed()), (vec!["one"], vec!["two"]));
    repo.sh("git teams retry two; git teams collect");
    assert_finished(&repo, "one two");
}

#[test]
fn a_manual_member_goes_on_in_its_open_worktree() {
    let (repo, status) = unpack("manual", 3);
    let (worktree, own_commit) = (status.worktree("me"), repo.tip(&status.branch("me")));
    repo.write(worktree.join("b.txt"), "later\n");
    Ran::of(repo.command("git").args(["teams", "done"]).current_dir(worktree)).exits(0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["me"]);
    assert!(repo.is_ancestor(&own_commit, "main"));
    assert_finished(&repo, "committed later uncommitted");
}
