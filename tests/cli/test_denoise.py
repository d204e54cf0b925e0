"""`denoise` follows its formula, and removes more noise than OpenCV's bilateral filter."""

import cv2
import numpy as np
import pytest

from command import DATA, run
from images import read_image, write_image
from rigs import Camera, Rig, cameras_from

KINDS = (
    ("cell", 2, 2, "gbrg"),
    ("mosaic", 70, 37, "grbg", 50000, np.float32),
    ("dot", 1, 1, "mono"),
    ("mono", 131, 9, "mono", 65535),
    ("colour", 67, 35, "rgb", 65535),
    ("shades", 19, 23, "rgb", 30000, np.float32),
    ("spectra", 21, 7, "five", 10000, np.float32),
)


@pytest.mark.parametrize("stage", ["denoise 4000 value@cell=500", "denoise 0"])
def test_it_matches_the_reference(stage, backend):
    Rig(cameras_from(np.random.default_rng(1), KINDS)).check(stage, backend=backend)


@pytest.mark.emulated
def test_a_small_rig(backend):
    Rig(cameras_from(np.random.default_rng(2), [("a", 9, 7, "rgb"), ("b", 9, 7)])).check(
        "denoise 500", backend=backend
    )


def test_it_keeps_an_edge_and_smooths_either_side():
    scene = np.repeat([1000, 1400], 40) + np.zeros((60, 1))
    noisy = np.float32(scene + np.random.default_rng(1).normal(0, 20, scene.shape))
    error = Rig([Camera("a", {1: noisy}, 4095)]).process("denoise 20")["a/1"] - scene
    assert error.std() < 9
    assert np.abs(error[:, 39:41].mean(axis=0)).max() < 5


@pytest.mark.data
def test_the_kodak_pictures():
    rng, ours, theirs = np.random.default_rng(1), [], []
    for path in sorted(DATA.glob("kodak/*/*.png")):
        clean = read_image(path)
        noisy = np.uint8(np.clip(np.rint(clean + rng.normal(0, 15, clean.shape)), 0, 255))
        write_image("noisy.tif", noisy)
        run("noisy.tif", "-p", "denoise 15", "-o", "out.tif", "--overwrite")
        ours.append(cv2.PSNR(read_image("out.tif"), clean))
        theirs.append(cv2.PSNR(cv2.bilateralFilter(noisy, 7, 50, 2), clean))
    print(f"{np.round(ours, 2)} dB, mean {np.mean(ours):.2f}; OpenCV {np.mean(theirs):.2f}")
    assert len(ours) == 4
    assert np.mean(ours) > max(31.3, np.mean(theirs))
