"""GenICam cameras, as Aravis's fakes play them in a network namespace that has only loopback."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from accounts import accounts
from command import assert_mentions, finish, refused, rigpipe, run, start_run
from fake_genicam import BITS, PERIOD, Network, picture, register_of
from images import read_folder, read_image
from recipes import commands_under
from resumable import wait_until
from tracing import traced

ONE, TWO = "genicam:127.0.0.1", "genicam:127.0.0.2"


@pytest.fixture
def network():
    if not shutil.which("unshare") or subprocess.run([*Network.UNSHARE, "true"], check=False).returncode:
        pytest.skip("no network namespace can be made here, and Aravis must not reach a real network")
    with Network() as own:
        yield own


def tick_of(frame, bits):
    """Checks every sample, and says when the frame was made."""
    tick = int(frame[0, 0])
    assert np.array_equal(frame, picture(tick, *frame.shape, bits))
    return tick


def recorded_sets():
    return [json.loads(line)["frames"] for line in Path("rec/recording.jsonl").read_text().split("\n")[1:-1]]


def test_the_recipe_records_two_cameras_by_their_serial_numbers(network):
    network.plug_in(1)
    network.plug_in(2, clock=-1e9)
    (record,) = commands_under("Industrial cameras")
    result = run(*record[1:], "--frames", 12, wrapper=network.wrapper)
    result.assert_mentions("broadcast")
    result.assert_counts(sets_recorded=12, cameras=["left", "right"])
    pairs = [pair for pair in recorded_sets() if all(pair)]
    ticks = [
        [
            tick_of(read_image(f"rec/{name}/{frame['file']}"), 12)
            for name, frame in zip(("left", "right"), pair, strict=True)
        ]
        for pair in pairs
    ]
    # On a loaded machine a fake may be a whole frame late.
    assert sum(left == right for left, right in ticks) >= 6, ticks
    run("rec", "-p", "demosaic", "-o", "out")
    assert {image.shape for image in read_folder("out").values()} == {(48, 64, 3)}


def test_each_packing_gives_the_cameras_counts(network):
    network.plug_in(1)
    # At a width of 6, rows of Mono10p begin within a byte.
    for name, given in {
        "Mono8": "GREY",
        "Mono10p": "Mono10p",
        "Mono12Packed": "mono12packed",
        "BayerRG12": "RG12",
    }.items():
        result = run(
            ONE, "--pixel-format", given, "--size", "6x4", "--frames", 2, "-o", name, wrapper=network.wrapper
        )
        bits = BITS.get(name, 12)
        result.assert_mentions(name, f"white {(1 << bits) - 1}")
        frames = list(read_folder(name).values())
        assert [frame.shape for frame in frames] == [(4, 6)] * 2
        assert tick_of(frames[0], bits) != tick_of(frames[1], bits)
    run(ONE, "--pixel-format", "YUYV", "--frames", 1, "-o", "yuv.png", wrapper=network.wrapper)
    tick_of(read_image("yuv.png")[..., 1], 8)
    run(ONE, "--frames", 1, wrapper=network.wrapper).assert_mentions("BayerRG12p", "Bayer rggb")


@pytest.mark.gpu
@pytest.mark.emulated
@pytest.mark.parametrize(
    ("name", "width", "passes"), [("Mono12Packed", 6, 2), ("Mono10p", 8, 2), ("Mono10p", 6, 1)]
)
def test_the_gpu_unpacks_rows_that_begin_with_a_group(network, name, width, passes):
    network.plug_in(1)
    job = ("--pixel-format", name, "--size", f"{width}x4", "--frames", 1, "-p", "gain 1", "-o", "out.tif")
    run(ONE, *job, backend="cuda", wrapper=network.wrapper).assert_counts(passes=passes)
    tick_of(read_image("out.tif"), BITS.get(name, 12))


def test_controls_reach_the_camera_in_their_order(network):
    fake = network.plug_in(1)
    settings = (
        "GainSelector=blue",
        "Gain=7",
        "GainSelector=Red",
        "cam0=Gain=3",
        "CounterReset=1",
        "OffsetX=0x10",
    )
    controls = [word for setting in settings for word in ("--control", setting)]
    run(ONE, *controls, "--fps", 50, "--frames", 1, wrapper=network.wrapper)
    assert [register_of(fake, address) for address in (0x40C, 0x410, 0x414, 0x130, PERIOD)] == [
        3,
        7,
        7,
        16,
        20000,
    ]
    for option, value, mentions in [
        ("--control", "Gian=1", ["did you mean 'Gain'"]),
        ("--control", "Gain=49", ["0..48"]),
        ("--control", "OffsetY=high", ["0..2048", "high"]),
        ("--control", "TriggerMode=Maybe", ["Off|On"]),
        ("--control", "DeviceModelName=x", ["cannot be set"]),
        ("--size", "33x8", ["--size", "steps of 2"]),
        ("--fps", 500, ["200", "500"]),
        ("--pixel-format", "Mono16", ["Mono16", "Mono12Packed"]),
    ]:
        refused(ONE, option, value, mentions=["cam0", *mentions], wrapper=network.wrapper)


def test_triggers(network):
    fake = network.plug_in(1)
    # The fake makes a frame only when it is told to, and --fps leaves its trigger on.
    software = ("--control", "TriggerMode=On", "--control", "TriggerSource=Software")
    result = run(ONE, *software, "--fps", 10, "--frames", 3, wrapper=network.wrapper)
    result.assert_mentions("triggered by rigpipe")
    result.assert_counts(sets=3)
    assert (register_of(fake, 0x300), register_of(fake, PERIOD)) == (1, 40000)

    process = start_run(ONE, "--control", "TriggerSource=Line0", "--fps", 10, wrapper=network.wrapper)
    wait_until(lambda: register_of(fake, 0x124), process)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    result.assert_mentions("triggered by Line0")
    result.assert_counts(sets=0)
    assert (register_of(fake, 0x300), register_of(fake, 0x124)) == (1, 0)


def test_cameras_on_ptp_time_are_paired_by_it(network):
    """The second one's frames come most of an interval late, so by their arrival they would pair wrongly."""
    network.plug_in(1, clock=37)
    network.plug_in(2, clock=37, delay=0.028)
    run(
        f"a={ONE}",
        f"b={TWO}",
        "--control",
        "PtpEnable=true",
        "--frames",
        10,
        "--record",
        "rec",
        wrapper=network.wrapper,
    )
    pairs = [pair for pair in recorded_sets() if all(pair)]
    assert pairs
    for a, b in pairs:
        assert a["time_ns"] == b["time_ns"]
        assert tick_of(read_image(f"rec/a/{a['file']}"), 12) == tick_of(read_image(f"rec/b/{b['file']}"), 12)


