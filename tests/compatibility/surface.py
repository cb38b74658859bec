"""The names that programs may rely on, as facts about each. A later release may add facts, and loses none.

In tests/, `python -m compatibility.surface` adds today's to the lists beside it.
"""

import ast
import enum
import functools
import importlib
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

from bergy import _command
from compatibility.json_output import PROGRAM, json_names

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
# One that Python calls on a program's behalf.
PROTOCOL = re.compile(r"__(arrow_c_\w+|enter|exit|iter|len|getitem|contains|and|or|invert|bool|call)__")
# The headers' own scaffolding.
PRIVATE_MACRO = re.compile(r"BERGY_(\w+_)?H|BERGY_API|BERGY_(BEGIN|END)_DECLARATIONS")
# Only the library makes these, one at a time, so they can gain members at the end.
GROWING_WITHOUT_SIZE = {"bergy_check_result", "bergy_entry"}
# Programs get these from calls, so their constructors are no promise.
MADE_BY_BERGY = {
    *("Catalog", "CatalogTransaction", "Check", "InputFile", "OutputFile", "ManifestFile", "TableMetadata"),
    *("Table", "StaticTable", "Audit", "CreateTableTransaction", "InspectTable", "MaintenanceTable"),
    *("DataScan", "ChangesScan", "IncrementalAppendScan", "ExpireSnapshots"),
    *("ScanExplanation", "ScanMetrics", "WriteResult"),
    *("HealthReport", "MaintenanceReport", "RunReport", "VerifyReport", "Finding", "Problem", "Step"),
    *("Plan", "PlannedInput", "PlannedStep", "Run", "Pin", "Publication", "StepRun"),
}


def without_name(declaration):
    """Of a parameter, which a caller does not depend on."""
    return re.sub(r"(?<=[ *])\w+(?=(\[.*\])?$)", "", declaration.strip()).strip()


def c_names():
    headers = "".join(path.read_text() for path in sorted((ROOT / "include/bergy").glob("*.h")))
    headers = re.sub(r"/\*.*?\*/", "", headers, flags=re.DOTALL)
    headers = headers.replace("\\\n", "")
    for name, definition in re.findall(r"^#define (\w+)(.*)", headers, re.MULTILINE):
        if not PRIVATE_MACRO.fullmatch(name):
            yield name, [" ".join(definition.split())] if definition.strip() else []
    code = " ".join(re.sub(r"^#.*", "", headers, flags=re.MULTILINE).split())

    symbols = subprocess.check_output(
        ["nm", "-D", "--defined-only", ROOT / "build/dev/libbergy.so"], text=True
    )
    declared = re.findall(r"BERGY_API ([\w *]+?)(bergy_\w+)\((.*?)\);", code)
    assert {name for _, name, _ in declared} == {line.split()[-1] for line in symbols.splitlines()}
    for result, name, parameters in declared:
        yield name, [f"{result}({', '.join(map(without_name, parameters.split(',')))})"]
    for values, name in re.findall(r"typedef enum \w+ \{(.*?)\} (\w+);", code):
        yield name, [value.strip() for value in values.split(",") if value.strip()]
    for fields, name in re.findall(r"typedef struct bergy_\w+ \{(.*?)\} (bergy_\w+);", code):
        members = [f"{place} {field.strip()}" for place, field in enumerate(fields.split(";")[:-1])]
        can_grow = members[0] == "0 size_t size" or name in GROWING_WITHOUT_SIZE
        yield name, members if can_grow else [*members, f"ends after {len(members)}"]


def command_names():
    for command in json.loads(subprocess.check_output([PROGRAM, "--help", "--json"]))["commands"]:
        text = subprocess.check_output([PROGRAM, command["name"], "--help"], text=True)
        options = re.findall(r"^ {2}(?:(-\w), | {4})(--[\w-]+)( \S)?", text, re.MULTILINE)
        flags = [name + "=" * bool(value) for *names, value in options for name in names if name]
        yield f"bergy {command['name']}", flags


def exit_names():
    """The command has them in C, and again for the subcommands that are in Python."""
    for name, status in re.findall(r"(EXIT_\w+) = (\d+)", (ROOT / "cli/main.c").read_text()):
        yield name, [status]
    for kind, status in _command._EXIT_STATUSES.items():
        yield kind.__name__, [str(status)]


