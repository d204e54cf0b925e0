"""TIFF's invalid samples, as GDAL writes and reads them."""

import cv2
import numpy as np
import pytest
import tifffile

from command import probe, run
from images import ramp, read_image, write_image

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

HOLE = ramp() % 5 == 2


@pytest.fixture
def rasterio():
    return pytest.importorskip("rasterio")


def as_floats(path):
    run(path, "--depth", "f32", "--overwrite", "-o", "floats.npy")
    return np.load("floats.npy")


def write_no_data(path, samples, value, **options):
    tifffile.imwrite(path, samples, extratags=[(42113, "s", 0, value, True)], **options)


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("u1", "255", 255),
        ("u2", "65535 ", 65535),
        ("i2", "-32768", -32768),
        ("u4", "4294967295", 4294967295),
        ("f4", "-9999.9", -9999.9),
        ("f4", "nan", np.nan),
        ("f4", "-inf", -np.inf),
        ("f4", "-3.40282e+38", np.finfo("f4").min),
        ("f8", "-1.7976931348623157e+308", np.finfo("f8").min),
    ],
)
def test_the_value_for_no_data_is_invalid(dtype, text, value):
    samples = ramp().astype(dtype)
    samples[HOLE] = value
    write_no_data("a.tif", samples, text)
    np.testing.assert_array_equal(as_floats("a.tif"), np.where(HOLE, np.nan, ramp()))


@pytest.mark.parametrize("text", ["-9999", "1.5", "65536", "none", " "])
def test_a_value_that_no_sample_can_have_changes_nothing(text):
    write_no_data("a.tif", ramp(), text)
    np.testing.assert_array_equal(as_floats("a.tif"), ramp())


def test_no_data_is_the_stored_value():
    write_no_data("inverted.tif", ramp(), "2", photometric="miniswhite")
    write_no_data("palette.tif", ramp().astype("u1"), "2", colormap=np.full((3, 256), 0x700, "u2"))
    np.testing.assert_array_equal(np.isnan(as_floats("inverted.tif")), ramp() == 2)
    np.testing.assert_array_equal(np.isnan(as_floats("palette.tif")), np.dstack([ramp() == 2] * 3))


@pytest.mark.parametrize("options", [{}, {"tiled": True, "compress": "deflate"}])
def test_gdals_mask_is_read_and_is_no_frame(rasterio, options):
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open("a.tif", "w", "GTiff", 6, 4, 2, dtype="uint16", **options) as file,
    ):
        file.write(np.stack([ramp(), ramp()]))
        file.build_overviews([2])
        file.write_mask(~HOLE)
    assert probe("a.tif")["cameras"][0]["frames"] == 1
    np.testing.assert_array_equal(as_floats("a.tif"), np.dstack([np.where(HOLE, np.nan, ramp())] * 2))


def test_a_mask_belongs_to_the_page_before_it():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(ramp(), metadata=None)
        file.write(ramp(), metadata=None)
        file.write(~HOLE, metadata=None, subfiletype=4, photometric="mask")
        file.write(ramp(), metadata=None)
    run("a.tif", "--depth", "f32", "-o", "{frame}.npy")
    assert [np.isnan(np.load(f"{page}.npy")).sum() for page in range(3)] == [0, HOLE.sum(), 0]


def test_a_mask_of_another_size_fails_its_frame():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(ramp(), metadata=None)
        file.write(~HOLE[1:], metadata=None, subfiletype=4, photometric="mask")
    assert "mask" in run("a.tif", "-o", "b.tif", status=1).stderr


@pytest.mark.parametrize("is_map", [True, False])
def test_alpha_is_a_mask_only_in_a_map(is_map):
    samples = np.dstack([ramp()] * 3 + [np.where(HOLE, 0, 9)]).astype("u1")
    tie_point = [(33922, "d", 6, (0, 0, 0, 5, 5, 0))]
    tifffile.imwrite("a.tif", samples, photometric="rgb", extratags=tie_point if is_map else [])
    np.testing.assert_array_equal(np.isnan(as_floats("a.tif")), np.dstack([HOLE & is_map] * 3))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("lowest", [0, 1])
@pytest.mark.parametrize("compression", ["none", "fast"])
def test_gdal_sees_what_is_invalid_and_zeros_stay_valid(rasterio, dtype, lowest, compression):
    samples = ramp(start=lowest).astype(dtype)
    write_image("a.tif", samples)
    write_image("mask.png", np.uint8(~HOLE) * 255)
    run("a.tif", "--white", 200, "-p", "mask mask.png", "--compression", compression, "-o", "b.tif")
    run("b.tif", "-o", "c.tif")
    expected = np.where(HOLE, np.nan if dtype == "f4" else 0, samples).astype(dtype)
    for path in "b.tif", "c.tif":
        with rasterio.open(path) as file:
            np.testing.assert_array_equal(file.read_masks(1) == 0, HOLE)
        np.testing.assert_array_equal(tifffile.imread(path), expected, strict=True)
        np.testing.assert_array_equal(cv2.imread(path, cv2.IMREAD_UNCHANGED), expected, strict=True)
    assert probe("c.tif")["cameras"][0]["white"] == 200


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("lowest", [0, 1])
def test_each_band_has_its_own_holes(rasterio, count, lowest):
    holes = np.stack([ramp() % 7 == band + 1 for band in range(count)])
    for band in range(count):
        write_image(f"in/{band}/1.tif", ramp(start=lowest))
        write_image(f"mask{band}.png", np.uint8(~holes[band]) * 255)
    run("in", "-p", "mask mask{cam}.png | bands", "-o", "b.tif")
    with rasterio.open("b.tif") as file:
        np.testing.assert_array_equal(file.read_masks() == 0, holes)
    assert tifffile.imread("b.tif").shape == (4, 6, count)
    np.testing.assert_array_equal(np.isnan(as_floats("b.tif")), np.moveaxis(holes, 0, 2))


def write_mixed_folder(with_holes):
    for frame in range(3):
        samples = np.full((4, 6), 100 * (frame + 1), "u2")
        write_image(f"in/{frame}.tif", samples)
        if frame == with_holes:
            write_no_data(f"in/{frame}.tif", np.where(HOLE, 0, samples).astype("u2"), "0")


@pytest.mark.parametrize("with_holes", [0, 1])
def test_only_some_files_of_a_folder_have_holes(with_holes):
    write_mixed_folder(with_holes)
    run("in", "-o", "out/{frame}.tif")
    assert [read_image(f"out/{frame}.tif").dtype for frame in range(3)] == ["u2"] * 3
    run("in", "-p", "integrate mean", "-o", "mean.tif")
    np.testing.assert_array_equal(read_image("mean.tif"), np.where(HOLE, [250, 200][with_holes], 200))


@pytest.mark.parametrize("with_holes", [0, 1])
def test_a_file_with_holes_does_not_restart_a_history(with_holes):
    write_mixed_folder(with_holes)
    run("in", "-p", "background 0", "-o", "out/{frame}.tif")
    np.testing.assert_array_equal(read_image("out/2.tif")[~HOLE], 200)
