"""Names, formats, depths, rounding, and what is never overwritten."""

import json
from pathlib import Path

import numpy as np
import pytest

from command import refused, rigpipe, run
from images import files_under, ramp, read_folder, read_image, write_bytes, write_image
from rigs import Camera, Rig, assert_identical, write_shots


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("out", ["a/shot007.png", "b/shot007.png"]),
        ("out/", ["a/shot007.png", "b/shot007.png"]),
        ("out/{cam}_{frame}.tif", ["a_007.tif", "b_007.tif"]),
        ("out/deep/er/{name}-{cam} %d.PNG", ["deep/er/shot007-a %d.PNG", "deep/er/shot007-b %d.PNG"]),
    ],
)
def test_names(output, expected):
    frames = write_shots(("a", "b"), ["shot007"])
    run("in", "-o", output).assert_counts(frames_written=2)
    assert files_under("out") == expected
    np.testing.assert_array_equal(read_image(f"out/{expected[1]}"), frames["b/shot007"])


def test_frames_without_a_file_are_named_by_key():
    run("synthetic:1", "--size", "8x8", "--frames", 2, "-o", "out")
    assert [int(Path(name).stem) for name in files_under("out/cam0")] == [0, 1]


@pytest.mark.parametrize(
    ("name", "stored", "options", "expected", "dtype"),
    [
        ("1.png", np.uint16, [], "1.png", np.uint16),
        ("1.png", np.uint8, [], "1.png", np.uint8),
        ("1.png", np.uint8, ["--depth", 16], "1.png", np.uint16),
        ("1.png", np.uint16, ["--depth", "f32"], "1.tif", np.float32),
        ("1.png", np.uint16, ["--format", "jpg"], "1.jpg", np.uint8),
        ("1.tif", np.uint16, [], "1.tif", np.uint16),
        ("1.tif", np.float32, [], "1.tif", np.float32),
        ("1.npy", np.float32, [], "1.npy", np.float32),
        ("1.pgm", np.uint16, [], "1.pgm", np.uint16),
        ("1.pgm", np.uint16, ["--bayer", "rggb", "-p", "demosaic"], "1.ppm", np.uint16),
        ("1.jpg", np.uint8, [], "1.png", np.uint8),
        ("1.raw", np.uint16, ["--size", "6x4", "--pixel-format", "u16le"], "1.png", np.uint16),
    ],
)
def test_default_format_and_depth(name, stored, options, expected, dtype):
    if name.endswith(".raw"):
        write_bytes(name, ramp().tobytes())
    else:
        write_image(name, ramp().astype(stored))
    run(name, *options, "-o", "out")
    assert files_under("out") == [f"cam0/{expected}"]
    assert read_image(f"out/cam0/{expected}").dtype == dtype


def test_each_camera_has_its_own_default_depth(backend):
    frames = {"a/1": ramp().astype(np.uint8), "b/1": ramp(start=999), "c/1": ramp().astype(np.float32) / 3}
    for name, samples in frames.items():
        write_image(f"in/{name}.tif", samples)
    run("in", "-p", "gain 1", "-o", "out", backend=backend)
    assert_identical(read_folder("out"), frames)


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        (["-o", "out", "--format", "jpg", "--depth", 16], ["16"]),
        (["-o", "out", "--format", "png", "--depth", "f32"], ["png", "tif"]),
        (["-o", "out", "--format", "gif"], ["gif"]),
        (["-o", "out", "--depth", 12], [12]),
        (["-o", "out", "--compression", "zstd"], ["png", "zstd", "--format tif"]),
        (["-o", "out", "--format", "tif", "--compression", "zstd", "-p", "save s"], ["png", "zstd"]),
        (["-o", "out", "--format", "jpg", "--compression", "none"], ["--compression", "--quality"]),
        (["-o", "out", "--format", "npy", "--compression", "fast"], ["--compression", "npy"]),
        (["-p", "save s/{cam}{frame}.npy", "--compression", "fast"], ["--compression", "npy"]),
        (["-o", "-", "--compression", "best"], ["--compression", "raw"]),
        (
            ["-o", "out", "--format", "pnm", "--compression", "best", "-p", "integrate mean"],
            ["--compression"],
        ),
        (["-o", "out/{cam}/{frame}.png", "--format", "tif"], ["png", "tif"]),
        (["-o", "out/{camera}/{frame}.png"], ["camera"]),
    ],
)
def test_impossible_outputs_are_refused(options, mentions):
    write_shots()
    refused("in", *options, mentions=mentions)


