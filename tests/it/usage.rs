use crate::sandbox::Sandbox;

#[test]
fn a_wrong_command_line_is_reported_as_json_too() {
    let repo = Sandbox::with_files(&[("a.txt", "a\n")]);
    let report = repo.teams(&["check", "--json", "--no-such-flag"]).exits(2).json();
    assert_eq!(report["schema"], 1);
    assert!(report["error"].as_str().unwrap().contains("--no-such-flag"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
