"""Follows docs/architecture.md in adding a stage and a source, and runs the result."""

import csv
import os
import re
from pathlib import Path

import pytest

from calibrations import write_text
from command import BINARY, ROOT
from manual import blocks
from products import IS_SANITIZED, call

NUMBERS = r"RP_STAGE_COUNT|RP_OP_(COUNT|move)"  # which a new stage changes
INCLUDES = ("src/include", "src", ".")


def type_in(block):
    """Into the current folder, whose files then hide the tree's. A block's first line names its file."""
    first, *lines = block.text.splitlines(keepends=True)
    path = re.search(r"/\* (\S+) \*/", first)[1]
    Path(path).parent.mkdir(exist_ok=True)
    if block.language != "diff":
        return write_text(path, block.text)
    text = (ROOT / path).read_text().splitlines(keepends=True)
    place = 0
    for line in lines:
        if line.startswith("+"):
            text.insert(place, line[1:])
        else:
            place = 1 + [old.split() for old in text].index(line.split())
    return write_text(path, "".join(text))


def build(typed):
    """Compiles only what the walks bear on, for the plain CPU tier, and takes the rest from the build."""
    stages = sorted({path.name for folder in (Path(), ROOT) for path in folder.glob("kernels/*.h")})
    write_text("all_stages.h", "".join(f'#include "kernels/{name}"\n' for name in stages))
    numbered = [path for path in ROOT.glob("src/**/*.c") if re.search(NUMBERS, path.read_text())]
    sources = [*typed, *numbered, ROOT / "src/cpu/rows_plain.c", *ROOT.glob("src/cli/*.c")]
    flags = [
        "-D_GNU_SOURCE",
        '-DRP_VERSION=""',
        "-Wall",
        "-Werror",
        "-I.",
        *(f"-I{ROOT / p}" for p in INCLUDES),
    ]
    ours = ["-Wl,--start-group", *BINARY.parent.glob("librp_*.a"), "-Wl,--end-group"]
    call("cc", "-o", "rigpipe", *flags, *sources, *ours, *re.findall(r"=> (/\S+)", call("ldd", BINARY)))


def test_the_new_stage_and_the_new_source_run():
    if IS_SANITIZED or not (BINARY.parent / "librp_plan.a").exists():
        pytest.skip("this needs the libraries of a build without sanitizers")
    walks = [block for block in blocks(ROOT / "docs/architecture.md") if block.heading.startswith("Adding")]
    typed = [str(type_in(block)) for block in walks if block.language]
    build([path for path in typed if path.endswith(".c")])
    env = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "RIGPIPE_CPU": "plain"}
    commands = [f"{block.text.strip()} --backend cpu" for block in walks if not block.language]
    capped, ramps = (csv.DictReader(call("sh", "-c", line, env=env).splitlines()) for line in commands)
    assert [row["max"] for row in capped] == ["1000", "2000"]
    assert [(row["min"], row["max"]) for row in ramps] == [("0", "63"), ("1", "64"), ("2", "65")]
