"""rigpipe.Pipeline on NumPy's arrays."""

import ctypes
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arrays import REVERSED, VIEWS, OldDLPack, OnlyDLPack, OnlyInterface, noise
from command import rigpipe as command
from products import import_package, python

rigpipe = import_package()
pytestmark = pytest.mark.filterwarnings("error::rigpipe.RigpipeWarning")


def test_arrays_in_and_frames_out(backend):
    arrays = [noise(seed=seed) + 64 for seed in range(3)]
    frames = rigpipe.Pipeline("black 64 | combine median", backend=backend)(arrays)
    assert list(frames) == ["combined"]
    assert_array_equal(frames["combined"], (np.median(arrays, axis=0) - 64).astype(np.uint16), strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("disguise", [np.asarray, OnlyDLPack, OldDLPack])
def test_views_of_any_layout(backend, dtype, disguise):
    pipeline = rigpipe.Pipeline("gain 2", backend=backend)
    for name, view in (VIEWS | REVERSED).items():
        array = view(noise(dtype=dtype))
        assert_array_equal(pipeline([disguise(array)])[0].numpy(), 2 * array, name, strict=True)


def test_the_exchange_api_in_c():
    """DLPack's C exchange API, which PyTorch uses and tvm_ffi has too."""
    tvm = pytest.importorskip("tvm_ffi")
    wrapper = tvm.core.DLTensorTestWrapper
    assert hasattr(wrapper, "__dlpack_c_exchange_api__")
    array = noise()[:, 1:]
    references = sys.getrefcount(array)
    frames = rigpipe.Pipeline("gain 2", backend="cpu")([wrapper(tvm.from_dlpack(array))])
    assert_array_equal(frames[0], 2 * array)
    assert sys.getrefcount(array) == references


def test_read_only_broadcast_and_odd_addresses(backend):
    frozen = noise()
    frozen.flags.writeable = False
    packed = np.zeros((12, 64), "u1,<u2")["f1"]
    packed[:] = frozen
    arrays = [
        frozen,
        np.broadcast_to(frozen[0], (5, 64)),
        packed,
        memoryview(frozen),
        (ctypes.c_uint16 * 2 * 1)((3, 4)),
    ]
    frames = rigpipe.Pipeline("gain 2", backend=backend)(arrays)
    for frame, array in zip(frames.values(), arrays, strict=True):
        assert_array_equal(frame, 2 * np.asarray(array))


@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "i8", "f2", "f8", "?", ">u2", ">i2", ">f4", ">f8"])
def test_other_numbers_are_read_as_their_file_is(backend, dtype):
    array = (noise(dtype=int) % 128 - (0 if "u" in dtype else 64)).astype(dtype)[::-1, 1::2]
    np.save("frame.npy", array)
    ((from_file,),) = (frames.values() for frames in rigpipe.open("frame.npy", backend=backend))
    assert_array_equal(from_file, 255 * array if dtype == "?" else array)
    pipeline = rigpipe.Pipeline(backend=backend)
    for given in [array, *([] if ">" in dtype else [OnlyDLPack(array)])]:
        frames = pipeline({"other": given, "gone": None, "ready": noise()})
        assert_array_equal(frames["other"].numpy(), from_file.numpy(), strict=True)
        assert_array_equal(frames["ready"], noise())


def test_what_float32_cannot_hold_is_named():
    pipeline = rigpipe.Pipeline(backend="cpu")
    for values in [[0, 2**24 + 1], [-(2**62) - 1, 0], [1e39, np.nan], [0, 1e-50]]:
        with pytest.raises(rigpipe.InvalidError, match=r"camera cam0: .*float32"):
            pipeline([np.array([values])])
    with pytest.warns(rigpipe.RigpipeWarning, match="camera cam0: float32 keeps fewer"):
        pipeline([1e9 + np.arange(12.0).reshape(3, 4)])
    for values in [[2**40, 2**24], [0.1, np.inf, np.nan, -7e30], [np.nan], [1000.25, 1000.5]]:
        assert_array_equal(pipeline([np.array([values])])[0], np.float32([values]))


