"""PNG and deflated TIFF encoded on the GPU: the CPU's samples, in files at most 3 % larger."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from command import DATA, run
from images import files_under, noise, read_image, write_image

pytestmark = pytest.mark.gpu
either_format = pytest.mark.parametrize("extension", ["png", "tif"])


def scene(shape, dtype):
    return (np.indices(shape).sum(axis=0) % 200 + noise(shape, dtype) % 13).astype(dtype)


def saturated(shape, dtype):
    return np.minimum(scene(shape, dtype), 120)


def enlarged(shape, dtype):
    return scene(shape, dtype).repeat(2, 0)[: shape[0]]


def tiled(shape, dtype):
    return noise(shape, dtype)[:, np.arange(shape[1]) % (shape[1] // 3)]


def encode(extension, folder, *options, **how):
    job = ("in", "-p", "flip h", "--format", extension, "--compression", "fast")
    return run(*job, "-o", folder, *options, **how)


def compare(images, extension, encoded):
    for index, samples in enumerate(images):
        write_image(f"in/cam{index}/0.tif", samples)
    encode(extension, "cpu")
    encode(extension, "gpu", "--codecs", "gpu", backend="cuda").assert_counts(frames_encoded_on_gpu=encoded)
    for index, samples in enumerate(images):
        own, usual = (Path(folder, f"cam{index}/0.{extension}") for folder in ("gpu", "cpu"))
        np.testing.assert_array_equal(read_image(own), samples[:, ::-1], strict=True)
        assert own.stat().st_size <= 1.03 * usual.stat().st_size


@pytest.mark.emulated
@either_format
def test_small_images(extension):
    images = [saturated((90, 401), np.uint8), enlarged((51, 67, 3), np.uint16), scene((1, 1), np.uint8)]
    compare(images, extension, encoded=2)


@either_format
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_large_images(extension, dtype):
    contents, shapes = (noise, scene, saturated, enlarged, tiled), ((1001, 1503), (700, 2048, 3))
    compare([content(shape, dtype) for content in contents for shape in shapes], extension, encoded=10)


@either_format
def test_narrow_and_wide_images(extension):
    shapes = (40000, 1), (1, 32767), (1, 32768), (3, 100001, 3)
    compare([scene(shape, np.uint8) for shape in shapes], extension, encoded=4)


@pytest.mark.parametrize(("extension", "encoded"), [("png", 2), ("tif", 0)])
def test_very_compressible_images_are_left_to_the_library_only_as_tiff(extension, encoded):
    disc = cv2.circle(np.zeros((1000, 1500), np.uint8), (700, 500), 400, 255, -1)
    compare([disc, np.full((1000, 1500), 777, np.uint16)], extension, encoded)


@pytest.mark.data
@either_format
def test_real_frames(extension):
    paths = [*DATA.glob("kodak/**/*.png"), *DATA.glob("micasense-rededge/**/*.tif")]
    compare([read_image(path) for path in paths], extension, encoded=9)


@either_format
def test_every_run_writes_the_same_bytes(extension):
    for index, content in enumerate((scene, saturated, enlarged)):
        write_image(f"in/cam{index}/0.tif", content((900, 1300), np.uint16))
    for threads in ("1", "5"):
        result = encode(extension, threads, "--codecs", "gpu", "--threads", threads, backend="cuda")
        result.assert_counts(frames_encoded_on_gpu=3)
    for name in files_under("1"):
        assert Path("1", name).read_bytes() == Path("5", name).read_bytes()
