"""Dependencies run one way: between folders, as in the table of docs/architecture.md, and between files."""

import json
import os
import re
import shlex
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from command import BINARY, ROOT

PUBLIC, CORE, GEOMETRY, FORMATS = "src/include", "src/core", "src/geometry", "src/formats"
KERNELS, SKELETONS, PLAN, CODECS = "kernels", "kernels/skeletons", "src/plan", "src/codecs"
EXEC_MAY_USE = {CORE, GEOMETRY, FORMATS, KERNELS, CODECS, PLAN, "src/cuda", "src/cpu", "capture"}
# Each of these folders may use the ones before it.
ABOVE_EXEC = ["src/ring", "src/sinks", "src/checkpoint", "src/api", "src/tools"]
# What each folder may use, besides itself and the public headers.
MAY_USE = {
    PUBLIC: set(),
    CORE: set(),
    GEOMETRY: {CORE},
    FORMATS: {CORE, GEOMETRY},
    KERNELS: {CORE, GEOMETRY, FORMATS},
    SKELETONS: {KERNELS},
    CODECS: {CORE, FORMATS, KERNELS},
    PLAN: {CORE, GEOMETRY, FORMATS, KERNELS},
    "src/cuda": {CORE, KERNELS, PLAN},
    "src/cpu": {CORE, KERNELS, PLAN},
    "capture": {CORE, GEOMETRY, FORMATS, CODECS},
    "src/preview": {CORE, FORMATS},
    "src/exec": EXEC_MAY_USE,
    **{
        folder: {*EXEC_MAY_USE, "src/exec", "src/preview", *ABOVE_EXEC[:place]}
        for place, folder in enumerate(ABOVE_EXEC)
    },
    "src/modules": {*EXEC_MAY_USE, "src/exec", "src/ring", "src/sinks"},
    "src/cli": set(),
    "src/mpi": {"src/cli"},
    "src/python": set(),
    "samples": set(),
}
FRONT_ENDS = {"src/cli", "src/mpi", "src/python"}
INCLUDE_PATH = (PUBLIC, "src", ".")


def folder_of(path):
    """The row of the table that a path below the root belongs to, if any."""
    return next((str(folder) for folder in path.parents if str(folder) in MAY_USE), None)


def may_use(user, used):
    return folder_of(used) in MAY_USE.get(folder_of(user), set()) | {folder_of(user), PUBLIC}


def sources(root, *folders):
    found = (path for folder in folders for path in (root / folder).rglob("*"))
    return sorted(path.relative_to(root) for path in found if path.suffix in (".c", ".h", ".cu", ".cuh"))


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def all_sources(root):
    return sources(root, "src", KERNELS, "capture", "samples")


def includes(root):
    """Each source and header of ours that it includes. Reads the text, so no #if hides one."""
    for source in all_sources(root):
        for mark, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', (root / source).read_text(), re.M):
            places = (source.parent, *INCLUDE_PATH) if mark == '"' else INCLUDE_PATH
            candidates = (Path(os.path.normpath(Path(place, name))) for place in places)
            if header := next((path for path in candidates if (root / path).is_file()), None):
                yield source, header


def wrong_includes(root):
    return [
        *(f"{source} includes {header}" for source, header in includes(root) if not may_use(source, header)),
        *(f"{source} is in no folder of the table" for source in all_sources(root) if not folder_of(source)),
    ]


def host_headers_in_device_halves(root):
    """Asks the preprocessor, as NVRTC and as the CPU back end. Only the latter has the system's headers."""
    wrong = set()
    stages = [path for path in sources(root, KERNELS) if path.parent.name not in ("engine", "skeletons")]
    skeletons = [path for path in sources(root, KERNELS) if path.suffix == ".cuh"]
    for on_gpu, files in ((True, stages + skeletons), (False, stages)):
        flags = [
            "-M",
            "-MG",
            "-nostdinc",
            *(f"-I{place}" for place in INCLUDE_PATH),
            *["-D__CUDACC__"] * on_gpu,
        ]
        rules = output_of("cc", *flags, "-x", "c", *files, cwd=root).replace("\\\n", "")
        for _, source, *headers in map(str.split, rules.splitlines()):
            for header in map(Path, headers):
                is_ours = (root / header).is_file()
                if folder_of(header) not in (KERNELS, SKELETONS, PUBLIC) and (is_ours or on_gpu):
                    wrong.add(f"the device half of {source} includes {header}")
    return sorted(wrong)


