"""`project`, `balance` and `blend width=`."""

from pathlib import Path

import numpy as np
import pytest

from calibrations import LENSES
from command import refused
from images import read_image, write_image
from recipes import follow
from reference.geometry import pixel_centres
from reference.rigs import balance, panorama_rays, pixels_of
from rigs import Camera, Rig, assert_identical, coordinates
from scenes import cameras_looking_out, sky, sky_seen_by, write_rig

SIZE = (80, 60)


def assert_positions(found, camera, size, onto="equirect"):
    expected = np.dstack(pixels_of(camera, panorama_rays(*pixel_centres(size), size, onto)))
    inside = np.minimum(expected, np.subtract(SIZE, 1) - expected).min(axis=2)
    assert (inside > 0.01).sum() > 100
    np.testing.assert_allclose(found[inside > 0.01], expected[inside > 0.01], atol=2e-3)
    assert np.isnan(found[~(inside > -0.01)]).all()


@pytest.mark.emulated
@pytest.mark.parametrize("onto", ["equirect", "cylinder"])
def test_project_follows_each_lens(onto, backend):
    """The fisheye sees over 200 degrees, and turns back inside its frame, as the first pinhole does."""
    focals = {"four": 40, "five": 45, "eight": 40, "fisheye": 19}
    cameras = [cameras_looking_out(4, SIZE, focals[kind], kind)[i] for i, kind in enumerate(LENSES)]
    cameras[0]["D"] = [-0.3, 0, 0.002, 0.001]
    rig = Rig([coordinates(camera["name"], SIZE) for camera in cameras])
    pipeline = f"project {write_rig(cameras)} {onto} size=121x50"
    images = rig.process(pipeline, backend=backend)
    assert_identical(images, rig.process(pipeline))
    for camera in cameras:
        assert_positions(images[f"{camera['name']}/1"], camera, (121, 50), onto)
    assert np.isfinite(images["cam3/1"][25, :, 0]).mean() > 200 / 360


@pytest.mark.parametrize("moves", ["flip h", "rotate 90 | flip v", "crop 0,0,80,60 | rotate 180"])
def test_project_follows_earlier_stages_and_keeps_to_fov(moves):
    (camera,) = cameras_looking_out(1, SIZE, 45, "five")
    images = Rig([coordinates("cam0", SIZE)]).process(
        f"{moves} | project {write_rig([camera])} size=200x100 fov=75"
    )
    assert_positions(images["cam0/1"], camera | {"fov": 75}, (200, 100))


def test_a_panorama_from_unequal_exposures():
    cameras = cameras_looking_out(6, (160, 120), 100, "five")
    gains = np.random.default_rng(1).uniform(0.7, 1.3, (6, 3))
    for camera, gain in zip(cameras, gains, strict=True):
        write_image(f"ring/{camera['name']}/1.tif", np.rint(sky_seen_by(camera) * gain).astype(np.uint16))
    write_rig(cameras)
    follow("A panorama", "cpu")
    panorama = read_image("panorama/1.png")[420:600]
    ratios = panorama / sky(panorama_rays(*pixel_centres((2048, 1024)), (2048, 1024)))[420:600]
    levels = ratios.mean(axis=(0, 1))
    np.testing.assert_allclose(levels, gains.mean(axis=0), rtol=0.05)
    assert np.abs(ratios / levels - 1).max() < 0.005


def flat_views(masks, levels, dtype=np.uint16, whites=None):
    """Cameras of one level each. `mask {cam}.png` gives them their edges; floats have those already."""
    cameras = []
    for i, (mask, level) in enumerate(zip(masks, levels, strict=True)):
        write_image(f"c{i}.png", mask.astype(np.uint8))
        samples = np.where(mask, level, np.nan if dtype == np.float32 else 0).astype(dtype)
        cameras.append(Camera(f"c{i}", {1: samples}, whites[i] if whites else 65535))
    return Rig(cameras)


def columns(*spans, shape=(6, 120)):
    x = np.indices(shape)[1]
    return [(x >= first) & (x < end) for first, end in spans]


def levels_of(images):
    return [np.nanmean(samples) for _, samples in sorted(images.items())]


@pytest.mark.emulated
def test_balance_agrees_with_the_reference(backend):
    """Three views overlap each other, with noise, clipped samples and black ones."""
    rng = np.random.default_rng(2)
    scene = rng.uniform(0, 4000, (20, 45, 3))
    cameras = []
    for i, mask in enumerate(columns((0, 30), (10, 40), (25, 45), shape=(20, 45))):
        samples = np.minimum(scene * rng.uniform(0.7, 1.4, 3) + rng.normal(0, 50, scene.shape), 4095)
        cameras.append(
            Camera(f"c{i}", {1: np.where(mask[..., None], samples, np.nan).astype(np.float32)}, 4095)
        )
    cameras[2].frames[2] = cameras[2].frames[1]
    cameras[1].frames[2] = 0.5 * cameras[1].frames[1]
    rig = Rig(cameras)
    images = rig.process("balance", backend=backend)
    assert_identical(images, rig.process("balance"))
    for key in rig.keys:
        frames = rig.frames(key)
        for name, expected in zip(frames, balance(list(frames.values())), strict=True):
            np.testing.assert_allclose(images[f"{name}/{key}"], expected, rtol=1e-5)


