//! A conflict in a side's text hides nothing else about that side.

use super::{replaying, with_branches};
use crate::sandbox::Sandbox;

const LIBRARY: &str = "LIMIT = 1\n\n\ndef first(): ...\n\n\ndef total(): ...\n";
const CALLER: (&str, &str) = ("web.py", "import lib\n\nlib.total()\n");

fn conflicting_in_the_news() -> Sandbox {
    let rename = [("lib.py", &*LIBRARY.replace("total", "grand")), ("NEWS", "renamed\n")];
    with_branches(&[("lib.py", LIBRARY), ("NEWS", "")], &[("rename", &rename), ("web", &[CALLER, ("NEWS", "web\n")])])
}

#[test]
fn check_reports_the_conflict_and_the_broken_use() {
    let report = conflicting_in_the_news().report(&["check", "rename", "web"], 1);
    assert_eq!(report.faults(), ["overlap rename+web", "dangling rename+web"]);
    assert!(report["tree"].is_null());
}

#[test]
fn collect_reports_both() {
    let report = conflicting_in_the_news().run(&replaying(&["rename", "web"]), &[], 1);
    assert_eq!(report.faults(), ["overlap rename+web", "dangling rename+web"]);
    assert_eq!(report.held(), ["web"]);
}

#[test]
fn the_rest_of_the_conflicting_file_is_checked() {
    let rename = LIBRARY.replace("= 1", "= 2").replace("first", "head");
    let web = LIBRARY.replace("= 1", "= 3") + "\n\nfirst()\n";
    let repo =
        with_branches(&[("lib.py", LIBRARY)], &[("rename", &[("lib.py", &rename)]), ("web", &[("lib.py", &web)])]);
    assert_eq!(repo.report(&["check", "rename", "web"], 1).faults(), ["overlap rename+web", "dangling rename+web"]);
}

#[test]
fn a_fault_that_depends_on_how_the_conflict_is_resolved_is_not_reported() {
    let (one, other) = (LIBRARY.replace("total", "grand"), LIBRARY.replace("total", "whole"));
    let web = [("lib.py", &*other), ("web.py", "import lib\n\nlib.whole()\n")];
    let repo = with_branches(&[("lib.py", LIBRARY)], &[("rename", &[("lib.py", &one)]), ("web", &web)]);
    assert_eq!(repo.report(&["check", "rename", "web"], 1).faults(), ["overlap rename+web"]);
}

#[test]
fn data_files_and_migrations_are_checked_too() {
    let base = [("NEWS", ""), ("app.toml", "a = 1\nb = 2\nc = 3\n")];
    let one = [("NEWS", "one\n"), ("app.toml", "port = 1\na = 1\nb = 2\nc = 3\n"), ("db/V2__one.sql", "one\n")];
    let two = [("NEWS", "two\n"), ("app.toml", "a = 1\nb = 2\nc = 3\nport = 2\n"), ("db/V2__two.sql", "two\n")];
    let report = with_branches(&base, &[("one", &one), ("two", &two)]).report(&["check", "one", "two"], 1);
    assert_eq!(report.faults(), ["overlap one+two", "redefinition one+two", "redefinition one+two"]);
}
