"""Packed, 8-bit and YUV frames go to the GPU as they are, and it unpacks them to the CPU's samples."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bag_files import image, write_mcap
from command import in_shell, run
from images import noise, read_folder, write_bytes, write_image
from resumable import wait_until
from rigs import assert_identical
from videos import needs_ffmpeg, write_video

pytestmark = [pytest.mark.gpu, pytest.mark.emulated]

PACKINGS = "u8 u16be RGB24 BGR24 raw10p raw12p raw14p Mono10p Mono12p Mono14p Mono10Packed Mono12Packed"
YUV = "YUYV YVYU UYVY VYUY NV12 NV21 NV16 NV61 YU12 YV12 422P"


def random_bytes(count):
    return np.random.default_rng(count).bytes(count)


def compare(*job, pipeline="black 1", more_passes=1, **how):
    """The GPU takes one more pass to unpack, and another to copy the pixels of other cameras."""
    job = (*job, "-p", pipeline, "--depth", "f32")
    gpu = run(*job, "-o", "gpu/{cam}/{set}.npy", backend="cuda", **how)
    cpu = run(*job, "-o", "cpu/{cam}/{set}.npy", **how)
    gpu.assert_counts(passes=cpu.report["passes"] + more_passes)
    assert_identical(read_folder("gpu"), read_folder("cpu"))
    return gpu


def headerless(names, width, height, stride):
    options = ["--size", f"{width}x{height}", "--stride", stride]
    for name in names:
        chroma_rows = (height + 1) // 2 if name in ("NV12", "NV21", "YU12", "YV12") else height
        rows = height + chroma_rows * (name in YUV.split()[4:])
        write_bytes(f"{name}.raw", random_bytes(2 * rows * stride))
        options += [f"{name}={name}.raw", "--pixel-format", f"{name}={name}"]
    return options


@pytest.mark.parametrize(
    ("width", "height", "stride", "transfer"),
    [(1, 1, 8, "copy"), (67, 5, 202, "mapped"), (1030, 35, 3090, "copy")],
)
def test_each_headerless_format(width, height, stride, transfer):
    job = headerless(f"{PACKINGS} {YUV}".split(), width, height, stride)
    compare(*job, "--transfer", transfer).assert_counts(allocations_after_start=0)


@pytest.mark.parametrize(("others", "more_passes"), [("u16le", 2), ("u16le Y10 Y12", 0)])
def test_packets_may_stand_beside_pixels_that_are_fewer(others, more_passes):
    compare(*headerless(["raw12p", "u8", *others.split()], 9, 4, 18), more_passes=more_passes)


@pytest.mark.parametrize("options", [("--pixel-format", "Mono10p"), ("--pixel-format", "u8", "--shift", 1)])
def test_the_host_unpacks_rows_that_run_on_and_shifted_samples(options):
    write_bytes("a.raw", random_bytes(120))
    compare("a.raw", "--size", "6x4", *options, more_passes=0)


def test_uncompressed_8_bit_files():
    gray, rgb = noise((9, 37), np.uint8), noise((9, 37, 3), np.uint8)
    files = {"a.pgm": gray, "b.ppm": rgb, "c.npy": gray, "d.npy": rgb, "e.tif": noise((9, 37, 5), np.uint8)}
    for name, samples in files.items():
        write_image(name, samples)
    write_image("f.tif", gray, rowsperstrip=2)
    compare(*(f"{name[0]}={name}" for name in [*files, "f.tif"]))


def test_a_file_that_is_stored_otherwise_keeps_the_history_and_is_not_named():
    for key, frame in enumerate(noise((4, 32, 32), np.uint8)):
        write_image(f"in/{key}.tif", frame, **{"tile": (16, 16)} if key == 2 else {})
    assert "changes to" not in compare("in", pipeline="average 3").stderr


def test_a_png_is_no_packet_for_the_options_of_another_format():
    write_image("a.raw", noise((9, 37), np.uint8), format="png")
    compare("a.raw", "--size", "1000x1000", "--pixel-format", "u8", more_passes=0)


def test_a_users_kernel_gets_16_bit_pixels():
    Path("k.cu").write_text(
        """__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            const rp_frame_info &info = launch->info[0];
            if (rp_has_pixel(info, x, y))
                rp_row(out[0], info, y)[x] = 200 * rp_row(in[0], info, y)[x];
        }"""
    )
    samples = noise((9, 37), np.uint8)
    write_image("a.pgm", samples)
    run("a.pgm", "-p", "kernel k.cu", "--depth", "f32", "-o", "out.npy", backend="cuda")
    assert np.array_equal(np.load("out.npy"), 200.0 * samples)


@pytest.mark.parametrize(
    ("header", "size", "options"),
    [
        ("", 7 * 5 + 2 * 4 * 3, ("--size", "7x5", "--pixel-format", "yuv420p")),
        ("W7 H5 Cmono", 7 * 5, ()),
        ("W7 H5 C422", 7 * 5 + 2 * 4 * 5, ()),
        ("W129 H65 C420 XCOLORRANGE=FULL", 129 * 65 + 2 * 65 * 33, ()),
    ],
)
def test_pipes(header, size, options):
    start = f"YUV4MPEG2 {header}\nFRAME\n".encode() if header else b""
    write_bytes("piped", start + random_bytes(size))
    compare("-", *options, wrapper=in_shell("exec < <(cat piped)"))


@needs_ffmpeg
def test_videos():
    frames, kinds = noise((2, 35, 67, 3), np.uint8), {"420p": "bt709", "422p": "bt2020nc -color_range pc"}
    compare(
        *(
            write_video(f"{kind}.mkv", frames, f"-c:v ffv1 -pix_fmt yuv{kind} -colorspace {colours}")
            for kind, colours in kinds.items()
        )
    )


def test_bags():
    messages = [
        image("/a", noise((6, 32), np.uint8), "bayer_rggb8"),
        image("/b", noise((6, 5, 3), np.uint8), "bgr8", padding=3),
        image("/c", noise((6, 5, 3), np.uint8), "rgb8"),
        image("/d", noise((6, 12), np.uint8), "yuv422", size=(6, 6)),
        image("/e", noise((9, 6), np.uint8), "nv12", size=(6, 6)),
    ]
    compare(write_mcap("drive.mcap", messages))


def test_gstreamer():
    raw = "video/x-raw,format={},colorimetry=(string){}"
    caps = [raw.format("NV12", "bt709"), raw.format("I420", "bt2020"), raw.format("YUY2", "1:4:0:0")]
    caps += ["video/x-raw,format=BGR", "video/x-bayer,format=grbg"]
    source = "gst:videotestsrc num-buffers=1 ! {},width=70,height=34,framerate=30/1"
    compare(*(source.format(own) for own in caps))


def test_a_recording_gets_pixels():
    source = "gst:videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=32,height=16"
    compare(source, "--record", "rec", "--overwrite", more_passes=0)
    run("rec", "-p", "black 1", "--depth", "f32", "-o", "again/{cam}/{set}.npy")
    assert_identical(read_folder("again"), read_folder("cpu"))


@pytest.mark.parametrize("pipeline", ["stats s.csv", "combine max"])
def test_the_preview_gets_pixels(preview, pipeline):
    source = "gst:videotestsrc is-live=1 pattern=red ! video/x-raw,format=NV12,width=32,height=16"
    running = preview(source, source, "-p", pipeline, backend="cuda")
    running.wait_until(lambda camera: camera["frames"] > 3)
    wait_until(lambda: running.request("/picture?camera=1").status == 200, running.process)
    answer = running.request("/picture?camera=1")
    assert np.abs(np.asarray(Image.open(io.BytesIO(answer.body)), int) - [255, 0, 0]).max() < 8
    running.interrupt()
