"""`rigpipe calibrate --board`: lenses and poses. tests/unit/tools_rig_solve.c has the harder geometry."""

import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from ruamel.yaml import YAML

import bag_files
from board_rigs import CHESSBOARD_OPTIONS, STEREO, BoardRig, camera, standing
from boards import Board
from command import DATA, rigpipe, run
from images import files_under, read_image, write_bytes, write_image
from videos import write_video

LEFT, RIGHT = STEREO.cameras


def calibrate(*arguments, board=CHESSBOARD_OPTIONS, **options):
    return rigpipe("calibrate", *(arguments or ["shots"]), *board, "-o", "cal", **options)


def read_yaml(path="cal/rig.yaml"):
    """As YAML 1.1, which ROS's Python tools read."""
    return YAML(typ="safe", pure=True).load("%YAML 1.1\n---\n" + Path(path).read_text())


def centres(rig):
    return np.array([-np.reshape(own["R"], (3, 3)).T @ own["t"] for own in rig["cameras"]])


def assert_true(truth):
    rig = read_yaml()
    true_centres = np.array([-R.T @ t for R, t in truth.poses])
    for found, own in zip(rig["cameras"], truth.cameras, strict=True):
        assert (tuple(found["size"]), found["model"]) == (own.size, own.model)
        assert_allclose(found["K"][0:5:4], own.K.ravel()[0:5:4], rtol=0.002)
        assert_allclose(found["K"][2:6:3], own.K.ravel()[2:6:3], atol=0.7)
    assert_allclose(centres(rig), true_centres, atol=max(0.002 * np.abs(true_centres).max(), 0.0005))
    return rig


@pytest.mark.data
def test_a_real_stereo_pair():
    result = calibrate(DATA / "opencv-stereo", board=("--board", "9x6", "--square", "25mm"))
    rig = read_yaml()
    assert result.stdout.count(b"board in 13 of 13 frames, 13 used; pinhole") == 2
    assert "warning" not in result.stderr
    assert rig["rms"] <= 0.21
    assert sum(own["corners"] for own in rig["cameras"]) >= 1390
    assert np.linalg.norm(centres(rig)[1]) == pytest.approx(0.08317, abs=0.0003)


@pytest.mark.data
def test_a_real_fisheye():
    result = calibrate(DATA / "fisheye-chessboard", board=("--board", "7x6", "--square", "1in"))
    (found,) = read_yaml()["cameras"]
    assert b"board in 10 of 10 frames, 10 used" in result.stdout
    result.assert_mentions("--lens fisheye")
    assert found["rms"] <= 0.3
    assert_allclose(found["K"][:6], [349.48, 0, 604.19, 0, 347.69, 530.96], atol=1.5)


@pytest.mark.data
def test_four_real_videos_with_one_from_behind():
    board = ("--board", "charuco:4x5", "--square", "54mm", "--marker", "40.5mm", "--dictionary", "4x4_1000")
    result = calibrate(DATA / "caliscope-4cam", board=board)
    rig = read_yaml()
    result.assert_mentions("warning", "of the frame", "near the edges")
    assert rig["rms"] <= 0.65
    assert sum(own["corners"] for own in rig["cameras"]) >= 1500
    assert_allclose(np.linalg.norm(centres(rig)[1:], axis=1), [1.611, 0.490, 0.943], rtol=0.02)


def test_the_rig_file_means_to_opencv_what_it_says():
    STEREO.write("left", "right")
    result = calibrate()
    rig = assert_true(STEREO)
    assert files_under("cal") == ["report.html", "rig.yaml", "ros/left.yaml", "ros/right.yaml"]
    assert (rig["rigpipe_format"], [own["name"] for own in rig["cameras"]]) == (1, ["left", "right"])
    assert re.search(rb"^right: .* pinhole, .* 100\.\d\d mm from left$", result.stdout, re.M)
    right, (R, t) = rig["cameras"][1], STEREO.poses[1]
    points = np.concatenate([STEREO.board.corners() @ turn.T + shift for turn, shift in STEREO.board_poses()])
    K, D, turn = np.reshape(right["K"], (3, 3)), np.array(right["D"]), np.reshape(right["R"], (3, 3))
    pixels = cv2.projectPoints(points, cv2.Rodrigues(turn)[0], np.array(right["t"]), K, D)[0][:, 0]
    assert_allclose(pixels, RIGHT.project(points @ R.T + t), atol=0.6)


