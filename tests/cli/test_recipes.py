"""The jobs of docs/recipes.md reach their figures. OpenCV and NumPy are the judges."""

import importlib
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from astropy.io import fits
from PIL import Image
from scipy import ndimage

import skies
from calibrations import TUMVI_FILE, tumvi_lens, write_table
from command import DATA, ROOT, run
from dng_files import needs_raw_module
from images import read_image, write_image
from recipes import commands_under, follow, provide
from reference import Frame, apply_pipeline
from rigs import assert_close

BOARD = (9, 6)
SAMPLES = ROOT / "samples"


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.data
def test_sensor_calibration_of_a_real_ccd(backend):
    means = {}
    for folder, pattern in {"darks": "d_s_*", "flats": "b_s_*", "lights": "b_009_*"}.items():
        paths = sorted(DATA.glob(f"emva1288-ccd/images/{pattern}"))
        for key, path in enumerate(paths):
            provide(f"{folder}/{key}.png", path)
        means[folder] = np.mean([read_image(path) for path in paths], axis=0)
    follow("Sensor calibration", backend)
    np.testing.assert_array_equal(read_image("cal/cam0-dark.tif"), means["darks"].astype(np.float32))
    np.testing.assert_allclose(read_image("cal/cam0-flat.tif"), means["flats"] - means["darks"], rtol=2e-7)
    mean = read_image("out/cam0/integrated.tif").mean()
    print(f"mean {means['lights'].mean():.2f} before, {mean:.2f} after")
    assert mean == pytest.approx(996.4, abs=0.05)


def test_sensor_calibration_of_the_sample_rig(backend, monkeypatch):
    """The generator knows each pixel's light. Hot pixels drift here, so a dark cannot cancel them."""
    monkeypatch.syspath_prepend(SAMPLES)
    generate = importlib.import_module("generate")
    rng, planted = np.random.default_rng(1), {}
    for name in (camera.name for camera in generate.CAMERAS):
        dark, flat = (
            read_image(SAMPLES / f"cal/{name}-{kind}.tif").astype(float) for kind in ("dark", "flat")
        )
        planted[name] = dark - ndimage.median_filter(dark, 5) > 200
        for key in range(4):
            for folder, light in (("darks", 0), ("flats", flat)):
                noisy = rng.normal(dark + light + 500 * planted[name], 1.5)
                write_image(f"{folder}/{name}/{key}.tif", generate.to_counts(noisy))
        provide(f"lights/{name}/0001.png", SAMPLES / f"shots/{name}/0001.png")
    follow("Sensor calibration", backend, "--bayer", "rggb")

    for camera in generate.CAMERAS:
        hot = planted[camera.name]
        listed = np.loadtxt(f"cal/{camera.name}-defects.csv", int, delimiter=",", skiprows=1, usecols=(1, 0))
        assert sorted(listed.tolist()) == np.argwhere(hot).tolist()
        canvas = generate.Canvas(camera.width, camera.height, camera.centre, camera.span)
        generate.paint_scene(canvas, time=0)
        light = generate.mosaic(generate.low_pass(canvas.light) / generate.GAINS)
        result = read_image(f"out/{camera.name}/integrated.tif")
        rows, columns = np.indices(hot.shape)
        radius = np.hypot(rows / camera.height - 0.5, columns / camera.width - 0.5)
        centre, corners = (result[part].sum() / light[part].sum() for part in (radius < 0.2, radius > 0.6))
        left = np.median(np.abs(result - centre * light)[hot])
        print(
            f"{camera.name}: corners / centre {corners / centre:.3f}; {hot.sum()} hot pixels {left:.0f} off"
        )
        assert corners / centre == pytest.approx(1, abs=0.02)
        assert left < 30


def corners_in(pattern, folder=".", window=5):
    """frames x 54 x 2"""
    boards = []
    for path in sorted(Path(folder).glob(pattern)):
        picture = read_image(path)
        found, corners = cv2.findChessboardCorners(picture, BOARD)
        assert found, path
        criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 50, 0.001)
        boards.append(cv2.cornerSubPix(picture, corners, (window, window), (-1, -1), criteria).reshape(-1, 2))
    assert len(boards) == 13
    return np.array(boards)


