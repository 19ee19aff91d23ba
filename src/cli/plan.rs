use std::path::PathBuf;

use serde_json::json;

use super::{Exit, Output};
use crate::error::Result;
use crate::git::Repo;
use crate::planner::{self, Planned, Request};
use crate::text::plain;
use crate::{fanout, plan, report};

/// Check a plan and show what it would do, or have an agent write one
///
/// Shows the waves, each member's files and context size, and advice. It runs none of the plan's commands.
#[derive(clap::Args)]
pub struct Args {
    /// The plan [default: teams.yaml at the repository's top]
    plan: Option<PathBuf>,
    /// Have a planner agent read the repository and write PLAN
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// The planner, and the members' agent [default: PLAN's agent, or else the first that is installed]
    #[arg(long, value_name = "NAME", requires = "goal")]
    agent: Option<String>,
    /// Replace the goal and members that PLAN has, and keep its settings
    #[arg(long, requires = "goal")]
    force: bool,
    /// Print the JSON Schema of a plan
    #[arg(long, conflicts_with_all = ["plan", "goal"])]
    schema: bool,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    if args.schema {
        let schema = crate::plan::schema();
        out.result(&schema, || format!("{schema:#}"));
        return Ok(Exit::Done);
    }
    let (repo, path) = (Repo::discover()?, args.plan.as_deref());
    if let Some(goal) = &args.goal {
        let request = Request { goal, path, agent: args.agent.as_deref(), force: args.force };
        match planner::write_plan(&repo, &request, |line| Output { json: false }.note(plain(line)))? {
            Planned::Written(path) => out.note(format_args!("Wrote {}. Read it before you run it.", path.display())),
            Planned::Serial(why) => {
                out.result(&json!({ "serial": why }), || format!("This task should stay serial: {}", plain(&why)));
                return Ok(Exit::Done);
            }
        }
    }
    let loaded = plan::load(&repo, path)?;
    let (base, into) = fanout::destination(&repo, &loaded.plan)?;
    let preview = loaded.preview(base, into)?;
    out.result(&preview, || report::plan::draw(&preview));
    Ok(Exit::Done)
}
