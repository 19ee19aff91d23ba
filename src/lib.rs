//! Runs a team of coding agents or codemods in parallel worktrees and lands the work that fits together.
//!
//! ARCHITECTURE.md maps the modules. They are private where they can be, so that the compiler finds dead code.

mod agent;
pub mod cli;
mod collect;
mod conflict;
mod crash;
mod error;
mod fanout;
pub mod git;
mod lang;
mod mcp;
mod paths;
mod plan;
mod planner;
mod private;
mod process;
mod query;
mod report;
mod review;
mod store;
mod text;
pub mod worktree;
