"""The manual's links hold, and its commands and code work as they stand there.

The blocks under one heading share a folder. A block that no rule covers fails: add a rule here or in
shell_blocks.py, and any new input to manual_inputs.py.
"""

import itertools
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from calibrations import write_text
from command import BINARY, ROOT, rigpipe, run
from images import read_image
from installation import DOCUMENTS
from manual import Block, blocks, broken_links, links, pages, prose
from manual_inputs import make_inputs
from products import call, library_folder, need, python
from shell_blocks import check_script, check_usage, commands, rule_for, script_for
from test_mpi import ENVIRONMENT as MPI_ENVIRONMENT

# test_stage_page.py and test_walks.py test the two pages left out.
WRITTEN_PAGES = [
    page for page in pages() if page.name not in ("stages.md", "architecture.md", "extending.md")
]


def test_links_and_anchors_hold():
    assert broken_links(ROOT) == []
    assert {target for target, _ in links(ROOT / "README.md")} >= set(pages()[1:])
    places = {target.relative_to(ROOT).parts[0] for page in pages() for target, _ in links(page)}
    assert places <= {*DOCUMENTS, "docs", "samples"}, "only these are installed with the manual"


def test_broken_links_are_found():
    write_text("README.md", "# A `b`\n\n[1](#a-b) [2](#c) [3](docs/d.md#e) [4](docs/f.md) `x[5](y)`\n")
    write_text("docs/d.md", "# D\n\n    # E\n")
    assert broken_links(Path()) == ["README.md: README.md#c", "README.md: d.md#e", "README.md: f.md#"]


def spans(pattern):
    """The inline code spans that match `pattern`."""
    found = {span for page in pages() for span in re.findall(r"`([^`]+)`", prose(page))}
    return sorted(span.replace("\\|", "|") for span in found if re.match(pattern, span))


def test_files_within_sentences():
    paths = spans(r"(src|kernels|capture|tests|samples|docs|packaging|cmake)/[a-z\d_./*-]*$")
    assert len(paths) > 20
    assert [path for path in paths if not list(ROOT.glob(path))] == []
    for command in spans(r"(tests|samples)/\S+\.(sh|py) "):
        check_script(command)


def test_commands_within_sentences():
    ours = spans(r"rigpipe [a-z]+\b")
    assert len(ours) > 5
    for span in ours:
        check_usage(span)
        if re.match(r"rigpipe run synthetic:", span):
            call("bash", "-c", script_for(span, "cpu"), env=path_to(BINARY.parent))


def test_the_demo_makes_the_picture_of_the_readme():
    """After a change to the sample rig, copy build/demo/before-after.jpg to docs/."""
    make_inputs("samples")
    call("samples/demo.sh")
    made, shown = (read_image(Path(folder, "before-after.jpg")) for folder in ("build/demo", ROOT / "docs"))
    assert np.abs(made.astype(int) - shown).mean() < 0.5
    pictures = re.findall(r'src="(.*?)"', Path("build/demo/index.html").read_text())
    assert len(pictures) == 16
    assert all(Path("build/demo", picture).exists() for picture in pictures)


def path_to(folder):
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def run_shell(block, backend, request):
    script = script_for(block.text, backend)
    need(*re.findall(r"\b(mpirun|ffmpeg)\b", script))
    # Without nvcc, which is slow; test_installing.py builds that sample.
    env = {"HOME": os.getcwd(), "SLURM_ARRAY_TASK_ID": "15", "CUDACXX": "/bin/false"}
    if "mpirun" in script:
        need(BINARY.with_name("rigpipe-mpi"))
        env |= MPI_ENVIRONMENT
    if "cmake" in script:
        shutil.copytree(request.getfixturevalue("prefix"), "prefix", symlinks=True, dirs_exist_ok=True)
    call("bash", "-euxo", "pipefail", "-c", script, env=env | path_to(BINARY.parent))


def run_python(block, backend, _):
    if backend == "cuda":
        pytest.importorskip("torch")
    opening = f"""
import numpy, rigpipe, sys, warnings
import {"torch" if backend == "cuda" else "numpy as torch"}  # both have from_dlpack
sys.modules["torch"] = torch
warnings.simplefilter("error", rigpipe.RigpipeWarning)
image = numpy.arange(600, 1800, dtype="uint16").reshape(30, 40)
"""
    python("-c", opening + block.text, env={"CUDA_VISIBLE_DEVICES": "-1"} if backend == "cpu" else {})


