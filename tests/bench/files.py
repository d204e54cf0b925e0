"""Times whole runs from files to files, start-up included, beside OpenCV and `cp` on the same cores.

The rig has 8 cameras of 4096x3000, with 12 bits in 16, and OpenCV writes its files. Each file that rigpipe
writes must decode to the right samples. Where a black level is subtracted, the frames cross the back end.
"""

import argparse
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

HERE = Path(__file__).resolve().parent
CAMERAS, WIDTH, HEIGHT = 8, 4096, 3000
BLACK = 64
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def on_all_cores(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def execute(command: Iterable[object]) -> None:
    words = [str(word) for word in command]
    result = subprocess.run(words, check=False, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{words[0]} ended with status {result.returncode}:\n{result.stderr}")


def noise(camera: int) -> Any:
    return np.random.default_rng(camera).integers(0, 4096, (HEIGHT, WIDTH), np.uint16)


def scene(camera: int, width: int = WIDTH, height: int = HEIGHT) -> Any:
    """Smooth light, with 3 counts of read noise and the shot noise of 4 electrons a count."""
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    light = 1800 + 1200 * np.sin(x / 500 + camera) * np.cos(y / 370) + 500 * np.sin((x + y) / 90)
    grain = np.random.default_rng(camera).standard_normal(light.shape, np.float32)
    return np.clip(light + grain * np.sqrt(9 + light / 4), 0, 4095).astype(np.uint16)


def convert_with_opencv(source: Path, target: Path) -> None:
    execute([sys.executable, HERE / "opencv_files_peer.py", source, target, BLACK])


def copy_in_parallel(source: Path, target: Path) -> None:
    """Equal shares of the files, as many as keep every core busy to the end."""
    shares = cores() // math.gcd(cores(), CAMERAS)
    commands = []
    for folder in source.iterdir():
        (target / folder.name).mkdir(parents=True)
        files = sorted(folder.iterdir())
        for share in range(min(shares, len(files))):
            commands.append(["cp", "--reflink=never", *files[share::shares], target / folder.name])
    on_all_cores(execute, commands)


@dataclass
class Workload:
    paint: Callable[[int], Any]
    extension: str
    peer_name: str
    peer: Callable[[Path, Path], None]
    runs: int
    black: int
    settings: tuple[int, ...] = ()


WORKLOADS = {
    "png-noise": Workload(noise, "png", "OpenCV", convert_with_opencv, 1, BLACK),
    "png-scene": Workload(scene, "png", "OpenCV", convert_with_opencv, 1, BLACK),
    "tiff": Workload(noise, "tif", "cp", copy_in_parallel, 3, 0, (cv2.IMWRITE_TIFF_COMPRESSION, 1)),
    "tiff-black": Workload(noise, "tif", "cp", copy_in_parallel, 3, BLACK, (cv2.IMWRITE_TIFF_COMPRESSION, 1)),
}


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    output_bytes: int


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def frame_paths(folder: Path, workload: Workload, camera: int, sets: int) -> list[Path]:
    return [folder / f"cam{camera}/{index:04}.{workload.extension}" for index in range(sets)]


def record(folder: Path, workload: Workload, camera: int, sets: int) -> Any:
    """Writes a camera's files, which all hold one frame. Returns what should become of it."""
    frame = workload.paint(camera)
    first, *others = frame_paths(folder, workload, camera, sets)
    first.parent.mkdir(parents=True)
    if not cv2.imwrite(str(first), frame, workload.settings):
        sys.exit(f"cannot write {first}")
    for path in others:
        shutil.copyfile(first, path)
    return np.maximum(frame, workload.black) - workload.black


def verify(folder: Path, workload: Workload, frames: list[Any], sets: int) -> None:
    def check(job: tuple[Path, Any]) -> None:
        decoded = cv2.imread(str(job[0]), cv2.IMREAD_UNCHANGED)
        if decoded is None or not np.array_equal(decoded, job[1]):
            sys.exit(f"{job[0]} does not hold the right samples")

    paths = (frame_paths(folder, workload, camera, sets) for camera in range(CAMERAS))
    on_all_cores(check, [(path, frame) for own, frame in zip(paths, frames, strict=True) for path in own])


def remove(folder: Path) -> None:
    if folder.exists():
        on_all_cores(shutil.rmtree, list(folder.iterdir()))


def measure(convert: Callable[[Path, Path], None], source: Path, target: Path) -> Cost:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    remove(target)
    start, cpu_start = time.perf_counter(), cpu_seconds()
    convert(source, target)
    seconds = time.perf_counter() - start
    return Cost(seconds, cpu_seconds() - cpu_start, sum(path.stat().st_size for path in target.glob("*/*")))


def compare(workload: Workload, arguments: argparse.Namespace, folder: Path) -> tuple[Cost, Cost]:
    """The median runs of rigpipe and of its peer, which take turns."""

    def convert(source: Path, target: Path, *options: str) -> None:
        command = [arguments.rigpipe.resolve(), "run", source, "-o", target, "--backend", arguments.backend]
        pipeline = ["-p", f"black {workload.black}"] if workload.black else []
        execute([*command, *pipeline, "--format", workload.extension, *options])

    source, target = folder / "in", folder / "out"
    frames = on_all_cores(lambda camera: record(source, workload, camera, arguments.sets), range(CAMERAS))
    convert(source, target, "--frames", "1")  # fills the kernel cache
    ours, theirs = [], []
    for _ in range(arguments.runs or workload.runs):
        theirs.append(measure(workload.peer, source, target))
        ours.append(measure(convert, source, target))
    verify(target, workload, frames, arguments.sets)
    remove(source)
    remove(target)
    return median(ours), median(theirs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/dev/shm"), help="where the files go")
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--cores", type=int, default=cores(), help="pins both sides to this many")
    parser.add_argument("--sets", type=int, help="by default 3 for every 2 cores, from 8 to 24")
    parser.add_argument("--runs", type=int, help="of each side; by default 1 for PNG and 3 for TIFF")
    parser.add_argument("--only", choices=list(WORKLOADS), action="append")
    arguments = parser.parse_args()
    if not 1 <= arguments.cores <= cores():
        parser.error(f"--cores takes 1 to {cores()} here")
    if arguments.sets is None:
        arguments.sets = min(max(3 * arguments.cores // 2, 8), 24)
    if arguments.sets < 1 or (arguments.runs is not None and arguments.runs < 1):
        parser.error("--sets and --runs take 1 or more")
    needed = 2.02 * arguments.sets * CAMERAS * WIDTH * HEIGHT * 2
    if not arguments.folder.is_dir() or shutil.disk_usage(arguments.folder).free < needed:
        parser.error(f"{arguments.folder} must be a folder with {needed / 1e9:.1f} GB free; or lower --sets")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    print(f"\nrigpipe --backend {arguments.backend} beside OpenCV {cv2.__version__} and cp: ", end="")
    print(f"{arguments.sets} sets, {cores()} cores, in {arguments.folder}\n")
    print("| Workload | ms per set | CPU ms per set | Peer | Peer, ms | Peer, CPU ms | Speed-up | Size |")
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.only or WORKLOADS:
        with tempfile.TemporaryDirectory(prefix="rigpipe-bench-", dir=arguments.folder) as folder:
            ours, theirs = compare(WORKLOADS[name], arguments, Path(folder))
        own, peer = (
            f"{1e3 * cost.seconds / arguments.sets:.0f} | {1e3 * cost.cpu_seconds / arguments.sets:.0f}"
            for cost in (ours, theirs)
        )
        ratios = f"{theirs.seconds / ours.seconds:.2f}x | {ours.output_bytes / theirs.output_bytes:.1%}"
        print(f"| {name} | {own} | {WORKLOADS[name].peer_name} | {peer} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
