"""Filters, and the stages that change the scale."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .frame import correlate, doubt, valid_median
from .geometry import size_from


def spacing(frame):
    """A mosaic's neighbours are those of the same site. The frame is mirrored as a whole."""
    return 2 if frame.bayer else 1


def blur(frame, value):
    sigma, step = float(value), spacing(frame)
    radius = int(4 * sigma + 0.5)
    if radius == 0:
        return frame
    taps = np.zeros((1, 2 * radius * step + 1))
    taps[0, ::step] = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    taps /= taps.sum()
    return frame.holding(correlate(correlate(frame.values, taps), taps.T))


def sharpen(frame, value, sigma=1):
    return frame.holding(frame.values + float(value) * (frame.values - blur(frame, sigma).values))


def window(frame, side):
    """The side x side neighbours of every sample, stacked in raster order."""
    values, step = frame.values, spacing(frame)
    reach = side // 2 * step
    padded = np.pad(values, [(reach, reach)] * 2 + [(0, 0)] * (values.ndim - 2), mode="reflect")
    views = sliding_window_view(padded, (2 * reach + 1,) * 2, axis=(0, 1))[..., ::step, ::step]
    return np.moveaxis(views.reshape(*values.shape, -1), -1, 0)


def eight_neighbours(frame):
    return np.delete(window(frame, 3), 4, axis=0)


def median(frame, value):
    return frame.holding(np.where(np.isnan(frame.values), np.nan, valid_median(window(frame, int(value)))))


def bilateral(frame, limit, nearness, together=False):
    rows, columns = np.indices((5, 5)).reshape(2, -1) - 2
    squares = (rows**2 + columns**2).reshape(-1, *[1] * frame.values.ndim)
    differences = window(frame, 5) - frame.values
    distances = (differences**2).sum(axis=-1, keepdims=True) if together else differences**2
    weights = np.nan_to_num(np.maximum(1 - distances / limit**2, 0) ** 2) * nearness(squares) * (squares < 8)
    return frame.values + np.nansum(weights * differences, axis=0) / weights.sum(axis=0)


def denoise(frame, value):
    sigma = max(float(value), 1e-20)
    if not frame.is_rgb:
        return frame.holding(bilateral(frame, 5.5 * sigma, lambda squares: np.exp(-squares / 4)))
    axes = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
    turned = (frame.values[..., None, :] * axes).sum(axis=-1)
    brightness = denoise(frame.holding(turned[..., 0]), value).values
    colours = bilateral(frame.holding(turned[..., 1:]), 8 * sigma, np.ones_like, together=True)
    return frame.holding(np.dstack([brightness, colours]) @ axes)


def mend_listed(frame, path):
    listed = np.zeros(frame.values.shape, bool)
    for line in Path(path).read_text().splitlines()[1:]:
        x, y = map(int, line.split(",")[:2])
        listed[y, x] = True
    sound = frame.holding(np.where(listed, np.nan, frame.values))
    return frame.holding(np.where(listed, valid_median(eight_neighbours(sound)), frame.values))


def spot_lead(frame, sign):
    """How far the touching pixels stand out: one above both of its like across the line from the centre,
    and one on the other axis above either."""
    step, (width, height) = spacing(frame), frame.size
    padded = np.pad(frame.values, [(2, 2)] * 2 + [(0, 0)] * (frame.values.ndim - 2), mode="reflect")

    def tap(dx, dy):
        return padded[2 + dy : 2 + dy + height, 2 + dx : 2 + dx + width]

    # By axis, touching pixel and side.
    leads = [
        [[tap(near, 0) - tap(near, side) for side in (-step, step)] for near in (-1, 1)],
        [[tap(0, near) - tap(side, near) for side in (-step, step)] for near in (-1, 1)],
    ]
    leads = np.nan_to_num(sign * np.array(leads), nan=-np.inf)
    return np.minimum(leads.min(axis=2).max(axis=1), leads.max(axis=(1, 2))[::-1]).max(axis=0)


def defects(frame, value=None, margin=0.03):
    if value:
        return mend_listed(frame, value)
    values, ordered = frame.values, np.sort(eight_neighbours(frame), axis=0)
    medians = valid_median(ordered)
    beyond = np.maximum(values - ordered[6], ordered[1] - values)
    excess = beyond - float(margin) * frame.white - 2 * (ordered[5] - ordered[2])
    bright = values > medians
    noise = np.where(bright, ordered[3] - ordered[0], ordered[7] - ordered[4])
    lead = spot_lead(frame, np.where(bright, 1, -1))
    height = np.abs(values - medians)
    excess = np.minimum(excess, np.clip(2 * noise, 0.04 * height, 0.12 * height) - lead)
    suspect = ~np.isnan(ordered[7])
    mended = np.where(suspect & (excess > 0), medians, values)
    return frame.holding(mended, doubt(suspect & (np.abs(excess) < 1e-6 * frame.white)))


def bin_(frame, value):
    side, cell = int(value), spacing(frame)
    width, height = (length // (side * cell) for length in frame.size)
    kept = frame.values[: height * side * cell, : width * side * cell]
    means = kept.reshape(height, side, cell, width, side, cell, -1).mean(axis=(1, 4))
    return frame.holding(means.reshape(height * cell, width * cell, *kept.shape[2:]))


def shares(old, new, index):
    """What one output pixel takes of each input pixel, along one side. Whole numbers keep zeros exact."""
    pixels = np.arange(old)
    if new < old:
        overlaps = np.minimum((index + 1) * old, (pixels + 1) * new) - np.maximum(index * old, pixels * new)
        return np.maximum(overlaps, 0) / old
    centre = np.clip((2 * index + 1) * old - new, 0, 2 * new * (old - 1))
    return np.maximum(2 * new - np.abs(2 * new * pixels - centre), 0) / (2 * new)


def resize_rows(values, count):
    weights = (shares(len(values), count, index) for index in range(count))
    return np.stack([np.tensordot(row[row > 0], values[row > 0], 1) for row in weights])


def resize(frame, value):
    width, height = size_from(value)
    return frame.holding(resize_rows(resize_rows(frame.values, height).swapaxes(0, 1), width).swapaxes(0, 1))


STAGES = (blur, sharpen, median, denoise, defects, bin_, resize)
