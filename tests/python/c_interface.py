"""What the public headers declare, as one line for each fact. The compiler supplies the numbers."""

import os
import re
import shlex
from pathlib import Path

from products import call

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


def facts(include):
    paths = sorted((include / "rigpipe").iterdir())
    code = code_of(paths)
    found = [f"header {path.name}" for path in paths]
    for kind, start in (("function", "RP_API"), ("callback", "typedef"), ("device", "__device__ inline")):
        declarations = re.findall(rf"(?<!define ){start} ([\w *]+)\(([^()]*)\)", code)
        found += [f"{kind} {signature(*declaration)}" for declaration in declarations]
    found += [f"type {name}" for name in re.findall(r"typedef (?:enum|struct) (\w+)", code)]
    found += [f"macro {line}" for line in re.findall(r'#define (\w+ ".*")', code)]

    statements = []
    for body in re.findall(r"enum \w* ?\{(.*?)\}", code, re.S):
        statements += [rf'"constant {name} %d\n", {name}' for name in re.findall(r"(?:^|,)\s*(\w+)", body)]
    for struct, body in re.findall(r"struct (\w+) \{(.*?)\}", code, re.S):
        grows = body.split(";")[0].strip() == "size_t size" or struct == "rp_launch"
        statements.append(rf'"{"growing" if grows else "frozen"} {struct} %zu\n", sizeof({struct})')
        for name, declaration in fields(body):
            statements.append(rf'"field {struct} %zu {declaration}\n", offsetof({struct}, {name})')
    return found + printed(include, statements)


def function_names(lines):
    return sorted(re.search(r"(\w+)\(", line)[1] for line in lines if line.startswith("function "))


def sizes(lines):
    """The largest of each struct."""
    found = {}
    for kind, struct, size in (line.split() for line in lines if line.startswith(("growing ", "frozen "))):
        found[kind, struct] = max(int(size), found.get((kind, struct), 0))
    return found


def broken(promised, present):
    """A growing struct may outgrow its size, but no new field may lie within that: an older program's padding
    would be taken for it."""
    before, now = sizes(promised), sizes(present)
    outgrown = [
        f"growing {name} " for (kind, name), size in before.items() if now.get((kind, name), 0) >= size
    ]
    lost = [line for line in promised if line not in present and not line.startswith(tuple(outgrown))]
    ends = {name: size for (_, name), size in before.items()}
    new_fields = [line.split() for line in present if line.startswith("field ") and line not in promised]
    return lost + [
        f"(new, within the old size) {' '.join(words)}"
        for words in new_fields
        if int(words[2]) < ends.get(words[1], 0)
    ]
