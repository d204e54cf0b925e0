"""Cameras with poses, as rig.yaml holds them, and panoramas of their views."""

import numpy as np
from numpy.polynomial import Polynomial

from .geometry import distort, turning_point


def pixels_of(camera, rays):
    """Where the camera sees directions of the rig, as x and y; NaN beyond its turning point."""
    x, y, z = np.moveaxis(rays @ np.reshape(camera["R"], (3, 3)).T, -1, 0)
    radius = np.hypot(x, y)
    angle = np.arctan2(radius, z)
    with np.errstate(all="ignore"):
        if camera["model"] == "fisheye":
            bend = Polynomial([0, 1, *np.column_stack([np.zeros(4), camera["D"]]).ravel()])
            turns = bend.deriv().trim().roots()
            widest = turns.real[(turns.imag == 0) & (turns.real > 0)].min(initial=np.pi)
            x, y = np.array([x, y]) * bend(angle) / np.maximum(radius, 1e-300)
        else:
            widest = np.arctan(turning_point(camera))
            x, y = distort(x / z, y / z, camera)
    fx, _, cx, _, fy, cy = camera["K"][:6]
    return np.where(
        angle < min(widest, np.radians(camera.get("fov", 360) / 2)), fx * x + cx, np.nan
    ), fy * y + cy


def panorama_rays(x, y, size, onto="equirect"):
    around, down = ((x + 0.5) / size[0] - 0.5) * 2 * np.pi, (y + 0.5) / size[1] - 0.5
    height = np.tan(down * np.pi) if onto == "equirect" else down * size[1] * 2 * np.pi / size[0]
    return np.stack([np.sin(around), height, np.cos(around)], axis=-1)


def balance(frames):
    """The samples, for small views that overlaps link into one group."""
    stack = np.stack([np.atleast_3d(one.values) for one in frames])
    usable = stack < 0.999 * np.reshape([one.white for one in frames], (-1, 1, 1, 1))
    gains = np.ones((len(stack), stack.shape[-1]))
    for channel, views in enumerate(np.moveaxis(stack, -1, 0)):
        rows = []
        for i, j in zip(*np.triu_indices(len(views), 1), strict=True):
            both = (
                (usable[i] & usable[j])[..., channel]
                & (views[i] < 32 * views[j])
                & (views[j] < 32 * views[i])
            )
            if both.any():
                row = np.zeros(len(views))
                row[[i, j]] = views[i][both].mean(), -views[j][both].mean()
                rows.append(row * np.sqrt(both.sum()))
        totals = np.nansum(views, axis=(1, 2))
        system = np.block([[np.transpose(rows) @ rows, totals[:, None]], [totals, 0]])
        gains[:, channel] = np.linalg.solve(system, [*np.zeros(len(views)), totals.sum()])[:-1]
    return stack * gains[:, None, None]
