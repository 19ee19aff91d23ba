use crate::sandbox::{Ran, Sandbox};

#[test]
fn the_demo_lands_one_team_and_holds_a_redefinition_in_the_other() {
    let sandbox = Sandbox::empty();
    let mut demo = sandbox.command(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/demo.sh"));
    let shown = Ran::of(demo.env("GIT_TEAMS", env!("CARGO_BIN_EXE_git-teams"))).exits(0).stdout;
    for line in ["Landed 4 members on main", "error[redefinition]", "held  loyalty", "Landed 1 of 2 members on main"] {
        assert!(shown.contains(line), "no {line:?} in\n{shown}");
    }
}
