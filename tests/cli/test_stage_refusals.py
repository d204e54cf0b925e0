"""Warps, filters, merges and expressions that cannot run are refused before any output."""

import json

import numpy as np
import pytest

from calibrations import write_homography, write_lens, write_map, write_table, write_text
from command import refused
from images import ramp, write_image
from rigs import write_shots

LENS = {"K": [50, 0, 3, 0, 50, 2, 0, 0, 1], "D": [0.1, 0, 0, 0, 0]}


@pytest.fixture(autouse=True)
def files(surroundings):
    write_shots(keys=(1, 2))
    write_lens("lens.json", (6, 4), "five", turn=(0, 0, 0))
    write_homography("same.txt", np.eye(3))
    write_map("map.npy", (6, 4), (6, 4))


def assert_refused(pipeline, mentions, *options):
    return refused("in", "-p", pipeline, "-o", "out", *options, mentions=mentions)


def test_a_wrong_number_is_not_taken_for_a_slip_of_the_pen():
    assert "did you mean" not in assert_refused("rotate -90", [270]).stderr
    assert_refused("demosaic bilnear", ["did you mean 'bilinear'"])


def test_a_limit_is_given_in_full():
    assert_refused("spots s.csv threshold=1 capacity=16777217", [16777217, 16777216])


@pytest.mark.parametrize(
    ("stage", "changes", "mentions"),
    [
        ("undistort", {"K": [0, 0, 3, 0, 50, 2, 0, 0, 1]}, ["K", "focal"]),
        ("undistort", {"K": [50, 0, 0, 0, 50, 0, 3, 2, 1]}, ["K", "transpose"]),
        ("undistort", {"D": [np.nan, 0, 0, 0, 0]}, ["D"]),
        ("undistort", {"D": [0.1, 0, 0, 0]}, ["model=", "fisheye"]),
        ("undistort", {"D": [0.1] * 12}, ["D", "prism"]),
        ("undistort", {"distortion_model": "fov"}, ["fov"]),
        ("undistort", {"image_width": 640, "image_height": 480}, ["640x480", "6x4"]),
        ("undistort model=fisheye", {"distortion_model": "plumb_bob"}, ["plumb_bob", "model="]),
        ("rectify", {}, ["pose"]),
    ],
)
def test_an_unusable_lens(stage, changes, mentions):
    write_text("bad.json", json.dumps(LENS | changes))
    assert_refused(f"{stage} value=bad.json", ["bad.json", *mentions])


@pytest.mark.parametrize(
    ("stage", "content", "mentions"),
    [
        ("undistort", json.dumps({"front": LENS, "rear": LENS}), ["left", "front", "entry="]),
        ("undistort", "", []),
        ("warp", "1 2 3\n2 4 6\n0 0 1\n", ["singular"]),
        ("warp", "1 0 0\n0 nan 0\n0 0 1\n", []),
        ("warp", "1 0\n0 1\n", ["homography"]),
        ("remap", "1 2\n", []),
        ("defects", "x,y\n1,1\n6,0\n", ["6x4"]),
        ("lut", "0,0\n10,5\n5,9\n", []),
        ("lut", "LUT_3D_SIZE 2\n0 0 0\n", [8]),
    ],
)
def test_an_unusable_file(stage, content, mentions):
    assert_refused(f"{stage} {write_text('bad.txt', content)}", ["bad.txt", *mentions])


@pytest.mark.parametrize("stage", ["undistort", "rectify", "warp", "remap", "defects", "lut", "mask"])
def test_a_file_missing_for_one_camera(stage):
    good = {
        "warp": "same.txt",
        "remap": "map.npy",
        "mask": "in/left/1.png",
        "lut": write_table("curve.csv", [0, 1]),
    }
    good["defects"] = write_text("list.csv", "x,y\n")
    assert_refused(f"{stage} {good.get(stage, 'lens.json')} value@right=absent", ["absent"])


@pytest.mark.parametrize(
    ("pipeline", "place", "mentions"),
    [
        ('expr "v / whte"', "whte", ["white"]),
        ('expr "sqr(v)"', "sqr", ["sqrt"]),
        ('expr "v + {left}"', "{left}", ["white"]),
        ('expr "v; x"', ";", []),
        ('math "{left} - {rihgt}"', "{rihgt}", ["right"]),
        ('math "{left} - zzz"', "zzz", []),
    ],
)
def test_an_unknown_name_is_pointed_at(pipeline, place, mentions):
    lines = assert_refused(pipeline, mentions).stderr.splitlines()
    marked = next(index for index, line in enumerate(lines) if line.strip().startswith("^"))
    assert 0 <= lines[marked].index("^") - lines[marked - 1].index(place) < len(place)


@pytest.mark.parametrize("merge", ["hdr 1,2", "blend", "bands", 'math "{left} + {right}"', "combine sum"])
def test_unequal_sizes(merge):
    assert_refused(f"crop 0,0,5,4 only=right | {merge}", [merge.split()[0], "right", "6x4", "5x4"])


@pytest.mark.parametrize(
    "stage",
    [
        "undistort lens.json",
        "rectify lens.json",
        "warp same.txt",
        "remap map.npy",
        "resize 3x2",
        "colormap hot",
    ],
)
def test_a_mosaic_is_not_mixed(stage):
    assert_refused(stage, [stage.split()[0], "demosaic"], "--bayer", "rggb")


def test_a_mask_of_another_size():
    write_image("mask.png", ramp(7, 4))
    assert_refused("mask mask.png", ["mask.png", "7x4", "6x4"])


def test_too_many_bands():
    refused("synthetic:17", "--size", "4x4", "-p", "bands", mentions=["bands", 16])


@pytest.mark.parametrize(
    ("stage", "mentions"),
    [
        ("blur -1", []),
        ("median 4", [3, 5]),
        ("sharpen 1 sigma=-1", ["sigma"]),
        ("crop 2,0,5,4", ["6x4"]),
        ("crop 0,0,0,4", []),
        ("crop 0.5,0,2,2", []),
        ("flip x", []),
        ("rotate 45", [90]),
        ("bin 0", []),
        ("bin 5", ["6x4"]),
        ("resize 0x4", []),
        ("resize 300000x4", [262144]),
        ("warp same.txt size=100000x100000", []),
        ("warp same.txt side=near", ["other"]),
        ("undistort lens.json zoom=0", ["zoom"]),
        ("undistort lens.json matrix=1,2,3", ["matrix"]),
        ("undistort lens.json matrix=0,2,3,4", ["matrix"]),
        ("colormap virdis", ["viridis"]),
        ("colormap gray range=1,1", ["range"]),
        ("wb auto", []),
        ("hdr 1,2,4", [2, 3]),
        ("hdr 1,0", []),
        ("grid columns=0", ["columns"]),
        ('math "{left}" range=2,2', ["range"]),
        ('expr "v +"', []),
        ('expr "0 < v < 5"', ["&&"]),
        ("average 0", []),
        ("average 2.5", []),
        ("background 1.5", []),
    ],
)
def test_a_bad_option(stage, mentions):
    assert_refused(stage, [stage.split()[0], *mentions])