@pytest.mark.parametrize("dtype", ["c8", "O", "M8[s]", "S2"])
def test_other_types_are_refused(dtype):
    array = np.zeros((4, 4), dtype)
    pipeline = rigpipe.Pipeline("gain 2", backend="cpu")
    for given in [array, *([OnlyDLPack(array)] if dtype[0] == "c" else [])]:
        with pytest.raises(TypeError, match=r"camera left: .*uint16"):
            pipeline({"left": given})


def test_what_is_no_frame_is_refused():
    pipeline = rigpipe.Pipeline("gain 2", backend="cpu")
    array = noise()
    on_device = OnlyInterface(array, array.__array_interface__ | {"stream": 2})
    for given, error, words in [
        (array, TypeError, r"\[array\]"),
        ([[[1, 2]]], TypeError, "cam0: a list is not"),
        ([array, array[0]], ValueError, "cam1: .* 1-dimensional"),
        ([array[None, None]], ValueError, "4-dimensional"),
        ([array[:0]], ValueError, "side of 0"),
        ([np.ma.masked_less(array, 100)], TypeError, "masked"),
        ([], rigpipe.InvalidError, "cameras"),
        ({"a\0b": array}, ValueError, "null"),
        ([on_device], rigpipe.InvalidError, "the back end is the CPU"),
        ([OnlyInterface(array, array.view(np.int16).__array_interface__)], TypeError, "<i2"),
    ]:
        with pytest.raises(error, match=words):
            pipeline(given)
    with pytest.raises(TypeError, match="stream"):
        pipeline([array], stream="fast")
    assert_array_equal(pipeline([array])[0], 2 * array)


def test_frames_are_a_mapping_by_name_or_index(backend):
    pipeline = rigpipe.Pipeline("gain 1 value@café=3", backend=backend, bits={"b": 12}, bayer={"b": "grbg"})
    array = noise((6, 10))
    frames = pipeline({"café": array, "gone": None, "b": array})
    assert (list(frames), frames.cameras) == (["café", "b"], ("café", "gone", "b"))
    assert_array_equal(frames["café"], 3 * array)
    last = frames[-1]
    assert (last.camera, last.shape, last.dtype, last.white, last.bayer) == ("b", (6, 10), "u2", 4095, "grbg")
    for key in ("gone", 1, 3, "other"):
        assert key not in frames


def test_frames_go_on_with_their_white_and_pattern(backend):
    options = {"backend": backend, "bayer": "bggr", "bits": 12}
    first = rigpipe.Pipeline("flip h", **options)({"left": noise()})
    second = rigpipe.Pipeline("demosaic bilinear | gamma 2", backend=backend)(first)
    at_once = rigpipe.Pipeline("flip h | demosaic bilinear | gamma 2", **options)({"left": noise()})
    assert_array_equal(second["left"], at_once["left"])


def test_results_are_shared_and_outlive_everything():
    pipeline = rigpipe.Pipeline(backend="cpu")
    array = np.empty((4, 32), np.uint16)
    references = sys.getrefcount(array)
    held = []
    for level in range(50):
        array[:] = level
        frame = pipeline([array])[0]
        held.append(np.from_dlpack(OldDLPack(frame) if level % 2 else frame))
        assert np.shares_memory(held[-1], np.asarray(frame))
        assert not np.shares_memory(held[-1], np.array(frame))
    assert sys.getrefcount(array) == references
    assert not hasattr(frame, "__cuda_array_interface__")
    del pipeline, frame
    gc.collect()
    assert [set(view.flat) for view in held] == [{level} for level in range(50)]
    with ThreadPoolExecutor(1) as other:
        other.submit(held.clear).result()


