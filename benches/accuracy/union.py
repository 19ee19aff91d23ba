"""Measure how many real conflicts `check --union` resolves, and judge each file that it resolves.

Each line of standard input is REPOSITORY TARGET BRANCH. The repositories are only read. For a project's own merges:
    git -C REPOSITORY log --merges --max-parents=2 --format='REPOSITORY %P' | python3 benches/accuracy/union.py
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

import tree_sitter_typescript
from tree_sitter import Language, Parser

from shell import commit, git, program, run

PARSERS = {
    ".py": [sys.executable, "-c", "import ast, sys; ast.parse(sys.stdin.buffer.read())"],
    ".rs": ["rustfmt", "--edition", "2021"],
    ".go": ["gofmt", "-e"],
}
SOURCES = {*PARSERS, ".ts", ".tsx", ".js"}


def parses(suffix: str, text: bytes) -> bool:
    if suffix in PARSERS:
        return subprocess.run(PARSERS[suffix], input=text, capture_output=True, check=False).returncode == 0
    grammar = tree_sitter_typescript.language_tsx if suffix == ".tsx" else tree_sitter_typescript.language_typescript
    return not Parser(Language(grammar())).parse(text).root_node.has_error


def show(repo: Path, name: str) -> bytes:
    return subprocess.run(["git", "cat-file", "blob", name], cwd=repo, capture_output=True, check=True).stdout


def united_tree(binary: str, repo: Path, target: str, branch: str) -> str | None:
    tree: str | None = json.loads(run(repo, binary, "check", "--json", "--union", "--base", target, branch).stdout)[
        "tree"
    ]
    return tree


def conflicts(repo: Path, target: str, branch: str) -> dict[str, dict[str, str]]:
    """The blobs of each file that git stops for, by stage."""
    listing = run(repo, "git", "merge-tree", "-z", "--no-messages", target, branch).stdout
    stages: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in filter(None, listing.split("\0")[1:]):
        details, path = entry.split("\t", 1)
        _, blob, stage = details.split()
        stages[path][stage] = blob
    return stages


def judge_file(binary: str, repo: Path, path: str, stages: dict[str, str]) -> str:
    """Merge one file alone, so that a conflict in another does not hide the outcome."""
    suffix = PurePosixPath(path).suffix
    if suffix not in SOURCES or not {"2", "3"} <= stages.keys():
        return "not a conflict in the lines of a source file"
    base, ours, theirs = (show(repo, stages[stage]) if stage in stages else b"" for stage in "123")
    commit(repo, "base", None, {}, {path: base})
    commit(repo, "ours", "refs/heads/base^0", {}, {path: ours})
    commit(repo, "theirs", "refs/heads/base^0", {}, {path: theirs})
    tree = united_tree(binary, repo, "ours", "theirs")
    if tree is None:
        return "left as an overlap"
    merged = show(repo, f"{tree}:{path}")
    old, kept = Counter(base.splitlines()), Counter(merged.splitlines())
    added = (Counter(ours.splitlines()) - old) | (Counter(theirs.splitlines()) - old)
    if any(kept[line] < count for line, count in added.items()):
        return "WRONG: lost a line"
    if not parses(suffix, merged) and parses(suffix, ours) and parses(suffix, theirs):
        return "WRONG: does not parse"
    return "resolved"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=program, default="git-teams")
    binary = parser.parse_args().binary
    files: Counter[str] = Counter()
    stopped = resolved = 0
    with tempfile.TemporaryDirectory() as scratch:
        clones: dict[str, Path] = {}
        for source, target, branch in map(str.split, sys.stdin):
            if source not in clones:
                clones[source] = Path(scratch) / str(len(clones))
                git(Path(), "clone", "-q", "--bare", "--shared", source, clones[source])
            repo = clones[source]
            verdicts = {
                path: judge_file(binary, repo, path, at) for path, at in conflicts(repo, target, branch).items()
            }
            files.update(verdicts.values())
            stopped += bool(verdicts)
            resolved += "resolved" in verdicts.values() and united_tree(binary, repo, target, branch) is not None
            for path, verdict in verdicts.items():
                if verdict.startswith("WRONG"):
                    print(source, target, branch, path, verdict, flush=True)
    print(f"{resolved} of {stopped} conflicting merges resolved. Their files:")
    print(*(f"{count:6} {verdict}" for verdict, count in files.most_common()), sep="\n")
    return int(any(verdict.startswith("WRONG") for verdict in files))


if __name__ == "__main__":
    sys.exit(main())
