"""The `develop`, `calibrate` and `tensor` workloads of `rigpipe bench`, under torch.compile.

All cameras are one batch. Malvar's filters are sums of shifted views, which the compiler fuses better than a
convolution. Tries several ways of writing it, which must agree, and prints the best milliseconds per set.
Compiling all of them takes minutes; arguments name the workloads to time.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

RIGS = {"large": (8, 3000, 4096), "small": (64, 512, 640)}
MATRIX = ((1.6, -0.4, -0.2), (-0.3, 1.5, -0.2), (0.0, -0.5, 1.5))
WHITE, CALLS = 4032.0, 12
SIDE, MEAN, STD = 640, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def parities(height: int, width: int) -> tuple[Any, Any]:
    return torch.arange(height, device="cuda")[:, None] % 2 == 1, torch.arange(width, device="cuda") % 2 == 1


def calibrate(frames: Any, darks: Any, flats: Any, means: Any) -> Any:
    return ((frames.float() - darks) * means / flats).round().clamp(0, 32767).to(torch.int16)


def balance(frames: Any, darks: Any, flats: Any, means: Any) -> Any:
    """Gives the mosaic, with a mirrored border of 2."""
    odd_row, odd_column = parities(*frames.shape[1:])
    gains = torch.where(odd_row, torch.where(odd_column, 1.4, 1.0), torch.where(odd_column, 1.0, 1.9))
    mosaic = ((frames.float() - darks) * means / flats * gains).clamp(max=WHITE)
    return torch.nn.functional.pad(mosaic, (2, 2, 2, 2), mode="reflect")


def malvar(padded: Any, left: int, top: int, step: int) -> list[list[tuple[Any, Any, Any]]]:
    """For every `step`-th pixel from left, top: its colours if it lay at each site of the 2x2 cell."""
    height, width = padded.shape[1] - 4, padded.shape[2] - 4

    def taps(*places: tuple[int, int]) -> Any:
        return sum(
            padded[:, 2 + top + y : 2 + height + y : step, 2 + left + x : 2 + width + x : step]
            for x, y in places
        )

    own, beside, upright = taps((0, 0)), taps((-1, 0), (1, 0)), taps((0, -1), (0, 1))
    far_beside, far_upright = taps((-2, 0), (2, 0)), taps((0, -2), (0, 2))
    corners = taps((-1, -1), (1, -1), (-1, 1), (1, 1))
    base, curvature = 0.625 * own - corners / 8, own - (far_beside + far_upright) / 4
    from_row = base + beside / 2 - far_beside / 8 + far_upright / 16
    from_column = base + upright / 2 - far_upright / 8 + far_beside / 16
    green, across = (beside + upright) / 4 + curvature / 2, corners / 4 + 0.75 * curvature
    return [
        [(own, green, across), (from_row, own, from_column)],
        [(from_column, own, from_row), (across, green, own)],
    ]


def encode(rgb: Any) -> list[Any]:
    def curve(x: Any) -> Any:
        return 255 * torch.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)

    mixed = [sum(weight / WHITE * plane for weight, plane in zip(row, rgb, strict=True)) for row in MATRIX]
    return [curve(torch.clamp(plane, 0, 1)).round().to(torch.uint8) for plane in mixed]


def demosaic(padded: Any) -> list[Any]:
    odd_row, odd_column = parities(padded.shape[1] - 4, padded.shape[2] - 4)
    even, odd = malvar(padded, 0, 0, 1)

    def choose(row: list[tuple[Any, Any, Any]], colour: int) -> Any:
        return torch.where(odd_column, row[1][colour], row[0][colour])

    return [torch.where(odd_row, choose(odd, colour), choose(even, colour)) for colour in range(3)]


def by_masks(padded: Any) -> Any:
    return torch.stack(encode(demosaic(padded)), dim=-1)


def by_sites(padded: Any) -> Any:
    cameras, height, width = padded.shape
    rows = [
        torch.stack([plane for x in (0, 1) for plane in encode(malvar(padded, x, y, 2)[y][x])], dim=-1)
        for y in (0, 1)
    ]
    return torch.stack(rows, dim=2).view(cameras, height - 4, width - 4, 3)


def to_planes(frames: Any) -> Any:
    return torch.stack(demosaic(torch.nn.functional.pad(frames.float(), (2, 2, 2, 2), mode="reflect")), dim=1)


def to_batch(planes: Any) -> Any:
    """PyTorch's `area` rounds its boxes outwards to whole pixels, which is a little less work than ours."""
    rows = round(planes.shape[2] * SIDE / planes.shape[3])
    small = torch.nn.functional.interpolate(planes, (rows, SIDE), mode="area")
    top = (SIDE - rows) // 2
    padded = torch.nn.functional.pad(small, (0, 0, top, SIDE - rows - top), value=1831.0)
    mean, std = (torch.tensor(values, device=planes.device)[:, None, None] for values in (MEAN, STD))
    return ((padded / 4095 - mean) / std).half()


def batch_forms() -> list[Callable[..., Any]]:
    """As one graph, and as two, which makes the compiler store the planes. The maps are not used."""
    first, second = compiled(to_planes), compiled(to_batch)
    whole = compiled(lambda frames: to_batch(to_planes(frames)))
    return [lambda frames, *_: whole(frames), lambda frames, *_: second(first(frames))]


def compiled(function: Callable[..., Any]) -> Any:
    return torch.compile(function, dynamic=False)


def forms(colour: Callable[[Any], Any]) -> list[Callable[..., Any]]:
    """As one graph, and as two, which makes the compiler store the mosaic."""
    first, second = compiled(balance), compiled(colour)
    return [compiled(lambda *inputs: colour(balance(*inputs))), lambda *inputs: second(first(*inputs))]


def milliseconds(work: Callable[..., Any], sets: list[Any], maps: tuple[Any, ...]) -> float:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        for call in range(CALLS):
            work(sets[call % len(sets)], *maps)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / CALLS)
    return 1e3 * statistics.median(times[1:])


def best_time(
    shape: tuple[int, int, int], candidates: list[Callable[..., Any]], tolerance: float = 1
) -> float:
    def noise(low: int, high: int) -> Any:
        return torch.randint(low, high, shape, dtype=torch.int16, device="cuda")

    sets, darks, flats = [noise(0, 4096) for _ in range(3)], noise(48, 80), noise(2500, 3524)
    maps = darks, flats, flats.float().mean(dim=(1, 2), keepdim=True)
    results = [work(sets[0], *maps).float() for work in candidates]
    if any((result - results[0]).abs().max() > tolerance for result in results):
        sys.exit("the ways of writing it disagree")
    return min(milliseconds(work, sets, maps) for work in candidates)


def main() -> None:
    workloads = {"tensor-large": partial(best_time, RIGS["large"], batch_forms(), 0.01)}
    for name, shape in RIGS.items():
        workloads[f"calibrate-{name}"] = partial(best_time, shape, [compiled(calibrate)])
        workloads[f"develop-{name}"] = partial(best_time, shape, forms(by_masks) + forms(by_sites))
    print(f"# torch.compile {torch.__version__}")
    for name in sys.argv[1:] or workloads:
        print(f"{name} {workloads[name]():.4f}", flush=True)


if __name__ == "__main__":
    main()
