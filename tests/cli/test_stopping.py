"""Runs that are interrupted, or cannot write."""

import signal
from pathlib import Path

import numpy as np
import pytest

from command import finish, in_shell, run, start_run, wait_for_files
from images import files_under, read_folder, write_bytes, write_image
from rigs import write_shots

LONG_JOB = ("synthetic:2", "--size", "256x256", "--frames", 20000)


def test_ctrl_c_finishes_the_sets_in_flight(backend):
    """The pipe holds less than a set, so the run is sure to be under way when the signal comes."""
    frames = write_shots(keys=range(100), width=256, height=128)
    whole = b"".join(
        frames[f"{camera}/{key}"].tobytes() for key in range(100) for camera in ("left", "right")
    )
    process = start_run("in", "-p", "gain 1", "-o", "-", "--threads", 2, backend=backend, bufsize=0)
    first = process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    result = finish(process, status=1)
    sets = result.report["sets"]
    assert 0 < sets < 100
    assert first + result.stdout == whole[: len(whole) // 100 * sets]
    result.assert_counts(frames_written=2 * sets, frames_failed=0)


def test_ctrl_c_leaves_whole_sets_of_whole_files():
    process = start_run(*LONG_JOB, "-o", "out")
    try:
        wait_for_files("out", 4, process)
    finally:
        process.send_signal(signal.SIGINT)
    result = finish(process, status=1)
    assert len(read_folder("out")) == result.report["frames_written"] == 2 * result.report["sets"]


def test_a_killed_run_leaves_no_partial_picture():
    process = start_run(*LONG_JOB, "-o", "out")
    try:
        wait_for_files("out", 4, process)
    finally:
        process.kill()
    finish(process, status=-signal.SIGKILL)
    for hidden in Path("out").rglob(".*"):
        hidden.unlink()
    assert {samples.shape for samples in read_folder("out").values()} == {(256, 256)}


def test_a_closed_pipe_stops_the_run(backend):
    process = start_run(*LONG_JOB, "-o", "-", backend=backend)
    assert len(process.stdout.read(100)) == 100
    process.stdout.close()
    process.stdout = None
    assert finish(process, status=1).report["frames_read"] < 200


def test_a_full_device_behind_the_stream_stops_the_run():
    with open("/dev/full", "wb") as full:
        result = run(*LONG_JOB, "-o", "-", stdout=full, status=1)
    result.assert_mentions("space")
    result.assert_counts(frames_written=0)


@pytest.mark.parametrize("extension", ["png", "tif", "jpg", "pgm", "raw"])
def test_a_write_error_stops_the_run_and_leaves_no_fragment(extension):
    """A limit on file size stands in for a full disk: only the second frame exceeds it."""
    for key in range(1, 200):
        side = 256 if key == 2 else 4
        write_image(f"in/{key}.tif", np.random.default_rng(key).integers(0, 65536, (side, side), np.uint16))
    limited = in_shell("trap '' XFSZ; ulimit -f 8")
    result = run("in", "-o", f"out/{{frame}}.{extension}", "--threads", 2, wrapper=limited, status=1)
    result.assert_mentions(f"out/2.{extension}")
    written = files_under("out")
    assert len(written) == result.report["frames_written"] < 100
    assert all(name.endswith(extension) and int(name.split(".")[0]) != 2 for name in written)


def test_an_output_folder_that_cannot_be_made_is_named():
    write_shots()
    write_bytes("out", b"a file")
    result = run("in", "-o", "out/pictures", status=None)
    assert result.status in (1, 2)
    result.assert_mentions("out/pictures")
    assert Path("out").read_bytes() == b"a file"
