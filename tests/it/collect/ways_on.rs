use super::{INDEPENDENT, OVERLAPPING, project};
use crate::runs::text;
use crate::sandbox::Sandbox;

#[test]
fn retry_starts_a_held_member_on_what_landed() {
    let repo = project();
    repo.run("members: [{name: a, run: echo a >> shared.txt}, {name: b, run: echo b >> shared.txt}]", &[], 1);
    repo.teams(&["retry", "a"]).exits(2);
    repo.report(&["retry"], 0);
    assert_eq!(repo.report(&["collect"], 0).member("b")["attempts"], 2);
    assert_eq!(repo.read("shared.txt"), "base\na\nb\n");
    repo.teams(&["retry"]).exits(2);
}

#[test]
fn resolve_gives_a_person_the_conflict_and_done_hands_it_back() {
    let repo = project();
    repo.run(OVERLAPPING, &[], 1);
    let resolving = repo.report(&["resolve", "b"], 0);
    assert_eq!(resolving["conflicted"], serde_json::json!(["shared.txt"]));
    let file = resolving.worktree("b").join("shared.txt");
    assert!(repo.read(&file).contains("<<<<<<<"));

    repo.teams(&["done", "b"]).exits(0);
    assert_eq!(repo.report(&["collect"], 1)["conflicts"][0]["kind"], "syntax", "the markers are still there");
    repo.report(&["resolve", "b"], 0);
    repo.write(&file, "both\n");
    repo.report(&["collect", "--timeout", "0"], 3);
    repo.teams(&["done", "b"]).exits(0);
    repo.report(&["collect"], 0);
    assert_eq!((repo.read("shared.txt"), repo.read("b.txt")), ("both\n".into(), "b\n".into()));
}

#[test]
fn a_held_member_that_the_user_merged_by_hand_counts_as_landed() {
    let repo = project();
    let held = repo.run(OVERLAPPING, &[], 1);
    repo.sh(&format!("git merge {} || echo both > shared.txt; git commit -qam mine", held.branch("b")));
    let mine = repo.tip("main");
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b"]);
    repo.teams(&["clean"]).exits(0);
    assert_eq!((repo.tip("main"), repo.git(&["branch", "--list", "teams/*"])), (mine, String::new()));
}

#[test]
fn accept_overrules_a_finding_on_the_record() {
    let repo = project();
    let plan = "
members:
  - {name: a, run: sed -i s/first/head/ lib.py}
  - {name: b, run: echo 'from lib import first' > new.py}
";
    let held = repo.run(plan, &[], 1);
    repo.teams(&["collect", "--accept", "ffffff0"]).exits(2);
    let report = repo.report(&["collect", "--accept", held.finding()], 0);
    assert_eq!((report.merged(), &report["conflicts"][0]["accepted"]), (vec!["a", "b"], &true.into()));
    assert!(repo.git(&["log", "-1", "--format=%(trailers:key=Teams-Accepted)"]).contains(held.finding()));
}

#[test]
fn accept_does_not_overrule_a_textual_conflict() {
    let repo = project();
    let held = repo.run(OVERLAPPING, &[], 1);
    assert!(repo.teams(&["collect", "--accept", held.finding()]).exits(2).stderr.contains("resolve b"));
    assert_eq!(repo.read("shared.txt"), "a\n");
}

#[test]
fn accept_overrules_verify_for_that_member_only() {
    let repo = project();
    let held = repo.run(&format!("verify: test ! -e a.txt -a ! -e b.txt{INDEPENDENT}"), &[], 1);
    assert_eq!(held.faults(), ["verify a", "verify b"]);
    let report = repo.report(&["collect", "--accept", held.finding()], 1);
    assert_eq!((report.merged(), report.held(), &report["landed"]), (vec!["a"], vec!["b"], &true.into()));
}