def links(objects):
    """Each source, symbol of ours that it needs, the symbol's source, and whether the library exports it.

    `objects` has each source's object file. This also sees what a source declares for itself.
    """
    needs, homes = [], {}
    for source, compiled in objects.items():
        table = output_of("readelf", "--symbols", "--wide", compiled)
        for visibility, section, name in re.findall(r" GLOBAL +(\w+) .*?(\w+) (\S+)$", table, re.M):
            if section == "UND":
                needs.append((source, name))
            else:
                homes[name] = source, visibility == "DEFAULT"
    return [(source, name, *homes[name]) for source, name in sorted(needs) if name in homes]


def wrong_symbols(objects):
    def is_allowed(source, home, is_exported):
        calls_the_library = folder_of(source) in FRONT_ENDS and folder_of(home) not in FRONT_ENDS
        return is_exported if calls_the_library else may_use(source, home)

    return [
        f"{source} needs {name} of {home}"
        for source, name, home, is_exported in links(objects)
        if not is_allowed(source, home, is_exported)
    ]


def reachable(uses, start):
    found, pending = set(), [start]
    while pending:
        new = uses.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def circles(root, objects):
    """Each group of files that depend on each other, as a list of the includes and symbols that tie it.

    x.c and x.h are one file. A public header is a file of its own, so including it ties nobody to the
    sources that define what it declares; calling them does.
    """
    edges = [(source, header, f"{source} includes {header}") for source, header in includes(root)]
    edges += [(source, home, f"{source} needs {name} of {home}") for source, name, home, _ in links(objects)]
    edges = [(user.with_suffix(""), used.with_suffix(""), why) for user, used, why in edges]
    uses = defaultdict(set)
    for user, used, _ in edges:
        uses[user].add(used)
    below = {user: reachable(uses, user) for user in uses}
    groups = defaultdict(list)
    for user, used, why in edges:
        if user != used and user in below.get(used, ()):
            groups[min(file for file in below[user] if user in below.get(file, ()))].append(why)
    return sorted(map(sorted, groups.values()))


@pytest.fixture
def objects():
    """The object file of each source in the build that is being tested."""
    commands = BINARY.parent / "compile_commands.json"
    if not commands.exists():
        pytest.skip("the binary is not in its build folder")
    found = {}
    for entry in json.loads(commands.read_text()):
        source = Path(os.path.relpath(Path(entry["file"]).resolve(), ROOT))
        words = shlex.split(entry["command"])
        if folder_of(source):
            found[source] = Path(entry["directory"], words[words.index("-o") + 1])
    may_lack_objects = {PUBLIC, KERNELS, SKELETONS, "samples", "src/modules", "src/mpi", "src/python"}
    assert set(map(folder_of, found)) >= set(MAY_USE) - may_lack_objects
    return found


def test_sources_include_only_what_their_folder_may_use():
    wrong = wrong_includes(ROOT)
    assert not wrong, "\n".join(wrong)


def test_device_halves_include_nothing_of_the_host():
    assert host_headers_in_device_halves(ROOT) == []


def test_modules_need_only_symbols_that_they_may_use_and_front_ends_only_exported_ones(objects):
    wrong = wrong_symbols(objects)
    assert not wrong, "\n".join(wrong)


def test_no_files_include_or_call_each_other_in_a_circle(objects):
    if found := circles(ROOT, objects):
        pytest.fail("\n".join("\n  ".join(["A circle:", *circle]) for circle in found), pytrace=False)


