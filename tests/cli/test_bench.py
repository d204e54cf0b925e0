"""The benchmark's choice of workloads and its limits. No time is held against anything."""

import re

import pytest

from command import assert_mentions, rigpipe

# A kernel is the user's own code, and integrate and triangulate work on the host.
# On the device, reflectance is a gain, depth one division, and cloud a save.
UNTIMED = {"kernel", "integrate", "reflectance", "depth", "cloud", "triangulate"}


def bench(*arguments, backend="cpu"):
    """Each workload's time and limit."""
    lines = rigpipe("bench", "--backend", backend, *arguments).stdout.decode().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {name: (float(time), float(limit)) for name, time, limit, *_ in rows}


def test_every_stage_has_a_workload():
    stages = set(re.findall(r"^([a-z]\w*)(?: |$)", rigpipe("stages").stdout.decode(), re.M))
    workloads = rigpipe("bench", "none", status=2).stderr.split(":")[-1].split()
    timed = {name.rpartition("-")[0] for name in workloads if name.endswith(("-mono", "-mosaic", "-rgb"))}
    assert "blur" in stages
    assert timed == stages - UNTIMED


def test_a_stage_stands_for_its_workloads_and_each_limit_follows_the_bytes(backend):
    rows = bench("resize", "rectify-mono", "dark-rgb", "gain-rgb", "--size", "1024x512", backend=backend)
    assert set(rows) == {"resize-mono", "resize-rgb", "rectify-mono", "dark-rgb", "gain-rgb"}
    assert all(time > 0 for time, _ in rows.values())
    assert rows["dark-rgb"][1] / rows["gain-rgb"][1] == pytest.approx(6 / 4, rel=0.02)


def test_the_limit_of_a_wide_filter_follows_its_arithmetic():
    rows = bench("-p", "blur 1000", "mono", "rgb", "--size", "32x8")
    assert rows["pipeline-rgb"][1] / rows["pipeline-mono"][1] == pytest.approx(3, rel=0.05)
    assert rows["pipeline-mono"][1] > 10 * bench("gain-mono", "--size", "32x8")["gain-mono"][1]


def test_a_users_pipeline_runs_on_the_frames_that_are_named():
    rows = bench("-p", "gain 2 value@cam1=3 | gamma srgb", "mono", "rgb", "--depth", 8, "--size", "256x256")
    assert list(rows) == ["pipeline-mono", "pipeline-rgb"]
    assert rows["pipeline-rgb"][1] / rows["pipeline-mono"][1] == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-p", "blur 1", "large"], ["mono|mosaic|rgb", "large"]),
        (["-p", "blurr 1"], ["blurr", "blur"]),
        (["-p", "integrate mean"], ["integrate", "host"]),
    ],
)
def test_refusals(arguments, words):
    assert_mentions(rigpipe("bench", *arguments, status=2).stderr, *words)
