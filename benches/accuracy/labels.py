#!/usr/bin/env python3
"""Confirm the labels of fixtures/cases with each language's own tools.

Every side must be sound alone, and the merge must fail exactly when the case expects an error.
"""

import argparse
import dbm
import itertools
import os
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shell import Files, commit, git, merge, run

CASES = Path(__file__).resolve().parents[2] / "fixtures" / "cases"
SIDES = ("main", "a", "b", "c")
TEXTUAL = {"overlap", "tree"}
HARMLESS = {"clean", "twin", "same-symbol", "same-file"}
SECONDS = itertools.count(1)

Command = list[str | Path]


def python_roots(repo: Path) -> list[str]:
    if not any(repo.rglob("src")):
        return [str(repo)]
    return [str(path) for pattern in ("src", "packages/*/src", "scripts", "tests") for path in repo.glob(pattern)]


def python_checks(repo: Path, cache: Path) -> list[Command]:
    for path in repo.rglob("*.py"):  # mypy's cache misses an edit of the same size within one second
        os.utime(path, (0, next(SECONDS)))
    roots = python_roots(repo)
    mypy: Command = ["mypy", "--cache-dir", cache / "mypy", "--check-untyped-defs", "--explicit-package-bases"]
    return [
        ["ruff", "check", "--isolated", "--no-cache", "--select", "F601,F811,F821,F822,PIE794,PIE796", "."],
        ["env", "MYPYPATH=" + os.pathsep.join(roots), *mypy, *roots],
    ]


def python_imports(repo: Path, _cache: Path) -> list[Command]:
    """For code too dynamic for mypy: import every module."""
    roots = python_roots(repo)
    paths = [path.relative_to(root).with_suffix("") for root in roots for path in Path(root).rglob("[!_]*.py")]
    script = "import " + ", ".join(".".join(path.parts) for path in paths)
    return [["env", "PYTHONPATH=" + os.pathsep.join(roots), sys.executable, "-B", "-c", script]]


def typescript_checks(repo: Path, _cache: Path) -> list[Command]:
    links: list[Command] = [["npm", "install", "--offline", "--no-audit"]] if (repo / "packages").exists() else []
    return [*links, ["tsc", "--noEmit", "-p", "."]]


CHECKS: dict[str, Callable[[Path, Path], list[Command]]] = {
    "python": python_checks,
    "import": python_imports,
    "rust": lambda _, cache: [["cargo", "check", "-q", "--offline", "--all-targets", "--target-dir", cache / "cargo"]],
    "typescript": typescript_checks,
    "node": lambda repo, _: [["node", path] for path in sorted(repo.rglob("*.*js"))],
    "go": lambda _repo, _cache: [["go", "vet", "./..."]],
    "data": lambda _repo, _cache: [[sys.executable, Path(__file__).resolve().with_name("strict_data.py")]],
}


def edited(base: Files, edits: list[dict[str, str]]) -> Files:
    files = dict(base)
    for edit in edits:
        path = edit["file"]
        old = files.pop(path, b"")
        if "write" in edit or "append" in edit:
            files[path] = edit["write"].encode() if "write" in edit else old + edit["append"].encode()
        elif "replace" in edit:
            if old.count(edit["replace"].encode()) != 1:
                raise ValueError(f"{edit['replace']!r} must be in {path} exactly once")
            files[path] = old.replace(edit["replace"].encode(), edit["with"].encode())
        elif "move" in edit:
            files[edit["move"]] = old
    return files


class Project:
    """A base project in a scratch repository, with the verdicts on its trees kept in the cache."""

    def __init__(self, folder: Path, repo: Path, cache: Path) -> None:
        self.language, self.repo, self.cache = folder.parent.name, repo, cache
        root = folder / "base"
        self.base = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        git(repo, "init", "-q")
        commit(repo, "base", None, {}, self.base)

    def complaint(self, revision: str, judge: str) -> str:
        """What the tools say against this revision; empty if it is sound."""
        key = judge + git(self.repo, "rev-parse", revision + "^{tree}")
        with dbm.open(str(self.cache / "verdicts"), "c") as verdicts:
            if key not in verdicts:
                git(self.repo, "checkout", "-qf", "--detach", revision)
                git(self.repo, "clean", "-qfdx")
                runs = (run(self.repo, *command) for command in CHECKS[judge](self.repo, self.cache))
                verdicts[key] = next((done.stdout + done.stderr for done in runs if done.returncode), "")
            return verdicts[key].decode()

    def fault(self, case: dict[str, Any]) -> str | None:
        judge = case.get("judge", self.language)
        sides = [side for side in SIDES if side in case]
        for side in sides:
            commit(self.repo, side, "refs/heads/base", self.base, edited(self.base, case[side]))
        merged = merge(self.repo, *sides)
        if (merged is None) != (case["kind"] in TEXTUAL):
            return "git merges it" if merged else "git does not merge it"
        if merged is None or judge == "none":
            return None
        for side in sides:
            complaint = self.complaint(side, judge)
            if bool(complaint) != (side in case.get("broken", [])):
                return f"{side} alone is {'broken' if complaint else 'sound'}\n{complaint}"
        complaint = self.complaint(merged, judge)
        if "broken" not in case and bool(complaint) == (case["kind"] in HARMLESS):
            return f"the merge is {'broken' if complaint else 'sound'}\n{complaint}"
        return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="", help="only the cases whose path contains this")
    parser.add_argument("--cache", type=Path, default=CASES.parents[1] / "target" / "labels")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    paths = [path for path in sorted(CASES.glob("*/*/*/case.toml")) if options.name in str(path.relative_to(CASES))]
    wrong = 0
    for folder, cases in itertools.groupby(paths, lambda path: path.parents[1]):
        with tempfile.TemporaryDirectory() as repo:
            project = Project(folder, Path(repo), options.cache.resolve())
            for path in cases:
                try:
                    fault = project.fault(tomllib.loads(path.read_text()))
                except ValueError as error:
                    fault = str(error)
                if fault:
                    wrong += 1
                    print(f"{path.parent.relative_to(CASES)}: {fault[:700]}", flush=True)
    print(f"{len(paths) - wrong} labels confirmed, {wrong} wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
