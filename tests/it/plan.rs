//! `plan` and `init`: what a plan means, as `plan --json` shows it.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

pub fn project() -> Sandbox {
    Sandbox::with_files(&[
        ("api/orders.py", "def order():\n    return 1\n"),
        ("api/users.py", "def user():\n    return 2\n"),
        ("api/legacy.py", "OLD = 1\n"),
        ("jobs/nightly.py", "def run():\n    pass\n"),
        ("docs/contract.md", "Orders are numbers.\n"),
        ("2024/notes.txt", "notes\n"),
    ])
}

pub fn plan(repo: &Sandbox, text: impl AsRef<[u8]>) -> Ran {
    repo.write("teams.yaml", text);
    repo.teams(&["plan", "--json"])
}

#[track_caller]
fn preview(repo: &Sandbox, text: impl AsRef<[u8]>) -> Value {
    plan(repo, text).exits(0).json()
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

fn modules(count: usize, text: impl Fn(usize) -> String) -> Sandbox {
    let files: Vec<_> = (0..count).map(|n| (format!("app/m{n:02}.py"), text(n))).collect();
    Sandbox::with_files(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

const CLEAN: &str = "\
goal: Tidy up
collect:
  require_all: true
members:
  - name: \"no\"
    scope: [api, \"!api/legacy.py\"]
    context: [docs/contract.md]
    run: touch ran {files}
  - name: \"1.10\"
    scope: [\"2024\"]
    context: [docs/contract.md]
    depends_on: [\"no\"]
    run: touch ran {files}
";

#[test]
fn it_shows_waves_and_files_and_changes_nothing() {
    let repo = project();
    repo.write("teams.yaml", CLEAN);
    let refs = repo.git(&["for-each-ref"]);
    let shown = Ran::of(repo.command("git").args(["teams", "plan"]).current_dir(repo.repo.join("jobs"))).exits(0);
    let commit = repo.git(&["rev-parse", "HEAD"]);
    insta::assert_snapshot!("preview", shown.stdout.replace(&commit[..10], "COMMIT"));
    assert_eq!(repo.git(&["for-each-ref"]), refs);
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? teams.yaml");
}

#[test]
fn a_plan_as_people_save_and_type_it_means_the_same() {
    let repo = project();
    let clean = preview(&repo, CLEAN);
    assert_eq!(clean["waves"], json!([["no"], ["1.10"]]));
    let loosely = "\
---
x-shared: &shared
  context: ./docs/contract.md   # one string for a list
  run: >
    touch ran {files}
goal:   'Tidy up'
verify:
fanout:
collect: {require_all: yes}
members:
- <<: *shared
  name: no
  scope:
  - ./api/
  - '!./api/legacy.py'
- {<<: *shared, name: 1.10, scope: 2024, depends_on: no, tools: ~}
...
";
    let as_json = json!({"$schema": "plan.json", "goal": "Tidy up", "members": [
        {"name": "no", "scope": ["api/**", "!api/legacy.py"], "context": "docs", "run": "x"},
        {"name": "1.10", "scope": "2024/", "context": "docs/*.md", "depends_on": "no", "run": "x"},
    ]});
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tabbed = format!("{as_json:#}").replace("  ", "\t");
    let texts = [loosely, &CLEAN.replace('\n', "\r\n"), &format!("\u{feff}{CLEAN}"), CLEAN.trim_end(), &tabbed];
    for text in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(preview(&repo, text), clean, "{}", String::from_utf8_lossy(text));
    }
}

#[test]
fn names_and_paths_may_be_in_any_script() {
    let repo = Sandbox::with_files(&[("文档/说明.md", "a\n"), ("हिन्दी.md", "b\n")]);
    let shown =
        preview(&repo, "members:\n- {name: 文档, scope: 文档/*.md, run: x}\n- {name: हिन्दी, scope: हिन्दी.md, run: x}");
    assert_eq!(each(&shown["members"], "files"), [&json!(["文档/说明.md"]), &json!(["हिन्दी.md"])]);
}

#[test]
fn fifty_files_go_to_five_even_shards_and_a_dependent_waits_for_all() {
    let repo = modules(50, |n| format!("def f{n:02}():\n    pass\n"));
    let shown = preview(
        &repo,
        "members:\n- {name: app, scope: app, split: 5, run: x}\n- {name: last, depends_on: app, run: x}",
    );
    let shards = json!(["app-1", "app-2", "app-3", "app-4", "app-5"]);
    assert_eq!(shown["waves"], json!([shards, ["last"]]));
    assert_eq!(shown["members"][5]["depends_on"], shards);
    assert!(each(&shown["members"], "files")[..5].iter().all(|files| files.as_array().unwrap().len() == 10));
}

#[test]
fn files_that_import_each_other_share_a_shard() {
    let repo = modules(6, |n| format!("from app.m{0:02} import f{0}\n\ndef f{n}():\n    pass\n", 5 - n));
    let shown = preview(&repo, "members: [{name: app, scope: app, split: 3, run: x}]");
    let pairs = [0, 1, 2].map(|n| json!([format!("app/m{n:02}.py"), format!("app/m{:02}.py", 5 - n)]));
    assert_eq!(each(&shown["members"], "files"), pairs.each_ref());
}

#[test]
fn it_lists_who_uses_a_scope_from_another_or_from_outside() {
    let repo = project();
    let user = "from api.orders import order\n";
    repo.commit(&[("jobs/nightly.py", user), ("web/page.py", user), ("web/other.py", "orders = 1\n")]);
    let shown = preview(&repo, "members: [{name: a, scope: api, run: x}, {name: b, scope: jobs, run: x}]");
    assert_eq!(shown["outside_users"], json!({"web/page.py": ["api/orders.py"]}));
    assert_eq!(each(&shown["advice"], "message"), ["b uses what a may change: jobs/nightly.py imports api/orders.py"]);
}

#[test]
fn a_scope_over_the_budget_draws_the_split_that_fits() {
    let repo = modules(12, |_| "# four bytes a token\n".repeat(100));
    let text = "fanout: {context_window: 8000}\nmembers:\n- name: app\n  scope: app\n  agent: {command: x}\n";
    let warning = "teams.yaml:3: the files of `app` take about 6300 tokens, over the budget of 1600; \
        `split: 4` or `split: auto` would share them out";
    assert_eq!(preview(&repo, text)["warnings"], json!([warning]));
    let shown = preview(&repo, format!("{text}  split: auto\n"));
    assert_eq!(each(&shown["members"], "scope_tokens"), [1575; 4]);
    assert_eq!(shown["warnings"], json!([]));
}

#[test]
fn automatic_workers_follow_the_provider_the_files_and_the_overlap() {
    let repo = modules(30, |_| "pass\n".into());
    let workers = |settings: &str, scopes: [&str; 2]| {
        let members =
            format!("[{{name: a, scope: '{}', run: x}}, {{name: b, scope: '{}', run: x}}]", scopes[0], scopes[1]);
        preview(&repo, format!("fanout: {{max_workers: auto, {settings}}}\nmembers: {members}"))["max_workers"].clone()
    };
    assert_eq!(workers("", ["app/m0*", "app/m1*"]), 8);
    assert_eq!(workers("provider_concurrency: 5", ["app/m0*", "app/m1*"]), 3);
    assert_eq!(workers("", ["app/m0[0-2].py", "app/m1[0-2].py"]), 3);
    assert_eq!(workers("", ["app", "app"]), 4);
    assert_eq!(workers("provider_concurrency: 1", ["app/m0*", "app/m1*"]), 1);
}

#[test]
fn triage_says_when_fanning_out_will_not_pay_and_who_will_collide() {
    let repo = project();
    repo.commit(&[("api/big.py", &"x = 1\n".repeat(1000))]);
    let advice = |members: &str| {
        let shown = preview(&repo, format!("agent: {{command: x}}\nmembers: [{members}]"));
        let advice = shown["advice"].as_array().unwrap().iter();
        advice.map(|it| format!("{} {}", it["kind"], it["members"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(advice("{name: a, scope: api}, {name: b, scope: jobs}"), [""; 0]);
    assert_eq!(advice("{name: a, scope: api}, {name: b, scope: api, depends_on: a}"), ["serial [a,b]"]);
    assert_eq!(advice("{name: a, scope: docs}, {name: b, scope: jobs}"), ["small [a,b]"]);
    assert_eq!(advice("{name: a, scope: api}, {name: b}"), ["whole-picture [b]"]);
    assert_eq!(advice("{name: a, scope: api}, {name: b, scope: '**/users.py'}"), ["shared-files [a,b]"]);
}

#[test]
fn a_scope_may_name_new_files_and_a_dependency_may_write_the_context() {
    let shown = preview(
        &project(),
        "members:\n- {name: a, scope: docs/new.md, run: x}\n- {name: b, scope: 'job/*.py', run: x}\n\
         - {name: c, depends_on: a, context: docs/new.md, run: x}",
    );
    assert_eq!(shown["members"][2]["context"], json!(["docs/new.md"]));
    let warning =
        "teams.yaml:3: the scope `job/*.py` matches no file, so it covers only new ones; did you mean `jobs/*.py`?";
    assert_eq!(shown["warnings"], json!([warning]));
}

#[test]
fn init_fits_the_repository() {
    let package = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    let projects = [
        (&[("Cargo.toml", ""), ("src/lib.rs", "")][..], json!(null), json!("cargo test")),
        (&[("uv.lock", ""), ("shop/a.py", ""), ("tests/test_a.py", "")], json!("uv sync"), json!("uv run pytest -q")),
        (&[package, ("package-lock.json", "")], json!("npm ci"), json!("npm test")),
        (
            &[("go.mod", ""), ("a.go", ""), ("b.go", ""), ("c.go", ""), ("d.go", "")],
            json!(null),
            json!("go test ./..."),
        ),
        (&[("README", "")], json!(null), json!(null)),
    ];
    for (files, setup, verify) in projects {
        let repo = Sandbox::with_files(files);
        let made = repo.teams(&["init", "--json"]).exits(0).json();
        assert_eq!((&made["setup"], &made["verify"]), (&setup, &verify));
        let text = std::fs::read_to_string(repo.repo.join("teams.yaml")).unwrap();
        assert!(text.contains(&verify.as_str().map_or("\n# verify: ".into(), |line| format!("\nverify: {line}\n"))));
        assert_eq!(repo.teams(&["plan", "--json"]).exits(0).json()["warnings"], json!([]));
    }
}

#[test]
fn init_links_the_schema_and_replaces_no_plan() {
    let repo = project();
    repo.teams(&["init"]).exits(0);
    let read = |path: &str| std::fs::read_to_string(repo.repo.join(path)).unwrap();
    let text = read("teams.yaml");
    let schema = read(text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap());
    assert_eq!(schema, repo.teams(&["plan", "--schema"]).exits(0).stdout);
    assert!(schema.contains("max_dependency_depth"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? teams.yaml");

    repo.write("teams.yaml", "mine");
    assert!(repo.teams(&["init"]).exits(2).stderr.contains("--force"));
    assert_eq!(read("teams.yaml"), "mine");
    repo.teams(&["init", "--force"]).exits(0);
    assert_eq!(read("teams.yaml"), text);
}
