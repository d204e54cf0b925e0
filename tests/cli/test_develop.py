"""`develop` takes each frame's own tags, and `flat` a coarse grid."""

import struct

import numpy as np
import pytest
import rawpy
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from command import DATA, refused, run
from dng_files import (
    TO_SRGB,
    XYZ_TO_SRGB,
    colour_matrix,
    colour_tags,
    fractions,
    gain_map,
    needs_raw_module,
    opcodes,
    shorts,
    site_maps,
    write_dng,
)
from images import read_folder, read_image, write_image
from reference import Frame, apply_pipeline
from reference.developing import UPRIGHT, developed, interpolated
from rigs import Camera, Rig, assert_close, assert_identical, random_camera

SHAPE, GAINS = (38, 70), (2, 1, 1.6)


def noise(seed, shape=SHAPE, top=1500):
    return np.random.default_rng(seed).integers(0, top, shape, np.uint16)


def by_site(planes):
    """A mosaic of SHAPE, from a number or a plane for each site of the cell."""
    rows, columns = np.indices(SHAPE)
    return np.broadcast_to(planes, (*SHAPE, 4))[rows, columns, rows % 2 * 2 + columns % 2]


def spread(grid):
    """As the DNG specification has it: the grid's edges are the image's, half a pixel beyond the centres."""
    return interpolated(
        grid,
        *((np.arange(side) + 0.5) / side * (n - 1) for side, n in zip(SHAPE, grid.shape[:2], strict=True)),
    )


def linear(source, *options, before="", backend="cpu"):
    """{"cam0/name": the linear picture}"""
    images = {}
    for each in {"cpu", backend}:
        pipeline = ("-p", f"{before} develop curve=none", "--depth", "f32")
        run(source, *pipeline, "-o", each, "--format", "tif", "--overwrite", *options, backend=each)
        images[each] = read_folder(each)
    assert_identical(images[backend], images["cpu"])
    return images[backend]


def write_shot(path, seed, pattern="grbg", orientation=1):
    """A phone's file, all of whose numbers follow from the seed. Returns the linear picture that it holds."""
    rng = np.random.default_rng(seed)
    black, gains = rng.integers(240, 280, 4) / 4, (rng.uniform(1.5, 2.5), 1, rng.uniform(1.2, 2))
    grid, matrix = (
        rng.uniform(1, 2, (3 + seed % 2, 5 + 12 * (seed % 3), 4)),
        TO_SRGB + 0.05 * seed * (np.eye(3) - 1 / 3),
    )
    samples, main = noise(seed), [shorts(274, orientation), *colour_tags(gains, matrix)]
    write_dng(path, samples, pattern, black=black, raw=[site_maps(grid, SHAPE)], main=main)
    frame = Frame(samples.astype(float), 4095, pattern)
    return developed(frame, by_site(black), by_site(spread(grid)), gains, matrix, orientation)


@needs_raw_module
@pytest.mark.emulated
def test_each_frame_has_its_own_numbers_in_one_pass(backend):
    expected = [write_shot(f"in/{seed}.dng", seed) for seed in range(5)]
    images = linear("in", backend=backend)
    for seed, frame in enumerate(expected):
        assert_close(images[f"cam0/{seed}"], [frame], "f32", seed)
    run("in", "-p", "develop", "-o", "out/{frame}.png", "--depth", 8, backend=backend).assert_counts(passes=1)
    assert_close(
        read_image("out/4.png"), [apply_pipeline("gamma srgb", {"a": expected[4]})["a"]], "8", "sRGB"
    )


@needs_raw_module
def test_every_orientation_ends_upright(backend):
    expected = {n: write_shot(f"in/{n}.dng", n, "rggb", n) for n in (6, 1, 2, 3, 4, 5, 7, 8)}
    images = linear("in", backend=backend)
    for orientation, frame in expected.items():
        assert_close(images[f"cam0/{orientation}"], [frame], "f32", orientation)


