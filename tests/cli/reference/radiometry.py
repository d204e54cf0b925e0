"""MicaSense's radiometric model."""

import numpy as np


def radiance(counts, exposure, iso, black, factors, centre=None, radial=None, planar=None):
    """`planar` is {(power of x, power of y): coefficient}."""
    y, x = np.indices(counts.shape)
    if planar:
        light = sum(k * (x / x.shape[1]) ** i * (y / y.shape[0]) ** j for (i, j), k in planar.items())
    else:
        light = np.polynomial.polynomial.polyval(np.hypot(x - centre[0], y - centre[1]), [1, *radial])
    a1, a2, a3 = factors
    scaled = np.maximum(counts.astype(float) - black, 0) * a1 / (iso / 100 * exposure * 65536)
    return scaled / light / (1 + a2 * y / exposure - a3 * y)
