"""TIFF stacks as microscopes write them: unlisted pages, axes, and bands that are called alpha."""

import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile

from command import DATA, probe, refused, run
from images import files_under, noise, read_image, write_bytes

GREY = {"photometric": "minisblack"}


def cameras_of(*inputs, status=0):
    """{camera: {key: samples}}"""
    run(*inputs, "-o", "out/{cam}/{frame}.npy", status=status)
    found = {}
    for name in map(Path, files_under("out")):
        if name.suffix == ".npy":
            found.setdefault(name.parent.name, {})[int(name.stem)] = read_image("out" / name).tolist()
    return found


def keyed(frames):
    return dict(enumerate(frames.reshape(-1, *frames.shape[-2:]).tolist()))


def cut(name, lost):
    write_bytes(name, Path(name).read_bytes()[:-lost])


def end_list_after(name, page):
    with tifffile.TiffFile(name) as file:
        link = file.pages[page].offset + 2 + 12 * len(file.pages[page].tags)
    content = bytearray(Path(name).read_bytes())
    content[link : link + 4] = bytes(4)
    write_bytes(name, content)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((5, 20, 30), GREY),
        ((5, 20, 30), {"photometric": "miniswhite", "rowsperstrip": 3, "bigtiff": True}),
        ((5, 20, 30, 3), {"photometric": "rgb", "byteorder": ">"}),
        ((5, 3, 20, 30), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_a_truncated_series_is_read_whole(shape, options):
    frames = noise(shape, "u2")
    tifffile.imwrite("listed.tif", frames, **options)
    tifffile.imwrite("a.tif", frames, truncate=True, **options)
    expected = run("listed.tif", "-o", "-").stdout
    assert len(expected) == frames.nbytes
    assert run("a.tif", "-o", "-").stdout == expected
    for _ in range(4):
        cut("a.tif", frames[0].nbytes)
        run("a.tif", status=1).assert_mentions("a.tif", "truncated")


def test_series_may_follow_one_another():
    frames = noise((6, 20, 30), "u2")
    with tifffile.TiffWriter("a.tif") as file:
        for series in frames[:2], frames[2], frames[3:]:
            file.write(series, truncate=series.ndim == 3, **GREY)
    assert run("a.tif", "-o", "-").stdout == frames.tobytes()


def test_a_metamorph_stack():
    frames = noise((5, 20, 30), "u2")
    tags = [
        (256, 4, 1, 30),
        (257, 4, 1, 20),
        (258, 3, 1, 16),
        (262, 3, 1, 1),
        (273, 4, 1, 8),
        (279, 4, 1, 1200),
    ]
    directory = b"".join(struct.pack("<HHII", *tag) for tag in [*tags, (33629, 5, 5, 8 + frames.nbytes + 90)])
    start = b"II*\0" + struct.pack("<I", 8 + frames.nbytes)
    write_bytes("a.stk", start + frames.tobytes() + b"\7\0" + directory + bytes(4) + b"\1\0\0\0" * 30)
    assert run("a.stk", "-o", "-").stdout == frames.tobytes()


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
@pytest.mark.parametrize("last", [0, 2])
def test_a_list_that_ends_early_is_a_loss(kind, last):
    frames = noise((5, 20, 30), "u2")
    tifffile.imwrite("a.tif", frames, compression="zlib", metadata={"axes": "TYX"}, **GREY, **kind)
    end_list_after("a.tif", last)
    result = run("a.tif", "-o", "-", status=1)
    assert result.stdout.startswith(frames[: last + 1].tobytes())
    result.assert_mentions("a.tif", f"page {last + 1}", "truncated")


def test_joined_tiffs_are_refused():
    tifffile.imwrite("a.tif", noise((20, 30), "u2"))
    write_bytes("b.tif", Path("a.tif").read_bytes() * 2)
    refused("b.tif", mentions=["b.tif", "several TIFF files"])


def test_a_page_that_kept_its_stacks_description_is_one_frame():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise((20, 30), "u2"), description='{"shape": [5, 20, 30]}', metadata=None)
        file.write(noise((10, 15), "u2"), subfiletype=1, metadata=None)
    run("a.tif").assert_counts(sets=1)


