//! `check --union`.

use crate::sandbox::Sandbox;

/// In `text`, `@` marks where each side inserts its own part.
fn inserting(file: &str, text: &str, parts: &[&str]) -> Sandbox {
    let repo = Sandbox::with_files(&[(file, &text.replace('@', ""))]);
    for (name, part) in ["a", "b", "c"].into_iter().zip(parts) {
        repo.write("../next", text.replace('@', part));
        repo.fork(name, "main", &format!("cp ../next {file}"));
    }
    repo
}

#[track_caller]
fn assert_keeps_both(file: &str, text: &str, parts: [&str; 2]) {
    let repo = inserting(file, text, &parts);
    assert!(repo.check(&["a", "b"], 1).message(0).contains("--union"), "{text}{parts:?}");
    let checked = repo.check(&["--union", "a", "b"], 0);
    assert!(checked.findings().contains(&format!("same-file {file} a+b")));
    let merged = repo.git(&["show", &format!("{}:{file}", checked.tree())]);
    assert_eq!(merged, text.replace('@', &parts.concat()).trim_end());
}

#[test]
fn python_imports_functions_and_methods_are_kept_in_order() {
    assert_keeps_both("m.py", "import os\n@\nos.sep\n", ["import sys\n", "from re import compile\n"]);
    assert_keeps_both("m.py", "x = 1\n@", ["\n\ndef a():\n    return x\n", "\n\nclass B:\n    pass\n"]);
    assert_keeps_both(
        "m.py",
        "class A:\n    x = 1\n@",
        ["\n    def a(self):\n        pass\n", "\n    def b(self):\n        pass\n"],
    );
    assert_keeps_both("m.py", "x = 1\r\n@", ["def a():\r\n    pass\r\n", "def b():\r\n    pass\r\n"]);
}

#[test]
fn rust_items_stay_whole_where_they_begin_or_end_alike() {
    assert_keeps_both("lib.rs", "use std::fs;\n@\nfn f() {}\n", ["use std::io;\n", "use std::fmt;\n"]);
    let tests = ["#[test]\nfn a() {\n    f();\n}\n\n", "#[test]\nfn b() {\n    f();\n}\n\n"];
    assert_keeps_both("lib.rs", "fn f() {}\n\n@#[test]\nfn z() {\n    f();\n}\n", tests);
    assert_keeps_both("lib.rs", "struct S;\nimpl S {\n@}\n", ["    /// A.\n    fn a() {}\n", "    fn b() {}\n"]);
}

#[test]
fn typescript_and_go_are_united_too() {
    assert_keeps_both("m.ts", "import a from 'a';\n@\na();\n", ["import b from 'b';\n", "import { c } from 'c';\n"]);
    assert_keeps_both("m.js", "let x;\n@", ["export function a() {}\n", "export const b = () => {};\n"]);
    assert_keeps_both("m.go", "package m\n\nimport (\n\t\"fmt\"\n@)\n", ["\t\"io\"\n", "\t\"os\"\n"]);
    assert_keeps_both("m.go", "package m\n@", ["\nfunc A() {\n}\n", "\ntype B struct {\n}\n"]);
}

#[test]
fn an_import_that_both_added_is_kept_once() {
    let repo = inserting("m.py", "import os\n@\nos.sep\n", &["import re\nimport sys\n", "import re\nimport time\n"]);
    let tree = repo.check(&["--union", "a", "b"], 0).tree().to_owned();
    assert_eq!(repo.git(&["show", &format!("{tree}:m.py")]), "import os\nimport re\nimport sys\nimport time\n\nos.sep");
}

#[test]
fn a_third_side_and_a_missing_last_newline_are_no_obstacle() {
    let repo = inserting("m.py", "x = 1@", &["\ndef a(): pass", "\ndef b(): pass", "\ndef c(): pass"]);
    let tree = repo.check(&["--union", "c", "a", "b"], 0).tree().to_owned();
    assert_eq!(repo.git(&["show", &format!("{tree}:m.py")]), "x = 1\ndef c(): pass\ndef a(): pass\ndef b(): pass");
}

#[test]
fn anything_else_stays_an_overlap() {
    for (file, text, parts) in [
        ("m.py", "x = 1\n@", ["def a():\n    return 1\n", "def a():\n    return 2\n"]),
        ("m.py", "x = 1\n@", ["def a():\n    pass\n", "print(x)\n"]),
        ("m.py", "def f(x):\n    x += 1\n@    return x\n", ["    y = 1\n", "    z = 2\n"]),
        ("m.py", "import os@\n", [", re", ", sys"]),
        ("lib.rs", "fn f() {\n@}\n", ["    let a = 1;\n", "    let b = 2;\n"]),
        ("notes.txt", "x\n@", ["import a\n", "import b\n"]),
    ] {
        let repo = inserting(file, text, &parts);
        assert_eq!(repo.check(&["--union", "a", "b"], 1).findings(), [format!("overlap {file} a+b")], "{parts:?}");
        assert!(!repo.check(&["a", "b"], 1).message(0).contains("--union"));
    }
}

#[test]
fn the_result_is_checked_like_any_other() {
    let repo = Sandbox::with_files(&[("m.py", "def old():\n    pass\n\n\nx = 1\n")]);
    repo.fork("a", "main", r"sed -i s/old/new/ m.py; printf 'def a():\n    pass\n' >> m.py");
    repo.fork("b", "main", r"printf 'def b():\n    old()\n' >> m.py");
    assert_eq!(repo.check(&["--union", "a", "b"], 1).findings()[0], "dangling m.py a+b");
}
