use itertools::Itertools;
use serde_json::json;

use super::{plan, repo, solo};
use crate::runs::text;
use crate::sandbox::Sandbox;

#[test]
fn a_member_has_the_callers_environment_its_own_variables_and_ports_of_its_own() {
    let repo = repo();
    let line = "echo $MINE $GIT_TEAMS_RUN $GIT_TEAMS_MEMBER $GIT_TEAMS_MESSAGE_ID $GIT_TEAMS_TRACE_ID $GIT_TEAMS_ATTEMPT \
                $(git branch --show-current) > $GIT_TEAMS_MEMBER; echo $GIT_TEAMS_PORT >> $HOME/ports; test -s $GIT_TEAMS_BRIEF";
    let members: Vec<_> = (0..6).map(|n| json!({ "name": format!("m{n}"), "run": line })).collect();
    let report = repo.with_shell("MINE=kept", "run", &plan(json!({}), members.into()), 0);
    let [run, id, trace] = [&report["run_id"], &report["message_ids"][3], &report["trace_id"]].map(text);
    assert_eq!(repo.read("m3"), format!("kept {run} m3 {id} {trace} 1 teams/{run}/m3\n"));
    let ports: Vec<u16> = repo.note("ports").lines().map(|port| port.parse().unwrap()).sorted().collect();
    assert!(ports.len() == 6 && ports.windows(2).all(|pair| pair[1] - pair[0] >= 10), "{ports:?}");
}

#[test]
fn started_from_a_hook_children_get_none_of_gits_local_variables() {
    let repo = repo();
    let check = "for name in $(git rev-parse --local-env-vars); do ! printenv $name || exit 1; done";
    let members =
        json!([{ "name": "m", "run": format!("{check}; touch x; git add x; git commit -qm own"), "test": check }]);
    let plan = plan(json!({ "setup": check, "verify": check }), members);
    repo.with_shell("GIT_DIR=$PWD/.git GIT_WORK_TREE=$PWD GIT_INDEX_FILE=$PWD/.git/index", "run", &plan, 0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert!(repo.repo.join("x").exists());
}

#[test]
fn without_its_git_file_a_member_does_not_reach_a_repository_further_up() {
    let repo = repo();
    repo.sh("git init -q ..");
    let report = repo.run(&solo("rm .git; git rev-parse --git-dir > $HOME/found"), &[], 1);
    assert_eq!((report.error("m"), repo.note("found")), ("lost", String::new()));
}

#[test]
fn state_is_for_its_owner_only_and_holds_no_environment() {
    let repo = repo();
    let members = json!([
        { "name": "m", "run": "echo output; touch x; ls -ld $(dirname $GIT_TEAMS_RESULT) > $HOME/scratch" },
        { "name": "failing", "run": "false" },
    ]);
    let plan = plan(json!({ "fanout": { "mode": "tmux" }, "verify": "true" }), members);
    repo.with_shell("umask 0; TOKEN=hunter2-secret", "run", &plan, 1);
    assert_eq!(repo.sh("find .git/git-teams/runs -perm -040 -o -perm -004 -o -perm -020 -o -perm -002"), "");
    assert!(repo.note("scratch").starts_with("drwx------"));
    assert_eq!(repo.sh("grep -rl hunter2-secret .. || true"), "");
}

#[test]
fn a_shared_cargo_folder_becomes_the_worktrees_own() {
    let repo = Sandbox::with_files(&[("Cargo.toml", "")]);
    let build = "test $CARGO_TARGET_DIR = $PWD/target && echo built > target/program";
    let plan = |file: &str| {
        plan(json!({ "verify": build }), json!([{ "name": "m", "run": format!("{build} && touch {file}") }]))
    };
    repo.with_shell("CARGO_TARGET_DIR=$HOME/shared", "run", &plan("by-variable"), 0);
    repo.write("../home/.cargo/config.toml", "[build]\ntarget-dir = 'shared'\n");
    repo.run(&plan("by-config"), &[], 0);
    assert_eq!(repo.files_in("main"), ["Cargo.toml", "by-config", "by-variable"]);
}

#[test]
fn an_editable_install_of_the_users_checkout_does_not_hide_the_members_code() {
    let repo = Sandbox::with_files(&[("src/shop/__init__.py", "PRICE = 1\n"), (".gitignore", "__pycache__\n")]);
    repo.sh("python3 -m venv --without-pip ../venv; cd ../venv/lib/python*/site-packages; echo $HOME/../repo/src > shop.pth");
    let check = |price| format!("python -c 'import shop; assert shop.PRICE == {price}'");
    repo.sh(&format!(". ../venv/bin/activate; {}", check(1)));
    let members = json!([{ "name": "m", "run": "echo PRICE = 22 > src/shop/__init__.py", "test": check(22) }]);
    repo.with_shell(". ../venv/bin/activate;", "run", &plan(json!({ "verify": check(22) }), members), 0);
}

#[test]
fn the_report_says_when_shared_config_hooks_or_the_base_changed() {
    let repo = repo();
    repo.sh("git checkout -q -b elsewhere");
    let line = "git config alias.x y; echo true > $(git rev-parse --git-path hooks)/pre-commit; \
                touch x; git add x; git commit -qnm own; git update-ref refs/heads/main HEAD";
    let report = repo.run(&plan(json!({ "base": "main" }), json!([{ "name": "m", "run": line }])), &[], 0);
    let notes = report["notes"].to_string();
    assert!(
        ["config changed while m ran", "hooks changed", "main was moved"].iter().all(|it| notes.contains(it)),
        "{notes}"
    );
}
