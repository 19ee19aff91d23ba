//! A small run with every kind of step in it, and what must hold whenever it is cut short.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::runs::{PLAN, Report, wait_until};
use crate::sandbox::{Ran, Sandbox, end_of, start};

/// `a` lands, `b` commits by itself on top of `a`, `c` is held for an overlap, `d` lands at its second attempt,
/// and `e` fails for good. `b` starts no maintenance, whose lock would be its own git's to clear.
const TEAM: &str = "
fanout: {max_workers: 2}
collect: {max_retries: 3}
verify: git rev-parse HEAD^{tree} >> $HOME/verified
members:
  - {name: a, run: 'echo a > shared.txt && rm old/gone.txt && sh $HOME/edit'}
  - {name: b, run: 'sh $HOME/edit && git add -A && git -c maintenance.auto=false commit -qm b', depends_on: a}
  - {name: c, run: 'echo c > shared.txt && sh $HOME/edit'}
  - {name: d, run: 'sh $HOME/edit && [ $GIT_TEAMS_ATTEMPT -gt 1 ]'}
  - {name: e, run: 'true'}
";

/// Makes an edit that no other attempt makes, and then notes that outside the worktree.
const EDIT: &str = "set -e
edit=$GIT_TEAMS_RUN-$GIT_TEAMS_MEMBER-$GIT_TEAMS_ATTEMPT
echo $edit > $GIT_TEAMS_MEMBER.txt
touch $HOME/edits/$edit
";

/// The commands of the scene, in order.
pub const STEPS: [&[&str]; 4] = [&["run", PLAN], &["undo"], &["collect"], &["clean"]];
/// What a user might type after a crash.
pub const NEXT: [&str; 4] = ["collect", "status", "land", "clean"];

pub struct Scene {
    pub repo: Sandbox,
    start_tree: String,
    users_changes: String,
}

impl Scene {
    pub fn set() -> Self {
        let repo = Sandbox::with_files(&[("shared.txt", "base\n"), ("old/gone.txt", "old\n"), ("mine.txt", "one\n")]);
        repo.write(PLAN, TEAM);
        note_edits(&repo);
        repo.write("mine.txt", "staged\n");
        repo.git(&["add", "mine.txt"]);
        repo.write("mine.txt", "unstaged\n");
        repo.write("untracked.txt", "untracked\n");
        Self { start_tree: repo.tip("main^{tree}"), users_changes: users_changes(&repo), repo }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.repo.command("git-teams");
        command.args(args);
        command
    }

    /// Types `next`, checks that it has mended everything, and then sees the job through.
    pub fn recover(&self, next: &str) {
        let ran = self.repo.teams(&[next]);
        // It may be refused for a good reason, such as that the run was never stored, but no step may fail.
        assert!(
            ran.code == Some(2) || (ran.code.is_some_and(|code| code < 4) && !ran.stderr.contains("error:")),
            "{ran:?}"
        );
        self.assert_sound();
        self.finish();
        self.assert_sound();
        assert_edits_are_kept(&self.repo);
        let left = |args: &[&str]| Ran::of(self.repo.command("find").args(args)).stdout;
        assert_eq!(left(&[".git", "-name", "*.lock", "-not", "-path", ".git/git-teams/*"]), "");
        assert_eq!(left(&["../repo.teams", ".git/worktrees", "-mindepth", "1"]), "");
    }

    fn assert_sound(&self) {
        // A supervisor outlives its command, and fsck misses the objects that are written while it runs.
        wait_until(|| {
            let is_quiet = self.processes().is_empty();
            let fsck = Ran::of(self.repo.command("git").args(["fsck", "--no-dangling", "--no-progress"]));
            let counts = is_quiet || fsck.code == Some(0);
            assert!(!counts || (fsck.code == Some(0) && fsck.stdout.is_empty()), "{fsck:?}");
            counts
        });
        let tree = self.repo.tip("main^{tree}");
        assert!(tree == self.start_tree || self.repo.note("verified").contains(&tree), "main is at an unchecked tree");
        assert_eq!(users_changes(&self.repo), self.users_changes);
    }

    fn finish(&self) {
        let collect = || self.repo.teams(&["collect", "--json"]);
        let first = collect();
        if first.code != Some(2) {
            let failed = Report(first.json()).failed() != ["e"];
            // A run that was ended takes no retries.
            if !failed || self.repo.teams(&["retry"]).code == Some(0) {
                // Neither does it collect, but a result that was waiting can still land.
                self.repo.teams(&["land"]);
                let report = Report(collect().json());
                assert!(report["blocked"].is_null() && report.failed() == ["e"], "{report:#?}");
            }
        }
        self.repo.teams(&["clean", "--all"]).exits(0);
        for member in ["a", "b", "c", "d"] {
            let landings = self.repo.git(&[
                "log",
                "--first-parent",
                "--format=%h",
                "--grep",
                &format!("^Teams-Member: {member}$"),
            ]);
            assert!(landings.lines().count() <= 1, "{member} landed twice");
        }
    }

