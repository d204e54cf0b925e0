"""The stages in float64, written from their documented formulas and sharing nothing with the product."""

import re
import shlex
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np

from . import developing, expressions, geometry, history, merges, mosaics, neighbours, ranges, samples, tables
from .frame import Frame, past_of

__all__ = ["Frame"]


def by_name(*stages):
    return {stage.__name__.rstrip("_"): stage for stage in stages}


GEOMETRIC = by_name(*geometry.STAGES)
MERGES = by_name(*merges.STAGES)
OVER_TIME = by_name(*history.STAGES)
STAGES = by_name(*samples.STAGES, *mosaics.STAGES, *tables.STAGES, *neighbours.STAGES, expressions.expr)
STAGES |= GEOMETRIC | MERGES | OVER_TIME | by_name(*ranges.STAGES, *developing.STAGES)
MOVING_SATURATION = ("dark", "flat", "mask", "gain", "wb", "ccm", "expr", "lut", "develop")


def options_for(words, camera):
    pairs = [word.split("=", 1) if re.match(r"[\w@]+=(?!=)", word) else ("value", word) for word in words]
    options = {key: value for key, value in pairs if "@" not in key}
    options |= {key.split("@")[0]: value for key, value in pairs if key.endswith(f"@{camera}")}
    return {key: value.replace("{cam}", camera) for key, value in options.items() if key != "only"}


def readings_of(pipeline):
    """The ways in which a result may be right, each as {stage: further options for it}."""
    # A sample within float32's rounding of sigma's limit may fall on either side of it.
    scales = (1, 1 - 1e-5, 1 + 1e-5) if "combine sigma" in pipeline else (1,)
    # test_merges.py shows when `blend` must search, and so sees no further than 256 pixels.
    reaches = (None, 256) if "blend" in pipeline else (None,)
    return [
        {"combine": {"kappa_scale": scale}, "blend": {"reach": reach}}
        for scale in scales
        for reach in reaches
    ]


def name_of(stage):
    return stage.split()[0]


def apply_stage(stage, frames, cameras, reading=None, pasts=None):
    """One set, as {camera: Frame}, through one stage. A set that the stage must skip comes back empty.

    `pasts` is where a stage over time keeps each camera's history between calls.
    """
    name, *words = shlex.split(stage)
    chosen = next((word[5:].split(",") for word in words if word.startswith("only=")), cameras)
    if name not in GEOMETRIC:
        frames = {camera: frame.holding(frame.values) for camera, frame in frames.items()}

    def carry_past(frame, result):
        past, applies = past_of(frame), result is not frame
        past = replace(
            past,
            stages=(*past.stages, stage),
            full_scale=result.white if applies and name == "levels" else past.full_scale,
            has_moved_saturation=past.has_moved_saturation or (applies and name in MOVING_SATURATION),
        )
        return replace(result, past=past)

    def apply(camera, frame):
        options = options_for(words, camera)
        if name in OVER_TIME:
            options["past"] = history.past_of({} if pasts is None else pasts, camera, frame)
        if name == "normalize":
            options["together"] = [frames[one] for one in chosen if one in frames]
        if name == "expr":
            options["cam"] = cameras.index(camera)
        return STAGES[name](frame, **options)

    with np.errstate(all="ignore"):
        if name not in MERGES:
            return {
                camera: carry_past(frame, apply(camera, frame) if camera in chosen else frame)
                for camera, frame in frames.items()
            }
        options = options_for(words, "combined") | (reading or {}).get(name, {})
        if name == "math":
            chosen = expressions.cameras_in(options["value"])
        if any(camera not in frames for camera in chosen):
            return {}
        if name == "hdr" and any(past_of(frames[camera]).has_moved_saturation for camera in chosen):
            options["tops"] = from_white_frames(frames, cameras)
        return {"combined": STAGES[name]({camera: frames[camera] for camera in chosen}, **options)}


def from_white_frames(frames, cameras):
    """What the stages so far make of frames that are saturated everywhere."""
    pasts = {camera: frame.past for camera, frame in frames.items()}
    whites = {
        camera: Frame(
            np.full_like(past.source.values, past.source.white), past.source.white, past.source.bayer
        )
        for camera, past in pasts.items()
    }
    return apply_pipeline(" | ".join(next(iter(pasts.values())).stages), whites, cameras)


def stages_of(pipeline):
    return [stage.strip() for stage in re.findall(r'(?:"[^"]*"|[^|])+', pipeline) if stage.strip()]


def steps_of(pipeline):
    """The stages, with each run of geometric ones as one: it samples once, and has no result in between."""
    steps = []
    for is_geometric, stages in groupby(stages_of(pipeline), lambda stage: name_of(stage) in GEOMETRIC):
        run = list(stages)
        steps += [" | ".join(run)] if is_geometric else run
    return steps


def cameras_after(stage, cameras):
    return ["combined"] if name_of(stage) in MERGES else cameras


def new_memory():
    return defaultdict(dict)


def apply_pipeline(pipeline, frames, cameras=None, reading=None, memory=None):
    """Calls that share a `memory` are the successive sets of one run."""
    cameras, memory = list(cameras or frames), new_memory() if memory is None else memory
    for index, stage in enumerate(stages_of(pipeline)):
        frames = apply_stage(stage, frames, cameras, reading, memory[index])
        cameras = cameras_after(stage, cameras)
    return frames


def in_container(frame, depth):
    """The values that an output of this depth holds, before they are rounded."""
    if depth == "f32":
        return frame.values
    scaled = frame.values * 255 / frame.white if depth == "8" else frame.values
    return np.clip(np.nan_to_num(scaled), 0, 2 ** int(depth) - 1)
