"""Holds the results of codec_runs.py against NumPy, OpenCV's decoders and the CPU back end."""

import csv
import math
import sys
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from codec_jobs import DISTINCT_SETS, JPEG, Input
from files import on_all_cores


def read_image(path: Path) -> Any:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if image is None:
        sys.exit(f"{path} is missing, or does not decode")
    return image


def check_images(expected: list[tuple[Any, list[Path]]]) -> None:
    """Each frame comes with the files that must hold it. Of equal files, only one is decoded."""

    def check(case: tuple[Any, list[Path]]) -> None:
        frame, paths = case
        for path in {zlib.crc32(path.read_bytes()): path for path in paths}.values():
            if not np.array_equal(read_image(path), frame):
                sys.exit(f"{path} does not hold the right samples")

    on_all_cores(check, expected)


def distinct_frames(kind: Input) -> list[tuple[int, int]]:
    """As (camera, index)."""
    return [(camera, index) for camera in range(kind.rig.cameras) for index in range(DISTINCT_SETS)]


def expected_stats(folder: Path, kind: Input) -> dict[tuple[int, int], list[list[float]]]:
    """By camera and index, each channel's least, greatest, mean and deviation."""

    def measure(place: tuple[int, int]) -> list[list[float]]:
        frame = read_image(kind.path(folder, *place)) if kind is JPEG else kind.frame(*place)
        return [
            [*cv2.minMaxLoc(plane)[:2], *(figure.item() for figure in cv2.meanStdDev(plane))]
            for plane in reversed(cv2.split(frame))
        ]

    return dict(zip(distinct_frames(kind), on_all_cores(measure, distinct_frames(kind)), strict=True))


def check_stats(path: Path, expected: dict[tuple[int, int], list[list[float]]], sets: int) -> None:
    rows = list(csv.DictReader(path.read_text().splitlines()))
    if len(rows) != sets * sum(len(channels) for (_, index), channels in expected.items() if index == 0):
        sys.exit(f"{path} has {len(rows)} rows, which is not one for each channel of {sets} sets")
    for row in rows:
        channels = expected[int(row["camera"].removeprefix("cam")), int(row["frame"]) % DISTINCT_SETS]
        for name, figure in zip(("min", "max", "mean", "std"), channels[int(row["channel"])], strict=True):
            if not math.isclose(float(row[name]), figure, rel_tol=1e-11):
                sys.exit(f"{path}: {name} should be {figure} in {row}")
