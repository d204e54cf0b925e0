"""`rigpipe calibrate` and `rigpipe align`, with arrays as results."""

import contextlib
import csv
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_numbers, check_float32, remember_file, stand_for_file
from ._running import Input, Source
from ._session import Session
from ._spelling import Stages, spell

ByCamera: TypeAlias = dict[str, NDArray[Any]]
MOST_CHANNELS = 16


@dataclass(frozen=True, kw_only=True)
class Masters:
    """Each field serves as the value of the stage of its name. `flat` is empty without flats."""

    dark: ByCamera
    flat: ByCamera
    defects: ByCamera
    """N x 2 positions, with x first."""


@dataclass(frozen=True, kw_only=True)
class Alignment:
    homography: ByCamera
    """Onto the reference; the value for `warp`."""
    score: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Rig:
    """As in rig.yaml. It serves as the value of any stage that takes that file."""

    size: dict[str, tuple[int, ...]]
    """Width and height."""
    model: dict[str, str]
    K: ByCamera
    D: ByCamera
    R: ByCamera
    t: ByCamera
    """x_camera = R @ x_rig + t, in metres."""
    rms: dict[str, float]


def holds_arrays(given: Any) -> bool:
    items = given if isinstance(given, list | tuple) else [given]
    return any(hasattr(item, "shape") or hasattr(item, "__dlpack__") for item in items)


def save_frames(camera: str, given: Any, folder: str) -> str:
    """As one .npy file, which keeps their type."""
    what = f"camera {camera}"
    is_list = isinstance(given, list | tuple)
    frames = np.stack([as_numbers(frame, what) for frame in given]) if is_list else as_numbers(given, what)
    if frames.ndim == 4 and frames.shape[3] > MOST_CHANNELS:
        raise ValueError(f"{what}: its frames are not H x W, or H x W x C; give cameras as a dict by name")
    check_float32(frames, what)
    path = os.path.join(tempfile.mkdtemp(dir=folder), "frames.npy")
    # A last axis for the channels, so that narrow frames in a list are not taken for one frame's.
    np.save(path, frames[..., None] if is_list and frames.ndim == 3 else frames)
    return path


def as_inputs(given: Any, folder: str) -> Any:
    cameras = {"cam0": given} if holds_arrays(given) else given
    if not isinstance(cameras, Mapping):
        return given
    return {
        name: save_frames(name, own, folder) if holds_arrays(own) else own for name, own in cameras.items()
    }


@contextlib.contextmanager
def tool_session(options: Mapping[str, object], command: str) -> Iterator[Session]:
    session = Session(options, command)
    try:
        yield session
    finally:
        session.close()


def read_master(path: Path) -> NDArray[Any]:
    with Source({"master": path}, {"backend": "cpu", "depth": "f32"}) as source:
        (frames,) = source
    return remember_file(frames[0].numpy(), path.read_bytes())


def read_defects(path: Path) -> NDArray[Any]:
    rows = csv.DictReader(path.read_text().splitlines())
    return np.array([(int(row["x"]), int(row["y"])) for row in rows], np.int64).reshape(-1, 2)


def read_homography(path: Path) -> NDArray[Any]:
    numbers = path.read_text().partition("[")[2].partition("]")[0].split(",")
    return remember_file(np.array(numbers, np.float64).reshape(3, 3), path.read_bytes())


def read_rig(path: Path) -> Rig:
    """Each value in the file is on one line, and all but the model's name are also JSON."""
    content = path.read_bytes()

    def values(key: str) -> list[str]:
        return re.findall(rf"^  [ -] {key}: (.*)$", content.decode(), re.M)

    def by_name(key: str, convert: Callable[[Any], Any]) -> dict[str, Any]:
        return dict(zip(names, (convert(json.loads(text)) for text in values(key)), strict=True))

    def arrays(key: str, *shape: int) -> ByCamera:
        return by_name(key, lambda numbers: np.frombuffer(np.array(numbers).tobytes()).reshape(shape))

    names = [json.loads(text) for text in values("name")]
    rig = Rig(
        size=by_name("size", tuple),
        model=dict(zip(names, values("model"), strict=True)),
        K=arrays("K", 3, 3),
        D=arrays("D", -1),
        R=arrays("R", 3, 3),
        t=arrays("t", 3),
        rms=by_name("rms", float),
    )
    stand_for_file(rig, content)
    return rig


def calibrate(
    darks: Any, flats: Any = None, flat_darks: Any = None, *, output: Input | None = None, **options: object
) -> Masters:
    """Makes each camera's master dark, master flat and list of defects. Only `output` keeps them as files.

    Each kind of frames is an input as for `open`, one camera's arrays, or a dict of either by camera.
    """
    with tempfile.TemporaryDirectory(prefix="rigpipe-") as scratch:
        folder = Path(output or Path(scratch, "made"))
        given = {"darks": darks, "flats": flats, "flat_darks": flat_darks}
        inputs = {kind: as_inputs(frames, scratch) for kind, frames in given.items()}
        with tool_session({**options, **inputs, "output": folder}, "calibrate") as session:
            summary = session.core.calibrate()
        cameras = re.findall(r"^(.*): dark mean ", summary, re.M)
        with_flats = re.findall(r"^(.*): dark mean .*, flat mean ", summary, re.M)
        return Masters(
            dark={name: read_master(folder / f"{name}-dark.tif") for name in cameras},
            flat={name: read_master(folder / f"{name}-flat.tif") for name in with_flats},
            defects={name: read_defects(folder / f"{name}-defects.csv") for name in cameras},
        )


def calibrate_rig(
    inputs: Any, *, board: str, square: str, output: Input | None = None, **options: object
) -> Rig:
    """Finds each camera's lens and pose from views of a board, such as board="9x6", square="25mm".

    `inputs` are as for `open`, one camera's arrays, or a dict of either by camera. Only `output` keeps the
    files and the report.
    """
    with tempfile.TemporaryDirectory(prefix="rigpipe-") as scratch:
        folder = Path(output or Path(scratch, "made"))
        with tool_session(
            {**options, "board": board, "square": square, "output": folder}, "calibrate"
        ) as session:
            session.core.calibrate_rig(*spell(as_inputs(inputs, scratch)))
        return read_rig(folder / "rig.yaml")


def align(
    inputs: Any, pipeline: Stages = None, *, reference: str, output: Input | None = None, **options: object
) -> Alignment:
    """Finds each camera's homography onto `reference`. Only `output` keeps them as files.

    `inputs` are as for `open`, or arrays as for a pipeline's call.
    """
    if isinstance(inputs, list | tuple) and holds_arrays(inputs):
        inputs = {f"cam{index}": frame for index, frame in enumerate(inputs)}
    with tempfile.TemporaryDirectory(prefix="rigpipe-") as scratch:
        folder = Path(output or Path(scratch, "made"))
        options = {**options, "pipeline": pipeline, "reference": reference, "output": folder}
        with tool_session(options, "align") as session:
            summary = session.core.align(*spell(as_inputs(inputs, scratch)))
        score = {name: float(text) for name, text in re.findall(r"^(.*): score (\S+)", summary, re.M)}
        return Alignment(
            homography={name: read_homography(folder / f"{name}.yaml") for name in score}, score=score
        )
