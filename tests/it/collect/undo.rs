use super::{INDEPENDENT, project};

#[test]
fn undo_moves_the_base_back_and_keeps_the_work() {
    let repo = project();
    let before = repo.tip("main");
    let landed = repo.run(&format!("collect: {{history: squash}}{INDEPENDENT}"), &[], 0);
    repo.write("shared.txt", "uncommitted\n");
    assert_eq!(repo.report(&["undo"], 0)["reverted"], false);
    assert_eq!((repo.tip("main"), repo.git(&["status", "--porcelain"])), (before, " M shared.txt".into()));
    assert_eq!(landed["result"], repo.tip(&landed.branch("result")));
    assert_eq!(repo.report(&["status"], 0)["landed"], false);
    repo.teams(&["undo"]).exits(2);

    repo.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(repo.report(&["collect"], 0)["tree"], landed["tree"]);
}

#[test]
fn undo_reverts_if_the_base_has_moved_on() {
    let repo = project();
    repo.run(INDEPENDENT, &[], 0);
    repo.commit(&[("mine.txt", "mine\n")]);
    let mine = repo.tip("main");
    assert_eq!(repo.report(&["undo"], 0)["reverted"], true);
    assert_eq!(repo.tip("main^"), mine);
    assert_eq!(repo.files_in("main"), ["app.py", "lib.py", "mine.txt", "shared.txt"]);
    repo.report(&["collect"], 0);
    assert_eq!(repo.read("a.txt"), "a\n");
}

#[test]
fn undo_reverts_if_the_landing_was_pushed() {
    let repo = project();
    let before = repo.tip("main^{tree}");
    repo.git(&["init", "-q", "--bare", "../origin"]);
    repo.git(&["remote", "add", "origin", "../origin"]);
    repo.run(INDEPENDENT, &[], 0);
    repo.git(&["push", "-q", "origin", "main"]);
    repo.report(&["undo"], 0);
    assert_eq!((repo.tip("main^"), repo.tip("main^{tree}")), (repo.tip("origin/main"), before));
}

#[test]
fn undo_overwrites_nothing() {
    let repo = project();
    repo.run(INDEPENDENT, &[], 0);
    repo.write("a.txt", "edited\n");
    assert!(repo.teams(&["undo"]).exits(1).stderr.contains("a.txt"));
    repo.commit(&[]);
    let mine = repo.tip("main");
    assert!(repo.teams(&["undo"]).exits(1).stderr.contains("a.txt"));
    assert_eq!((repo.tip("main"), repo.read("a.txt")), (mine, "edited\n".into()));
}

#[test]
fn each_undo_takes_one_landing_back() {
    let repo = project();
    repo.fanout(INDEPENDENT);
    let before = repo.tip("main");
    repo.report(&["collect", "a"], 0);
    let first = repo.tip("main");
    repo.report(&["collect"], 0);
    for expected in [first, before] {
        repo.report(&["undo"], 0);
        assert_eq!(repo.tip("main"), expected);
    }
}

#[test]
fn after_a_run_that_landed_nothing_undo_names_the_one_before() {
    let repo = project();
    let landed = repo.run(INDEPENDENT, &[], 0);
    repo.run(INDEPENDENT, &[], 1);
    let command = format!("git teams undo --run {}", landed["run_id"].as_str().unwrap());
    assert!(repo.teams(&["undo"]).exits(2).stderr.contains(&command));
}
