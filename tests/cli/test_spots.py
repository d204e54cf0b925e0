"""`spots`, against scipy.ndimage."""

import numpy as np
import pytest
from scipy import ndimage

from listed import measure, read_list
from rigs import Camera, Rig


def expected_spots(samples, threshold, min_area=1):
    values = samples.astype(np.float64)
    labels, count = ndimage.label(values > threshold, np.ones((3, 3)))
    if not count:
        return np.zeros((0, 5))
    values, index = np.where(labels, values, 0), np.arange(1, count + 1)
    centres = np.array(ndimage.center_of_mass(values, labels, index))
    areas = ndimage.sum_labels(labels > 0, labels, index)
    sums, peaks = ndimage.sum_labels(values, labels, index), ndimage.maximum(values, labels, index)
    return np.column_stack([centres[:, 1], centres[:, 0], areas, sums, peaks])[areas >= min_area]


def check_spots(rig, threshold, backend, min_area=1, before=""):
    pipeline = f"{before}spots s.csv threshold={threshold} min_area={min_area} capacity=1000000"
    measure(rig, pipeline, backend=backend).assert_counts(records_lost=0, frames_written=0)
    header, groups = read_list("s.csv")
    assert header == ["x", "y", "area", "sum", "peak"]
    total = 0
    for name, frame in rig.expected(before).items():
        expected = expected_spots(frame.values, threshold, min_area)
        found = groups.pop(tuple(reversed(name.split("/"))), np.zeros((0, 5)))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9 * (expected[:, 3:] > 1e-9).all())
        total += len(expected)
    assert total
    assert not groups


def spiral(side):
    mask, (x, y, dx, dy) = np.zeros((side, side), bool), (0, 0, 1, 0)
    for length in [side - 1, *np.repeat(np.arange(side - 1, 0, -2), 2)]:
        steps = np.arange(length + 1)
        mask[y + dy * steps, x + dx * steps] = True
        x, y, dx, dy = x + dx * length, y + dy * length, -dy, dx
    return mask


def awkward_masks():
    y, x = np.indices((300, 333))
    return {
        "spiral": spiral(401),
        "chequerboard": (x + y) % 2 == 0,
        "white": np.ones((700, 1024), bool),
        "black": np.zeros((40, 40), bool),
        "dots": (x % 2 == 0) & (y % 2 == 0),
        "comb": (x % 2 == 1) | (y == 299),
        "falling": (x - y) % 3 == 0,
        "rising": (x + y) % 3 == 0,
        "rings": np.hypot(x - 160, y - 150).astype(int) % 4 == 0,
        "edges": (np.indices((50, 64))[1] % 63 == 0),
        "column": np.arange(5000)[:, None] % 7 > 0,
        "row": np.arange(70000)[None] % 37 > 0,
        "dot": np.ones((1, 1), bool),
    }


def lit(rng, mask, dtype=np.uint16):
    return np.where(mask, rng.uniform(1001, 65536, mask.shape), rng.uniform(0, 1000, mask.shape)).astype(
        dtype
    )


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_awkward_shapes(backend, dtype):
    rng = np.random.default_rng(1)
    assert ndimage.label(spiral(401), np.ones((3, 3)))[1] == 1
    rig = Rig([Camera(name, {1: lit(rng, mask, dtype)}) for name, mask in awkward_masks().items()])
    check_spots(rig, 1000, backend)


@pytest.mark.parametrize("min_area", [1, 2, 40])
def test_random_images(backend, min_area):
    """Around a density of 0.41 the regions begin to span the frame."""
    rng = np.random.default_rng(min_area)
    cameras = [
        Camera(f"c{i}", {key: lit(rng, rng.random(shape) < density) for key, density in enumerate(densities)})
        for i, (shape, densities) in enumerate(
            [((310, 640), (0.41, 0.01, 0.3)), ((257, 257), (0.6, 0.38)), ((900, 31), (0.1, 0.9, 0.45))]
        )
    ]
    check_spots(Rig(cameras), 1000, backend, min_area)


