"""`integrate`: all of a camera's frames in one image."""

import signal
from pathlib import Path

import numpy as np
import pytest

import reference
from command import finish, printing_peak_kib, refused, run, start_run, wait_for_files
from images import files_under, ramp, read_folder, read_image, write_image
from rigs import MOSAICS, PICTURES, Rig, assert_close, assert_identical, cameras_from, write_shots


def integrated(rig, before, method):
    """{camera: the Frames that are allowed}: as `combine` over its frames."""
    frames = rig.expected(before)
    stacks = {
        camera.name: {str(key): frames[f"{camera.name}/{key}"] for key in camera.frames}
        for camera in rig.cameras
    }
    stage = f"combine {method}"
    return {
        camera: [
            reference.apply_pipeline(stage, stack, reading=one)["combined"]
            for one in reference.readings_of(stage)
        ]
        for camera, stack in stacks.items()
    }


def process(rig, pipeline, folder, backend="cpu", depth="f32"):
    run(*rig.arguments, "-p", pipeline, "-o", folder, "--format", "tif", "--depth", depth, backend=backend)
    return read_folder(folder)


def ragged_rig(rows):
    cameras = cameras_from(np.random.default_rng(1), rows, keys=range(9))
    del cameras[1].frames[0], cameras[2].frames[4], cameras[3].frames[8]
    return Rig(cameras)


@pytest.mark.parametrize(
    ("before", "method"),
    [("", "mean"), ("", "median"), ("gain 0.5", "sum"), ("black 64.5", "sigma"), ("", "sigma kappa=0")],
)
def test_each_method_matches_the_reference(before, method, backend):
    rig, pipeline = ragged_rig(MOSAICS + PICTURES), f"{before}\nintegrate {method}"
    images = process(rig, pipeline, "out", backend)
    assert len(images) == len(rig.cameras)
    for camera, allowed in integrated(rig, before, method).items():
        assert_close(images[f"{camera}/integrated"], allowed, "f32", camera)
    if backend != "cpu":
        assert_identical(images, process(rig, pipeline, "on-cpu"))


@pytest.mark.parametrize(("method", "extreme"), [("min", np.fmin), ("max", np.fmax)])
def test_extremes_leave_out_invalid_samples(method, extreme, backend):
    random = np.random.default_rng(1)
    frames = np.float32(
        np.where(random.random((3, 9, 21, 3)) < 0.5, random.normal(0, 9, (3, 9, 21, 3)), np.nan)
    )
    for number, frame in enumerate(frames):
        write_image(f"in/{number}.tif", frame)
    run("in", "-p", f"integrate {method}", "-o", "out.tif", backend=backend)
    np.testing.assert_array_equal(read_image("out.tif"), extreme.reduce(frames))


@pytest.mark.parametrize("after", ["wb 2,1,1.5 | demosaic | flip v", "demosaic | grid"])
def test_later_stages_run_on_the_one_image(after, backend):
    """8-bit output shows the white that `sum` leaves."""
    rig = ragged_rig(MOSAICS[:4])
    images = process(rig, f"integrate sum | {after}", "out", backend, "8")
    expected = reference.apply_pipeline(
        after, {camera: one for camera, (one,) in integrated(rig, "", "sum").items()}
    )
    assert len(images) == len(expected)
    for camera, frame in expected.items():
        assert_close(images[f"{camera}/integrated"], [frame], "8", camera)


def test_after_a_merge_and_between_saves():
    frames = write_shots()
    run("in", "-p", "combine max | save each | integrate mean | save once | gain 2", "-o", "twice.png")
    assert files_under("each") == [f"combined/{key}.png" for key in (1, 2, 3)]
    assert_identical(read_folder("once"), {"combined/integrated": frames["right/2"].astype(np.float32)})
    np.testing.assert_array_equal(read_image("twice.png"), 2 * frames["right/2"])


def test_a_frame_of_another_size_fails_alone():
    frames = write_shots(["a"])
    write_image("in/a/4.png", ramp(7, 4))
    result = run("in", "-p", "integrate mean", "-o", "mean.png", status=1)
    result.assert_mentions("7x4", "6x4")
    result.assert_counts(frames_failed=1)
    np.testing.assert_array_equal(read_image("mean.png"), frames["a/2"])


def test_memory_does_not_grow_with_the_frames():
    """400 frames take 500 MiB."""

    def peak_kib(frames):
        job = (
            "synthetic:1",
            "--size",
            "1024x640",
            "--frames",
            frames,
            "-p",
            "integrate median",
            "-o",
            f"{frames}.tif",
        )
        return int(run(*job, "--threads", 2, **printing_peak_kib()).stdout)

    assert peak_kib(400) < peak_kib(100) + 64 * 1024


def test_ctrl_c_integrates_what_has_been_read():
    pipeline = "save seen/{cam}/{frame}.png | integrate median"
    process = start_run(
        "synthetic:1",
        "--size",
        "128x96",
        "--frames",
        10**6,
        "-p",
        pipeline,
        "--depth",
        "f32",
        "-o",
        "all.tif",
    )
    try:
        wait_for_files("seen", 5, process)
    finally:
        process.send_signal(signal.SIGINT)
    sets = finish(process, status=1).report["sets"]
    seen = list(read_folder("seen").values())
    assert len(seen) == sets
    np.testing.assert_array_equal(read_image("all.tif"), np.median(seen, axis=0))


def test_cameras_are_chosen_and_have_their_own_methods():
    frames = np.random.default_rng(1).integers(0, 4096, (3, 5, 4, 6), np.uint16)
    for name, stack in zip("abc", frames, strict=True):
        for key, frame in enumerate(stack):
            write_image(f"in/{name}/{key}.png", frame)
    result = run("in", "-p", "integrate median value@c=sum only=c,a | bands", "-o", "both.tif")
    result.assert_mentions("leaves out camera b")
    result.assert_counts(frames_written=1, incomplete_sets=0)
    expected = np.dstack([frames[2].sum(axis=0), np.median(frames[0], axis=0)])
    np.testing.assert_array_equal(read_image("both.tif"), expected)


def test_the_frames_on_disk_leave_no_trace():
    write_shots()
    Path("scratch").mkdir()
    run("in", "-p", "integrate median", "-o", "out", env={"TMPDIR": "scratch"})
    assert files_under("scratch") == []
    assert files_under("out") == ["left/integrated.tif", "right/integrated.tif"]


@pytest.mark.parametrize(
    "pipeline",
    [
        "integrate mean | integrate mean",
        "integrate mean only=lift",
        "integrate value@left=mean",
        "integrate mode",
    ],
)
def test_refusals(pipeline):
    write_shots()
    refused("in", "-p", pipeline, "-o", "out", mentions=["integrate"])


def test_an_existing_result_is_refused_before_any_frame_is_read():
    write_shots()
    write_image("out/right/integrated.tif", ramp())
    refused("in", "-p", "save seen | integrate mean", "-o", "out", mentions=["out/right/integrated.tif"])
