"""The first side of a pair: one change to a definition, and the places that may need mending after it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from edits import Change, Edit
from syntax import FUNCTIONS, Project, Syntax

TYPES = {"class_definition", "struct_item", "enum_item", "trait_item", "type_item", "type_spec"}
TYPES |= {"class_declaration", "interface_declaration", "type_alias_declaration"}
VALUES = {"const_item", "enum_variant", "field_declaration", "const_spec", "var_spec"}
VALUES |= {"public_field_definition", "property_signature"}
PARAMETER = {"python": b"extra: int", "rust": b"_extra: u8", "typescript": b"extra: number", "go": b"extra int"}
OPTIONAL = {"python": b"extra: int = 0", "typescript": b"extra?: number", "go": b"extra ...int"}
ALIAS = {
    "python": b"\n\n\nOLD = NEW",
    "rust": b"\n\npub(crate) use self::NEW as OLD;",
    "typescript": b"\n\nexport const OLD: typeof NEW = NEW",
    "go": b"\n\nvar OLD = NEW",
}


@dataclass(frozen=True)
class Site:
    """A place that may use the definition, and how to mend it if it does."""

    at: Syntax
    mend: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Mutation:
    name: Syntax
    change: Change
    sites: list[Site]
    #: Whether to start by mending every site. The judge's errors then correct the choice.
    mend_all: bool = False
    #: New code for the other side, where no copy of old code would be a use.
    use: bytes = b""


Mutator = Callable[[Project], Iterator[Mutation]]


def renamed(name: bytes) -> bytes:
    return name + (b"_NEW" if name.isupper() else b"New" if name != name.lower() else b"_new")


def functions(project: Project) -> Iterator[Syntax]:
    """Those whose name and parameters are the project's own choice."""
    for function in project.all(*FUNCTIONS):
        name = function["name"].text
        fixed = name.startswith(b"__") or name in {b"constructor", b"main"} or function.parent.parent.field("trait")
        # No compiler knows that pytest passes a fixture by its name.
        if not fixed and not function.ancestors(FUNCTIONS) and b"pytest.fixture" not in function.whole.text:
            yield function


def is_unique(project: Project, name: Syntax) -> bool:
    """Whether nothing else in the project is defined with this spelling, and it is unlikely to be a library's."""
    others = project.namesakes(name)
    defined = any(other.parent.type in FUNCTIONS | TYPES | VALUES and other.parent["name"] == other for other in others)
    return not defined and len(name.text) > 6


def rename_site(name: Syntax) -> Site:
    shorthand = name.type.startswith("shorthand") or name.parent.type == "shorthand_field_initializer"
    return Site(name, (name.replace(renamed(name.text) + (b": " + name.text if shorthand else b"")),))


def rename(project: Project, name: Syntax) -> Mutation:
    sites = [rename_site(other) for other in project.namesakes(name)]
    return Mutation(name, Change((name.replace(renamed(name.text)),)), sites, is_unique(project, name))


def harmless(project: Project, name: Syntax, *edits: Edit) -> Mutation:
    return Mutation(name, Change(edits), [Site(other) for other in project.namesakes(name)])


def rename_function(project: Project) -> Iterator[Mutation]:
    return (rename(project, function["name"]) for function in functions(project) if is_free(function))


def rename_method(project: Project) -> Iterator[Mutation]:
    return (rename(project, function["name"]) for function in functions(project) if not is_free(function))


def is_free(function: Syntax) -> bool:
    return function.is_top_level and not function.field("receiver")


def rename_type(project: Project) -> Iterator[Mutation]:
    return (rename(project, kind["name"]) for kind in project.all(*TYPES) if not kind.ancestors(FUNCTIONS))


def rename_field_or_constant(project: Project) -> Iterator[Mutation]:
    names = [value.field("name") for value in project.all(*VALUES) if not value.ancestors(FUNCTIONS)]
    for assignment in project.all("assignment"):
        left = assignment["left"]
        if left["object"].text == b"self":
            names.append(left.field("attribute"))
        elif left.type == "identifier" and not left.ancestors(FUNCTIONS) and not left.text.startswith(b"__"):
            names.append(left)
    return (rename(project, name) for name in names if name)


