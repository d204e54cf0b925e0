"""What FITS headers say stays true of the pixels, with Astropy as the judge."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, rigpipe, run
from images import write_image

fits = pytest.importorskip("astropy.io.fits")
wcs = pytest.importorskip("astropy.wcs")

ROWS, COLUMNS = np.float32(np.mgrid[:24, :36])
FRAME = np.uint16(100 + 36 * ROWS + COLUMNS)
SKY = {
    "CTYPE1": "RA---TAN",
    "CTYPE2": "DEC--TAN",
    "CRVAL1": 10.0,
    "CRVAL2": 41.0,
    "CRPIX1": 11.5,
    "CRPIX2": 7,
}
CD = {"CD1_1": -1e-3, "CD1_2": 2e-4, "CD2_1": 3e-4, "CD2_2": 9e-4}
SIZES = {"CDELT1": -1e-3, "CDELT2": 2e-3}
SIP = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 3, "B_ORDER": 2}
TERMS = {"A_2_0": 1e-3, "A_1_2": 2e-5, "A_1_1": -2e-3, "B_0_2": 3e-3, "B_2_0": -1e-3}
SYSTEMS = {
    "cd": SKY | CD,
    "pc": SKY | SIZES | {"PC1_2": 0.2, "PC2_1": -0.1},
    "cdelt": SKY | SIZES,
    "crota": SKY | SIZES | {"CROTA2": 25.0},
    "sip": SKY | CD | SIP | TERMS,
}


def write(path, samples, **cards):
    Path(path).parent.mkdir(exist_ok=True)
    unit = fits.PrimaryHDU(samples)
    unit.header.update(cards)
    unit.writeto(path)


def header_of(path):
    with fits.open(path) as units:
        units.verify("exception")
        return units[0].header


def sky_at(path, x, y, key=" "):
    with warnings.catch_warnings(action="ignore", category=wcs.FITSFixedWarning):
        return wcs.WCS(header_of(path), key=key).all_pix2world(np.float64(x), np.float64(y), 0)


@pytest.mark.parametrize("order", [{}, {"ROWORDER": "BOTTOM-UP"}], ids=["stored", "turned"])
@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "pipeline", ["gain 1", "crop 3,2,20,12 | flip h", "bin 2 | rotate 90", "rotate 270 | resize 12x12"]
)
def test_each_pixel_keeps_its_place_in_the_sky(pipeline, system, order):
    other = {f"{key}B": value for key, value in (SKY | CD).items()} if system != "sip" else {}
    write("a.fits", np.stack([COLUMNS, ROWS]), **SYSTEMS[system], **order, **other)
    run("a.fits", "-p", pipeline, "-o", "{frame}.fits")
    x, y = fits.getdata("0.fits"), fits.getdata("1.fits")
    rows, columns = np.indices(x.shape)
    write("flat.fits", COLUMNS, **SYSTEMS[system], **other)
    for key in " B" if other else " ":
        np.testing.assert_allclose(
            sky_at("0.fits", columns, rows, key), sky_at("flat.fits", x, y, key), atol=1e-7, rtol=0
        )


def test_a_warp_drops_world_coordinates_and_keeps_the_rest():
    write(
        "a.fits", FRAME, **SYSTEMS["sip"], FIELD="x" * 150, HISTORY="seen", BUNIT="ADU", DATASEC="[1:9,1:9]"
    )
    Path("h.txt").write_text("1 0.1 0\n0 1 0\n0 0 1\n")
    run("a.fits", "-p", "warp h.txt", "-o", "b.fits")
    header = header_of("b.fits")
    assert not {*SYSTEMS["sip"], "DATASEC"} & set(header)
    assert (header["FIELD"], list(header["HISTORY"]), header["BUNIT"]) == ("x" * 150, ["seen"], "ADU")


def test_pixel_size_and_pattern_follow():
    write("a.fits", FRAME, XPIXSZ=2.0, YPIXSZ=3.0, XBINNING=1, YBINNING=1, BAYERPAT="RGGB", XBAYROFF=1)
    run("a.fits", "-p", "bin 2 | rotate 90", "--bayer", "none", "-o", "b.fits")
    assert [header_of("b.fits")[key] for key in ("XPIXSZ", "YPIXSZ", "XBINNING")] == [6, 4, 2]
    run("a.fits", "-p", "flip v", "-o", "c.fits")
    assert (header_of("c.fits")["BAYERPAT"], "XBAYROFF" in header_of("c.fits")) == ("BGGR", False)


@pytest.mark.parametrize(
    ("method", "exposures", "drift", "exposure"),
    [("mean", [5, 5, 5], 0, 5), ("sum", [5, 6, 5], 0, 16), ("median", [5, 6, 5], 1, None)],
)
def test_a_stack_keeps_what_its_frames_share(method, exposures, drift, exposure):
    for key, seconds in enumerate(exposures):
        cards = SYSTEMS["cd"] | {"CRPIX1": 9 + drift * key, "DATE-OBS": f"2024-03-01T22:10:0{key}"}
        write(f"in/{key}.fits", FRAME, **cards, OBJECT="M 31", AIRMASS=1 + key % 2, EXPTIME=seconds)
    run("in", "-p", f"integrate {method} | crop 2,0,8,8", "-o", "s.fits")
    header = header_of("s.fits")
    assert [
        header.get(key) for key in ("OBJECT", "DATE-OBS", "NCOMBINE", "EXPTIME", "AIRMASS", "ROWORDER")
    ] == ["M 31", "2024-03-01T22:10:00", 3, exposure, None, None]
    assert (header.get("CRPIX1"), header.get("CRVAL1")) == ((None, None) if drift else (7, 10))


@pytest.mark.parametrize("frames", [None, "TOP-DOWN", "BOTTOM-UP"])
@pytest.mark.parametrize("dark", [None, "TOP-DOWN", "BOTTOM-UP"])
def test_a_dark_is_in_the_frames_row_order(frames, dark):
    are_opposed = frames and dark and frames != dark
    write("a.fits", FRAME + 7, **({"ROWORDER": frames} if frames else {}))
    write("d.fits", FRAME[::-1] if are_opposed else FRAME, **({"ROWORDER": dark} if dark else {}))
    run("a.fits", "-p", "dark d.fits", "-o", "b.fits")
    assert (fits.getdata("b.fits") == 7).all()


def write_stored(path, samples, order):
    """`samples` are in the order of a camera that stores them from the bottom up."""
    if order == "TOP-DOWN":
        samples = samples[::-1]
    write(path, samples, **({"ROWORDER": order} if order else {}))


@pytest.mark.parametrize(
    ("darks", "lights"), [(None, None), (None, "BOTTOM-UP"), ("BOTTOM-UP", None), ("BOTTOM-UP", "TOP-DOWN")]
)
def test_masters_and_defects_are_in_the_frames_row_order(darks, lights):
    dark, light = np.uint16(100 + ROWS), np.uint16(2000 + 20 * ROWS)
    dark[3, 5] += 900
    write_stored("darks/0.fits", dark, darks)
    write_stored("flats/0.fits", dark + light, darks)
    frame = dark + light
    frame[3, 5] += 5000
    write_stored("a.fits", frame, lights)
    rigpipe("calibrate", "--darks", "darks", "--flats", "flats", "-o", "c")
    pipeline = "dark c/cam0-dark.tif | flat c/cam0-flat.tif | defects c/cam0-defects.csv"
    run("a.fits", "-p", pipeline, "-o", "b.fits")
    np.testing.assert_allclose(fits.getdata("b.fits"), light.mean(), atol=0.01)


@pytest.mark.parametrize("master", ["d.fits", "d.png", "d.pgm"])
@pytest.mark.parametrize(("darks", "lights"), [(None, "BOTTOM-UP"), ("BOTTOM-UP", None)])
def test_any_output_remembers_its_row_order(master, darks, lights):
    write_stored("dark.fits", FRAME, darks)
    write_stored("a.fits", FRAME + 7, lights)
    run("dark.fits", "-p", "integrate mean", "-o", master)
    run("a.fits", "-p", f"dark {master}", "-o", "b.fits")
    assert (fits.getdata("b.fits") == 7).all()


def test_a_shifted_fits_master_says_so():
    write("dark.fits", FRAME << 4 | 3)
    write("a.fits", (FRAME + 7) << 4 | 3)
    run("dark.fits", "--shift", 4, "-p", "integrate mean", "-o", "d.fits")
    run("a.fits", "--shift", 4, "-p", "dark d.fits", "-o", "b.fits")
    assert (fits.getdata("b.fits") == 7).all()


MERGES = ["combine mean", 'math "{a} - {b}"', "hdr 1,2", "blend", "bands"]


def merge(pipeline, first, second):
    write("a.fits", FRAME, **first)
    write("b.fits", FRAME, **second)
    run("a=a.fits", "b=b.fits", "--bits", 12, "-p", pipeline, "-o", "c.fits")
    return header_of("c.fits")


@pytest.mark.parametrize(
    ("pipeline", "left"),
    [
        *((own, 0) for own in MERGES),
        ("crop 3,0,20,12 | blend", 3),
        ("integrate mean | blend | crop 3,0,9,9", 3),
    ],
)
def test_a_merge_keeps_the_world_coordinates_that_its_cameras_share(pipeline, left):
    header = merge(pipeline, SYSTEMS["sip"], dict(reversed(SYSTEMS["sip"].items())) | {"CRPIX2": 7.0})
    found = wcs.WCS(header, naxis=2, fix=False).all_pix2world(2, 5, 0)
    np.testing.assert_allclose(found, sky_at("a.fits", 2 + left, 5), atol=1e-7, rtol=0)


@pytest.mark.parametrize(
    ("pipeline", "other"),
    [
        ("combine mean", {"CRVAL1": 10.5}),
        ("bands", {"PC1_2": 0.2}),
        ("blend", {"ROWORDER": "BOTTOM-UP"}),
        ("integrate mean | blend", {"CRVAL1": 10.5}),
        ("flip h only=b | blend", {}),
        ("grid", {}),
    ],
)
def test_a_merge_of_other_places_has_no_world_coordinates(pipeline, other):
    header = merge(pipeline, SYSTEMS["cdelt"], SYSTEMS["cdelt"] | other)
    assert not set(header) & set(SYSTEMS["cdelt"])


def test_the_merged_halves_of_a_frame_have_no_world_coordinates():
    write("a.fits", FRAME, **SYSTEMS["cd"])
    run("a.fits", "--split", "l,r", "-p", "blend", "-o", "b.fits")
    assert "CRVAL1" not in header_of("b.fits")


def test_a_dark_of_another_order_is_refused_after_a_turn():
    write("a.fits", FRAME + 7)
    write("d.fits", FRAME, ROWORDER="BOTTOM-UP")
    refused("a.fits", "-p", "rotate 180 | dark d.fits", "-o", "b.fits", mentions=["d.fits", "ROWORDER"])


@pytest.mark.parametrize(
    ("kind", "cards", "white"),
    [
        ("u2", {"SATURATE": 15000}, 15000),
        ("u2", {"SATURATE": 90000}, 65535),
        ("u2", {"DATAMAX": 4095}, 4095),
        ("u2", {"DATAMAX": 963}, 65535),
        ("f4", {"RPWHITE": 1000.5, "SATURATE": 9}, 1000.5),
        ("i2", {}, 32767),
    ],
)
def test_white_is_read_and_remembered(kind, cards, white):
    write("a.fits", FRAME.astype(kind), **cards)
    assert probe("a.fits")["cameras"][0]["white"] == white
    run("a.fits", "-o", "b.fits")
    assert header_of("b.fits").get("RPWHITE") == (None if white in (32767, 65535) else white)


def test_white_is_not_trusted_in_a_copy_of_another_type():
    write("a.fits", FRAME)
    run("a.fits", "--bits", 12, "-o", "b.fits")
    fits.writeto("c.fits", np.float32(FRAME * 8), header_of("b.fits"))
    assert [probe(name)["cameras"][0]["white"] for name in ("b.fits", "c.fits")] == [4095, 65535]


def test_time_place_and_exposure_pass_through_another_format():
    cards = {"DATE-OBS": "2024-03-01T22:10:05.5", "EXPTIME": 0.25, "INSTRUME": "one"}
    write("a.fits", FRAME, **cards, SITELAT="-33 30 00", SITELONG=289.25)
    run("a.fits", "-o", "b.tif")
    run("b.tif", "-o", "c.fits")
    header = header_of("c.fits")
    assert {key: header[key] for key in cards} == cards
    assert (header["SITELAT"], header["SITELONG"]) == pytest.approx((-33.5, -70.75))


def test_a_picture_stays_one():
    write("a.fits", FRAME)
    run("a.fits", "--bits", 10, "-p", "gamma srgb", "-o", "b.fits")
    run("b.fits", "-o", "b.pgm", "--depth", 16)
    run("b.pgm", "-o", "c.fits")
    assert header_of("c.fits")["RPKIND"] == "SRGB"


@pytest.mark.parametrize(("kind", "top"), [("u1", 254), ("u1", 255), ("u2", 65534), ("u2", 65535)])
def test_invalid_integers_are_blank_and_zeros_are_not(kind, top):
    write_image("a.png", np.array([[0, 5, top, 9]], kind))
    write_image("m.png", np.uint8([[1, 0, 1, 1]]))
    run("a.png", "-p", "mask m.png", "--depth", 8 * int(kind[1]), "-o", "b.fits")
    assert header_of("b.fits")["BITPIX"] > 0
    np.testing.assert_array_equal(fits.getdata("b.fits"), [[0, np.nan, top, 9]])
    assert probe("b.fits")["cameras"][0]["white"] == np.iinfo(kind).max
    shifted = run("b.fits", "--shift", 1, "--depth", "f32", "-o", "-").stdout
    np.testing.assert_array_equal(np.frombuffer(shifted, "<f4"), [0, np.nan, top >> 1, 4])