@needs_raw_module
@pytest.mark.parametrize(
    ("pipeline", "size", "tag"),
    [
        ("develop | rotate 90", (70, 38), 1),
        ("rotate 90 | develop", (38, 70), 1),
        ("flip h | develop", (70, 38), 8),
    ],
)
def test_the_orientation_tag_stays_true(pipeline, size, tag):
    write_shot("a.dng", 1, orientation=6)
    run("a.dng", "-p", pipeline, "-o", "a.jpg")
    with Image.open("a.jpg") as image:
        assert (image.size, image.getexif().get(274, 1)) == (size, tag)


@needs_raw_module
def test_a_drones_maps_for_the_colours_and_the_vignette_multiply():
    rng = np.random.default_rng(1)
    grid = 1 + np.add.outer(np.linspace(0, 1, 6), np.linspace(0, 0.5, 8))[..., None] * rng.uniform(0.5, 1, 3)
    vignette = 3, struct.pack(">7d", 0.3, 0.1, 0, 0, 0, 0.4, 0.5)
    samples, warp = noise(2, top=600), (1, bytes(68))
    tags = [opcodes(51022, gain_map(grid, SHAPE), warp, vignette)]
    write_dng("a.dng", samples, "bggr", raw=tags, main=colour_tags(GAINS))
    rows, columns = np.indices(SHAPE) + 0.5
    squares = ((columns - 28) ** 2 + (rows - 19) ** 2) / (42**2 + 19**2)
    shading = by_site(spread(grid)[..., [2, 1, 1, 0]]) * (1 + 0.3 * squares + 0.1 * squares**2)
    expected = developed(Frame(samples.astype(float), 4095, "bggr"), 0, shading, GAINS, TO_SRGB)
    np.testing.assert_allclose(linear("a.dng")["cam0/a"], expected.values, atol=2)


@needs_raw_module
def test_a_linear_file_has_a_level_for_each_channel(backend):
    samples, black, grid = noise(1, (*SHAPE, 3)), np.array([10, 20, 30]), noise(2, (4, 4, 3)) / 1500 + 1
    tags = [fractions(50715, np.full(70, 2)), opcodes(51009, gain_map(grid, SHAPE))]
    write_dng("a.dng", samples, None, black=black, raw=tags, main=[*colour_tags(GAINS), shorts(274, 8)])
    expected = developed(Frame(samples.astype(float), 4095), black + 2, spread(grid), GAINS, TO_SRGB, 8)
    assert_close(linear("a.dng", backend=backend)["cam0/a"], [expected], "f32", "linear")


@needs_raw_module
@pytest.mark.parametrize("stated_as", ["neutral", "xy"])
@pytest.mark.parametrize("light", ["A", "D65", "between"])
def test_two_illuminants_give_the_colours_of_the_specification(light, stated_as):
    """That mixes the matrices by 1 / temperature, and adapts the light to the output's white."""
    x, y, kelvin = {
        "A": (0.4476, 0.4074, 2856),
        "D65": (0.3127, 0.329, 6504),
        "between": (0.3805, 0.3768, 4000),
    }[light]
    daylight = colour_matrix(GAINS)
    tungsten = np.array([[1.1, -0.1, -0.05], [0, 1, 0], [0.03, -0.06, 1.15]]) @ daylight
    share = (1 / kelvin - 1 / 6504) / (1 / 2856 - 1 / 6504)
    balance, white = np.array([1.1, 1, 0.9]), np.array([x, y, 1 - x - y]) / y
    to_camera = np.diag(balance) @ (share * tungsten + (1 - share) * daylight)
    neutral = to_camera @ white
    cones = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
    adapt = np.linalg.inv(cones) @ np.diag(cones @ [0.95046, 1, 1.08906] / (cones @ white)) @ cones
    colours = np.random.default_rng(1).uniform(500, 2500, (24, 24, 3))
    samples = colours @ np.linalg.inv(XYZ_TO_SRGB @ adapt @ np.linalg.inv(to_camera)).T / neutral.max()
    tags = [fractions(50721, tungsten), fractions(50722, daylight), shorts(50778, 17), shorts(50779, 21)]
    tags += [
        fractions(50727, balance),
        fractions(50728, neutral) if stated_as == "neutral" else fractions(50729, [x, y]),
    ]
    write_dng("a.dng", np.rint(samples).astype(np.uint16), None, main=tags)
    np.testing.assert_allclose(linear("a.dng")["cam0/a"], colours, atol=40 if light == "between" else 6)


