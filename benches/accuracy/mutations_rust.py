"""Changes that only Rust has."""

from collections.abc import Iterator

from edits import Change, Edit
from mutations import Mutation, Site, functions, harmless, is_free, is_unique
from syntax import Project, Syntax


def wrap(inner: Syntax, before: bytes, after: bytes) -> tuple[Edit, Edit]:
    return inner.insert(inner.start, before), inner.insert(inner.end, after)


def calls(project: Project, function: Syntax) -> Iterator[tuple[Syntax, Syntax]]:
    for use in project.namesakes(function["name"]):
        if (arguments := project.arguments(use)) and not use.parent.field("parameters"):
            yield use, arguments


def make_parameter_optional(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        name, sites = function["name"], []
        first = next((item for item in function["parameters"].children if item.type == "parameter"), None)
        if not first or first["pattern"].type != "identifier":
            continue
        for use, arguments in calls(project, function):
            end = next(node for node in arguments.node.children if node.type in {",", ")"}).start_byte
            sites.append(Site(use, (use.insert(arguments.start + 1, b"Some("), use.insert(end, b")"))))
        unwrap = first.insert(function["body"].start + 1, b" let %b = %b.unwrap();" % ((first["pattern"].text,) * 2))
        yield Mutation(name, Change((*wrap(first["type"], b"Option<", b">"), unwrap)), sites, is_unique(project, name))


def make_result_optional(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        name, result, body = function["name"], function.field("return_type"), function["body"]
        if result and b"return" not in body.text and b"?" not in body.text:
            change = Change((*wrap(result, b"Option<", b">"), *wrap(body, b"{ Some(", b") }")))
            sites = [Site(use, (use.insert(call.end, b".unwrap()"),)) for use, call in calls(project, function)]
            yield Mutation(name, change, sites, is_unique(project, name))


def names_type(path: Syntax, name: bytes) -> bool:
    if path.text == b"Self":
        return any(impl["type"]["type"].text == name for impl in path.ancestors({"impl_item"}))
    return path.text.rpartition(b"::")[2] == name


def add_field(project: Project) -> Iterator[Mutation]:
    for struct in project.all("struct_item"):
        name, body, sites = struct["name"], struct["body"], []
        for literal in project.all("struct_expression"):
            if names_type(literal["name"], name.text):
                sites.append(Site(literal["name"], (literal.insert(literal["body"].start + 1, b" extra: 0,"),)))
        if body.type == "field_declaration_list":
            yield Mutation(name, Change((body.insert(body.start + 1, b" pub extra: u8,"),)), sites, mend_all=True)


def add_variant(project: Project) -> Iterator[Mutation]:
    for enum in project.all("enum_item"):
        name, sites = enum["name"], []
        for match in project.all("match_expression"):
            paths = [path["path"] for arm in match["body"].children for path in arm["pattern"].descendants()]
            if any(names_type(path, name.text) for path in paths):
                sites.append(Site(match["value"], (match.insert(match.end - 1, b"_ => unreachable!(), "),)))
        yield Mutation(name, Change((enum.insert(enum.end - 1, b"    Extra,\n"),)), sites)


def add_trait_method(project: Project) -> Iterator[Mutation]:
    for trait in project.all("trait_item"):
        name, body = trait["name"], trait["body"]
        impls = [impl for impl in project.all("impl_item") if names_type(impl["trait"], name.text)]
        sites = [Site(impl["trait"], (impl.insert(impl["body"].start + 1, b" fn extra(&self) {}"),)) for impl in impls]
        endings = {"function_signature_item": b" { unimplemented!() }", "associated_type": b" = ();"}
        items = [b"    " + item.text[:-1] + endings[item.type] for item in body.children if item.type in endings]
        use = b"pub struct Stub%b;\n\nimpl %b for Stub%b {\n%b\n}" % (*(name.text,) * 3, b"\n".join(items))
        yield Mutation(name, Change((body.insert(body.start + 1, b" fn extra(&self);"),)), sites, True, use)


def submodule(function: Syntax, after: bytes) -> tuple[Edit, ...]:
    visibility = function.children[0]
    opening = function.insert(function.first_attribute.start, b"pub(crate) mod moved {\nuse super::*;\n\n")
    public = () if visibility.type == "visibility_modifier" else (function.insert(function.start, b"pub(super) "),)
    if public and opening.start == function.start:
        opening, public = function.insert(function.start, opening.text + public[0].text), ()
    return opening, *public, function.insert(function.end, b"\n}" + after)


def move_function(project: Project) -> Iterator[Mutation]:
    for function in filter(is_free, functions(project)):
        name = function["name"]
        sites = [Site(use, (use.insert(use.start, b"moved::"),)) for use in project.namesakes(name)]
        yield Mutation(name, Change(submodule(function, b"")), sites)


def move_with_glob(project: Project) -> Iterator[Mutation]:
    for function in filter(is_free, functions(project)):
        yield harmless(project, function["name"], *submodule(function, b"\n\npub use moved::*;"))
