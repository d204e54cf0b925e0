"""A bag's messages become the samples that were published, and its topics become cameras."""

import struct

import cv2
import numpy as np
import pytest

from bag_files import (
    BY_SET,
    START,
    STEP,
    Message,
    compressed,
    frame,
    image,
    indices_written,
    write_mcap,
    written,
)
from command import probe, refused, run
from images import noise


def results(messages, *options, status=0, encoding="cdr"):
    """The run, and each camera's first frame."""
    result = run(write_mcap("drive.mcap", messages, encoding=encoding), "-o", BY_SET, *options, status=status)
    return result, {camera: written(camera)[0] for camera in result.report["cameras"]}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, samples in expected.items():
        np.testing.assert_array_equal(found[name], samples, err_msg=name)


def names(*arguments):
    return [camera["name"] for camera in probe(*arguments)["cameras"]]


RGB, BGR = [0, 1, 2], [2, 1, 0]
ENCODINGS = {
    **{"mono8": ("u1", 1, 0), "mono16": ("u2", 1, 0), "8UC1": ("u1", 1, 0), "16UC1": ("u2", 1, 0)},
    **{"rgb8": ("u1", 3, RGB), "bgr8": ("u1", 3, BGR), "rgba8": ("u1", 4, RGB), "bgra8": ("u1", 4, BGR)},
    **{"rgb16": ("u2", 3, RGB), "bgr16": ("u2", 3, BGR), "rgba16": ("u2", 4, RGB), "bgra16": ("u2", 4, BGR)},
    **{"8UC3": ("u1", 3, BGR), "8UC4": ("u1", 4, [0, 1, 2, 3]), "16SC1": ("i2", 1, 0), "32SC1": ("i4", 1, 0)},
    **{"32FC1": ("f4", 1, 0), "32FC2": ("f4", 2, [0, 1]), "64FC1": ("f8", 1, 0)},
}


@pytest.mark.parametrize(
    ("order", "padding", "width", "encoding"),
    [("<", 0, 32, "cdr"), (">", 3, 13, "cdr"), ("<", 1, 7, "cdr-big")],
)
def test_encodings_in_any_stride_and_byte_order(order, padding, width, encoding):
    messages, expected = [], {}
    for name, (kind, channels, picked) in ENCODINGS.items():
        samples = noise((5, width, channels), kind)
        messages.append(image(f"/{name}/image", samples.astype(order + kind), name, padding))
        expected[name] = samples[..., picked].astype(kind if kind[0] == "u" else np.float32)
    found = results(messages, encoding=encoding)[1]
    assert_same(found, expected)
    assert [found[name].dtype for name in expected] == [samples.dtype for samples in expected.values()]


@pytest.mark.parametrize("padding", [0, 6])
def test_frames_of_many_blocks_pass_their_crc(padding):
    samples = noise((700, 512), np.uint16)
    assert_same(results([image("/image", samples, padding=padding)])[1], {"image": samples})


def test_mosaics_keep_their_pattern_also_when_compressed():
    messages, patterns = [], ["rggb", "grbg", "gbrg", "bggr"]
    for pattern in patterns:
        mosaic = np.tile(np.uint8([{"r": 200, "g": 100, "b": 50}[c] for c in pattern]).reshape(2, 2), (4, 4))
        png = cv2.imencode(".png", mosaic)[1]
        messages += [
            image(f"/{pattern}/narrow", mosaic, f"bayer_{pattern}8"),
            image(f"/{pattern}/wide", mosaic.astype(np.uint16), f"bayer_{pattern}16"),
            compressed(f"/{pattern}/png/compressed", f"bayer_{pattern}8; png compressed ", png),
        ]
    found = results(messages, "-p", "demosaic")[1]
    assert len(found) == 12
    assert_same(found, dict.fromkeys(found, np.tile([200, 100, 50], (8, 8, 1))))


