"""-o and `save` into H.264 and FFV1."""

import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest

from command import DATA, finish, in_shell, printing_peak_kib, refused, run, start_run
from images import noise, write_bytes, write_image
from recipes import commands_under
from resumable import wait_until
from videos import (
    HEIGHT,
    WIDTH,
    decode,
    distance,
    ffmpeg,
    ffprobe,
    moving_frames,
    needs_ffmpeg,
    read_all,
    write_video,
)

pytestmark = needs_ffmpeg


def write_camera(frames, name="a", extension="tif", absent=()):
    for key, frame in enumerate(frames):
        if key not in absent:
            write_image(f"in/{name}/{key:03}.{extension}", frame)


def count_frames(path):
    return len(ffprobe(path, "packet=size"))


def test_h264_has_the_colours_that_its_tags_say():
    frames = moving_frames(20)
    write_camera(frames)
    run("in", "-o", "top.mp4").assert_counts(frames_written=20)
    stream = ffprobe("top.mp4")[0]
    expected = {"codec_name": "h264", "pix_fmt": "yuv420p", "color_range": "tv", "color_space": "smpte170m"}
    assert {key: stream[key] for key in expected} == expected
    reader = cv2.VideoCapture("top.mp4")
    assert (reader.get(cv2.CAP_PROP_FRAME_COUNT), reader.get(cv2.CAP_PROP_FPS)) == (20, 30)
    for found in (decode("top.mp4"), read_all("top.mp4"), [reader.read()[1][..., ::-1] for _ in frames]):
        assert distance(found, frames).mean() < 2.5
    run("in", "-o", "small.mp4", "--quality", 10)
    assert distance(decode("small.mp4"), frames).mean() > 5
    assert not list(Path().glob(".*"))


def test_h264_maps_white_to_255_and_pads_an_odd_size():
    frame = np.zeros((33, 47), np.uint16)
    frame[:, 16:32], frame[:, 32:] = 2048, 4095
    write_camera([frame] * 2)
    run("in", "--bits", 12, "-o", "top.mp4").assert_mentions("even size")
    expected = np.pad(frame, ((0, 1), (0, 1)), "edge") * (255 / 4095)
    assert distance(decode("top.mp4", (34, 48), "gray")[1], expected).max() < 3
    assert distance(read_all("top.mp4")[1], expected).max() < 3


@pytest.mark.parametrize(
    ("shape", "dtype", "pixels"),
    [
        ((1, 1), np.uint8, "gray"),
        ((19, 33), np.uint16, "gray16le"),
        ((257, 261, 3), np.uint8, "rgb24"),
        ((5, 7, 3), np.uint16, "rgb48le"),
    ],
)
def test_ffv1_is_lossless(shape, dtype, pixels):
    frames = noise((2, 3, *shape), dtype)
    for name, own in zip("ab", frames, strict=True):
        write_camera(own, name)
    run("in", "-o", "out/{cam}.mkv")
    assert ffprobe("out/a.mkv")[0]["codec_name"] == "ffv1"
    np.testing.assert_array_equal(decode("out/a.mkv", shape, pixels), frames[0])
    np.testing.assert_array_equal(read_all("out/b.mkv"), frames[1])


@pytest.mark.parametrize("pipeline", [(), ("-p", "demosaic | gamma srgb")])
def test_ffv1_remembers_what_images_do(pipeline):
    write_camera(noise((2, 16, 16), np.uint16) >> 4)
    job = ("in", "--bits", 12, "--bayer", "gbrg", *pipeline)
    run(*job, "-o", "direct/{set}.pnm")
    run(*job, "-o", "v.mkv")
    run("v.mkv", "-o", "again/{set}.pnm")
    assert Path("again/1.pnm").read_bytes() == Path("direct/1.pnm").read_bytes()


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_the_rate_is_the_inputs_unless_given(extension):
    write_video("in.mp4", moving_frames(30), rate="30000/1001")
    for name, options, rate in (("same", (), "30000/1001"), ("slow", ("--fps", 0.05), "1/20")):
        run("in.mp4", "-o", f"{name}.{extension}", *options)  # paced, the second would time out
        assert ffprobe(f"{name}.{extension}")[0]["avg_frame_rate"] == rate
        assert count_frames(f"{name}.{extension}") == 30


def test_the_rate_of_timed_names():
    for key in range(5):
        for camera in "ab":
            write_image(f"in/{camera}/{1700000000000000000 + key * 50_000_000}.png", np.uint8([[key]]))
    run("in", "-o", "{cam}.mkv")
    assert ffprobe("b.mkv")[0]["avg_frame_rate"] == "20/1"


def test_absent_and_failed_frames_are_black_and_keep_the_cameras_in_step():
    frames = moving_frames(8)
    write_camera(frames, "a", "png")
    write_camera(frames, "b", "png", absent=(0, 7))
    write_bytes("in/b/003.png", b"\x89PNG\r\n\x1a\n")
    write_image("in/b/005.png", frames[5, :8])
    result = run("in", "-p", "save saved/{cam}.mp4", "-o", "out/{cam}.mkv", status=1)
    result.assert_mentions("003.png", "005.png", "out/b.mkv: 4 of 8 frames are black")
    np.testing.assert_array_equal(decode("out/a.mkv"), frames)
    frames[[0, 3, 5, 7]] = 0
    np.testing.assert_array_equal(decode("out/b.mkv"), frames)
    assert distance(decode("saved/b.mp4"), frames).mean(axis=(1, 2, 3)).max() < 3


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_dropped_live_sets_are_pauses_in_every_video(extension):
    live = ("synthetic:2", "--size", "640x480", "--fps", 1000, "--frames", 40, "--threads", 1)
    run(*live, "-p", "stats sets.csv", "-o", f"{{cam}}.{extension}", status=1).assert_mentions("dropped")
    sets = np.unique(np.loadtxt("sets.csv", int, delimiter=",", skiprows=1, usecols=-1))
    assert np.diff(sets).max() > 1
    for camera in ("cam0", "cam1"):
        times = [float(packet["pts_time"]) for packet in ffprobe(f"{camera}.{extension}", "packet=pts_time")]
        np.testing.assert_array_equal(np.round(1000 * np.array(times)), sets - sets[0])


