"""Finding chessboards and ChArUco boards, judged by renderings, by OpenCV's own prints and by real frames."""

import json
import subprocess
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import marker_codes
from boards import Board, Camera, opencv_dictionary, pose, render
from command import BINARY, DATA, ROOT, TIMEOUT, assert_mentions
from images import write_image

FINDER = BINARY.parent / "tests/find_board"
pytestmark = pytest.mark.skipif(not FINDER.is_file(), reason="the C tests are not built")

CURRENT, LEGACY, EITHER = range(3)
NO_SYMMETRY, TURN, NEGATIVE, BEHIND = range(4)

PINHOLE = Camera((640, 480), [600, 0, 320, 0, 600, 240, 0, 0, 1], (-0.25, 0.08, 0.001, 0, 0))
FISHEYE = Camera((640, 480), [190, 0, 320, 0, 190, 240, 0, 0, 1], (0.02, -0.01, 0.002, 0), "fisheye")
CHESS = Board(9, 6, 1)
CHARUCO = Board.charuco(7, 5, 1, 0.75, "4x4_50")
SLANT = (0.4, -0.3, 0.3)


def run_finder(name, marker, dictionary, paths):
    command = [FINDER, name, str(marker), dictionary, *paths]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)


def find_all(board, images):
    size = (
        f"charuco:{board.columns + 1}x{board.rows + 1}"
        if board.dictionary
        else f"{board.columns}x{board.rows}"
    )
    paths = []
    for image in images:
        if isinstance(image, np.ndarray):
            suffix = "npy" if image.dtype == np.float32 else "ppm" if image.ndim == 3 else "pgm"
            paths.append(f"{len(paths)}.{suffix}")
            (np.save if suffix == "npy" else write_image)(paths[-1], image)
        else:
            paths.append(image)
    result = run_finder(size, board.marker / board.square, board.dictionary, paths)
    assert result.returncode == 0, result.stderr
    views = [SimpleNamespace(**json.loads(line)) for line in result.stdout.splitlines()]
    for view in views:
        corners = np.reshape(view.corners, (-1, 3))
        view.ids, view.pixels = corners[:, 0].astype(int), corners[:, 1:]
    return views


def find(board, image):
    return find_all(board, [image])[0]


def shoot(board, centre=(0, 0, 16), rotation=SLANT, camera=PINHOLE, **options):
    """A picture, and where the corners are in it."""
    R, t = pose(board, centre, rotation)
    return render(board, camera, R, t, **options), camera.project(board.corners() @ R.T + t)


def assert_corners(view, truth, rms, count=None):
    assert len(view.ids) >= (count or len(truth))
    assert (np.diff(view.ids) > 0).all()
    assert np.sqrt(((view.pixels - truth[view.ids]) ** 2).sum(1).mean()) < rms


