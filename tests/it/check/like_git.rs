//! The merge gives git's verdict and git's tree.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use super::with_numbered;
use crate::sandbox::{Ran, Sandbox};

const RANDOM_MERGES: u64 = 120;

/// Each path's mode and lines.
type Files = BTreeMap<String, (&'static str, Vec<String>)>;

#[track_caller]
fn assert_agrees(repo: &Sandbox, ours: &str, theirs: &str) -> bool {
    let by_git = Ran::of(repo.command("git").args(["merge-tree", ours, theirs]));
    let expected = by_git.stdout.lines().next().filter(|_| by_git.code == Some(0));
    let checked = repo.teams(&["check", "--json", "--base", ours, theirs]);
    assert_eq!(checked.json()["tree"].as_str(), expected, "{ours} {theirs}\n{}\n{}", by_git.stdout, checked.stdout);
    expected.is_some()
}

fn random_path(rng: &mut Rng) -> String {
    (0..rng.usize(1..=3)).map(|_| rng.char('a'..='c')).join("/")
}

/// Adds the file unless a file or a folder is in its way.
fn put(files: &mut Files, path: String, file: (&'static str, Vec<String>)) {
    let holds = |outer: &str, inner: &str| inner.starts_with(&format!("{outer}/"));
    if !files.keys().any(|other| holds(other, &path) || holds(&path, other)) {
        files.insert(path, file);
    }
}

fn add(files: &mut Files, rng: &mut Rng) {
    put(files, random_path(rng), ("100644", (0..12).map(|_| format!("line {}", rng.u32(..))).collect()));
}

fn edit(files: &mut Files, rng: &mut Rng) {
    let Some(path) = rng.choice(files.keys().cloned()) else { return };
    match rng.u8(..10) {
        0 => add(files, rng),
        1 => _ = files.remove(&path),
        2 => _ = files.remove(&path).map(|file| put(files, random_path(rng), file)),
        3 => {
            let (from, to) = (format!("{}/", random_path(rng)), random_path(rng));
            for (path, file) in files.extract_if(.., |path, _| path.starts_with(&from)).collect_vec() {
                put(files, format!("{to}/{}", &path[from.len()..]), file);
            }
        }
        4 => files.get_mut(&path).unwrap().0 = rng.choice(["100755", "120000"]).unwrap(),
        _ => files.get_mut(&path).unwrap().1[rng.usize(..12)] = format!("edit {}", rng.u8(..2)),
    }
}

/// A commit in the form that `git fast-import` reads.
fn import(branch: &str, parent: Option<&str>, files: &Files) -> String {
    let from = parent.map_or(String::new(), |parent| format!("from refs/heads/{parent}\n"));
    let file = |(path, (mode, lines)): (_, &(_, Vec<String>))| {
        format!("M {mode} inline {path}\ndata <<END\n{}\nEND\n", lines.join("\n"))
    };
    let header =
        format!("commit refs/heads/{branch}\ncommitter T <t@example.com> 0 +0000\ndata <<END\n{branch}\nEND\n");
    format!("{header}{from}deleteall\n{}", files.iter().map(file).join(""))
}

#[test]
fn random_edits_renames_and_moved_folders_merge_alike() {
    let repo = with_numbered(&["f"]);
    let mut stream = String::new();
    for seed in 0..RANDOM_MERGES {
        let rng = &mut Rng::with_seed(seed);
        let mut base = Files::new();
        (0..10).for_each(|_| add(&mut base, rng));
        stream += &import(&format!("base{seed}"), None, &base);
        for side in ["a", "b"] {
            let mut files = base.clone();
            (0..rng.u8(1..=4)).for_each(|_| edit(&mut files, rng));
            stream += &import(&format!("{side}{seed}"), Some(&format!("base{seed}")), &files);
        }
    }
    repo.write("../stream", stream);
    repo.sh("git fast-import --quiet < ../stream");
    let verdicts =
        (0..RANDOM_MERGES).map(|seed| assert_agrees(&repo, &format!("a{seed}"), &format!("b{seed}"))).counts();
    assert!(verdicts[&true] > 20 && verdicts[&false] > 20, "{verdicts:?}");
}

#[test]
fn criss_cross_bases_are_merged_first() {
    let repo = with_numbered(&["f"]);
    repo.fork("a", "main", "sed -i '5s/$/ a/' f");
    repo.fork("b", "main", "sed -i '15s/$/ b/' f");
    repo.fork("ab", "a", "git merge -q b; sed -i '5s/$/ again/' f");
    repo.fork("ba", "b", "git merge -q a; sed -i '15s/$/ again/' f");
    assert!(assert_agrees(&repo, "ab", "ba"));
}

#[test]
fn attributes_come_from_the_target_and_not_from_what_is_checked_out() {
    let repo = with_numbered(&["sub/log", "sub/pinned"]);
    repo.fork("target", "main", r"printf 'log merge=union\npinned merge=keep\n' > sub/.gitattributes");
    repo.fork("a", "target", "echo a | tee -a sub/log sub/pinned");
    repo.fork("b", "target", "echo b | tee -a sub/log sub/pinned");
    assert_eq!(repo.check(&["--base", "a", "b"], 1).findings(), ["overlap sub/pinned a+b"]);
    let with_driver = ["-c", "merge.keep.driver=true", "teams", "check", "--json", "--base", "a", "b"];
    let tree = Ran::of(repo.command("git").args(with_driver)).exits(0).json()["tree"].clone();
    assert_eq!(tree, repo.sh("git checkout -q a; git -c merge.keep.driver=true merge-tree a b"));
}

#[test]
fn a_bare_repository_reads_attributes_only_from_attr_tree() {
    let repo = with_numbered(&["log"]);
    repo.commit(&[(".gitattributes", "log merge=union\n")]);
    repo.fork("a", "main", "echo a >> log");
    repo.fork("b", "main", "echo b >> log");
    repo.sh("git config core.bare true");
    repo.check(&["a", "b"], 1);
    repo.sh("git config attr.tree main");
    repo.check(&["a", "b"], 0);
}

#[test]
fn renormalizing_runs_the_clean_filter() {
    let repo = with_numbered(&["f"]);
    repo.sh("git config merge.renormalize true; git config filter.upper.clean 'tr a-z A-Z'");
    repo.fork("a", "main", "echo 'f filter=upper' > .gitattributes; git add --renormalize f");
    repo.fork("b", "main", "sed -i '5s/$/ b/' f");
    let checked = repo.check(&["--base", "a", "b"], 0);
    assert_eq!(checked.tree(), repo.sh("git checkout -qf a; git merge -q b >&2; git rev-parse HEAD^{tree}"));
}

#[test]
fn a_submodule_moves_to_the_later_of_two_commits() {
    let repo = with_numbered(&["f"]);
    repo.sh("git init -q lib; for n in 1 2 3; do git -C lib commit -q --allow-empty -m $n; git -C lib tag t$n; done");
    for (branch, tag) in [("main", "t1"), ("a", "t2"), ("b", "t3")] {
        repo.fork(branch, "main", &format!("git -C lib checkout -q {tag}"));
    }
    assert!(assert_agrees(&repo, "a", "b"));
    repo.sh("rm -rf lib");
    assert_eq!(repo.check(&["a", "b"], 1).findings(), ["tree lib a+b"]);
}
