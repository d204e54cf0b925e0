"""Folders as instruments and data sets lay them out."""

import csv
import io
import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from command import refused, rigpipe, run
from images import files_under, write_bytes, write_image

MAVIC = ("D.JPG", "MS_G.TIF", "MS_NIR.TIF", "MS_R.TIF", "MS_RE.TIF")
SEQUOIA = ("GRE.TIF", "NIR.TIF", "RED.TIF", "REG.TIF", "RGB.JPG")


def write_sets(sets):
    """Formats are known by their content, so each frame is a PGM that holds its set's and camera's number."""
    for number, paths in enumerate(sets):
        for camera, path in enumerate(paths):
            write_bytes(path, b"P5 1 1 255\n" + bytes([10 * number + camera]))


def read_sets(*arguments):
    result = run(*arguments, "-p", "stats -")
    return list(csv.DictReader(io.StringIO(result.stdout.decode()))), result


def assert_reads(source, sets, cameras, keys=None):
    rows, result = read_sets(source)
    assert result.report["cameras"] == list(cameras)
    assert [(int(row["set"]), float(row["mean"])) for row in rows] == [
        (number, 10 * number + camera) for number, paths in enumerate(sets) for camera in range(len(paths))
    ]
    if keys:
        assert [row["frame"] for row in rows if row["camera"] == cameras[0]] == list(keys)
    assert "warning" not in result.stderr


def first_offer(folder):
    return re.search(rf"'({folder}/[^']+)'", rigpipe("probe", folder, status=2).stderr)[1]


TIMES = {
    "seconds": ("1700000009", "1700000010", "1700000012"),
    "milliseconds": ("1700000009950", "1700000010000", "1700000010050"),
    "microseconds": ("1538448753500000", "1538448753583333", "1538448753666666"),
    "fractions": ("1305031102.175304", "1305031102.211214", "1305031102.243211"),
    "short fractions": ("1305031102.25", "1305031102.5", "1305031102.625"),
    "seconds and nanoseconds": ("1403636579_063555584", "1403636579_113555584", "1403636579_163555584"),
    "decimals": ("9.75", "10.25", "10.5"),
    "decimals of one second": ("10.125", "10.25", "10.5"),
    "decimals of one length": ("0.000", "0.033", "0.067"),
    "some decimals": ("10", "10.25", "10.5"),
    "counters after a point": ("1.9", "1.10", "2.1"),
    "midnight": ("20231231_235959", "20240101_000000", "20240101_000001"),
    "one minute": ("2024-01-05_22-10-11", "2024-01-05_22-10-12", "2024-01-05_22-10-13"),
    "iso": ("2024-01-05T22:10:11.25", "2024-01-05T22:10:11.5", "2024-01-05T22:10:12"),
    "clock and milliseconds": ("20240105_221011_900", "20240105_221011_950", "20240105_221012_000"),
    "unpadded nanoseconds": ("1403636579_5000", "1403636579_55005000", "1403636579_105005000"),
    "the year 2000": ("946684800950", "946684801000", "946684801050"),
    "dates": ("2024-01-05", "2024-01-06", "2024-02-01"),
    "minutes": ("2024-01-05_12-00", "2024-01-05_13-30", "2024-01-06_01-00"),
    "day first": ("31.12.2023_23.59.59", "01.01.2024_00.00.01", "01.01.2024_00.00.03"),
    "month first": ("12-31-2023_23-59-59", "01-01-2024_00-00-01", "01-02-2024_00-00-03"),
    "joined": ("20240105221011900", "20240105221011950", "20240105221012000"),
}


