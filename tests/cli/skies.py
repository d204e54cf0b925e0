"""Made-up star fields and landscapes, which are exact under any motion."""

import numpy as np


def motion(shape, shift=(0, 0), degrees=0, scale=1, tilt=(0, 0)):
    """From the first frame's pixels to a later one's; it turns about the centre."""
    centre = np.array([[1, 0, (shape[1] - 1) / 2], [0, 1, (shape[0] - 1) / 2], [0, 0, 1]])
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return (
        centre @ np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [*tilt, 1]]) @ np.linalg.inv(centre)
    )


def moved(matrix, x, y):
    u, v, w = (row[0] * x + row[1] * y + row[2] for row in matrix)
    return u / w, v / w


def scatter_stars(shape, count, seed=1):
    """(x, y, peak) of about `count` stars in the frame, and of as many in each frame around it."""
    random = np.random.default_rng(seed)
    x, y = (random.uniform(-side, 2 * side, 9 * count) for side in shape[::-1])
    return x, y, 150 * random.uniform(0.008, 1, 9 * count) ** -1.1


def sky(shape, stars, matrix, sigma=1.4):
    """The stars' light alone."""
    light, reach = np.zeros(shape), int(6 * sigma)
    for x, y, peak in zip(*moved(matrix, *stars[:2]), stars[2], strict=True):
        rows, columns = (
            np.arange(max(int(at) - reach, 0), min(int(at) + reach + 1, side))
            for at, side in zip((y, x), shape, strict=True)
        )
        light[np.ix_(rows, columns)] += peak * np.exp(
            -((rows[:, None] - y) ** 2 + (columns - x) ** 2) / (2 * sigma**2)
        )
    return light


def land(shape, matrix, seed=1, finest=7):
    """Waves in all directions, from `finest` pixels long up to 200, with a deviation of about 400."""
    random = np.random.default_rng(seed)
    x, y = (np.float32(at) for at in moved(np.linalg.inv(matrix), *np.indices(shape)[::-1]))
    light = np.zeros(shape, np.float32)
    for length in np.geomspace(finest, 200, 60):
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        across, down = np.float32(2 * np.pi / length * np.array([np.cos(angle), np.sin(angle)]))
        light += np.sin(across * x + down * y + np.float32(phase)) * np.float32(length**0.4)
    return 3000 + 15.0 * light


def exposed(light, seed, hot=0):
    """With a background, noise, and hot pixels that are the same in every frame."""
    counts = np.random.default_rng(seed).normal(light + 500, np.sqrt(np.abs(light) / 4 + 100))
    defects = np.random.default_rng(0)
    counts.flat[defects.choice(counts.size, hot)] += defects.uniform(50, 200, hot) ** 2
    return np.uint16(counts.clip(0, 65535).round())


MARK = 2.0**-10


def marked(frame):
    """With two faint channels that hold each pixel's position."""
    return np.float32(np.dstack([frame, *np.indices(frame.shape)[::-1] * MARK]))


def misplacement(image, matrix):
    """How far a marked frame's pixels have landed from where they belong: RMS, in pixels."""
    x, y = moved(matrix, *np.indices(image.shape[:2])[::-1])
    return np.sqrt(np.nanmean((image[..., -2] / MARK - x) ** 2 + (image[..., -1] / MARK - y) ** 2))
