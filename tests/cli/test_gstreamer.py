"""GStreamer pipelines as cameras and as -o. Only a port of the test's own is ever connected to."""

import json
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import finish, probe, refused, run, start_run
from images import files_under, noise, read_folder, read_image, write_bytes, write_image
from recipes import commands_under
from resumable import wait_until

SMALL = "video/x-raw,format=GRAY8,width=16,height=16,framerate=100/1"


def from_file(name, data, caps):
    """A pipeline that gives the bytes as one frame."""
    write_bytes(name, bytes(data))
    return f"{name}=gst:filesrc location={name} blocksize={len(bytes(data))} ! {caps},framerate=30/1"


def padded(rows, stride):
    rows = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    return np.pad(rows, ((0, 0), (0, stride - rows.shape[1])), constant_values=0xEE).tobytes()


def frames_of(folder):
    return [image for _, image in sorted(read_folder(folder).items())]


def counting(name, count, fps=30):
    """A pipeline whose frames are their numbers."""
    write_bytes(name, np.repeat(np.arange(count, dtype="<u2"), 8).tobytes())
    parser = f"rawvideoparse format=gray16-le width=4 height=2 framerate={fps}/1"
    return f"{name}=gst:filesrc location={name} ! {parser}"


def test_formats_keep_their_samples_and_lose_their_padding():
    gray, deep, rgb = noise((3, 5), np.uint8), noise((3, 5), np.uint16), noise((3, 5, 3), np.uint8)
    rgb16, filler = noise((3, 5, 3), np.uint16), np.full((3, 5, 1), 255, np.uint8)
    raw, bayer = "video/x-raw,width=5,height=3,format=", "video/x-bayer,width=5,height=3,format="
    cases = {
        "gray8": (padded(gray, 8), raw + "GRAY8", gray),
        "little": (padded(deep, 12), raw + "GRAY16_LE", deep),
        "big": (padded(deep.astype(">u2"), 12), raw + "GRAY16_BE", deep),
        "rgb": (padded(rgb, 16), raw + "RGB", rgb),
        "bgr": (padded(rgb[..., ::-1], 16), raw + "BGR", rgb),
        "bgrx": (np.dstack([rgb[..., ::-1], filler]).tobytes(), raw + "BGRx", rgb),
        "argb": (np.dstack([filler, rgb]).tobytes(), raw + "ARGB", rgb),
        "argb64": (np.dstack([filler, rgb16]).tobytes(), raw + "ARGB64", rgb16),
        "gbr10": (b"".join(padded(rgb16[..., c] >> 6, 12) for c in (1, 2, 0)), raw + "GBR_10LE", rgb16 >> 6),
        "grbg": (padded(gray, 8), bayer + "grbg", gray),
        "bggr12": (padded(deep >> 4, 32), bayer + "bggr12le", deep >> 4),
    }
    inputs = [from_file(name, data, caps) for name, (data, caps, _) in cases.items()]
    write_bytes("wide", padded(gray, 64))
    inputs.append(
        "wide=gst:filesrc location=wide ! rawvideoparse format=gray8 width=5 height=3 "
        'plane-strides="<64>" frame-size=192'
    )
    result = run(*inputs, "-o", "out/{cam}-{set}.npy")
    result.assert_mentions("alpha of ARGB", "Bayer grbg", "Bayer bggr, white 4095", "white 1023")
    for name, (_, _, expected) in (cases | {"wide": (0, 0, gray)}).items():
        assert np.array_equal(np.load(f"out/{name}-0.npy"), expected), name


