"""Undistorts each video's frames with OpenCV, and writes them to standard output.

Each camera has a thread, as OpenCV releases Python's lock in these calls, and the maps are its fastest kind.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np


def undistort(path: str, lens: dict[str, list[float]], threads: int) -> None:
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    matrix = np.reshape(lens["K"], (3, 3))
    maps = cv2.initUndistortRectifyMap(matrix, np.array(lens["D"]), np.eye(3), matrix, size, cv2.CV_16SC2)
    frame, result = (np.empty((size[1], size[0], 3), np.uint8) for _ in range(2))
    while video.read(frame)[0]:
        cv2.remap(frame, maps[0], maps[1], cv2.INTER_LINEAR, dst=result)
        os.write(sys.stdout.fileno(), result.data)


def main() -> None:
    lens, paths = json.loads(Path(sys.argv[1]).read_text()), sys.argv[2:]
    threads = -(-len(os.sched_getaffinity(0)) // len(paths))
    if threads == 1:
        cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(lambda path: undistort(path, lens, threads), paths))


if __name__ == "__main__":
    main()
