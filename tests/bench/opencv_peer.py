"""The develop workloads of `rigpipe bench` as they are written with OpenCV, on all cores.

The flat and the white balance are one fixed-point gain map, and the demosaic is bilinear. Tries each way of
using the cores and of applying the curve, and prints the best milliseconds per set.
"""

import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np

RIGS = {"develop-large": (8, 4096, 3000), "develop-small": (64, 640, 512)}
MATRIX = np.array([[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0, -0.5, 1.5]], np.float32)
WHITE = 4032
NOISES = (0, 4096), (48, 80), (3584, 4608)  # of frame, dark and gain
CORES = len(os.sched_getaffinity(0))


def srgb_curve(entries: int, white: float) -> Any:
    x = np.minimum(np.arange(entries) / white, 1)
    return np.rint(255 * np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)).astype(np.uint8)


DEEP_CURVE = srgb_curve(65536, WHITE)
SHALLOW_CURVE = srgb_curve(256, 255)


class Band:
    """Rows of one camera, with every buffer allocated beforehand."""

    def __init__(self, frame: Any, dark: Any, gain: Any) -> None:
        self.frame, self.dark, self.gain = frame, dark, gain
        self.mosaic = np.zeros_like(frame)
        self.rgb = np.zeros((*frame.shape, 3), np.uint16)
        self.corrected = np.zeros_like(self.rgb)
        self.result = np.zeros(self.rgb.shape, np.uint8)

    def develop(self, deep_curve: bool) -> None:
        cv2.subtract(self.frame, self.dark, self.mosaic)
        cv2.multiply(self.mosaic, self.gain, self.mosaic, 1 / 4096)
        cv2.cvtColor(self.mosaic, cv2.COLOR_BayerRGGB2RGB, self.rgb)
        cv2.transform(self.rgb, MATRIX, self.corrected)
        if deep_curve:
            cv2.LUT(self.corrected, DEEP_CURVE, self.result)
        else:
            cv2.convertScaleAbs(self.corrected, self.result, 255 / WHITE)
            cv2.LUT(self.result, SHALLOW_CURVE, self.result)


def has_deep_lut() -> bool:
    try:
        cv2.LUT(np.zeros((1, 1), np.uint16), DEEP_CURVE)
    except cv2.error:
        return False
    return True


def median_ms(work: Callable[[], object]) -> float:
    work()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_bands(bands: list[Band], own_threads: bool, deep_curve: bool) -> float:
    cv2.setNumThreads(1 if own_threads else CORES)
    with ThreadPoolExecutor(CORES if own_threads else 1) as pool:
        return median_ms(lambda: list(pool.map(lambda band: band.develop(deep_curve), bands)))


def best_time(cameras: int, width: int, height: int) -> float:
    random = np.random.default_rng(1)
    # Cameras are cut into bands where there are too few to occupy the cores.
    cuts = max(1, CORES // cameras)
    times = []
    for own_threads, count, rows in ((False, cameras, height), (True, cameras * cuts, height // cuts)):
        bands = [
            Band(*(random.integers(*span, (rows, width), np.uint16) for span in NOISES)) for _ in range(count)
        ]
        times += [time_bands(bands, own_threads, deep) for deep in {False, has_deep_lut()}]
    return min(times)


if __name__ == "__main__":
    print(f"# OpenCV {cv2.__version__}")
    for name, rig in RIGS.items():
        print(f"{name} {best_time(*rig):.3f}")
