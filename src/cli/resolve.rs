use serde::Serialize;

use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::collect::{self, Resolving};
use crate::error::Result;
use crate::git::quote_for_terminal;
use crate::query::{Commands, RunStatus};
use crate::report::style::{HINT, paint};
use crate::text::plain;

/// Get a held member's worktree with the baseline merged in, conflict markers and all, to finish by hand
#[derive(clap::Args)]
pub struct Args {
    /// A name or a message id
    member: String,
    #[command(flatten)]
    run: RunArg,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    resolving: &'a Resolving,
    #[serde(flatten)]
    report: RunStatus,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let resolving = collect::resolve(&repo, &run, &args.member, &mut Progress::new(out, &run))?;
    let document = Document { resolving: &resolving, report: RunStatus::of(&repo, &run, &run.state()?)? };
    out.result(&document, || {
        let Resolving { member, worktree, conflicted, reason } = &resolving;
        let commands = Commands::of(&repo, &run);
        let [done, collect] =
            [format!("done {member}"), "collect".into()].map(|words| paint(HINT, commands.spell(words)));
        let files: String =
            conflicted.iter().map(|path| format!("conflict: {}\n", quote_for_terminal(path.as_bytes()))).collect();
        let text = format!(
            "{}\n{files}\nThe work of {member}, merged with the baseline, is yours to edit in\n  {worktree}",
            reason.trim_end()
        );
        format!("{}\nWhen it is right: {done} && {collect}", plain(text.trim_start()))
    });
    Ok(Exit::Done)
}
