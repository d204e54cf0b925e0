"""Develops a folder of raw files to JPEG with rawpy and OpenCV, a file on each core.

usage: rawpy_peer.py FOLDER OUTPUT AHD|LINEAR
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # the pool has the cores

import cv2
import rawpy


def develop(path: Path) -> None:
    with rawpy.imread(str(path)) as file:
        picture = file.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm[sys.argv[3]],
            use_camera_wb=True,
            no_auto_bright=True,
            gamma=(2.4, 12.92),
        )
    # As rigpipe writes it.
    settings = [
        cv2.IMWRITE_JPEG_QUALITY,
        95,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]
    if not cv2.imwrite(f"{sys.argv[2]}/{path.stem}.jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), settings):
        raise OSError(f"cannot write the picture of {path}")


def main() -> None:
    Path(sys.argv[2]).mkdir(exist_ok=True)
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(develop, sorted(Path(sys.argv[1]).iterdir())))


if __name__ == "__main__":
    main()