@needs_raw_module
@pytest.mark.parametrize("gains", [(2.2, 1, 1.5), (0.8, 1, 3), None])
def test_what_the_sensor_clipped_is_white(gains, backend):
    samples = by_site([1200, 800, 800, 300]).astype(np.uint16)
    samples[10:30, 20:40] = 4095
    shading = site_maps(np.random.default_rng(1).uniform(0.7, 2, (3, 3, 4)), SHAPE)
    write_dng(
        "a.dng", samples, black=[60, 64, 66, 70], raw=[shading], main=colour_tags(gains) if gains else []
    )
    run("a.dng", "-p", "develop", "-o", "a.png", "--depth", 8, backend=backend)
    assert (read_image("a.png")[12:28, 22:38] == 255).all()


@needs_raw_module
def test_earlier_stages_are_not_repeated_and_the_shading_follows_them():
    whole = write_shot("in/a.dng", 1).values
    np.testing.assert_allclose(
        linear("in", before="crop 11,5,50,30 |")["cam0/a"][2:-2, 2:-2], whole[7:33, 13:59], atol=1
    )
    np.testing.assert_allclose(linear("in", before="rotate 270 |")["cam0/a"], UPRIGHT[8](whole), atol=1)
    np.testing.assert_allclose(linear("in", "--split", "l,r")["r/a"][:, 2:], whole[:, 37:], atol=1)
    write_dng("b.dng", noise(1) + 256, black=256, main=colour_tags(GAINS))
    write_image("dark.tif", np.full(SHAPE, 256, np.uint16))
    plain = linear("b.dng")["cam0/b"] * 3839 / 4095
    for before in ("black tags |", "dark dark.tif |", "black 256 | wb 2,1,1.6 | demosaic |"):
        np.testing.assert_allclose(linear("b.dng", before=before)["cam0/b"], plain, atol=0.1)
    refused("b.dng", "-p", "gain 2 | develop", "-o", "x", mentions=["black tags"])
    refused("dark.tif", "-p", "black tags", "-o", "x", mentions=["no black level"])
    np.savetxt("shift.txt", [[1, 0, 0.5], [0, 1, 0], [0, 0, 1]])
    refused("in", "-p", "demosaic | warp shift.txt | develop", mentions=["shading", "warp"])


@needs_raw_module
@pytest.mark.parametrize(("method", "scale"), [("mean", 1), ("sum", 3)])
def test_a_stack_is_developed_by_its_first_frames_tags(method, scale):
    for key in range(3):
        expected = write_shot(f"in/{key}.dng", 1, orientation=6)
    image = linear("in", before=f"integrate {method} |")["cam0/integrated"]
    np.testing.assert_allclose(image / scale, expected.values, atol=1)


@pytest.mark.parametrize("options", ["", "ev=-1.5 demosaic=bilinear", "curve=none"])
def test_frames_without_tags_match_the_reference(options, backend):
    rng = np.random.default_rng(1)
    rows = (
        ("a", 66, 21, "gbrg"),
        ("b", 9, 7, "rggb", 255, np.uint8),
        ("c", 19, 23, "rgb"),
        ("d", 33, 9, "mono"),
    )
    Rig([random_camera(rng, *row) for row in rows]).check(f"develop {options}", backend=backend, depth="8")