def test_after_other_stages_and_a_merge(backend):
    rng = np.random.default_rng(2)
    rig = Rig([Camera(name, {1: lit(rng, rng.random((90, 100)) < 0.2)}) for name in "ab"])
    check_spots(rig, 300, backend, before="gain 0.25 | combine max | ")


def test_each_float_region_has_its_own_scale(backend):
    values = np.zeros((5, 40), np.float32)
    values[0, :3], values[2, 30:35], values[4, 1:4] = (
        [1e30, 3e30, 2e30],
        1e-20 * np.arange(1, 6),
        [1, np.nan, 2],
    )
    check_spots(Rig([Camera("a", {1: values})]), 0, backend)


def test_regions_without_a_centroid(backend):
    rig = Rig([Camera("a", {1: np.array([[np.inf, 1, -9, 2, -2, -9, -1, -3]], np.float32)})])
    measure(rig, "spots s.csv threshold=-5", backend=backend)
    expected = [[np.nan, np.nan, 2, np.inf, np.inf], [np.nan, np.nan, 2, 0, 2], [6.75, 0, 2, -4, -1]]
    np.testing.assert_array_equal(read_list("s.csv")[1]["1", "a"], expected)


def test_each_camera_may_have_its_own_options(backend):
    samples = np.array([[9, 9, 0, 5, 0, 5, 5, 5]], np.uint16)
    rig = Rig([Camera(name, {1: samples}) for name in "abcd"])
    measure(rig, "spots s.csv threshold=1 threshold@a=5 min_area@b=3 only=a,b,c", backend=backend)
    areas = {camera: rows[:, 2].tolist() for (_, camera), rows in read_list("s.csv")[1].items()}
    assert areas == {"a": [2], "b": [3], "c": [2, 1, 3]}


def test_a_full_list_keeps_the_first_and_fails_the_run(backend):
    rng = np.random.default_rng(3)
    frames = {1: lit(rng, awkward_masks()["dots"]), 2: lit(rng, awkward_masks()["comb"])}
    rig = Rig([Camera("crowded", frames), Camera("calm", {1: frames[2], 2: frames[2]})])
    result = measure(rig, "spots s.csv threshold=1000 capacity=700", backend=backend, status=1)
    everything = expected_spots(frames[1], 1000)
    result.assert_mentions("crowded", len(everything), 700, "capacity=")
    result.assert_counts(records_lost=len(everything) - 700, sets=2)
    groups = read_list("s.csv")[1]
    np.testing.assert_allclose(groups.pop(("1", "crowded")), everything[:700])
    assert len(groups) == 3
    for rows in groups.values():
        np.testing.assert_allclose(rows, expected_spots(frames[2], 1000))


def test_the_most_cameras_and_the_widest_frame(backend):
    rng = np.random.default_rng(4)
    cameras = [Camera(f"c{i}", {1: lit(rng, rng.random((3, 5)) < 0.4)}) for i in range(1023)]
    cameras.append(Camera("widest", {1: lit(rng, np.arange(262144)[None].repeat(2, axis=0) != 9)}))
    check_spots(Rig(cameras), 1000, backend)


@pytest.mark.parametrize(("least", "most"), [(1, 1), (1, 40), (3, 9)])
def test_max_area_leaves_out_larger_regions(least, most, backend):
    rng = np.random.default_rng(most)
    samples = lit(rng, rng.random((50, 90)) < 0.35)
    options = f"threshold=1000 min_area={least} max_area={most}"
    measure(Rig([Camera("a", {1: samples})]), f"spots s.csv {options}", backend=backend)
    expected = expected_spots(samples, 1000, least)
    assert 0 < (expected[:, 2] <= most).mean() < 1
    np.testing.assert_allclose(read_list("s.csv")[1]["1", "a"], expected[expected[:, 2] <= most], rtol=1e-9)
