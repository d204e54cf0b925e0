"""The `spots` workload of `rigpipe bench` as it is written with cupyx.scipy.ndimage, camera by camera.

Labels are measured with ndimage's own functions, and by hand over just the lit pixels. Prints the better
one's milliseconds per set.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage

CAMERAS, WIDTH, HEIGHT, THRESHOLD = 8, 4096, 3000, 1000
CORNERS = np.ones((3, 3), bool)


def make_frame(random: np.random.Generator) -> Any:
    """As the benchmark's: noise under 256, and a spot in each of 40 x 25 cells."""
    frame = random.integers(0, 256, (HEIGHT, WIDTH), np.uint16)
    dy, dx = np.mgrid[-6:7, -6:7]
    spot = (3800 * np.exp(-(dx**2 + dy**2) / 12.0)).astype(np.uint16)
    for row, column in np.ndindex(25, 40):
        y, x = row * (HEIGHT // 25) + random.integers(64), column * (WIDTH // 40) + random.integers(64)
        frame[y : y + 13, x : x + 13] += spot
    return cp.asarray(frame)


def with_ndimage(frame: Any) -> Any:
    """Without the peaks, as ndimage.maximum goes through the frame once for each label."""
    lit, frame = frame > THRESHOLD, frame.astype(cp.float32)  # it sums floats much faster than uint16
    labels, count = ndimage.label(lit, CORNERS)
    index = cp.arange(1, count + 1)
    centres = cp.stack(ndimage.center_of_mass(frame, labels, index))
    areas, sums = (ndimage.sum_labels(part, labels, index) for part in (lit.astype(cp.float32), frame))
    return cp.column_stack([centres, areas, sums]).get()


def over_lit_pixels(frame: Any) -> Any:
    labels, count = ndimage.label(frame > THRESHOLD, CORNERS)
    places = cp.flatnonzero(labels)
    own, values = labels.ravel()[places] - 1, frame.ravel()[places].astype(cp.float32)
    sums, peaks = cp.bincount(own, values), cp.zeros(count, cp.float32)
    cp.maximum.at(peaks, own, values)
    centres = [cp.bincount(own, values * position) / sums for position in cp.divmod(places, WIDTH)]
    return cp.column_stack([*centres, cp.bincount(own), sums, peaks]).get()


def milliseconds(way: Callable[[Any], Any], frames: list[Any]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        lists = [way(frame) for frame in frames]
        times.append(time.perf_counter() - start)
        assert all(len(spots) == 1000 for spots in lists)
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    random = np.random.default_rng(1)
    frames = [make_frame(random) for _ in range(CAMERAS)]
    times = [milliseconds(way, frames) for way in (with_ndimage, over_lit_pixels)]
    print(f"# CuPy {cp.__version__}")
    print(f"spots-large {min(times):.4f}")


if __name__ == "__main__":
    main()
