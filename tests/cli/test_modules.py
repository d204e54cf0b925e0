"""Heavy libraries load only when a run uses them, and a missing module is named."""

import re
from pathlib import Path

import pytest

from command import BINARY, refused, run

HEAVY = re.compile(r"libav(format|codec)|libaravis|libgstreamer|libsqlite|libraw_r|/modules/")


def loaded(*arguments):
    return run(*arguments, env={"LD_DEBUG": "files"}).stderr


def test_only_a_run_that_needs_a_module_loads_it():
    if not list(BINARY.parent.glob("modules/video-*.so")):
        pytest.skip("the video module is not built")
    source = ["synthetic:1", "--size", "32x32", "--frames", 1]
    assert not HEAVY.search(loaded(*source, "-o", "a.png"))
    assert {found[0] for found in HEAVY.finditer(loaded(*source, "-o", "a.mkv"))} >= {
        "/modules/",
        "libavcodec",
    }


@pytest.mark.parametrize(
    ("arguments", "module"),
    [
        (["a.mp4"], "video"),
        (["synthetic:1", "-o", "b.mp4"], "video"),
        (["a.mcap"], "bags"),
        (["a.dng"], "raw"),
        (["genicam:127.0.0.1"], "genicam"),
        (["gst:videotestsrc"], "gstreamer"),
        (["synthetic:1", "-o", "gst:fakesink"], "gstreamer"),
    ],
)
def test_a_missing_module_is_named_with_its_package(arguments, module):
    for name in ("a.mp4", "a.mcap", "a.dng"):
        Path(name).write_bytes(bytes(64))
    refused(*arguments, env={"RIGPIPE_MODULES": "."}, mentions=[f"module '{module}'", f"rigpipe-{module}"])


def test_a_module_that_does_not_load_is_named():
    modules = list(BINARY.parent.glob("modules/bags-*.so"))
    if not modules:
        pytest.skip("the bags module is not built")
    Path(modules[0].name).write_bytes(bytes(64))
    Path("a.mcap").write_bytes(bytes(64))
    refused("a.mcap", env={"RIGPIPE_MODULES": "."}, mentions=["does not load", modules[0].name])
