"""The stages, from the descriptors that the library parses pipelines with."""

from dataclasses import dataclass

from . import _core


@dataclass(frozen=True, kw_only=True)
class StageOption:
    name: str
    takes: str
    help: str
    default: str | None
    required: bool


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    summary: str
    options: dict[str, StageOption]


def stages() -> dict[str, Stage]:
    """What `rigpipe stages` prints. The option "value" is a stage's bare VALUE."""
    found: dict[str, Stage] = {}
    while stage := _core.stage_at(len(found)):
        name, summary, count = stage
        options = [StageOption(**_core.stage_option_at(len(found), i)) for i in range(count)]
        found[name] = Stage(name=name, summary=summary, options={option.name: option for option in options})
    return found
