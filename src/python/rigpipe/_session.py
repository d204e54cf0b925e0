"""A context of the library: its options, messages and counts."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from . import _core
from ._errors import warn
from ._spelling import spell_options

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
    def __init__(self, options: Mapping[str, object]) -> None:
        self.messages: list[tuple[int, str]] = []
        self.core = _core.Session(self.messages)
        self.calls = 0
        self.watches_clipping = False
        for arguments in spell_options(options):
            self.core.set(*arguments)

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
