"""DNG and camera raw files give their active area's counts, or fail by name."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from PIL import Image

from command import DATA, probe, refused, run
from dng_files import (
    colour_tags,
    fractions,
    gain_map,
    lossless_jpeg,
    needs_raw_module,
    opcodes,
    shorts,
    write_dng,
    write_nef,
)
from images import files_under, read_image, write_image

pytestmark = needs_raw_module

COUNTS = np.random.default_rng(1).integers(0, 4096, (64, 96), np.uint16)
LOSSLESS = {
    "compression": "jpeg",
    "compressionargs": {"lossless": True, "bitspersample": 12},
    "bitspersample": 12,
}
STORAGES = {
    "plain": {},
    "big-endian strips": {"byteorder": ">", "rowsperstrip": 5},
    "no preview": {"preview": False},
    "packed": {"bitspersample": 12},
    "tiles": {"tile": (32, 64)},
    "deflate": {"compression": "zlib", "predictor": True},
    "jpeg": LOSSLESS | {"rowsperstrip": 64},
    "jpeg strips": LOSSLESS | {"rowsperstrip": 24},
    "jpeg tiles": LOSSLESS | {"tile": (32, 32)},
}
X_TRANS = "ggrggbggbggrbrgrbgggbggrggrggbrbgbrg"


def counts_of(path, *options):
    run(path, "-o", "counts.tif", "--overwrite", *options)
    return read_image("counts.tif")


@pytest.mark.parametrize("storage", STORAGES)
def test_the_active_area_comes_whole_and_linear(storage):
    """The default crop lies within it, and is not applied."""
    table = (np.arange(4000) ** 1.2).astype(np.uint16)
    tags = [shorts(50829, 3, 5, 62, 90), shorts(50712, *table), shorts(50719, 4, 4), shorts(50720, 70, 50)]
    write_dng("a.dng", COUNTS, "grbg", white=21000, raw=tags, **STORAGES[storage])
    np.testing.assert_array_equal(counts_of("a.dng"), table[np.minimum(COUNTS[3:62, 5:90], 3999)])
    for path in ("a.dng", "counts.tif"):
        camera = probe(path)["cameras"][0]
        assert (camera["bayer"], camera["white"]) == ("grbg", 21000)


@pytest.mark.parametrize(
    ("predictor", "components", "restart_rows"),
    [(1, 2, 0), (2, 1, 0), (3, 4, 0), (4, 3, 0), (5, 1, 5), (6, 2, 0), (7, 2, 3)],
)
def test_lossless_jpeg_of_each_kind(predictor, components, restart_rows):
    """Cameras put a row's two colours into two components. Differences here have every size up to 16 bits."""
    rng = np.random.default_rng(predictor)
    samples = rng.integers(0, 65536, COUNTS.shape, np.uint16) >> rng.integers(0, 16, (64, 1), np.uint16)
    samples[0, : 2 * components] = np.repeat([0, 32768], components)
    strip = lossless_jpeg(samples.reshape(64, -1, components), predictor, restart_rows)
    write_dng("a.dng", samples, white=65535, strip=strip)
    np.testing.assert_array_equal(counts_of("a.dng"), samples)
    np.testing.assert_array_equal(imagecodecs.jpeg8_decode(strip).reshape(samples.shape), samples)


def test_no_damage_to_lossless_jpeg_stops_the_run():
    rng, whole = np.random.default_rng(1), lossless_jpeg(COUNTS.reshape(64, -1, 2), 1, 8)
    for index in range(120):
        strip = bytearray(whole)
        strip[index] = rng.integers(256)
        write_dng(f"in/{index}.dng", COUNTS, strip=bytes(strip))
    write_dng("in/120.dng", COUNTS, strip=whole[:2000] + bytes(300) + whole[2300:])
    write_dng("in/121.dng", COUNTS, strip=whole[:-300])
    result = run("in", "-p", "stats a.csv", status=1)
    result.assert_counts(sets=122)
    result.assert_mentions("120.dng: ", "121.dng: ")


def test_the_pattern_begins_at_the_active_area_as_for_libraw():
    cell = np.uint16([[100, 200], [200, 300]])
    write_dng("a.dng", np.roll(np.tile(cell, (32, 48)), 1, (0, 1)), raw=[shorts(50829, 3, 5, 62, 90)])
    with rawpy.imread("a.dng") as theirs:
        assert set(theirs.raw_image_visible[theirs.raw_colors_visible == 0]) == {100}
    run("a.dng", "-p", "demosaic", "-o", "b.tif")
    assert (read_image("b.tif") == [100, 200, 300]).all()


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (COUNTS, {}),
        (COUNTS.reshape(64, 32, 3), {}),
        (COUNTS.reshape(64, 32, 3), LOSSLESS | {"tile": (32, 32)}),
        (np.float32(COUNTS / 4095), {"white": 1}),
    ],
    ids=["mono", "rgb", "rgb jpeg", "floats"],
)
def test_linear_files(samples, options):
    write_dng("a.dng", samples, None, **options)
    np.testing.assert_array_equal(counts_of("a.dng"), samples)