#[test]
fn fix_mends_what_verify_found() {
    let repo = project();
    let agent = "agent: {command: 'cp $GIT_TEAMS_BRIEF $HOME/brief; echo good > b.txt'}";
    repo.run(&format!("{agent}\nverify: '! grep -x b b.txt'{INDEPENDENT}"), &[], 1);
    repo.report(&["fix"], 0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b", "fix"]);
    assert!(repo.note("brief").contains("verify fails with b"));
    repo.teams(&["fix"]).exits(2);
}

#[test]
fn fix_gets_an_overlap_with_markers_and_stands_in_for_the_held_member() {
    let repo = project();
    let held = repo.run(
        &format!("agent: {{command: 'grep ^==== shared.txt && echo both > shared.txt'}}{OVERLAPPING}"),
        &[],
        1,
    );
    let original = repo.tip(&held.branch("b"));
    repo.report(&["fix"], 0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["a", "b", "fix"]);
    assert_eq!((repo.read("shared.txt"), repo.read("b.txt")), ("both\n".into(), "b\n".into()));
    assert!(!repo.is_ancestor(&original, "main"));
}

#[test]
fn a_fix_that_does_nothing_lands_nothing() {
    let repo = project();
    let plan =
        "agent: {command: 'true'}\nmembers: [{name: a, run: echo a > shared.txt}, {name: b, run: rm shared.txt}]";
    repo.run(plan, &[], 1);
    let before = repo.tip("main");
    repo.report(&["fix"], 0);
    assert_eq!(repo.report(&["collect"], 1).held(), ["b"]);
    assert_eq!(repo.tip("main"), before);
}

#[test]
fn fix_needs_an_agent_and_a_fault_that_more_work_can_mend() {
    let repo = project();
    repo.run("members: [{name: a, scope: lib.py, run: touch elsewhere}]", &[], 1);
    assert!(repo.teams(&["fix"]).exits(2).stderr.contains("--agent"));
    assert!(repo.teams(&["fix", "--agent", "manual"]).exits(2).stderr.contains("resolve a"));
}

/// Fifty handlers in five shards become async. Every eleventh has a caller that no shard may touch.
fn handlers(last_member: &str) -> (Sandbox, String) {
    let handlers = (0..50).map(|n| (format!("api/h{n:02}.py"), format!("def handle{n}():\n    return {n}\n")));
    let callers = (0..50).step_by(11).map(|n| {
        (
            format!("jobs/j{n:02}.py"),
            format!("from api.h{n:02} import handle{n}\n\n\nasync def job{n}():\n    return handle{n}() + 1\n"),
        )
    });
    let files: Vec<_> = handlers.chain(callers).collect();
    let repo =
        Sandbox::with_files(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let plan = format!(
        "
agent:
  command: grep -o 'jobs/j..[.]py' $GIT_TEAMS_BRIEF | sort -u | xargs sed -i 's/return handle/return await handle/'
members:
  - {{name: api, scope: api/, split: 5, run: \"sed -i 's/^def /async def /' {{files}}\"}}
{last_member}"
    );
    (repo, plan)
}

#[test]
fn shards_that_break_outside_callers_are_held_until_fix_mends_them() {
    let (repo, plan) = handlers("");
    let held = repo.run(&plan, &[], 1);
    assert_eq!(held.held().len(), 5);
    let files: Vec<_> = held["conflicts"].as_array().unwrap().iter().map(|finding| text(&finding["file"])).collect();
    assert_eq!(files, ["jobs/j00.py", "jobs/j11.py", "jobs/j22.py", "jobs/j33.py", "jobs/j44.py"]);
    repo.report(&["fix"], 0);
    assert_eq!(repo.report(&["collect"], 0).merged().len(), 6);
    assert!(repo.read("jobs/j44.py").contains("await") && repo.read("api/h49.py").starts_with("async"));
    assert_eq!(repo.git(&["reflog", "main"]).lines().count(), 2, "everything lands together");
}

#[test]
fn a_last_member_that_depends_on_the_shards_mends_the_callers_in_one_run() {
    let (repo, plan) = handlers("  - {name: callers, depends_on: api, instruction: Mend the callers.}");
    assert_eq!(repo.run(&plan, &[], 0).merged().len(), 6);
    assert!(repo.read("jobs/j00.py").contains("await"));
}
