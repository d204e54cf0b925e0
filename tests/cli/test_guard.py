"""Whatever a run reads or writes, and however it is spelt, no output takes its place."""

import fcntl
import json
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from command import finish, refused, rigpipe, run, start
from images import files_under, ramp, write_image
from resumable import traced, wait_until
from rigs import write_shots

LIVE = ("synthetic:2", "--size", "8x8", "--fps", 20)


@pytest.mark.parametrize("text", ['{"K": [1]}', "notes", '{"backend": "cpu"}'])
def test_a_report_replaces_only_a_report(text):
    write_shots()
    Path("r.json").write_text(text)
    refused("in", "--report", "r.json", "--overwrite", mentions=["r.json", "not a report"])
    Path("r.json").write_text("")
    for sets in (1, 2):
        rigpipe("run", "in", "--frames", sets, "--report", "r.json")
        assert json.loads(Path("r.json").read_text())["sets"] == sets


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "rec"),
        ("-o", "rec/{cam}/{frame}.tif"),
        ("-o", "alias/cam1/00000007.tif", "-p", "integrate mean | combine mean"),
        ("-p", "save links"),
        ("-p", "stats rec/recording.jsonl"),
        ("--report", "alias/../rec/recording.jsonl"),
        ("--report", "rec"),
    ],
)
def test_no_output_goes_into_the_recording_that_is_made(options):
    Path("rec/cam1").mkdir(parents=True)
    Path("alias").symlink_to("rec")
    Path("links").mkdir()
    Path("links/cam0").symlink_to("../rec/cam1")
    refused(*LIVE, "--frames", 3, "--record", "rec", *options, "--overwrite", mentions=["recording"])


def test_nothing_replaces_a_part_of_a_recording_that_is_read():
    run(*LIVE, "--frames", 3, "--record", "rec", "-p", "stats rec/live.csv", "-o", "rec/live")
    last = sorted(Path("rec/cam0").glob("*.tif"))[-1]
    for options, victim in (
        (("rec", "-p", "stats rec/recording.jsonl"), "recording.jsonl"),
        (("rec", "--frames", 1, "-p", "combine mean", "-o", last), last),
        ((*LIVE, "--frames", 1, "--record", "rec", "-p", f"dark {last}"), last),
    ):
        refused(*options, "--overwrite", mentions=[victim, "is an input"])


def test_live_outputs_are_checked_beyond_their_first_sets():
    write_image("out/cam1/17.png", ramp(8, 8))
    live = (*LIVE, "--frames", 20, "--overwrite")
    refused(*live, "-p", "dark out/cam1/17.png", "-o", "out/{cam}/{set}.png", mentions=["is an input"])
    refused(*live, "-p", "save out/{cam}_1{set}.png", "-o", "out/{cam}_{set}.png", mentions=["share"])


def test_two_cameras_folders_that_are_one_are_refused():
    write_shots()
    Path("out/left").mkdir(parents=True)
    Path("out/right").symlink_to("left")
    refused("in", "-o", "out", "--overwrite", mentions=["two images", "out/left/"])


@pytest.mark.parametrize("options", [("-p", "stats out/.rigpipe-state"), ("--report", "out/.rigpipe-state")])
def test_the_state_is_no_place_for_an_output(options):
    write_shots()
    refused("in", "-o", "out", *options, "--overwrite", mentions=[".rigpipe-state"])


@pytest.mark.parametrize(
    ("name", "pattern", "options"),
    [
        ("IMG_.._a.tif", "IMG_{frame}_{cam}.tif", ("-o", "w/out/{frame}/{cam}.tif")),
        ("IMG_._a.tif", "IMG_{frame}_{cam}.tif", ("-p", "save w/out/.{frame}/{cam}.tif")),
        ("IMG_1_...tif", "IMG_{frame}_{cam}.tif", ("-o", "w/out")),
        ("IMG_1_...tif", "IMG_{frame}_{cam}.tif", ("-p", "stats w/out/{cam}/s.csv")),
    ],
)
def test_no_name_leads_outside_the_folder(name, pattern, options):
    write_image(f"in/{name}", ramp())
    refused(f"in/{pattern}", *options, mentions=[".."])


@pytest.mark.parametrize(
    "name", ["top.avi", "top.MOV", "top.bmp", "top.dng", "top.exr", "top.gif", "top.csv"]
)
def test_the_name_of_a_file_never_becomes_a_folder(name):
    write_shots()
    refused("in", "-o", name, mentions=[name])
    refused("in", "-p", f"save {name}", mentions=[name])
    refused(*LIVE, "--frames", 1, "--record", name, mentions=[name])
    run("in", "-o", f"{name}/").assert_counts(frames_written=6)


