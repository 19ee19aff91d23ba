//! A user who starts the run, types a few random things, and cleans up.

use std::fs::{self, File};

use fastrand::Rng;
use itertools::Itertools;

use super::oracle::Oracle;
use super::story::Story;
use super::world::{World, markers};
use super::{Checked, require};
use crate::runs::{PLAN, Report, text, wait_until};
use crate::sandbox::Ran;

struct User<'a> {
    world: &'a World,
    oracle: Oracle<'a>,
    random: Rng,
    /// From the last `run` or `collect`.
    report: Option<Report>,
    /// Where the base was last seen. Only the user, a landing and an `undo` may move it.
    base: String,
    /// The member whose branch the user has checked out, and its tip.
    visiting: Option<(String, String)>,
    /// Makes markers unique.
    step: usize,
}

pub fn play(world: &World, story: &Story, random: Rng) -> Checked {
    let (oracle, base) = (Oracle::new(world, story), world.repo.tip("main"));
    let mut user = User { world, oracle, random, report: None, base, visiting: None, step: 0 };
    user.start(story)?;
    for _ in 0..user.random.usize(1..=4) {
        user.take_a_step()?;
    }
    user.finish()
}

impl User<'_> {
    fn start(&mut self, story: &Story) -> Checked {
        if story.uses_run {
            self.land(&["run", PLAN])?;
            let report = self.report();
            self.oracle.ended = report.held().is_empty() && report.failed().is_empty();
            return Ok(());
        }
        // The members wait for this lock, so that the base can move under them.
        let gate = File::open(self.world.repo.root.join("home/gate")).unwrap();
        gate.lock().unwrap();
        self.world.teams(&["fanout", PLAN])?.exits(0);
        if self.random.u8(..3) > 0 {
            self.commit_on_base();
        }
        gate.unlock().unwrap();
        self.collect()
    }

    fn take_a_step(&mut self) -> Checked {
        self.step += 1;
        let held = self.pick(false);
        match (self.random.u8(..14), self.pick(true), held) {
            (0..=1, Some(member), _) => self.retry(&member),
            (2..=4, Some(member), _) => self.resolve(&member),
            (5..=6, _, Some(_)) => self.fix(),
            (7..=9, _, Some(member)) => {
                self.commit_on_branch(&member);
                Ok(())
            }
            (13, ..) if self.random.bool() => self.clean(),
            (choice, ..) if choice % 3 == 0 => {
                self.commit_on_base();
                Ok(())
            }
            (choice, ..) if choice % 3 == 1 => self.undo(),
            _ => self.collect(),
        }
    }

    fn finish(&mut self) -> Checked {
        self.step += 1;
        match (self.random.u8(..6), self.pick(true)) {
            // Edits that the user never handed in are work too.
            (0, Some(member)) => drop(self.edit_by_hand(&member)?),
            (1..=2, _) => self.collect()?,
            _ => {}
        }
        self.clean()?;
        self.world.repo.git(&["gc", "-q", "--prune=now"]);
        self.oracle.check_nothing_is_lost()
    }

    fn report(&self) -> &Report {
        self.report.as_ref().expect("the first command gave no report")
    }

    /// A member that is held, or that has failed. The one whose branch is checked out is the likeliest.
    fn pick(&mut self, or_failed: bool) -> Option<String> {
        let report = self.report.as_ref().filter(|_| !self.oracle.ended)?;
        let mut members = [report.held(), if or_failed { report.failed() } else { Vec::new() }].concat();
        members.extend(self.visiting.iter().map(|(member, _)| member.as_str()).filter(|it| report.held().contains(it)));
        self.random.choice(members).map(String::from)
    }

    /// Runs `git teams`, which must leave the user's checkout in order, and returns the base that was there before.
    fn teams(&mut self, args: &[&str]) -> Checked<(Ran, String)> {
        let ran = self.world.teams(args)?;
        let tips = self.world.repo.git(&["rev-parse", "main", "HEAD"]);
        let (base, head) = tips.split_once('\n').unwrap();
        let expected = self.visiting.as_ref().map_or(base, |(_, tip)| tip);
        let changes = self.world.repo.git(&["--no-optional-locks", "status", "--porcelain", "-uno"]);
        require(head == expected && changes.is_empty(), "branch moved under the user", || changes.clone())?;
        Ok((ran, std::mem::replace(&mut self.base, base.into())))
    }

    /// Runs a command that must not move the base, and says whether it succeeded.
    fn order(&mut self, args: &[&str]) -> Checked<bool> {
        let (ran, before) = self.teams(args)?;
        require(before == self.base, "base moved", || format!("by {args:?}"))?;
        Ok(ran.code == Some(0))
    }

    fn land(&mut self, args: &[&str]) -> Checked {
        let (ran, before) = self.teams(args)?;
        if ran.code == Some(2) {
            return self.oracle.collected(&before, &self.base, &[]);
        }
        let report = Report(ran.json());
        let landed = report.merged().into_iter().filter(|name| report.member(name)["landed"] == true).collect_vec();
        let failed = report.failed().iter().map(|name| format!("{name} {}", report.member(name)["error"])).join(", ");
        let (held, faults, blocked) = (report.held(), report.faults(), &report["blocked"]);
        self.world
            .say(format!("    landed {landed:?}, held {held:?} {faults:?}, failed [{failed}], blocked {blocked}"));
        self.oracle.collected(&before, &self.base, &landed)?;
        self.report = Some(report);
        Ok(())
    }

    fn collect(&mut self) -> Checked {
        self.land(&["collect"])
    }

    fn retry(&mut self, member: &str) -> Checked {
        if self.order(&["retry", member])? { self.collect() } else { Ok(()) }
    }

    fn fix(&mut self) -> Checked {
        if self.random.u8(..4) == 0 {
            self.world.say("from now on, a fixer starts afresh");
            self.world.repo.write("../home/afresh", "");
        }
        if self.order(&["fix"])? { self.collect() } else { Ok(()) }
    }

    fn resolve(&mut self, member: &str) -> Checked {
        if !self.edit_by_hand(member)? {
            return Ok(());
        }
        self.order(&["done", member])?;
        self.collect()
    }

    /// Asks for the member's worktree and mends it. False if that was refused.
    fn edit_by_hand(&mut self, member: &str) -> Checked<bool> {
        if !self.order(&["resolve", member])? {
            return Ok(false);
        }
        let mut state = serde_json::Value::Null;
        wait_until(|| {
            let status = self.world.teams(&["status"]).ok().expect("status crashed");
            state = Report(status.json()).member(member).clone();
            !matches!(state["state"].as_str(), Some("waiting" | "running"))
        });
        require(state["state"] == "manual", "no worktree to resolve in", || state.to_string())?;
        let script = format!("grep -rh --exclude=.git MARK- .; . $HOME/deeds.sh; resolve {member} {}", self.step);
        let mut shell = self.world.repo.command("sh");
        let edited = Ran::of(shell.args(["-c", &script]).current_dir(text(&state["worktree"]))).exits(0);
        let missing = &self.oracle.markers_of(member) - &markers(&edited.stdout);
        require(missing.is_empty(), "resolve lacks work", || format!("its worktree lacks {missing:?}"))?;
        Ok(true)
    }

    fn undo(&mut self) -> Checked {
        let (ran, before) = self.teams(&["undo"])?;
        self.oracle.undone(&before, &self.base, ran.code == Some(0))
    }

    fn clean(&mut self) -> Checked {
        self.oracle.ended = true;
        self.order(&["clean"]).map(drop)
    }

    /// Commits a new line of the file, and returns that marker and the commit.
    fn commit(&self, path: &str) -> (String, String) {
        let (repo, marker) = (&self.world.repo, format!("MARK-by-hand-{}", self.step));
        repo.write(path, fs::read_to_string(repo.repo.join(path)).unwrap_or_default() + &marker + "\n");
        (marker, repo.sh(&format!("git add {path}; git commit -qm 'By hand'; git rev-parse HEAD")))
    }

    fn return_to_base(&mut self) {
        if self.visiting.take().is_some() {
            self.world.say("git switch main");
            self.world.repo.git(&["switch", "-q", "main"]);
        }
    }

    fn commit_on_base(&mut self) {
        self.return_to_base();
        let path = if self.random.u8(..4) == 0 { "shared.txt".into() } else { format!("user-{}.txt", self.step) };
        self.world.say(format!("commit {path} on main"));
        let (marker, commit) = self.commit(&path);
        self.oracle.user_committed_on_base(&marker);
        self.base = commit;
    }

    fn commit_on_branch(&mut self, member: &str) {
        let branch = self.report().branch(member);
        // Git refuses a branch that a worktree still has.
        if !member.starts_with('m') || self.world.try_git(&["switch", "-q", &branch]).is_none() {
            return;
        }
        self.world.say(format!("git switch {branch}, and commit"));
        let (marker, commit) = self.commit(&format!("{member}/by-hand-{}.txt", self.step));
        self.oracle.user_committed_on_branch(member, &marker);
        self.visiting = Some((member.into(), commit));
        if self.random.bool() {
            self.return_to_base();
        }
    }
}
