//! Briefs, and one small adapter for each coding agent.

mod adapters;
mod brief;
mod call;
mod result;
mod tokens;
mod transcript;

pub use adapters::calls;
pub use brief::{Brief, Setback};
pub use call::{Call, Task};
pub use result::{MemberResult, Status, TestResult};
pub use tokens::Tokens;
pub use transcript::{AgentFailure, AgentFailureKind, Reply, ToolCall, Transcript, backoff};
