"""`rigpipe calibrate`: master darks, flats and defect lists."""

import os
from pathlib import Path

import numpy as np
import pytest

import reference
from command import rigpipe
from images import files_under, ramp, read_image, write_bytes, write_image
from reference import Frame
from rigs import assert_close, sprinkle

SHAPES = {"mono": (67, 131), "colour": (20, 31, 3)}
BOTH = ("--darks", "darks", "--flats", "flats")


def shoot(folder, level, count=5, outliers=0):
    """{camera: its frames}"""
    rng, stacks = np.random.default_rng(level), {}
    for camera, shape in SHAPES.items():
        stacks[camera] = sprinkle(rng, rng.normal(level, 4, (count, *shape)), [4000], outliers).astype(
            np.uint16
        )
        for key, frame in enumerate(stacks[camera]):
            write_image(f"{folder}/{camera}/{key}.tif", frame)
    return stacks


@pytest.mark.parametrize(("options", "merge"), [([], np.mean), (["--method", "median"], np.median)])
def test_masters_equal_numpys(options, merge):
    darks, flats = shoot("darks", 100, 6), shoot("flats", 2000)
    rigpipe("calibrate", *BOTH, *options, "-o", "cal")
    kinds = ("dark.tif", "defects.csv", "flat.tif")
    assert files_under("cal") == [f"{camera}-{kind}" for camera in sorted(SHAPES) for kind in kinds]
    for camera in SHAPES:
        dark, flat = read_image(f"cal/{camera}-dark.tif"), read_image(f"cal/{camera}-flat.tif")
        assert dark.dtype == flat.dtype == np.float32
        np.testing.assert_array_equal(dark, merge(darks[camera], axis=0).astype(np.float32))
        np.testing.assert_allclose(flat, merge(flats[camera], axis=0) - dark, rtol=2e-7)


def test_sigma_leaves_out_cosmic_rays():
    darks = shoot("darks", 100, 9, outliers=0.01)
    rigpipe("calibrate", "--darks", "darks", "--method", "sigma", "-o", "cal")
    assert not Path("cal/mono-flat.tif").exists()
    frames = {str(key): Frame(frame.astype(float), 65535) for key, frame in enumerate(darks["mono"])}
    expected = reference.apply_pipeline("combine sigma", frames)["combined"]
    assert_close(read_image("cal/mono-dark.tif"), [expected], "f32", "the dark")
    assert expected.values.max() < 120


def test_flat_darks_are_subtracted_in_place_of_darks():
    shoot("darks", 300)
    flats, short = shoot("flats", 2000), shoot("short", 100)
    rigpipe("calibrate", *BOTH, "--flat-darks", "short", "-o", "cal")
    expected = flats["mono"].mean(axis=0) - short["mono"].mean(axis=0)
    np.testing.assert_allclose(read_image("cal/mono-flat.tif"), expected, rtol=2e-7)


def test_input_options_apply():
    write_bytes("darks/1.raw", (ramp() << 4).astype(">u2").tobytes())
    rigpipe(
        "calibrate", "--darks", "darks", "--size", "6x4", "--pixel-format", "u16be", "--shift", 4, "-o", "cal"
    )
    np.testing.assert_array_equal(read_image("cal/cam0-dark.tif"), ramp())


def test_hot_and_dead_pixels_are_listed():
    for folder, level, (x, y), value in (("darks", 100, (130, 1), 900), ("flats", 2000, (7, 40), 110)):
        for key, frame in enumerate(shoot(folder, level)["mono"]):
            frame[1, 130] += 800 * (folder == "flats")
            frame[y, x] = value
            write_image(f"{folder}/mono/{key}.tif", frame)
    rigpipe("calibrate", *BOTH, "--bits", 12, "-o", "cal")
    assert Path("cal/mono-defects.csv").read_text().split() == ["x,y,kind", "130,1,hot", "7,40,dead"]
    assert Path("cal/colour-defects.csv").read_text().split() == ["x,y,kind"]