def test_a_volume_in_one_page_is_refused():
    tifffile.imwrite("a.tif", noise((5, 16, 16), "u2"), volumetric=True, tile=(16, 16), **GREY)
    refused("a.tif", mentions=["a.tif", "5 planes"])


@pytest.mark.parametrize(
    ("axes", "kind"),
    [("TZCYX", {"imagej": True}), ("TZCYX", {"imagej": True, "truncate": True}), ("CTZYX", {})]
    + [(f"{order}YX", {"ome": True}) for order in ("TZC", "TCZ", "CTZ", "CZT", "ZTC", "ZCT")],
)
def test_each_channel_is_a_camera(axes, kind):
    stack = noise([{"T": 4, "Z": 3, "C": 2, "Y": 5, "X": 6}[axis] for axis in axes], "u2")
    tifffile.imwrite("a.tif", stack, metadata={"axes": axes}, **GREY, **kind)
    assert cameras_of("a.tif") == {f"c{i}": keyed(stack.take(i, axes.index("C"))) for i in (0, 1)}


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.parametrize("stage", ["average 2", "background 0.5", "( integrate mean | save m.tif )"])
def test_a_stage_over_time_refuses_planes_and_times(kind, stage):
    for name, axes, shape in ("a", "TZYX", (2, 3, 5, 6)), ("b", "ZYX", (3, 5, 6)):
        tifffile.imwrite(f"{name}.tif", noise(shape, "u2"), metadata={"axes": axes}, **GREY, **{kind: True})
    refused("a.tif", "-p", stage, mentions=["planes", "times"])
    run("a.tif", "-p", "gain 2").assert_counts(sets=6)
    run("b.tif", "-p", stage)


