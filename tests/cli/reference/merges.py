"""Stages across cameras. Each takes {camera: Frame}."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from .expressions import across_cameras
from .frame import Frame, doubt, numbers, past_of, valid_mean, valid_median


def stack_of(frames):
    return np.stack([frame.values for frame in frames.values()])


def depth_factors(frames):
    """Every white here is stated."""
    scales = np.array([past_of(frame).full_scale for frame in frames.values()])
    return np.where(scales.max() > 1.9 * scales, scales.max() / scales, 1)


def evened(frames):
    return {
        camera: replace(frame, values=frame.values * factor, white=frame.white * factor)
        for (camera, frame), factor in zip(frames.items(), depth_factors(frames), strict=True)
    }


def merged(frames, values, white=None, slack=0):
    white = white or max(frame.white for frame in frames.values())
    return Frame(values, white, next(iter(frames.values())).bayer, slack)


def clipped_mean(stack, kappa):
    median = valid_median(stack)
    deviations = np.abs(stack - median)
    kept = deviations <= kappa * 1.4826 * valid_median(deviations)
    return np.where(kept.any(axis=0), valid_mean(np.where(kept, stack, np.nan)), median)


def combine(frames, value, kappa=3, kappa_scale=1):
    frames = frames if value == "sum" else evened(frames)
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


def hdr(frames, value, saturation=0.98, tops=None):
    stack, exposures, factors = stack_of(frames), numbers(value), depth_factors(frames)
    whites = np.array([frame.white for frame in frames.values()])
    by_camera = (-1,) + (1,) * (stack.ndim - 1)
    times, levels = (exposures / exposures.min() / factors).reshape(by_camera), whites.reshape(by_camera)
    if tops:
        found = np.stack([tops[camera].values for camera in frames])
        levels = np.where(np.isfinite(found) & (found > 0), found, levels)
    limits = float(saturation) * levels
    usable = stack < limits
    radiance = np.where(usable, stack, 0).sum(axis=0) / (usable * times).sum(axis=0)
    values = np.where(usable.any(axis=0), radiance, np.fmax.reduce(stack / times))
    is_near = np.abs(stack / limits - 1) < (1e-3 if tops else 1e-6)
    return merged(frames, values, (whites * factors)[exposures.argmin()], doubt(is_near.any(axis=0)))


def distances_to_invalid(frame, reach):
    valid = ~np.isnan(frame.values).reshape(*frame.values.shape[:2], -1).any(axis=-1)
    distances = (
        np.full(valid.shape, reach or sum(frame.size)) if valid.all() else distance_transform_edt(valid)
    )
    return np.where(np.isnan(frame.values), 0, frame.spread(np.clip(distances, 1, reach)))


def blend(frames, reach=None):
    frames = evened(frames)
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
