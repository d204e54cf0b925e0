"""Many cameras, long recordings, frames that come and go, and memory."""

import json
import os
import re

import numpy as np
import pytest

from command import in_shell, printing_peak_kib, refused, rigpipe, run
from images import files_under, ramp, read_folder, write_image
from rigs import DEVELOP, PATTERNS, Camera, Rig, assert_identical, random_camera, random_samples

TRANSFERS = [
    ("cpu", []),
    pytest.param("cuda", ["--transfer", "copy"], marks=pytest.mark.gpu, id="copy"),
    pytest.param("cuda", ["--transfer", "mapped"], marks=pytest.mark.gpu, id="mapped"),
]


def test_1024_unlike_cameras_in_one_launch(backend):
    rng = np.random.default_rng(1)
    kinds = ("mono", "rgb", *PATTERNS)
    cameras = [random_camera(rng, f"c{i}", 2 + i % 37, 2 + i % 11, kinds[i % 6]) for i in range(1024)]
    result = Rig(cameras).check(
        "black 64 | wb 1.9,1,1.4 | demosaic | gamma srgb", backend=backend, depth="16"
    )
    result.assert_counts(frames_written=1024, launches=1)


def test_1024_cameras_combine(backend):
    rng = np.random.default_rng(2)
    Rig([random_camera(rng, f"c{i}", 5, 3) for i in range(1024)]).check("combine median", backend=backend)


def test_the_longest_sides(backend):
    rng = np.random.default_rng(3)
    cameras = [random_camera(rng, "wide", 262144, 2, "rggb"), random_camera(rng, "tall", 2, 262144, "gbrg")]
    Rig(cameras).check("demosaic bilinear", backend=backend, depth="16")


@pytest.mark.parametrize(("backend", "options"), TRANSFERS)
def test_absent_cameras_leave_nothing_stale_in_the_ring(backend, options):
    rng = np.random.default_rng(4)
    present = {f"c{step}": [key for key in range(1, 41) if key % step] for step in (2, 3, 7, 41)}
    cameras = [random_camera(rng, name, 150, 70, "rggb", keys=keys) for name, keys in present.items()]
    result = Rig(cameras).calibrated(rng).check(DEVELOP, *options, backend=backend, depth="8")
    frames = sum(map(len, present.values()))
    result.assert_counts(sets=40, incomplete_sets=29, frames_read=frames, frames_written=frames, launches=40)


@pytest.mark.parametrize(("backend", "options"), TRANSFERS)
def test_frames_may_change_size(backend, options):
    rng = np.random.default_rng(5)
    shapes = [(4, 4), (4, 6), (4, 4), (140, 300), (3, 5), (140, 300), (300, 140), *[(4, 4)] * 9, (2, 2)]
    restless = {key: random_samples(rng, shape, 4095) for key, shape in enumerate(shapes)}
    steady = random_camera(rng, "steady", 130, 20, "bggr", keys=restless)
    Rig([Camera("restless", restless, 4095, "rggb"), steady]).check(
        "gain 2 | demosaic", *options, backend=backend
    )


@pytest.mark.parametrize(
    ("stage", "written"),
    [("dark dark.tif", ["a/1", "a/3", "b/1", "b/2", "b/3"]), ("combine max", ["combined/1", "combined/3"])],
)
def test_a_changed_size_fails_where_it_no_longer_fits(stage, written, backend):
    write_image("dark.tif", np.zeros((4, 4), np.uint16))
    for key, width in ((1, 4), (2, 6), (3, 4)):
        write_image(f"in/a/{key}.png", ramp(width, 4, key))
        write_image(f"in/b/{key}.png", ramp(4, 4, key))
    result = run("in", "-p", stage, "-o", "out", status=1, backend=backend)
    result.assert_mentions("a/2.png", "6x4", "4x4")
    result.assert_counts(frames_failed=1)
    assert_identical(read_folder("out"), {name: ramp(4, 4, int(name[-1])) for name in written})


def test_probe_sees_nothing_stale_as_frames_change_size_and_type():
    write_image("in/a/1.png", np.full((40, 70), 60000, np.uint16))
    write_image("in/b/1.tif", np.float32([[-1.5, 2]]))
    write_image("in/c/1.png", ramp(3, 2, 5))
    write_image("in/c/2.png", ramp(90, 50, 7))
    cameras = json.loads(rigpipe("probe", "in", "--json", "--threads", 1).stdout)["cameras"]
    assert [(camera["min"], camera["max"]) for camera in cameras] == [(60000, 60000), (-1.5, 2), (5, 4506)]


def test_a_long_recording_needs_few_open_files():
    for camera in ("a", "b"):
        write_image(f"in/{camera}/0.pgm", np.uint8([[1, 2]]))
        for key in range(1, 5000):
            os.link(f"in/{camera}/0.pgm", f"in/{camera}/{key}.pgm")
    result = run("in", "-o", "-", "--threads", 4, wrapper=in_shell("ulimit -n 64"))
    assert result.stdout == b"\1\2" * 10000
    result.assert_counts(sets=5000, incomplete_sets=0)


def test_memory_is_the_same_at_1000_sets_as_at_100(backend):
    def peak_kib(sets):
        job = (
            "synthetic:4",
            "--size",
            "320x256",
            "--bayer",
            "rggb",
            "-p",
            "black 64 | demosaic",
            "--frames",
            sets,
        )
        result = run(*job, backend=backend, **printing_peak_kib())
        result.assert_counts(sets=sets)
        return int(result.stdout)

    peak_kib(1)  # compiling a kernel takes memory that a run from the cache does not
    short, long = peak_kib(100), peak_kib(1000)
    assert long <= short + max(2048, short // 50)


def test_too_little_memory_says_how_much_would_do(backend):
    job = (
        "synthetic:8",
        "--size",
        "1024x768",
        "--frames",
        5,
        "-p",
        "gain 0.5",
        "-o",
        "out/{cam}_{frame}.raw",
    )
    message = refused(*job, "--memory", 3, backend=backend, mentions=[]).stderr
    needed = re.search(r"needs (\d+) MiB", message)
    assert needed, message
    one_set_in_and_out = 8 * 1024 * 768 * 4 // 2**20
    assert one_set_in_and_out <= int(needed[1]) < 2 * one_set_in_and_out, "the ring shrinks to one set"
    run(*job, "--memory", needed[1], backend=backend)
    assert len(files_under("out")) == 40
