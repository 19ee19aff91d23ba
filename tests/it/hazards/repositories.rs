//! The forms that a repository can take: each works, or is refused at the start with the cause.

use serde_json::json;

use super::{EDIT, assert_says, findings, landed, one, project, run, run_in};
use crate::sandbox::{Ran, Sandbox};

/// Two members and `verify`, so that checkouts are made, reused and merged. Both fail unless `probe` passes.
#[track_caller]
fn assert_works_in(repo: &Sandbox, folder: &str, probe: &str) {
    let member = |name, file| {
        let line = format!("set -e; {probe}; test -z \"$(git status --porcelain)\"; echo {name} > {file}");
        json!({"name": name, "run": line})
    };
    let members = [member("one", "one.md"), member("two", "two.md")];
    let plan = json!({"members": members, "verify": probe, "fanout": {"max_workers": 1}});
    let git = |args: &[&str]| repo.git(&[&["-C", folder], args].concat());
    let before = git(&["rev-parse", "HEAD"]);
    run_in(repo, folder, &plan).exits(0);
    assert_eq!(git(&["diff", "--name-status", &before, "HEAD"]), "A\tone.md\nA\ttwo.md");
    assert_eq!(git(&["status", "--porcelain"]), "");
    git(&["fsck", "--no-dangling"]);
}

#[track_caller]
fn assert_refused(repo: &Sandbox, ran: Ran, cause: &str) {
    assert_says(&ran.exits(2), cause);
    assert_eq!(repo.sh("git for-each-ref 'refs/heads/teams/*' refs/git-teams; ls .. | grep teams || true"), "");
}

