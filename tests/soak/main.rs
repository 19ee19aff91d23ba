//! Tests that take too long for every build, or need to mount a file system: `cargo test --test soak`.

mod file_systems;
#[path = "../it/runs.rs"]
pub mod runs;
#[path = "../it/sandbox.rs"]
pub mod sandbox;
#[path = "../it/crashes/scene.rs"]
pub mod scene;

use std::fs;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use self::sandbox::Ran;
use self::scene::{NEXT, STEPS, Scene};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn many_kills() {
    scene::kill_at_random(setting("KILLS", 1000) as usize, setting("SEED", 2));
}

/// Runs `on_a_small_disk` with a small file system of its own for temporary folders.
#[test]
fn a_full_disk() {
    if std::env::var_os("ON_SMALL_DISK").is_some() {
        return on_a_small_disk();
    }
    let disk = tempfile::tempdir().unwrap();
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c"]);
    unshare.arg(r#"mount -t tmpfs -o size=8m none "$TMPDIR" && exec "$0" a_full_disk --nocapture"#);
    unshare.arg(std::env::current_exe().unwrap()).env("TMPDIR", disk.path()).env("ON_SMALL_DISK", "1");
    Ran::within(Duration::from_secs(2 * 60 * 60), &mut unshare).exits(0);
}

/// Leaves each step a few more blocks every time, so that the disk fills at each of its writes in turn.
fn on_a_small_disk() {
    const BLOCK: u64 = 4096;
    for step in 0..STEPS.len() {
        let mut unnoticed = 0;
        for (blocks, next) in (0..).step_by(setting("STRIDE", 1) as usize).zip(NEXT.into_iter().cycle()) {
            println!("{blocks} blocks for {:?}, then {next}", STEPS[step]);
            let scene = Scene::set();
            for earlier in &STEPS[..step] {
                scene.play(earlier);
            }
            let ballast = scene.repo.root.join("ballast");
            let mut file = fs::File::create(&ballast).unwrap();
            while file.write_all(&[0; BLOCK as usize]).is_ok() {}
            file.set_len(file.metadata().unwrap().len() - blocks * BLOCK).unwrap();
            let ran = scene.repo.teams(STEPS[step]);
            file.set_len(0).unwrap();
            assert!(ran.code.is_some_and(|code| code < 4), "{ran:?}");
            scene.recover(next);
            let noticed = ["error:", "space", "lost"].iter().any(|word| format!("{ran:?}").contains(word));
            unnoticed = if noticed { 0 } else { unnoticed + 1 };
            if unnoticed == 3 {
                break;
            }
        }
    }
}
