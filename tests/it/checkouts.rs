//! Random edits to a worktree, with git as the judge of what is captured and of what a reused checkout holds.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::{fs, io};

use git_teams::git::{Oid, Repo, checkout};
use git_teams::worktree::{Pool, Spec};

use crate::sandbox::Sandbox;

const NAMES: [&str; 6] = ["a", "b", "a.b", "c.log", "build", "d.crlf"];

/// Few names, so that files, folders and symlinks keep taking each other's places.
fn scramble(root: &Path, rng: &mut fastrand::Rng, steps: usize) {
    for _ in 0..steps {
        let mut path = root.to_owned();
        for _ in 0..rng.usize(0..3) {
            path.push(NAMES[rng.usize(..NAMES.len())]);
            if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                clear(&path);
                fs::create_dir(&path).unwrap();
            }
        }
        path.push(NAMES[rng.usize(..NAMES.len())]);
        change(&path, rng).unwrap();
    }
}

fn change(path: &Path, rng: &mut fastrand::Rng) -> io::Result<()> {
    let before = path.symlink_metadata().ok().filter(|found| found.is_file());
    match (rng.u8(0..6), before) {
        (0, Some(before)) => fs::set_permissions(path, fs::Permissions::from_mode(before.permissions().mode() ^ 0o111)),
        (1..4, Some(before)) => {
            fs::write(path, format!("{}\r\n", rng.u8(0..10)))?;
            fs::File::open(path)?.set_modified(before.modified()?)
        }
        (step, _) => {
            clear(path);
            match step {
                4 => symlink(NAMES[rng.usize(..NAMES.len())], path),
                5 => Ok(()),
                _ => fs::write(path, format!("{}0\n", rng.u8(0..10))),
            }
        }
    }
}

fn clear(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

fn shell(sandbox: &Sandbox, folder: &Path, line: &str) -> String {
    sandbox.sh(&format!("cd '{}'; {line}", folder.display()))
}

/// Every name, type, mode and content on disk, and what git thinks of it.
const INVENTORY: &str = "find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort
    find . -path ./.git -prune -o -type f -exec cksum {} + | sort
    git ls-files --stage; git rev-parse HEAD; ls $(git rev-parse --git-dir)/MERGE_HEAD 2>/dev/null || true";

/// An index with no stamps makes git read every file.
const GITS_TREE: &str = "export GIT_INDEX_FILE=$HOME/index; git read-tree HEAD; git add -A 2>/dev/null; git write-tree";

#[test]
fn captures_equal_gits_and_a_reused_checkout_equals_a_fresh_one() {
    let rules = [(".gitignore", "*.log\nbuild/\n"), (".gitattributes", "*.crlf text eol=crlf\n")];
    let sandbox = Sandbox::with_files(&rules);
    let repo = Repo::open(&sandbox.repo).unwrap();
    let (pool, mut rng) = (Pool::new(&repo), fastrand::Rng::with_seed(7));
    for round in 0..25 {
        scramble(&sandbox.repo, &mut rng, 10);
        let listed = checkout::capture_listed(&repo, &checkout::list(&repo).unwrap()[0]).unwrap();
        assert_eq!(listed.to_string(), sandbox.sh(GITS_TREE), "round {round}");
        sandbox.sh("git read-tree HEAD; git add -A 2>/dev/null; git commit -q --allow-empty -m x");
        let commit: Oid = sandbox.git(&["rev-parse", "HEAD"]).parse().unwrap();

        let path = sandbox.root.join(format!("repo.teams/run/m{round}"));
        let lease = pool.acquire(&Spec { branch: Some(&format!("m{round}")), ..Spec::new(&path, commit) }).unwrap();
        sandbox.git(&["worktree", "add", "-q", "--detach", "../fresh"]);
        assert_eq!(shell(&sandbox, &path, INVENTORY), shell(&sandbox, &sandbox.root.join("fresh"), INVENTORY));
        assert_eq!(shell(&sandbox, &path, "git diff-files --name-only"), "", "round {round}");
        sandbox.git(&["worktree", "remove", "--force", "../fresh"]);

        scramble(&path, &mut rng, 8);
        let tree = lease.capture().unwrap();
        assert_eq!(tree.to_string(), shell(&sandbox, &path, GITS_TREE), "round {round}");
        shell(&sandbox, &path, "git rev-parse HEAD > $(git rev-parse --git-dir)/MERGE_HEAD; chmod 700 .");
        assert!(lease.give_back(tree).unwrap());
    }
    pool.drain().unwrap();
    assert!(!sandbox.root.join("repo.teams").exists());
    assert_eq!(sandbox.git(&["worktree", "list", "--porcelain"]).matches("worktree ").count(), 1);
}
