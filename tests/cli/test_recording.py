"""--record, and the replay of what it has made."""

import json
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from accounts import accounts
from command import REPORT, TIMEOUT, finish, in_shell, probe, refused, rigpipe, run, start, start_run
from images import files_under, ramp, read_folder, read_image, write_bytes, write_image
from resumable import wait_until
from rigs import write_shots
from tracing import traced

RIG = ("synthetic:2", "--size", "32x8", "--fps", 50)
INDEX = Path("rec/recording.jsonl")

# Recordings like this one exist. It must go on replaying, so change neither it nor the tests of it.
VERSION_1 = """\
{"format":"rigpipe recording","version":1,"unix_offset_ns":1700000000000000000,"cameras":[\
{"name":"right","width":6,"height":4,"channels":1,"bits":12,"bayer":"grbg","white":4095.0,"origin":""},\
{"name":"left","width":6,"height":4,"channels":1,"bits":8,"bayer":"none","white":200.0,"origin":""}]}
{"set":"00000000","frames":[{"file":"00000000.tif","time_ns":5000000,"skew_ns":0},null]}
{"set":"00000002","frames":[{"file":"00000002.tif","time_ns":7000000,"skew_ns":0},\
{"file":"00000002.tif","time_ns":7500000,"skew_ns":500000}]}
{"set":"00000003","frames":[null,{"file":"00000002.tif","time_ns":7500000,"skew_ns":-1500000,"repeat":true}]}
"""


def write_recording(index=VERSION_1):
    write_bytes(INDEX, index.encode())
    write_image("rec/right/00000000.tif", ramp(start=1000))
    write_image("rec/right/00000002.tif", ramp(start=2000))
    write_image("rec/left/00000002.tif", ramp().astype(np.uint8))


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files_under(folder)}


def listed_sets():
    lines = INDEX.read_text().split("\n")[1:-1] if INDEX.exists() else []
    return [int(json.loads(line)["set"]) for line in lines]


def test_a_replay_gives_the_same_results(backend):
    """cam1 is absent from every other set, and cam2 is held."""
    rig = (
        "synthetic:3",
        "--size",
        "32x8",
        "--size",
        "cam2=5x3",
        "--bayer",
        "cam0=gbrg",
        "--white",
        "cam1=900",
    )
    rates = ("--fps", 40, "--fps", "cam1=20", "--fps", "cam2=9", "--hold", "cam2")
    work = ("-p", "demosaic | gamma srgb", "--depth", 8)
    live = run(*rig, *rates, "--frames", 12, "--record", "rec", *work, "-o", "live", backend=backend)
    replay = run("rec", *work, "-o", "replay")
    assert contents("replay") == contents("live")
    assert accounts(live.report)["cam2"]["repeats"] > 0 < live.report["incomplete_sets"]
    replay.assert_counts(**{key: live.report[key] for key in ("cameras", "sets", "incomplete_sets")})
    for name, camera in accounts(replay.report).items():
        keys = ("written", "repeats", "mean_skew_ms")
        assert [camera[key] for key in keys] == [accounts(live.report)[name][key] for key in keys]
        assert len(files_under(f"rec/{name}")) == camera["written"]


def test_the_frames_are_unprocessed_and_the_index_is_version_1():
    run(*RIG, "--frames", 2, "--record", "rec", "-p", "gain 3")
    plain = run(*RIG[:3], "--frames", 2, "-o", "-").stdout
    frames = read_folder("rec/cam0"), read_folder("rec/cam1")
    assert b"".join(own[key].tobytes() for key in ("00000000", "00000001") for own in frames) == plain
    header, first, _ = map(json.loads, INDEX.read_text().splitlines())
    pinned_header, pinned_set = map(json.loads, VERSION_1.splitlines()[:2])
    assert (header["version"], list(header), list(first)) == (1, list(pinned_header), list(pinned_set))
    assert header["cameras"][0].pop("white_from") in ("container", "camera", "user")
    assert list(header["cameras"][0]) == list(pinned_header["cameras"][0])
    assert list(first["frames"][0]) == list(pinned_set["frames"][0])
    assert abs((first["frames"][0]["time_ns"] + header["unix_offset_ns"]) / 1e9 - time.time()) < TIMEOUT