def test_a_dropped_view_frees_its_set():
    pipeline = rigpipe.Pipeline(backend="cpu")
    addresses = set()
    for _ in range(50):
        frame = pipeline([noise()])[0]
        frame.__dlpack__(max_version=(1, 0))
        addresses.add(frame.numpy().ctypes.data)
    assert len(addresses) <= 3


def test_views_may_live_until_the_interpreter_ends(backend):
    script = f"""
import numpy, rigpipe
pipeline = rigpipe.Pipeline("gain 2", backend="{backend}")
source = rigpipe.open("synthetic:2", backend="{backend}")
cycle = [pipeline([numpy.ones((2, 2), "u2")])[0], next(source)]
cycle += [cycle, cycle[0].numpy(), cycle[0].__dlpack__()]
print(cycle[3].sum())
"""
    assert python("-c", script) == "8\n"


def test_the_host_gets_no_table():
    frames = rigpipe.Pipeline(backend="cpu")([noise()])
    for name in ("table", "table_f32", "info"):
        with pytest.raises(rigpipe.InvalidError, match="backend"):
            getattr(frames, name)


def test_change(backend):
    array = noise()
    with rigpipe.Pipeline("gain 1 | levels | gain 1", backend=backend) as pipeline:
        before = pipeline([array, array])
        pipeline.change("gain.1", 2)
        pipeline.change("gain.2", "value@cam1=3")
        pipeline.change("levels", white=100, to=200)
        with pytest.raises(rigpipe.InvalidError, match="much"):
            pipeline.change("gain.1", "much")
        after = pipeline([array, array])
    assert_array_equal([before[0], after[0], after[1]], [array, 4 * array, 12 * array])
    assert (pipeline.counts.sets, pipeline.counts.frames_read) == (2, 4)
    with pytest.raises(rigpipe.InvalidError, match="closed"):
        pipeline([array])


def test_a_filter_whose_reach_changes(backend):
    """The GPU's kernel is unrolled for the first radius, and has other ways for the rest."""
    array = noise((300, 140, 3)).astype(np.float32)
    with rigpipe.Pipeline("sharpen 1 sigma=1.5", backend=backend) as pipeline:
        for sigma in (1.5, 0.4, 5, 9):
            pipeline.change("sharpen", sigma=sigma)
            fresh = rigpipe.Pipeline(f"sharpen 1 sigma={sigma}", backend="cpu")
            assert_array_equal(pipeline([array])[0], fresh([array])[0])


def test_a_change_takes_arrays_mappings_and_truth_values():
    colour = np.full((2, 2, 3), 10, np.uint16)
    pipeline = rigpipe.Pipeline(["ccm 1,0,0,0,1,0,0,0,1", "gain 1"], backend="cpu")
    pipeline.change("ccm", np.diag([1.0, 2, 3]))
    pipeline.change("gain", {"cam1": np.float32(2)})
    frames = pipeline([colour, colour])
    assert [frame.numpy()[0, 0].tolist() for frame in frames.values()] == [[10, 20, 30], [20, 40, 60]]
    assert frames[0] is frames["cam0"]

    pipeline = rigpipe.Pipeline("normalize", backend="cpu", white=100)
    pipeline.change("normalize", shared=True)
    assert pipeline([np.uint16([[0, 1]]), np.uint16([[0, 4]])])[0].numpy().tolist() == [[0, 25]]


def test_a_changed_path_stays_a_path(tmp_path):
    odd = tmp_path / 'a "b" | gain 9.npy'
    np.save("first.npy", 0 * noise())
    np.save(odd, noise())
    pipeline = rigpipe.Pipeline("dark first.npy", backend="cpu")
    for change in (lambda: pipeline.change("dark", odd), lambda: pipeline.change("dark", value=odd)):
        pipeline.change("dark", "first.npy")
        assert_array_equal(pipeline([noise()])[0], noise())
        change()
        assert_array_equal(pipeline([noise()])[0], 0 * noise())


