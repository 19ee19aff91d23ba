//! Worktrees on file systems that cache attributes or ignore case. They need root, bindfs, exfat-fuse and exfatprogs.

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

/// A repository beside `mount/`, which is unmounted when the test ends, however that ends.
struct Mounted(Sandbox);

impl Mounted {
    /// `mount` runs in the folder that holds the repository.
    fn with(mount: &str) -> Self {
        let files = ["edited", "replaced", "gone", "mode", "retyped", "lib/deep/file", "other/file", "same/file"];
        let repo = Sandbox::with_files(&files.map(|path| (path, "old\n")));
        repo.sh(&format!("cd ..; mkdir mount; {mount}"));
        Self(repo)
    }

    /// Lands a member that runs this line, and lists what changed.
    fn land(&self, line: &str, mut fanout: Value) -> String {
        let repo = &self.0;
        fanout["worktrees"] = json!(repo.root.join("mount/worktrees"));
        let members = json!([{"name": "m", "run": line}]);
        let plan = json!({"members": members, "fanout": fanout, "collect": {"max_retries": 0}});
        repo.run(&plan.to_string(), &[], 0);
        repo.git(&["diff", "--name-status", "--no-renames", "main^", "main"]).replace('\t', " ").replace('\n', ", ")
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        Ran::of(self.0.command("umount").args(["--lazy", "../mount"]));
    }
}

#[test]
fn edits_from_another_machine_are_seen_through_cached_attributes() {
    let mounted = Mounted::with("mkdir server; bindfs -o attr_timeout=60,entry_timeout=60 server mount");
    // The member works behind this machine's cache, which the launcher fills first, as `status` would.
    let launcher = r#"ls -lR . > /dev/null; cd "$(echo "$PWD" | sed s,/mount/,/server/,)" && exec "$@""#;
    let line = "echo longer > edited; sed -i s/old/new/ replaced; rm gone; chmod +x mode; echo new > lib/deep/new
        rm retyped; mkdir retyped; echo new > retyped/file; rm -r other; echo new > other";
    assert_eq!(
        mounted.land(line, json!({"launcher": ["sh", "-c", launcher, "sh"]})),
        "M edited, D gone, A lib/deep/new, M mode, A other, D other/file, M replaced, D retyped, A retyped/file"
    );
    assert_eq!(mounted.0.read("edited"), "longer\n");
}

#[test]
fn a_rename_that_changes_only_the_case_lands() {
    for line in [
        "mv edited x; mv x Edited; mv lib x; mv x Lib; mv other/file x; mv x other/FILE",
        "git mv edited Edited; git mv lib x; git mv x Lib; git mv other/file other/FILE",
    ] {
        let mounted = Mounted::with("truncate -s 32M disk; mkfs.exfat disk; mount -t exfat-fuse -o loop disk mount");
        // What `git init` sets on such a disk.
        mounted.0.sh("git config core.ignoreCase true; git config core.fileMode false");
        assert_eq!(
            mounted.land(line, json!({})),
            "A Edited, A Lib/deep/file, D edited, D lib/deep/file, A other/FILE, D other/file"
        );
    }
}
