"""Times whole processes that read the same frames from TIFF files and from MCAP files, all in memory.

The jobs take turns, and each figure is the median of its rounds. Processor time suits a busy machine.
"""

import argparse
import resource
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import tifffile
from mcap.writer import CompressionType, Writer

Samples = npt.NDArray[np.uint8] | npt.NDArray[np.uint16]
KINDS = {"mono16": (np.uint16, ()), "mono8": (np.uint8, ()), "rgb8": (np.uint8, (3,))}
BAGS = {
    "MCAP": (CompressionType.NONE, False),
    "MCAP with CRCs": (CompressionType.NONE, True),
    "MCAP by LZ4": (CompressionType.LZ4, True),
}


def frames(arguments: argparse.Namespace, encoding: str) -> Iterator[tuple[int, int, Samples]]:
    width, height = map(int, arguments.size.split("x"))
    kind, channels = KINDS[encoding]
    samples = np.random.default_rng(1).integers(0, 256, (height, width, *channels)).astype(kind)
    for index in range(arguments.sets):
        for camera in range(arguments.cameras):
            yield camera, index, samples


def image_message(second: int, encoding: str, samples: Samples) -> bytes:
    """sensor_msgs/Image in little-endian CDR."""
    name = encoding.encode() + b"\0"
    head = struct.pack("<iII4xIII", second, 0, 1, *samples.shape[:2], len(name)) + name
    head += bytes(4 - len(head) % 4) + struct.pack("<II", samples.strides[0], samples.nbytes)
    return b"\0\1\0\0" + head + samples.tobytes()


def write_bag(path: Path, name: str, arguments: argparse.Namespace, encoding: str) -> None:
    compression, has_crcs = BAGS[name]
    with path.open("wb") as file:
        writer = Writer(file, compression=compression, enable_crcs=has_crcs)
        writer.start("ros2")
        schema = writer.register_schema("sensor_msgs/msg/Image", "ros2msg", b"")
        channels = [
            writer.register_channel(f"/cam{i}/image", "cdr", schema) for i in range(arguments.cameras)
        ]
        for camera, index, samples in frames(arguments, encoding):
            writer.add_message(channels[camera], index, image_message(index + 1, encoding, samples), index)
        writer.finish()  # type: ignore[no-untyped-call]


def seconds(arguments: argparse.Namespace, source: Path) -> tuple[float, float]:
    """On the clock, and of the processors."""
    command = [arguments.rigpipe, "run", source, "--backend", arguments.backend, "-p", "stats -"]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode:
        sys.exit(f"rigpipe ended with status {result.returncode}:\n{result.stderr}")
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(arguments: argparse.Namespace, encoding: str, folder: Path) -> None:
    sources = {"TIFF files": folder / "frames"} | {name: folder / f"{name}.mcap" for name in BAGS}
    for camera, index, samples in frames(arguments, encoding):
        path = folder / f"frames/cam{camera}/{index}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, samples)
    for name in BAGS:
        write_bag(sources[name], name, arguments, encoding)
    rounds = [
        {name: seconds(arguments, path) for name, path in sources.items()} for _ in range(arguments.rounds)
    ]
    medians = {
        name: [statistics.median(times[name][i] for times in rounds) for i in (0, 1)] for name in sources
    }
    for name, (clock, processors) in medians.items():
        base_clock, base_processors = medians["TIFF files"]
        print(
            f"| {encoding} | {name} | {arguments.sets / clock:.0f} | {base_clock / clock:.0%} |"
            f" {1000 * processors / arguments.sets:.2f} | {base_processors / processors:.0%} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=Path(__file__).resolve().parents[2] / "build/rigpipe")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--folder", default="/dev/shm", help="must hold the frames four times")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--sets", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--encodings", nargs="+", choices=KINDS, default=["mono16", "mono8"])
    arguments = parser.parse_args()
    print("| Frames | From | Sets a second | Of TIFF's rate | Processor ms a set | Of TIFF's rate by that |")
    print("|---|---|---|---|---|---|")
    for encoding in arguments.encodings:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            compare(arguments, encoding, Path(folder))


if __name__ == "__main__":
    main()
