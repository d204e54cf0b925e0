"""Crops, flips, rotations and warps."""

import numpy as np
import pytest

from calibrations import LENSES, tilt, write_homography, write_lens, write_map
from reference.geometry import ACCURACY
from rigs import (
    MOSAICS,
    PATTERNS,
    PICTURES,
    Camera,
    Rig,
    assert_identical,
    cameras_from,
    coordinates,
    for_each,
)

WARPS = {
    "undistort": "undistort {cam}-lens.json",
    "rectify": "rectify {cam}-stereo.json",
    "warp": "warp {cam}.txt",
    "remap": "remap {cam}.npy",
}
CHAINS = (
    "undistort {cam}-lens.json | warp {cam}.txt | flip h | rotate 90",
    "flip v | remap {cam}.npy | warp {cam}.txt | rectify {cam}-stereo.json frames=input",
)


def calibrated(cameras, holes=False):
    """A rig with the files that WARPS read. The cameras take the kinds of lens in turn."""
    rng = np.random.default_rng(1)
    for index, camera in enumerate(cameras):
        name, size, kind = camera.name, camera.size, list(LENSES)[index % len(LENSES)]
        write_lens(f"{name}-lens.json", size, kind, skew=0.01 * (index % 3 == 1) * min(size[0] / size[1], 1))
        write_lens(f"{name}-stereo.json", size, kind, turn=rng.uniform(-0.1, 0.1, 3) * min(size) / max(size))
        write_homography(f"{name}.txt", tilt(rng, size))
        write_map(f"{name}.npy", size, size, holes)
    return Rig(cameras)


def check_positions(rig, pipeline, *options, backend):
    images = rig.process(pipeline, *options, backend=backend)
    for name, frame in rig.expected(pipeline).items():
        certain = np.isfinite(frame.slack)
        assert np.isfinite(frame.values[certain]).mean() > 0.05, name
        np.testing.assert_allclose(
            images[name][certain], frame.values[certain], rtol=0, atol=ACCURACY, err_msg=name
        )
    if backend != "cpu":
        assert_identical(images, rig.process(pipeline))


def test_copies_are_exact_and_keep_the_pattern_true(backend):
    """Each move has cameras of its own. A wrong pattern shows in the colours that `wb` scales."""
    rng = np.random.default_rng(2)
    moves = ("flip h", "flip v", "rotate 90", "rotate 180", "rotate 270", "crop 1,0,4,3", "crop 2,1,3,2")
    rows = [(f"{kind}{w}{h}", w, h, kind) for kind in PATTERNS for w in (5, 6) for h in (3, 4)]
    cameras, stages = [], []
    for index, move in enumerate(moves):
        fitting = [row for row in MOSAICS + PICTURES if "crop" not in move or min(row[1:3]) > 4]
        group = cameras_from(rng, [(f"{name}_{index}", *rest) for name, *rest in rows + fitting])
        cameras += group
        stages.append(f"{move} only={','.join(camera.name for camera in group)}")
    rig, pipeline = Rig(cameras), " | ".join([*stages, "wb 0.5,1,0.25"])
    images = rig.process(pipeline, backend=backend)
    for name, frame in rig.expected(pipeline).items():
        np.testing.assert_array_equal(images[name], frame.values, err_msg=name)