def test_lists_are_structured_arrays(backend):
    image = np.zeros((8, 8), np.uint16)
    image[1, 2:4], image[5, 5] = (10, 30), 7
    pipeline = rigpipe.Pipeline("spots threshold=0 | stats | spots threshold=20", backend=backend)
    lists = pipeline({"a": image, "b": 0 * image}).lists
    assert lists["spots"]["a"].dtype.names == ("x", "y", "area", "sum", "peak")
    assert lists["spots"]["a"].tolist() == [(2.75, 1, 2, 40, 30), (5, 5, 1, 7, 7)]
    assert lists["spots.2"]["a"].tolist() == [(3, 1, 1, 30, 30)]
    assert len(lists["spots"]["b"]) == 0
    assert lists["stats"]["a"]["mean"] == image.mean()

    pipeline.change("spots.1", capacity=1)
    with pytest.warns(rigpipe.RigpipeWarning, match="camera a has 2 records.*capacity"):
        assert len(pipeline({"a": image, "b": 0 * image}).lists["spots"]["a"]) == 1


def test_clipping_is_reported_once(backend):
    pipeline = rigpipe.Pipeline("gain 100", backend=backend)
    array = np.array([[1, 1000, 2000]], np.uint16)
    with pytest.warns(rigpipe.RigpipeWarning, match="^2 of the samples") as caught:
        assert pipeline([array])[0].numpy().tolist() == [[100, 65535, 65535]]
    assert caught[0].filename == __file__
    pipeline([array])
    pipeline.close()
    assert pipeline.counts.samples_clipped == 4
    assert_array_equal(rigpipe.Pipeline("gain 100", backend=backend, depth="f32")([array])[0], array * 100.0)


def test_threads_may_share_a_pipeline_or_have_their_own(backend):
    shared = rigpipe.Pipeline("gain 2", backend=backend)

    def work(gain):
        own = rigpipe.Pipeline(f"gain {gain}", backend=backend)
        for seed in range(100):
            array = noise(seed=seed) + gain
            assert_array_equal(shared(own([array]))[0], 2 * gain * array)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, (1, 3, 5)))


def test_bad_options_and_pipelines_are_refused():
    with pytest.raises(rigpipe.InvalidError, match="bayer"):
        rigpipe.Pipeline("gain 2", bayr="rggb")
    with pytest.raises(ValueError, match="gamma"):
        rigpipe.Pipeline("gama 2")


def test_stages_are_the_commands():
    stages = rigpipe.stages()
    listing = command("stages").stdout.decode()
    assert len(stages) > 30
    assert all(name in listing for name in stages)
    assert stages["spots"].options["threshold"].required
    assert stages["spots"].options["capacity"].default == "65536"
    assert rigpipe.__version__ in command("--version").stdout.decode()


@pytest.mark.parametrize(
    ("samples", "pipeline", "options", "expected"),
    [
        (np.uint8(200), "black 50", {}, np.uint8(150)),
        (np.uint16(4095), "gamma srgb", {"bits": 12}, np.uint16(65535)),
        (np.uint16(5), "expr -v/2", {}, np.float32(-2.5)),
        (np.float32(0.2), "gamma 1", {}, np.uint16(13107)),
    ],
)
def test_results_have_the_commands_default_depth(samples, pipeline, options, expected, backend):
    (frame,) = rigpipe.Pipeline(pipeline, backend=backend, **options)([np.full((3, 5), samples)]).values()
    assert_array_equal(frame, np.full((3, 5), expected), strict=True)


def test_floats_of_unknown_range_make_no_picture(backend):
    with pytest.raises(rigpipe.Error, match="white"):
        rigpipe.Pipeline("gamma srgb", backend=backend)([np.full((3, 5), 900, np.float32)])


def test_a_frame_does_not_state_a_white_that_nobody_did(backend):
    (frame,) = rigpipe.Pipeline("gain 2", backend=backend)([np.full((3, 5), 0.1, np.float32)]).values()
    (picture,) = rigpipe.Pipeline("gamma 1", backend=backend)([frame]).values()
    assert_array_equal(picture, np.full((3, 5), 13107))