@pytest.mark.parametrize("name", ["top.mp4", "top.mkv"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_ended_leaves_a_playable_file(name, how):
    process = start_run("synthetic:1", "--size", f"{WIDTH}x{HEIGHT}", "--fps", 40, "-o", name)
    wait_until(lambda: os.path.exists(name), process)
    size = os.path.getsize(name)
    wait_until(lambda: os.path.getsize(name) > size, process)
    process.send_signal(how)
    result = finish(process, None)
    frames = decode(name, (HEIGHT, WIDTH), "gray")
    assert frames[0].any()
    if how == signal.SIGINT:
        assert len(frames) == len(read_all(name)) >= result.report["sets"] >= 2


@pytest.mark.parametrize("name", ["top.mp4", "top.mkv"])
def test_a_full_disk_is_an_error_and_resume_does_it_again(name):
    write_camera(noise((40, HEIGHT, WIDTH, 3), np.uint8))
    result = run("in", "-o", name, status=1, wrapper=in_shell("trap '' XFSZ; ulimit -f 50"))
    result.assert_mentions(name, "cannot write", "free some space")
    assert 0 < count_frames(name) < 40
    before = Path(name).read_bytes()
    run("in", "-o", name, "--resume", status=1, wrapper=in_shell("trap '' XFSZ; ulimit -f 30"))
    assert Path(name).read_bytes() == before
    run("in", "-o", name, "--resume")
    run("in", "-o", f"whole/{name}")
    assert Path(name).read_bytes() == Path("whole", name).read_bytes()


def test_existing_files_and_inputs_are_protected():
    write_video("v/a.mp4", moving_frames(3))
    write_video("v/b.mp4", moving_frames(3))
    run("v/a.mp4", "-o", "top.mp4")
    before = Path("top.mp4").read_bytes()
    refused("v/a.mp4", "-o", "top.mp4", mentions=["top.mp4", "--overwrite"])
    refused("v/a.mp4", "v/b.mp4", "-o", "v/{cam}.mp4", "--overwrite", mentions=["a.mp4", "input"])
    refused("v", "-p", "grid", "-o", "v/b.mp4", "--overwrite", mentions=["b.mp4", "input"])
    for name in ("all.mp4", "all.mkv"):
        for _ in range(2):
            run("v", "-p", "grid", "-o", f"v/{name}", "--overwrite").assert_counts(frames_read=6)
        os.remove(f"v/{name}")
    run("v/a.mp4", "-p", "flip h", "-o", "top.mp4", "--resume", status=1).assert_mentions("other content")
    assert Path("top.mp4").read_bytes() == before
    run("v/a.mp4", "-p", "flip h", "-o", "top.mp4", "--overwrite")
    assert Path("top.mp4").read_bytes() != before


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (("-o", "top.mp4"), ["top.mp4", "{cam}", "grid"]),
        (("-o", "{cam}.avi"), [".mp4", ".mkv"]),
        (("-o", "{cam}_{frame}.mp4"), ["placeholder"]),
        (("-o", "{cam}.mp4", "--format", "png"), ["--format"]),
        (("-o", "{cam}.mp4", "--depth", 16), ["cam0", "--depth 8", ".mkv"]),
        (("-o", "{cam}.mkv", "--depth", "f32"), ["float", "--depth 16"]),
        (("-o", "{cam}.mkv", "-p", "background 0.1"), ["FFV1", "--depth 16"]),
        (("-o", "top.mkv", "-p", "bands"), ["2 channels"]),
        (("-o", "{cam}.mp4", "-p", "save {cam}.mp4"), ["cam0.mp4"]),
        (("-o", "{cam}.mp4", "--shard", "0/2"), ["video", "--shard"]),
    ],
)
def test_refusals(arguments, mentions):
    refused("synthetic:2", "--size", "16x16", "--bayer", "none", "--frames", 2, *arguments, mentions=mentions)


def test_lossless_cameras_share_an_encoders_memory():
    job = ("--size", "640x480", "--frames", 1, "-o", "{cam}.mkv", "--overwrite", "--threads", 2)
    one, many = (int(run(f"synthetic:{count}", *job, **printing_peak_kib()).stdout) for count in (1, 9))
    assert many - one < 150_000  # eight more encoders would take 360,000 KiB


@pytest.mark.data
def test_the_recipe_for_a_rigs_videos():
    for index in range(4):
        ffmpeg(f"-i {DATA}/caliscope-4cam/cam_{index}.mp4 -frames:v 4 -c copy cam_{index}.mp4")
    (command,) = commands_under("Videos side by side")
    run(*command[1:]).assert_counts(frames_read=16, frames_written=4)
    assert ffprobe("all.mp4")[0]["avg_frame_rate"] == ffprobe("cam_0.mp4")[0]["avg_frame_rate"]
    grid = decode("all.mp4", (2, 720, 2, 1280, 3))
    for index in range(4):
        own = decode(f"cam_{index}.mp4", (720, 1280, 3))
        assert distance(grid[3, index // 2, :, index % 2], own[3]).mean() < 2.5
