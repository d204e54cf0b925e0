"""Times `probe` and the start-up of `run` over many tiny 16-bit PNG files in memory, under `ulimit -n 1024`.

`probe` decodes every file. Start-up ends when `run` names its back end: by then it has found and matched all
files, and checked the name of every output. The peer is a script that lists, sorts and pairs the files with
os.scandir, and takes their ranges with OpenCV on a thread for each core. All times are of whole processes.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

CAMERAS, SIDE, PEER_FILES, OPEN_FILES = 4, 16, 100_000, 1024
CORES = len(os.sched_getaffinity(0))


def summary(sets: int) -> str:
    return f"{sets} sets, 0 incomplete"


def peak_of(paths: list[str]) -> float:
    images = (cv2.imread(path, cv2.IMREAD_UNCHANGED) for path in paths)
    return max((cv2.minMaxLoc(image)[1] for image in images if image is not None), default=0)


def probe_with_opencv(folder: str) -> None:
    cameras = [
        {int(file.name[:-4]): file.path for file in os.scandir(camera)} for camera in os.scandir(folder)
    ]
    keys = sorted(set().union(*cameras))
    incomplete = sum(any(key not in camera for camera in cameras) for key in keys)
    paths = [camera[key] for key in keys for camera in cameras if key in camera]
    with ThreadPoolExecutor(CORES) as pool:
        peak = max(pool.map(peak_of, (paths[start : start + 1000] for start in range(0, len(paths), 1000))))
    print(f"{len(keys)} sets, {incomplete} incomplete; values up to {peak:g}")


def add_sets(folder: Path, keys: range) -> None:
    frame = cv2.imencode(".png", np.random.default_rng(1).integers(0, 4096, (SIDE, SIDE), np.uint16))[1]
    for camera in range(CAMERAS):
        Path(folder, f"cam{camera}").mkdir(parents=True, exist_ok=True)
        for key in keys:
            with open(f"{folder}/cam{camera}/{key}.png", "wb", buffering=0) as file:
                file.write(frame.data)


def time_to_end(command: list[str], sets: int) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or summary(sets) not in done.stdout:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start


def time_to_start(rigpipe: str, source: str, output: Path) -> float:
    shutil.rmtree(output, ignore_errors=True)
    start, lines = time.perf_counter(), ""
    command = [rigpipe, "run", source, "--backend", "cpu", "-o", str(output)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            lines += line
            if "back end cpu" in line:
                seconds = time.perf_counter() - start
                process.kill()
                return seconds
    sys.exit(lines)


def measure(rigpipe: str, folder: Path, sets: int, repeats: int) -> list[str]:
    """The best of each, taken in turns."""
    shots, output = str(folder / "shots"), folder / "out"
    timers: list[Callable[[], float]] = [
        partial(time_to_start, rigpipe, shots, output),
        partial(time_to_start, rigpipe, shots + "/{cam}/{frame}.png", output),
        partial(time_to_end, [rigpipe, "probe", shots], sets),
    ]
    if sets * CAMERAS <= PEER_FILES:
        timers.append(partial(time_to_end, [sys.executable, __file__, "--peer", shots], sets))
    rounds = [[timer() for timer in timers] for _ in range(repeats)]
    return [f"{min(times):.2f}" for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=Path(__file__).resolve().parents[2] / "build/rigpipe")
    parser.add_argument("--files", type=int, nargs="+", default=[10**4, 10**5, 10**6])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", default="/dev/shm", help="a million files take 5 GB there")
    parser.add_argument("--peer", metavar="FOLDER", help="only run the peer, on this folder")
    arguments = parser.parse_args()
    if arguments.peer:
        probe_with_opencv(arguments.peer)
        return
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    print(f"{CAMERAS} cameras of {SIDE}x{SIDE}, {CORES} cores; seconds, the best of {arguments.repeats}\n")
    columns = ["Files", "Start-up of `run`", "With a pattern", "`probe`", f"OpenCV {cv2.__version__} script"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        written = 0
        for sets in sorted(max(files // CAMERAS, 2) for files in arguments.files):
            add_sets(Path(folder, "shots"), range(written, sets))
            written = sets
            cells = measure(str(arguments.rigpipe.resolve()), Path(folder), sets, arguments.repeats)
            row = [f"{sets * CAMERAS:,}", *cells, ""][: len(columns)]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