@pytest.mark.parametrize(
    "options",
    [
        ["--format", "npy", "--compression", "none"],
        ["--format", "npy", "--compression", "fast", "-p", "save s/{cam}{frame}.tif"],
        ["--format", "tif", "--compression", "fast", "-p", "save s/{cam}{frame}.npy | integrate mean"],
        ["--format", "npy", "--compression", "fast", "-p", "save s/{cam}{frame}.tif | integrate mean"],
    ],
)
def test_compression_needs_only_one_output_that_it_fits(options):
    write_shots()
    run("in", "-o", "out", *options)
    assert files_under("out")


@pytest.mark.parametrize(("depth", "dtype"), [("16", "<u2"), ("f32", "<f4")])
def test_the_stream_is_headerless_and_in_order(depth, dtype):
    frames = write_shots(("a", "b", "c"), range(1, 31), width=5, height=3)
    expected = [frames[f"{camera}/{key}"] for key in range(1, 31) for camera in "abc"]
    assert (
        run("in", "-o", "-", "--depth", depth, "--threads", 6).stdout == np.array(expected, dtype).tobytes()
    )


def test_without_an_output_the_run_is_done_but_nothing_is_written():
    write_shots()
    before = files_under(".")
    result = run("in", "-p", "gain 2")
    result.assert_counts(sets=3, frames_read=6, frames_written=0, launches=3)
    assert (files_under("."), result.stdout) == (before, b"")


@pytest.mark.parametrize(("depth", "top"), [("8", 255), ("16", 65535)])
def test_ties_go_to_even_and_clipping_is_counted(depth, top, backend):
    kept = {-0.5: 0, 0.5: 0, 1.5: 2, 2.5: 2, 2.51: 3, top - 0.5: top - 1, top + 0.25: top, np.nan: 0}
    clipped = {-0.51: 0, -1e30: 0, -np.inf: 0, top + 0.5: top, 3e9: top, np.inf: top}
    cases = kept | clipped
    rig = Rig([Camera("a", {1: np.float32([list(cases)])}, white=255)])
    assert rig.process("", depth=depth, backend=backend)["a/1"].tolist() == [list(cases.values())]
    rig.result.assert_counts(samples_clipped=len(clipped))
    rig.result.assert_mentions("clip")


@pytest.mark.parametrize("pipeline", ["black 1000 | gain 2", "black 1000 | gain 2 | demosaic"])
def test_samples_clipped_is_exact_over_ragged_tiles(pipeline, backend):
    """These stages are exact in float32, so the reference's count is the count."""
    rng = np.random.default_rng(1)
    cameras = [
        Camera(f"c{w}", {key: rng.integers(0, 65536, (h, w), np.uint16) for key in range(7)}, bayer="rggb")
        for w, h in ((301, 139), (5, 3), (129, 65))
    ]
    rig = Rig(cameras)
    rounded = [np.rint(frame.values) for frame in rig.expected(pipeline).values()]
    result = rig.check(pipeline, backend=backend, depth="16")
    result.assert_counts(
        samples_clipped=sum(int(((values < 0) | (values > 65535)).sum()) for values in rounded)
    )


@pytest.mark.parametrize("white", [1000, 1023, 4000, 4095, 15520, 16383, 65535])
def test_8_bits_map_white_to_255_and_16_keep_the_counts(white):
    codes = ramp(256, 256)
    rig = Rig([Camera("a", {1: codes}, white=white)])
    assert_identical(rig.process("", depth="16"), {"a/1": codes})
    rig.result.assert_counts(samples_clipped=0)
    scaled = np.rint(codes * 255.0 / white)
    assert_identical(rig.process("", depth="8"), {"a/1": np.minimum(scaled, 255).astype(np.uint8)})
    rig.result.assert_counts(samples_clipped=(scaled > 255).sum())


@pytest.mark.parametrize("options", [["-o", "out"], ["-p", "save out/{cam}/{name}.png"]])
def test_an_existing_output_is_refused_up_front(options):
    frames = write_shots()
    write_bytes("out/right/3.png", b"precious")
    refused("in", *options, mentions=["out/right/3.png", "--overwrite"])
    run("in", *options, "--overwrite")
    assert_identical(read_folder("out"), frames)


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "in"],
        ["-o", "in/../in/{cam}/{name}.png"],
        ["-o", "alias"],
        ["-p", "save in/{cam}/{name}.png"],
        ["--report", "in/left/1.png"],
    ],
)
def test_an_input_is_never_replaced(options):
    write_shots()
    Path("alias").symlink_to("in")
    refused("left=in/left", "right=in/right", *options, "--overwrite", mentions=["left"])


