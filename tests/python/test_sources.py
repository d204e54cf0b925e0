"""rigpipe.open."""

import json
import logging
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arrays import write_rig
from command import run
from dng_files import colour_tags, needs_raw_module, shorts, site_maps, write_dng
from products import SHOTS, import_package, python

rigpipe = import_package()
pytestmark = pytest.mark.filterwarnings("error::rigpipe.RigpipeWarning")


def level(frame):
    return int(frame.numpy().max())


def test_frames_equal_the_commands(backend, caplog):
    text = "demosaic bilinear | gamma srgb"
    run(SHOTS, "-p", text, "--bayer", "rggb", "--bits", 12, "-o", "out/{cam}-{frame}.npy")
    with caplog.at_level(logging.INFO, "rigpipe"):
        source = rigpipe.open(SHOTS, text, bayer="rggb", bits=12, backend=backend, no_fuse=True, shift=None)
    assert "4 cameras" in caplog.text
    for frames in source:
        assert list(frames) == ["boat", "sky", "tower", "wide"]
        for name, frame in frames.items():
            assert_array_equal(frame.numpy(), np.load(f"out/{name}-{frame.key}.npy"), strict=True)
    assert (source.counts.sets, source.counts.frames_read) == (2, 8)
    assert list(source) == []


def test_the_previews_address_shows_without_setting_up_logging(caplog):
    with rigpipe.open("synthetic:1", size="64x48", frames=1, preview=0, backend="cpu") as source:
        next(source)
    assert "preview at http://127.0.0.1:" in caplog.text


def test_holding_every_set_stalls_nothing(backend):
    held = [frames["right"] for frames in rigpipe.open(write_rig(60), "gain 2", backend=backend)]
    assert list(map(level, held)) == [2 * (101 + number) for number in range(60)]


def test_named_inputs_config_and_output():
    write_rig(3)
    Path("job.yaml").write_text("pipeline: gain 2\nframes: 1\n")
    inputs = {"b": Path("rig/right"), "a": "rig/left"}
    source = rigpipe.open(inputs, frames=2, config="job.yaml", backend="cpu", output=Path("out"))
    assert [(frames.cameras, level(frames[1])) for frames in source] == [(("b", "a"), 2), (("b", "a"), 4)]
    assert np.load("out/b/1.npy").max() == 204


def test_a_failed_frame_warns_and_raises_at_the_end(backend):
    write_rig(3)
    Path("rig/left/1.npy").write_bytes(b"")
    source = rigpipe.open("rig", backend=backend)
    seen = []
    with (
        pytest.warns(rigpipe.RigpipeWarning) as caught,
        pytest.raises(rigpipe.IncompleteError, match="1 frame"),
    ):
        seen.extend(list(frames) for frames in source)
    assert any("left/1.npy" in str(warning.message) for warning in caught)
    assert seen == [["left", "right"], ["right"], ["left", "right"]]
    assert source.counts.frames_failed == 1


def test_a_missing_input_is_refused_at_once():
    with pytest.raises(rigpipe.Error, match="nowhere"):
        rigpipe.open("nowhere", backend="cpu")


def test_clipping_warns(backend):
    with pytest.warns(rigpipe.RigpipeWarning, match="clipped"):
        list(rigpipe.open(write_rig(1), "gain 1000", backend=backend))


def test_change_and_leaving_early(backend):
    gains = []
    with rigpipe.open(write_rig(100), "gain 1", backend=backend, threads=2, report="report.json") as source:
        for number, frames in zip(range(1, 41), source, strict=False):
            gains.append(level(frames["left"]) / number)
            if number == 3:
                source.change("gain", 7)
    assert gains == sorted(gains)
    assert (gains[2], gains[-1], set(gains)) == (1, 7, {1, 7})
    assert 40 <= json.loads(Path("report.json").read_text())["sets"] < 100


def test_other_threads_run_and_may_close_while_it_waits():
    source = rigpipe.open(write_rig(3), backend="cpu", fps=0.01)
    first = next(source)
    rest = []
    reader = threading.Thread(target=rest.extend, args=(source,))
    reader.start()
    time.sleep(0.05)
    assert (level(first["left"]), source.counts.frames_failed, reader.is_alive()) == (1, 0, True)
    source.close()
    reader.join()
    assert rest == []


def test_ctrl_c_ends_a_wait():
    script = f"""
import os, signal, threading, rigpipe
signal.signal(signal.SIGINT, signal.default_int_handler)
with rigpipe.open("{write_rig(3)}", backend="cpu", fps=0.001) as source:
    next(source)
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        next(source)
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert python("-c", script) == "interrupted\n"


def test_pythons_values_mean_what_they_look_like():
    Path("job.yaml").write_text("strict: true")
    stages = ["black 1 # the first", "gain 2"]
    options = {"config": "job.yaml", "strict": False, "output": False, "report": False, "backend": "cpu"}
    ours = list(rigpipe.open(SHOTS.glob("s*"), stages, frames=np.int64(1), **options))
    plain = next(rigpipe.open(SHOTS / "sky", backend="cpu"))
    assert_array_equal([frames[0] for frames in ours], [2 * (plain[0].numpy() - 1)])
    assert [path.name for path in Path().iterdir()] == ["job.yaml"]
    with pytest.raises(rigpipe.InvalidError, match="flat_darks"):
        rigpipe.open(SHOTS, flat_darks="darks")
    with pytest.raises(TypeError, match="Pipeline"):
        rigpipe.open(plain[0].numpy())


@needs_raw_module
@pytest.mark.parametrize("before", ["", "crop 3,2,40,30"])
def test_raw_frames_keep_their_tags_on_the_way_to_a_pipeline(before):
    rng = np.random.default_rng(1)
    for key in range(12):
        shading = site_maps(rng.uniform(1, 2, (3, 5, 4)), (40, 64))
        main = [*colour_tags((1.9, 1, 1.4)), shorts(274, (1, 3, 6)[key % 3])]
        write_dng(
            f"in/{key}.dng",
            rng.integers(64, 900, (40, 64), np.uint16),
            black=50 + key,
            raw=[shading],
            main=main,
        )
    expected = list(rigpipe.open("in", f"{before}\ndevelop", backend="cpu"))
    develop = rigpipe.Pipeline("develop", backend="cpu")
    for frames, whole in zip(list(rigpipe.open("in", before, backend="cpu")), expected, strict=True):
        assert_array_equal(develop(frames)["cam0"].numpy(), whole["cam0"].numpy())
