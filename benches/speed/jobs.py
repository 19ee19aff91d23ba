"""The jobs that are timed. Each starts from a reset project, and stops the benchmark if a result is wrong."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import plain_git
from mcp_session import Session
from project import CALLER, CALLERS, CORE, Project
from timing import GIT, WEAVE


@dataclass
class Size:
    files: int
    members: int
    past_runs: int


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"wrong result: {found!r}, where {wanted!r} was expected")


def planning(project: Project, size: Size) -> None:
    plan = project.plan(project.members(project.scopes(size.members)))
    with project.watch.time(f"plan, {size.members} members"):
        project.teams("plan", plan)
    plan = project.plan([{"name": "all", "scope": ["**/*.py", "**/*.rs"], "split": 8, "run": "true {files}"}])
    with project.watch.time("plan, all source split 8 ways"):
        project.teams("plan", plan)
    with project.watch.time("init"):
        project.teams("init")
    (project.top / "teams.yaml").unlink()


def running(project: Project, size: Size) -> None:
    """Plain git is timed with 8 members only: it makes a whole checkout for each."""
    watch, few = project.watch, project.scopes(8)
    with watch.time("run, 8 members", GIT):
        plain_git.run(project, few)
    merged = project.tree()
    for job, scopes, checkout in [
        ("run, 8 members", few, "full"),
        ("run, 8 members, scope checkouts", few, "scope"),
        (f"run, {size.members} members", project.scopes(size.members), "full"),
    ]:
        project.reset()
        plan = project.plan(project.members(scopes), checkout=checkout)
        with watch.time(job):
            project.teams("run", plan)
        watch.wait_for_background(job)
        if scopes is few:
            expect(project.tree(), merged)


def step_by_step(project: Project, size: Size) -> None:
    plan = project.plan(project.members(project.scopes(size.members)), checkout="scope")
    job = f"fanout, {size.members} members, scope checkouts"
    with project.watch.time(job):
        project.teams("fanout", plan)
    project.watch.wait_for_background(job)
    page = str(project.scratch / "report.html")
    steps = ["status", "collect --no-land", "land", "diff m0", "logs m0", "trace", "report --html", "undo", "clean"]
    for step in steps:
        with project.watch.time(f"then {step}"):
            project.teams(*step.split(), *([page] if step.endswith("--html") else []))


def at_work(project: Project, _: Size) -> None:
    """Four people, each with a whole checkout and uncommitted edits in it."""
    watch, scopes = project.watch, project.scopes(4)
    members = [
        {"name": name, "scope": files, "agent": "manual", "instruction": "Edit."} for name, files in scopes.items()
    ]
    project.teams("fanout", project.plan(members))
    watch.wait_for_background()
    pending = json.loads(project.teams("status", "--json", exits=(3,)))["pending"]
    worktrees = [Path(member["worktree"]) for member in pending]
    for worktree, (name, files) in zip(worktrees, scopes.items(), strict=True):
        project.append(worktree, name, files)
    for job, command in [("status, 4 worktrees being edited", "status"), ("check, those worktrees", "check")]:
        with watch.time(job):
            project.teams(command, exits=(0, 3))
        with watch.time(job, GIT):
            plain_git.status(project, worktrees)
    with watch.time("done, one of them"):
        project.teams("done", "m0")
    with watch.time("cancel, the others"):
        project.teams("cancel")
    with watch.time("clean, 4 whole checkouts"):
        project.teams("clean", "--force")


def _branch(project: Project, name: str, edit: Callable[[], None]) -> None:
    project.git("checkout", "-qB", name, "main")
    edit()
    project.git("commit", "-qam", name)
    project.git("checkout", "-q", "main")


def _check(project: Project, job: str, branches: list[str], finds: str | None = None) -> None:
    watch = project.watch
    with watch.time(job):
        report = json.loads(project.teams("check", "--json", "--base", "main", *branches, exits=(0, 1)))
    with watch.time(job, GIT):
        tree = plain_git.merge_in_memory(project, branches)
    expect(report["tree"], tree)
    expect({found["kind"] for found in report["conflicts"] if found["severity"] == "error"}, {finds} - {None})
    if len(branches) == 2 and shutil.which("weave"):
        with watch.time(job, WEAVE):
            watch.call(project.top, "weave", "check", "--ours", branches[0], "--theirs", branches[1], exits=(0, 1))


def checking(project: Project, size: Size) -> None:
    def append(name: str, files: list[str]) -> Callable[[], None]:
        return lambda: project.append(project.top, name, files)

    scopes = project.scopes(size.members)
    for name, files in scopes.items():
        _branch(project, name, append(name, files))
    _check(project, "check, 2 branches", ["m0", "m1"])
    shutil.rmtree(project.top / ".git" / "git-teams", ignore_errors=True)
    _check(project, f"check, {size.members} branches", list(scopes))
    _branch(project, "m0", append("again", scopes["m0"]))
    _check(project, "check again, one of them changed", list(scopes))


def breaking(project: Project, _: Size) -> None:
    def rename() -> None:
        project.write("probe/core.py", CORE.replace("total", "grand_total"))
        for n in range(CALLERS):
            project.write(f"probe/caller{n}.py", CALLER.format(n=n).replace("total", "grand_total"))

    _branch(project, "rename", rename)
    _branch(project, "delete", lambda: project.write("probe/core.py", CORE[: CORE.index("\n\ndef get")]))
    _branch(project, "use", lambda: project.write("probe/__init__.py", "from probe.core import get, total\n"))
    _check(project, f"check, a rename in {CALLERS} files", ["rename", "use"], finds="dangling")
    shutil.rmtree(project.top / ".git" / "git-teams", ignore_errors=True)
    _check(project, "check, a deleted function named `get`", ["delete", "use"], finds="dangling")
    plan = project.plan(
        [{"name": "m", "scope": "probe/", "run": "git checkout delete probe/core.py"}], checkout="scope"
    )
    with project.watch.time("run, a member that deletes it"):
        project.teams("run", plan)
    project.watch.wait_for_background("run, a member that deletes it")


def coordinating(project: Project, _: Size) -> None:
    _branch(project, "other", lambda: project.append(project.top, "other", project.sources[-1:]))
    members = [
        *project.members(project.scopes(7)),
        {"name": "late", "run": "test $GIT_TEAMS_ATTEMPT = 2 && touch late"},
    ]
    session = Session(project)
    session.call("team_create", fanout={"checkout": "scope"}, collect={"max_retries": 0})
    session.call("team_fanout", tasks=[{"member": member.pop("name"), "scope": "late", **member} for member in members])
    session.call("team_status")
    expect(len(session.call("team_collect", timeout="10m")["completed"]), 7)
    session.call("team_retry")
    session.call("team_check", branches=["other"])
    session.call("team_delete", force=True)
    session.close()


def with_a_past(project: Project, size: Size) -> None:
    """In a repository of its own, of 20 files, so that only the past runs count."""
    small = Project(project.watch, project.scratch / "past", 20)
    plan = small.plan([{"name": "m", "scope": "count", "run": "echo $GIT_TEAMS_RUN > count"}])
    for _ in range(size.past_runs):
        small.teams("run", plan)
        small.watch.wait_for_background()
    for command in ["run", "status", "stats", "clean --all"]:
        job = f"{command}, after {size.past_runs} runs"
        with small.watch.time(job):
            small.teams(*command.split(), *([plan] if command == "run" else []))
        small.watch.wait_for_background(job)
    shutil.rmtree(small.scratch)


def building(line: str) -> Callable[[Project, Size], None]:
    """Eight members, two at a time, that each add a comment to a Rust file and then build."""

    def job(project: Project, _: Size) -> None:
        files = [name for name in project.sources if name.endswith(".rs") and "src/" in name][:8]
        members = [
            {"name": f"m{n}", "scope": name, "run": "echo // edited >> {files}", "test": line}
            for n, name in enumerate(files)
        ]
        for name, keep in [("run, 8 members that build", []), ("the same with `keep: [target/]`", ["target/"])]:
            project.reset()
            with project.watch.time(name):
                project.teams("run", project.plan(members, max_workers=2, keep=keep))
            project.watch.wait_for_background(name)

    return job


JOBS: dict[str, Callable[[Project, Size], None]] = {
    "plan": planning,
    "run": running,
    "steps": step_by_step,
    "live": at_work,
    "check": checking,
    "break": breaking,
    "mcp": coordinating,
    "past": with_a_past,
}
