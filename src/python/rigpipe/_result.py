"""Arrays in a set's memory, and their ways into other libraries."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._foreign import DLPACK_CPU, DLPACK_CUDA, LEGACY_STREAM
from ._session import Session


class Result:
    """An rp_set. `call` numbers the pipeline call that made it; None for a source's, which is complete."""

    __slots__ = ("call", "session", "set")

    def __init__(self, made: _core.Set, session: Session, call: int | None) -> None:
        self.set, self.session, self.call = made, session, call

    def wait(self) -> None:
        if self.call is not None:
            self.set.wait()
            # Counting waits for all calls, which costs nothing more if this is the latest.
            if self.call == self.session.calls:
                self.session.check_clipping()


class ResultArray:
    """In the memory of the back end. It and all views of it keep their set alive."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    dtype: np.dtype[Any]
    device: int | None
    """The GPU's number; None on the CPU back end."""

    def __init__(self, result: Result, index: int, address: int) -> None:
        self._result, self._index, self._address = result, index, address
        self.device = None if (gpu := result.set.device()) < 0 else gpu

    def _describe(self) -> str:
        place = "the CPU" if self.device is None else f"GPU {self.device}"
        return f"{' x '.join(map(str, self.shape))} {self.dtype} on {place}"

    def numpy(self) -> NDArray[Any]:
        """A view on the CPU back end. From a GPU it waits, and gives a copy."""
        if self.device is None:
            return np.from_dlpack(self)
        self._result.wait()
        copy = np.empty(self.shape, self.dtype)
        self._result.set.read_into(self._index, copy)
        return copy

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self.numpy() if copy is not False or self.device is None else None
        if array is None or (copy is False and dtype is not None and dtype != self.dtype):
            raise ValueError(f"{self} cannot become that NumPy array without a copy")
        return array.astype(self.dtype if dtype is None else dtype, copy=bool(copy) and self.device is None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self.device is None else (DLPACK_CUDA, self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if copy or wanted != own:
            if copy is False or wanted != (DLPACK_CPU, 0):
                raise BufferError(f"{self} can be shared where it is, or copied to the CPU")
            array = self.__array__(copy=True)
            return array.__dlpack__()
        if self.device is not None and self._result.call is not None and stream != -1:
            self._result.set.order(stream or LEGACY_STREAM)
        return self._result.set.export(self._index, max_version is not None and max_version[0] >= 1)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device is None:
            raise AttributeError(f"{self} has no __cuda_array_interface__")
        # This protocol does not tell the consumer's stream, and some consumers ignore the producer's.
        self._result.wait()
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "data": (self._address, False),
            "stream": None,
        }
