"""Arrays in place of files, frames' descriptions, and the tools."""

import ctypes
import gc
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from arrays import noise
from board_rigs import STEREO
from command import rigpipe as command
from products import import_package

rigpipe = import_package()
stage = rigpipe.stage
pytestmark = pytest.mark.filterwarnings("error::rigpipe.RigpipeWarning")

SHAPE = (12, 40)
Y, X = np.indices(SHAPE)
STAND_INS = [
    ("dark", noise(SHAPE, seed=1) / 7),
    ("dark", np.asfortranarray(noise(SHAPE, seed=2).astype(">i2"))),
    ("flat", noise((24, 80), seed=3)[::2, ::-2] + 1),
    ("mask", X % 3 > 0),
    ("remap", (X / 2 + 0.25, Y[::-1])),
    ("warp", [[1, 0.1, 2], [0, 1, -1.5], [0, 0, 1]]),
    ("lut", np.linspace(0, 1, 17) ** 2),
    ("defects", np.array([[3, 4], [39, 11]])),
    ("defects", np.empty((0, 2), int)),
]


def run(pipeline, arrays, backend="cpu", **options):
    frames = rigpipe.Pipeline(pipeline, backend=backend, bits=12, depth="f32", **options)(arrays)
    return [frame.numpy() for frame in frames.values()]


@pytest.mark.parametrize(("name", "array"), STAND_INS)
def test_an_array_serves_as_its_file_does(backend, name, array):
    frame, descriptors = noise(SHAPE), os.listdir("/proc/self/fd")
    given = run([stage(name, array), "gain 2"], [frame], backend, size="40x12")
    assert not os.listdir()
    assert backend != "cpu" or len(os.listdir("/proc/self/fd")) <= len(descriptors)
    np.save("file.npy", array)
    assert_array_equal(given, run(f"{name} file.npy | gain 2", [frame], backend))
    assert np.array_equal(given[0], 2 * frame) == (not np.size(array))


def test_defects_as_positions_a_mask_and_a_list_agree():
    Path("list.csv").write_text("x,y\n3,4\n39,0\n")
    mask = (X == 3) & (Y == 4) | (X == 39) & (Y == 0)
    (listed,) = run("defects list.csv", [noise(SHAPE)])
    assert_array_equal(listed != noise(SHAPE), mask)
    for given in (mask, [(3, 4), (39, 0)]):
        assert_array_equal(run(stage("defects", given), [noise(SHAPE)])[0], listed)


def test_each_camera_has_its_own_and_matrices_are_values():
    frames = {"a b": noise((*SHAPE, 3)), "c": noise((5, 7, 3))}
    darks = {name: frame / 4 for name, frame in frames.items()}
    swap = np.eye(3)[::-1]
    results = run([stage("dark", darks, scale=2), stage("ccm", swap)], frames)
    for result, frame in zip(results, frames.values(), strict=True):
        assert_array_equal(result, frame[..., ::-1] / 2)


def test_a_lens_as_two_arrays():
    lens = {"K": np.array([[30, 0, 20], [0, 30, 6], [0, 0, 1.0]]), "D": np.array([[-0.2, 0.01, 0, 0, 0]])}
    for name, array in lens.items():
        np.save(name, array)
    frames = [noise(SHAPE)] * 2
    assert_array_equal(run(stage("undistort", **lens), frames), run("undistort K=K.npy D=D.npy", frames))


def test_opencvs_fixed_point_maps_and_pillows_images():
    maps, frame = (np.float32(X * 0.75 + 3 / 32), np.float32(Y * 0.5 + 7 / 32)), noise(SHAPE)
    fixed = stage("remap", cv2.convertMaps(*maps, cv2.CV_16SC2))
    assert_array_equal(run(fixed, [Image.fromarray(frame)]), run(stage("remap", maps), [frame]))


def test_arrays_are_copied_and_can_be_changed(backend):
    frame, dark = np.full(SHAPE, 100, np.uint16), np.full(SHAPE, 10.0)
    pipeline = rigpipe.Pipeline(stage("dark", dark), backend=backend)
    dark += 10
    assert_array_equal(pipeline([frame, frame])[0], 90)
    pipeline.change("dark", dark)
    assert_array_equal(pipeline([frame, frame])[0], 80)
    pipeline.change("dark", {"cam1": dark + 5})
    with pytest.raises(rigpipe.InvalidError, match=r"camera cam0: <array 4> is 40x3 mono, but the frame is"):
        pipeline.change("dark", dark[:3])
    # Other cameras take a new plan, which reads the arrays again.
    assert [result.numpy().max() for result in pipeline([frame] * 3).values()] == [80, 75, 80]


