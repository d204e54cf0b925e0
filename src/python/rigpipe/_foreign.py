"""Other libraries' streams and array descriptions."""

import math
import operator
import os
from typing import Any

from . import _core

LEGACY_STREAM = 1
DLPACK_CPU, DLPACK_CUDA = 1, 2
# Each typestr's rp_type, and its bytes.
SAMPLE_TYPES = {
    "|u1": (_core.RP_U8, 1),
    "<u1": (_core.RP_U8, 1),
    "<u2": (_core.RP_U16, 2),
    "<f4": (_core.RP_F32, 4),
}


def stream_handle(stream: Any) -> int:
    """Of a CuPy or PyTorch stream, of any with __cuda_stream__, or of an integer."""
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    else:
        stream = getattr(stream, "cuda_stream", stream)
        stream = getattr(stream, "ptr", stream)
    if not hasattr(stream, "__index__"):
        raise TypeError(f"stream is a {type(stream).__name__}; give a CuPy or PyTorch stream, or its handle")
    handle = operator.index(stream)
    if handle < 0:
        raise ValueError(f"{handle} is not a stream's handle")
    return handle or LEGACY_STREAM


def read_interface(array: Any, name: bytes) -> tuple[object, ...]:
    """An array's __cuda_array_interface__, as arrays.c takes it."""
    camera = os.fsdecode(name)
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(f"camera {camera}: a {type(array).__name__} is not a NumPy, CuPy or PyTorch array")
    if interface.get("mask") is not None:
        raise TypeError(f"camera {camera}: its array is masked; give float32 with NaN where it is invalid")
    shape, spelling = interface["shape"], interface["typestr"]
    kind, size = SAMPLE_TYPES.get(spelling, (0, 0))
    strides = interface.get("strides") or [size * math.prod(shape[i + 1 :]) for i in range(len(shape))]
    triples = [(*numbers, 0, 0, 0)[:3] for numbers in (shape, strides)]
    return interface["data"][0], interface.get("stream") or 0, kind, spelling, len(shape), *triples
