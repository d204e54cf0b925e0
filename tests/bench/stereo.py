"""Times `disparity` on a 16-bit pair of 1920x1080 with 128 disparities, beside OpenCV's StereoSGBM on 8 bits.

Both sides have all the cores, and neither's time includes reading or writing files. rigpipe's is its report's
time of computing, which on a GPU comes from the device's events. Both must find the scene's disparities.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from files import HERE, cores

WIDTH, HEIGHT, DISPARITIES = 1920, 1080, 128
MODES = {"3WAY": cv2.STEREO_SGBM_MODE_SGBM_3WAY, "SGBM": cv2.STEREO_SGBM_MODE_SGBM}


def make_scene() -> tuple[Any, Any, Any]:
    """The left and right frames of a sloping floor with boxes on it, and the left one's disparities."""
    rng = np.random.default_rng(1)
    right = cv2.GaussianBlur(rng.random((HEIGHT, WIDTH), np.float32), (0, 0), 1.2)
    grid: Any = np.indices(right.shape, np.float32)
    y, x = grid
    truth = 10 + y * 60 / HEIGHT + 40 * ((x // 320 + y // 270) % 3 == 1).astype(np.float32)
    left = cv2.remap(right, x - truth, y, cv2.INTER_CUBIC)
    first, second = (np.clip(rng.normal(view * 2 - 0.5, 0.005), 0, 1) * 65535 for view in (left, right))
    return first.astype(np.uint16), second.astype(np.uint16), truth


def check(name: str, found: Any, truth: Any) -> None:
    if (abs(found - truth) <= 1).mean() < 0.8:
        sys.exit(f"{name} has not found the scene's disparities")


def time_ours(arguments: argparse.Namespace, folder: Path, truth: Any) -> tuple[float, float]:
    """Seconds for a pair, and the whole process's CPU seconds for one."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    job: list[Any] = ["-p", f"disparity range=0,{DISPARITIES}", "-o", folder / "out/{set}.npy", "--overwrite"]
    command = [arguments.rigpipe, "run", folder / "in", *job, "--backend", arguments.backend, "--report", "-"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    check("rigpipe", np.load(folder / "out/0.npy"), truth)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return report["seconds_spent"]["compute"] / arguments.sets, cpu_seconds / arguments.sets


def time_opencv(mode: int, left: Any, right: Any, truth: Any) -> tuple[float, float]:
    matcher = cv2.StereoSGBM.create(0, DISPARITIES, 3, 72, 288, 1, 0, 5, 100, 1, mode)
    pair = (left >> 8).astype(np.uint8), (right >> 8).astype(np.uint8)
    found = matcher.compute(*pair)
    check("OpenCV", found / 16, truth)
    start, cpu_start = time.perf_counter(), time.process_time()
    matcher.compute(*pair, found)
    return time.perf_counter() - start, time.process_time() - cpu_start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/dev/shm"), help="where the files go")
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--sets", type=int, default=20)
    parser.add_argument("--runs", type=int, default=3, help="of each side")
    arguments = parser.parse_args()
    left, right, truth = make_scene()
    times: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for name, frame in (("left", left), ("right", right)):
            Path(folder, "in", name).mkdir(parents=True)
            for index in range(arguments.sets):
                np.save(Path(folder, "in", name, f"{index}.npy"), frame)
        for _ in range(arguments.runs):
            times.setdefault(f"rigpipe {arguments.backend}", []).append(
                time_ours(arguments, Path(folder), truth)
            )
            for name, mode in MODES.items():
                times.setdefault(f"OpenCV {name}", []).append(time_opencv(mode, left, right, truth))
    print(f"# {cores()} cores, OpenCV {cv2.__version__}; ms for a pair")
    print(f"# {'':14} {'elapsed':>8} {'CPU time':>9}")
    for name, runs in times.items():
        elapsed, cpu = (1e3 * statistics.median(column) for column in zip(*runs, strict=True))
        print(f"{name:16} {elapsed:8.2f} {cpu:9.1f}")


if __name__ == "__main__":
    main()
