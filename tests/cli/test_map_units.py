"""Maps and tables are brought to the frames' units and row order, or refused by name."""

from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, rigpipe, run
from images import read_image, write_bytes, write_image

SHAPE = (12, 16)
DARK = np.random.default_rng(1).integers(40, 60, SHAPE).astype(np.uint16)


def result_of(*arguments):
    return np.frombuffer(run(*arguments, "--depth", "f32", "-o", "-").stdout, "<f4").reshape(SHAPE)


def white_of(*arguments):
    return probe(*arguments)["cameras"][0]["white"]


@pytest.mark.parametrize(
    ("name", "stored"),
    [("d.png", DARK << 4), ("d.npy", np.float32(DARK << 4)), ("d.png", DARK), ("d.tif", np.float32(DARK))],
)
def test_a_dark_follows_the_shift_if_it_needs_to(name, stored):
    write_image("a.png", (DARK + 900) << 4)
    write_image(name, stored)
    assert (result_of("a.png", "--shift", 4, "-p", f"dark {name}") == 900).all()


def mean_of_darks(count):
    return (DARK + np.random.default_rng(2).integers(-4, 5, (count, *SHAPE))).mean(0)


@pytest.mark.parametrize(
    ("count", "unit"), [(3, 16), (8, 16), (10, 16), (100, 16), (1, 1), (3, 1), (9, 1), (16, 1), (50, 1)]
)
def test_the_fractions_of_a_master_from_release_1_0_show_its_units(count, unit):
    master = mean_of_darks(count)
    write_image("a.png", (DARK + 900) << 4)
    write_image("d.tif", np.float32(master * unit))
    np.testing.assert_allclose(
        result_of("a.png", "--shift", 4, "-p", "dark d.tif"), DARK + 900 - master, atol=1e-3
    )


@pytest.mark.parametrize(
    ("master", "low_bits"),
    [
        (np.float32(16 * mean_of_darks(16)), 0),
        (np.float32(16 * mean_of_darks(128)), 0),
        (np.uint16(np.rint(16 * mean_of_darks(10))), 0),
        (np.float32(16 * mean_of_darks(160)), 7),
    ],
)
def test_a_master_far_above_the_frames_is_refused(master, low_bits):
    write_image("a.png", (DARK + 300) << 4 | low_bits)
    write_image("d.tif", master)
    refused("a.png", "--shift", 4, "-p", "dark d.tif", "-o", "out", mentions=["d.tif", "scale=0.0625"])


def test_a_master_remembers_its_shift():
    write_image("darks/0.png", DARK << 4 | 7)
    write_image("a.png", (DARK + 900) << 4 | 4)
    rigpipe("calibrate", "--darks", "darks", "--shift", 4, "-o", "cal")
    assert (result_of("a.png", "--shift", 4, "-p", "dark cal/cam0-dark.tif") == 900).all()
    assert (result_of("a.png", "--shift", 3, "-p", "dark cal/cam0-dark.tif") == 1800).all()


def test_a_scaled_dark_is_the_same_on_both_back_ends(backend):
    write_image("a.png", (DARK + 900) << 4)
    write_image("d.png", DARK << 4)
    run("a.png", "--shift", 4, "-p", "dark d.png", "-o", "b.png", backend=backend)
    assert (read_image("b.png") == 900).all()


@pytest.mark.parametrize("options", [[], ["--bits", 16], ["--shift", 4], ["--shift", 4, "--bits", 12]])
def test_a_master_serves_shifted_frames_however_it_was_made(options):
    for key in range(3):
        write_image(f"darks/{key}.png", (DARK + (key == 0)) << 4)
    rigpipe("calibrate", "--darks", "darks", "--method", "mean", *options, "-o", "cal")
    write_image("a.png", (DARK + 900) << 4)
    got = result_of("a.png", "--shift", 4, "-p", "dark cal/cam0-dark.tif")
    np.testing.assert_allclose(got, 900 - 1 / 3, atol=1e-3)


