"""Changes that only Python has."""

from collections.abc import Iterator

from edits import Change, Edit
from mutations import Mutation, Site, functions, harmless, is_free, is_unique, removal, rename_site, renamed
from syntax import Project, Syntax


def rename_keyword(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        for parameter in function["parameters"].children:
            name = parameter["name"]
            if "default" not in parameter.type:
                continue
            inside = [use for use in project.names[name.text] if function.holds(use) and is_variable(use)]
            change = Change(tuple(use.replace(renamed(name.text)) for use in inside))
            keywords = [use for use in project.names[name.text] if is_keyword(use)]
            callee = function["name"].text
            if any(use.parent.parent.parent["function"].text.endswith(callee) for use in keywords):
                yield Mutation(name, change, list(map(rename_site, keywords)))


def is_keyword(name: Syntax) -> bool:
    return name.parent.type == "keyword_argument" and name.parent["name"] == name


def is_variable(name: Syntax) -> bool:
    return not is_keyword(name) and name.parent["attribute"] != name


def make_async(project: Project) -> Iterator[Mutation]:
    for function in functions(project):
        name, sites = function["name"], []
        if function.whole != function or b"yield" in function.text or not is_unique(project, name):
            continue
        for use in project.namesakes(name):
            if arguments := project.arguments(use):
                call = arguments.parent
                wrap = (call.insert(call.start, b'__import__("asyncio").run('), call.insert(call.end, b")"))
                sites.append(Site(use, wrap))
        yield Mutation(name, Change((function.insert(function.start, b"async "),)), sites, mend_all=True)


def new_module(project: Project, function: Syntax) -> tuple[bytes, Edit]:
    """A module beside the function's own that holds only it: the suffix of its name, and its file."""
    suffix = b"_" + function["name"].text.strip(b"_")
    module = function.path.removesuffix(".py")
    names = {name.text for name in function.whole.descendants() if name.type == "identifier" and is_variable(name)}
    outside = [item for item in function.whole.parent.children if item != function.whole]
    imports = [item.text for item in outside if "import" in item.type]
    defined = {item["definition"]["name"].text for item in outside}
    defined |= {item.children[0]["left"].text for item in outside if item.type == "expression_statement"}
    imports += [b"from .%b import %b" % (module.rpartition("/")[2].encode(), name) for name in sorted(names & defined)]
    text = b"\n".join(imports) + b"\n\n\n" + function.whole.text + b"\n"
    return suffix, Edit(f"{module}{suffix.decode()}.py", 0, 0, text)


def move_function(project: Project) -> Iterator[Mutation]:
    for function in filter(is_free, functions(project)):
        name, sites = function["name"], []
        for use in project.namesakes(name):
            statement = use.parent.parent
            if statement.type == "import_from_statement" and use.parent != statement["module_name"]:
                sites.append((use, statement["module_name"]))
        if sites and not any(use.path == name.path for use in project.namesakes(name)):
            suffix, file = new_module(project, function)
            mends = [Site(use, (module.insert(module.end, suffix),)) for use, module in sites]
            yield Mutation(name, Change((removal(function), file)), mends)


def move_with_import(project: Project) -> Iterator[Mutation]:
    for function in filter(is_free, functions(project)):
        name = function["name"]
        if project.namesakes(name):
            _, file = new_module(project, function)
            module = file.path.rpartition("/")[2].removesuffix(".py").encode()
            yield harmless(project, name, function.whole.replace(b"from .%b import %b" % (module, name.text)), file)
