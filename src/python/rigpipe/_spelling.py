"""Python's values as the words that the command and its pipelines take."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._errors import InvalidError

OPTIONS = list(itertools.takewhile(bool, map(_core.option_at, itertools.count())))
FLAGS = {name for name, is_flag, _ in filter(None, OPTIONS) if is_flag}
FOR_OTHER_COMMANDS = {name for name, _, is_for_run in filter(None, OPTIONS) if not is_for_run}


def spell(value: Any) -> Iterator[bytes]:
    """One word for each item, also of an array, and NAME=VALUE for a mapping's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | bytes | os.PathLike):
        yield os.fsencode(value)
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from (os.fsencode(f"{name}=") + word for word in spell(item))
    elif isinstance(value, Iterable):
        for item in value:
            yield from spell(item)
    elif value is not None:
        yield str(int(value) if isinstance(value, bool) else value).encode()


def spell_inputs(inputs: Any) -> list[bytes]:
    if hasattr(inputs, "shape"):
        raise TypeError("open takes paths; give arrays to a Pipeline")
    return list(spell(inputs))


def spell_options(options: Mapping[str, object]) -> Iterator[tuple[str] | tuple[str, bytes]]:
    """Each as the arguments of Session.set. The file comes first, so that keywords win."""
    for keyword in sorted(options, key=lambda keyword: keyword != "config"):
        name, value = keyword.replace("_", "-"), options[keyword]
        if name in FOR_OTHER_COMMANDS:
            raise InvalidError(f"{keyword} is not an option of `rigpipe run`; leave it out")
        if value is True:
            yield (name,)
        elif value is not False or name in FLAGS:
            words = list(spell(value))
            yield from (
                (name, word) for word in ([b"\n".join(words)] if name == "pipeline" and words else words)
            )


def quoted(word: bytes) -> bytes:
    return b'"' + word.replace(b'"', b'""') + b'"'


def spell_settings(value: object, settings: Mapping[str, object]) -> bytes:
    """A stage's options. A string as the bare value is taken as it stands, and a mapping is by camera."""
    words = [os.fsencode(value)] if isinstance(value, str | bytes) else []
    for key, given in [*([] if words else [("value", value)]), *settings.items()]:
        by_camera = given.items() if isinstance(given, Mapping) else [(None, given)]
        for camera, item in by_camera:
            name = key if camera is None else f"{key}@{camera}"
            if item is not None:
                words.append(os.fsencode(name) + b"=" + quoted(b",".join(spell(item))))
    return b" ".join(words)
