"""The `develop` workloads of `rigpipe bench` as they are written with PyTorch, under torch.compile.

All cameras are one batch. Malvar's filters are sums of shifted views, which the compiler fuses better than a
convolution. Prints milliseconds per set.
"""

import statistics
import time
from typing import Any

import torch

RIGS = {"develop-large": (8, 3000, 4096), "develop-small": (64, 512, 640)}
MATRIX = ((1.6, -0.4, -0.2), (-0.3, 1.5, -0.2), (0.0, -0.5, 1.5))
WHITE, CALLS = 4032.0, 12


def develop(frames: Any, darks: Any, flats: Any, means: Any) -> Any:
    _, height, width = frames.shape
    rows, columns = torch.arange(height, device="cuda")[:, None], torch.arange(width, device="cuda")
    odd_row, odd_column, not_green = rows % 2 == 1, columns % 2 == 1, (rows + columns) % 2 == 0
    gains = torch.where(not_green, torch.where(odd_row, 1.4, 1.9), 1.0)
    mosaic = ((frames.float() - darks) * means / flats * gains).clamp(max=WHITE)
    padded = torch.nn.functional.pad(mosaic, (2, 2, 2, 2), mode="reflect")

    def taps(*places: tuple[int, int]) -> Any:
        return sum(padded[:, 2 + y : 2 + y + height, 2 + x : 2 + x + width] for x, y in places)

    beside, upright = taps((-1, 0), (1, 0)), taps((0, -1), (0, 1))
    far_beside, far_upright = taps((-2, 0), (2, 0)), taps((0, -2), (0, 2))
    corners = taps((-1, -1), (1, -1), (-1, 1), (1, 1))
    base, curvature = 0.625 * mosaic - corners / 8, mosaic - (far_beside + far_upright) / 4
    from_row = base + beside / 2 - far_beside / 8 + far_upright / 16
    from_column = base + upright / 2 - far_upright / 8 + far_beside / 16
    across = corners / 4 + 0.75 * curvature
    rgb = (
        torch.where(
            odd_row, torch.where(odd_column, across, from_column), torch.where(odd_column, from_row, mosaic)
        ),
        torch.where(not_green, (beside + upright) / 4 + curvature / 2, mosaic),
        torch.where(
            odd_row, torch.where(odd_column, mosaic, from_row), torch.where(odd_column, from_column, across)
        ),
    )
    mixed = [sum(weight / WHITE * plane for weight, plane in zip(row, rgb, strict=True)) for row in MATRIX]
    x = torch.stack(mixed, dim=-1).clamp(0, 1)
    return (
        (255 * torch.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)).round().to(torch.uint8)
    )


def milliseconds(shape: tuple[int, int, int]) -> float:
    def noise(low: int, high: int) -> Any:
        return torch.randint(low, high, shape, dtype=torch.int16, device="cuda")

    sets, darks, flats = [noise(0, 4096) for _ in range(3)], noise(48, 80), noise(2500, 3524)
    means, compiled = flats.float().mean(dim=(1, 2), keepdim=True), torch.compile(develop, dynamic=False)
    times = []
    for _ in range(12):
        start = time.perf_counter()
        for call in range(CALLS):
            compiled(sets[call % len(sets)], darks, flats, means)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / CALLS)
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    print(f"# torch.compile {torch.__version__}")
    for name, shape in RIGS.items():
        print(f"{name} {milliseconds(shape):.4f}")


if __name__ == "__main__":
    main()