@pytest.mark.parametrize("order", ["left right", "right left", "upper lower"])
def test_ros_files_rectify_as_opencv_and_the_rig_file_do(order):
    names = order.split()
    for name, frames in zip(sorted(names, reverse="upper" in names), STEREO.shots(), strict=True):
        np.save(name, frames.swapaxes(1, 2) if "upper" in names else frames)
    inputs = [f"{name}={name}.npy" for name in names]
    calibrate(*inputs)
    first, second = read_yaml()["cameras"]
    lenses = [part for own in (first, second) for part in (np.reshape(own["K"], (3, 3)), np.array(own["D"]))]
    pose = np.reshape(second["R"], (3, 3)), np.reshape(second["t"], (3, 1))
    expected = cv2.stereoRectify(*lenses, first["size"], *pose, alpha=0)
    if names[0] == "right":  # to ROS, the left camera is the origin
        expected[2][:, 3], expected[3][:, 3] = -expected[3][:, 3], 0
    for i, own in enumerate((first, second)):
        info = read_yaml(f"cal/ros/{own['name']}.yaml")
        assert [info[key] for key in ("image_width", "image_height")] == own["size"]
        assert (info["camera_name"], info["distortion_model"]) == (own["name"], "plumb_bob")
        assert info["camera_matrix"] == {"rows": 3, "cols": 3, "data": own["K"]}
        assert info["distortion_coefficients"] == {"rows": 1, "cols": 5, "data": own["D"]}
        assert_allclose(info["rectification_matrix"]["data"], expected[i].ravel(), atol=1e-6)
        assert_allclose(info["projection_matrix"]["data"], expected[2 + i].ravel(), atol=0.02)
    for stage in ("undistort", "rectify"):
        for folder, path in (("ours", "cal/rig.yaml"), ("ros", "cal/ros/{cam}.yaml")):
            run(*inputs, "--frames", 1, "-p", f"{stage} {path}", "-o", f"{stage}/{folder}/{{cam}}.tif")
        for name in names:
            assert_allclose(
                *(read_image(f"{stage}/{folder}/{name}.tif") for folder in ("ours", "ros")), atol=1
            )


def test_unlike_cameras_with_absent_frames_a_mosaic_and_one_behind_the_board():
    truth = BoardRig(
        (LEFT, camera(400, 400, 150, (0.02, -0.01), "fisheye"), camera(360, 280, 300)),
        (standing([0, 0, 0]), standing([0.1, 0, 0.35], [0, 0.2, 3]), standing([0, 0, 1.4], [0, 3.1, 0])),
        STEREO.middle,
        STEREO.reach,
        count=16,
    )
    for name, frames in zip("abc", truth.shots(), strict=True):
        for key, frame in enumerate(frames):
            gains = np.tile([[7, 16], [16, 5]], (140, 180)).astype(np.uint16) if name == "c" else 1
            if key % 8 != "abc".index(name):
                write_image(f"shots/{name}/{key}.tif", frame * gains)
    assert b"c: board in 14 of 14 frames" in calibrate("shots", "--bayer", "c=rggb").stdout
    assert_true(truth)
    fisheye = read_yaml("cal/ros/b.yaml")
    assert (fisheye["distortion_model"], fisheye["distortion_coefficients"]["cols"]) == ("equidistant", 4)
    assert fisheye["rectification_matrix"]["data"] == [1, 0, 0, 0, 1, 0, 0, 0, 1]
    calibrate("shots", "--bayer", "c=rggb", "--overwrite", "--strict", status=1).assert_mentions(
        6, "incomplete"
    )


def test_a_charuco_board_of_old_opencv_that_is_partly_seen():
    board = Board.charuco(7, 6, 0.04, 0.03, "4x4_50", legacy=True)
    truth = BoardRig(
        (camera(480, 360, 420),), (standing([0, 0, 0]),), (0, 0, 0.45), (0.2, 0.15, 0.03), 12, board
    )
    truth.write("only")
    options = ("--board", "charuco:7x6", "--square", "4cm", "--dictionary", "4x4_50")
    result = calibrate(board=options)
    assert assert_true(truth)["cameras"][0]["corners"] < 12 * 30
    assert b"12 used" in result.stdout


def test_a_lens_that_is_asked_for_and_any_number_of_threads():
    STEREO.write("left", "right")
    files = []
    for threads in (1, 3):
        result = calibrate("shots", "--lens", "rational", "--threads", threads, "--overwrite")
        files.append([Path("cal", name).read_bytes() for name in files_under("cal")])
    assert files[0] == files[1]
    assert "chose" not in result.stderr
    assert [(own["model"], len(own["D"])) for own in read_yaml()["cameras"]] == [("rational", 8)] * 2
    assert read_yaml("cal/ros/left.yaml")["distortion_model"] == "rational_polynomial"


