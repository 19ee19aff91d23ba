use std::process::Child;

use serde_json::json;

use super::{NOTE_PIDS, plan, repo, solo};
use crate::runs::{GATE, PLAN, Report, text};
use crate::sandbox::{Ran, Sandbox, end_of, start};

/// A launcher that runs its command in a fresh clone.
const IN_A_CLONE: &str =
    "cd $(mktemp -d $HOME/worker.XXXXXX) && git clone -q $HOME/../hub.git clone && cd clone && exec \"$@\"";

fn with_remote() -> Sandbox {
    let repo = repo();
    repo.sh("git clone -q --bare . ../hub.git; git remote add origin ../hub.git");
    repo
}

impl Sandbox {
    fn fan_out_remote(&self, plan: &str) -> Report {
        self.write(PLAN, plan);
        self.report(&["fanout", "--remote", "origin", PLAN], 0)
    }

    fn start_worker(&self, run: &Report, member: &str) -> Child {
        let mut worker = self.command("sh");
        worker.args([
            "-c",
            IN_A_CLONE,
            "sh",
            "git-teams",
            "work",
            "--remote",
            "origin",
            "--run",
            text(&run["run_id"]),
            member,
        ]);
        start(&mut worker)
    }

    fn work(&self, run: &Report, member: &str) -> Option<i32> {
        end_of(&mut self.start_worker(run, member)).code()
    }

    fn remote_refs(&self) -> String {
        self.git(&["ls-remote", "origin", "refs/git-teams/*"])
    }
}

#[test]
fn members_run_in_other_clones_with_dependencies_logs_and_findings() {
    let repo = with_remote();
    repo.commit(&[("unpushed.txt", "only here\n")]);
    let members = json!([
        { "name": "one", "run": "cp unpushed.txt a.txt; git commit -qam 'Its own commit'; echo said" },
        { "name": "rival", "run": "echo rival > a.txt" },
        { "name": "after", "depends_on": "one", "run": "cp a.txt copy", "test": "test -s copy" },
    ]);
    let run = repo.fan_out_remote(&plan(json!({}), members));
    assert_eq!(repo.work(&run, "after"), Some(2));
    assert_eq!((repo.work(&run, "one"), repo.work(&run, text(&run["message_ids"][1]))), (Some(0), Some(0)));
    assert_eq!(repo.report(&["status"], 3).pending(), ["after"]);
    assert_eq!(repo.work(&run, "after"), Some(0));

    let report = repo.report(&["collect"], 1);
    assert_eq!((report.merged(), report.faults()), (vec!["one", "after"], vec!["overlap one+rival".into()]));
    assert_eq!((repo.read("copy"), repo.teams(&["logs", "one"]).stdout), ("only here\n".into(), "said\n".into()));
    assert!(repo.git(&["log", "--format=%s"]).contains("Its own commit"));
    assert_eq!(repo.sh("ls -d $HOME/worker.*/* | grep -v /clone$ || true"), "");
    repo.report(&["clean"], 0);
    assert_eq!((repo.remote_refs(), repo.on_branch(&report, "rival", "a.txt")), (String::new(), "rival".into()));
}

#[test]
fn the_launcher_submits_each_task_and_each_retry() {
    let repo = with_remote();
    let members = json!([
        { "name": "sound", "run": "echo sound > b.txt" },
        { "name": "shaky", "instruction": "Try", "agent": { "command": "cat b.txt >> seen; test $GIT_TEAMS_ATTEMPT = 2" } },
    ]);
    // Like a batch engine, it returns at once.
    let launcher = json!(["sh", "-c", format!("({IN_A_CLONE}) &"), "sh"]);
    repo.fan_out_remote(&plan(json!({ "collect": {}, "fanout": { "launcher": launcher } }), members));
    assert_eq!(repo.report(&["collect"], 0).member("shaky")["attempts"], 2);
    assert_eq!(repo.read("seen"), "b\nsound\n");
}

