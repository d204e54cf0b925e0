"""Stages that move pixels. Each states where an output pixel comes from; a run of them samples once."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from numpy.polynomial import Polynomial

from .frame import Frame, doubt, numbers

ACCURACY = 0.005
BORDER = 1 / 256


def size_from(text):
    return tuple(int(side) for side in text.split("x"))


def pixel_centres(size):
    return np.meshgrid(*(np.arange(side, dtype=float) for side in size))


def bilinear(values, x, y):
    """Held at the edges. A neighbour with no share is not read."""
    planes, lost = np.atleast_3d(values), np.isnan(x + y)
    x, y = (
        np.clip(np.nan_to_num(along), 0, side - 1)
        for along, side in zip((x, y), values.shape[1::-1], strict=True)
    )
    result = 0
    for column, row in product((np.floor(x), np.floor(x) + 1), (np.floor(y), np.floor(y) + 1)):
        share = ((1 - np.abs(x - column)) * (1 - np.abs(y - row)))[..., None]
        taken = planes[
            row.astype(int).clip(max=len(planes) - 1), column.astype(int).clip(max=planes.shape[1] - 1)
        ]
        result += np.where(share > 0, share * taken, 0)
    result[lost] = np.nan
    return result.reshape(x.shape + values.shape[2:])


def sample(values, x, y, inside, is_exact):
    """(samples, slack): the slack is what an error of ACCURACY in the position could change."""
    planes = (...,) + (None,) * (values.ndim - 2)
    result = bilinear(values, x, y)
    slack = np.zeros(result.shape)
    if not is_exact:
        for dx, dy in product((-ACCURACY, 0, ACCURACY), repeat=2):
            near = bilinear(values, x + dx, y + dy)
            slack = np.fmax(slack, np.abs(near - result)) + doubt(np.isnan(near) != np.isnan(result))
        slack = np.where((inside > 0)[planes], slack, 0) + doubt(np.abs(inside) < ACCURACY)[planes]
    return np.where((inside > 0)[planes], result, np.nan), slack


def moved(frame, size, to_source, is_exact=False, bayer=None):
    values, earlier = frame.origin or (frame.values, lambda x, y: (x, y, np.full(x.shape, np.inf), True))
    width, height = frame.size

    def trace(x, y):
        """(x and y in `values`, how far inside the narrowest border on the way, whether all steps copy)"""
        x, y = to_source(x, y)
        inside = np.min([x, y, width - 1 - x, height - 1 - y], axis=0) + BORDER
        x, y, inside_earlier, all_exact = earlier(np.clip(x, 0, width - 1), np.clip(y, 0, height - 1))
        # A copy has no border of its own to round across.
        inside = np.inf if is_exact else np.nan_to_num(inside, nan=-np.inf)
        return x, y, np.minimum(inside, inside_earlier), is_exact and all_exact

    result, slack = sample(values, *trace(*pixel_centres(size)))
    return Frame(result, frame.white, bayer, slack, (values, trace))


def copied(frame, size, to_source):
    cell = (to_source(x, y) for y in (0, 1) for x in (0, 1))
    bayer = frame.bayer and "".join(frame.bayer[2 * (y % 2) + x % 2] for x, y in cell)
    return moved(frame, size, to_source, True, bayer)


def crop(frame, value):
    left, top, *size = map(int, value.split(","))
    return copied(frame, size, lambda x, y: (x + left, y + top))


def flip(frame, value):
    width, height = frame.size
    return copied(frame, frame.size, lambda x, y: (width - 1 - x, y) if value == "h" else (x, height - 1 - y))


def rotate(frame, value):
    width, height = frame.size
    to_source = {
        "90": lambda x, y: (y, height - 1 - x),
        "180": lambda x, y: (width - 1 - x, height - 1 - y),
        "270": lambda x, y: (width - 1 - y, x),
    }[value]
    return copied(frame, frame.size if value == "180" else (height, width), to_source)


def project(matrix, x, y):
    x, y, depth = (row[0] * x + row[1] * y + row[2] for row in matrix)
    return x / depth, y / depth, depth


def distort(x, y, lens):
    radius = np.hypot(x, y)
    if lens["model"] == "fisheye":
        angle = np.arctan(radius)
        scale = np.where(radius > 0, angle / radius, 1) * np.polyval([*lens["D"][::-1], 1], angle**2)
        return x * scale, y * scale
    k1, k2, p1, p2, k3, k4, k5, k6 = np.pad(lens["D"], (0, 8 - len(lens["D"])))
    scale = np.polyval([k3, k2, k1, 1], radius**2) / np.polyval([k6, k5, k4, 1], radius**2)
    return (
        x * scale + 2 * p1 * x * y + p2 * (radius**2 + 2 * x**2),
        y * scale + 2 * p2 * x * y + p1 * (radius**2 + 2 * y**2),
    )


def turning_point(lens):
    """The radius of the rays at which the radial terms first turn back."""
    fisheye = lens["model"] == "fisheye"
    k = np.pad(np.array(lens["D"], float), (0, 8 - len(lens["D"])))
    above, below = (k[:4], []) if fisheye else (k[[0, 1, 4]], k[5:])
    s, above, below = Polynomial([0, 1]), Polynomial([1, *above]), Polynomial([1, *below])
    slope = above * below + 2 * s * (above.deriv() * below - above * below.deriv())
    roots = np.concatenate([slope.trim().roots(), below.trim().roots()])
    first = np.sqrt(roots.real[(roots.imag == 0) & (roots.real > 0)].min(initial=np.inf))
    if fisheye:
        return np.tan(first) if first < np.pi / 2 else np.inf
    return first


def through_lens(frame, size, lens, view):
    """`view` takes a ray of the lens to an output pixel."""
    to_ray, matrix = np.linalg.inv(view), np.array(lens["K"])
    matrix[0, 1] = 0  # as in OpenCV's maps, a skew counts only in the result's matrix

    def to_source(x, y):
        x, y, _ = project(to_ray, x, y)
        x = np.where(np.hypot(x, y) <= turning_point(lens), x, np.nan)
        return project(matrix, *distort(x, y, lens))[:2]

    return moved(frame, size, to_source)


def undistort(frame, value, size=None, matrix=None, zoom=1, frames="input"):
    assert frames == "input"
    lens = json.loads(Path(value).read_text())
    view = np.array(lens["K"], float)
    if size:
        view[:2, 2] = np.divide(size_from(size), 2)
    if matrix:
        fx, fy, cx, cy = numbers(matrix)
        view = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    view[:2, :2] *= float(zoom)
    return through_lens(frame, size_from(size) if size else frame.size, lens, view)


def rectify(frame, value, size=None, frames="input"):
    assert frames == "input"
    lens = json.loads(Path(value).read_text())
    size = size_from(size) if size else frame.size
    view = np.array(lens["P"], float)[:, :3]
    view[:2, 2] += np.subtract(size, frame.size) / 2
    return through_lens(frame, size, lens, view @ lens["R"])


def warp(frame, value, size=None, side="centre"):
    homography = np.loadtxt(value)
    centre_side = np.sign(project(homography, *np.subtract(frame.size, 1) / 2)[2])

    def to_source(x, y):
        x, y, depth = project(np.linalg.inv(homography), x, y)
        kept = {"centre": depth * centre_side > 0, "other": depth * centre_side < 0, "both": True}[side]
        return np.where(kept, x, np.nan), y

    return moved(frame, size_from(size) if size else frame.size, to_source)


def remap(frame, value):
    positions = np.load(value).astype(float)
    positions[~np.isfinite(positions)] = np.nan
    return moved(frame, positions.shape[1::-1], lambda x, y: np.moveaxis(bilinear(positions, x, y), -1, 0))


STAGES = (crop, flip, rotate, undistort, rectify, warp, remap)
