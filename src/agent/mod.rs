//! Briefs, and one small adapter for each coding agent.

mod adapters;
mod brief;
mod call;
mod result;
mod transcript;

pub use brief::{Brief, Setback};
pub use call::{Call, Task, calls};
pub use result::{MemberResult, Status, TestResult};
pub use transcript::{AgentFailure, AgentFailureKind, Reply, Tokens, ToolCall, Transcript, backoff};