@pytest.mark.parametrize("method", ["malvar", "best"])
def test_a_live_camera_gets_the_typed_chain(method):
    source = ["synthetic:2", "--size", "64x48", "--bayer", "rggb", "--frames", 1]
    ours = run(*source, "--fps", 100, "-p", f"develop demosaic={method}", "-o", "a/{cam}.png")
    typed = run(*source, "--fps", 100, "-p", f"wb auto | demosaic {method} | gamma srgb", "-o", "b/{cam}.png")
    assert ours.report["passes"] == typed.report["passes"]
    assert_identical(read_folder("a"), read_folder("b"))


@needs_raw_module
@pytest.mark.data
@pytest.mark.parametrize("name", ["dng-tinydng/colorchart.dng", "dng-skia/sample_1mp.dng"])
def test_real_files_are_near_libraws_pictures(name):
    """LibRaw is told to keep the file's white level. It would move that to the brightest sample."""
    run(DATA / name, "-p", "develop", "-o", "a.tif", "--depth", 8)
    with rawpy.imread(str(DATA / name)) as file:
        theirs = file.postprocess(
            use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, gamma=(2.4, 12.92)
        )
    difference = deltaE_ciede2000(
        *(rgb2lab(image[::3, ::3]) for image in (read_image("a.tif"), theirs))
    ).mean()
    print(f"mean CIEDE2000 {difference:.2f}")
    assert difference < 1.5


@pytest.mark.parametrize(
    ("kind", "points", "option", "at_corners"),
    [
        ("mono", (5, 9), "", True),
        ("mono", (6, 16), "", False),
        ("rgb", (5, 7), "", False),
        ("rgb", (4, 6, 3), "grid=corners", True),
        ("gbrg", (5, 17, 4), "grid=cells", False),
        ("bggr", (3, 3, 3), "", True),
        ("five", (2, 17, 5), "", False),
    ],
)
def test_flat_takes_a_coarse_grid(kind, points, option, at_corners, backend):
    rng = np.random.default_rng(1)
    camera, grid = random_camera(rng, "a", 70, 40, kind), rng.uniform(2000, 3000, points).astype(np.float32)
    write_image("grid.tif", grid)
    places = (
        np.linspace(0, n - 1, side) if at_corners else (np.arange(side) + 0.5) * n / side - 0.5
        for side, n in zip((40, 70), points[:2], strict=True)
    )
    weights = np.outer(*(np.r_[1 - at_corners / 2, np.ones(n - 2), 1 - at_corners / 2] for n in points[:2]))
    field, frame = (
        interpolated(grid / np.tensordot(weights / weights.sum(), grid, 2), *places),
        camera.frame(1),
    )
    if frame.bayer:
        field = np.take_along_axis(
            field, (frame.sites() if points[2] == 4 else frame.colours())[..., None], 2
        )[..., 0]
    image = Rig([camera]).process(f"flat grid.tif {option}", backend=backend)["a/1"]
    assert_close(image, [frame.holding(frame.values / frame.spread(field))], "f32", kind)


def test_a_binned_mosaic_serves_as_a_grid():
    rows, columns = np.indices((96, 128))
    field = (3000 + 4 * columns - 6 * rows) * np.tile([[0.5, 1], [1, 0.7]], (48, 64))
    rig = Rig([Camera("a", {1: field.astype(np.float32)}, 4095, "rggb")])
    run(*rig.arguments, "-p", "bin 8", "-o", "grid.tif")
    even = rig.process("flat grid.tif")["a/1"]
    for site in (even[::2, ::2], even[1::2, ::2], even[1::2, 1::2]):
        assert site.std() < 1e-3 * site.mean()


@pytest.mark.parametrize(("shape", "mention"), [((20, 35), "size"), ((1, 5), "size"), ((5, 5, 2), "channel")])
def test_other_flats_are_refused(shape, mention):
    write_image("a.tif", noise(1, (40, 70)))
    write_image("flat.tif", noise(2, shape))
    refused("a.tif", "-p", "flat flat.tif", "-o", "out", mentions=["flat.tif", mention])
