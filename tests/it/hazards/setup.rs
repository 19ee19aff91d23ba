//! What `setup` does is not the member's, and `verify` passes only what lands.

use serde_json::{Value, json};

use super::{EDIT, assert_says, findings, landed, one, project, run};
use crate::sandbox::Sandbox;

const TOKEN: &str = "f81d4fae7dec11d0a765";

fn after(setup: &str, line: &str) -> Value {
    let mut plan = one(line);
    plan["setup"] = json!(setup);
    plan
}

fn with_settings() -> (Sandbox, String) {
    let repo = project();
    repo.commit(&[("conf.yml", "token: 'none'\nretries: 1\n")]);
    (repo, format!("sed -i s/none/{TOKEN}/ conf.yml; echo API_KEY=x{TOKEN} > .env; echo NODE_ENV=development >> .env"))
}

#[test]
fn its_files_stay_out_whatever_happens_to_the_ignore_rules() {
    let setup = "echo x > .env; mkdir build; echo x > build/out; echo x > made";
    for abuse in ["true", "git add -A; git commit -qm all", "git stash -qu; git stash pop -q", "echo more >> made"] {
        let repo = project();
        run(&repo, &after(setup, &format!("echo other > .gitignore; echo own > build/own; {abuse}"))).exits(0);
        assert_eq!(landed(&repo), "M .gitignore\nA build/own", "{abuse}");
    }
}

#[test]
fn and_also_where_a_dependency_has_rewritten_the_rules() {
    let repo = project();
    let members = json!([
        {"name": "rules", "run": "echo other > .gitignore"},
        {"name": "next", "depends_on": "rules", "run": "touch own; git add -A"},
    ]);
    run(&repo, &json!({"setup": "mkdir build; touch build/out", "members": members})).exits(0);
    assert_eq!(landed(&repo), "A own");
}

#[test]
fn its_changes_are_in_no_commit_that_lands() {
    for (line, file, expected) in [
        (
            "sed -i s/1$/3/ conf.yml; git commit -qam own; git gc -q --prune=now",
            "conf.yml",
            "token: 'none'\nretries: 3\n",
        ),
        ("sed -i \"s/'/\\\"/g\" conf.yml", "conf.yml", "token: \"none\"\nretries: 1\n"),
        ("git mv conf.yml m.yml; echo n: 1 >> m.yml", "m.yml", "token: 'none'\nretries: 1\nn: 1\n"),
        ("git mv conf.yml moved.yml", "moved.yml", "token: 'none'\nretries: 1\n"),
        (
            "cp .env example; git add example; git commit -qm x; grep NODE .env > example",
            "example",
            "NODE_ENV=development\n",
        ),
        ("touch x; git add x; git commit -qm \"Use $(head -1 .env)\"", "x", ""),
    ] {
        let (repo, setup) = with_settings();
        run(&repo, &after(&setup, line)).exits(0);
        assert_eq!(repo.read(file), expected);
        assert!(!repo.git(&["log", "-p", "-m", "main"]).contains(TOKEN), "{line}");
    }
}

#[test]
fn a_secret_under_another_name_holds_the_member() {
    for line in [". ./.env; echo \"key = '$API_KEY'\" > leak", "(cat conf.yml; echo more) > leak"] {
        let (repo, setup) = with_settings();
        let ran = run(&repo, &after(&setup, line)).exits(1);
        assert_eq!(findings(&ran.json()), ["stray leak"], "{line}");
        assert!(!ran.stdout.contains(TOKEN));
    }
}

#[test]
fn a_value_that_the_base_has_is_no_secret() {
    let repo = project();
    repo.commit(&[(".env.example", &format!("API_KEY={TOKEN}\n"))]);
    run(&repo, &after("cp .env.example .env", "cp .env docs.txt")).exits(0);
}

fn with_lock(relock: Option<&str>) -> (Sandbox, Value) {
    let repo = project();
    repo.commit(&[("manifest", "1\n"), ("lock", "1\n"), ("stamp", "")]);
    let mut members = vec![json!({"name": "bump", "run": "echo 2 > manifest"}), json!({"name": "other", "run": EDIT})];
    members.extend(relock.map(|line| json!({"name": "relock", "depends_on": "bump", "run": line})));
    (repo, json!({"setup": "cp manifest lock", "verify": "cmp manifest lock && echo ran > stamp", "members": members}))
}

