"""A pair's geometry on its way from `rectify` to `depth`, `cloud` and the report."""

import importlib
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plyfile import PlyData
from scipy import ndimage

from bag_files import camera_info, image, write_mcap
from calibrations import write_text
from command import ROOT, refused, run
from images import files_under, read_image, write_image
from recipes import commands_under

SIZE = (96, 72)
K = np.array([[100, 0, 47.5], [0, 100, 35.5], [0, 0, 1]])
WALL = 1.25  # metres from every camera, so 10 cm give a disparity of 8
PAINT = ndimage.gaussian_filter(np.random.default_rng(1).random((3, 200, 200)), (0, 1, 1))
CHAIN = "disparity range=0,32 | depth"


def paint_at(x, y):
    """The wall's colour."""
    at = np.array([y, x]) * 80 + 100
    return np.stack([ndimage.map_coordinates(plane, at, order=1) * 255 for plane in PAINT], -1)


def view_from(x, y):
    v, u = np.indices(SIZE[::-1])
    return paint_at(x + (u - K[0, 2]) * WALL / 100, y + (v - K[1, 2]) * WALL / 100).round().astype(np.uint8)


def entry(name, x, y, turn=(0, 0, 0), **changes):
    rotation = cv2.Rodrigues(np.array(turn, float))[0]
    lens = {"name": name, "size": SIZE, "model": "pinhole", "K": K.ravel().tolist(), "D": [0] * 5}
    return lens | {"R": rotation.ravel().tolist(), "t": (-rotation @ [x, y, 0]).tolist()} | changes


def write_rig(sets=1, **places):
    for name, place in places.items():
        for key in range(sets):
            write_image(f"in/{name}/{key}.png", view_from(*place))
    cameras = [entry(name, *place) for name, place in places.items()]
    write_text("rig.yaml", json.dumps({"rigpipe_format": 1, "cameras": cameras}))


def read_cloud(path):
    ply = PlyData.read(path)
    assert not ply.text
    columns = ply["vertex"]
    return (np.column_stack([columns[name] for name in names]) for names in ("xyz", ("red", "green", "blue")))


def assert_wall(depths):
    assert np.isfinite(depths).mean() > 0.6
    assert np.nanmedian(depths) == pytest.approx(WALL, rel=0.005)


def check_wall(pipeline, origin=(0, 0), source=("in",), **how):
    """The depths are the wall's, and so are the points' places and colours."""
    result = run(*source, "-p", f"{pipeline} | cloud c.ply", "-o", "d.tif", **how)
    depths = read_image("d.tif")
    assert_wall(depths)
    points, colours = read_cloud("c.ply")
    assert_array_equal(points[:, 2], depths[np.isfinite(depths)])
    painted = paint_at(*(points[:, :2] / points[:, 2:] * WALL + origin).T)
    assert np.median(abs(colours - painted)) < (
        7 if "bin" in pipeline else 5
    )  # unrelated places differ by 20
    return result


@pytest.mark.parametrize("place", [(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)], ids=str)
def test_the_second_camera_may_be_on_any_side(place, backend):
    write_rig(a=(0, 0), b=place)
    result = check_wall(f"rectify rig.yaml | {CHAIN}", backend=backend)
    for name, found in zip("ab", result.report["rectified"], strict=True):
        assert found == {"name": name, "size": [96, 72], "K": pytest.approx(K.ravel()), "baseline": 0.1}


@pytest.mark.parametrize("move", ["crop 9,5,80,60", "resize 144x90", "bin 2", "flip h", "rotate 90"])
@pytest.mark.parametrize("position", range(4))
def test_the_geometry_follows_the_pixels(move, position):
    write_rig(a=(0, 0), b=(0.1, 0))
    stages = ["rectify rig.yaml", *CHAIN.split(" | ")]
    stages.insert(position, move)
    check_wall(" | ".join(stages))


def test_crops_that_differ_along_the_rows_and_a_larger_size():
    write_rig(a=(0, 0), b=(0.1, 0))
    result = check_wall(
        f"rectify rig.yaml size=100x80 | crop 4,6,88,70 value@b=9,6,88,70 | resize 176x70 | {CHAIN}"
    )
    assert [camera["K"][:6] for camera in result.report["rectified"]] == [
        pytest.approx([200, 0, cx, 0, 100, 33.5]) for cx in (91.5, 81.5)
    ]


