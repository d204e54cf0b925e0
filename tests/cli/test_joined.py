"""Both back ends join passes, and have faster forms of the filters. --no-fuse must give the same bytes."""

import json
from pathlib import Path

import numpy as np
import pytest

from rigs import Camera, Rig, assert_identical
from test_random import TIERS_HERE

# They span several tiles in either direction, or are smaller than a filter's reach.
SHAPES = [(301, 70), (37, 2130), (3, 5), (140, 333), (2, 700), (290, 1)]
ON_ANY = [
    *(f"blur {sigma}" for sigma in (0.1, 0.7, 3, 9, 60)),
    *("sharpen 0.5", "sharpen 2 sigma=4", "median 3", "median 5", "bin 2", "bin 3"),
    *(
        "gain 1.5",
        "gamma srgb",
        "flip h",
        "defects",
        "denoise 300",
        "average 2",
        "normalize",
        'expr "v+x-y"',
        "( stats - )",
    ),
]
ON_PLAIN = ["resize 31x17", "resize 2200x9", "resize 7x400", "resize 1x1", "resize 170x170", "rotate 90"]
ON_PLAIN += ["resize 90x60 fit=pad fill=7", "resize 45x300 method=nearest"]


def make_rig(rng, channels, bayer):
    cameras = []
    for name in "ab":
        shape = SHAPES[rng.integers(len(SHAPES))]
        shape = tuple(2 * max(side // 2, 12) for side in shape) if bayer else shape
        frames = rng.uniform(0, 4095, (2, *shape, channels)).squeeze(3 if channels == 1 else ())
        if rng.random() < 0.5:
            frames = np.where(rng.random(frames.shape) < 0.0005, np.nan, frames).astype(np.float32)
        else:
            frames = frames.astype(np.uint16)
        cameras.append(Camera(name, dict(enumerate(frames)), 4095, bayer))
    return Rig(cameras)


def make_pipeline(rng, rig):
    is_mosaic = bool(rig.cameras[0].bayer)
    stages, may_bin = [], min(min(camera.size) for camera in rig.cameras) >= 24
    for _ in range(rng.integers(1, 6)):
        stage = str(
            rng.choice(ON_ANY + (["demosaic", "demosaic best", "wb auto"] * 3 if is_mosaic else ON_PLAIN))
        )
        if (stage.startswith("bin") and not may_bin) or (stage.startswith("(") and stage in stages):
            continue
        may_bin &= not stage.startswith(("bin", "resize"))
        is_mosaic &= not stage.startswith("demosaic")
        is_for_one = stage.startswith(("blur", "median")) and rng.random() < 0.2
        stages.append(stage + " only=b" * is_for_one)
    return " | ".join(stages) or "blur 1"


@pytest.mark.parametrize("seed", range(60))
def test_joined_passes_give_what_separate_ones_do(seed):
    rng = np.random.default_rng(seed)
    rig = make_rig(rng, *[(1, None), (1, "grbg"), (3, None)][seed % 3])
    pipeline, depth = make_pipeline(rng, rig), ("f32", "8", "f32", "16")[seed % 4]
    expected = rig.process(pipeline, "--no-fuse", depth=depth)
    clipped = rig.result.report["samples_clipped"]
    tier = TIERS_HERE[-1 - (seed % 5 == 0)]
    images = rig.process(
        pipeline, "--threads", (1, 2, 7)[seed // 3 % 3], depth=depth, env={"RIGPIPE_CPU": tier}
    )
    assert_identical(images, expected, f"after '{pipeline}'")
    rig.result.assert_counts(samples_clipped=clipped)


def assert_same_on_gpu(rig, pipeline, depth, **how):
    expected = rig.process(pipeline, "--no-fuse", depth=depth)
    clipped = rig.result.report["samples_clipped"]
    assert_identical(
        rig.process(pipeline, backend="cuda", depth=depth, **how), expected, f"after '{pipeline}'"
    )
    rig.result.assert_counts(samples_clipped=clipped)


def assert_joined_on_gpu(rig, pipeline, depth, launches):
    """The emulator also tells how many kernels ran, and whether each had planes."""
    counts = Path("counts.jsonl").absolute()
    assert_same_on_gpu(rig, pipeline, depth, env={"RIGPIPE_EMULATED_COUNTS": str(counts)})
    if counts.exists():
        shared = [json.loads(line)["shared_bytes"] for line in counts.read_text().splitlines()]
        assert len(shared) == launches
        assert min(shared) > 9000


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(60))
def test_the_gpus_joined_kernels_give_what_separate_passes_do(seed):
    rng = np.random.default_rng(seed)
    rig = make_rig(rng, *[(1, None), (1, "grbg"), (3, None)][seed % 3])
    assert_same_on_gpu(rig, make_pipeline(rng, rig), ("f32", "8", "f32", "16")[seed % 4])


# A tilt, whose boxes fit; a turn, whose tiles are divided; and a shrinking, for which no box is small enough.
WARPS = {
    "tilt": "1 .03 -3\n-.02 1 2\n.0002 0 1",
    "turn": ".7 .7 -9\n-.7 .7 60\n0 0 1",
    "far": ".15 0 1\n0 .15 1\n0 0 1",
}


@pytest.mark.gpu
@pytest.mark.emulated
@pytest.mark.parametrize(
    ("kind", "pipeline", "depth", "launches"),
    [
        ("mosaic", 'black 9 | demosaic | expr "v+x" | sharpen 0.5 | expr "v-y"', "16", 1),
        ("mosaic", "blur 1.2 value@b=0.3", "f32", 1),
        ("mosaic", "gain 2 | median 5 | bin 2", "f32", 2),
        ("mosaic", "demosaic | gamma srgb | resize 120x300", "8", 1),
        *(("mosaic", f"demosaic | warp {name}.txt | gamma srgb", "8", 1) for name in WARPS),
        ("mosaic", "demosaic | denoise 300 | gamma srgb", "8", 1),
        ("mosaic", "demosaic | defects | resize 251x133", "f32", 2),
        ("mosaic", 'demosaic | resize 5x3 | expr "v+x-y"', "16", 1),
        ("mono", "resize 13x70", "f32", 1),
        ("mono", "resize 131x77", "16", 1),
        ("mosaic", "sharpen 1 sigma=2.7 sigma@b=0.1", "16", 1),
        ("mono", "sharpen 1 sigma=7", "f32", 2),
        ("mono", "rotate 90 | average 3", "f32", 1),
    ],
)
def test_each_reader_of_the_gpus_planes(kind, pipeline, depth, launches):
    rng = np.random.default_rng(1)
    for name, matrix in WARPS.items():
        Path(f"{name}.txt").write_text(matrix)
    frames = [rng.uniform(0, 4095, (1, *shape)).astype(np.float32) for shape in [(266, 502), (4, 6)]]
    frames[0][rng.random(frames[0].shape) < 0.0005] = np.nan
    bayer = "grbg" if kind == "mosaic" else None
    rig = Rig(
        [Camera(name, dict(enumerate(own)), 4095, bayer) for name, own in zip("ab", frames, strict=True)]
    )
    assert_joined_on_gpu(rig, pipeline, depth, launches)


@pytest.mark.gpu
@pytest.mark.emulated
@pytest.mark.parametrize(
    ("channels", "bayer", "pipeline"),
    [(1, "grbg", "blur 50"), (3, None, 'sharpen 1 sigma=60.3 | expr "v+x-y"')],
)
def test_filters_that_reach_beyond_the_gpus_planes(channels, bayer, pipeline):
    frame = np.random.default_rng(3).integers(0, 4096, (70, 74, channels), np.uint16).squeeze()
    assert_joined_on_gpu(Rig([Camera("a", {0: frame}, 4095, bayer)]), pipeline, "f32", 2)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "pipeline",
    [
        "blur 3",
        "sharpen 0.5 | blur 20",
        "demosaic | gamma srgb | sharpen 0.5",
        "demosaic | warp tilt.txt | gamma srgb | sharpen 0.5",
        "demosaic | rotate 90 | blur 1.5",
        "demosaic | resize 70x50",
        "bin 40",
    ],
)
def test_frames_that_fill_the_gpu(pipeline):
    """Only there does a block take as many tiles as it can."""
    rng = np.random.default_rng(4)
    Path("tilt.txt").write_text(WARPS["tilt"])
    frames = [rng.integers(0, 4096, shape, np.uint16) for shape in [(4102, 4998), (2998, 4006)]]
    cameras = [Camera(name, {0: own}, 4095, "grbg") for name, own in zip("ab", frames, strict=True)]
    assert_same_on_gpu(Rig(cameras), pipeline, "8")


@pytest.mark.gpu
@pytest.mark.emulated
@pytest.mark.parametrize(
    ("channels", "pipeline"),
    [
        (1, "black 9 | wb auto | demosaic"),
        (1, "gain 0.3 | ( stats - ) | wb auto | ( save a/{cam}{set}.npy ) | gain 2 | wb auto only=b"),
        (3, "ccm 1,.1,0,0,1,0,.2,0,.7 | wb auto"),
        (3, "wb auto"),
    ],
)
def test_wb_auto_sums_steps_that_are_not_stored(channels, pipeline):
    rng = np.random.default_rng(2)
    frames = [rng.uniform(0, 4095, (2, *shape, channels)).astype(np.float32) for shape in [(70, 523), (3, 5)]]
    frames[0][rng.random(frames[0].shape) < 0.01] = np.nan
    frames = [own.squeeze(3) if channels == 1 else own for own in frames]
    bayer = "grbg" if channels == 1 else None
    rig = Rig(
        [Camera(name, dict(enumerate(own)), 4095, bayer) for name, own in zip("ab", frames, strict=True)]
    )
    expected = rig.process(pipeline, "--no-fuse", "--overwrite", depth="f32")
    for backend in ("cpu", "cuda"):
        images = rig.process(pipeline, "--overwrite", backend=backend, depth="f32")
        assert_identical(images, expected, f"on {backend}")


@pytest.mark.parametrize(
    ("shape", "pipeline"),
    [((90, 150), "blur 70"), ((3000, 1500), "resize 2x1"), ((40, 4000), "resize 70x3 | sharpen 1")],
    ids=["a reach beyond the frame", "too large for a ring", "many taps"],
)
def test_the_widest_filters(shape, pipeline):
    rig = Rig([Camera("a", {1: np.random.default_rng(0).integers(0, 4096, shape, np.uint16)})])
    assert_identical(rig.process(pipeline), rig.process(pipeline, "--no-fuse"))


@pytest.mark.parametrize("width", [500, 330, 250, 180, 120])
def test_shrinking_reads_from_any_number_of_vectors(width):
    rig = Rig([Camera("a", {1: np.random.default_rng(0).integers(0, 4096, (20, 700, 3), np.uint16)})])
    pipeline = f"resize {width}x9"
    assert_identical(rig.process(pipeline, depth="f32"), rig.process(pipeline, "--no-fuse", depth="f32"))


@pytest.mark.parametrize("side", [3, 5])
def test_the_shared_medians_are_right_for_any_order_of_samples(side):
    """A network of comparisons that is right for zeros and ones is right for all numbers."""
    bits = (np.random.default_rng(side).random((600, 800)) < 0.5).astype(np.uint16)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(bits, side // 2, "reflect"), (side, side))
    expected = (windows.sum((2, 3)) > side * side // 2).astype(np.float32)
    assert_identical(Rig([Camera("a", {1: bits})]).process(f"median {side}"), {"a/1": expected})