@contextmanager
def running(*arguments):
    """A run that has claimed its outputs, and is killed at the end."""
    with open("first.log", "wb") as log:
        first = start("run", *arguments, "--backend", "cpu", stderr=log)
    try:
        wait_until(lambda: "back end" in Path("first.log").read_text(), first)
        yield
    finally:
        first.kill()
    finish(first, status=-signal.SIGKILL)


SLOW = ("in", "--fps", 0.01)


@pytest.mark.parametrize(
    ("first", "rivals", "neighbours"),
    [
        (
            (*SLOW, "-o", "out"),
            [
                ("in", "-o", "out/{cam}/{name}.tif"),
                ("in", "-p", "save alias/../alias/{cam}/x{set}.png"),
                ("in", "-o", "out/{frame}/{cam}.png"),
                ("in", "-o", "out", "--shard", "1/2"),
                ("in/left/1.png", "-o", "out/left/3.png"),
                ("left=in/left", "-o", "out/left/{set}.png"),
            ],
            [("third=in/left", "-o", "out"), ("in", "-o", "out2"), ("in", "-p", "stats out/s.csv")],
        ),
        (
            (*LIVE, "--record", "out", "-p", "stats s.csv"),
            [
                (*LIVE, "--frames", 1, "--record", "alias"),
                ("synthetic:1", "--frames", 2, "-o", "out"),
                ("in", "-p", "stats ./s.csv"),
            ],
            [("in", "-p", "stats t.csv")],
        ),
        (
            (*SLOW, "-o", "out", "--shard", "1/2"),
            [
                ("in", "-o", "alias", "--shard", "1/2"),
                ("in", "-o", "out", "--shard", "0/3"),
                ("in", "-o", "out"),
            ],
            [("in", "-o", "out", "--shard", "0/2"), ("in", "-o", "out/other/{cam}{set}.png")],
        ),
        (
            (*SLOW, "-p", "integrate mean | combine mean", "-o", "out/a.png"),
            [("in/left/1.png", "-o", "alias/a.png"), ("in", "-o", "out/{cam}{frame}.png")],
            [("in/left/1.png", "-o", "out/b.png"), ("in/left/1.png", "-o", "out/{name}.png")],
        ),
    ],
    ids=["images", "recording and list", "shard", "one file"],
)
def test_two_runs_never_write_one_folder_at_once(first, rivals, neighbours):
    write_shots(keys=range(1, 7))
    Path("out").mkdir()
    Path("alias").symlink_to("out")
    with running(*first):
        for rival in rivals:
            run(*rival, "--overwrite", status=2).assert_mentions("another run")
        for neighbour in neighbours:
            run(*neighbour)
    run(*rivals[0], "--overwrite")


def test_a_run_on_another_machine_is_known_by_its_lock_on_the_state():
    write_shots()
    run("in", "-o", "out", "--resume")
    with open("out/.rigpipe-state") as state:
        fcntl.flock(state, fcntl.LOCK_EX)
        refused("in", "-o", "out", "--overwrite", mentions=["another run"])
        run("third=in/left", "-o", "out")


def test_calibrate_claims_its_files():
    write_shots(keys=range(1, 4))
    with running(*SLOW, "-p", "stats cal/{cam}-defects.csv"):
        rigpipe("calibrate", "--darks", "in", "-o", "cal", "--overwrite", status=2).assert_mentions(
            "another run"
        )


def test_runs_of_one_file_each_share_a_folder():
    write_shots(["left"], range(8))
    runs = [start("run", f"in/left/{key}.png", "-o", "out", "--backend", "cpu") for key in range(8)]
    for each in runs:
        finish(each)
    assert files_under("out") == [f"cam0/{key}.png" for key in range(8)]


def test_a_file_system_without_locks_works():
    write_shots()
    places = [f"-P{Path.cwd() / path}" for path in ("", "out/left", "out/right", "out/.rigpipe-state")]
    no_locks = ["-e", "trace=flock,fcntl", "-e", "inject=flock,fcntl:error=ENOLCK", *places]
    for resumed in (0, 3):
        traced("in", "-o", "out", "--resume", calls=no_locks).assert_counts(
            sets_resumed=resumed, frames_written=6
        )
        assert "F_OFD_SETLK" in Path("calls").read_text()
