//! What to type next about a member that is held or has failed.

use std::fmt::Display;

use super::changes::ChangedFile;
use crate::collect::default_fixer;
use crate::conflict::{Finding, Kind};
use crate::git::Repo;
use crate::plan::Plan;
use crate::store::{FailureKind, HoldReason, MemberState, Phase, Run, State};

/// Spells the commands that act on one run.
#[derive(Debug)]
pub struct Commands {
    /// Empty for the newest run.
    option: String,
}

impl Commands {
    pub fn of(repo: &Repo, run: &Run) -> Self {
        let newest = Run::find(repo, None).is_ok_and(|newest| newest.id == run.id);
        Self { option: if newest { String::new() } else { format!(" --run {}", run.id) } }
    }

    pub fn spell(&self, words: impl Display) -> String {
        format!("git teams {words}{}", self.option)
    }

    /// The help lines under a finding that holds `member`. The member's own row lists every remedy.
    pub fn help_for(&self, finding: &Finding, member: &str) -> Vec<String> {
        let mut help = vec![format!("to mend it yourself: {}", self.spell(resolve(member)))];
        if remedies(finding.kind).contains(&Remedy::Accept) && finding.kind != Kind::Verify {
            help.push(format!("if it is no fault: {}", self.spell(accept(finding))));
        }
        help
    }
}

#[derive(PartialEq)]
enum Remedy {
    Retry,
    Resolve,
    Fix,
    Accept,
}

/// The likeliest first.
fn remedies(kind: Kind) -> &'static [Remedy] {
    use Remedy::*;
    match kind {
        Kind::Overlap | Kind::Tree => &[Resolve, Retry, Fix],
        Kind::Scope | Kind::Stray => &[Resolve, Retry, Accept],
        Kind::Stale => &[Resolve, Fix, Accept],
        _ => &[Retry, Fix, Resolve, Accept],
    }
}

/// The commands that can get a held member landed, without their `git teams`.
pub fn for_held(plan: &Plan, member: &str, why: &HoldReason, finding: Option<&Finding>) -> Vec<String> {
    let was_added_by_fix = plan.member(member).is_none();
    match (why, finding) {
        (HoldReason::Dependency { .. }, _) if was_added_by_fix => vec![resolve(member), retry(member)],
        (HoldReason::Dependency { .. }, _) => Vec::new(),
        (HoldReason::Message { .. }, _) => vec!["collect --reload".into()],
        (_, None) => vec![retry(member), resolve(member)],
        (_, Some(finding)) if finding.waiting.iter().any(|name| name == member) => Vec::new(),
        (_, Some(finding)) => {
            let words = |remedy: &Remedy| match remedy {
                Remedy::Retry => retry(member),
                Remedy::Resolve => resolve(member),
                Remedy::Fix if default_fixer(plan).is_some() => "fix".into(),
                Remedy::Fix => "fix --agent NAME".into(),
                Remedy::Accept => accept(finding),
            };
            remedies(finding.kind).iter().map(words).collect()
        }
    }
}

/// The same for a member that has failed, having made these changes.
pub fn for_failed(plan: &Plan, state: &State, member: &MemberState, changes: &[ChangedFile]) -> Vec<String> {
    let has_succeeded = |name: &String| state.member(name).is_ok_and(|it| it.phase() == Phase::Succeeded);
    let never_started = member.failure().is_some_and(|failure| failure.kind == FailureKind::Dependency);
    // Retrying the dependency that failed starts this member too.
    if never_started && !member.spec.depends_on.iter().all(has_succeeded) {
        return Vec::new();
    }
    let name = member.name();
    let mut next = Vec::from_iter(member.current().started_at.map(|_| format!("logs {name}")));
    next.push(if member.will_retry(plan) { "collect".into() } else { retry(name) });
    if !changes.is_empty() {
        next.push(resolve(name));
    }
    next
}

fn retry(member: &str) -> String {
    format!("retry {member}")
}

fn resolve(member: &str) -> String {
    format!("resolve {member}")
}

fn accept(finding: &Finding) -> String {
    format!("collect --accept {}", finding.id)
}
