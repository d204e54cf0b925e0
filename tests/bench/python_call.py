"""Times a call of rigpipe.Pipeline on small device arrays, beside the same work as one native operation.

The work is a gain on float32 frames of 64x64. The native form has the cameras stacked, for one launch.
"Call" is the median time until the call returns and its result is dropped; "taken" adds from_dlpack on each
result; "done" is the mean over a batch, including the wait for the device.
"""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch

import rigpipe

CALLS = 3000


def microseconds(work: Callable[[], object]) -> tuple[float, float]:
    for _ in range(CALLS // 10):
        work()
    torch.cuda.synchronize()
    stamps = [time.perf_counter()]
    for _ in range(CALLS):
        work()
        stamps.append(time.perf_counter())
    torch.cuda.synchronize()
    done = (time.perf_counter() - stamps[0]) / CALLS
    return 1e6 * statistics.median(b - a for a, b in itertools.pairwise(stamps)), 1e6 * done


def compare(library: Any, stacked: Any) -> None:
    arrays = list(stacked)
    with rigpipe.Pipeline("gain 2", backend="cuda") as pipeline:

        def take() -> list[Any]:
            return [library.from_dlpack(frame) for frame in pipeline(arrays).values()]

        if not bool((library.stack(take()) == stacked * 2).all()):
            raise SystemExit("the results differ")
        times = [
            *microseconds(lambda: pipeline(arrays)),
            microseconds(take)[0],
            *microseconds(lambda: stacked * 2),
        ]
    print(f"{library.__name__:8}{len(arrays):8}" + "".join(f"{value:13.1f}" for value in times))


def main() -> None:
    print(f"Microseconds a call on {torch.cuda.get_device_name()}")
    titles = ["call", "done", "taken", "native call", "native done"]
    print(f"{'arrays':8}{'cameras':>8}" + "".join(f"{title:>13}" for title in titles))
    for cameras in (1, 3):
        compare(cupy, cupy.random.random((cameras, 64, 64), cupy.float32))
        compare(torch, torch.rand(cameras, 64, 64, device="cuda"))


if __name__ == "__main__":
    main()
