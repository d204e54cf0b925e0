"""Runs `rigpipe bench` and its peers one after another, and prints their figures side by side.

Then times whole processes, with raw_files.py.
NPP takes part where there is a GPU and the CUDA Toolkit has it; the other peers where this Python has them.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON_PEERS = {"cupy": "cupy_peer.py", "torch": "torch_peer.py"}
CPU_WORKLOADS = (
    "calibrate-large",
    "develop-large",
    "median-large",
    "develop-small",
    "stats-large",
    "normalize-large",
    "spots-large",
)


@dataclass
class Figures:
    title: str = ""
    rows: dict[str, list[str]] = field(default_factory=dict)


def measure(*command: str | Path) -> Figures:
    """The first comment line is the title; other lines are a workload's name and its figures."""
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return Figures(lines[0].removeprefix("# "), {row[0]: row[1:] for row in rows})


def measure_with_toolkit(name: str, libraries: list[str], *arguments: str | Path) -> Figures:
    """Builds and runs the peer that uses this library of the CUDA Toolkit."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    if not (toolkit / f"include/{name.lower()}.h").exists():
        return Figures(f"no peer ({toolkit} has no {name})")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, f"{name.lower()}_peer")
        paths = [f"-I{toolkit}/include", f"-L{toolkit}/lib64", f"-Wl,-rpath,{toolkit}/lib64"]
        linked = [f"-l{library}" for library in (*libraries, "cudart", "m")]
        subprocess.run(["cc", "-O2", f"{HERE / program.name}.c", "-o", program, *paths, *linked], check=True)
        return measure(program, *arguments)


def measure_npp() -> Figures:
    return measure_with_toolkit("NPP", ["nppial", "nppicc", "nppidei", "nppif", "nppig", "nppist", "nppc"])


def measure_opencv() -> Figures:
    if not importlib.util.find_spec("cv2"):
        return Figures("no peer (install opencv-python-headless)")
    return measure(sys.executable, HERE / "opencv_peer.py")


def print_tables(ours: Figures, peers: list[Figures]) -> None:
    """As docs/performance.md has them."""
    print(f"\nrigpipe on {ours.title}\n")
    print("| Workload | ms per set | Limit, ms | Of the limit | Gpixel/s |\n|---|---|---|---|---|")
    for name, (own, limit, share, rate) in ours.rows.items():
        print(f"| {name} | {float(own):.4g} | {float(limit):.4g} | {share[:-1]} % | {float(rate):.4g} |")
    print("\n| Workload | Peer | Peer, ms | Speed-up |\n|---|---|---|---|")
    for name, (own, *_) in ours.rows.items():
        for peer in peers:
            if name in peer.rows:
                theirs = float(peer.rows[name][0])
                print(f"| {name} | {peer.title} | {theirs:.4g} | {theirs / float(own):.2f}x |")
    print(*(f"\n{peer.title}" for peer in peers if not peer.rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigpipe", type=Path, default=HERE.parents[1] / "build/rigpipe")
    parser.add_argument("--only", choices=["cuda", "cpu"])
    arguments = parser.parse_args()
    rigpipe = arguments.rigpipe.resolve()
    devices = subprocess.run([rigpipe, "devices"], check=True, stdout=subprocess.PIPE, text=True).stdout
    backends = [arguments.only] if arguments.only else ["cuda", "cpu"] if "cuda 0:" in devices else ["cpu"]
    if "cuda" in backends:
        ours = measure(rigpipe, "bench", "--backend", "cuda")
        scripts = [script for module, script in PYTHON_PEERS.items() if importlib.util.find_spec(module)]
        print_tables(ours, [measure_npp(), *(measure(sys.executable, HERE / script) for script in scripts)])
    if "cpu" in backends:
        print_tables(measure(rigpipe, "bench", "--backend", "cpu", *CPU_WORKLOADS), [measure_opencv()])
    if importlib.util.find_spec("cv2"):
        for backend in backends:
            command = [sys.executable, HERE / "raw_files.py", "--rigpipe", rigpipe, "--backend", backend]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
