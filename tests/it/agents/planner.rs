//! `plan --goal`.

use serde_json::json;

use crate::plan::project;
use crate::sandbox::Sandbox;

/// As the planner it gives the next stored answer, and as a member it edits its files.
const SETTINGS: &str = r#"
verify: test -s api/orders.py
agent:
  command: |
    if [ -n "$GIT_TEAMS_MEMBER" ]; then echo '# taxed' >> api/orders.py; exit; fi
    turn=$(ls ~ | grep -c question)
    cp "$GIT_TEAMS_BRIEF" ~/question$turn
    echo "$GIT_TEAMS_TRACE_ID" > ~/trace
    cat ~/answer$turn
"#;
const GOOD: &str = "I read it.\n```yaml\nmembers:\n  - name: no\n    scope: [api/]\n    instruction: |\n      Add tax: like so\n      ```\n      tax()\n      ```\n```\nDone.";

fn planner(answers: &[&str]) -> Sandbox {
    let repo = project();
    repo.write("teams.yaml", SETTINGS);
    answers.iter().zip(0..).for_each(|(answer, turn)| repo.write(format!("../home/answer{turn}"), answer));
    repo
}

#[test]
fn its_plan_keeps_the_settings_and_runs_under_the_same_trace_id() {
    let repo = planner(&[GOOD]);
    let preview = repo.report(&["plan", "--goal", "Charge tax"], 0);
    assert_eq!((&preview["goal"], &preview["waves"]), (&json!("Charge tax"), &json!([["no"]])));
    assert!(repo.note("question0").contains("\napi/orders.py 7\n"), "{}", repo.note("question0"));
    assert!(repo.read("teams.yaml").contains("verify: test -s api/orders.py\n"));
    assert_eq!(repo.report(&["run"], 0)["trace_id"], repo.note("trace").trim());
    assert_ne!(repo.report(&["run"], 0)["trace_id"], repo.note("trace").trim());
}

#[test]
fn a_wrong_answer_is_handed_back_once_with_its_errors() {
    let repo = planner(&["members: [{name: a, depends_on: models}]", GOOD]);
    repo.report(&["plan", "--goal", "Charge tax"], 0);
    assert!(repo.note("question1").contains("`depends_on` names `models`, which is not a member"));
}

#[test]
fn it_cannot_write_a_shell_line() {
    let repo = planner(&["members: [{name: a, run: make}]", "verify: make\nmembers: [{name: a}]", GOOD]);
    repo.report(&["plan", "--goal", "Charge tax"], 1);
    assert!(repo.note("question1").contains("a planner may not write `run`"));
    assert_eq!((repo.note("question2"), repo.read("teams.yaml")), (String::new(), SETTINGS.into()));
}

#[test]
fn other_users_cannot_read_the_folder_that_it_keeps_its_files_in() {
    let repo = project();
    let command = r#"ls -ld "${GIT_TEAMS_BRIEF%/*}" > ~/folder; echo 'serial: It is small.'"#;
    repo.write("teams.yaml", json!({"agent": {"command": command}}).to_string());
    repo.sh("umask 022; git teams plan --goal Tax");
    assert!(repo.note("folder").starts_with("drwx------"), "{}", repo.note("folder"));
}

#[test]
fn it_may_advise_staying_serial() {
    let repo = planner(&["```yaml\nserial: It is three lines.\n```"]);
    assert_eq!(repo.report(&["plan", "--goal", "Charge tax"], 0)["serial"], "It is three lines.");
    assert_eq!(repo.read("teams.yaml"), SETTINGS);
}

#[test]
fn it_replaces_members_only_by_force() {
    let repo = planner(&[GOOD]);
    repo.write("teams.yaml", format!("{SETTINGS}members: [{{name: mine}}]"));
    repo.report(&["plan", "--goal", "Charge tax"], 2);
    assert_eq!(repo.note("question0"), "");
    assert_eq!(repo.report(&["plan", "--goal", "Charge tax", "--force"], 0)["waves"], json!([["no"]]));
}