def plant(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return Path.cwd()


def compiled(files):
    """The object file of each planted C source."""
    names = [name for name in files if name.endswith(".c")]
    output_of("cc", "-c", "-fvisibility=hidden", *(f"-I{place}" for place in INCLUDE_PATH), *names)
    return {Path(name): f"{Path(name).stem}.o" for name in names}


def test_an_include_against_the_table_is_found_however_it_is_spelt():
    root = plant(
        {
            "src/core/a.h": '#include <stdio.h>\n#if 0\n#  include "api/b.h"\n#endif\n',
            "src/api/b.h": '#include "core/a.h"\n',
            "src/cli/c.c": '#include <rigpipe/d.h>\n#include "../core/a.h"\n',
            "src/include/rigpipe/d.h": "#include <core/a.h>\n",
            "src/new/e.c": "",
            "kernels/f.h": '#include "skeletons/g.cuh"\n',
            "kernels/skeletons/g.cuh": '#include "kernels/f.h"\n',
        }
    )
    assert wrong_includes(root) == [
        "kernels/f.h includes kernels/skeletons/g.cuh",
        "src/cli/c.c includes src/core/a.h",
        "src/core/a.h includes src/api/b.h",
        "src/include/rigpipe/d.h includes src/core/a.h",
        "src/new/e.c is in no folder of the table",
    ]


def test_a_host_header_in_a_device_half_is_found_at_any_depth():
    root = plant(
        {
            "src/core/a.h": "",
            "kernels/engine/host.h": '#include "core/a.h"\n',
            "kernels/deep.h": '#ifndef __CUDACC__\n#include "kernels/engine/host.h"\n#endif\n',
            "kernels/fine.h": '#ifdef RP_HOST_HALF\n#include "core/a.h"\n#include <stdlib.h>\n#endif\n',
            "kernels/system.h": "#include <stdlib.h>\n",
        }
    )
    assert host_headers_in_device_halves(root) == [
        "the device half of kernels/deep.h includes src/core/a.h",
        "the device half of kernels/system.h includes stdlib.h",
    ]


def test_a_symbol_against_the_table_is_found_without_any_include():
    calling_both = "void inner(void), public(void); void {}(void) {{ inner(); public(); }}"
    files = {
        "src/api/a.c": 'void inner(void) {} __attribute__((visibility("default"))) void public(void) {}',
        "src/cli/b.c": calling_both.format("front"),
        "src/core/c.c": calling_both.format("below"),
        "src/tools/d.c": calling_both.format("above"),
    }
    plant(files)
    assert wrong_symbols(compiled(files)) == [
        "src/cli/b.c needs inner of src/api/a.c",
        "src/core/c.c needs inner of src/api/a.c",
        "src/core/c.c needs public of src/api/a.c",
    ]


def test_circles_are_found_through_includes_symbols_and_both():
    files = {
        "kernels/a.h": '#include "b.h"\n',
        "kernels/b.h": '#if 0\n#include "a.h"\n#endif\n',
        "src/core/c.c": "void d(void); void c(void) { d(); }",
        "src/core/d.c": "extern int e; void d(void) { e++; }",
        "src/core/e.c": "void c(void), leaf(void); int e; void run(void) { c(); leaf(); }",
        "src/core/leaf.c": "void leaf(void) {}",
        "src/plan/whole.h": "struct whole { int n; };\n",
        "src/plan/whole.c": "void part(void), c(void); void whole(void) { part(); c(); }",
        "src/plan/part.c": '#include "whole.h"\nvoid part(void) {}',
    }
    assert circles(plant(files), compiled(files)) == [
        ["kernels/a.h includes kernels/b.h", "kernels/b.h includes kernels/a.h"],
        [
            "src/core/c.c needs d of src/core/d.c",
            "src/core/d.c needs e of src/core/e.c",
            "src/core/e.c needs c of src/core/c.c",
        ],
        ["src/plan/part.c includes src/plan/whole.h", "src/plan/whole.c needs part of src/plan/part.c"],
    ]


def test_neither_a_files_own_header_nor_a_public_one_makes_a_circle():
    files = {
        "src/include/rigpipe/job.h": "void job(void);\n",
        "src/api/job.c": '#include <rigpipe/job.h>\n#include "step.h"\nvoid job(void) { step(); }',
        "src/api/step.h": "#include <rigpipe/job.h>\nvoid step(void);\n",
        "src/api/step.c": '#include "step.h"\nvoid step(void) {}',
    }
    assert circles(plant(files), compiled(files)) == []
