"""Each limit of docs/limits.md admits what is at it, and refuses more by name, before taking the memory."""

import json
import os

import numpy as np
import pytest

from calibrations import write_homography, write_lens, write_text
from command import printing_peak_kib, rigpipe, run
from images import files_under, ramp, write_bytes, write_image

MIB = 2**20
SIDE, AREA = "262144", "2^30"


@pytest.fixture(autouse=True)
def frame(surroundings):
    write_image("a.png", ramp())


def assert_beyond(*arguments, mentions, mib=48):
    """The run may take `mib` more than one that is refused at once."""

    def attempt(*job):
        return rigpipe("run", *job, "--backend", "cpu", "-o", "out", status=2, **printing_peak_kib())

    result = attempt(*arguments)
    result.assert_mentions(*mentions)
    assert int(result.stdout) < int(attempt("absent").stdout) + mib * 1024
    assert files_under("out") == []


def write_sparse(path, start, size):
    write_bytes(path, start)
    os.truncate(path, len(start) + size)
    return path


def pipeline_file(pipeline):
    """One argument of a command can hold only 128 KiB."""
    return "--config", write_text("job.json", json.dumps({"pipeline": pipeline}))


@pytest.mark.parametrize(
    ("width", "height", "limit"), [(262145, 2, SIDE), (2, 262145, SIDE), (32769, 32768, AREA)]
)
@pytest.mark.parametrize("use", ["frame", "dark", "flat", "mask", "remap", "headerless", "synthetic"])
def test_an_image_beyond_the_limits(use, width, height, limit):
    """The files are as long as their headers say."""
    pixels, size = width * height, f"{width}x{height}"
    if use == "synthetic":
        job = ("synthetic:1", "--size", size)
    elif use == "headerless":
        job = (write_sparse("big.raw", b"", pixels), "--size", size, "--pixel-format", "u8")
    elif use == "remap":
        np.lib.format.open_memmap("big.npy", "w+", np.uint8, (height, width, 2))
        job, limit = ("a.png", "-p", "remap big.npy"), SIDE if limit == SIDE else 2 * 2**30
    else:
        write_sparse("big.pgm", b"P5 %d %d 255\n" % (width, height), pixels)
        job = ("big.pgm",) if use == "frame" else ("a.png", "-p", f"{use} big.pgm")
    assert_beyond(*job, mentions=[limit])


@pytest.mark.parametrize(
    ("pipeline", "limit"),
    [
        ("resize 262145x1", SIDE),
        ("resize 32769x32768", AREA),
        ("warp same.txt size=32769x32768", AREA),
        ("warp sized.json", AREA),
        ("undistort lens.json size=32769x32768", AREA),
        ("resize 131073x1 | grid columns=2", SIDE),
        ("resize 1x131073 | grid columns=1", SIDE),
        ("resize 32768x16385 | grid columns=1", AREA),
        ("resize 32769x32768 | crop 0,0,2,2", AREA),
    ],
)
def test_a_stage_whose_result_is_beyond_the_limits(pipeline, limit):
    write_homography("same.txt", np.eye(3))
    write_text("sized.json", json.dumps({"H": np.eye(3).tolist(), "width": 32769, "height": 32768}))
    write_lens("lens.json", (6, 4), "five")
    assert_beyond("l=a.png", "r=a.png", "-p", pipeline, mentions=[limit])


@pytest.mark.parametrize(
    ("source", "name"),
    [("in", "in/c{}/1.png"), ("in", "in/cam{}_0001.png"), ("in/{cam}-x.png", "in/{}-x.png")],
    ids=["folders", "flat", "pattern"],
)
def test_1024_cameras_and_no_more(source, name):
    def link(index):
        os.makedirs(os.path.dirname(name.format(index)), exist_ok=True)
        os.link("a.png", name.format(index))

    for index in range(1024):
        link(index)
    run(source).assert_counts(sets=1, frames_read=1024)
    link(1024)
    assert_beyond(source, mentions=[1024])


def test_1025_cameras_in_other_places():
    assert_beyond("synthetic:1025", mentions=[1024])
    assert_beyond(*(f"c{index}=a.png" for index in range(1025)), mentions=[1024])
    lenses = {f"c{index}": {"K": [9, 0, 3, 0, 9, 2, 0, 0, 1], "D": []} for index in range(1025)}
    write_text("rig.json", json.dumps(lenses))
    assert_beyond("c0=a.png", "-p", "undistort rig.json", mentions=["rig.json", 1024])


def test_a_pipeline_may_have_1_mib():
    assert (
        run("a.png", *pipeline_file("gain 2 #".ljust(MIB, "x")), "-o", "-").stdout == (2 * ramp()).tobytes()
    )
    assert_beyond("a.png", *pipeline_file("gain 2 #".ljust(MIB + 1, "x")), mentions=["1 MiB"])


@pytest.mark.parametrize(
    ("most", "beyond", "limit"),
    [
        ("(" * 128 + "v" + ")" * 128, "(" * 129 + "v" + ")" * 129, 128),
        ("-" * 128 + "v", "-" * 60000 + "v", 128),
        ("abs(" * 128 + "v" + ")" * 128, "abs(" * 10000, 128),
        ("v".ljust(65536), "v".ljust(65537), "64.0 KiB"),
    ],
    ids=["brackets", "signs", "calls", "bytes"],
)
def test_an_expression_at_and_beyond_its_limits(most, beyond, limit):
    assert run("a.png", "-p", f'expr "{most}"', "-o", "-", "--depth", 16).stdout == ramp().tobytes()
    assert_beyond("a.png", "-p", f'expr "{beyond}"', mentions=[limit])


@pytest.mark.parametrize("use", ["--config", "undistort", "rectify", "warp", "defects", "lut"])
def test_a_text_file_over_64_mib(use):
    write_sparse("big.txt", b"#", 64 * MIB)
    job = (use, "big.txt") if use == "--config" else ("-p", f"{use} big.txt")
    assert_beyond("a.png", *job, mentions=["big.txt", "64 MiB"])


def test_a_text_file_of_64_mib():
    write_bytes("big.txt", b"0,65535\n65535,0\n#".ljust(64 * MIB, b"x"))
    assert run("a.png", "-p", "lut big.txt", "-o", "-").stdout == (65535 - ramp()).tobytes()


@pytest.mark.parametrize("use", ["undistort", "warp"])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("{a: ", "}")])
def test_yaml_may_have_64_levels(use, opening, closing):
    def nest(levels):
        content = "K: [8, 0, 3, 0, 8, 2, 0, 0, 1]\nD: []\nH: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n"
        return f"{use} " + write_text("deep.yaml", f"{content}x: {opening * levels}1{closing * levels}\n")

    assert run("a.png", "-p", nest(63), "-o", "-").stdout == ramp().tobytes()
    for levels in (64, 40_000):
        assert_beyond("a.png", "-p", nest(levels), mentions=["deep.yaml", "64 levels"])


@pytest.mark.parametrize(
    ("text", "limit"),
    [("LUT_3D_SIZE 257\n", 256), ("LUT_1D_SIZE 1048577\n", 2**20), ("0\n" * (2**20 + 1), 2**20)],
    ids=["cube", "shaper", "curve"],
)
def test_a_table_beyond_its_limit(text, limit):
    assert_beyond("a.png", "-p", f"lut {write_text('big.txt', text)}", mentions=["big.txt", limit], mib=128)


def test_80_large_cameras_are_weighed_before_any_is_allocated():
    job = ("synthetic:80", "--size", "4096x3000", "-p", "gain 0.5", "--memory", 3000)
    assert_beyond(*job, mentions=["3751 MiB", "--memory"])
