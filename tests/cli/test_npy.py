"""NumPy arrays as frames, maps and outputs."""

from pathlib import Path

import numpy as np
import pytest

from command import probe, refused, run
from images import files_under, noise, ramp, write_bytes, write_image


def assert_frames(path, frames):
    """`frames` is N x H x W x C."""
    (camera,) = probe(path)["cameras"]
    assert (camera["height"], camera["width"], camera["channels"]) == frames.shape[1:]
    assert run(path, "--depth", "f32", "-o", "-").stdout == frames.astype("<f4").tobytes()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_every_type_in_both_byte_orders(kind, order):
    samples = noise((5, 37), kind)
    np.save("a.npy", samples.astype(order + kind))
    run("a.npy", "-o", "b.npy")
    expected = samples if kind in ("u1", "u2") else samples.astype(np.float32)
    np.testing.assert_array_equal(np.load("b.npy"), expected, strict=True)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["u1", ">f8"])
@pytest.mark.parametrize(
    ("shape", "meaning"),
    [
        ((5, 7), (1, 5, 7, 1)),
        ((5, 7, 1), (1, 5, 7, 1)),
        ((5, 7, 3), (1, 5, 7, 3)),
        ((2, 7, 16), (1, 2, 7, 16)),
        ((3, 5, 17), (3, 5, 17, 1)),
        ((4, 5, 7, 3), (4, 5, 7, 3)),
    ],
)
def test_shapes(shape, meaning, dtype, order):
    samples = noise(shape, dtype)
    np.save("a.npy", np.asarray(samples, order=order))
    assert_frames("a.npy", samples.reshape(meaning))


@pytest.mark.parametrize("order", "CF")
def test_a_stack_with_channels_first(order):
    samples = noise((2, 3, 5, 20), "u2")
    np.save("a.npy", np.asarray(samples, order=order))
    assert_frames("a.npy", np.moveaxis(samples, 1, 3))


def test_arrays_serve_as_dark_flat_and_mask():
    write_image("in/1.npy", np.full((2, 2), 110, np.uint16))
    np.save("dark.npy", np.full((2, 2), 10))
    np.save("flat.npy", [[1.0, 2], [4, 1]])
    np.save("mask.npy", [[True, True], [True, False]])
    run("in", "-p", "dark dark.npy | flat flat.npy | mask mask.npy", "--depth", "f32", "-o", "out")
    np.testing.assert_array_equal(np.load("out/cam0/1.npy"), [[200, 100], [50, np.nan]])


def test_calibration_arrays_among_frames_are_no_frames():
    write_image("in/left/1.png", ramp())
    write_image("in/left/map1.npy", ramp())
    write_image("in/right/shot1x.npy", ramp())
    write_image("in/cal/K1.npy", np.eye(3))
    write_image("in/times.npy", np.arange(99))
    run("in", "-o", "out").assert_mentions("in/left", "passed over")
    assert files_under("out") == ["left/1.png", "right/shot1x.npy"]


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize(
    ("array", "mentions"),
    [
        (np.array([[Trap()]]), ["pickled"]),
        (np.zeros((2, 2), complex), ["c16"]),
        (np.zeros((2, 2), [("a", "u2")]), ["type"]),
        (np.zeros(9), ["shape", 9]),
        (np.zeros((0, 9)), ["0 x 9"]),
        (np.zeros((1,) * 5), ["shape"]),
        (np.zeros((1, 17, 2, 17)), ["17 channels"]),
    ],
)
def test_what_is_no_frame_is_named(array, mentions):
    np.save("a.npy", array)
    refused("a.npy", "-o", "out", mentions=["a.npy", *mentions])


@pytest.mark.parametrize("shape", [(1, 262145), (40000, 40000), (1, 2**63 + 1)])
def test_limits_are_checked_from_the_header(shape):
    with Path("a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<u2", "fortran_order": False, "shape": shape})
    refused("a.npy", "-o", "out", mentions=["a.npy", 262144])


def test_a_stack_cut_short_keeps_its_whole_frames():
    np.save("a.npy", noise((9, 4, 20), "u2"))
    write_bytes("a.npy", Path("a.npy").read_bytes()[: -6 * 160 - 1])
    result = run("a.npy", "-o", "out", status=1)
    result.assert_counts(frames_written=2, frames_failed=1)
    result.assert_mentions("page 2", "truncated")
