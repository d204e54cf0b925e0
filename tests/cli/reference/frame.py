"""What the stages of the reference work on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    values: np.ndarray  # height x width, or height x width x channels
    white: float
    bayer: str | None = None
    # What the last stage may be off by, beyond the usual count. Infinite where rounding decides a branch.
    slack: np.ndarray | float = 0
    # After geometric stages: the samples before them, and the way back to those, so as to sample once.
    origin: tuple[np.ndarray, Callable] | None = None
    past: "Past | None" = None  # None for a camera's own frame

    @property
    def size(self):
        return self.values.shape[1::-1]

    @property
    def channels(self):
        return self.values.shape[2] if self.values.ndim == 3 else 1

    @property
    def is_rgb(self):
        return self.channels == 3

    def sites(self):
        """Each pixel's site: 0 red, 1 green in red's row, 2 green in blue's row, 3 blue."""
        red_row, red_column = divmod(self.bayer.index("r"), 2)
        rows, columns = np.indices(self.values.shape)
        return 2 * (rows % 2 != red_row) + (columns % 2 != red_column)

    def colours(self):
        """Each sample's colour, 0 to 2, on a mosaic or RGB."""
        return (self.sites() + 1) // 2 if self.bayer else np.broadcast_to([0, 1, 2], self.values.shape)

    def holding(self, values, slack=0):
        return Frame(np.asarray(values, np.float64), self.white, self.bayer, slack, past=self.past)

    def spread(self, plane):
        """One value for each pixel, shaped to serve all its channels."""
        return plane[..., None] if plane.ndim < self.values.ndim else plane


@dataclass(frozen=True)
class Past:
    """What merges need to know of a frame's way from its camera."""

    source: Frame
    full_scale: float
    stages: tuple = ()
    has_moved_saturation: bool = False


def past_of(frame):
    return frame.past or Past(frame, frame.white)


def numbers(text):
    return np.array([float(part) for part in text.split(",")])


def finite_mean(values):
    finite = values[np.isfinite(values)]
    return finite.mean() if finite.size else np.nan


def valid_median(stack):
    ordered, count = np.sort(stack, axis=0), (~np.isnan(stack)).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, index, axis=0)[0] for index in ((count - 1) // 2, count // 2))
    return (low + high) / 2


def valid_mean(stack):
    return np.nansum(stack, axis=0) / (~np.isnan(stack)).sum(axis=0)


def doubt(near_a_limit):
    return np.where(near_a_limit, np.inf, 0)


def correlate(values, taps):
    """Mirrors at the borders. Zero taps read nothing, so an invalid sample spreads only where it counts."""
    height, width = values.shape[:2]
    margins = [(side // 2,) * 2 for side in taps.shape] + [(0, 0)] * (values.ndim - 2)
    padded = np.pad(values, margins, mode="reflect")
    return sum(taps[y, x] * padded[y : y + height, x : x + width] for y, x in np.argwhere(taps))
