//! What only collect reports: the faults that a member has alone.

use crate::runs::text;
use crate::sandbox::Sandbox;

/// Runs one member for each pair of a name and a shell line, and returns each error as `kind file side`.
fn errors(repo: &Sandbox, members: &[(&str, &str)]) -> Vec<String> {
    let members: Vec<_> = members.iter().map(|(name, run)| serde_json::json!({ "name": name, "run": run })).collect();
    let report = repo.run(&serde_json::json!({ "members": members }).to_string(), &[], 1);
    let errors = report["conflicts"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    errors
        .map(|found| format!("{} {} {}", text(&found["kind"]), text(&found["file"]), text(&found["modified_by"][0])))
        .collect()
}

#[test]
fn conflict_markers_are_found_in_any_text_that_did_not_have_them() {
    let conflict = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n";
    let repo =
        Sandbox::with_files(&[("sample", conflict), ("moved", conflict), ("m.py", "x = 1\n"), ("notes", "notes\n")]);
    let members = [
        ("mover", "mv notes notes.md"),
        ("prose", "cat sample >> notes"),
        ("code", "cat sample >> m.py"),
        ("sample", "echo more >> sample; mv moved elsewhere"),
        ("heading", r"printf 'Install\n=======\n\nOptions\n<<<<<<<\n' > index.rst"),
    ];
    assert_eq!(errors(&repo, &members), ["syntax m.py code", "syntax notes.md prose"]);
}

#[test]
fn a_member_may_not_break_data_files_or_take_a_used_name() {
    let files =
        [("a.json", "{}\n"), ("b.toml", "x = 1\n"), ("never.json", "{"), ("V1__a.sql", ""), ("c.yml", "a: 1\n")];
    let repo = Sandbox::with_files(&files);
    let members = [
        ("json", "echo '{\"a\": 1,}' > a.json"),
        ("toml", "echo 'x = 2' >> b.toml"),
        ("number", "touch V1__b.sql"),
        ("fine", "echo { | tee -a never.json example.json; echo '{{ include \"x\" . }}' >> c.yml"),
    ];
    assert_eq!(
        errors(&repo, &members),
        ["redefinition V1__b.sql number", "syntax a.json json", "redefinition b.toml toml"]
    );
}

#[test]
fn a_file_that_a_dependency_made_is_judged_from_then_on() {
    let repo = Sandbox::with_files(&[("f", "")]);
    let plan = r"
        members:
          - { name: maker, run: printf 'a = 1\nb = 2\n' > new.toml }
          - { name: top, depends_on: maker, run: sed -i '1i key = 1' new.toml }
          - { name: end, depends_on: maker, run: echo 'key = 2' >> new.toml }
    ";
    assert_eq!(repo.run(plan, &[], 1).faults(), ["redefinition top+end"]);
}

#[test]
fn large_files_and_symlinks_that_leave_the_tree_are_strays() {
    let repo = Sandbox::with_files(&[("sub/f", ""), (".gitignore", "*.log\n")]);
    repo.sh("ln -s .. sub/top; echo old > old.log; git add -f .; git commit -qm more");
    let members = [
        ("large", "head -c 50000001 /dev/zero > large"),
        ("absolute", "ln -s /etc absolute"),
        ("indirect", "ln -s sub/top/.. indirect"),
        ("private", "ln -s ../.git/config sub/private"),
        ("fine", "ln -s ../sub/top/missing sub/inside; ln -s loop loop; git mv old.log new.log"),
    ];
    let strays =
        ["stray absolute absolute", "stray indirect indirect", "stray large large", "stray sub/private private"];
    assert_eq!(errors(&repo, &members), strays);
}