fn with_submodule() -> Sandbox {
    let repo = project();
    repo.sh("git config --global protocol.file.allow always
        for name in inner outer; do (git init -q ../$name; cd ../$name; echo $name > file
            if [ $name = outer ]; then git submodule -q add ../inner inner; fi; git add -A; git commit -qm first); done
        git submodule -q add ../outer outer; git submodule -q update --init --recursive; git commit -qm submodule");
    repo
}

#[test]
fn submodules_are_filled_from_the_users_checkout() {
    let repo = with_submodule();
    repo.sh("mv ../outer ../outer-is-offline");
    assert_works_in(&repo, ".", "grep -q outer outer/file && grep -q inner outer/inner/file");
    assert_eq!(repo.sh("cat outer/inner/file"), "inner");
}

#[test]
fn a_submodule_that_the_user_has_not_filled_stays_empty_until_setup_fills_it() {
    let repo = with_submodule();
    repo.sh("git submodule -q deinit --all");
    assert_works_in(&repo, ".", "test -d outer && test ! -e outer/file");
    let mut plan = one("cat outer/file >> a.txt");
    plan["setup"] = json!("git submodule update --init");
    run(&repo, &plan).exits(0);
    assert_eq!(landed(&repo), "M a.txt");
}

#[test]
fn a_member_can_move_a_submodule_to_a_published_commit() {
    let repo = with_submodule();
    let newer = repo.sh("cd ../outer; git commit -q --allow-empty -m newer; git rev-parse HEAD");
    run(&repo, &one("cd outer && git fetch -q && git checkout -q origin/main")).exits(0);
    assert_eq!(repo.git(&["rev-parse", "main:outer"]), newer);
}

#[test]
fn edits_inside_a_submodule_are_held_and_kept() {
    for then in ["true", "git -C outer commit -qam unpublished"] {
        let repo = with_submodule();
        let report = run(&repo, &one(&format!("echo precious > outer/file; {then}"))).exits(1).json();
        assert_eq!(findings(&report), ["stray outer"]);
        let files = repo.git(&["rev-parse", &format!("{}:outer", report["completed"][0]["branch"].as_str().unwrap())]);
        repo.sh("git teams clean; git gc -q --prune=now");
        assert_eq!(repo.git(&["show", &format!("{files}:file")]), "precious");
    }
}

#[test]
fn a_repository_that_is_itself_a_submodule_works() {
    let repo = with_submodule();
    repo.sh("git -C outer checkout -q main");
    assert_works_in(&repo, "outer", "grep -q inner inner/file");
}

#[test]
fn lfs_files_are_real_in_a_worktree_and_pointers_in_a_commit() {
    let repo = project();
    repo.sh("git lfs install; git lfs track '*.bin'");
    repo.commit(&[("old.bin", "large\n"), ("same.bin", "same\n")]);
    assert_works_in(&repo, ".", "grep -qx large old.bin");
    run(&repo, &one("echo larger >> old.bin; echo new > new.bin; touch same.bin")).exits(0);
    assert_eq!(landed(&repo), "A new.bin\nM old.bin");
    assert_eq!(repo.sh("git show main:new.bin main:old.bin | grep -c '^oid sha256:'"), "2");
    assert_eq!(repo.sh("cat old.bin new.bin; git status --porcelain; git lfs fsck >&2"), "large\nlarger\nnew");
}

#[test]
fn filters_ident_and_encodings_apply_both_ways() {
    let repo = project();
    repo.sh("git config filter.case.smudge 'tr a-z A-Z'; git config filter.case.clean 'tr A-Z a-z'
        printf 'h\\0i\\0' > wide.txt");
    let attributes = "*.up filter=case\nid.txt ident\nwide.txt working-tree-encoding=UTF-16LE\n";
    repo.commit(&[(".gitattributes", attributes), ("x.up", "LOUD\n"), ("id.txt", "$Id$\n")]);
    assert_works_in(&repo, ".", "grep -q LOUD x.up && grep -q 'Id: ' id.txt && test $(wc -c < wide.txt) = 4");
    run(&repo, &one("echo MORE | tee -a x.up id.txt; printf '!\\0' >> wide.txt")).exits(0);
    assert_eq!(repo.git(&["show", "main:x.up", "main:id.txt", "main:wide.txt"]), "loud\nmore\n$Id$\nMORE\nhi!");
}

#[test]
fn a_required_filter_that_fails_lands_nothing() {
    let repo = project();
    repo.commit(&[(".gitattributes", "a.txt filter=broken\n")]);
    repo.sh("git config filter.broken.smudge false; git config filter.broken.clean cat; git config filter.broken.required true");
    let before = repo.git(&["rev-parse", "main"]);
    assert_says(&run(&repo, &one(EDIT)).exits(1), "smudge filter broken failed");
    assert_eq!(repo.git(&["rev-parse", "main"]), before);
}

#[test]
fn line_endings_are_crlf_on_disk_and_lf_in_commits() {
    for setting in [
        "git config core.autocrlf true",
        "echo '*.txt text eol=crlf' > .gitattributes",
        "echo '* text=auto' > .gitattributes; git config core.eol crlf",
        "echo '*.txt text eol=crlf' > .git/info/attributes",
    ] {
        let repo = project();
        repo.sh(&format!("{setting}; git add -A; git commit -q --allow-empty -m eol; rm *.txt; git checkout -q ."));
        run(&repo, &one("test $(wc -c < a.txt) = 3 && printf 'more\\r\\n' >> a.txt && touch b.txt")).exits(0);
        assert_eq!(landed(&repo), "M a.txt", "{setting}");
        assert_eq!(repo.sh("git show main:a.txt; cat a.txt; git status --porcelain"), "a\nmore\na\r\nmore");
    }
}

#[test]
fn files_committed_with_crlf_keep_it() {
    for attributes in ["", "* text=auto\n", "untouched.txt text\n"] {
        let repo = Sandbox::with_files(&[("dos.txt", "a\r\n"), ("untouched.txt", "b\r\n")]);
        repo.sh(&format!("printf '{attributes}' > .gitattributes; git add .gitattributes; git commit -qm attributes"));
        run(&repo, &one("printf 'more\\r\\n' >> dos.txt; touch untouched.txt")).exits(0);
        assert_eq!(landed(&repo), "M dos.txt");
        assert_eq!(repo.git(&["show", "main:dos.txt"]), "a\r\nmore");
    }
}

#[test]
fn merge_drivers_are_honoured() {
    let repo = project();
    repo.git(&["config", "merge.sorted.driver", "sort -u %A %B -o %A"]);
    repo.commit(&[(".gitattributes", "a.txt merge=union\nb.txt merge=sorted\n")]);
    let member = |name| json!({"name": name, "run": format!("echo {name} | tee -a a.txt b.txt")});
    run(&repo, &json!({"members": [member("y"), member("x")]})).exits(0);
    assert_eq!(repo.sh("cat a.txt b.txt"), "a\ny\nx\nb\nx\ny");
}

#[test]
fn members_of_a_sparse_checkout_get_every_file_and_the_user_stays_sparse() {
    for form in ["--no-sparse-index", "--sparse-index"] {
        let repo = project();
        repo.git(&["sparse-checkout", "set", form, "docs"]);
        assert_works_in(&repo, ".", "test -e lib/c.txt");
        let ran = run(&repo, &one("echo more >> lib/c.txt; echo new > lib/new.txt")).exits(0);
        assert!(!ran.stderr.contains("uncommitted"), "{ran:?}");
        assert_eq!(landed(&repo), "M lib/c.txt\nA lib/new.txt");
        assert_eq!(repo.sh("test ! -e lib; git status --porcelain"), "");
    }
}

#[test]
fn shallow_partial_and_shared_clones_work() {
    for form in ["--depth=1", "--filter=blob:none --sparse", "--filter=tree:0", "--shared --no-tags"] {
        let repo = project();
        repo.commit(&[("b.txt", "second\n")]);
        let url = if form.starts_with("--shared") { "." } else { "file://$PWD" };
        repo.sh(&format!("git config uploadpack.allowFilter true; git clone -q {form} {url} ../clone"));
        assert_works_in(&repo, "../clone", "grep -q c lib/c.txt");
    }
}

#[test]
fn a_bare_repository_with_worktrees_works_from_either() {
    let repo = project();
    repo.commit(&[(".gitattributes", "b.txt eol=crlf\n")]);
    repo.sh("git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../main main");
    assert_works_in(&repo, "../main", "test $(wc -c < b.txt) = 3");
    run_in(&repo, "../bare.git", &one(EDIT)).exits(0);
    assert_eq!(repo.sh("cd ../main; cat a.txt; git status --porcelain"), "a\nedited");
}

#[test]
fn sha256_works() {
    let repo = Sandbox::empty();
    repo.git(&["init", "-q", "--object-format=sha256"]);
    repo.commit(&[("a.txt", "a\n"), (".gitattributes", "a.txt eol=crlf\n")]);
    assert_works_in(&repo, ".", "test $(wc -c < a.txt) = 3");
    run(&repo, &one("printf 'more\\r\\n' >> a.txt; git commit -qam own")).exits(0);
    assert_eq!(repo.git(&["show", "main:a.txt"]), "a\nmore");
}

#[test]
fn other_index_formats_and_a_separate_git_directory_work() {
    for form in [
        "git config core.splitIndex true; git update-index --split-index",
        "git config feature.manyFiles true; git update-index --index-version 4; git status",
        "git config core.fileMode false; git config core.ignoreCase true",
        "git config extensions.worktreeConfig true; git pack-refs --all",
        "git init -q --separate-git-dir ../elsewhere.git",
    ] {
        let repo = project();
        repo.sh(form);
        assert_works_in(&repo, ".", "test -e a.txt");
    }
}

#[test]
fn it_starts_from_a_subfolder_or_a_linked_worktree() {
    assert_works_in(&project(), "lib", "test -e a.txt");
    let repo = project();
    repo.sh("git worktree add -q -b topic ../linked");
    assert_works_in(&repo, "../linked/lib", "test -e a.txt");
    assert_eq!(repo.sh("git rev-list --count main; git status --porcelain"), "1");
}

#[test]
fn reftable_is_refused() {
    let repo = project();
    // The setting alone, since an older git cannot make such a repository.
    repo.sh("git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable");
    assert_says(&run(&repo, &one(EDIT)).exits(2), "reftable");
}

#[test]
fn a_repository_with_no_commits_is_refused() {
    let repo = Sandbox::empty();
    repo.git(&["init", "-q"]);
    assert_refused(&repo, run(&repo, &one(EDIT)), "no commit");
}

#[test]
fn a_detached_head_needs_a_branch_to_land_on() {
    let repo = project();
    repo.git(&["checkout", "-q", "--detach"]);
    let mut plan = one(EDIT);
    assert_refused(&repo, run(&repo, &plan), "detached");
    plan["into"] = json!("result");
    run(&repo, &plan).exits(0);
    assert_eq!(repo.sh("git show result:a.txt; cat a.txt"), "a\nedited\na");
}

#[test]
fn a_missing_identity_is_no_obstacle() {
    let repo = project();
    repo.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    assert_works_in(&repo, ".", "true");
}

#[test]
fn a_branch_named_teams_is_refused() {
    let repo = project();
    repo.git(&["branch", "teams"]);
    assert_refused(&repo, run(&repo, &one(EDIT)), "git branch -m teams");
}

#[test]
fn a_folder_for_worktrees_that_cannot_be_written_is_refused() {
    let repo = project();
    // Permissions do not stop root, so a file stands where the folder should be.
    repo.write("../taken", "");
    let mut plan = one(EDIT);
    plan["fanout"] = json!({"worktrees": "../taken/below"});
    assert_refused(&repo, run(&repo, &plan), "fanout.worktrees");
}

#[test]
fn a_checkout_that_cannot_fit_is_refused() {
    let repo = project();
    // Copies of one blob of 32 MB, twice as many as the disk has room for.
    repo.sh("blob=$(head -c 32000000 /dev/zero | git -c core.compression=1 hash-object -w --stdin)
        seq $(df -Pk . | awk 'NR == 2 { print int($4 / 16000) + 10 }') | sed \"s|^|100644 $blob\\thuge/|\" |
            GIT_INDEX_FILE=../index git update-index --index-info
        git branch huge $(git commit-tree -m huge $(GIT_INDEX_FILE=../index git write-tree))");
    let mut plan = one(EDIT);
    plan["base"] = json!("huge");
    assert_refused(&repo, run(&repo, &plan), "no space for");
}

#[test]
fn path_dependencies_beside_the_repository_are_found() {
    let repo = project();
    repo.write("../dep/Cargo.toml", "[package]\nname = \"dep\"\n");
    repo.commit(&[("Cargo.toml", "[package]\nname = \"app\"\n[dependencies]\ndep = { path = \"../dep\" }\n")]);
    assert_works_in(&repo, ".", "grep -q dep ../dep/Cargo.toml");
    assert_eq!(repo.sh("ls ../dep; ls .. | grep teams || true"), "Cargo.toml");
}

#[test]
fn odd_files_and_odd_names_land_as_they_are() {
    let make = r#"for name in 'a b' "it's \"q\"" '$(touch pwned)' -rf "$(printf 'new\nline')" "$(printf 'caf\351.py')" é; do
            printf '# caf\351\r\n' >> "./$name"; done
        printf '\0\1\2' >> binary; : > "empty$(ls | wc -l)"; ln -s a.txt "link$(ls | wc -l)"; echo : >> tool; chmod +x tool"#;
    let (repo, expected) = (project(), project());
    for sandbox in [&repo, &expected] {
        sandbox.sh(make);
        sandbox.commit(&[]);
    }
    let again = format!("{make}; chmod +x a.txt; rm b.txt; ln -s a.txt b.txt");
    expected.sh(&again);
    expected.commit(&[]);
    run(&repo, &one(&again)).exits(0);
    assert_eq!(repo.git(&["ls-tree", "-r", "main"]), expected.git(&["ls-tree", "-r", "main"]));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_tree_that_would_write_into_a_git_directory_is_not_checked_out() {
    let repo = project();
    repo.sh("inner=$(printf '100644 blob %s\\tconfig\\n' $(git rev-parse HEAD:a.txt) | git mktree)
        git branch bad $(git commit-tree -m bad $(printf '040000 tree %s\\t.GIT\\n' $inner | git mktree))");
    let mut plan = one("touch new");
    plan["base"] = json!("bad");
    assert_says(&run(&repo, &plan).exits(1), "git allows no such path");
}

#[test]
fn commit_gpgsign_signs_every_commit_that_lands() {
    for history in ["merge", "squash"] {
        let repo = project();
        let signer = "#!/bin/sh\ncat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
            printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nmock\\n-----END PGP SIGNATURE-----\\n'";
        repo.write("../signer", signer);
        repo.sh(
            "chmod +x ../signer; git config gpg.program $PWD/../signer; git config commit.gpgSign true; git tag start",
        );
        let mut plan = one(EDIT);
        plan["collect"]["history"] = json!(history);
        run(&repo, &plan).exits(0);
        for commit in repo.git(&["rev-list", "start..main"]).lines() {
            assert!(repo.git(&["cat-file", "commit", commit]).contains("\ngpgsig "), "{history}");
        }
        assert_eq!(landed(&repo), "M a.txt");
    }
}

#[test]
fn no_hook_runs_for_a_checkout_or_a_capture() {
    let repo = project();
    repo.commit(&[(".gitattributes", "a.txt eol=crlf\n")]);
    repo.sh("mkdir -p .git/hooks; log=$PWD/../hooks; cd .git/hooks
        for hook in pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction; do
            printf '#!/bin/sh\\necho %s >> %s; exit 1\\n' $hook $log > $hook; chmod +x $hook; done");
    let mut plan = one(EDIT);
    plan["commit"] = json!({"hooks": false});
    super::prepare(&repo, &plan);
    assert_eq!(repo.sh("cat ../hooks 2>/dev/null || true"), "");
}

#[test]
fn a_run_outlives_the_linked_worktree_that_it_was_started_from() {
    use crate::runs::{GATE, wait_until};
    for remove in ["git worktree remove --force ../linked", "rm -r ../linked"] {
        let repo = project();
        repo.commit(&[(".gitattributes", "b.txt eol=crlf\n")]);
        repo.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config user.signingKey ~/key
            git config gpg.format ssh; git config commit.gpgSign true; git worktree add -q ../linked");
        let members = json!([
            {"name": "first", "run": format!("echo > $HOME/began; {GATE}; {EDIT}")},
            {"name": "next", "depends_on": "first", "run": "cat a.txt >> b.txt"},
        ]);
        let plan = json!({"members": members, "verify": "grep -q edited b.txt", "collect": {"max_retries": 0}});
        let ran = std::thread::scope(|scope| {
            let running = scope.spawn(|| run_in(&repo, "../linked", &plan));
            wait_until(|| !repo.note("began").is_empty());
            repo.sh(remove);
            repo.open_gate();
            running.join().unwrap()
        });
        assert_eq!(ran.exits(0).stderr.matches("warning").count(), 0);
        assert_eq!(repo.git(&["show", "linked:b.txt"]), "b\na\nedited");
        assert!(repo.git(&["cat-file", "commit", "linked"]).contains("SSH SIGNATURE"));
        assert!(!repo.root.join("repo.teams").exists());
    }
}