@pytest.mark.parametrize(
    ("kind", "predictor", "order", "pattern"),
    [(np.float16, 34894, "<", "rggb"), (np.float32, 34895, ">", "rggb"), (np.float16, 34894, ">", None)],
)
def test_merged_brackets_have_predictors_of_their_own(kind, predictor, order, pattern):
    samples = kind(COUNTS / 1000 if pattern else COUNTS.reshape(64, 32, 3) / 1000)
    write_dng(
        "a.dng",
        samples,
        pattern,
        white=1,
        compression="zlib",
        predictor=predictor,
        tile=(48, 64),
        byteorder=order,
    )
    np.testing.assert_array_equal(counts_of("a.dng"), samples)


@pytest.mark.parametrize(("predictor", "step", "order"), [(34892, 2, ">"), (34893, 4, "<")])
def test_integers_with_those_predictors(predictor, step, order):
    """The writer knows only the usual one, so it gets what that turns into the differences."""
    differences = COUNTS - np.pad(COUNTS, ((0, 0), (step, 0)))[:, :-step]
    sums = differences.cumsum(1, np.uint16)
    write_dng("a.dng", sums, compression="zlib", predictor=2, byteorder=order, preview=False)
    with tifffile.TiffFile("a.dng", mode="r+b") as file:
        file.pages[0].tags[317].overwrite(predictor)
    np.testing.assert_array_equal(counts_of("a.dng"), COUNTS)


@pytest.mark.parametrize("name", ["a.DNG", "a.tif", "a.raw", "a"])
def test_the_preview_is_never_read_whatever_the_name(name):
    write_dng(name, COUNTS)
    np.testing.assert_array_equal(counts_of(name), COUNTS)


def test_a_makers_format_gives_what_libraw_does():
    write_nef("a.nef", COUNTS * 4, orientation=6)
    with rawpy.imread("a.nef") as theirs:
        np.testing.assert_array_equal(counts_of("a.nef"), theirs.raw_image_visible)
    with Image.open("counts.tif") as image:
        assert [image.getexif()[tag] for tag in (274, 306)] == [6, "2024:05:06 07:08:09"]
    run("a.nef", "-p", "expr exposure", "-o", "b.tif")
    assert read_image("b.tif")[0, 0] == pytest.approx(0.004)
    run("a.nef", "-p", "develop", "-o", "c.tif")
    assert read_image("c.tif").shape == (96, 64, 3)


def test_a_copy_of_the_counts_keeps_the_black_level():
    write_dng("a.dng", COUNTS, "gbrg", black=[60, 61.5, 62, 63])
    counts_of("a.dng")
    with tifffile.TiffFile("counts.tif") as file:
        parts = file.pages[0].tags[50714].value
    assert np.divide(parts[::2], parts[1::2]).tolist() == [60, 61.5, 62, 63]
    run("counts.tif", "-p", "black tags", "--depth", "f32", "-o", "b.tif")
    np.testing.assert_array_equal(read_image("b.tif"), COUNTS - 61.625)


def test_raw_files_serve_as_maps():
    write_dng("a.dng", COUNTS + 100)
    write_dng("dark.dng", np.full_like(COUNTS, 100))
    np.testing.assert_array_equal(counts_of("a.dng", "-p", "dark dark.dng"), COUNTS)


@pytest.mark.data
def test_real_files_give_libraws_counts():
    path = DATA / "dng-tinydng/colorchart.dng"
    with rawpy.imread(str(path)) as theirs:
        np.testing.assert_array_equal(counts_of(path), theirs.raw_image_visible)
    path = DATA / "dng-skia/sample_1mp.dng"
    with rawpy.imread(str(path)) as theirs:
        np.testing.assert_array_equal(counts_of(path), theirs.raw_image_visible[..., :3])


