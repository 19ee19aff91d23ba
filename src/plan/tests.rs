//! What the command line does not show of a checked plan, and a seeded fuzzer for the reader.

use std::time::Duration;

use bstr::BString;

use super::*;
use crate::error::Result;

struct Files(Vec<BString>);

impl Project for Files {
    fn files(&self) -> &[BString] {
        &self.0
    }

    fn sizes(&self, files: &[BString]) -> Result<Vec<u64>> {
        Ok(vec![100; files.len()])
    }

    fn imports(&self, _: &[BString]) -> Result<Vec<(BString, BString)>> {
        Ok(Vec::new())
    }
}

fn project() -> Files {
    Files([&b"api/a.py"[..], b"api/b.py", b"api/\xff.py", b"docs/contract.md"].map(BString::from).into())
}

fn check(text: &[u8]) -> Result<Plan> {
    Ok(Draft::read("plan", text)?.check(&project())?.plan)
}

const EVERY_KEY: &str = r#"
x-shared: &shared {test: pytest, timeout: 1h30m}
goal: Make it async
base: main
into: async
agent: {name: claude, model: big, args: --max-turns 5}
setup: uv sync
verify: uv run pytest
context: [docs/contract.md]
fanout: {mode: in-process, max_workers: auto, provider_concurrency: 5, max_dependency_depth: 2, context_window: 200_000,
  context_budget_ratio: 0.5, timeout: 90, checkout: scope, keep: ./target/, worktrees: ../w, launcher: [srun, -n1]}
collect: {timeout: 0, require_all: true, require_diff: true, max_retries: 0, on_conflict: retry, hold_on: note,
  outside_scope: note, union: true, history: squash, review: {command: "true"}}
members:
  - name: codemod
    scope: ["api/**/*.py", "!api/legacy.py"]
    run: fix {files}
    split: 2
  - <<: *shared
    name: api
    instruction: |
      Do it.
    depends_on: [codemod]
    tools: read, edit
  - {name: person, agent: manual, require_diff: no}
"#;

#[test]
fn defaults_and_rules_are_applied() {
    let plan = check(EVERY_KEY.as_bytes()).unwrap();
    let members = plan.members.iter().map(|it| (&*it.name, it.timeout.map(format_duration), it.require_diff));
    let limit = |text: &str| Some(text.to_owned());
    let expected = [
        ("codemod-1", limit("1m30s"), false),
        ("codemod-2", limit("1m30s"), false),
        ("api", limit("4h30m"), true),
        ("person", None, false),
    ];
    assert_eq!(members.collect::<Vec<_>>(), expected);
    let claude =
        Agent::Known { program: Program::Claude, model: limit("big"), args: vec!["--max-turns".into(), "5".into()] };
    assert_eq!(plan.members[2].performer, Performer::Agent(claude));
    assert_eq!(plan.members[2].tools, Some(vec![Tool::Read, Tool::Edit]));
    assert_eq!((plan.context_budget(), plan.collect.timeout), (100_000, Duration::ZERO));
    assert_eq!(plan.fanout.keep, ["target"]);
}

#[test]
fn a_stored_plan_reads_back_the_same() {
    let plan = check(EVERY_KEY.as_bytes()).unwrap();
    assert_eq!(serde_json::from_str::<Plan>(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
}

#[test]
fn no_mutation_of_a_plan_panics_or_goes_unexplained() {
    let pieces: Vec<&str> =
        "*shared|&a |<<: |!|[|]|{|}|: |- |\n|\t|\"|'|#|~|..|**|\\|é|\u{feff}|0|-1|1e999|4294967295|auto|? |\0|/"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut text = EVERY_KEY.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..text.len());
            let end = (start + random.usize(..6)).min(text.len());
            text.splice(start..end, random.choice(&pieces).unwrap().bytes());
        }
        match check(&text) {
            Ok(plan) => accepted += usize::from(triage(&plan, &project()).is_ok()),
            Err(error) => assert!(error.message.starts_with("plan:") && !error.hints.is_empty(), "{error:?}"),
        }
    }
    assert!(accepted > 30);
}