def crookedness(boards):
    """The RMS distance of corners from the lines that fit their rows and columns."""
    distances = []
    for board in boards.astype(float).reshape(-1, *BOARD[::-1], 2):
        for line in (*board, *board.swapaxes(0, 1)):
            centred = line - line.mean(axis=0)
            distances.extend(centred @ np.linalg.svd(centred)[2][1])
    return rms(distances)


@pytest.mark.data
def test_calibrating_a_rig(backend):
    provide("boards", "opencv-stereo")
    follow("Calibrating a rig", backend)
    apart = (corners_in("out/left/*.png", window=7) - corners_in("out/right/*.png", window=7))[..., 1]
    print(f"rows {rms(apart):.3f} px apart")
    assert rms(apart) <= 0.2


@pytest.mark.data
def test_one_lens(backend):
    provide("shots", "opencv-stereo")
    provide("left_intrinsics.yml", "opencv-stereo/left_intrinsics.yml")
    follow("One lens", backend)
    before, after = crookedness(corners_in("left*.jpg", "shots")), crookedness(corners_in("out/cam0/*.png"))
    print(f"corners {before:.3f} px off straight before, {after:.3f} after")
    assert after <= 0.12 < 0.6 < before


@pytest.mark.data
def test_a_stereo_pair(backend):
    provide("shots", "opencv-stereo")
    sides = [list(corners_in(f"{side}*.jpg", "shots")) for side in ("left", "right")]
    board = [np.float32([(x, y, 0) for y in range(BOARD[1]) for x in range(BOARD[0])]) * 0.025] * 13
    lenses = [
        part for side in sides for part in cv2.calibrateCamera(board, side, (640, 480), None, None)[1:3]
    ]
    storage = cv2.FileStorage("stereo.yml", cv2.FILE_STORAGE_WRITE)
    fit = cv2.stereoCalibrate(board, *sides, *lenses, (640, 480))
    for key, matrix in zip(("M1", "D1", "M2", "D2", "R", "T"), fit[1:7], strict=True):
        storage.write(key, matrix)
    storage.release()
    follow("A stereo pair", backend)
    apart = (corners_in("out/left/*.png") - corners_in("out/right/*.png"))[..., 1]
    print(f"rows {rms(np.subtract(*sides)[..., 1]):.2f} px apart before, {rms(apart):.3f} after")
    assert rms(apart) <= 0.6


@pytest.mark.data
def test_a_fisheye(backend):
    provide("1.png", "tumvi/1.png")
    provide("camchain.yaml", TUMVI_FILE)
    follow("A fisheye", backend)
    matrix, coefficients = tumvi_lens("cam0")
    view = matrix * [[0.6, 1, 1], [1, 0.6, 1], [1, 1, 1]]
    x, y = cv2.fisheye.initUndistortRectifyMap(
        matrix, coefficients, np.eye(3), view, (512, 512), cv2.CV_32FC1
    )
    expected = ndimage.map_coordinates(read_image("1.png").astype(float), (y, x), order=1)
    np.testing.assert_allclose(read_image("wide.png"), expected, atol=5)