    /// The processes that this scene has started, at any depth: they alone have its home folder.
    fn processes(&self) -> Vec<Pid> {
        let home = format!("HOME={}\0", self.repo.root.join("home").display());
        let is_ours = |folder: &Path| {
            fs::read(folder.join("environ")).is_ok_and(|found| memchr::memmem::find(&found, home.as_bytes()).is_some())
        };
        let folders = fs::read_dir("/proc").into_iter().flatten().flatten().filter(|entry| is_ours(&entry.path()));
        folders.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// Runs a step to its end, and says how long that took.
    pub fn play(&self, step: &[&str]) -> Duration {
        let began = Instant::now();
        Ran::of(&mut self.command(step));
        began.elapsed()
    }

    /// Runs a step and kills it after `delay`. If it ends sooner, the error says how long it took.
    fn kill_during(&self, step: &[&str], delay: Duration, victims: Victims) -> Result<(), Duration> {
        let began = Instant::now();
        let mut child = start(&mut self.command(step));
        while began.elapsed() < delay {
            std::thread::sleep(delay.saturating_sub(began.elapsed()).min(Duration::from_millis(5)));
            if child.try_wait().unwrap().is_some() {
                return Err(began.elapsed());
            }
        }
        let command = Pid::from_child(&child);
        match victims {
            Victims::Command(signal) => signal_if_alive(command, signal),
            Victims::Everything => wait_until(|| {
                let alive = self.processes();
                alive.iter().for_each(|&pid| signal_if_alive(pid, Signal::KILL));
                alive.is_empty()
            }),
        }
        end_of(&mut child);
        Ok(())
    }
}

fn signal_if_alive(process: Pid, signal: Signal) {
    let _ = kill_process(process, signal);
}

#[derive(Debug, Clone, Copy)]
enum Victims {
    Command(Signal),
    /// The supervisor, the members and git too.
    Everything,
}

/// Kills the scene that many times, each at a random moment of a fresh one.
pub fn kill_at_random(kills: usize, seed: u64) {
    let rehearsal = Scene::set();
    let mut lengths = STEPS.map(|step| rehearsal.play(step));
    let mut random = fastrand::Rng::with_seed(seed);
    let mut killed = 0;
    while killed < kills {
        let step = random.choice([0, 0, 0, 0, 1, 2, 3]).unwrap();
        let signals = [Signal::KILL, Signal::INT, Signal::HUP].map(Victims::Command);
        let victims = if random.bool() { Victims::Everything } else { random.choice(signals).unwrap() };
        let (delay, next) = (lengths[step].mul_f64(random.f64()), random.choice(NEXT).unwrap());
        println!("kill {killed}: {victims:?} {delay:?} into {:?}, then {next}", STEPS[step]);
        let scene = Scene::set();
        // The machine's load changes, so each step's length is taken again whenever it runs to its end.
        (0..step).for_each(|earlier| lengths[earlier] = scene.play(STEPS[earlier]));
        match scene.kill_during(STEPS[step], delay, victims) {
            Ok(()) => {
                killed += 1;
                scene.recover(next);
            }
            Err(length) => lengths[step] = length,
        }
    }
}

/// Lets members run `sh $HOME/edit`.
pub fn note_edits(repo: &Sandbox) {
    repo.write("../home/edit", EDIT);
    fs::create_dir(repo.root.join("home/edits")).unwrap();
}

/// Every edit that a member made with `$HOME/edit` is in a commit that a ref holds.
#[track_caller]
pub fn assert_edits_are_kept(repo: &Sandbox) {
    let history = repo.git(&["log", "--glob=refs/*", "--patch", "--format="]);
    for edit in fs::read_dir(repo.root.join("home/edits")).unwrap() {
        let edit = edit.unwrap().file_name().into_string().unwrap();
        assert!(history.lines().any(|line| line.strip_prefix('+') == Some(&edit)), "{edit} is lost");
    }
}

/// How the checkout and the index differ from HEAD.
pub fn users_changes(repo: &Sandbox) -> String {
    [&["status", "--porcelain"][..], &["diff"], &["diff", "--cached"]].map(|args| repo.git(args)).join("\n")
}
