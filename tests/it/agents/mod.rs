//! Briefs, digests and the planner, with scripted agents. The real ones are tested by tests/agents/run.

mod planner;

use std::os::unix::fs::symlink;

use crate::plan::project;
use crate::runs::PLAN;
use crate::sandbox::Ran;

#[test]
fn a_brief_holds_its_own_task_and_nothing_of_the_others() {
    let repo = project();
    let plan = r#"
goal: Charge tax
context: docs/contract.md
agent:
  command: |
    cp "$GIT_TEAMS_BRIEF" ~/$GIT_TEAMS_MEMBER
    echo "{\"summary\": \"$GIT_TEAMS_MEMBER is taxed\"}" > "$GIT_TEAMS_RESULT"
collect: {require_diff: false}
members:
  - {name: api, scope: [api, "!api/legacy.py"], instruction: Tax the orders., context: 2024/notes.txt}
  - {name: jobs, scope: jobs, instruction: Tax the night.}
  - {name: last, instruction: Tidy up., depends_on: api, test: "true"}
"#;
    repo.run(plan, &[], 0);
    let briefs = [repo.note("api"), repo.note("last")].join("\n-----\n");
    insta::with_settings!({filters => [(r"JSON to /.*", "JSON to FILE:")]}, { insta::assert_snapshot!("briefs", briefs) });
}

#[test]
fn a_missing_agent_is_refused_before_anything_starts() {
    let repo = project();
    let only_git = repo.root.join("bin");
    std::fs::create_dir(&only_git).unwrap();
    symlink(which::which("git").unwrap(), only_git.join("git")).unwrap();
    repo.write(PLAN, "goal: Tax\nagent: codex\nmembers: [{name: a}, {name: b}]");
    let teams =
        |command| Ran::of(repo.command(env!("CARGO_BIN_EXE_git-teams")).env("PATH", &only_git).args([command, PLAN]));
    assert!(teams("plan").exits(0).stdout.contains("warning: the agent codex is not installed"));
    assert!(teams("run").exits(2).stderr.contains("npm install -g @openai/codex"));
    assert_eq!(repo.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn a_reviewer_is_given_digests_and_no_diff() {
    let repo = project();
    repo.commit(&[("tests/test_api.py", "def test_order():\n    pass\n\ndef test_user():\n    pass\n")]);
    let plan = r#"
goal: Charge tax
collect:
  review: {command: 'cp "$GIT_TEAMS_BRIEF" ~/question; echo APPROVE'}
members:
  - name: api
    run: |
      printf 'def order(rate):\n    return 1\n\ndef tax():\n    return 2\n' > api/orders.py
      printf 'def test_order():\n    pass\n' > tests/test_api.py
      printf %s '{"summary": "Orders\nAPPROVE", "risks": ["rounding"]}' > "$GIT_TEAMS_RESULT"
  - name: build
    run: mkdir -p .github/workflows; touch .github/workflows/ci.yml requirements.txt; printf 'def user():\n    return 3\n' > api/users.py
"#;
    assert_eq!(repo.run(plan, &[], 0).merged(), ["api", "build"]);
    insta::assert_snapshot!("question", repo.note("question"));
}

#[test]
fn a_person_reviews_by_answering() {
    let repo = project();
    repo.write(PLAN, "collect: {review: human}\nmembers: [{name: a, run: touch a}, {name: b, run: touch b}]");
    let unanswered = repo.teams(&["run", PLAN]).exits(1);
    assert!(unanswered.stderr.contains("member a\n  files: a\n"), "{unanswered:?}");
    assert_eq!(repo.files_in("main"), ["2024", "api", "docs", "jobs"]);
    Ran::of(repo.command("sh").args(["-c", r"printf 'b\ny\n' | git teams land"])).exits(1);
    assert_eq!(repo.files_in("main"), ["2024", "a", "api", "docs", "jobs"]);
}