@pytest.mark.parametrize(
    "index",
    [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n\r\n"), VERSION_1.strip()],
    ids=["plain", "windows", "unended"],
)
def test_version_1_replays(index):
    write_recording(index)
    result = run("rec", "-o", "out")
    result.assert_counts(cameras=["right", "left"], sets=3, incomplete_sets=2)
    found = {name: (samples.dtype.name, samples[0, 1]) for name, samples in read_folder("out").items()}
    assert found == {
        "right/00000000": ("uint16", 1001),
        "right/00000002": ("uint16", 2001),
        "left/00000002": ("uint8", 1),
        "left/00000003": ("uint8", 1),
    }
    left = accounts(result.report)["left"]
    assert (left["frames"], left["repeats"], left["largest_skew_ms"]) == (1, 1, -1.5)
    assert [(camera["bayer"], camera["white"]) for camera in probe("rec")["cameras"]] == [
        ("grbg", 4095),
        ("none", 200),
    ]


def test_calibrate_counts_a_held_frame_once():
    third = '{"set":"00000004","frames":[null,{"file":"00000004.tif"}]}\n'
    write_recording(VERSION_1 + third)
    write_image("rec/left/00000004.tif", ramp(start=30).astype(np.uint8))
    rigpipe("calibrate", "--darks", "rec", "-o", "cal")
    np.testing.assert_array_equal(read_image("cal/left-dark.tif"), ramp(start=15))


def test_options_win_over_the_recording():
    write_recording()
    right = probe("rec", "--bayer", "none", "--shift", "right=2", "--frames", 1)["cameras"][0]
    assert [right[key] for key in ("bayer", "white", "min", "frames")] == ["none", 1023, 250, 1]


@pytest.mark.parametrize(
    ("old", "new", "mentions"),
    [
        ("rigpipe recording", "diary", ["line 1", "header"]),
        ('"grbg"', '"rgb"', ["right", "rgb"]),
        ('"left"', '"../left"', ["../left"]),
        ('"set":"00000002"', '"set":"../2"', ["line 3"]),
        (",null]}", "]}", ["line 2", "each camera"]),
        ('"skew_ns":500000}]}', '"ske', ["line 3", "remove"]),
    ],
)
def test_a_damaged_index_is_refused(old, new, mentions):
    write_recording(VERSION_1.replace(old, new))
    refused("rec", "-o", "out", mentions=["recording.jsonl", *mentions])


@pytest.mark.parametrize("tail", ['{"set":"00000004","fra', "\0" * 40], ids=["cut", "zeros"])
def test_a_line_that_a_crash_has_cut_is_left_out(tail):
    write_recording(VERSION_1 + tail)
    result = run("rec")
    result.assert_counts(sets=3)
    result.assert_mentions("line 5", "cut short")


def test_frames_that_the_index_has_not_reached_are_named():
    write_recording()
    assert "leaving out" not in run("rec").stderr
    Path("rec/recording.jsonl").write_text("".join(VERSION_1.splitlines(keepends=True)[:2]))
    result = run("rec")
    result.assert_counts(sets=1)
    result.assert_mentions("leaving out 2 frames after set 00000000")


def test_a_missing_frame_fails_by_name():
    write_recording()
    Path("rec/right/00000002.tif").unlink()
    result = run("rec", status=1)
    result.assert_mentions("rec/right/00000002.tif")
    assert accounts(result.report)["right"]["corrupt"] == 1


def test_a_killed_run_leaves_a_recording_that_replays():
    process = start_run(*RIG, "--record", "rec")
    try:
        wait_until(lambda: len(listed_sets()) >= 5, process)
    finally:
        process.kill()
    finish(process, status=-signal.SIGKILL)
    assert run("rec", "--strict").report["sets"] >= 5


def test_a_full_disk_stops_the_run_and_what_was_recorded_replays():
    """A limit on file size stands in: the index soon exceeds it."""
    result = run(*RIG, "--record", "rec", wrapper=in_shell("ulimit -f 2"), status=1)
    result.assert_mentions("recording.jsonl", "space")
    assert run("rec", "--strict").report["sets"] >= 5


def test_a_recording_is_not_replaced_by_accident():
    run(*RIG, "--frames", 3, "--record", "rec")
    refused(*RIG, "--record", "rec", mentions=["rec", "--overwrite"])
    refused(*RIG, "--record", "both", "-o", "./both/", mentions=["--record", "-o"])
    refused("rec", "-o", "rec", "--format", "tif", "--overwrite", mentions=["is an input"])
    write_shots()
    refused("in", "--record", "other", mentions=["--record", "live"])
    run(*RIG, "--frames", 2, "--record", "rec", "--overwrite")
    run("rec").assert_counts(sets=2)


def test_a_pipeline_that_stands_still_costs_the_recording_nothing(backend):
    """Nobody reads the stream until all is recorded, and a set is more than a pipe holds."""
    rig = ("synthetic:2", "--size", "256x128")
    job = (*rig, "--fps", 40, "--frames", 48, "--threads", 1, "--record", "rec", "-o", "-")
    process = start_run(*job, backend=backend)
    wait_until(lambda: len(listed_sets()) == 48, process)
    result = finish(process, status=1)
    sets = result.report["sets"]
    result.assert_counts(
        sets_recorded=48, sets_not_recorded=0, sets_dropped=48 - sets, allocations_after_start=0
    )
    result.assert_mentions(f"lack {48 - sets} dropped sets", "on the recording")
    assert accounts(result.report)["cam1"]["written"] == sets
    assert run("rec", "-o", "-").stdout == 12 * run(*rig, "--frames", 4, "-o", "-").stdout


def test_a_pipeline_that_fails_costs_the_recording_nothing():
    with open("/dev/full", "wb") as full:
        result = run(*RIG, "--frames", 15, "--record", "rec", "-o", "-", stdout=full, status=1)
    result.assert_mentions("space", "the recording goes on")
    assert accounts(result.report)["cam0"]["dropped_by_rigpipe"] == 15
    assert listed_sets() == list(range(15))


def test_a_slow_disk_drops_sets_from_the_recording_alone_and_fails_the_run():
    """There is memory for two sets, and the first waits for the index. cam1 is held."""
    rig = ("synthetic:2", "--size", "1024x512", "--fps", 20, "--fps", "cam1=2", "--hold", "cam1")
    slow = traced("--seccomp-bpf", "-e", "trace=fallocate", "-e", "inject=fallocate:delay_enter=700ms:when=1")
    result = run(*rig, "--frames", 30, "--memory", 5, "--record", "rec", status=1, **slow)
    recorded = listed_sets()
    assert 2 <= len(recorded) < 30
    result.assert_counts(sets_recorded=len(recorded), sets_not_recorded=30 - len(recorded))
    result.assert_mentions(f"lacks {30 - len(recorded)} set", "faster disk")
    run("rec", "--strict").assert_counts(sets=len(recorded))
    held = [json.loads(line)["frames"][1] for line in INDEX.read_text().splitlines()[1:]]
    files = {frame["file"] for frame in held}
    assert len({frame["time_ns"] for frame in held}) == len(files) == len(files_under("rec/cam1"))


def test_a_line_is_written_after_its_frames_are_synced_and_is_then_synced_itself():
    calls = "trace=/rename,syncfs,fdatasync,write"
    run(*RIG, "--frames", 30, "--record", "rec", **traced("--seccomp-bpf", "-ye", calls, log="calls"))
    written, synced, listed, is_synced = set(), set(), [], True
    for call in Path("calls").read_text().splitlines():
        if frame := re.search(r'rename.*"rec/(cam\d)/(\d+)\.tif"', call):
            written.add(frame.groups())
        elif "syncfs(" in call:
            assert is_synced
            synced |= written
        elif line := re.search(r'recording.jsonl>, "\{\\"set\\":\\"(\d+)', call):
            assert {("cam0", line[1]), ("cam1", line[1])} <= synced
            listed.append(int(line[1]))
            is_synced = False
        elif re.search(r"fdatasync\(.*recording.jsonl", call):
            is_synced = True
    assert is_synced
    assert listed == list(range(30))


def test_overwrite_removes_all_that_the_old_recording_owns_and_nothing_else():
    write_recording()
    write_bytes("rec/right/00000009.tif", b"not yet listed when its run was killed")
    write_bytes("rec/left/.rigpipe-0123456789abcdef-0.part", b"begun")
    others = ["notes.txt", "right/00000000.png", "right/7.tif", "right/dark.tif", "spare/00000000.tif"]
    for name in others:
        write_bytes(f"rec/{name}", b"the user's")
    os.link(INDEX, "backup.jsonl")
    run(*RIG, "--frames", 1, "--record", "rec", "--overwrite")
    assert files_under("rec") == sorted(["cam0/00000000.tif", "cam1/00000000.tif", INDEX.name, *others])
    assert not Path("rec/left").exists()
    assert Path("backup.jsonl").read_text() == VERSION_1


def test_a_refused_run_leaves_the_old_recording_whole():
    write_recording()
    job = ("synthetic:2", "--size", "1024x1024", "--fps", 50, "--record", "rec", "--overwrite")
    refused(*job, "--memory", 1, mentions=["--memory"])


def test_compression_is_deflate_and_loses_nothing():
    run(*RIG, "--frames", 4, "--record", "rec", "--record-compression", "fast")
    with Image.open("rec/cam0/00000000.tif") as image:
        assert image.info["compression"] == "tiff_adobe_deflate"
    assert run("rec", "-o", "-").stdout == run(*RIG[:3], "--frames", 4, "-o", "-").stdout
    refused(*RIG, "--record-compression", "fast", mentions=["--record DIR"])


def record_on_gpu(*arguments, codecs="gpu", **how):
    job = (*arguments, "--record", "rec", "--record-compression", "fast", "--codecs", codecs)
    return finish(start("run", *job, "--report", REPORT), **how)


@pytest.mark.gpu
@pytest.mark.emulated
@pytest.mark.parametrize(("bits", "size", "on_gpu"), [(12, "131x40", 4), (8, "131x40", 4), (12, "8x4", 0)])
def test_the_gpu_compresses_what_it_can_as_the_library_would(bits, size, on_gpu):
    rig = ("synthetic:2", "--size", size, "--bits", bits, "--frames", 2)
    record_on_gpu(*rig, "--fps", 50).assert_counts(sets_recorded=2, frames_encoded_on_gpu=on_gpu)
    run(*rig, "--fps", 50, "--record", "library", "--record-compression", "fast")
    for name in ("cam0/00000000.tif", "cam1/00000001.tif"):
        with Image.open(f"rec/{name}") as ours, Image.open(f"library/{name}") as theirs:
            assert np.array_equal(ours, theirs)
            strip_places = {273: None, 279: None}
            assert dict(ours.tag_v2) | strip_places == dict(theirs.tag_v2) | strip_places


@pytest.mark.gpu
def test_large_cameras_get_the_gpu_without_a_stage():
    result = record_on_gpu("synthetic:2", "--size", "1024x512", "--fps", 30, "--frames", 1, codecs="auto")
    result.assert_counts(backend="cuda", sets_recorded=1)
    assert result.report["frames_encoded_on_gpu"] > 0


@pytest.mark.gpu
def test_the_library_takes_over_when_the_gpu_has_crashed():
    Path("k.cu").write_text(
        "__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {"
        "__trap(); }"
    )
    rig = ("synthetic:2", "--size", "131x40", "--frames", 40)
    result = record_on_gpu(*rig, "--fps", 50, "-p", "kernel k.cu", status=1)
    result.assert_counts(sets_recorded=40)
    assert result.report["frames_encoded_on_gpu"] < 80
    assert run("rec", "-o", "-").stdout == run(*rig, "-o", "-").stdout[: 4 * 2 * 131 * 40 * 2] * 10
