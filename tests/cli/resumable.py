"""A recording with gaps and damage, and ways to hold a run in pieces against an unbroken one."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from command import TIMEOUT, run
from images import files_under, write_bytes, write_image

STATE = Path("out/.rigpipe-state")
AVERAGE = "average 3 | stats {out}/stats.csv"
# They depend on how the work was divided.
VARYING = {"seconds", "seconds_spent", "launches", "sets_resumed", "sets_by_rank", "ring_sets", "error"}
VARYING |= {"frames_decoded_on_gpu", "frames_encoded_on_gpu"}


def write_frame(camera, key, seed=0, side=16):
    samples = np.random.default_rng([key, ord(camera[0]), seed]).integers(0, 4096, (side, side), np.uint16)
    write_image(f"in/{camera}/{key:03}.png", samples)


def write_recording(sets=24, absent=(), damaged=()):
    """`absent` and `damaged` are keys of the right camera."""
    for key in range(sets):
        write_frame("left", key)
        if key in damaged:
            write_bytes(f"in/right/{key:03}.png", b"\x89PNG\r\n\x1a\n")
        elif key not in absent:
            write_frame("right", key)


def job(pipeline=AVERAGE, out="out"):
    return ("in", "-p", pipeline.replace("{out}", out), "-o", out)


def contents(folder):
    """Fragments too, but no state."""
    names = [name for name in files_under(folder) if ".rigpipe-state" not in name]
    return {name: Path(folder, name).read_bytes() for name in names}


def identities(folder):
    return {name: os.stat(f"{folder}/{name}").st_ino for name in contents(folder) if name.endswith(".png")}


def lasting(report):
    return {key: value for key, value in report.items() if key not in VARYING}


def assert_as_unbroken(result, pipeline=AVERAGE, *options, backend="cpu"):
    unbroken = run(*job(pipeline, "unbroken"), *options, "--overwrite", status=result.status, backend=backend)
    ours, theirs = contents("out"), contents("unbroken")
    differing = [name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name)]
    assert not differing, differing
    assert lasting(result.report) == lasting(unbroken.report), (result.report, unbroken.report)


def traced(*arguments, calls, status=0):
    """A run under strace with the options `calls`. The trace goes to the file `calls`."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer cannot work under a tracer
    result = run(*arguments, wrapper=("strace", "-fo", "calls", *calls), env=env, status=None)
    if "ptrace" in result.stderr.lower():
        pytest.skip("tracing is not allowed here")
    assert status in (None, result.status), result.stderr
    return result


def wait_until(condition, process):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert process.poll() is None, process.stderr.read().decode()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def images_in(folder):
    return len(list(Path(folder).glob("*/[!.]*.png")))
