"""`stats` and `normalize`, against NumPy in float64."""

import numpy as np
import pytest

from images import read_folder
from listed import measure, read_list
from rigs import MOSAICS, PICTURES, Camera, Rig, cameras_from, random_camera, sprinkle

COUNTS = (
    ("bands", 1000, 150, "mono", 4095),
    ("ragged", 1003, 75, "grbg", 65535),
    ("even", 512, 140, "bggr", 4095),
    ("rgb", 301, 120, "rgb", 4095),
    ("narrow", 3, 9001, "rggb"),
)


def planes_of(frame):
    if frame.bayer:
        return [frame.values[frame.sites() == site] for site in range(4)]
    return list(frame.values.reshape(-1, frame.channels).T)


def expected_stats(frame):
    rows = []
    for channel, plane in enumerate(planes_of(frame)):
        valid = plane[~np.isnan(plane)]
        with np.errstate(invalid="ignore"):
            moments = [valid.min(), valid.max(), valid.mean(), valid.std()] if valid.size else [np.nan] * 4
        rows.append([channel, *moments, (valid >= frame.white).sum()])
    return rows


def check_stats(rig, backend):
    result = measure(rig, "stats s.csv", backend=backend)
    header, groups = read_list("s.csv")
    assert header == ["channel", "min", "max", "mean", "std", "saturated"]
    frames = {(str(key), name): frame for key in rig.keys for name, frame in rig.frames(key).items()}
    assert list(groups) == list(frames)
    for key, frame in frames.items():
        np.testing.assert_allclose(groups[key], expected_stats(frame), rtol=1e-8, err_msg=str(key))
    return result


@pytest.mark.parametrize("rows", [COUNTS, MOSAICS + PICTURES], ids=["counts", "mixed"])
def test_stats(backend, rows):
    check_stats(Rig(cameras_from(np.random.default_rng(1), rows, keys=(1, 2))), backend)


def test_stats_of_awkward_frames(backend):
    rng = np.random.default_rng(2)
    noise = rng.normal(0, 1, (70, 90))
    frames = {
        "constant": np.full((9, 9), 0.1),
        "offset": 60000 + 0.01 * noise,
        "tiny": 1e-30 * (3 + noise),
        "huge": 1e37 * (3 + noise),
        "invalid": np.full((4, 4), np.nan),
        "infinite": sprinkle(rng, noise.copy(), [np.inf], 0.01),
        "both": sprinkle(rng, noise.copy(), [np.inf, -np.inf], 0.01),
    }
    cameras = [Camera(name, {1: values.astype(np.float32)}) for name, values in frames.items()]
    cameras += [
        Camera("white", {1: np.full((600, 800), 65535, np.uint16)}),
        Camera("nearly", {1: 65534 + (noise > 0).astype(np.uint16)}),
        Camera("line", {1: np.arange(9, dtype=np.uint16)[None]}, bayer="rggb"),
    ]
    check_stats(Rig(cameras), backend)


def test_an_absent_camera_has_no_rows_and_leaves_nothing_behind(backend):
    rng = np.random.default_rng(3)
    keys = {"a": range(1, 8), "b": (1, 6, 7)}
    check_stats(Rig([random_camera(rng, name, 40, 30, keys=own) for name, own in keys.items()]), backend)


def test_counts_are_read_once_and_no_image_is_made():
    result = check_stats(Rig([random_camera(np.random.default_rng(4), "a", 40, 30)]), "cpu")
    result.assert_counts(launches_per_set=2, frames_written=0)


