"""Stereo over a program's own arrays. tests/cli/test_disparity.py and test_depth.py check the samples."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arrays import noise
from calibrations import write_text
from products import import_package

rigpipe = import_package()

LENS = "[100, 0, 23.5, 0, 100, 9.5, 0, 0, 1]"
PAIR = f"M1: {LENS}\nM2: {LENS}\nD1: [0, 0, 0, 0, 0]\nD2: [0, 0, 0, 0, 0]\nR: [0, 0, 0]\nT: [-0.1, 0, 0]\n"


def test_depth_follows_changes_to_either_camera(backend):
    wall = noise((20, 53))
    pair = {"left": wall[:, :48], "right": wall[:, 5:]}
    stages = f"rectify {write_text('pair.yaml', PAIR)} | crop 2,0,40,20 | disparity range=0,12 | depth"
    pipeline = rigpipe.Pipeline(stages, backend=backend)
    frames = pipeline(pair)
    assert list(frames) == ["left"]
    first = np.array(frames["left"])
    assert np.nanmedian(first) == pytest.approx(2, rel=0.01)

    pipeline.change("crop", {"right": [5, 0, 40, 20]})
    assert np.nanmedian(pipeline(pair)["left"]) == pytest.approx(2, rel=0.01)
    pipeline.change("crop", {"right": [2, 0, 40, 20]})
    assert_array_equal(pipeline(pair)["left"], first)
    pipeline.change("disparity", range=[-20, 30])
    assert np.nanmedian(pipeline(pair)["left"]) == pytest.approx(2, rel=0.01)
    with pytest.raises(rigpipe.Error, match="right"):
        pipeline({"left": pair["left"], "right": None})
