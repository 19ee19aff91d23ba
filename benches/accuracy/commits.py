#!/usr/bin/env python3
"""Run projects' own commits through `git teams run`, each as a team of one, and list those that are held.

A real commit may be broken: read each hold.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from shell import ENVIRONMENT, git, program, run

SPAN = 10


def borrow(clone: Path, repo: Path) -> None:
    """Make a bare repository that reads the clone's objects, so that the clone is never written."""
    git(Path(), "init", "-q", "--bare", repo)
    objects = next(clone.glob("**/objects")).resolve()
    (repo / "objects/info/alternates").write_text(f"{objects}\n")


def without_absent_files(repo: Path, commit: str) -> str:
    """A commit with the same files, less the large ones that a partial clone lacks."""
    listed = git(repo, "rev-list", "--objects", "--no-object-names", "--missing=print", f"{commit}^{{tree}}")
    absent = {line[1:] for line in listed.split() if line.startswith("?")}
    if not absent:
        return commit
    entries = [entry for entry in git(repo, "ls-tree", "-rz", commit).split("\0") if entry]
    kept = "".join(f"{entry}\0" for entry in entries if entry.split()[2] not in absent)
    git(repo, "read-tree", "--empty")
    subprocess.run(
        ["git", "update-index", "-z", "--index-info"], cwd=repo, env=ENVIRONMENT, input=kept.encode(), check=True
    )
    return git(repo, "commit-tree", "-m", commit, git(repo, "write-tree"))


def objections(binary: str, repo: Path, start: str, end: str) -> tuple[list[str], float]:
    """Why the work from `start` to `end` did not land checked and whole, and the seconds that the run took."""
    git(repo, "update-ref", "refs/heads/trial", start)
    plan = repo.with_name("plan.yaml")
    member = {"name": "author", "run": f"git read-tree --reset -u {end}", "require_diff": False}
    plan.write_text(json.dumps({"base": "trial", "fanout": {"mode": "in-process"}, "members": [member]}))
    began = time.perf_counter()
    done = run(repo, "timeout", "120", binary, "run", plan, "--json")
    seconds = time.perf_counter() - began
    report = json.loads(done.stdout or "{}")
    reasons = [f"unchecked: {entry}" for entry in report.get("unchecked", [])]
    if done.returncode:
        run(repo, binary, "clean", "--all", "--force")
        findings = [found for found in report.get("conflicts", []) if found["severity"] != "note"]
        reasons += [f"{found['kind']} in {found['file']}: {found['message']}" for found in findings] or [done.stderr]
    elif git(repo, "rev-parse", "trial^{tree}") != git(repo, "rev-parse", f"{end}^{{tree}}"):
        reasons.append("landed a tree other than the commit's")
    return reasons, seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="a table with the columns repo, tip, commits and spans")
    parser.add_argument("--clones", type=Path, required=True, help="a folder of clones named OWNER+NAME; only read")
    parser.add_argument("--binary", type=program, default="git-teams")
    options = parser.parse_args()
    held, times = 0, []
    for row in csv.DictReader(options.rows.read_text().splitlines(), delimiter="\t"):
        with tempfile.TemporaryDirectory() as scratch:
            repo = Path(scratch) / "repo.git"
            borrow(options.clones / row["repo"].replace("/", "+"), repo)
            history = git(repo, "rev-list", "--first-parent", row["tip"]).split()
            for stops in (history[: int(row["commits"]) + 1], history[::SPAN][: int(row["spans"]) + 1]):
                usable = ((commit[:12], without_absent_files(repo, commit)) for commit in stops)
                for (end_name, end), (start_name, start) in pairwise(usable):
                    reasons, seconds = objections(options.binary, repo, start, end)
                    held += bool(reasons)
                    times.append((seconds, f"{row['repo']} {start_name} {end_name}"))
                    if reasons:
                        print(f"held: {times[-1][1]}", *reasons[:3], sep="\n  ", flush=True)
    times.sort()
    print(f"{held} of {len(times)} held; median {times[len(times) // 2][0]:.2f} s; slowest:")
    print(*(f"  {seconds:.1f} s {name}" for seconds, name in times[:-6:-1]), sep="\n")
    return int(held > 0)


if __name__ == "__main__":
    sys.exit(main())