@pytest.mark.parametrize("kind", TIMES)
def test_times_are_whole_keys_in_order(kind):
    sets = [(f"in/a/{time}.png", f"in/b/{time}.png") for time in TIMES[kind]]
    write_sets(sets)
    assert_reads("in", sets, "ab", TIMES[kind])
    assert_reads("in/{cam}/{frame}.png", sets, "ab", TIMES[kind])
    if kind != "counters after a point":
        assert_reads("in/a", [paths[:1] for paths in sets], ["cam0"], TIMES[kind])
        flat = [(f"flat/front_left_{time}.png", f"flat/rear_{time}.png") for time in TIMES[kind]]
        write_sets(flat)
        assert_reads("flat", flat, ["front_left", "rear"], TIMES[kind])
        assert_reads("flat/{cam}_{frame}.png", flat, ["front_left", "rear"], TIMES[kind])


@pytest.mark.parametrize(
    "spell",
    [
        lambda ms: 1700000000000 + ms,
        lambda ms: (1700000000000 + ms) * 1000,
        lambda ms: (946684800000 + ms) * 1000,
        lambda ms: f"{1700000000 + ms // 1000}_{ms % 1000 * 1000000}",
        lambda ms: (1700000000000 + ms) / 1000,
        lambda ms: f"{1700000000 + ms // 1000}_{ms % 1000:03}000000",
        lambda ms: f"20240105_2210{ms // 1000:02}_{ms % 1000:03}",
        lambda ms: f"2024-01-05T22-10-{ms / 1000:06.3f}",
        lambda ms: f"{ms // 100:06}_{1700000000000 + ms}",
    ],
)
def test_times_are_read_in_their_unit(spell):
    """Only b's names reach the next second."""
    sets = [(f"in/a/{spell(ms)}.png", f"in/b/{spell(ms + 30)}.png") for ms in (780, 880, 980)]
    write_sets(sets)
    assert_reads("in", sets, "ab")
    assert [run("in", "--tolerance", limit).report["sets"] for limit in ("29ms", "30ms")] == [6, 3]


def test_small_decimals_are_seconds():
    write_sets([(f"in/a/t{a}.png", f"in/b/t{b}.png") for a, b in (("10", "10.03"), ("10.5", "10.53"))])
    assert [run("in", "--tolerance", limit).report["sets"] for limit in ("29ms", "30ms")] == [4, 2]


@pytest.mark.parametrize("folder", ["{cam}/{date}", "{cam}/{date}/M31"])
def test_times_of_day_take_the_dates_of_their_folders(folder):
    times = ["2024-01-05_23-59-58", "2024-01-05_23-59-59", "2024-01-06_00-00-01", "2024-01-06_23-59-58"]
    for camera in "ab":
        for value, time in enumerate(times):
            date, clock = time.split("_")
            write_image(
                f"{folder.format(cam=camera, date=date)}/{clock}.png", np.full((4, 4), value, np.uint8)
            )
    rows = csv.DictReader(io.StringIO(rigpipe("run", "a=a", "b=b", "-p", "stats -").stdout.decode()))
    assert [(row["frame"], row["min"], row["set"]) for row in rows] == [
        (time, str(value), str(value)) for value, time in enumerate(times) for _ in "ab"
    ]


def mavic(folder, clock, counter):
    """The colour camera's clock is a second ahead."""
    return [f"{folder}/DJI_20230814{clock + (band == 'D.JPG')}_{counter:04}_{band}" for band in MAVIC]


def phantom(folder, counter):
    return [f"{folder}/DJI_{counter:03}{band}.{'TIF' if band else 'JPG'}" for band in range(6)]


def nuscenes(log, time):
    return [
        f"in/samples/{name}/{log}__{name}__{time + 8000 * i}.jpg"
        for i, name in enumerate(("CAM_BACK", "CAM_FRONT"))
    ]


