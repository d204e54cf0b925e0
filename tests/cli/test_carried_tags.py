"""Tags follow the pixels between JPEG, PNG, TIFF and FITS, as other programs read them."""

import json
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from command import DATA, run
from images import noise, ramp, write_image

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")

FORMATS = ["jpg", "png", "tif"]
SHOT = {
    "DateTimeOriginal": "2021:06:07 08:09:10",
    "SubSecTimeOriginal": 25,
    "OffsetTimeOriginal": "+00:00",
    "GPSLatitude": 33.5,
    "GPSLatitudeRef": "S",
    "GPSLongitude": 70.25,
    "GPSLongitudeRef": "W",
    "GPSAltitude": 2200.5,
    "ExposureTime": 0.004,
    "Model": "Seven",
}


def exiftool(*arguments):
    return subprocess.run(["exiftool", "-n", *arguments], capture_output=True, check=True).stdout


def tags_of(path, *names):
    return json.loads(exiftool("-json", *(f"-{name}" for name in names), path))[0]


def write_shot(path, **more):
    Image.fromarray(noise((16, 24, 3), "u1")).save(path)
    exiftool(*(f"-{name}={value}" for name, value in (SHOT | more).items()), "-overwrite_original", path)


@needs_exiftool
@pytest.mark.parametrize("source", FORMATS)
def test_tags_pass_between_formats(source):
    write_shot(f"a.{source}", Orientation=6, ExifImageWidth=24, **{"XMP:Creator": "Ann"})
    for target in FORMATS:
        run(f"a.{source}", "-p", "gain 1 | crop 0,0,8,8", "-o", f"b.{target}")
        tags = tags_of(f"b.{target}", "EXIF:all", "XMP:all", "Warning")
        assert tags.items() >= (SHOT | {"Orientation": 6, "Creator": "Ann"}).items()
        assert not tags.keys() & {"ExifImageWidth", "Warning"}


@needs_exiftool
def test_tags_pass_through_fits():
    write_shot("a.jpg")
    run("a.jpg", "-o", "b.fits")
    run("b.fits", "-o", "c.png")
    assert tags_of("c.png", "EXIF:all").items() >= SHOT.items()


@needs_exiftool
def test_a_thumbnail_is_dropped():
    Image.new("L", (8, 8)).save("small.jpg")
    write_shot("a.jpg", **{"ThumbnailImage<": "small.jpg"})
    run("a.jpg", "-p", "flip h", "-o", "b.jpg")
    assert "ThumbnailImage" in tags_of("a.jpg")
    assert "ThumbnailImage" not in tags_of("b.jpg")


