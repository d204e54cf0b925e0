"""--shard: jobs that know nothing of each other write what one would have."""

import json
from pathlib import Path

import pytest

from command import finish, refused, rigpipe, run, start
from resumable import contents, job, write_frame, write_recording


def join_lists(files, pattern):
    """Puts the shards' lists together, as the manual does."""
    parts = [files.pop(path.name).splitlines(keepends=True) for path in sorted(Path("out").glob(pattern))]
    return files | {"stats.csv": b"".join([parts[0][0], *(row for part in parts for row in part[1:])])}


@pytest.mark.parametrize("stages", ["gain 30", "average 4", "combine mean | average 3", "background 0.5"])
def test_shards_side_by_side_write_what_one_run_would(stages, backend):
    write_recording(23, absent=(5, 6, 10), damaged=(4, 16))
    pipeline = f"{stages} | stats {{out}}/stats.csv"
    whole = run(*job(pipeline, "unbroken"), status=1, backend=backend).report
    common = ("run", *job(pipeline), "--backend", backend, "--report", "report-{shard}.json")
    shards = [start(*common, "--shard", f"{index}/4") for index in range(4)]
    assert [finish(shard, status=None).status for shard in shards] == [1, 0, 1, 0]
    assert join_lists(contents("out"), "stats.shard-?-of-4.csv") == contents("unbroken")
    reports = [json.loads(Path(f"report-{index}.json").read_text()) for index in range(4)]
    assert [(report["shard"], report["sets"]) for report in reports] == [
        ("0/4", 5),
        ("1/4", 6),
        ("2/4", 6),
        ("3/4", 6),
    ]
    for count in ("frames_read", "frames_written", "frames_failed", "incomplete_sets", "samples_clipped"):
        assert sum(report[count] for report in reports) == whole[count]


def test_each_shard_resumes_by_itself():
    write_recording(12)
    pipeline = "average 3 | stats {out}/s{shard}.csv"
    run(*job("average 3 | stats {out}/stats.csv", "unbroken"))
    for index in range(2):
        run(*job(pipeline), "--shard", f"{index}/2", "--resume")
    Path("out/left/006.png").unlink()
    run(*job(pipeline), "--shard", "0/2", "--resume").assert_counts(sets=6, sets_resumed=6)
    run(*job(pipeline), "--shard", "1/2", "--resume").assert_counts(sets=6, sets_resumed=5)
    assert join_lists(contents("out"), "s?.csv") == contents("unbroken")
    refused(*job(pipeline), "--shard", "1/2", mentions=["out/left/006.png"])


@pytest.mark.parametrize("options", [("--resume",), ("--overwrite",)])
@pytest.mark.parametrize(("early", "late", "key"), [(0, 1, 20), (1, 0, 20), (0, 1, 0)])
def test_shards_notice_that_their_input_grew(options, early, late, key):
    write_recording(9)
    for path in Path("in").glob("*/000.png"):
        path.unlink()
    run(*job(), *options, "--shard", f"{early}/2")
    for added in key, 21:
        write_frame("left", added)
    result = run(*job(), *options, "--shard", f"{late}/2", status=1)
    result.assert_mentions(f"shard {early}/2", 8, 10, "--resume")
    for index in (early, late):
        run(*job(), "--resume", "--shard", f"{index}/2")
    run(*job(out="unbroken"))
    assert join_lists(contents("out"), "stats.shard-?-of-2.csv") == contents("unbroken")


def test_finished_shards_follow_a_grown_input_in_their_order():
    for sets in (6, 12):
        for key in range(sets - 6, sets):
            write_frame("left", key)
        results = [run(*job(), "--resume", "--shard", f"{index}/3") for index in range(3)]
    results[0].assert_mentions("shard 1/3", "--resume")
    assert "has changed" not in results[2].stderr
    run(*job(out="unbroken"))
    assert join_lists(contents("out"), "stats.shard-?-of-3.csv") == contents("unbroken")


def test_more_shards_than_sets():
    write_recording(2)
    assert [run(*job(), "--shard", f"{index}/12").report["sets"] for index in (0, 5, 11)] == [0, 1, 1]
    assert Path("out/stats.shard-00-of-12.csv").read_text().count("\n") == 1


def test_a_shared_report_is_pointed_out():
    write_recording(2)
    common = ("run", *job(), "--backend", "cpu", "--report", "report.json", "--shard")
    assert "{shard}" not in rigpipe(*common, "0/2").stderr
    rigpipe(*common, "1/2").assert_mentions("report.json", "{shard}")


def test_what_cannot_be_divided_is_refused():
    write_recording(2)
    refused(*job("integrate mean"), "--shard", "0/2", mentions=["integrate", "--shard"])
    refused("synthetic:1", "--fps", 30, "--shard", "0/2", mentions=["--shard", "live"])
    refused("in", "-o", "out/{cam}.png", "--shard", "0/2", mentions=["two images"])
    for value in ("2/2", "-1/2", "1", "0/0", "/2", "a/b", "0/2x"):
        refused(*job(), f"--shard={value}", mentions=["--shard", "I/N"])
