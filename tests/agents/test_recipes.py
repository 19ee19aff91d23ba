"""The recipes of the manual, as they are printed there."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from model_server import Model, Step, ToolCall
from programs import KEY, PROGRAMS, put
from repository import Repository

MANUAL = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
CODEMOD, REFACTORING, CALLERS, FEATURE = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
CLAUDE = PROGRAMS[0]


@pytest.fixture
def shop(repository: Repository, model: Model) -> Repository:
    files = {f"shop/handlers/h{n}.py": f"def h{n}():\n    return '{{}}'.format(__name__)\n" for n in range(10)} | {
        "shop/__init__.py": "",
        "shop/jobs/nightly.py": "from shop.handlers.h0 import h0\n\n\ndef run():\n    return h0().strip()\n",
        "tests/test_checkout.py": "def test_import():\n    import shop.jobs.nightly\n",
        "docs/discounts.md": "A code takes a percentage off.\n",
        ".gitignore": "__pycache__\n",
    }
    for path, text in files.items():
        put(repository.top / path, text)
    repository.git("rm", "-q", "shop.py")
    repository.git("add", ".")
    repository.git("commit", "-qm", "shop")
    path = f"{Path(sys.executable).parent}:{repository.environment['PATH']}"
    repository.environment |= CLAUDE.configure(repository.home, model.url) | {CLAUDE.key: KEY, "PATH": path}
    return repository


def follow(shop: Repository, plan: str, command: str = "run", code: int = 0) -> list[str]:
    """Returns the members that merged."""
    (shop.top / "teams.yaml").write_text(plan)
    return [member["member"] for member in shop.teams(command, code=code)["completed"] if member["merged"]]


def rewrite(path: str, text: str) -> list[Step]:
    return [ToolCall("Read", {"file_path": path}), CLAUDE.write(path, text)]


def make_async(request: str) -> list[Step]:
    if "Conflicts to mend" in request:
        caller = "from shop.handlers.h0 import h0\n\n\nasync def run():\n    return (await h0()).strip()\n"
        return [*rewrite("shop/jobs/nightly.py", caller), "Mended."]
    names = re.findall(r"\\n- shop/handlers/(h\d)\.py", request)
    edits = [rewrite(f"shop/handlers/{name}.py", f"async def {name}():\n    return ''\n") for name in names]
    return [*(step for edit in edits for step in edit), "Made them async."]


def test_a_codemod(shop: Repository) -> None:
    assert len(follow(shop, CODEMOD)) == 8
    assert (shop.top / "shop/handlers/h3.py").read_text() == "def h3():\n    return f'{__name__}'\n"


def test_claude_refactors_and_then_fixes(shop: Repository, model: Model) -> None:
    model.script = make_async
    assert len(follow(shop, REFACTORING, code=1)) == 4
    shop.teams("fix")
    shop.teams("collect")
    assert "await h0()" in (shop.top / "shop/jobs/nightly.py").read_text()
    assert shop.git("grep", "-l", "^def ", "shop", code=1) == ""


def test_claude_refactors_in_one_run(shop: Repository, model: Model) -> None:
    model.script = make_async
    assert len(follow(shop, REFACTORING + CALLERS)) == 6
    assert "await h0()" in (shop.top / "shop/jobs/nightly.py").read_text()


def test_claude_builds_a_feature(shop: Repository, model: Model) -> None:
    files = {"model": "shop/discounts.py", "checkout": "shop/handlers/pay.py", "manual": "docs/manual/codes.md"}
    model.script = lambda request: [
        *(CLAUDE.write(path, f"# {member}\n") for member, path in files.items() if f"You are `{member}`" in request),
        "Done.",
    ]
    assert follow(shop, FEATURE) == list(files)
    assert shop.git("diff", "--name-only", "main", "discount-codes").split() == sorted(files.values())


def test_claude_coordinates(shop: Repository, model: Model) -> None:
    calls = re.findall(r"^(team_\w+) +(\{.*?\})$", MANUAL, re.DOTALL | re.MULTILINE)
    steps = [ToolCall(f"mcp__teams__{name}", json.loads(arguments)) for name, arguments in calls]
    steps[2].arguments["timeout"] = "5m"

    def script(request: str) -> list[Step]:
        member = re.search(r"You are `(\w+)`, one member", request)
        return [CLAUDE.write(f"shop/{member[1]}/py.typed", "\n"), "Typed."] if member else [*steps, "Landed."]

    model.script = script
    register = shlex.split(next(line for line in MANUAL.splitlines() if line.startswith("claude mcp")), comments=True)
    for command in register, ["claude", "-p", "Use a team.", "--model", CLAUDE.model, "--allowedTools", "mcp__teams"]:
        subprocess.run(command, cwd=shop.top, env=shop.environment, stdin=subprocess.DEVNULL, check=True)
    assert {"shop/handlers/py.typed", "shop/jobs/py.typed"} <= set(shop.files())
    assert shop.git("branch", "--format=%(refname)") == "refs/heads/main\n"
