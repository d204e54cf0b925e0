"""Lenses after other stages, hard coefficients, turning points, and cameras that share an entry."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from calibrations import LENSES, write_lens, write_text
from command import refused
from reference.geometry import ACCURACY, distort, pixel_centres, turning_point
from rigs import Rig, assert_identical, coordinates

SIZE = (240, 160)
STATED = {"width": SIZE[0], "height": SIZE[1]}
MOVES = (
    "bin 2",
    "resize 400x100",
    "crop 60,30,150,100",
    "crop 0,0,150,100",
    "flip h",
    "flip v",
    "rotate 90",
    "rotate 180",
    "crop 41,20,180,120 | rotate 270 | bin 2 | flip h",
)


def amend(path, **keys):
    return write_text(path, json.dumps(json.loads(Path(path).read_text()) | keys))


def write_pair(path, **keys):
    """Two lenses and their pose."""
    left, right = ([[focal, 0, 121], [0, focal, 78], [0, 0, 1]] for focal in (210, 214))
    lenses = {"M1": left, "D1": LENSES["five"][1], "M2": right, "D2": LENSES["eight"][1]}
    return write_text(path, json.dumps(lenses | {"R": [0.01, 0.03, -0.02], "T": [-9, 0.2, 0.1]} | keys))


def assert_same_view(rig, pipeline, other, backend="cpu"):
    """A mean over an area is not quite the position at its centre, and `resize` holds its edges."""
    images, expected = rig.process(pipeline, backend=backend), rig.process(other)
    for name, positions in images.items():
        inside = ((positions > 2) & (positions < np.subtract(SIZE, 3))).all(axis=2)
        errors = np.abs(positions - expected[name])[2:-2, 2:-2][inside[2:-2, 2:-2]]
        assert np.isfinite(errors).sum() > 0.5 * positions.size, name
        assert np.nanmax(errors) < (0.2 if "resize" in pipeline else 0.02), name


@pytest.mark.parametrize("size", [{}, STATED], ids=["unstated", "stated"])
@pytest.mark.parametrize("moves", MOVES)
def test_a_lens_follows_the_stages_before_it(moves, size, backend):
    rig = Rig([coordinates(kind, SIZE) for kind in LENSES])
    for index, kind in enumerate(LENSES):
        amend(write_lens(f"{kind}.json", SIZE, kind, skew=0.02, turn=[0.03, -0.05, 0.02 * index]), **size)
    for stage in ("undistort {cam}.json zoom=0.95", "rectify {cam}.json"):
        assert_same_view(rig, f"{moves} | {stage}", f"{stage} | {moves}", backend)


@pytest.mark.parametrize("moves", MOVES)
def test_a_pose_follows_too(moves):
    rig, stage = (
        Rig([coordinates(name, SIZE) for name in ("left", "right")]),
        f"rectify {write_pair('p.json')}",
    )
    assert_same_view(rig, f"{moves} | {stage}", f"{stage} | {moves}")


@pytest.mark.parametrize("is_stated", [False, True])
@pytest.mark.parametrize(
    ("moves", "size"), [("bin 2", (120, 80)), ("crop 60,30,150,100", (150, 100)), ("rotate 90", (160, 240))]
)
def test_a_lens_of_the_moved_frames_applies_as_it_is(moves, size, is_stated):
    amend(write_lens("lens.json", size, "five"), **({"resolution": size} if is_stated else {}))
    Rig([coordinates("a", SIZE)]).check(f"{moves} | undistort lens.json")


def test_frames_settles_what_the_file_cannot():
    rig, crop = Rig([coordinates("a", SIZE)]), "crop 4,2,232,156"
    stage = f"undistort {write_lens('lens.json', SIZE, 'five')}"
    refused(*rig.arguments, "-p", f"{crop} | {stage}", "-o", "out", mentions=["lens.json", "frames=camera"])
    assert_same_view(rig, f"{crop} | {stage} frames=camera", f"{stage} | {crop}")
    rig.check(f"{crop} | {stage} frames=input")
    rig.check(f"flip h | {stage} frames=input")


@pytest.mark.parametrize(
    ("pipeline", "size", "keys", "mention"),
    [
        ("undistort lens.json", (480, 320), {}, "principal point"),
        ("undistort lens.json", (120, 80), {}, "principal point"),
        ("bin 2 | undistort lens.json", (480, 320), {}, "principal point"),
        ("bin 2 | undistort lens.json", SIZE, {"resolution": (480, 320)}, "240x160 from the camera"),
        ("bin 2 | undistort lens.json frames=input", SIZE, STATED, "frames="),
        ("undistort lens.json | undistort lens.json frames=camera", SIZE, {}, "frames=camera"),
    ],
)
def test_a_lens_for_other_frames_is_refused(pipeline, size, keys, mention):
    amend(write_lens("lens.json", size, "five"), **keys)
    rig = Rig([coordinates("a", SIZE)])
    refused(*rig.arguments, "-p", pipeline, "-o", "out", mentions=["lens.json", mention])


def test_a_homography_with_an_input_size_follows_or_is_refused():
    matrix = [[1.02, 0.01, -3], [-0.02, 0.99, 2], [1e-5, 0, 1]]
    write_text("h.json", json.dumps({"H": matrix, "input_size": SIZE} | STATED))
    rig = Rig([coordinates("a", SIZE)])
    for moves in ("bin 2", "crop 10,10,220,140 | rotate 90"):
        assert_same_view(rig, f"{moves} | warp h.json", "warp h.json")
    amend("h.json", input_size=(120, 80))
    refused(*rig.arguments, "-p", "warp h.json", "-o", "out", mentions=["h.json", "120x80", "240x160"])


def hard_coefficients(rng, kind, reach):
    """Large terms that nearly cancel over the rays up to a squared radius, or angle, of `reach`."""
    if kind == "rational":
        dip = rng.uniform(0.2, 0.9) * reach
        below = (Polynomial([-dip, 1]) ** 2 + (dip * 10 ** rng.uniform(-2.3, -1)) ** 2) * Polynomial(
            [reach, 1]
        )
        below /= below.coef[0]
        above = below + Polynomial([0, 0.1 / reach]) * Polynomial([1, -1 / dip]) ** 2
        return [*above.coef[1:3], *rng.uniform(-0.003, 0.003, 2), above.coef[3], *below.coef[1:]]
    count = 4 if kind == "fisheye" else 3
    ripple = Polynomial.fromroots([0, *np.linspace(0.3, 0.95, count - 1) * reach]) / reach**count
    k = ripple.coef[1:] * rng.uniform(2, 9) * (1 if kind == "fisheye" else -1)
    return list(k) if kind == "fisheye" else [*k[:2], 0.001, -0.002, k[2]]


def assert_positions(rig, lenses, options, backend, least_valid):
    """Returns, for each camera, how many pixels only the turning point has made invalid."""
    pipeline, folded = f"undistort {{cam}}.json {options}", {}
    images = rig.process(pipeline, backend=backend)
    for camera in rig.cameras:
        lens, got = lenses[camera.name], images[f"{camera.name}/1"]
        focal, centre = lens["K"][0][0], np.array(lens["K"])[:2, 2]
        rays = (np.dstack(pixel_centres(camera.size)) - centre) / (focal * lens.get("zoom", 1))
        wanted = np.dstack(distort(rays[..., 0], rays[..., 1], lens)) * focal + centre
        inside = np.minimum(wanted, np.subtract(camera.size, 1) - wanted).min(axis=2)
        beyond = np.hypot(rays[..., 0], rays[..., 1]) / lens.get("turn", turning_point(lens))
        valid = (inside > 0.01) & (beyond < 0.9999)
        assert valid.mean() > least_valid, camera.name
        np.testing.assert_allclose(got[valid], wanted[valid], rtol=0, atol=ACCURACY, err_msg=str(lens))
        assert np.isnan(got[(inside < -0.01) | (beyond > 1.0001)]).all(), lens
        folded[camera.name] = ((inside > 0) & (beyond > 1)).sum()
    if backend != "cpu":
        assert_identical(images, rig.process(pipeline))
    return folded


def lens_file(name, size, focal, model, coefficients, **notes):
    matrix = [[focal, 0, size[0] / 2 - 0.7], [0, focal, size[1] / 2 - 0.3], [0, 0, 1]]
    lens = {"K": matrix, "D": coefficients, "model": model}
    write_text(f"{name}.json", json.dumps(lens))
    return lens | notes


@pytest.mark.parametrize("kind", ["rational", "pinhole", "fisheye"])
def test_positions_hold_with_hard_coefficients(kind, backend):
    rng, cameras, lenses = np.random.default_rng(1), [], {}
    for index, size in enumerate([(1300, 40), (4096, 16), (16, 4096), (16384, 6), (6, 16384)] * 3):
        radius, name = rng.uniform(0.3, 1.5), f"c{index}"
        reach = (np.arctan(radius) if kind == "fisheye" else radius) ** 2
        coefficients = hard_coefficients(rng, kind, reach)
        if kind != "fisheye":
            coefficients[2:4] = np.multiply(coefficients[2:4], min(size) / max(size))
        model = "fisheye" if kind == "fisheye" else "pinhole"
        notes = {"turn": np.inf} if kind == "rational" else {}
        lenses[name] = lens_file(name, size, max(size) / 2 / radius, model, coefficients, **notes)
        cameras.append(coordinates(name, size))
    assert_positions(Rig(cameras), lenses, "", backend, 0.3)


@pytest.mark.parametrize("kind", ["rational", "fisheye"])
def test_hard_coefficients_rectify_and_follow_a_turn(kind, backend):
    size, rng = (16384, 8), np.random.default_rng(2)
    model, coefficients = kind.replace("rational", "pinhole"), hard_coefficients(rng, kind, 0.3)
    lens = lens_file("a", size, 15000, model, coefficients)
    amend("a.json", R=[[1, 0, 1e-3], [0, 1, 0], [-1e-3, 0, 1]], P=lens["K"])
    rig = Rig([coordinates("a", size)])
    wanted = rig.expected("rectify a.json | rotate 180")["a/1"]
    got = rig.process("rotate 180 | rectify a.json", backend=backend)["a/1"]
    certain = np.isfinite(wanted.slack) & np.isfinite(wanted.values)
    assert certain.mean() > 0.05
    np.testing.assert_allclose(got[certain], wanted.values[certain], rtol=0, atol=ACCURACY)


def test_a_pole_beside_a_zero_is_no_turning_point(backend):
    above, below = (Polynomial([1, -1 / root]) for root in (0.1, 0.1 + 1e-7))
    above *= Polynomial([1, -0.1])
    coefficients = [*above.coef[1:], 0, 0, 0, below.coef[1], 0, 0]
    lenses = {"a": lens_file("a", (640, 480), 600, "pinhole", coefficients, turn=np.inf)}
    assert_positions(Rig([coordinates("a", (640, 480))]), lenses, "", backend, 0.99)


def test_rays_beyond_the_turning_point_are_invalid(backend):
    models = {
        "falls": ("pinhole", [-0.3, 0, 0.001, 0, 0]),
        "rises_again": ("pinhole", [-0.6, 0.12, 0, 0, 0]),
        "rational": ("pinhole", [0, 0, 0, 0, 0, 0.9, 0, 0]),
        "pole": ("pinhole", [0, 0, 0, 0, 0, -1, 0, 0]),
        "cancels": ("pinhole", [-20.3, 106.01, 0, 0, -30.003, -20, 100.01, 0]),
        "fisheye": ("fisheye", [-0.4, 0, 0, 0]),
    }
    lenses = {name: lens_file(name, SIZE, 150, *model, zoom=0.4) for name, model in models.items()}
    rig = Rig([coordinates(name, SIZE) for name in models])
    assert min(assert_positions(rig, lenses, "zoom=0.4", backend, 0.05).values()) > 1000


@pytest.mark.parametrize(
    ("names", "pipeline", "file"),
    [
        ("left right", "rectify pair.json entry=1", "pair.json"),
        ("left right", "undistort pair.json entry=left", "pair.json"),
        ("a b", "undistort pair.json entry=1", "pair.json"),
        ("a b", "rectify pair.json entry@a=2 entry@b=2", "pair.json"),
        ("cam1 cam2", "undistort pair.json entry@cam2=2", "pair.json"),
        ("left right", "rectify side.json", "side.json"),
        ("left right", "crop 0,0,200,100 value@right=0,8,200,100 | rectify pair.json", "rows"),
        ("left right", "flip v only=left | rectify pair.json", "rows"),
    ],
)
def test_a_pair_that_cannot_be_meant_is_refused(names, pipeline, file):
    write_pair("pair.json", **STATED)
    write_lens("side.json", SIZE, "five", turn=[0, 0.02, 0])
    rig = Rig([coordinates(name, SIZE) for name in names.split()])
    refused(*rig.arguments, "-p", pipeline, "-o", "out", mentions=[*names.split(), file])


@pytest.mark.parametrize(
    ("names", "pipeline"),
    [
        ("a b", "undistort side.json"),
        ("a b", "undistort pair.json entry@a=1 entry@b=1"),
        ("monday tuesday friday", "rectify pair.json entry=1"),
        ("a b", "rectify side.json only=a | rectify side.json only=b"),
    ],
)
def test_cameras_may_share_a_lens_on_purpose(names, pipeline):
    write_pair("pair.json")
    write_lens("side.json", SIZE, "five", turn=[0, 0.02, 0])
    first, *others = Rig([coordinates(name, SIZE) for name in names.split()]).process(pipeline).values()
    assert np.isfinite(first).mean() > 0.5
    for other in others:
        np.testing.assert_array_equal(other, first)
