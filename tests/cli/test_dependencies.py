"""Dependencies run one way, as in the table of docs/architecture.md."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from command import BINARY, ROOT

PUBLIC, CORE, FORMATS, KERNELS, PLAN = "src/include", "src/core", "src/formats", "kernels", "src/plan"
BELOW_RUN = {CORE, FORMATS, KERNELS, PLAN, "src/cuda", "src/cpu", "capture", "src/preview"}
# What each folder may use, besides itself and the public headers.
MAY_USE = {
    PUBLIC: set(),
    CORE: set(),
    FORMATS: {CORE},
    KERNELS: {CORE, FORMATS},
    PLAN: {CORE, FORMATS, KERNELS},
    "src/cuda": {CORE, KERNELS, PLAN},
    "src/cpu": {CORE, KERNELS, PLAN},
    "capture": {CORE, FORMATS},
    "src/preview": {CORE, FORMATS},
    "src/run": BELOW_RUN,
    "src/tools": BELOW_RUN | {"src/run"},
    "src/cli": set(),
    "src/mpi": {"src/cli"},
    "src/python": set(),
    "samples": set(),
}
FRONT_ENDS = {"src/cli", "src/mpi", "src/python"}
INCLUDE_PATH = (PUBLIC, "src", ".")


def folder_of(path):
    """The row of the table that a path below the root belongs to, if any."""
    return next((folder for folder in MAY_USE if path.is_relative_to(folder)), None)


def may_use(user, used):
    return folder_of(used) in MAY_USE.get(folder_of(user), set()) | {folder_of(user), PUBLIC}


def sources(root, *folders):
    found = (path for folder in folders for path in (root / folder).rglob("*"))
    return sorted(path.relative_to(root) for path in found if path.suffix in (".c", ".h", ".cu", ".cuh"))


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wrong_includes(root):
    """Reads the text, so it also sees what this build's conditions leave out."""
    wrong = []
    for source in sources(root, "src", KERNELS, "capture", "samples"):
        if not folder_of(source):
            wrong.append(f"{source} is in no folder of the table")
        for mark, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', (root / source).read_text(), re.M):
            places = (source.parent, *INCLUDE_PATH) if mark == '"' else INCLUDE_PATH
            candidates = (Path(os.path.normpath(Path(place, name))) for place in places)
            header = next((path for path in candidates if (root / path).is_file()), None)
            if header and not may_use(source, header):
                wrong.append(f"{source} includes {header}")
    return wrong


def host_headers_in_device_halves(root):
    """Asks the preprocessor, as NVRTC and as the CPU back end. Only the latter has the system's headers."""
    wrong = set()
    stages = [path for path in sources(root, KERNELS) if path.parent.name != "engine"]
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
                if folder_of(header) not in (KERNELS, PUBLIC) and (is_ours or on_gpu):
                    wrong.add(f"the device half of {source} includes {header}")
    return sorted(wrong)


def wrong_symbols(objects):
    """`objects` has each source's object file. This also sees what a source declares for itself."""
    needs, homes, exported = [], {}, set()
    for source, compiled in objects.items():
        table = output_of("readelf", "--symbols", "--wide", compiled)
        for visibility, section, name in re.findall(r" GLOBAL +(\w+) .*?(\w+) (\S+)$", table, re.M):
            if section == "UND":
                needs.append((source, name))
            else:
                homes[name] = source
                if visibility == "DEFAULT":
                    exported.add(name)

    def is_allowed(source, name):
        calls_the_library = folder_of(source) in FRONT_ENDS and folder_of(homes[name]) not in FRONT_ENDS
        return name in exported if calls_the_library else may_use(source, homes[name])

    return [
        f"{source} needs {name} of {homes[name]}"
        for source, name in sorted(needs)
        if name in homes and not is_allowed(source, name)
    ]


def test_sources_include_only_what_their_folder_may_use():
    assert wrong_includes(ROOT) == []


def test_device_halves_include_nothing_of_the_host():
    assert host_headers_in_device_halves(ROOT) == []


def test_modules_need_only_symbols_that_they_may_use_and_front_ends_only_exported_ones():
    commands = BINARY.parent / "compile_commands.json"
    if not commands.exists():
        pytest.skip("the binary is not in its build folder")
    objects = {}
    for entry in json.loads(commands.read_text()):
        source, words = (
            Path(os.path.relpath(Path(entry["file"]).resolve(), ROOT)),
            shlex.split(entry["command"]),
        )
        if folder_of(source):
            objects[source] = Path(entry["directory"], words[words.index("-o") + 1])
    assert set(map(folder_of, objects)) >= set(MAY_USE) - {
        PUBLIC,
        KERNELS,
        "samples",
        "src/mpi",
        "src/python",
    }
    assert wrong_symbols(objects) == []


def plant(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return Path.cwd()


def test_an_include_against_the_table_is_found_however_it_is_spelt():
    root = plant(
        {
            "src/core/a.h": '#include <stdio.h>\n#if 0\n#  include "run/b.h"\n#endif\n',
            "src/run/b.h": '#include "core/a.h"\n',
            "src/cli/c.c": '#include <rigpipe/d.h>\n#include "../core/a.h"\n',
            "src/include/rigpipe/d.h": "#include <core/a.h>\n",
            "src/new/e.c": "",
        }
    )
    assert wrong_includes(root) == [
        "src/cli/c.c includes src/core/a.h",
        "src/core/a.h includes src/run/b.h",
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
        "src/run/a.c": 'void inner(void) {} __attribute__((visibility("default"))) void public(void) {}',
        "src/cli/b.c": calling_both.format("front"),
        "src/core/c.c": calling_both.format("below"),
        "src/tools/d.c": calling_both.format("above"),
    }
    plant(files)
    output_of("cc", "-c", "-fvisibility=hidden", *files)
    assert wrong_symbols({Path(name): f"{Path(name).stem}.o" for name in files}) == [
        "src/cli/b.c needs inner of src/run/a.c",
        "src/core/c.c needs inner of src/run/a.c",
        "src/core/c.c needs public of src/run/a.c",
    ]