#[test]
fn what_it_derives_from_members_edits_is_work_if_the_member_takes_it_up() {
    for line in ["cp manifest lock", "git commit -qam relock"] {
        let (repo, plan) = with_lock(Some(line));
        run(&repo, &plan).exits(0);
        assert_eq!((repo.read("lock"), repo.read("stamp")), ("2\n".into(), String::new()));
    }
}

#[test]
fn and_is_stale_if_nobody_does() {
    for relock in [None, Some("touch unrelated")] {
        let (repo, plan) = with_lock(relock);
        let report = repo.run(&plan.to_string(), &[], 1);
        assert_eq!((report.merged(), report.faults()), (vec!["other"], vec!["stale bump".to_owned()]));
        let worktree = repo.report(&["resolve", "bump"], 0).worktree("bump");
        repo.write(worktree.join("lock"), "2\n");
        repo.report(&["done", "bump"], 0);
        repo.report(&["collect"], 0);
        assert_eq!(repo.read("lock"), "2\n");
    }
}

#[test]
fn no_link_leads_verify_to_the_users_copy() {
    let share = "ln -s $GIT_TEAMS_ROOT/node_modules node_modules";
    for (line, exit) in [("echo broken > lib/c.txt", 1), (EDIT, 0)] {
        let repo = project();
        repo.commit(&[(".gitignore", "node_modules/\n")]);
        repo.sh("mkdir -p node_modules/@own node_modules/dep; touch node_modules/dep/x; ln -s ../../lib node_modules/@own/lib");
        let mut plan = after(share, line);
        plan["verify"] = json!("test -e node_modules/dep/x && grep -qx c node_modules/@own/lib/c.txt");
        run(&repo, &plan).exits(exit);
        assert_eq!(repo.sh("readlink node_modules/@own/lib; cat lib/c.txt"), "../../lib\nc");
        let mut plan = one("echo broken > lib/c.txt");
        plan["verify"] = json!(format!("{share}; grep -qx c node_modules/@own/lib/c.txt"));
        assert_says(&run(&repo, &plan).exits(1), "lead to your own checkout");
    }
}

#[test]
fn a_folder_of_data_can_be_shared_by_a_link() {
    let repo = project();
    repo.commit(&[("data/.gitignore", "*.bin\n"), ("data/big.bin", "")]);
    let mut plan = after("rm -r data; ln -s $GIT_TEAMS_ROOT/data data; ln -s $GIT_TEAMS_ROOT/data other", EDIT);
    plan["verify"] = json!("test -e data/big.bin -a -e other/big.bin");
    run(&repo, &plan).exits(0);
}

#[test]
fn an_edit_that_cannot_be_told_from_its_changes_is_held_and_not_guessed_at() {
    let repo = project();
    repo.commit(&[("list", "z\na\nb\n")]);
    assert_eq!(findings(&run(&repo, &after("sort -o list list", "sed -i /z/d list")).exits(1).json()), ["stray list"]);
    run(&repo, &after("sed -i 2,3d list", "git checkout list; sed -i s/b/B/ list")).exits(0);
    assert_eq!(repo.read("list"), "z\na\nB\n");
}

#[test]
fn a_secret_reaches_neither_a_summary_nor_a_name_nor_a_dependents_work() {
    let (repo, setup) = with_settings();
    let mut plan = after(&setup, &format!("{EDIT}; echo '{{\"summary\": \"Used {TOKEN}\"}}' > $GIT_TEAMS_RESULT"));
    plan["commit"] = json!({"message": "{summary}"});
    run(&repo, &plan).exits(0);
    run(&repo, &after(&setup, &format!("touch cache-{TOKEN}"))).exits(1);
    let members = json!([
        {"name": "one", "run": "touch one; test $GIT_TEAMS_ATTEMPT = 2 || cat conf.yml > one"},
        {"name": "two", "depends_on": "one", "run": "cp one two"},
    ]);
    run(&repo, &json!({"setup": setup, "members": members})).exits(1);
    repo.report(&["retry", "one"], 0);
    assert_eq!(repo.report(&["collect"], 1).faults(), ["stray two"]);
    assert!(!repo.git(&["log", "-p", "-m", "main"]).contains(TOKEN));
}

#[test]
fn a_stale_file_can_be_accepted_where_the_base_fails() {
    let repo = project();
    let mut plan = one(EDIT);
    plan["verify"] = json!("grep -q edited a.txt && echo passed > b.txt");
    let report = repo.run(&plan.to_string(), &[], 1);
    assert_eq!(report.faults(), ["stale m"]);
    repo.report(&["collect", "--accept", report.finding()], 0);
}
