"""What the first release stored must open whole in every later one.

That release wrote fixtures/release-1, apart from the settings, and fixtures/release-1-stopped. Never write
those files again: when a format changes, add a folder beside them.
"""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import ROOT, probe, refused, rigpipe, run
from images import ramp, read_folder, read_image, write_image
from reference.geometry import pixel_centres, project
from resumable import contents
from rigs import assert_identical

RECORDED = {
    "cam0": [
        [[124, 978, 938, 1502], [1178, 1271, 1818, 2419]],
        [[415, 611, 984, 1709], [1435, 1735, 2087, 2405]],
        [[280, 784, 944, 1285], [909, 1588, 1965, 2408]],
    ],
    "cam1": [[[9, 47, 91]]] * 3,
}


@pytest.fixture(autouse=True)
def stored(surroundings):
    shutil.copytree(ROOT / "tests/cli/fixtures/release-1", ".", dirs_exist_ok=True)


def result_of(samples, pipeline):
    write_image("in.tif", samples)
    run("in.tif", "-p", pipeline, "--depth", "f32", "-o", "result.tif", "--overwrite")
    return read_image("result.tif")


def written(folder):
    return {name: samples.tolist() for name, samples in read_folder(folder).items()}


def test_a_recording():
    held = accounts(run("recording", "--strict", "-o", "out").report)["cam1"]
    assert written("out") == {
        f"{camera}/0000000{key}": frame for camera in RECORDED for key, frame in enumerate(RECORDED[camera])
    }
    assert (held["frames"], held["repeats"]) == (1, 2)
    described = [
        (camera["name"], camera["bayer"], camera["white"]) for camera in probe("recording")["cameras"]
    ]
    assert described == [("cam0", "gbrg", 4095), ("cam1", "none", 255)]


def test_a_master_dark():
    dark = 100.5 + ramp(8, 6) % 2
    dark[2, 5] = 900.5
    np.testing.assert_array_equal(result_of(ramp(8, 6), "dark masters/{cam}-dark.tif"), ramp(8, 6) - dark)


