"""Times whole processes that develop a folder of 12-megapixel DNG files in memory to JPEG.

The peer is a threaded rawpy script, with LibRaw's default demosaic and with its fastest.
"""

import argparse
import resource
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from raw_files import seconds_in_all

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))
from dng_files import colour_tags, shorts, site_maps, write_dng  # noqa: E402

SHAPE, GAINS = (3000, 4000), (2, 1, 1.6)
JPEG = {
    "compression": "jpeg",
    "compressionargs": {"lossless": True, "bitspersample": 12},
    "bitspersample": 12,
}
KINDS = {"uncompressed": {}, "lossless JPEG": JPEG | {"tile": (256, 256)}}
DISTINCT_FILES = 4  # later ones are links to these


def photograph(random: np.random.Generator) -> np.ndarray:
    """A mosaic with detail at several scales, and shot noise."""
    scene = sum(
        cv2.resize(random.random((SHAPE[0] // cell, SHAPE[1] // cell), np.float32), SHAPE[::-1]) * height
        for cell, height in ((400, 900), (50, 400), (6, 150))
    )
    scene *= np.tile([[1 / GAINS[0], 1], [1, 1 / GAINS[2]]], (SHAPE[0] // 2, SHAPE[1] // 2))
    noise = np.sqrt(scene / 4) * random.standard_normal(SHAPE, np.float32)
    return np.array(256 + scene + noise, np.uint16)


def record(folder: Path, kind: str, files: int) -> None:
    """As a phone's: each has a shading map, and every fourth is a portrait."""
    random = np.random.default_rng(1)
    paths = [folder / f"IMG_{index:04}.dng" for index in range(files)]
    for index, path in enumerate(paths[:DISTINCT_FILES]):
        tags = [*colour_tags(GAINS), shorts(274, 6 if index == 3 else 1)]
        shading = site_maps(random.uniform(1, 1.02, (13, 17, 4)), SHAPE)
        write_dng(path, photograph(random), black=256, raw=[shading], main=tags, **KINDS[kind])
    for index, path in enumerate(paths[DISTINCT_FILES:]):
        path.hardlink_to(paths[index % DISTINCT_FILES])


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[str | Path], folder: Path, runs: int) -> tuple[float, float]:
    """The median seconds, by the clock and of all cores."""
    times = []
    for _ in range(runs):
        before = cpu_seconds()
        times.append((seconds_in_all(command, folder), cpu_seconds() - before))
    return statistics.median(clock for clock, _ in times), statistics.median(cpu for _, cpu in times)


def report(rigpipe: Path, backend: str, files: int, runs: int) -> None:
    ours = [str(rigpipe), "run", "raws", "-p", "develop", "-o", "out", "--format", "jpg", "--overwrite"]
    peer = [sys.executable, str(HERE / "rawpy_peer.py"), "raws", "out"]
    commands = {
        "rigpipe": [*ours, "--backend", backend],
        "rawpy": [*peer, "AHD"],
        "rawpy, bilinear": [*peer, "LINEAR"],
    }
    print(
        "| DNG | Program | ms per file | Beside rigpipe | CPU ms per file | Beside rigpipe |\n"
        + "|---" * 6
        + "|"
    )
    for kind in KINDS:
        with tempfile.TemporaryDirectory(prefix="rigpipe-bench-", dir="/dev/shm") as name:
            record(Path(name, "raws"), kind, files)
            times = {program: measure(command, Path(name), runs) for program, command in commands.items()}
        for program, both in times.items():
            cells = (
                f"{1e3 * own / files:.0f} | {own / base:.1f}x"
                for own, base in zip(both, times["rigpipe"], strict=True)
            )
            print(f"| {kind} | {program} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cpu")
    parser.add_argument("--files", type=int, default=48)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    report(arguments.rigpipe.resolve(), arguments.backend, arguments.files, arguments.runs)


if __name__ == "__main__":
    main()
