"""The stages, from the descriptors that the library parses pipelines with."""

from typing import NamedTuple

from . import _core


class StageOption(NamedTuple):
    name: str
    takes: str
    help: str
    default: str | None
    required: bool


class Stage(NamedTuple):
    name: str
    summary: str
    options: dict[str, StageOption]


def stages() -> dict[str, Stage]:
    """What `rigpipe stages` prints. The option "value" is a stage's bare VALUE."""
    found: dict[str, Stage] = {}
    while stage := _core.stage_at(len(found)):
        name, summary, count = stage
        options = [StageOption(*_core.stage_option_at(len(found), i)) for i in range(count)]
        found[name] = Stage(name, summary, {option.name: option for option in options})
    return found
