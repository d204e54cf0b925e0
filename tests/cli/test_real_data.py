"""Frames from real cameras. docs/testing.md says where they come from."""

import numpy as np
import pytest

import reference
from command import DATA, probe, run
from images import files_under, read_folder, read_image
from reference import Frame
from rigs import Camera, Rig, assert_close, assert_identical

pytestmark = pytest.mark.data

MICASENSE = DATA / "micasense-rededge/0000SET/000"
KODAK_PSNR = {
    "bilinear": {"01": 26.37, "05": 26.73, "19": 28.08, "23": 35.07},
    "malvar": {"01": 32.11, "05": 33.44, "19": 33.68, "23": 41.03},
}


def develop(path, raw, pipeline, *options, backend):
    """The 8-bit picture, once it has been held against the reference."""
    described = ("--bayer", raw.bayer, "--white", raw.white, *options)
    run(path, *described, "-p", pipeline, "--depth", 8, "-o", "picture.png", backend=backend)
    picture = read_image("picture.png")
    assert_close(picture, [reference.apply_pipeline(pipeline, {"cam0": raw})["cam0"]], "8", path.name)
    return picture.astype(float)


def test_the_rose_is_red(backend):
    path = DATA / "bayer-raw14/DSC_1339_768x512_rggb.raw"
    raw = Frame(np.fromfile(path, "<u2").reshape(512, 768).astype(float), 15520, "rggb")
    pipeline = "black 600 | wb 1.94921875,1,1.34375 | demosaic | gamma srgb"
    picture = develop(path, raw, pipeline, "--size", "768x512", "--pixel-format", "u16le", backend=backend)
    red, green, blue = picture[156:356, 284:484].mean(axis=(0, 1))
    assert red > 1.5 * max(green, blue)


def test_the_dog_is_on_green_grass(backend):
    path = DATA / "bayer-halide/bayer_small.png"
    raw = Frame(read_image(path).astype(float), 1023, "grbg")
    picture = develop(path, raw, "black 25 | wb 1.4,1,1.7 | demosaic | gamma srgb", backend=backend)
    red, green, blue = picture[290:330].mean(axis=(0, 1))
    assert green > max(red, blue)


def test_five_micasense_cameras(backend):
    options = ("--shift", 4, "--bits", 12, "-p", "black 300", "-o", "out")
    result = run(MICASENSE / "IMG_{frame}_{cam}.tif", *options, backend=backend)
    result.assert_counts(cameras=list("12345"), sets=1, launches=1, samples_clipped=0)
    expected = {
        f"{c}/IMG_0001_{c}": (read_image(MICASENSE / f"IMG_0001_{c}.tif") >> 4) - 300 for c in "12345"
    }
    assert_identical(read_folder("out"), expected)


def test_the_micasense_folder_needs_no_pattern_as_its_files_name_their_bands():
    assert probe(MICASENSE)["cameras"] == probe(MICASENSE / "IMG_{frame}_{cam}.tif")["cameras"]


def test_probe_finds_the_micasense_ranges():
    cameras = probe(MICASENSE / "IMG_{frame}_{cam}.tif")["cameras"]
    assert [(camera["min"], camera["max"]) for camera in cameras] == [
        (low, 65520) for low in (5712, 5776, 5232, 8224, 6128)
    ]


def test_thirteen_stereo_pairs(backend):
    result = run(DATA / "opencv-stereo", "-p", "gain 1", "-o", "out", backend=backend)
    result.assert_counts(cameras=["left", "right"], sets=13, incomplete_sets=0, frames_written=26)
    for name in files_under("out"):
        decoded = read_image((DATA / "opencv-stereo" / name.split("/")[1]).with_suffix(".jpg"))
        assert np.abs(read_image(f"out/{name}").astype(int) - decoded).max() <= 1, name


def kodak_psnr(method, backend):
    truths = {name: read_image(DATA / f"kodak/PhotoCD_PCD0992/{name}.png") for name in KODAK_PSNR["malvar"]}
    cameras = []
    for name, truth in truths.items():
        rows, columns = np.indices(truth.shape[:2])
        cameras.append(Camera(name, {1: truth[rows, columns, rows % 2 + columns % 2]}, 255, "rggb"))
    pictures = Rig(cameras).process(f"demosaic {method}", depth="8", backend=backend)
    errors = {
        name: (pictures[f"{name}/1"].astype(float) - truth)[8:-8, 8:-8] for name, truth in truths.items()
    }
    return {name: 10 * np.log10(255**2 / np.mean(error**2)) for name, error in errors.items()}


def test_the_best_demosaic_of_the_recipes_reaches_39_db(backend):
    psnr = list(kodak_psnr("best", backend).values())
    print(f"{np.round(psnr, 2)} dB, {np.mean(psnr):.2f} on average")
    assert np.mean(psnr) >= 39


@pytest.mark.parametrize("method", KODAK_PSNR)
def test_kodak_psnr(method, backend):
    psnr = kodak_psnr(method, backend)
    # The figures round ties upwards, and we round them to even. Bilinear's halves and quarters tie often.
    assert psnr == pytest.approx(KODAK_PSNR[method], abs=0.01 if method == "malvar" else 0.02)


def test_a_real_dark_and_flat(backend):
    folder = DATA / "emva1288-ccd/images"
    rig = Rig([Camera("ccd", {1: read_image(folder / "b_009_snap_001.png")}, 4095)])
    rig.check(f'dark "{folder}/d_s_000_snap_000.png" | flat "{folder}/b_s_000_snap_000.png"', backend=backend)
