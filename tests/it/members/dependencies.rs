use serde_json::json;

use super::{plan, repo};
use crate::runs::GATE;
use crate::sandbox::Sandbox;

#[test]
fn a_member_starts_from_its_dependencies_merged_work_the_moment_they_are_done() {
    let repo = repo();
    let members = json!([
        { "name": "last", "depends_on": ["one", "two"], "instruction": "Join them",
          "run": "cat a.txt b.txt > both; cp $GIT_TEAMS_BRIEF $HOME/brief; echo > $HOME/joined" },
        { "name": "one", "run": r#"echo 1 > a.txt; echo '{"summary": "a is 1 now"}' > $GIT_TEAMS_RESULT"# },
        { "name": "two", "instruction": "A task of its own", "run": "echo 2 > b.txt" },
        { "name": "slow", "run": format!("touch slow; {GATE}") },
    ]);
    repo.fanout(&plan(json!({ "goal": "Count" }), members));
    repo.await_note("joined");
    repo.open_gate();
    let report = repo.report(&["collect"], 0);
    assert_eq!(repo.read("both"), "1\n2\n");
    assert_eq!(report.member("last")["files_modified"], json!(["both"]));
    let brief = repo.note("brief");
    assert!(["Count", "Join them", "a is 1 now"].iter().all(|part| brief.contains(part)), "{brief}");
    assert!(!brief.contains("A task of its own") && !brief.contains("slow"), "{brief}");
}

#[test]
fn a_member_does_not_start_after_a_failure_or_on_text_that_conflicts() {
    let repo = repo();
    let after = |name: &str, others: &[&str]| json!({ "name": name, "depends_on": others, "run": "touch x $HOME/ran" });
    let members = json!([
        { "name": "broken", "run": "false" },
        { "name": "one", "run": "echo 1 > a.txt" },
        { "name": "two", "run": "echo 2 > a.txt" },
        after("child", &["broken"]),
        after("grandchild", &["child"]),
        after("joiner", &["one", "two"]),
    ]);
    let report = repo.run(&plan(json!({ "collect": { "max_retries": 1 } }), members), &[], 1);
    for name in ["child", "grandchild", "joiner"] {
        assert_eq!((report.error(name), &report.member(name)["status"]), ("dependency", &json!("pending")));
    }
    assert_eq!(report.member("broken")["attempts"], 2);
    assert!(!repo.root.join("home/ran").exists());
}

#[test]
fn a_member_waits_for_its_dependencys_retry_and_shares_that_baseline() {
    let repo = repo();
    let members = json!([
        { "name": "sound", "run": "echo sound > a.txt" },
        { "name": "shaky", "run": "test $GIT_TEAMS_ATTEMPT = 2 && echo shaky >> a.txt" },
        { "name": "after", "depends_on": "shaky", "run": "cp a.txt copy" },
    ]);
    let report = repo.run(&plan(json!({ "collect": {} }), members), &[], 0);
    assert_eq!(repo.read("copy"), "sound\nshaky\n");
    assert_eq!(report.member("after")["attempts"], 1);
}

#[test]
fn the_brief_lists_what_is_broken_in_the_dependencies_merged_work() {
    let repo = Sandbox::with_files(&[("config.json", "{\n\"a\": 1,\n\"b\": 2,\n\"c\": 3,\n\"d\": 4\n}\n")]);
    let insert = |after: u32| {
        format!("awk '1; NR == {after} {{ print \"\\\"twice\\\": 0,\" }}' config.json > t; mv t config.json")
    };
    let members = json!([
        { "name": "one", "run": insert(1) },
        { "name": "two", "run": insert(4) },
        { "name": "mend", "depends_on": ["one", "two"],
          "run": "cp $GIT_TEAMS_BRIEF $HOME/brief; awk 'NR != 2' config.json > t; mv t config.json" },
    ]);
    assert_eq!(repo.run(&plan(json!({}), members), &[], 0).merged(), ["one", "two", "mend"]);
    assert!(repo.note("brief").contains("redefinition in config.json"), "{}", repo.note("brief"));
}
