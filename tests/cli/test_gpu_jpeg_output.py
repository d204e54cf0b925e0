"""JPEG encoded on the GPU, whose files must have the bytes of libjpeg-turbo's."""

from pathlib import Path

import numpy as np
import pytest

from command import DATA, run
from images import noise, read_image, write_image

pytestmark = pytest.mark.gpu


def smooth(shape, dtype):
    return (np.indices(shape).sum(axis=0) + noise(shape, dtype) % 9).astype(dtype)


def checkered(shape, dtype):
    return ((np.indices(shape) // 8).sum(axis=0) % 2 * 255).astype(dtype)


def compare(images, quality, encoded):
    for index, samples in enumerate(images):
        write_image(f"in/cam{index}/0.png", samples)
    job = ("in", "-p", "gain 1", "--format", "jpg", "--quality", quality)
    run(*job, "-o", "cpu")
    run(*job, "-o", "gpu", "--codecs", "gpu", backend="cuda").assert_counts(frames_encoded_on_gpu=encoded)
    for index in range(len(images)):
        assert Path(f"gpu/cam{index}/0.jpg").read_bytes() == Path(f"cpu/cam{index}/0.jpg").read_bytes()


@pytest.mark.emulated
@pytest.mark.parametrize("quality", [75, 100])
def test_small_images(quality):
    images = [
        noise((53, 101, 3), np.uint8),
        smooth((70, 130), np.uint8),
        checkered((18, 24, 3), np.uint8),
        np.ones((1, 1, 3), np.uint8),
    ]
    compare(images, quality, encoded=4)


@pytest.mark.parametrize("quality", [1, 50, 89, 90, 95])
def test_large_images(quality):
    contents, shapes = (noise, smooth, checkered, np.ones), ((1001, 1503), (1000, 1492, 3))
    compare([content(shape, np.uint8) for content in contents for shape in shapes], quality, encoded=8)


@pytest.mark.data
@pytest.mark.parametrize("quality", [80, 100])
def test_real_pictures(quality):
    compare([read_image(path) for path in DATA.glob("kodak/**/*.png")], quality, encoded=4)


def test_a_scan_that_outgrows_its_room_is_left_to_libjpeg():
    compare([noise((500, 600), np.uint8), smooth((500, 600), np.uint8)], 100, encoded=1)
