//! What lands is what the member did: random members, then a random user, with real git as the oracle.
//!
//! | variable | meaning |
//! |---|---|
//! | `SEEDS`, `FIRST_SEED` | How many seeds to play, and from which. |
//! | `TEAMS_BIN_DIR` | The folder of the `git-teams` to test, if not the one that was just built. |
//! | `KEEP` | If set, the folders of failing seeds stay. |

mod oracle;
mod story;
mod user;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use story::Story;
use world::World;

/// A property that does not hold.
struct Fault {
    kind: &'static str,
    detail: String,
}

type Checked<T = ()> = Result<T, Fault>;

fn require(holds: bool, kind: &'static str, detail: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Fault { kind, detail: detail() }) }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// Plays one seed, and returns the kind of its first fault.
fn play(seed: u64) -> Option<&'static str> {
    let mut random = Rng::with_seed(seed);
    let story = Story::random(&mut random);
    let world = World::new(&story);
    let played = catch_unwind(AssertUnwindSafe(|| user::play(&world, &story, random)));
    let Fault { kind, detail } = played.unwrap_or(Err(Fault { kind: "panic", detail: "see above".into() })).err()?;
    println!("=== seed {seed}: {kind}\n{detail}\n--- plan\n{story}--- user\n{}", world.transcript());
    world.abandon();
    Some(kind)
}

#[test]
fn what_lands_is_what_git_would_have_committed() {
    let (first, count) = (number("FIRST_SEED", 0), number("SEEDS", 60));
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let seeds = (first..first + count).par_bridge();
    let failed: Vec<_> = threads.install(|| seeds.filter_map(|seed| Some((play(seed)?, seed))).collect());
    let by_kind = failed.iter().copied().sorted().into_group_map();
    let summary =
        by_kind.iter().sorted().map(|(kind, seeds)| format!("{kind} ({}): {seeds:?}", seeds.len())).join("\n");
    assert!(failed.is_empty(), "{} of {count} seeds failed\n{summary}", failed.len());
}
