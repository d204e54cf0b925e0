"""Times jobs whose cost is their codecs, on files in memory, beside the CPU back end and the peers.

A job's figure is the slope between a short and a long run, in ms per set. Their times are the report's, as a
GPU's start varies by more than a short run takes. The long run's results are checked. OpenCV does the whole
job; nvJPEG and nvImageCodec only decode and encode. All three are timed without their start-up.

`whole` is PNG to PNG as one process, start-up included, and `live` records synthetic cameras, compressed.
"""

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from codec_checks import check_images, check_stats, distinct_frames, expected_stats, read_image
from codec_jobs import DISTINCT_SETS, JOBS, JPEG, LARGE, PHOTOGRAPH, PIPELINES, Job, write_inputs
from compare import Figures, measure, measure_with_toolkit
from files import BLACK, HERE, convert_with_opencv, cores, on_all_cores

CPU_SETS = 4, 16
WHOLE_JOB, WHOLE_SETS, WHOLE_SPEED_UP = "png-png", 100, 15
NEEDED_GB = 20
FPS, PICTURES = 30, 4  # a live synthetic camera repeats so many pictures


@dataclass
class Bench:
    arguments: argparse.Namespace
    folder: Path

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def clear(self) -> None:
        on_all_cores(Path.unlink, [path for path in self.out.rglob("*") if path.is_file()])
        shutil.rmtree(self.out, ignore_errors=True)

    def run(self, *options: object, backend: str = "", report: str = "report.json") -> Any:
        """Sets that a live run drops give status 1, and show in its report."""
        command = [self.arguments.rigpipe.resolve(), "run", *options, "--report", report, "--overwrite"]
        command += ["--backend", backend or self.arguments.backend]
        done = subprocess.run(list(map(str, command)), cwd=self.folder, stderr=subprocess.PIPE, text=True)
        if done.returncode > ("--record" in options) or done.returncode < 0:
            sys.exit(f"rigpipe ended with status {done.returncode}:\n{done.stderr}")
        return json.loads((self.folder / report).read_text())

    def options(self, job: Job, sets: int, out: str = "out") -> list[object]:
        kind = job.input
        options: list[object] = [
            kind.name,
            "--frames",
            sets,
            "-p",
            PIPELINES[job.work].replace("out/", f"{out}/"),
        ]
        if kind.pixel_format:
            options += ["--size", kind.rig.size, "--pixel-format", kind.pixel_format]
        if job.work == "develop":
            options += ["--bayer", "rggb", "--bits", 12, "--depth", 8]
        return [*options, "-o", out, "--format", job.output] if job.output else options

    def compile_kernels(self, names: list[str]) -> None:
        """Fills the kernel cache."""

        def run_once(name: str) -> None:
            self.run(*self.options(JOBS[name], 1, f"out/{name}"), report=f"{name}.json")

        on_all_cores(run_once, names)

    def slope(self, job: Job, short: int, long: int, backend: str = "") -> float:
        def seconds(sets: int) -> float:
            self.clear()
            return float(self.run(*self.options(job, sets), backend=backend)["seconds"])

        slopes = [(seconds(short) - seconds(long)) / (short - long) for _ in range(self.arguments.runs)]
        return 1e3 * float(np.median(slopes))

    def result(self, job: Job, camera: int, index: int) -> Path:
        return self.out / f"cam{camera}/{index:04}.{job.output}"

    def expected_frames(self, job: Job) -> list[Any]:
        """Where NumPy has no exact answer, it is the CPU back end's, which must have run last."""

        def find(place: tuple[int, int]) -> Any:
            if job.work == "black":
                return np.maximum(job.input.frame(*place), BLACK) - BLACK
            return read_image(self.result(job, *place))

        return on_all_cores(find, distinct_frames(job.input))

    def check(self, job: Job, frames: list[Any], sets: int) -> None:
        if not job.output:
            check_stats(self.out / "stats.csv", expected_stats(self.folder, job.input), sets)
            return
        paths = (
            [self.result(job, camera, index) for index in range(first, sets, DISTINCT_SETS)]
            for camera, first in distinct_frames(job.input)
        )
        check_images(list(zip(frames, paths, strict=True)))

    def time_job(self, job: Job) -> tuple[float, float]:
        """Of the chosen back end, and of the CPU's."""
        short, long = self.arguments.short, self.arguments.long or (56 if job.output else 168)
        on_cpu = self.slope(job, min(short, CPU_SETS[0]), min(long, CPU_SETS[1]), "cpu")
        frames = self.expected_frames(job) if job.output else []
        ours = self.slope(job, short, long)
        self.check(job, frames, long)
        return ours, on_cpu


