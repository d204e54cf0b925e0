"""Stages across cameras. Each takes {camera: Frame}."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from .expressions import across_cameras
from .frame import Frame, doubt, numbers, valid_mean, valid_median


def stack_of(frames):
    return np.stack([frame.values for frame in frames.values()])


def merged(frames, values, white=None, slack=0):
    white = white or max(frame.white for frame in frames.values())
    return Frame(values, white, next(iter(frames.values())).bayer, slack)


def clipped_mean(stack, kappa):
    median = valid_median(stack)
    deviations = np.abs(stack - median)
    kept = deviations <= kappa * 1.4826 * valid_median(deviations)
    return np.where(kept.any(axis=0), valid_mean(np.where(kept, stack, np.nan)), median)


def combine(frames, value, kappa=3, kappa_scale=1):
    stack = stack_of(frames)
    merge = {
        "mean": valid_mean,
        "median": valid_median,
        "min": np.fmin.reduce,
        "max": np.fmax.reduce,
        "sum": lambda stack: np.nansum(stack, axis=0),
        "sigma": lambda stack: clipped_mean(stack, float(kappa) * kappa_scale),
    }[value]
    values = np.where(np.isnan(stack).all(axis=0), np.nan, merge(stack))
    return merged(frames, values, sum(frame.white for frame in frames.values()) if value == "sum" else None)


def hdr(frames, value, saturation=0.98):
    stack, exposures = stack_of(frames), numbers(value)
    whites = np.array([frame.white for frame in frames.values()])
    by_camera = (-1,) + (1,) * (stack.ndim - 1)
    times, limits = (
        (exposures / exposures.min()).reshape(by_camera),
        float(saturation) * whites.reshape(by_camera),
    )
    usable = stack < limits
    radiance = np.where(usable, stack, 0).sum(axis=0) / (usable * times).sum(axis=0)
    values = np.where(usable.any(axis=0), radiance, np.fmax.reduce(stack / times))
    return merged(
        frames, values, whites[exposures.argmin()], doubt((np.abs(stack / limits - 1) < 1e-6).any(axis=0))
    )


def distances_to_invalid(frame, reach):
    valid = ~np.isnan(frame.values).reshape(*frame.values.shape[:2], -1).any(axis=-1)
    distances = (
        np.full(valid.shape, reach or sum(frame.size)) if valid.all() else distance_transform_edt(valid)
    )
    return np.where(np.isnan(frame.values), 0, frame.spread(np.clip(distances, 1, reach)))


def blend(frames, reach=None):
    weights = np.stack([distances_to_invalid(frame, reach) for frame in frames.values()])
    return merged(frames, np.nansum(stack_of(frames) * weights, axis=0) / weights.sum(axis=0))


def grid(frames, columns=None):
    tiles = list(frames.values())
    columns = int(columns or np.ceil(np.sqrt(len(tiles))))
    width, height = np.max([tile.size for tile in tiles], axis=0)
    white, channels = max(tile.white for tile in tiles), max(tile.channels for tile in tiles)
    sheet = np.full((-(-len(tiles) // columns) * height, columns * width, channels), np.nan)
    for index, tile in enumerate(tiles):
        cell = sheet[index // columns * height :, index % columns * width :]
        cell[: tile.size[1], : tile.size[0]] = np.atleast_3d(tile.values) * white / tile.white
    is_mosaic = len({tile.bayer for tile in tiles}) == 1 and width % 2 == height % 2 == 0
    return Frame(sheet if channels > 1 else sheet[..., 0], white, tiles[0].bayer if is_mosaic else None)


def bands(frames):
    values = np.dstack([frame.values for frame in frames.values()])
    return Frame(
        values if values.shape[2] > 1 else values[..., 0], max(frame.white for frame in frames.values())
    )


def math(frames, value, range=None):
    values = across_cameras(value, frames)
    if range is None:
        return merged(frames, values, 1)
    low, high = numbers(range)
    return merged(frames, (values - low) / (high - low) * max(frame.white for frame in frames.values()))


STAGES = (combine, hdr, blend, grid, bands, math)
