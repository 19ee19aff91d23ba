//! The command line: one file for each command, which parses, calls and prints.

mod attach;
mod cancel;
mod check;
mod clean;
mod collect;
mod completions;
mod diff;
mod done;
mod fanout;
mod fix;
mod init;
mod keep;
mod land;
mod logs;
mod man;
mod mcp;
mod output;
mod plan;
mod progress;
mod report;
mod resolve;
mod retry;
mod review;
mod run;
mod run_arg;
mod stats;
mod status;
mod supervise;
mod trace;
mod undo;
mod work;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::error::{Error, Result};
pub use output::Output;
pub use review::ask_human;
pub use run_arg::RunArg;

/// Run coding agents and codemods in parallel worktrees, and land only the work that still fits together
#[derive(Parser)]
#[command(name = "git-teams", bin_name = "git teams", version)]
pub struct Cli {
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    /// The command line without its hidden commands, which clap's completions would offer.
    fn public() -> clap::Command {
        let all = Self::command();
        clap::Command::new("git-teams")
            .bin_name("git teams")
            .version(env!("CARGO_PKG_VERSION"))
            .about(all.get_about().cloned().unwrap_or_default())
            .args(all.get_arguments().cloned())
            .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
    }
}

/// How a command that did its job ends. Errors have their own codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// A member failed or was held, a check found an error, or the landing was blocked.
    Problem = 1,
    /// Members are still at work and nothing else is wrong.
    Working = 3,
}

/// Lists the commands. Each one's module has an `Args` struct and a `run` function.
macro_rules! commands {
    ($($variant:ident $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            fn run(self, out: &Output) -> Result<Exit> {
                match self {
                    $(Self::$variant(args) => $module::run(args, out),)*
                }
            }
        }
    };
}

commands! {
    Init init,
    Plan plan,
    Run run,
    Fanout fanout,
    Status status,
    Collect collect,
    Land land,
    Check check,
    Retry retry,
    Fix fix,
    Resolve resolve,
    Done done,
    Logs logs,
    Diff diff,
    Attach attach,
    Cancel cancel,
    Clean clean,
    Undo undo,
    Trace trace,
    Stats stats,
    Report report,
    Mcp mcp,
    Work work,
    Man man,
    Completions completions,
    Supervise supervise,
    Keep keep,
}

pub fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => {
            let out = Output { json: cli.json };
            cli.command.run(&out).map_or_else(|error| out.error(&error), |exit| ExitCode::from(exit as u8))
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            let text = error.render().to_string();
            Output { json: true }.error(&Error::refused(text.trim_start_matches("error: ").trim_end()))
        }
        Err(error) => error.exit(),
    }
}