def test_positions_have_their_names_and_pyramids_are_no_frames():
    stack = noise((2, 3, 2, 8, 8), "u2")
    with tifffile.TiffWriter("a.ome.tif") as file:
        for name, well in zip(["A1", "../B1"], stack, strict=True):
            names = {"axes": "TCYX", "Name": name, "Channel": {"Name": ["DAPI", "GFP"]}}
            file.write(well, subifds=1, metadata=names, **GREY)
            file.write(well[..., ::2, ::2], subfiletype=1, **GREY)
        file.write(stack[0, 0, 0, :2, :2], subfiletype=1, metadata={"Name": "thumbnail"})
    names = ["A1_DAPI", "A1_GFP", "_._B1_DAPI", "_._B1_GFP"]
    assert cameras_of("a.ome.tif") == {name: keyed(stack[i // 2, :, i % 2]) for i, name in enumerate(names)}


def test_an_rgb_channel_is_one_camera():
    tifffile.imwrite("a.ome.tif", noise((4, 5, 6, 3), "u1"), metadata={"axes": "TYXS"})
    assert [(camera["name"], camera["frames"]) for camera in probe("a.ome.tif")["cameras"]] == [("cam0", 4)]


def write_ome(name, pages, blocks, sizes='SizeC="2" SizeT="2"'):
    pixels = f'<Pixels DimensionOrder="XYCZT" SizeZ="1" {sizes}>{blocks}</Pixels>'
    text = f'<?xml version="1.0"?><OME UUID="urn:{Path(name).name}"><Image Name="\xb5">{pixels}</Image></OME>'
    Path(name).parent.mkdir(exist_ok=True)
    tifffile.imwrite(name, pages, description=text.encode("latin-1"), metadata=None, **GREY)


def block(page, channel, time, file=None):
    owner = f'<UUID FileName="{file}">urn:{file}</UUID>' if file else ""
    return f'<TiffData IFD="{page}" FirstC="{channel}" FirstT="{time}">{owner}</TiffData>'


def test_pages_lie_where_the_description_says():
    pages = noise((4, 5, 6), "u2")
    places = [(0, 1, 1), (1, 0, 1), (2, 0, 0), (3, 1, 0)]
    write_ome("old.tif", pages, "".join(block(*place, "old.tif") for place in places))
    Path("old.tif").rename("a.tif")
    assert cameras_of("a.tif") == {"c0": keyed(pages[[2, 1]]), "c1": keyed(pages[[3, 0]])}


def test_a_channel_need_not_state_its_samples():
    pixels = '<Pixels DimensionOrder="XYCZT" SizeC="3" SizeT="2"><TiffData/></Pixels>'
    frames = noise((2, 5, 6, 3), "u1")
    tifffile.imwrite("a.tif", frames, description=f"<OME><Image>{pixels}</Image></OME>", metadata=None)
    assert run("a.tif", "-o", "-").stdout == frames.tobytes()


def test_a_missing_plane_keeps_its_key():
    pages = noise((3, 5, 6), "u2")
    write_ome("a.tif", pages, block(0, 0, 0) + block(1, 0, 1) + block(2, 1, 1))
    assert cameras_of("a.tif", status=1) == {"c0": keyed(pages[:2]), "c1": {1: pages[2].tolist()}}


@pytest.mark.parametrize(
    ("blocks", "cause"), [(block(0, 0, 0) + block(1, 1, 0), "leaves out 2"), ("<TiffData>", "damaged")]
)
def test_pages_of_unknown_channels_are_refused(blocks, cause):
    write_ome("a.tif", noise((4, 5, 6), "u2"), blocks)
    refused("a.tif", mentions=["a.tif", cause])


def test_a_set_of_files_is_read_whole_or_refused():
    stack = noise((2, 2, 5, 6), "u2")
    blocks = "".join(block(c, c, t, f"t{t}.tif") for c in (0, 1) for t in (0, 1))
    for time in 0, 1:
        write_ome(f"in/t{time}.tif", stack[time], blocks)
    refused("in/t0.tif", mentions=["t0.tif", "2 files"])
    assert cameras_of("in") == {f"c{i}": keyed(stack[:, i]) for i in (0, 1)}


def test_the_files_of_two_channels_are_never_one_cameras_frames():
    for channel in 0, 1:
        blocks = block(0, 0, 0, "0.tif") + block(0, 1, 0, "1.tif")
        write_ome(f"in/{channel}.tif", noise((5, 6), "u2"), blocks, 'SizeC="2" SizeT="1"')
    run("in", status=1).assert_mentions("1.tif", "{cam}")
    run("in/0.tif", "in/1.tif").assert_counts(sets=1)


def test_the_channels_of_several_stacks_are_told_apart():
    for name in "left", "right":
        tifffile.imwrite(f"{name}.tif", noise((3, 2, 5, 6), "u2"), imagej=True, metadata={"axes": "TCYX"})
    assert list(cameras_of("left.tif", "right.tif")) == ["left_c0", "left_c1", "right_c0", "right_c1"]


@pytest.mark.data
def test_a_stack_that_bio_formats_wrote():
    path = DATA / "ome/4D-series.ome.tif"
    assert run(path, "--depth", "f32", "-o", "-").stdout == tifffile.imread(path).astype("f4").tobytes()
    refused(path, "-p", "integrate mean", mentions=["planes", "times"])


HALF = np.arange(20 * 30).reshape(20, 30) >= 300


@pytest.mark.parametrize(
    ("kind", "alpha", "is_band"),
    [
        ("u2", noise((20, 30), "u2"), True),
        ("u2", 1234, True),
        ("u2", np.where(HALF, 700, 65535), True),
        ("f4", 0.25, True),
        ("i2", -HALF.astype(int), True),
        ("u2", 65535, False),
        ("u2", HALF * 65535, False),
        ("u2", HALF * 255, False),
        ("f4", HALF, False),
        ("u1", noise((20, 30), "u1"), False),
    ],
)
@pytest.mark.parametrize("colours", [1, 3])
def test_alpha_that_is_neither_opaque_nor_a_mask_is_a_band(kind, alpha, is_band, colours):
    samples = noise((20, 30, colours + 1), kind)
    samples[..., colours] = alpha
    photometric = "rgb" if colours == 3 else "minisblack"
    tifffile.imwrite("a.tif", samples, photometric=photometric, extrasamples=["unassalpha"], rowsperstrip=4)
    run("a.tif", "-o", "b.npy")
    np.testing.assert_array_equal(read_image("b.npy"), samples[..., : colours + is_band].squeeze())


def test_a_band_stays_one_where_it_is_saturated():
    frames = noise((2, 5, 6, 4), "u2")
    frames[1, ..., 3] = 65535
    Path("in").mkdir()
    for key, frame in enumerate(frames):
        tifffile.imwrite(f"in/{key}.tif", frame)
    assert run("in", "-o", "-").stdout == frames.tobytes()
