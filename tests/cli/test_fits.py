"""FITS in and out, with Astropy as the judge."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, run
from images import files_under, noise, ramp, read_image, write_bytes, write_image

fits = pytest.importorskip("astropy.io.fits")


def write_fits(path, stored, *further, **cards):
    """The cards are set last, so that Astropy does not scale the samples by them."""
    unit = fits.PrimaryHDU(stored)
    unit.header.update(cards)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        fits.HDUList([unit, *further]).writeto(file)


def read_fits(path):
    with Path(path).open("rb") as file, fits.open(file, memmap=False) as units:
        units.verify("exception")
        return units[0].data.astype(units[0].data.dtype.type), units[0].header


def assert_samples(path, expected, *options):
    got = np.frombuffer(run(path, *options, "--depth", "f32", "-o", "-").stdout, "<f4")
    np.testing.assert_array_equal(got, np.float32(expected).ravel())


@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "i1", "i2", "i4", "i8", "f4", "f8"])
def test_every_type_round_trips(kind):
    samples = noise((150, 1001), kind)
    write_fits("in/1.FIT", samples)
    run("in", "-o", "out")
    expected = samples if kind in ("u1", "u2") else samples.astype(np.float32)
    np.testing.assert_array_equal(read_fits("out/cam0/1.fits")[0], expected, strict=True)


@pytest.mark.parametrize(
    ("stored", "cards", "expected"),
    [
        (np.int16([[-5, 0, 7]]), {}, [-5, 0, 7]),
        (np.int16([[-5, 0, 7]]), {"BZERO": 100, "BSCALE": 0.5}, [97.5, 100, 103.5]),
        (np.int16([[-32768, 0, 7]]), {"BZERO": 32768, "BSCALE": 2}, [-32768, 32768, 32782]),
        (np.int16([[-32768, -32767, 7]]), {"BZERO": 32768, "BLANK": -32768}, [np.nan, 1, 32775]),
        (np.uint8([[0, 9, 255]]), {"BLANK": 9}, [0, np.nan, 255]),
        (np.float32([[np.nan, np.inf, 1.5]]), {}, [np.nan, np.inf, 1.5]),
    ],
)
def test_scaling_and_blanks(stored, cards, expected):
    write_fits("a.fts", stored, **cards)
    assert_samples("a.fts", expected)


@pytest.mark.parametrize("height", [6, 7])
@pytest.mark.parametrize("order", [None, "TOP-DOWN", "BOTTOM-UP"])
def test_the_pattern_describes_the_upright_picture(order, height):
    upright = np.zeros((height, 8), np.uint16)
    upright[::2, ::2] = 1000
    cards = {"BAYERPAT": "RGGB"} | ({"ROWORDER": order} if order else {})
    write_fits("a.fits", upright[::-1] if order == "BOTTOM-UP" else upright, **cards)
    assert_samples("a.fits", np.broadcast_to([1000, 0, 0], (height, 8, 3)), "-p", "demosaic bilinear")
    run("a.fits", "-o", "b.fits")
    samples, header = read_fits("b.fits")
    np.testing.assert_array_equal(samples, upright)
    assert (header["BAYERPAT"], header.get("ROWORDER")) == ("RGGB", order and "TOP-DOWN")


@pytest.mark.parametrize(
    ("cards", "options", "expected"),
    [
        ({"BAYERPAT": "GBRG"}, [], "gbrg"),
        ({"BAYERPAT": "RGGB", "XBAYROFF": 1}, [], "grbg"),
        ({"BAYERPAT": "GRBG", "XBAYROFF": 2, "YBAYROFF": 1}, [], "bggr"),
        ({"BAYERPAT": "RGGB"}, ["--bayer", "bggr"], "bggr"),
    ],
)
def test_patterns(cards, options, expected):
    write_fits("a.fits", ramp(), **cards)
    assert probe("a.fits", *options)["cameras"][0]["bayer"] == expected


def test_planes_are_frames_on_many_threads():
    cube = noise((4, 10, 30, 50), "u2")
    write_fits("a.fits", cube)
    run("a.fits", "--threads", 8, "-o", "out")
    for key, plane in enumerate(cube.reshape(40, 30, 50)):
        np.testing.assert_array_equal(read_fits(f"out/cam0/{key}.fits")[0], plane)


@pytest.mark.parametrize("channels", [3, 5])
@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
def test_channels_are_written_as_planes_and_come_back(kind, channels):
    samples = noise((5, 7, channels), kind)
    write_image("a.tif", samples)
    run("a.tif", "-o", "a.fits")
    np.testing.assert_array_equal(read_fits("a.fits")[0], np.moveaxis(samples, 2, 0), strict=True)
    run("a.fits", "-o", "b.tif")
    np.testing.assert_array_equal(read_image("b.tif"), samples, strict=True)


def table():
    return fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])


def test_images_in_extensions():
    first, second = ramp(), ramp(start=100)
    named = [("SCI", first), ("ERR", first // 2), ("SCI", second)]
    write_fits(
        "a.fits", None, table(), *(fits.ImageHDU(data, name=name) for name, data in named), BAYERPAT="BGGR"
    )
    assert_samples("a.fits", [first, second])
    assert probe("a.fits")["cameras"][0]["bayer"] == "bggr"


@pytest.mark.parametrize(
    ("cards", "is_colour"),
    [
        ({}, True),
        ({"BAYERPAT": "RGGB", "CRVAL3": 1, "CDELT3": 1}, True),
        ({"CTYPE3": "TIME"}, False),
        ({"CDELT3": 2.5}, False),
        ({"NUMKIN": 3}, False),
    ],
)
def test_three_planes_are_colour_unless_the_header_says_otherwise(cards, is_colour):
    cube = noise((3, 5, 7), "u2")
    write_fits("a.fits", cube, **cards)
    assert_samples("a.fits", np.moveaxis(cube, 0, 2) if is_colour else cube)


def write_named(path, names, primary=None, start=0):
    """Each image starts at `start` plus its name's length and last character."""
    write_fits(path, primary, *(fits.ImageHDU(named(name, start), name=name) for name in names))


