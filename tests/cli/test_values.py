"""Without --depth, a file holds the result: counts are never rescaled, and a picture fills its container."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, run
from images import read_image, write_image
from random_jobs import Chain, pick
from rigs import PATTERNS, Rig, random_camera


def level(name, value, dtype=np.uint16, shape=(8, 8)):
    write_image(name, np.full(shape, value, dtype))
    return name


def result_of(*arguments, to="result.tif", **how):
    run(*arguments, "-o", to, "--overwrite", **how)
    return read_image(to)


def assert_level(samples, value, dtype):
    assert samples.dtype == dtype
    np.testing.assert_allclose(samples, value, rtol=1e-6)


@pytest.mark.parametrize(
    ("value", "dtype", "options", "pipeline", "expected", "written"),
    [
        (200, np.uint8, (), "black 50", 150, np.uint8),
        (200, np.uint8, ("--depth", 8), "black 50", 187, np.uint8),
        (255, np.uint8, (), "black 50 | gamma srgb", 255, np.uint8),
        (40, np.uint8, (), "levels white=200", 13107, np.uint16),
        (200, np.uint8, (), "combine sum", 400, np.uint16),
        (200, np.uint8, (), "combine mean", 200, np.uint8),
        (3000, np.uint16, ("--bits", 12), "combine sum", 6000, np.uint16),
        (40000, np.uint16, (), "combine sum", 80000, np.float32),
        (4095, np.uint16, ("--bits", 12), "black 64 | gamma 2.2 | gain 0.2", 13107, np.uint16),
        (4095, np.uint16, ("--bits", 12, "--depth", 16), "gamma 2.2", 4095, np.uint16),
        (5, np.uint8, (), "expr -v/2", -2.5, np.float32),
        (1024, np.uint16, ("--white", 4096), "levels to=1", 0.25, np.float32),
        (7, np.uint16, (), "integrate mean | gain 0.5", 3.5, np.float32),
        (4095, np.uint16, ("--bits", 12), "integrate sum | gamma srgb", 65535, np.uint16),
        (7, np.uint16, (), "math {a}/{b}/4", 0.25, np.float32),
        (7, np.uint8, (), "math {a}/{b} | colormap gray", 255, np.uint8),
        (0.25, np.float32, (), "gamma 2", 32768, np.uint16),
        (0.2, np.float32, ("--depth", 8), "gain 1", 51, np.uint8),
        (0.25, np.float32, (), "integrate mean | gamma 1", 16384, np.uint16),
        (25, np.float32, (), "colormap gray range=20,45", 13107, np.uint16),
    ],
)
def test_the_default_depth(value, dtype, options, pipeline, expected, written, backend):
    inputs = level("a.tif", value, dtype), level("b.tif", value, dtype)
    run(*inputs, *options, "-p", pipeline, "-o", "out/{cam}.tif", backend=backend)
    assert_level(read_image(min(Path("out").iterdir())), expected, written)


def test_a_stream_and_a_save_follow_the_same_rule():
    streamed = run(level("a.png", 5), "-p", "expr v/2 | save s.npy | save s.png", "-o", "-").stdout
    assert streamed == np.full((8, 8), 2.5, np.float32).tobytes()
    assert_level(read_image("s.npy"), 2.5, np.float32)
    assert_level(read_image("s.png"), 2, np.uint16)


@pytest.mark.parametrize("pipeline", ["hdr 1,2", "background 0", "combine sum", "integrate sum"])
def test_what_needs_floats_is_refused_by_a_format_without_them(pipeline):
    for name in ("a/1", "a/2", "b/1", "b/2"):
        level(f"in/{name}.png", 60000)
    refused("in", "-p", pipeline, "-o", "out", "--format", "png", mentions=["png", "--depth"])
    run("in", "-p", pipeline, "-o", "out", "--format", "png", "--depth", 16)


def test_a_live_sum_has_no_bound():
    refused("synthetic:1", "--fps", 50, "-p", "integrate sum", "-o", "sum.png", mentions=["--depth"])


def test_a_mask_of_motion_is_a_png():
    level("in/1.png", 1000), level("in/2.png", 1500)
    run("in", "--bits", 12, "-p", "background 0 | threshold 100", "-o", "out/{frame}.png")
    assert_level(read_image("out/2.png"), 4095, np.uint16)


@pytest.mark.parametrize(
    ("value", "arguments"),
    [
        (25, ("-p", "colormap jet", "-o", "o.tif")),
        (2000, ("-p", "gamma srgb", "-o", "o.tif")),
        (2000, ("-o", "o.jpg")),
        (0, ("-o", "o.tif", "--depth", 8)),
        (2000, ("-p", "save o.jpg")),
    ],
)
def test_floats_of_unknown_range_make_no_picture(value, arguments):
    refused(level("a.tif", value, np.float32), *arguments, mentions=["camera cam0", "--white"])
    run("a.tif", *arguments, "--white", 4000)


def test_floats_that_have_shown_their_white_keep_it():
    for key, value in enumerate((0.2, 3.0, 0.4)):
        level(f"in/{key}.tif", value, np.float32)
    assert "changes" not in run("in", "-p", "gamma 1", "-o", "out/{frame}.png").stderr
    assert [read_image(f"out/{key}.png").max() for key in range(3)] == [13107, 65535, 26214]


def test_nothing_is_clipped_at_a_white_that_nobody_stated(backend):
    level("a.tif", 60000, shape=(8, 8, 3))
    arguments = "a.tif", "--depth", "f32", "-p", "wb 2,2,2"
    assert_level(result_of(*arguments, backend=backend), 120000, np.float32)
    assert_level(result_of(*arguments, "--bits", 16, backend=backend), 65535, np.float32)


def test_a_picture_of_shallow_samples_without_their_depth_has_a_warning():
    assert "--bits" in run(level("a.png", 4000), "-o", "a.jpg").stderr
    assert "--bits" not in run(level("b.png", 40000), "-o", "b.jpg").stderr
    assert "--bits" not in run("a.png", "-o", "c.png").stderr


def test_defects_finds_a_hot_pixel_without_the_depth():
    frame = np.full((9, 9), 300, np.uint16)
    frame[4, 4] = 900
    write_image("a.png", frame)
    assert_level(result_of("a.png", "-p", "defects"), 300, np.uint16)
    assert result_of("a.png", "-p", "defects", "--bits", 16).max() == 900


def test_hdr_needs_white_stated_or_shown():
    refused(level("a.png", 2000), level("b.png", 4095), "-p", "hdr 1,4", "-o", "h.tif", mentions=["--bits"])
    assert_level(result_of(level("a.png", 20000), level("b.png", 65520), "-p", "hdr 1,4"), 20000, np.float32)


@pytest.mark.parametrize("shape", [(6, 40), (6, 40, 3)])
@pytest.mark.parametrize("last", ["gain 1", "gain 0.5", "flip h"])
def test_hdr_leaves_out_what_the_sensor_clipped(shape, last, backend):
    rng = np.random.default_rng(1)
    flat, dark = rng.uniform(0.6, 1.4, shape), rng.integers(50, 400, shape)
    flat /= flat.mean(axis=(0, 1))
    write_image("flat.tif", flat.astype(np.float32))
    write_image("dark.tif", dark.astype(np.uint16))
    for time in (1, 4, 16):
        write_image(f"e{time}.tif", np.minimum(np.rint(dark + 900 * flat * time), 4095).astype(np.uint16))
    pipeline = f"dark dark.tif | flat flat.tif | {last} | hdr 1,4,16"
    light = result_of("e1.tif", "e4.tif", "e16.tif", "--bits", 12, "-p", pipeline, backend=backend)
    np.testing.assert_allclose(light, 450 if last == "gain 0.5" else 900, atol=1)


def test_where_all_is_clipped_hdr_gives_the_least_that_it_can_be(backend):
    inputs = level("a.png", 4095), level("b.png", 4095)
    assert_level(
        result_of(*inputs, "--bits", 12, "-p", "gain 3 | hdr 1,4", backend=backend), 12285, np.float32
    )


@pytest.mark.parametrize("merge", ["blend", "combine mean", "combine median", "combine min", "hdr 1,1"])
@pytest.mark.parametrize(
    ("shallow", "deep", "options"),
    [((128, np.uint8), 32896, ()), ((341, np.uint16), 1365, ("--bits", "a=10", "--bits", "b=12"))],
)
def test_cameras_of_two_depths_merge_in_the_deeper(merge, shallow, deep, options, backend):
    options = options or ("--bits", "b=16") * merge.startswith("hdr")
    merged = result_of(level("a.png", *shallow), level("b.png", deep), *options, "-p", merge, backend=backend)
    np.testing.assert_allclose(merged, deep, atol=0.01)


def test_unequal_black_levels_are_not_unequal_depths():
    inputs = level("a.png", 3100), level("b.png", 200)
    assert_level(result_of(*inputs, "--bits", 12, "-p", "black 100 value@a=3000 | blend"), 100, np.uint16)


def valid_means(path):
    rows = csv.DictReader(io.StringIO(run(path, "-p", "stats -").stdout.decode()))
    return [float(row["mean"]) for row in rows]


@pytest.mark.parametrize("saves", [0, 1, 3])
def test_invalid_samples_stay_so_beside_valid_zeros(saves, backend):
    write_image("a.tif", np.uint16([[0, 0, 900, 900], [600, 600, 600, 600]]))
    write_image("m.png", np.uint8([[1, 1, 1, 0], [1, 0, 0, 0]]))
    pipeline = " | ".join(["mask m.png", *(f"save s{i}.tif" for i in range(saves))])
    run("a.tif", "-p", pipeline, "-o", "o.tif", backend=backend)
    for name in ["o.tif", *(f"s{i}.tif" for i in range(saves))]:
        np.testing.assert_array_equal(read_image(name), [[0, 0, 900, 0], [600, 0, 0, 0]])
        assert valid_means(name) == pytest.approx([375])


def described(path):
    (camera,) = probe(path)["cameras"]
    return camera["white"], camera["bayer"]


FLOAT_STAGES = ("expr", "background")


@pytest.mark.parametrize("seed", range(120))
def test_what_is_written_and_read_back_is_the_float_result(seed):
    rng = np.random.default_rng(seed)
    extension = ("tif", "png", "fits", "pnm")[seed % 4]
    sensor = ((255, np.uint8), (4095, np.uint16), (65535, np.uint16), (20000, np.float32), (1023, np.uint16))
    kind = pick(rng, ("mono", *PATTERNS, *["rgb"] * 3 * (extension != "fits")))
    rig = Rig([random_camera(rng, "a", 24, 18, kind, *sensor[seed // 4 % 5], keys=(1, 2))])
    chain = Chain(rng, rig)
    chain.add_random(rng.integers(1, 5))
    stages = [stage for stage in chain.stages if not stage.startswith("save")] or ["gain 1"]
    job, names = (*rig.arguments, "-p", " | ".join(stages)), [stage.split()[0] for stage in stages]
    print(*job)
    run(*job, "-o", "exact/{frame}.tif", "--depth", "f32")
    exact, (white, pattern) = read_image("exact/2.tif").astype(float), described("exact/2.tif")
    written = run(*job, "-o", "out", "--format", extension, status=None)
    is_picture = any(name in ("gamma", "colormap") for name in names)
    is_picture |= any("LUT_3D" in Path(s.split()[1]).read_text() for s in stages if s.startswith("lut"))
    is_float = rig.cameras[0].frames[1].dtype == np.float32
    if written.status:
        assert (written.status, Path("out").exists()) == (2, False)
        if extension == "fits":
            assert exact.ndim == 3, written.stderr
        else:
            needs_floats = not is_picture and (is_float or "background" in names)
            assert (needs_floats, extension) in ((True, "png"), (True, "pnm")), written.stderr
            written.assert_mentions("--depth")
        return

    (path,) = Path("out").glob("a/2.*")
    run(path, "-o", "back.tif", "--depth", "f32")
    back, (back_white, back_pattern) = read_image("back.tif").astype(float), described(path)
    is_bytes = rig.cameras[0].white == 255 and (is_picture or white <= 255)
    top = 255 if is_bytes else 65535
    assert (back_white, back_pattern) == (top if is_picture else pytest.approx(white, rel=1e-6), pattern)
    if extension in ("tif", "fits"):
        np.testing.assert_array_equal(np.isnan(back), np.isnan(exact))
    has_floats = is_float or any(name in FLOAT_STAGES for name in names)
    if not is_picture and extension in ("tif", "fits") and has_floats:
        np.testing.assert_array_equal(back, exact)
    elif is_picture or extension != "fits":
        expected = np.clip(np.nan_to_num(exact * back_white / white), 0, top)
        np.testing.assert_allclose(np.nan_to_num(back), expected, atol=0.52)
    else:
        np.testing.assert_array_equal(back, exact)