@pytest.mark.parametrize(
    ("frame", "options", "dark", "scale", "expected"),
    [
        (np.uint16(16000), ["--shift", 4], np.uint16(800), 1 / 16, 950),
        (np.uint16(16007), ["--shift", 4], np.uint16(808), 1 / 16, 949.5),
        (np.uint16(3000), [], np.float32(1000 / 65535), 65535, 2000),
        (np.uint16(3000), [], np.float32(0.02), 50000, 2000),
        (np.uint8(200), [], np.float32(50 / 255), 255, 150),
        (np.uint16(3000), [], np.uint8(4), 257, 1972),
        (np.uint8(200), [], np.uint16(50 * 257), 1 / 257, 150),
    ],
)
def test_a_dark_in_doubt_needs_a_scale(frame, options, dark, scale, expected):
    write_image("a.png", np.full(SHAPE, frame))
    write_image("d.npy", np.full(SHAPE, dark))
    refused("a.png", *options, "-p", "dark d.npy", "-o", "out", mentions=["d.npy", "scale="])
    got = result_of("a.png", *options, "-p", f"dark d.npy scale={scale}")
    np.testing.assert_allclose(got, expected, atol=1e-3)


def test_a_dark_in_fractions_needs_float_frames_in_fractions():
    write_image("d.npy", np.float32(DARK / 1024))
    write_image("a.npy", np.float32((DARK + 512) / 1024))
    assert (result_of("a.npy", "-p", "dark d.npy") == 0.5).all()
    write_image("b.npy", np.float32(DARK + 512))
    refused("b.npy", "-p", "dark d.npy", "-o", "out", mentions=["d.npy", "--white"])
    assert (result_of("b.npy", "-p", "dark d.npy scale=1024") == 512).all()


def test_a_master_below_one_count_is_counts():
    master = np.float32((DARK - 40) / 20)
    write_image("a.png", np.full(SHAPE, np.uint8(200)))
    write_image("d.tif", master)
    np.testing.assert_array_equal(result_of("a.png", "-p", "dark d.tif"), 200 - master)


def test_a_dark_of_another_stated_depth_or_a_picture_is_refused():
    write_image("a.png", DARK + 900)
    write_image("d.png", DARK)
    run("d.png", "--bits", 12, "-o", "d.pgm")
    assert (result_of("a.png", "-p", "dark d.pgm") == 900).all()
    refused("a.png", "--bits", 14, "-p", "dark d.pgm", "-o", "out", mentions=["d.pgm", "scale=4"])
    run("d.png", "--bits", 12, "-p", "gamma srgb", "-o", "p.pgm")
    for stage in ("dark", "flat"):
        refused("a.png", "--bits", 12, "-p", f"{stage} p.pgm", "-o", "out", mentions=["p.pgm", "picture"])


def test_a_shift_states_white_only_for_left_aligned_samples():
    write_image("left.png", DARK << 4)
    write_image("right.png", DARK)
    for name, white in (("left", 4095), ("right", 65535)):
        run(f"{name}.png", "--shift", 4, "-o", f"{name}.pgm")
        assert white_of(f"{name}.pgm") == white


@pytest.mark.parametrize(
    ("curve", "expected"),
    [("0\n0.5\n1.02\n", 500), ("-0.01\n0.5\n1\n", 500), ("0,0\n1.25,1\n", 400), ("0\n1\n2\n", 1)],
)
def test_a_curve_may_overshoot(curve, expected):
    write_image("a.png", np.full(SHAPE, np.uint16(500)))
    Path("c.csv").write_text(curve)
    np.testing.assert_allclose(result_of("a.png", "--white", 1000, "-p", "lut c.csv"), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("curve", "units", "expected"),
    [("0\n2.5\n", "white", 5120), ("0\n2.5\n", "counts", 1.25), ("0,0\n255,100\n", "counts", 100)],
)
def test_a_curve_in_doubt_needs_units(curve, units, expected):
    write_image("a.png", np.full(SHAPE, np.uint16(2048)))
    Path("c.csv").write_text(curve)
    refused("a.png", "--bits", 12, "-p", "lut c.csv", "-o", "out", mentions=["c.csv", "units="])
    got = result_of("a.png", "--bits", 12, "-p", f"lut c.csv units={units}")
    np.testing.assert_allclose(got, expected, rtol=1e-3)


