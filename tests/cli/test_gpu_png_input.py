"""PNG decoded on the GPU, beside the CPU's reader."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from command import DATA, run
from gpu_decoding import compare
from images import noise, write_bytes, write_image

pytestmark = pytest.mark.gpu


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(stream, width, height, depth=8, colour_type=0):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", stream) + chunk(b"IEND", b"")


def deflate(data, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    deflater = zlib.compressobj(level, strategy=strategy)
    return deflater.compress(data) + deflater.flush()


def filtered(height, row_bytes, spread=12, filters=range(5)):
    """Any bytes are some image's filtered rows."""
    random = np.random.default_rng(height + row_bytes)
    rows = random.integers(0, spread, (height, 1 + row_bytes), np.uint8)
    rows[height // 2 : height // 2 + height // 8] = 1
    rows[:, 0] = random.choice(filters, height)
    return rows.tobytes()


def save(name, content):
    write_bytes(f"in/{name}/0.png", content)


def scene(shape, dtype):
    return (np.arange(np.prod(shape)).reshape(shape) // 7 % 200 + noise(shape, dtype) % 16).astype(dtype)


@pytest.mark.emulated
def test_layouts_and_filters():
    for colour_type, channels in {0: 1, 4: 2, 2: 3, 6: 4}.items():
        for depth in (8, 16):
            stream = deflate(filtered(131, 11 * channels * depth // 8), level=channels - 1)
            save(f"type{colour_type}depth{depth}", png(stream, 11, 131, depth, colour_type))
    save("paeth", png(deflate(filtered(300, 900, spread=2, filters=[4])), 900, 300))
    save("fixed", png(deflate(filtered(100, 500), strategy=zlib.Z_FIXED), 500, 100))
    compare(decoded=10)


def test_every_level_and_strategy():
    for level in range(10):
        for strategy in range(zlib.Z_FIXED + 1):
            stream = deflate(filtered(400, 1000, spread=3 + 5 * level), level, strategy)
            save(f"level{level}strategy{strategy}", png(stream, 500, 400, 16))
    compare(decoded=50)


@pytest.mark.parametrize("content", [noise, scene, np.ones])
@pytest.mark.parametrize(("shape", "dtype"), [((1500, 2001), np.uint16), ((1000, 1203, 3), np.uint8)])
def test_large_frames_of_each_writer(content, shape, dtype):
    samples = content(shape, dtype)
    write_image("in/pillow/0.png", samples)
    for name, settings in {"opencv": (), "libpng": (cv2.IMWRITE_PNG_COMPRESSION, 3)}.items():
        save(name, cv2.imencode(".png", samples, settings)[1].tobytes())
    for codecs in ("cpu", "gpu"):
        run("in/opencv/0.png", "-o", f"in/{codecs}/0.png", "--codecs", codecs, backend="cuda")
    compare(decoded=5)


@pytest.mark.emulated
def test_false_starts():
    """Stored blocks that hold another stream are full of good headers."""
    inner = deflate(filtered(200, 1000), strategy=zlib.Z_RLE)
    save("nested", png(deflate(b"\0" + inner[:16000] + b"\0" + inner[16000:32000], level=0), 16000, 2))
    compare(decoded=1)


def test_one_giant_block():
    """The fixed code of a byte below 144 is that plus 48, in eight bits."""
    rows = np.frombuffer(filtered(1000, 1000, spread=256), np.uint8)
    codes = np.where(rows < 144, rows.astype(np.uint16) + 48, rows.astype(np.uint16) + 256)
    bits = codes[:, None] >> np.arange(8, -1, -1) & 1
    is_sent = (np.arange(9) > 0) | (rows[:, None] >= 144)
    block = np.packbits(np.concatenate([[1, 1, 0], bits[is_sent], [0] * 7]), bitorder="little").tobytes()
    save("giant", png(b"\x78\x01" + block + struct.pack(">I", zlib.adler32(rows)), 1000, 1000))
    compare(decoded=1)


@pytest.mark.data
def test_pngsuite():
    """A name ends with i or n for its interlacing, the colour type and its letter, and the depth."""
    paths = [path for path in DATA.glob("pngsuite/*[in]?[a-z][0-9][0-9].png") if path.name[0] != "x"]
    for path in paths:
        save(path.stem, path.read_bytes())
    usual = [path for path in paths if path.stem[3] == "n" and path.stem[4] != "3" and path.stem[6:] >= "08"]
    assert len(usual) > 60
    compare(decoded=len(usual))


@pytest.mark.data
def test_real_frames():
    paths = [*DATA.glob("kodak/*/*.png"), DATA / "tumvi/1.png", DATA / "bayer-halide/bayer_small.png"]
    for index, path in enumerate(paths):
        save(f"cam{index}", path.read_bytes())
    compare(decoded=6)


@pytest.mark.emulated
def test_damaged_and_unusual_files_are_left_to_the_cpu():
    rows = filtered(60, 100)
    stream = deflate(rows)
    good = png(stream, 100, 60)
    save("good", good)
    save("spare", png(deflate(rows + b"more"), 100, 60))
    save("cut", good[:-500])
    save("crc", good[:900] + bytes([good[900] ^ 1]) + good[901:])
    save("short", png(stream[:-500], 100, 60))
    save("flipped", png(stream[:900] + bytes([stream[900] ^ 1]) + stream[901:], 100, 60))
    save("adler", png(stream[:-1] + bytes([stream[-1] ^ 1]), 100, 60))
    save("filter", png(deflate(b"\5" + rows[1:]), 100, 60))
    ours, theirs = compare(decoded=1, status=1)
    failures = [line for line in theirs.stderr.splitlines() if ".png" in line]
    assert len(failures) == 6
    ours.assert_mentions(*failures)
    assert Path("gpu/spare/0.npy").exists()
