"""Image pipelines over all of a rig's cameras at once, on a GPU or the CPU."""

import pathlib as _pathlib

from . import _core
from ._errors import DeviceError, Error, IncompleteError, InvalidError, RigpipeWarning
from ._frame import Frame
from ._frames import DevicePointer, Frames
from ._running import Pipeline, Source, open
from ._session import Counts
from ._spelling import StageCall, stage
from ._stages import Stage, StageOption, stages
from ._tensor import Tensor
from ._tools import Alignment, Masters, Rig, align, calibrate, calibrate_rig

__all__ = [
    "Alignment",
    "Counts",
    "DeviceError",
    "DevicePointer",
    "Error",
    "Frame",
    "Frames",
    "IncompleteError",
    "InvalidError",
    "Masters",
    "Pipeline",
    "Rig",
    "RigpipeWarning",
    "Source",
    "Stage",
    "StageCall",
    "StageOption",
    "Tensor",
    "align",
    "calibrate",
    "calibrate_rig",
    "get_include",
    "open",
    "stage",
    "stages",
]
__version__: str = _core.version


def get_include() -> str:
    """The folder to give a compiler with -I, for `#include <rigpipe/kernel.cuh>`."""
    return str(_pathlib.Path(__file__).with_name("include"))


# Tracebacks and pickles should name the package, and not its private files.
for _name in __all__:
    globals()[_name].__module__ = __name__
