"""The repository that is measured: generated or cloned, with a package added for the rename and the deletion."""

import json
import random
import shutil
from pathlib import Path
from typing import Any

from timing import Stopwatch

CALLERS = 500
FILES_EACH = 10
MODULES_IN_A_PACKAGE = 25

CORE = "def total(prices):\n    return sum(prices)\n\n\ndef get(table, key):\n    return table[key]\n"
CALLER = "from probe.core import total\n\n\ndef bill_{n}(order):\n    return total(order.get('prices'))\n"
RECORD = '''

class Record{n}:
    """One row of table {n}."""

    def __init__(self, fields, parent=None):
        self.fields = dict(fields)
        self.parent = parent

    def get(self, key, default={n}):
        if key in self.fields:
            return self.fields.get(key)
        return default if self.parent is None else self.parent.get(key)


def load_{n}(rows, limit={n}):
    records = [Record{n}(row) for row in rows if row.get("id")]
    return sorted(records, key=lambda record: record.get("id"))[:limit]
'''
APPEND = r"""for file; do case $file in
  *.py) printf '\n\ndef extra_%s(items):\n    return list(items)\n' "$NAME";;
  *.rs) printf '\npub fn extra_%s(count: usize) -> usize {\n    count * 2\n}\n' "$NAME";;
esac >> "$file"; done
"""

Scopes = dict[str, list[str]]


class Project:
    def __init__(self, watch: Stopwatch, scratch: Path, source: Path | int) -> None:
        """`source` is a repository to clone, or a number of files to generate."""
        self.watch, self.scratch, self.top = watch, scratch, scratch / "repo"
        scratch.mkdir()
        self.script = scratch / "append.sh"
        self.script.write_text(APPEND)
        if isinstance(source, Path):
            watch.call(scratch, "git", "clone", "-q", "--single-branch", source.resolve(), self.top)
        else:
            watch.call(scratch, "git", "init", "-q", self.top)
            self._generate(source)
        self.git("config", "gc.auto", "0")
        self.git("checkout", "-qB", "main")
        self.commit("project")
        self.sources = self._sources()

    def _generate(self, files: int) -> None:
        sizes = random.Random(0)
        for n in range(files):
            package, place = divmod(n, MODULES_IN_A_PACKAGE)
            folder = f"app/area{package // 20}/part{package}"
            header = f"from {folder.replace('/', '.')}.module{place - 1} import load_{n - 1}_0\n" if place else ""
            body = "".join(
                RECORD.replace("={n}", f"={k}").format(n=f"{n}_{k}") for k in range(sizes.choice([1, 4, 6, 20]))
            )
            self.write(f"{folder}/module{place}.py", header + body)

    def _sources(self) -> list[str]:
        names = self.git("ls-files", "-z", "*.py", "*.rs").strip("\0").split("\0")
        sources = [name for name in names if not (self.top / name).is_symlink()]
        random.Random(0).shuffle(sources)
        return sources

    def add_probe(self) -> None:
        self.write("probe/__init__.py", "")
        self.write("probe/core.py", CORE)
        for n in range(CALLERS):
            self.write(f"probe/caller{n}.py", CALLER.format(n=n))
        self.commit("probe")
        self.git("gc", "-q")
        self.git("tag", "start")

    def git(self, *arguments: str | Path) -> str:
        return self.watch.call(self.top, "git", *arguments)

    def teams(self, *arguments: str | Path, exits: tuple[int, ...] = (0,)) -> str:
        return self.watch.call(self.top, "git", "teams", *arguments, exits=exits)

    def write(self, name: str, text: str) -> None:
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)

    def commit(self, message: str) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def tree(self) -> str:
        return self.git("rev-parse", "main^{tree}")

    def scopes(self, members: int) -> Scopes:
        if len(self.sources) < members * FILES_EACH:
            raise SystemExit(f"{members} members need {members * FILES_EACH} Python or Rust files")
        return {f"m{n}": self.sources[n * FILES_EACH : (n + 1) * FILES_EACH] for n in range(members)}

    def append(self, folder: Path, name: str, files: list[str]) -> None:
        """Adds a function to each file."""
        self.watch.call(folder, "env", f"NAME={name}", "sh", self.script, *files)

    def members(self, scopes: Scopes) -> list[dict[str, Any]]:
        """Members that do what `append` does."""
        line = f"NAME=$GIT_TEAMS_MEMBER sh {self.script} {{files}}"
        return [{"name": name, "scope": files, "run": line} for name, files in scopes.items()]

    def plan(self, members: list[dict[str, Any]], **fanout: object) -> Path:
        path = self.scratch / "plan.yaml"
        path.write_text(json.dumps({"members": members, "fanout": fanout}))
        return path

    def reset(self) -> None:
        """Returns to the start, with none of the tool's caches, runs or branches."""
        self.watch.wait_for_background()
        self.git("checkout", "-qfB", "main", "start")
        for left in (self.top / ".git" / "git-teams", self.scratch / "repo.teams"):
            shutil.rmtree(left, ignore_errors=True)
        self.git("worktree", "prune")
        self.watch.call(self.top, "sh", "-c", DELETE_REFS)
        self.watch.call(self.top, "sync")


DELETE_REFS = """git for-each-ref --format='delete %(refname)' refs/heads refs/git-teams |
    grep -v ' refs/heads/main$' | git update-ref --stdin"""