def test_a_pair_is_any_two_of_a_rig():
    write_rig(a=(0, 0), b=(0.05, 0), c=(0.2, 0), d=(0.05, 0.12), e=(0.3, 0))
    result = run("in", "-p", f"rectify rig.yaml pairs=c:a,b:d | {CHAIN} | cloud {{cam}}.ply", "-o", "out")
    baselines = {camera["name"]: camera["baseline"] for camera in result.report["rectified"]}
    assert baselines == pytest.approx({"a": 0.2, "c": 0.2, "b": 0.12, "d": 0.12})
    assert files_under("out") == ["b/0.tif", "c/0.tif"]
    for name in "bc":
        assert_wall(read_image(f"out/{name}/0.tif"))
    check_wall(
        f"rectify rig.yaml | {CHAIN}", (0.05, 0), source=("b=in/b/0.png", "c=in/c/0.png", "--overwrite")
    )


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@pytest.mark.parametrize("model", ["pinhole", "fisheye"])
def test_alpha_is_opencvs(alpha, model):
    write_rig(a=(0, 0), b=(0.1, 0))
    d = np.array([-0.2, 0.03, 0.001, 0.002])
    lens = {"model": model, "D": d.tolist()}
    cameras = [entry("a", 0, 0, **lens), entry("b", 0.1, 0.004, (0.02, -0.03, 0.01), **lens)]
    write_text("rig.yaml", json.dumps({"rigpipe_format": 1, "cameras": cameras}))
    pair = K, d, K, d, SIZE, np.reshape(cameras[1]["R"], (3, 3)), np.reshape(cameras[1]["t"], (3, 1))
    if model == "fisheye":
        projection = cv2.fisheye.stereoRectify(*pair, cv2.CALIB_ZERO_DISPARITY, balance=alpha)[3]
    else:
        projection = cv2.stereoRectify(*pair, alpha=alpha)[3]
    for camera in run("in", "-p", f"rectify rig.yaml alpha={alpha}").report["rectified"]:
        assert_allclose(camera["K"], projection[:, :3].ravel(), atol=0.01)
        assert camera["baseline"] == pytest.approx(-projection[0, 3] / projection[0, 0])


def projection_from(x):
    return K @ np.c_[np.eye(3), [-x, 0, 0]]


def test_a_file_for_each_camera():
    """As ROS has them, though neither is at the origin; and as EuRoC has them, with poses in a body."""
    write_rig(a=(0, 0), b=(0.1, 0))
    for name, x in ("a", 0.06), ("b", 0.16):
        lens = {"K": K.tolist(), "D": [0] * 5}
        write_text(
            f"ros-{name}.yaml", json.dumps(lens | {"R": np.eye(3).tolist(), "P": projection_from(x).tolist()})
        )
        to_body = [[0, -1, 0, 0.3], [1, 0, 0, x], [0, 0, 1, 0.2], [0, 0, 0, 1]]
        write_text(f"body-{name}.yaml", json.dumps(lens | {"T_BS": to_body}))
    for files in "ros-{cam}.yaml", "ros-{cam}.yaml alpha=1", "body-{cam}.yaml":
        check_wall(f"rectify {files} | {CHAIN}", source=("in", "--overwrite"))


def test_a_bag_needs_no_file():
    messages = []
    for side, x in ("left", 0), ("right", 0.1):
        messages.append(camera_info(f"/{side}/camera_info", SIZE, K, [0] * 5, p=projection_from(x)))
        messages.append(image(f"/{side}/image_raw", view_from(x, 0), "rgb8"))
    check_wall(f"rectify | {CHAIN}", source=[write_mcap("drive.mcap", messages)])
    refused("drive.mcap", "-p", "rectify alpha=1", mentions=["alpha", "FILE"])


@pytest.mark.parametrize("position", [1, 3])
def test_the_geometry_outlasts_integrate(position):
    write_rig(2, a=(0, 0), b=(0.1, 0))
    stages = ["rectify rig.yaml", *CHAIN.split(" | "), "cloud c.ply"]
    stages.insert(position, "integrate mean")
    run("in", "-p", " | ".join(stages))
    points, colours = read_cloud("c.ply")
    assert_wall(points[:, 2])
    assert (colours == 255).all() == (position == 3)


