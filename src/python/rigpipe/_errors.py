"""The library's failures as exceptions, and its messages as warnings."""

import inspect
import warnings


class Error(Exception):
    """A failure that the library reports."""


class InvalidError(Error, ValueError):
    """An option, pipeline or input cannot be used as given."""


class DeviceError(Error):
    """There is no usable GPU, or a CUDA call failed."""


class IncompleteError(Error):
    """The input has ended, and some of it failed or was left undone."""


class RigpipeWarning(UserWarning):
    """Something was lost or is doubtful, and the work goes on."""


def error_for(status: int, message: str) -> Error:
    """`status` is an rp_status."""
    return {-1: InvalidError, -6: DeviceError, -7: IncompleteError}.get(status, Error)(message)


def warn(message: str) -> None:
    """Warns at the line of the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RigpipeWarning, stacklevel=level)
