#!/usr/bin/env python3
"""Times every `git teams` command and MCP tool beside plain git, and beside weave if it is installed.

It uses the `git-teams` on the PATH, which should be a release build, and runs on Linux only.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from jobs import JOBS, Size, building
from project import Project
from timing import Stopwatch

SIZES = {"small": Size(700, 16, 10), "usual": Size(7_000, 16, 100), "large": Size(70_000, 160, 1_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="usual", help="of the generated project, its team and past")
    parser.add_argument("--repo", type=Path, help="a Python or Rust repository to clone, in place of a generated one")
    parser.add_argument("--job", choices=JOBS, action="append", help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians")
    parser.add_argument("--build", metavar="LINE", help="time only `keep: [target/]`, with members that run this")
    options = parser.parse_args()
    if not shutil.which("git-teams"):
        sys.exit("git-teams is not on the PATH: install it with `cargo install --path .`")
    size, watch = SIZES[options.size], Stopwatch()
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(watch, Path(scratch) / "project", options.repo or size.files)
        project.add_probe()
        jobs = {"keep": building(options.build)} if options.build else {job: JOBS[job] for job in options.job or JOBS}
        for name, job in jobs.items():
            print(f"timing {name}", file=sys.stderr)
            for _ in range(options.rounds):
                project.reset()
                job(project, size)
        watch.wait_for_background()
    print(watch.table())


if __name__ == "__main__":
    main()
