//! The steps that `check` prints under a finding work as typed.

use super::with_branches;
use crate::sandbox::Sandbox;

const LIBRARY: (&str, &str) = ("lib.py", "def total(): ...\n");
const RENAMED: (&str, &str) = ("lib.py", "def grand(): ...\n");
const CALLER: &str = "import lib\n\nlib.total()\n";

/// The help lines that hold a command.
fn steps(repo: &Sandbox, branches: &[&str]) -> Vec<String> {
    let shown = repo.teams(&[&["check"], branches].concat()).exits(1).stdout;
    let help = shown.lines().filter_map(|line| line.split_once("= help: "));
    help.map(|(_, step)| step.to_owned()).filter(|step| step.contains('`')).collect()
}

fn command(step: &str) -> &str {
    step.split('`').nth(1).unwrap()
}

fn two_callers() -> Sandbox {
    with_branches(
        &[LIBRARY],
        &[("rename", &[RENAMED]), ("web", &[("web.py", CALLER)]), ("it's", &[("cli.py", CALLER)])],
    )
}

#[test]
fn each_later_side_is_told_to_mend_its_own_use() {
    let (repo, order) = (two_callers(), ["rename", "web", "it's"]);
    let steps = steps(&repo, &order);
    assert_eq!(
        steps,
        ["on it's, run `git merge rename` and mend cli.py", "on web, run `git merge rename` and mend web.py"]
    );
    for (step, (branch, file)) in steps.iter().zip([("it's", "cli.py"), ("web", "web.py")]) {
        repo.git(&["checkout", "-q", branch]);
        repo.sh(&format!("{}; sed -i s/total/grand/ {file}; git commit -qam mend", command(step)));
    }
    repo.teams(&[&["check"], &order[..]].concat()).exits(0);
}

#[test]
fn a_side_that_comes_after_several_gets_one_step_that_merges_them_in_turn() {
    let (repo, order) = (two_callers(), ["web", "it's", "rename"]);
    let steps = steps(&repo, &order);
    assert_eq!(steps, [r#"on rename, run `git merge "it's" && git merge web` and mend cli.py and web.py"#]);
    repo.sh(&format!(
        "git checkout -q rename; {}; sed -i s/total/grand/ *.py; git commit -qam mend",
        command(&steps[0])
    ));
    repo.teams(&[&["check"], &order[..]].concat()).exits(0);
}

#[test]
fn a_revision_that_depends_on_the_checkout_is_given_by_its_id() {
    let repo = two_callers();
    repo.git(&["checkout", "-q", "rename"]);
    let steps = steps(&repo, &["HEAD", "web"]);
    assert_eq!(repo.sh(&format!("git checkout -q web; {} >&2; cat lib.py", command(&steps[0]))), RENAMED.1.trim_end());
}

#[test]
fn work_that_is_on_no_branch_and_in_no_commit_can_be_merged_too() {
    let repo = Sandbox::with_files(&[LIBRARY]);
    repo.sh("git worktree add -q --detach '../a one'; git worktree add -qb web ../two");
    repo.write("../a one/lib.py", RENAMED.1);
    repo.write("../two/web.py", CALLER);
    let steps = steps(&repo, &[]);
    assert!(steps[0].starts_with("commit the edits in a one and web; then on web, run "), "{steps:?}");
    let commit = "for tree in '../a one' ../two; do cd \"$tree\"; git add -A; git commit -qm work; done";
    assert_eq!(repo.sh(&format!("{commit}; {} >&2; cat lib.py", command(&steps[0]))), RENAMED.1.trim_end());
}