def test_stats_sees_its_place_in_the_pipeline_and_changes_no_image(backend):
    rng = np.random.default_rng(5)
    rig = Rig([random_camera(rng, name, 70, 50, keys=(1, 2)) for name in "ab"])
    pipeline = "stats 1.csv only=b | gain 2 | stats {cam}.csv | black 3 | combine max | stats 3.csv"
    measure(rig, pipeline, "-o", "out", "--depth", "f32", backend=backend)
    for path, stages, camera in [
        ("1.csv", "", "b"),
        ("a.csv", "gain 2", "a"),
        ("b.csv", "gain 2", "b"),
        ("3.csv", "gain 2 | black 3 | combine max", "combined"),
    ]:
        groups, frames = read_list(path)[1], rig.expected(stages)
        assert list(groups) == [("1", camera), ("2", camera)]
        np.testing.assert_allclose(groups["2", camera], expected_stats(frames[f"{camera}/2"]), rtol=1e-8)
    np.testing.assert_array_equal(read_folder("out")["combined/2"], frames["combined/2"].values)


@pytest.mark.parametrize(
    ("options", "bins", "span"),
    [("", 256, None), ("bins=5000", 5000, None), ("bins=10 range=100,400", 10, (100, 400))],
)
def test_histograms(backend, options, bins, span):
    rig = Rig(cameras_from(np.random.default_rng(6), MOSAICS[2:4] + PICTURES[4:8], keys=(1, 2)))
    measure(rig, f"stats histogram=h.csv {options}", backend=backend)
    header, groups = read_list("h.csv")
    assert header == ["channel", "low", "high", "count"]
    for name, frame in rig.frames(2).items():
        low, high = span or (0, frame.white)
        edges = low + (high - low) * np.arange(bins + 1) / bins
        for channel, plane in enumerate(planes_of(frame)):
            counts = np.histogram(np.clip(plane[~np.isnan(plane)], low, high), edges)[0]
            expected = np.column_stack([[channel] * bins, edges[:-1], edges[1:], counts])
            np.testing.assert_allclose(groups["2", name][channel * bins :][:bins], expected, rtol=1e-13)


@pytest.mark.parametrize(
    "pipeline",
    [
        "normalize",
        "normalize low=1 high=99.5",
        "normalize shared=1",
        "normalize low=33.3 shared=1",
        "gain -0.5 | normalize high=50",
    ],
)
@pytest.mark.parametrize("rows", [COUNTS, MOSAICS + PICTURES], ids=["counts", "mixed"])
def test_normalize(backend, rows, pipeline):
    cameras = cameras_from(np.random.default_rng(7), rows, keys=(1, 2, 3))
    del cameras[0].frames[2]
    Rig(cameras).check(pipeline, backend=backend)


@pytest.mark.parametrize("before", ["", "gain 0.5 |"])
def test_normalize_takes_each_cameras_own_percentiles(backend, before):
    samples = np.arange(100, 201, dtype=np.uint16)[None]
    rig = Rig([Camera(name, {1: samples}, 1000) for name in "ab"])
    images = rig.process(f"{before} normalize low@b=20 high@b=70", backend=backend)
    np.testing.assert_allclose(images["a/1"], (samples - 100.0) * 10, atol=1e-3)
    np.testing.assert_allclose(images["b/1"], (samples - 120.0) * 20, atol=1e-3)


@pytest.mark.parametrize("options", ["", "low=25 high=75"])
def test_normalize_on_frames_without_a_range(backend, options):
    frames = {"flat": [[7, 7, np.nan]], "none": [[np.nan] * 3], "wild": [[-np.inf, 1, 2, 5, np.inf]]}
    rig = Rig([Camera(name, {1: np.array(values, np.float32)}, 100) for name, values in frames.items()])
    rig.check(f"normalize {options}", backend=backend)


def test_normalize_reaches_0_and_white_exactly_and_fuses_with_what_follows(backend):
    rig = Rig([Camera("a", {1: np.array([[100, 107], [121, 114]], np.uint16)}, 4095, "rggb")])
    assert rig.process("normalize", depth="16", backend=backend)["a/1"].tolist() == [[0, 1365], [4095, 2730]]
    rig.result.assert_counts(samples_clipped=0)
    rig.check("normalize | demosaic", backend=backend).assert_counts(passes=3)
