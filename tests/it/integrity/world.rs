//! The repository of one seed, and the commands that are typed in it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::story::Story;
use super::{Checked, require};
use crate::runs::PLAN;
use crate::sandbox::{Ran, Sandbox};

/// Each of the later commits has a file of its own, so that a member on an older one lacks something.
const HISTORY: &str = "
    git init -q --template= && mkdir .git/info
    git add -A && git commit -qm First
    echo MARK-base-1 > older.txt && git add older.txt && git commit -qm Second
    git switch -qc side && echo MARK-side > side.txt && git add side.txt && git commit -qm Side && git switch -q main
    echo MARK-base-2 >> old.txt && git commit -qam Third";
/// Fewer processes, and the conflict markers that `deeds.sh` expects.
const CONFIG: &str = "[maintenance]\nauto = false\n[merge]\nconflictStyle = merge\n[core]\neditor = true\n";

pub struct World {
    pub repo: Sandbox,
    binary: PathBuf,
    transcript: RefCell<String>,
}

impl World {
    pub fn new(story: &Story) -> Self {
        let repo = Sandbox::empty();
        repo.write("../home/.gitconfig", repo.read("../home/.gitconfig") + CONFIG);
        repo.write("../home/deeds.sh", format!("SETUP='{}'\n{}", story.setup.join(" "), include_str!("deeds.sh")));
        repo.write("../home/record.sh", include_str!("record.sh"));
        repo.write("../home/notes", "");
        repo.write("../home/gate", "");
        repo.write(PLAN, story.plan().to_string());

        for member in &story.members {
            for file in ["a", "b", "c", "d"] {
                let path = format!("{}/{file}.txt", member.name);
                repo.write(&path, (1..=6).map(|line| format!("line {line} of {path}\n")).collect::<String>());
            }
        }
        for path in ["shared.txt", "old.txt", "private.txt"] {
            repo.write(path, format!("top of {path}\n"));
        }
        repo.write("manifest", "version 1\n");
        repo.write("lock", "version 1\n");
        repo.write("conf.yml", "token: none\na: 1\nb: 2\nc: 3\nd: 4\n");
        repo.write(".gitignore", ".env\nlocal.env\nnode_modules/\n*.log\n");
        if story.worktree_include {
            repo.write(".worktreeinclude", "local.env\n");
            repo.write("local.env", "PASSWORD=HUSH-9b1deb4d3b7d4bad\n");
        }
        repo.sh(HISTORY);
        if story.user_stash {
            repo.sh(
                ". $HOME/deeds.sh; me=user id=user; mark private.txt; git stash -q; note stashed $(top_stash) user",
            );
        }
        let binary = match std::env::var_os("TEAMS_BIN_DIR") {
            Some(folder) => PathBuf::from(folder).join("git-teams").canonicalize().unwrap(),
            None => env!("CARGO_BIN_EXE_git-teams").into(),
        };
        Self { repo, binary, transcript: RefCell::default() }
    }

    /// Runs `git teams`, which may refuse but must neither crash nor hang.
    pub fn teams(&self, args: &[&str]) -> Checked<Ran> {
        let ran = Ran::of(self.repo.command("timeout").arg("180").arg(&self.binary).args(args).arg("--json"));
        self.say(format!("git teams {}: exit {}", args.join(" "), ran.code.unwrap_or(-1)));
        if ran.code == Some(2) {
            self.say(format!("    {}", ran.stderr.trim_end()));
        }
        require(matches!(ran.code, Some(0..=3)), "crash", || format!("{ran:?}"))?;
        Ok(ran)
    }

    /// Runs git, and returns its output if it succeeds.
    pub fn try_git(&self, args: &[&str]) -> Option<String> {
        let ran = Ran::of(self.repo.command("git").args(args));
        (ran.code == Some(0)).then(|| ran.stdout.trim_end().to_owned())
    }

    /// The change from `base` to `theirs` applied to `ours`, unless they conflict.
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Option<String> {
        let args = ["merge-tree", "--write-tree", "--merge-base", base, ours, theirs];
        let ran = Ran::of(self.repo.command("git").args(args));
        assert!(matches!(ran.code, Some(0 | 1)) && !ran.stdout.is_empty(), "{ran:?}");
        (ran.code == Some(0)).then(|| ran.stdout.trim_end().to_owned())
    }

    pub fn markers_in(&self, tree: &str) -> BTreeSet<String> {
        markers(&self.repo.git(&["grep", "-h", "MARK-", tree]))
    }

    pub fn say(&self, line: impl AsRef<str>) {
        self.transcript.borrow_mut().extend([line.as_ref(), "\n"]);
    }

    pub fn transcript(&self) -> String {
        self.transcript.borrow().clone()
    }

    /// Ends a seed that failed, which may have members at work.
    pub fn abandon(self) {
        if std::env::var_os("KEEP").is_some() {
            println!("kept in {}", self.repo.root.display());
            std::mem::forget(self);
        } else {
            let _ = self.teams(&["clean", "--force"]);
        }
    }
}

pub fn markers(text: &str) -> BTreeSet<String> {
    let words = text.split_whitespace().map(|word| word.trim_start_matches('+'));
    words.filter(|word| word.starts_with("MARK-")).map(String::from).collect()
}
