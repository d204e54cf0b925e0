"""TIFF as other programs write and read it."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from command import refused, run
from images import noise, ramp, read_image, write_image


@pytest.mark.parametrize("kind", ["u2", "i2", "f4"])
@pytest.mark.parametrize(
    "storage",
    [
        {"rowsperstrip": 5, "byteorder": ">"},
        {"tile": (16, 32), "bigtiff": True, "compression": "zlib"},
        {"planarconfig": "separate", "tile": (16, 16), "byteorder": ">"},
        {"planarconfig": "separate", "rowsperstrip": 7, "bigtiff": True, "byteorder": ">"},
    ],
    ids=["strips", "tiles", "planar-tiles", "planar-strips"],
)
def test_pages_in_every_storage(storage, kind):
    pages = noise((3, 19, 37, 3), kind)
    stored = np.moveaxis(pages, 3, 1) if "planarconfig" in storage else pages
    tifffile.imwrite("a.tif", stored, photometric="rgb", **storage)
    assert run("a.tif", "--depth", "f32", "-o", "-").stdout == pages.astype("<f4").tobytes()


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_samples(bits):
    samples = noise((3, 7), "u2") >> 16 - bits
    rows = np.unpackbits(samples.astype(">u2")[..., None].view("u1"), axis=2)[..., -bits:].reshape(3, -1)
    write_image("a.tif", np.packbits(rows, axis=1), byteorder="<")
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(7)
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    result = run("a.tif", "-o", "-")
    assert result.stdout == samples.tobytes()
    result.assert_mentions(f"white {2**bits - 1}")


@pytest.mark.parametrize("lists_pages", [False, True])
@pytest.mark.parametrize("axes", ["TYX", "CYX"])
def test_an_imagej_stack_needs_no_list_of_pages(lists_pages, axes):
    """ImageJ leaves the list out from 4 GB, and otherwise puts it last, where a cut takes it."""
    pages = noise((5, 40, 60), "u2")
    tifffile.imwrite(
        "a.tif", pages, imagej=True, truncate=not lists_pages, byteorder=">", metadata={"axes": axes}
    )
    assert run("a.tif", "-o", "-").stdout == pages.tobytes()
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-6000])
    result = run("a.tif", "-o", "-", status=1)
    assert result.stdout.rstrip(b"\0") == pages[:3].tobytes()
    result.assert_mentions("page 3", "truncated")


def smooth(shape, kind):
    return (np.indices(shape).sum(axis=0) % 251 + noise(shape, "u1") % 4).astype(kind)


@pytest.mark.parametrize(
    ("shape", "kind"), [((300, 1024), "u2"), ((300, 333, 3), "u1"), ((90, 333, 3), "f4")]
)
def test_compression(shape, kind):
    samples = smooth(shape, kind)
    write_image("a.tif", samples)
    schemes = {"auto": 1, "none": 1, "fast": 8, "deflate": 8, "best": 8, "zstd": 50000}
    for name, scheme in schemes.items():
        run("a.tif", "--compression", name, "-o", f"{name}.tif")
        with tifffile.TiffFile(f"{name}.tif") as file:
            assert file.pages[0].compression == scheme
            # What needs no further package must stay that way.
            if name != "zstd" and (name, kind) != ("best", "f4"):
                np.testing.assert_array_equal(file.asarray(), samples, strict=True)
        assert run(f"{name}.tif", "-o", "-").stdout == samples.tobytes()
    size = {name: Path(f"{name}.tif").stat().st_size for name in schemes}
    assert size["best"] < size["fast"] < 0.7 * size["none"] > size["zstd"]
    np.testing.assert_array_equal(
        cv2.imread("best.tif", cv2.IMREAD_UNCHANGED).sum(axis=-1), samples.sum(axis=-1)
    )


@pytest.mark.parametrize("compression", ["fast", "best", "zstd"])
@pytest.mark.parametrize("kind", ["u2", "f4"])
def test_compressed_noise_is_exact_and_the_same_on_any_threads(kind, compression):
    pytest.importorskip("imagecodecs")
    samples = noise((200, 333, 5), kind)
    write_image("a.tif", samples)
    for threads in (1, 5):
        run("a.tif", "--compression", compression, "--threads", threads, "-o", f"{threads}.tif")
    assert Path("1.tif").read_bytes() == Path("5.tif").read_bytes()
    np.testing.assert_array_equal(read_image("1.tif"), samples, strict=True)


def test_samples_start_on_a_cache_line():
    write_image("a.tif", ramp())
    run("a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].dataoffsets[0] % 64 == 0


DNG_VERSION = (50706, "B", 4, b"\1\4\0\0")


@pytest.mark.parametrize(
    "preview",
    [{"subfiletype": 1, "extratags": [DNG_VERSION]}, {"subfiletype": 1}, {}],
    ids=["dng", "nef", "unmarked"],
)
def test_a_raw_files_preview_is_never_read(preview):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise((4, 6, 3), "u1"), subifds=1, **preview)
        file.write(ramp(12, 8), photometric="cfa")
    refused("a.tif", "-o", "out", mentions=["a.tif", "DNG"])


def test_a_pyramid_is_no_raw_file():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(ramp(12, 8), subifds=1)
        file.write(ramp(), subfiletype=1)
    assert run("a.tif", "-o", "-").stdout == ramp(12, 8).tobytes()


@pytest.mark.parametrize(
    ("tags", "named"),
    [
        ({"ImageWidth": 262145}, 262144),
        ({"ImageWidth": 40000, "ImageLength": 40000}, "2^30"),
        ({"TileWidth": 2**30}, "blocks"),
        ({"ImageWidth": 99999, "TileWidth": 200000, "TileLength": 4096}, "blocks"),
        ({"Compression": 7, "BitsPerSample": 12}, "12-bit JPEG"),
        ({"Compression": 34713, "PhotometricInterpretation": 32803}, "camera raw"),
    ],
)
def test_headers_that_cannot_be_read_are_named(tags, named):
    write_image("a.tif", ramp(), tile=(16, 16))
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        for name, value in tags.items():
            file.pages[0].tags[name].overwrite(value)
    refused("a.tif", "-o", "out", mentions=["a.tif", named])


def replace_strip(path, change):
    """Points the file's only strip at a changed copy of its bytes."""
    content = Path(path).read_bytes()
    with tifffile.TiffFile(path) as file:
        (start,), (size,) = file.pages[0].dataoffsets, file.pages[0].databytecounts
    strip = change(content[start : start + size])
    Path(path).write_bytes(content + strip)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["StripOffsets"].overwrite(len(content))
        file.pages[0].tags["StripByteCounts"].overwrite(len(strip))


@pytest.mark.parametrize("width", [24, 40])
def test_fax_rows_of_the_wrong_length_fail_though_libtiff_only_warns(width):
    Image.fromarray(noise((32, 32), "u1")).convert("1").save("a.tif", compression="group3")
    run("a.tif", "-o", "-")
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(width)
    run("a.tif", "-o", "-", status=1).assert_mentions("a.tif", "damaged TIFF")


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_a_jpeg_strip_that_ends_early_fails_though_libtiff_only_warns(ending):
    Image.fromarray(noise((32, 32), "u1")).save("a.tif", compression="jpeg")
    replace_strip("a.tif", lambda strip: strip[: len(strip) // 2] + ending)
    run("a.tif", "-o", "-", status=1).assert_mentions("a.tif", "damaged TIFF", "premature")


def test_spare_bytes_in_a_jpeg_strip_do_no_harm():
    Image.fromarray(noise((32, 32), "u1")).save("a.tif", compression="jpeg")
    expected = run("a.tif", "-o", "-").stdout
    replace_strip("a.tif", lambda strip: strip[:2] + b"spare" + strip[2:])
    assert run("a.tif", "-o", "-").stdout == expected
