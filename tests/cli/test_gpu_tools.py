"""The GPU back end under NVIDIA's tools, and its cache of compiled passes."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from calibrations import tilt, write_homography, write_lens
from command import NO_GPU, finish, refused, rigpipe, run, start
from images import files_under, noise, write_bytes, write_image
from rigs import CALIBRATE, DEVELOP, MOSAICS, PICTURES, Rig, cameras_from, mixed_rig, random_camera

pytestmark = pytest.mark.gpu
either_tool = pytest.mark.parametrize(
    ("tool", "clean"), [("memcheck", "SUMMARY: 0 errors"), ("racecheck", "SUMMARY: 0 hazards")]
)

SMALL_JOB = ("synthetic:2", "--size", "64x48", "--frames", 2, "-o", "-")
UNLIKE_JOBS = {
    "wide stencils": "median 5 | demosaic best | blur 6 | rotate 90",
    "joined filters": "demosaic | sharpen 1 | gain 2 | resize 50x40 | median 3",
    "measures and state": "wb auto | average 2 | background 0.5",
    "lists": "stats s.csv histogram=h.csv bins=5000 | normalize low=1 | normalize shared=1 | stats t.csv",
}


def find_tool(name):
    folders = (os.environ["PATH"], f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin")
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(
        f"no {name}; it is in the CUDA Toolkit"
    )


def make_job(name):
    rng = np.random.default_rng(1)
    if name == "develop":
        return mixed_rig(rng, keys=(1, 2, 3)).calibrated(rng), DEVELOP
    if name == "like cameras":
        cameras = [random_camera(rng, f"c{w}", w, 150, "rggb", keys=(1, 2, 3)) for w in (512, 391)]
        return Rig(cameras).calibrated(rng, [np.uint16]), DEVELOP
    if name in UNLIKE_JOBS:
        return Rig(cameras_from(rng, MOSAICS + PICTURES, keys=(1, 2, 3))), UNLIKE_JOBS[name]
    if name == "demosaic into warp":
        cameras = [random_camera(rng, f"c{w}", w, 150, "rggb", keys=(1, 2, 3)) for w in (512, 391)]
        for camera in cameras:
            write_homography(f"{camera.name}.txt", tilt(rng, camera.size, 0.3))
        return Rig(cameras), "demosaic | warp {cam}.txt | gamma srgb"
    cameras = [random_camera(rng, f"c{i}", 141, 70, keys=(1, 2, 3)) for i in range(5)]
    if name == "spots":
        return Rig(cameras), "spots s.csv threshold=2400 | gain 2 | spots t.csv threshold=4800 min_area=3"
    if name == "warp into blend":
        for camera in cameras:
            write_homography(f"{camera.name}.txt", tilt(rng, camera.size, 0.3))
        return Rig(
            cameras
        ), f"undistort {write_lens('lens.json', (141, 70), 'five')} | warp {{cam}}.txt | blend"
    return Rig(cameras).calibrated(rng), f"{CALIBRATE} | combine median"


@pytest.mark.parametrize(
    "job",
    ["develop", "like cameras", "combine", "warp into blend", "demosaic into warp", "spots", *UNLIKE_JOBS],
)
@either_tool
def test_compute_sanitizer_is_clean(tool, clean, job):
    rig, pipeline = make_job(job)
    wrapper = (find_tool("compute-sanitizer"), "--tool", tool, "--log-file", "findings.log")
    rig.process(pipeline, depth="8", backend="cuda", wrapper=wrapper)
    assert rig.result.report["launches"] >= 3 * rig.result.report["passes"]
    findings = Path("findings.log").read_text()
    assert clean in findings, findings


@either_tool
def test_compute_sanitizer_is_clean_on_the_codecs(tool, clean):
    """Each camera's second file has wrong bytes in its data."""
    grey, colour = noise((70, 141), np.uint16) // 256, noise((70, 141, 3), np.uint8) // 2
    write_image("in/png/0.png", grey)
    write_image("in/jpeg/0.jpg", colour)
    write_image("in/deflate/0.tif", grey, compression="zlib", predictor=True)
    Path("in/lzw").mkdir()
    Image.fromarray(colour).save("in/lzw/0.tif", compression="tiff_lzw")
    for path in list(Path("in").glob("*/*")):
        content = path.read_bytes()
        write_bytes(path.with_stem("1"), content[:1500] + b"\xfe" * 20 + content[1520:])
    pipeline = "save png/{cam}-{set}.png | save jpeg/{cam}-{set}.jpg depth=8 | save tiff/{cam}-{set}.tif"
    job = ("in", "-p", pipeline, "--shift", "png=1", "--compression", "fast", "--codecs", "gpu")
    wrapper = (find_tool("compute-sanitizer"), "--tool", tool, "--log-file", "findings.log")
    report = run(*job, backend="cuda", wrapper=wrapper, status=1).report
    assert report["frames_decoded_on_gpu"] >= 4
    assert report["frames_encoded_on_gpu"] >= 9
    findings = Path("findings.log").read_text()
    assert clean in findings, findings


