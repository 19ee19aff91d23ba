"""The second side of a pair: a copy of a real statement, function or file that spells the changed name."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from edits import Change, Edit
from syntax import FUNCTIONS, Project, Syntax

LONGEST_FUNCTION = 3000
LONGEST_FILE = 8000


@dataclass(frozen=True)
class Addition:
    form: str
    edit: Edit
    #: The same code with the name misspelt. If the judge accepts that too, it cannot see this use.
    misspelt: Edit | None = None


class Copier:
    def __init__(self, project: Project, dice: random.Random) -> None:
        self.project, self.dice = project, dice
        self.count = 0

    def copy(self, use: Syntax, other_side: Change) -> Addition | None:
        """One copy of the code around `use`, clear of the lines that the other side edits."""
        self.count += 1
        copies = [*self.function(use, other_side), *self.statement(use, other_side)]
        if not copies or self.dice.random() < 0.2:
            copies += self.file(use)
        return self.dice.choice(copies) if copies else None

    def function(self, use: Syntax, other_side: Change) -> Iterator[Addition]:
        for function in use.ancestors(FUNCTIONS)[-1:]:
            name = function["name"]
            if name == use or function.parent.parent.field("trait") or len(function.text) > LONGEST_FUNCTION:
                continue
            peers = [peer for peer in function.whole.parent.children if peer.type == function.whole.type]
            if (place := self.place(peers, other_side)) is not None:
                again = name.insert(name.end, b"_again%d" % self.count)
                texts = self.texts(use, function.first_attribute.start, function.end, again)
                yield Addition("function", *(use.insert(place, b"\n" + text + b"\n") for text in texts))

    def statement(self, use: Syntax, other_side: Change) -> Iterator[Addition]:
        for statement in use.ancestors({"expression_statement", "assert_statement"})[:1]:
            peers = [peer for peer in statement.parent.children if peer.type == statement.type]
            if self.project.language == "rust":
                peers = [peer for peer in peers if peer.text.endswith(b";") and statement.text.endswith(b";")]
            later = [peer for peer in peers if peer.start > statement.start and b"return" not in peer.text]
            if (place := self.place(later, other_side)) is not None:
                texts = self.texts(use, statement.start, statement.end)
                yield Addition("statement", *(use.insert(place, text + b"\n") for text in texts))

    def file(self, use: Syntax) -> Iterator[Addition]:
        path, size = PurePosixPath(use.path), len(self.project.files[use.path])
        stands_alone = self.project.language in {"python", "typescript"} or str(path.parent) in {"tests", "examples"}
        if stands_alone and size <= LONGEST_FILE:
            copy = str(path.with_stem(f"{path.stem}_again{self.count}"))
            yield Addition("file", *(Edit(copy, 0, 0, text) for text in self.texts(use, 0, size)))

    def beside(self, definition: Syntax, text: bytes, other_side: Change) -> Addition | None:
        items = [item for item in definition.parent.children if item.text.endswith(b"}")]
        place = self.place(items, other_side)
        return None if place is None else Addition("new code", definition.insert(place, b"\n" + text + b"\n"))

    def texts(self, use: Syntax, start: int, end: int, *edits: Edit) -> Iterator[bytes]:
        """The whole lines of a range with these edits, and then with the use misspelt too."""
        source = self.project.files[use.path]
        start = source.rfind(b"\n", 0, start) + 1
        for change in (Change(edits), Change((*edits, use.insert(use.end, b"_misspelt")))):
            yield change.apply({use.path: source[:end]})[use.path][start:]

    def place(self, peers: list[Syntax], other_side: Change) -> int | None:
        """The start of the line after one of these, where git will merge an insertion."""
        places = []
        for peer in peers:
            source = self.project.files[peer.path]
            place = source.find(b"\n", peer.end) + 1
            first, last = source.rfind(b"\n", 0, place - 1), source.find(b"\n", place) + 1 or len(source)
            if place and not any(edit.start <= last and first <= edit.end for edit in other_side.within(peer.path)):
                places.append(place)
        return self.dice.choice(places) if places else None