def test_a_bag_and_the_inputs_of_a_settings_file():
    messages = [
        bag_files.image(f"/{name}/image_raw", frames[i], "mono8", stamp=bag_files.START + i * bag_files.STEP)
        for i in range(STEREO.count)
        for name, frames in zip(("left", "right"), STEREO.shots(), strict=True)
    ]
    bag_files.write_mcap("drive.mcap", messages)
    Path("job.yaml").write_text("inputs: [drive.mcap]\nboard: 7x5\nsquare: 0.04m\n")
    calibrate("--config", "job.yaml", board=())
    assert_true(STEREO)


def test_side_by_side_frames_from_a_pipe():
    np.concatenate(STEREO.shots(), axis=2).tofile("frames")
    with open("frames", "rb") as frames:
        calibrate("-", "--size", "640x240", "--pixel-format", "u8", "--split", "left,right", stdin=frames)
    assert_true(STEREO)


def test_of_a_long_video_a_part_is_searched_and_more_where_the_board_is_rare():
    frames = np.full((1500, 240, 320), 110, np.uint8)
    # The first pass takes every fifth frame, and the second those two later.
    frames[2 : 2 + 120 * STEREO.count : 120] = STEREO.shots()[0]
    write_video("long.mkv", frames, "-c:v ffv1", given="gray")
    result = calibrate("long.mkv")
    result.assert_mentions("searched 1200 of 1500 sets")
    assert read_yaml()["cameras"][0]["K"][0] == pytest.approx(LEFT.K[0, 0], rel=0.003)


def test_a_long_pipe_is_searched_ever_more_thinly():
    write_bytes("frames", bytes(700 * 64))
    with open("frames", "rb") as frames:
        result = calibrate("-", "--size", "8x8", "--pixel-format", "u8", stdin=frames, status=2)
    result.assert_mentions(f"searched {300 + 300 // 2 + 100 // 4} of 700 sets", "no board was found in 475")


def test_frames_that_fail_are_named_and_the_rest_serve():
    STEREO.write("left", "right")
    write_bytes("shots/left/03.png", Path("shots/left/03.png").read_bytes()[:500])
    write_image("shots/right/05.png", STEREO.shots()[1][5, :200])
    calibrate(status=1).assert_mentions("left/03.png", "right/05.png is 320x200", "2 frames failed")
    assert_true(STEREO)


def shift_right_camera():
    for key in range(STEREO.count):
        write_image(f"shots/right/{key:02}.png", STEREO.shots()[1][key - 1])


def separate_cameras():
    for path in Path("shots/right").iterdir():
        path.rename(path.with_name(f"1{path.name}"))


def repeat_two_views():
    for key in range(STEREO.count):
        write_image(f"shots/left/{key:02}.png", STEREO.shots()[0][key % 2])


def cover_right_camera():
    for key in range(3, STEREO.count):
        write_image(f"shots/right/{key:02}.png", np.zeros((240, 320), np.uint8))


@pytest.mark.parametrize(
    ("spoil", "mentions"),
    [
        (shift_right_camera, ["right: not synchronised", "hold the board still"]),
        (separate_cameras, ["camera right: no view", "camera left", "at once"]),
        (repeat_two_views, ["camera left", "too similar", "tilt"]),
        (cover_right_camera, ["camera right: too few views", "3 of 12"]),
    ],
)
def test_a_calibration_that_cannot_be_trusted_gets_only_its_report(spoil, mentions):
    STEREO.write("left", "right")
    spoil()
    calibrate("shots", "--match", "key", status=1).assert_mentions(*mentions)
    assert files_under("cal") == ["report.html"]
    assert mentions[0] in Path("cal/report.html").read_text()


