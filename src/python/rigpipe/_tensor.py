"""The batch of the stage `tensor`."""

import math
from collections.abc import Container, Sequence

import numpy as np

from . import _core
from ._result import Result, ResultArray


class Tensor(ResultArray):
    """All cameras' frames as contiguous floats."""

    layout: str
    """Either "nchw" or "nhwc"."""
    cameras: tuple[str, ...]
    """In the order of the first axis."""
    present: tuple[bool, ...]
    """For each of those, whether the set has its frame."""

    def __init__(self, result: Result, names: Sequence[str], present: Container[str]) -> None:
        address, self.shape, bits, channels_last, cameras = result.set.batch()
        super().__init__(result, _core.BATCH, address)
        self.dtype = np.dtype(f"f{bits // 8}")
        self.strides = tuple(bits // 8 * math.prod(self.shape[axis + 1 :]) for axis in range(4))
        self.layout = "nhwc" if channels_last else "nchw"
        self.cameras = tuple(names[index] for index in memoryview(cameras).cast("i"))
        self.present = tuple(name in present for name in self.cameras)

    def __repr__(self) -> str:
        return f"<Tensor: {self._describe()}>"
