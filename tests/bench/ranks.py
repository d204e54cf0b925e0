"""Times whole runs of rigpipe-mpi, 16-bit PNG to PNG on the CPU: K ranks beside one such rank.

Each run is held to its ranks' cores by its affinity. The files and counts must be those of plain rigpipe.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

CAMERAS, WIDTH, HEIGHT, DISTINCT = 4, 2048, 1536, 8
CALIBRATE = "stats out/stats.csv | dark dark.tif | flat flat.tif"
DEVELOP = f"{CALIBRATE} | wb 1.9,1,1.4 | demosaic | ccm 1.6,-0.4,-0.2,-0.3,1.5,-0.2,0.1,-0.6,1.5 | gamma srgb"
PIPELINES = {"calibrate": CALIBRATE, "develop": DEVELOP}
COUNTS = ("sets", "incomplete_sets", "frames_read", "frames_written", "frames_failed", "samples_clipped")
MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def write_camera(folder: Path, camera: int) -> None:
    x, y = np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32)[:, None]
    random = np.random.default_rng(camera)
    folder.mkdir(parents=True)
    for key in range(DISTINCT):
        light = 1300 + 900 * np.sin(x / 300 + camera) * np.cos(y / 220 + key)
        grain = random.standard_normal(light.shape, np.float32) * np.sqrt(9 + light / 4)
        cv2.imwrite(str(folder / f"{key:05}.png"), np.clip(light + grain, 0, 4095).astype(np.uint16))


def write_rig(folder: Path) -> None:
    random = np.random.default_rng(0)
    cv2.imwrite(str(folder / "dark.tif"), random.integers(60, 70, (HEIGHT, WIDTH), np.uint16))
    cv2.imwrite(str(folder / "flat.tif"), random.integers(2950, 3050, (HEIGHT, WIDTH), np.uint16))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda camera: write_camera(folder / f"in/cam{camera}", camera), range(CAMERAS)))


def lengthen(folder: Path, sets: int) -> None:
    """Links the frames over and over, so that a long recording needs little room."""
    for camera in (folder / "in").iterdir():
        for key in range(DISTINCT, sets):
            os.link(camera / f"{key % DISTINCT:05}.png", camera / f"{key:05}.png")


def execute(program: Iterable[object], cores: list[int], folder: Path, *options: str) -> None:
    pipeline = (folder / "pipeline.txt").read_text()
    job = ["run", "in", "--bayer", "rggb", "--bits", "12", "-p", pipeline, "-o", "out", "--backend", "cpu"]
    words = ["taskset", "-c", ",".join(map(str, cores)), *map(str, program), *job, *options]
    result = subprocess.run(
        words, cwd=folder, env=os.environ | MPI, check=False, capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{' '.join(words)} ended with status {result.returncode}:\n{result.stderr}")


def time_run(program: Iterable[object], cores: list[int], folder: Path) -> float:
    shutil.rmtree(folder / "out", ignore_errors=True)
    start = time.perf_counter()
    execute(program, cores, folder, "--report", "report.json")
    return time.perf_counter() - start


def time_shards(rigpipe: Path, count: int, cores: list[int], folder: Path) -> float:
    """Processes that never talk to each other: what the machine itself gives."""

    def run_shard(index: int) -> None:
        own = cores[index * len(cores) // count : (index + 1) * len(cores) // count]
        execute([rigpipe], own, folder, "--shard", f"{index}/{count}")

    shutil.rmtree(folder / "out", ignore_errors=True)
    start = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(run_shard, range(count)))
    return time.perf_counter() - start


def outcome(folder: Path) -> dict[str, object]:
    """Each file's digest, and the report's counts."""
    files = sorted(path for path in (folder / "out").rglob("*") if path.is_file())
    with ThreadPoolExecutor() as pool:
        digests = pool.map(lambda path: hashlib.sha256(path.read_bytes()).hexdigest(), files)
    report = json.loads((folder / "report.json").read_text())
    return {**dict(zip(map(str, files), digests, strict=True)), **{key: report[key] for key in COUNTS}}


def choose_length(rigpipe: Path, cores: list[int], seconds: float, folder: Path) -> int:
    """As many sets as take about so long on these cores, and fit in the folder."""
    time_run([rigpipe], cores, folder)
    pace = json.loads((folder / "report.json").read_text())["seconds"] / DISTINCT
    size = sum(path.stat().st_size for path in (folder / "out").rglob("*")) / DISTINCT
    return max(DISTINCT, int(min(seconds / pace, 0.6 * shutil.disk_usage(folder).free / size)))


def compare(arguments: argparse.Namespace, cores: list[int], folder: Path) -> None:
    rigpipe = arguments.rigpipe.resolve()
    everything = cores[: arguments.ranks * arguments.cores]
    write_rig(folder)
    (folder / "pipeline.txt").write_text(PIPELINES[arguments.workload])
    sets = choose_length(rigpipe, cores[: arguments.cores], arguments.seconds, folder)
    lengthen(folder, sets)
    alone = time_run([rigpipe], everything, folder)
    expected = outcome(folder)
    print(f"{sets} sets of {CAMERAS} x {WIDTH}x{HEIGHT}, in {folder.parent}; {arguments.workload}")
    print(f"plain rigpipe on {len(everything)} cores: {alone:.2f} s")
    apart = time_shards(rigpipe, arguments.ranks, everything, folder)
    print(f"{arguments.ranks} shards, without MPI: {apart:.2f} s")

    seconds = {}
    for ranks in (1, arguments.ranks):
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks, f"{rigpipe}-mpi"]
        repeats = arguments.repeats if ranks > 1 else max(arguments.repeats // 2, 1)
        times = [time_run(launcher, cores[: ranks * arguments.cores], folder) for _ in range(repeats)]
        if outcome(folder) != expected:
            sys.exit(f"{ranks} ranks wrote other files or counts than plain rigpipe")
        seconds[ranks] = statistics.median(times)
        report = json.loads((folder / "report.json").read_text())
        idle = times[-1] - report["seconds"]
        print(f"{ranks} x {arguments.cores} cores: {seconds[ranks]:.2f} s, the median of {repeats}")
        print(f"  the last: {idle:.2f} s of start-up and ending; sets by rank {report['sets_by_rank']}")
    print(
        f"{arguments.ranks} ranks: {seconds[1] / seconds[arguments.ranks]:.2f}x one rank, with the same files"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("/dev/shm"), help="for the files")
    parser.add_argument("--rigpipe", type=Path, default=Path(__file__).resolve().parents[2] / "build/rigpipe")
    parser.add_argument("--workload", choices=list(PIPELINES), default="calibrate")
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--cores", type=int, default=4, help="for each rank")
    parser.add_argument("--seconds", type=float, default=24, help="about how long one rank is to take")
    parser.add_argument("--repeats", type=int, default=3, help="of the K ranks; one rank gets half as many")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if not 0 < arguments.ranks * arguments.cores <= len(cores):
        parser.error(f"there are {len(cores)} cores; choose --ranks and --cores to fit")
    if not (Path(f"{arguments.rigpipe.resolve()}-mpi").exists() and shutil.which("mpirun")):
        parser.error("rigpipe-mpi or mpirun is missing; install Open MPI, and build again")
    with tempfile.TemporaryDirectory(prefix="rigpipe-ranks-", dir=arguments.folder) as folder:
        compare(arguments, cores, Path(folder))


if __name__ == "__main__":
    main()
