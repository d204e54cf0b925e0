"""Frames from standard input and from named pipes."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import finish, in_shell, printing_peak_kib, refused, rigpipe, run, start_run, wait_for_files
from images import files_under, noise, ramp, read_folder, read_image, write_image
from resumable import wait_until
from videos import ffprobe, needs_ffmpeg

FRAMES = np.stack([ramp(start=100 * i) for i in range(5)])
RAW = ("-", "--size", "6x4")


def y4m(frames, fields="W6 H4 F25:1 Cmono12"):
    return f"YUV4MPEG2 {fields}\n".encode() + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)


def piped(content):
    """Options that give a run these bytes through a pipe."""
    Path("piped").write_bytes(content)
    return {"wrapper": in_shell("exec < <(cat piped)")}


def yuv_frames(kind, bits, width=7, height=5):
    chroma = {"mono": 0, "420": 4 * 3, "422": 4 * height, "444": width * height}[kind]
    return noise((3, width * height + 2 * chroma), np.uint8 if bits == 8 else np.uint16) >> (-bits % 8)


@pytest.mark.parametrize("name", ["-", "/dev/stdin", "eye=-"])
def test_y4m_frames_are_keyed_from_zero(name):
    result = run(name, "-o", "out", **piped(y4m(FRAMES)))
    result.assert_mentions("white 4095")
    result.assert_counts(sets=5, frames_read=5)
    images, camera = read_folder("out"), "eye" if "=" in name else "cam0"
    assert np.array_equal([images[f"{camera}/{i}"] for i in range(5)], FRAMES)


@pytest.mark.parametrize(
    ("kind", "bits", "tag", "is_full"),
    [
        ("420", 8, "", False),
        ("420", 8, "C420mpeg2 XYSCSS=420MPEG2 XCOLORRANGE=FULL", True),
        ("420", 10, "C420p10 XCOLORRANGE=LIMITED", False),
        ("422", 8, "XYSCSS=422", False),
        ("422", 12, "C422p12", False),
        ("444", 8, "C444", False),
        ("444", 16, "C444p16 XCOLORRANGE=FULL", True),
    ],
)
def test_colour_follows_bt601_at_any_depth_and_range(kind, bits, tag, is_full):
    frames = yuv_frames(kind, bits)
    result = run("-", "-o", "-", **piped(y4m(frames, f"W7 H5 F30000:1001 Ip A1:1 {tag}")))
    white, step = 2**bits - 1, 2 ** (bits - 8)
    chroma = frames[:, 35:].reshape(3, 2, 3 if kind == "420" else 5, -1) - 128.0 * step
    chroma = chroma.repeat(1 + (kind == "420"), 2).repeat(1 + (kind != "444"), 3)[..., :5, :7]
    u, v = np.moveaxis(chroma * (1 if is_full else white / 224 / step), 1, 0)
    y = frames[:, :35].reshape(3, 5, 7).astype(float)
    y = y if is_full else (y - 16 * step) * white / 219 / step
    expected = np.stack([y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u], -1).clip(0, white)
    assert np.abs(np.frombuffer(result.stdout, frames.dtype) - expected.ravel()).max() < 0.55


@needs_ffmpeg
@pytest.mark.parametrize(
    ("kind", "bits", "tag"),
    [
        ("mono", 8, "mono"),
        ("mono", 10, "mono10"),
        ("420", 8, "420jpeg"),
        ("444", 8, "444"),
        ("444", 10, "444p10"),
    ],
)
def test_a_piped_y4m_gives_what_its_file_gives(kind, bits, tag):
    content = y4m(yuv_frames(kind, bits), f"W7 H5 F25:1 C{tag}")
    Path("file.y4m").write_bytes(content)
    assert run("-", "-o", "-", **piped(content)).stdout == run("file.y4m", "-o", "-").stdout != b""


@needs_ffmpeg
def test_a_video_takes_the_stream_s_rate():
    run("-", "-o", "out.mkv", **piped(y4m(noise((3, 16, 16), np.uint8), "W16 H16 F12:1 Cmono")))
    assert ffprobe("out.mkv")[0]["r_frame_rate"] == "12/1"


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ((), 36),
        (("--shift", 4), 36),
        (("--pixel-format", "u16be", "--stride", 20), 60),
        (("--pixel-format", "raw12p"), 27),
        (("--pixel-format", "Mono10p"), 23),
        (("--pixel-format", "NV12"), 30),
        (("--pixel-format", "f32le"), 72),
    ],
)
def test_headerless_frames_are_read_as_from_a_file(options, size):
    content = np.arange(4 * size, dtype=np.uint8).tobytes()
    Path("frames.raw").write_bytes(content)
    options = ("--size", "6x3", *options, "-o", "-")
    result = run("-", *options, **piped(content))
    result.assert_counts(sets=4)
    assert result.stdout == run("frames.raw", *options).stdout


def test_streams_may_be_joined_and_frames_may_have_fields():
    content = y4m(FRAMES[:2]) + y4m(FRAMES[2:]).replace(b"FRAME\n", b"FRAME Ip\n")
    assert run("-", "-o", "-", **piped(content)).stdout == FRAMES.tobytes()


@pytest.mark.parametrize(("limit", "sets"), [(2, 2), (9, 5)])
def test_frames_is_only_a_limit(limit, sets):
    assert run("-", "--frames", limit, "-o", "-", **piped(y4m(FRAMES))).stdout == FRAMES[:sets].tobytes()


def test_one_frame_or_a_stack_may_go_to_one_file():
    run("-", "--frames", 1, "-o", "first.png", **piped(y4m(FRAMES)))
    run("-", "-p", "integrate mean", "-o", "mean.tif", **piped(y4m(FRAMES)))
    assert np.array_equal([read_image("first.png"), read_image("mean.tif")], FRAMES[[0, 2]])


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        (FRAMES.tobytes()[:-7], "41 of 48 bytes"),
        (y4m(FRAMES)[:-7], "41 of 48 bytes"),
        (y4m(FRAMES)[:-51], "0 of 48 bytes"),
        (y4m(FRAMES[:4]) + b"progress: 80 %\n" + y4m(FRAMES), "FRAME"),
        (y4m(FRAMES[:4]) + bytes(5000), "FRAME"),
        (y4m(FRAMES[:4]) + y4m(FRAMES, "W4 H6 Cmono12"), "other frames"),
    ],
    ids=["headerless", "y4m", "marker", "chatter", "zeros", "changed"],
)
def test_a_bad_last_frame_fails_by_name_and_the_others_are_kept(content, mention):
    result = run(*RAW, "-o", "out", status=1, **piped(content))
    result.assert_mentions("standard input: frame 4", mention)
    result.assert_counts(frames_written=4, frames_failed=1)
    assert np.array_equal(list(read_folder("out").values()), FRAMES[:4])


@pytest.mark.parametrize(
    ("content", "options", "mentions"),
    [
        (b"", (), ["standard input", "without a frame"]),
        (y4m([]), (), ["without a frame"]),
        (b"YUV4MPEG2 W6", (), ["header"]),
        (y4m(FRAMES, "W6 Hx"), (), ["size"]),
        (y4m(FRAMES, "W6 H999999999999"), (), ["262144"]),
        (y4m(FRAMES, "W6 H4 C411"), (), ["411", "-pix_fmt"]),
        (FRAMES.tobytes(), (), ["--size"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), ("--size", "6x4"), ["PNG", "by its name"]),
        (b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(38), ("--size", "6x4"), ["yuv4mpegpipe"]),
        (b"\0\0\0\x20ftypisom" + bytes(40), (), ["video", "yuv4mpegpipe"]),
        (y4m(FRAMES), ("--resume",), ["--resume", "only once"]),
        (y4m(FRAMES), ("--shard", "0/2"), ["--shard", "only once"]),
        (y4m(FRAMES), ("--record", "kept"), ["--record", "-o"]),
        (y4m(FRAMES), ("piped",), ["alone"]),
    ],
    ids=range(14),
)
def test_refusals(content, options, mentions):
    refused("-", *options, "-o", "out", mentions=mentions, **piped(content))


def test_samples_may_begin_like_a_short_signature():
    content = b"BM" + bytes(46)
    assert run(*RAW, "-o", "-", **piped(content)).stdout == content


def test_a_terminal_is_refused():
    ends = pty.openpty()
    refused("-", mentions=["terminal", "yuv4mpegpipe"], stdin=ends[1])
    for end in ends:
        os.close(end)


def test_outputs_are_protected():
    stream = piped(y4m(FRAMES))
    refused("-", "-o", "one.png", mentions=["one.png", "{frame}"], **stream)
    refused("-", "-o", "{frame}.png", "-p", "stats 7.png", mentions=["7.png"], **stream)
    write_image("out/cam0/0.png", ramp(start=7))
    assert "--resume" not in refused("-", "-o", "out", mentions=["--overwrite"], **stream).stderr
    Path("out/cam0/0.png").rename("out/cam0/3.png")
    run("-", "-o", "out", status=1, **stream).assert_mentions("3.png")
    assert np.array_equal(read_image("out/cam0/3.png"), ramp(start=7))


def test_a_file_behind_standard_input_is_never_replaced():
    Path("3.raw").write_bytes(FRAMES.tobytes())
    with Path("3.raw").open() as file:
        refused(*RAW, "-o", "{frame}.raw", "--overwrite", mentions=["is an input"], stdin=file)


def test_the_first_frame_shows_white_and_is_still_processed():
    frames = np.linspace(0, 1, FRAMES.size, dtype=np.float32).reshape(FRAMES.shape)[::-1]
    options = ("--size", "6x4", "--pixel-format", "f32le", "-p", "gamma srgb", "-o", "-")
    Path("frames.raw").write_bytes(frames.tobytes())
    assert run("-", *options, **piped(frames.tobytes())).stdout == run("frames.raw", *options).stdout
    refused("-", *options, mentions=["--white"], **piped((frames * 500).tobytes()))


def test_a_named_pipe_waits_for_its_writer():
    os.mkfifo("fifo")
    process = start_run("eye=fifo", "-o", "-")
    Path("fifo").write_bytes(y4m(FRAMES))
    assert finish(process).stdout == FRAMES.tobytes()


@pytest.mark.parametrize("frames", [0, 2])
def test_ctrl_c_ends_a_run_that_waits(frames):
    os.mkfifo("fifo")
    process = start_run("fifo", "-o", "out")
    with Path("fifo").open("wb", buffering=0) as writer:
        writer.write(y4m(FRAMES[:frames]) + b"FRAME\nabc")
        wait_for_files("out", frames, process)
        wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text(), process)
        process.send_signal(signal.SIGINT)
        finish(process, 1 if frames else 2).assert_mentions("interrupted")
    assert len(files_under("out")) == frames


@pytest.mark.parametrize("command", [("run", "--backend", "cpu", "--split", "a,b"), ("probe",)])
def test_memory_is_flat(command):
    def peak_kib(frames):
        with subprocess.Popen(
            ["head", "-c", str(frames << 19), "/dev/zero"], stdout=subprocess.PIPE
        ) as writer:
            options = ("-", "--size", "512x512", "--threads", 2)
            result = rigpipe(*command, *options, stdin=writer.stdout, **printing_peak_kib())
        assert f"{frames} sets" in result.stderr + result.stdout.decode()
        return int(result.stdout.split()[-1])

    assert peak_kib(300) < peak_kib(20) + 40_000


def test_probe_reads_all_and_names_a_cut_frame():
    result = rigpipe("probe", "-", status=1, **piped(y4m(FRAMES)[:-1]))
    assert b"5 frames, 6x4 mono, 12-bit, white 4095, values 0..323" in result.stdout
    result.assert_mentions("frame 4")