def named(name, start=0):
    return ramp(start=start + len(name) + ord(name[-1]))


@pytest.mark.parametrize(
    ("names", "primary", "cameras"),
    [
        ("CCD1 CCD2 CCD10", None, "CCD1 CCD2 CCD10"),
        ("CCD1 CCD2", ramp(2, 2), "CCD1 CCD2"),
        ("ERR1 SCI1 DQ1 SCI2 ERR2 DQ2 MODEL1", None, "SCI1 SCI2"),
        ("CHIP1.INT1 CHIP1.VAR CHIP2.INT1 CHIP2.VAR", None, "CHIP1.INT1 CHIP2.INT1"),
        ("LEFT RIGHT MASK", None, "LEFT RIGHT"),
    ],
)
def test_extensions_are_cameras_by_name(names, primary, cameras):
    write_named("a.fits", names.split(), primary)
    run("a.fits", "-o", "out/{cam}.npy")
    assert files_under("out") == sorted(f"{name}.npy" for name in cameras.split())
    for name in cameras.split():
        np.testing.assert_array_equal(read_image(f"out/{name}.npy"), named(name))


def test_hubbles_chips_are_cameras():
    units = [fits.ImageHDU(ramp(), fits.Header({"CCDCHIP": chip}), "SCI") for chip in (2, 1)]
    write_fits("a.fits", None, *units)
    assert [camera["name"] for camera in probe("a.fits")["cameras"]] == ["SCI2", "SCI1"]


def test_a_folders_extensions_go_by_name_and_keep_their_cards():
    for key, names in (1, ["CCD1", "CCD2"]), (2, ["CCD2", "CCD1"]):
        write_named(f"in/m{key}.fits", names, start=100 * key)
        for name in names:
            fits.setval(f"in/m{key}.fits", "DETECTOR", value=name, extname=name)
    run("in", "-o", "out")
    run("in", "-p", "integrate mean", "-o", "{cam}.fits")
    for name in "CCD1", "CCD2":
        for path, start in (f"out/{name}/m1.fits", 100), (f"out/{name}/m2.fits", 200), (f"{name}.fits", 150):
            samples, header = read_fits(path)
            np.testing.assert_array_equal(samples, named(name, start))
            assert header["DETECTOR"] == name


@pytest.mark.parametrize(("key", "count", "cause"), [(0, 2, "CCD3"), (5, 2, "CCD3"), (5, 4, "4 cameras")])
def test_a_file_with_other_extensions_fails_by_name(key, count, cause):
    for each in range(6):
        write_named(f"in/m{each}.fits", [f"CCD{i + 1}" for i in range(count if each == key else 3)])
    run("in", status=1).assert_mentions(f"m{key}.fits", cause)


@pytest.mark.parametrize("lost", [100, 2880, 4000])
def test_a_camera_that_was_cut_off_is_a_loss(lost):
    write_named("a.fits", ["CCD1", "CCD2", "CCD3"])
    write_bytes("a.fits", Path("a.fits").read_bytes()[:-lost])
    run("a.fits", status=1).assert_mentions("a.fits", "truncated")


def test_many_extensions_are_frames_or_cameras_up_to_the_limit():
    head, unit = (
        fits.PrimaryHDU().header.tostring(),
        fits.ImageHDU(np.uint8([[0]]), name="X0000").header.tostring(),
    )
    for name, count in ("X0000", 3000), ("X{:04}", 1025):
        units = (unit.replace("X0000", name.format(i)) + chr(i % 128).ljust(2880, "\0") for i in range(count))
        write_bytes(f"{count}.fits", (head + "".join(units)).encode())
    assert run("3000.fits", "-o", "-").stdout == bytes(i % 128 for i in range(3000))
    refused("1025.fits", mentions=["1025.fits", 1024])


