"""`register`, on scenes whose motion is known. test_recipes.py has the real frames."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from astropy.wcs import WCS

from command import refused, rigpipe, run
from images import read_image, write_bytes, write_image
from skies import exposed, land, marked, misplacement, motion, moved, scatter_stars, sky

SHAPE = (200, 260)
STILL = np.eye(3)
STARS = scatter_stars(SHAPE, 70)


def write_frames(frames, folder="in"):
    for number, frame in enumerate(frames):
        write_image(f"{folder}/{number:02}.tif", frame)


def write_skies(motions, folder="in", hot=0, shape=SHAPE, stars=STARS):
    write_frames(
        [marked(exposed(sky(shape, stars, matrix), seed, hot)) for seed, matrix in enumerate(motions)], folder
    )


def results(folder="out"):
    return {int(path.stem): read_image(path) for path in sorted(Path(folder).glob("*.tif"))}


def register(pipeline="register", *options, **more):
    run("in", "-p", pipeline, "--depth", "f32", "-o", "out/{frame}.tif", *options, **more)
    return results()


def assert_covers(image, matrix, shape=SHAPE):
    x, y = moved(matrix, *np.indices(image.shape[:2])[::-1])
    inside = np.min([x, y, shape[1] - 1 - x, shape[0] - 1 - y], axis=0)
    assert np.isnan(image[inside < -0.5]).all()
    assert np.isfinite(image[inside > 0.5]).all()


def test_stars_are_found_at_any_turn_and_after_a_long_drift():
    motions = [
        STILL,
        STILL,
        motion(SHAPE, (0.4, -0.3)),
        motion(SHAPE, (104.3, -80.1)),
        motion(SHAPE, (7.5, 3.2), 180),
    ]
    motions += [motion(SHAPE, (-30, 11), 63.3, 1.02), motion(SHAPE, (5, 5), 2, tilt=(5e-5, -4e-5))]
    write_skies(motions)
    images = register()
    np.testing.assert_array_equal(images[0], read_image("in/00.tif"))
    for number, matrix in enumerate(motions):
        assert misplacement(images[number], matrix) < 0.06, number
        assert_covers(images[number], matrix)


@pytest.mark.parametrize("slope", [3, 12])
def test_a_sloping_sky_does_not_pull_the_stars(slope):
    """Twilight stays with the camera, so after a meridian flip it would pull them the other way."""
    motions, glow = [STILL, motion(SHAPE, (7.5, 3.2), 180)], slope * np.indices(SHAPE).sum(axis=0)
    write_frames(
        [marked(exposed(sky(SHAPE, STARS, matrix) + glow, seed)) for seed, matrix in enumerate(motions)]
    )
    assert misplacement(register()[1], motions[1]) < 0.06


@pytest.mark.parametrize("shape", [SHAPE, (620, 900)])
def test_texture_is_found_after_a_long_drift_or_a_small_turn(shape):
    motions = [STILL, motion(shape, (0.3, 0.6)), motion(shape, (-0.4 * shape[1], 0.4 * shape[0] - 0.5))]
    motions += [motion(shape, (9, -14), 5, 1.03, (2e-5, 0))]
    write_frames(
        [
            marked(exposed(land(shape, matrix) * (1 + seed / 9), seed, hot=200))
            for seed, matrix in enumerate(motions)
        ]
    )
    images = register()
    for number, matrix in enumerate(motions):
        assert misplacement(images[number], matrix) < 0.06, number


@pytest.mark.parametrize("before", ["", "blur 0.8 |"])
def test_hot_pixels_do_not_hold_it_still_even_when_they_look_like_stars(before):
    motions = [STILL, motion(SHAPE, (0.7, 0.4)), motion(SHAPE, (13.3, -6.6), 1)]
    write_skies(motions, hot=120)
    images = register(f"{before} register")
    for number, matrix in enumerate(motions):
        assert misplacement(images[number], matrix) < 0.1


def write_pairs(pairs):
    """Each pair is a camera."""
    for camera, frames in pairs.items():
        write_frames([marked(frame) for frame in frames], f"in/{camera}")


def test_a_small_field_with_few_stars_in_common_is_right_or_refused():
    shape, pairs, motions = (128, 128), {}, {}
    for seed in range(1, 9):
        stars = scatter_stars(shape, 12 + 13 * (seed % 2), seed)
        motions[f"c{seed}"] = motion(shape, (51 + seed / 9, 51.3 * (-1) ** (seed // 2)))
        pairs[f"c{seed}"] = [
            exposed(sky(shape, stars, at), seed + key) for key, at in enumerate([STILL, motions[f"c{seed}"]])
        ]
    pairs["unrelated"] = [pairs["c1"][0], pairs["c3"][0]]
    write_pairs(pairs)
    run("in", "-p", "register", "-o", "out", status=1)
    fitted = {path.parent.name: read_image(path) for path in Path("out").glob("*/01.tif")}
    assert len(fitted) >= 6
    assert max(misplacement(image, motions[name]) for name, image in fitted.items()) < 0.1

    rigpipe("align", "a=in/c1/00.tif", "b=in/c1/01.tif", "--reference", "a", "-o", "fit")
    run("in/c1/01.tif", "-p", "warp fit/b.yaml", "-o", "warped.tif")
    assert misplacement(read_image("warped.tif"), motions["c1"]) < 0.1


def test_defects_that_hide_most_stars_are_not_taken_for_a_field_at_rest():
    stars = scatter_stars(SHAPE, 12, seed=3)
    write_skies([STILL, STILL, motion(SHAPE, (150, 110))], hot=120, stars=stars)
    assert list(register("blur 0.8 | register", status=1)) == [0, 1]


def test_a_mosaics_colours_stay_apart():
    levels = np.tile([[9000, 3000], [3000, 0]], (100, 130))
    motions = [STILL, motion(SHAPE, (11, 4.5)), motion(SHAPE, (3.3, -8), 180)]
    write_frames(
        [
            exposed(sky(SHAPE, STARS, matrix, 2), seed, 50) + np.uint16(levels)
            for seed, matrix in enumerate(motions)
        ]
    )
    for image in register("register", "--bayer", "rggb").values():
        light = image - levels - 500
        assert np.nanpercentile(np.abs(light - sky(SHAPE, STARS, STILL, 2)), 90) < 25


@pytest.mark.emulated
def test_the_warp_is_cubic_in_each_channel_and_both_back_ends_agree(backend):
    shape, shift = (72, 96), (3.4, -2.3)
    stars, colours = scatter_stars(shape, 14, seed=4), np.array([1, 0.5, 0.8])
    frames = [
        np.float32(sky(shape, stars, motion(shape, at), 2)[..., None] * colours) for at in [(0, 0), shift]
    ]
    frames[0][40, 50] = np.nan
    write_frames([*frames, 0 * frames[1]])
    images = register("register model=shift", backend=backend, status=1)
    assert list(images) == [0, 1]
    np.testing.assert_array_equal(images[0], frames[0])
    # Bilinear sampling would be 6 % off.
    assert np.nanmax(np.abs(images[1] - frames[0])[2:-6, 2:-6]) < 0.01 * np.nanmax(frames[0])
    if backend != "cpu":
        np.testing.assert_array_equal(images[1], register("register model=shift", "--overwrite", status=1)[1])


def parallax(shape, number):
    return motion(shape, (4.3 + 5 * number, 8.6 - 3 * number), 0.5)


def write_bands(shape, sets):
    """Camera b's contrast is inverted, its frames are larger, and it is elsewhere in each set."""
    larger = (shape[0] + 10, shape[1] + 21)
    for number in range(sets):
        write_image(f"in/a/{number}.tif", marked(exposed(land(shape, STILL, number), 1)))
        other = 4000 - land(larger, parallax(shape, number), number) / 2
        write_image(f"in/b/{number}.tif", marked(exposed(other, 2)))