def test_a_curve_to_another_depth_moves_white():
    write_image("a.png", np.full(SHAPE, np.uint16(4095)))
    Path("c.csv").write_text("0\n255\n")
    run("a.png", "--bits", 12, "-p", "lut c.csv", "-o", "b.jpg")
    assert (read_image("b.jpg") == 255).all()


def test_a_remap_table_in_fractions_is_refused():
    write_image("a.png", DARK)
    np.save("m.npy", np.dstack(np.meshgrid(np.linspace(-1, 1, 16), np.linspace(-1, 1, 12))))
    refused("a.png", "-p", "remap m.npy", "-o", "out", mentions=["m.npy", "pixels"])


@pytest.mark.parametrize("method", ["median", "sigma"])
def test_sky_flats_are_scaled_before_they_are_merged(method):
    field = np.tile(np.linspace(0.7, 1.3, 64), (48, 1))
    write_image("darks/0.png", np.full(field.shape, np.uint16(500)))
    for key, level in enumerate([4000, 8000, 12000, 20000, 31000]):
        light = level * field
        light[::2, ::2] *= 1 + key / 10  # the sky reddens
        light[5 + 8 * key, 21] += 9000  # a star
        write_image(f"flats/{key}.png", np.uint16(np.rint(500 + light)))
    rigpipe(
        "calibrate", "--darks", "darks", "--flats", "flats", "--bayer", "rggb", "--method", method, "-o", "c"
    )
    gain = read_image("c/cam0-flat.tif") / field
    np.testing.assert_allclose(gain[1::2, 1::2], 15000, rtol=0.005)
    np.testing.assert_allclose(gain[::2, ::2], gain[0, 0], rtol=0.005)


@pytest.mark.parametrize("unit", [np.uint16(1), np.float32(1 / 1023)])
def test_hot_pixels_are_found_without_bits(unit):
    dark = np.full((32, 32), np.uint16(64))
    dark[7, 9] += 30
    write_image("darks/0.tif", dark * unit)
    rigpipe("calibrate", "--darks", "darks", "-o", "cal")
    assert Path("cal/cam0-defects.csv").read_text() == "x,y,kind\n9,7,hot\n"


def test_pnm_remembers_and_keeps_its_samples():
    write_image("a.png", DARK)
    run("a.png", "--white", 50.5, "--bayer", "grbg", "-o", "b.pgm")
    np.testing.assert_array_equal(read_image("b.pgm"), DARK, strict=True)
    camera = probe("b.pgm")["cameras"][0]
    assert (camera["white"], camera["bayer"]) == (50.5, "grbg")


@pytest.mark.parametrize("note", [b"white=-1 bayer=x", b"white=nan kind=", b"white" * 99])
def test_a_damaged_pnm_note_is_passed_over(note):
    write_bytes("a.pgm", b"P2\n# rigpipe " + note + b"\n1 1\n1023\n5\n")
    assert white_of("a.pgm") == 1023


def test_options_win_with_one_warning():
    for key in range(3):
        write_bytes(f"in/{key}.pgm", b"P2\n# rigpipe bayer=rggb\n2 2\n1023\n5 5 5 5\n")
    said = run("in", "--bits", 12, "--bayer", "bggr", "-o", "out").stderr
    assert (said.count("white at 1023"), said.count("pattern rggb")) == (1, 1)
    assert white_of("out") == 4095
    assert "warning" not in run("in", "--shift", 2, "--bits", 8, "--bayer", "rggb", "-o", "same").stderr


@pytest.mark.parametrize(("kind", "white"), [("i1", 127), ("i2", 32767)])
def test_signed_samples_end_at_their_own_top(kind, white):
    np.save("a.npy", DARK.astype(kind))
    assert white_of("a.npy") == white
