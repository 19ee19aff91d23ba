"""Each real agent as a member, a planner and a reviewer, with the scripted model behind it."""

import itertools
import json
import shlex

import pytest

from model_server import INPUT_TOKENS, OUTPUT_TOKENS, Json, Model, Step
from programs import KEY, PROGRAMS, Program
from repository import Repository

TRACE_HEADER = "x-agent-teams-trace-id"


@pytest.fixture(params=PROGRAMS, ids=lambda program: program.name)
def program(request: pytest.FixtureRequest, repository: Repository, model: Model) -> Program:
    program: Program = request.param
    repository.environment |= program.configure(repository.home, model.url) | {program.key: KEY}
    return program


def agent(program: Program) -> Json:
    return {"name": program.name, "model": program.model}


def plan(program: Program, **keys: object) -> Json:
    member = {"name": "writer", "instruction": "Write the notes for @everyone.", "timeout": "3m"} | keys
    return {"agent": agent(program), "members": [member]}


def touch(path: str) -> str:
    """A command that no agent takes for a harmless one and approves by itself."""
    return f"perl -e {shlex.quote(f'open F, q(>{path})')}"


def test_its_work_lands(program: Program, repository: Repository, model: Model) -> None:
    model.script = [program.write("notes.txt", "hello\n"), "All done."]
    config = repository.git("config", "--local", "--list")
    report = repository.run(plan(program, scope=["shop.py", "notes.txt"]))
    assert repository.files() == ["notes.txt", "shop.py"]
    assert (repository.top / "notes.txt").read_text() == "hello\n"
    [member] = report["completed"]
    assert member["result"] == "All done."
    requests = len(model.requests)
    assert member["tokens"] == {"input": requests * INPUT_TOKENS, "output": requests * OUTPUT_TOKENS}
    assert "Write the notes for @everyone." in model.requests[0].body
    assert {request.headers.get(TRACE_HEADER) for request in model.requests} == {report["trace_id"]}
    progress = repository.logs().splitlines()
    assert any(line.startswith("> ") and "notes.txt" in line for line in progress)
    assert not any(line.startswith("{") for line in progress)
    assert repository.git("config", "--local", "--list") == config


def test_an_api_error_fails_the_member(program: Program, repository: Repository, model: Model) -> None:
    model.failure = lambda: 400
    [member] = repository.run(plan(program), code=1)["failed"]
    assert member["error"] == "agent"
    assert "the scripted model refuses this request" in member["message"]


@pytest.mark.parametrize("key", ["wrong", "missing"])
def test_being_signed_out_is_found_once(program: Program, repository: Repository, model: Model, key: str) -> None:
    model.failure = lambda: 401
    if key == "missing":
        del repository.environment[program.key]
    members = [{"name": name, "instruction": f"You are {name}."} for name in ["first", "second"]]
    report = repository.run({"agent": agent(program), "fanout": {"max_workers": 1}, "members": members}, code=1)
    assert [member["error"] for member in report["failed"]] == ["agent", "agent"]
    assert "sign in" in report["failed"][0]["message"]
    assert [member["attempts"] for member in report["failed"]] == [1, 0]
    assert not any("You are second." in request.body for request in model.requests)


def test_a_rate_limit_is_waited_out(program: Program, repository: Repository, model: Model) -> None:
    statuses = itertools.chain([429], itertools.repeat(None))
    model.failure = lambda: next(statuses)
    model.script = [program.write("notes.txt", "hello\n"), "All done."]
    assert repository.run(plan(program))["completed"][0]["attempts"] == 1
    assert "notes.txt" in repository.files()


def test_it_cannot_edit_without_the_tool(program: Program, repository: Repository, model: Model) -> None:
    model.script = [program.write("notes.txt", "hello\n"), "All done."]
    tools = ["read", "shell"] if program.name == "codex" else ["read"]
    assert repository.run(plan(program, tools=tools), code=1)["failed"][0]["error"] == "no-diff"
    assert model.requests


@pytest.mark.parametrize("granted", [True, False], ids=["granted", "denied"])
def test_the_shell_follows_tools(program: Program, repository: Repository, model: Model, granted: bool) -> None:
    model.script = [program.shell(touch("ran.txt")), program.write("notes.txt", "hello\n"), "All done."]
    tools = ["read", "edit", "shell"] if granted else ["read", "edit"]
    if program.name == "codex" and not granted:
        assert "cannot enforce" in repository.run(plan(program, tools=tools), code=2)["error"]
        return
    repository.run(plan(program, tools=tools, require_diff=False))
    # Aider runs a suggested command only for a person.
    assert ("ran.txt" in repository.files()) == (granted and program.name != "aider")
    offered = json.dumps(json.loads(model.requests[0].body).get("tools", [])).lower().replace("_", "")
    assert not any(f'"{name}"' in offered for name in ["webfetch", "websearch", "googlewebsearch"])


def test_it_may_run_its_test(program: Program, repository: Repository, model: Model) -> None:
    (repository.top / "check.sh").write_text("echo $((6 * 7000)); false")
    repository.git("add", ".")
    repository.git("commit", "-qm", "check")
    first = program.write("notes.txt", "hello\n") if program.name == "aider" else program.shell("sh check.sh")
    model.script = [first, "All done."]
    failing = plan(program, test="sh check.sh", require_diff=False) | {"collect": {"max_retries": 0}}
    assert repository.run(failing, code=1)["failed"][0]["error"] == "test"
    assert "42000" in model.requests[-1].body


def test_it_may_write_its_result(program: Program, repository: Repository, model: Model) -> None:
    def report_risk(request: str) -> list[Step]:
        if "write JSON to " not in request:
            return ["All done."]
        path = request.split("write JSON to ")[1].split(":")[0]
        return [program.write(path, '{"risks": ["untested"]}\n'), "All done."]

    model.script = report_risk
    # Aider cannot write outside its checkout, so its brief must not ask it to.
    expected = [] if program.name == "aider" else ["untested"]
    assert repository.run(plan(program, require_diff=False))["completed"][0]["risks"] == expected


def test_it_plans_and_changes_nothing(program: Program, repository: Repository, model: Model) -> None:
    answer = "Here it is.\n```yaml\nmembers:\n  - name: shop\n    scope: shop.py\n    instruction: Add tax.\n```\n"
    model.script = [answer] if program.name == "aider" else [program.write("notes.txt", "hello\n"), answer]
    (repository.top / "teams.yaml").write_text(json.dumps({"agent": agent(program)}))
    [member] = repository.teams("plan", "--goal", "Charge tax")["members"]
    assert (member["name"], member["work"], member["files"]) == ("shop", program.name, ["shop.py"])
    assert repository.git("status", "--porcelain", "--ignored") == "?? teams.yaml\n"


def test_it_reviews(program: Program, repository: Repository, model: Model) -> None:
    model.script = lambda request: ["VETO two: nobody asked for it" if "member two" in request else "APPROVE"]
    members = [{"name": name, "run": f"echo 1 > {name}.txt"} for name in ["one", "two"]]
    repository.run({"collect": {"review": agent(program)}, "members": members}, code=1)
    assert repository.files() == ["one.txt", "shop.py"]
