"""--resume ends with what an unbroken run would have written."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from command import ROOT, finish, in_shell, refused, run, start_run
from images import files_under, ramp, write_bytes, write_image
from resumable import (
    AVERAGE,
    STATE,
    assert_as_unbroken,
    contents,
    identities,
    images_in,
    job,
    traced,
    wait_until,
    write_frame,
    write_recording,
)


def interrupt(*arguments, images, how=signal.SIGKILL, backend="cpu"):
    """Paced, so that the signal finds it at work."""
    process = start_run(*arguments, "--fps", 40, backend=backend)
    try:
        wait_until(lambda: images_in("out") >= images, process)
    finally:
        process.send_signal(how)
    return finish(process, status=1 if how == signal.SIGINT else -how)


@pytest.mark.parametrize("first", [("--resume",), ()], ids=["asked", "plain"])
def test_a_run_killed_twice_ends_as_an_unbroken_one(first, backend):
    write_recording(80, absent=(5, 6, 7, 8, 12, 13))
    pipeline = f"gain 30 | {AVERAGE}"
    interrupt(*job(pipeline), *first, images=12, backend=backend)
    interrupt(*job(pipeline), "--resume", images=24, backend=backend)
    result = run(*job(pipeline), "--resume", "--threads", 3, "--no-fuse", backend=backend)
    assert 5 < result.report["sets_resumed"] < 80
    assert result.report["samples_clipped"] > 0
    assert_as_unbroken(result, pipeline, "--threads", 3, "--no-fuse", backend=backend)


@pytest.mark.parametrize("call", ["write", "rename,renameat,renameat2", "mkdir,mkdirat", "flock"])
def test_a_kill_at_each_step_of_the_writing(call):
    write_recording(4)
    run(*job(out="unbroken"))
    for step in range(1, 100):
        killer = ("-e", f"inject={call}:signal=KILL:when={step}")
        first = traced(*job(), "--resume", "--threads", 1, calls=killer, status=None)
        run(*job(), "--resume")
        assert contents("out") == contents("unbroken"), f"after call {step}"
        shutil.rmtree("out")
        if first.status == 0:
            break
    assert 1 < step < 99


def test_a_state_cut_off_anywhere_is_continued():
    write_recording(5)
    run(*job(), "--resume")
    whole, expected = STATE.read_bytes(), contents("out")
    resumed = set()
    for length in (0, *range(whole.index(b"\n") + 1, len(whole), 53)):
        STATE.write_bytes(whole[:length])
        resumed.add(run(*job(), "--resume").report["sets_resumed"])
        assert contents("out") == expected
    assert resumed >= set(range(5))
    assert run(*job(), "--resume").report["sets_resumed"] == 5


@pytest.mark.parametrize(
    "stages",
    [
        "average 3",
        "average 2 | normalize shared=1 | average 4 value@left=2",
        "average 3 | combine mean | average 2",
        "background 0.25",
    ],
)
def test_deleted_outputs_get_their_warm_up_past_absent_and_damaged_frames(stages, backend):
    write_recording(absent=(9, 10, 13), damaged=(11,))
    write_frame("left", 18, side=8)
    pipeline = f"{stages} | stats {{out}}/stats.csv"
    run(*job(pipeline), "--resume", status=1, backend=backend)
    for path in (*Path("out").glob("*/014.png"), *Path("out").glob("*/020.png"), Path("out/stats.csv")):
        path.unlink()
    result = run(*job(pipeline), "--resume", status=1, backend=backend)
    assert result.stderr.count("right/011.png") == 1
    assert_as_unbroken(result, pipeline, backend=backend)


def test_only_what_is_missing_is_written():
    write_recording()
    run(*job(), "--resume")
    Path("out/left/007.png").unlink()
    os.truncate("out/right/015.png", 0)
    before = identities("out")
    result = run(*job(), "--resume")
    assert {name for name, inode in identities("out").items() if inode != before.get(name)} <= {
        f"{camera}/{key}.png" for camera in ("left", "right") for key in ("007", "015")
    }
    result.assert_counts(sets_resumed=22, launches=6 * result.report["passes"])
    assert_as_unbroken(result)


def test_mended_changed_and_added_frames_are_followed():
    write_recording(damaged=(4,))
    run(*job(), "--resume", status=1)
    write_frame("right", 4)
    write_frame("left", 12, seed=1)
    write_frame("left", 24)
    result = run(*job(), "--resume")
    result.assert_counts(sets_resumed=18)
    assert_as_unbroken(result)


def test_integrate_is_done_again_as_a_whole():
    write_recording(60)
    pipeline = "save {out}/{cam}/{frame}.png | integrate mean | stats {out}/stats.csv"
    interrupt(*job(pipeline), images=6, how=signal.SIGINT)
    assert_as_unbroken(run(*job(pipeline), "--resume"), pipeline)


@pytest.mark.parametrize("first", [("--resume",), ()], ids=["asked", "plain"])
def test_after_ctrl_c(first):
    write_recording(60)
    interrupt(*job(), *first, images=6, how=signal.SIGINT).assert_mentions("--resume")
    assert_as_unbroken(run(*job(), "--resume"))


def test_after_a_full_disk():
    write_recording()
    write_frame("left", 10, side=256)
    run(*job(), "--resume", wrapper=in_shell("ulimit -f 32"), status=1).assert_mentions("out/left/010.png")
    assert_as_unbroken(run(*job(), "--resume"))


def test_a_state_that_cannot_grow_stops_only_a_run_that_asked_for_it():
    write_recording(80)
    limited = in_shell("ulimit -f 2")
    run(*job("gain 2", "unbroken"), wrapper=limited)
    run(*job("gain 2"), "--resume", wrapper=limited, status=1).assert_mentions(STATE, "space")
    assert_as_unbroken(run(*job("gain 2"), "--resume"), "gain 2")


def test_outputs_without_a_state_are_compared_and_never_replaced():
    write_recording()
    run(*job(), "--frames", 12)
    assert not STATE.exists()
    Path("out/left/000.png").unlink()
    refused(*job(f"gain 2 | {AVERAGE}"), "--resume", mentions=["out/right/000.png", "--overwrite"])
    before = identities("out")
    result = run(*job(), "--resume")
    assert before.items() <= identities("out").items()
    assert_as_unbroken(result)

    STATE.unlink()
    write_bytes("out/left/020.png", b"mine")
    for _ in range(2):
        run(*job(), "--resume", status=1).assert_mentions("out/left/020.png", "--overwrite")
        assert Path("out/left/020.png").read_bytes() == b"mine"
    assert_as_unbroken(run(*job(), "--resume", "--overwrite"))


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        (("--bits", "right=10"), ["--bits", "right", "4095", "1023"]),
        (("--depth", 8), ["--depth", 8]),
        (("--format", "tif"), ["--format"]),
        (("--compression", "best"), ["--compression", "best"]),
        (("--shift", 1), ["--shift", "left"]),
        (("--bayer", "rggb"), ["--bayer", "rggb"]),
        (("--match", "order"), ["--match", "order"]),
    ],
)
def test_changed_options_are_refused_by_name(change, mentions):
    write_recording(3)
    run(*job(), "--bits", 12, "--resume")
    refused(*job(), "--bits", 12, *change, "--resume", mentions=mentions)


@pytest.mark.parametrize("first", [("--resume",), ()], ids=["asked", "plain"])
def test_changed_stages_maps_and_inputs_are_refused(first):
    write_recording(60)
    for camera in ("left", "right"):
        write_image(f"cal/{camera}.tif", np.full((16, 16), 7, np.uint16))
    write_bytes("shift.txt", b"1 0 1\n0 1 0\n0 0 1\n")
    pipeline = "dark cal/{cam}.tif | warp shift.txt | gain 2"
    interrupt(*job(pipeline), *first, images=12)
    refused(*job(pipeline + ".5"), "--resume", mentions=["pipeline", "gain 2'", "gain 2.5"])
    refused("left=in/left", *job(pipeline)[1:], "--resume", mentions=["cameras", "left, right"])
    shutil.copytree("in", "other", copy_function=shutil.copy)
    refused("other", *job(pipeline)[1:], "--resume", mentions=["another input"])
    shutil.move("in", "moved")
    run("moved", *job(pipeline.replace(" | ", " # spacing\n  "))[1:], "--resume", "--frames", 30)
    write_image("cal/right.tif", np.full((16, 16), 8, np.uint16))
    write_bytes("shift.txt", b"1 0 2\n0 1 0\n0 0 1\n")
    result = refused("moved", *job(pipeline)[1:], "--resume", mentions=["cal/right.tif", "shift.txt"])
    result.assert_mentions("cal/right.tif has changed")
    assert "cal/left.tif" not in result.stderr


@pytest.mark.parametrize("rest", ["", "| stats -"])
def test_overwrite_starts_afresh_and_voids_the_state(rest):
    write_recording(3)
    run(*job("gain 1"), "--format", "raw", "--resume")
    run(*job(f"gain 2 {rest}"), "--format", "raw", "--overwrite")
    refused(*job("gain 1"), "--format", "raw", "--resume", mentions=["out/", "000.raw"])


def test_a_second_run_at_once_is_refused():
    write_recording(40)
    first = start_run(*job(), "--resume", "--fps", 0.1)
    try:
        wait_until(lambda: images_in("out") == 2, first)
        run(*job(), "--resume", status=2).assert_mentions("another run", "out/left")
        run("third=in/left", "-o", "out")
    finally:
        first.kill()
    finish(first, status=-signal.SIGKILL)
    shutil.rmtree("out/third")
    assert_as_unbroken(run(*job(), "--resume"))


@pytest.mark.parametrize(
    "outputs",
    [("-o", "out/{cam}_{frame}.tif"), ("-p", "save out/{cam}/{name}.png"), ("-p", "stats out/s.csv")],
)
def test_patterns_and_lists_have_a_state_too(outputs):
    write_recording(4)
    run("in", *outputs, "--resume", "--frames", 3)
    run("in", *outputs, "--resume").assert_counts(sets=4, sets_resumed=3)
    assert len(list(Path("out").glob(".rigpipe-state-*"))) == 1


def test_what_cannot_be_resumed_is_refused():
    write_recording(2)
    refused("in", "-o", "-", "--resume", mentions=["--resume", "standard output"])
    refused(*job("stats -"), "--resume", mentions=["--resume", "standard output"])
    refused("in", "--resume", mentions=["--resume", "-o"])
    refused("synthetic:1", "--fps", 30, "-o", "out", "--resume", mentions=["--resume", "live", "--record"])
    run(*job())
    refused(*job(), mentions=["--resume", "--overwrite"])


def test_a_newer_or_damaged_state_is_refused():
    write_recording(4)
    run(*job(), "--resume")
    whole = STATE.read_bytes()
    STATE.write_bytes(whole.replace(b"state 2\n", b"state 3\n"))
    refused(*job(), "--resume", mentions=[STATE, "version 3", "newer"])
    for place in range(0, len(whole), 41):
        STATE.write_bytes(whole[:place] + bytes([whole[place] ^ 0x20]) + whole[place + 1 :])
        refused(*job(), "--resume", mentions=[STATE, "damaged"])


def test_a_version_1_state_is_continued():
    """The fixture is from this job with --frames 3 --resume. It must never be written anew."""
    write_bytes("shift.txt", b"1 0 1\n0 1 0\n0 0 1\n")

    def arguments(out):
        return (
            "synthetic:2",
            "--size",
            "8x4",
            *job(f"warp shift.txt | {AVERAGE}", out)[1:],
            "--format",
            "raw",
        )

    run(*arguments("unbroken"), "--frames", 6)
    run(*arguments("out"), "--frames", 3)
    Path("out/stats.csv").unlink()
    shutil.copy(ROOT / "tests/cli/fixtures/state-version-1", STATE)
    run(*arguments("out"), "--frames", 1, "--resume").assert_counts(sets_resumed=1)
    run(*arguments("out"), "--frames", 6, "--resume").assert_counts(sets=6, sets_resumed=3, frames_written=12)
    assert contents("out") == contents("unbroken")
    assert not any(name.startswith(".") for name in files_under("unbroken"))


def test_large_files_of_each_format_compare_equal_at_any_thread_count():
    """Codecs divide a large frame among threads, and outputs without a state are judged by their bytes."""
    write_frame("left", 0, side=1200)
    for extension in ("png", "tif", "jpg", "fits", "npy"):
        output = ("in", "-o", f"out/0.{extension}")
        run(*output, "--threads", 1)
        run(*output, "--threads", 7, "--resume").assert_mentions("compared")


@pytest.mark.parametrize("name", ["out/0.png", "out/0.tif"])
def test_an_image_is_compared_by_its_samples_and_tags(name):
    def write_input(time):
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: time}
        write_image("in/0.png", ramp(300, 200), exif=exif)

    write_input("2020:01:31 10:00:00")
    run("in", "-o", name, "--compression", "best")
    run("in", "-o", f"fast/{name}", "--compression", "fast")
    before = Path(name).read_bytes()
    assert before != Path("fast", name).read_bytes()
    output = ("in", "-o", name, "--compression", "fast", "--resume")
    refused(*output, "-p", "flip h", mentions=["other content"])
    refused(*output, "--bayer", "rggb", mentions=["other content"])
    write_input("2020:01:31 10:00:01")
    refused(*output, mentions=["other content"])
    write_input("2020:01:31 10:00:00")
    run(*output).assert_mentions("compared")
    assert Path(name).read_bytes() == before


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("value", "stage", "sets_run"),
    [
        ("launch->set", "kernel k.cu", 8),
        ("x + y + blockIdx.z == 0 ? ++seen : 0", "kernel k.cu", 8),
        ("7", "kernel k.cu stateless=1", 1),
    ],
)
def test_a_kernel_gets_all_earlier_sets_unless_it_is_stateless(value, stage, sets_run):
    write_recording(10)
    code = f"""
