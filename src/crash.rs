//! Named failure points, so that tests can kill the product between any two steps that write.

/// In a debug build, dies as by `kill -9` if `GIT_TEAMS_CRASH_AT` names this point. Does nothing in a release build.
///
/// It first makes the file that `GIT_TEAMS_CRASH_WITNESS` names, so that a test can tell that the point was reached.
pub fn point(name: &str) {
    if cfg!(debug_assertions) && std::env::var_os("GIT_TEAMS_CRASH_AT").is_some_and(|wanted| wanted == name) {
        let _ = std::env::var_os("GIT_TEAMS_CRASH_WITNESS").map(std::fs::File::create);
        let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    }
}
