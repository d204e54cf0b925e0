"""`disparity` on frames that come without their geometry."""

from importlib import resources
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from command import DATA, refused, run
from images import files_under, read_folder, read_image, write_image
from reference.stereo import disparity


def texture(height, width, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random((height, width)), 0.8) * 60000


def scene(height, width, far, near, seed=0):
    """A box before a wall, at these disparities, with a camera's noise."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((height, width))
    right = texture(height, width, seed)
    shift = np.where((y > height / 3) & (abs(x - width / 2) < width / 5), near, far)
    left = ndimage.map_coordinates(right, (y, x - shift), mode="wrap")
    return [rng.normal(view, 700).astype(np.uint16) for view in (left, right)]


def write_set(key=0, **frames):
    for camera, samples in frames.items():
        write_image(f"in/{camera}/{key}.tif", samples)


def match(left, right, options="", **how):
    write_set(left=left, right=right)
    run("in", "-p", f"disparity {options}", "-o", "d.tif", "--overwrite", **how)
    return read_image("d.tif")


@pytest.mark.parametrize(
    ("size", "span", "far", "near"),
    [
        ((26, 70), (0, 128), 3.3, 9),
        ((19, 33), (-7, 6), -4.5, 2),
        ((12, 290), (5, 38), 5, 37),
        ((9, 64), (-250, 11), 1.2, 8),
        ((17, 31), (2, 3), 2, 2),
        ((1, 300), (0, 4), 1, 1),
        ((4, 60), (-1000, 24), 4, 4),
    ],
    ids=str,
)
def test_it_equals_the_reference(size, span, far, near, backend):
    pair = scene(*size, far, near)
    found = match(*pair, "range={},{}".format(*span), backend=backend)
    assert found.dtype == np.float32
    assert np.isfinite(found).mean() > 0.3
    assert_array_equal(found, disparity(*pair, *span))


def test_the_plain_instruction_set_agrees():
    pair = scene(40, 150, 3.3, 21)
    assert_array_equal(match(*pair, "range=-3,47", env={"RIGPIPE_CPU": "plain"}), disparity(*pair, -3, 47))


def test_large_frames_with_many_speckles():
    left, right = scene(110, 530, 3.3, 12)
    noisy = np.random.default_rng(1).normal(left, 25000).astype(np.float32)
    found = match(noisy, right, "range=0,16")
    assert 0.3 < np.isfinite(found).mean() < 0.9
    assert_array_equal(found, disparity(noisy, right, 0, 16))


@pytest.mark.emulated
def test_invalid_and_flat_parts_give_no_match(backend):
    left, right = (view.astype(np.float32) for view in scene(30, 90, 4, 4))
    left[3:9, 20:30], left[20, 12], right[15:22, 60:70], left[18:, 30:50] = np.nan, np.inf, np.nan, 65535
    colour = np.dstack([right, right / 2, right + 9])
    found = match(left, colour, "range=0,9", backend=backend)
    assert_array_equal(found, disparity(left, colour, 0, 9))
    for part in found[3:9, 20:30], found[20, 12], found[16:21, 66:72], found[20:, 33:47], found[:, :2]:
        assert np.isnan(part).all()
    assert abs(found[:10, 40:80] - 4).max() < 0.3


@pytest.mark.parametrize("kind", ["flat", "unrelated", "one pixel"])
def test_nothing_is_found_where_nothing_matches(kind):
    shape = (1, 1) if kind == "one pixel" else (80, 200)
    frames = np.random.default_rng(1).integers(100, 101 if kind == "flat" else 9999, (2, *shape), np.uint16)
    assert np.isfinite(match(*frames)).mean() < 0.01


@pytest.mark.parametrize("shift", [7, 7.1, 7.25, 7.4, 7.5, 7.75])
def test_fractions_of_a_pixel_in_the_low_bits_and_at_another_exposure(shift):
    left = texture(50, 160)
    right = ndimage.shift(left, (0, -shift), mode="wrap")
    found = match(np.uint16(40000 + left / 300), np.uint16(right), "range=0,16")[:, 20:-8]
    assert np.mean(found) == pytest.approx(shift, abs=0.04)
    assert np.std(found) < 0.08


def test_pairs_of_any_sizes_share_their_launches(backend):
    (a, b), (c, d) = scene(14, 50, 2, 5), scene(20, 30, 4, 1, seed=1)
    write_set(a=a, b=b, c=c, d=d, e=a)
    job = ("in", "--overwrite", "-o", "out")
    one = run(*job, "-p", "disparity range=-6,6 pairs=a:b", backend=backend)
    one.assert_mentions("camera c is in no pair")
    assert files_under("out") == ["a/0.tif"]
    three = run(*job, "-p", "disparity range=-6,6 pairs=c:d,a:b,b:e", backend=backend)
    three.assert_counts(launches=one.report["launches"], frames_written=3, frames_failed=0)
    found = read_folder("out")
    for name, pair in {"a/0": (a, b), "b/0": (b, a), "c/0": (c, d)}.items():
        assert_array_equal(found.pop(name), disparity(*pair, -6, 6))
    assert not found


def test_a_pair_that_lacks_a_frame_gives_nothing_and_the_others_go_on(backend):
    expected = {}
    for key, absent in enumerate(["b", "", "c", "bd", ""]):
        frames = dict(zip("abcd", scene(10, 30, 1, 1, key) + scene(10, 30, 2, 2, key), strict=True))
        write_set(key, **{name: frame for name, frame in frames.items() if name not in absent})
        whole = [pair for pair in ("ab", "cd") if not set(pair) & set(absent)]
        expected |= {f"{a}/{key}": disparity(frames[a], frames[b], 0, 4) for a, b in whole}
    pipeline = "disparity range=0,4 pairs=a:b,c:d | ( combine mean | save both/{set}.tif )"
    result = run("in", "-p", pipeline, "-o", "out", backend=backend, status=None)
    result.assert_counts(incomplete_sets=3, frames_skipped=2, frames_failed=0)
    result.assert_mentions("set 3 lacks b, d", "a pair needs both")
    np.testing.assert_equal(read_folder("out"), expected)
    assert files_under("both") == ["1.tif", "4.tif"]


def test_frames_may_change_their_size():
    pairs = scene(20, 64, 2, 5), scene(64, 20, 1, 3), scene(30, 100, 2, 5)
    for key, (left, right) in enumerate(pairs):
        write_set(key, left=left, right=right)
    run("in", "-p", "disparity range=0,8", "-o", "out/{set}.tif")
    for key, pair in enumerate(pairs):
        assert_array_equal(read_image(f"out/{key}.tif"), disparity(*pair, 0, 8))


def test_later_stages_have_only_the_left_camera():
    pair = scene(20, 40, 2, 2)
    for key in range(2):
        write_set(key, left=pair[0], right=pair[1])
    run(
        "in",
        "-p",
        "disparity range=0,4 | stats s.csv | ( grid | save g/{set}.tif ) | integrate mean",
        "-o",
        "m.tif",
    )
    assert_array_equal(read_image("m.tif"), disparity(*pair, 0, 4))
    assert_array_equal(read_image("g/1.tif"), disparity(*pair, 0, 4))
    assert "right" not in Path("s.csv").read_text()


@pytest.mark.parametrize(
    ("cameras", "pipeline", "words"),
    [
        ("a", "disparity", ["two cameras", "--split"]),
        ("abc", "disparity", ["3 cameras", "pairs="]),
        ("abcd", "disparity", ["camera a", "with b", "pairs="]),
        ("ab", "disparity pairs=a:x", ["'x'"]),
        ("ab", "disparity pairs=a:a", ["itself"]),
        ("ab", "disparity pairs=a,b", ["left:right"]),
        ("abc", "disparity pairs=a:b:c", ["left:right"]),
        ("abc", "disparity pairs=a:b,a:c", ["camera a", "branch"]),
        ("abc", "disparity pairs=a:c only=a,b", ["camera c", "only="]),
        ("ab", "disparity | gain 2 only=b", ["camera b", "first camera"]),
        ("ab", "disparity range=9,9", ["range=9,9"]),
        ("ab", "disparity range=0,1025", ["1024", "resize"]),
        ("ab", "crop 0,0,8,8 only=b | disparity", ["8x8", "16x12"]),
        ("ab", "bands | disparity", ["two cameras"]),
        ("ab", "disparity | depth", ["rectify"]),
        ("ab", "disparity | cloud c.ply", ["depth"]),
    ],
)
def test_refusals(cameras, pipeline, words):
    write_set(**dict.fromkeys(cameras, np.zeros((12, 16), np.uint16)))
    refused("in", "-p", pipeline, "-o", "out", mentions=words)


def test_mosaics_integer_formats_and_too_little_memory_are_refused():
    job = ("synthetic:2", "--frames", 1, "--size", "640x480", "-p", "disparity")
    refused(*job, "--bayer", "rggb", mentions=["demosaic"])
    refused(*job, "-o", "d.png", mentions=["--depth"])
    refused(*job, "--memory", 30, mentions=["--memory"])


def bad_percent(found, truth):
    """Each hole takes the smaller of the nearest valid values in its row. More than a pixel off is bad."""
    width = found.shape[1]
    columns, is_valid = np.arange(width), np.isfinite(found)
    before = np.maximum.accumulate(np.where(is_valid, columns, -1), 1)
    after = np.minimum.accumulate(np.where(is_valid, columns, width)[:, ::-1], 1)[:, ::-1]
    padded = np.pad(found, ((0, 0), (0, 1)), constant_values=np.nan)
    filled = np.fmin(*(np.take_along_axis(padded, side, 1) for side in (before, after)))
    return 100 - 100 * (abs(filled - truth) <= 1)[np.isfinite(truth)].mean()


def score(left, right, truth):
    run(f"left={left}", f"right={right}", "-p", "disparity", "-o", "d.tif")
    found = read_image("d.tif")
    print(f"{bad_percent(found, truth):.2f} % bad, {100 * np.isfinite(found).mean():.0f} % valid")
    assert np.isfinite(found).mean() > 0.85
    return bad_percent(found, truth)


@pytest.mark.data
def test_middlebury_cones():
    folder = DATA / "middlebury-cones"
    truth = read_image(folder / "disp2.png")
    assert score(folder / "im2.png", folder / "im6.png", np.where(truth, truth / 4, np.nan)) <= 10.0


def test_middlebury_motorcycle():
    stem = resources.files("skimage") / "data/motorcycle"
    assert score(f"{stem}_left.png", f"{stem}_right.png", np.load(f"{stem}_disp.npz")["arr_0"]) <= 9.6
