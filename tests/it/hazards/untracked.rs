//! Ignored files that are work, and unignored ones that are not.

use serde_json::{Value, json};

use super::{EDIT, assert_says, findings, landed, one, project, run};

fn scoped(line: &str, scope: Value) -> Value {
    let mut plan = one(line);
    plan["members"][0]["scope"] = scope;
    plan
}

#[test]
fn an_ignored_file_is_work_if_the_scope_names_it() {
    let line = format!("{EDIT}; mkdir -p lib/build/__pycache__; touch lib/build/x.sh lib/build/__pycache__/x");
    for (named, expected) in [
        ("lib/build/x.sh", "M a.txt\nA lib/build/x.sh"),
        ("lib/build", "M a.txt\nA lib/build/x.sh"),
        ("lib/build/*.sh", "M a.txt\nA lib/build/x.sh"),
        ("lib", "M a.txt"),
        ("**/*.sh", "M a.txt"),
    ] {
        let repo = project();
        run(&repo, &scoped(&line, json!(["a.txt", named]))).exits(0);
        assert_eq!(landed(&repo), expected, "{named}");
    }
}

#[test]
fn a_file_that_was_moved_to_an_ignored_path_is_no_plain_deletion() {
    let repo = project();
    run(&repo, &one("mkdir build; mv b.txt build/")).exits(0);
    assert_eq!(landed(&repo), "D b.txt\nA build/b.txt");

    for line in ["cp long.txt build/; rm long.txt", "mv long.txt build/; sed -i s/one/1/ build/long.txt"] {
        let repo = project();
        repo.commit(&[("long.txt", "one\ntwo\nthree\nfour\nfive\nsix\n")]);
        let report = run(&repo, &one(&format!("mkdir build; {line}"))).exits(1).json();
        assert_eq!(findings(&report)[0], "stray build/long.txt", "{line}");
    }
}

#[test]
fn a_deletion_beside_build_output_is_plain() {
    let repo = project();
    run(&repo, &one("rm b.txt; mkdir build; echo other > build/b.txt")).exits(0);
    assert_eq!(landed(&repo), "D b.txt");
    repo.commit(&[("lib/long.txt", "one\ntwo\nthree\nfour\nfive\nsix\n")]);
    run(&repo, &one("git mv lib src; echo seven >> src/long.txt; cp -r src build")).exits(0);
}

#[test]
fn shared_excludes_count_as_at_fan_out() {
    let repo = project();
    repo.write("../home/.config/git/ignore", "*.mine\n");
    let line =
        "touch x.mine new.txt; : > $HOME/.config/git/ignore; echo new.txt >> $(git rev-parse --git-path info/exclude)";
    run(&repo, &one(line)).exits(0);
    assert_eq!(landed(&repo), "A new.txt");
}

const LITTER: &str = "mkdir -p node_modules/x tests/fixtures tests/__pycache__; touch .env.local a.txt.orig node_modules/x/i.js \
    .aider.chat.history.md tests/fixtures/a.orig tests/__pycache__/t.pyc";

#[test]
fn litter_stays_out_unless_it_is_a_fixture_or_staged_by_name() {
    for (staging, named) in [
        ("true", ""),
        ("git add *", ""),
        ("git add tests/fixtures/a.orig; git add -A", ""),
        ("git add -A; git commit -qm all", ""),
        ("git add a.txt.orig; git add .", "A a.txt.orig\n"),
    ] {
        let repo = project();
        assert_says(&run(&repo, &one(&format!("{LITTER}; {staging}"))).exits(0), "left litter");
        assert_eq!(landed(&repo), format!("{named}A tests/fixtures/a.orig"), "{staging}");
        assert!(!repo.git(&["log", "--name-only", "-m", "main"]).contains("node_modules"));
    }
}

#[test]
fn a_stray_that_was_taken_back_is_in_no_commit() {
    let repo = project();
    run(&repo, &one("ln -s /etc/passwd new; git add new; git commit -qm link; rm new; echo x > new")).exits(0);
    assert!(!repo.git(&["log", "-p", "-m", "main"]).contains("passwd"));
}

#[test]
fn the_files_and_commits_of_a_nested_repository_are_kept_as_long_as_its_attempt() {
    let repo = project();
    run(&repo, &one("git init -q dep; cd dep; echo x > x; git add x; git commit -qm precious")).exits(1);
    let pins = || repo.git(&["for-each-ref", "refs/git-teams/nested"]).lines().count();
    repo.teams(&["clean"]).exits(0);
    assert_eq!(pins(), 1);
    let restore = "git gc -q --prune=now; git show $(git for-each-ref --format='%(refname)' refs/git-teams/nested)^:history.bundle > ../b
        git clone -q ../b ../saved; git -C ../saved log --format=%s";
    assert_eq!(repo.sh(restore), "precious");
    repo.teams(&["clean", "--force"]).exits(0);
    assert_eq!(pins(), 0);
}
