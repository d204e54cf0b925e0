"""The jobs of codec_jobs.py with OpenCV's defaults, on a thread for each core. Prints ms per set.

usage: opencv_codecs_peer.py FOLDER JOB...
"""

import queue
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from codec_jobs import DISTORTION, JOBS, Job, camera_matrix
from files import BLACK, CAMERAS, cores, on_all_cores
from opencv_peer import Band, has_deep_lut

FRAMES_A_CORE = 2  # of the large rig


def measure_channels(frame: Any) -> None:
    cv2.meanStdDev(frame)
    cv2.minMaxLoc(frame.reshape(len(frame), -1))


def prepare_developing(width: int, height: int) -> Callable[[Any], Any]:
    """Its buffers serve one thread."""
    gain = np.tile(np.array([[7782, 4096], [4096, 5734]], np.uint16), (height // 2, width // 2))
    band, deep_curve = Band(gain, np.full_like(gain, BLACK), gain), has_deep_lut()

    def develop(frame: Any) -> Any:
        band.frame = frame
        band.develop(deep_curve)
        return band.result

    develop(gain)  # touches the buffers
    return develop


def prepare(job: Job) -> list[Callable[[Any], Any]]:
    """The work between decoding and encoding, for each thread."""
    size = job.input.rig.width, job.input.rig.height
    if job.work == "develop":
        return on_all_cores(lambda _: prepare_developing(*size), range(cores()))
    if job.work == "undistort":
        matrix = np.array(camera_matrix(*size))
        maps = cv2.initUndistortRectifyMap(
            matrix, np.array(DISTORTION), np.eye(3), matrix, size, cv2.CV_16SC2
        )
        return [lambda frame: cv2.remap(frame, *maps, cv2.INTER_LINEAR)] * cores()
    black: Any = float(BLACK)
    return [
        measure_channels if job.work == "stats" else lambda frame: cv2.subtract(frame, black, frame)
    ] * cores()


def time_job(job: Job, folder: Path) -> float:
    target = folder / "peer"
    sets = max(FRAMES_A_CORE * cores() // CAMERAS, 1)
    waiting: queue.SimpleQueue[tuple[int, Path] | None] = queue.SimpleQueue()
    for item in [*enumerate(job.input.paths(folder, sets)), *[None] * cores()]:
        waiting.put(item)

    def convert(work: Callable[[Any], Any]) -> None:
        for number, path in iter(waiting.get, None):
            result = work(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
            if job.output and not cv2.imwrite(str(target / f"{number}.{job.output}"), result):
                raise OSError(f"cannot convert {path}")

    target.mkdir()
    threads = prepare(job)
    start = time.perf_counter()
    on_all_cores(convert, threads)
    seconds = time.perf_counter() - start
    shutil.rmtree(target)
    return 1e3 * seconds / sets


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(f"# OpenCV {cv2.__version__}")
    for name in sys.argv[2:]:
        if not JOBS[name].input.pixel_format:
            print(f"{name} {time_job(JOBS[name], Path(sys.argv[1])):.1f}")
