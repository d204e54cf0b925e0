"""The GPU's codecs within a run. Each codec's own files are tested beside it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from bag_files import START, STEP, compressed, write_mcap
from command import refused, run
from images import files_under, noise, read_folder, write_bytes, write_image
from resumable import contents
from rigs import assert_identical

pytestmark = [pytest.mark.gpu, pytest.mark.emulated]


def on_gpu(*arguments, **options):
    return run(*arguments, "--codecs", "gpu", backend="cuda", **options)


def frame(width, height, level=0):
    """The GPU leaves small, smooth images to the library."""
    return noise((height, width), np.uint16) // 256 + np.uint16(level)


def write_rig(cameras="ab", sets=2, width=60):
    for place, camera in enumerate(cameras):
        for key in range(sets):
            write_image(f"in/{camera}/{key}.png", frame(width + place, 40, 500 * key + place))


def failures(result):
    return sorted(line for line in result.stderr.splitlines() if "error" in line)


@pytest.mark.parametrize("transfer", ["copy", "mapped"])
def test_a_batch_may_mix_formats_sizes_and_failures(transfer):
    write_rig("ab", 3)
    write_image("in/a/1.png", frame(70, 50))
    write_bytes("in/b/2.png", Path("in/b/2.png").read_bytes()[:-30])
    for key in range(3):
        write_image(f"in/c/{key}.jpg", noise((40, 40 + key, 3), np.uint8) // 2)
        write_image(f"in/d/{key}.tif", frame(50, 50, key))
    job = ("in", "-p", "flip h", "--format", "png", "--shift", "a=2", "--transfer", transfer)
    ours, theirs = on_gpu(*job, "-o", "gpu", status=1), run(*job, "-o", "cpu", status=1)
    ours.assert_counts(frames_decoded_on_gpu=8, frames_encoded_on_gpu=11, frames_failed=1)
    assert failures(ours) == failures(theirs)
    assert_identical(read_folder("gpu"), read_folder("cpu"))


def test_more_cameras_than_a_batch_holds():
    write_rig([f"c{i:02}" for i in range(34)], 1, width=1)
    on_gpu("in", "--format", "npy", "-o", "out").assert_counts(frames_decoded_on_gpu=34)
    assert_identical(read_folder("out"), read_folder("in"))


def test_a_result_that_no_stage_changes_and_other_outputs():
    write_rig()
    job = ("in", "-p", "save {out}/saved | ( save {out}/{{cam}}-{{frame}}.npy ) | stats -")
    ours = on_gpu(*(word.format(out="gpu") for word in job), "-o", "gpu/result")
    theirs = run(*(word.format(out="cpu") for word in job), "-o", "cpu/result")
    ours.assert_counts(frames_decoded_on_gpu=4, frames_encoded_on_gpu=8)
    assert ours.stdout == theirs.stdout
    assert_identical(read_folder("gpu"), read_folder("cpu"))


def test_the_library_writes_a_frame_that_has_become_floats():
    write_image("in/cam0/0.tif", frame(50, 50))
    write_image("in/cam0/1.tif", noise((50, 50), np.float32))
    result = on_gpu("in", "--compression", "fast", "-o", "out")
    result.assert_counts(frames_encoded_on_gpu=1, frames_written=2)
    assert_identical(read_folder("out"), read_folder("in"))


def test_joined_images_are_pages_alone_and_refused_in_a_folder():
    write_rig("a")
    joined = Path("in/a/0.png").read_bytes() + Path("in/a/1.png").read_bytes()
    write_bytes("in/a/2.png", joined)
    ours, theirs = on_gpu("in", status=1), run("in", status=1)
    assert failures(ours) == failures(theirs)
    on_gpu("in/a/2.png", "-o", "out/{set}.npy").assert_counts(frames_decoded_on_gpu=2)
    assert_identical(read_folder("out"), {str(key): frame(60, 40, 500 * key) for key in range(2)})


def test_a_bags_compressed_images():
    write_rig("a", 1)
    write_image("0.jpg", noise((16, 24, 3), np.uint8))
    png, jpeg = Path("in/a/0.png").read_bytes(), Path("0.jpg").read_bytes()
    kinds = [("a", "png", png), ("b", "jpeg", jpeg), ("c", "rgb8; jpeg compressed rgb8", jpeg)]
    messages = [
        compressed(f"/{name}/compressed", kind, data[: 700 if i else None], stamp=START + i * STEP)
        for i in range(2)
        for name, kind, data in kinds
    ]
    job = (write_mcap("drive.mcap", messages), "--shift", "a=1", "--format", "npy")
    ours, theirs = on_gpu(*job, "-o", "gpu", status=1), run(*job, "-o", "cpu", status=1)
    ours.assert_counts(frames_decoded_on_gpu=2, frames_failed=3)
    assert failures(ours) == failures(theirs)
    assert contents("gpu") == contents("cpu")


def test_a_cameras_jpegs():
    for key, width in enumerate((16, 16, 24)):
        write_image(f"in/{key}.jpg", noise((8, width, 3), np.uint8))
    write_bytes("in/1.jpg", Path("in/1.jpg").read_bytes()[:-60])
    job = ("gst:multifilesrc location=in/%d.jpg caps=image/jpeg", "--format", "npy")
    ours, theirs = on_gpu(*job, "-o", "gpu", status=1), run(*job, "-o", "cpu", status=1)
    ours.assert_counts(frames_decoded_on_gpu=2, frames_written=2)
    assert failures(ours) == failures(theirs)
    assert contents("gpu") == contents("cpu")


def test_columns_are_cut_on_the_host():
    write_rig()
    job = ("in", "--split", "a=l,r", "--format", "npy")
    on_gpu(*job, "-o", "gpu").assert_counts(frames_decoded_on_gpu=2)
    run(*job, "-o", "cpu")
    assert contents("gpu") == contents("cpu")


def test_the_libraries_work_if_memory_is_short_or_they_are_asked_to():
    write_image("in/cam0/0.png", frame(480, 480))
    none = {"frames_decoded_on_gpu": 0, "frames_encoded_on_gpu": 0}
    on_gpu("in", "-o", "short", "--memory", 1).assert_counts(**none)
    for codecs in ("cpu", "auto"):
        run("in", "-o", codecs, "--codecs", codecs, backend="cuda").assert_counts(**none)
    assert contents("short") == contents("cpu") == contents("auto")
    assert_identical(read_folder("short"), read_folder("in"))


@pytest.mark.parametrize("options", [("--format", "png"), ("--format", "tif", "--compression", "fast")])
def test_either_encoder_takes_up_the_others_files(options):
    write_rig()
    job = ("in", "--bits", 12, *options)
    on_gpu(*job, "-o", "gpu", "--threads", 1).assert_counts(frames_encoded_on_gpu=4)
    on_gpu(*job, "-o", "again", "--threads", 5)
    run(*job, "-o", "cpu")
    made = {name: contents(name) for name in ("gpu", "cpu")}
    assert made["cpu"] != made["gpu"] == contents("again")
    run(*job, "-o", "gpu", "--resume").assert_mentions("compared")
    on_gpu(*job, "-o", "cpu", "--resume").assert_mentions("compared")
    assert {name: contents(name) for name in made} == made
    first, second = files_under("again")[:2]
    shutil.copy(f"again/{second}", f"again/{first}")
    refused(*job, "-o", "again", "--resume", mentions=[first, "other content"])
