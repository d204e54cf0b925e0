"""`--config`: a run's options in a file."""

import pytest

from calibrations import write_text
from command import refused, rigpipe, run
from images import ramp, read_folder, read_image, write_image
from rigs import assert_identical, write_shots

SETTINGS = """\
inputs: [in]
bayer: rggb
bits: {left: 12, right: 14}  # for each camera
depth: 8
no_fuse: yes
output: out/{cam}_{frame}.tif
pipeline:
  - black 64
  - demosaic
"""
TYPED = (
    "in",
    "--bayer",
    "rggb",
    "--bits",
    "left=12",
    "--bits",
    "right=14",
    "--depth",
    8,
    "-p",
    "black 64 | demosaic",
)


def assert_as_typed(*changes):
    run(*TYPED, *changes, "-o", "typed/{cam}_{frame}.tif")
    assert_identical(read_folder("out"), read_folder("typed"))


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_file_does_what_its_options_would(encoding, line_end):
    write_shots()
    with open("job.yaml", "w", encoding=encoding, newline=line_end) as file:
        file.write(SETTINGS)
    run("--config", "job.yaml").assert_counts(frames_written=6, passes=2)
    assert_as_typed()


@pytest.mark.parametrize("first", [True, False], ids=["before", "after"])
def test_the_command_line_wins_wherever_it_stands(first):
    write_shots()
    config, change = ("--config", write_text("job.yaml", SETTINGS)), ("--bayer", "gbrg", "--bits", "right=13")
    run(*(change + config if first else config + change))
    assert_as_typed(*change)


def test_a_typed_value_for_all_cameras_beats_the_files_value_for_one():
    write_shots()
    run("--config", write_text("job.yaml", SETTINGS), "--bits", 13)
    assert_as_typed("--bits", "left=13", "--bits", "right=13")


def test_typed_inputs_and_pipeline_replace_the_files():
    frames = write_shots()
    config = write_text("job.yaml", "inputs: [absent]\npipeline: gain 2\noutput: out\n")
    run("--config", config, "in", "-p", "gain 1")
    assert_identical(read_folder("out"), frames)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("bayr: rggb", ["bayr"]),
        ("bits: many", ["many"]),
        ("overwrite: perhaps", ["perhaps"]),
        ("bits: [12", []),
    ],
)
def test_a_bad_file_is_refused(text, mentions):
    write_shots()
    refused("in", "-o", "out", "--config", write_text("job.yaml", text), mentions=["job.yaml", *mentions])


def test_a_missing_file_is_refused():
    refused("--config", "absent.yaml", mentions=["absent.yaml"])


@pytest.mark.parametrize(("typed", "level"), [((), 10), (("--darks", "a=new"), 20)])
def test_a_typed_list_takes_the_place_of_the_files(typed, level):
    for folder, start in (("old", 10), ("new", 20)):
        write_image(f"{folder}/1.png", ramp(start=start))
    write_text("job.yaml", "darks: [a=old]")
    rigpipe("calibrate", *typed, "--config", "job.yaml", "-o", "cal")
    assert read_image("cal/a-dark.tif")[0, 0] == level
