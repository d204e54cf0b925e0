"""A context of the library: its options, messages and counts."""

import itertools
import logging
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from . import _core
from ._arrays import FILES, as_numbers, check_float32, join_fixed_point
from ._errors import warn
from ._spelling import StageCall, spell_options, spell_settings

NOTE = 0
log = logging.getLogger("rigpipe")


@dataclass(frozen=True, kw_only=True)
class Counts:
    """As in the command's report. `sets_expected` is -1 where there is no known end."""

    live: bool
    sets_expected: int
    sets: int
    incomplete_sets: int
    sets_dropped: int
    frames_read: int
    frames_written: int
    frames_failed: int
    frames_skipped: int
    frames_dropped: int
    samples_clipped: int
    records_lost: int
    camera_faults: int
    cameras_missing: int
    seconds: float


class Session:
    def __init__(self, options: Mapping[str, object], command: str = "run") -> None:
        self.messages: list[tuple[int, str]] = []
        self.core = _core.Session(self.messages)
        self.calls = 0
        self.watches_clipping = False
        self.array_numbers = itertools.count(1)
        # The array that the latest change gave each stage's option.
        self.changed_arrays: dict[tuple[str, bytes], bytes] = {}
        self.changing = threading.Lock()
        for arguments in spell_options(options, command, self.add_array):
            self.core.set(*arguments)

    def add_array(self, stage: str, option: bytes, given: object) -> bytes:
        """Copies it to the library, and gives its name there."""
        name = b"<array %d>" % next(self.array_numbers)
        if id(given) in FILES:
            self.core.set_file(name, FILES[id(given)])
            return name
        what = stage if option == b"value" else f"{stage} {os.fsdecode(option)}"
        kind = stage.partition(".")[0].lower()
        array = np.ascontiguousarray(as_numbers(join_fixed_point(given) if kind == "remap" else given, what))
        if kind in ("dark", "flat"):
            check_float32(array, what)
        self.core.set_array(name, array, array.dtype.str)
        return name

    def change(self, call: StageCall) -> None:
        """Frees the arrays that this change replaces, or its own if it is refused."""
        added: dict[tuple[str, bytes], bytes] = {}

        def add_array(stage: str, option: bytes, given: object) -> bytes:
            return added.setdefault((stage, option), self.add_array(stage, option, given))

        with self.changing:
            try:
                self.core.change(call.name, spell_settings(call, add_array))
                replaced = {key: self.changed_arrays[key] for key in added if key in self.changed_arrays}
                self.changed_arrays |= added
                added = replaced
            finally:
                for name in added.values():
                    self.core.set_file(name)

    def report(self) -> None:
        while True:
            try:
                level, text = self.messages.pop(0)
            except IndexError:
                return
            if level == NOTE:
                # The preview cannot be opened without its address, and INFO is hidden by default.
                log.log(logging.WARNING if text.startswith("preview at ") else logging.INFO, "%s", text)
            else:
                warn(text)

    def check_clipping(self) -> None:
        """Waits for the device. Warns once in a pipeline's life; a source's job does so itself."""
        if self.watches_clipping and (clipped := self.core.counts()["samples_clipped"]):
            self.watches_clipping = False
            warn(
                f"{clipped} of the samples so far did not fit the result's type, and were clipped; "
                "depth='f32' keeps them"
            )

    def close(self) -> None:
        try:
            self.core.close()
        finally:
            self.report()
        self.check_clipping()
