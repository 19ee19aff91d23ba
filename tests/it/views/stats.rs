use std::fs;

use serde_json::{Value, json};

use super::{CALL, RENAME, plan, shop};
use crate::runs::text;
use crate::sandbox::Sandbox;

#[test]
fn retries_and_conflicts_are_counted_once_and_survive_clean() {
    let repo = shop();
    assert_eq!(repo.teams(&["stats"]).exits(0).stdout, "There are no runs to count.\n");
    let flaky = json!({ "name": "flaky", "run": "touch late; test $GIT_TEAMS_ATTEMPT = 3" });
    repo.run(&plan(json!([{ "name": "api", "run": CALL }, { "name": "pricing", "run": RENAME }, flaky])), &[], 1);
    let before = repo.report(&["stats"], 0);
    let counts = ["runs", "members", "attempts", "landed", "retried"].map(|key| &before["total"][key]);
    assert_eq!(counts, [1, 3, 5, 2, 1]);
    assert_eq!(before["total"]["conflicts"], json!({ "dangling": 1 }));
    assert!(repo.teams(&["stats"]).stdout.contains("warning: over 20% were retried"));

    repo.report(&["clean", "--all", "--force"], 0);
    assert_eq!(*repo.report(&["stats"], 0), *before);
}

#[test]
fn tokens_are_split_by_what_they_were_for() {
    let repo = shop();
    repo.planned_run();
    let (total, spent) = (&repo.report(&["stats"], 0)["total"], json!({ "input": 1000, "output": 200 }));
    assert_eq!(total["tokens"], json!({ "planning": spent, "members": spent, "review": spent }));
    assert_eq!(total["retry_warning"], false);
}

/// Stores a copy of a run's header on another day, with a journal in which its members all start at noon.
fn past_run(repo: &Sandbox, header: &Value, id: &str, day: usize, seconds: &[(&str, usize)]) {
    let at = |second: usize| format!("2020-01-{day:02}T12:00:{second:02}Z");
    let mut header = header.clone();
    (header["content"]["id"], header["content"]["created"]) = (id.into(), at(0).into());
    let assignment = json!({ "start": header["content"]["snapshot"], "built_on": [], "task_id": "", "agent_id": "" });
    let tokens = json!({ "input": 0, "output": 0 });
    let outcome =
        json!({ "summary": "", "test_results": [], "risks": [], "tokens": tokens, "tool_calls": [], "notes": [] });
    let lines = |&(member, took): &(&str, usize)| {
        let events = json!([{ "assigned": { "member": member, "assignment": assignment } }, { "started": { "member": member } }]);
        let end = json!({ "at": at(took), "events": [{ "finished": { "member": member, "outcome": outcome } }] });
        format!("{}\n{end}\n", json!({ "at": at(0), "events": events }))
    };
    repo.write(format!(".git/git-teams/runs/{id}/run.json"), header.to_string());
    repo.write(format!(".git/git-teams/runs/{id}/journal.jsonl"), seconds.iter().map(lines).collect::<String>());
}

#[test]
fn a_thousand_past_runs_are_summed_by_day_and_a_damaged_one_is_named() {
    let repo = shop();
    let report = repo.run(&plan(json!([{ "name": "a", "run": "touch a" }, { "name": "b", "run": "touch b" }])), &[], 0);
    let real = repo.repo.join(".git/git-teams/runs").join(text(&report["run_id"]));
    let header = serde_json::from_str(&repo.read(real.join("run.json"))).unwrap();
    for n in 0..1000 {
        past_run(&repo, &header, &format!("past-{n}"), 1 + n % 10, &[("a", 4), ("b", if n == 0 { 50 } else { 6 })]);
    }
    fs::write(real.join("journal.jsonl"), "nonsense\n").unwrap();

    let stats: Value = serde_json::from_str(&repo.sh("ulimit -n 64; TZ=UTC git teams stats --json")).unwrap();
    assert!(text(&stats["warnings"][0]).contains(text(&report["run_id"])));
    assert_eq!([&stats["total"]["runs"], &stats["total"]["saved_ms"]], [1000, 4_000_000]);
    let outlier = json!({ "run_id": "past-0", "member": "b", "attempt": 1, "duration_ms": 50_000 });
    assert_eq!(stats["days"][0]["date"], "2020-01-01");
    assert_eq!(
        stats["days"][0]["task_times"],
        json!({ "count": 200, "min_ms": 4000, "median_ms": 4000, "p90_ms": 6000, "max_ms": 50_000, "outliers": [outlier] })
    );
    let drawn = repo.sh("TZ=UTC git teams stats --since 2020-01-10");
    assert!(drawn.starts_with("2020-01-10: 100 runs") && drawn.contains("6m40s: 10m side by side"), "{drawn}");
}
