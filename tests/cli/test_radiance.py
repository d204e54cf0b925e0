"""`radiance` and `reflectance`, on made-up frames and on a real camera's."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile

from band_files import RADIAL, write_frame
from command import DATA, refused, run
from images import noise, read_image, write_image
from reference.radiometry import radiance

PLANAR = RADIAL | {
    "radial": None,
    "planar": {(0, 0): 0.7, (1, 0): 0.9, (2, 0): -0.8, (0, 1): 0.2, (2, 3): -0.1},
}
SHAPE = (45, 75)
BOX = "box=20,10,30,20"


@pytest.mark.emulated
def test_each_frame_takes_its_own_tags(backend):
    counts = noise(SHAPE, np.uint16)
    models = [RADIAL, RADIAL | {"exposure": 0.0005, "iso": 800, "black": 3000, "centre": (10, 30)}, PLANAR]
    for number, model in enumerate(models):
        write_frame(f"in/{number}.tif", counts, model)
    run("in", "-p", "radiance", "-o", "out/{frame}.tif", backend=backend).assert_counts(launches_per_set=1)
    for number, model in enumerate(models):
        np.testing.assert_allclose(read_image(f"out/{number}.tif"), radiance(counts, **model), rtol=2e-6)


def test_png_is_not_offered_a_depth_that_would_round_everything_to_zero():
    write_frame("in.tif", noise(SHAPE, np.uint16), RADIAL)
    refused("in.tif", "-p", "radiance", "-o", "out.png", mentions=["white of 1", "--depth 8"])


def test_the_exposure_that_early_firmware_misstates_is_corrected():
    counts = noise(SHAPE, np.uint16)
    write_frame("in.tif", counts, RADIAL | {"exposure": 1 / 6329})
    run("in.tif", "-p", "radiance", "-o", "out.tif")
    np.testing.assert_allclose(
        read_image("out.tif"), radiance(counts, **RADIAL | {"exposure": 274e-6}), rtol=2e-6
    )


def test_a_frame_that_lacks_a_tag_is_named_with_it_and_left_out():
    names = ["RadiometricCalibration", "VignettingCenter", "VignettingPolynomial", "BlackLevel"]
    names += ["ExposureTime", "ISOSpeed", None]
    for number, name in enumerate(names):
        write_frame(f"in/{number}.tif", noise(SHAPE, np.uint16), RADIAL, without=name)
    result = run("in", "-p", "radiance", "-o", "out/{frame}.tif", status=1)
    assert re.findall(r"in/(\d)\.tif.* tag (\w+)", result.stderr) == [(str(i), names[i]) for i in range(6)]
    assert [path.name for path in Path("out").glob("*.tif")] == ["6.tif"]


def write_capture():
    """The counts of the panel and of the scene."""
    even = 1 / radiance(np.full(SHAPE, 4801), **RADIAL)
    panel, scene = np.uint16(4800 + 30000 * even / even.max()), noise(SHAPE, np.uint16)
    for camera in "ab":
        write_frame(f"panel/{camera}.tif", panel, RADIAL)
        write_frame(f"in/{camera}/0.tif", scene, RADIAL | {"iso": 400})
    return panel, scene


@pytest.mark.parametrize("albedo", ["albedo=0.5,0.6", "albedo=0.5 albedo@b=0.6"])
def test_reflectance_is_relative_to_the_panel(albedo, backend):
    panel, scene = write_capture()
    run("panel/b.tif", "-p", "radiance", "-o", "floats.tif")
    pipeline = f"radiance | reflectance panel/{{cam}}.tif value@b=floats.tif {BOX} {albedo}"
    run("in", "-p", pipeline, "-o", "{cam}.tif", backend=backend)
    ratio = radiance(scene, **RADIAL | {"iso": 400}) / radiance(panel, **RADIAL)[10:30, 20:50].mean()
    np.testing.assert_allclose(read_image("a.tif"), 0.5 * ratio, rtol=3e-6)
    np.testing.assert_allclose(read_image("b.tif"), 0.6 * ratio, rtol=3e-6)


def test_a_thermal_band_is_named_and_can_be_left_out():
    write_capture()
    for path in ("in/thermal/0.tif", "panel/thermal.tif"):
        write_image(path, np.full((6, 8), 29500, np.uint16))
    stage = f"reflectance panel/{{cam}}.tif {BOX} albedo=0.5"
    refused("in", "-p", f"radiance | {stage}", "-o", "out", mentions=["thermal", "only="])
    run("in", "-p", f"radiance only=a,b | {stage},0.6 only=a,b | bands only=a,b", "-o", "bands.tif")
    bands = read_image("bands.tif")
    np.testing.assert_allclose(bands[..., 1], 1.2 * bands[..., 0], rtol=1e-6)


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (f"radiance | reflectance bright.tif {BOX} albedo=0.5 only=a", ["bright.tif", "saturated"]),
        (f"radiance | reflectance shaded.tif {BOX} albedo=0.5 only=a", ["shaded.tif", "uneven"]),
        (f"radiance | reflectance bare.tif {BOX} albedo=0.5 only=a", ["bare.tif", "RadiometricCalibration"]),
        (f"radiance | reflectance panel/a.tif {BOX} albedo=0.5", ["panel/a.tif", "{cam}"]),
        ("radiance | reflectance panel/{cam}.tif box=60,0,16,9 albedo=0.5", ["box", "75x45"]),
        (f"radiance | reflectance panel/{{cam}}.tif {BOX} albedo=67", ["albedo"]),
        (f"radiance | reflectance panel/{{cam}}.tif {BOX} albedo=0.5,0.5,0.5", ["albedo", 3, 2]),
        (f"reflectance panel/{{cam}}.tif {BOX} albedo=0.5", ["radiance", "counts"]),
        ("black 4800 | radiance", ["radiance", "before"]),
        ("flip v | radiance", ["radiance", "before"]),
    ],
)
def test_refusals(pipeline, words):
    panel, _ = write_capture()
    write_frame("bright.tif", np.full(SHAPE, 65520, np.uint16), RADIAL)
    write_frame("shaded.tif", np.where(np.arange(75) < 25, panel // 2, panel), RADIAL)
    write_image("bare.tif", panel)
    refused("in", "-p", pipeline, "-o", "out", mentions=words)


@pytest.mark.data
def test_a_real_capture_has_the_makers_figures_and_cannot_be_corrected_twice(backend):
    shots = DATA / "micasense-rededge/0000SET/000"
    panel = f'"{DATA}/micasense-panel/IMG_0000_{{cam}}.tif" box=700,530,80,80 albedo=0.67,0.69,0.68,0.61,0.67'
    pipeline = f"radiance | save radiance/{{cam}}.tif | reflectance {panel}"
    run(shots / "IMG_{frame}_{cam}.tif", "-p", pipeline, "-o", "reflectance/{cam}.tif", backend=backend)
    for folder, means in {
        "radiance": [0.015583, 0.027348, 0.026240, 0.056566, 0.039295],
        "reflectance": [0.06140, 0.10524, 0.10955, 0.32559, 0.20105],
    }.items():
        found = [read_image(f"{folder}/{band}.tif").mean(dtype=float) for band in range(1, 6)]
        np.testing.assert_allclose(found, means, rtol=1e-4)

    with (
        tifffile.TiffFile(shots / "IMG_0001_1.tif") as source,
        tifffile.TiffFile("reflectance/1.tif") as result,
    ):
        before, after = ({tag.name: tag.value for tag in file.pages[0].tags} for file in (source, result))
    assert (after["GPSTag"], after["ExifTag"]) == (before["GPSTag"], before["ExifTag"])
    assert not after.keys() & {"BlackLevel", "OpcodeList3"}
    kept = set(re.findall(rb"<\w+:(\w+)>", after["XMP"]))
    assert kept >= {
        b"BandName",
        b"CaptureId",
        b"PrincipalPoint",
        b"PerspectiveFocalLength",
        b"PerspectiveDistortion",
    }
    assert not re.search(rb"Radiometric|Vignetting|DarkRow|Irradiance|Sensitivity", after["XMP"])
