"""camera_info is its camera's lens. Each frame holds its own coordinates, so a result is a map."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from bag_files import BY_SET, camera_info, image, write_mcap, write_ros1, write_stereo_drive, written
from command import refused, rigpipe, run
from images import read_image, write_image
from recipes import commands_under
from videos import decode, distance, ffprobe, needs_ffmpeg

SIZE = (128, 96)
K = np.array([[110, 0, 65.5], [0, 112, 46.25], [0, 0, 1]])
D = np.array([-0.25, 0.07, 0.002, -0.001, 0.01])
R = cv2.Rodrigues(np.array([0.01, -0.03, 0.02]))[0]
P = np.array([[105, 0, 63, -10.5], [0, 105, 48, 0], [0, 0, 1, 0]])


def coordinates(topic="/cam/image_raw", start=(0, 0), size=SIZE, binning=(1, 1)):
    """Where each pixel's centre lies on the sensor."""
    axes = [s + np.arange(n // b) * b + (b - 1) / 2 for s, n, b in zip(start, size, binning, strict=True)]
    return image(topic, np.dstack(np.meshgrid(*axes)).astype(np.float32), "32FC2")


def info(topic="/cam/camera_info", **changes):
    return camera_info(topic, **{"size": SIZE, "k": K, "d": D, "r": R, "p": P} | changes)


def opencv_map(stage, d=D, module=cv2):
    turn, new = (R, P[:, :3]) if stage == "rectify" else (np.eye(3), K)
    return np.dstack(module.initUndistortRectifyMap(K, d, turn, new, SIZE, cv2.CV_32FC1))


def assert_map(found, expected, tolerance=0.01):
    valid = np.isfinite(found)
    assert valid.mean() > 0.7
    assert np.abs(found - expected)[valid].max() < tolerance


@pytest.mark.parametrize("stage", ["undistort", "rectify"])
@pytest.mark.parametrize(
    ("model", "d", "encoding"),
    [
        ("plumb_bob", D, "cdr"),
        ("rational_polynomial", [*D, 0.1, 0.02, 0], "cdr-big"),
        ("equidistant", D[:4], "ros1"),
    ],
)
def test_each_model_matches_opencv(stage, model, d, encoding, backend):
    path = write_mcap("drive.mcap", [coordinates(), info(model=model, d=d)], encoding=encoding)
    run(path, "-p", stage, "-o", "map.npy", backend=backend)
    assert_map(read_image("map.npy"), opencv_map(stage, np.array(d), cv2.fisheye if len(d) == 4 else cv2))


@pytest.mark.parametrize("stage", ["undistort", "rectify"])
def test_binning_and_region_move_the_lens(stage):
    start, size, binning = (16, 6), (96, 72), (2, 3)
    messages = [
        coordinates(start=start, size=size, binning=binning),
        info(binning=binning, region=start + size),
    ]
    run(write_mcap("drive.mcap", messages), "-p", stage, "-o", "map.npy")
    expected = opencv_map(stage)[6:78, 16:112].reshape(24, 3, 48, 2, 2).mean((1, 3))
    assert_map(read_image("map.npy"), expected, 0.02)


@pytest.mark.parametrize(
    "before", ["crop 8,4,96,80 | bin 2", "resize 64x48 | flip h | rotate 90", "integrate mean"]
)
def test_it_follows_earlier_stages_as_a_file_does(before):
    matrices = {
        "camera_matrix": K,
        "distortion_coefficients": D,
        "rectification_matrix": R,
        "projection_matrix": P,
    }
    text = "".join(f"{name}: {matrix.tolist()}\n" for name, matrix in matrices.items())
    Path("cam.yaml").write_text(f"image_width: {SIZE[0]}\nimage_height: {SIZE[1]}\n{text}")
    path = write_mcap("drive.mcap", [coordinates(), info()])
    run(path, "-p", f"{before} | rectify", "-o", "own.npy")
    run(path, "-p", f"{before} | rectify cam.yaml", "-o", "file.npy")
    assert np.isfinite(read_image("own.npy")).mean() > 0.7
    np.testing.assert_array_equal(read_image("own.npy"), read_image("file.npy"))


def test_each_camera_takes_its_own_and_a_rectified_topic_is_not_bent_again():
    messages = [coordinates(f"/{name}") for name in ("a/image_raw", "b/image_raw", "b/image_rect")]
    messages += [info("/a/camera_info", d=-D / 4), info("/b/camera_info")]
    path = write_mcap("drive.mcap", messages)
    run(path, "-p", "rectify", "-o", BY_SET)
    assert_map(written("a-image_raw")[0], opencv_map("rectify", -D / 4))
    assert_map(written("b-image_raw")[0], opencv_map("rectify"))
    assert_map(written("b-image_rect")[0], np.dstack(np.meshgrid(*map(range, SIZE))))
    assert b"lens from /a/camera_info" in rigpipe("probe", path).stdout
    refused(path, "-p", "crop 0,8,64,64 only=a-image_raw | rectify", mentions=["pair"])


@pytest.mark.parametrize(
    ("infos", "pipeline", "mentions"),
    [
        ([], "undistort", ["no lens", "FILE"]),
        ([{"k": np.zeros((3, 3))}], "undistort", ["/cam/camera_info", "uncalibrated"]),
        ([{}, {}, {"d": D / 2}], "undistort", ["/cam/camera_info", "changes", "message 3"]),
        ([{"model": "double_sphere"}], "undistort", ["double_sphere"]),
        ([{"size": (256, 192)}], "undistort", ["256x192", "128x96"]),
        ([{"d": D * np.nan}], "undistort", ["damaged"]),
        ([{"p": np.zeros((3, 4))}], "rectify", ["R and P", "undistort"]),
        ([{}], "undistort | rectify", ["put this stage before"]),
        ([{}], "undistort model=fisheye", ["model=", "FILE"]),
    ],
)
def test_a_lens_that_cannot_serve_is_named_and_stops_nothing_else(infos, pipeline, mentions):
    path = write_mcap("drive.mcap", [coordinates(), *(info(**changes) for changes in infos)])
    refused(path, "-p", pipeline, mentions=mentions)
    run(path)


def test_a_lens_from_a_damaged_chunk_gives_way_to_the_next():
    path = Path(write_mcap("drive.mcap", [info(), info(), coordinates()], chunk_size=300))
    path.write_bytes(path.read_bytes().replace(D.tobytes(), (D / 2).tobytes(), 1))
    run(path, "-p", "undistort", "-o", "map.npy", status=1).assert_mentions("CRC")
    assert_map(read_image("map.npy"), opencv_map("undistort"))


def test_files_still_need_a_calibration():
    write_image("a.png", np.zeros((8, 8), np.uint8))
    refused("a.png", "-p", "rectify", mentions=["rectify", "FILE"])


def test_resume_refuses_a_changed_lens_in_another_file():
    inputs = write_ros1("frames.bag", [coordinates()]), write_ros1("info.bag", [info()])
    run(*inputs, "-p", "undistort", "-o", BY_SET, "--resume")
    Path("info.bag").unlink()
    write_ros1("info.bag", [info(d=D / 2)])
    refused(*inputs, "-p", "undistort", "-o", BY_SET, "--resume", mentions=["lens"])


@needs_ffmpeg
def test_the_recipe_of_a_stereo_bag(backend):
    y, x = np.indices(SIZE[::-1])
    scenes = [
        np.dstack([2000 + 1500 * np.sin((x + 5 * i) / side + y / 11) for side in (7, 9, 13)])
        for i in range(6)
    ]
    colour = y % 2 + x % 2
    write_stereo_drive("drive.mcap", [scene[y, x, colour].astype(np.uint16) for scene in scenes], K, D)
    (command,) = commands_under("A stereo bag")
    rigpipe(*command, "--backend", backend)
    linear = np.stack([cv2.undistort(scene / 4095, K, D) for scene in scenes])
    expected = 255 * (1.055 * linear ** (1 / 2.4) - 0.055)
    for side in "left", "right":
        path = f"out/{side}.mp4"
        assert ffprobe(path)[0]["avg_frame_rate"] == "20/1"
        errors = distance(decode(path, (*SIZE[::-1], 3)), expected).mean(axis=(1, 2, 3))
        assert errors.max() < 4
