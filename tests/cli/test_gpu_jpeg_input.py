"""JPEG decoded on the GPU, beside libjpeg-turbo on the CPU."""

import io
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from command import DATA
from gpu_decoding import compare
from images import noise, write_bytes

pytestmark = pytest.mark.gpu


def encoded(samples, quality=90, sampling=0x22, interval=0, optimise=False, progressive=False):
    options = {
        cv2.IMWRITE_JPEG_QUALITY: quality,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR: sampling << 16 | 0x1111,
        cv2.IMWRITE_JPEG_RST_INTERVAL: interval,
        cv2.IMWRITE_JPEG_OPTIMIZE: int(optimise),
        cv2.IMWRITE_JPEG_PROGRESSIVE: int(progressive),
    }
    return cv2.imencode(".jpg", samples, [part for pair in options.items() for part in pair])[1].tobytes()


def without_huffman_tables(data):
    while (at := data.find(b"\xff\xc4", 0, data.index(b"\xff\xda"))) >= 0:
        data = data[:at] + data[at + 2 + int.from_bytes(data[at + 2 : at + 4], "big") :]
    return data


def as_rgb(samples):
    file = io.BytesIO()
    Image.fromarray(samples).save(file, "JPEG", keep_rgb=True)
    return file.getvalue()


def save(files):
    for index, data in enumerate(files):
        write_bytes(f"in/cam{index}/0.jpg", data)
    return len(files)


def speckled(height, width):
    return noise((height, width, 3), np.uint8)


def smooth(height, width):
    return cv2.resize(speckled(height // 9 + 1, width // 9 + 1), (width, height))


def flat(height, width):
    return np.full((height, width, 3), (90, 160, 20), np.uint8)


def half_flat(height, width):
    samples = smooth(height, width)
    samples[height // 8 : -height // 8] = 255
    return samples


def stripes(height, width):
    return np.tile(speckled(8, 16), (height // 8, width // 16, 1))


@pytest.mark.emulated
def test_each_kind():
    samplings = (0x11, 0x21, 0x22, 0x12, 0x41)
    files = [encoded(smooth(30 + i, 45 - 3 * i), sampling=sampling) for i, sampling in enumerate(samplings)]
    files += [
        encoded(speckled(9, 3)),
        encoded(smooth(41, 75)[..., 0], optimise=True),
        encoded(speckled(40, 50), quality=100, interval=5, optimise=True),
        without_huffman_tables(encoded(smooth(24, 64), sampling=0x21, interval=1)),
        as_rgb(smooth(33, 47)),
    ]
    compare(decoded=save(files))


@pytest.mark.emulated
def test_frames_that_repeat_themselves():
    files = [encoded(flat(208, 640), optimise=True), encoded(stripes(16, 640), quality=30)]
    compare(decoded=save(files))


@pytest.mark.parametrize("scene", [speckled, smooth, flat, half_flat, stripes])
def test_large_frames(scene):
    samples = scene(1504, 2000)
    files = [
        encoded(samples, quality, sampling, interval, optimise)
        for quality, sampling, interval in [(95, 0x22, 0), (30, 0x22, 0), (100, 0x21, 0), (85, 0x21, 125)]
        for optimise in (False, True)
    ]
    compare(decoded=save(files))


def test_seeded_files():
    pick = np.random.default_rng(1).choice
    files = [
        encoded(
            pick([speckled, smooth, flat])(1 + pick(400), 1 + pick(400))[..., : pick([1, 3, 3])],
            quality=int(1 + pick(100)),
            sampling=int(pick([0x11, 0x21, 0x22, 0x12, 0x41])),
            interval=int(pick([0, 0, 1, 7, 40])),
            optimise=pick(2),
        )
        for _ in range(200)
    ]
    compare(decoded=save(files))


@pytest.mark.data
def test_real_frames():
    files = [path.read_bytes() for path in DATA.rglob("*.jpg") if path.name != "monkey12.jpg"]
    compare(decoded=save(files) - 1)  # one has arithmetic codes


@pytest.mark.emulated
def test_joined_files_give_all_their_frames():
    write_bytes("in/cam/0.mjpeg", b"".join(encoded(smooth(20, 30), quality) for quality in (50, 70, 90)))
    compare(decoded=3)


@pytest.mark.emulated
def test_damaged_and_unusual_files_are_left_to_libjpeg():
    good, marked = encoded(speckled(32, 48)), encoded(speckled(32, 48), interval=2)
    damaged = [good[:-300], good[:-300] + good[-2:], marked.replace(b"\xff\xd1", b"\xff\xd2")]
    save([good, *damaged, encoded(smooth(32, 48), progressive=True)])
    ours, theirs = compare(decoded=1, status=1)
    failures = re.findall(r"in/.*\.jpg.*", theirs.stderr)
    assert len(failures) == len(damaged)
    ours.assert_mentions(*failures)


def test_flipped_bits():
    random = np.random.default_rng(2)
    goods = [encoded(smooth(120, 160), interval=interval) for interval in (0, 10)]
    files = [bytearray(goods[i % 2]) for i in range(200)]
    for data in files:
        data[random.integers(700, len(data))] ^= 1 << random.integers(8)
    save(files)
    ours, _ = compare(decoded=None, status=1)
    assert 50 < ours.report["frames_decoded_on_gpu"] < 200