def test_points_at_infinity_are_invalid_and_mono_gives_gray():
    write_rig(a=(0, 0), b=(0.1, 0))
    pipeline = (
        'gray | rectify rig.yaml | disparity range=0,16 | expr "(x - 50) + 0 * v" | depth | cloud c.ply'
    )
    run("in", "-p", pipeline, "-o", "d.tif")
    depths = read_image("d.tif")
    assert np.isnan(depths[:, :51]).all()
    assert_allclose(depths[30, 51:90], 10 / np.arange(1, 40), rtol=1e-6)
    _, colours = read_cloud("c.ply")
    assert_allclose(
        colours.T, [(view_from(0, 0) @ [0.2126, 0.7152, 0.0722])[np.isfinite(depths)]] * 3, atol=0.51
    )


def test_clouds_are_guarded_and_resumed():
    write_rig(3, a=(0, 0), b=(0.1, 0))
    job = ("in", "-p", f"rectify rig.yaml | {CHAIN} | cloud points/{{set}}.ply", "-o", "depth/{set}.tif")
    run(*job, "--resume").assert_counts(frames_written=6)
    whole = Path("points/1.ply").read_bytes()
    Path("points/1.ply").write_bytes(whole[:-5])
    run(*job, "--resume").assert_counts(sets_resumed=2)
    assert Path("points/1.ply").read_bytes() == whole
    refused(*job[:3], mentions=["points/0.ply", "--overwrite"])


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (f"rectify rig.yaml | {CHAIN} | cloud all.ply", ["all.ply", "{set}"]),
        (f"rectify rig.yaml | {CHAIN} | cloud points", [".ply"]),
        ("rectify rig.yaml | depth", ["disparity"]),
        ("rectify rig.yaml | disparity | cloud {set}.ply", ["depth"]),
        ("rectify rig.yaml | disparity | colormap jet | depth", ["curve"]),
        ("rectify rig.yaml | disparity | warp shift.txt | depth", ["warp"]),
        ("rectify rig.yaml | warp shift.txt only=b | disparity", ["only one"]),
        ("rectify rig.yaml | crop 0,0,64,64 value@b=0,1,64,64 | disparity", ["rows do not agree"]),
        ("rectify rig.yaml | flip h only=b | disparity", ["rows do not agree"]),
        ("rectify rig.yaml pairs=a:b,b:a", ["camera b", "branch"]),
        ("rectify rig.yaml pairs=a:b entry=a", ["entry@CAM"]),
        ("rectify rig.yaml alpha=2", ["alpha"]),
    ],
)
def test_refusals(pipeline, words):
    write_rig(2, a=(0, 0), b=(0.1, 0))
    write_text("shift.txt", "1 0 2\n0 1 0\n")
    refused("in", "-p", pipeline, mentions=words)


def test_the_recipe_measures_the_sample_scene(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "samples")
    scene = importlib.import_module("stereo_scene")
    shutil.copytree(ROOT / "samples/stereo", "shots")
    Path("cal").mkdir()
    Path("shots/rig.yaml").rename("cal/rig.yaml")
    (command,) = commands_under("Depth and a point cloud")
    run(*command[1:])

    right = scene.CAMERAS[1]
    pose = right.rotation(), -right.rotation() @ np.reshape(right.position, (3, 1))
    to_rectified = cv2.stereoRectify(K, np.zeros(5), K, np.zeros(5), SIZE, *pose)[0]
    points, _ = read_cloud("points/0.ply")
    errors = 1 / scene.trace((0, 0, 0), points @ to_rectified)[0] - 1
    valid = np.isfinite(read_image("depth/0.tif"))
    print(f"{valid.mean():.1%} valid; median error {np.median(abs(errors)):.2%}")
    assert len(points) == valid.sum() > 0.92 * valid.size
    assert abs(np.median(errors)) < 0.001
    assert np.median(abs(errors)) < 0.005
    assert (abs(errors) < 0.03).mean() > 0.98
