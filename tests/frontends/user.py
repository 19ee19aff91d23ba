"""A user's home folder, with git-teams where `cargo install` puts it, and a copy of the sample project."""

import os
import shutil
import subprocess
from pathlib import Path

TOP = Path(__file__).parents[2]


class User:
    def __init__(self, home: Path) -> None:
        self.home, self.project = home, home / "shop"
        programs = home / ".cargo/bin"
        programs.mkdir(parents=True)
        (programs / "git-teams").symlink_to(TOP / "target/debug/git-teams")
        shutil.copytree(TOP / "fixtures/shop", self.project)
        (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        path = f"{programs}:{os.environ['PATH']}"
        self.environment = {"PATH": path, "HOME": str(home), "TMUX_TMPDIR": str(home), "LANG": "C.UTF-8"}
        self.sh("git init -q -b main && git add . && git commit -q -m start")

    def sh(self, line: str, code: int = 0) -> str:
        ran = subprocess.run(
            line, shell=True, cwd=self.project, env=self.environment, input="", capture_output=True, text=True
        )
        assert ran.returncode == code, f"{ran.stdout}\n{ran.stderr}"
        return ran.stdout
