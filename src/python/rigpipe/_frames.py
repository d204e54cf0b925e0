"""A frame set: its frames, lists and device tables."""

import functools
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import warn
from ._frame import Frame
from ._result import Result
from ._session import Session
from ._tensor import Tensor


class DevicePointer(np.uint64):
    """An address on the GPU that keeps its set alive. CuPy takes NumPy's scalars, but no subclass of int."""

    _owner: object


@functools.lru_cache
def record_type(columns: str) -> np.dtype[np.void]:
    """From "x:f64,area:i64"."""
    fields = [column.split(":") for column in columns.split(",")]
    return np.dtype([(name, f"{kind[0]}{int(kind[1:]) // 8}") for name, kind in fields], align=True)


class Frames(Mapping[str, Frame]):
    """The frames of one set, by camera name or by index. Absent cameras are not among the keys."""

    def __init__(self, made: _core.Set, session: Session, call: int | None) -> None:
        self._result = Result(made, session, call)
        self._frames: dict[str, Frame] = {}

    @functools.cached_property
    def _views(self) -> dict[str, tuple[int, tuple[Any, ...]]]:
        return {view[0]: (index, view) for index, view in enumerate(self._result.set.views())}

    @functools.cached_property
    def _present(self) -> list[str]:
        return [name for name, (_, view) in self._views.items() if view[2]]

    @functools.cached_property
    def cameras(self) -> tuple[str, ...]:
        """The names in the order of the tables, with the absent ones."""
        return tuple(self._views)

    def __getitem__(self, camera: str | int) -> Frame:
        name = camera
        if not isinstance(name, str):
            index, count = operator.index(name), len(self.cameras)
            if not -count <= index < count:
                raise KeyError(f"there is no camera number {index} among {count}")
            name = self.cameras[index]
        if name not in self._views:
            raise KeyError(f"there is no camera {name!r} among {', '.join(self.cameras)}")
        index, view = self._views[name]
        if not view[2]:
            raise KeyError(f"this set has no frame of camera {name!r}")
        return self._frames.get(name) or self._frames.setdefault(name, Frame(self._result, index, view))

    def __iter__(self) -> Iterator[str]:
        return iter(self._present)

    def __len__(self) -> int:
        return len(self._present)

    def __repr__(self) -> str:
        return f"<Frames of {', '.join(self)}>"

    def wait(self) -> None:
        """Returns once the device has finished this set."""
        self._result.wait()

    @functools.cached_property
    def lists(self) -> dict[str, dict[str, NDArray[np.void]]]:
        """What the stages found, as lists["spots"]["left"]["x"]. A second list of a name is "spots.2"."""
        self.wait()
        lists: dict[str, dict[str, NDArray[np.void]]] = {}
        stages: dict[str, list[int]] = {}
        index = 0
        while entry := self._result.set.list_at(index):
            name, stage, camera, columns, data, found = entry
            if stage not in stages.setdefault(name, []):
                stages[name].append(stage)
            name += f".{len(stages[name])}" if len(stages[name]) > 1 else ""
            records = lists.setdefault(name, {})[camera] = np.frombuffer(data, record_type(columns))
            if found > len(records):
                warn(f"{name}: camera {camera} has {found} records, and {len(records)} fit; raise capacity=")
            index += 1
        return lists

    @functools.cached_property
    def tensor(self) -> Tensor:
        """The batch of a pipeline that ends with `tensor`. Does not wait."""
        return Tensor(self._result, self.cameras, set(self._present))

    def _pointer(self, sample_type: int, which: int) -> DevicePointer:
        pointer = DevicePointer(self._result.set.table(sample_type)[which])
        pointer._owner = self._result
        self.wait()
        return pointer

    @property
    def table(self) -> DevicePointer:
        """The device's `unsigned short **`. Waits; refused unless all frames are uint16, on a GPU."""
        return self._pointer(_core.RP_U16, 0)

    @property
    def table_f32(self) -> DevicePointer:
        """The same for float32 frames, as `float **`."""
        return self._pointer(_core.RP_F32, 0)

    @property
    def info(self) -> DevicePointer:
        """The device's `const rp_frame_info *`, with each frame's size, pitch and presence."""
        types = (view[6] for _, view in self._views.values() if view[2])
        return self._pointer(next(types, _core.RP_U16), 1)
