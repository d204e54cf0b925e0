"""Tile-compressed FITS, with Astropy as the judge."""

from pathlib import Path

import numpy as np
import pytest

from command import DATA, probe, refused, run
from images import noise, ramp, write_bytes

fits = pytest.importorskip("astropy.io.fits")


def write_compressed(samples, path="a.fits.fz", **options):
    fits.CompImageHDU(samples, **options).writeto(path)


def assert_as_astropy(path="a.fits.fz", arrange=lambda samples: samples):
    got = np.frombuffer(run(path, "--depth", "f32", "-o", "-").stdout, "<f4")
    np.testing.assert_array_equal(got, arrange(np.float32(fits.getdata(path))).ravel())


def scene(shape, kind):
    """Has flat, quiet and wild stretches, and lone peaks, as the code treats each in its own way."""
    wild = noise(shape, kind)
    samples = wild % 7 + 50
    samples[..., :3, :] = 9
    samples[..., 3:6, :] = wild[..., 3:6, :]
    samples[..., 6:, 20::37] = wild[..., 6:, 20::37] // 64
    return samples


@pytest.mark.parametrize("kind", ["u1", "i2", "u2", "i4", "u4"])
@pytest.mark.parametrize(
    ("method", "tile"),
    [("RICE_1", None), ("RICE_1", (7, 33)), ("GZIP_1", (20, 100)), ("GZIP_2", (4, 9)), ("NOCOMPRESS", None)],
)
def test_integers(kind, method, tile):
    write_compressed(scene((20, 100), kind), compression_type=method, tile_shape=tile)
    assert_as_astropy()


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("dither", [-1, 1, 2])
@pytest.mark.parametrize(("method", "tile"), [("RICE_1", None), ("RICE_1", (120, 190)), ("GZIP_2", (7, 33))])
def test_quantised_floats(kind, dither, method, tile):
    samples = noise((130, 200), kind)
    samples[:2] = 1.25  # cannot be quantised, so its rows are deflated
    samples[9, 5:8] = 0, np.nan, 0
    write_compressed(
        samples, compression_type=method, tile_shape=tile, quantize_method=dither, dither_seed=9999
    )
    assert np.isnan(fits.getdata("a.fits.fz")[9, 6])
    assert_as_astropy()


@pytest.mark.parametrize("method", ["GZIP_1", "GZIP_2"])
def test_lossless_floats(method):
    write_compressed(noise((20, 30), "f4"), compression_type=method, quantize_level=0)
    assert_as_astropy()


@pytest.mark.parametrize("kind", ["u2", "f4"])
@pytest.mark.parametrize("tile", [None, (2, 3, 70, 80)])
def test_cubes(kind, tile):
    write_compressed(scene((3, 4, 75, 90), kind), tile_shape=tile)
    assert_as_astropy()


def test_colour_from_the_bottom_up():
    write_compressed(
        scene((3, 20, 40), "u2"), header=fits.Header({"ROWORDER": "BOTTOM-UP"}), tile_shape=(3, 8, 8)
    )
    assert_as_astropy(arrange=lambda samples: np.moveaxis(samples, 0, 2)[::-1])


def test_blanks():
    write_compressed(np.int16([[-5, 0, 7]]), header=fits.Header({"BLANK": 7}))
    got = np.frombuffer(run("a.fits.fz", "--depth", "f32", "-o", "-").stdout, "<f4")
    np.testing.assert_array_equal(got, [-5, 0, np.nan])


def test_compressed_extensions_are_cameras():
    units = [fits.CompImageHDU(ramp(), name=name) for name in ("CCD1", "WEIGHT1", "CCD2", "WEIGHT2")]
    fits.HDUList([fits.PrimaryHDU(), *units]).writeto("a.fz")
    assert [camera["name"] for camera in probe("a.fz")["cameras"]] == ["CCD1", "CCD2"]


@pytest.mark.data
def test_a_file_that_fpack_wrote_keeps_its_cards_but_not_the_tables():
    run(DATA / "panoptes/solved.fits.fz", "-o", "a.fits")
    samples, header = fits.getdata("a.fits", header=True)
    np.testing.assert_array_equal(samples, fits.getdata(DATA / "panoptes/solved.fits.fz"), strict=True)
    assert header["EXPTIME"] == 120.4
    assert "CRVAL1" in header
    assert not [key for key in header if key.startswith(("Z", "TFORM", "TTYPE"))]


@pytest.mark.parametrize("method", ["HCOMPRESS_1", "PLIO_1"])
def test_other_methods_are_named(method):
    write_compressed(np.ones((16, 16), "i2"), compression_type=method)
    refused("a.fits.fz", mentions=["a.fits.fz", method, "funpack"])


@pytest.mark.parametrize(
    "key", ["ZTILE1", "ZTILE2", "ZVAL1", "ZVAL2", "ZBITPIX", "NAXIS1", "NAXIS2", "TFIELDS"]
)
def test_a_damaged_header_is_named(key):
    write_compressed(ramp())
    content = bytearray(Path("a.fits.fz").read_bytes())
    value = content.index(f"{key:8}=".encode()) + 10
    content[value : value + 20] = b"%20d" % 0
    write_bytes("a.fits.fz", content)
    refused("a.fits.fz", mentions=["a.fits.fz", "damaged"])


@pytest.mark.parametrize(
    "place", [slice(0, 4), slice(4, 8), slice(200, 900)], ids=["length", "offset", "code"]
)
def test_a_damaged_tile_fails_its_frame(place):
    write_compressed(scene((20, 100), "u2"))
    content = bytearray(Path("a.fits.fz").read_bytes())
    content[5760 + place.start : 5760 + place.stop] = b"\xff" * (place.stop - place.start)
    write_bytes("a.fits.fz", content)
    run("a.fits.fz", status=1).assert_mentions("a.fits.fz", "tile")
