"""CuPy's and PyTorch's arrays, and their streams."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arrays import REVERSED, VIEWS, OldDLPack, OnlyDLPack, OnlyInterface, noise, write_rig
from libraries import CuPy, PyTorch
from products import import_package, python

rigpipe = import_package()
pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error::rigpipe.RigpipeWarning")]


@pytest.fixture(params=[CuPy, PyTorch])
def library(request):
    return request.param(request.getfixturevalue("cupy" if request.param is CuPy else "torch"))


def on_gpu(text, **options):
    return rigpipe.Pipeline(text, backend="cuda", **options)


def filled(library, level):
    return library.array(np.full((64, 64), level, np.float32))


def warmed_up(library):
    """A doubling pipeline with spare sets. Loading code and allocating may wait for the whole device, which
    would hide a missing dependency, so both happen here."""
    pipeline, array = on_gpu("gain 2"), filled(library, -1)
    library.spin(1)
    for frames in [pipeline([array]) for _ in range(4)]:
        library.copy(filled(library, 0), library.take(frames[0]))
    markers = [library.new_stream() for _ in range(2)]
    for stream in markers:
        interface = array.__cuda_array_interface__ | {"stream": rigpipe._foreign.stream_handle(stream)}
        pipeline([OnlyInterface(array, interface)])
    library.finish()
    return pipeline


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("disguise", [None, OnlyDLPack, OldDLPack, OnlyInterface])
def test_views_of_any_layout(library, dtype, disguise):
    pipeline, host = on_gpu("gain 2"), noise(dtype=dtype)
    device = library.array(host)
    for name, view in (VIEWS | (REVERSED if isinstance(library, CuPy) else {})).items():
        frame = pipeline([disguise(view(device)) if disguise else view(device)])[0]
        assert_array_equal(frame.numpy(), 2 * view(host), name, strict=True)
    library.finish()
    assert_array_equal(library.host(device), host)


def test_broadcast_and_mixed_arrays(cupy, torch):
    host = noise(dtype=np.float32)
    tensor = torch.from_numpy(host)
    arrays = [host, tensor, tensor.pin_memory(), tensor.cuda().requires_grad_(), cupy.asarray(host)]
    assert_array_equal(on_gpu("combine sum")(arrays)[0], 5 * host)
    rows = [cupy.broadcast_to(cupy.asarray(host[0]), (5, 64)), tensor[0].cuda().expand(5, 64)]
    assert_array_equal(on_gpu("combine sum")(rows)[0], np.tile(2 * host[0], (5, 1)))


@pytest.mark.parametrize("dtype", ["int16", "int32", "float16", "float64", "bool"])
def test_other_types_are_refused(library, dtype):
    with pytest.raises(TypeError, match=f"cam0: .*{dtype}"):
        on_gpu("gain 2")([library.array(np.zeros((4, 4), dtype))])


def test_a_lazily_negated_tensor_is_refused(torch):
    with pytest.raises(ValueError, match="resolve_neg"):
        on_gpu("gain 2")([torch.ones(4, 4, dtype=torch.complex64).cuda().conj().imag])


def test_results_are_shared_without_a_copy(cupy, torch):
    host = noise((5, 7, 3), np.float32)
    frame = on_gpu("gain 2")([host])[0]
    arrays = [cupy.from_dlpack(frame), cupy.asarray(frame), cupy.from_dlpack(OldDLPack(frame))]
    tensors = [torch.from_dlpack(frame), torch.as_tensor(OnlyInterface(frame), device="cuda")]
    assert len({array.data.ptr for array in arrays} | {tensor.data_ptr() for tensor in tensors}) == 1
    tensors[0] += 1
    del frame
    gc.collect()
    for array in arrays:
        assert_array_equal(array.get(), 2 * host + 1)


def test_the_host_gets_a_copy_or_a_refusal():
    frame = on_gpu("gain 2")([noise()])[0]
    assert_array_equal(np.asarray(frame), 2 * noise())
    with pytest.raises((BufferError, RuntimeError), match="device"):
        np.from_dlpack(frame)
    with pytest.raises(ValueError, match="copy"):
        frame.__array__(copy=False)
    with pytest.raises(BufferError):
        frame.__dlpack__(dl_device=(1, 0), copy=False)


def test_memory_that_is_not_where_it_claims_is_refused(cupy):
    host, pipeline = noise(), on_gpu("gain 2")
    with pytest.raises(rigpipe.InvalidError, match=r"cam0: .*GPU"):
        pipeline([OnlyInterface(host, host.__array_interface__)])

    device = cupy.asarray(host)
    disguised = type(
        "Disguised", (), {"__array_interface__": host.__array_interface__ | {"data": (device.data.ptr, True)}}
    )
    with pytest.raises(rigpipe.InvalidError, match=r"cam0: .*host"):
        pipeline([np.asarray(disguised())])
    with pytest.raises(rigpipe.InvalidError, match="CPU"):
        rigpipe.Pipeline("gain 2", backend="cpu")([device])
    assert_array_equal(pipeline([device])[0], 2 * host)


@pytest.mark.parametrize("ours", ["default", "same", "other", "handle"])
def test_the_pipeline_waits_for_the_producer(library, ours):
    pipeline, array, final = warmed_up(library), filled(library, 1), filled(library, 7)
    theirs, other = library.new_stream(), library.new_stream()
    handle = rigpipe._foreign.stream_handle(other)
    library.finish()
    with library.on(theirs):
        library.spin()
        library.copy(array, final)
        frames = pipeline(
            [array], stream={"default": None, "same": theirs, "other": other, "handle": handle}[ours]
        )
    assert library.is_busy(theirs), "the call must not wait on the host"
    assert_array_equal(frames[0], 14)


def test_the_pipeline_waits_for_an_interfaces_stream(cupy):
    library = CuPy(cupy)
    pipeline, array, final = warmed_up(library), filled(library, 1), filled(library, 7)
    library.finish()
    with library.new_stream() as stream:
        library.spin()
        library.copy(array, final)
        disguised = OnlyInterface(array)
    assert_array_equal(pipeline([disguised])[0], 14)
    assert stream.done


@pytest.mark.parametrize("by_interface", [False, True])
def test_the_consumer_waits_for_the_pipeline(library, cupy, by_interface):
    pipeline, array, seen = warmed_up(library), filled(library, 7), filled(library, 0)
    ours, theirs = library.new_stream(), library.new_stream()
    library.finish()
    with library.on(ours):
        library.spin()
        frame = pipeline([array], stream=ours)[0]
    with library.on(theirs):
        library.copy(seen, library.take(cupy.asarray(OnlyInterface(frame)) if by_interface else frame))
    assert by_interface or library.is_busy(ours), "DLPack must not wait on the host"
    library.finish()
    assert_array_equal(library.host(seen), 14)


def test_a_released_result_is_not_overwritten_under_its_reader(library):
    pipeline, first, later, seen = (
        warmed_up(library),
        filled(library, 7),
        filled(library, 1),
        filled(library, 0),
    )
    reader = library.new_stream()
    library.finish()
    frames = pipeline([first])
    with library.on(reader):
        view = library.take(frames[0])
        library.spin()
        library.copy(seen, view)
    address = library.address(view)
    del frames, view
    addresses = {library.address(library.take(pipeline([later])[0])) for _ in range(20)}
    library.finish()
    assert address in addresses
    assert_array_equal(library.host(seen), 14)


def test_a_temporary_input_is_kept_until_it_is_read(library):
    pipeline, array, stream = warmed_up(library), filled(library, 7), library.new_stream()
    address, later = library.address(array), filled(library, 0)
    library.finish()
    with library.on(stream):
        library.spin()
    frames = pipeline([array], stream=stream)
    del array
    assert library.address(filled(library, 1)) != address
    assert_array_equal(frames[0], 14)

    disguised = OnlyInterface(later)
    pipeline([disguised]).wait()
    watch = weakref.ref(disguised)
    del disguised
    library.finish()
    pipeline([later])
    assert watch() is None


def test_holding_many_results(library):
    pipeline = on_gpu("gain 2")
    held = [library.take(pipeline([filled(library, level)])[0]) for level in range(100)]
    held += [
        library.take(frames["left"]) for frames in rigpipe.open(write_rig(60), backend="cuda", depth="f32")
    ]
    del pipeline
    gc.collect()
    assert [library.host(view).mean() for view in held] == [*range(0, 200, 2), *range(1, 61)]
    with ThreadPoolExecutor(1) as other:
        other.submit(held.clear).result()


def test_two_contexts_on_two_threads_and_streams(library):
    def work(gain):
        pipeline, stream = on_gpu("gain 1"), library.new_stream()
        with library.on(stream):
            for level in range(100):
                pipeline.change("gain", gain + level % 2)
                result = library.take(pipeline([filled(library, level)[:, 1:]], stream=stream)[0])
                assert_array_equal(library.host(result), level * (gain + level % 2))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(work, (2, 5)))


CORNERS = """
#include <rigpipe/kernel.cuh>
extern "C" __global__ void corners(SAMPLE **frames, const rp_frame_info *infos, float *out) {
    const rp_frame_info info = infos[threadIdx.x];
    out[threadIdx.x] = rp_row(frames[threadIdx.x], info, info.height - 1)[info.width - 1];
}
"""


@pytest.mark.parametrize(
    ("dtype", "sample", "right", "wrong"),
    [(np.uint16, "unsigned short", "table", "table_f32"), (np.float32, "float", "table_f32", "table")],
)
def test_the_table_goes_into_a_raw_kernel(cupy, dtype, sample, right, wrong):
    kernel = cupy.RawKernel(
        CORNERS.replace("SAMPLE", sample), "corners", options=(f"-I{rigpipe.get_include()}",)
    )
    arrays, pipeline = [noise((5, 7), dtype), noise((9, 40), dtype)], on_gpu("gain 2")
    frames = pipeline(arrays)
    with pytest.raises(rigpipe.InvalidError, match="samples are"):
        getattr(frames, wrong)
    table, info = getattr(frames, right), frames.info
    del frames
    for _ in range(10):
        pipeline([0 * array for array in arrays]).wait()
    out = cupy.zeros(2, cupy.float32)
    kernel((1,), (2,), (table, info, out))
    assert out.tolist() == [2 * array[-1, -1] for array in arrays]


def test_a_users_kernel_in_a_pipeline(cupy):
    Path("add.cu").write_text("""