def test_yuv_follows_its_colorimetry_at_its_own_depth():
    y, u, v = noise((4, 8), np.uint8), noise((2, 4), np.uint8), noise((2, 4), np.uint8)[::-1]
    wide_u, wide_v = (plane.repeat(2, 0).repeat(2, 1) for plane in (u, v))
    layouts = {
        "I420": y.tobytes() + u.tobytes() + v.tobytes(),
        "NV12": y.tobytes() + np.dstack([u, v]).tobytes(),
        "YUY2": np.dstack([y, np.dstack([u, v]).repeat(2, 0).reshape(4, 8)]).tobytes(),
        "Y444": y.tobytes() + wide_u.tobytes() + wide_v.tobytes(),
        "I420_10LE": b"".join((plane.astype("<u2") << 2).tobytes() for plane in (y, u, v)),
    }
    # (red's share, blue's, whether the range is full)
    colours = {
        "bt601": (0.299, 0.114, False),
        "bt709": (0.2126, 0.0722, False),
        "1:4:0:0": (0.299, 0.114, True),
    }
    cases = {f"{f}_{c[-1]}": (f, c) for f in layouts for c in colours}
    caps = "video/x-raw,width=8,height=4,format={},colorimetry=(string){}"
    inputs = [from_file(name, layouts[case[0]], caps.format(*case)) for name, case in cases.items()]
    run(*inputs, "-o", "out/{cam}-{set}.npy")
    for name, (layout, colour) in cases.items():
        red, blue, is_full = colours[colour]
        scale, white = (4, 1023) if "10" in layout else (1, 255)
        luma = scale * y.astype(float) / white if is_full else (y - 16.0) / 219
        cb, cr = ((plane - 128.0) * (scale / white if is_full else 1 / 224) for plane in (wide_u, wide_v))
        r, b = luma + 2 * (1 - red) * cr, luma + 2 * (1 - blue) * cb
        expected = np.dstack([r, (luma - red * r - blue * b) / (1 - red - blue), b]).clip(0, 1) * white
        assert np.abs(np.load(f"out/{name}-0.npy") - expected).max() < 0.6, name


def test_jpegs_need_no_size_in_their_caps_and_may_change_it():
    for number, width in enumerate((16, 16, 24)):
        write_image(f"in/{number}.jpg", noise((8, width, 3), np.uint8))
    run("gst:multifilesrc location=in/%d.jpg caps=image/jpeg", "-o", "out")
    frames = frames_of("out")
    assert len(frames) == 3
    assert all(np.array_equal(frame, read_image(f"in/{n}.jpg")) for n, frame in enumerate(frames))

    write_bytes("in/1.jpg", b"no picture")
    result = run("gst:multifilesrc location=in/%d.jpg caps=image/jpeg", status=1)
    assert accounts(result.report)["cam0"]["corrupt"] == 1


def test_options_choose_among_what_the_source_offers():
    options = ("--size", "32x6", "--fps", 29.97)
    result = run("gst:videotestsrc num-buffers=2 ! appsink drop=true", *options, "--pixel-format", "Mono16")
    result.assert_mentions("32x6 mono", "GRAY16_LE at 29.97 fps")
    (camera,) = probe("gst:videotestsrc num-buffers=3", "--pixel-format", "BayerGB8")["cameras"]
    assert (camera["bayer"], camera["frames"]) == ("gbrg", 3)
    run("gst:videotestsrc num-buffers=1").assert_mentions("320x240 RGB, white 255")


def test_caps_may_keep_the_quotes_of_a_shell():
    source = (
        """gst:videotestsrc num-buffers=1 !"video/x-raw,height=(int)6" ! queue ! 'video/x-raw, width=32'"""
    )
    sink = """gst:'video/x-raw, format="GRAY8"' ! filesink location=gray.raw"""
    run(source, "-o", sink)
    assert Path("gray.raw").stat().st_size == 32 * 6


def test_a_url_is_referred_to_gstreamer_without_its_password():
    result = run("door=rtsp://me:sesame@127.0.0.1/main?a=*", status=2)
    assert "gst:uridecodebin" in result.stderr
    assert "sesame" not in result.stderr


