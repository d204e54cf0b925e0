"""Files that are matched by the times in their names, and --hold."""

import numpy as np
import pytest

from accounts import accounts
from command import probe, refused, run
from images import files_under, read_folder, write_image

EPOCH = 1403636579000000000


def stamp(milliseconds):
    return EPOCH + milliseconds * 1000000


def write_times(name="mav0/{camera}/data/{stamp}.png", **cameras):
    """Each frame is one sample: its time in milliseconds."""
    for camera, times in cameras.items():
        for time in times:
            write_image(name.format(camera=camera, stamp=stamp(time), time=time), np.uint16([[time]]))


def streamed(*arguments):
    result = run(*arguments, "-o", "-")
    return np.frombuffer(result.stdout, "<u2").tolist(), result


def test_nanosecond_names_pair_with_the_nearest_and_report_their_skew():
    write_times(cam0=[100, 150, 200, 250], cam1=[103, 147, 259])
    samples, result = streamed("mav0")
    assert samples == [100, 103, 150, 147, 200, 0, 250, 259]
    result.assert_counts(sets=4, incomplete_sets=1)
    cam0, cam1 = accounts(result.report).values()
    assert (cam0["written"], cam0["in_incomplete_sets"], cam0["mean_skew_ms"]) == (4, 1, 0)
    assert (cam1["written"], cam1["mean_skew_ms"], cam1["largest_skew_ms"]) == (3, 3, 9)
    assert probe("mav0", "--match", "key")["sets"] == 7


def test_jitter_does_not_part_cameras_that_are_half_an_interval_apart():
    jitter = np.random.default_rng(1).integers(-1, 2, (2, 30))
    a, b = (np.arange(30) * 100 + [[10], [60]] + jitter).tolist()
    write_times(a=a, b=b)
    assert streamed("mav0")[0] == np.ravel([a, b], "F").tolist()


def test_a_wide_tolerance_still_takes_the_nearest():
    write_times(a=[0, 100, 200], b=[90, 205])
    samples, result = streamed("mav0", "--tolerance", "1s", "-p", "combine sum", "--depth", 16)
    assert samples == [0, 190, 405]
    assert accounts(result.report)["a"]["unmatched"] == 1
    write_times("far/{camera}/{stamp}.png", a=[10, 20], b=[900])
    assert streamed("far", "--tolerance", "1s")[0] == [10, 0, 20, 900]


@pytest.mark.parametrize(
    ("tolerance", "sets"), [("90ms", 4), ("0.09s", 4), ("90000 US", 4), ("89999999ns", 6), ("0ms", 6)]
)
def test_the_tolerance_is_exact(tolerance, sets):
    write_times(a=[0, 200, 400], b=[110, 310, 510])
    assert probe("mav0", "--tolerance", tolerance)["sets"] == sets


def test_skewed_cameras_are_counted_and_told_of_the_tolerance():
    write_times(a=[0, 200, 400], b=[110, 310, 510])
    assert probe("mav0")["frames_unmatched"] == 2
    run("mav0").assert_mentions("unmatched", "100 ms", "110 ms", "--tolerance")
    run("mav0", "--strict", status=1)


def test_a_held_frame_serves_again_under_its_sets_name():
    write_times(fast=range(100, 200, 20), thermal=[10, 95, 158, 900])
    result = run("mav0", "--hold", "thermal", "-o", "out", "--strict")
    served = {name: samples.item() for name, samples in read_folder("out/thermal").items()}
    assert served == {
        str(stamp(name)): time for name, time in {95: 95, 120: 95, 140: 95, 158: 158, 180: 158}.items()
    }
    thermal = accounts(result.report)["thermal"]
    assert [thermal[key] for key in ("frames", "written", "unmatched", "repeats")] == [4, 2, 2, 3]
    result.assert_mentions("thermal has 2 frames that no set needs")


def test_hold_also_fills_the_gaps_between_keys():
    write_times("in/{camera}/IMG_{time}_x.png", a=[1, 2, 3], b=[2])
    run("in", "--hold", "b", "-o", "out").assert_counts(sets=3, incomplete_sets=1)
    assert files_under("out/b") == ["IMG_2_x.png", "IMG_3_x.png"]


def test_match_time_reads_seconds_and_short_numbers():
    write_times("seconds/{camera}/1305031102.{time}.png", rgb=[175, 211], depth=[160, 226])
    assert streamed("seconds", "--match", "time")[0] == [160, 175, 226, 211]
    write_times("short/{camera}/{time}.png", a=[1000, 2000], b=[1010, 1990])
    assert streamed("short", "--match", "time")[0] == [1000, 1010, 2000, 1990]


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        (["--match", "time"], ["dusk.png", "nanoseconds"]),
        (["--tolerance", "5"], ["--tolerance", "ms"]),
        (["--tolerance", "-5ms"], ["--tolerance"]),
        (["--tolerance", "5ms", "--match", "order"], ["--tolerance", "--match"]),
        (["--hold", "c"], ["--hold c", "a, b"]),
    ],
)
def test_what_cannot_be_matched_is_refused(options, mentions):
    write_times("in/{camera}/dusk.png", a=[1], b=[2])
    refused("in", "-o", "out", *options, mentions=mentions)
