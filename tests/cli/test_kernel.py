"""The stage `kernel`. tests/unit/cuda_user_code.c has what the compiler refuses."""

from pathlib import Path

import numpy as np
import pytest

from command import ROOT, refused, run
from images import files_under, read_image, write_image
from listed import read_list
from rigs import Rig, random_camera, write_shots

CHILDREN = ROOT / "samples/children.cu"


def write_kernel(body, sample="unsigned short", before="", path="k.cu"):
    Path(path).write_text(
        f"""{before}
__global__ void rp_kernel({sample} **in, {sample} **out, const rp_launch *launch) {{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int cam = blockIdx.z;
    const rp_frame_info &info = launch->info[cam];
    if (!rp_has_pixel(info, x, y))
        return;
    {body}
}}
"""
    )
    return path


def mono_rig():
    rng = np.random.default_rng(1)
    rows = [("small", 5, 3, (1, 2, 3)), ("large", 301, 139, (1, 3)), ("tall", 40, 400, (1, 2, 3))]
    return Rig([random_camera(rng, name, width, height, keys=keys) for name, width, height, keys in rows])


@pytest.mark.gpu
@pytest.mark.parametrize("transfer", ["copy", "mapped"])
def test_one_launch_has_all_cameras_and_the_parameters(transfer):
    rig = mono_rig()
    write_kernel(
        """unsigned *launches = (unsigned *)launch->scratch + cam;
        rp_row(out[cam], info, y)[x] = rp_row(in[cam], info, y)[info.width - 1 - x] + launch->params[cam];
        if (!x && !y)
            rp_row(out[cam], info, 0)[0] = 100 * launch->set + 10 * ++*launches + launch->param_count;"""
    )
    pipeline = "kernel k.cu params=1,20,300 scratch=0.001"
    images = rig.process(pipeline, "--transfer", transfer, depth="16", backend="cuda")
    assert len(images) == 8
    for camera, offset in zip(rig.cameras, (1, 20, 300), strict=True):
        for count, (key, samples) in enumerate(camera.frames.items(), 1):
            expected = samples[:, ::-1] + offset
            expected[0, 0] = 100 * (key - 1) + 10 * count + 3
            np.testing.assert_array_equal(images[f"{camera.name}/{key}"], expected)


@pytest.mark.gpu
@pytest.mark.parametrize(("sample", "option"), [("float", "type=f32"), ("unsigned short", "")])
def test_between_other_stages(sample, option):
    rig = mono_rig()
    write_kernel("rp_row(out[cam], info, y)[x] = rp_row(in[cam], info, y)[x] + 1;", sample)
    images = rig.process(f"gain 0.25 | kernel k.cu {option} | kernel k.cu {option} | gain 4", backend="cuda")
    quarter = rig.cameras[1].frames[3] / 4
    np.testing.assert_array_equal(images["large/3"], 4 * ((quarter if option else np.rint(quarter)) + 2))


@pytest.mark.gpu
@pytest.mark.parametrize("before", ["", "gain 0.25 |"])
@pytest.mark.parametrize(("sample", "option"), [("float", "type=f32"), ("unsigned short", "")])
def test_only_passes_the_other_cameras_on_unrounded(before, sample, option):
    rig = mono_rig()
    write_kernel("rp_row(out[cam], info, y)[x] = rp_row(in[cam], info, y)[x] + 1;", sample)
    pipeline = f"{before} kernel k.cu {option} only=large | kernel k.cu {option} only=tall,large"
    images = rig.process(pipeline, backend="cuda")
    assert len(images) == 8
    for camera, launches in zip(rig.cameras, (0, 2, 1), strict=True):
        for key, samples in camera.frames.items():
            given = samples / (4 if before else 1)
            expected = (np.rint(given) if launches and not option else given) + launches
            np.testing.assert_array_equal(images[f"{camera.name}/{key}"], expected)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("options", "own"),
    [("", (5, 5, 5)), ("params@small=7", (7, 5, 5)), ("params@tall=9 only=large,tall", (None, 5, 9))],
)
def test_each_camera_has_its_own_parameters_and_list(options, own):
    rig = mono_rig()
    write_kernel("if (!x && !y) rp_append(launch, cam, {launch->params[0], launch->camera_params[cam][0]});")
    pipeline = f"kernel k.cu out=0 params=5 {options} columns=all:f32,own:f32 list=l.csv list@tall=t.csv"
    run(*rig.arguments, "-p", pipeline, backend="cuda")
    rows = {key: found.tolist() for name in ("l.csv", "t.csv") for key, found in read_list(name)[1].items()}
    assert rows == {
        (str(key), camera.name): [[5, value]]
        for camera, value in zip(rig.cameras, own, strict=True)
        for key in camera.frames
        if value
    }
    assert {name for _, name in read_list("t.csv")[1]} == {"tall"}


@pytest.mark.gpu
@pytest.mark.parametrize("options", ["out=0", "only=c"])
def test_blend_follows_a_kernel_that_leaves_its_cameras_alone(options):
    for name, level in zip("abc", (100, 300, 0), strict=True):
        write_image(f"in/{name}/1.png", np.full((4, 6), level, np.uint16))
    run("in", "-p", f"kernel {write_kernel('')} {options} | blend only=a,b", "-o", "b.png", backend="cuda")
    np.testing.assert_array_equal(read_image("b.png"), np.full((4, 6), 200))


