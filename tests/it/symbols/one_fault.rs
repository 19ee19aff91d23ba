//! One fault is one finding, however many members it touches.

use super::{replaying, with_branches};
use crate::runs::text;
use crate::sandbox::Sandbox;

const TEAM: [&str; 4] = ["rename", "web", "cli", "jobs"];
const OLD: &str = "import lib\n\nlib.total()\n";
const NEW: &str = "import lib\n\nlib.grand()\n";
const RENAME: (&str, &[(&str, &str)]) = ("rename", &[("lib.py", "def grand(): ...\n")]);
const LIBRARY: (&str, &str) = ("lib.py", "def total(): ...\n");

/// One side renames a function, and three add calls of its old name.
fn new_callers() -> Sandbox {
    let (web, cli, jobs) = ([("web.py", OLD)], [("cli.py", OLD)], [("jobs.py", OLD)]);
    with_branches(&[LIBRARY], &[RENAME, ("web", &web), ("cli", &cli), ("jobs", &jobs)])
}

/// One side renames a function, three update its callers, and nobody updates `missed.py`.
fn a_missed_caller() -> Sandbox {
    let base = [LIBRARY, ("web.py", OLD), ("cli.py", OLD), ("jobs.py", OLD), ("missed.py", OLD)];
    let (web, cli, jobs) = ([("web.py", NEW)], [("cli.py", NEW)], [("jobs.py", NEW)]);
    with_branches(&base, &[RENAME, ("web", &web), ("cli", &cli), ("jobs", &jobs)])
}

#[test]
fn check_gives_all_the_places_and_sides_in_one_finding() {
    let report = new_callers().report(&[&["check"], &TEAM[..]].concat(), 1);
    assert_eq!(report.faults(), ["dangling rename+web+cli+jobs"]);
    assert_eq!(report["conflicts"][0]["message"], "web, cli and jobs use total(), which rename renamed to grand()");
    assert_eq!(report.places(), ["cli cli.py:3", "rename lib.py:1", "jobs jobs.py:3", "web web.py:3"]);
}

#[test]
fn collect_holds_each_new_caller_for_the_same_finding() {
    let report = new_callers().run(&replaying(&TEAM), &[], 1);
    assert_eq!(report.faults(), ["dangling rename+web+cli+jobs"]);
    assert_eq!((report.merged(), report.places().len()), (vec!["rename"], 4));
    for member in &TEAM[1..] {
        assert_eq!(report.member(member)["held"]["finding"], report.finding());
    }
}

#[test]
fn members_that_wait_for_a_held_one_join_its_finding_and_the_cause_comes_first() {
    let report = a_missed_caller().run(&replaying(&TEAM), &[], 1);
    assert_eq!(report.faults(), ["dangling rename+web+cli+jobs"]);
    assert_eq!(report["conflicts"][0]["message"], "missed.py still uses total(), which rename renamed to grand()");
    let places = ["main missed.py:3", "rename lib.py:1", "cli cli.py:3", "jobs jobs.py:3", "web web.py:3"];
    assert_eq!(report.places(), places);
    assert_eq!(report["conflicts"][0]["waiting"], serde_json::json!(TEAM[1..]));
    for member in TEAM {
        assert_eq!(report.member(member)["held"]["finding"], report.finding());
    }
}

#[test]
fn the_step_under_the_finding_leads_to_its_cause_and_then_all_land() {
    let repo = a_missed_caller();
    repo.run(&replaying(&TEAM), &[], 1);
    let shown = repo.teams(&["status"]).exits(1).stdout;
    let step = shown.lines().find_map(|line| line.split_once("to mend it yourself: ")).unwrap().1;
    assert_eq!(step, "git teams resolve rename");
    repo.sh(step);
    let status = repo.status_until(|status| status.member("rename")["state"] == "manual");
    repo.write(format!("{}/missed.py", text(&status.member("rename")["worktree"])), NEW);
    repo.teams(&["done", "rename"]).exits(0);
    assert_eq!(repo.report(&["collect"], 0).merged(), TEAM);
}
