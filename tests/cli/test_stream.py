"""-o -, whose reader finds each image by its position, and what a run says of its outputs."""

import numpy as np

from command import run
from images import write_bytes, write_image


def flat(value, width=4):
    return np.full((2, width), value, np.uint16)


def write_frames(frames):
    for name, samples in frames.items():
        write_image(f"in/{name}.png", samples)


def stream_of(*images):
    return b"".join(image.tobytes() for image in images)


def test_an_absent_or_failed_frame_is_zeros_of_its_cameras_size(backend):
    write_frames({"a/1": flat(1), "a/3": flat(3), "b/2": flat(2, 6), "b/3": flat(4, 6)})
    write_bytes("in/a/2.png", b"damaged")
    write_bytes("in/a/4.png", b"damaged")
    result = run("in", "-p", "gain 2", "-o", "-", status=1, backend=backend)
    sets = [(2, 0), (0, 4), (6, 8), (0, 0)]
    assert result.stdout == b"".join(stream_of(flat(a), flat(b, 6)) for a, b in sets)
    result.assert_counts(frames_written=4, frames_failed=2)


def test_a_merge_that_is_skipped_is_zeros():
    write_frames({"a/1": flat(1), "b/1": flat(3), "a/2": flat(9), "a/3": flat(5), "b/3": flat(7)})
    assert run("in", "-p", "combine mean", "-o", "-").stdout == stream_of(flat(2), flat(0), flat(6))


def test_zeros_follow_a_change_of_size_which_is_named():
    write_frames({"a/1": flat(1), "a/2": flat(2, 8)} | {f"b/{key}": flat(9) for key in (1, 2, 3)})
    result = run("in", "-o", "-")
    assert result.stdout == stream_of(flat(1), flat(9), flat(2, 8), flat(9), flat(0, 8), flat(9))
    result.assert_mentions("from set 1 on, camera a is 8x2")


def test_a_run_states_each_outputs_size_and_layout():
    rig = ("synthetic:4", "--size", "16x8", "--size", "cam3=8x8", "--bayer", "rggb", "--frames", 1)
    run(*rig, "-p", "save raw | demosaic", "--depth", 8, "-o", "-").assert_mentions(
        "raw gets cam0 to cam2: 16x8 Bayer rggb, 16 bits, as png",
        "standard output gets cam0 to cam2: 16x8 RGB, 8 bits (rgb24)",
        "standard output gets cam3: 8x8 RGB",
    )
