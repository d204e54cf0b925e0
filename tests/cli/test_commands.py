"""The commands beside `run`, the options, the report and the progress bar."""

import contextlib
import os
import pty
import re
import time

import numpy as np
import pytest

import reference
from command import NO_GPU, assert_mentions, finish, probe, refused, rigpipe, run, start_run
from images import ramp, write_bytes, write_image
from rigs import write_shots


def test_help_lists_the_commands_and_their_options():
    assert_mentions(rigpipe("--help").stdout.decode(), "run", "probe", "stages", "devices", "bench")
    assert_mentions(
        rigpipe("run", "--help").stdout.decode(), "--bayer", "--no-fuse", "--report", "--transfer"
    )


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ([], ["run"]),
        (["prbe"], ["prbe", "probe"]),
        (["run"], ["input"]),
        (["stages", "gama"], ["gama", "gamma"]),
    ],
)
def test_a_bad_command_is_refused(arguments, mentions):
    result = rigpipe(*arguments, status=2)
    result.assert_mentions(*mentions)
    assert result.stdout == b""


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        (["--byaer", "rggb"], ["byaer", "bayer"]),
        (["--bayer", "rgbg"], ["rgbg", "rggb"]),
        (["--bits", "0"], ["--bits"]),
        (["--bits", "lfet=12"], ["lfet", "left"]),
        (["--threads", "many"], ["--threads", "many"]),
        (["--frames", "-1"], ["--frames"]),
        (["--size", "300000x2"], [300000]),
    ],
)
def test_a_bad_option_is_refused(options, mentions):
    write_shots()
    refused("in", "-o", "out", *options, mentions=mentions)


def test_options_may_come_first_and_take_an_equals_sign():
    frames = write_shots(keys=[1])
    result = run("--shift=right=1", "--pipeline=gain 2", "--output", "-", "in")
    assert result.stdout == (frames["left/1"] * 2).tobytes() + (frames["right/1"] // 2 * 2).tobytes()


def test_without_a_gpu_auto_says_so_and_cuda_refuses():
    write_shots()
    result = run("in", backend="auto", env=NO_GPU)
    result.assert_counts(backend="cpu")
    result.assert_mentions("cpu")
    refused("in", "-o", "out", backend="cuda", env=NO_GPU, mentions=["cuda"])


def test_the_report_counts_everything():
    write_shots(("a", "b", "c"), (1, 2, 3, 4))
    os.remove("in/b/2.png")
    os.truncate("in/c/4.png", 40)
    result = run("in", "-p", "black 1", "-o", "out", status=1)
    result.assert_counts(
        backend="cpu", cameras=["a", "b", "c"], sets=4, passes=1, launches_per_set=1, launches=4
    )
    result.assert_counts(
        frames_read=10, frames_written=10, frames_failed=1, frames_dropped=0, frames_skipped=0
    )
    # A set lacks its camera whether the file is missing or unreadable.
    result.assert_counts(incomplete_sets=2, samples_clipped=1)
    assert result.stdout == b""


def test_probe_describes_the_rig():
    write_shots(["left"], (1, 2, 3))
    write_image("in/right/1.png", np.uint8([[[3, 4, 5], [6, 7, 200]]]))
    write_image("in/right/3.png", np.uint8([[[9, 9, 9], [9, 9, 250]]]))
    options = ("in", "--bayer", "left=grbg", "--bits", "left=12")
    found = probe(*options)
    keys = ("name", "width", "height", "channels", "bayer", "bits", "white", "min", "max", "frames")
    assert [tuple(camera[key] for key in keys) for camera in found.pop("cameras")] == [
        ("left", 6, 4, 1, "grbg", 16, 4095, 0, 223, 3),
        ("right", 2, 1, 3, "none", 8, 255, 3, 250, 2),
    ]
    assert found == {"sets": 3, "incomplete_sets": 1, "frames_unmatched": 1, "frames_failed": 0}
    assert_mentions(
        rigpipe("probe", *options).stdout.decode(), "left", "6x4", "grbg", 4095, 223, "right", "2x1"
    )


def test_the_other_commands_take_the_options_of_run():
    write_shots(["left"], (1, 2))
    write_shots(["right"], [1])
    assert probe("in", "--frames", 1, "--strict")["sets"] == 1
    assert probe("in", "--strict", status=1)["incomplete_sets"] == 1
    rigpipe("calibrate", "--darks", "in", "--strict", "--backend", "cpu", "-o", "cal")
    rigpipe("calibrate", "--darks", "in", "--backend", "cuda", "-o", "other", env=NO_GPU, status=2)


def test_probe_names_a_damaged_frame():
    write_shots()
    write_bytes("in/left/2.png", b"")
    assert probe("in", status=1)["frames_failed"] == 1
    rigpipe("probe", "in", status=1).assert_mentions("left/2.png")


def test_probe_gives_valid_json_for_invalid_samples():
    write_image("some.tif", np.float32([[np.nan, -2.5, 7]]))
    write_image("none.tif", np.float32([[np.nan]]))
    some, none = probe("some=some.tif", "none=none.tif")["cameras"]
    assert (some["min"], some["max"], none["min"], none["max"]) == (-2.5, 7, None, None)


def test_stages_lists_every_stage_and_explains_one():
    assert_mentions(rigpipe("stages").stdout.decode(), *reference.STAGES, "integrate")
    assert_mentions(rigpipe("stages", "combine").stdout.decode(), "median", "sigma", "kappa")


def test_devices_works_without_a_gpu():
    assert_mentions(rigpipe("devices", env=NO_GPU).stdout.decode(), "cpu")


def slow_run_messages(stderr):
    """Reads the stream slowly, so that the run lasts long enough for a progress bar."""
    write_image("in/0.png", ramp(256, 256))
    for key in range(1, 30):
        os.link("in/0.png", f"in/{key}.png")
    process = start_run("in", "-o", "-", stderr=stderr)
    while process.stdout.read(2 * 256 * 256):
        time.sleep(0.05)
    return finish(process)


def test_a_terminal_gets_a_progress_bar_with_rate_and_time_left():
    terminal, program_side = pty.openpty()
    slow_run_messages(program_side)
    os.close(program_side)
    shown = b""
    with contextlib.suppress(OSError), open(terminal, "rb", buffering=0) as screen:
        while piece := screen.read(65536):
            shown += piece
    bars = [line for line in shown.decode().split("\r") if re.search(r"\d+ ?(/|of) ?30", line)]
    assert len(set(bars)) >= 2, shown
    assert any(re.search(r"\d.*/s", bar) and re.search(r"left|eta", bar, re.IGNORECASE) for bar in bars), (
        shown
    )


def test_a_log_gets_no_progress_bar():
    with open("log", "w+b") as log:
        slow_run_messages(log)
        log.seek(0)
        assert not re.search(rb"[\r\x1b]", log.read())


def test_help_takes_a_commands_name():
    assert rigpipe("help", "probe").stdout == rigpipe("probe", "--help").stdout
