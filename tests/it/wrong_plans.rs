//! Each wrong plan gets one message, with its line, its cause and a suggestion.

use std::fmt::Write;

use crate::plan::{plan, project};
use crate::sandbox::Ran;

/// A plan that starts with `+` is a member's further keys, from line 4.
const WRONG: &[&str] = &[
    "",
    "just words",
    "- name: a",
    "members: []",
    "members:\n  api:\n    run: x",
    "members:\n  - api",
    "goal: x\nmembrs: []",
    "goal: x\nmax_workers: 2",
    "goal: x\nfanout:\n  max_worker: 2",
    "goal: x\nfanout:\n  max_workers: 0",
    "goal: x\nfanout:\n  mode: tmx",
    "goal: x\nfanout:\n  context_budget_ratio: 20",
    "goal: x\nfanout:\n  launcher: srun '",
    "goal: x\nfanout: 4",
    "goal: x\ncollect:\n  require_all: maybe",
    "goal: x\ncollect:\n  max_retries: -1",
    "goal: x\ncollect:\n  outside_scope: warning",
    "goal: x\ncollect:\n  review: humn",
    "goal: x\ngoal: y",
    "goal: x\n---\ngoal: y",
    "goal: x\nbase: mian",
    "goal: x\nagent: claud",
    "goal: x\nagent: {model: big}",
    "goal: x\nagent: {command: x, model: big}",
    "goal: x\nverify: ! grep -r TODO",
    "goal: x\nverify: [make, test]",
    "goal: x\nfanout:\n\tmode: tmux",
    "members:\n  - run: x",
    "members:\n  - name: a",
    "members:\n  - {name: a, agent: claude}",
    "members:\n  - {name: my api, run: x}",
    "members:\n  - {name: ../a, run: x}",
    "members:\n  - {name: a.lock, run: x}",
    "members:\n  - {name: Result, run: x}",
    "members:\n  - name: a\n    run: echo a: b",
    "members:\n  - name: a\n    run: x {files}\n    scope: apl/*.py",
    "members:\n  - name: a\n    run: x {files}\n    scope: '*.py'",
    "members:\n  - name: a\n    run: x {files}\n    scope: api\\orders.py",
    "goal: x\nmembers:\n  - {name: a, agent: codex, tools: [read, edit]}",
    "goal: x\nmembers:\n  - {name: a, agent: claude, tools: [raed]}",
    "goal: x\ndefaults: &shared {run: x}",
    "+test: sh -c 'lint {files}'",
    "goal: x\nverify: lint {files}",
    "+scop: api",
    "+verify: make",
    "+agent: claude",
    "+tools: read",
    "+timeout: soon",
    "+timeout: 0",
    "+split: many",
    "+split: 5000",
    "+scope: []",
    "+scope: *.py",
    "+scope: [api, !api/legacy.py]",
    "+scope:\n      - api\n      - !api/legacy.py",
    "+scope: /api",
    "+scope: ../other",
    "+scope: 'api/[a'",
    "+scope: [api/users.py, '!api/']",
    "+scope: {api: all}",
    "+context: docs/contrct.md",
    "+context: notes.md",
    "+depends_on: a",
    "+depends_on: modles\n  - {name: models, run: x}",
    "+depends_on: b\n  - {name: b, run: x, depends_on: c}\n  - {name: c, run: x, depends_on: a}",
    "+depends_on: b\n  - {name: b, run: x, depends_on: c}\n  - {name: c, run: x, depends_on: d}\n  - {name: d, run: x}",
    "+test: x\n  - {name: A, run: x}",
    "+split: 2\n  - {name: a-2, run: x}",
    "+context: [docs, big.md]",
];

fn complaint(ran: Ran) -> String {
    let ran = ran.exits(2);
    assert!(ran.stderr.starts_with("error: teams.yaml:") && ran.stderr.contains("\nhint: "), "{ran:?}");
    assert_eq!(ran.json()["error"].as_str(), ran.stderr.lines().next().unwrap().strip_prefix("error: "));
    ran.stderr
}

#[test]
fn each_is_explained() {
    let repo = project();
    repo.commit(&[("big.md", &"word ".repeat(30_000))]);
    let mut all = String::new();
    for text in WRONG {
        let text = text
            .strip_prefix('+')
            .map_or(text.to_string(), |keys| format!("members:\n  - name: a\n    run: x\n    {keys}"));
        writeln!(all, "{text}\n{}", complaint(plan(&repo, &text))).unwrap();
    }
    insta::assert_snapshot!(all);
    assert!(complaint(plan(&repo, b"members:\n  - name: caf\xe9\n")).contains(":2: this line is not UTF-8"));
}

#[test]
fn a_plan_past_a_limit_is_refused_under_a_cap_on_memory_and_time() {
    let repo = project();
    let laughs = (1..30)
        .fold("x-0: &a0 [a, a]\n".to_owned(), |text, n| format!("{text}x-{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let long_alias = format!("x-a: &a {}\nfanout:\n  keep: [{}]", "a".repeat(1 << 20), "*a,".repeat(5000));
    let members = (0..2001).fold("members:\n".to_owned(), |text, n| format!("{text}- {{name: m{n}, run: x}}\n"));
    let cases = [
        ("#".repeat(5 << 20), "at most 4 MiB"),
        (format!("x-a: {}", "[".repeat(100_000)), "32 levels"),
        (format!("x-a:\n{}", "- ".repeat(100_000)), "32 levels"),
        (laughs, "250000 values"),
        (long_alias, "too large"),
        (members, "at most 2000 members"),
    ];
    for (text, limit) in cases {
        repo.write("teams.yaml", text);
        let capped = Ran::of(repo.command("sh").args(["-c", "ulimit -d 500000; ulimit -t 30; git teams plan --json"]));
        let complaint = complaint(capped);
        assert!(complaint.contains(limit), "{complaint}");
    }
}
