//! Where findings in data files and migrations point. `fixtures/cases` has the verdicts.

use crate::sandbox::Sandbox;

const SETTINGS: &str = "a: 1\nb: 2\nc: 3\nd: 4\ne: 5\nf: 6\n";

#[test]
fn a_repeated_key_is_shown_in_each_authors_version() {
    let repo = Sandbox::with_files(&[("s.yml", SETTINGS)]);
    repo.fork("a", "main", "echo 'key: a' >> s.yml");
    repo.fork("bystander", "main", "sed -i '3s/3/three/' s.yml");
    repo.fork("b", "main", "sed -i '1i key: b' s.yml");
    let checked = repo.check(&["a", "bystander", "b"], 1);
    assert_eq!(checked.findings()[0], "redefinition s.yml a+b");
    assert_eq!(checked.places(0), ["a s.yml:7-7", "b s.yml:1-1"]);
}

#[test]
fn a_key_is_followed_into_a_renamed_file() {
    let repo = Sandbox::with_files(&[("s.yml", SETTINGS)]);
    repo.fork("a", "main", "echo 'key: a' >> s.yml");
    repo.fork("b", "main", "git mv s.yml t.yml; sed -i '1i key: b' t.yml");
    assert_eq!(repo.check(&["a", "b"], 1).places(0), ["a s.yml:7-7", "b t.yml:1-1"]);
}

#[test]
fn only_the_sides_that_break_the_syntax_are_named() {
    let repo = Sandbox::with_files(&[("s.yml", &SETTINGS.replace("a: 1", "a: &one 1"))]);
    repo.fork("a", "main", "sed -i 's/&one //' s.yml");
    repo.fork("bystander", "main", "sed -i '3s/3/three/' s.yml");
    repo.fork("b", "main", "echo 'g: *one' >> s.yml");
    let checked = repo.check(&["a", "bystander", "b"], 1);
    assert_eq!(checked.findings()[0], "syntax s.yml a+b");
    assert_eq!(checked.places(0), ["a s.yml:1-1", "b s.yml:7-7"]);
}

#[test]
fn a_fault_that_one_side_has_alone_is_no_conflict() {
    let repo = Sandbox::with_files(&[("s.yml", SETTINGS), ("notes.md", SETTINGS)]);
    repo.fork("a", "main", "echo 'a: again' >> s.yml; echo '>>>>>>> theirs' >> notes.md; touch V1__a.sql V1__b.sql");
    repo.fork("b", "main", "sed -i '1i z: 0' s.yml notes.md");
    assert_eq!(repo.check(&["a", "b"], 0).findings(), ["same-file notes.md a+b", "same-file s.yml a+b"]);
}

#[test]
fn a_django_merge_migration_settles_a_shared_number() {
    let repo = Sandbox::with_files(&[("app/migrations/0001_initial.py", "")]);
    repo.fork("a", "main", "touch app/migrations/0002_a.py");
    repo.fork("b", "main", "touch app/migrations/0002_b.py");
    repo.fork(
        "c",
        "main",
        r#"echo 'dependencies = [("app", "0002_a"), ("app", "0002_b")]' > app/migrations/0003_merge.py"#,
    );
    assert_eq!(repo.check(&["a", "b"], 1).findings(), ["redefinition app/migrations/0002_b.py a+b"]);
    assert!(repo.check(&["a", "b", "c"], 0).findings().is_empty());
}

#[test]
fn the_report_says_which_files_got_only_the_line_check() {
    let repo = Sandbox::with_files(&[("untouched.c", "")]);
    repo.fork("a", "main", "touch main.c s.yml");
    assert_eq!(repo.check(&["a"], 0).0["line_checked"], serde_json::json!(["main.c"]));
}