def test_a_master_flat():
    flat = 2000.0 + 2 * (ramp(8, 6) // 8)
    flat[4, 1] = 10
    result = result_of(ramp(8, 6), "flat masters/{cam}-flat.tif")
    np.testing.assert_allclose(result, ramp(8, 6) * flat.mean() / flat, rtol=1e-6)


def test_a_defect_list():
    expected = np.full((6, 8), 50, np.uint16)
    expected[0, 7] = 70
    spoilt = expected.copy()
    spoilt[2, 5], spoilt[4, 1] = 900, 0
    np.testing.assert_array_equal(result_of(spoilt, "defects masters/{cam}-defects.csv"), expected)


def test_an_alignment():
    """The frame's samples are their own positions, so the result shows where each came from."""
    matrix = [
        [1.0100095, -0.0199894, 7.9991437],
        [0.015009, 1.0200063, -12.002339],
        [6.003359e-5, -4.000347e-5, 1],
    ]
    x, y = pixel_centres((400, 300))
    result = result_of(np.float32(np.dstack([x, y])), "warp alignment/cam1.yaml")
    x, y, _ = project(np.linalg.inv(matrix), *pixel_centres((320, 240)))
    np.testing.assert_allclose(result[:, 10:], np.dstack([x, y])[:, 10:], rtol=0, atol=0.005)


def test_settings():
    run("--config", "settings.yaml")
    assert written("out") == {
        f"{camera}_0000000{key}": (gain * ((np.array(RECORDED[camera][key]) >> shift) - 1)).tolist()
        for camera, shift, gain in (("cam0", 2, 2), ("cam1", 0, 3))
        for key in range(2)
    }
    assert [camera["white"] for camera in probe("--config", "settings.yaml")["cameras"]] == [1023, 255]


# It has every option that a state file holds. The fixture is from this command with --frames 3 --resume.
STOPPED = shlex.split(
    "synthetic:2 --size 8x4 --stride 16 --pixel-format u16le --shift 1 --bits cam0=10 --white cam1=1000.5"
    " --bayer cam0=rggb --hold cam1 --match time --tolerance 5ms --format tiff --depth f32 --quality 80"
    " --compression none -p 'average 2 | stats out/stats.csv histogram=out/{cam}.csv bins=2'"
    " -o out/{cam}_{frame}.tif --frames 6"
)


def restore_stopped_run():
    shutil.copytree(ROOT / "tests/cli/fixtures/release-1-stopped/out", "out")
    return next(Path("out").glob(".rigpipe-state-*"))


def test_a_stopped_run_is_resumed_and_its_rows_get_their_set():
    run(*STOPPED)
    shutil.move("out", "unbroken")
    restore_stopped_run()
    run(*STOPPED, "--resume").assert_counts(sets=6, sets_resumed=3)
    assert_identical(read_images("out"), read_images("unbroken"))
    for name in ("stats.csv", "cam0.csv", "cam1.csv"):
        assert contents("out")[name] == contents("unbroken")[name]


def test_a_run_whose_default_depth_has_changed_is_done_again():
    """The state is that release's, from this job with --frames 2. It wrote pictures as --depth 16 does."""
    job = "synthetic:1", "--size", "8x4", "-p", "gamma srgb", "--format", "tif"
    run(*job, "-o", "unbroken", "--frames", 4)
    run(*job, "-o", "out", "--frames", 2, "--depth", 16)
    shutil.copy(ROOT / "tests/cli/fixtures/state-of-pictures", "out/.rigpipe-state")
    run(*job, "-o", "out", "--frames", 4, "--resume").assert_counts(sets_resumed=0, frames_written=4)
    assert_identical(read_images("out/cam0"), read_images("unbroken/cam0"))
    run(*job, "-o", "out", "--frames", 4, "--resume").assert_counts(sets_resumed=4)


def read_images(folder):
    return {path.name: read_image(path) for path in Path(folder).glob("*.tif")}


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_list_without_the_set_column_and_without_a_state_is_compared(is_ours):
    run(*STOPPED)
    shutil.move("out", "unbroken")
    restore_stopped_run().unlink()
    for image in Path("out").glob("*.tif"):
        image.unlink()
    if is_ours:
        run(*STOPPED, "--resume")
        assert contents("out") == contents("unbroken")
    else:
        shortened = Path("out/stats.csv").read_text().replace(",saturated", "")
        Path("out/stats.csv").write_text(shortened)
        run(*STOPPED, "--resume", status=1).assert_mentions("out/stats.csv", "--overwrite")
        assert Path("out/stats.csv").read_text() == shortened


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        ("--quality 81", ["--quality was '80', and is now '81'"]),
        ("--tolerance 6ms", ["--tolerance was '5000000ns'"]),
        ("--white cam1=1000.25", ["--white of camera cam1"]),
        ("--size 8x6", ["--size of camera cam0 was '8x4'"]),
        ("--stride 32", ["--stride of camera cam0 was '16'"]),
        ("--compression auto", ["--compression was 'none', and is now left out"]),
        ("--bayer cam1=none", ["--bayer of camera cam1 was left out"]),
    ],
)
def test_a_stopped_run_refuses_other_options(change, mentions):
    restore_stopped_run()
    refused(*STOPPED, *change.split(), "--resume", mentions=mentions)


def test_every_key_of_the_settings_is_still_taken():
    """With --help the file is read, but its cameras are not opened."""
    rigpipe("run", "--config", "every-key.yaml", "--help")
    Path("every-key.yaml").write_text(Path("every-key.yaml").read_text() + "novelty: 1\n")
    result = rigpipe("run", "--config", "every-key.yaml", "--help", status=2)
    result.assert_mentions("every-key.yaml", "line 41", "novelty")


@pytest.mark.parametrize(
    ("name", "version", "options"),
    [
        ("recording/recording.jsonl", '"version":', []),
        ("alignment/cam1.yaml", "rigpipe_format: ", ["-p", "warp alignment/cam1.yaml only=cam1"]),
    ],
)
def test_a_later_version_is_refused(name, version, options):
    Path(name).write_text(Path(name).read_text().replace(f"{version}1", f"{version}2"))
    refused("recording", *options, "-o", "out", mentions=[name, "version 2", "newer rigpipe"])