extern "C" __global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int camera = blockIdx.z;
    const rp_frame_info info = launch->info[camera];
    if (!rp_has_pixel(info, x, y))
        return;
    unsigned short v = rp_row(in[camera], info, y)[x];
    rp_row(out[camera], info, y)[x] = v + launch->params[0];
    if (v > 4000)
        rp_append(launch, camera, {y, x + 0.5});
}
""")
    hosts = [noise((30, 50)), noise((12, 64))]
    pipeline = on_gpu("kernel add.cu params=1 columns=y:i32,x:f64")
    for step in (1, 5):
        pipeline.change("kernel", params=step)
        frames = pipeline([cupy.asarray(host) for host in hosts])
        for name, host in zip(frames, hosts, strict=True):
            assert_array_equal(frames[name], host + step)
            assert frames.lists["kernel"][name].tolist() == [
                (y, x + 0.5) for y, x in np.argwhere(host > 4000)
            ]


def test_an_exhausted_heap_ends_its_pipeline_and_no_other():
    """In a process of its own, as CUDA fixes the heap's size once."""
    Path("take.cu").write_text("""
__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {
    void *taken = malloc(launch->params[0]);
    out[0][0] = in[0][0] + (taken != nullptr);
    free(taken);
}
""")
    script = """
import numpy as np, pytest, rigpipe

def taking(size):
    return rigpipe.Pipeline(f"kernel take.cu dynamic=1 heap=8 grid=1 block=1 params={size}", backend="cuda")

def result(pipeline):
    (frame,) = pipeline([np.full((1, 1), 7, np.uint16)]).values()
    return np.asarray(frame).item()

greedy, modest = taking(1 << 30), taking(64)
assert result(modest) == 8
with pytest.raises(rigpipe.Error, match="heap="):
    result(greedy)
with pytest.raises(rigpipe.Error, match="heap="):
    greedy.change("kernel", params=64)
    result(greedy)
assert result(modest) == result(taking(64)) == 8
"""
    python("-c", script)
