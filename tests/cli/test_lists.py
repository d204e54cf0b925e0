"""Where lists go, and what the measuring stages refuse."""

import csv
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from command import finish, in_shell, refused, run, start_run, wait_for_files
from images import files_under, ramp, write_image
from listed import read_list
from rigs import write_shots


def test_names_stay_text_in_a_spreadsheet():
    names = ["=1+1", "+SUM(A1)", "-2", "@x", " =x", 'a,"b"', "a;b", "two\nlines", "café"]
    for name in names:
        write_image(f"in/{name}/1.png", ramp())
    run("in", "-p", "stats s.csv")
    with open("s.csv", newline="", encoding="utf-8") as file:
        cameras = {row["camera"] for row in csv.DictReader(file)}
    assert cameras == {f"'{name}" for name in names[:5]} | set(names[5:])


def test_the_frame_is_spelt_as_in_its_name():
    write_shots(["a"], ["007"])
    lines = run("in/a", "-p", "spots - threshold=22").stdout.decode().splitlines()
    assert lines == ["frame,camera,x,y,area,sum,peak,set", "007,cam0,5,3,1,23,23,0"]


def test_a_list_without_rows_has_its_header():
    write_shots()
    run("in", "-p", "spots lists/s.csv threshold=60000")
    assert Path("lists/s.csv").read_text() == "frame,camera,x,y,area,sum,peak,set\n"


def test_lists_before_and_after_integrate():
    frames = write_shots(["a", "b"])
    run("in", "-p", "stats before.csv | integrate sum | stats after.csv")
    assert len(read_list("before.csv")[1]) == 6
    means = [rows[0, 3] for rows in read_list("after.csv")[1].values()]
    assert means == [sum(frames[f"{camera}/{key}"].mean() for key in (1, 2, 3)) for camera in "ab"]


def test_a_frame_that_changes_size_is_measured(backend):
    for key, width in enumerate([4, 600, 4]):
        write_image(f"in/{key}.png", ramp(width, 100, 1))
    run("in", "-p", "normalize low=1 | spots s.csv threshold=-1e9 | stats t.csv", backend=backend)
    assert [rows[0, 2] for rows in read_list("s.csv")[1].values()] == [400, 60000, 400]
    assert [rows[0, 2] for rows in read_list("t.csv")[1].values()] == [65535] * 3


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (["-p", "stats"], ["stats", "FILE.csv"]),
        (["-p", "stats s.csv bins=8"], ["histogram=FILE.csv"]),
        (["-p", "stats value@left=s.csv"], ["right", "FILE.csv"]),
        (["-p", "stats histogram=h.csv range=5,5"], ["range=5,5"]),
        (["-p", "stats old.csv"], ["old.csv", "--overwrite"]),
        (["-p", "defects old.csv | stats old.csv", "--overwrite"], ["old.csv", "input"]),
        (["-p", "stats s.csv | spots ./s.csv threshold=1"], ["s.csv", "two lists"]),
        (["-p", "stats s.csv | integrate sum | stats s.csv"], ["s.csv", "two lists"]),
        (["-p", "stats s.csv", "--report", "s.csv"], ["s.csv", "report"]),
        (["-p", "stats in/left/1.png", "--overwrite"], ["1.png", "CSV"]),
        (["-p", "stats {frame}.csv"], ["{frame}.csv", "one CSV"]),
        (["-p", "stats {set}.csv"], ["{set}.csv", "one CSV"]),
        (["-p", "stats in", "--overwrite"], ["in", "directory"]),
        (["-p", "stats pipe", "--overwrite"], ["pipe", "file"]),
        (["--report", "pipe"], ["pipe", "file"]),
        (["-p", "stats -", "-o", "-"], ["standard output"]),
        (["-p", "spots s.csv"], ["threshold=T"]),
        (["-p", "spots s.csv threshold=1", "--bayer", "rggb"], ["left", "demosaic | gray"]),
        (["-p", "demosaic | spots s.csv threshold=1", "--bayer", "rggb"], ["RGB", "gray"]),
        (["-p", "normalize low=60 high=40"], ["low=60", "high=40"]),
        (["-p", "normalize low@left=1 shared=1"], ["shared=1", "@CAM"]),
    ],
)
def test_refusals(arguments, mentions):
    write_shots()
    Path("old.csv").write_text("x,y\n1,1\n")
    os.mkfifo("pipe")
    refused("in", *arguments, mentions=mentions)
    assert Path("pipe").is_fifo()


def test_a_full_disk_leaves_no_fragment_of_a_list():
    write_image("in/1.png", np.indices((200, 200)).prod(axis=0).astype(np.uint16) % 2)
    result = run("in", "-p", "spots out/s.csv threshold=0", status=1, wrapper=in_shell("ulimit -f 8"))
    result.assert_mentions("out/s.csv")
    assert files_under("out") == []


@pytest.mark.parametrize("pace", [(), ("--fps", 200)], ids=["files", "live"])
def test_without_an_output_no_image_is_made_for_the_host(backend, pace):
    job = (
        "synthetic:2",
        "--size",
        "64x48",
        "--frames",
        3,
        *pace,
        "--overwrite",
        "-p",
        "spots s.csv threshold=9",
    )
    passes = run(*job, backend=backend).report["passes"]
    run(*job, "-o", "out", "--depth", 8, backend=backend).assert_counts(passes=passes + 1)


def test_ctrl_c_keeps_the_rows_of_live_cameras():
    job = ("synthetic:2", "--size", "32x8", "--fps", 100, "-o", "out", "-p", "stats s.csv")
    process = start_run(*job)
    wait_for_files("out", 6, process)
    process.send_signal(signal.SIGINT)
    assert finish(process).report["frames_written"] == len(read_list("s.csv")[1])


def test_a_full_disk_keeps_the_whole_rows_of_live_cameras():
    job = ("synthetic:2", "--size", "32x8", "--fps", 100, "-p", "stats out/s.csv")
    run(*job, status=1, wrapper=in_shell("ulimit -f 2")).assert_mentions("out/s.csv", "space")
    assert files_under("out") == ["s.csv"]
    text = Path("out/s.csv").read_text()
    assert text.endswith("\n")
    assert len(text) > 1900
    assert len({line.count(",") for line in text.splitlines()}) == 1


@pytest.mark.parametrize("pace", [(), ("--fps", 5)], ids=["files", "live"])
def test_a_list_for_each_camera_needs_few_descriptors(pace):
    job = ("synthetic:200", "--size", "8x8", "--frames", 2, *pace)
    run(*job, "-p", "stats each/{cam}.csv | stats all.csv", wrapper=in_shell("ulimit -n 128"))
    rows = {key: row for name in files_under("each") for key, row in read_list(f"each/{name}")[1].items()}
    assert len(rows) == 400
    np.testing.assert_equal(rows, read_list("all.csv")[1])
