"""A project's source as syntax trees, indexed by the spelling of its names."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import tree_sitter_go
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from edits import Edit
from shell import Files

GRAMMARS: dict[str, tuple[str, Callable[[], object]]] = {
    "python": (".py", tree_sitter_python.language),
    "rust": (".rs", tree_sitter_rust.language),
    "typescript": (".ts", tree_sitter_typescript.language_typescript),
    "go": (".go", tree_sitter_go.language),
}
FUNCTIONS = {"function_definition", "function_item", "function_declaration", "method_declaration", "method_definition"}
WRAPPERS = {"decorated_definition", "export_statement"}


@dataclass(frozen=True)
class Syntax:
    """A node with its file."""

    path: str
    node: Node

    @property
    def type(self) -> str:
        return self.node.type

    @property
    def text(self) -> bytes:
        return self.node.text or b""

    @property
    def start(self) -> int:
        return self.node.start_byte

    @property
    def end(self) -> int:
        return self.node.end_byte

    @property
    def parent(self) -> "Syntax":
        """The root is its own parent."""
        return Syntax(self.path, self.node.parent or self.node)

    @property
    def children(self) -> list["Syntax"]:
        return [Syntax(self.path, node) for node in self.node.named_children if "comment" not in node.type]

    @property
    def whole(self) -> "Syntax":
        """A definition with its decorators or its `export`."""
        return self.parent if self.parent.type in WRAPPERS else self

    @property
    def first_attribute(self) -> "Syntax":
        """Rust's attributes are siblings of their item."""
        node = self.whole.node
        while node.prev_sibling and node.prev_sibling.type in {"attribute_item", "line_comment"}:
            node = node.prev_sibling
        return Syntax(self.path, node)

    @property
    def is_top_level(self) -> bool:
        return self.whole.parent.node.parent is None

    def field(self, name: str) -> "Syntax | None":
        node = self.node.child_by_field_name(name)
        return node and Syntax(self.path, node)

    def __getitem__(self, name: str) -> "Syntax":
        return self.field(name) or self

    def ancestors(self, types: set[str]) -> list["Syntax"]:
        """Those of these types, innermost first."""
        node, found = self.node.parent, []
        while node:
            found += [Syntax(self.path, node)] if node.type in types else []
            node = node.parent
        return found

    def descendants(self) -> Iterator["Syntax"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def holds(self, other: "Syntax") -> bool:
        return self.path == other.path and self.start <= other.start < self.end

    def replace(self, text: bytes) -> Edit:
        return Edit(self.path, self.start, self.end, text)

    def insert(self, offset: int, text: bytes) -> Edit:
        return Edit(self.path, offset, offset, text)


class Project:
    def __init__(self, language: str, files: Files) -> None:
        self.language, self.files = language, files
        self.by_type: dict[str, list[Syntax]] = defaultdict(list)
        self.names: dict[bytes, list[Syntax]] = defaultdict(list)
        parser = Parser(Language(GRAMMARS[language][1]()))
        for path, text in files.items():
            for syntax in Syntax(path, parser.parse(text).root_node).descendants():
                self.by_type[syntax.type].append(syntax)
                listed = syntax.type == "string_content" and syntax.parent.parent.parent.text.startswith(b"__all__")
                if listed or (not syntax.children and "identifier" in syntax.type):
                    self.names[syntax.text].append(syntax)

    def all(self, *types: str) -> list[Syntax]:
        return [syntax for kind in sorted(types) for syntax in self.by_type[kind]]

    def namesakes(self, name: Syntax) -> list[Syntax]:
        return [other for other in self.names[name.text] if other != name]

    def arguments(self, name: Syntax) -> Syntax | None:
        """The parentheses right after a name. This also finds calls inside a Rust macro."""
        node = name.node
        while node.parent and not node.next_sibling:
            node = node.parent
        after = node.next_sibling
        if after and after.start_byte == name.end and self.files[name.path].startswith(b"(", name.end):
            return Syntax(name.path, after) if after.child_count else None
        return None
