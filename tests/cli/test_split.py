"""--split: the columns of a frame as cameras."""

from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import probe, refused, run
from images import files_under, noise, ramp, read_folder, write_bytes, write_image
from resumable import contents, traced
from test_pipes import piped, y4m
from videos import moving_frames, needs_ffmpeg, write_video

SPLIT = ("--split", "left,right")
FRAMES = noise((6, 4, 12), np.uint16) >> 4


def write_frames(folder="wide", frames=FRAMES):
    for key, frame in enumerate(frames):
        write_image(f"{folder}/{key}.tif", frame)


def assert_columns(folder, frames, names=("left", "right")):
    images = read_folder(folder)
    for name, columns in zip(names, np.split(np.asarray(frames), len(names), axis=2), strict=True):
        assert np.array_equal([images[f"{name}/{key}"] for key in range(len(frames))], columns), name


@pytest.mark.parametrize("frames", [FRAMES, noise((2, 4, 12, 3), np.uint8), noise((2, 4, 12), np.float32)])
def test_files_are_cut_into_columns(frames, backend):
    write_frames(frames=frames)
    run("wide", "--split", "c, b,a", "-o", "out", backend=backend).assert_counts(cameras=["c", "b", "a"])
    assert_columns("out", frames, "cba")


def test_standard_input():
    result = run("-", *SPLIT, "-o", "out", status=1, **piped(y4m(FRAMES, "W12 H4 Cmono12")[:-1]))
    assert_columns("out", FRAMES[:5])
    assert [camera["corrupt"] for camera in accounts(result.report).values()] == [1, 1]


@needs_ffmpeg
def test_a_video():
    write_video("wide.mp4", moving_frames(14))
    whole = np.frombuffer(run("wide.mp4", "-o", "-").stdout, np.uint8).reshape(14, 64, 96, 3)
    run("wide.mp4", *SPLIT, "-o", "out")
    assert_columns("out", whole)


def test_each_file_is_opened_as_often_as_without_it():
    write_frames()

    def opens(*options):
        traced("wide", *options, "--threads", 4, calls=("-e", "trace=openat"))
        return Path("calls").read_text().count("wide/3.tif")

    assert opens("--split", "a,b,c") == opens() > 0


def test_some_cameras_among_several():
    write_frames("rig/a")
    write_frames("rig/b", FRAMES[:, :3, :5])
    write_frames("rig/c", FRAMES[:4] + 1)
    result = run("rig", "--split", "c=c,d", "--split", "a=left,right", "-o", "out")
    result.assert_counts(cameras=["left", "right", "b", "c", "d"], incomplete_sets=2)
    assert_columns("out", FRAMES)
    assert_columns("out", FRAMES[:, :3, :5], "b")
    assert_columns("out", FRAMES[:4] + 1, "cd")
    assert len(files_under("out")) == 26


@pytest.mark.parametrize("names", ["left,right", "[left, right]"])
def test_a_settings_file(names):
    write_frames()
    Path("job.yaml").write_text(f"split: {names}\n")
    run("wide", "--config", "job.yaml", "-o", "out")
    assert_columns("out", FRAMES)


def test_options_and_maps_are_the_parts():
    write_frames()
    write_image("dark/cam0.tif", np.full((4, 6), 10, np.uint16))
    write_image("dark/cam1.tif", np.full((4, 6), 20, np.uint16))
    options = ("wide", "--split", "cam0,cam1", "--bits", 13, "--white", "cam0=5000")
    assert [camera["white"] for camera in probe(*options)["cameras"]] == [5000, 8191]
    run(*options, "-p", "dark dark/{cam}.tif", "-o", "out")
    assert_columns("out", np.maximum(FRAMES - np.repeat([10, 20], 6), 0), ("cam0", "cam1"))
    run("wide", *SPLIT, "--shift", 1, "--shift", "right=3", "-o", "shifted")
    assert_columns("shifted", FRAMES >> np.repeat([1, 3], 6))


@pytest.mark.parametrize(
    ("width", "options", "patterns"),
    [
        (12, ("--bayer", "rggb"), ["rggb", "rggb"]),
        (10, ("--bayer", "rggb"), ["rggb", "grbg"]),
        (10, ("--pixel-format", "BayerBG12"), ["bggr", "gbrg"]),
        (10, ("--bayer", "gbrg", "--bayer", "right=gbrg"), ["gbrg", "gbrg"]),
    ],
)
def test_a_mosaic_s_pattern_stays_true(width, options, patterns):
    write_bytes("a.raw", ramp(width).tobytes())
    cameras = probe("a.raw", "--size", f"{width}x4", *options, *SPLIT)["cameras"]
    assert [camera["bayer"] for camera in cameras] == patterns


