"""LZW and deflated TIFF decoded on the GPU, beside libtiff on the CPU."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from command import DATA
from gpu_decoding import compare
from images import noise, write_bytes

pytestmark = [pytest.mark.gpu, pytest.mark.parametrize("scheme", ["lzw", "adobe_deflate"])]


def save(scheme, name, samples, **options):
    Path("in", name).mkdir(parents=True)
    tifffile.imwrite(f"in/{name}/0.tif", samples, compression=scheme, metadata=None, **options)


def smooth(shape, dtype):
    return (np.arange(np.prod(shape)).reshape(shape) // 7 + noise(shape, dtype) % 4).astype(dtype)


@pytest.mark.emulated
def test_layouts(scheme):
    save(scheme, "rows", smooth((9, 2100), np.uint16), rowsperstrip=1, predictor=True)
    save(scheme, "whole", noise((130, 140), np.uint16), rowsperstrip=130, byteorder=">")
    save(scheme, "flat", np.full((40, 50), 7, np.uint8), photometric="miniswhite")
    save(scheme, "tiles", smooth((37, 45, 3), np.uint16), tile=(16, 32), predictor=True, byteorder=">")
    save(
        scheme,
        "planes",
        smooth((3, 21, 30), np.uint8),
        planarconfig="separate",
        photometric="rgb",
        predictor=True,
    )
    save(
        scheme,
        "bands",
        noise((5, 500, 5), np.uint8),
        planarconfig="contig",
        photometric="minisblack",
        predictor=True,
    )
    compare(decoded=6)


@pytest.mark.parametrize("content", [noise, smooth, np.ones])
def test_large_frames_of_each_writer(scheme, content):
    samples = content((1500, 2000), np.uint16)
    save(scheme, "whole", samples, rowsperstrip=1500, predictor=True)
    save(scheme, "tiles", samples, tile=(256, 256))
    for name in ("opencv", "pillow", "libtiff"):
        Path("in", name).mkdir()
    cv2.imwrite(
        "in/opencv/0.tif", samples, (cv2.IMWRITE_TIFF_COMPRESSION, tifffile.COMPRESSION[scheme.upper()])
    )
    Image.fromarray(samples).save("in/pillow/0.tif", compression=f"tiff_{scheme}")
    Image.fromarray(samples).save("in/libtiff/0.tif", compression=f"tiff_{scheme}", strip_size=1 << 30)
    compare(decoded=5)


@pytest.mark.data
def test_real_frames(scheme):
    paths = [*DATA.glob("libtiff/rgb-*.tiff"), *DATA.glob("micasense-rededge/**/*.tif")]
    for index, path in enumerate(paths):
        save(scheme, f"cam{index}", tifffile.imread(path), predictor=index % 2 == 1)
    compare(decoded=7)


@pytest.mark.emulated
def test_damaged_and_unusual_files_are_left_to_libtiff(scheme):
    for name in ("good", "erased", "garbled", "cut"):
        save(scheme, name, noise((60, 100), np.uint16), rowsperstrip=60)
    save(scheme, "signed", noise((6, 10), np.uint16).astype(np.int16))
    good = Path("in/good/0.tif").read_bytes()
    write_bytes("in/erased/0.tif", good[:1000] + bytes(len(good) - 1000))
    write_bytes("in/garbled/0.tif", good[:400] + b"\xff" * 8 + good[408:])
    write_bytes("in/cut/0.tif", good[:-500])
    ours, theirs = compare(decoded=1, status=1)
    failures = [line for line in theirs.stderr.splitlines() if ".tif" in line]
    assert len(failures) == 3
    ours.assert_mentions(*failures)