__device__ __align__(16) int seen;
__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const rp_frame_info &info = launch->info[blockIdx.z];
    if (rp_has_pixel(info, x, y))
        rp_row(out[blockIdx.z], info, y)[x] = {value};
}}"""
    write_bytes("k.cu", code.encode())
    run(*job(stage), "--resume", backend="cuda")
    Path("out/left/007.png").unlink()
    result = run(*job(stage), "--resume", backend="cuda")
    result.assert_counts(sets_resumed=9, launches=sets_run * result.report["passes"])
    assert_as_unbroken(result, stage, backend="cuda")


@pytest.mark.gpu
def test_a_changed_header_of_a_kernel_is_refused():
    write_recording(2)
    write_bytes("cuda/level.h", b"enum { LEVEL = 1 };")
    code = b"""#include "level.h"
__global__ void rp_kernel(unsigned short **, unsigned short **out, const rp_launch *) { **out = LEVEL; }"""
    write_bytes("cuda/k.cu", code)
    run(*job("kernel cuda/k.cu"), "--resume", backend="cuda")
    write_bytes("cuda/level.h", b"enum { LEVEL = 2 };")
    refused(*job("kernel cuda/k.cu"), "--resume", backend="cuda", mentions=["cuda/level.h"])


@pytest.mark.gpu
def test_the_other_back_end_finishes_the_job():
    write_recording()
    run(*job(), "--resume", "--frames", 10, backend="cuda")
    assert_as_unbroken(run(*job(), "--resume"))