def write_turned(path, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    Image.fromarray(ramp().astype("u1")).save(path, exif=tags)


def shown(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


MOVES = {
    "flip h": (2, np.fliplr),
    "flip v": (4, np.flipud),
    "rotate 180": (3, lambda image: np.rot90(image, 2)),
    "rotate 90": (6, lambda image: np.rot90(image, -1)),
    "rotate 270": (8, np.rot90),
}


@pytest.mark.parametrize("stage", MOVES)
def test_a_viewer_shows_the_turn_or_else_the_upright_picture(stage):
    undone, move = MOVES[stage]
    for orientation in range(1, 9):
        write_turned(f"{orientation}.png", orientation)
    run("{frame}.png", "-p", stage, "-o", "out/{frame}.png")
    for orientation in range(1, 9):
        before = shown(f"{orientation}.png")
        expected = before if orientation == undone else move(before)
        np.testing.assert_array_equal(shown(f"out/{orientation}.png"), expected)


@pytest.mark.parametrize("pipeline", ["rotate 90 | warp same.txt", "warp same.txt | rotate 90"])
def test_a_turn_outlasts_a_warp(pipeline):
    write_turned("a.png", 6)
    np.savetxt("same.txt", np.eye(3))
    run("a.png", "-p", pipeline, "-o", "b.png")
    np.testing.assert_array_equal(shown("b.png"), shown("a.png"))


def test_opencv_shows_a_jpeg_upright():
    write_turned("a.jpg", 6)
    run("a.jpg", "-p", "gain 1", "-o", "b.jpg")
    assert cv2.imread("b.jpg").shape == (6, 4, 3)


@pytest.mark.parametrize("side", [6, 400])
def test_exif_after_a_pngs_image_data(side):
    tags = Image.Exif()
    tags[274] = 3
    write_image("a.png", noise((side, side), "u2"))
    content, chunk = Path("a.png").read_bytes(), b"eXIf" + tags.tobytes()[6:]
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    Path("a.png").write_bytes(content[:-12] + framed + content[-12:])
    run("a.png", "-o", "b.png")
    with Image.open("b.png") as image:
        assert image.getexif()[274] == 3


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize(("pipeline", "holds"), [("crop 0,0,8,8", True), ("gamma srgb", False)])
def test_a_profile_lasts_until_a_curve(source, pipeline, holds):
    profile = (
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + noise(70000, "u1").tobytes()
    )
    Image.new("RGB", (16, 16)).save(f"a.{source}", icc_profile=profile)
    for target in FORMATS:
        run(f"a.{source}", "-p", pipeline, "-o", f"b.{target}")
        with Image.open(f"b.{target}") as image:
            assert image.info.get("icc_profile") == (profile if holds else None)


def test_tags_too_long_for_a_jpeg_are_left_out():
    tifffile.imwrite("a.tif", ramp().astype("u1"), extratags=[(315, "s", 0, "x" * 70000), (274, "H", 1, 3)])
    run("a.tif", "-o", "b.jpg")
    with Image.open("b.jpg") as image:
        assert (image.getexif()[274], image.getexif().get(315)) == (3, None)


def centres_on_map(place, width, height):
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    return np.stack([place.a * x + place.b * y + place.c, place.d * x + place.e * y + place.f])


@pytest.mark.parametrize("pixel_is", ["Area", "Point"])
@pytest.mark.parametrize(
    "pipeline",
    [
        "crop 2,1,4,2",
        "bin 2",
        "flip v",
        "crop 2,0,4,4 | rotate 90 | bin 2",
        "crop 2,0,4,4 | integrate mean | flip h",
    ],
)
def test_a_map_stays_where_it_is(pixel_is, pipeline):
    rasterio = pytest.importorskip("rasterio")
    place = rasterio.Affine(10, 0, 5000, 0, -20, 7000)
    own_places = centres_on_map(place, 6, 4)
    with rasterio.open("a.tif", "w", "GTiff", 6, 4, 2, "EPSG:32633", place, "float32") as file:
        file.update_tags(AREA_OR_POINT=pixel_is)
        file.descriptions = "east", "north"
        file.write(own_places)
    run("a.tif", "-p", pipeline, "-o", "b.tif")
    with rasterio.open("b.tif") as file:
        np.testing.assert_array_equal(file.read(), centres_on_map(file.transform, file.width, file.height))
        assert (file.crs, file.descriptions) == ("EPSG:32633", ("east", "north"))


@pytest.mark.parametrize(("pipeline", "left"), [("blend", 5000), ("crop 1,0,4,4 | bands", 5010)])
@pytest.mark.parametrize("apart", [0, 30])
def test_a_merge_is_on_the_map_if_its_cameras_agree(pipeline, left, apart):
    rasterio = pytest.importorskip("rasterio")
    for name, east in ("a.tif", 5000), ("b.tif", 5000 + apart):
        place = rasterio.Affine(10, 0, east, 0, -20, 7000)
        with rasterio.open(name, "w", "GTiff", 6, 4, 1, "EPSG:32633", place, "uint8") as file:
            file.write(np.ones((1, 4, 6), np.uint8))
    run("a=a.tif", "b=b.tif", "-p", pipeline, "-o", "c.tif")
    with rasterio.open("c.tif") as file:
        assert (file.crs, file.transform.c) == ((None, 0) if apart else ("EPSG:32633", left))


def test_bands_are_named_after_their_cameras():
    rasterio = pytest.importorskip("rasterio")
    for camera in "nir", "r&amp;g":
        write_image(f"in/{camera}/1.png", ramp())
    run("in", "-p", "bands | gain 2", "-o", "b.tif")
    with rasterio.open("b.tif") as file:
        assert file.descriptions == ("nir", "r&amp;g")


@pytest.mark.data
def test_micasense_bands_keep_their_names_time_and_place():
    rasterio = pytest.importorskip("rasterio")
    run(DATA / "micasense-panel/IMG_{frame}_{cam}.tif", "-p", "bands", "-o", "b.tif")
    with rasterio.open("b.tif") as file:
        assert file.descriptions == ("Blue", "Green", "Red", "NIR", "Red edge")
    with (
        tifffile.TiffFile("b.tif") as ours,
        tifffile.TiffFile(DATA / "micasense-panel/IMG_0000_1.tif") as first,
    ):
        for name in "GPSTag", "DateTime":
            assert ours.pages[0].tags[name].value == first.pages[0].tags[name].value
