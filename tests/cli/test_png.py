"""PNG files from other writers, --compression, and the same bytes on any number of threads."""

import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from command import DATA, in_shell, run
from images import files_under, read_image, write_bytes, write_image


def scene(channels=1, dtype=np.uint16, width=701, height=500):
    """Sloping stripes with noise, and a flat part. At 16 bits it spans several of the writer's strips."""
    y, x, channel = np.ogrid[:height, :width, :channels]
    light = (
        x * x % 97
        + y // 8
        + 20 * channel
        + np.random.default_rng(1).integers(0, 8, (height, width, channels))
    )
    light[: height // 5] = 9
    return (light * (3 if dtype == np.uint16 else 1)).astype(dtype).squeeze()


def samples_of(path, like):
    return np.frombuffer(run(path, "-o", "-").stdout, like.dtype).reshape(like.shape)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("settings", [(), (cv2.IMWRITE_PNG_COMPRESSION, 3)], ids=["default", "level3"])
def test_opencv_and_rigpipe_read_each_other(channels, dtype, settings):
    stored = scene(channels, dtype)
    assert cv2.imwrite("a.png", stored, settings)
    kept = stored if channels == 1 else stored[..., :3]
    np.testing.assert_array_equal(samples_of("a.png", kept), kept if channels == 1 else kept[..., ::-1])
    run("a.png", "-o", "b.png")
    np.testing.assert_array_equal(cv2.imread("b.png", cv2.IMREAD_UNCHANGED), kept)


@pytest.mark.parametrize(
    ("channels", "dtype"), [(1, np.uint16), *((count, np.uint8) for count in (1, 2, 3, 4))]
)
def test_pillows_files_are_read(channels, dtype):
    stored = scene(channels, dtype)
    write_image("a.png", stored)
    kept = {2: stored[..., 0], 4: stored[..., :3]}.get(channels, stored)
    np.testing.assert_array_equal(samples_of("a.png", kept), kept)


def test_compression_trades_speed_for_size():
    samples = scene()
    assert cv2.imwrite("a.png", samples)
    files = {}
    for choice in ("none", "auto", "fast", "deflate", "best"):
        run("a.png", "-o", f"{choice}.png", "--compression", choice)
        np.testing.assert_array_equal(read_image(f"{choice}.png"), samples)
        files[choice] = Path(f"{choice}.png").read_bytes()
    assert files["auto"] == files["fast"] == files["deflate"]
    assert len(files["best"]) < len(files["fast"]) < samples.nbytes < len(files["none"])
    assert len(files["fast"]) < 1.05 * Path("a.png").stat().st_size


@pytest.mark.parametrize("compression", ["none", "fast", "best"])
def test_bytes_do_not_depend_on_threads(compression):
    for camera in range(2):
        write_image(f"in/cam{camera}/0.pgm", scene(width=1000 + camera, height=600))
    results = []
    for threads in (1, 2, 7):
        run("in", "-o", threads, "--format", "png", "--compression", compression, "--threads", threads)
        results.append([Path(str(threads), name).read_bytes() for name in files_under(str(threads))])
    assert len(results[0]) == 2
    assert results[0] == results[1] == results[2]


def test_a_wrong_adler_fails_its_frame_alone():
    write_image("in/0.png", scene(width=20, height=10))
    content = bytearray(Path("in/0.png").read_bytes())
    content[-17] ^= 1
    content[-16:-12] = zlib.crc32(content[content.index(b"IDAT") : -16]).to_bytes(4, "big")
    write_bytes("in/1.png", content)
    result = run("in", "-o", "out", status=1)
    result.assert_mentions("1.png", "damaged PNG")
    assert files_under("out") == ["cam0/0.png"]


def test_a_write_error_between_strips_leaves_nothing():
    write_image("a.pgm", scene(width=2000, height=1000))
    result = run("a.pgm", "-o", "out/a.png", "--threads", 4, wrapper=in_shell("ulimit -f 500"), status=1)
    result.assert_mentions("a.png", "cannot write")
    assert files_under("out") == []


@pytest.mark.data
def test_real_frames_are_little_larger_than_opencvs():
    names = ["tumvi/1.png", "bayer-halide/bayer_small.png", "kodak/PhotoCD_PCD0992/05.png"]
    for path in [*(DATA / name for name in names), *(DATA / "emva1288-ccd/images").glob("*000.png")]:
        assert cv2.imwrite("theirs.png", cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        run("theirs.png", "-o", "ours.png", "--overwrite")
        np.testing.assert_array_equal(read_image("ours.png"), read_image("theirs.png"))
        assert Path("ours.png").stat().st_size < 1.05 * Path("theirs.png").stat().st_size, path
