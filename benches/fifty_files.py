#!/usr/bin/env python3
"""Times 50 files over 5 scripted agents, from plan to landed, against one such agent alone."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

FILES, WORKERS = 50, 5
AGENT = """sleep {seconds}
for file; do sed 's/^def /async def /' "$file" > "$file.new" && mv "$file.new" "$file"; done
"""
PLAN = """members:
  - name: async
    instruction: Make every function async.
    scope: app/
    split: {workers}
    agent: {{command: "sh {agent} {{files}}"}}
fanout: {{max_workers: {workers}}}
"""


def timed(repo: Path, *command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=repo, check=True, capture_output=True)
    return time.perf_counter() - began


def one_round(binary: Path, folder: Path, seconds: float) -> tuple[float, float]:
    repo, agent, plan = folder / "repo", folder / "agent.sh", folder / "plan.yaml"
    agent.write_text(AGENT.format(seconds=seconds))
    plan.write_text(PLAN.format(workers=WORKERS, agent=agent))
    files = [repo / f"app/handler_{number}.py" for number in range(FILES)]
    files[0].parent.mkdir(parents=True)
    for file in files:
        file.write_text("".join(f"def {file.stem}_{n}(request):\n    return request\n\n\n" for n in range(20)))
    identity = "git config user.name Bench && git config user.email bench@example.com"
    timed(repo, "sh", "-c", f"git init -q && {identity} && git add . && git commit -q -m start")

    alone = timed(repo, "sh", agent, *files[: FILES // WORKERS])
    timed(repo, "git", "reset", "-q", "--hard")
    team = timed(repo, binary, "run", plan)
    if not all(file.read_text().startswith("async def") for file in files):
        raise SystemExit("not every file's change landed")
    return alone, team


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/git-teams"))
    parser.add_argument("--seconds", type=float, default=10, help="how long each agent takes")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rounds = []
    for _ in range(args.rounds):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(args.binary.resolve(), Path(folder), args.seconds))
    alone, team = map(statistics.median, zip(*rounds, strict=True))
    print(f"one agent {alone:.2f} s, the team {team:.2f} s, ratio {team / alone:.3f} (medians of {args.rounds})")


if __name__ == "__main__":
    main()
