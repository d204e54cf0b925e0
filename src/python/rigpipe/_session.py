"""A context of the library: its options, messages and counts."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from . import _core
from ._errors import warn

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


def spell(value: object) -> Iterator[bytes]:
    """The words that the command would be given: one for each item, and NAME=VALUE for a mapping's."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from (os.fsencode(f"{name}=") + word for word in spell(item))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from spell(item)
    elif value is not None:
        yield os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value))


class Session:
    def __init__(self, options: Mapping[str, object]) -> None:
        self.messages: list[tuple[int, str]] = []
        self.core = _core.Session(self.messages)
        self.calls = 0
        self.watches_clipping = False
        # The file first, so that keywords win.
        for keyword in sorted(options, key=lambda keyword: keyword != "config"):
            name, value = keyword.replace("_", "-"), options[keyword]
            if value is True:
                self.core.set(name)
            else:
                for word in spell("false" if value is False else value):
                    self.core.set(name, word)

    def report(self) -> None:
        while True:
            try:
                level, text = self.messages.pop(0)
            except IndexError:
                return
            if level == NOTE:
                log.info("%s", text)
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
