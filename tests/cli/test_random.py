"""Seeded random rigs and chains: every way of running one gives the same bytes, and the right ones."""

import platform
from pathlib import Path

import numpy as np
import pytest

import reference
from command import refused
from images import ramp, write_image
from random_jobs import random_job
from rigs import Camera, Rig, assert_identical

TIER_FLAGS = {
    "plain": set(),
    "avx2": {"avx2"},
    "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"},
    "neon": {"aarch64"},
}
MACHINE_FLAGS = {*Path("/proc/cpuinfo").read_text().split(), platform.machine()}
TIERS_HERE = [tier for tier, flags in TIER_FLAGS.items() if flags <= MACHINE_FLAGS]
PROCESSORS = [*TIERS_HERE, pytest.param("cuda", marks=pytest.mark.gpu)]


def depth_for(seed):
    return ("f32", "16", "f32", "8")[seed % 4]


@pytest.mark.parametrize("seed", range(120))
def test_each_stage_of_a_chain_matches_the_reference(seed):
    rig, pipeline = random_job(seed)
    rig.check_steps(pipeline, depth=depth_for(seed))


@pytest.mark.parametrize("seed", range(400, 412))
def test_measuring_after_every_step_changes_no_sample(backend, seed):
    rig, pipeline = random_job(seed)
    steps = [*reference.steps_of(pipeline), "normalize low=2 shared=1" if seed % 2 else "normalize"]
    rig.check_steps(" | ".join(steps))
    measured = " | ".join(f"{step} | stats {i}.csv" for i, step in enumerate(steps))
    assert_identical(rig.process(measured, backend=backend), rig.process(" | ".join(steps)))


def assert_same_as_default(seed, *variants):
    """Each variant is (options, how to run)."""
    rig, pipeline = random_job(seed)
    expected = rig.process(pipeline, depth=depth_for(seed))
    clipped = rig.result.report["samples_clipped"]
    for options, how in variants:
        images = rig.process(pipeline, *options, depth=depth_for(seed), **how)
        assert_identical(images, expected, f"with {options} {how}")
        rig.result.assert_counts(samples_clipped=clipped)


@pytest.mark.parametrize("seed", range(200, 260))
def test_fusion_and_threads_change_nothing(seed):
    assert_same_as_default(
        seed, (["--no-fuse"], {}), (["--threads", 1], {}), (["--threads", 3 + seed % 9], {})
    )


@pytest.mark.parametrize("seed", range(300, 336))
@pytest.mark.parametrize("tier", TIER_FLAGS)
def test_cpu_tiers_agree(tier, seed):
    if tier not in TIERS_HERE:
        pytest.skip(f"this CPU has no {tier}")
    assert_same_as_default(seed, ([], {"env": {"RIGPIPE_CPU": tier}}))


@pytest.mark.parametrize("tier", [*(tier for tier in TIER_FLAGS if tier not in TIERS_HERE), "mmx"])
def test_a_tier_that_the_machine_lacks_is_refused(tier):
    refused("synthetic:1", "--frames", 1, env={"RIGPIPE_CPU": tier}, mentions=[tier])


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(24))
def test_gpu_equals_cpu(seed):
    gpu = {"backend": "cuda"}
    other = (["--transfer", "mapped"], ["--no-fuse"])[seed // 3 % 2]
    assert_same_as_default(seed, (["--transfer", "copy"], gpu), (other, gpu))


def on(processor):
    return {"backend": "cuda"} if processor == "cuda" else {"env": {"RIGPIPE_CPU": processor}}


@pytest.mark.parametrize("processor", PROCESSORS)
def test_the_reciprocal_of_every_count_is_rounded_correctly(processor):
    """Processors find it by different Newton steps; only correct rounding makes them agree."""
    counts = ramp(256, 256)
    counts[0, 0] = 32768  # in place of 0; the mean is then a power of two
    write_image("flat.tif", counts)
    images = Rig([Camera("a", {1: np.ones_like(counts)})]).process("flat flat.tif", **on(processor))
    assert_identical(images, {"a/1": np.float32(32768) / counts.astype(np.float32)})


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("pipeline", ["demosaic | gamma srgb", "median 5 | gamma srgb"])
def test_a_curve_that_is_fused_with_its_store_gives_the_same_levels_at_every_step(pipeline, processor):
    cameras = []
    for white in (1, 255, 4031.7, 65535):
        level = (np.arange(255)[:, None] + 0.5) / 255
        steps = white * np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
        near = (steps.astype(np.float32).view(np.int32) + np.arange(-1500, 1500, dtype=np.int32)).view(
            np.float32
        )
        near[0, :4] = np.nan, np.inf, -np.inf, -0.0
        cameras.append(
            Camera(
                f"w{len(cameras)}",
                {1: near.repeat(3, axis=0)},
                white,
                "rggb" if "demosaic" in pipeline else None,
            )
        )
    rig = Rig(cameras)
    assert_identical(
        rig.process(pipeline, depth="8", **on(processor)), rig.process(pipeline, "--no-fuse", depth="8")
    )
