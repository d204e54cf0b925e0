"""Times whole processes that develop the large rig from headerless files in memory to standard output.

On the CPU, the peer is a script that does the same with OpenCV. On the GPU, the figure is how soon the first
result comes.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import opencv_peer

HERE = Path(__file__).resolve().parent
CAMERAS, WIDTH, HEIGHT = opencv_peer.RIGS["develop-large"]
DEVELOP = """dark maps/{cam}-dark.npy | flat maps/{cam}-flat.npy | wb 1.9,1,1.4 | demosaic
             ccm 1.6,-0.4,-0.2,-0.3,1.5,-0.2,0,-0.5,1.5 | gamma srgb"""
DISTINCT_SETS = 3  # far beyond any cache; later frames are links to these


def record(folder: Path, sets: int) -> None:
    random = np.random.default_rng(1)
    (folder / "maps").mkdir()
    for camera in range(CAMERAS):
        for kind, low, high in ("dark", 48, 80), ("flat", 2500, 3524):
            np.save(
                folder / f"maps/cam{camera}-{kind}.npy",
                random.integers(low, high, (HEIGHT, WIDTH), np.uint16),
            )
        paths = [folder / f"frames/cam{camera}/{index:05}.raw" for index in range(sets)]
        paths[0].parent.mkdir(parents=True)
        for index, path in enumerate(paths):
            if index < DISTINCT_SETS:
                random.integers(0, 4096, (HEIGHT, WIDTH), np.uint16).tofile(path)
            else:
                path.hardlink_to(paths[index % DISTINCT_SETS])


def develop(rigpipe: Path, backend: str) -> list[str | Path]:
    frames = ["frames", "--size", f"{WIDTH}x{HEIGHT}", "--bayer", "rggb", "--bits", "12"]
    return [rigpipe, "run", *frames, "--backend", backend, "-p", DEVELOP, "--depth", "8", "-o", "-"]


def seconds_in_all(command: Sequence[str | Path], folder: Path) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        command, check=False, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if result.returncode:
        sys.exit(f"{command[0]} ended with status {result.returncode}:\n{result.stderr.decode()}")
    return time.perf_counter() - start


def seconds_to_first_frame(rigpipe: Path, folder: Path, cache: Path) -> float:
    # Some NVRTC versions keep a cache of their own.
    settings = {**os.environ, "RIGPIPE_CACHE_DIR": str(cache), "CUDA_CACHE_DISABLE": "1"}
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        develop(rigpipe, "cuda"), cwd=folder, env=settings, stdout=pipe, stderr=pipe
    ) as process:
        assert process.stdout
        frame = process.stdout.read(3 * WIDTH * HEIGHT)
        seconds = time.perf_counter() - start
        process.stdout.close()
        if len(frame) < 3 * WIDTH * HEIGHT:
            sys.exit(f"rigpipe gave no frame:\n{process.communicate()[1].decode()}")
    return seconds


def measure_start(rigpipe: Path, folder: Path, runs: int) -> dict[str, float]:
    """Median seconds, with an empty kernel cache and then with what that run left."""
    caches = [folder / f"cache{run}" for run in range(runs)]
    return {
        state: statistics.median(seconds_to_first_frame(rigpipe, folder, cache) for cache in caches)
        for state in ("cold", "warm")
    }


def measure_cpu(rigpipe: Path, folder: Path, sets: int, runs: int) -> dict[str, float]:
    """Milliseconds per set: the medians of runs that take turns."""
    script: list[str | Path] = [sys.executable, HERE / "opencv_raw_peer.py", "frames", "maps"]
    commands = {"rigpipe": develop(rigpipe, "cpu"), "OpenCV, 8-bit curve": [*script, "shallow"]}
    if opencv_peer.has_deep_lut():
        commands["OpenCV, 16-bit curve"] = [*script, "deep"]
    rounds = [
        {name: seconds_in_all(command, folder) for name, command in commands.items()} for _ in range(runs)
    ]
    return {name: 1e3 * statistics.median(times[name] for times in rounds) / sets for name in commands}


def report(rigpipe: Path, backend: str, sets: int, runs: int) -> None:
    with tempfile.TemporaryDirectory(prefix="rigpipe-bench-", dir="/dev/shm") as name:
        folder = Path(name)
        record(folder, sets)
        if backend == "cuda":
            print("\n| From start to the first result | Seconds |\n|---|---|")
            for state, seconds in measure_start(rigpipe, folder, runs).items():
                print(f"| a {state} kernel cache | {seconds:.2f} |", flush=True)
        else:
            print(f"\n| A whole process, {sets} sets | ms per set | Beside rigpipe |\n|---|---|---|")
            times = measure_cpu(rigpipe, folder, sets, runs)
            for program, ms in times.items():
                print(f"| {program} | {ms:.1f} | {ms / times['rigpipe']:.2f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cpu")
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    report(arguments.rigpipe.resolve(), arguments.backend, arguments.sets, arguments.runs)


if __name__ == "__main__":
    main()
