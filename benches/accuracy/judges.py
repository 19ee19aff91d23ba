"""The compilers that say whether an edited project is sound."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from edits import Change, Origin
from shell import Files, run

COMMANDS = {
    "rust": "cargo check -q --all-targets --all-features --keep-going --message-format short",
    "typescript": "tsc -p . --noEmit --pretty false --noUnusedLocals false --noUnusedParameters false",
    "go": "go vet ./...",
}
PLACE = re.compile(r"^(?:vet: )?(?:\./)?([^\s:(]+)[:(](\d+)[:,](\d+)\)?: (?!warning)(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Diagnostic:
    path: str
    #: Line and column count from 0.
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Error:
    origin: Origin
    message: str


class Compiler(Protocol):
    def check(self, files: Files, changed: list[str], focus: Iterable[str]) -> Iterator[Diagnostic]:
        """The errors in the checkout, which holds `files` and differs from the last call's in `changed`.

        Those outside the `focus` files may be left out.
        """


@dataclass
class Command:
    folder: Path
    line: str

    def check(self, files: Files, changed: list[str], focus: Iterable[str]) -> Iterator[Diagnostic]:
        done = run(self.folder, *self.line.split())
        places = PLACE.findall(done.stdout + done.stderr)
        if done.returncode and not places:
            yield Diagnostic("", 0, 0, done.stdout + done.stderr)
        for path, line, column, message in places:
            yield Diagnostic(path, int(line) - 1, int(column) - 1, message)


class Pyright:
    """Its language server, which checks again only what an edit reaches. It ends when its input closes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.open: set[str] = set()
        self.count = 0
        settings = {"typeCheckingMode": "basic", "enableTypeIgnoreComments": False, "extraPaths": ["src"]}
        (folder / "pyrightconfig.json").write_text(json.dumps(settings))
        pipe = subprocess.PIPE
        server = subprocess.Popen(["pyright-langserver", "--stdio"], cwd=folder, stdin=pipe, stdout=pipe)
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout
        root = {"uri": folder.as_uri(), "name": folder.name}
        pulls = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}
        self.ask("initialize", processId=None, rootUri=root["uri"], workspaceFolders=[root], capabilities=pulls)
        self.send(method="initialized", params={})

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.input.flush()

    def ask(self, method: str, **params: object) -> Any:
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while True:
            size = int(self.output.readline().split(b":")[1])
            self.output.readline()
            message = json.loads(self.output.read(size))
            if "method" not in message:
                return message["result"]
            if "id" in message:
                self.send(id=message["id"], result=None)

    def document(self, path: str) -> dict[str, object]:
        return {"uri": (self.folder / path).as_uri()}

    def update(self, path: str, text: bytes | None) -> None:
        self.count += 1
        document = {**self.document(path), "version": self.count}
        if text is not None and path in self.open:
            change = {"textDocument": document, "contentChanges": [{"text": text.decode()}]}
            self.send(method="textDocument/didChange", params=change)
            return
        if text is None:
            self.send(method="textDocument/didClose", params={"textDocument": document})
        else:
            document |= {"languageId": "python", "text": text.decode()}
            self.send(method="textDocument/didOpen", params={"textDocument": document})
        self.open ^= {path}
        event = {**self.document(path), "type": 3 if text is None else 1}
        self.send(method="workspace/didChangeWatchedFiles", params={"changes": [event]})

    def check(self, files: Files, changed: list[str], focus: Iterable[str]) -> Iterator[Diagnostic]:
        for path in changed:
            self.update(path, files.get(path))
        for path in focus:
            for item in self.ask("textDocument/diagnostic", textDocument=self.document(path))["items"]:
                if item["severity"] == 1:
                    start = item["range"]["start"]
                    yield Diagnostic(path, start["line"], start["character"], item["message"])


class Judge:
    """Reports the errors that a change adds to a checkout."""

    def __init__(self, folder: Path, language: str, base: Files) -> None:
        self.folder, self.base = folder, base
        self.compiler: Compiler = Pyright(folder) if language == "python" else Command(folder, COMMANDS[language])
        self.on_disk: Files = {}
        self.known: set[tuple[str, int]] = set()
        self.runs = 0
        errors = self.errors(Change(), base)
        if errors and language != "python":
            raise SystemExit(f"the project must compile as it is: {errors[0].message}")
        self.known = {(error.origin.path, error.origin.offset) for error in errors}

    def errors(self, change: Change, focus: Iterable[str]) -> list[Error]:
        files = change.apply(self.base)
        changed = [path for path in {**self.on_disk, **files} if self.on_disk.get(path) != files.get(path)]
        for path in changed:
            if path in files:
                (self.folder / path).write_bytes(files[path])
            else:
                (self.folder / path).unlink()
        self.on_disk = files
        self.runs += 1
        errors = []
        for found in self.compiler.check(files, changed, sorted({change.moves.get(path, path) for path in focus})):
            offset = sum(map(len, files.get(found.path, b"").splitlines(keepends=True)[: found.line])) + found.column
            origin = change.origin(found.path, offset)
            if (origin.path, origin.offset) not in self.known:
                errors.append(Error(origin, found.message))
        return errors
