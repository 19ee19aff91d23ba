use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::{GATE, text};
use crate::sandbox::{Ran, Sandbox};

const COMMITTING: &str = "
members:
  - {name: a, run: 'echo 1 > a.txt && git add -A && git commit -qm first && echo 2 >> a.txt && git commit -qam second'}
  - {name: b, run: echo b > b.txt}
";

fn subjects(repo: &Sandbox) -> Vec<String> {
    repo.git(&["log", "--format=%s", "main"]).lines().map(String::from).collect()
}

#[test]
fn merge_history_has_one_merge_for_each_member_and_keeps_its_commits() {
    let repo = project();
    let report = repo.run(COMMITTING, &["--keep"], 0);
    assert_eq!(repo.git(&["rev-list", "--count", "--merges", "main"]), "2");
    assert!(repo.is_ancestor(&report.branch("a"), "main") && repo.is_ancestor(&report.branch("b"), "main"));
    assert_eq!(repo.git(&["log", "--format=%s", "-2", "main^^2"]), "second\nfirst");
    assert!(repo.git(&["reflog", "main"]).lines().count() == 2, "the base moves once");
}

#[test]
fn squash_history_has_one_commit_for_each_member_with_trailers() {
    let repo = project();
    let report = repo.run(&format!("goal: Tidy up\ncollect: {{history: squash}}{COMMITTING}"), &[], 0);
    assert_eq!(subjects(&repo), ["Tidy up", "Tidy up", "change"]);
    let trailers = format!(
        "Teams-Trace-Id: {}\nTeams-Run: {}\nTeams-Member: b",
        text(&report["trace_id"]),
        text(&report["run_id"])
    );
    assert_eq!(repo.git(&["log", "-1", "--format=%(trailers)"]), trailers);
}

#[test]
fn a_file_that_was_added_and_removed_again_is_in_no_commit() {
    let repo = project();
    let line = "echo key > secret && git add -A && git commit -qm oops && git rm -q secret && echo a > a.txt";
    repo.run(
        &format!("members: [{{name: a, run: '{line}'}}, {{name: b, run: echo b > b.txt, depends_on: a}}]"),
        &[],
        0,
    );
    assert_eq!(repo.git(&["log", "--full-history", "--format=%s", "main", "--", "secret"]), "");
    assert_eq!(repo.read("a.txt"), "a\n");
}

#[test]
fn a_member_with_several_dependencies_keeps_its_commits() {
    let repo = project();
    let last =
        "  - {name: c, depends_on: [a, b], run: 'cat a.txt b.txt > c.txt && git add -A && git commit -qm joined'}\n";
    repo.run(&format!("{INDEPENDENT}{last}"), &[], 0);
    assert!(subjects(&repo).contains(&"joined".to_owned()));
    assert_eq!(repo.read("c.txt"), "a\nb\n");
}

#[test]
fn a_held_members_commit_does_not_land_through_a_member_that_pulled_it() {
    let repo = project();
    let held = "echo x > x.txt && git add -A && git commit -qm from-held && git rev-parse HEAD > $HOME/new \
                && mv $HOME/new $HOME/gate && echo b > shared.txt";
    let puller = format!("{GATE}; git merge -q $(cat $HOME/gate) && echo c >> x.txt");
    let plan = format!(
        "members: [{{name: a, run: echo a > shared.txt}}, {{name: b, run: '{held}'}}, {{name: c, run: '{puller}'}}]"
    );
    let report = repo.run(&plan, &[], 1);
    assert_eq!((report.merged(), report.faults()), (vec!["a"], vec!["overlap a+b".to_owned(), "stray c".to_owned()]));
    let stray = text(&report.member("c")["held"]["finding"]);
    assert_eq!(repo.report(&["collect", "--accept", stray], 1).merged(), ["a", "c"]);
    assert!(!repo.is_ancestor(repo.note("gate").trim(), "main"));
}

