#!/usr/bin/env python3
"""Replay the pairs that generate.py made through `git teams check`, and list every miss and false alarm."""

import argparse
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from shell import program, run

LEAST_CAUGHT = 0.9


def outcome(binary: str, repo: Path, pair: dict[str, Any]) -> str:
    command = [binary, "check", "--base", "base", f"{pair['number']}/a", f"{pair['number']}/b"]
    done = run(repo, *command, "--json")
    if done.returncode not in {0, 1}:
        raise SystemExit(f"{' '.join(command)} failed in {repo}: {done.stderr}")
    findings = [found for found in json.loads(done.stdout)["conflicts"] if found["severity"] != "note"]
    if pair["error"]:
        caught = any(found["severity"] == "error" and found["file"] == pair["file"] for found in findings)
        result = "caught" if caught else "missed"
    else:
        result = "false alarm" if findings else "quiet"
    if result in {"missed", "false alarm"}:
        print(f"{result}: {pair['mutation']} {pair['name']}, {pair['copy']} copied in {pair['file']}")
        print(f"  judge: {(pair['error'] or 'sound').splitlines()[0]}")
        for found in findings:
            print(f"  found: {found['kind']} in {found['file']}: {found['message']}")
        print(f"  cd {repo} && git diff base {command[-1]} && {' '.join(command)}")
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="folders that generate.py made")
    parser.add_argument("--binary", type=program, default="git-teams")
    options = parser.parse_args()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    total: Counter[str] = Counter()
    for repo in options.repositories:
        for pair in json.loads((repo / ".git" / "pairs.json").read_text()):
            result = outcome(options.binary, repo, pair)
            for tally in (tallies[f"{pair['language']}: {repo.name}"], total):
                tally[result] += 1
    print("\n| project | broken | caught | sound | flagged |\n|---|---|---|---|---|")
    for name, tally in [*tallies.items(), ("all", total)]:
        broken, sound = tally["caught"] + tally["missed"], tally["quiet"] + tally["false alarm"]
        caught = f"{tally['caught']} ({tally['caught'] / max(broken, 1):.0%})"
        print(f"| {name} | {broken} | {caught} | {sound} | {tally['false alarm']} |")
    return int(total["false alarm"] > 0 or total["caught"] < LEAST_CAUGHT * (total["caught"] + total["missed"]))


if __name__ == "__main__":
    sys.exit(main())
