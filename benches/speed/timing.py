"""Running programs, and measuring them together with all that they start."""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ENVIRONMENT = {
    **os.environ,
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "Speed" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "speed@example.com" for who in ("AUTHOR", "COMMITTER")},
}
TEAMS, GIT, WEAVE = "git teams", "plain git", "weave"
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Sample:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0


class Stopwatch:
    def __init__(self) -> None:
        self.samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
        self.current = Sample()
        # A run's supervisor detaches itself. Adopting it is the only way to learn what it used.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @contextmanager
    def time(self, job: str, contender: str = TEAMS) -> Iterator[None]:
        """Times the block, and charges it with the processes that end during it."""
        sample = self.current = Sample()
        began = time.perf_counter()
        yield
        sample.seconds = time.perf_counter() - began
        self.samples[job][contender].append(sample)
        self.current = Sample()

    def call(self, folder: Path, *command: str | Path, exits: tuple[int, ...] = (0,)) -> str:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            child = subprocess.Popen(
                command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            child.returncode = self.reap(child.pid)
            output.seek(0)
            errors.seek(0)
            if child.returncode not in exits:
                said = (errors.read() + output.read())[-2000:].decode(errors="replace")
                sys.exit(f"{' '.join(map(str, command[:4]))} exited with {child.returncode}:\n{said}")
            return output.read().decode(errors="replace").strip()

    def reap(self, process: int) -> int:
        _, status, usage = os.wait4(process, 0)
        self.current.cpu_seconds += usage.ru_utime + usage.ru_stime
        self.current.megabytes = max(self.current.megabytes, usage.ru_maxrss / 1024)
        return os.waitstatus_to_exitcode(status)

    def wait_for_background(self, job: str | None = None) -> None:
        """Waits for every detached process, and adds what it used to the last sample of `job`."""
        self.current = self.samples[job][TEAMS][-1] if job else Sample()
        with suppress(ChildProcessError):
            while True:
                self.reap(-1)
        self.current = Sample()

    def table(self) -> str:
        rows = [["job", "git teams, s", "CPU, s", "peak MB", "plain git, s", "weave, s"], ["---"] * 6]
        for job, contenders in self.samples.items():
            ours = contenders[TEAMS]
            cpu, memory = statistics.median(one.cpu_seconds for one in ours), max(one.megabytes for one in ours)
            used = [f"{cpu:.2f}", f"{memory:.0f}"] if memory else ["", ""]
            rows.append([job, _median(ours), *used, _median(contenders[GIT]), _median(contenders[WEAVE])])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _median(samples: list[Sample]) -> str:
    return f"{statistics.median(one.seconds for one in samples):.3f}" if samples else ""
