"""Develops a folder of headerless frames to standard output with opencv_peer's chain, on all cores.

usage: opencv_raw_peer.py FRAMES MAPS deep|shallow
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from opencv_peer import CORES, Band

GAINS = np.array([[1.9, 1], [1, 1.4]], np.float32)


class FileBand:
    """One of `cuts` bands of a camera's frames, with two rows of its neighbours' for the demosaic."""

    def __init__(self, folder: Path, maps: Path, cut: int, cuts: int) -> None:
        dark, flat = (np.load(maps / f"{folder.name}-{kind}.npy", mmap_mode="r") for kind in ("dark", "flat"))
        height, width = dark.shape
        top, bottom = (height // 2 * edge // cuts * 2 for edge in (cut, cut + 1))
        rows = slice(max(top - 2, 0), bottom + 2)
        scale = np.tile(4096 * cv2.mean(flat)[0] * GAINS, (len(flat[rows]) // 2, width // 2))
        gain = cv2.divide(scale, flat[rows], dtype=cv2.CV_16U)
        self.band = Band(np.empty_like(gain), dark[rows], gain)
        self.files, self.offset = sorted(folder.iterdir()), 2 * width * rows.start
        self.result = self.band.result[top - rows.start : bottom - rows.start]

    def develop(self, index: int, deep_curve: bool) -> None:
        with self.files[index].open("rb", buffering=0) as file:
            if os.preadv(file.fileno(), [self.band.frame], self.offset) != self.band.frame.nbytes:
                raise OSError(f"{file.name} is too short")
        self.band.develop(deep_curve)


def main() -> None:
    folders, maps, deep_curve = sorted(Path(sys.argv[1]).iterdir()), Path(sys.argv[2]), sys.argv[3] == "deep"
    cuts = max(1, CORES // len(folders))
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(CORES) as pool:
        places = [(folder, maps, cut, cuts) for folder in folders for cut in range(cuts)]
        bands = list(pool.map(lambda place: FileBand(*place), places))
        # A band starts on its next frame as soon as its last one is written.
        pending = [pool.submit(band.develop, 0, deep_curve) for band in bands]
        for index in range(1, len(bands[0].files) + 1):
            for number, band in enumerate(bands):
                pending[number].result()
                sys.stdout.buffer.write(band.result.data)
                if index < len(band.files):
                    pending[number] = pool.submit(band.develop, index, deep_curve)


if __name__ == "__main__":
    main()
