"""One camera's frame."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._result import Result, ResultArray

DTYPES: dict[int, np.dtype[Any]] = {
    _core.RP_U8: np.dtype(np.uint8),
    _core.RP_U16: np.dtype(np.uint16),
    _core.RP_F32: np.dtype(np.float32),
}
PATTERNS = (None, "rggb", "grbg", "gbrg", "bggr")
STATED_BY = (None, "source", "user")


class Frame(ResultArray):
    """H x W, or H x W x C, with padded rows."""

    camera: str
    key: str
    """The frame's {frame}; empty for your own arrays."""
    white: float
    bayer: str | None

    def __init__(self, result: Result, index: int, view: tuple[Any, ...]) -> None:
        self.camera, self.key, address, height, width, channels, kind, bayer, self.white, pitch = view
        super().__init__(result, index, address)
        dimensions = 2 if channels == 1 else 3
        self.shape = (height, width, channels)[:dimensions]
        self.dtype = DTYPES[kind]
        self.strides = (pitch, channels * self.dtype.itemsize, self.dtype.itemsize)[:dimensions]
        self.bayer = PATTERNS[bayer]

    def __repr__(self) -> str:
        return f"<Frame of {self.camera!r}: {self._describe()}>"

    @functools.cached_property
    def _description(self) -> tuple[int, int, int, int | None, float, float]:
        return self._result.set.description(self._index)

    @property
    def white_stated_by(self) -> str | None:
        """Either "source" or "user"; None if `white` is only the container's."""
        return STATED_BY[self._description[0]]

    @property
    def is_picture(self) -> bool:
        """False for counts."""
        return bool(self._description[1])

    @property
    def is_srgb(self) -> bool:
        return bool(self._description[2])

    @property
    def time_ns(self) -> int | None:
        """On the clock that its set was matched by."""
        return self._description[3]

    @property
    def time(self) -> float | None:
        """The same in seconds."""
        return None if self.time_ns is None else self.time_ns / 10**9

    @property
    def exposure(self) -> float | None:
        """In seconds."""
        return self._description[4] or None

    @property
    def iso(self) -> float | None:
        return self._description[5] or None
