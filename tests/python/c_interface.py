"""What the public headers declare, as one line for each fact."""

import os
import re
import shlex
import shutil
from pathlib import Path

from command import ROOT
from products import call

HEADERS = ROOT / "src/include"
# A user's kernel is compiled at each start, with the library's own copy of these.
KERNEL_HEADERS = ("kernel.cuh", "launch.h")
CC = shlex.split(os.environ.get("CC", "cc"))
DECLARATOR = r"(\w+)\)?((?:\[\w+\])*)$"


def code_of(paths):
    return re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, paths)), flags=re.S)


def squeezed(text):
    return " ".join(text.split())


def signature(head, parameters):
    """Without the parameters' names, on which no program depends."""
    types = [re.sub(r"(?<=[ *&])\w+$", "", squeezed(one)).strip() for one in parameters.split(",")]
    return f"{squeezed(head)}({', '.join(types)})"


def fields(body):
    """Each one's name, and its declaration."""
    for statement in filter(None, map(squeezed, body.split(";"))):
        first, *others = statement.split(", ")
        yield re.search(DECLARATOR, first)[1], first
        for other in others:
            yield re.search(DECLARATOR, other)[1], f"{first.rsplit(' ', 1)[0]} {other}"


def printed(include, statements):
    headers = "".join(f"#include <rigpipe/{path.name}>\n" for path in (include / "rigpipe").glob("*.h"))
    calls = "".join(f"printf({statement});\n" for statement in statements)
    Path("facts.c").write_text(f"{headers}#include <stdio.h>\nint main(void) {{\n{calls}}}\n")
    call(*CC, "-I", include, "facts.c", "-o", "facts")
    return call("./facts").splitlines()


def declarations(code, kind, start):
    """Each function's name, and its line."""
    for head, parameters in re.findall(rf"(?<!define ){start} ([\w *]+)\(([^()]*)\)", code):
        yield re.search(r"\w+$", head)[0], f"{kind} {signature(head, parameters)}"


def functions(code):
    return [*declarations(code, "function", "RP_API"), *declarations(code, "callback", "typedef")]


def constants(code):
    """Each one's enum, which may have no name, and its own name."""
    for enum, body in re.findall(r"enum (\w*) ?\{(.*?)\}", code, re.S):
        yield from ((enum, name) for name in re.findall(r"(?:^|,)\s*(\w+)", body))


def structs(code):
    return re.findall(r"struct (\w+) \{(.*?)\}", code, re.S)


def function_names(include):
    return sorted(name for name, _ in declarations(code_of(include.glob("*/*.h")), "function", "RP_API"))


def source_facts(include):
    """What a program's source may depend on. Maps each line to the names by which a manual would show it."""
    paths = sorted((include / "rigpipe").iterdir())
    code = code_of(paths)
    facts = {f"header {path.name}": {path.name} for path in paths}
    facts |= {line: {name} for name, line in functions(code)}
    facts |= {line: {name} for name, line in declarations(code, "device", "__device__ inline")}
    facts |= {f"type {name}": {name} for name in re.findall(r"typedef (?:enum|struct) (\w+)", code)}
    facts |= {f"macro {name}": {name} for name in re.findall(r"#define (RP_\w+)", code)}
    facts |= {f"constant {name}": {enum, name} for enum, name in constants(code)}
    for struct, body in structs(code):
        facts |= {f"field {struct} {declaration}": {struct} for _, declaration in fields(body)}
    return facts


def binary_facts(include):
    """What a built program depends on. A struct is one line, so that a new field changes it."""
    code = code_of(path for path in sorted(include.glob("rigpipe/*")) if path.name not in KERNEL_HEADERS)
    statements = [rf'"constant {name} %d\n", {name}' for _, name in constants(code)]
    for struct, body in structs(code):
        statements.append(f'"struct {struct} of %zu bytes:", sizeof({struct})')
        statements += [f'" {text} at %zu;", offsetof({struct}, {name})' for name, text in fields(body)]
        statements.append(r'"\n"')
    return [*(line for _, line in functions(code)), *printed(include, statements)]


def changed_headers(header, old, new):
    """A copy of the public headers, with one replacement."""
    copy = Path(shutil.copytree(HEADERS, "include"))
    path = copy / "rigpipe" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return copy