@pytest.mark.parametrize("shape", [(96, 128), (400, 520)])
def test_bands_are_fitted_in_each_set(shape, backend):
    write_bands(shape, 2)
    job = ["in", "-p", "register reference=a | bands", "--depth", "f32", "-o"]
    run(*job, "out/{frame}.tif", backend=backend)
    for number, bands in results().items():
        np.testing.assert_array_equal(bands[..., :3], read_image(f"in/a/{number}.tif"))
        assert misplacement(bands, parallax(shape, number)) < 0.06
    if backend != "cpu":
        run(*job, "on-cpu/{frame}.tif")
        np.testing.assert_equal(results(), results("on-cpu"))


def test_bands_that_share_nothing_are_fitted_through_a_third():
    shape, matrix = (320, 420), motion((320, 420), (9.4, -6.7), 0.4)
    between = motion(shape, (-3.2, 2.5))
    frames = {
        "a": land(shape, STILL, 1),
        "b": land(shape, matrix, 2),
        "c": (land(shape, between, 1) + land(shape, between, 2)) / 2,
    }
    for seed, (name, light) in enumerate(frames.items()):
        write_image(f"in/{name}/0.tif", marked(exposed(light, seed)))
    run("in", "-p", "register reference=a", "-o", "{cam}.tif")
    assert misplacement(read_image("b.tif"), matrix) < 0.3