def cut_map():
    kind, body = gain_map(np.ones((3, 3)), COUNTS.shape)
    return opcodes(51009, (kind, body[:-4]))


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"pattern": X_TRANS}, "X-Trans"),
        ({"pattern": "gmcy"}, "four-colour"),
        ({"pattern": "rrggrrggggbbggbb"}, "Quad Bayer"),
        ({"pattern": "rgbg"}, "non-Bayer"),
        ({"raw": [shorts(50829, 0, 0, 65, 96)]}, "ActiveArea"),
        ({"raw": [shorts(50975, 2)]}, "interleaved"),
        ({"black": 4095}, "BlackLevel"),
        ({"raw": [cut_map()]}, "GainMap"),
        ({"raw": [opcodes(51009, gain_map(np.ones((3, 3)), (30, 96)))]}, "part of its image"),
        ({"raw": [opcodes(51009, gain_map(np.full((3, 3), np.nan), COUNTS.shape))]}, "shading gains"),
        ({"raw": [(51009, 7, 8, struct.pack(">2I", 2, 9))]}, "opcodes"),
        ({"raw": [opcodes(51009, (8, bytes(52)))]}, "MapPolynomial"),
        ({"raw": [opcodes(51009, (12, bytes(36)), is_optional=False)]}, "each row"),
        ({"raw": [opcodes(51008, gain_map(np.ones((3, 3)), (64, 96)), is_optional=False)]}, "OpcodeList1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_we_cannot_develop_is_refused_by_name(options, mention):
    write_dng("a.dng", COUNTS, **options)
    result = run("a.dng", "-p", "develop", "-o", "out", status=None)
    assert result.status in (1, 2)
    result.assert_mentions("a.dng", mention)
    assert not list(Path().glob("out/*/*"))


def test_damaged_files_fail_alone():
    for index, storage in enumerate(
        ("plain", "jpeg", "jpeg tiles", "deflate", "jpeg tiles", "plain", "plain")
    ):
        write_dng(f"in/{index}.dng", COUNTS, **STORAGES[storage])
    write_nef("in/7.nef", COUNTS)
    for name, kept in {
        "0.dng": -100,
        "1.dng": -100,
        "2.dng": -100,
        "3.dng": -100,
        "5.dng": 40,
        "7.nef": -100,
    }.items():
        Path("in", name).write_bytes(Path("in", name).read_bytes()[:kept])
    with tifffile.TiffFile("in/4.dng") as file:
        tile = file.pages[0].pages[0].dataoffsets[3]
    with Path("in/4.dng").open("r+b") as file:
        file.seek(tile)
        file.write(bytes(100))
    result = run("in", "-p", "develop", "-o", "out", status=1)
    result.assert_mentions(*(f"{index}.dng: " for index in range(6)), "7.nef: ")
    result.assert_counts(frames_failed=7)
    assert list(files_under("out")) == ["cam0/6.png"]


@pytest.mark.parametrize("source", ["in", "in/*"])
@pytest.mark.parametrize(
    ("raw", "copy"),
    [("IMG_000{}.DNG", "IMG_000{}.JPG"), ("PXL_000{}.RAW-02.ORIGINAL.dng", "PXL_000{}.RAW-01.COVER.jpg")],
)
def test_of_raw_and_jpeg_the_raw_is_read(source, raw, copy):
    for index in (1, 2):
        write_dng("in/" + raw.format(index), COUNTS)
        write_image("in/" + copy.format(index), np.zeros((8, 8, 3), np.uint8))
    result = run(source, "-o", "out/{set}.tif")
    result.assert_mentions("passing over 2", copy.format(1))
    result.assert_counts(frames_read=2)
    np.testing.assert_array_equal(read_image("out/1.tif"), COUNTS)


def test_a_card_with_portraits_pairs_and_a_lone_jpeg():
    picture = np.tile(np.uint8([200, 120, 40]), (16, 32, 1))
    exif = Image.Exif()
    exif[274] = 8
    for index, orientation in {1: 1, 2: 6, 4: 1}.items():
        tags = [shorts(274, orientation), fractions(33434, [index / 100]), *colour_tags((2, 1, 1.5))]
        write_dng(f"DCIM/100MAKER/IMG_000{index}.DNG", COUNTS, main=tags)
    for index in (1, 2, 3):
        write_image(f"DCIM/100MAKER/IMG_000{index}.JPG", picture, exif=exif)
    run("DCIM", "-p", "develop", "-o", "out/{name}.jpg")
    for index, size in {1: (96, 64), 2: (64, 96), 3: (16, 32), 4: (96, 64)}.items():
        with Image.open(f"out/IMG_000{index}.jpg") as image:
            assert (image.size, image.getexif().get(274, 1)) == (size, 1)
            assert index == 3 or image.getexif()[33434] == pytest.approx(index / 100)
    np.testing.assert_allclose(read_image("out/IMG_0003.jpg"), np.rot90(picture), atol=3)


def test_raw_files_are_not_written():
    write_dng("a.dng", COUNTS)
    refused("a.dng", "-o", "b.dng", mentions=["b.dng", "cannot write"])