@pytest.mark.parametrize("size", ["8x6", "6x4", "7x4"])
def test_a_wrong_size_of_board_is_told_the_right_one(size):
    STEREO.write("left", "right")
    result = calibrate(board=("--board", size, "--square", "40mm"), status=None)
    result.assert_mentions("--board 7x5", "inner corners")
    assert result.status in (1, 2)
    assert not Path("cal/rig.yaml").exists()


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ("shots -o cal", ["--board", "--square"]),
        ("shots --board 7x5 --square 40 -o cal", ["--square", "mm", "'40'"]),
        ("shots --board 7x5 --square 0mm -o cal", ["--square", "'0mm'"]),
        ("shots --board 7 --square 4cm -o cal", ["--board", "9x6"]),
        ("shots --board 7x5 --square 4cm --lens wide -o cal", ["--lens", "fisheye"]),
        ("shots --board 7x5 --square 4cm", ["-o DIR"]),
        ("shots --board 7x5 --square 4cm --darks shots -o cal", ["--darks", "one at a time"]),
        ("--board 7x5 --square 4cm -o cal", ["input"]),
        ("synthetic:2 --fps 30 --board 7x5 --square 4cm -o cal", ["live", "--record"]),
        ("many --board 7x5 --square 4cm -o cal", [33, 32]),
        ("shots --board 7x5 --square 4cm -o old", ["old/ros/left.yaml", "--overwrite"]),
        ("shots --config old/rig.yaml --overwrite -o old", ["old/rig.yaml", "is an input"]),
        ("shots --board 7x5 --square 4cm -o cal", ["no frame shows the board"]),
    ],
)
def test_refusals_leave_all_as_it_was(arguments, mentions):
    for folder in ("shots/left", "shots/right", *(f"many/{i}" for i in range(33))):
        write_image(f"{folder}/0.png", np.zeros((8, 8), np.uint8))
    write_bytes("old/ros/left.yaml", b"precious")
    if "--config" in arguments:
        write_bytes("old/rig.yaml", b"board: 7x5\nsquare: 4cm\n")
    before = {name: Path(name).read_bytes() for name in files_under(".")}
    rigpipe("calibrate", *arguments.split(), status=2).assert_mentions(*mentions)
    assert {name: Path(name).read_bytes() for name in files_under(".")} == before


def test_names_stay_text_in_the_files_and_on_the_page(page):
    names = ["<img src=x onerror=alert(1)> & 'é'", 'no: "a\\b" #\x1b\x85']
    STEREO.write(*names)
    spoilt = STEREO.shots()[1][4].copy()
    write_image(f"shots/{names[1]}/05.png", spoilt)
    calibrate()
    rig = read_yaml()
    assert [own["name"] for own in rig["cameras"]] == names
    assert read_yaml(f"cal/ros/{names[1]}.yaml")["camera_name"] == names[1]
    run("shots", "--frames", 1, "-p", "rectify cal/rig.yaml")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("cal/report.html").resolve().as_uri())
    shown = [names[0], 'no: "a\\b" #\\u001b\\u0085']
    assert page.locator("#lenses .name").all_text_contents() == shown
    assert page.locator("h3").all_text_contents() == shown
    assert page.locator(".poses .camera title").all_text_contents() == shown * 3
    assert names[0] in page.locator("#findings .warning").first.text_content()
    assert (page.locator("img, script").count(), len(requests)) == (0, 1)


def test_the_page_shows_coverage_residuals_and_poses(page):
    STEREO.write("left", "right")
    shutil.copy("shots/right/04.png", "shots/right/05.png")
    calibrate()
    rig = read_yaml()
    page.goto(Path("cal/report.html").resolve().as_uri())
    rms, corners = re.search(r"([\d.]+) pixels over (\d+)", page.locator("#summary").text_content()).groups()
    assert float(rms) == pytest.approx(rig["rms"], abs=0.001)
    assert int(corners) == sum(own["corners"] for own in rig["cameras"])
    row = page.locator("#poses tr:last-child td").all_text_contents()
    assert_allclose(np.array(row[2:5], float), 1000 * centres(rig)[1], atol=0.01)

    def box(selector):
        """Left, top, right and bottom within its picture, as shares of that."""
        found = page.locator(selector).first
        inner = found.evaluate(
            "e => { const b = e.getBBox(); return [b.x, b.y, b.x + b.width, b.y + b.height] }"
        )
        return np.array(inner) / [400, 300, 400, 300]

    seen = [LEFT.project(STEREO.board.corners() @ R.T + t) for R, t in STEREO.board_poses()]
    seen = np.concatenate(seen[:5] + seen[6:]) / LEFT.size
    assert_allclose(box(".coverage .used"), [*seen.min(0), *seen.max(0)], atol=0.005)
    left, top, right, bottom = box(".residuals .used")
    assert 0 < left < 0.45 < 0.55 < right < 1
    assert 0 < top < 0.45 < 0.55 < bottom < 1
    bars = page.locator("section:last-of-type .views rect")
    assert bars.count() == 12
    assert re.match(r"set 05: .* left out", page.locator("section:last-of-type rect.out").text_content())
    first, second, boards = (
        box(f".poses {part}") for part in (".camera path", ".camera + .camera path", ".boards")
    )
    assert first[0] < second[0]
    assert 0 < boards[1] < boards[3] < first[1] < 1

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