def test_a_band_that_does_not_fit_costs_its_merge_but_not_what_came_before():
    write_bands((96, 128), 3)
    write_image("in/b/1.tif", read_image("in/b/0.tif"))
    Path("in/a/2.tif").unlink()
    pipeline = "save before/{cam}{frame}.tif | register reference=a | ( bands | save merged/{frame}.tif )"
    result = run("in", "-p", pipeline, "-o", "after/{cam}{frame}.tif", status=1)
    result.assert_counts(frames_failed=2)
    result.assert_mentions("b/1.tif", "b/2.tif", "does not fit", "lacks")
    written = {
        folder: sorted(path.stem for path in Path(folder).glob("*.tif"))
        for folder in ("before", "after", "merged")
    }
    assert written == {"before": ["a0", "a1", "b0", "b1", "b2"], "after": ["a0", "a1", "b0"], "merged": ["0"]}


def test_frames_that_do_not_fit_are_named_and_left_out_of_the_stack():
    write_skies([motion(SHAPE, (3 * i, i)) for i in range(7)], hot=60)
    write_image("in/01.tif", marked(exposed(np.zeros(SHAPE), 1, hot=60)))
    write_image("in/02.tif", exposed(sky(SHAPE, scatter_stars(SHAPE, 70, seed=2), STILL), 2, hot=60))
    write_image("in/03.tif", exposed(sky((190, 260), STARS, STILL), 3))
    write_image("in/04.tif", exposed(sky(SHAPE, STARS, motion(SHAPE, degrees=20)), 4))
    result = run("in", "-p", "register model=shift | integrate sum", "-o", "sum.tif", status=1)
    assert re.findall(r"in/(\d+)\.tif: register: it does not fit", result.stderr) == ["01", "02", "03", "04"]
    result.assert_counts(frames_failed=4)
    assert np.median(read_image("sum.tif")[..., 0]) == pytest.approx(3 * 500, abs=10)


def test_a_regular_pattern_is_not_guessed():
    x, y = np.mgrid[-40:160:20, -40:160:20].reshape(2, -1)
    write_skies([STILL, motion(SHAPE, (27, 4))], shape=(110, 130), stars=(x, y, np.full(x.shape, 3000)))
    assert list(register(status=1)) == [0]


@pytest.mark.parametrize("after", ["", "| average 2"])
def test_shards_threads_and_resuming_change_nothing(after):
    write_skies([motion(SHAPE, (2.3 * i, -1.7 * i), i) for i in range(12)])
    write_bytes("in/00.tif", Path("in/00.tif").read_bytes()[:9000])
    write_image("in/07.tif", marked(np.zeros(SHAPE)))
    job = ["in", "-p", f"register {after}", "--depth", "f32", "-o"]
    run(*job, "whole/{frame}.tif", "--threads", 1, status=1)
    assert list(results("whole")) == [1, 2, 3, 4, 5, 6, 8, 9, 10, 11]
    for shard in range(3):
        run(*job, "shards/{frame}.tif", "--shard", f"{shard}/3", "--threads", 5, status=int(shard < 2))
    np.testing.assert_equal(results("shards"), results("whole"))
    run(*job, "resumed/{frame}.tif", "--frames", 9, "--resume", status=1)
    run(*job, "resumed/{frame}.tif", "--resume", status=1)
    np.testing.assert_equal(results("resumed"), results("whole"))


