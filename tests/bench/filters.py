"""Times filters on the CPU as whole processes, beside OpenCV on floats on the same cores.

Two cameras give 16-bit RGB frames of 4096x3000 as .npy files, and the results are written in the same way.
Inside their borders, the two sides' results must agree within 1 count.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from files import HERE, Cost, cores, execute, measure, median, scene
from opencv_filters_peer import FILTERS

CAMERAS = 2


def write_rig(folder: Path, sets: int) -> None:
    for camera in range(CAMERAS):
        first = folder / f"cam{camera}/0.npy"
        first.parent.mkdir(parents=True)
        np.save(first, np.dstack([scene(3 * camera + channel) for channel in range(3)]))
        for index in range(1, sets):
            shutil.copyfile(first, first.with_stem(str(index)))


def compare(pipeline: str, arguments: argparse.Namespace, folder: Path) -> tuple[Cost, Cost]:
    def ours(source: Path, target: Path) -> None:
        execute(
            [arguments.rigpipe.resolve(), "run", source, "-p", pipeline, "-o", target, "--backend", "cpu"]
        )

    def theirs(source: Path, target: Path) -> None:
        execute([sys.executable, HERE / "opencv_filters_peer.py", source, target, pipeline])

    costs: tuple[list[Cost], list[Cost]] = [], []
    results = []
    for _ in range(arguments.runs):
        for side, convert in enumerate((ours, theirs)):
            costs[side].append(measure(convert, folder / "in", folder / "out"))
            results.append(np.load(folder / "out/cam1/0.npy")[2:-2, 2:-2].astype(np.int32))
        if np.abs(results.pop() - results.pop()).max() > 1:
            sys.exit(f"{pipeline}: the two results differ")
    return median(costs[0]), median(costs[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/dev/shm"), help="where the files go")
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--sets", type=int, default=max(12, 2 * cores()))
    parser.add_argument("--runs", type=int, default=3, help="of each side")
    parser.add_argument("--only", choices=list(FILTERS), action="append")
    arguments = parser.parse_args()
    print(f"# {cores()} cores, OpenCV {cv2.__version__}, {arguments.sets} sets; ms per frame")
    print(f"# {'pipeline':16} {'rigpipe':>8} {'OpenCV':>8} {'ratio':>6} {'by CPU time':>12}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        write_rig(Path(folder, "in"), arguments.sets)
        for pipeline in arguments.only or FILTERS:
            ours, theirs = compare(pipeline, arguments, Path(folder))
            to_ms = 1e3 / (CAMERAS * arguments.sets)
            print(
                f"{pipeline:18} {ours.seconds * to_ms:8.1f} {theirs.seconds * to_ms:8.1f} "
                f"{theirs.seconds / ours.seconds:5.2f}x {theirs.cpu_seconds / ours.cpu_seconds:11.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
