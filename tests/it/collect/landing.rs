use super::{INDEPENDENT, project};
use crate::runs::text;
use crate::sandbox::Sandbox;

/// A `verify` that commits to the base the first `times` times that it runs.
fn moving_base(repo: &Sandbox, times: u32) -> String {
    let commit = format!("cd {} && echo $n > mine.txt && git add mine.txt && git commit -qm mine", repo.repo.display());
    format!("verify: 'echo >> $HOME/runs; n=$(wc -l < $HOME/runs); [ $n -gt {times} ] || ({commit})'{INDEPENDENT}")
}

#[test]
fn no_land_leaves_the_result_on_its_branch_until_land() {
    let repo = project();
    let before = repo.tip("main");
    let waiting = repo.run(&format!("verify: echo >> $HOME/runs{INDEPENDENT}"), &["--no-land"], 0);
    assert_eq!((&waiting["landed"], repo.tip("main")), (&false.into(), before));
    assert_eq!(waiting["result"], repo.tip(&waiting.branch("result")));
    for _ in 0..2 {
        assert_eq!(repo.report(&["land"], 0)["landed"], true);
        assert_eq!(waiting["result"], repo.tip("main"));
    }
    assert_eq!(repo.git(&["branch", "--list", &waiting.branch("result")]), "");
    assert_eq!(repo.note("runs").lines().count(), 1);
}

#[test]
fn land_checks_again_if_the_base_has_moved() {
    let repo = project();
    repo.run(INDEPENDENT, &["--no-land"], 0);
    repo.commit(&[("b.txt", "mine\n")]);
    let report = repo.report(&["land"], 1);
    assert_eq!((report.merged(), report.held()), (vec!["a"], vec!["b"]));
    assert_eq!((repo.read("a.txt"), repo.read("b.txt")), ("a\n".into(), "mine\n".into()));
}

#[test]
fn land_frees_a_member_whose_rival_is_now_held() {
    let repo = project();
    repo.run(
        "members: [{name: a, run: echo a | tee a.txt shared.txt}, {name: b, run: echo b > shared.txt}]",
        &["--no-land"],
        1,
    );
    repo.commit(&[("a.txt", "mine\n")]);
    assert_eq!(repo.report(&["land"], 1).merged(), ["b"]);
}

#[test]
fn land_with_no_result_is_refused() {
    let repo = project();
    repo.teams(&["land"]).exits(2);
    repo.fanout("members: [{name: a, run: 'true'}]");
    repo.report(&["collect"], 1);
    repo.teams(&["land"]).exits(2);
}

#[test]
fn a_blocked_landing_keeps_the_result_and_the_users_file() {
    let repo = project();
    repo.write("a.txt", "mine\n");
    let blocked = repo.run(INDEPENDENT, &[], 1);
    assert!(text(&blocked["blocked"]["message"]).contains("a.txt"));
    assert_eq!((&blocked["landed"], repo.read("a.txt")), (&false.into(), "mine\n".into()));
    repo.report(&["land"], 1);
    std::fs::remove_file(repo.repo.join("a.txt")).unwrap();
    assert_eq!(repo.report(&["land"], 0)["result"], blocked["result"]);
}

#[test]
fn a_base_that_keeps_moving_is_given_up_on_after_three_tries() {
    let repo = project();
    let report = repo.run(&moving_base(&repo, 3), &[], 1);
    assert_eq!((repo.note("runs").lines().count(), &report["landed"]), (3, &false.into()));
    assert_eq!(report["result"], repo.tip(&report.branch("result")));
    assert_eq!(repo.report(&["land"], 0)["landed"], true);
}

#[test]
fn collects_at_once_land_each_member_once() {
    let repo = project();
    repo.fanout(&format!("collect: {{history: squash}}{INDEPENDENT}"));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b"]));
        }
    });
    assert_eq!(repo.git(&["rev-list", "--count", "main"]), "3");
}

#[test]
fn runs_at_once_both_land() {
    let repo = project();
    let runs = ["a", "b"].map(|name| repo.fanout(&format!("members: [{{name: {name}, run: echo > {name}.txt}}]")));
    std::thread::scope(|scope| {
        for run in &runs {
            scope.spawn(|| repo.report(&["collect", "--run", text(&run["run_id"])], 0));
        }
    });
    assert_eq!(repo.files_in("main"), ["a.txt", "app.py", "b.txt", "lib.py", "shared.txt"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_result_that_the_user_merged_counts_as_landed() {
    let repo = project();
    let report = repo.run(INDEPENDENT, &["--no-land"], 0);
    repo.git(&["merge", "-q", "--no-ff", "-m", "mine", &report.branch("result")]);
    let mine = repo.tip("main");
    assert_eq!(repo.report(&["collect"], 0)["landed"], true);
    assert_eq!(repo.tip("main"), mine);
}

#[test]
fn a_reviewer_can_veto_a_member_or_the_landing() {
    let review = |answer: &str| format!("collect:\n  review: {{command: \"echo '{answer}'\"}}{INDEPENDENT}");
    let repo = project();
    assert_eq!(repo.run(&review("perhaps"), &[], 1)["landed"], false);
    assert_eq!(repo.run(&format!("collect: {{review: human}}{INDEPENDENT}"), &[], 1)["landed"], false);
    let report = repo.run(&review("VETO b: not today"), &[], 1);
    assert_eq!((report.merged(), &report.member("b")["held"]["message"]), (vec!["a"], &"not today".into()));
    assert_eq!(repo.files_in("main"), ["a.txt", "app.py", "lib.py", "shared.txt"]);
}
