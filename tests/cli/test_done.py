"""What the state calls done is on the disk, is the job's own, and belongs to the sets of today's input."""

import os
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from command import finish, refused, run, start_run
from resumable import (
    AVERAGE,
    STATE,
    assert_as_unbroken,
    contents,
    identities,
    images_in,
    job,
    traced,
    wait_until,
    write_frame,
    write_recording,
)


def hold_back(*patterns):
    """Gives a function that puts the frames back, with their times."""
    moves = [
        (path, f".{path.parent.name}-{path.name}") for each in patterns for path in Path("in").glob(each)
    ]
    for path, aside in moves:
        path.rename(aside)
    return lambda: [os.rename(aside, path) for path, aside in moves]


@pytest.mark.parametrize(
    ("late", "stages", "resumed"),
    [
        (["*/000.png"], "gain 2", 11),
        (["*/000.png", "*/005.png"], "average 3", 6),
        (["left/004.png"], "average 2", 10),
        (["*/007.png"], "background 0.5", 7),
    ],
)
def test_frames_that_came_late_take_their_place(late, stages, resumed):
    write_recording(12)
    pipeline = f"{stages} | stats {{out}}/stats.csv"
    put_back = hold_back(*late)
    run(*job(pipeline), "--resume")
    put_back()
    result = run(*job(pipeline), "--resume")
    result.assert_counts(sets_resumed=resumed)
    assert_as_unbroken(result, pipeline)
    run(*job(pipeline), "--resume").assert_counts(sets_resumed=12)


@pytest.mark.parametrize("name", ["{cam}/{set}.tif", "{cam}/{set}-{frame}.tif"])
def test_files_that_are_named_by_set_are_numbered_again(name):
    write_recording(8, absent=(3, 6))
    put_back = hold_back("*/002.png")
    run("in", "-o", f"out/{name}", "--resume")
    put_back()
    run("in", "-o", f"out/{name}", "--resume").assert_counts(sets_resumed=2)
    run("in", "-o", f"unbroken/{name}")
    assert contents("out") == contents("unbroken")
    hold_back("*/002.png")
    refused("in", "-o", f"out/{name}", "--resume", mentions=["less input", "--overwrite"])


def test_images_outlast_their_input_and_later_averages_follow():
    write_recording(10)
    run(*job("average 3"), "--resume")
    gone = {name: data for name, data in contents("out").items() if "004" in name}
    hold_back("*/004.png")
    run(*job("average 3"), "--resume").assert_counts(sets=9, sets_resumed=7)
    run(*job("average 3", "unbroken"))
    assert contents("out") == contents("unbroken") | gone


@pytest.mark.parametrize("camera", ["left", "right"])
def test_a_frame_that_failed_may_be_deleted(camera):
    write_recording(6)
    os.truncate(f"in/{camera}/002.png", 20)
    run(*job(), "--resume", status=1)
    hold_back(f"{camera}/002.png")
    assert_as_unbroken(run(*job(), "--resume"))


def test_fewer_frames_leave_a_list_whole():
    write_recording(6)
    run(*job(), "--resume")
    whole = contents("out")
    for _ in range(2):
        run(*job(), "--resume", "--frames", 2).assert_counts(sets=2, sets_resumed=2)
        assert contents("out") == whole
    run(*job(), "--resume").assert_counts(sets_resumed=6)


@pytest.mark.parametrize(
    ("pipeline", "gone", "options"),
    [
        (AVERAGE, ["*/002.png"], ()),
        (AVERAGE, ["right/005.png"], ()),
        ("integrate mean", ["*/005.png"], ()),
        ("integrate mean", [], ("--frames", 2)),
    ],
)
def test_a_result_of_all_sets_never_shrinks(pipeline, gone, options):
    write_recording(6)
    run(*job(pipeline), "--resume")
    hold_back(*gone)
    refused(*job(pipeline), *options, "--resume", mentions=["less input", "--overwrite"])
    run(*job(pipeline), *options, "--resume", "--overwrite")
    run(*job(pipeline), *options, "--resume")


@pytest.mark.parametrize("last", ["integrate mean", "stats out/stats.csv"])
def test_a_stopped_run_leaves_a_whole_result_alone(last):
    write_recording(40)
    arguments = *job(f"save out/each/{{cam}}/{{frame}}.png | {last}"), "--resume"
    run(*arguments)
    shutil.rmtree("out/each")
    whole = contents("out")
    process = start_run(*arguments, "--fps", 2)
    try:
        wait_until(lambda: images_in("out/each"), process)
    finally:
        process.send_signal(signal.SIGINT)
    finish(process, status=1)
    assert whole.items() <= contents("out").items()


