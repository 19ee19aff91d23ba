#!/usr/bin/env python3
"""Run a project's ordinary commits through `git teams run`, each as a team of one, and list those that are held.

The commits are the newest that are no merges and change source code. A real commit may be broken: read each hold.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from shell import git, program, run

SOURCES = ("*.py", "*.rs", "*.ts", "*.tsx", "*.js", "*.go")


def history(repo: Path, start: str, span: int) -> list[str]:
    if span > 1:
        return git(repo, "rev-list", "--first-parent", start).split()[:-span:span]
    return git(repo, "rev-list", "--min-parents=1", "--max-parents=1", start, "--", *SOURCES).split()


def objections(binary: str, clone: Path, commit: str, span: int) -> list[str]:
    """Why the commit did not land on its ancestor `span` commits back; empty if it did."""
    git(clone, "checkout", "-qfB", "trial", f"{commit}~{span}")
    plan = clone.with_name("plan.yaml")
    plan.write_text(f"members:\n  - name: author\n    run: git read-tree --reset -u {commit}\n")
    done = run(clone, binary, "run", plan, "--json")
    if done.returncode == 0:
        same = git(clone, "rev-parse", "trial^{tree}") == git(clone, "rev-parse", f"{commit}^{{tree}}")
        return [] if same else ["landed a tree other than the commit's"]
    run(clone, binary, "clean", "--all", "--force")
    report = json.loads(done.stdout or "{}")
    findings = [found for found in report.get("conflicts", []) if found["severity"] != "note"]
    return [f"{found['kind']} in {found['file']}: {found['message']}" for found in findings] or [done.stderr.strip()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="only read")
    parser.add_argument("--binary", type=program, default="git-teams")
    parser.add_argument("--commits", type=int, default=125, help="from each repository")
    parser.add_argument("--start", default="HEAD", help="the newest commit to take")
    parser.add_argument("--span", type=int, default=1, help="give each member the work of this many commits")
    options = parser.parse_args()
    tried = held = 0
    for repo in options.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            clone = Path(scratch) / "clone"
            git(Path(), "clone", "-qn", "--shared", repo, clone)
            for commit in history(repo, options.start, options.span)[: options.commits]:
                reasons = objections(options.binary, clone, commit, options.span)
                tried, held = tried + 1, held + bool(reasons)
                if reasons:
                    print(f"held: {git(repo, 'log', '-1', '--format=%s', commit)}", *reasons[:5], sep="\n  ")
                    again = f"{repo} --binary {options.binary} --span {options.span} --commits 1 --start {commit[:12]}"
                    print(f"  {sys.argv[0]} {again}", flush=True)
    print(f"{held} of {tried} commits held")
    return int(held > 0)


if __name__ == "__main__":
    sys.exit(main())
