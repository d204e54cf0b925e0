"""Arrays of types that the passes do not read, and arrays that stand for files."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidError, warn
from ._foreign import DLPACK_CPU

# By the id of what stands for a file.
FILES: dict[int, bytes] = {}


def as_numbers(given: Any, what: str) -> NDArray[Any]:
    # Astropy's images have a mask too.
    if np.ma.isMaskedArray(given) or isinstance(getattr(given, "mask", None), np.ndarray):
        raise TypeError(f"{what}: its array is masked; give float32 with NaN where it is invalid")
    has_only_dlpack = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
    array = np.from_dlpack(given) if has_only_dlpack else np.asarray(given)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(f"{what}: its samples are {array.dtype}; convert them to uint8, uint16 or float32")
    return array


def join_fixed_point(maps: Any) -> Any:
    """OpenCV's pair of CV_16SC2 maps, which are whole pixels and their 32nds, as H x W x 2. Others stay."""
    if not isinstance(maps, tuple | list) or len(maps) != 2:
        return maps
    whole, parts = maps
    if [getattr(own, "dtype", None) for own in maps] != [np.int16, np.uint16]:
        return maps
    return (
        whole + np.stack([parts % 32, parts // 32 % 32], -1) / 32
        if whole.shape == (*parts.shape, 2)
        else maps
    )


def check_float32(array: NDArray[Any], what: str) -> None:
    """Refuses numbers that float32 would falsify, and warns if its rounding blurs their differences."""
    if not array.size or array.itemsize < (8 if array.dtype.kind == "f" else 4):
        return
    least, most = float(array.min()), float(array.max())
    if not np.isfinite([least, most]).all():
        check_float32(array[np.isfinite(array)], what)
        return
    size = max(-least, most)
    remedy = "subtract an offset or scale them, or round them with astype('float32')"
    if array.dtype.kind != "f":
        # Converted back, since NumPy would compare 64-bit integers as doubles.
        with np.errstate(invalid="ignore"):
            if size > 2**24 and (array.astype(np.float32).astype(array.dtype) != array).any():
                raise InvalidError(
                    f"{what}: its integers reach {size:.0f}, and float32 changes them; {remedy}"
                )
    elif size > float(np.finfo(np.float32).max) or 0 < size < float(np.finfo(np.float32).tiny):
        raise InvalidError(f"{what}: its samples reach {size:g}, outside the range of float32; scale them")
    elif (
        0 < most - least < size / 2**8
        and abs(array.astype(np.float32) - array).max() > (most - least) / 2**16
    ):
        warn(f"{what}: float32 keeps fewer than 16 bits of the differences between its samples; {remedy}")


def as_frame(given: Any, camera: str) -> Any:
    """As the same array in a .npy file is read. What needs no conversion, or is not on the host, stays."""
    if hasattr(given, "__dlpack_device__"):
        if given.__dlpack_device__()[0] != DLPACK_CPU:
            return given
    elif not (
        hasattr(given, "__array__") or hasattr(given, "__array_interface__") or isinstance(given, memoryview)
    ):
        return given
    if hasattr(given, "__cuda_array_interface__"):
        return given
    array = as_numbers(given, f"camera {camera}")
    if array.dtype in (np.uint8, np.uint16, np.float32):
        return given if hasattr(given, "__dlpack__") else array
    if array.dtype.kind == "b":
        return np.where(array, np.uint8(255), np.uint8(0))
    check_float32(array, f"camera {camera}")
    return array.astype(np.uint16 if array.dtype.str[1:] == "u2" else np.float32, order="C")


def stand_for_file(value: object, content: bytes) -> None:
    """A stage that is given `value` reads `content`."""
    FILES[id(value)] = content
    weakref.finalize(value, FILES.pop, id(value))


def remember_file(values: NDArray[Any], content: bytes) -> NDArray[Any]:
    """A copy that cannot change. A stage reads `content` for it, which says more than the values."""
    array = np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape)
    stand_for_file(array, content)
    return array
