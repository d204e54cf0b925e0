"""Follows docs/extending.md in adding a stage, a source and a sink, and runs the result."""

import csv
import os
import re
from pathlib import Path

import pytest

from calibrations import write_text
from command import BINARY, ROOT
from manual import blocks
from products import IS_SANITIZED, call

NUMBERS = r"RP_STAGE_COUNT|RP_OP_[a-zC]|RP_SINK_KINDS"  # which a new stage or sink changes
INCLUDES = ("src/include", "src", ".")


# No stage of ours reads a list, so this one stands in: the number of spots, and their area.
TALLY = """/* kernels/tally.h */
#pragma once
#include "kernels/engine/frame_kernel.h"
typedef struct rp_tally_values { int unused; } rp_tally_values;
typedef rp_tally_values rp_tally_report_values;
RP_MATHS void rp_tally_report(const rp_tally_values *values, const rp_frame_tile *at) {
    const rp_list *spots = rp_input_list(at, at->camera);
    long long *row = (long long *)rp_report_list(at, 1, 1, 2 * sizeof *row), area = 0;
    for (unsigned i = 0; i < spots->found; i++)
        area += ((const rp_spot *)(spots + 1))[i].area;
    row[0] = spots->found, row[1] = area;
}
#ifdef RP_HOST_HALF
static int set_up_tally(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->operation = RP_OP_tally_report;
    phase->tiles = phase->list_capacity = 1;
    return RP_OK;
}
static const rp_stage rp_tally_stage = {
    .options = {{"value", "FILE.csv", ""}}, .reads_list = "spots", .effect = RP_ONLY_READS,
    .lists = {{"tally", "value", "spots:i64,area:i64"}}, .set_up = set_up_tally};
#endif
"""
TALLY_LISTED = """ /* kernels/registry.h */
 STAGE(spots, PARTS) \\
+STAGE(tally, PARTS) \\
 KERNEL(spots_report, "spots") \\
+KERNEL(tally_report, "tally") \\
"""


def type_in(language, typed):
    """Into the current folder, whose files then hide the tree's. The first line names the file."""
    first, *lines = typed.splitlines(keepends=True)
    path = Path(re.search(r"/\* (\S+) \*/", first)[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    if language != "diff":
        return write_text(path, typed)
    text = (path if path.exists() else ROOT / path).read_text().splitlines(keepends=True)
    place = 0
    for line in lines:
        if line.startswith("+"):
            text.insert(place, line[1:])
        else:
            place = 1 + [old.split() for old in text].index(line.split())
    return write_text(path, "".join(text))


def build(typed):
    """Compiles only what the walks bear on, for the plain CPU tier, and takes the rest from the build."""
    new_stages = "".join(f'#include "{path}"\n' for path in Path("kernels").glob("*.h"))
    write_text("all_stages.h", (BINARY.parent / "generated/all_stages.h").read_text() + new_stages)
    numbered = [path for path in ROOT.glob("src/**/*.c") if re.search(NUMBERS, path.read_text())]
    sources = [*typed, *numbered, ROOT / "src/cpu/rows_plain.c", *ROOT.glob("src/cli/*.c")]
    flags = [
        "-D_GNU_SOURCE",
        '-DRP_VERSION=""',
        "-Wall",
        "-Werror",
        "-I.",
        "-Isrc",
        *(f"-I{ROOT / p}" for p in INCLUDES),
    ]
    ours = ["-Wl,--start-group", *BINARY.parent.glob("librp_*.a"), "-Wl,--end-group"]
    call("cc", "-o", "rigpipe", *flags, *sources, *ours, *re.findall(r"=> (/\S+)", call("ldd", BINARY)))


def test_the_new_stage_source_and_sink_run():
    if IS_SANITIZED or not (BINARY.parent / "librp_plan.a").exists():
        pytest.skip("this needs the libraries of a build without sanitizers")
    walks = [block for block in blocks(ROOT / "docs/extending.md") if block.heading.startswith("Adding")]
    code = [(block.language, block.text) for block in walks if block.language]
    typed = [str(type_in(*block)) for block in (*code, ("c", TALLY), ("diff", TALLY_LISTED))]
    build([path for path in typed if path.endswith(".c")])

    def run(line, status=0):
        env = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "RIGPIPE_CPU": "plain"}
        return call("sh", "-c", f"{line} --backend cpu", env=env, status=status)

    def rows(line):
        return csv.DictReader(run(line).splitlines())

    capped, ramps, means = (block.text.strip() for block in walks if not block.language)
    assert [row["max"] for row in rows(capped)] == ["1000", "2000"]
    assert [(row["min"], row["max"]) for row in rows(ramps)] == [("0", "63"), ("1", "64"), ("2", "65")]
    run(f"{means} -p 'gain 2' --resume")
    Path("means/cam0-1.txt").unlink()
    run(f"{means} -p 'gain 2' --resume")
    assert [Path(f"means/cam0-{number}.txt").read_text() for number in range(3)] == ["63\n", "65\n", "67\n"]

    counted = rows("rigpipe run ramp: -p 'spots threshold=62 | gain 0 | tally -'")
    assert [(row["spots"], row["area"]) for row in counted] == [("1", "48"), ("1", "96"), ("1", "144")]
    assert "needs spots before it" in run("2>&1 rigpipe run ramp: -p 'tally -'", status=2)