def run_c(block, _, request):
    prefix = Path(request.getfixturevalue("prefix"))
    libraries = library_folder(prefix)
    opening = "#include <rigpipe/rigpipe.h>\n#include <stdio.h>\n"
    whole = block.text if "main(" in block.text else f"{opening}int main(void) {{\n{block.text}}}\n"
    flags = ["-Wall", "-Werror", f"-I{prefix}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    call("cc", write_text("block.c", whole), *flags, "-lrigpipe")
    assert call("sh", "-c", "./a.out 2>&1 >/dev/null") == ""


def save_kernel(block, backend, _):
    """On a GPU the next block runs it. Elsewhere it is compiled, with stand-ins for what `columns=` makes."""
    write_text("hot.cu", block.text)
    if backend == "cpu" and shutil.which("nvcc"):
        opening = "#include <rigpipe/kernel.cuh>\nstruct rp_record { int x, y; };\n"
        opening += "__device__ bool rp_append(const rp_launch *, int, const rp_record &) { return true; }\n"
        call("nvcc", "--ptx", f"-I{ROOT}/src/include", write_text("whole.cu", opening + block.text))


def run_pipelines(block, backend, _):
    for pipeline in block.text.splitlines():
        run("shots", "--bayer", "rggb", "-p", pipeline, backend=backend)


def use_as(*arguments):
    def use(block, backend, _):
        write_text("block.txt", block.text)
        assert run(*arguments, backend=backend).report["frames_read"]

    return use


def compare_recording(block, *_):
    def shape(value):
        if isinstance(value, dict):
            return {key: shape(inner) for key, inner in value.items()}
        return shape(value[0]) if isinstance(value, list) else type(value)

    run("synthetic:1", "--bayer", "rggb", "--fps", 30, "--frames", 1, "--record", "real")
    real, shown = (text.splitlines() for text in (Path("real/recording.jsonl").read_text(), block.text))
    assert [shape(json.loads(line)) for line in shown] == [shape(json.loads(line)) for line in real]


def compare_refusal(block, *_):
    expression = block.text.splitlines()[1].strip()
    assert block.text in rigpipe("run", "shots", "-p", f'expr "{expression}"', status=2).stderr


def compare_messages(block, *_):
    """Apart from the numbers."""
    printed = run("shots", "-p", "gain 2", "-o", "out").stderr
    assert re.sub(r"\d+", "0", block.text) in re.sub(r"\d+", "0", printed)


BY_LANGUAGE = {"python": run_python, "c": run_c, "cuda": save_kernel}
BY_START = {
    r"[^\n]*──>": lambda *_: None,  # a diagram
    r"K: ": use_as("synthetic:1", "--size", "640x480", "--frames", 1, "-p", "undistort block.txt"),
    r"x,y": use_as("synthetic:1", "--size", "1280x2048", "--frames", 1, "-p", "defects block.txt"),
    r"inputs: ": use_as("--config", "block.txt"),
    r'\{"format":"rigpipe recording"': compare_recording,
    r"unknown name ": compare_refusal,
    r"rigpipe: ": compare_messages,
}


def way_to_try(block):
    if block.language in BY_LANGUAGE:
        return BY_LANGUAGE[block.language]
    for start, way in BY_START.items():
        if re.match(start, block.text):
            return way
    if re.match(r"[a-z]+\s", block.text) and not rigpipe("stages", block.text.split()[0], status=None).status:
        return run_pipelines
    assert rule_for(next(commands(block.text))), f"no rule covers this block of {block.page}:\n{block.text}"
    return run_shell


def sections():
    for page in WRITTEN_PAGES:
        for heading, members in itertools.groupby(blocks(page), lambda block: block.heading):
            group, name = list(members), f"{page.stem}: {heading}"
            yield pytest.param(group, "cpu", id=name)
            if any(re.search(r"--backend cuda|\.cu\b|torch\.", block.text) for block in group):
                yield pytest.param(group, "cuda", id=f"{name}, on a GPU", marks=pytest.mark.gpu)


@pytest.mark.parametrize(("section", "back_end"), list(sections()))
def test_blocks(section, back_end, request):
    make_inputs("\n".join(block.text for block in section))
    for block in section:
        way_to_try(block)(block, back_end, request)


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("", "frobnicate shots\n", "no rule covers"),
        ("", "rigpipe devices\nrm -r shots\n", "no rule in"),
        ("", "rigpipe run shots --bayr rggb\n", "unknown option"),
        ("", "rigpipe run /dev/video0 -p 'gama srgb' -o - |\n  cat\n", "unknown stage"),
        ("", "rigpipe run shots -p 'kernel none.cu'\n", "only on a GPU"),
        ("", "rigpipe align INPUT --model rigid\n", "cannot be rigid"),
        ("", "python3 tests/bench/files.py --sets 2 --nothing\n", "--nothing"),
        ("", "blur 2 onyl=boat\n", "onyl"),
        ("python", "rigpipe.opne('shots')\n", "opne"),
    ],
)
def test_wrong_blocks_fail(language, text, complaint, request):
    with pytest.raises(AssertionError, match=complaint):
        test_blocks([Block("page.md", "Heading", language, text)], "cpu", request)
