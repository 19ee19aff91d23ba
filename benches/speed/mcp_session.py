"""Just enough of an MCP client to call the tools and time them."""

import json
import subprocess
from typing import Any

from project import Project
from timing import ENVIRONMENT


class Session:
    def __init__(self, project: Project) -> None:
        self.watch = project.watch
        with self.watch.time("mcp, start"):
            self.server = subprocess.Popen(
                ["git", "teams", "mcp"], cwd=project.top, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            client = {"name": "speed", "version": "0"}
            self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            self._send({"method": "notifications/initialized"})

    def call(self, tool: str, **arguments: object) -> Any:
        with self.watch.time(f"mcp, {tool}"):
            result = self._request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise SystemExit(f"{tool} failed: {result['content']}")
        return result["structuredContent"]

    def close(self) -> None:
        """The whole session's processor time and memory go in the row of its start."""
        assert self.server.stdin
        self.server.stdin.close()
        self.watch.wait_for_background("mcp, start")
        self.server.returncode = 0

    def _request(self, method: str, parameters: dict[str, object]) -> Any:
        assert self.server.stdout
        self._send({"id": 1, "method": method, "params": parameters})
        return json.loads(self.server.stdout.readline())["result"]

    def _send(self, message: dict[str, object]) -> None:
        assert self.server.stdin
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()
