"""Running git and other programs, sealed from the user's own git settings."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

Files = Mapping[str, bytes]

ENVIRONMENT = {
    **os.environ,
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "Accuracy" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "accuracy@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def program(name: str) -> str:
    """The full path of a program, so that it can be started from any folder."""
    path = shutil.which(name)
    if path is None:
        raise ValueError(name)
    return os.path.abspath(path)


def run(folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def git(repo: Path, *arguments: str | Path) -> str:
    done = run(repo, "git", *arguments)
    if done.returncode:
        raise SystemExit(f"git {arguments[0]} failed in {repo}: {done.stderr.strip()}")
    return done.stdout.rstrip("\n")


def commit(repo: Path, branch: str, parent: str | None, old: Files, new: Files) -> None:
    """Point `branch` at a child of `parent` that turns the files `old` into `new`."""
    stream = [f"commit refs/heads/{branch}", "committer Accuracy <accuracy@example.com> 0 +0000"]
    stream += [f"data {len(branch)}", branch, *([f"from {parent}"] if parent else [])]
    stream += [f"D {path}" for path in old if path not in new]
    data = "\n".join(stream).encode() + b"\n"
    for path, text in new.items():
        if old.get(path) != text:
            data += b"M 644 inline %b\ndata %d\n%b\n" % (path.encode(), len(text), text)
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=repo, env=ENVIRONMENT, input=data, check=True)


def merge(repo: Path, first: str, *others: str) -> str | None:
    """Merge branches as git would, without a checkout. Return the commit, or None if git would stop."""
    for other in others:
        done = run(repo, "git", "merge-tree", "--write-tree", first, other)
        if done.returncode:
            return None
        first = git(repo, "commit-tree", "-m", "merge", "-p", first, "-p", other, done.stdout.strip())
    return first
