"""The two ways to get frames: from the command's inputs, and from arrays."""

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

from . import _core
from ._arrays import as_frame
from ._foreign import LEGACY_STREAM, stream_handle
from ._frames import Frames
from ._session import Counts, Session
from ._spelling import StageCall, Stages, spell_inputs

Input: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Input | Iterable[Input] | Mapping[str, Input]


class Running:
    def __init__(self, options: Mapping[str, object]) -> None:
        self._session = Session(options)
        weakref.finalize(self, self._session.close)

    def change(self, stage: str, value: object = None, /, **settings: object) -> None:
        """Gives a stage new values: change("gain", 2.5), change("levels", black=64).

        `stage` is "gain.2" for the second of that name. A string as `value` is taken as in a pipeline.
        An array stands for a file or for a list of numbers, and a mapping gives each camera its own.
        """
        try:
            self._session.change(StageCall(stage, value, settings))
        finally:
            self._session.report()

    @property
    def counts(self) -> Counts:
        """What has been done so far. A pipeline first waits for its calls."""
        return Counts(**self._session.core.counts())

    def close(self) -> None:
        """Finishes what is in flight. Frames that are still referenced stay valid."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Source(Running):
    """An iterator over frame sets, which `open` makes."""

    def __init__(self, inputs: Inputs, options: Mapping[str, object]) -> None:
        super().__init__(options)
        try:
            self._session.core.open_source(*spell_inputs(inputs))
        finally:
            self._session.report()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frames:
        session = self._session
        # Each turn lets Python handle Ctrl-C.
        while True:
            try:
                result = session.core.read()
            except Exception:
                session.close()
                raise
            session.report()
            if result is False:
                session.close()
                raise StopIteration
            if result is not True:
                return Frames(result, session, None)


def open(inputs: Inputs = (), pipeline: Stages = None, **options: object) -> Source:
    """Reads `inputs` through `pipeline`, as `rigpipe run` does; the keywords are its long options.

    A frame that fails gives a RigpipeWarning at once, and an IncompleteError after the last set.
    """
    return Source(inputs, {"pipeline": pipeline, **options})


class Pipeline(Running):
    """Runs stages over arrays. The keywords are the long options of `rigpipe run`."""

    def __init__(self, pipeline: Stages = None, **options: object) -> None:
        super().__init__({"pipeline": pipeline, **options})
        self._session.core.open_pipeline()
        self._session.watches_clipping = True

    def __call__(self, arrays: Sequence[Any] | Mapping[str, Any], /, *, stream: Any = None) -> Frames:
        """Queues one set on `stream`, or on CUDA's legacy default stream, and returns without waiting.

        A list's cameras are cam0, cam1 and so on. None stands for a camera without a frame.
        """
        names = None
        if not isinstance(arrays, (list, tuple)):
            if not isinstance(arrays, Mapping):
                raise TypeError(
                    "give a list or a dict with an array for each camera; for one camera, [array]"
                )
            names = tuple(map(os.fsencode, arrays))
            arrays = tuple(arrays.values())
        session = self._session
        handle = LEGACY_STREAM if stream is None else stream_handle(stream)
        try:
            result = session.core.submit(tuple(arrays), names, handle)
        except (TypeError, BufferError):
            result = None
        finally:
            if session.messages:
                session.report()
        if result is None:
            result = self._convert_and_submit(arrays, names, handle)
        session.calls += 1
        if result.device() < 0:
            session.check_clipping()
        return Frames(result, session, session.calls)

    def _convert_and_submit(
        self, arrays: Sequence[Any], names: tuple[bytes, ...] | None, stream: int
    ) -> _core.Set:
        """The slow way, so that a call with ready arrays does not look at them in Python."""
        cameras = map(os.fsdecode, names) if names else (f"cam{index}" for index in range(len(arrays)))
        try:
            return self._session.core.submit(tuple(map(as_frame, arrays, cameras)), names, stream)
        finally:
            self._session.report()
