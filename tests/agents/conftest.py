"""A repository sealed from the machine's settings and accounts, and the scripted model."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from model_server import Model, serve
from repository import Repository


@pytest.fixture
def repository(tmp_path: Path) -> Repository:
    top, home, temporary = (tmp_path / name for name in ["repo", "home", "tmp"])
    for folder in top, home, temporary:
        folder.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    (top / "shop.py").write_text("def total():\n    return 1\n")
    # Codex refuses a home folder that is inside the temporary one.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(temporary), "GIT_CONFIG_NOSYSTEM": "1"}
    script = "git init -q -b main && git add . && git commit -q -m start"
    subprocess.run(script, shell=True, cwd=top, env=environment, check=True)
    return Repository(top, home, environment)


@pytest.fixture
def model() -> Iterator[Model]:
    with serve() as model:
        yield model
