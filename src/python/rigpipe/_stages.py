"""The stages, from the descriptors that the library parses pipelines with."""

from dataclasses import dataclass

from . import _core


@dataclass(frozen=True, kw_only=True)
class StageOption:
    name: str
    takes: str
    help: str
    default: str | None
    min: float  # of each of its numbers; both are 0 if it takes none
    max: float
    required: bool
    per_camera: bool


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    group: str
    summary: str
    details: str
    options: dict[str, StageOption]


def stages() -> dict[str, Stage]:
    """What `rigpipe stages` prints. The option "value" is a stage's bare VALUE."""
    found: dict[str, Stage] = {}
    while stage := _core.stage_at(len(found)):
        texts, count = stage
        options = [StageOption(**_core.stage_option_at(len(found), i)) for i in range(count)]
        found[texts["name"]] = Stage(**texts, options={option.name: option for option in options})
    return found
