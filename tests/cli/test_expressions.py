"""`expr`, and every operator of the language."""

import re
from pathlib import Path

import numpy as np
import pytest

from command import run
from images import ramp, read_folder, read_image, write_bytes, write_image
from reference.expressions import OPERATORS, PER_SAMPLE
from rigs import MOSAICS, PICTURES, Camera, Rig, assert_identical, cameras_from, for_each


def test_variables(backend):
    cameras = cameras_from(np.random.default_rng(1), MOSAICS + PICTURES)
    texts = list(PER_SAMPLE)
    others = for_each(cameras[::3], lambda camera: f'"{texts[cameras.index(camera) % len(texts)]}"')
    Rig(cameras).check(f'expr "{texts[1]}" {others}', backend=backend)


def test_every_operator(backend):
    """The first operand is the sample. The second comes from the row, in quarters from -4 to 4, or is NaN."""
    rng = np.random.default_rng(2)
    row = [np.nan, *np.arange(-4, 4.1, 0.25), *rng.uniform(-30, 30, 100), *np.geomspace(1e-3, 50, 31)]
    a = np.tile(np.float32(row), (34, 1))
    b = np.broadcast_to(np.append(np.arange(33) / 4 - 4, np.nan)[:, None], a.shape)
    operands = {"a": "v", "b": "(y == 33 ? nan : y / 4 - 4)"}
    texts = {f"c{index}": text for index, text in enumerate(OPERATORS)}
    rig = Rig([Camera(name, {1: a}) for name in texts])

    def spelt(camera):
        return '"' + re.sub(r"\b[ab]\b", lambda name: operands[name[0]], texts[camera.name]) + '"'

    pipeline = f"expr {for_each(rig.cameras, spelt)}"
    images = rig.process(pipeline, backend=backend)
    for name, text in texts.items():
        with np.errstate(all="ignore"):
            expected = OPERATORS[text](a.astype(float), b)
        np.testing.assert_allclose(images[f"{name}/1"], expected, rtol=1e-6, atol=0, err_msg=text)
    assert_identical(images, rig.process(pipeline, env={"RIGPIPE_CPU": "plain"}))


@pytest.mark.parametrize("text", ["WHITE - V", " ( white )-v ", "-v + 1e0 * white"])
def test_spellings(text):
    rig = Rig([Camera("a", {1: np.uint16([[1, 10]])}, 100)])
    assert rig.process(f'expr "{text}"')["a/1"].tolist() == [[99, 90]]


def test_each_frame_brings_its_own_exposure(backend):
    for key, exposure in ((1, 0.5), (2, 4), (3, None), (4, 0.25)):
        cards = {"SIMPLE": "T", "BITPIX": 16, "NAXIS": 2, "NAXIS1": 6, "NAXIS2": 4, "EXPTIME": exposure}
        header = "".join(f"{name:8}= {value:>20}".ljust(80) for name, value in cards.items() if value) + "END"
        write_bytes(f"in/a/{key}.fits", header.ljust(2880).encode() + (b"\0\x64" * 24).ljust(2880, b"\0"))
    result = run("in", "-p", "expr v/exposure", "-o", "out/{frame}.tif", status=1, backend=backend)
    result.assert_mentions("3.fits", "expr", "no tag for its exposure")
    result.assert_counts(frames_failed=1, allocations_after_start=0)
    assert {key: samples[0, 0] for key, samples in read_folder("out").items()} == {
        "1": 200,
        "2": 25,
        "4": 400,
    }


@pytest.mark.parametrize("sets", [[], ["--shard", "1/2"]])
def test_time_counts_from_the_first_frame_of_the_input(sets, backend):
    seconds = {"23:59:58": 0, "23:59:59": 1} | {
        f"00:00:{second:02}": 2 + second for second in range(0, 40, 4)
    }
    for number, time in enumerate(seconds):
        write_image(f"in/{number}.tif", ramp(), datetime=f"2024:03:0{1 + (number > 1)} {time}")
    run("in", "-p", "expr time", "-o", "out/{frame}.tif", *sets, backend=backend)
    found = {int(path.stem): read_image(path)[0, 0] for path in Path("out").glob("*.tif")}
    assert 11 in found
    assert found.items() <= dict(enumerate(seconds.values())).items()


def test_time_is_that_of_the_names_and_a_frame_without_one_is_named():
    for name in ("1700000000.25", "1700000001.75"):
        write_image(f"in/{name}.png", ramp())
    run("in", "--match", "time", "-p", "expr time", "-o", "out/{set}.tif")
    assert [frame[0, 0] for frame in read_folder("out").values()] == [0, 1.5]
    write_image("plain.png", ramp())
    run("plain.png", "-p", "expr time", "-o", "none.tif", status=1).assert_mentions("plain.png", "time")
