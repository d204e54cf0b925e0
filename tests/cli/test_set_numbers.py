"""{set} in patterns, and the column `set`: a set's number in the whole input."""

import csv
from pathlib import Path

import numpy as np
import pytest

from command import refused, run
from images import files_under, ramp, read_image, write_image
from rigs import write_shots


def columns(path, *names):
    with open(path, newline="", encoding="utf-8") as file:
        return [tuple(row[name] for name in names) for row in csv.DictReader(file)]


def test_every_output_has_the_number_also_past_a_missing_frame():
    frames = write_shots(["a", "b"], [10, 20, 30])
    Path("in/b/20.png").unlink()
    measures = "stats s.csv histogram=h.csv bins=1 | spots p.csv threshold=-1"
    run("in", "-p", f"save each/{{set}}/{{cam}}.png | {measures}", "-o", "out/{cam}-{set}.png")
    assert files_under("out") == ["a-0.png", "a-1.png", "a-2.png", "b-0.png", "b-2.png"]
    assert files_under("each") == ["0/a.png", "0/b.png", "1/a.png", "2/a.png", "2/b.png"]
    np.testing.assert_array_equal(read_image("out/b-2.png"), frames["b/30"])
    for name in ("s.csv", "h.csv", "p.csv"):
        assert Path(name).read_text().splitlines()[0].endswith(",set")
        assert columns(name, "frame", "camera", "set") == [
            ("10", "a", "0"),
            ("10", "b", "0"),
            ("20", "a", "1"),
            ("30", "a", "2"),
            ("30", "b", "2"),
        ]


def test_a_skipped_set_keeps_its_number():
    write_shots(["a", "b"], [10, 20, 30])
    Path("in/b/20.png").unlink()
    run("in", "-p", "combine mean", "-o", "out/{set}.png")
    assert files_under("out") == ["0.png", "2.png"]


@pytest.mark.parametrize(
    "parts",
    [
        [("--shard", "2/3"), ("--shard", "0/3"), ("--shard", "1/3")],
        [("--resume", "--frames", 5), ("--resume",), ("--resume",)],
    ],
    ids=["shards", "resume"],
)
def test_a_run_in_parts_numbers_as_a_whole_one(parts):
    frames = write_shots(["a"], range(100, 112))
    for part in parts:
        run("in", "-p", "stats lists/s.csv", "-o", "out/{set}.png", *part)
    for number in range(12):
        np.testing.assert_array_equal(read_image(f"out/{number}.png"), frames[f"a/{100 + number}"])
    rows = [row for path in sorted(Path("lists").glob("*.csv")) for row in columns(path, "frame", "set")]
    assert rows == [(str(100 + number), str(number)) for number in range(12)]


def test_resume_finds_the_file_that_is_missing():
    write_shots(["a"])
    job = ("in", "-o", "out/{set}.png", "--resume")
    run(*job)
    Path("out/1.png").unlink()
    run(*job).assert_counts(sets_resumed=2)
    assert Path("out/1.png").exists()


def test_a_live_set_has_the_number_of_its_key():
    job = ("synthetic:1", "--size", "8x4", "--fps", 200, "--frames", 5)
    run(*job, "-p", "stats s.csv", "-o", "out/{frame}-{set}.png")
    rows = columns("s.csv", "frame", "set")
    assert rows
    assert all(int(frame) == int(number) for frame, number in rows)
    assert files_under("out") == [f"{frame}-{number}.png" for frame, number in rows]


def test_the_one_set_after_integrate_is_number_0():
    write_shots(["a"])
    run("in", "-p", "integrate mean | stats s.csv", "-o", "out/{set}.png")
    assert files_under("out") == ["0.png"]
    assert columns("s.csv", "set") == [("0",)]


def test_a_name_with_a_line_break_gets_the_column_once():
    write_image('in/two\n"lines/1.png', ramp())
    write_image("in/plain/1.png", ramp())
    run("in", "-p", "stats s.csv")
    assert columns("s.csv", "camera", "set") == [("plain", "0"), ('two\n"lines', "0")]


def test_only_numbered_files_count_as_own_output():
    for key in (1, 2):
        write_image(f"in/shot{key}.png", ramp())
    job = ("in", "-o", "in/{set}.png", "--overwrite")
    run(*job)
    result = run(*job)
    result.assert_mentions("own output")
    result.assert_counts(sets=2)


def test_refusals():
    write_shots()
    refused("in", "-o", "out/{set}.png", mentions=["two images", "{cam}"])
    refused("in", "-o", "out/{set}", mentions=["{set}", "extension"])
    refused("in", "-p", "save {cam}{set}.png | integrate mean", "-o", "{cam}0.png", mentions=["integrated"])
    write_image("out/right2.png", ramp())
    refused("in", "-o", "out/{cam}{set}.png", mentions=["out/right2.png", "--overwrite"])