def resident_bytes():
    """Without what the allocator keeps of freed memory, which depends on earlier tests."""
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_replaced_arrays_are_freed():
    frame = np.ones((1024, 1024), np.float32)
    pipeline = rigpipe.Pipeline(stage("flat", frame), backend="cpu")
    pipeline([frame])
    before = resident_bytes()
    for _ in range(40):
        pipeline.change("flat", frame)
    assert resident_bytes() - before < 20 * frame.nbytes


def test_a_source_takes_arrays():
    np.save("frames.npy", np.full((40, 20, 20), 100, np.uint16))
    source = rigpipe.open(
        "frames.npy", stage("dark", np.full((20, 20), 10)), backend="cpu", threads=1, output="out"
    )
    assert_array_equal(next(source)[0], 90)
    source.change("dark", np.full((20, 20), 30))
    assert_array_equal(list(source)[-1][0], 70)


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        (stage("warp", np.ones((2, 7))), rigpipe.InvalidError, "warp: camera cam0: <array 1>: "),
        (stage("dark", np.ones((2, 2, 40, 40))), rigpipe.Error, "<array 1> holds several frames"),
        (stage("dark", {"left": X}), rigpipe.InvalidError, "left"),
        (stage("dark", X + 2**25), rigpipe.InvalidError, "dark: its integers reach"),
        (stage("dark", X * 1j), TypeError, "dark: its samples are complex"),
        (stage("flat", np.ma.masked_less(X, 3)), TypeError, "flat: its array is masked"),
        (stage("defects", [(4, 20)]), rigpipe.InvalidError, "4,20 is no pixel of the 40x12 frame"),
        (stage("defects", X.T > 3), rigpipe.InvalidError, "a mask of 12 x 40"),
        ([("dark", X)], TypeError, r"as in stage\("),
    ],
)
def test_bad_arrays_are_named(given, error, words):
    with pytest.raises(error, match=words):
        run(given, [noise(SHAPE)])


def test_astropys_mask_is_not_dropped():
    image = pytest.importorskip("astropy.nddata").CCDData(X / 2, unit="adu", mask=X > 3)
    with pytest.raises(TypeError, match="masked"):
        run(None, [image])


def described(frame):
    names = (
        "key",
        "white",
        "white_stated_by",
        "bayer",
        "is_picture",
        "is_srgb",
        "time_ns",
        "exposure",
        "iso",
    )
    return tuple(getattr(frame, name) for name in names)


def test_frames_describe_themselves_also_in_the_next_pipeline(backend):
    fits = pytest.importorskip("astropy.io.fits")
    time = 1700000000123456789
    cards = fits.Header({"EXPTIME": 0.25, "ISOSPEED": 400, "BAYERPAT": "GRBG", "ROWORDER": "TOP-DOWN"})
    for camera in "ab":
        Path("rig", camera).mkdir(parents=True)
        fits.writeto(f"rig/{camera}/{time}.fits", noise(), cards)
    (frames,) = rigpipe.open("rig", match="time", tolerance="1ms", bits={"a": 12}, backend=backend)
    assert described(frames["a"]) == (str(time), 4095, "user", "grbg", False, False, time, 0.25, 400)
    assert (frames["b"].white_stated_by, frames["b"].time) == (None, time / 10**9)
    assert_array_equal(rigpipe.Pipeline('expr "v / exposure"', backend=backend)(frames)["b"], 4.0 * noise())

    picture = rigpipe.Pipeline("demosaic | gamma srgb", backend=backend)(frames)
    flip = rigpipe.Pipeline("flip h", backend=backend)
    assert described(flip(picture)["a"]) == (str(time), 65535, "source", None, True, True, time, 0.25, 400)
    plain = flip({"a": noise(dtype=np.uint8), "b": None})["a"]
    assert described(plain) == ("", 255, "source", None, False, False, None, None, None)


def test_a_time_of_zero_is_one():
    for camera in "ab":
        Path("rig", camera).mkdir(parents=True)
        for time in (0, 40000000):
            np.save(f"rig/{camera}/{time}.npy", noise())
    for match, times in [("time", [0, 40000000]), ("key", [None, None])]:
        assert [frames[0].time_ns for frames in rigpipe.open("rig", match=match, backend="cpu")] == times