def test_ids_wrap_and_losses_are_counted(network):
    network.plug_in(1, first_id=65530, skipped_ids=[65533, 3, 4])
    account = accounts(run(ONE, "--frames", 15, "--fps", 50, wrapper=network.wrapper).report)["cam0"]
    assert (account["dropped_by_driver"], account["packets_lost"]) == (3, 0)

    # A frame is 11 packets.
    network.plug_in(2, lose=0.08)
    result = run(TWO, "--size", "128x64", "--frames", 15, "--fps", 100, "-o", "out", wrapper=network.wrapper)
    account = accounts(result.report)["cam0"]
    assert 0 < account["corrupt"] <= account["packets_lost"] < 3 * account["corrupt"]
    result.assert_mentions("lacks", "packet")
    assert len({tick_of(frame, 12) for frame in read_folder("out").values()}) == 15


def test_large_frames_arrive_whole(network):
    """Such a frame is more than a socket holds by default, and the fake sends it in one burst."""
    if int(Path("/proc/sys/net/core/rmem_max").read_text()) < 4 << 20:
        pytest.skip("net.core.rmem_max is below 4 MiB")
    network.plug_in(1)
    result = run(
        ONE, "--size", "640x512", "--pixel-format", "Mono12", "--frames", 10, wrapper=network.wrapper
    )
    assert accounts(result.report)["cam0"]["corrupt"] <= 2


def test_an_unplugged_camera_returns_with_its_settings_beside_another_kind(network):
    fake = network.plug_in(1)
    test_source = "b=gst:videotestsrc is-live=true ! video/x-raw,width=16,height=8,framerate=25/1"
    settings = ("--size", "a=32x8", "--pixel-format", "a=Mono10p", "--control", "a=Gain=5")
    process = start_run(f"a={ONE}", test_source, *settings, "--record", "rec", wrapper=network.wrapper)

    def frames_of_a():
        return sorted(Path("rec/a").glob("[!.]*"))

    def whole_sets():
        return "".join(str(int(all(frames))) for frames in recorded_sets())

    wait_until(lambda: len(frames_of_a()) >= 3, process)
    fake.kill()
    fake.wait()
    fake = network.plug_in(1, clock=-1e9)
    wait_until(lambda: register_of(fake, 0x124), process)
    before = len(frames_of_a())
    wait_until(lambda: len(frames_of_a()) >= before + 5, process)
    wait_until(lambda: re.search("0.*1{5}", whole_sets()), process)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    result.assert_mentions("camera a is back")
    assert accounts(result.report)["a"]["faults"] >= 1
    assert register_of(fake, 0x40C) == 5
    assert read_image(frames_of_a()[-1]).shape == (8, 32)
    tick_of(read_image(frames_of_a()[-1]), 10)


def test_only_the_listing_and_a_lookup_broadcast(network):
    network.plug_in(1)

    def destinations(*arguments, status=0):
        trace = traced("-e", "trace=sendto,sendmsg,sendmmsg,connect", log="trace")
        result = rigpipe(
            *arguments, wrapper=(*network.wrapper, *trace["wrapper"]), env=trace["env"], status=status
        )
        return result, set(re.findall(r'inet_addr\("([\d.]+)"', Path("trace").read_text()))

    assert destinations("devices")[1] == set()
    assert destinations("run", ONE, "--frames", 1, "--backend", "cpu")[1] == {"127.0.0.1"}
    result, addresses = destinations("run", TWO, status=2)
    result.assert_mentions("127.0.0.2", "devices --network")
    assert addresses == {"127.0.0.2"}
    result, addresses = destinations("devices", "--network")
    assert any(address.endswith(".255") for address in addresses)
    assert_mentions(
        result.stdout.decode(), "genicam:Aravis-Fake-GV1", "127.0.0.1", "BayerRG12p", "Gain=0 (0..48)"
    )
    refused("genicam:GV9", mentions=["GV9", "Aravis-Fake-GV1"], wrapper=network.wrapper)
