use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::text;
use crate::sandbox::Sandbox;

/// Eight members, `m1` to `m8`, that each add a file of their name, and a `verify` that counts its runs in `$n`.
fn team(verify: &str) -> String {
    let members: String = (1..=8).map(|n| format!("  - {{name: m{n}, run: touch m{n}}}\n")).collect();
    format!("verify: 'echo >> $HOME/runs; n=$(wc -l < $HOME/runs); {verify}'\nmembers:\n{members}")
}

fn runs(repo: &Sandbox) -> usize {
    repo.note("runs").lines().count()
}

#[test]
fn it_runs_once_after_setup_in_a_checkout_of_its_own() {
    let repo = project();
    let commands =
        "setup: touch ready\nverify: test -e ready -a -e a.txt -a -e b.txt && pwd >> $HOME/runs && touch litter";
    repo.run(&format!("{commands}{INDEPENDENT}"), &[], 0);
    assert_eq!(runs(&repo), 1);
    assert!(!std::path::Path::new(repo.note("runs").trim()).exists());
    assert_eq!(repo.files_in("main"), ["a.txt", "app.py", "b.txt", "lib.py", "shared.txt"]);
}

#[test]
fn the_member_at_fault_is_held_and_the_rest_lands_verified() {
    let repo = project();
    let report =
        repo.run(&team("[ -e m3 ] && echo m3 is bad && exit 1; git rev-parse HEAD^{tree} >> $HOME/passed"), &[], 1);
    assert_eq!((report.held(), report.faults()), (vec!["m3"], vec!["verify m3".to_owned()]));
    assert!(text(&report.member("m3")["held"]["output"]["tail"]).contains("m3 is bad"));
    assert!(repo.note("passed").contains(&repo.tip("main^{tree}")));
    assert_eq!(report.merged().len(), 7);
    assert!(runs(&repo) <= 9, "{} runs", runs(&repo));
}

#[test]
fn a_pair_is_named_and_the_later_one_held() {
    let repo = project();
    let report = repo.run(&team("! [ -e m2 -a -e m7 ]"), &[], 1);
    assert_eq!((report.held(), report.faults()), (vec!["m7"], vec!["verify m2+m7".to_owned()]));
    let (so_far, again) = (runs(&repo), repo.report(&["collect"], 1));
    assert_eq!((again.finding(), runs(&repo)), (report.finding(), so_far + 1));
}

#[test]
fn a_failure_on_the_base_blames_nobody_and_lands_nothing() {
    let repo = project();
    let before = repo.tip("main");
    let report = repo.run(&team("test -e $HOME/gate"), &[], 1);
    assert!(report.held().is_empty() && report.faults().is_empty());
    assert!(text(&report["blocked"]["message"]).contains("fails on the base too"));
    assert_eq!(runs(&repo), 2);
    repo.report(&["land"], 1);
    assert_eq!(repo.tip("main"), before);
    repo.open_gate();
    assert_eq!(repo.report(&["land"], 0)["landed"], true);
}

#[test]
fn a_team_that_mends_a_failing_base_lands() {
    project().run(&team("test -e m8"), &[], 0);
}

#[test]
fn a_flaky_command_blames_nobody() {
    for verify in ["[ $n != 1 ]", "[ $((n % 2)) = 0 ]"] {
        let report = project().run(&team(verify), &[], 0);
        assert_eq!((report.merged().len(), &report["verify"]["flaky"]), (8, &true.into()));
    }
}

#[test]
fn a_command_that_hangs_is_stopped() {
    let plan = "
fanout: {timeout: 1s}
verify: test ! -e b.txt || sleep 600
members: [{name: b, run: echo b > b.txt, timeout: 5m}]
";
    let report = project().run(plan, &[], 1);
    assert!(report["landed"] == false && report.to_string().contains("verify was stopped after 1s"), "{report:#?}");
}

#[test]
fn a_member_that_lost_to_a_blamed_one_lands() {
    let repo = project();
    let report = repo.run(&format!("verify: '! grep -qx a shared.txt'{OVERLAPPING}"), &[], 1);
    assert_eq!((report.merged(), repo.read("shared.txt")), (vec!["b"], "b\n".into()));
}

#[test]
fn pruning_during_verify_loses_nothing() {
    let repo = project();
    let report = repo.run(&team("git gc -q --prune=now; test ! -e m8"), &[], 1);
    assert_eq!(report.held(), ["m8"]);
    repo.git(&["fsck", "--no-dangling"]);
}

#[test]
fn a_run_of_bad_luck_blames_nobody() {
    // The base passes once, and every other early run fails, as if the first member were at fault.
    let report = project().run(&team("[ $n = 2 -o $n -gt 9 ]"), &[], 0);
    assert_eq!((report.merged().len(), &report["verify"]["flaky"]), (8, &true.into()));
}

#[test]
fn a_command_that_hardly_ever_passes_is_called_flaky() {
    let report = project().run(&team("[ $n = 2 ]"), &[], 1);
    assert!(report.held().is_empty() && text(&report["blocked"]["message"]).contains("too flaky"), "{report:#?}");
}

#[test]
fn only_two_runs_that_hang_get_the_whole_timeout() {
    let repo = project();
    let report = repo.run(&format!("fanout: {{timeout: 6s}}\n{}", team("test ! -e m3 || sleep 600")), &[], 1);
    assert_eq!(report.held(), ["m3"]);
    assert_eq!(repo.sh("grep -l 'stopped after 6s' .git/git-teams/runs/*/verify/* | wc -l"), "2");
}

#[test]
fn a_member_that_makes_it_slow_is_not_blamed_for_one_that_makes_it_hang() {
    let plan = "fanout: {timeout: 8s}\nverify: test ! -e slow || sleep 2; test ! -e hangs || sleep 600
members: [{name: slow, run: touch slow}, {name: hangs, run: touch hangs}]";
    assert_eq!(project().run(plan, &[], 1).held(), ["hangs"]);
}