#[test]
fn workers_may_share_the_coordinators_own_repository() {
    let repo = with_remote();
    let members: Vec<_> =
        (0..4).map(|n| json!({ "name": format!("m{n}"), "run": "touch $GIT_TEAMS_MEMBER" })).collect();
    repo.fan_out_remote(&plan(json!({ "fanout": { "launcher": ["env"] } }), members.into()));
    assert_eq!(repo.report(&["collect"], 0).merged().len(), 4);
    repo.report(&["clean"], 0);
    assert_eq!(
        repo.sh("git for-each-ref --format='%(refname)' refs/heads refs/git-teams/workers; ls .."),
        "refs/heads/main\nhome\nhub.git\nplan.yaml\nrepo"
    );
}

#[test]
fn a_worker_that_dies_is_a_timeout_and_its_late_result_changes_nothing() {
    let repo = with_remote();
    let line = format!("echo $GIT_TEAMS_ATTEMPT >> a.txt; test $GIT_TEAMS_ATTEMPT = 2 || {{ {NOTE_PIDS}; {GATE}; }}");
    let run =
        repo.fan_out_remote(&plan(json!({ "fanout": { "timeout": "3s" } }), json!([{ "name": "m", "run": line }])));
    let mut frozen = repo.start_worker(&run, "m");
    repo.await_note("supervisor");
    repo.sh(&format!("kill -STOP {}", frozen.id()));
    assert_eq!(repo.report(&["collect"], 1).error("m"), "timeout");

    repo.open_gate();
    repo.sh(&format!("kill -CONT {}", frozen.id()));
    end_of(&mut frozen);
    assert!(repo.remote_refs().contains("/1/result"));
    assert!(repo.report(&["status"], 1).message("m").contains("no result came"));
    let late = format!("refs/git-teams/{}/attempts/m/1-result^:a.txt", text(&run["run_id"]));
    assert_eq!(repo.git(&["show", &late]), "a\n1");
    repo.report(&["retry"], 0);
    assert_eq!(repo.work(&run, "m"), Some(0));
    repo.report(&["collect"], 0);
    assert_eq!(repo.read("a.txt"), "a\n2\n");
}

#[test]
fn a_recorded_result_is_not_replaced_by_another_push() {
    let repo = with_remote();
    let run = repo.fan_out_remote(&solo("echo $$ | tee -a $HOME/runs > a.txt"));
    assert_eq!(repo.work(&run, "m"), Some(0));
    repo.report(&["status"], 0);
    repo.sh("git -C ../hub.git update-ref -d $(git ls-remote origin '*/result' | cut -f2)");
    assert_eq!((repo.work(&run, "m"), repo.work(&run, "m")), (Some(0), Some(0)));
    repo.report(&["collect"], 0);
    let runs = repo.note("runs");
    assert_eq!((runs.lines().count(), runs.lines().next()), (2, Some(repo.read("a.txt").trim())));
}

#[test]
fn cancel_stops_a_worker_and_fetches_its_edits() {
    let repo = with_remote();
    let members = json!([
        { "name": "m", "run": format!("echo half > a.txt; {NOTE_PIDS}; {GATE}") },
        { "name": "queued", "run": "touch $HOME/ran" },
    ]);
    let run = repo.fan_out_remote(&plan(json!({}), members));
    let mut worker = repo.start_worker(&run, "m");
    repo.await_note("supervisor");
    let report = repo.report(&["cancel"], 0);
    assert_eq!((report.error("m"), report.error("queued")), ("cancelled", "cancelled"));
    assert_eq!((repo.on_branch(&report, "m", "a.txt"), repo.survivors().len()), ("half".into(), 0));
    end_of(&mut worker);
    assert_eq!(repo.work(&run, "queued"), Some(0));
    assert!(!repo.root.join("home/ran").exists());
}

