"""Stages that must leave good data alone: stars under `defects`, and the surroundings of holes."""

from itertools import product

import numpy as np
import pytest

from images import write_image
from rigs import PATTERNS, Camera, Rig

CELL = 24
KINDS = (None, *PATTERNS)


def tint(shape, bayer, red, blue):
    """Each pixel's response, beside green's."""
    gains = [{"r": red, "g": 1, "b": blue}[colour] for colour in bayer or "gggg"]
    return np.tile(np.reshape(gains, (2, 2)), (shape[0] // 2, shape[1] // 2))


def star_field(width):
    """Peaks of 1, one in each cell, at every quarter pixel of a mosaic's 2x2 sites."""
    along = np.arange(8 * CELL)
    profile = 0.5 ** ((2 * (along % CELL - CELL / 2 - along // CELL / 4) / width) ** 2)
    return np.pad(np.outer(profile, profile), 4)


def rig_of(scenes):
    return Rig(
        [
            Camera(f"c{index}", {1: np.rint(scene).clip(0, 4095).astype(np.uint16)}, 4095, bayer)
            for index, (scene, bayer) in enumerate(scenes)
        ]
    )


@pytest.mark.parametrize("width", [1.3, 1.5, 2, 2.5, 3, 4, 6])
def test_stars_and_dark_spots_keep_their_light(width, backend):
    rng, stars = np.random.default_rng(1), star_field(width)
    levels = ((100, 500), (100, 3000), (100, 9000), (2500, -2000))
    rig = rig_of(
        ((sky + peak * stars) * tint(stars.shape, bayer, *colour) + rng.normal(0, 3, stars.shape), bayer)
        for (sky, peak), bayer, colour in product(levels, KINDS, ((1, 1), (1.2, 0.5)))
    )
    images = rig.process("defects", backend=backend)
    for camera in rig.cameras:
        np.testing.assert_array_equal(images[f"{camera.name}/1"], camera.frames[1], err_msg=camera.name)


@pytest.mark.parametrize("shape", [[(0, 0)], [(0, 0), (0, 1)], [(0, 0), (1, 0)], [(0, 0), (1, 1)]], ids=str)
def test_defects_are_mended_on_coloured_scenes_and_at_edges(shape, backend):
    rng, (y, x) = np.random.default_rng(2), np.mgrid[:128, :128]
    patterns = (0 * x, x / 128, x // 16 % 2, y // 16 % 2, (x + y) // 32 % 2, (2 * x - y) // 48 % 2)
    scenes = [
        ((1500 + 200 * pattern) * tint(x.shape, bayer, 1.3, 0.8) + rng.normal(0, 5, x.shape), bayer)
        for pattern, bayer in product(patterns, KINDS)
    ]
    spoilt = np.full(x.shape, np.nan)
    for row, column, (dy, dx) in product(range(4, 124, 7), range(4, 124, 7), shape):
        spoilt[row + dy, column + dx] = 4095 * ((row + column) % 3 > 0)
    rig = rig_of((np.where(np.isnan(spoilt), scene, spoilt), bayer) for scene, bayer in scenes)
    images = rig.process("defects", backend=backend)
    inner = np.s_[2:-2, 2:-2]
    sound = np.isnan(spoilt)[inner]
    for camera, (scene, _) in zip(rig.cameras, scenes, strict=True):
        errors = np.abs(images[f"{camera.name}/1"] - scene)[inner]
        assert errors[sound].max() < 30, camera.name
        # A pair that touches an edge can look like a spot.
        assert (errors[~sound] < 300).mean() >= (1 if len(shape) == 1 else 0.9), camera.name


@pytest.mark.parametrize("stage", ["resize 17x11", "resize 24x12", "resize 101x77", "resize 48x36", "bin 3"])
def test_a_hole_spreads_just_to_what_takes_a_share(stage, backend):
    """The holes come from the frame, a mask and a warp. The reference has them in the same places."""
    rng = np.random.default_rng(3)
    counts = rng.integers(1, 4000, (36, 48)).astype(np.uint16)
    kept = rng.random(counts.shape) > 0.02
    write_image("mask.png", kept.astype(np.uint8))
    np.savetxt("shift.txt", [[1, 0, 5], [0, 1, -3], [0, 0, 1]])
    floats = np.where(kept, counts, np.nan).astype(np.float32)
    rig = Rig([Camera("floats", {1: floats}), Camera("masked", {1: counts}), Camera("moved", {1: counts})])
    pipeline = f"mask mask.png only=masked | warp shift.txt only=moved | {stage}"
    images = rig.process(pipeline, backend=backend)
    for name, frame in rig.expected(pipeline).items():
        assert 0 < np.isnan(frame.values).mean() < 0.5
        np.testing.assert_allclose(images[name], frame.values, rtol=0, atol=0.01, err_msg=name)
