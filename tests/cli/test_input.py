"""How inputs become cameras, and frames become sets."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile

from command import probe, refused, run
from images import files_under, ramp, read_folder, write_bytes, write_image
from rigs import assert_identical, write_shots


def write_numbered(names):
    """1x1 frames that hold their position in `names`."""
    for index, name in enumerate(names):
        write_image(name, np.uint8([[index]]))


@pytest.mark.parametrize(
    ("inputs", "files", "cameras"),
    [
        (["in"], ["in/cam2/2.png", "in/cam10/2.png", "in/cam2/10.png", "in/cam10/10.png"], ["cam2", "cam10"]),
        (["in"], ["in/mav0/cam0/data/1.png", "in/mav0/cam1/data/1.png"], ["cam0", "cam1"]),
        (["in"], ["in/left01.png", "in/right01.png", "in/left02.png", "in/right02.png"], ["left", "right"]),
        (["in"], [f"in/cam{c}_000{k}.png" for k in (1, 2) for c in (0, 1)], ["cam0", "cam1"]),
        (["in"], ["in/shot9.png", "in/shot010.PNG", "in/shot11.tif"], ["cam0"]),
        (["in"], ["in/a/view.png", "in/b/other.png"], ["a", "b"]),
        (
            ["in/IMG_{frame}_{cam}.tif"],
            [f"in/IMG_000{k}_{c}.tif" for k in (1, 2) for c in (1, 2)],
            ["1", "2"],
        ),
        (
            ["in/{cam}/*_{frame}.png"],
            ["in/a/x_1.png", "in/b/y_1.png", "in/a/z_2.png", "in/b/w_2.png"],
            ["a", "b"],
        ),
        (
            ["z=in/b", "y=in/a/{frame}.png"],
            ["in/b/1.png", "in/a/1.png", "in/b/2.png", "in/a/2.png"],
            ["z", "y"],
        ),
        (["in/north.png", "in/south.png"], ["in/north.png", "in/south.png"], ["north", "south"]),
        (["in/lone.png"], ["in/lone.png"], ["cam0"]),
    ],
)
def test_each_form_of_input(inputs, files, cameras):
    """`files` are listed set by set, in camera order, as the stream must give them."""
    write_numbered(files)
    result = run(*inputs, "-o", "-")
    assert list(result.stdout) == list(range(len(files)))
    result.assert_counts(cameras=cameras, sets=len(files) // len(cameras), incomplete_sets=0)
    result.assert_mentions(*cameras, "cpu")


def test_an_ambiguous_folder_is_refused_with_the_patterns_that_fit():
    write_numbered([f"in/IMG_000{key}_{camera}.tif" for key in (1, 2) for camera in (1, 2)])
    refused("in", "-o", "out", mentions=["IMG_{frame}_{cam}.tif"])


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--strict"], 1)])
def test_a_gap_does_not_unpair_later_frames(options, status):
    write_numbered(
        ["in/left/1.png", "in/right/1.png", "in/left/27.png", "in/left/100.png", "in/right/100.png"]
    )
    result = run("in", "-o", "-", *options, status=status)
    assert list(result.stdout) == [0, 1, 2, 3, 4]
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


def test_clutter_is_passed_over():
    write_numbered(["in/1.PNG", "in/@eaDir/1.PNG/SYNOPHOTO_THUMB_S.jpg", "in/.thumbnails/2.png"])
    for name in ("._1.PNG", "Thumbs.db", "notes.txt"):
        write_bytes(f"in/{name}", b"\0\5\26\7")
    run("in", "-o", "out").assert_counts(cameras=["cam0"], frames_read=1, frames_failed=0)


def test_awkward_names_are_kept():
    cameras = ['café, [2] "100%s"', "{frame}\\"]
    write_numbered([f"in/{camera}/a b{{cam}} 1.png" for camera in cameras])
    run("in", "-o", "out").assert_counts(cameras=cameras)
    assert files_under("out") == files_under("in")
    assert [camera["name"] for camera in probe("in")["cameras"]] == cameras


def test_an_awkward_name_is_kept_for_fits_too():
    write_image("a.png", ramp())
    for camera in ("café, [2]", "!b"):
        run("a.png", "-o", f"in/{camera}/a b.fits")
    run("in", "-o", "out").assert_counts(cameras=["!b", "café, [2]"])
    assert files_under("out") == ["!b/a b.fits", "café, [2]/a b.fits"]
    assert run("out", "-o", "-").stdout == 2 * ramp().tobytes()


def test_a_name_that_is_not_utf8_leaves_the_report_valid():
    write_numbered([os.fsdecode(b"in/caf\xe9/1.png"), "in/plain/1.png"])
    assert len(run("in", "-o", "out").report["cameras"]) == 2
    assert files_under("out") == files_under("in")


def test_two_frames_with_one_key_are_refused():
    write_numbered(["in/a/1.png", "in/a/01.tif", "in/b/1.png"])
    refused("in", "-o", "out", mentions=["a/1.png", "a/01.tif"])


def test_one_key_in_two_folders_suggests_two_cameras():
    write_numbered(["in/a/1.png", "in/b/1.png"])
    refused("in/*/*.png", mentions=["a/1.png", "b/1.png", "{cam}/{frame}.png"])


def test_a_held_camera_need_share_no_key():
    write_numbered(["in/fast/2.png", "in/fast/3.png", "in/slow/1.png"])
    result = run("in", "--hold", "slow", "-p", "combine sum", "-o", "-", "--depth", 16)
    assert np.frombuffer(result.stdout, "<u2").tolist() == [2, 3]
    assert "no set is complete" not in result.stderr


@pytest.mark.parametrize("option", [("--size", "1x1"), ("--pixel-format", "RG12"), ("--stride", 2)])
def test_a_layout_that_no_camera_uses_gets_a_warning(option):
    write_numbered(["a.png"])
    write_bytes("b.raw", b"\1\0")
    run("a.png", *option).assert_mentions(f"warning: {option[0]} changes nothing")
    assert "warning" not in run("a.png", "b.raw", "--size", "b=1x1", *option).stderr


def test_a_webcams_format_is_not_called_unknown_for_a_file():
    write_bytes("dump.raw", bytes(8))
    refused("dump.raw", "--size", "2x2", "--pixel-format", "yuyv", mentions=["dump.raw", "live cameras"])


def test_two_cameras_with_one_name_are_refused():
    write_shots()
    refused("twin=in/left", "twin=in/right", "-o", "out", mentions=["twin"])


def test_a_link_loop_is_followed_once():
    write_shots(("cam0", "cam1"))
    Path("in/cam0/up").symlink_to("..")
    run("in").assert_counts(cameras=["cam0", "cam1"], frames_read=6)


def test_output_inside_the_input_never_becomes_a_camera():
    write_shots()
    for _ in range(2):
        result = run("in", "-o", "in/out", "-p", "save in/kept/{cam}/{frame}.tif", "--overwrite")
        result.assert_counts(cameras=["left", "right"], frames_read=6)


@pytest.mark.parametrize("output", ["out", "./out/", "left/../out", "link", "left/{name}_{cam}.png"])
def test_the_current_folder_can_be_run_twice(output):
    write_numbered(["left/1.png", "right/1.png"])
    Path("out").mkdir()
    Path("link").symlink_to("out")
    run(".", "-o", output)
    once = files_under(".")
    refused(".", "-o", output, mentions=["--overwrite"])
    run(".", "-o", output, "--overwrite").assert_counts(cameras=["left", "right"], frames_read=2)
    assert files_under(".") == once


def test_numbers_of_any_length_and_spelling_sort_by_value():
    keys = ["0", "9", "010", "11", "0" * 30 + "12", str(2**64 - 1), str(2**64), "1" + "0" * 40]
    for count in (4, len(keys)):
        write_numbered([f"in/a{key}.png" for key in keys[:count]])
        assert list(run("in", "-o", "-").stdout) == list(range(count))


def test_many_stars_do_not_multiply_the_search():
    """Trying every way to share out the first name would take years."""
    write_numbered([f"in/{'a' * 200}.png", f"in/{'a' * 200}b7.png"])
    assert run(f"in/{'*a' * 30}*{{cam}}*b{{frame}}.png", "-o", "-").stdout == b"\1"


def test_patterns_take_what_a_regular_expression_takes():
    rng = random.Random(1)
    meanings = {"*": ".*", "{cam}": "(?P=cam)", "a": "a", "_": "_"}
    names = {"".join(rng.choices("ab_", k=rng.randint(1, 7))) + f"-{key}.png" for key in range(150)}
    write_numbered(names)
    for _ in range(40):
        parts = rng.choices(list(meanings), k=rng.randint(1, 4))
        parts.insert(rng.randint(0, len(parts)), "{cam}")
        regex = "".join(map(meanings.get, parts)).replace("(?P=cam)", "(?P<cam>.+?)", 1) + r"-\d+\.png"
        cameras = [match["cam"] for name in names if (match := re.fullmatch(regex, name))]
        pattern = "".join(parts) + "-{frame}.png"
        if cameras:
            found = {camera["name"]: camera["frames"] for camera in probe(pattern)["cameras"]}
            assert found == {name: cameras.count(name) for name in cameras}, pattern
        else:
            refused(pattern, mentions=[pattern])


@pytest.mark.parametrize("name", ["nowhere", "empty", "empty/{cam}_{frame}.png"])
def test_an_input_without_frames_is_refused(name):
    Path("empty").mkdir()
    refused(name, "-o", "out", mentions=[name])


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


def test_a_synthetic_rig_repeats_itself_and_its_frames_differ():
    job = ("synthetic:3", "--size", "32x8", "--bits", 12, "--frames", 2, "-o", "-")
    stream = run(*job).stdout
    frames = np.frombuffer(stream, "<u2").reshape(6, 8, 32)
    assert len({frame.tobytes() for frame in frames}) == 6
    assert frames.max() <= 4095
    assert run(*job, "--threads", 1).stdout == stream
