"""Bags of each kind give each frame once: whole, split, cut or damaged."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import IndexType
from rosbags import rosbag1

from bag_files import (
    BY_SET,
    START,
    STEP,
    assert_whole,
    frame,
    image,
    indices_written,
    stereo,
    store,
    temperature,
    write_mcap,
    write_ros1,
    write_ros2,
)
from command import DATA, in_shell, printing_peak_kib, probe, refused, run
from images import files_under, read_image, write_image

KINDS = {
    "mcap": lambda messages: write_mcap("drive.mcap", messages),
    "mcap-zstd": lambda messages: write_mcap("drive.mcap", messages, "ZSTD"),
    "mcap-lz4": lambda messages: write_mcap("drive.mcap", messages, "LZ4"),
    "mcap-chunk-a-frame": lambda messages: write_mcap("drive.mcap", messages, chunk_size=1000),
    "mcap-big-endian": lambda messages: write_mcap("drive.mcap", messages, encoding="cdr-big"),
    "mcap-ros1": lambda messages: write_mcap("drive.mcap", messages, encoding="ros1"),
    "mcap-unchunked": lambda messages: write_mcap("drive.mcap", messages, use_chunking=False),
    "mcap-unindexed": lambda messages: write_mcap(
        "drive.mcap", messages, index_types=IndexType.NONE, repeat_channels=False, use_statistics=False
    ),
    "ros1": lambda messages: write_ros1("drive.bag", messages),
    "ros1-bz2": lambda messages: write_ros1("drive.bag", messages, "BZ2"),
    "ros1-lz4": lambda messages: write_ros1("drive.bag", messages, "LZ4"),
    "sqlite": lambda messages: write_ros2("drive", messages),
    "sqlite-file": lambda messages: write_ros2("drive", messages, mode="FILE"),
    "sqlite-message": lambda messages: write_ros2("drive", messages, mode="MESSAGE"),
    "ros2-mcap-storage": lambda messages: write_ros2("drive", messages, "MCAP", "STORAGE"),
    "ros2-mcap-file": lambda messages: write_ros2("drive", messages, "MCAP", "FILE"),
    "ros2-mcap-message": lambda messages: write_ros2("drive", messages, "MCAP", "MESSAGE"),
}


def chunk_places(path):
    if path.endswith(".mcap"):
        with open(path, "rb") as file:
            return [index.chunk_start_offset for index in make_reader(file).get_summary().chunk_indexes]
    with rosbag1.Reader(path) as reader:
        return [info.pos for info in reader.chunk_infos]


def overwrite(path, at, content):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(content)


def frames_read(**options):
    """The indices that each camera has written, which must all be right."""
    found = [list(indices_written(camera, **options).values()) for camera in ("left", "right")]
    assert None not in found[0] + found[1]
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_its_frames_paired_by_stamp(kind):
    path = KINDS[kind](stereo(range(9)))
    before = files_under(".")
    result = run(path, "-o", BY_SET, "--threads", 5, "--strict", env={"TMPDIR": "."})
    assert "warning" not in result.stderr
    assert_whole(9)
    assert [name for name in files_under(".") if not name.startswith("out/")] == before


@pytest.mark.data
def test_a_real_bag_matches_opencv():
    path = DATA / "ros1-bag/aruco_images.bag"
    with rosbag1.Reader(path) as reader:
        messages = {
            connection.msgtype.split("/")[-1]: store(True).deserialize_ros1(content, connection.msgtype)
            for connection, _, content in reader.messages()
            if connection.topic.startswith("/raspicam_node")
        }
    picture = cv2.imdecode(messages["CompressedImage"].data, cv2.IMREAD_COLOR)[..., ::-1]
    run(path, "-p", "save plain.png | undistort", "-o", "straight.png")
    assert np.abs(read_image("plain.png").astype(int) - picture).max() <= 3
    info = messages["CameraInfo"]
    expected = cv2.undistort(picture, info.K.reshape(3, 3), info.D)
    assert np.abs(read_image("straight.png").astype(int) - expected)[40:-40, 40:-40].mean() < 0.2


def write_parts(write, names):
    for place, name in enumerate(names):
        write(name, stereo(range(3 * place, 3 * place + 3)))


def write_database(path, messages):
    Path(path).parent.mkdir(exist_ok=True)
    Path(write_ros2("part", messages), "part.db3").rename(path)
    shutil.rmtree("part")


def list_files(folder, names):
    listed = "".join(f"  - {name}\n" for name in names)
    Path(folder, "metadata.yaml").write_text(
        f"rosbag2_bagfile_information:\n  relative_file_paths:\n{listed}"
    )


def test_the_parts_of_a_ros1_bag_are_one_recording_in_any_order():
    names = ["x/x_2.bag", "x/x_9.bag", "x/x_10.bag"]
    write_parts(write_ros1, names)
    shutil.copy(names[0], "x/x_2.orig.bag")
    for inputs in ["x"], sorted(names), ["x/x_*.bag"], ["x/x_1*.bag", *names[:2]]:
        run(*inputs, "-o", BY_SET, "--overwrite")
        assert_whole(9)


@pytest.mark.parametrize(("write", "extension"), [(write_mcap, "mcap"), (write_database, "db3")])
def test_a_split_ros2_bag_needs_no_metadata_and_names_a_missing_part(write, extension):
    names = [f"drive/drive_{place}.{extension}" for place in range(3)]
    write_parts(write, names)
    run("drive", "-o", BY_SET)
    assert_whole(9)
    shutil.rmtree("out")
    list_files("drive", names)
    Path(names[1]).unlink()
    run("drive", "-o", BY_SET, status=1).assert_mentions(f"drive_1.{extension}", "missing")
    assert frames_read() == [[0, 1, 2, 6, 7, 8]] * 2


def test_more_parts_than_may_be_open_at_once():
    for index in range(40):
        write_mcap(f"drive/drive_{index}.mcap", stereo([index]))
    run("drive", "-o", BY_SET, "--threads", 2, wrapper=in_shell("ulimit -n 30"))
    assert_whole(40)


def test_one_topic_in_two_bags_of_one_time_is_two_cameras_once_they_are_named():
    for camera, name in enumerate(["left", "right"]):
        write_ros1(
            f"{name}.bag", [image("/image", frame(camera, i), stamp=START + i * STEP) for i in range(4)]
        )
    refused("left.bag", "right.bag", mentions=["left.bag", "right.bag", "/image", "NAME=PATH"])
    run("left=left.bag", "right=right.bag", "-o", BY_SET)
    assert_whole(4)


def test_a_bag_beside_its_extracted_images_leaves_the_folder_theirs():
    write_ros1("set/drive.bag", stereo(range(2)))
    for camera in "a", "b":
        write_image(f"set/{camera}/1.png", frame(0, 0))
    result = run("set")
    result.assert_mentions("passed over")
    assert list(result.report["cameras"]) == ["a", "b"]


@pytest.mark.parametrize("kind", ["mcap", "mcap-unchunked", "ros1"])
def test_a_cut_file_gives_exactly_its_whole_messages(kind):
    path = KINDS[kind](stereo(range(8)))
    content = Path(path).read_bytes()
    os.truncate(path, content.index(frame(0, 6).tobytes()) + 100)
    run(path, "-o", BY_SET, status=1).assert_mentions(path, "cut short")
    assert frames_read() == [[*range(6)], [*range(5)]]
    assert probe(path, status=1)["frames_failed"] == 1


@pytest.mark.parametrize("compression", ["ZSTD", "LZ4"])
def test_a_cut_compressed_chunk_gives_its_first_messages(compression):
    path = write_mcap("drive.mcap", stereo(range(8), side=256), compression, chunk_size=1 << 22)
    os.truncate(path, os.path.getsize(path) * 3 // 4)
    run(path, "-o", BY_SET, status=1).assert_mentions(path, "cut short")
    for indices in frames_read(among=8, side=256):
        assert indices[:4] == [0, 1, 2, 3]


@pytest.mark.parametrize(("compression", "status"), [(None, 0), ("LZ4", 1), ("BZ2", 1)])
def test_what_a_killed_ros1_recorder_leaves(compression, status):
    """No index, and a last chunk whose sizes are still zero."""
    path = write_ros1("drive.bag", stereo(range(8)), compression)
    content, last = Path(path).read_bytes(), chunk_places(path)[-1]
    length = last + 4 + int.from_bytes(content[last : last + 4], "little")
    os.truncate(path, length + 4 + int.from_bytes(content[length : length + 4], "little"))
    overwrite(path, length, bytes(4))
    overwrite(path, content.index(b"size=", last) + 5, bytes(4))
    overwrite(path, content.index(b"index_pos=") + 10, bytes(8))
    os.rename(path, "drive.bag.active")
    run("drive.bag.active", "-o", BY_SET, status=status).assert_mentions("drive.bag.active")
    assert_whole(8)


def test_a_cut_within_the_index_loses_nothing():
    path = KINDS["mcap-zstd"](stereo(range(4)))
    os.truncate(path, os.path.getsize(path) - 100)
    run(path, "-o", BY_SET).assert_mentions("no index")
    assert_whole(4)


@pytest.mark.parametrize("kind", ["mcap", "mcap-zstd", "mcap-lz4", "ros1", "ros1-bz2"])
@pytest.mark.parametrize("chunk", [0, 3])
def test_a_zeroed_stretch_costs_only_its_chunk_and_each_lost_frame_is_counted(kind, chunk):
    path = KINDS[kind](stereo(range(12)))
    overwrite(path, chunk_places(path)[chunk], bytes(200))
    result = run(path, "-o", BY_SET, status=1)
    result.assert_mentions(path, "damaged")
    read = sum(map(len, frames_read()))
    assert read >= 21
    result.assert_counts(frames_failed=24 - read)


@pytest.mark.parametrize("kind", ["mcap", "mcap-chunk-a-frame", "mcap-zstd", "mcap-lz4"])
def test_a_changed_byte_never_reaches_the_output(kind):
    path = KINDS[kind](stereo(range(8)))
    overwrite(path, chunk_places(path)[3] + 900, b"\xff\xfe")
    result = run(path, "-o", BY_SET, status=1)
    read = sum(map(len, frames_read()))
    assert 13 <= read < 16
    result.assert_counts(frames_failed=16 - read)


@pytest.mark.parametrize("mode", ["NONE", "FILE"])
def test_a_cut_database_gives_its_whole_messages(mode):
    (path,) = Path(write_ros2("drive", stereo(range(12), side=256), mode=mode)).glob("*.db3*")
    os.truncate(path, os.path.getsize(path) * 3 // 4 + 1)
    run("drive", "-o", BY_SET, status=1).assert_mentions(path.name, "cut short")
    for indices in frames_read(among=12, side=256):
        assert indices[:7] == [*range(7)]


def test_a_damaged_page_costs_only_the_messages_near_it():
    path = Path(write_ros2("drive", stereo(range(20))), "drive.db3")
    overwrite(path, path.read_bytes().index(frame(0, 8).tobytes()) // 4096 * 4096, bytes(4096))
    run("drive", "-o", BY_SET, status=1).assert_mentions("drive.db3", "damaged")
    assert 38 <= sum(map(len, frames_read())) < 40


def test_messages_that_are_still_in_the_write_ahead_log_are_read():
    write_database("live/a.db3", stereo(range(3)))
    write_database("more/a.db3", stereo(range(3, 6)))
    with closing(sqlite3.connect("live/a.db3")) as database:
        database.executescript("""PRAGMA journal_mode=WAL; ATTACH 'more/a.db3' AS more;
            INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM more.messages""")
        shutil.copytree("live", "killed")
    run("killed", "-o", BY_SET)
    assert_whole(6)


def test_what_is_no_bag_of_images_is_refused_by_name():
    write_mcap("sensors.mcap", [temperature()])
    refused("sensors.mcap", mentions=["sensors.mcap", "Image"])
    for name, content, reason in [
        ("empty.bag", b"", "empty"),
        ("text.mcap", b"hello, world", "no MCAP"),
        ("old.bag", b"#ROSBAG V1.2\n", "rosbag fix"),
        ("bag.dat", b"#ROSBAG V2.0\n", "usual extension"),
        ("metadata.yaml", b"rosbag2_bagfile_information:\n", "folder"),
    ]:
        Path(name).write_bytes(content)
        refused(name, mentions=[name, reason])
    with closing(sqlite3.connect("other.db3")) as database:
        database.execute("CREATE TABLE notes(text)")
    refused("other.db3", mentions=["other.db3", "rosbag2"])


def test_shards_and_resume_share_out_the_sets():
    path = KINDS["mcap-zstd"](stereo(range(9)))
    for shard in "1/2", "0/2":
        run(path, "-o", BY_SET, "--shard", shard)
    assert_whole(9)
    shutil.rmtree("out")
    run(path, "-o", BY_SET, "--resume", "--frames", 4)
    first = Path("out/left/0.npy").stat().st_ino
    run(path, "-o", BY_SET, "--resume").assert_mentions("4 sets done")
    assert_whole(9)
    assert Path("out/left/0.npy").stat().st_ino == first


def test_resume_does_the_sets_of_a_changed_part_again():
    write_parts(write_ros1, ["x_0.bag", "x_1.bag"])
    run("x_0.bag", "x_1.bag", "-o", BY_SET, "--resume")
    Path("x_1.bag").unlink()
    write_ros1("x_1.bag", stereo(range(13, 16)))
    run("x_0.bag", "x_1.bag", "-o", BY_SET, "--resume").assert_mentions("3 sets done")
    assert frames_read() == [[0, 1, 2, 13, 14, 15]] * 2


def test_no_part_of_a_bag_is_overwritten_though_it_holds_no_frame():
    write_ros2("drive", stereo([0]))
    write_ros1("sensors.bag", [temperature()])
    for part in "drive/drive.db3", "drive/metadata.yaml", "sensors.bag":
        refused("drive", "sensors.bag", "--report", part, "--overwrite", mentions=[part, "input"])


@pytest.mark.parametrize("kind", ["mcap-zstd", "sqlite-message"])
def test_memory_does_not_grow_with_the_bag(kind):
    peaks, dark = [], np.zeros((512, 1024), np.uint16)
    for count in 30, 180:
        shutil.rmtree("drive", ignore_errors=True)
        path = KINDS[kind]([image("/image", dark, stamp=START + index * STEP) for index in range(count)])
        peaks.append(int(run(path, "--threads", 2, **printing_peak_kib()).stdout))
    assert peaks[1] - peaks[0] < 40 << 10
