use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::{GATE, PLAN, text};

#[test]
fn sound_work_lands_and_the_report_has_the_promised_shape() {
    let repo = project();
    let snapshot = repo.tip("main");
    let report = repo.run(INDEPENDENT, &[], 0);
    assert_eq!((&report["schema"], &report["base"], &report["landed"]), (&1.into(), &"main".into(), &true.into()));
    assert_eq!(report["snapshot"], snapshot);
    assert_eq!(report["result"], repo.tip("main"));
    assert_eq!(report["tree"], repo.tip("main^{tree}"));
    let a = report.member("a");
    assert_eq!(a["message_id"], report["message_ids"][0]);
    assert_eq!((&a["status"], &a["attempts"], &a["worktree"]), (&"processed".into(), &1.into(), &().into()));
    assert_eq!(a["files_modified"], serde_json::json!(["a.txt"]));
    assert_eq!(a["changed_files"][0]["change_type"], "added");
    assert_eq!(repo.read("b.txt"), "b\n");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_later_member_is_held_with_its_dependents_and_the_rest_lands() {
    let repo = project();
    let more = "  - {name: c, run: echo c > c.txt, depends_on: b}\n  - {name: d, run: echo d > d.txt}\n";
    let report = repo.run(&format!("{OVERLAPPING}{more}"), &[], 1);
    assert_eq!((report.merged(), report.held()), (vec!["a", "d"], vec!["b", "c"]));
    assert_eq!(report.faults(), ["overlap a+b"]);
    assert_eq!(report.member("c")["held"]["member"], "b");
    assert_eq!(repo.files_in("main"), ["app.py", "d.txt", "lib.py", "shared.txt"]);
    assert_eq!(repo.git(&["show", &format!("{}:b.txt", report.branch("b"))]), "b");
}

#[test]
fn the_summary_says_what_happened_and_what_to_type() {
    let repo = project();
    repo.write(PLAN, format!("collect: {{max_retries: 0}}{OVERLAPPING}  - {{name: c, run: exit 3}}\n"));
    let summary = repo.teams(&["run", PLAN]).exits(1).stdout;
    let expected = ["landed  a", "held  b", "overlap in shared.txt, with a", "next: git teams resolve b", "failed  c"];
    for line in expected.into_iter().chain(["git teams retry c", "Landed 1 of 3 members on main"]) {
        assert!(summary.contains(line), "no {line:?} in\n{summary}");
    }
}

#[test]
fn nobody_stays_held_for_a_conflict_with_a_held_member() {
    let plan = "
members:
  - {name: a, run: echo a > shared.txt && echo 'def (' >> lib.py}
  - {name: b, run: echo b > shared.txt}
";
    let report = project().run(plan, &[], 1);
    assert_eq!((report.merged(), report.held()), (vec!["b"], vec!["a"]));
}

#[test]
fn halves_land_together_and_one_alone_is_held() {
    let rename = "members:\n  - {name: rename, run: sed -i s/total/grand/ lib.py}\n";
    let callers = "  - {name: callers, run: sed -i s/total/grand/ app.py}\n";
    assert_eq!(project().run(&format!("{rename}{callers}"), &[], 0).merged(), ["rename", "callers"]);
    let alone = project().run(rename, &[], 1);
    assert_eq!((alone.held(), alone.faults()), (vec!["rename"], vec!["dangling rename".to_owned()]));
    assert_eq!((&alone["result"], &alone["tree"], &alone["landed"]), (&().into(), &().into(), &false.into()));
}

#[test]
fn a_half_that_is_held_with_its_other_half_is_told_so() {
    let plan = "
members:
  - {name: user, run: echo from lib import total > new.py}
  - {name: rename, run: sed -i s/total/grand/ lib.py}
  - {name: callers, run: sed -i s/total/grand/ app.py}
";
    let report = project().run(plan, &[], 1);
    assert_eq!(report.faults(), ["dangling user+rename+callers"]);
    assert_eq!(report["conflicts"][0]["help"], "callers cannot land until this is mended");
    assert_eq!(report.member("callers")["held"]["finding"], report.finding());
}

#[test]
fn a_fault_that_follows_from_a_hold_of_another_kind_comes_after_it_and_says_so() {
    let plan = "
members:
  - {name: rename, scope: lib.py, run: sed -i s/total/grand/ lib.py; touch outside}
  - {name: callers, run: sed -i s/total/grand/ app.py}
";
    let report = project().run(plan, &[], 1);
    assert_eq!(report.faults(), ["scope rename", "dangling callers"]);
    assert!(text(&report["conflicts"][1]["help"]).contains("only once others are held"));
}

#[test]
fn hold_on_sets_the_mildest_finding_that_holds() {
    let twins = "
members:
  - {name: a, run: \"printf 'def slug(x):\\\\n    return x\\\\n' > one.py\"}
  - {name: b, run: \"printf 'def slug(y):\\\\n    return y\\\\n' > two.py\"}
";
    assert_eq!(project().run(twins, &[], 1).held(), ["b"]);
    assert_eq!(project().run(&format!("collect: {{hold_on: error}}{twins}"), &[], 0).faults(), ["twin a+b"]);
    let same_file = "
collect: {hold_on: note}
members:
  - {name: a, run: sed -i s/sum/max/ lib.py}
  - {name: b, run: sed -i s/0/1/ lib.py}
";
    assert_eq!(project().run(same_file, &[], 1).held(), ["b"]);
}

#[test]
fn a_change_outside_the_scope_holds_unless_it_is_a_note() {
    let plan = "members: [{name: a, scope: lib.py, run: echo a > shared.txt}]";
    assert_eq!(project().run(plan, &[], 1).faults(), ["scope a"]);
    let noted = project().run(&format!("collect: {{outside_scope: note}}\n{plan}"), &[], 0);
    assert_eq!(noted["conflicts"][0]["kind"], "scope");
}

#[test]
fn require_all_lands_everything_or_nothing() {
    let repo = project();
    let before = repo.tip("main");
    assert_eq!(repo.run(&format!("collect: {{require_all: true}}{OVERLAPPING}"), &[], 1)["landed"], false);
    repo.report(&["land"], 1);
    assert_eq!(repo.tip("main"), before);

    repo.fanout(&format!("members: [{{name: a, run: echo a > a.txt}}, {{name: b, run: '{GATE}; echo b > b.txt'}}]"));
    repo.status_until(|status| status.pending() == ["b"]);
    repo.report(&["collect", "--require-all", "--timeout", "0"], 3);
    assert_eq!(repo.tip("main"), before);
    repo.open_gate();
    assert_eq!(repo.report(&["collect", "--require-all"], 0).merged(), ["a", "b"]);
}

#[test]
fn a_choice_of_members_lands_those_and_what_they_depend_on() {
    let repo = project();
    let started = repo.fanout(&format!("{INDEPENDENT}  - {{name: c, run: echo c > c.txt, depends_on: a}}\n"));
    repo.status_until(|status| status.pending().is_empty());
    repo.teams(&["collect", "nobody"]).exits(2);
    let first = repo.report(&["collect", text(&started["message_ids"][2])], 0);
    assert_eq!((first.merged(), &first.member("b")["merged"]), (vec!["a", "c"], &().into()));
    assert!(!repo.repo.join("b.txt").exists());
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b", "c"]);
}

#[test]
fn a_timeout_lands_what_is_ready_and_the_next_collect_the_rest() {
    let repo = project();
    repo.fanout(&format!("members: [{{name: a, run: '{GATE}; echo a > a.txt'}}, {{name: b, run: echo b > b.txt}}]"));
    repo.status_until(|status| status.pending() == ["a"]);
    let first = repo.report(&["collect", "--timeout", "0"], 3);
    assert_eq!((first.merged(), first.pending(), &first["landed"]), (vec!["b"], vec!["a"], &true.into()));
    repo.open_gate();
    let second = repo.report(&["collect"], 0);
    assert_eq!((second.merged(), &second["stale"]), (vec!["a", "b"], &false.into()));
}

#[test]
fn a_second_collect_changes_nothing_and_finds_the_same() {
    let repo = project();
    repo.fanout(OVERLAPPING);
    let first = repo.report(&["collect"], 1);
    let second = repo.report(&["collect"], 1);
    assert_eq!((&second["conflicts"], &second["result"]), (&first["conflicts"], &first["result"]));
    assert_eq!(first["result"], repo.tip("main"));
}

#[test]
fn the_moved_base_is_a_side_that_is_never_held() {
    let repo = project();
    repo.fanout("members: [{name: a, run: echo a > shared.txt}, {name: b, run: echo b > b.txt}]");
    repo.commit(&[("shared.txt", "mine\n")]);
    let report = repo.report(&["collect"], 1);
    assert_eq!((report.merged(), report.faults()), (vec!["b"], vec!["overlap main+a".to_owned()]));
    assert_eq!(report["stale"], true);
    assert_eq!(repo.read("shared.txt"), "mine\n");
}

#[test]
fn a_fault_of_the_moved_base_alone_holds_nobody() {
    let repo = project();
    repo.fanout(INDEPENDENT);
    repo.commit(&[("lib.py", "def broken(\n")]);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b"]);
}

#[test]
fn diff_shows_a_members_changes_while_it_works_and_after() {
    let repo = project();
    repo.fanout(&format!(
        "members: [{{name: a, run: 'echo early > a.txt; touch $HOME/began; {GATE}; echo late >> a.txt'}}]"
    ));
    crate::runs::wait_until(|| repo.root.join("home/began").exists());
    assert!(repo.teams(&["diff", "a"]).exits(0).stdout.ends_with("+early\n"));
    repo.open_gate();
    repo.report(&["collect"], 0);
    let diff = repo.report(&["diff", "a"], 0);
    assert!(text(&diff["diff"]).ends_with("+early\n+late\n"));
    assert!(repo.teams(&["diff", "a", "--stat"]).exits(0).stdout.contains("1 file changed"));
}
