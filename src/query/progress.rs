//! What a member at work has said and spent so far.

use crate::agent::Tokens;
use crate::fanout;
use crate::process::log;
use crate::store::{MemberState, Phase, Run};

/// Its summary or failure, the last line of its log, or whom it waits for.
pub fn last_words(run: &Run, member: &MemberState) -> String {
    let number = member.current().number;
    let words = match (member.phase(), member.outcome()) {
        (_, Some(outcome)) => outcome.failure.as_ref().map_or(&outcome.summary, |it| &it.message).clone(),
        (Phase::Running, _) => log::last_line(&run.log_path(member.name(), number)).unwrap_or_default(),
        _ if member.spec.depends_on.is_empty() => String::new(),
        _ => format!("after {}", member.spec.depends_on.join(", ")),
    };
    if number > 1 { format!("(attempt {number}) {words}") } else { words }
}

/// Over all its attempts, the running one included.
pub fn tokens(run: &Run, member: &MemberState) -> Tokens {
    member.tokens() + fanout::live_tokens(run, member)
}
