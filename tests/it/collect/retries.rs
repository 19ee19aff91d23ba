use super::{OVERLAPPING, project};

#[test]
fn a_retry_starts_clean_on_the_checked_result_and_knows_what_went_wrong() {
    let repo = project();
    let second = "  - name: c
    run: |
      [ $GIT_TEAMS_ATTEMPT = 1 ] && touch half-done && echo kaboom && exit 7
      ls > $HOME/saw; cat shared.txt >> $HOME/saw; cp $GIT_TEAMS_BRIEF $HOME/brief; touch c.txt
";
    let report = repo.run(&format!("{OVERLAPPING}{second}"), &[], 1);
    assert_eq!((report.merged(), &report.member("c")["attempts"]), (vec!["a", "c"], &2.into()));
    assert_eq!(report.member("c")["files_modified"], serde_json::json!(["c.txt"]));
    assert_eq!(repo.note("saw"), "app.py\nlib.py\nshared.txt\na\n");
    assert!(repo.note("brief").contains("kaboom"));
    assert_eq!(repo.git(&["reflog", "main"]).lines().count(), 2, "the base moves once");
    assert_ne!(repo.git(&["log", "--all", "--format=%h", "--", "half-done"]), "");
}

#[test]
fn retries_end_at_max_retries_and_then_the_dependents_fail() {
    let repo = project();
    let plan = "
collect: {max_retries: 1}
members:
  - {name: a, run: 'echo >> $HOME/tries; test -e $HOME/gate && touch a.txt'}
  - {name: b, run: cp a.txt b.txt, depends_on: a}
  - {name: c, run: touch c.txt}
";
    let report = repo.run(plan, &[], 1);
    assert_eq!((report.failed(), report.merged()), (vec!["a", "b"], vec!["c"]));
    assert_eq!((&report.member("a")["attempts"], &report.member("b")["error"]), (&2.into(), &"dependency".into()));
    assert_eq!(repo.note("tries").lines().count(), 2);

    repo.open_gate();
    repo.report(&["retry", "a"], 0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b", "c"]);
}

#[test]
fn a_dependent_waits_for_the_retry_of_its_dependency() {
    let plan = "
members:
  - {name: a, run: '[ $GIT_TEAMS_ATTEMPT = 3 ] && touch a.txt'}
  - {name: b, run: cp a.txt b.txt, depends_on: a}
";
    assert_eq!(project().run(plan, &[], 0).merged(), ["a", "b"]);
}

#[test]
fn a_retry_that_mends_its_dependency_gets_that_work_though_it_is_held() {
    let plan = "
members:
  - {name: rename, run: sed -i s/total/grand/ lib.py}
  - {name: callers, depends_on: rename, run: '[ $GIT_TEAMS_ATTEMPT = 2 ] && grep grand lib.py && sed -i s/total/grand/ app.py'}
";
    assert_eq!(project().run(plan, &[], 0).merged(), ["rename", "callers"]);
}

#[test]
fn a_retry_does_not_wait_for_a_person() {
    let repo = project();
    let plan = "members: [{name: a, run: '[ $GIT_TEAMS_ATTEMPT = 3 ] && touch a.txt'}, {name: b, agent: manual, instruction: Edit.}]";
    repo.fanout(plan);
    std::thread::scope(|scope| {
        let collecting = scope.spawn(|| repo.report(&["collect"], 0));
        let status = repo.status_until(|status| status.pending() == ["b"] && status.member("a")["attempts"] == 3);
        repo.write(status.worktree("b").join("b.txt"), "b\n");
        repo.teams(&["done", "b"]).exits(0);
        assert_eq!(collecting.join().unwrap().merged(), ["a", "b"]);
    });
}

#[test]
fn on_conflict_retry_hands_the_findings_back() {
    let repo = project();
    let plan = "
collect: {on_conflict: retry}
members:
  - {name: a, run: echo a >> shared.txt}
  - {name: b, run: echo b >> shared.txt; cp $GIT_TEAMS_BRIEF $HOME/brief}
";
    let report = repo.run(plan, &[], 0);
    assert_eq!((repo.read("shared.txt"), report.faults()), ("base\na\nb\n".into(), vec![]));
    assert!(repo.note("brief").contains("overlap in shared.txt"));
}

#[test]
fn on_conflict_retry_gives_up_too() {
    let plan = "collect: {on_conflict: retry}\nmembers: [{name: a, scope: lib.py, run: touch elsewhere}]";
    let report = project().run(plan, &[], 1);
    assert_eq!((report.held(), &report.member("a")["attempts"]), (vec!["a"], &3.into()));
}

#[test]
fn a_retry_that_breaks_what_it_started_on_is_the_one_held() {
    let plan = "
members:
  - {name: a, run: '[ $GIT_TEAMS_ATTEMPT = 2 ] && sed -i s/first/head/ lib.py'}
  - {name: b, run: echo 'from lib import first' > new.py}
";
    let report = project().run(plan, &[], 1);
    assert_eq!((report.merged(), report.held()), (vec!["b"], vec!["a"]));
}
