"""`git teams mcp`, driven by the official SDK's client."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from model_server import Json
from repository import Repository


@dataclass
class Client:
    session: ClientSession

    async def call(self, tool: str, fails: bool = False, **arguments: Any) -> Json:
        result = (await self.session.call_tool(f"team_{tool}", arguments)).model_dump(by_alias=True)
        assert result["isError"] == fails, result
        document: Json = json.loads(result["content"][0]["text"])
        assert document == result["structuredContent"]
        return document


@asynccontextmanager
async def connect(repository: Repository) -> AsyncIterator[Client]:
    server = StdioServerParameters(command="git", args=["teams", "mcp"], cwd=repository.top, env=repository.environment)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield Client(session)


def test_create_fanout_collect_and_delete(repository: Repository) -> None:
    agent = 'sed -n "s/^run: //p" "$GIT_TEAMS_BRIEF" | sh'
    wait = "while [ -d ~ ] && [ ! -e ~/gate ]; do sleep 0.05; done"
    tasks = [
        {"member": "tax", "scope": "shop.py", "instruction": r"run: printf '\ndef tax():\n    return 2\n' >> shop.py"},
        {"member": "notes", "scope": ["notes.txt"], "instruction": f"run: {wait}; echo hello > notes.txt"},
    ]

    async def coordinate() -> None:
        async with connect(repository) as client:
            tools = {tool.name.removeprefix("team_") for tool in (await client.session.list_tools()).tools}
            assert tools == {"create", "fanout", "status", "collect", "check", "retry", "delete"}
            team = await client.call("create", goal="Charge tax", agent={"command": agent}, verify="test -s shop.py")
            tax, notes = (await client.call("fanout", team=team["team"], tasks=tasks))["message_ids"]

            first = await client.call("collect", message_ids=[tax], timeout="3m")
            assert first["landed"]
            assert [member["message_id"] for member in first["pending"]] == [notes]
            assert [(digest["member"], digest["added"]) for digest in first["digests"]] == [("tax", ["shop.py:tax"])]
            assert [member["member"] for member in (await client.call("status"))["pending"]] == ["notes"]

            (repository.home / "gate").touch()
            last = await client.call("collect", message_ids=[tax, notes], timeout=180, require_all=True)
            assert [member["merged"] for member in last["completed"]] == [True, True]
            await client.call("delete")

    asyncio.run(coordinate())
    assert repository.files() == ["notes.txt", "shop.py"]
    assert repository.git("branch", "--format=%(refname)") == "refs/heads/main\n"
    assert len(repository.git("worktree", "list").splitlines()) == 1


def test_a_later_session_checks_and_retries_a_held_member(repository: Repository) -> None:
    tasks = [{"member": name, "run": f"echo {name} >> notes.txt"} for name in ["one", "two"]]

    async def coordinate() -> None:
        async with connect(repository) as client:
            await client.call("create")
            started = await client.call("fanout", tasks=tasks)
        async with connect(repository) as client:
            held = await client.call("collect", message_ids=started["message_ids"], timeout=180)
            assert [member["merged"] for member in held["completed"]] == [True, False]
            check = await client.call("check", base="main", branches=[held["completed"][1]["branch"]])
            assert [conflict["kind"] for conflict in check["conflicts"]] == ["overlap"]
            await client.call("retry")
            await client.call("collect", timeout=180)
            await client.call("delete", run_id=started["run_id"])

    asyncio.run(coordinate())
    assert (repository.top / "notes.txt").read_text() == "one\ntwo\n"


def test_a_wrong_call_is_explained_and_the_session_goes_on(repository: Repository) -> None:
    (repository.top / "teams.yaml").write_text("verify: make test\n")

    async def coordinate() -> None:
        async with connect(repository) as client:
            assert "team_create" in (await client.call("fanout", fails=True, tasks=[]))["hints"][0]
            assert (await client.call("create", fails=True, agent="claud"))["hints"] == ["did you mean `claude`?"]
            assert (await client.call("create"))["verify"] == "make test"
            task = {"member": "a", "run": "true", "depends_on": "a"}
            assert "cycle" in (await client.call("fanout", fails=True, tasks=[task]))["error"]
            assert "no tasks yet" in (await client.call("collect", fails=True))["error"]

    asyncio.run(coordinate())
    assert repository.git("branch", "--format=%(refname)") == "refs/heads/main\n"
