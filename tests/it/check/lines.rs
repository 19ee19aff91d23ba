//! `overlap` and `same-file`: who is named, and where.

use super::with_numbered;

#[test]
fn an_overlap_gives_each_sides_own_lines() {
    let repo = with_numbered(&["f"]);
    repo.fork("a", "main", "sed -i '10,11s/$/ a/; 20d' f");
    repo.fork("b", "main", "sed -i '1i top\n11s/$/ b/; 21s/$/ b/' f");
    let checked = repo.check(&["a", "b"], 1);
    assert_eq!(checked.findings(), ["overlap f a+b"]);
    assert_eq!(checked.places(0), ["a f:10-11", "b f:12-12", "a f:20-20", "b f:22-22"]);
    assert!(checked.0["tree"].is_null());
}

#[test]
fn only_the_sides_that_collide_are_named() {
    let repo = with_numbered(&["f"]);
    repo.fork("top", "main", "sed -i '1i one\\ntwo' f");
    repo.fork("a", "main", "sed -i '10s/$/ a/' f");
    repo.fork("b", "main", "sed -i '20s/$/ b/' f");
    repo.fork("c", "main", "sed -i '10s/$/ c/; 20s/$/ c/' f");
    repo.fork("end", "main", "echo end >> f");
    let checked = repo.check(&["top", "a", "b", "c", "end"], 1);
    assert_eq!(checked.findings(), ["overlap f a+c", "overlap f b+c", "same-file f top+a+b+end"]);
    assert_eq!(checked.places(1), ["b f:20-20", "c f:20-20"]);
}

#[test]
fn a_conflict_hides_nothing_among_the_other_sides() {
    let repo = with_numbered(&["f", "g"]);
    repo.fork("a", "main", "sed -i '5s/$/ a/' f; touch V1__a.sql");
    repo.fork("b", "main", "sed -i '5s/$/ b/' f g");
    repo.fork("c", "main", "sed -i '5s/$/ c/' g; touch V1__c.sql");
    let findings = repo.check(&["a", "b", "c"], 1).findings();
    assert_eq!(findings, ["redefinition V1__c.sql a+c", "overlap f a+b", "overlap g b+c"]);
}

#[test]
fn the_targets_new_commits_are_a_side_for_those_who_lack_them() {
    let repo = with_numbered(&["f"]);
    repo.fork("old", "main", "sed -i '5s/$/ old/' f");
    repo.fork("harmless", "main", "sed -i '25s/$/ harmless/' f");
    repo.fork("main", "main", "sed -i '1i top\n5s/$/ main/' f");
    repo.fork("new", "main", "sed -i '6s/$/ new/' f");
    assert!(repo.check(&["new"], 0).findings().is_empty());
    let checked = repo.check(&["new", "old"], 1);
    assert_eq!(checked.findings(), ["overlap f main+old"]);
    assert_eq!(checked.places(0), ["main f:6-6", "old f:5-5"]);
    assert_eq!(repo.check(&["new", "harmless"], 0).findings(), ["same-file f main+new+harmless"]);
}

#[test]
fn a_stacked_branch_does_not_collide_with_the_one_below_it() {
    let repo = with_numbered(&["f"]);
    repo.fork("lower", "main", "sed -i '5s/$/ lower/' f");
    repo.fork("upper", "lower", "sed -i '5s/$/ upper/' f");
    repo.fork("rival", "main", "sed -i '5s/$/ rival/' f");
    for order in [["lower", "upper"], ["upper", "lower"]] {
        let checked = repo.check(&order, 0);
        assert!(checked.findings().is_empty());
        assert_eq!(checked.tree(), repo.git(&["rev-parse", "upper^{tree}"]));
    }
    let findings = repo.check(&["rival", "lower", "upper"], 1).findings();
    assert_eq!(findings, ["overlap f rival+lower", "overlap f rival+upper"]);
}

#[test]
fn edits_follow_a_renamed_file() {
    let repo = with_numbered(&["f"]);
    repo.fork("edit", "main", "sed -i '1i top\n5s/$/ edit/' f");
    repo.fork("move", "main", "git mv f g; sed -i '20s/$/ move/' g");
    repo.fork("clash", "main", "sed -i '5s/$/ clash/' f");
    assert_eq!(repo.check(&["edit", "move"], 0).findings(), ["same-file g edit+move"]);
    repo.fork("only-move", "main", "git mv f h");
    assert!(repo.check(&["edit", "only-move"], 0).findings().is_empty());
    let checked = repo.check(&["edit", "move", "clash"], 1);
    assert_eq!(checked.findings()[0], "overlap f edit+clash");
    assert_eq!(checked.places(0), ["edit f:6-6", "clash f:5-5"]);
}

#[test]
fn files_without_lines_and_files_added_twice_overlap_too() {
    let repo = with_numbered(&["binary"]);
    repo.fork("a", "main", "printf 'a\\0' > binary; printf 'same\\na\\nsame\\n' > new");
    repo.fork("b", "main", "printf 'b\\0' > binary; printf 'same\\nb\\nb\\nsame\\n' > new");
    let checked = repo.check(&["a", "b"], 1);
    assert_eq!(checked.findings(), ["overlap binary a+b", "overlap new a+b"]);
    assert_eq!(checked.places(1), ["a new:2-2", "b new:2-3"]);
}

#[test]
fn an_overlap_in_a_lock_file_names_the_command_that_regenerates_it() {
    let repo = with_numbered(&["web/package-lock.json", "uv.lock"]);
    repo.fork("a", "main", "echo a | tee -a uv.lock web/package-lock.json");
    repo.fork("b", "main", "echo b | tee -a uv.lock web/package-lock.json");
    let checked = repo.check(&["a", "b"], 1);
    assert!(checked.message(0).contains("`uv lock`"));
    assert!(checked.message(1).contains("`npm install`"));
}
