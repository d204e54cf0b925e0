"""Filters each .npy file of a rig with OpenCV on floats, with a thread for each core and reused buffers."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np


def blur(image: Any, out: Any, sigma: float) -> Any:
    side = 2 * int(4 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, dst=out)


def sharpen(image: Any, out: Any) -> Any:
    out = blur(image, out, 1)
    return cv2.addWeighted(image, 1.5, out, -0.5, 0, dst=out)


def resize(size: tuple[int, int], method: int) -> Callable[[Any, Any], Any]:
    return lambda image, out: cv2.resize(image, size, dst=out, interpolation=method)


# By the pipeline that each stands for.
FILTERS: dict[str, Callable[[Any, Any], Any]] = {
    "blur 3": lambda image, out: blur(image, out, 3),
    "sharpen 0.5": sharpen,
    "median 5": lambda image, out: cv2.medianBlur(image, 5, dst=out),
    "resize 1024x750": resize((1024, 750), cv2.INTER_AREA),
    "resize 1920x1080": resize((1920, 1080), cv2.INTER_AREA),
    "resize 5120x3750": resize((5120, 3750), cv2.INTER_LINEAR),
}


class Buffers(threading.local):
    floats: Any = None
    filtered: Any = None
    counts: Any = None


def convert(source: Path, target: Path, pipeline: str, own: Buffers) -> None:
    image = np.load(source, mmap_mode="r")
    if own.floats is None:
        own.floats = np.empty(image.shape, np.float32)
    np.copyto(own.floats, image)
    own.filtered = FILTERS[pipeline](own.floats, own.filtered)
    # OpenCV has no plain conversion for Python; this rounds and saturates in one pass.
    flat = own.filtered.reshape(len(own.filtered), -1)
    own.counts = cv2.add(flat, 0.0, dst=own.counts, dtype=cv2.CV_16U)
    target.parent.mkdir(parents=True, exist_ok=True)
    np.save(target, own.counts.reshape(own.filtered.shape))


def main() -> None:
    source, target, pipeline = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    cv2.setNumThreads(1)
    own = Buffers()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        paths = sorted(source.glob("*/*.npy"))
        list(pool.map(lambda path: convert(path, target / path.relative_to(source), pipeline, own), paths))


if __name__ == "__main__":
    main()