@pytest.mark.parametrize("done", [2, 4])
@pytest.mark.parametrize("extension", ["tif", "png", "raw"])
def test_another_runs_files_are_neither_vouched_for_nor_replaced(done, extension):
    write_recording(4)
    ours = *job("gain 2"), "--format", extension, "--resume"
    run(*ours, "--frames", done)
    shutil.copytree("in", "late", ignore=shutil.ignore_patterns("00[01].png"))
    run("late", "-p", "gain 3", "-o", f"out/{{cam}}/{{name}}.{extension}", "--overwrite")
    refused(*ours, mentions=["something else", f".{extension}", "--overwrite"])
    run(*ours, "--overwrite").assert_counts(sets_resumed=2)
    run(*job("gain 2", "unbroken"), "--format", extension)
    assert contents("out") == contents("unbroken")


def test_a_copy_without_times_is_compared_once():
    write_recording(4)
    run("in", "-o", "first", "--resume")
    shutil.copytree("first", "out", copy_function=shutil.copy)
    before = identities("out")
    for compares in (True, False):
        result = run("in", "-o", "out", "--resume")
        result.assert_counts(sets_resumed=4)
        assert ("compared" in result.stderr) == compares
    assert identities("out") == before


def test_a_hard_linked_copy_keeps_its_own_state():
    write_recording(3)
    run(*job("gain 2"), "--resume")
    shutil.copytree("out", "copy", copy_function=os.link)
    run(*job("gain 3", "copy"), "--overwrite")
    run(*job("gain 2"), "--resume").assert_counts(sets_resumed=3)


def entries():
    """Of the state: each one's offset and content."""
    data = STATE.read_bytes()
    place = data.index(b"\n") + 1
    while place < len(data):
        length = struct.unpack_from("<Q", data, place)[0]
        yield place, data[place + 24 : place + 24 + length]
        place += 24 + length


def checksum(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def rewrite_state(kept):
    heads = [struct.pack("<Q", len(entry)) for entry in kept]
    packed = [h + struct.pack("<QQ", checksum(h), checksum(e)) + e for h, e in zip(heads, kept, strict=True)]
    STATE.write_bytes(b"rigpipe state 2\n" + b"".join(packed))


SYNCED, END = b"\x06", b"\x08"


def test_a_set_counts_after_a_restart_only_if_it_was_synced_first():
    write_recording(5)
    traced(*job(), "--resume", calls=["-y", "-e", "trace=renameat2,rename,syncfs,fdatasync,write"])
    calls = [line for line in Path("calls").read_text().splitlines() if "resumed>" not in line]
    last_file = max(i for i, call in enumerate(calls) if re.search(r'rename.*"out/', call))
    steps = [
        re.search(r"(\w+)\(", call)[1] for call in calls[last_file + 1 :] if re.search(r"syncfs|state>", call)
    ]
    assert steps[-4:] == ["syncfs", "write", "write", "fdatasync"]

    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()
    head, *rest = [entry for _, entry in entries()]
    assert [entry[:1] for entry in rest[-2:]] == [SYNCED, END]
    assert boot in head
    restarted = head.replace(boot, b"0" * len(boot))
    unsynced = [entry for entry in rest if entry[:1] not in (SYNCED, END)]
    for kept, resumed in (([restarted, *rest], 5), ([head, *unsynced], 5), ([restarted, *unsynced], 0)):
        rewrite_state(kept)
        run(*job(), "--resume").assert_counts(sets_resumed=resumed)


def test_zeros_that_a_power_cut_left_are_mended():
    write_recording(12)
    run(*job(), "--resume")
    rewrite_state([entry for _, entry in entries() if entry[:1] not in (SYNCED, END)])
    path = Path("out/left/001.png")
    times = path.stat()
    path.write_bytes(bytes(times.st_size))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    whole = STATE.read_bytes()
    STATE.write_bytes(whole[:1536] + bytes(512) + whole[2048:])
    result = run(*job(), "--resume")
    assert 0 < result.report["sets_resumed"] < 11
    assert_as_unbroken(result)


def test_a_sync_that_fails_fails_the_run():
    write_recording(3)
    traced(*job(), "--resume", calls=["-e", "inject=syncfs:error=EIO"], status=1).assert_mentions(
        "cannot write"
    )
    assert all(entry[:1] != SYNCED for _, entry in entries())


def test_a_late_frame_of_one_camera_among_changed_ones():
    write_recording(6)
    put_back = hold_back("left/000.png", "*/001.png")
    run(*job(), "--resume")
    put_back()
    write_frame("left", 5, seed=1)
    assert_as_unbroken(run(*job(), "--resume"))