def test_yuv_matches_opencv():
    packed, planar = (noise(shape, np.uint8) // 2 + 64 for shape in [(6, 8, 2), (9, 8)])
    codes = {
        "yuv422": "UYVY",
        "uyvy": "UYVY",
        "yuv422_yuy2": "YUY2",
        "yuyv": "YUY2",
        "nv12": "NV12",
        "nv21": "NV21",
    }
    stored = {name: planar if name[0] == "n" else packed for name in codes}
    found = results([image(f"/{name}/image", stored[name], name, 4, size=(8, 6)) for name in codes])[1]
    for name, code in codes.items():
        expected = cv2.cvtColor(stored[name], getattr(cv2, f"COLOR_YUV2RGB_{code}"))
        assert np.abs(found[name].astype(int) - expected).max() <= 1, name


def test_compressed_images_as_image_transport_writes_them():
    colours, depths = noise((16, 24, 3), np.uint8), noise((16, 24), np.uint16)
    depths[0, 0] = 0
    png, deep = (cv2.imencode(".png", samples)[1].tobytes() for samples in (colours, depths))
    jpeg, header = cv2.imencode(".jpg", colours[..., 0])[1], struct.pack("<iff", 0, 10100, -1009)
    found = results(
        [
            compressed("/plain/compressed", "png", png),
            compressed("/converted/compressed", "rgb8; png compressed bgr8", png),
            compressed("/unconverted/compressed", "rgb8; png compressed rgb8", png),
            compressed("/jpeg/compressed", "mono8; jpeg compressed ", jpeg),
            compressed("/millimetres/compressedDepth", "16UC1; compressedDepth png", header + deep),
            compressed("/metres/compressedDepth", "32FC1; compressedDepth", header + deep),
        ]
    )[1]
    assert np.abs(found.pop("jpeg").astype(int) - cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)).max() <= 1
    metres = np.where(depths, np.float32(10100) / (depths.astype(np.float32) + 1009), np.nan)
    expected = {"plain": colours[..., BGR], "converted": colours[..., BGR], "unconverted": colours}
    assert_same(found, expected | {"millimetres": depths, "metres": metres})


def test_a_damaged_message_fails_alone():
    jpeg = cv2.imencode(".jpg", noise((32, 32), np.uint8))[1]
    changes = [{"step": 3}, {}, {"height": 25}, {"width": 1 << 20}, {}]
    messages = [
        image("/left/a", frame(0, i), changes=c, stamp=START + i * STEP) for i, c in enumerate(changes)
    ]
    messages += [
        compressed("/jpeg/a", "jpeg", jpeg[: 400 if i == 1 else None], stamp=START + i * STEP)
        for i in range(5)
    ]
    result = run(write_mcap("drive.mcap", messages), "-o", BY_SET, status=1)
    result.assert_counts(frames_failed=4)
    result.assert_mentions("drive.mcap: frame 2", "limit", "drive.mcap: frame 1: the file is truncated")
    assert indices_written("left") == {1: 1, 4: 4}
    assert list(written("jpeg")) == [0, 2, 3, 4]


def test_what_cannot_be_read_is_passed_over_by_name_and_refused_when_chosen():
    others = [
        image("/odd/image", frame(0, 0), "yuv444p10"),
        compressed("/video/image/compressed", "h264", b"\0\0\0\1abc"),
        compressed("/colour/image/compressedDepth", "", b""),
    ]
    result, found = results([image("/good/image", frame(0, 0)), *others])
    result.assert_mentions("/odd/image", "yuv444p10", "/video/image/compressed", "h264", "compressedDepth")
    assert_same(found, {"image": frame(0, 0)})
    refused("drive.mcap", "--topic", "/odd/image", mentions=["drive.mcap", "/odd/image", "yuv444p10"])
    refused(write_mcap("odd.mcap", others[:1]), mentions=["odd.mcap", "yuv444p10"])


def test_an_image_in_another_serialisation_is_named(monkeypatch):
    monkeypatch.setattr(Message, "serialised", lambda *_: b"{}")
    refused(
        write_mcap("drive.mcap", [image("/image", frame(0, 0))], encoding="json"), mentions=["/image", "json"]
    )


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        ("/cam10/image_raw /cam2/image_raw", "cam2 cam10"),
        ("/zed/left/image/compressed zed/right/image", "left right"),
        ("/camera/color/image_raw /camera/depth/image_rect_raw", "color-image_raw depth-image_rect_raw"),
        ("/left/image /left/image/compressed /right/image", "left left-compressed right"),
    ],
)
def test_cameras_are_named_by_what_sets_their_topics_apart(topics, expected):
    write_mcap("drive.mcap", [image(topic, frame(0, 0)) for topic in topics.split()])
    assert names("drive.mcap") == expected.split()


