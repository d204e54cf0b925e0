"""Times whole processes that take four 1080p H.264 videos through `undistort` to standard output.

The peers are a script that does the same with OpenCV, and the ffmpeg command, which only decodes. The videos
are a noisy texture that pans, at 10 Mbit/s and 30 fps, with B-frames.
"""

import argparse
import json
import resource
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from files import cores, execute
from raw_files import seconds_in_all

HERE = Path(__file__).resolve().parent
CAMERAS, WIDTH, HEIGHT, GROUP = 4, 1920, 1080, 30
LENS = {"K": [[1400, 0, 960], [0, 1400, 540], [0, 0, 1]], "D": [-0.25, 0.08, 0.001, -0.001, 0]}


def record(folder: Path, sets: int) -> list[str]:
    random = np.random.default_rng(1)
    size = (WIDTH + 4 * GROUP, HEIGHT + 2 * GROUP)
    layers = [cv2.resize(random.normal(0, 25, (9 * n, 16 * n, 3)), size) for n in (1, 4, 16)]
    cv2.imwrite(str(folder / "scene.bmp"), np.clip(128 + sum(layers), 0, 255).astype(np.uint8))
    (folder / "lens.json").write_text(json.dumps(LENS))
    pan = f"crop={WIDTH}:{HEIGHT}:3*n:n,format=yuv420p,noise=c0s=4:c0f=t"
    ffmpeg, group = ["ffmpeg", "-v", "error"], folder / "group.mp4"
    scene = ["-loop", 1, "-framerate", 30, "-i", folder / "scene.bmp", "-vf", pan, "-frames:v", GROUP]
    execute([*ffmpeg, *scene, "-c:v", "libx264", "-preset", "veryfast", "-b:v", "10M", group])
    names = [f"cam_{camera}.mp4" for camera in range(CAMERAS)]
    for name in names:
        execute([*ffmpeg, "-stream_loop", sets // GROUP - 1, "-i", group, "-c", "copy", folder / name])
    return names


def measure(command: Sequence[str | Path], folder: Path) -> tuple[float, float]:
    """Seconds on the clock, and of the processors."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = seconds_in_all(command, folder)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def report(rigpipe: Path, backend: str, sets: int, runs: int) -> None:
    with tempfile.TemporaryDirectory(prefix="rigpipe-bench-", dir="/dev/shm") as name:
        folder = Path(name)
        videos = record(folder, sets)
        decode = f"ffmpeg -nostdin -v error -threads {-(-cores() // CAMERAS)} -i {{}} -f null -"
        commands: dict[str, list[str | Path]] = {
            "rigpipe": [
                rigpipe,
                "run",
                *videos,
                "--backend",
                backend,
                "-p",
                "undistort lens.json",
                "-o",
                "-",
            ],
            "OpenCV": [sys.executable, HERE / "opencv_video_peer.py", "lens.json", *videos],
            "FFmpeg, decoding only": ["sh", "-c", f"ls cam_* | xargs -P {CAMERAS} -I {{}} {decode}"],
        }
        rounds = [
            {program: measure(command, folder) for program, command in commands.items()} for _ in range(runs)
        ]
    wall, cpu = (
        {program: statistics.median(times[program][kind] for times in rounds) for program in commands}
        for kind in (0, 1)
    )
    print(f"\n| {sets} sets on {cores()} cores | Sets a second | CPU ms per set | rigpipe's rate beside it |")
    print("|---|---|---|---|")
    for program, seconds in wall.items():
        ratio = seconds / wall["rigpipe"]
        print(f"| {program} | {sets / seconds:.1f} | {1e3 * cpu[program] / sets:.1f} | {ratio:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cpu")
    parser.add_argument("--sets", type=int, default=300, help=f"rounded up to a multiple of {GROUP}")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    report(
        arguments.rigpipe.resolve(), arguments.backend, -(-arguments.sets // GROUP) * GROUP, arguments.runs
    )


if __name__ == "__main__":
    main()