def clutter(seed, side=8):
    patches = np.random.default_rng(seed).uniform(0, 255, (480 // side, 640 // side))
    return cv2.resize(patches, PINHOLE.size, interpolation=cv2.INTER_CUBIC)


Y, X = np.indices((480, 640))
CONDITIONS = {
    "clean": ({}, 0.02),
    "sharp": ({"blur": 0}, 0.04),
    "blurred": ({"blur": 1.8, "noise": 2}, 0.08),
    "noisy": ({"noise": 20}, 0.2),
    "uneven light": ({"light": 0.6 + 0.4 * np.sin(X / 110 + Y / 170)}, 0.04),
    "saturated": ({"white": 450}, 0.04),
    "dim": ({"black": 4800, "white": 4830, "background": 4810, "noise": 2, "dtype": np.uint16}, 0.15),
    "radiance": ({"black": 1e-4, "white": 2e-3, "background": 0, "dtype": np.float32}, 0.02),
    "clutter": ({"background": clutter(1)}, 0.02),
    "mosaic": ({"light": np.tile([[0.3, 1], [1, 0.5]], (240, 320)), "blur": 0}, 0.1),
    "steep": ({"rotation": (0.1, 1.05, 0)}, 0.05),
    "fisheye": ({"camera": FISHEYE, "centre": (2, 0, 4), "rotation": (0.2, 0.5, 0.3)}, 0.05),
}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("board", [CHESS, CHARUCO], ids=["chess", "charuco"])
def test_every_corner_is_found_to_a_fraction_of_a_pixel(board, condition):
    options, rms = CONDITIONS[condition]
    image, truth = shoot(board, **options)
    view = find(board, image)
    assert_corners(view, truth, rms)
    assert not view.mirrored


@pytest.mark.parametrize(("board", "square"), [(CHESS, 5), (CHARUCO, 15)], ids=["chess", "charuco"])
def test_small_squares_are_found(board, square):
    image, truth = shoot(board, (0, 0, 600 / square), noise=2)
    assert_corners(find(board, image), truth, 0.08)


@pytest.mark.parametrize("board", [CHESS, CHARUCO], ids=["chess", "charuco"])
def test_large_soft_squares_are_found(board):
    image, truth = shoot(board, noise=1)
    large = cv2.resize(image, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    assert_corners(find(board, large), truth * 5 + 2, 0.15)


def test_colour_and_invalid_pixels_are_read():
    image, truth = shoot(CHESS)
    holes = image.astype(np.float32)
    holes[::23, ::19], holes[:, :30], holes[-9:] = np.nan, np.nan, np.inf
    for view in find_all(CHESS, [np.dstack([0 * image, image, image // 2]), holes]):
        assert_corners(view, truth, 0.05)


def test_a_chessboard_keeps_its_numbers_however_it_is_turned():
    shots = [shoot(CHESS, (0, 0, 24), (0.2, 0.1, angle)) for angle in np.arange(0.1, 6.2, 0.8)]
    for view, (_, truth) in zip(find_all(CHESS, [image for image, _ in shots]), shots, strict=True):
        assert_corners(view, truth, 0.03)


@pytest.mark.parametrize(
    ("size", "turns", "negatives", "mirrors"),
    [((5, 4), 1, 1, 2), ((5, 3), 2, 0, 2), ((6, 4), 2, 0, 2), ((5, 5), 2, 2, 4), ((4, 4), 4, 0, 4)],
)
def test_the_symmetries_are_the_numberings_that_a_chessboard_can_get(size, turns, negatives, mirrors):
    board = Board(*size, 1)
    image, truth = shoot(board, (0, 0, 24))
    images, truths = [image], [truth]
    for _ in range(3):
        truths.append(np.c_[truths[-1][:, 1], images[-1].shape[1] - 1 - truths[-1][:, 0]])
        images.append(np.rot90(images[-1]))

    def numberings(images, truths):
        return {
            tuple(np.linalg.norm(view.pixels[:, None] - truth, axis=2).argmin(1))
            for view, truth in zip(find_all(board, images), truths, strict=True)
        }

    listed = [{tuple(ids) for kind, *ids in find(board, image).symmetries if kind == k} for k in range(4)]
    assert [len(ids) for ids in listed[TURN:]] == [turns, negatives, mirrors]
    assert numberings(images, truths) == listed[TURN]
    assert numberings([255 - image for image in images], truths) == (listed[NEGATIVE] or listed[TURN])
    assert numberings([image.T for image in images], [truth[:, ::-1] for truth in truths]) <= listed[BEHIND]


def test_a_thin_margin_adds_no_corners():
    board = Board(9, 6, 1, margin=0.2)
    shots = [shoot(board, (0, 0, 30), background=clutter(seed, 16)) for seed in range(6)]
    for view, (_, truth) in zip(find_all(board, [image for image, _ in shots]), shots, strict=True):
        assert_corners(view, truth, 0.05)


def test_a_glint_costs_a_chessboard_only_its_corner():
    image, truth = shoot(CHESS)
    view = find(CHESS, cv2.circle(image, truth[22].astype(int), 18, 255, -1))
    assert set(range(54)) - set(view.ids) == {22}
    assert_corners(view, truth, 0.05, 53)


def test_a_chessboard_that_leaves_the_frame_is_not_found():
    image, truth = shoot(CHESS, rotation=(0, 0, 0))
    view = find(CHESS, image[:, : int(truth[7:9, 0].mean())])
    assert (view.corners, view.seen) == ([], [8, 6])


@pytest.mark.parametrize("is_negative", [False, True])
@pytest.mark.parametrize("is_behind", [False, True])
def test_a_charuco_board_has_its_true_ids_from_any_side_in_either_polarity(is_behind, is_negative):
    side = cv2.Rodrigues(np.array([0.3, np.pi * is_behind, 0]))[0]
    turns = [
        cv2.Rodrigues(side @ cv2.Rodrigues(np.array([0, 0, a]))[0])[0].ravel() for a in (0.3, 2.1, 3.5, 5.1)
    ]
    shots = [shoot(CHARUCO, (0, 0, 20), turn) for turn in turns]
    views = find_all(CHARUCO, [255 - image if is_negative else image for image, _ in shots])
    for view, (_, truth) in zip(views, shots, strict=True):
        assert_corners(view, truth, 0.03)
        assert view.mirrored == is_behind


def test_a_charuco_board_is_found_in_part():
    image, truth = shoot(CHARUCO, (5.5, 2, 11))
    is_inside = (truth < (630, 470)).all(1)
    assert 8 < is_inside.sum() < 18
    assert_corners(find(CHARUCO, image), truth, 0.05, is_inside.sum())

    image, truth = shoot(CHARUCO)
    view = find(CHARUCO, cv2.line(image, truth[2].astype(int), truth[8].astype(int), 140, 30))
    assert set(range(24)) - set(view.ids) == {2, 8}
    assert_corners(view, truth, 0.05, 22)


def opencv_print(size, dictionary, is_legacy=False):
    board = cv2.aruco.CharucoBoard(size, 1, 0.72, opencv_dictionary(dictionary))
    board.setLegacyPattern(is_legacy)
    return board.generateImage((50 * size[0], 50 * size[1])), board.getChessboardCorners()[:, :2] * 50 - 0.5


@pytest.mark.parametrize("dictionary", [*marker_codes.NAMES, "4x4_50", "5x5_100", "6x6_250"])
def test_opencvs_print_is_read_with_each_dictionary(dictionary):
    image, truth = opencv_print((6, 7), dictionary)
    assert_corners(find(Board.charuco(6, 7, 1, 0.72, f"DICT_{dictionary.upper()}"), image), truth, 0.02)


@pytest.mark.parametrize("is_legacy", [False, True])
@pytest.mark.parametrize("size", [(6, 4), (7, 4), (3, 3)])
def test_both_of_opencvs_layouts_are_told_apart(size, is_legacy):
    image, truth = opencv_print(size, "5x5_50", is_legacy)
    view = find(Board.charuco(*size, 1, 0.72, "5x5_50"), image)
    assert_corners(view, truth, 0.02)
    assert view.layout == (LEGACY if is_legacy and size[1] % 2 == 0 else CURRENT)


@pytest.mark.parametrize("is_legacy", [False, True])
def test_a_part_that_fits_both_layouts_says_so(is_legacy):
    image, truth = opencv_print((9, 4), "5x5_50", is_legacy)
    view = find(Board.charuco(9, 4, 1, 0.72, "5x5_50"), image[:, 110:340])
    assert view.layout == EITHER
    view.ids -= is_legacy
    assert_corners(view, truth - (110, 0), 0.02, 12)


@pytest.mark.parametrize(("true", "given"), [(0.5, 0), (0.65, 0), (0.88, 0), (0.6, 0.8)])
def test_a_marker_size_that_is_absent_or_wrong_is_measured(true, given):
    image, truth = shoot(Board.charuco(5, 4, 1, true, "6x6_50"), (0, 0, 10))
    assert_corners(find(Board.charuco(5, 4, 1, given, "6x6_50"), image), truth, 0.03)


@pytest.mark.parametrize(
    ("shown", "typed", "seen", "dictionary"),
    [
        (CHESS, Board(10, 7, 1), [9, 6], ""),
        (CHESS, Board(8, 6, 1), [9, 6], ""),
        (CHESS, Board(5, 8, 1), [6, 9], ""),
        (CHESS, Board.charuco(10, 7, 1, 0, "4x4_50"), [10, 7], ""),
        (CHARUCO, Board.charuco(5, 7, 1, 0.75, "4x4_50"), [7, 5], ""),
        (CHARUCO, Board.charuco(6, 4, 1, 0.75, "4x4_50"), [7, 5], ""),
        (CHARUCO, Board.charuco(7, 4, 1, 0.75, "4x4_50"), [7, 5], ""),
        (CHARUCO, Board.charuco(9, 6, 1, 0.75, "4x4_50"), [7, 5], ""),
        (CHARUCO, Board.charuco(7, 5, 1, 0.75, "5x5_50"), [7, 5], "4x4_1000"),
        (CHARUCO, Board(7, 5, 1), [7, 5], "4x4_1000"),
    ],
)
def test_another_board_is_not_found_but_described(shown, typed, seen, dictionary):
    view = find(typed, shoot(shown)[0])
    assert (view.corners, view.seen, view.dictionary) == ([], seen, dictionary)


def test_two_rows_of_markers_that_agree_do_not_make_a_board_of_another_width():
    image, _ = opencv_print((5, 7), "4x4_50")
    view = find(Board.charuco(6, 7, 1, 0.72, "4x4_50"), image[100:])
    assert view.corners == []


@pytest.mark.parametrize("board", [Board(5, 4, 1), CHARUCO], ids=["chess", "charuco"])
def test_nothing_is_found_where_there_is_no_board(board):
    random = np.random.default_rng(2)
    fence = 128 + 80 * np.sin(X / 2) + cv2.GaussianBlur(random.normal(0, 120, X.shape), (0, 0), 2)
    tiles = 255 * ((X % 30 > 3) & (Y % 30 > 3))
    floor = 255 * ((X // 8 + Y // 8) % 2)
    images = [clutter(3), fence, tiles, floor, random.uniform(0, 255, X.shape), 0 * X, X[:1, :1], X[:16, :17]]
    for view in find_all(board, [np.clip(image, 0, 255).astype(np.uint8) for image in images]):
        assert view.corners == []


@pytest.mark.parametrize(
    ("board", "marker", "dictionary", "mentions"),
    [
        *(
            (text, 0, "", [f"'{text}'", "9x6"])
            for text in ("9", "9x", "x6", "9x6x2", "-9x6", "aruco:4x5", "")
        ),
        ("2x6", 0, "", ["3 to 63 inner corners"]),
        ("99999999999999999999x6", 0, "", ["3 to 63"]),
        ("charuco:65x5", 0, "4x4_1000", ["3 to 64 squares"]),
        ("9x6", 0, "4x4_50", ["no markers", "charuco:9x6"]),
        ("charuco:4x5", 0.7, "", ["needs the --dictionary"]),
        ("charuco:4x5", 1, "4x4_50", ["less than --square"]),
        ("charuco:4x5", 0.7, "4x4", ["'4x4' is unknown", "apriltag_36h11"]),
        ("charuco:12x9", 0.7, "4x4_50", ["54 markers", "only 50"]),
    ],
)
def test_a_bad_description_is_refused(board, marker, dictionary, mentions):
    result = run_finder(board, marker, dictionary, [])
    assert result.returncode == 2
    assert_mentions(result.stderr, *mentions)


def test_the_dictionaries_are_opencvs(pytestconfig):
    path, text = ROOT / "src/tools/board/marker_codes.h", marker_codes.header()
    if pytestconfig.getoption("--update-golden"):
        path.write_text(text)
    assert path.read_text().split() == text.split()
    for side in range(4, 8):
        largest = opencv_dictionary(f"{side}x{side}_1000").bytesList
        for count in (50, 100, 250):
            assert np.array_equal(opencv_dictionary(f"{side}x{side}_{count}").bytesList, largest[:count])


def pinhole_rms(board, views, size):
    points = [np.float32(board.corners()[view.ids]) for view in views]
    return cv2.calibrateCamera(points, [np.float32(view.pixels) for view in views], size, None, None)[0]


@pytest.mark.data
@pytest.mark.parametrize("side", ["left", "right"])
def test_real_corners_fit_a_lens_better_than_opencvs_own(side):
    views = find_all(CHESS, sorted((DATA / "opencv-stereo").glob(f"{side}*.jpg")))
    assert [len(view.ids) for view in views] == [54] * 13
    assert pinhole_rms(CHESS, views, (640, 480)) < 0.17  # OpenCV's give 0.183 and 0.188


@pytest.mark.data
def test_real_fisheye_boards_are_whole():
    views = find_all(Board(7, 6, 1), sorted((DATA / "fisheye-chessboard").glob("*.jpg")))
    assert [len(view.ids) for view in views] == [42] * 10


@pytest.mark.data
def test_a_real_negative_charuco_board_is_found_from_behind():
    board = Board.charuco(4, 5, 54, 40.5, "4x4_1000")
    video = cv2.VideoCapture(str(DATA / "caliscope-4cam/cam_1.mp4"))
    views = find_all(board, [video.read()[1][..., 1] for _ in range(30)][::6])
    assert [(len(view.ids), view.mirrored) for view in views] == [(12, True)] * 5
    assert pinhole_rms(board, views, (1280, 720)) < 0.1
