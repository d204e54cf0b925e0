"""Headerless YUV files."""

import numpy as np
import pytest

from command import refused, run
from images import write_bytes

PACKED = {"YUYV": "yuzv", "YVYU": "yvzu", "UYVY": "uyvz", "VYUY": "vyuz"}
SEMI_PLANAR = {"NV12": "uv", "NV21": "vu", "NV16": "uv", "NV61": "vu"}
PLANAR = {"YU12": "uv", "yuv420p": "uv", "YV12": "vu", "422P": "uv"}
HALF_HEIGHT = {"NV12", "NV21", "YU12", "yuv420p", "YV12"}


def pack(name, y, chroma, stride):
    def rows(plane, length):
        return np.pad(plane, [(0, 0), (0, max(length - plane.shape[1], 0))]).tobytes()

    def interleave(planes):
        return np.dstack(planes).reshape(len(planes[0]), -1)

    if name in PACKED:
        even = np.pad(y, [(0, 0), (0, y.shape[1] % 2)])
        planes = {"y": even[:, ::2], "z": even[:, 1::2], **chroma}
        return rows(interleave([planes[key] for key in PACKED[name]]), stride)
    if name in SEMI_PLANAR:
        return rows(y, stride) + rows(interleave([chroma[key] for key in SEMI_PLANAR[name]]), stride)
    return rows(y, stride) + b"".join(rows(chroma[key], stride // 2) for key in PLANAR[name])


@pytest.mark.parametrize(("width", "height", "stride"), [(7, 5, 0), (6, 4, 16)])
@pytest.mark.parametrize("name", [*PACKED, *SEMI_PLANAR, *PLANAR])
def test_each_layout_gives_bt601s_colours(name, width, height, stride):
    random, step = np.random.default_rng(0), 2 if name in HALF_HEIGHT else 1
    content, expected = b"", []
    for _ in range(2):
        y = random.integers(0, 256, (height, width), np.uint8)
        chroma = {
            key: random.integers(0, 256, (-(-height // step), -(-width // 2)), np.uint8) for key in "uv"
        }
        content += pack(name, y, chroma, stride)
        u, v = (chroma[key].repeat(step, 0).repeat(2, 1)[:height, :width] - 128.0 for key in "uv")
        colour = np.dstack([1.596027 * v, -0.391762 * u - 0.812968 * v, 2.017232 * u])
        expected.append(np.clip(255 / 219 * (y[..., None] - 16.0) + colour, 0, 255))
    write_bytes("dump.yuv", content)
    options = ["--size", f"{width}x{height}", "--pixel-format", name, *["--stride", stride] * bool(stride)]
    pixels = np.frombuffer(run("dump.yuv", *options, "-o", "-").stdout, np.uint8)
    assert np.abs(pixels - np.ravel(expected)).max() < 0.51


def test_a_file_without_its_chroma_is_refused():
    write_bytes("dump.yuv", bytes(16))
    refused("dump.yuv", "--size", "4x4", "--pixel-format", "NV12", mentions=["dump.yuv", "24 bytes"])
