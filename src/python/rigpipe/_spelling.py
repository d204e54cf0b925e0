"""Python's values as the words that the command and its pipelines take."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _core
from ._errors import InvalidError
from ._stages import stages

OPTIONS = list(itertools.takewhile(bool, map(_core.option_at, itertools.count())))
FLAGS = {name for name, is_flag, _ in filter(None, OPTIONS) if is_flag}
GROUPS = {name: groups for name, _, groups in filter(None, OPTIONS)}
SHARED_GROUPS = _core.RP_OPTIONS_INPUT | _core.RP_OPTIONS_ENGINE
COMMANDS = {
    "run": _core.RP_OPTIONS_RUN,
    "calibrate": _core.RP_OPTIONS_CALIBRATE,
    "align": _core.RP_OPTIONS_ALIGN,
}


@dataclass(frozen=True, eq=False)
class StageCall:
    """A stage with its values, which `stage` makes."""

    name: str
    value: object
    settings: Mapping[str, object]


Stages: TypeAlias = str | StageCall | Iterable[str | StageCall] | None
# From a stage, one of its options and an array to the name under which the library has the array.
ArrayNamer: TypeAlias = Callable[[str, bytes, object], bytes]


def stage(name: str, value: object = None, /, **settings: object) -> StageCall:
    """An item for a pipeline's list, with values as for `change`: stage("dark", array), stage("ccm", M)."""
    return StageCall(name, value, settings)


@functools.cache
def file_options() -> set[tuple[str, str]]:
    """Those that name a file to read."""
    options = ((name, option) for name, own in stages().items() for option in own.options.values())
    return {(name, option.name.lower()) for name, option in options if option.takes == "FILE"}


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


def spell_options(
    options: Mapping[str, object], command: str, name_array: ArrayNamer
) -> Iterator[tuple[str] | tuple[str, bytes]]:
    """Each as the arguments of Session.set. The file comes first, so that keywords win."""
    for keyword in sorted(options, key=lambda keyword: keyword != "config"):
        name, value = keyword.replace("_", "-"), options[keyword]
        if name in GROUPS and not GROUPS[name] & (SHARED_GROUPS | COMMANDS[command]):
            raise InvalidError(f"{keyword} is not an option of `rigpipe {command}`; leave it out")
        if value is True:
            yield (name,)
        elif value is not False or name in FLAGS:
            words = list(spell_stages(value, name_array) if name == "pipeline" else spell(value))
            yield from (
                (name, word) for word in ([b"\n".join(words)] if name == "pipeline" and words else words)
            )


def quoted(word: bytes) -> bytes:
    return b'"' + word.replace(b'"', b'""') + b'"'


def spell_settings(call: StageCall, name_array: ArrayNamer) -> bytes:
    """A stage's options. A string as the bare value is taken as it stands, and a mapping is by camera."""
    words = [os.fsencode(call.value)] if isinstance(call.value, str | bytes) else []
    for key, given in [*([] if words else [("value", call.value)]), *call.settings.items()]:
        takes_file = (call.name.partition(".")[0].lower(), key.lower()) in file_options()
        by_camera = given.items() if isinstance(given, Mapping) else [(None, given)]
        for camera, item in by_camera:
            if item is None:
                continue
            name = os.fsencode(key) + (b"" if camera is None else b"@" + quoted(os.fsencode(str(camera))))
            is_array = takes_file and not isinstance(item, str | bytes | os.PathLike)
            text = name_array(call.name, name, item) if is_array else b",".join(spell(item))
            words.append(name + b"=" + quoted(text))
    return b" ".join(words)


def spell_stages(pipeline: Any, name_array: ArrayNamer) -> Iterator[bytes]:
    """A line for each stage."""
    if isinstance(pipeline, Mapping) or hasattr(pipeline, "shape"):
        raise TypeError('a pipeline is a list of stages; give one its values as in stage("dark", array)')
    if isinstance(pipeline, StageCall):
        yield os.fsencode(pipeline.name) + b" " + spell_settings(pipeline, name_array)
    elif isinstance(pipeline, Iterable) and not isinstance(pipeline, str | bytes):
        for item in pipeline:
            yield from spell_stages(item, name_array)
    else:
        yield from spell(pipeline)