def test_masters_are_replaced_only_when_asked():
    shoot("darks", 100)
    write_bytes("cal/mono-dark.tif", b"precious")
    rigpipe("calibrate", "--darks", "darks", "-o", "cal", status=2).assert_mentions(
        "mono-dark.tif", "--overwrite"
    )
    assert files_under("cal") == ["mono-dark.tif"]
    assert Path("cal/mono-dark.tif").read_bytes() == b"precious"
    rigpipe("calibrate", "--darks", "darks", "-o", "cal", "--overwrite")
    assert read_image("cal/mono-dark.tif").shape == SHAPES["mono"]


def test_an_unreadable_frame_is_named():
    shoot("darks", 100)
    write_bytes("darks/mono/2.tif", b"")
    rigpipe("calibrate", "--darks", "darks", "-o", "cal", status=1).assert_mentions("darks/mono/2.tif")


@pytest.mark.parametrize("spoilt", ["darks", "flats"])
@pytest.mark.parametrize("length", [0, 200], ids=["empty", "cut"])
def test_a_camera_without_a_frame_does_not_stop_the_others(spoilt, length):
    shoot("darks", 100, 1), shoot("flats", 2000, 1)
    os.truncate(f"{spoilt}/colour/0.tif", length)
    rigpipe("calibrate", *BOTH, "-o", "cal", status=1).assert_mentions(f"{spoilt}/colour/0.tif", "no file")
    assert files_under("cal") == ["mono-dark.tif", "mono-defects.csv", "mono-flat.tif"]


@pytest.mark.parametrize(
    ("settings", "means"),
    [("{}", [20, 50]), ("frames: 2", [15, 50]), ("{hold: b, strict: yes, match: time}", [20, 50])],
)
def test_each_frame_counts_once_whatever_the_other_cameras_have(settings, means):
    for name, level in {"a/1": 10, "a/2": 20, "a/3": 30, "b/71": 40, "b/72": 60}.items():
        write_image(f"darks/{name}.png", np.uint16([[level]]))
    write_bytes("run.yaml", settings.encode())
    result = rigpipe("calibrate", "--darks", "darks", "--config", "run.yaml", "-o", "cal")
    assert [read_image(f"cal/{camera}-dark.tif").item() for camera in "ab"] == means
    assert "share no key" not in result.stderr


def test_swapped_darks_and_flats_get_a_warning():
    shoot("darks", 2000, 1), shoot("flats", 100, 1)
    rigpipe("calibrate", *BOTH, "-o", "cal").assert_mentions("warning: camera mono", "swapped")
    assert "warning" not in rigpipe("calibrate", "--darks", "flats", "--flats", "darks", "-o", "right").stderr


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        (["--flats", "darks"], ["--darks"]),
        (["--darks", "darks", "--method", "mode"], ["mode", "median"]),
        (["--darks", "darks", "--flats", "absent"], ["absent"]),
        (["--darks", "darks", "--flats", "small"], ["6x4"]),
        (["--darks", "darks", "--flats", "strangers"], ["thermal"]),
        (["--darks", "small/mono", "--flats", "shallow.png"], ["16 bits", "8"]),
    ],
)
def test_refusals(options, mentions):
    shoot("darks", 100)
    shoot("strangers", 2000)
    for path in ("small/mono", "small/colour", "strangers/thermal"):
        write_image(f"{path}/0.tif", ramp())
    write_image("shallow.png", ramp().astype(np.uint8))
    rigpipe("calibrate", *options, "-o", "cal", status=2).assert_mentions(*mentions)
    assert files_under("cal") == []


def test_either_back_end_gives_the_master(backend):
    darks = shoot("darks", 100, 2)
    rigpipe("calibrate", "--darks", "darks", "--backend", backend, "-o", "cal").assert_mentions(
        f"back end {backend}"
    )
    np.testing.assert_array_equal(read_image("cal/mono-dark.tif"), darks["mono"].mean(axis=0))