def rename_with_alias(project: Project) -> Iterator[Mutation]:
    for function in filter(is_free, functions(project)):
        name = function["name"]
        alias = ALIAS[project.language].replace(b"OLD", name.text).replace(b"NEW", renamed(name.text))
        yield harmless(project, name, name.replace(renamed(name.text)), name.insert(function.end, alias))


def alias_import(project: Project) -> Iterator[Mutation]:
    """The old name leaves one file's scope, as when an import is dropped."""
    imports = {"import_statement", "import_from_statement", "use_declaration", "import_spec"}
    for statement in project.all(*imports):
        for name in statement.descendants():
            if project.language == "go" and name.type == "interpreted_string_literal":
                word = name.text.strip(b'"').rpartition(b"/")[2]
                edit = name.insert(name.start, renamed(word) + b" ")
            elif is_imported_name(statement, name):
                word, edit = name.text, name.insert(name.end, b" as " + renamed(name.text))
            else:
                continue
            uses = [use for use in project.names[word] if use.path == name.path and not use.ancestors(imports)]
            if uses and not statement.text.startswith(b"pub"):
                yield Mutation(uses[0], Change((edit,)), list(map(rename_site, uses)), mend_all=True)


def is_imported_name(statement: Syntax, name: Syntax) -> bool:
    if name.type == "dotted_name":
        return name.parent == statement and name != statement.field("module_name") and b"." not in name.text
    last = name.end == statement.end - 1 and name.parent.type == "scoped_identifier"
    listed = name.parent.type in {"use_list", "import_specifier"} and not name.parent.field("alias")
    return name.type == "identifier" and (last or listed)


def first_parameter(project: Project, function: Syntax) -> Edit:
    parameters = function["parameters"]
    first = parameters.children[:1]
    if first and (first[0].type == "self_parameter" or first[0].text in {b"self", b"cls"}):
        return function.insert(first[0].end, b", " + PARAMETER[project.language])
    return function.insert(parameters.start + 1, PARAMETER[project.language] + b", " * len(first))


def add_parameter(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        name, sites = function["name"], []
        for other in project.namesakes(name):
            if other.parent.field("parameters"):
                sites.append(Site(other, (first_parameter(project, other.parent),)))
            elif arguments := project.arguments(other):
                sites.append(Site(other, (other.insert(other.end + 1, b"0, " if arguments.children else b"0"),)))
        yield Mutation(name, Change((first_parameter(project, function),)), sites, is_unique(project, name))


def add_optional_parameter(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        parameters = function["parameters"]
        if parameters.children and b"**" not in parameters.text and b"..." not in parameters.text:
            edit = function.insert(parameters.children[-1].end, b", " + OPTIONAL[project.language])
            yield harmless(project, function["name"], edit)


def removal(function: Syntax) -> Edit:
    return Edit(function.path, function.first_attribute.start, function.end, b"")


def remove_function(project: Project) -> Iterator[Mutation]:
    """With its callers, which nothing else may call: mostly tests."""
    for function in functions(project):
        uses = project.namesakes(function["name"])
        callers = [use.ancestors(FUNCTIONS)[-1] for use in uses if use.ancestors(FUNCTIONS)]
        if len(callers) == len(uses) and not any(project.namesakes(caller["name"]) for caller in callers):
            sites = [Site(use, (removal(caller),)) for use, caller in zip(uses, callers, strict=True)]
            yield Mutation(function["name"], Change((removal(function),)), sites, mend_all=True)


def move_file(project: Project) -> Iterator[Mutation]:
    for old in project.files:
        path = PurePosixPath(old)
        stem = path.stem.encode()
        if project.language == "typescript":
            texts = [text for text in project.all("string_fragment") if text.text.endswith(b"/" + path.name.encode())]
            ending = len(path.suffix)
            sites = [Site(text, (text.insert(text.end - ending, renamed(stem)[len(stem) :]),)) for text in texts]
        else:
            sites = list(map(rename_site, project.names[stem]))
        if sites:
            moves = {old: str(path.with_stem(renamed(stem).decode()))}
            yield Mutation(sites[0].at, Change(moves=moves), sites, project.language == "typescript")


COMMON: list[Mutator] = [
    rename_function,
    rename_method,
    add_parameter,
    rename_type,
    rename_field_or_constant,
    alias_import,
    remove_function,
    rename_with_alias,
]
