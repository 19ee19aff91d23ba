use serde_json::{Value, json};

use super::{CALL, RENAME, plan, shop};
use crate::runs::{GATE, text, wait_until};
use crate::sandbox::{Ran, Sandbox};

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

fn changers(repo: &Sandbox, folder: &str, subject: &str) -> Value {
    let trace = Ran::of(repo.command("git").args(["-C", folder, "teams", "trace", "--json", subject])).exits(0).json();
    column(&trace["attempts"], "member")
}

#[test]
fn one_id_leads_from_the_planning_to_the_trailer() {
    let repo = shop();
    let report = repo.planned_run();
    let trace = repo.report(&["trace"], 0);
    assert_eq!(trace["trace_id"], report["trace_id"]);
    assert_eq!(repo.git(&["log", "-1", "--format=%(trailers:key=Teams-Trace-Id,valueonly)"]), trace["trace_id"]);
    let spent = json!({ "input": 1000, "output": 200 });
    assert_eq!(trace["tokens"], json!({ "planning": spent, "members": spent, "review": spent }));
    assert_eq!(column(&trace["steps"], "step"), json!(["check", "review", "land"]));
    assert_eq!(column(&trace["attempts"][0]["tool_calls"], "detail"), json!(["shop/pricing.py"]));

    let drawn = repo.teams(&["trace"]).exits(0).stdout;
    assert!(
        drawn.contains(text(&trace["attempts"][0]["agent_id"])) && drawn.contains("1 tool call: Read 1"),
        "{drawn}"
    );
    assert!(repo.teams(&["trace", "maker"]).stdout.contains("Read shop/pricing.py"));
}

#[test]
fn each_attempt_has_ids_and_a_baseline_of_its_own() {
    let repo = shop();
    let flaky = json!({ "name": "flaky", "run": "touch late; test $GIT_TEAMS_ATTEMPT = 2" });
    let report = repo.run(&plan(json!([{ "name": "pricing", "run": RENAME }, flaky])), &[], 0);
    let attempts = &repo.report(&["trace"], 0)["attempts"];
    assert_eq!(column(attempts, "state"), json!(["landed", "failed", "landed"]));
    assert_eq!(column(attempts, "built_on"), json!([[], [], ["pricing"]]));
    assert_eq!(attempts[1]["baseline"], report["snapshot"]);
    assert_eq!(repo.files_in(text(&attempts[2]["baseline"])), ["shop"]);
    for key in ["baseline", "task_id", "agent_id"] {
        assert_ne!(text(&attempts[1][key]), text(&attempts[2][key]));
    }
    assert!(repo.teams(&["trace"]).stdout.contains("flaky #2"));
}

#[test]
fn a_file_or_a_symbol_leads_to_its_member_also_after_git_has_pruned_the_work() {
    let repo = shop();
    let members = json!([{ "name": "renamer", "run": RENAME }, { "name": "other", "run": "touch shop/new.txt" }]);
    repo.run(&json!({ "collect": { "history": "squash" }, "members": members }).to_string(), &[], 0);
    for _ in ["as it is", "pruned"] {
        for (folder, subject) in [(".", "total"), (".", "shop.pricing.grand_total"), ("shop", "../shop/pricing.py")] {
            assert_eq!(changers(&repo, folder, subject), json!(["renamer"]), "{subject}");
        }
        assert_eq!(changers(&repo, "shop", "new.txt"), json!(["other"]));
        assert_eq!(changers(&repo, ".", "shop/"), json!(["renamer", "other"]));
        assert_eq!(changers(&repo, ".", "sum"), json!([]));
        repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    }
    let drawn = repo.teams(&["trace", "total"]).exits(0).stdout;
    assert!(drawn.contains("removed total in shop/pricing.py") && drawn.contains("(the snapshot)"), "{drawn}");
}

#[test]
fn a_member_at_work_is_traced_too() {
    let repo = shop();
    repo.fanout(&plan(json!([{ "name": "api", "run": format!("{CALL}; {GATE}") }])));
    wait_until(|| changers(&repo, ".", "shop/export.py") == json!(["api"]));
    assert_eq!(repo.report(&["trace"], 0)["attempts"][0]["state"], "running");
    repo.report(&["cancel"], 0);
}
