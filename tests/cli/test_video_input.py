"""Videos as cameras: their names, samples, order and times."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from command import DATA, printing_peak_kib, probe, refused, rigpipe, run
from images import files_under, noise, read_image, write_image
from videos import (
    COUNT,
    H264,
    HEIGHT,
    OPEN_GOP,
    WIDTH,
    decode,
    distance,
    ffmpeg,
    ffprobe,
    moving_frames,
    needs_ffmpeg,
    read_all,
    read_frames,
    write_video,
)

pytestmark = needs_ffmpeg
YUV = "-pix_fmt yuv420p"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "clip.mp4")


def place(clip, *paths):
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, path)


def names(*inputs):
    return run(*inputs, "--frames", 1).report["cameras"]


@pytest.mark.parametrize(
    ("files", "inputs", "expected"),
    [
        (["left.mp4"], ["left.mp4"], ["left"]),
        (["b.mp4", "a.MOV"], ["b.mp4", "a.MOV"], ["b", "a"]),
        (["v/cam_10.mp4", "v/cam_2.mp4"], ["v"], ["cam_2", "cam_10"]),
        (["v/left/GX01.mp4", "v/right/GX07.mp4"], ["v"], ["left", "right"]),
        (["left/v.mp4", "right/v.mp4"], ["left", "right"], ["left", "right"]),
        (["left/v.mp4", "right/v.mp4"], ["left/v.mp4", "right/v.mp4"], ["left", "right"]),
        (["a.mp4", "v/b.mp4"], ["x=a.mp4", "y=v"], ["x", "y"]),
        (["cam_0.mp4", "cam_1.mp4"], ["cam_{cam}.mp4"], ["0", "1"]),
        (["cam_0.mp4", "cam_1.mp4"], ["*.mp4"], ["cam_0", "cam_1"]),
        (["concat:a.mp4", "%03d.mp4"], ["concat:a.mp4", "%03d.mp4"], ["concat:a", "%03d"]),
    ],
)
def test_names(clip, files, inputs, expected):
    place(clip, *files)
    assert names(*inputs) == expected


def test_a_folder_goes_by_what_it_holds_more_of(clip):
    place(clip, "v/a.mp4", "v/b.mp4")
    write_image("v/thumbnail1.png", np.uint8([[1]]))
    result = run("v", "--frames", 1)
    assert result.report["cameras"] == ["a", "b"]
    result.assert_mentions("passing over 1 image")
    for key in (2, 3):
        write_image(f"v/thumbnail{key}.png", np.uint8([[1]]))
    result = run("v")
    result.assert_counts(frames_read=3)
    result.assert_mentions("passing over its videos")


def test_a_camera_has_one_video(clip):
    place(clip, "v/left/1.mp4", "v/left/2.mp4", "v/right/1.mp4")
    for given in ("v", "x=v/left", "v/{cam}/*.mp4"):
        refused(given, mentions=["left/1.mp4", "left/2.mp4", "one video"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b.mp4", H264),
        ("open.mkv", OPEN_GOP),
        ("open.ts", OPEN_GOP),
        ("open.h264", OPEN_GOP),
        ("b.avi", H264),
        ("refresh.mp4", "-c:v libx264 -g 12 -bf 0 -intra-refresh 1"),
        ("hevc.mp4", "-c:v libx265 -preset ultrafast -x265-params log-level=0:keyint=12:pools=none"),
        ("packed.avi", "-c:v libxvid -bf 2 -q:v 3"),
        ("b.vob", "-c:v mpeg2video -bf 2 -q:v 3"),
        ("palette.avi", "-c:v rawvideo -pix_fmt pal8"),
        ("yuyv.avi", "-c:v rawvideo -pix_fmt yuyv422"),
        ("mjpeg.avi", "-c:v mjpeg -strict -1"),
    ],
)
def test_every_frame_comes_in_order_and_seeking_is_exact(name, options):
    write_video(name, options=f"{YUV} {options}")
    whole = read_all(name, "--threads", 1)
    assert distance(whole, decode(name)).max() <= 1
    for shard, threads in (("2/5", 4), ("6/7", 1)):
        part = read_frames(name, "--shard", shard, "--threads", threads)[1]
        assert len(part) >= 8
        np.testing.assert_array_equal(list(part.values()), whole[list(part)])


def test_a_raw_stream_that_was_wrapped_without_its_order():
    write_video("raw.h264")
    ffmpeg("-v fatal -i raw.h264 -c copy -use_editlist 0 wrapped.mp4")
    np.testing.assert_array_equal(read_all("wrapped.mp4"), read_all("raw.h264"))


def test_frames_that_share_a_timestamp_keep_their_order():
    fast = write_video("fast.mkv", rate=2500)
    assert distance(read_all(fast), decode(fast)).max() <= 2


def test_a_packet_of_parameters_is_no_frame():
    write_video("v.mkv", options=f"{H264}:repeat-headers=1 {YUV}")
    ffmpeg("-i v.mkv -frames:v 1 -c copy -bsf:v filter_units=remove_types=5 head.mkv")
    Path("list.txt").write_text("file head.mkv\nduration 0.2\nfile v.mkv\n")
    ffmpeg("-v fatal -f concat -auto_convert 0 -i list.txt -c copy -copyinkf both.mkv")
    assert len(ffprobe("both.mkv", "packet=size")) == COUNT + 1
    np.testing.assert_array_equal(read_all("both.mkv"), read_all("v.mkv"))


def test_an_edit_list_hides_the_frames_before_the_cut(clip):
    ffmpeg(f"-ss 0.68 -i {clip} -c copy cut.mp4")
    np.testing.assert_array_equal(read_all("cut.mp4"), read_all(clip)[17:])


def test_a_clock_that_starts_again():
    part = write_video("part.ts")
    Path("joined.ts").write_bytes(part.read_bytes() * 2)
    result, frames = read_frames("joined.ts", status=None)
    assert result.report["sets"] == 2 * COUNT
    alone = read_all(part)
    for key in (0, 40, COUNT, COUNT + 40):
        np.testing.assert_array_equal(frames[key], alone[key % COUNT])


@pytest.mark.parametrize(
    ("bits", "matrix", "full", "chroma"),
    [
        (8, "bt709", False, 420),
        (8, "unknown", True, 422),
        (10, "bt2020nc", False, 420),
        (12, "bt709", True, 444),
    ],
)
def test_depth_range_and_matrix(bits, matrix, full, chroma):
    width, height, top, step = 38, 6, 2**bits - 1, 2 ** (bits - 8)
    across, down = 1 + (chroma != 444), 1 + (chroma == 420)
    random = np.random.default_rng(bits)
    planes = [
        random.integers(0, top + 1, (height // y, width // x)) for x, y in ((1, 1), *[(across, down)] * 2)
    ]
    stored = np.concatenate([plane.ravel() for plane in planes]).astype("u1" if bits == 8 else "<u2")
    tags = f"-colorspace {matrix} -color_range {'pc' if full else 'tv'}"
    pixels = f"yuv{chroma}p" + (f"{bits}le" if bits > 8 else "")
    write_video("v.mkv", stored, f"-c:v ffv1 {tags}", given=f"{pixels} {tags}", size=f"{width}x{height}")

    red, blue = {"bt709": (0.2126, 0.0722), "unknown": (0.299, 0.114), "bt2020nc": (0.2627, 0.0593)}[matrix]
    luma = planes[0] / top if full else (planes[0] - 16 * step) / (219 * step)
    u, v = (
        (p.repeat(down, 0).repeat(across, 1) - 128 * step) / (top if full else 224 * step) for p in planes[1:]
    )
    r, b = luma + 2 * (1 - red) * v, luma + 2 * (1 - blue) * u
    expected = top * np.clip(np.dstack([r, (luma - red * r - blue * b) / (1 - red - blue), b]), 0, 1)
    assert distance(read_all("v.mkv")[0], expected).max() <= (0.55 if bits == 8 else 0.501)
    assert probe("v.mkv")["cameras"][0]["white"] == top


@pytest.mark.parametrize(
    ("name", "options", "pixels", "bits", "channels"),
    [
        ("v.mkv", "-c:v ffv1", "gray12le", 12, 1),
        ("v.mkv", "-c:v ffv1", "rgb48le", 16, 3),
        ("v.mp4", "-c:v libx264 -qp 0", "gray", 8, 1),
        ("v.mp4", "-c:v libx264 -qp 0", "gray10le", 10, 1),
        ("v.mov", "-c:v png -pix_fmt gray16be", "gray16le", 16, 1),
        ("v.avi", "-c:v rawvideo", "gray", 8, 1),
        ("v.avi", "-c:v rawvideo -pix_fmt bgr24", "rgb24", 8, 3),
    ],
)
def test_gray_and_rgb_keep_their_counts(name, options, pixels, bits, channels):
    frames = noise((2, 18, 1030, channels), np.uint16).squeeze() >> (16 - bits)
    write_video(name, frames.astype("u1" if bits == 8 else "<u2"), options, given=pixels)
    np.testing.assert_array_equal(read_all(name), frames)
    assert probe(name)["cameras"][0]["white"] == 2**bits - 1


@pytest.mark.parametrize(("pixels", "dtype"), [("bayer_grbg8", "u1"), ("bayer_bggr16le", "<u2")])
def test_a_mosaic_keeps_its_pattern(pixels, dtype):
    frames = noise((2, 6, 8), np.dtype(dtype).type)
    write_video("v.nut", frames, "-c:v copy", given=pixels)
    result, found = read_frames("v.nut")
    np.testing.assert_array_equal(list(found.values()), frames)
    result.assert_mentions(f"Bayer {pixels[6:10]}")


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_rotation_tag_is_followed(angle):
    content = write_video("v.mp4", moving_frames(2)).read_bytes()
    cos, sin = (round(f(np.radians(angle))) << 16 for f in (np.cos, np.sin))
    at = content.index(b"tkhd") + 44
    Path("v.mp4").write_bytes(
        content[:at] + np.array([cos, sin, 0, -sin, cos], ">i4").tobytes() + content[at + 20 :]
    )
    shape = (HEIGHT, WIDTH, 3) if angle == 180 else (WIDTH, HEIGHT, 3)
    assert distance(read_all("v.mp4"), decode("v.mp4", shape)).max() <= 1


def test_each_stream_is_a_camera_but_cover_art_is_none(clip):
    write_video("other.mp4", moving_frames(5, seed=1))
    write_image("cover.png", np.zeros((8, 8, 3), np.uint8))
    inputs = f"-f lavfi -i sine=d=1 -i cover.png -i {clip} -i other.mp4 -map 0 -map 2 -map 3 -map 1 -c:v copy"
    ffmpeg(f"{inputs} -disposition:v:2 attached_pic rig.mp4")
    ffmpeg(f"{inputs} rig.mkv")
    for name in ("rig.mp4", "rig.mkv"):
        result = run(name, "-o", "out/{cam}/{frame}.npy", "--overwrite")
        assert result.report["cameras"] == ["rig-0", "rig-1"]
        result.assert_counts(frames_written=COUNT + 5, incomplete_sets=COUNT - 5)
        assert distance(read_image("out/rig-1/4.npy"), decode("other.mp4")[4]).max() <= 1


def test_a_variable_rate_is_keyed_by_position_and_matched_by_time(clip):
    kept = [key for key in range(COUNT) if key % 7 not in (3, 4)]
    ffmpeg(f"-i {clip} -vf select='not(between(mod(n,7),3,4))' -vsync passthrough -c:v ffv1 some.mkv")
    whole = read_all(clip)
    np.testing.assert_array_equal(read_all("some.mkv"), whole[kept])
    run(clip, "some.mkv", "--match", "time", "-o", "out/{cam}/{set}.npy").assert_counts(sets=COUNT)
    assert sorted(int(path.stem) for path in Path("out/some").iterdir()) == kept
    np.testing.assert_array_equal(read_image("out/some/54.npy"), whole[54])


def test_a_held_video_repeats_its_last_frame(clip):
    write_video("short.mp4", moving_frames(3))
    run(clip, "short.mp4", "--hold", "short", "--frames", 20, "-o", "out/{cam}/{set}.npy")
    np.testing.assert_array_equal(read_image("out/short/19.npy"), read_all("short.mp4")[2])


def test_resuming_warms_up_from_earlier_frames(clip):
    job = (clip, "-p", "average 15", "--format", "npy")
    run(*job, "-o", "whole")
    run(*job, "-o", "out", "--frames", 41, "--resume")
    run(*job, "-o", "out", "--resume").assert_counts(sets_resumed=41, sets=COUNT)
    for name in files_under("whole"):
        assert Path("out", name).read_bytes() == Path("whole", name).read_bytes()


def test_opencv_writes_and_judges():
    writer = cv2.VideoWriter("v.mp4", cv2.VideoWriter_fourcc(*"mp4v"), 30, (WIDTH, HEIGHT))
    for frame in moving_frames(20):
        writer.write(frame)
    writer.release()
    reader = cv2.VideoCapture("v.mp4")
    assert distance(read_all("v.mp4"), [reader.read()[1][..., ::-1] for _ in range(20)]).max() <= 3


def test_memory_and_a_short_run_do_not_grow_with_the_file():
    write_video("short.mp4", moving_frames(30, width=320, height=240), f"-preset ultrafast {YUV}")
    ffmpeg("-stream_loop 49 -i short.mp4 -c copy long.mp4")
    short, long = (
        int(run(name, "--threads", 2, **printing_peak_kib()).stdout) for name in ("short.mp4", "long.mp4")
    )
    assert long - short < 30_000  # its frames take 170,000 KiB

    def bytes_read(*arguments):
        result = rigpipe("run", *arguments, wrapper=("bash", "-c", '"$@"; grep rchar /proc/$$/io', "bash"))
        return int(result.stdout.split()[1])

    assert bytes_read("long.mp4") - bytes_read("long.mp4", "--frames", 5) > 1.5 * os.path.getsize("long.mp4")


@pytest.mark.parametrize(
    "content",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:3,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(content):
    write_video("real.ts", moving_frames(3))
    Path("list.mp4").write_text(content)
    result = refused("list.mp4", mentions=["list.mp4", "playlists"])
    assert all(line.startswith("rigpipe: ") for line in result.stderr.splitlines())


def test_files_without_frames_are_refused_by_name():
    Path("empty.mkv").touch()
    ffmpeg("-f lavfi -i sine=d=0.1 sound.mp4")
    refused("empty.mkv", mentions=["empty.mkv", "is empty"])
    refused("sound.mp4", mentions=["sound.mp4", "no video"])


@pytest.mark.data
def test_a_real_rig():
    folder = DATA / "caliscope-4cam"
    found = probe(folder)["cameras"]
    assert [(camera["name"], camera["frames"]) for camera in found] == [(f"cam_{i}", 48) for i in range(4)]
    reader = cv2.VideoCapture(str(folder / "cam_2.mp4"))
    last = [reader.read()[1] for _ in range(48)][-1][..., ::-1]
    assert distance(read_frames(folder / "cam_2.mp4", "--shard", "47/48")[1][47], last).max() <= 3