def test_topic_chooses_orders_and_renames():
    write_mcap("drive.mcap", [image(f"/rig/{name}/image", frame(i, 0)) for i, name in enumerate("abc")])
    run("drive.mcap", "--topic", "left=/rig/a/image", "--topic", "right=b", "-o", BY_SET)
    assert (indices_written("left"), indices_written("right")) == ({0: 0}, {0: 0})
    assert names("drive.mcap", "--topic", "c", "--topic", "rig/a/image") == ["c", "a"]
    refused("drive.mcap", "--topic", "/rig/d/image", mentions=["/rig/d/image", "/rig/c/image"])
    refused("drive.mcap", "--topic", "a", "--topic", "/rig/a/image", mentions=["twice"])
    refused("drive.mcap", "--topic", "../up=a", mentions=["../up"])
    refused("synthetic:1", "--frames", 1, "--topic", "a", mentions=["--topic", "bags"])
    refused("one=drive.mcap", mentions=["3 cameras"])


def steps(*numbers):
    return [START + number * STEP for number in numbers]


PAIRED = dict(enumerate(range(6)))
STEADY = steps(*range(6))


@pytest.mark.parametrize(
    ("left", "right", "expected", "warning"),
    [
        ([0] * 6, [0] * 6, (PAIRED, PAIRED), "without a usable stamp"),
        ([5] * 6, STEADY, (PAIRED, PAIRED), "without a usable stamp"),
        ([*steps(0, 1), 0, *steps(3, 4, 5)], STEADY, (PAIRED, PAIRED), "1 frame without"),
        ([i * STEP for i in range(6)],) * 2 + ((PAIRED, PAIRED), None),
        (steps(0, 1, 1, 3, 4, 5), steps(0, 1, 1, 3, 4, 5), (PAIRED, PAIRED), "repeats"),
        (steps(0, 1, 3, 2, 4, 5), STEADY, (PAIRED | {2: 3, 3: 2}, PAIRED), None),
        (
            steps(5, 6, 7, 0, 1, 2),
            steps(5, 6, 7, 1, 2),
            (PAIRED, {0: 0, 1: 1, 2: 2, 4: 3, 5: 4}),
            "jump back",
        ),
        (steps(0, 1, 2, 0, 1, 2), STEADY, (PAIRED, PAIRED), "recorder's times"),
        (STEADY, steps(1, 4), (PAIRED, {1: 0, 4: 1}), "--hold"),
    ],
    ids=["zero", "constant", "gap", "simulated", "repeated", "swapped", "resets", "one-resets", "slow"],
)
def test_no_frame_is_lost_to_its_stamp(left, right, expected, warning):
    """The recorder's clock is an hour off."""
    messages = [
        image(f"/{name}/image", frame(camera, i), stamp=stamp, logged=START + 3600 * 10**9 + i * STEP)
        for camera, (name, stamps) in enumerate({"left": left, "right": right}.items())
        for i, stamp in enumerate(stamps)
    ]
    result = run(write_mcap("drive.mcap", messages), "-o", BY_SET)
    assert (indices_written("left"), indices_written("right")) == expected
    assert warning in result.stderr if warning else "warning" not in result.stderr


def test_a_slow_topic_can_be_held():
    messages = [image("/left/image", frame(0, i), stamp=stamp) for i, stamp in enumerate(STEADY)]
    messages += [image("/right/image", frame(1, i), stamp=stamp) for i, stamp in enumerate(steps(0, 3))]
    run(write_mcap("drive.mcap", messages), "-o", BY_SET, "--hold", "right", "--strict")
    assert list(indices_written("right").values()) == [0, 0, 0, 1, 1, 1]