def test_resuming_after_the_first_frame_has_changed_does_all_again():
    write_skies([motion(SHAPE, (2.3 * i, 0)) for i in range(3)])
    register("register", "--resume")
    write_skies([motion(SHAPE, (0, 9))])
    assert misplacement(register("register", "--resume")[2], motion(SHAPE, (4.6, -9))) < 0.06


def write_solved(path, matrix):
    """Each frame has its own true world coordinates."""
    world = WCS(naxis=2)
    world.wcs.ctype, world.wcs.crval = ["RA---TAN", "DEC--TAN"], [80, 30]
    world.wcs.crpix, world.wcs.cd = np.add(moved(matrix, 100, 90), 1), 1e-3 * np.linalg.inv(matrix[:2, :2])
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, exposed(sky(SHAPE, STARS, matrix), 1), world.to_header())


@pytest.mark.parametrize(
    ("pipeline", "output", "centre"),
    [
        ("register only=a", "a/1", (100, 90)),
        ("register | integrate mean", "a/integrated", (100, 90)),
        ("crop 10,20,240,170 | register | flip h", "a/1", (149, 70)),
        ("register reference=a", "b/0", (100, 90)),
        ("register | register reference=a | integrate median only=b", "b/integrated", (100, 90)),
        ("register | integrate mean | register reference=a | combine mean", "combined/integrated", (100, 90)),
    ],
)
def test_world_coordinates_follow_the_reference(pipeline, output, centre):
    for name, matrix in {
        "a/0": STILL,
        "a/1": motion(SHAPE, (9, 4), 180),
        "b/0": motion(SHAPE, (-7, 3), 30),
    }.items():
        write_solved(f"in/{name}.fits", matrix)
    write_solved("in/b/1.fits", motion(SHAPE, (1, 2), 31))
    run("in", "-p", pipeline, "-o", "out")
    world = WCS(fits.getheader(f"out/{output}.fits"))
    np.testing.assert_allclose(world.wcs_world2pix(80, 30, 0), centre, atol=1e-6)


def test_cameras_on_their_own_first_frames_merge_without_world_coordinates():
    write_solved("in/a/0.fits", STILL)
    write_solved("in/b/0.fits", motion(SHAPE, (-7, 3)))
    run("in", "-p", "register | combine mean", "-o", "out.fits")
    assert "CRVAL1" not in fits.getheader("out.fits")


def test_a_maps_position_follows_the_reference():
    for number, shift in enumerate([(0, 0), (12, 5)]):
        tags = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 500 + number, 900, 0))]
        write_image(f"in/{number}.tif", exposed(sky(SHAPE, STARS, motion(SHAPE, shift)), 1), extratags=tags)
    register("register | crop 10,0,99,99")
    with tifffile.TiffFile("out/1.tif") as file:
        assert file.pages[0].tags[33922].value == (0, 0, 0, 520, 900, 0)


def test_align_has_the_same_reach():
    write_skies([STILL], "in/a", hot=60)
    matrix = motion(SHAPE, (100, -20), 171)
    write_skies([matrix], "in/b", hot=60)
    rigpipe("align", "in", "--reference", "a", "-o", "fit")
    run("in", "-p", "warp fit/{cam}.yaml", "--depth", "f32", "-o", "{cam}.tif")
    assert misplacement(read_image("b.tif"), matrix) < 0.06


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [("register reference=c", ["'c'"]), ("register reference=a only=b", ["only=", "reference"])],
)
def test_refusals(pipeline, words):
    write_bands((8, 8), 1)
    refused("in", "-p", pipeline, "-o", "out", mentions=words)
