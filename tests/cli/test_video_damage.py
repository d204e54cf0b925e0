"""In a damaged video each frame is either right, under its own key, or named as failed."""

from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import refused, rigpipe
from videos import (
    COUNT,
    GROUP,
    H264,
    OPEN_GOP,
    failed_keys,
    ffprobe,
    needs_ffmpeg,
    read_all,
    read_frames,
    write_video,
)

pytestmark = needs_ffmpeg


def make(name, options=H264):
    """(the file's frames, its packets' first and last bytes)"""
    write_video(name, options=f"{options} -pix_fmt yuv420p")
    packets = [(int(p["pos"]), int(p["pos"]) + int(p["size"])) for p in ffprobe(name, "packet=pos,size")]
    return read_all(name), packets


def overwrite(name, start, end, filler=b"\0"):
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[:start] + (filler * (end - start))[: end - start] + content[end:])


def failures(name, sound, count=COUNT, threads=1):
    result, frames = read_frames(name, "--threads", threads, status=1)
    failed = failed_keys(result)
    assert sorted([*frames, *failed]) == list(range(count or result.report["sets"]))
    np.testing.assert_array_equal(list(frames.values()), sound[list(frames)])
    assert accounts(result.report)[Path(name).stem]["corrupt"] == len(failed)
    assert all(line.startswith("rigpipe: ") for line in result.stderr.splitlines())
    return failed


@pytest.mark.parametrize(
    ("name", "options", "may_fail"),
    [
        ("v.mp4", H264, range(24, 36)),
        ("v.mp4", OPEN_GOP, range(21, 36)),
        ("v.mkv", f"{H264} -cluster_time_limit 100", range(24, 36)),
        ("v.ts", H264, range(24, 36)),
        ("v.nut", H264, range(24, 36)),
        ("v.avi", H264, range(24, 36)),
        ("v.h264", H264, range(24, 36)),
        ("v.avi", "-c:v mpeg4 -bf 2", range(22, 36)),
        ("v.avi", "-c:v mjpeg -strict -1", range(27, 32)),
        ("v.mkv", "-c:v ffv1 -level 3 -g 1 -cluster_time_limit 0", range(27, 32)),
    ],
)
def test_an_erased_stretch(name, options, may_fail):
    sound, packets = make(name, options)
    overwrite(name, packets[28][0] - 4, packets[31][0] - 4)
    failed = failures(name, sound)
    assert len(failed) >= 3
    assert set(failed) <= set(may_fail)
    assert failures(name, sound, threads=4) == failed


def test_frames_that_depend_on_a_damaged_one_fail_also_after_a_seek():
    sound, packets = make("v.mp4", H264.replace("-bf 3", "-bf 0"))
    start, end = packets[2 * GROUP]
    overwrite("v.mp4", (start + end) // 2, end, b"\xa5\xff\x13")
    assert failures("v.mp4", sound, threads=4) == list(range(24, 36))
    result, frames = read_frames("v.mp4", "--shard", "3/6", status=1)
    assert (failed_keys(result), list(frames)) == (list(range(30, 36)), list(range(36, 40)))
    result.assert_mentions("v.mp4: frame 30: may depend on frame 24")
    rigpipe("probe", "v.mp4", status=1).assert_mentions("v.mp4: frame 24: damaged", "12 frames failed")


def test_a_gradual_refresh_after_damage_is_the_same_in_a_shard():
    sound, packets = make("v.mp4", "-c:v libx264 -g 12 -bf 0 -intra-refresh 1")
    overwrite("v.mp4", packets[26][0], packets[26][1], b"\xff")
    failed = failures("v.mp4", sound)
    assert failed[-1] > 36
    assert failed_keys(read_frames("v.mp4", "--shard", "3/5", status=1)[0]) == [
        key for key in failed if key >= 36
    ]


def test_a_few_zeros_within_a_frame():
    sound, packets = make("v.mp4")
    overwrite("v.mp4", packets[GROUP][1] - 40, packets[GROUP][1] - 20)
    assert failures("v.mp4", sound) == list(range(GROUP, 2 * GROUP))


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("v.mp4", f"{H264} -movflags faststart", COUNT),
        ("v.mkv", H264, COUNT),
        ("v.avi", H264, COUNT),
        ("v.mkv", f"{H264} -live 1", None),
        ("v.mp4", f"{H264} -movflags frag_keyframe+empty_moov", None),
        ("v.ts", H264, None),
        ("v.y4m", "", None),
    ],
)
def test_a_file_that_was_cut(name, options, count):
    sound, packets = make(name, options)
    Path(name).write_bytes(Path(name).read_bytes()[: sum(packets[38]) // 2])
    assert 36 <= failures(name, sound, count)[0] <= 38


def test_a_cut_between_two_packets_moves_no_frame_that_waited_for_them():
    sound, packets = make("v.avi")
    Path("v.avi").write_bytes(Path("v.avi").read_bytes()[: packets[37][1]])
    assert failures("v.avi", sound)[0] >= 35


def test_a_stream_that_starts_between_key_frames():
    sound, packets = make("v.ts")
    Path("late.ts").write_bytes(Path("v.ts").read_bytes()[packets[5][0] :])
    result, frames = read_frames("late.ts", status=1)
    assert failed_keys(result) == list(range(GROUP - 5))
    result.assert_mentions("before the file's start")
    np.testing.assert_array_equal(list(frames.values()), sound[GROUP:])


def test_an_mp4_file_that_was_never_closed():
    content = write_video("v.mp4").read_bytes()
    Path("v.mp4").write_bytes(content[: content.index(b"moov") - 4])
    refused("v.mp4", mentions=["v.mp4", "never closed"])