@pytest.mark.parametrize("job", ["develop", "combine"])
def test_the_profiler_counts_one_launch_per_set(job):
    rig, pipeline = make_job(job)
    metric = "launch__grid_size"
    wrapper = (
        find_tool("ncu"),
        "--clock-control",
        "none",
        "--metrics",
        metric,
        "--csv",
        "--log-file",
        "ncu.csv",
    )
    rig.process(pipeline, depth="8", backend="cuda", wrapper=wrapper)
    profile = Path("ncu.csv").read_text()
    assert profile.count(f'"{metric}"') == len(rig.keys), profile


def cached_run(pipeline, cache="cache"):
    return run(*SMALL_JOB, "-p", pipeline, backend="cuda", env={"RIGPIPE_CACHE_DIR": cache}).stdout


def cache_entries():
    """Entries are put in place by renaming, so one that was compiled again has a new inode."""
    return {name: Path("cache", name).stat().st_ino for name in files_under("cache")}


def test_the_cache_is_keyed_on_structure_not_on_values():
    first = cached_run("gain 0.5")
    entries = cache_entries()
    assert entries
    assert cached_run("gain 0.25") != first
    assert cache_entries() == entries
    cached_run("gain 0.5 | gamma srgb")
    assert cache_entries().keys() > entries.keys()


@pytest.mark.parametrize("damage", ["halved", "flipped"])
def test_a_damaged_cache_entry_is_replaced(damage):
    expected = cached_run("gain 0.5")
    damaged = {}
    for name in files_under("cache"):
        content = Path("cache", name).read_bytes()
        half = len(content) // 2
        damaged[name] = content[:half] + (
            bytes(byte ^ 0x55 for byte in content[half:]) if damage == "flipped" else b""
        )
        Path("cache", name).write_bytes(damaged[name])
    assert cached_run("gain 0.5") == expected
    assert any(Path("cache", name).read_bytes() != content for name, content in damaged.items())


def test_parallel_runs_share_a_cache():
    job = (*SMALL_JOB, "-p", "gain 0.5")
    processes = [
        start("run", *job, "--backend", "cuda", env={"RIGPIPE_CACHE_DIR": "cache"}) for _ in range(3)
    ]
    assert [finish(process).stdout for process in processes] == [run(*job).stdout] * 3
    assert len(files_under("cache")) == 1


def test_a_cache_that_cannot_be_written_stops_nothing():
    Path("file").touch()
    assert cached_run("gain 0.5", cache="file/cache") == run(*SMALL_JOB, "-p", "gain 0.5").stdout


def test_devices_lists_the_gpu():
    assert rigpipe("devices").stdout != rigpipe("devices", env=NO_GPU).stdout


def test_a_device_that_is_not_there_is_refused():
    refused(*SMALL_JOB, "--device", 999, backend="cuda", mentions=[999])
