"""Files of several images, one after another: each is a frame, and nothing else is."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command import refused, run
from images import noise, read_image, write_bytes, write_image

FRAMES = noise((4, 24, 40), "u1")


def encode(samples, kind, **options):
    stream = io.BytesIO()
    if kind == "npy":
        np.save(stream, samples)
    elif kind == "text.pgm":
        stream.write(b"P2 # P2 is text\n%d %d 255\n" % samples.shape[::-1])
        np.savetxt(stream, samples, "%d")
    else:
        Image.fromarray(samples).save(stream, Image.registered_extensions()[f".{kind}"], **options)
    return stream.getvalue()


def decoded(contents):
    return b"".join(np.asarray(Image.open(io.BytesIO(content))).tobytes() for content in contents)


def frames_of(name, content, *options, status=0):
    write_bytes(name, content)
    return run(name, *options, "-o", "-", status=status)


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def with_segment(jpeg, marker, data):
    return jpeg[:2] + segment(marker, data) + jpeg[2:]


JPEGS = [encode(frame, "jpg") for frame in FRAMES]
SMALL = encode(FRAMES[0, :8, :8], "jpg")
KINDS = ["jpg", "png", "pgm", "text.pgm", "npy"]


def joined(kind):
    contents = [encode(frame, kind) for frame in FRAMES]
    return contents, decoded(contents) if kind == "jpg" else FRAMES.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_each_image_is_a_frame(kind):
    contents, expected = joined(kind)
    assert frames_of(f"a.{kind}", b"".join(contents) * 10, "--threads", 4).stdout == expected * 10


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [2, 30, 500])
def test_a_last_frame_that_was_cut_fails_by_name(kind, kept):
    contents, expected = joined(kind)
    result = frames_of(f"a.{kind}", b"".join(contents[:3]) + contents[3][:kept], status=1)
    assert result.stdout.startswith(expected[: 3 * FRAMES[0].size])
    result.assert_counts(frames_failed=1)
    result.assert_mentions(f"a.{kind}", "page 3")


@pytest.mark.parametrize(
    ("kind", "kept"), [("jpg", slice(500)), ("jpg", slice(4, None)), ("png", slice(500))]
)
def test_damage_in_the_middle_costs_one_frame(kind, kept):
    contents, expected = joined(kind)
    contents[1] = contents[1][kept]
    write_bytes(f"a.{kind}", b"".join(contents))
    run(f"a.{kind}", "-o", "out/{frame}.npy", status=1).assert_mentions("page 1")
    for key in 0, 2, 3:
        assert read_image(f"out/{key}.npy").tobytes() == expected[key * FRAMES[0].size :][: FRAMES[0].size]


@pytest.mark.parametrize("kind", KINDS)
def test_it_never_passes_for_one_image(kind):
    contents, _ = joined(kind)
    write_bytes(f"in/1.{kind}", contents[0])
    write_bytes(f"in/2.{kind}", b"".join(contents))
    run("in", status=1).assert_mentions(f"2.{kind}", "4 frames")
    refused(f"in/1.{kind}", "-p", f"dark in/2.{kind}", mentions=[f"2.{kind}", "several"])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda jpeg: jpeg + bytes(700),
        lambda jpeg: jpeg + b"\xff" * 3,
        lambda jpeg: b"\r\n--edge\r\nContent-Type: image/jpeg\r\nContent-Length: 9\r\n\r\n" + jpeg,
        lambda jpeg: jpeg + b"\x01\x02\xff\xd8\xff\xe7\x00\x04junk\x80" + SMALL + b"\x90" * 9,
        lambda jpeg: with_segment(jpeg, 0xE1, b"Exif\0\0" + SMALL),
        lambda jpeg: with_segment(jpeg, 0xE1, b"Exif\0\0") + SMALL,
    ],
    ids=["zeros", "fill", "multipart", "vendor data", "thumbnail", "appended preview"],
)
@pytest.mark.parametrize("count", [1, 4])
def test_what_lies_around_a_jpeg_is_no_frame(wrap, count):
    assert frames_of("a.mjpeg", b"".join(map(wrap, JPEGS[:count]))).stdout == decoded(JPEGS[:count])


def test_progressive_frames_with_restart_markers():
    contents = [encode(frame, "jpg", progressive=True, restart_marker_rows=1) for frame in FRAMES]
    assert frames_of("a.mjpg", b"".join(contents)).stdout == decoded(contents)


def multi_picture(first, second, kind):
    def index(offset):
        entries = struct.pack(">IIIII", 0x30000, 0, 0, 0, kind) + struct.pack(">III", len(second), offset, 0)
        return b"MPF\0MM\0*" + struct.pack(">IHHHIII", 8, 1, 0xB002, 7, 32, 26, 0) + entries

    return with_segment(first, 0xE2, index(len(with_segment(first, 0xE2, index(0))) - 10)) + second


@pytest.mark.parametrize(
    ("kind", "count"), [(0, 1), (0x10002, 1), (0x20002, 2)], ids=["gain", "preview", "stereo"]
)
def test_a_multi_picture_file_says_which_are_frames(kind, count):
    assert frames_of("a.jpg", multi_picture(*JPEGS[:2], kind) * 2).stdout == decoded(JPEGS[:count] * 2)


def test_a_frame_of_another_size_is_not_passed_over():
    write_bytes("a.jpg", JPEGS[0] + SMALL)
    run("a.jpg").assert_counts(sets=2)


@pytest.mark.parametrize("kind", ["jpg", "png"])
def test_each_frame_has_its_own_tags(kind):
    def tagged(artist):
        exif = Image.Exif()
        exif[315] = artist
        return encode(FRAMES[0], kind, exif=exif)

    write_bytes(f"a.{kind}", tagged("Ann") + tagged("Bob"))
    run(f"a.{kind}", "-o", "{frame}.tif")
    assert [Image.open(f"{key}.tif").getexif()[315] for key in (0, 1)] == ["Ann", "Bob"]


def moving_square(channels):
    frames = np.repeat(noise((1, 24, 40, channels), "u1"), 5, axis=0)
    for i, frame in enumerate(frames):
        frame[3 * i : 3 * i + 4, 5 * i : 5 * i + 4] = 255 - i
    frames[3] = 255 - frames[3]
    return frames


def animate(frames, **options):
    return encode(
        frames[0], "png", save_all=True, append_images=[*map(Image.fromarray, frames[1:])], **options
    )


@pytest.mark.parametrize(
    ("channels", "disposal"), [(1, 0), (2, 1), (3, 0), (3, [0, 2, 1, 0, 2]), (4, [1, 0, 2, 0, 0])]
)
def test_an_animation_gives_its_frames(channels, disposal):
    frames = moving_square(channels)
    content = animate(frames.squeeze(), disposal=disposal)
    assert frames_of("a.png", content).stdout == frames[..., : 1 if channels < 3 else 3].tobytes()


def test_an_animation_blends_and_its_poster_is_no_frame():
    layers = np.uint8([[9, 9, 9, 255], [200, 100, 0, 255], [0, 0, 250, 51], [7, 7, 7, 0]]).reshape(4, 1, 1, 4)
    content = animate(layers, blend=1, default_image=True)
    assert list(frames_of("a.apng", content).stdout) == [200, 100, 0] + [160, 80, 50] * 2


def test_an_animation_of_16_bits():
    frames = noise((3, 5, 7), "u2")
    assert (
        frames_of("a.png", pytest.importorskip("imagecodecs").apng_encode(frames)).stdout == frames.tobytes()
    )


@pytest.mark.parametrize("chunk", [b"fcTL", b"fdAT"])
def test_an_animation_that_was_cut_or_damaged_fails_by_name(chunk):
    content = animate(FRAMES)
    last = content.rindex(chunk)
    for rest in b"", content[last - 4 : last + 9] + b"\xff" + content[last + 10 :]:
        result = frames_of("a.png", content[: last - 4] + rest, status=1)
        assert result.stdout.startswith(FRAMES[:3].tobytes())
        result.assert_mentions("a.png", "page 3")


def test_joined_arrays_may_be_stacks():
    assert frames_of("a.npy", encode(FRAMES[:3], "npy") + encode(FRAMES[3], "npy")).stdout == FRAMES.tobytes()


def test_joined_arrays_are_no_table():
    write_image("a.png", FRAMES[0])
    write_bytes("curve.npy", encode(np.linspace(0, 1, 5), "npy") * 2)
    refused("a.png", "-p", "lut curve.npy", mentions=["curve.npy", "several arrays"])


@pytest.mark.parametrize("extension", ["raw8", "Y8", "gray8"])
def test_an_extension_can_say_eight_bits(extension):
    assert frames_of(f"a.{extension}", FRAMES.tobytes(), "--size", "40x24").report["sets"] == 4


def test_packed_samples_do_not_pass_for_words():
    Path("a.raw12").write_bytes(noise((4, 24, 60), "u1").tobytes())
    refused("a.raw12", "--size", "40x24", mentions=["a.raw12", "raw12p"])
    for words in noise((3, 24, 40), "u2") >> 4, noise((3, 24, 40), "u2") << 4:
        assert frames_of("a.raw12", words.tobytes(), "--size", "40x24").stdout == words.tobytes()
