//! The least of an MCP client. tests/agents has the protocol's own tests, with the official one.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::sandbox::{DEADLINE, end_of};

pub struct Client {
    server: Child,
    lines: Receiver<String>,
    requests: u32,
}

impl Client {
    /// `program` is `git-teams`, with no arguments yet.
    pub fn start(program: &mut Command) -> Self {
        let mut server = program.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Self { server, lines, requests: 0 };
        let who = json!({ "name": "test", "version": "1" });
        client.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": who }));
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    /// Calls a tool, which must succeed, and returns its document.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// Hangs up, after which the server must end.
    #[track_caller]
    pub fn finish(mut self) {
        drop(self.server.stdin.take());
        assert!(end_of(&mut self.server).success());
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }));
        let mut answer: Value = serde_json::from_str(&self.lines.recv_timeout(DEADLINE).unwrap()).unwrap();
        assert!(answer["id"] == self.requests && answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}
