//! What fan-out does about an agent's troubles. A script stands in for the agent.

use serde_json::json;

use super::{plan, repo};
use crate::runs::GATE;

const ON_PATH: &str = "PATH=$HOME/bin:$PATH";

fn result(is_error: bool, text: &str) -> String {
    let usage = json!({ "input_tokens": 10, "output_tokens": 1 });
    format!("echo '{}'", json!({ "type": "result", "is_error": is_error, "result": text, "usage": usage }))
}

#[test]
fn an_agent_that_is_signed_out_is_tried_once() {
    let repo = repo();
    repo.script(
        "claude",
        &format!("echo >> $HOME/calls; {}; exit 1", result(true, "Not logged in. Please run /login")),
    );
    let agent = |name| json!({ "name": name, "agent": "claude", "instruction": "Work" });
    let members = json!([agent("one"), agent("two"), agent("three"), { "name": "script", "run": "touch x" }]);
    let report =
        repo.with_shell(ON_PATH, "run", &plan(json!({ "collect": {}, "fanout": { "max_workers": 1 } }), members), 1);
    assert_eq!(repo.note("calls"), "\n");
    assert_eq!(["one", "two", "three"].map(|name| report.error(name)), ["agent"; 3]);
    assert!(report.message("one").contains("sign in"));
    assert_eq!(report.merged(), ["script"]);
}

#[test]
fn a_rate_limit_is_waited_out_and_costs_no_attempt() {
    let repo = repo();
    let (limited, done) = (result(true, "API Error: 429 rate_limit_error"), result(false, "Done"));
    repo.script("claude", &format!("if [ -e begun ]; then {done}; else touch begun; {limited}; exit 1; fi"));
    let members = json!([{ "name": "m", "agent": "claude", "instruction": "Work", "timeout": "4s" }]);
    let report = repo.with_shell(ON_PATH, "run", &plan(json!({}), members), 0);
    assert_eq!((&report.member("m")["attempts"], &report.member("m")["tokens"]["input"]), (&json!(1), &json!(20)));
    assert!(repo.teams(&["logs", "m"]).stdout.contains("trying again in"));
}

#[test]
fn status_shows_the_tokens_of_an_agent_at_work() {
    let repo = repo();
    repo.script("claude", &format!("{}; {GATE}; touch x", result(false, "Nearly")));
    repo.with_shell(
        ON_PATH,
        "fanout",
        &plan(json!({}), json!([{ "name": "m", "agent": "claude", "instruction": "Work" }])),
        0,
    );
    repo.status_until(|status| status.member("m")["tokens"]["input"] == 10);
    repo.open_gate();
    assert_eq!(repo.report(&["collect"], 0).member("m")["tokens"]["input"], 10);
}
