use itertools::Itertools;

use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::store::{MemberState, Run};
use crate::{fanout, worktree};

/// Say that a manual or resolved member is finished
///
/// Captures the files in its worktree and runs its test. Until it lands, you can edit and say so again.
#[derive(clap::Args)]
pub struct Args {
    /// The member's name or message id [default: the one whose worktree you are in]
    member: Option<String>,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = Repo::discover()?;
    let here = worktree_owner(&repo);
    let repo = worktree::step_outside(repo)?;
    let run = match (&args.run.run, &here) {
        (None, Some((run, _))) => run.clone(),
        (id, _) => Run::find(&repo, id.as_deref())?,
    };
    let implied = here.filter(|(own, _)| own.id == run.id).map(|(_, member)| member);
    let key = args.member.or(implied).ok_or_else(|| nobody_named(&run))?;
    let state = fanout::done(&repo, &run, &key)?;
    let has_failed = state.member(&key)?.failure().is_some();
    Progress::new(out, &run).report(&repo, &state, |_| false)?;
    Ok(if has_failed { Exit::Problem } else { Exit::Done })
}

/// The run and the member whose worktree the command was started in.
fn worktree_owner(repo: &Repo) -> Option<(Run, String)> {
    let top = repo.work_dir()?;
    let run = Run::find(repo, Some(top.parent()?.file_name()?.to_str()?)).ok()?;
    let member = top.file_name()?.to_str()?.to_owned();
    (run.worktrees.join(&member).canonicalize().ok()? == top.canonicalize().ok()?).then_some((run, member))
}

fn nobody_named(run: &Run) -> Error {
    let members = run.state().map(|state| state.members).unwrap_or_default();
    let open = members.iter().filter(|member| member.is_with_a_person()).map(MemberState::name);
    let hint = match open.map(|name| format!("`git teams done {name}`")).join(" or ") {
        commands if commands.is_empty() => "no member is waiting for a person".to_owned(),
        commands => format!("use {commands}"),
    };
    Error::refused("name the member, or run this in its worktree").hint(hint)
}