def test_a_compressed_mask_after_the_image_is_passed_over():
    write_fits("a.fits", ramp(), fits.CompImageHDU(ramp(), name="MASK"))
    assert_samples("a.fits", ramp())


def test_fits_serves_as_dark_flat_and_mask():
    write_fits("a.fits", np.full((2, 2), 110, np.uint16), ROWORDER="TOP-DOWN")
    write_fits("dark.fits", np.full((2, 2), 10.0))
    write_fits("flat.fits", np.float32([[4, 1], [1, 2]]), ROWORDER="BOTTOM-UP")
    write_fits("mask.fits", np.uint8([[1, 1], [1, 0]]))
    assert_samples("a.fits", [200, 100, 50, np.nan], "-p", "dark dark.fits | flat flat.fits | mask mask.fits")


CARDS = {
    "DATE-OBS": "2024-03-01T22:10:05.5",
    "OBJECT": "M 31",
    "EXPTIME": 30.0,
    "XPIXSZ": 3.76,
    "EGAIN": 0.25,
}


@pytest.mark.parametrize(
    ("pipeline", "lost"),
    [
        ("", []),
        ("gain 2", ["EGAIN"]),
        ("crop 0,0,2,2", ["EGAIN"]),
        ("combine sum", ["EXPTIME", "XPIXSZ", "EGAIN"]),
    ],
)
def test_cards_are_kept_while_they_hold(pipeline, lost):
    for camera in "ab":
        write_fits(f"{camera}.fits", ramp(), DATAMAX=23, **CARDS)
    run("a.fits", "b.fits", "-p", pipeline, "-o", "out")
    header = read_fits(Path("out", files_under("out")[0]))[1]
    kept = {key: header[key] for key in [*CARDS, "DATAMAX", "DATE"] if key in header}
    assert kept == {key: value for key, value in CARDS.items() if key not in lost}


@pytest.mark.parametrize(
    "name",
    [
        "M31 [Ha].fits",
        "!a.fits",
        "~t.fits",
        " a.fits",
        "a.fits(b).fits",
        "file://a.fits",
        "mem://a.fits",
        "d/" * 600 + "a.fits",
    ],
    ids=lambda name: name[:20],
)
def test_names_are_literal(name):
    write_fits("a.fits", ramp(start=500))
    write_image("source.png", ramp())
    run("source.png", "-o", name)
    np.testing.assert_array_equal(read_fits(name)[0], ramp())
    assert_samples(name, ramp())
    assert_samples("a.fits", ramp(start=500))


def test_a_gzipped_twin_never_stands_in():
    write_fits("g.fits", ramp())
    write_bytes("g.fits.gz", gzip.compress(Path("g.fits").read_bytes()))
    Path("g.fits").rename("a.fits")
    refused("a.fits", "-p", "dark g.fits", "-o", "out", mentions=["g.fits", "No such file"])
    refused("g.fits.gz", "-o", "out", mentions=["gunzip"])


def test_an_existing_file_is_replaced_only_on_request():
    write_fits("a.fits", ramp())
    write_fits("b.fits", ramp(start=9))
    refused("a.fits", "-o", "b.fits", mentions=["--overwrite"])
    run("a.fits", "-o", "b.fits", "--overwrite")
    assert_samples("b.fits", ramp())


@pytest.mark.parametrize("as_cube", [True, False])
@pytest.mark.parametrize("lost", [1, 2880, 4000])
def test_a_file_cut_short_keeps_its_whole_frames(as_cube, lost):
    cube = noise((3, 36, 40), "u2")  # a record each
    write_fits("a.fits", *([cube] if as_cube else [cube[0], *map(fits.ImageHDU, cube[1:])]), CTYPE3="TIME")
    write_bytes("a.fits", Path("a.fits").read_bytes()[:-lost])
    result = run("a.fits", "-o", "-", status=1)
    assert result.stdout == cube[: 1 if as_cube and lost > 2880 else 2].tobytes() + bytes(cube[0].nbytes)
    result.assert_mentions("a.fits", "truncated")


def test_files_without_an_image_are_named():
    write_fits("a.fits", np.zeros(9), table())
    refused("a.fits", "-o", "out", mentions=["a.fits", "no image"])


@pytest.mark.parametrize("sides", [(262145, 1), (40000, 40000)])
def test_limits_are_checked_from_the_header(sides):
    header = fits.PrimaryHDU(ramp()).header
    header["NAXIS1"], header["NAXIS2"] = sides
    write_bytes("a.fits", header.tostring().encode())
    refused("a.fits", "-o", "out", mentions=["a.fits", 262144])
