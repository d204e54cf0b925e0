"""`resize` with a border, and with nearest sampling."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calibrations import write_text
from command import refused, run


def through(frame, pipeline, *options, backend="cpu"):
    np.save("in.npy", frame)
    run("in.npy", "-p", pipeline, *options, "-o", "out.npy", "--overwrite", backend=backend)
    return np.load("out.npy")


def noise(*shape, dtype=np.uint16):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


@pytest.mark.parametrize("method", ["area", "nearest"])
@pytest.mark.parametrize(
    ("shape", "size", "box"),
    [
        ((30, 41, 3), (20, 20), (0, 2, 20, 15)),
        ((41, 30), (21, 20), (3, 0, 15, 20)),
        ((3, 4, 3), (70, 140), (0, 43, 70, 53)),
        ((20, 33), (33, 25), (0, 2, 33, 20)),
        ((20, 40), (10, 5), (0, 0, 10, 5)),
        ((1, 300), (9, 9), (0, 4, 9, 1)),
    ],
)
def test_pad_centres_the_scaled_frame(backend, method, shape, size, box):
    frame, (x, y, width, height) = noise(*shape, dtype=np.uint8), box
    fill = [114, 7, 250] if len(shape) == 3 else [114]
    expected = np.full((*size[::-1], *shape[2:]), fill, np.uint8)
    expected[y : y + height, x : x + width] = through(frame, f"resize {width}x{height} method={method}")
    pipeline = f"resize {size[0]}x{size[1]} fit=pad fill={','.join(map(str, fill))} method={method}"
    assert_array_equal(through(frame, pipeline, backend=backend), expected, strict=True)


@pytest.mark.parametrize("size", [(10, 4), (7, 29), (133, 150), (1, 1)])
def test_nearest_copies_the_pixel_under_each_centre(backend, size):
    frame = noise(12, 40, 2, dtype=np.float32)
    frame[::3, ::5] = np.nan
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(size[::-1], (12, 40), strict=True)
    )
    result = through(frame, f"resize {size[0]}x{size[1]} method=nearest", backend=backend)
    assert_array_equal(result, frame[rows][:, columns], strict=True)


def test_fill_is_in_counts_and_zero_unless_given():
    frame = noise(4, 8)
    assert through(frame, "resize 4x4 fit=pad fill=114", "--bits", 12)[0, 0] == 114
    assert through(frame, "resize 4x4 fit=pad", "--depth", "f32")[0, 0] == 0


@pytest.mark.parametrize("method", ["area", "nearest"])
def test_a_lens_follows_the_border(method):
    def lens(name, focal, x, y, **size):
        return write_text(
            name, json.dumps({"K": [focal, 0, x, 0, focal, y, 0, 0, 1], "D": [-0.3, 0, 0, 0, 0]} | size)
        )

    frame, resize = noise(48, 80, dtype=np.float32), f"resize 40x40 fit=pad method={method}"
    camera = lens("camera.yaml", 60, 41.5, 22.5, image_width=80, image_height=48)
    padded = lens("padded.yaml", 30, 20.5, 11 + 8)
    assert_allclose(
        through(frame, f"{resize} | undistort {camera}"),
        through(frame, f"{resize} | undistort {padded} frames=input"),
        atol=0.01,
    )


def test_world_coordinates_follow_the_border():
    fits, wcs = pytest.importorskip("astropy.io.fits"), pytest.importorskip("astropy.wcs")
    sky = wcs.WCS(naxis=2)
    sky.wcs.ctype, sky.wcs.crval, sky.wcs.cdelt = ["RA---TAN", "DEC--TAN"], [30, 40], [-0.001, 0.001]
    fits.writeto("in.fits", noise(48, 80), sky.to_header())
    run("in.fits", "-p", "resize 40x41 fit=pad", "-o", "out.fits")
    moved = wcs.WCS(fits.getheader("out.fits"))
    assert_allclose(moved.wcs_pix2world(3, 8 + 5, 0), sky.wcs_pix2world(6.5, 10.5, 0), atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    ("options", "words"), [("fill=114", ["fit=pad"]), ("fit=pad fill=1,2,3", ["fill", 3, "mono"])]
)
def test_a_fill_that_cannot_apply_is_refused(options, words):
    np.save("in.npy", noise(4, 8))
    refused("in.npy", "-p", f"resize 4x4 {options}", mentions=words)