#[test]
fn a_launcher_that_fails_or_a_remote_that_is_away_is_reported() {
    let repo = with_remote();
    let launcher = json!(["sh", "-c", "echo no such partition; exit 1"]);
    repo.fan_out_remote(&plan(json!({ "fanout": { "launcher": launcher } }), json!([{ "name": "m", "run": "true" }])));
    assert!(repo.report(&["collect"], 1).message("m").contains("no such partition"));

    let run = repo.fan_out_remote(&solo("touch x"));
    repo.sh("mv ../hub.git ../away.git");
    assert!(repo.report(&["status"], 3)["notes"].to_string().contains("cannot use the remote origin"));
    repo.sh("mv ../away.git ../hub.git");
    assert_eq!(repo.work(&run, "m"), Some(0));
    assert_eq!(repo.report(&["collect"], 0)["notes"], json!([]));

    repo.sh("mv ../hub.git ../away.git");
    assert!(repo.teams(&["clean"]).stdout.contains("cannot be reached"));
    repo.sh("mv ../away.git ../hub.git; git teams clean --all");
    assert_eq!(repo.remote_refs(), "");
}

#[test]
fn the_next_worker_in_a_clone_rescues_the_edits_of_one_that_died() {
    let repo = with_remote();
    let run = repo.fan_out_remote(&solo("echo $$ > a.txt"));
    repo.sh("git clone -q --depth 1 file://$PWD/../hub.git ../worker");
    let work = |crash: &str| {
        let args = ["work", "--remote", "origin", "--run", text(&run["run_id"]), "m"];
        Ran::of(
            repo.command("git-teams").args(args).current_dir(repo.root.join("worker")).env("GIT_TEAMS_CRASH_AT", crash),
        )
    };
    assert_eq!(work("worker-finished").code, None);
    work("").exits(0);
    assert_eq!(
        repo.sh("cd ../worker; git for-each-ref refs/git-teams | grep -c rescued; git worktree list | grep -c ."),
        "1\n1"
    );
    repo.report(&["collect"], 0);
}

#[test]
fn thirty_two_members_land_once_each_though_workers_are_killed_and_started_twice() {
    let repo = with_remote();
    let name = |n: u32| format!("m{n}");
    let members: Vec<_> =
        (0..32).map(|n| json!({ "name": name(n), "run": "sleep 0.2; echo $$ >> $GIT_TEAMS_MEMBER" })).collect();
    let run = repo.fan_out_remote(&plan(json!({}), members.into()));
    let engine = |n: u32| {
        let mut random = fastrand::Rng::with_seed(n.into());
        while random.u8(..5) < 2 {
            let mut doomed = repo.start_worker(&run, &name(n));
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..900)));
            doomed.kill().unwrap();
            end_of(&mut doomed);
        }
        let twins: Vec<_> = (0..random.u8(1..3)).map(|_| repo.start_worker(&run, &name(n))).collect();
        twins.into_iter().for_each(|mut worker| assert!(end_of(&mut worker).success()));
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|lane| drop(scope.spawn(move || (lane..32).step_by(4).for_each(engine))))
    });

    assert_eq!(repo.report(&["collect"], 0).merged().len(), 32);
    assert!((0..32).all(|n| repo.read(name(n)).lines().count() == 1));
    assert_eq!(repo.git(&["rev-list", "--count", "--no-merges", "main"]), "33");
    repo.report(&["clean"], 0);
    assert_eq!(repo.remote_refs(), "");
    repo.sh("git fsck --strict; git -C ../hub.git fsck --strict");
}

#[test]
fn a_worker_can_wait_for_its_task_and_large_files_travel_both_ways() {
    let repo = with_remote();
    repo.sh("git lfs install --skip-repo; git lfs track '*.bin'; git remote set-url origin file://$HOME/../hub.git");
    repo.commit(&[("a.bin", "large\n")]);
    let members = json!([
        { "name": "first", "run": "cat a.bin a.bin > b.bin" },
        { "name": "second", "depends_on": "first", "run": "cat a.bin b.bin > c.bin" },
    ]);
    let run = repo.fan_out_remote(&plan(json!({}), members));
    let work = format!("git teams work --remote origin --run {}", text(&run["run_id"]));
    repo.sh(&format!(
        "for clone in one two; do git clone -q $(git remote get-url origin) ../$clone; done
         (cd ../two; {work} --wait 3m second) & cd ../one; {work} first; wait $!"
    ));
    repo.report(&["collect"], 0);
    assert_eq!(repo.read("c.bin"), "large\n".repeat(3));
}