@pytest.mark.parametrize("recorded", [(), ("--record", "rec")])
def test_files_lose_no_frame_and_are_paired_by_their_times(recorded):
    result = run(
        counting("fast", 300, 60), counting("slow", 100, 30), *recorded, "-p", "stats s.csv", "--threads", 1
    )
    result.assert_counts(sets=300, sets_dropped=0, frames_dropped=0, sets_recorded=300 if recorded else 0)
    rows = np.genfromtxt("s.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert [(r["set"], r["max"]) for r in rows if r["camera"] == "fast"] == [(n, n) for n in range(300)]
    assert [(r["set"], r["max"]) for r in rows if r["camera"] == "slow"] == [(2 * n, n) for n in range(100)]


def test_a_reader_that_waits_holds_a_file_up():
    """The pipe takes a few frames, and the queues before it fill up meanwhile."""
    source = "gst:videotestsrc num-buffers=120 ! video/x-raw,format=GRAY8,width=256,height=128"
    process = start_run(source, "--record", "rec", "-o", "-")
    wait_until(lambda: len(list(Path("rec/cam0").glob("[!.]*"))) >= 16, process)
    result = finish(process)
    result.assert_counts(sets=120, sets_recorded=120)
    assert len(result.stdout) == 120 * 256 * 128


def test_a_held_file_serves_until_the_others_end():
    result = run(counting("fast", 12, 60), counting("slow", 2, 15), "--hold", "slow", "-o", "out")
    result.assert_counts(sets=12, incomplete_sets=0)
    assert [frame.max() for frame in frames_of("out/slow")] == [0] * 4 + [1] * 8


def test_a_live_source_keeps_its_timestamps_and_ends_the_run():
    result = run(f"gst:videotestsrc is-live=true num-buffers=12 ! {SMALL}", "--record", "rec")
    assert accounts(result.report)["cam0"]["frames"] == 12
    lines = Path("rec/recording.jsonl").read_text().splitlines()[1:]
    steps = np.diff([json.loads(line)["frames"][0]["time_ns"] for line in lines])
    assert set(steps) == {10_000_000}


def test_frames_that_a_live_pipeline_drops_are_counted():
    source = f"gst:videotestsrc is-live=true num-buffers=60 ! {SMALL} ! identity drop-probability=0.5"
    account = accounts(run(source).report)["cam0"]
    assert 5 < account["dropped_by_driver"] < account["frames"] <= 60


def test_an_error_ends_a_file_and_restarts_a_live_source():
    result = run(f"gst:videotestsrc ! {SMALL} ! identity name=flaky error-after=6", "-o", "out", status=1)
    result.assert_mentions("flaky", "camera cam0 failed")
    assert len(frames_of("out")) == 5
    result = run(
        f"gst:videotestsrc is-live=true ! {SMALL} ! identity name=flaky error-after=6", "--frames", 7
    )
    result.assert_mentions("flaky", "is back")
    assert accounts(result.report)["cam0"]["faults"] == 1


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (["gst:nosuchsrc"], ["nosuchsrc", "install"]),
        (["gst:"], ["needs a pipeline"]),
        (["gst:videotestsrc colour=red"], ["colour"]),
        (["gst:filesrc location=gone.mkv ! matroskademux"], ["filesrc", "gone.mkv"]),
        (["gst:videotestsrc num-buffers=0"], ["before its first frame"]),
        (["gst:videotestsrc is-live=true num-buffers=0"], ["before its first frame"]),
        ([f"gst:videotestsrc ! {SMALL}", "--size", "8x8"], ["share no format"]),
        (["gst:videotestsrc", "--control", "pattern=1"], ["--control"]),
        (["synthetic:1", "-o", "gst:nosuchsink"], ["nosuchsink"]),
        (["synthetic:1", "-o", "gst:pngenc"], ["no sink"]),
        (["synthetic:2", "-o", "gst:fakesink"], ["{cam}", "grid"]),
        (["synthetic:1", "--depth", 16, "-o", "gst:jpegenc ! fakesink"], ["--depth 8"]),
        (["synthetic:1", "--depth", "f32", "-o", "gst:fakesink"], ["--depth 16"]),
        (["synthetic:1", "-p", "save gst:fakesink"], ["-o"]),
    ],
)
def test_refusals_name_the_cause(arguments, mentions):
    refused(*arguments, mentions=mentions)


def test_passwords_stay_out_of_all_that_is_written():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        texts = [
            refused(f"gst:{source}", mentions=[mention]).stderr
            for source, mention in [
                (f"rtspsrc location=rtsp://admin:hunter2@{place}/a ! decodebin", "rtspsrc"),
                (f"uridecodebin uri=nosuch://admin:hunter2@{place}/live/hunter3?token=hunter4", "nosuch"),
                ('filesrc location="a password=hunter2"', "filesrc"),
            ]
        ]
    source = "gst:videotestsrc num-buffers=2 ! taginject tags=comment=rtsp://admin:hunter2@127.0.0.1/"
    texts.append(refused(f"a={source}", f"a={source}", mentions=["two cameras"]).stderr)
    sink = "gst:taginject tags=comment=rtsp://admin:hunter2@127.0.0.1/ ! fakesink"
    result = run(source, "--record", "rec", "-o", sink)
    texts += [
        result.stderr,
        json.dumps(result.report),
        *(Path(n).read_text("latin-1") for n in files_under(".")),
    ]
    assert [text for text in texts if "hunter" in text] == []


