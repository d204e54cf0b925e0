"""A kill, a full disk or a second run, at a seeded moment of a live run that replaces an older one's outputs.

Nothing may be mixed, and nothing lost unless the status says so. The runs differ in their white.
"""

import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from command import finish, rigpipe, run, start_run
from images import files_under, read_folder, read_image
from listed import read_list
from resumable import wait_until
from tracing import traced

OLD, NEW, SECOND = 10, 12, 14  # bits
OLD_SETS, PICTURES = 6, 4
INDEX = Path("disk/rec/recording.jsonl")


def rig(bits):
    return (f"synthetic:{3 if bits == OLD else 2}", "--size", "64x32", "--bits", bits)


def job(bits, folder="disk"):
    outputs = ("--record", f"{folder}/rec", "-p", f"stats {folder}/s.csv", "-o", f"{folder}/out")
    return (*rig(bits), "--fps", 60, *outputs, "--overwrite")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The old run's outputs, and each run's pictures by camera."""
    folder, pictures = tmp_path_factory.mktemp("old"), {}
    for bits in (OLD, NEW, SECOND):
        stream = rigpipe("run", *rig(bits), "--frames", PICTURES, "--backend", "cpu", "-o", "-").stdout
        pictures[bits] = np.frombuffer(stream, "u2").reshape(PICTURES, -1, 32, 64)
    rigpipe("run", *job(OLD, folder), "--frames", OLD_SETS, "--backend", "cpu")
    return folder, pictures


@pytest.fixture
def pictures(prepared):
    shutil.copytree(prepared[0], "disk")
    return prepared[1]


def maker_of(samples, camera, number, pictures):
    """The run that has this frame, whole."""
    makers = [
        bits
        for bits, own in pictures.items()
        if any(np.array_equal(samples, frame) for frame in own[int(number) % PICTURES, int(camera[3:]) :][:1])
    ]
    assert makers, f"{camera}/{number} is nobody's"
    return makers[0]


def makers_in(folder, pictures):
    frames = Path(folder).glob("cam*/[!.]*")
    return {maker_of(read_image(path), path.parent.name, path.stem, pictures) for path in frames}


def check_recording(pictures):
    """Whose it is, and how many sets it has; None and 0 if it has been retired."""
    makers = makers_in("disk/rec", pictures)
    assert len(makers) <= 1
    result = run("disk/rec", "--strict", "-o", "replay", "--format", "tif", status=None)
    if result.status == 2:
        assert not INDEX.exists() or len(INDEX.read_text().splitlines()) == 1, result.stderr
        return None, 0
    assert result.status == 0, result.stderr
    assert makers_in("replay", pictures) == makers
    [maker], sets = makers, result.report["sets"]
    assert json.loads(INDEX.read_text().splitlines()[0])["cameras"][0]["white"] == 2**maker - 1
    assert sorted(read_folder("replay/cam0")) == [f"{number:08}" for number in range(sets)]
    assert maker != OLD or sets == OLD_SETS
    shutil.rmtree("replay")
    return maker, sets


def check_list(pictures):
    """Whose it is, and how many rows it has."""
    assert Path("disk/s.csv").read_text().endswith("\n")
    names, rows = read_list("disk/s.csv")
    peaks = {
        (int(frame), int(camera[3:])): row[0, names.index("max")] for (frame, camera), row in rows.items()
    }
    [maker] = (
        bits
        for bits, own in pictures.items()
        if all(
            own[number % PICTURES, camera:][:1].max(initial=0) == peak
            for (number, camera), peak in peaks.items()
        )
    )
    return maker, len(rows)


def check_that_the_next_run_starts_afresh(pictures):
    run(*job(SECOND), "--frames", 1)
    assert files_under("disk/rec") == ["cam0/00000000.tif", "cam1/00000000.tif", INDEX.name]
    assert check_recording(pictures) == (SECOND, 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_at_any_time(seed, pictures):
    process = start_run(*job(NEW))
    time.sleep(random.Random(seed).uniform(0, 0.6))
    process.kill()
    finish(process, status=-signal.SIGKILL)
    check_recording(pictures)
    makers_in("disk/out", pictures)
    maker, rows = check_list(pictures)
    assert maker == NEW or rows == 3 * OLD_SETS
    check_that_the_next_run_starts_afresh(pictures)


@pytest.mark.parametrize(
    ("call", "most"),
    [("truncate", 1), ("syncfs", 2), ("unlinkat", 3 * OLD_SETS), ("fallocate", 1), ("fdatasync", 1)],
)
def test_a_kill_at_each_step_from_one_recording_to_the_next(call, most, pictures):
    count = random.Random(call).randint(1, most)
    killing = traced("-e", f"trace={call}", "-e", f"inject={call}:signal=KILL:when={count}")
    run(*job(NEW), "--frames", 30, status=-signal.SIGKILL, **killing)
    maker, _ = check_recording(pictures)
    assert maker == {"truncate": OLD, "fdatasync": NEW}.get(call)
    check_that_the_next_run_starts_afresh(pictures)


def on_small_disk(spare_kib):
    """A wrapper under which disk/ has so much room left. What is in it outlasts the run."""
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", "disk"], check=False).returncode:
        pytest.skip("no file system can be mounted")
    script = f"""
        mv disk kept && mkdir disk && mount -t tmpfs none disk && cp -a kept/. disk &&
        mount -o remount,size=$(($(df -k --output=used disk | tail -1) + {spare_kib}))k disk || exit 99
        "$@"; status=$?
        rm -r kept && cp -a disk kept && umount disk && rmdir disk && mv kept disk && exit $status"""
    return ("unshare", "-rm", "sh", "-c", script, "sh")


@pytest.mark.parametrize("spare_kib", [0, *random.Random(0).sample(range(100, 800, 4), 3)])
def test_a_full_disk(spare_kib, pictures):
    result = run(*job(NEW), wrapper=on_small_disk(spare_kib), status=1)
    result.assert_mentions("space")
    maker, sets = check_recording(pictures)
    assert (maker, sets) == (NEW if sets else None, result.report["sets_recorded"])
    assert sets > 0 or spare_kib == 0
    makers_in("disk/out", pictures)
    maker, rows = check_list(pictures)
    assert rows >= 2 * result.report["sets"] if maker == NEW else result.report["sets"] == 0
    assert not list(Path("disk").rglob("*.part"))


@pytest.mark.parametrize("seed", range(2))
def test_a_second_run(seed, pictures):
    first = start_run(*job(NEW))
    try:
        wait_until(lambda: not Path("disk/rec/cam2").exists(), first)
        time.sleep(random.Random(seed).uniform(0, 0.3))
        rigpipe("run", *job(SECOND), "--frames", 3, "--backend", "cpu", status=2)
        wait_until(Path("disk/rec/cam1/00000000.tif").exists, first)
    finally:
        first.terminate()
    sets = finish(first).report["sets"]
    assert check_recording(pictures) == (NEW, sets)
    assert check_list(pictures) == (NEW, 2 * sets)
    assert SECOND not in makers_in("disk/out", pictures)
