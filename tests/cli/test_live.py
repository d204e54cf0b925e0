"""Input that comes by the clock, from the synthetic source with --fps."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import BINARY, ROOT, TIMEOUT, finish, probe, refused, run, start_run
from images import files_under, read_folder, write_bytes
from rigs import write_shots
from test_stopping import wait_for_files

SMALL = ("--size", "32x8")
# A set of these is more than a pipe holds, so the reader sets the pace.
FAST_RIG = ("synthetic:2", "--size", "256x256", "--fps", 200, "--threads", 2, "-o", "-")
SET_BYTES = 2 * 2 * 256 * 256


def resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def read_slowly(process, sets):
    for _ in range(sets):
        yield process.stdout.read(SET_BYTES)
        time.sleep(0.04)


def interrupt(process, status=0):
    """Drains the stream through the reader that has begun it, which may hold some of it."""
    process.send_signal(signal.SIGINT)
    rest = process.stdout.read()
    return rest, finish(process, status)


@pytest.mark.parametrize("transfer", ["copy", "mapped"])
def test_paced_cameras_give_the_same_frames_at_their_rate(backend, transfer):
    job = ("synthetic:3", *SMALL, "-p", "gain 2", "-o", "-", "--transfer", transfer)
    result = run(*job, "--fps", 10, "--frames", 8, "--strict", backend=backend)
    assert result.stdout == 2 * run(*job, "--frames", 4).stdout
    result.assert_counts(sets=8, frames_dropped=0, allocations_after_start=0)
    assert result.report["seconds"] > 0.5
    assert all(camera["frames"] == camera["written"] == 8 for camera in accounts(result.report).values())
    latency = result.report["latency_ms"]
    assert latency["sets"] == 8
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"] < 1000 * TIMEOUT


def test_a_slow_sink_drops_whole_sets_and_memory_stays_flat():
    whole_sets = np.frombuffer(run(*FAST_RIG[:3], "--frames", 4, "-o", "-").stdout, "u1").reshape(4, -1)
    process = start_run(*FAST_RIG)
    sets = list(read_slowly(process, 20))
    early = resident_bytes(process)
    sets += read_slowly(process, 50)
    growth = resident_bytes(process) - early
    rest, result = interrupt(process, status=1)
    assert set(sets) <= {whole.tobytes() for whole in whole_sets}
    assert result.report["sets"] * SET_BYTES == 70 * SET_BYTES + len(rest)
    dropped = result.report["sets_dropped"]
    assert dropped > 200
    assert growth < dropped * SET_BYTES / 10
    for camera in accounts(result.report).values():
        assert (camera["dropped_by_rigpipe"], camera["written"]) == (dropped, result.report["sets"])
    result.assert_counts(frames_dropped=2 * dropped, incomplete_sets=0)
    result.assert_mentions(f"lack {dropped} dropped sets", "--record")


OVERLOADED = ("synthetic:1", "--size", "256x256", "--fps", 100000, "--frames", 48, "--threads", 1)


@pytest.mark.parametrize(
    ("stages", "options", "status"),
    [
        ("", (), 0),
        ("| stats s.csv", (), 1),
        ("| save saved", (), 1),
        ("| integrate mean", ("-o", "out"), 1),
    ],
)
def test_dropped_sets_fail_a_run_only_if_they_were_to_be_stored(stages, options, status):
    assert run(*OVERLOADED, "-p", f"median 5 | blur 20 {stages}", *options, status=status).report[
        "sets_dropped"
    ]


def test_strict_fails_on_dropped_and_on_incomplete_sets():
    process = start_run(*FAST_RIG, "--strict")
    list(read_slowly(process, 10))
    interrupt(process, status=1)[1].assert_mentions("dropped set", "--strict")
    uneven = ("synthetic:2", *SMALL, "--fps", 20, "--fps", "cam1=5", "--frames", 8, "--strict")
    run(*uneven, status=1).assert_mentions("6 incomplete sets", "--hold")
    held = accounts(run(*uneven, "--hold", "cam1").report)["cam1"]
    assert held["written"] + held["repeats"] == 8


def test_frames_that_a_merge_cannot_use_are_unmatched():
    result = run("synthetic:2", *SMALL, "--fps", 20, "--fps", "cam1=10", "--frames", 6, "-p", "combine mean")
    assert [accounts(result.report)["cam0"][fate] for fate in ("written", "unmatched")] == [3, 3]


def test_ctrl_c_is_the_normal_end(backend):
    process = start_run("synthetic:2", *SMALL, "--fps", 50, "-o", "out", backend=backend)
    try:
        wait_for_files("out", 6, process)
    finally:
        process.send_signal(signal.SIGINT)
    result = finish(process)
    result.assert_counts(error=None)
    assert len(read_folder("out")) == sum(camera["written"] for camera in accounts(result.report).values())


def test_a_closed_pipe_ends_the_run_and_the_books_still_balance():
    process = start_run(*FAST_RIG)
    list(read_slowly(process, 3))
    process.stdout.close()
    process.stdout = None
    report = finish(process, status=1).report
    assert report["frames_dropped"] == 2 * accounts(report)["cam0"]["dropped_by_rigpipe"] > 0


def test_a_terminal_gets_a_progress_line():
    terminal, program_side = pty.openpty()
    process = start_run("synthetic:1", *SMALL, "--fps", 50, stderr=program_side)
    os.close(program_side)
    shown, deadline = b"", time.monotonic() + TIMEOUT
    try:
        while len(set(re.findall(rb"\r0:\d\d:\d\d, (\d+) sets, [\d.]+ sets/s, .*? dropped", shown))) < 3:
            assert time.monotonic() < deadline, shown
            if select.select([terminal], [], [], 1)[0]:
                shown += os.read(terminal, 4096)
    finally:
        process.send_signal(signal.SIGINT)
    finish(process)
    os.close(terminal)


def test_outputs_are_checked_before_the_cameras_start():
    rig = ("synthetic:2", *SMALL, "--fps", 50)
    refused(*rig, "-o", "{cam}.png", mentions=["two images", "{frame}"])
    run(*rig, "--frames", 1, "-o", "{cam}.png")
    write_bytes("out/cam1/00000000.png", b"earlier")
    refused(*rig, "-o", "out", mentions=["00000000.png", "--overwrite"])
    refused("synthetic:2", "--fps", "cam0=5", mentions=["cam1", "--fps"])


def test_probe_takes_a_few_live_sets():
    assert probe("synthetic:2", *SMALL, "--fps", 100)["sets"] == 10


def test_fps_paces_files_and_drops_none():
    write_shots(keys=range(6))
    result = run("in", "--fps", 10, "-o", "out")
    assert result.report["seconds"] >= 0.5
    assert len(files_under("out")) == 12


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="there is no ffmpeg")
def test_the_manuals_line_for_ffmpeg_makes_a_video():
    line = re.search(
        r"^    (rigpipe run .*\n.*ffmpeg .*)$", (ROOT / "docs/live.md").read_text(), re.MULTILINE
    )[1]
    line = line.replace(
        "rigpipe run /dev/video0", '"$0" run synthetic:1 --bayer rggb --frames 5 --backend cpu'
    )
    subprocess.run(["bash", "-o", "pipefail", "-c", line, BINARY], stdin=subprocess.DEVNULL, check=True)
    decode = ["ffmpeg", "-v", "error", "-i", "video.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    video = np.frombuffer(subprocess.check_output(decode), "u1").reshape(5, 720, 1280, 3)
    first = ("synthetic:1", "--bayer", "rggb", "--size", "1280x720", "--frames", 1, "--depth", 8, "-o", "-")
    expected = np.frombuffer(run(*first, "-p", "demosaic | gamma srgb").stdout, "u1").reshape(720, 1280, 3)
    difference = (video[0] - expected.astype(float)).reshape(9, 80, 16, 80, 3)
    assert np.abs(difference.mean(axis=(1, 3))).max() < 4


def test_the_benchmark_prints_its_table():
    arguments = ["--rigpipe", BINARY, "--backend", "cpu", "--seconds", "0.1", "--size", "64x32"]
    done = subprocess.run(
        [sys.executable, ROOT / "tests/bench/live.py", *arguments], capture_output=True, text=True, check=True
    )
    assert re.search(r"\| 8 x 64x32 \| 6 \| 0 \|( [\d.]+ \|){5}", done.stdout), done.stdout
