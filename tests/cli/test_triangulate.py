"""`triangulate`, on particles whose places are known."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from command import refused, rigpipe, run
from listed import measure
from recipes import commands_under
from rigs import Camera, Rig
from scenes import cameras_looking_in, draw_particles, seen_by, write_rig

SQUARE = [(-25, -15), (25, -15), (-25, 15), (25, 15)]
PIPELINE = "spots threshold=0 | triangulate rig.yaml out=points.csv"


def film(cameras, clouds, noise=0, hidden=0, absent=()):
    """A set for each cloud. Each camera misses the share `hidden` of the particles."""
    rng = np.random.default_rng(5)
    write_rig(cameras)

    def shoot(camera, cloud):
        centres = seen_by(camera, cloud) + rng.normal(0, noise, (len(cloud), 2))
        return draw_particles(camera["size"], centres[rng.random(len(cloud)) >= hidden])

    def frames(camera):
        return {
            key: shoot(camera, one) for key, one in enumerate(clouds) if (camera["name"], key) not in absent
        }

    return Rig([Camera(camera["name"], frames(camera)) for camera in cameras])


def clouds_of(count, sets=1):
    return np.random.default_rng(count).uniform(-0.5, 0.5, (sets, count, 3))


def read_points(path="points.csv"):
    header, *rows = Path(path).read_text().splitlines()
    assert header == "set,x,y,z,error,cameras"
    return np.array([row.split(",") for row in rows], float).reshape(-1, 6)


def score(points, cloud, within):
    """The shares of particles that were found, and of points that are false."""
    distances, nearest = KDTree(cloud).query(points[:, 1:4])
    found = len(set(nearest[distances < within]))
    return found / len(cloud), 1 - found / len(points)


def test_a_thousand_particles():
    clouds = clouds_of(1000, sets=3)
    film(cameras_looking_in(SQUARE, 1024), clouds, noise=0.2)
    Path("in").rename("tank")
    rigpipe(*commands_under("Particles in space")[0])
    points = read_points()
    found, false = np.mean(
        [score(points[points[:, 0] == i], one, 0.004) for i, one in enumerate(clouds)], axis=0
    )
    print(f"found {found:.2%}, false {false:.2%}")
    assert found > 0.99
    assert false < 0.001


@pytest.mark.emulated
def test_points_and_errors_are_those_of_least_squares(backend):
    cameras, (cloud,) = cameras_looking_in(SQUARE, 96), clouds_of(5)
    rig = film(cameras, [cloud], noise=0.2)
    measure(rig, PIPELINE.replace("spots", "spots s.csv"), backend=backend)
    spots = np.loadtxt("s.csv", delimiter=",", skiprows=1, usecols=(2, 3)).reshape(4, 5, 2)
    points = read_points()
    assert points[:, 5].tolist() == [4] * 5

    def offsets(point):
        away = spots - np.array([seen_by(camera, point[None]) for camera in cameras])
        return away[range(4), np.linalg.norm(away, axis=2).argmin(axis=1)].ravel()

    for point in points:
        best = least_squares(offsets, point[1:4])
        np.testing.assert_allclose(point[1:4], best.x, atol=5e-5)
        assert point[4] == pytest.approx(np.sqrt(2 * best.cost / 4), abs=1e-3)


@pytest.mark.parametrize(
    ("angles", "count", "hidden"),
    [
        ([(-20, 0), (20, 0)], 8, 0),
        ([(-10, 0), (-9, 0), (15, 0)], 100, 0),
        ([(0, 0), (180, 0), (90, 0), (270, 0)], 200, 0),
        ([(30 * i, 25 * (-1) ** i) for i in range(12)], 100, 0.4),
    ],
    ids=["pair", "in a row", "facing", "ring with gaps"],
)
def test_other_rigs(angles, count, hidden):
    (cloud,) = clouds_of(count)
    run(*film(cameras_looking_in(angles, 600), [cloud], 0.1, hidden).arguments, "-p", PIPELINE)
    found, false = score(read_points(), cloud, 0.008)
    assert found >= 0.97
    assert false <= 0.02


@pytest.mark.parametrize(
    "stages",
    [
        "crop 10,20,380,370 | spots threshold=0",
        "flip h only=cam0 | rotate 90 only=cam1 | spots threshold=0",
        "bin 2 | spots threshold=0",
        "spots threshold=0 | bin 4",
    ],
)
def test_the_lens_follows_what_spots_saw(stages):
    (cloud,) = 0.7 * clouds_of(12)
    rig = film(cameras_looking_in(SQUARE, 400), [cloud])
    run(*rig.arguments, "-p", f"{stages} | triangulate rig.yaml out=points.csv")
    assert score(read_points(), cloud, 0.006 if stages.startswith("bin") else 1e-5) == (1, 0)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ("", [4, 3, 0]),
        ("min_cameras=2", [4, 3, 2]),
        ("min_cameras=4", [4, 0, 0]),
        ("only=cam1,cam2", [2, 2, 0]),
    ],
)
def test_sets_that_lack_cameras(options, counts):
    absent = [("cam0", 1), ("cam0", 2), ("cam1", 2)]
    rig = film(cameras_looking_in(SQUARE, 200), clouds_of(1, sets=3), absent=absent)
    run(*rig.arguments, "-p", f"{PIPELINE} {options}", status=None)
    assert read_points()[:, [0, 5]].tolist() == [[i, count] for i, count in enumerate(counts) if count]


def test_a_spot_beyond_the_tolerance_is_left_out():
    cameras = cameras_looking_in(SQUARE, 200)
    rig = film(cameras, clouds_of(1))
    cameras[3]["K"][5] += 2.5
    write_rig(cameras)
    for tolerance, count in ((1, 3), (3, 4)):
        run(*rig.arguments, "-p", f"{PIPELINE} tolerance={tolerance}", "--overwrite")
        assert read_points()[:, 5].tolist() == [count]


def test_a_shared_spot_serves_the_particle_that_needs_it():
    """Two particles nearly line up for cam0. cam1 misses the second."""
    cameras = cameras_looking_in(SQUARE, 200)
    write_rig(cameras)
    axis = np.array(cameras[0]["R"][6:])
    cloud = np.array([0.2 * axis, -0.2 * axis + [0.016, 0, 0]])
    images = [
        draw_particles((200, 200), seen_by(one, cloud[: 2 - (i == 1)])) for i, one in enumerate(cameras)
    ]
    run(*Rig([Camera(f"cam{i}", {1: image}) for i, image in enumerate(images)]).arguments, "-p", PIPELINE)
    points = read_points()
    assert points[:, 5].tolist() == [3, 3]
    np.testing.assert_allclose(points[0, 1:4], cloud[0], atol=1e-4)
    np.testing.assert_allclose(points[1, 1:4], cloud[1], atol=0.01)


def test_shards_and_a_resumed_run_give_the_same_rows():
    rig = film(cameras_looking_in(SQUARE, 200), clouds_of(6, sets=4))
    run(*rig.arguments, "-p", PIPELINE.replace("points", "whole"))
    whole = read_points("whole.csv")
    assert set(whole[:, 0]) == {0, 1, 2, 3}
    for shard in range(2):
        run(*rig.arguments, "-p", PIPELINE.replace("points", "part"), "--shard", f"{shard}/2")
    parts = np.vstack([read_points(path) for path in sorted(Path().glob("part*.csv"))])
    np.testing.assert_array_equal(parts[parts[:, 0].argsort(kind="stable")], whole)
    Path("in/cam0/3.tif").rename("3.tif")
    run(*rig.arguments, "-p", PIPELINE, "--resume", status=None)
    Path("3.tif").rename("in/cam0/3.tif")
    Path("points.csv").unlink()
    run(*rig.arguments, "-p", PIPELINE, "--resume")
    np.testing.assert_array_equal(read_points(), whole)


@pytest.mark.parametrize(
    ("pipeline", "mentions"),
    [
        ("triangulate rig.yaml out=p.csv", ["needs spots"]),
        ("spots threshold=0 | triangulate rig.yaml", ["nowhere", "out=FILE.csv"]),
        (f"{PIPELINE} only=cam0", ["2 cameras", "only 1"]),
        (f"{PIPELINE} min_cameras=5", ["5 cameras", "min_cameras="]),
        (f"{PIPELINE} entry=cam0", ["cam0 and cam1", "same pose"]),
        (PIPELINE.replace("spots", "spots only=cam0,cam1"), ["cam2", "only="]),
        (f"undistort rig.yaml | {PIPELINE}", ["warped", "frames=input"]),
    ],
)
def test_refusals(pipeline, mentions):
    refused(*film(cameras_looking_in(SQUARE, 40), clouds_of(1)).arguments, "-p", pipeline, mentions=mentions)