#[test]
fn a_vetoed_members_commit_does_not_land_through_an_earlier_member_that_pulled_it() {
    let repo = project();
    let puller = format!("{GATE}; git merge -q $(cat $HOME/gate) && touch a.txt");
    let vetoed = "touch x.txt && git add -A && git commit -qm vetoed && git rev-parse HEAD > $HOME/new && mv $HOME/new $HOME/gate";
    let review = "collect: {review: {command: 'echo VETO b'}}";
    let plan =
        format!("{review}\nmembers: [{{name: a, run: '{puller}'}}, {{name: b, run: '{vetoed} && touch b.txt'}}]");
    let report = repo.run(&plan, &["--no-land"], 1);
    assert_eq!(repo.report(&["collect", "--accept", report.finding()], 1).held(), ["b"]);
    assert!(repo.repo.join("a.txt").exists() && !repo.is_ancestor(repo.note("gate").trim(), "main"));
}

#[test]
fn a_retry_does_not_bring_in_a_member_of_its_baseline_that_is_held_later() {
    let repo = project();
    let flaky = "[ $GIT_TEAMS_ATTEMPT = 2 ] && echo b > b.txt";
    repo.fanout(&format!("members: [{{name: a, run: echo a > shared.txt}}, {{name: b, run: '{flaky}'}}]"));
    repo.report(&["collect", "--no-land"], 0);
    repo.commit(&[("shared.txt", "mine\n")]);
    let report = repo.report(&["land"], 1);
    assert_eq!((report.merged(), report.held()), (vec!["b"], vec!["a"]));
    assert!(!repo.is_ancestor(&report.branch("a"), "main"));
    assert_eq!(repo.read("shared.txt"), "mine\n");
}

#[test]
fn commits_that_the_user_dropped_do_not_come_back() {
    for rewrite in [&["reset", "-q", "--hard", "HEAD~1"][..], &["commit", "-q", "--amend", "-m", "reworded"]] {
        let repo = project();
        repo.commit(&[("dropped.txt", "x\n")]);
        let dropped = repo.tip("main");
        repo.fanout(COMMITTING);
        repo.git(rewrite);
        let had_it = repo.repo.join("dropped.txt").exists();
        assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b"]);
        assert!(!repo.is_ancestor(&dropped, "main"));
        assert_eq!(repo.repo.join("dropped.txt").exists(), had_it);
        assert!(subjects(&repo).contains(&"second".to_owned()));
    }
}

#[test]
fn everything_that_lands_is_signed() {
    let repo = project();
    let signer = repo.root.join("sign");
    let script = "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n\
                  printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'\n";
    repo.write(&signer, script);
    Ran::of(repo.command("chmod").arg("+x").arg(&signer)).exits(0);
    repo.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    repo.git(&["config", "commit.gpgSign", "true"]);
    let before = repo.tip("main");
    repo.run(&format!("{COMMITTING}  - {{name: c, depends_on: [a, b], run: echo c > c.txt}}\n"), &[], 0);
    for commit in repo.git(&["rev-list", &format!("{before}..main")]).lines() {
        assert!(repo.git(&["cat-file", "commit", commit]).contains("\ngpgsig "), "{commit} is not signed");
    }
}

#[test]
fn into_lands_on_a_branch_made_from_the_base_as_it_is_now() {
    let repo = project();
    repo.fanout(&format!("into: topic{OVERLAPPING}"));
    repo.commit(&[("mine.txt", "mine\n")]);
    let main = repo.tip("main");
    let report = repo.report(&["collect"], 1);
    assert_eq!((&report["result"], &report["landed"]), (&repo.tip("topic").into(), &true.into()));
    assert_eq!((repo.tip("main"), repo.tip("topic^")), (main.clone(), main));
    assert_eq!(repo.read("shared.txt"), "base\n");

    let first = repo.tip("topic");
    repo.run("into: topic\nmembers: [{name: z, run: echo z > z.txt}]", &[], 0);
    assert_eq!(repo.tip("topic^"), first);
    assert_eq!(repo.git(&["show", "topic:shared.txt", "topic:z.txt"]), "a\nz");
}
