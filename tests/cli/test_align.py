"""`rigpipe align`, on views of a scene whose true homographies are known."""

import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage

from command import rigpipe, run
from images import files_under, write_bytes, write_image
from reference.geometry import pixel_centres, project

SIZE = (320, 240)
TRUTHS = {
    "shift": [[1, 0, 13.4], [0, 1, -7.7], [0, 0, 1]],
    "affine": [[1.02, 0.03, -9], [-0.02, 0.99, 11], [0, 0, 1]],
    "homography": [[1.01, -0.02, 8], [0.015, 1.02, -12], [6e-5, -4e-5, 1]],
}
ALIGN = ("align", "in", "--reference", "main", "-o", "fit")


def view(to_reference=((1, 0, 0), (0, 1, 0), (0, 0, 1)), seed=1):
    noise = np.random.default_rng(seed).normal(0, 1, (400, 480))
    scene = sum(sigma * ndimage.gaussian_filter(noise, sigma) for sigma in (2, 5, 12))
    x, y, _ = project(to_reference, *pixel_centres(SIZE))
    return (30000 + 5000 * ndimage.map_coordinates(scene, (y + 80, x + 80))).astype(np.uint16)


def assert_fit(camera, truth, within=0.1):
    storage = cv2.FileStorage(f"fit/{camera}.yaml", cv2.FILE_STORAGE_READ)
    assert storage.getNode("rigpipe_format").real() == 1
    found, true = (
        project(matrix, *pixel_centres(SIZE))[:2] for matrix in (storage.getNode("H").mat(), truth)
    )
    np.testing.assert_allclose(found, true, rtol=0, atol=within)


def score_of(camera, result):
    (line,) = (line for line in result.stdout.decode().splitlines() if re.match(rf"\W*{camera}\b", line))
    return float(re.search(r"-?\d\.\d+", line)[0])


@pytest.mark.parametrize("model", TRUTHS)
def test_a_known_motion_is_found_even_with_inverted_contrast(model):
    write_image("in/main/1.png", view())
    write_image("in/same/1.png", view(TRUTHS[model]))
    write_image("in/inverted/1.png", ~view(TRUTHS[model]) // 3)
    result = rigpipe(*ALIGN, "--model", model)
    assert_fit("main", np.eye(3), within=0)
    for camera in ("same", "inverted"):
        assert_fit(camera, TRUTHS[model])
        assert score_of(camera, result) > 0.9


def test_the_pipeline_runs_before_the_fit():
    write_image("in/main/1.png", view())
    write_image("in/mirrored/1.png", view(TRUTHS["homography"])[:, ::-1])
    rigpipe(*ALIGN, "-p", "flip h only=mirrored")
    assert_fit("mirrored", TRUTHS["homography"])


@pytest.mark.parametrize("other", ["another scene", "blank"])
def test_a_poor_fit_fails_and_is_not_written(other):
    write_image("in/main/1.png", view())
    write_image("in/good/1.png", view(TRUTHS["shift"]))
    write_image("in/lost/1.png", view(seed=2) * (other != "blank"))
    rigpipe(*ALIGN, status=1).assert_mentions("lost")
    assert files_under("fit") == ["good.yaml", "main.yaml"]


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ((1, 2, 3), []),
        ([1403636579763555584 + step * 50_000_000 for step in range(3)], []),
        ((1, 2, 3), ["--hold", "late"]),
    ],
    ids=["keys", "times", "held"],
)
def test_the_fit_uses_the_first_set_that_has_every_camera(keys, options):
    for seed, key in enumerate(keys):
        write_image(f"in/main/{key}.png", view(seed=seed))
        if seed:
            write_image(f"in/late/{key}.png", view(TRUTHS["shift" if seed == 1 else "affine"], seed))
    rigpipe(*ALIGN, *options)
    assert_fit("late", TRUTHS["shift"])


def test_a_recording_is_fitted_from_its_first_whole_set():
    run("synthetic:2", "--size", "320x240", "--fps", 50, "--frames", 1, "--record", "in")
    index = Path("in/recording.jsonl")
    header, whole = index.read_text().splitlines()
    early = '{"set":"early","frames":[{"file":"early.tif"},null]}'
    write_image("in/cam0/00000000.tif", view())
    write_image("in/cam1/00000000.tif", view(TRUTHS["shift"]))
    index.write_text(f"{header}\n{early}\n")
    rigpipe("align", "in", "--reference", "cam0", "-o", "fit", status=2).assert_mentions("every camera")
    index.write_text(f"{header}\n{early}\n{whole}\n")
    rigpipe("align", "in", "--reference", "cam0", "-o", "fit")
    assert_fit("cam1", TRUTHS["shift"])


def test_cameras_that_never_meet_are_refused():
    write_image("in/main/1.png", view())
    write_image("in/other/2.png", view())
    rigpipe(*ALIGN, status=2).assert_mentions("every camera", "--match order")


@pytest.mark.parametrize(("spoilt", "status", "files"), [("bad", 1, ["main.yaml"]), ("main", 2, [])])
def test_a_damaged_frame_costs_its_cameras_fit_or_the_references_all(spoilt, status, files):
    for camera in ("bad", "main"):
        write_image(f"in/{camera}/1.png", view())
    os.truncate(f"in/{spoilt}/1.png", 200)
    rigpipe(*ALIGN, status=status).assert_mentions(f"{spoilt}/1.png")
    assert files_under("fit") == files


def test_fits_are_replaced_only_when_asked():
    write_image("in/main/1.png", view())
    write_image("in/other/1.png", view(TRUTHS["shift"]))
    write_bytes("fit/other.yaml", b"precious")
    rigpipe(*ALIGN, status=2).assert_mentions("other.yaml", "--overwrite")
    assert files_under("fit") == ["other.yaml"]
    assert Path("fit/other.yaml").read_bytes() == b"precious"
    rigpipe(*ALIGN, "--overwrite")
    assert_fit("other", TRUTHS["shift"])


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ([], ["--reference"]),
        (["--reference", "mian"], ["mian", "main"]),
        (["--reference", "main", "--model", "rigid"], ["rigid", "affine"]),
    ],
)
def test_refusals(options, mentions):
    for camera in ("main", "other"):
        write_image(f"in/{camera}/1.png", view())
    rigpipe("align", "in", *options, "-o", "fit", status=2).assert_mentions(*mentions)
    assert files_under("fit") == []


def test_strict_fails_on_an_incomplete_set():
    for name in ("main/1", "main/2", "other/1"):
        write_image(f"in/{name}.png", view())
    job = (*ALIGN, "--model", "shift", "--frames", 2, "--overwrite")
    rigpipe(*job)
    rigpipe(*job, "--strict", status=1).assert_mentions("set 2", "other")
