"""The jobs of codec_runs.py, and their inputs. Its peers take the same."""

import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from files import BLACK, CAMERAS, HEIGHT, HERE, WIDTH, on_all_cores, scene

DATA = Path(os.environ.get("RIGPIPE_DATA", HERE / "../../../shared/data"))
PHOTOGRAPH = DATA / "kodak/PhotoCD_PCD0992/01.png"
DISTINCT_SETS = 2  # later frames are links to these
QUALITY = 95  # rigpipe's default, at which it keeps all chroma
MATRIX = "1.6,-0.4,-0.2,-0.3,1.5,-0.2,0,-0.5,1.5"
DISTORTION = [-0.25, 0.08, 0.001, -0.001, 0]


@dataclass(frozen=True)
class Rig:
    cameras: int
    width: int
    height: int

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"


LARGE, SMALL = Rig(CAMERAS, WIDTH, HEIGHT), Rig(64, 640, 512)


def camera_matrix(width: int, height: int) -> list[list[float]]:
    return [[0.8 * width, 0, width / 2], [0, 0.8 * width, height / 2], [0, 0, 1]]


@cache
def counts(rig: Rig, number: int) -> Any:
    return scene(number, rig.width, rig.height)


def top_bytes(rig: Rig, number: int) -> Any:
    return (counts(rig, number) >> 4).astype(np.uint8)


def photograph(rig: Rig, number: int) -> Any:
    tile: Any = cv2.imread(str(PHOTOGRAPH))
    repeats = (rig.height // tile.shape[0] + 1, rig.width // tile.shape[1] + 1, 1)
    return np.tile(np.roll(tile, 37 * number, axis=1), repeats)[: rig.height, : rig.width]


def by_opencv(extension: str, settings: list[int], frame: Any) -> bytes:
    return bytes(cv2.imencode(extension, frame, settings)[1].data)


def by_pillow(frame: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "png")
    return file.getvalue()


def as_raw12(frame: Any) -> bytes:
    even, odd = frame[:, ::2], frame[:, 1::2]
    return np.dstack([even >> 4, odd >> 4, even & 15 | (odd & 15) << 4]).astype(np.uint8).tobytes()


@dataclass(frozen=True)
class Input:
    name: str
    extension: str
    encode: Callable[[Any], bytes]
    paint: Callable[[Rig, int], Any] = counts
    pixel_format: str = ""  # of headerless files
    rig: Rig = LARGE

    def path(self, folder: Path, camera: int, index: int) -> Path:
        return folder / self.name / f"cam{camera}/{index:04}.{self.extension}"

    def paths(self, folder: Path, sets: int) -> list[Path]:
        return [
            self.path(folder, camera, index) for index in range(sets) for camera in range(self.rig.cameras)
        ]

    def frame(self, camera: int, index: int) -> Any:
        return self.paint(self.rig, index % DISTINCT_SETS * self.rig.cameras + camera)


PNG = Input("png", "png", partial(by_opencv, ".png", []))
SMALL_PNG = Input("small", "png", PNG.encode, rig=SMALL)
PILLOW = Input("pillow", "png", by_pillow)
TIFF = Input("tiff", "tif", partial(by_opencv, ".tif", [cv2.IMWRITE_TIFF_COMPRESSION, 1]))
LZW = Input("lzw", "tif", partial(by_opencv, ".tif", []))
JPEG = Input("jpeg", "jpg", partial(by_opencv, ".jpg", []), photograph)
RAW12 = Input("raw12", "raw", as_raw12, pixel_format="raw12p")
RAW8 = Input("raw8", "raw", np.ndarray.tobytes, top_bytes, pixel_format="u8")

PIPELINES = {
    "stats": "stats out/stats.csv",
    "black": f"black {BLACK}",
    "develop": f"black {BLACK} | wb 1.9,1,1.4 | demosaic | ccm {MATRIX} | gamma srgb",
    "undistort": "undistort lens.json",
}


@dataclass(frozen=True)
class Job:
    input: Input
    work: str  # of PIPELINES
    output: str = ""  # the images' extension
    target_ms: float | None = None  # on an H100 with 16 threads


JOBS = {
    "png-stats": Job(PNG, "stats", target_ms=10),
    "pillow-stats": Job(PILLOW, "stats", target_ms=10),
    "png-png": Job(PNG, "black", "png", 14),
    "png-jpeg": Job(PNG, "develop", "jpg", 16),
    "tiff-jpeg": Job(TIFF, "develop", "jpg", 10),
    "tiff-png": Job(TIFF, "develop", "png", 14),
    "lzw-stats": Job(LZW, "stats", target_ms=12),
    "jpeg-stats": Job(JPEG, "stats", target_ms=7),
    "jpeg-jpeg": Job(JPEG, "undistort", "jpg", 12),
    "raw12-stats": Job(RAW12, "stats", target_ms=3.3),
    "raw8-stats": Job(RAW8, "stats", target_ms=2.6),
    "tiff-stats": Job(TIFF, "stats"),
    "small-png-png": Job(SMALL_PNG, "black", "png"),
}


def write_inputs(folder: Path, inputs: list[Input], sets: int) -> None:
    def write(place: tuple[Input, int, int]) -> None:
        kind, camera, first = place
        path = kind.path(folder, camera, first)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(kind.encode(kind.frame(camera, first)))
        for index in range(first + DISTINCT_SETS, sets, DISTINCT_SETS):
            kind.path(folder, camera, index).hardlink_to(path)

    for kind in inputs:
        cameras = range(kind.rig.cameras)
        on_all_cores(write, [(kind, camera, first) for camera in cameras for first in range(DISTINCT_SETS)])
    lens = {"K": camera_matrix(LARGE.width, LARGE.height), "D": DISTORTION}
    (folder / "lens.json").write_text(json.dumps(lens))