def test_a_sink_gets_every_sample_and_a_name_stays_text():
    names = ["plain", 'a "b" ! fakesink %s\\']
    frames = {name: noise((3, 2, 6), np.uint16) >> n for n, name in enumerate(names)}
    for name in names:
        for number, frame in enumerate(frames[name]):
            write_image(f"in/{name}/{number}.png", frame)
    run("in", "-o", "gst:filesink location=out/{cam}.raw").assert_counts(frames_written=6)
    run("in", "-o", 'gst:appsrc ! videoconvert ! pngenc ! multifilesink location="png/{cam}-%d.png"')
    for name in names:
        assert Path(f"out/{name}.raw").read_bytes() == frames[name].tobytes()
        assert np.array_equal([read_image(f"png/{name}-{n}.png") for n in range(3)], frames[name])
    refused("in", "-o", "gst:filesink location=out/{cam}.raw", mentions=["exists", "--overwrite"])
    refused("in", "-o", "gst:multifilesink location=png/{cam}-%d.png", mentions=["exists"])
    refused("in/plain", "--overwrite", "-o", "gst:filesink location=in/plain/1.png", mentions=["input"])


def test_resume_does_not_replace_a_file_of_other_origin():
    write_image("in.png", noise((2, 4), np.uint8))
    write_bytes("mine.raw", b"precious")
    result = run("in.png", "--resume", "-o", "gst:filesink location=mine.raw", status=None)
    result.assert_mentions("mine.raw", "--overwrite")
    assert (result.status > 0, Path("mine.raw").read_bytes()) == (True, b"precious")


def test_an_element_of_8_bits_gets_white_as_255():
    write_image("in.png", np.array([[0, 2048, 4095, 4095, 4095]] * 2, np.uint16))
    result = run("in.png", "--bits", 12, "-o", "gst:video/x-raw,format=GRAY8 ! filesink location=out.raw")
    result.assert_mentions("8-bit", "no more bits")
    assert list(Path("out.raw").read_bytes()) == [0, 128, 255, 255, 255, 0, 0, 0] * 2


def packet_times(path):
    entries = ["-show_entries", "packet=pts_time:format=duration", "-of", "json"]
    found = json.loads(subprocess.check_output(["ffprobe", "-v", "error", *entries, path]))
    return [float(packet["pts_time"]) for packet in found["packets"]], float(found["format"]["duration"])


def test_a_file_is_whole_also_after_ctrl_c():
    """An MP4 has its index only once the muxer has had the end of the stream."""
    sink = "gst:jpegenc ! qtmux ! filesink location={}"
    run("synthetic:1", "--size", "32x16", "--frames", 5, "-o", sink.format("plain.mov"))
    assert packet_times("plain.mov")[0] == pytest.approx(np.arange(5) / 30, abs=1e-3)

    process = start_run(
        f"gst:videotestsrc is-live=true ! {SMALL}",
        "--fps",
        100,
        "--record",
        "rec",
        "-o",
        sink.format("live.mov"),
    )
    wait_until(lambda: len(list(Path("rec/cam0").glob("[!.]*"))) >= 5, process)
    process.send_signal(signal.SIGINT)
    result = finish(process, None)
    times, duration = packet_times("live.mov")
    assert len(times) == result.report["frames_written"] >= 5
    assert duration >= times[-1] >= 0.01 * (len(times) - 1) - 1e-6


def test_pipelines_in_a_settings_file_are_no_paths():
    text = f"inputs: ['a=gst:videotestsrc num-buffers=2 ! {SMALL}']\noutput: gst:filesink location=a.raw\n"
    write_bytes("settings/rig.yaml", text.encode())
    run("--config", "settings/rig.yaml")
    assert Path("a.raw").stat().st_size == 2 * 16 * 16


def test_a_sinks_error_ends_the_run():
    result = run("synthetic:1", "--frames", 50, "-o", "gst:filesink name=disk location=/dev/full", status=1)
    result.assert_mentions("disk", "cam0")


def test_the_recipe_makes_a_batch_for_each_frame():
    (command,) = commands_under("A network's input")
    caps = "video/x-raw,format=NV12,width=64,height=32,framerate=5/1"
    assert command[1].startswith("cam=gst:")
    run(f"cam=gst:videotestsrc is-live=true pattern=white ! {caps}", *command[2:], "--frames", 2)
    for number in range(2):
        batch = np.load(f"batch/{number}.npy")
        assert (batch.shape, batch.dtype) == ((1, 3, 640, 640), np.float16)
        assert (batch[:, :, 160:480] == 1).all()
        assert (np.delete(batch, np.s_[160:480], 2) == np.float16(114 / 255)).all()