def edges(band):
    smooth = ndimage.gaussian_filter(band.astype(float), 2)
    height, width = band.shape
    magnitudes = np.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
    return magnitudes[height // 5 : -(height // 5), width // 5 : -(width // 5)].ravel()


@pytest.mark.data
def test_multispectral(backend):
    provide("flight", "micasense-rededge/0000SET/000")
    provide("panel", "micasense-panel")
    follow("Multispectral", backend)
    bands = read_image("bands/0001.tif")
    assert (bands.shape, bands.dtype) == ((960, 1280, 5), np.float32)
    assert bands[..., 1].mean() == pytest.approx(0.10524, rel=1e-4)
    scores = np.corrcoef([edges(bands[..., band]) for band in range(5)])[1, [0, 2, 3, 4]]
    ndvi = (bands[..., 3] - bands[..., 2]) / (bands[..., 3] + bands[..., 2])
    print(f"bands 1, 3, 4 and 5 score {scores.round(3)}; the mean NDVI is {np.nanmean(ndvi):.4f}")
    assert (scores >= [0.84, 0.72, 0.77, 0.89]).all()
    assert np.nanmean(ndvi) == pytest.approx(0.524, abs=0.002)
    picture = read_image("ndvi/0001.png").astype(int)
    assert (picture[..., 1] > picture[..., 0])[ndvi > 0.3].all()
    assert not picture[np.isnan(ndvi)].any()

    # The first band gives the tags, but the pixels lie where the second's lens put them.
    lenses = [
        re.search(rb"<Camera:PrincipalPoint>(.*?)<", Path(name).read_bytes())[1]
        for name in ("bands/0001.tif", "flight/IMG_0001_2.tif", "flight/IMG_0001_1.tif")
    ]
    assert lenses[0] == lenses[1] != lenses[2]


def test_a_stack_of_stars(backend):
    shape = (200, 260)
    stars, (y, x) = skies.scatter_stars(shape, 70), np.indices(shape)
    vignetting = 1 - ((x - 130) ** 2 + (y - 100) ** 2) / 9e4
    for key in range(9):
        light = 300 + skies.sky(shape, stars, skies.motion(shape, (4.9 * key, -2.3 * key), 180 * (key > 4)))
        light[60] += 5000 * (key == 3)
        for folder, own in {"darks": 0, "flats": 20000, "lights": light}.items():
            write_image(
                f"{folder}/a/{key}.tif",
                skies.exposed(own * vignetting, [key, len(folder), folder == "darks"], hot=60),
            )
    follow("A stack of stars", backend)
    stack, truth = (
        read_image(next(Path("stack").rglob("integrated.tif"))) / vignetting.mean() - 300,
        skies.sky(shape, stars, np.eye(3)),
    )
    apertures = ndimage.binary_dilation(
        (ndimage.maximum_filter(truth, 7) == truth) & (truth > 500), iterations=2
    )
    print(f"the stack keeps {stack[apertures].sum() / truth[apertures].sum():.4f} of the stars' light")
    assert stack[apertures].sum() / truth[apertures].sum() == pytest.approx(1, abs=0.02)
    for axis in (0, 1):
        assert np.abs(np.median(stack - truth, axis)).max() < 10, "a border or the satellite shows"


@pytest.mark.data
def test_real_stars(backend):
    first, second = (fits.getdata(DATA / "panoptes" / name) for name in ("solved.fits.fz", "unsolved.fits"))
    for key, frame in enumerate([first, second, second[::-1, ::-1]]):
        write_image(f"in/{key}.tif", skies.marked(frame))
    run("in", "-p", "register", "-o", "{frame}.tif", backend=backend)
    drift = skies.motion(first.shape, (-0.52, -1.70))
    for key, matrix in {1: drift, 2: skies.motion(first.shape, degrees=180) @ drift}.items():
        error = skies.misplacement(read_image(f"{key}.tif"), matrix)
        print(f"frame {key} is {error:.3f} pixel off")
        assert error < 0.05


def floor_seen_by(camera):
    """The camera's own top view, by OpenCV's lens model; NaN where it sees no floor."""
    matrix, coefficients, homography = (np.load(f"car/{camera}/camera_{camera}_{key}.npy") for key in "KDH")
    rows, columns = np.indices((1000, 1000))
    points = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(homography).T
    undistorted = points[..., :2] / points[..., 2:]
    # The floor is the side of the horizon that holds the bottom of the picture.
    seen = points[..., 2] * (homography[2] @ [1280, 2047, 1]) > 0
    seen &= ((undistorted >= 0) & (undistorted <= (2559, 2047))).all(axis=2)
    rays = (undistorted - (1280, 1024)) / matrix.diagonal()[:2]
    x, y = (
        cv2.fisheye.distortPoints(rays.reshape(1, -1, 2), matrix, coefficients)
        .reshape(1000, 1000, 2)
        .transpose(2, 0, 1)
    )
    planes = read_image(f"car/{camera}/{camera}.jpg").astype(float).transpose(2, 0, 1)
    view = np.dstack([ndimage.map_coordinates(plane, (y, x), order=1, cval=np.nan) for plane in planes])
    return np.where(seen[..., None], view, np.nan)


@pytest.mark.data
def test_surround_view(backend):
    provide("car", "surround-view")
    outline = np.pad(np.zeros((400, 250), np.uint8), ((300, 300), (375, 375)), constant_values=255)
    write_image("outline.png", outline)
    follow("Surround view", backend)
    top = read_image("top.png").astype(float)

    views = np.stack([floor_seen_by(camera) for camera in ("front", "back", "left", "right")])
    seen = ~np.isnan(views[..., 0]) & (outline > 0)
    covered = seen.any(axis=0)
    assert covered.mean() > 0.88
    assert not top[outline == 0].any()

    def mismatch(pictures):
        pairs = [(i, j, seen[i] & seen[j]) for i in (0, 1) for j in (2, 3)]
        return np.abs([(pictures[i] - pictures[j])[both].mean(axis=0) for i, j, both in pairs]).mean()

    before = views
    balancing = commands_under("Surround view")[0][-1].rpartition("|")[0]
    run("car", "-p", balancing, "-o", "{cam}.tif", "--depth", "f32")
    views = np.stack([read_image(f"{camera}.tif") for camera in ("front", "back", "left", "right")])
    print(f"the overlaps' means differ by {mismatch(views):.2f}; before, by {mismatch(before):.2f}")
    assert mismatch(views) < 3.5 < 9 < mismatch(before)
    assert views[seen].mean() == pytest.approx(before[seen].mean(), rel=0.002)
    views = np.minimum(views, 255)
    is_one_view = (np.abs(views - top) < 1).all(axis=3).any(axis=0)
    assert is_one_view[seen.sum(axis=0) > 1].mean() > 0.8, "the views mix far from their seams"
    between = (top > np.fmin.reduce(views) - 2) & (top < np.fmax.reduce(views) + 2)
    assert between[covered].mean() > 0.9999, "something other than the floor shows"

    def step_at_seams(picture):
        """The mean step down the columns where a camera's view begins or ends, over that elsewhere."""
        steps = np.abs(np.diff(picture, axis=0)).mean(axis=2)
        inside, seams = covered[1:] & covered[:-1], np.diff(seen, axis=1).any(axis=0)
        return steps[inside & seams].mean() / steps[inside & ~seams].mean()

    averaged = np.nansum(views, axis=0) / np.maximum(seen.sum(axis=0), 1)[..., None]
    print(f"seams: {step_at_seams(top):.2f}; for a plain mean, {step_at_seams(averaged):.2f}")
    assert step_at_seams(top) < 1.5 < 3 < step_at_seams(averaged)


@pytest.mark.data
@needs_raw_module
def test_a_folder_of_raw_files(backend):
    """test_develop.py holds these pictures against LibRaw's."""
    provide("raws/IMG_0001.dng", "dng-tinydng/colorchart.dng")
    provide("raws/IMG_0002.dng", "dng-skia/sample_1mp.dng")
    follow("A folder of raw files", backend)
    assert read_image("pictures/cam0/IMG_0001.jpg").shape == (1156, 1734, 3)
    red, green, blue = read_image("pictures/cam0/IMG_0002.jpg")[250:].mean(axis=(0, 1))
    assert green > red > blue
    with Image.open("pictures/cam0/IMG_0002.jpg") as picture:
        assert picture.getexif().get_ifd(34665)[36867] == "2015:06:08 12:10:44"


@pytest.mark.data
def test_a_plain_mosaic(backend):
    provide("raw.png", "bayer-halide/bayer_small.png")
    write_table("tone.csv", [0, 0.2, 0.5, 0.8, 1])
    follow("A plain mosaic", backend)
    raw = Frame(read_image("raw.png").astype(float), 1023, "grbg")
    expected = apply_pipeline(commands_under("A plain mosaic")[0][-1], {"cam0": raw})["cam0"]
    picture = read_image("picture.png")
    assert_close(picture, [expected], "8", "the dog")
    red, green, blue = picture[290:330].mean(axis=(0, 1))
    assert green > max(red, blue)


def test_a_bracket(backend):
    """Radiance over 14 stops, beyond what any one exposure holds."""
    rng = np.random.default_rng(2)
    radiance = np.geomspace(0.24, 3900, 200) * rng.uniform(0.9, 1, (120, 200))
    for name, time in {"short": 1, "middle": 4, "long": 16}.items():
        write_image(f"{name}.png", np.rint(np.minimum(64 + radiance * time, 4095)).astype(np.uint16))
    follow("A bracket", backend)
    # Each exposure that is used brings up to half a count of rounding.
    errors = np.abs(read_image("radiance.tif") - radiance)
    print(f"radiance within {errors.max():.3f} counts, and {errors[radiance < 240].max():.3f} in the shadows")
    assert errors.max() <= 0.5
    assert errors[radiance < 240].max() <= 1.5 / 21
    assert read_image("picture.png").shape == (120, 200, 3)
