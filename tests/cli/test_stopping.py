"""Runs that are interrupted, or cannot write."""

import fcntl
import os
import pty
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from command import finish, in_shell, run, start_run, wait_for_files
from images import files_under, ramp, read_folder, write_bytes, write_image
from listed import read_list
from resumable import wait_until
from rigs import write_shots
from tracing import traced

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


def interrupt_while_opening(*arguments, status):
    """Standard error is full, so the run cannot get past naming its cameras before the signal comes."""
    ours, theirs = os.pipe()
    filling = os.write(theirs, bytes(fcntl.fcntl(theirs, fcntl.F_GETPIPE_SZ)))
    process = start_run(*arguments, stderr=theirs)
    os.close(theirs)
    with open(ours, "rb") as messages:
        facts = Path(f"/proc/{process.pid}/status")
        wait_until(
            lambda: int(re.search(r"SigCgt:\s*(\w+)", facts.read_text())[1], 16) >> signal.SIGINT - 1 & 1,
            process,
        )
        process.send_signal(signal.SIGINT)
        said = messages.read()[filling:].decode()
    result = finish(process, status)
    assert re.search(r"\d+ sets? in", said)
    return result


@pytest.mark.parametrize("pipeline", ["stats out/stats.csv", "integrate mean"])
def test_ctrl_c_while_a_job_opens_is_summed_up_and_reported(pipeline):
    write_shots()
    job = ("in", "-p", pipeline, "-o", "out")
    result = interrupt_while_opening(*job, status=1)
    result.assert_counts(sets=0, frames_written=0, error="interrupted; stopped after 0 of 3 sets")
    run(*job, "--resume").assert_counts(sets=3)


def test_ctrl_c_while_live_cameras_open_is_no_failure():
    result = interrupt_while_opening("synthetic:2", "--size", "64x64", "--fps", 0.1, status=0)
    result.assert_counts(error=None)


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


def fragment_of(path):
    """The hidden name under which a file is made: FNV-1a of its own."""
    digest = 0xCBF29CE484222325
    for byte in Path(path).name.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return Path(path).absolute().with_name(f".rigpipe-{digest:016x}-0.part")


def failing_to_close(path):
    """As on NFS, or under a quota."""
    return traced("-P", path, "-e", "inject=close:error=ENOSPC")


@pytest.mark.parametrize(
    "name", ["2.png", "2.tif", "2.jpg", "2.pgm", "2.raw", "2.npy", "2.fits", "stats.csv"]
)
def test_a_disk_that_is_full_only_at_close_stops_the_run_and_can_be_resumed(name):
    for key in range(1, 4):
        write_image(f"in/{key}.png", ramp(start=key))
    extension = "png" if name == "stats.csv" else name.split(".")[1]
    job = ("in", "-p", "stats out/stats.csv", "-o", f"out/{{frame}}.{extension}", "--resume")
    run(*job, status=1, **failing_to_close(fragment_of(f"out/{name}"))).assert_mentions(
        f"out/{name}", "space"
    )
    assert not any(left == name or left.endswith(".part") for left in files_under("out"))
    run(*job)
    assert Path("out", name).exists()
    assert Path("out/stats.csv").read_text().count("\n") == 4


def test_a_stream_that_fails_only_at_close_fails_the_run():
    with open("stream.raw", "wb") as stream:
        options = failing_to_close(Path("stream.raw").absolute())
        run("synthetic:1", "--frames", 1, "-o", "-", stdout=stream, status=1, **options).assert_mentions(
            "space"
        )


@pytest.mark.parametrize("stream", [("-o", "-"), ("-p", "stats -")], ids=["images", "list"])
def test_a_closed_pipe_ends_live_capture(stream):
    process = start_run("synthetic:2", "--size", "64x64", "--fps", 200, *stream)
    assert len(process.stdout.read(100)) == 100
    process.stdout.close()
    process.stdout = None
    finish(process, status=1).assert_mentions("standard output", "has ended")


MEASURING = ("synthetic:1", "--size", "32x8", "--fps", 30, "-p", "stats s.csv")


def rows_so_far():
    return Path("s.csv").read_text().count("\n") - 1 if Path("s.csv").exists() else 0


def test_a_terminal_that_closes_ends_a_live_run_in_good_order():
    terminal, program_side = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), program_side)
    process = start_run(*MEASURING, wrapper=("setsid", "-c", "env", "--default-signal=HUP"), **streams)
    os.close(program_side)
    wait_until(lambda: rows_so_far() > 2, process)
    os.close(terminal)
    process.send_signal(signal.SIGHUP)  # as the shell does too
    finish(process).assert_counts(sets=rows_so_far(), error=None)


def test_nohup_is_respected():
    process = start_run(*MEASURING, "--frames", 12, wrapper=("nohup",))
    wait_until(rows_so_far, process)
    process.send_signal(signal.SIGHUP)
    finish(process).assert_counts(sets=12)


@pytest.mark.parametrize("closing", ["2>&-", ">&-", "<&- >&- 2>&-"])
def test_no_message_lands_in_a_file_that_took_a_closed_descriptor(closing):
    uneven = ("synthetic:2", "--size", "32x8", "--fps", 50, "--fps", "cam1=25", "--frames", 12)
    run(*uneven, "-p", "stats {cam}.csv", "--record", "rec", wrapper=in_shell(f"exec {closing}"))
    assert len(read_list("cam0.csv")[1]) + len(read_list("cam1.csv")[1]) == 18
    run("rec").assert_counts(sets=12)


def test_a_stream_to_a_closed_descriptor_fails():
    result = run(*MEASURING, "-o", "-", wrapper=in_shell("exec >&-"), status=1)
    result.assert_mentions("standard output")