def parameters_of(function):
    """A parameter by its place and its name, and apart from those, the ones that a call must give."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # it is built in
        return []
    facts, required = [], []
    for place, parameter in enumerate(p for p in parameters if p.name not in ("self", "cls")):
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
        if not parameter.name.startswith("_"):
            is_named_only = parameter.kind == parameter.KEYWORD_ONLY
            facts.append(stars or (parameter.name if is_named_only else f"{place} {parameter.name}"))
            required += [parameter.name] * (not stars and parameter.default is parameter.empty)
    return [*facts, f"needs ({', '.join(required)})"]


@functools.cache
def classes_in(module):
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}


def members_of(kind):
    """With those that its methods set on `self`."""
    definition = classes_in(kind.__module__).get(kind.__name__)
    nodes = ast.walk(definition) if definition else ()
    stores = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    assigned = [node.attr for node in stores if ast.unparse(node.value) == "self"]
    return {*vars(kind), *inspect.get_annotations(kind), *assigned}


def class_names(path, kind, paths):
    """What a public base class has is listed there."""
    bases = [base for base in kind.__mro__[1:] if base in paths]
    own = [base for base in kind.__mro__ if is_bergys(base) and not any(base in b.__mro__ for b in bases)]
    members = {name for base in own for name in members_of(base)}
    members |= set(getattr(kind, "__members__", ()))
    members = sorted(name for name in members if not name.startswith("_") or PROTOCOL.fullmatch(name))
    methods = [name for name in members if name[0] != "_" and is_method(getattr(kind, name, None))]

    parents = [paths.get(base, base.__name__) for base in kind.__mro__[1:] if base in paths or is_error(base)]
    facts = [f"is {parent}" for parent in parents] + [f".{name}" for name in members if name not in methods]
    # Another library's constructor is that library's promise.
    is_ours = any({"__init__", "__new__"} & vars(base).keys() for base in kind.__mro__ if is_bergys(base))
    if is_ours and not issubclass(kind, enum.Enum) and kind.__name__ not in MADE_BY_BERGY:
        facts += parameters_of(kind)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        facts.append(f"unpacks to ({', '.join(kind._fields)})")
    yield path, facts
    for name in methods:
        yield f"{path}.{name}", parameters_of(getattr(kind, name))


def is_bergys(kind):
    return kind.__module__.startswith("bergy")


def is_method(member):
    return inspect.isroutine(member) and callable(member)


def is_error(kind):
    return issubclass(kind, Exception) and kind is not Exception


def exports_of(module):
    """Without `__all__`, what the module itself defines."""
    source = Path(module.__file__).read_text()
    defined = re.findall(r"^(?:class |def )?([A-Za-z]\w*)(?:[(:]| =)", source, re.MULTILINE)
    names = getattr(module, "__all__", None) or [name for name in defined if hasattr(module, name)]
    return {f"{module.__name__}.{name}": getattr(module, name) for name in names}


def all_exports(are_integrations=False):
    exports = {}
    for file in sorted((ROOT / "python").glob("bergy/**/*.py")):
        name = ".".join(file.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(".__init__")
        if "._" not in name and name.startswith("bergy.integrations") == are_integrations:
            exports |= exports_of(importlib.import_module(name))
    return exports


def classes_given_by(value):
    """Bergy's that the annotations of a function's result, or of a class's public members, name."""
    if inspect.isclass(value):
        owners = [base for base in value.__mro__ if is_bergys(base)]
        notes = [(owner, *note) for owner in owners for note in inspect.get_annotations(owner).items()]
        members = [(owner, *member) for owner in owners for member in vars(owner).items()]
    else:
        notes, members = [], [(value, "result", value)] * inspect.isfunction(value)
    for owner, name, member in members:
        function = getattr(member, "fget", None) or getattr(member, "func", None) or member
        if inspect.isroutine(function):
            notes.append((owner, name, getattr(function, "__annotations__", {}).get("return")))
    for owner, name, note in notes:
        for word in re.findall(r"\b[A-Z]\w*", str(note)) if name[0] != "_" else ():
            kind = getattr(sys.modules[owner.__module__], word, None)
            if inspect.isclass(kind) and is_bergys(kind):
                yield kind


def python_names(are_integrations=False):
    exports = all_exports(are_integrations)
    paths = {}
    for path, value in sorted(exports.items(), key=lambda pair: (len(pair[0]), pair[0])):
        if inspect.isclass(value):
            paths.setdefault(value, path)
    for path, value in exports.items():
        if inspect.isclass(value):
            yield from class_names(path, value, paths) if paths[value] == path else [(path, [paths[value]])]
        else:
            yield path, parameters_of(value) if inspect.isroutine(value) else []


SURFACES = {
    "c": c_names,
    "command": command_names,
    "exits": exit_names,
    "json": json_names,
    "python": python_names,
    "integrations": lambda: python_names(are_integrations=True),
}


def listed(surface):
    lines = (line.split("; ") for line in (HERE / f"{surface}.txt").read_text().splitlines())
    return {name: facts for name, *facts in lines}


def missing(wanted, found):
    def flat(names):
        return {(name, fact) for name, facts in names.items() for fact in ("", *facts)}

    return sorted(flat(wanted) - flat(found))


def check(surface):
    promised, found = listed(surface), dict(SURFACES[surface]())
    lost, new = missing(promised, found), missing(found, promised)
    assert not lost, f"programs may rely on {lost}"
    assert not new, f"if {new} are meant to be public, list them, as {Path(__file__).relative_to(ROOT)} says"


def add_new_names():
    for surface, find in SURFACES.items():
        names = listed(surface)
        for name, facts in find():
            names[name] = list(dict.fromkeys([*names.get(name, ()), *facts]))
        lines = ["; ".join([name, *names[name]]) + "\n" for name in sorted(names)]
        (HERE / f"{surface}.txt").write_text("".join(lines))


if __name__ == "__main__":
    add_new_names()
