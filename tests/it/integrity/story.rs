//! Draws a repository, a plan, and what each member does. The deeds are functions of `deeds.sh`.

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

/// Repeats make a deed likelier.
const PLAIN_DEEDS: &str = "edit edit create create delete rename make_executable edit_shared edit_shared edit_shared \
                           add_all commit commit_all";
const ROUGH_DEEDS: &str = "edit_old edit_conf edit_conf bump bump_and_relock relock amend amend new_branch older_commit \
                           side_branch reset_soft reset_mixed reset_hard rebase rebase merge stash stash_and_pop pop \
                           sparse assume_unchanged skip_worktree chmod_in_index untrack rewrite_gitignore force_add \
                           exclude move_to_ignored write_ignored litter edit_made leak leak_and_take_back";
const SETUPS: [&str; 5] = ["write_env", "fill_in_token", "install_modules", "derive_lock", "make_file"];

pub struct Story {
    pub members: Vec<Member>,
    pub setup: Vec<&'static str>,
    pub verify: bool,
    pub worktree_include: bool,
    pub user_stash: bool,
    /// `run` hands checkouts on and cleans up; `fanout` lets the user commit while the members work.
    pub uses_run: bool,
    /// Only plain deeds, so that the user's steps are what is tried.
    plain: bool,
    workers: usize,
    retries: usize,
    history: &'static str,
}

pub struct Member {
    pub name: String,
    pub depends_on: Option<String>,
    scoped: bool,
    deeds: Vec<&'static str>,
}

impl Story {
    pub fn random(random: &mut Rng) -> Self {
        let plain = random.u8(..4) == 0;
        let members = (0..random.usize(2..=3)).map(|n| Member::random(random, n, plain)).collect_vec();
        // All worktrees share one stash, so a seed plays the same way twice only if its users take turns.
        let take_turns = members.iter().filter(|member| member.uses_stash()).count() > 1 || random.bool();
        let has_setup = !plain && random.u8(..4) > 0;
        Self {
            members,
            setup: SETUPS.into_iter().filter(|_| has_setup && random.u8(..5) < 2).collect(),
            verify: random.u8(..3) == 0,
            worktree_include: !plain && random.u8(..3) == 0,
            user_stash: random.u8(..3) == 0,
            uses_run: random.bool(),
            plain,
            workers: if take_turns { 1 } else { 3 },
            retries: random.usize(..2),
            history: random.choice(["merge", "merge", "squash"]).unwrap(),
        }
    }

    pub fn plan(&self) -> Value {
        let mut plan = json!({
            "agent": {"command": ". $HOME/deeds.sh; fix"},
            "fanout": {"mode": "in-process", "max_workers": self.workers, "timeout": "100s"},
            "collect": {"max_retries": self.retries, "history": self.history},
            "members": self.members.iter().map(Member::plan).collect_vec(),
        });
        if !self.setup.is_empty() {
            plan["setup"] = format!(". $HOME/deeds.sh; {}", self.setup.join("; ")).into();
        }
        if self.verify {
            plan["verify"] = "true".into();
        }
        plan
    }

    /// Whether a lock file that lags behind its manifest must be held as `stale`.
    pub fn guards_lock(&self) -> bool {
        self.verify && self.setup.contains(&"derive_lock")
    }
}

impl Member {
    fn random(random: &mut Rng, n: usize, plain: bool) -> Self {
        let scoped = random.u8(..5) == 0;
        let deed = |random: &mut Rng| {
            let deeds = if plain || random.bool() { PLAIN_DEEDS } else { ROUGH_DEEDS };
            random.choice(deeds.split_whitespace().collect_vec()).unwrap()
        };
        let fits = |deed: &&str| match *deed {
            "litter" => !scoped,
            "write_ignored" => scoped,
            "bump" | "bump_and_relock" => n == 0,
            _ => true,
        };
        let mut deeds = (0..random.usize(2..=8)).map(|_| deed(random)).filter(fits).collect_vec();
        // These come last: a later reset or `add -A` would blur what was staged by name.
        match random.u8(..12) {
            0 if !plain && !scoped => deeds.push("stage_litter_by_name"),
            1 => deeds.push("fail_once"),
            _ => {}
        }
        let depends_on = (n > 0 && random.u8(..5) == 0).then(|| format!("m{}", random.usize(..n)));
        Self { name: format!("m{n}"), depends_on, scoped, deeds }
    }

    fn uses_stash(&self) -> bool {
        self.deeds.iter().any(|deed| ["stash", "stash_and_pop", "pop"].contains(deed))
    }

    fn plan(&self) -> Value {
        let name = &self.name;
        let mut plan = json!({"name": name, "run": format!(". $HOME/deeds.sh; member {}", self.deeds.join(" "))});
        if let Some(other) = &self.depends_on {
            plan["depends_on"] = json!([other]);
        }
        if self.scoped {
            let ignored = format!("{name}/out.log");
            plan["scope"] =
                json!([name, ignored, "shared.txt", "old.txt", "conf.yml", "manifest", "lock", ".gitignore"]);
        }
        plan
    }
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { plain, worktree_include, user_stash, .. } = self;
        writeln!(out, "plain: {plain}, .worktreeinclude: {worktree_include}, user's stash: {user_stash}")?;
        for (key, value) in self.plan().as_object().unwrap() {
            match value.as_array() {
                Some(members) => writeln!(out, "{key}:\n  - {}", members.iter().join("\n  - "))?,
                None => writeln!(out, "{key}: {value}")?,
            }
        }
        Ok(())
    }
}
