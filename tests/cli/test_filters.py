"""Stages that read a pixel's neighbours."""

import numpy as np
import pytest

from calibrations import write_defects
from command import run
from images import write_image
from rigs import MOSAICS, PATTERNS, PICTURES, Camera, Rig, cameras_from, for_each, random_camera, sprinkle


@pytest.mark.parametrize(
    "stage",
    [
        "blur 1.3 value@mono=0.4 value@colour=2.6 value@bands=0",
        "blur 9",
        "sharpen 0.8 sigma@mono=2.2 value@colour=2",
        "median 3",
        "median 5 value@gaps=3",
    ],
)
def test_filter_matches_the_reference(stage, backend):
    Rig(cameras_from(np.random.default_rng(1), MOSAICS + PICTURES)).check(stage, backend=backend)


def test_listed_defects(backend):
    rng = np.random.default_rng(2)
    cameras = cameras_from(rng, MOSAICS + PICTURES)
    for camera in cameras:
        write_defects(f"{camera.name}.csv", rng, camera.size)
    Rig(cameras).check("defects {cam}.csv", backend=backend)


def test_detected_defects(backend):
    """Faint noise, with outliers on both sides of the limit."""
    rng = np.random.default_rng(3)
    cameras = cameras_from(rng, MOSAICS + PICTURES)
    for camera in cameras:
        samples = camera.frames[1]
        samples[:] = 0.4 * camera.white + samples / 30
        sprinkle(rng, samples, np.linspace(0.2, 0.7, 50) * camera.white, 0.03)
    rig = Rig(cameras)
    pipeline = "defects margin@mono=0.1"
    rig.check(pipeline, backend=backend)
    assert 0.005 < (rig.expected(pipeline)["tiles/1"].values != cameras[2].frames[1]).mean() < 0.03


@pytest.mark.parametrize(
    "feature",
    [
        pytest.param(np.s_[:, 12:], id="edge"),
        pytest.param(np.s_[4], id="line"),
    ],
)
def test_detection_spares_the_scene(feature):
    scene = np.full((20, 20), 500, np.uint16)
    scene[feature] = 3000
    spoilt = scene.copy()
    spoilt[10, 5], spoilt[15, 16] = 4095, 0
    np.testing.assert_array_equal(Rig([Camera("a", {1: spoilt}, 4095)]).process("defects")["a/1"], scene)


def test_demosaic_best(backend):
    rng = np.random.default_rng(4)
    cameras = cameras_from(rng, (*MOSAICS, ("mono", 9, 7), ("colour", 9, 7, "rgb")))
    cameras += [
        random_camera(rng, f"{kind}{side}", side, 15 - side, kind) for side in (2, 7, 12) for kind in PATTERNS
    ]
    # An invalid sample spreads far, so this frame has few. It is smooth, so the weights' floor counts.
    smooth = np.add.outer(np.arange(70) * 30, np.arange(150) * 11) + rng.normal(0, 2, (70, 150))
    smooth[0, 3] = smooth[40, 127] = np.nan
    cameras.append(Camera("smooth", {1: smooth.astype(np.float32)}, 65535, "gbrg"))
    Rig(cameras).check("demosaic best", backend=backend)


def test_bin(backend):
    rows = [row for row in MOSAICS + PICTURES if min(row[1:3]) >= 5] + [("cell", 4, 5, "gbrg"), ("dot", 1, 1)]
    rig = Rig(cameras_from(np.random.default_rng(5), rows))
    rig.check_steps("bin 2 value@tiles=3 value@mono=7 value@bands=4 value@dot=1 | demosaic", backend=backend)


@pytest.mark.parametrize("scales", [(0.37, 0.5), (2.3, 1.5), (0.02, 3), (0.1, 5.3), (4.5, 0.2)], ids=str)
def test_resize(scales, backend):
    cameras = cameras_from(np.random.default_rng(6), PICTURES)
    sizes = for_each(
        cameras, lambda camera: "{:.0f}x{:.0f}".format(*np.ceil(np.multiply(camera.size, scales)))
    )
    Rig(cameras).check(f"resize {sizes}", backend=backend)


@pytest.mark.parametrize(("shape", "size"), [((2, 65536), "1x65536"), ((65536, 2), "65536x1")])
def test_a_lopsided_resize_sums_each_box_once(shape, size):
    write_image("in.tif", np.full(shape, 100, np.uint16))
    result = run("in.tif", "-p", f"resize {size}", "-o", "-")
    result.assert_counts(passes=2)
    assert result.stdout == np.full(65536, 100, "<u2").tobytes()


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint16([0, 1000]), (8, 500))
    shrunk = Rig([Camera("a", {1: stripes})]).process("resize 91x3")["a/1"]
    assert np.abs(shrunk - 500).max() < 50
