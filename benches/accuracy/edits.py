"""Edits to a project, and the way back from a place in the edited text to the original."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shell import Files


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces a range of bytes. A path that the project lacks is a new file."""

    path: str
    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class Origin:
    path: str
    offset: int
    #: The edit that wrote this place, if one did.
    edit: Edit | None


@dataclass(frozen=True)
class Change:
    edits: tuple[Edit, ...] = ()
    moves: Mapping[str, str] = field(default_factory=dict)

    def plus(self, edits: Iterable[Edit]) -> "Change":
        return Change((*self.edits, *edits), self.moves)

    def within(self, path: str) -> list[Edit]:
        """The edits to one file in order, without those inside text that another removes."""
        kept: list[Edit] = []
        for edit in sorted({edit for edit in self.edits if edit.path == path}):
            if not kept or kept[-1].end <= edit.start:
                kept.append(edit)
        return kept

    def apply(self, base: Files) -> Files:
        files = dict(base)
        for path in {edit.path for edit in self.edits}:
            text = files.get(path, b"")
            for edit in reversed(self.within(path)):
                text = text[: edit.start] + edit.text + text[edit.end :]
            files[path] = text
        return {self.moves.get(path, path): text for path, text in files.items()}

    def origin(self, path: str, offset: int) -> Origin:
        path = next((old for old, new in self.moves.items() if new == path), path)
        for edit in self.within(path):
            if offset < edit.start:
                break
            if offset < edit.start + len(edit.text):
                return Origin(path, edit.start, edit)
            offset -= len(edit.text) - (edit.end - edit.start)
        return Origin(path, offset, None)