BRIGHT = "int v = rp_row(in[cam], info, y)[x]; if (v > 4000) rp_append(launch, cam, {y, x, v / 2.0});"
LISTING = "kernel k.cu out=0 columns=y:i32,x:i32,half:f64 list=l.csv"


@pytest.mark.gpu
def test_a_kernels_own_records_come_sorted_and_the_images_go_on():
    rig = mono_rig()
    write_kernel(BRIGHT)
    images = rig.process(LISTING, depth="16", backend="cuda")
    header, groups = read_list("l.csv")
    assert header == ["y", "x", "half"]
    assert Path("l.csv").read_text().startswith("frame,camera,y,x,half\n")
    for camera in rig.cameras[1:]:
        for key, samples in camera.frames.items():
            expected = np.column_stack([np.argwhere(samples > 4000), samples[samples > 4000] / 2])
            np.testing.assert_array_equal(groups[str(key), camera.name], expected)
            np.testing.assert_array_equal(images[f"{camera.name}/{key}"], samples)


@pytest.mark.gpu
def test_a_full_list_is_counted_and_never_written_past():
    for name in "ab":
        write_image(f"in/{name}/1.png", np.full((50, 60), 5000 + ord(name), np.uint16))
    write_kernel(BRIGHT)
    result = run("in", "-p", f"{LISTING} capacity=15", backend="cuda", status=1)
    result.assert_mentions("kernel", 3000, "capacity=")
    result.assert_counts(records_lost=2 * (3000 - 15))
    for (_, name), rows in read_list("l.csv")[1].items():
        assert rows[:, 2].tolist() == [(5000 + ord(name)) / 2] * 15


@pytest.mark.gpu
def test_the_sample_launches_children_on_malloced_scratch():
    rig = mono_rig()
    images = rig.process(f'kernel "{CHILDREN}" dynamic=1 grid=1 block=32 params=3000', backend="cuda")
    for name, frame in rig.expected("").items():
        expected = np.maximum(frame.values - frame.values.mean(axis=0) + 3000, 0)
        np.testing.assert_allclose(images[name], expected, atol=0.51)


CHILD = "__global__ void child(unsigned short *out) { __nanosleep(1000000); *out = 1; }"


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("body", "options", "mentions"),
    [
        ("out[cam][0] = !malloc(1 << 20);", "dynamic=1 heap=1", ["heap=", "malloc"]),
        ("*(volatile char *)malloc(1 << 20) = 1;", "dynamic=1 heap=1", ["heap=", "malloc"]),
        ("child<<<1, 1>>>(out[cam]);", "dynamic=1 pending=32", ["pending="]),
        ("if (!x && !y) child<<<1, 2000>>>(out[cam]);", "dynamic=1", ["child launch", "block"]),
        ("out[cam][1ll << 40] = 1;", "", ["illegal", "compute-sanitizer"]),
        ("out[cam][0] = 1;", "out=0", ["illegal", "`out`"]),
        ("if (!x && !y) out[cam][0] = *rp_row((float *)in[cam], info, y);", "", ["trapped"]),
    ],
    ids=["heap", "heap, unchecked", "queue", "child", "address", "no out", "type"],
)
def test_a_fault_names_the_kernel_and_leaves_no_file(body, options, mentions):
    write_shots(width=200, height=100)
    write_kernel(body, before=CHILD)
    result = run(
        "in", "-o", "out", "-p", f"stats out/s.csv | kernel k.cu {options}", backend="cuda", status=1
    )
    result.assert_mentions("kernel k.cu", *mentions)
    assert result.stderr.count("error:") == 1, result.stderr
    assert files_under("out") == []


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("body", "options", "mentions"),
    [
        ("mistake;", "", ["k.cu(8)", "mistake"]),
        ("extern __device__ int elsewhere(); out[0][0] = elsewhere();", "dynamic=1", ["k.cu", "elsewhere"]),
        ("", "scratch=1000000", ["memory"]),
        ("", "dynamic=1 heap=1000000", ["heap="]),
    ],
)
def test_what_cannot_run_is_refused_before_any_output(body, options, mentions):
    write_shots()
    refused(
        "in", "-o", "out", "-p", f"kernel {write_kernel(body)} {options}", mentions=mentions, backend="cuda"
    )


@pytest.mark.parametrize(
    ("pipeline", "mentions"),
    [
        ("kernel k.cu", ["k.cu", "GPU"]),
        ("kernel missing.cu", ["missing.cu"]),
        ("kernel k.cu only=left", ["k.cu", "GPU"]),
        ("kernel k.cu block@left=8", ["@left", "only="]),
        ("kernel k.cu block=64x64", ["64x64", 1024]),
        ("kernel k.cu grid=1x70000", [65535]),
        ("kernel k.cu heap=8", ["dynamic=1"]),
        ("kernel k.cu list=l.csv", ["columns="]),
        ("kernel k.cu columns=x:i32", ["list=FILE.csv"]),
        ("kernel k.cu list=l.csv columns=x:int", ["x:int", "i32"]),
        ('kernel k.cu list=l.csv columns="x;}:i32"', ["x;}", "C name"]),
        ("kernel k.cu list=l.csv columns=x:i32,x:f32", ["'x'"]),
        ("kernel k.cu list=k.cu columns=x:i32", ["k.cu", "input"]),
        ("math {left}/{right} | kernel k.cu", ["type=f32"]),
    ],
)
def test_refusals(pipeline, mentions):
    write_shots()
    write_kernel("")
    refused("in", "-o", "out", "-p", pipeline, mentions=mentions)
