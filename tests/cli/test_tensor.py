"""The stage `tensor`, written as .npy files. tests/python/test_batches.py takes it from the device."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command import refused, run

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
NORMALISED = "tensor mean=0.485,0.456,0.406 std=0.229,0.224,0.225"


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 4096, shape).astype(np.uint16)


def write_rig(**cameras):
    """Each camera's frames, with None for one that it lacks."""
    for name, frames in cameras.items():
        Path("rig", name).mkdir(parents=True)
        for key, frame in enumerate(frames):
            if frame is not None:
                np.save(f"rig/{name}/{key}.npy", frame)
    return "rig"


def batch(pipeline, *options, **more):
    run("rig", "-p", pipeline, *options, "-o", "batch/{set}.npy", "--overwrite", **more)
    return np.load("batch/0.npy")


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(("kind", "dtype"), [("f16", np.float16), ("f32", np.float32)])
@pytest.mark.parametrize("before", ["", "gain 1 | "])
def test_the_formula_in_each_form(backend, layout, kind, dtype, before):
    frames = noise(3, 61, 45, 3)
    write_rig(a=frames[:1], b=frames[1:2], c=frames[2:])
    whites = np.float32([4095, 1023, 4095])[:, None, None, None]
    expected = ((frames / whites - MEAN) / STD).astype(dtype)
    pipeline = f"{before}{NORMALISED} type={kind} layout={layout}"
    result = batch(pipeline, "--bits", 12, "--bits", "b=10", backend=backend)
    assert_array_equal(result, expected.transpose(0, 3, 1, 2) if layout == "nchw" else expected, strict=True)


def test_float16_rounds_to_nearest_even(backend):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    sizes = np.stack([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    sizes[0, 0], sizes[0, -2:] = 1e-30, (1e30, np.inf)
    frame = np.concatenate([sizes, -sizes])
    write_rig(a=[frame])
    with np.errstate(over="ignore"):
        expected = frame.astype(np.float16).view(np.uint16)
    assert_array_equal(batch("tensor", "--white", 1, backend=backend)[0, 0].view(np.uint16), expected)


@pytest.mark.parametrize(("option", "stand_in"), [("", 0), ("invalid=nan", np.nan)])
def test_absent_cameras_and_invalid_samples(backend, option, stand_in):
    frame = np.ones((5, 7, 2), np.float32)
    frame[1, 2, 1] = np.nan
    # More sets than the ring has slots, so that stale samples would show.
    write_rig(a=[frame] * 9 + [None], b=[frame] * 10)
    pipeline = f"tensor mean=0.5 layout=nhwc {option}"
    arguments = ("rig", "-p", pipeline, "-o", "batch/{frame}.npy", "--threads", 1)
    result = run(*arguments, backend=backend)
    result.assert_counts(incomplete_sets=1, frames_written=10)
    result.assert_mentions("2 x 5 x 7 x 2", "nhwc", "float16")
    whole = np.where(np.isnan(frame), stand_in, 0.5)
    assert_array_equal(np.load("batch/8.npy"), [whole, whole])
    assert_array_equal(np.load("batch/9.npy"), [np.full_like(whole, stand_in), whole])


def test_only_chooses_and_orders_and_merges_give_one():
    frames = noise(2, 6, 20)
    write_rig(a=frames[:1], b=[noise(3, 3)], c=frames[1:])
    scaled = frames[:, None] / np.float32(4095)
    assert_array_equal(batch("( stats - ) | tensor type=f32 only=c,a", "--bits", 12), scaled[::-1])
    assert_array_equal(batch("combine max only=a,c | tensor type=f32", "--bits", 12), [scaled.max(axis=0)])
    assert_array_equal(batch("integrate mean | tensor type=f32 only=a,c", "--bits", 12), scaled)


@pytest.mark.parametrize(
    ("shapes", "size", "before"),
    [
        ([(60, 1100), (61, 1033), (47, 519), (90, 2047)], "171x13", ""),
        ([(37, 71), (64, 64), (36, 40), (50, 33)], "16x16 fit=pad fill=114", "gain 1.5 | "),
        ([(128, 1280), (8, 1279), (4, 40), (5, 41)], "20x2", ""),
    ],
)
def test_mosaics_of_any_pattern_and_size_shrink_to_one_batch(backend, shapes, size, before):
    write_rig(**{name: [noise(*shape)] for name, shape in zip("abcd", shapes, strict=True)})
    options = ["--bits", 12]
    for name, pattern in zip("abcd", ("rggb", "grbg", "gbrg", "bggr"), strict=True):
        options += ["--bayer", f"{name}={pattern}"]
    pipeline = f"{before}demosaic | resize {size} | tensor type=f32"
    apart = batch(pipeline, *options, "--no-fuse", env={"RIGPIPE_CPU": "plain"})
    assert_array_equal(batch(pipeline, *options, backend=backend), apart)


def test_resume_redoes_only_a_lost_batch():
    write_rig(a=[None, *noise(2, 4, 20)], b=noise(3, 4, 20))
    arguments = ("rig", "--bits", 12, "-p", "tensor", "-o", "batch/{frame}.npy", "--resume")
    run(*arguments)
    lost = Path("batch/2.npy").read_bytes()
    os.remove("batch/2.npy")
    run(*arguments).assert_counts(sets_resumed=2)
    assert Path("batch/2.npy").read_bytes() == lost


@pytest.mark.parametrize(
    ("pipeline", "options", "words"),
    [
        ("tensor", [], ["equal", "a is 20x4", "b is 20x5", "resize"]),
        ("tensor only=a | gain 2", [], ["last"]),
        ("tensor only=a mean=1,2,3", [], ["mean", "mono"]),
        ("tensor only=a std=0", [], ["std"]),
        ("tensor only=a", ["--depth", "16"], ["--depth", "type="]),
        ("tensor only=a", ["-o", "out"], ["{set}.npy"]),
        ("tensor only=a", ["-o", "{set}.png"], ["{set}.npy"]),
        ("tensor only=a", ["-o", "one.npy"], ["one.npy"]),
        ("tensor only=b", [], ["--white"]),
    ],
)
def test_refusals(pipeline, options, words):
    write_rig(a=noise(2, 4, 20), b=noise(2, 5, 20).astype(np.float32))
    refused("rig", "-p", pipeline, *options, mentions=words)
