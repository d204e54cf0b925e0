"""How frames become sets, also where some are missing or damaged."""

import os

import numpy as np
import pytest
import tifffile

from command import refused, run
from images import files_under, ramp, read_folder, write_bytes, write_image, write_numbered
from rigs import assert_identical, write_shots


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--strict"], 1)])
def test_a_gap_does_not_unpair_later_frames(options, status):
    write_numbered(
        ["in/left/1.png", "in/right/1.png", "in/left/27.png", "in/left/100.png", "in/right/100.png"]
    )
    result = run("in", "-o", "-", *options, status=status)
    assert list(result.stdout) == [0, 1, 2, 0, 3, 4]
    result.assert_counts(sets=3, incomplete_sets=1, frames_read=5, frames_written=5, frames_dropped=0)
    assert any("27" in line and "right" in line for line in result.stderr.splitlines())


def test_match_order_pairs_by_position():
    write_numbered(["in/a/1.png", "in/b/51.png", "in/a/2.png", "in/b/52.png"])
    result = run("in", "--match", "order", "-o", "-")
    assert list(result.stdout) == [0, 1, 2, 3]
    result.assert_counts(sets=2, incomplete_sets=0)


def test_keys_too_long_for_a_double_stay_apart():
    write_numbered([f"in/{1403636579763555584 + step}.png" for step in range(3)])
    assert list(run("in", "-o", "-").stdout) == [0, 1, 2]


def test_frames_counts_sets():
    write_shots()
    run("in", "--frames", 2, "-o", "out").assert_counts(sets=2, frames_read=4)
    assert files_under("out") == ["left/1.png", "left/2.png", "right/1.png", "right/2.png"]


def test_tiff_pages_are_frames_keyed_from_0():
    pages = np.stack([ramp(start=100 * page) for page in range(3)])
    tifffile.imwrite("stack.tif", pages, photometric="minisblack", metadata=None)
    run("stack.tif", "-o", "out/{frame}.png")
    assert_identical(read_folder("out"), {str(page): pages[page] for page in range(3)})


def test_two_frames_with_one_key_are_refused():
    write_numbered(["in/a/1.png", "in/a/01.tif", "in/b/1.png"])
    refused("in", "-o", "out", mentions=["a/1.png", "a/01.tif"])


def test_one_key_in_two_folders_suggests_two_cameras():
    write_numbered(["in/a/1.png", "in/b/1.png"])
    refused("in/*/*.png", mentions=["a/1.png", "b/1.png", "{cam}/{frame}.png"])


def test_a_held_camera_need_share_no_key():
    write_numbered(["in/fast/2.png", "in/fast/3.png", "in/slow/1.png"])
    result = run("in", "--hold", "slow", "-p", "combine sum", "-o", "-", "--depth", 16)
    assert np.frombuffer(result.stdout, "<u2").tolist() == [0, 2, 3]
    assert "no set is complete" not in result.stderr


def test_numbers_of_any_length_and_spelling_sort_by_value():
    keys = ["0", "9", "010", "11", "0" * 30 + "12", str(2**64 - 1), str(2**64), "1" + "0" * 40]
    for count in (4, len(keys)):
        write_numbered([f"in/a{key}.png" for key in keys[:count]])
        assert list(run("in", "-o", "-").stdout) == list(range(count))


@pytest.mark.parametrize("extension", ["png", "tif", "pgm", "jpg"])
def test_damaged_files_fail_alone(extension):
    samples = np.random.default_rng(1).integers(0, 256, (64, 64), np.uint8)
    for name in ("a/1", "a/2", "a/3", "b/1", "b/2", "b/3"):
        write_image(f"in/{name}.{extension}", samples)
    os.truncate(f"in/a/1.{extension}", 0)
    os.truncate(f"in/a/2.{extension}", os.path.getsize(f"in/a/2.{extension}") // 2)
    result = run("in", "-o", "out", "--format", "png", status=1)
    result.assert_mentions(f"a/1.{extension}", f"a/2.{extension}")
    result.assert_counts(frames_failed=2, frames_written=4)
    assert files_under("out") == ["a/3.png", "b/1.png", "b/2.png", "b/3.png"]


def test_a_failed_frame_does_not_reach_a_combine():
    frames = write_shots()
    os.truncate("in/right/2.png", 50)
    run("in", "-p", "combine max", "-o", "out", status=1).assert_counts(frames_failed=1, frames_written=2)
    assert_identical(read_folder("out"), {f"combined/{key}": frames[f"right/{key}"] for key in (1, 3)})


def test_a_camera_without_a_readable_frame_does_not_stop_the_others():
    frames = write_shots(["left"])
    write_bytes("in/right/1.png", b"not a picture")
    run("in", "-p", "gain 1", "-o", "out", status=1).assert_mentions("right/1.png")
    assert_identical(read_folder("out"), frames)