def test_rotation_is_clockwise():
    rig = Rig([Camera("a", {1: np.uint16([[1, 2, 3], [4, 5, 6]])})])
    assert rig.process("rotate 90")["a/1"].tolist() == [[4, 1], [5, 2], [6, 3]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_turns_are_exact_across_tiles(dtype, channels):
    frame = np.random.default_rng(4).uniform(0, 255, (531, 150, channels)).astype(dtype).squeeze()
    rig = Rig([Camera(name, {1: frame}) for name in "abc"])
    images = rig.process("crop 3,5,140,520 only=c | rotate 90 only=a,c | rotate 270 only=b | flip v only=c")
    np.testing.assert_array_equal(images["a/1"], np.rot90(frame, -1))
    np.testing.assert_array_equal(images["b/1"], np.rot90(frame))
    np.testing.assert_array_equal(images["c/1"], np.rot90(frame[5:525, 3:143], -1)[::-1])


def test_a_run_of_copies_is_one_pass(backend):
    cameras = cameras_from(np.random.default_rng(3), [row for row in MOSAICS + PICTURES if min(row[1:3]) > 4])
    crops = for_each(cameras, lambda camera: f"1,3,{camera.size[1] - 2},{camera.size[0] - 3}")
    Rig(cameras).check(f"rotate 270 | crop {crops} | flip h", backend=backend).assert_counts(passes=1)


@pytest.mark.parametrize("pipeline", [*WARPS.values(), *CHAINS])
def test_samples_match_the_reference(pipeline, backend):
    rig = calibrated(cameras_from(np.random.default_rng(4), PICTURES), holes=pipeline == WARPS["remap"])
    rig.check(pipeline, backend=backend).assert_counts(passes=1)


def test_a_divisor_just_below_one_rounds_as_in_plain_c():
    rig, pipeline = calibrated(cameras_from(np.random.default_rng(4), PICTURES)), "rectify {cam}-stereo.json"
    assert_identical(rig.process(pipeline), rig.process(pipeline, env={"RIGPIPE_CPU": "plain"}))


@pytest.mark.parametrize("pipeline", [*WARPS.values(), CHAINS[0]])
def test_positions_hold_up_to_16384_a_side(pipeline, backend):
    sizes = [size for size in ((203, 151), (16384, 4), (4, 16384)) for _ in LENSES]
    rig = calibrated([coordinates(f"c{index}", size) for index, size in enumerate(sizes)])
    check_positions(rig, pipeline, backend=backend)


@pytest.mark.parametrize(
    "pipeline",
    [
        "undistort {cam}-lens.json size=260x97",
        "undistort {cam}-lens.json zoom=0.7",
        "undistort {cam}-lens.json matrix=150,170,90.5,60 zoom=1.2 size=180x140",
        "rectify {cam}-stereo.json size=240x121",
        "warp {cam}.txt size=260x97",
        "crop 20,10,150,100 | warp {cam}.txt size=203x151",
        CHAINS[1],
    ],
)
def test_positions_follow_the_options(pipeline):
    rig = calibrated([coordinates(kind, (203, 151)) for kind in LENSES])
    check_positions(rig, pipeline, backend="cpu")


def test_a_warp_keeps_one_side_of_the_horizon(backend):
    """The horizon is the row y = 20.5. The sign of the matrix must not matter."""
    horizon = np.array([[1, 0, -40], [0, 0, 30], [0, 0.05, -1.025]])
    matrix = np.array([[1, 0, 100], [0, 1, 100], [0, 0, 1]]) @ horizon
    cameras = [coordinates(f"{side}{sign}", (80, 60)) for side in ("usual", "other", "both") for sign in "12"]
    for camera in cameras:
        write_homography(f"{camera.name}.txt", matrix * (1 if camera.name[-1] == "1" else -3))
    sides = for_each(cameras[2:], lambda camera: camera.name[:-1], "side")
    rig, pipeline = Rig(cameras), f"warp {{cam}}.txt size=200x200 {sides}"
    check_positions(rig, pipeline, backend=backend)
    rows = {name: samples[..., 1] for name, samples in rig.process(pipeline).items()}
    assert np.nanmax(rows["other2/1"]) < 20.5 < np.nanmin(rows["usual2/1"])


def test_consecutive_warps_sample_once_even_unfused(backend):
    """Half a pixel there and back would blur noise, if it were sampled twice."""
    write_homography("there.txt", [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    write_homography("back.txt", [[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    cameras = cameras_from(np.random.default_rng(5), PICTURES)
    rig = Rig(cameras)
    for options, processor in (([], "cpu"), (["--no-fuse"], backend)):
        images = rig.process("warp there.txt | flip h | flip h | warp back.txt", *options, backend=processor)
        for camera in cameras:
            np.testing.assert_array_equal(images[f"{camera.name}/1"][:-1, :-1], camera.frames[1][:-1, :-1])


@pytest.mark.parametrize(("shift", "lost"), [(0, 0), (0.003, 0), (0.005, 1), (1, 1)])
def test_the_outermost_pixel_centres_are_inside(shift, lost):
    write_homography("shift.txt", [[1, 0, shift], [0, 1, -shift], [0, 0, 1]])
    valid = ~np.isnan(Rig([Camera("a", {1: np.ones((5, 7), np.uint16)})]).process("warp shift.txt")["a/1"])
    np.testing.assert_array_equal(valid, np.pad(np.ones((5 - lost, 7 - lost), bool), ((0, lost), (lost, 0))))


@pytest.mark.parametrize("depth", ["8", "16"])
def test_developing_then_undistorting(depth, backend):
    rig = calibrated(cameras_from(np.random.default_rng(6), MOSAICS[1:]))
    pipeline = f"black 64 | demosaic | gamma srgb | {WARPS['undistort']} | gain 1.1"
    rig.check_steps(pipeline, backend=backend, depth=depth).assert_counts(passes=2)
