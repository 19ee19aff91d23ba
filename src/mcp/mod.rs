//! Serves the commands to a coordinating agent. This file is the protocol; `coordinator` makes the calls.

mod coordinator;
mod requests;

use std::sync::Arc;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::{Value, json};

use self::coordinator::Coordinator;
use self::requests::{Check, Collect, Create, Delete, Fanout, Retry, Status};
use crate::error::{Context, Result};
use crate::git::Repo;
use crate::process;

/// Serves on standard input and output until the client leaves. A call that is under way is then finished.
pub fn serve() -> Result<()> {
    process::runtime()?.block_on(async {
        let service = Server::default().serve(rmcp::transport::stdio()).await.context("no MCP client greeted us")?;
        service.waiting().await.map(drop).context("the MCP session broke off")
    })
}

#[derive(Clone, Default)]
struct Server(Arc<Coordinator>);

impl Server {
    /// Off the protocol's thread, so that a waiting collect holds up no other call.
    async fn call<R: Send + 'static>(
        &self,
        job: fn(&Coordinator, &Repo, R) -> Result<Value>,
        request: R,
    ) -> CallToolResult {
        let coordinator = Arc::clone(&self.0);
        // Opened anew, since a repository's settings are read once and its caches never shrink.
        let ended = tokio::task::spawn_blocking(move || job(&coordinator, &Repo::discover()?, request)).await;
        match ended.context("the call broke off").flatten() {
            Ok(document) => CallToolResult::structured(document),
            Err(error) => CallToolResult::structured_error(json!({"error": error.message, "hints": error.hints})),
        }
    }
}

#[tool_router]
impl Server {
    /// Set up a team: its goal, agent and checks. What you leave out comes from teams.yaml, if there is one.
    /// Starts nothing.
    #[tool]
    async fn team_create(&self, Parameters(request): Parameters<Create>) -> CallToolResult {
        self.call(Coordinator::create, request).await
    }

    /// Start one member for each task, each in a worktree of its own, from the base's last commit (uncommitted
    /// changes are not in it). Returns their message ids at once. Give tasks that run together scopes that do not overlap.
    #[tool]
    async fn team_fanout(&self, Parameters(request): Parameters<Fanout>) -> CallToolResult {
        self.call(Coordinator::fanout, request).await
    }

    /// Each member's state and files so far, and the conflicts that are forming. Does not wait.
    #[tool(annotations(read_only_hint = true))]
    async fn team_status(&self, Parameters(request): Parameters<Status>) -> CallToolResult {
        self.call(Coordinator::status, request).await
    }

    /// Wait for members, then merge, check, verify and land what is ready. Returns completed, failed and pending
    /// members, conflicts, and a digest of each member's work. Call it again while any are pending.
    #[tool]
    async fn team_collect(&self, Parameters(request): Parameters<Collect>) -> CallToolResult {
        self.call(Coordinator::collect, request).await
    }

    /// Would these branches merge into the base, and still work? Needs no team, and changes nothing.
    #[tool(annotations(read_only_hint = true))]
    async fn team_check(&self, Parameters(request): Parameters<Check>) -> CallToolResult {
        self.call(Coordinator::check, request).await
    }

    /// Start failed or held members again on the merged baseline, with the reason in their brief. Then collect again.
    #[tool]
    async fn team_retry(&self, Parameters(request): Parameters<Retry>) -> CallToolResult {
        self.call(Coordinator::retry, request).await
    }

    /// End a team: stop its members, and remove its worktrees and landed branches. Unlanded work stays on its
    /// branch unless `force`.
    #[tool]
    async fn team_delete(&self, Parameters(request): Parameters<Delete>) -> CallToolResult {
        self.call(Coordinator::delete, request).await
    }
}

#[tool_handler(
    name = "git-teams",
    instructions = "Runs coding agents or shell commands in parallel git worktrees, and lands only the work that \
        still fits together. Call team_create, team_fanout, team_collect until nothing is pending, and team_delete. \
        Do a small task, or one that needs the whole picture, yourself."
)]
impl ServerHandler for Server {}
