//! Runs a team of coding agents or codemods in parallel worktrees and lands the work that fits together.
//!
//! ARCHITECTURE.md maps the modules.

pub mod agent;
pub mod cli;
pub mod collect;
pub mod conflict;
pub mod crash;
pub mod error;
pub mod fanout;
pub mod git;
pub mod lang;
pub mod mcp;
pub mod plan;
pub mod planner;
pub mod planning;
pub mod report;
pub mod review;
pub mod run;
