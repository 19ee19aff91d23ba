//! Why a member failed or is held, as plain text for a brief.

use crate::conflict::{Finding, Severity};
use crate::git::quote;
use crate::store::{HoldReason, MemberState, Standing, State};

/// Why a member failed or is held, for its next brief.
pub fn what_went_wrong(state: &State, member: &MemberState) -> Option<String> {
    if let Some(failure) = member.failure() {
        return (member.started_attempts() > 0)
            .then(|| format!("It failed ({}): {}", failure.kind.name(), failure.message));
    }
    let Standing::Held(why, judgement) = state.ledger.standing(member) else { return None };
    let findings = judgement.findings_about(member.name());
    let serious = findings.filter(|finding| finding.severity > Severity::Note || why.finding() == Some(&finding.id));
    Some(format!("It was held back from landing.\n{}{}", describe(serious), remark(why)))
}

/// What there is to say about a hold besides its findings.
pub fn remark(why: &HoldReason) -> String {
    match why {
        HoldReason::Finding { .. } => String::new(),
        HoldReason::Verify { output, .. } => format!("The end of what verify printed:\n{}\n", output.tail),
        HoldReason::Dependency { member } => format!("It depends on {member}, which did not land.\n"),
        HoldReason::Message { output } => {
            format!("The commit-msg hook refused its commit's message:\n{}\n", output.tail)
        }
        HoldReason::Veto { message } => format!("The reviewer refused it: {message}\n"),
    }
}

/// Findings as plain text, for a brief.
pub fn describe<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut text = String::new();
    for finding in findings {
        let file = if finding.file.is_empty() { String::new() } else { format!(" in {}", quote(&finding.file)) };
        text += &format!("- {}{file}: {}\n", finding.kind.name(), finding.message);
        for at in &finding.locations {
            text += &format!("  - {}:{} ({}) {}\n", quote(&at.file), at.line, at.member, at.label);
        }
    }
    text
}
