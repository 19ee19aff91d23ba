"""Drives the built binary in one repository."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from model_server import Json


@dataclass
class Repository:
    top: Path
    home: Path
    environment: dict[str, str]

    def git(self, *args: str, code: int = 0) -> str:
        ran = subprocess.run(
            ["git", *args], cwd=self.top, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert ran.returncode == code, f"{ran.stdout}\n{ran.stderr}\n{self.logs()}"
        return ran.stdout

    def teams(self, *args: str, code: int = 0) -> Json:
        document: Json = json.loads(self.git("teams", *args, "--json", code=code))
        return document

    def run(self, plan: Json, code: int = 0) -> Json:
        (self.home / "plan.json").write_text(json.dumps(plan))
        return self.teams("run", str(self.home / "plan.json"), code=code)

    def files(self) -> list[str]:
        return self.git("ls-tree", "-r", "--name-only", "main").split()

    def logs(self) -> str:
        return "\n".join(log.read_text() for log in self.top.glob(".git/git-teams/runs/*/attempts/*/*/log"))
