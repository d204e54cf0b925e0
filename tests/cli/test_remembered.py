"""PNG and TIFF files remember white, the pattern, and whether they hold counts or a picture."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from command import probe, run
from images import ramp, read_image, write_image

FORMATS = pytest.mark.parametrize("extension", ["png", "tif"])


def described(path):
    camera = probe(path)["cameras"][0]
    return camera["white"], camera["bayer"] or "none"


def is_marked_srgb(path):
    with Image.open(path) as image:
        return "srgb" in image.info or image.getexif().get_ifd(34665).get(40961) == 1


@FORMATS
@pytest.mark.parametrize(("dtype", "white"), [("u2", 4095), ("u2", 1000.5), ("u1", 200)])
def test_white_and_pattern_come_back(extension, dtype, white):
    write_image("a.png", ramp().astype(dtype))
    run("a.png", "--white", white, "--bayer", "rggb", "-p", "flip h", "-o", f"b.{extension}")
    run(f"b.{extension}", "-o", f"c.{extension}")
    assert described(f"c.{extension}") == (white, "grbg")
    np.testing.assert_array_equal(cv2.imread(f"c.{extension}", cv2.IMREAD_UNCHANGED), ramp()[:, ::-1])


@FORMATS
def test_a_white_that_nobody_stated_is_not_written(extension):
    write_image("a.png", ramp())
    run("a.png", "-o", f"unstated.{extension}")
    run("a.png", "--bits", 16, "-o", f"stated.{extension}")
    run(f"stated.{extension}", "-o", f"again.{extension}")
    assert b"white=" not in Path(f"unstated.{extension}").read_bytes()
    assert b"white=65535" in Path(f"again.{extension}").read_bytes()


@pytest.mark.parametrize("extension", ["png", "tif", "jpg"])
@pytest.mark.parametrize(
    ("pipeline", "marked"), [("gamma srgb", True), ("gamma 2", False), ("gain 2", False)]
)
def test_only_srgb_pictures_are_marked_so(extension, pipeline, marked):
    write_image("a.png", ramp().astype("u1"))
    run("a.png", "-p", pipeline, "-o", "b.png")
    run("b.png", "-o", "c.tif")
    run("c.tif", "-o", f"d.{extension}")
    assert is_marked_srgb(f"d.{extension}") == marked
    assert (b"kind=picture" in Path("c.tif").read_bytes()) == (pipeline == "gamma 2")


def test_a_description_copied_to_another_image_is_not_believed():
    write_image("a.png", ramp())
    run("a.png", "--bits", 12, "--bayer", "rggb", "-o", "b.png")
    text = PngImagePlugin.PngInfo()
    with Image.open("b.png") as image:
        text.add_text("Samples", image.text["Samples"])
    Image.fromarray(ramp()[1:]).save("cropped.png", pnginfo=text)
    Image.fromarray(ramp().astype("u1")).save("narrowed.png", pnginfo=text)
    assert described("cropped.png") == (4095, "none")
    assert described("narrowed.png") == (255, "rggb")


def test_a_png_that_libpng_decodes_remembers_too():
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "x" * 1000)
    text.add_text("Samples", "rigpipe: size=6x4x3 type=u8 white=100 bayer=none kind=counts")
    Image.fromarray(ramp().astype("u1")).convert("P").save("a.png", pnginfo=text)
    assert described("a.png") == (100, "none")


def test_each_page_has_its_own_white():
    with tifffile.TiffWriter("a.tif") as file:
        for white in 1023, 4095:
            file.write(ramp(), metadata=None, extratags=[(50717, "H", 1, white, False)])
    run("a.tif", "-o", "{frame}.png")
    assert [described(f"{page}.png")[0] for page in range(2)] == [1023, 4095]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ([(281, "H", 1, 4095)], (4095, "none")),
        ([(281, "H", 1, 3071)], (65535, "none")),  # only the largest sample
        ([(50717, "I", 1, 15000)], (15000, "none")),
        ([(50717, "I", 1, 70000)], (65535, "none")),
        ([(33421, "H", 2, (2, 2)), (33422, "B", 4, (1, 2, 0, 1))], (65535, "gbrg")),
        ([(33421, "H", 2, (2, 2)), (33422, "B", 4, (1, 2, 0, 5))], (65535, "none")),
    ],
)
def test_the_tiff_tags_of_other_programs(tags, expected):
    tifffile.imwrite("a.tif", ramp(), extratags=tags)
    assert described("a.tif") == expected


@pytest.mark.parametrize(("dtype", "white"), [("i1", 127), ("i2", 32767), ("i4", 65535)])
def test_signed_samples_keep_their_values_and_state_no_white(dtype, white):
    samples = ramp().astype(dtype) - 12
    tifffile.imwrite("a.tif", samples)
    assert described("a.tif") == (white, "none")
    run("a.tif", "-o", "b.tif")
    np.testing.assert_array_equal(read_image("b.tif"), samples)
    assert b"white=" not in Path("b.tif").read_bytes()


@pytest.mark.parametrize(("white_from", "stated"), [("user", True), ("container", False), (None, False)])
def test_a_recording_says_who_stated_white(white_from, stated):
    run("synthetic:1", "--size", "8x8", "--fps", 100, "--frames", 1, "--bits", 16, "--record", "kept")
    (index,) = Path("kept").glob("*.jsonl")
    first, *sets = index.read_text().splitlines(keepends=True)
    header = json.loads(first)
    assert header["cameras"][0].pop("white_from") == "user"
    header["cameras"][0] |= {"white_from": white_from} if white_from else {}
    index.write_text(json.dumps(header) + "\n" + "".join(sets))
    run("kept", "-o", "a.png")
    assert (b"white=65535" in Path("a.png").read_bytes()) == stated