# Sets of paths, the cameras' names, the first camera's keys, and the other files that lie there.
LAYOUTS = {
    "mavic": (
        [mavic("in", clock, i) for i, clock in enumerate((123457, 123502, 123504), 1)],
        [band[:-4] for band in MAVIC],
        ["0001", "0002", "0003"],
        ["DJI_202308141234_001_PPKRAW.bin", "DJI_202308141234_001_Timestamp.MRK"],
    ),
    "mavic, two flights": (
        [
            mavic(f"in/DCIM/DJI_202308141{f}34_00{f}", 103410 + 10000 * f + 2 * i, i)
            for f in (1, 2)
            for i in (1, 2)
        ],
        [band[:-4] for band in MAVIC],
        None,
        ["DCIM/DJI_202308141134_001/DJI_202308141134_001_PPKRAW.bin", "MISC/"],
    ),
    "mavic, a counter that wraps": (
        [
            [f"in/DJI_20230814{123410 + 2 * i}_{n:04}_{band}" for band in MAVIC]
            for i, n in enumerate((9999, 1, 2))
        ],
        [band[:-4] for band in MAVIC],
        None,
        [],
    ),
    "mavic, one shot": ([mavic("in", 123457, 1)], [band[:-4] for band in MAVIC], ["0001"], []),
    "phantom": ([phantom("in", i) for i in (1, 2, 3)], "012345", ["001", "002", "003"], ["100_PPKRAW.bin"]),
    "phantom, two folders": (
        [phantom(f"in/DCIM/{folder}FPLAN", i) for folder in (100, 101) for i in (1, 2)],
        "012345",
        ["100FPLAN-001", "100FPLAN-002", "101FPLAN-001", "101FPLAN-002"],
        [],
    ),
    "sequoia": (
        [
            [f"in/DCIM/{folder}/IMG_{clock}_{counter}_{band}" for band in SEQUOIA]
            for folder, clock, counter in (
                ("0007", "180413_235958", "0000"),
                ("0007", "180414_000001", "0001"),
                ("0008", "700101_000101", "0000"),
            )
        ],
        [band[:-4] for band in SEQUOIA],
        ["0007-0000", "0007-0001", "0008-0000"],
        ["DCIM/0007/.thumb/IMG_180413_235958_0000.JPG", "DCIM/0009/"],
    ),
    "one camera's card": (
        [["in/DCIM/100CANON/IMG_9999.JPG"], ["in/DCIM/101CANON/IMG_10000.JPG"]],
        ["cam0"],
        ["9999", "10000"],
        ["DCIM/CANONMSC/M0100.CTG"],
    ),
    "bands sorted into folders": (
        [[f"in/{band}/DJI_2023081412345{i}_000{i}_MS_{band}.TIF" for band in "GR"] for i in (1, 3)],
        "GR",
        None,
        [],
    ),
    "openptv": (
        [[f"in/img/cam{camera}.{frame}" for camera in (1, 2)] for frame in (10009, 10010)],
        ["cam1", "cam2"],
        ["10009", "10010"],
        ["img/cam1.10009_targets", "res/rt_is.10009", "parameters/ptv.par"],
    ),
    "euroc": (
        [[f"in/mav0/cam{i}/data/{1403636579763555584 + t}.png" for i in (0, 1)] for t in (0, 50000000)],
        ["cam0", "cam1"],
        None,
        ["mav0/cam0/data.csv", "mav0/imu0/data.csv", "mav0/leica0/data.csv", "mav0/pointcloud0/data.ply"],
    ),
    "kitti": (
        [[f"in/image_0{i}/data/{frame:010}.png" for i in (0, 1)] for frame in (0, 1)],
        ["image_00", "image_01"],
        ["0000000000", "0000000001"],
        ["velodyne_points/data/0000000000.bin", "oxts/data/0000000000.txt", "image_00/timestamps.txt"],
    ),
    "tum": (
        [
            (f"in/depth/1305031102.{a}.png", f"in/rgb/1305031102.{a + 14897}.png")
            for a in (160407, 194330, 226738)
        ],
        ["depth", "rgb"],
        ["1305031102.160407", "1305031102.194330", "1305031102.226738"],
        ["rgb.txt", "groundtruth.txt"],
    ),
    "nuscenes": (
        [nuscenes("n015-2018-07-24-11-22-45+0800", 1532402927612460 + t) for t in (0, 500000)]
        + [nuscenes("n008-2018-08-01-15-16-36-0400", 1533151603512404)],
        ["CAM_BACK", "CAM_FRONT"],
        ["1532402927612460", "1532402928112460", "1533151603512404"],
        ["samples/LIDAR_TOP/n015__LIDAR_TOP__1532402927647951.pcd.bin", "samples/RADAR_FRONT/n015.pcd"],
    ),
    "one camera of nuscenes": (
        [nuscenes("n015-2018-07-24-11-22-45+0800", 1532402927612460 + t)[:1] for t in (0, 500000)]
        + [nuscenes("n008-2018-08-01-15-16-36-0400", 1533151603512404)[:1]],
        ["cam0"],
        ["1532402927612460", "1532402928112460", "1533151603512404"],
        [],
    ),
    "robotcar": (
        [
            (f"in/mono_rear/{t + 9000}.png", f"in/stereo/left/{t}.png")
            for t in (1418381798086020, 1418381798148520)
        ],
        ["mono_rear", "stereo-left"],
        None,
        ["lms_front/1418381798073901.bin", "ldmrs/1418381798113072.bin", "gps/ins.csv", "stereo.timestamps"],
    ),
    "nina": (
        [
            [
                f"in/2024-01-05_2{2 + i}-{minute}-11_{band}_{cold}_300.00s_000{i}.fits"
                for minute, band in ((10, "Ha"), (40, "OIII"))
            ]
            for i, cold in enumerate(("-10.00", "-9.90"))
        ],
        ["Ha", "OIII"],
        ["0000", "0001"],
        [],
    ),
    "asiair": (
        [
            [f"in/Light_M31_300.0s_Bin1_2600MC_gain100_{clock}_{cold}C_000{i}.fit"]
            for i, (clock, cold) in enumerate((("20230901-235500", "-0.1"), ("20230902-000001", "0.2")), 1)
        ],
        ["cam0"],
        ["0001", "0002"],
        ["Light_M31_300.0s_Bin1_2600MC_gain100_20230901-235500_-0.1C_0001_thn.jpg"],
    ),
    "ekos": (
        [[f"in/M31_Light_300_secs_2024-01-05T22-{10 + 5 * i}-11_00{i}.fits"] for i in (1, 2, 3)],
        ["cam0"],
        None,
        [],
    ),
    "sharpcap": (
        [["in/Capture_00001 23_59_59Z.png"], ["in/Capture_00002 00_00_01Z.png"]],
        ["cam0"],
        ["00001", "00002"],
        ["Capture_00001 23_59_59Z.CameraSettings.txt"],
    ),
    "numbered folders": ([[f"in/{n}/cam_000{i}.png" for n in (1, 2)] for i in (1, 2)], "12", None, []),
    "a target's number": ([[f"in/NGC7000_{i:03}.fits"] for i in (1, 2)], ["cam0"], ["001", "002"], []),
    "a session's clock and a counter": (
        [(f"in/a/20240105_120000_{i:06}.png", f"in/b/20240105_120003_{i:06}.png") for i in (1, 2, 90)],
        "ab",
        ["000001", "000002", "000090"],
        [],
    ),
    "a date and a counter": (
        [(f"in/a/20240105_{i:06}.png", f"in/b/20240106_{i:06}.png") for i in (1, 2)],
        "ab",
        ["000001", "000002"],
        [],
    ),
    "a camera's number before a point": (
        [(f"in/a/1.{i}.png", f"in/b/2.{i}.png") for i in (1, 2)],
        "ab",
        ["1", "2"],
        [],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_as_it_is(layout):
    sets, cameras, keys, others = LAYOUTS[layout]
    write_sets(sets)
    for other in others:
        if other.endswith("/"):
            Path("in", other).mkdir()
        else:
            write_bytes(f"in/{other}", b"0 1 2 3\n")
    assert_reads("in", sets, cameras, keys)


def micasense(folder, counter):
    return [f"in/{folder}/IMG_{counter:04}_{band}.tif" for band in (1, 2, 3, 4, 5)]


AMBIGUOUS = {
    "micasense": (
        [micasense("0000SET/000", 198), micasense("0000SET/000", 199), micasense("0000SET/001", 200)],
        "12345",
    ),
    "micasense, two flights": ([micasense(f"000{f}SET/000", i) for f in (0, 1) for i in (0, 1)], "12345"),
    "camera first": ([[f"in/{camera}_{i:04}.png" for camera in (1, 2, 3)] for i in (1, 2)], "123"),
    "no padding": ([[f"in/{camera}-{i}.png" for camera in (1, 2)] for i in (1, 2, 3)], "12"),
    "serial numbers": (
        [[f"in/Acquisition-{serial}-{i}.jpg" for serial in (21034567, 21034590, 22000001)] for i in (0, 1)],
        ["21034567", "21034590", "22000001"],
    ),
    "free-running": (
        [[f"in/{1700000000000 + 100 * i + 7 * n}_{n}.png" for n in (0, 1)] for i in range(3)],
        "01",
    ),
    "clock, counter and number": (
        [
            [f"in/20230814_12345{2 * i + n // 2}_{i:04}_{n}.{'tif' if n else 'jpg'}" for n in range(3)]
            for i in (1, 2)
        ],
        "012",
    ),
    "wavelengths": ([[f"in/shot{i}_{nm}nm.tif" for nm in (550, 660)] for i in (1, 2, 3)], ["550", "660"]),
    "a picture beside numbered bands": (
        [[f"in/IMG_{i:04}_{band}" for band in ("1.tif", "2.tif", "RGB.jpg")] for i in (1, 2)],
        ["1", "2", "RGB"],
    ),
    "camera and frame around a point": (
        [[f"in/{n}.{i}.png" for n in (1, 2)] for i in (10001, 10002, 10003)],
        "12",
    ),
    "serial number, start and counter": (
        [[f"in/Basler__2103456{n}__20240105_221011{n}23_000{i}.tiff" for n in (1, 2)] for i in (1, 2)],
        ["21034561", "21034562"],
    ),
    "a folder for each set": (
        [[f"in/{i}/{side}.png" for side in ("left", "right")] for i in (9, 10, 11)],
        ["left", "right"],
    ),
    "one camera": ([[f"in/M31_{i}.fits"] for i in (9, 10, 11)], ["cam0"]),
}


@pytest.mark.parametrize("layout", AMBIGUOUS)
def test_the_first_pattern_offered_reads_every_file(layout):
    sets, cameras = AMBIGUOUS[layout]
    write_sets(sets)
    assert_reads(first_offer("in"), sets, cameras)


@pytest.mark.parametrize("layout", ["micasense", "mavic", "lights"])
def test_the_first_pattern_reads_a_folders_own_images(layout):
    sets, cameras = {
        "micasense": ([micasense(".", i) for i in (1, 2)], "12345"),
        "mavic": ([mavic("in", 123450 + 2 * i, i) for i in (1, 2)], [band[:-4] for band in MAVIC]),
        "lights": ([[f"in/M31_000{i}.fits"] for i in (1, 2)], ["cam0"]),
    }[layout]
    write_sets([["in/extra/1.png"]])
    write_sets(sets)
    assert_reads(first_offer("in"), sets, cameras)


@pytest.mark.parametrize(
    ("pattern", "name", "cameras"),
    [
        ("in/DJI_{frame}{cam}.TIF", "in/DJI_{frame:03}{cam}.TIF", "12"),
        ("in/{cam}{frame}.tif", "in/{cam}{frame:03}.tif", "12"),
        ("in/cam{cam}.{frame}", "in/cam{cam}.{frame:03}", "12"),
        ("in/cam{cam}.*", "in/cam{cam}.{frame:03}", "12"),
        ("in/{frame}.{cam}.png", "in/{frame:03}.{cam}.png", "12"),
    ],
)
def test_fields_that_touch_or_end_the_name(pattern, name, cameras):
    sets = [[name.format(frame=frame, cam=camera) for camera in cameras] for frame in (9, 10, 11)]
    write_sets(sets)
    assert_reads(pattern, sets, cameras, ["009", "010", "011"])


def test_frames_with_a_number_for_an_extension_keep_it_in_their_outputs_names():
    write_sets([["in/cam1.10001"], ["in/cam1.10002"]])
    write_bytes("in/cam1.10003", b"")
    run("in", "-o", "out", "--format", "png", status=1).assert_mentions("cam1.10003")
    assert files_under("out") == ["cam0/cam1.10001.png", "cam0/cam1.10002.png"]


def test_two_flights_with_the_same_names_get_outputs_of_their_own():
    write_sets([micasense(f"000{flight}SET/000", 7)[:2] for flight in (0, 1)])
    run(first_offer("in"), "-o", "out")
    assert files_under("out") == [f"{band}/000{f}SET-000-0007.pgm" for band in (1, 2) for f in (0, 1)]


def test_a_folder_of_jpeg_streams_has_a_camera_for_each():
    frame = cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()
    for name in ("cam0", "cam1"):
        write_bytes(f"in/{name}.mjpeg", 3 * frame)
    run("in").assert_counts(cameras=["cam0", "cam1"], sets=3, frames_read=6)


def test_bin_files_are_frames_where_a_size_or_their_name_says_so():
    write_sets([["in/a/1.png"]])
    write_bytes("in/b/1.bin", b"\7\0")
    write_bytes("in/lidar_left/1.bin", bytes(16))
    run("in").assert_mentions("warning", "b/1.bin", "--size")
    for size in ("1x1", "b=1x1"):
        assert np.frombuffer(run("in", "--size", size, "-o", "-", "--depth", 16).stdout, "<u2").tolist() == [
            0,
            7,
        ]
    os.rename("in/b", "in/thermal")
    refused("in", mentions=["thermal/1.bin", "--size"])


def make_absent(folder, way):
    if way == "link":
        Path(folder).symlink_to("/nowhere/unmounted")
        return
    Path(folder).mkdir()
    if way == "inner folder":
        Path(folder, "data").mkdir()
    elif way == "inner link":
        Path(folder, "data").symlink_to("unmounted")
    elif way == "text":
        Path(folder, "timestamps.txt").write_text("0\n")


@pytest.mark.parametrize("way", ["empty", "link", "inner folder", "inner link", "text"])
@pytest.mark.parametrize(
    "names", [("cam0", "cam1", "cam2"), ("left", "right"), ("a", "b"), ("oak", "elm", "ash")]
)
def test_a_camera_without_frames_is_named(names, way):
    write_sets([[f"in/rig/{name}/data/1.png" for name in names[:-1]]])
    make_absent(f"in/rig/{names[-1]}", way)
    for source in ("in", "in/rig/{cam}/data/{frame}.png"):
        if (names[-1], way) == ("ash", "text"):
            run(source).assert_counts(cameras=["elm", "oak"])
        else:
            assert f"in/rig/{names[-1]} " in rigpipe("run", source, "-p", "combine mean", status=2).stderr


def test_other_folders_and_links_are_no_cameras():
    write_sets([["in/cam0/1.png", "in/cam1/1.png"]])
    for name, way in {"logs": "empty", "imu0": "empty", "cam_poses": "text", "calib.yaml": "link"}.items():
        make_absent(f"in/{name}", way)
    assert "warning" not in run("in").stderr
    make_absent("in/later", "empty")
    run("in").assert_mentions("warning", "in/later")