def try_peer(title: str, start: Callable[[], Figures]) -> Figures:
    try:
        return start()
    except subprocess.CalledProcessError as failure:
        return Figures(f"no {title} (it ended with status {failure.returncode})")


def measure_peers(folder: Path, names: list[str], has_gpu: bool) -> dict[str, Figures]:
    def script(name: str) -> Figures:
        return measure(sys.executable, HERE / name, folder, *names)

    peers = {"OpenCV": try_peer("OpenCV", partial(script, "opencv_codecs_peer.py"))}
    if has_gpu and any(JOBS[name].input is JPEG for name in names):
        files = JPEG.paths(folder, DISTINCT_SETS)
        peers["nvJPEG"] = try_peer(
            "nvJPEG", partial(measure_with_toolkit, "nvJPEG", ["nvjpeg", "pthread"], *files)
        )
    if has_gpu and importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.nvimgcodec"):
        peers["nvImageCodec"] = try_peer("nvImageCodec", partial(script, "nvimgcodec_peer.py"))
    elif has_gpu:
        print("No nvImageCodec: install nvidia-nvimgcodec-cu13[nvtiff], or -cu12.")
    return peers


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(columns: list[str]) -> None:
    print()
    print_row(columns)
    print(f"{'|---' * len(columns)}|")


def print_jobs(bench: Bench, names: list[str], peers: dict[str, Figures]) -> None:
    columns = ["Job", "Input, MB", "ms per set", "Target", "Verdict", "CPU back end", *peers]
    print_head(columns)
    for name in names:
        job = JOBS[name]
        ours, on_cpu = bench.time_job(job)
        cells = [name, f"{job.input.path(bench.folder, 0, 0).stat().st_size / 1e6:.1f}", f"{ours:.1f}"]
        cells += (
            [f"{job.target_ms:g}", "met" if ours <= job.target_ms else "missed"]
            if job.target_ms
            else [""] * 2
        )
        cells += [f"{on_cpu:.1f}", *(peer.rows.get(name, [""])[0] for peer in peers.values())]
        print_row(cells)


def print_whole(bench: Bench, peers: dict[str, Figures]) -> None:
    job, sets = JOBS[WHOLE_JOB], bench.arguments.whole_sets
    bench.clear()
    start = time.perf_counter()
    bench.run(*bench.options(job, sets))
    ours = time.perf_counter() - start
    bench.check(job, bench.expected_frames(job), sets)
    print(f"\n{sets} sets of PNG to PNG, start-up included: {ours:.2f} s.", end=" ")
    if bench.arguments.whole_peer:
        bench.clear()
        for path in job.input.paths(bench.folder, sets):
            link = bench.folder / "whole" / path.parent.name / path.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)
        start = time.perf_counter()
        convert_with_opencv(bench.folder / "whole", bench.out)
        theirs, how = time.perf_counter() - start, "takes"
    elif WHOLE_JOB in peers.get("OpenCV", Figures()).rows:
        theirs, how = sets * float(peers["OpenCV"].rows[WHOLE_JOB][0]) / 1e3, "would take, at its rate above,"
    else:
        print(flush=True)
        return
    print(
        f"OpenCV {how} {theirs:.1f} s: {theirs / ours:.1f}x, where the target is {WHOLE_SPEED_UP}x.",
        flush=True,
    )


