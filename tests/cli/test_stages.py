"""Each stage against the float64 reference, on a rig with every kind of camera."""

import hashlib

import numpy as np
import pytest

from command import run
from images import ramp, write_image
from rigs import CALIBRATE, DEVELOP, MATRIX, PATTERNS, Camera, Rig, assert_identical, mixed_rig, random_camera

COLOUR = "only=colour,shades,mono"


@pytest.mark.parametrize(
    "stage",
    [
        "black 64.5 value@bytes=3",
        "black 10,20,40,30",
        "dark cal/{cam}-dark.tif",
        "flat cal/{cam}-flat.tif",
        "gain 1.7 value@mono=0.25",
        "wb 1.9,0.9,1.4",
        "demosaic",
        "demosaic bilinear value@floats=malvar",
        f"ccm {MATRIX} {COLOUR}",
        f"gray {COLOUR}",
        "gamma srgb",
        "gamma 2.2",
        "levels",
        "levels black=20 white=200 to=1000 white@tiles=60000",
    ],
)
def test_stage_matches_the_reference(stage, backend):
    rng = np.random.default_rng(1)
    cameras = mixed_rig(rng).cameras
    for camera in cameras:
        if camera.frames[1].dtype == np.float32:
            camera.frames[1][6, 7], camera.frames[1][15, 12] = np.inf, -np.inf
    Rig(cameras).calibrated(rng).check(stage, backend=backend)


@pytest.mark.parametrize("depth", ["8", "16"])
@pytest.mark.parametrize("pipeline", [CALIBRATE, DEVELOP], ids=["calibrate", "develop"])
def test_the_main_jobs_are_one_launch(pipeline, depth, backend):
    """Like cameras with 16-bit maps take the tuned path; the sizes give it whole tiles and ragged ones."""
    rng = np.random.default_rng(2)
    sizes = ((640, 200), (517, 263), (5, 3), (4, 4))
    cameras = [random_camera(rng, f"c{i}", *size, PATTERNS[i], keys=(1, 2)) for i, size in enumerate(sizes)]
    result = Rig(cameras).calibrated(rng, [np.uint16]).check(pipeline, backend=backend, depth=depth)
    result.assert_counts(passes=1, launches_per_set=1, launches=2)


def test_a_mixed_rig_develops_in_one_launch(backend):
    rng = np.random.default_rng(3)
    result = mixed_rig(rng).calibrated(rng).check(DEVELOP, backend=backend)
    result.assert_counts(passes=1, launches_per_set=1)


def test_no_fuse_gives_each_stage_a_pass():
    rng = np.random.default_rng(4)
    result = mixed_rig(rng).calibrated(rng).check(DEVELOP, "--no-fuse")
    result.assert_counts(passes=6, launches_per_set=6)


def test_gamma_holds_at_every_code_and_just_above_black(backend):
    curves = {"srgb": "srgb", "half": "0.5", "one": "1", "usual": "2.2", "steep": "8"}
    faint = np.geomspace(1e-12, 300, 65536, dtype=np.float32).reshape(256, 256)
    codes = ramp(256, 256)
    cameras = [Camera(name, {1: codes}) for name in curves] + [
        Camera(f"f{name}", {1: faint}) for name in curves
    ]
    values = " ".join(f"value@{name}={curve} value@f{name}={curve}" for name, curve in curves.items())
    Rig(cameras).check(f"gamma srgb {values}", backend=backend)


@pytest.mark.parametrize(
    "stage", ["black 1000", "black 100,900,700,300", "dark cal/{cam}-dark.tif", "gain 0.5", "levels to=777"]
)
def test_white_follows_the_stage(stage):
    """8-bit output maps white to 255, so it shows what white has become."""
    rng = np.random.default_rng(5)
    cameras = [random_camera(rng, kind, 20, 10, kind) for kind in ("mono", "rgb", "gbrg")]
    Rig(cameras).calibrated(rng).check(stage, depth="8")


@pytest.mark.parametrize("method", ["malvar", "bilinear"])
def test_a_pattern_names_the_top_left_cell(method):
    cameras = []
    for pattern in PATTERNS:
        cell = np.array([1000 * (letter == "r") for letter in pattern], np.uint16).reshape(2, 2)
        cameras.append(Camera(pattern, {1: np.tile(cell, (4, 4))}, bayer=pattern))
    pure_red = np.tile(np.uint16([1000, 0, 0]), (8, 8, 1))
    images = Rig(cameras).process(f"demosaic {method}", depth="16")
    assert_identical(images, {f"{pattern}/1": pure_red for pattern in PATTERNS})


def test_demosaic_mirrors_at_every_small_size(backend):
    rng = np.random.default_rng(6)
    sizes = [(width, height) for width in (2, 3, 4, 5, 8) for height in (2, 3, 4, 5, 8)]
    cameras = [random_camera(rng, f"{kind}{w}x{h}", w, h, kind) for w, h in sizes for kind in PATTERNS]
    Rig(cameras).check("demosaic malvar", backend=backend)