def test_each_group_keeps_its_own_level():
    rig = flat_views(columns((0, 20), (10, 30), (40, 60), (50, 70), (90, 99)), [100, 300, 1000, 2000, 7])
    assert levels_of(rig.process("mask {cam}.png | balance")) == pytest.approx([200, 200, 1500, 1500, 7])
    chosen = rig.process("mask {cam}.png | balance only=c2,c3")
    assert levels_of(chosen) == pytest.approx([100, 300, 1500, 1500, 7])


def test_balance_finds_a_narrow_overlap_in_large_frames_of_unequal_depth():
    rig = flat_views(
        columns((0, 514), (513, 1024), shape=(512, 1024)), [100, 77100], np.float32, [255, 65535 * 2]
    )
    first, second = levels_of(rig.process("balance"))
    assert second / first == pytest.approx(2 * 257)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32], ids=["at start", "searched"])
@pytest.mark.parametrize(("overlap", "reach"), [(60, 8), (6, 3)])
def test_views_fade_only_near_the_seam(dtype, overlap, reach, backend):
    rig = flat_views(columns((0, 60 + overlap // 2), (60 - overlap // 2, 120)), [0, 1600], dtype)
    pipeline = "blend width=8" if dtype == np.float32 else "mask {cam}.png | blend width=8"
    images = rig.process(pipeline, backend=backend)
    assert_identical(images, rig.process(pipeline))
    ramp = np.interp(np.arange(120), [59.5 - reach, 59.5 + reach], [0, 1600])
    row = images["combined/1"][3]
    np.testing.assert_allclose(row, ramp, atol=0.01 if reach == 8 else 150)
    np.testing.assert_allclose(row[ramp % 1600 == 0], ramp[ramp % 1600 == 0], atol=0.01)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_an_edge_that_all_share_leaves_the_seam_sharp(dtype):
    """Two views overlap in a quadrant, beside a hole in both. The seam is its diagonal."""
    y, x = np.indices((100, 100))
    hole = np.hypot(x - 40, y - 25) < 9
    rig = flat_views([(x < 70) & ~hole, (y < 70) & ~hole], [0, 1000], dtype)
    blended = rig.process("mask {cam}.png | blend width=4")["combined/1"]
    overlap = (x < 60) & (y < 60) & ~hole
    mixed = (blended > 0.01) & (blended < 999.99)
    assert (np.abs(x - y)[mixed] <= 4 * np.sqrt(2) + 1).all()
    assert mixed[overlap & (np.abs(x - y) < 3)].all()
    assert np.array_equal(np.isnan(blended), hole | ((x >= 70) & (y >= 70)))


@pytest.mark.parametrize(
    ("dtype", "blend"),
    [(np.uint16, "blend"), (np.uint16, "blend width=6"), (np.float32, "blend"), (np.uint16, "bin 2 | blend")],
)
def test_a_seam_may_lie_across_the_panoramas_ends(dtype, blend, backend):
    """Turning the rig by half a turn must only shift the result."""
    cameras = cameras_looking_out(3, SIZE, 26, "fisheye")
    rig = Rig([Camera(f"cam{i}", {1: np.full(SIZE[::-1], 1000 * i, dtype)}) for i in range(3)])
    pipeline = f"project rig.yaml cylinder size=96x6 | {blend}"
    write_rig(cameras)
    first = rig.process(pipeline, backend=backend)["combined/1"]
    write_rig(
        [camera | {"R": (np.reshape(camera["R"], (3, 3)) * [-1, 1, -1]).tolist()} for camera in cameras]
    )
    np.testing.assert_allclose(
        np.roll(first, first.shape[1] // 2, axis=1), rig.process(pipeline)["combined/1"], atol=0.01
    )
    assert 1100 < first[1, 0] < 1900


@pytest.mark.gpu
@pytest.mark.emulated
def test_the_gpu_searches_a_panoramas_seams_as_the_cpu_does():
    """The cameras see the whole band, and bring their own invalid pixels."""
    write_rig([camera | {"D": [0] * 4} for camera in cameras_looking_out(2, (200, 200), 16, "fisheye")])
    x = np.indices((200, 200))[1]
    rig = Rig([Camera(f"cam{i}", {1: np.float32(np.where(abs(x - 102) < 35, i, np.nan))}) for i in range(2)])
    pipeline = "project rig.yaml cylinder size=64x2 | blend width=3"
    images = rig.process(pipeline, backend="cuda")
    assert 0.1 < images["combined/1"].mean() < 0.9
    assert rig.result.report["passes"] > 2
    assert_identical(images, rig.process(pipeline))


def test_refusals():
    write_rig(cameras_looking_out(2, SIZE, 40, "five"))
    Path("lens.yaml").write_text("K: [40, 0, 40, 0, 40, 30, 0, 0, 1]\nD: []\n")
    arguments = Rig([coordinates(f"cam{i}", SIZE) for i in range(2)]).arguments
    for pipeline, mentions in {
        "project rig.yaml equirect": ["size=WxH"],
        "project rig.yaml sphere size=8x4": ["equirect|cylinder"],
        "project lens.yaml size=8x4": ["lens.yaml", "where this camera is"],
        "project rig.yaml size=8x4 entry=cam1": ["same pose"],
        "bin 2 only=cam1 | balance": ["cam0 and cam1", "sizes"],
    }.items():
        refused(*arguments, "-p", pipeline, mentions=mentions)
