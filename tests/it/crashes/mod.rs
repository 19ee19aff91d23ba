//! Whenever the product is killed, the next ordinary command recovers and no work is lost.

pub mod scene;

use itertools::Itertools;

use self::scene::{NEXT, STEPS, Scene};
use crate::sandbox::Ran;

/// Read from the source, so that a new one cannot go untested. Those of remote runs are tested with them.
fn failure_points() -> Vec<String> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    let found = Ran::of(std::process::Command::new("grep").args([
        "-rhoE",
        "--exclude-dir=remote",
        r#"crash::point\("[^"]+"#,
        source,
    ]))
    .exits(0);
    found.stdout.lines().filter_map(|line| Some(line.split_once('"')?.1.to_owned())).sorted().dedup().collect()
}

/// Plays the scene until the product dies at `point`. False if it never gets there.
fn crash_at(scene: &Scene, point: &str) -> bool {
    let witness = scene.repo.root.join("crashed");
    STEPS.iter().any(|step| {
        Ran::of(scene.command(step).env("GIT_TEAMS_CRASH_AT", point).env("GIT_TEAMS_CRASH_WITNESS", &witness));
        witness.exists()
    })
}

#[test]
fn a_kill_at_any_named_point_is_recovered_from() {
    let mut unreached = Vec::new();
    for (point, next) in failure_points().into_iter().zip(NEXT.into_iter().cycle()) {
        println!("kill at {point}, then {next}");
        let scene = Scene::set();
        unreached.extend((!crash_at(&scene, &point)).then_some(point));
        scene.recover(next);
    }
    assert_eq!(unreached, [""; 0]);
}

#[test]
fn kills_at_random_moments_are_recovered_from() {
    scene::kill_at_random(10, 1);
}
