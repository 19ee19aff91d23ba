"""Follows docs/install.md, and then asks for help and presses Tab."""

import re
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from user import TOP, User

STARTUP = {
    "bash": (".bashrc", ". /usr/share/bash-completion/bash_completion; PS1='> '"),
    "zsh": (".zshrc", "fpath=(~/.zfunc $fpath); autoload -U compinit; compinit -u; bindkey -e; PS1='> '"),
    "fish": (".config/fish/config.fish", "set fish_autosuggestion_enabled 0; function fish_prompt; echo '> '; end"),
}


@pytest.fixture
def user(tmp_path: Path) -> Iterator[User]:
    user = User(tmp_path)
    yield user
    user.sh("tmux kill-server || true")


def test_git_finds_the_man_pages(user: User) -> None:
    user.sh("git teams man")
    for line in "git teams --help", "git help teams":
        page = user.sh(line)
        assert "git-teams-collect(1)" in page and "EXIT STATUS" in page and "supervise" not in page
    assert "[--require-all]" in user.sh("man git-teams-collect")
    assert user.sh("for page in ~/.cargo/share/man/man1/*; do groff -man -ww -z -K utf8 $page; done 2>&1") == ""


def await_screen(user: User, text: str) -> None:
    # The limit is there only so that a test that is wrong ends.
    limit = time.monotonic() + 60
    while text not in (screen := user.sh("tmux capture-pane -p")):
        assert time.monotonic() < limit, screen
        time.sleep(0.05)


@pytest.mark.parametrize("shell", STARTUP)
def test_tab_completes(user: User, shell: str) -> None:
    manual = (TOP / "docs/install.md").read_text()
    user.sh(re.findall(rf"^mkdir .*\ngit teams completions {shell} .*", manual, re.MULTILINE)[0])
    file, lines = STARTUP[shell]
    (user.home / file).write_text(lines + "\n")
    # Otherwise fish starts to read every man page of the machine.
    (user.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    user.sh(f"tmux new-session -d -x 120 -y 40 {shell}")
    await_screen(user, ">")
    for start in "git teams", "git-teams", "git -C . teams":
        for typed, completed in [
            ("fano", "fanout"),
            ("collect --req", "collect --require-all"),
            ("check --format g", "check --format github"),
            ("run CHA", "run CHANGES.md"),
        ]:
            user.sh(f"tmux send-keys C-u {shlex.quote(f'{start} {typed}')} Tab")
            await_screen(user, f"> {start} {completed}")
    assert "supervise" not in user.sh(f"git teams completions {shell}")