@pytest.fixture
def scratch(monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("scratch"))
    yield
    assert not os.listdir("scratch")


def test_calibrate_gives_what_the_stages_take(scratch):
    darks = [64 + noise((32, 48), seed=seed) % 4 for seed in range(4)]
    for dark in darks:
        dark[5, 9] = 3000
    shading = np.linspace(1000, 2000, 48).round()
    flats = (np.array(darks) + shading).astype(np.uint16)
    masters = rigpipe.calibrate({"left": darks}, {"left": flats}, bits=12, backend="cpu")
    assert_array_equal(masters.dark["left"], np.mean(darks, axis=0))
    assert masters.defects["left"].tolist() == [[9, 5]]
    stages = [stage(name, getattr(masters, name)) for name in ("dark", "flat", "defects")]
    assert_allclose(run(stages, {"left": flats[0]})[0], shading.mean(), atol=5)
    assert os.listdir() == ["scratch"]


def test_a_master_keeps_what_its_file_states(scratch):
    """As bare numbers, this dark would be taken for one of shifted frames."""
    np.save("darks.npy", np.array([np.full((20, 20), level, np.uint16) for level in (1024, 1025)]))
    masters = rigpipe.calibrate({"cam0": "darks.npy"}, output="cal", backend="cpu")
    assert (masters.flat, sorted(os.listdir("cal"))) == ({}, ["cam0-dark.tif", "cam0-defects.csv"])
    gc.collect()
    assert_array_equal(
        run(stage("dark", masters.dark), [np.full((20, 20), 1600, np.uint16)], shift=4), 100 - 1024.5 / 16
    )
    with pytest.raises(ValueError, match="read-only"):
        masters.dark["cam0"] += 1


def test_align_gives_what_warp_takes(scratch):
    scene = run("blur 2", [noise((160, 200))])[0]
    views = {"left": scene[10:138, 10:170], "right": scene[6:150, 17:190]}
    found = rigpipe.align(views, reference="left", model="shift", backend="cpu")
    assert_allclose(found.homography["right"], [[1, 0, 7], [0, 1, -4], [0, 0, 1]], atol=0.05)
    assert found.score["right"] > 0.9
    left, right = run(stage("warp", found.homography), views)
    assert_allclose(right[:, 8:], left[:, 8:], atol=10)

    for name, view in views.items():
        np.save(name, view)
    command(
        "align", "left=left.npy", "right=right.npy", "--reference", "left", "--model", "shift", "-o", "cal"
    )
    assert_array_equal(run("warp cal/{cam}.yaml", views)[1], right)


def test_calibrate_rig_gives_what_rectify_takes(scratch):
    views = dict(zip(('le"ft', "right"), STEREO.shots(), strict=True))
    rig = rigpipe.calibrate_rig(views, board="7x5", square="4cm")
    assert os.listdir() == ["scratch"]
    assert (rig.size["right"], rig.model["right"], rig.D["right"].shape) == ((320, 240), "pinhole", (5,))
    assert_allclose(rig.K['le"ft'], STEREO.cameras[0].K, rtol=0.003)
    assert_allclose(rig.t["right"], STEREO.poses[1][1], atol=0.001)
    assert_allclose(rig.R["right"], STEREO.poses[1][0], atol=0.003)
    assert 0 < rig.rms["right"] < 0.1

    rigpipe.calibrate_rig(views, board="7x5", square="4cm", output="cal")
    first = {name: frames[0] for name, frames in views.items()}
    assert_array_equal(run(stage("rectify", rig), first), run("rectify cal/rig.yaml", first))
    with pytest.warns(rigpipe.RigpipeWarning, match="too few views"), pytest.raises(rigpipe.IncompleteError):
        rigpipe.calibrate_rig(views["right"][:2], board="7x5", square="4cm")


def test_the_tools_fail_by_name(scratch):
    with (
        pytest.warns(rigpipe.RigpipeWarning, match="cam1: a poor fit"),
        pytest.raises(rigpipe.IncompleteError),
    ):
        rigpipe.align([noise((64, 64), seed=seed) for seed in (1, 2)], reference="cam0", backend="cpu")
    with pytest.raises(rigpipe.InvalidError, match="model is not an option of `rigpipe calibrate`"):
        rigpipe.calibrate([noise()], model="shift")
    with pytest.raises(ValueError, match="give cameras as a dict"):
        rigpipe.calibrate([noise((2, 20, 20))] * 2)