def print_live(bench: Bench) -> None:
    """The recorder has room for many sets, so a short run shows that it keeps up only by its delay."""
    rig = [f"synthetic:{LARGE.cameras}", "--size", LARGE.size, "--bits", 12]
    live = [
        *rig,
        "--fps",
        FPS,
        "-p",
        PIPELINES["stats"],
        "--record",
        "out/rec",
        "--record-compression",
        "fast",
    ]
    bench.clear()
    report = bench.run(*live, "--frames", bench.arguments.live_sets)
    recording = bench.out / "rec"
    head, *sets = map(json.loads, (recording / "recording.jsonl").read_text().splitlines())
    files = [
        (camera, recording / f"cam{camera}" / frame["file"], frame["time_ns"])
        for one in sets
        for camera, frame in enumerate(one["frames"])
        if frame
    ]
    delays = [(path.stat().st_mtime_ns - head["unix_offset_ns"] - taken) / 1e6 for _, path, taken in files]
    share = sum(path.stat().st_size for _, path, _ in files) / (len(files) * 2 * LARGE.width * LARGE.height)
    figures = {
        "Sets recorded": report["sets_recorded"],
        "Sets not recorded": report["sets_not_recorded"],
        "Frames dropped": report["frames_dropped"],
        "Compressed on the GPU": f"{report['frames_encoded_on_gpu'] / len(files):.0%}",
        "Size": f"{share:.0%}",
        "Median delay, ms": f"{np.median(delays):.0f}",
        "Last set's delay, ms": f"{max(delays[-LARGE.cameras :]):.0f}",
    }
    print(f"\n{LARGE.cameras} live cameras of {LARGE.size} at {FPS} sets a second, recorded compressed")
    print_head(list(figures))
    print_row(figures.values())

    bench.run(*rig, "--frames", PICTURES, "-o", "out/pictures/{cam}-{set}.npy", backend="cpu")
    expected = []
    for camera in range(LARGE.cameras):
        for number, picture in enumerate(sorted((bench.out / "pictures").glob(f"cam{camera}-*"))):
            paths = [path for own, path, _ in files if own == camera and int(path.stem) % PICTURES == number]
            expected.append((np.load(picture), paths))
    check_images(expected)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/dev/shm"), help="where the files go")
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="cuda")
    parser.add_argument("--only", choices=[*JOBS, "whole", "live"], nargs="+", action="extend")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument(
        "--runs", type=int, default=1, help="pairs of runs, of whose slopes the median counts"
    )
    parser.add_argument("--short", type=int, default=8, help="sets")
    parser.add_argument("--long", type=int, help="sets; by default 56 where images are written, else 168")
    parser.add_argument("--whole-sets", type=int, default=WHOLE_SETS)
    parser.add_argument("--whole-peer", action="store_true", help="lets OpenCV convert all of those sets too")
    parser.add_argument("--live-sets", type=int, default=3 * FPS)
    arguments = parser.parse_args()
    arguments.only = arguments.only or [*JOBS, "whole", "live"]
    if min(arguments.runs, arguments.short, arguments.whole_sets, arguments.live_sets) < 1:
        parser.error("--runs and the numbers of sets take 1 or more")
    if arguments.short >= (arguments.long or 56):
        parser.error("--long must be more than --short")
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is no folder")
    if shutil.disk_usage(arguments.folder).free < NEEDED_GB * 1e9:
        print(f"All jobs at their usual lengths need {NEEDED_GB} GB in {arguments.folder}.", file=sys.stderr)
    return arguments


def main() -> None:
    arguments = parse_arguments()
    names = [name for name in JOBS if name in arguments.only]
    if not PHOTOGRAPH.exists() and any(JOBS[name].input is JPEG for name in names):
        print(f"The jobs on JPEG files are left out: there is no {PHOTOGRAPH}; set RIGPIPE_DATA.")
        names = [name for name in names if JOBS[name].input is not JPEG]
    prepared = list(dict.fromkeys(names + [WHOLE_JOB] * ("whole" in arguments.only)))
    with tempfile.TemporaryDirectory(prefix="rigpipe-bench-", dir=arguments.folder) as folder:
        bench = Bench(arguments, Path(folder).resolve())
        report = bench.run("synthetic:1", "--frames", 1, "-p", "gain 2")
        print(f"rigpipe on {report['device']}, {cores()} cores, in {arguments.folder}", flush=True)
        inputs = list(dict.fromkeys(JOBS[name].input for name in prepared))
        write_inputs(bench.folder, inputs, max(arguments.long or 168, arguments.whole_sets))
        bench.compile_kernels(prepared)
        has_peers = prepared and not arguments.no_peers
        peers = measure_peers(bench.folder, prepared, report["backend"] == "cuda") if has_peers else {}
        if peers:
            print(f"Beside {'; '.join(peer.title for peer in peers.values())}")
        if names:
            print_jobs(bench, names, peers)
        if "whole" in arguments.only:
            print_whole(bench, peers)
        if "live" in arguments.only:
            print_live(bench)
        bench.clear()


if __name__ == "__main__":
    main()
