//! `tree` findings.

use super::with_numbered;

#[test]
fn each_disagreement_says_what_both_sides_did() {
    for (one, other, file, message) in [
        ("git rm -q f", "echo x >> f", "f", "a deleted f, but b edited f"),
        ("echo x >> f", "git rm -q f", "f", "a edited f, but b deleted f"),
        ("git mv f g", "git mv f h", "f", "a renamed f to g, but b renamed f to h"),
        ("git mv f g", "git rm -q f", "f", "a renamed f to g, but b deleted f"),
        ("git rm -q f", "git mv f g", "f", "a deleted f, but b renamed f to g"),
        ("mkdir n; touch n/in", "touch n", "n", "a added the folder n, but b added the file n"),
        ("touch n", "mkdir n; touch n/in", "n", "a added the file n, but b added the folder n"),
        ("git mv d e", "touch d/new", "d/new", "a moved the folder d, but b added the file d/new"),
        ("touch d/new", "git mv d e", "d/new", "a added the file d/new, but b moved the folder d"),
        ("rm f; ln -s d f", "echo x >> f", "f", "a turned f into a symlink, but b edited f"),
    ] {
        let repo = with_numbered(&["f", "d/x", "d/y", "other"]);
        repo.fork("bystander", "main", "echo x >> other");
        repo.fork("a", "main", one);
        repo.fork("b", "main", other);
        let checked = repo.check(&["a", "bystander", "b"], 1);
        assert_eq!((checked.findings(), checked.message(0)), (vec![format!("tree {file} a+b")], message));
    }
}

#[test]
fn an_edit_that_a_rename_carries_along_is_not_blamed() {
    let repo = with_numbered(&["f"]);
    repo.fork("edit", "main", "echo x >> f");
    repo.fork("a", "main", "git mv f g");
    repo.fork("b", "main", "git mv f h");
    assert_eq!(repo.check(&["edit", "a", "b"], 1).findings()[0], "tree f a+b");
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_differ_only_in_case_collide_unless_one_side_has_both() {
    let repo = with_numbered(&["src/old", "src/OLD"]);
    repo.fork("a", "main", "touch src/Été; mkdir Docs; touch Docs/a");
    repo.fork("b", "main", "touch src/été; mkdir docs; touch docs/b");
    repo.fork("both", "main", "touch src/x src/X");
    let checked = repo.check(&["a", "b", "both"], 1);
    assert_eq!(checked.findings(), ["tree docs a+b", "tree src/été a+b"]);
    assert!(checked.0["tree"].is_string());
}
