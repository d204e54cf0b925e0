"""Samples are read as stored, and written as they are."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from command import probe, refused, rigpipe, run
from images import noise, ramp, read_image, write_bytes, write_image

EXTREMES = np.uint16([[0, 1, 255, 256, 32768, 65535]])


def samples_of(*arguments):
    return np.frombuffer(run(*arguments, "--depth", "f32", "-o", "-").stdout, "<f4").tolist()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(7, 9), (7, 9, 3)], ids=["mono", "rgb"])
@pytest.mark.parametrize("extension", ["png", "tif", "pnm", "npy"])
def test_lossless_formats_round_trip(extension, shape, dtype):
    samples = noise(shape, dtype)
    samples.flat[:6] = EXTREMES.astype(dtype)
    write_image("1.tif", samples)
    run("1.tif", "--format", extension, "-o", "out")
    (written,) = Path("out/cam0").iterdir()
    assert written.suffix == (
        f".{extension}" if extension != "pnm" else ".pgm" if len(shape) == 2 else ".ppm"
    )
    np.testing.assert_array_equal(read_image(written), samples, strict=True)
    assert run(written, "-o", "-").stdout == samples.tobytes()


def test_png_gamma_is_not_applied():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 45455))
    write_image("a.png", EXTREMES, pnginfo=chunks)
    assert samples_of("a.png") == EXTREMES[0].tolist()


def test_palettes_expand_and_alpha_is_dropped():
    palette = Image.new("P", (1, 1), 1)
    palette.putpalette([0, 0, 0, 10, 20, 30])
    palette.save("palette.png")
    write_image("alpha.png", np.uint8([[[10, 20, 30, 40]]]))
    assert samples_of("palette.png") == samples_of("alpha.png") == [10, 20, 30]


def test_pgm_is_big_endian_and_its_maximum_is_white():
    write_bytes("a.pgm", b"P5 1 1 4095\n\x04\xf0")
    assert samples_of("a.pgm") == [1264]
    assert probe("a.pgm")["cameras"][0]["white"] == 4095


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.uint32, np.float32, np.float64])
def test_tiff_types_in_both_byte_orders(dtype, byteorder):
    samples = np.array([[0, 1264, 30000, -7 if np.dtype(dtype).kind != "u" else 7]], dtype)
    write_image("a.tif", samples, byteorder=byteorder)
    assert samples_of("a.tif") == samples[0].tolist()


def test_shift_is_per_camera():
    write_image("a.png", np.uint16([[0x0200]]))
    write_image("b.png", np.uint16([[0x8020]]))
    assert samples_of("a.png", "b.png", "--shift", "b=6") == [512, 512]


@pytest.mark.parametrize(
    ("pixel_format", "content", "expected"),
    [
        ("u8", "01 02 03 ff", [1, 2, 3, 255]),
        ("u16le", "f004 0100 0001 ffff", [1264, 1, 256, 65535]),
        ("u16be", "04f0 0001 0100 ffff", [1264, 1, 256, 65535]),
        ("raw10p", "80 80 80 80 e4", [512, 513, 514, 515]),
        ("raw12p", "ab 12 3c ff 00 1f", [0xABC, 0x123, 0xFFF, 0x001]),
    ],
)
def test_headerless_samples(pixel_format, content, expected):
    write_bytes("a.raw", bytes.fromhex(content))
    assert samples_of("a.raw", "--size", "4x1", "--pixel-format", pixel_format) == expected


def test_a_large_frame_of_odd_rows():
    """Such frames are stored past the cache, 16 bytes at a time."""
    frame = noise((1031, 2053), np.uint16)
    write_bytes("a.raw", frame.tobytes())
    run("a.raw", "--size", "2053x1031", "-o", "a.npy")
    assert np.array_equal(np.load("a.npy"), frame)


def test_stride_hides_the_padding():
    rows = np.full((3, 960), 0xDEAD, "<u2")
    rows[:, :936] = ramp(936, 3)
    write_bytes("a.raw", rows.tobytes())
    options = ("--size", "936x3", "--pixel-format", "u16le", "--stride", 1920)
    assert samples_of("a.raw", *options) == ramp(936, 3).ravel().tolist()


def test_a_headerless_file_needs_describing():
    write_bytes("a.raw", bytes(48))
    refused("a.raw", "-o", "out", mentions=["a.raw", "--size"])


def test_jpeg_without_huffman_tables_gives_the_same_pixels():
    write_image("whole.jpg", np.random.default_rng(2).integers(0, 256, (16, 24, 3), np.uint8))
    content = Path("whole.jpg").read_bytes()
    write_bytes("bare.jpg", content[: content.index(b"\xff\xc4")] + content[content.index(b"\xff\xda") :])
    assert samples_of("bare.jpg") == samples_of("whole.jpg")


def test_jpeg_output_follows_quality():
    rows, columns = np.indices((48, 64))
    samples = np.stack([rows * 80, columns * 60, 4095 - rows * 40 - columns * 30], axis=-1).astype(np.uint16)
    write_image("a.tif", samples)
    run("a.tif", "--bits", 12, "-o", "fine.jpg")
    run("a.tif", "--bits", 12, "-o", "coarse.jpg", "--quality", 10)
    fine, coarse = (
        np.abs(read_image(f"{name}.jpg") - samples / 4095 * 255).mean() for name in ("fine", "coarse")
    )
    assert fine < 1.5 < coarse


@pytest.mark.parametrize(
    ("start", "named"),
    [
        (b"II*\0\x10\0\0\0CR\2\0", "camera raw"),
        (b"IIRO\x08\0\0\0", "camera raw"),
        (b"IIU\0\x18\0\0\0", "camera raw"),
        (b"FUJIFILMCCD-RAW ", "camera raw"),
        (b"\0\0\0\x18ftypcrx ", "camera raw"),
        (b"\0\0\0\x18ftypheic", "HEIF"),
        (b"\0\0\0\x18ftypisom", "video"),
        (b"RIFF\0\0\0\0WEBP", "WebP"),
        (b"\x1f\x8b\x08", "gunzip"),
        (b"PK\3\4", ".npz"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_renamed_file_is_named_by_its_content(start, named):
    write_bytes("a.tif", start + bytes(64))
    refused("a.tif", "-o", "out", mentions=["a.tif", named])


def test_a_cameras_own_raw_file_is_not_taken_for_headerless():
    write_bytes("a.raw", b"IIU\0\x18\0\0\0" + bytes(64))
    refused("a.raw", "-o", "out", mentions=["a.raw", "camera raw"])


def test_a_header_beyond_the_limits_fails_before_allocating():
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 10**6, 10**6, 16, 0, 0, 0, 0))
    write_bytes(
        "in/1.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"")) + chunk(b"IEND", b"")
    )
    write_image("in/2.png", ramp())
    result = rigpipe("run", "in", "--backend", "cpu", "-o", "-", status=1)
    assert "262144" in result.stderr.replace(",", "")
    assert result.stdout == bytes(ramp().nbytes) + ramp().tobytes()
