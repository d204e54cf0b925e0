"""`develop`, with what a raw file says given as numbers; and grids of shading."""

from dataclasses import replace

import numpy as np

from .frame import Frame
from .mosaics import demosaic
from .samples import gamma, gray_world

# From the stored image to the upright one, by EXIF's numbers.
UPRIGHT = {
    1: lambda image: image,
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: lambda image: np.rot90(image, -1),
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: np.rot90,
}


def interpolated(grid, rows, columns):
    """The grid at these positions, in its own units. Its slopes go on beyond its edges."""
    for places in (rows, columns):
        cell = np.clip(np.floor(places), 0, len(grid) - 2).astype(int)
        share = (places - cell).reshape(-1, *[1] * (grid.ndim - 1))
        grid = (grid[cell] * (1 - share) + grid[cell + 1] * share).swapaxes(0, 1)
    return grid


def developed(frame, black=0, shading=1, gains=None, matrix=None, orientation=1, ev=0, method="malvar"):
    """`black` and `shading` hold for each sample."""
    white = frame.white - np.max(black)
    values = frame.values - black
    frame_now = replace(frame, values=np.where(values >= white, values, values * shading), white=white)
    if frame.bayer or frame.is_rgb:
        gains = gray_world(frame_now) if gains is None else np.array(gains) / min(gains)
        balanced = np.where(
            values >= white, white, np.minimum(frame_now.values * gains[frame.colours()], white)
        )
        frame_now = demosaic(frame_now.holding(balanced), method)
    values = frame_now.values if matrix is None else frame_now.values @ np.transpose(matrix)
    return Frame(UPRIGHT[orientation](values * 2**ev * frame.white / white), frame.white)


def develop(frame, ev=0, curve="srgb", **options):
    linear = developed(frame, ev=float(ev), method=options.get("demosaic", "malvar"))
    return gamma(linear, "srgb") if curve == "srgb" else linear


STAGES = (develop,)
