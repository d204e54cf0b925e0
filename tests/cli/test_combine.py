import numpy as np
import pytest

from command import refused, run
from images import files_under, ramp, read_image, write_image
from random_jobs import METHODS
from rigs import CALIBRATE, Camera, Rig, random_camera, sprinkle, write_shots

COUNTS = (*range(1, 10), 16, 33, 200)
# Sorting differs with the count, so the GPU runs it at every one; the plain folds it runs at a few.
CASES = [(method, count, "cpu") for method in METHODS for count in COUNTS] + [
    pytest.param(method, count, "cuda", marks=pytest.mark.gpu)
    for method in METHODS
    for count in {"median": COUNTS, "sigma": (1, 2, 5, 8, 16, 33, 200)}.get(method, (3, 200))
]


def stack_rig(count, dtype, kind="mono"):
    """A common scene with noise and outliers, so that `sigma` has samples to keep and to reject."""
    rng = np.random.default_rng(count)
    shape = ((70, 141) if count < 10 else (9, 37)) + ((3,) if kind == "rgb" else ())
    scene = rng.uniform(2000, 60000, shape)
    cameras = []
    for index in range(count):
        samples = sprinkle(rng, scene + rng.normal(0, 300, shape), [0, 65535], 0.1)
        samples[1] = scene[1]  # ties, and a MAD of 0
        if dtype == np.float32:
            sprinkle(rng, samples, [np.nan], 0.25)[0, :3] = np.nan
        cameras.append(Camera(f"c{index}", {1: samples.astype(dtype)}))
    return Rig(cameras)


@pytest.mark.parametrize(("method", "count", "backend"), CASES)
def test_whole_numbers_match_the_reference(method, count, backend):
    stack_rig(count, np.uint16).check(f"combine {method}", backend=backend)


@pytest.mark.parametrize("count", [1, 2, 5, 8, 33, 200])
@pytest.mark.parametrize("method", METHODS)
def test_invalid_samples_are_ignored(method, count):
    stack_rig(count, np.float32).check(f"combine {method}")


@pytest.mark.parametrize("method", METHODS)
def test_colour_with_invalid_and_infinite_samples(method, backend):
    cameras = stack_rig(6, np.float32, "rgb").cameras
    for index, camera in enumerate(cameras):
        camera.frames[1][5, 5:7] = 1000 + index
    cameras[2].frames[1][5, 5], cameras[4].frames[1][5, 6] = np.inf, -np.inf
    Rig(cameras).check(f"combine {method}", backend=backend)


@pytest.mark.parametrize(
    ("method", "depth"), [("median", "16"), ("sigma kappa=1.5", "f32"), ("sigma kappa=0", "f32")]
)
def test_calibrating_and_combining_is_one_launch(method, depth, backend):
    rig = stack_rig(8, np.uint16)
    for index, name in enumerate(rig.names):
        # Maps that calibrate exactly, so that rounding cannot move a sample across sigma's limit.
        write_image(f"cal/{name}-dark.tif", ramp(141, 70, index) % 251)
        write_image(f"cal/{name}-flat.tif", np.resize(np.uint16([1024, 1024, 4096]), (70, 141)))
    result = rig.check(f"{CALIBRATE} | combine {method}", backend=backend, depth=depth)
    result.assert_counts(passes=1, launches_per_set=1)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("mean", 175),
        ("median", 12.5),
        ("min", 10),
        ("max", 990),
        ("sum", 1050),
        ("sigma", 12),
        ("sigma kappa=1000", 175),
    ],
)
def test_by_hand(method, expected):
    rig = Rig([Camera(f"c{value}", {1: np.uint16([[value]])}) for value in (13, 990, 10, 12, 14, 11)])
    assert rig.process(f"combine {method}")["combined/1"].item() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["mean", "sum"])
def test_white_is_the_largest_or_the_sum(method):
    rng = np.random.default_rng(1)
    cameras = [random_camera(rng, f"c{white}", 9, 7, white=white) for white in (1023, 4095, 2047)]
    Rig(cameras).check(f"combine {method}", depth="8")


def test_a_combined_mosaic_keeps_its_pattern(backend):
    rng = np.random.default_rng(2)
    cameras = [random_camera(rng, f"c{index}", 261, 131, "grbg") for index in range(4)]
    Rig(cameras).check("black 64 | combine median | wb 2,1,1.5 | demosaic", backend=backend)


def test_the_result_takes_the_first_cameras_name():
    for name in ("left07", "right07"):
        write_image(f"in/{name}.png", ramp())
    run("left=in/left07.png", "right=in/right07.png", "-p", "combine max", "-o", "out")
    assert files_under("out") == ["combined/left07.png"]


def test_only_drops_the_other_cameras_with_a_note():
    frames = write_shots(("a", "b"), (1, 2))
    write_image("in/thermal/1.png", ramp(3, 3))
    result = run("in", "-p", "combine max only=a,b", "-o", "out")
    assert files_under("out") == ["combined/1.png", "combined/2.png"]
    np.testing.assert_array_equal(read_image("out/combined/2.png"), frames["b/2"])
    assert any("thermal" in line and "combine" in line for line in result.stderr.splitlines())


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--strict"], 1)])
def test_a_set_that_lacks_a_camera_is_skipped(options, status):
    write_shots(("a", "b"), (1, 37, 50))
    write_image("in/c/1.png", ramp())
    write_image("in/c/50.png", ramp())
    result = run("in", "-p", "combine mean", "-o", "out", *options, status=status)
    assert files_under("out") == ["combined/1.png", "combined/50.png"]
    result.assert_mentions(37)
    result.assert_counts(incomplete_sets=1, frames_written=2, frames_skipped=2, frames_failed=0)


@pytest.mark.parametrize(
    ("other", "mentions"),
    [((7, 4, "rggb"), ["6x4", "7x4"]), ((6, 4, "rgb"), ["rgb"]), ((6, 4, "bggr"), ["rggb", "bggr"])],
)
def test_unlike_cameras_are_refused(other, mentions):
    rng = np.random.default_rng(3)
    rig = Rig([random_camera(rng, "first", 6, 4, "rggb"), random_camera(rng, "second", *other)])
    refused(*rig.arguments, "-p", "combine mean", "-o", "out", mentions=["combine", "second", *mentions])