def test_flat_by_hand():
    """The mean is over the finite samples, 0 and -2 among them: (4 + 8 + 0 - 2 + 10) / 5 = 4."""
    write_image("flat.tif", np.float32([[4, 8, 0, -2, 10, np.nan, np.inf]]))
    images = Rig([Camera("a", {1: np.full((1, 7), 100, np.uint16)})]).process("flat flat.tif")
    np.testing.assert_allclose(images["a/1"], [[100, 50, 100, 100, 40, np.nan, 0]], rtol=1e-6)


def test_values_between_stages_are_neither_rounded_nor_clipped():
    samples = np.uint16([[0, 1, 2, 3, 40001, 65535]])
    rig = Rig([Camera("a", {1: samples})])
    images = rig.process("black 100 | gain 0.25 | gain 16 | gain 0.25 | black -100", depth="16")
    assert_identical(images, {"a/1": samples})


def test_a_shifted_map_is_not_shifted_again():
    write_image("dark.tif", np.uint16([[16, 33]]))
    images = Rig([Camera("a", {1: np.uint16([[1600, 3200]])})]).process(
        "dark dark.tif", "--shift", 4, depth="16"
    )
    assert images["a/1"].tolist() == [[84, 167]]


def test_save_writes_that_point_and_carries_on(backend):
    rig = Rig([Camera("a", {1: np.uint16([[10, 3010]])}, white=4010), Camera("b", {1: np.uint16([[7]])})])
    pipeline = (
        "black 10 | save out/mid/{cam}_{frame}.png depth=8 only=a | gain 2 | save out/end/{cam}.tif depth=f32"
    )
    expected = {
        "mid/a_1": np.uint8([[0, 191]]),
        "end/a": np.float32([[0, 6000]]),
        "end/b": np.float32([[-6]]),
        "a/1": np.uint16([[0, 6000]]),
        "b/1": np.uint16([[0]]),
    }
    assert_identical(rig.process(pipeline, depth="16", backend=backend), expected)


def test_tiles_meet_without_seams_in_wide_frames(backend):
    """The CPU's tiles are 2048 wide; these end at one, just past one and just short of two."""
    rng = np.random.default_rng(5)
    widths = (2048, 2049, 2050, 4095)
    cameras = [random_camera(rng, f"c{i}", width, 67, PATTERNS[i]) for i, width in enumerate(widths)]
    Rig(cameras).calibrated(rng).check(DEVELOP, backend=backend)


@pytest.mark.parametrize(("pipeline", "kind"), [("demosaic", "rggb"), ("blur 1.2", "rgb"), ("gain 2", "rgb")])
def test_pieces_of_a_row_meet_without_seams(pipeline, kind, backend):
    """The CPU takes 512 pixels at a time, and reads 32 ahead for a stencil."""
    rng = np.random.default_rng(7)
    widths = (511, 512, 513, 517, 544, 545, 1025, 2081, 2561)
    rig = Rig([random_camera(rng, f"c{width}", width, 7, kind) for width in widths])
    rig.check(f"black 3 | {pipeline}", backend=backend)


@pytest.mark.parametrize("depth", ["8", "16", "f32"])
def test_a_set_beyond_the_caches_is_stored_alike(depth):
    """Above 8 Mpixel the CPU's stores bypass the cache. One such camera alone stays below that."""
    frame = np.random.default_rng(8).integers(0, 4096, (2100, 2071), np.uint16)
    options = ("--size", "2071x2100", "--bayer", "rggb", "--bits", 12, "--depth", depth)
    frame.tofile("frame.raw")
    alone = run("a=frame.raw", *options, "-p", "demosaic", "-o", "-").stdout
    both = run("a=frame.raw", "b=frame.raw", *options, "-p", "demosaic", "-o", "-").stdout
    assert len(alone) >= 3 * frame.size
    assert hashlib.sha256(both).digest() == hashlib.sha256(alone + alone).digest()


@pytest.mark.gpu
def test_samples_on_the_steps_of_8_bit_srgb_round_as_on_the_cpu():
    """There the GPU's table is in doubt, here for many of a thread's samples at once."""
    rng = np.random.default_rng(9)
    slope = np.float32(np.linspace(0, 4095, 2048 * 1024)).reshape(1024, 2048)
    levels = Rig([Camera("slope", {1: slope}, white=4095)]).process("gamma srgb", depth="8")["slope/1"]
    steps = slope.ravel()[1:][np.diff(levels.ravel()) != 0]
    samples = np.float32(rng.choice(steps, (300, 400)) - rng.uniform(0, 4095 / slope.size, (300, 400)))
    samples[rng.random(samples.shape) < 0.01] = np.nan
    rig = Rig([Camera("a", {1: samples}, white=4095, bayer="rggb")])
    pipeline = "demosaic bilinear | gamma srgb"
    assert_identical(rig.process(pipeline, depth="8", backend="cuda"), rig.process(pipeline, depth="8"))


def test_a_long_chain_is_split_into_passes(backend):
    rng = np.random.default_rng(6)
    saves = " | ".join(f"save saved/{i}" for i in range(5))
    rig = Rig([random_camera(rng, "a", 37, 9, "rggb"), random_camera(rng, "b", 5, 4, "rgb")])
    pipeline = " | ".join(["gain 1.01 | black 1"] * 20 + ["demosaic", saves, "gamma srgb"])
    rig.arguments.append("--overwrite")
    rig.check(pipeline, backend=backend).assert_counts(passes=3, frames_written=12)