def test_packed_frames_are_unpacked_first(backend):
    write_bytes("a.raw", noise(2 * 4 * 15, np.uint8).tobytes())
    job = ("a.raw", "--size", "12x4", "--pixel-format", "raw10p", "-p", "gain 2")
    run(*job, *SPLIT, "-o", "out", backend=backend)
    assert_columns("out", np.frombuffer(run(*job, "-o", "-").stdout, np.uint16).reshape(2, 4, 12))


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (("wide", "--split", "a,b,c,d,e"), ["12x4", "cam0", "5"]),
        (("wide", "--split", "a"), ["two or more"]),
        (("wide", "--split", "a,,b"), ["''"]),
        (("wide", "--split", "a,../b"), ["../b"]),
        (("wide", "--split", "a,a"), ["'a'"]),
        (("wide", *SPLIT, "--split", "a,b"), ["already"]),
        (("wide", "--split", "cam1=a,b"), ["cam1", "cam0"]),
        (("wide", *SPLIT, "--bits", "lift=8"), ["lift"]),
        (("wide", *SPLIT, "--shift", 2, "--shift", "left=1"), ["left=1"]),
        (("a=wide", "b=wide", *SPLIT), ["--split a=left,right"]),
        (("a=wide", "b=wide", "--split", "a=b,c"), ["'b'"]),
    ],
)
def test_refusals(arguments, mentions):
    write_frames()
    refused(*arguments, "-o", "out", mentions=mentions)


def test_a_later_frame_of_another_width_fails_alone():
    write_frames(frames=[FRAMES[0], FRAMES[1, :, :11], FRAMES[2]])
    result = run("wide", *SPLIT, "-o", "out", status=1)
    result.assert_mentions("11x4", "1.tif")
    result.assert_counts(frames_written=4, frames_failed=2)


def test_shards_and_resume_give_the_same_and_notice_a_change():
    write_frames()
    job = ("wide", "-p", "average 3", "--resume")
    run(*job, *SPLIT, "-o", "whole")
    for shard in ("1/2", "0/2"):
        run(*job, *SPLIT, "--shard", shard, "-o", "shards")
    run(*job, *SPLIT, "--frames", 3, "-o", "resumed")
    run(*job, *SPLIT, "-o", "resumed").assert_counts(sets_resumed=3)
    assert contents("whole") == contents("shards") == contents("resumed")
    refused(*job, "--split", "right,left", "-o", "resumed", mentions=["--split"])
    refused(*job, "--split", "right,left", "--shard", "0/2", "-o", "shards", mentions=["--split"])


@pytest.mark.parametrize("pipeline", ["gain 1", "crop 1,0,2,4 | flip h", "integrate mean"])
def test_a_map_stays_where_it_is(pipeline):
    rasterio = pytest.importorskip("rasterio")
    place = rasterio.Affine(10, 0, 5000, 0, -20, 7000)
    with rasterio.open("a.tif", "w", "GTiff", 6, 4, 1, "EPSG:32633", place, "float32") as file:
        file.write(np.tile(5005 + 10 * np.arange(6), (1, 4, 1)))
    run("a.tif", *SPLIT, "-p", pipeline, "-o", "{cam}.tif")
    for name in ("left.tif", "right.tif"):
        with rasterio.open(name) as file:
            assert list(file.read(1)[0]) == [file.xy(0, x)[0] for x in range(file.width)]


def test_the_sky_stays_where_it_is():
    fits = pytest.importorskip("astropy.io.fits")
    sky = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 8.0, "CRPIX2": 2.0}
    fits.writeto("a.fits", FRAMES[0], fits.Header(sky))
    run("a.fits", *SPLIT, "-o", "{cam}.fits")
    assert [fits.getval(name, "CRPIX1") for name in ("left.fits", "right.fits")] == [8, 2]


def test_live_cameras_are_held_recorded_and_accounted_for():
    rig = ("synthetic:2", "--size", "32x8", "--fps", 40, "--fps", "cam1=9", "--split", "cam1=left,right")
    live = run(*rig, "--hold", "left", "--frames", 40, "--record", "rec", "-o", "live", status=None)
    left, right = (accounts(live.report)[name] | {"name": ""} for name in ("left", "right"))
    assert left == right
    assert left["repeats"] > 0
    run("rec", "-o", "replay").assert_counts(cameras=["cam0", "left", "right"])
    assert contents("live").items() <= contents("replay").items()
    wholes = run("synthetic:2", "--size", "32x8", "--frames", 4, "-o", "-").stdout
    images = read_folder("live")
    for name in images:
        if name.startswith("left"):
            assert np.hstack([images[name], images[name.replace("left", "right")]]).tobytes() in wholes


def test_dropped_sets_are_dropped_for_both_parts():
    rig = ("synthetic:1", "--size", "1024x512", "--fps", 2000, "--frames", 80, *SPLIT)
    left, right = accounts(run(*rig, "-p", "median 5 | blur 20").report).values()
    assert left | {"name": "right"} == right
    assert left["written"] > 0 < left["dropped_by_rigpipe"]
