"""How inputs become cameras."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, run
from images import files_under, ramp, write_bytes, write_image, write_numbered
from rigs import write_shots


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


@pytest.mark.parametrize("option", [("--size", "1x1"), ("--pixel-format", "RG12"), ("--stride", 2)])
def test_a_layout_that_no_camera_uses_gets_a_warning(option):
    write_numbered(["a.png"])
    write_bytes("b.raw", b"\1\0")
    run("a.png", *option).assert_mentions(f"warning: {option[0]} changes nothing")
    assert "warning" not in run("a.png", "b.raw", "--size", "b=1x1", *option).stderr


def test_a_webcams_format_is_not_called_unknown_for_a_file():
    write_bytes("dump.raw", bytes(8))
    refused("dump.raw", "--size", "2x2", "--pixel-format", "mjpg", mentions=["dump.raw", "live cameras"])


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


def test_a_synthetic_rig_repeats_itself_and_its_frames_differ():
    job = ("synthetic:3", "--size", "32x8", "--bits", 12, "--frames", 2, "-o", "-")
    stream = run(*job).stdout
    frames = np.frombuffer(stream, "<u2").reshape(6, 8, 32)
    assert len({frame.tobytes() for frame in frames}) == 6
    assert frames.max() <= 4095
    assert run(*job, "--threads", 1).stdout == stream