def test_a_map_is_never_replaced():
    write_shots(["left"], [1])
    write_image("dark.png", ramp())
    refused("in", "-p", "dark dark.png", "-o", "dark.png", "--overwrite", mentions=["dark.png"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("shift.npy", ["-p", "warp shift.npy", "-o", "shift.npy"]),
        ("shift.npy", ["-p", "warp shift.npy | integrate mean", "-o", "shift.npy"]),
        ("shift.txt", ["-p", "warp shift.txt", "--report", "shift.txt"]),
        ("shift.txt", ["-p", "integrate mean | warp shift.txt", "--report", "link.json"]),
        ("shift.txt", ["-p", "warp shift.txt | stats shift.txt"]),
        ("job.json", ["--config", "job.json", "--report", "job.json"]),
    ],
)
def test_no_other_file_that_the_run_reads_is_replaced(name, options):
    write_shots(["left"], [1])
    np.save("shift.npy", np.eye(3))
    np.savetxt("shift.txt", np.eye(3))
    Path("link.json").hardlink_to("shift.txt")
    Path("job.json").write_text('{"bits": 12}')
    refused("in", *options, "--overwrite", mentions=[name, "is an input"])


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "out/all.png"],
        ["-o", "out/{cam}.png"],
        ["-o", "out/{frame}.png"],
        ["-o", "out", "-p", "save out/{cam}/{name}.png | gain 2"],
        ["-o", "out/{cam}_1.png", "-p", "save out/{cam}_{frame}.png | integrate mean"],
    ],
)
def test_two_frames_with_one_name_are_refused(options):
    write_shots()
    refused("in", *options, "--overwrite", mentions=["out/", ".png"])


def test_names_that_collide_only_once_filled_in_are_refused():
    write_shots(("a", "a1"), (1, 11))
    refused("in", "-o", "out/{cam}{frame}.png", "--overwrite", mentions=["out/a11.png"])


@pytest.mark.parametrize("pipeline", [(), ("-p", "stats s.csv")], ids=["no stage", "stats"])
def test_unchanged_counts_are_written_from_where_they_were_read(backend, pipeline):
    frames = [ramp(start=100 * key) for key in range(12)]
    frames[5], frames[6] = ramp(40, 30), ramp().astype(np.float32) / 4
    for key, samples in enumerate(frames):
        write_image(f"in/{key}.tif", samples)
    run("in", *pipeline, "-o", "out", backend=backend).assert_counts(passes=len(pipeline))
    for key, samples in enumerate(frames):
        np.testing.assert_array_equal(read_image(f"out/cam0/{key}.tif"), samples, strict=True)


@pytest.mark.parametrize("target", ["/proc/self/fd/1", "/proc/self/fd/99", "links/stdout"])
@pytest.mark.parametrize("options", [("--report", "link"), ("-p", "stats link", "--overwrite")])
def test_a_link_like_dev_stdout_is_never_replaced(target, options):
    """With the stream sent to a file, the link leads to a plain file."""
    Path("links").mkdir()
    Path("links/fd").symlink_to("/proc/self/fd")
    Path("links/stdout").symlink_to("fd/1")
    Path("link").symlink_to(target)
    with open("captured", "wb") as stream:
        result = rigpipe("run", "synthetic:1", "--frames", 1, *options, stdout=stream, status=2)
    result.assert_mentions("link", "standard output")
    assert Path("link").is_symlink()


def test_the_report_can_have_standard_output_to_itself():
    write_shots()
    report = json.loads(rigpipe("run", "in", "-o", "out", "--report", "-").stdout)
    assert report["frames_written"] == 6
    assert not Path("-").exists()
    for stream in (("-o", "-"), ("-p", "stats -")):
        refused("in", *stream, "--report", "-", mentions=["--report", "standard output"])


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "out", "--report", "out"),
        ("-o", "out/deeper/{cam}{frame}.png", "--report", "out"),
        ("-o", "out", "-p", "stats out/left | integrate mean"),
    ],
)
def test_a_file_where_the_images_need_a_folder_is_refused(options):
    write_shots()
    refused("in", *options, mentions=["out", "folder"])
