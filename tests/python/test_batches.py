"""`frames.tensor`. tests/cli/test_tensor.py checks the samples."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arrays import OldDLPack, noise, write_rig
from products import import_package

rigpipe = import_package()
pytestmark = pytest.mark.filterwarnings("error::rigpipe.RigpipeWarning")


def scaled(*frames):
    return (np.array(frames) / np.float32(4095)).astype(np.float16)


def test_the_batch_and_its_frames(backend):
    a, c = noise((6, 10, 3)), noise((6, 10, 3), seed=1)
    pipeline = rigpipe.Pipeline("tensor only=c,a", backend=backend, bits=12)
    frames = pipeline({"a": a, "b": noise(), "c": c})
    tensor = frames.tensor
    assert (tensor.cameras, tensor.present, tensor.layout) == (("c", "a"), (True, True), "nchw")
    assert (tensor.shape, tensor.strides, tensor.dtype) == ((2, 3, 6, 10), (360, 120, 20, 2), np.float16)
    assert_array_equal(tensor.numpy(), scaled(c, a).transpose(0, 3, 1, 2), strict=True)
    assert_array_equal(frames["a"], a)
    lacking = pipeline({"a": a, "b": None, "c": None}).tensor
    assert lacking.present == (False, True)
    assert_array_equal(lacking, scaled(0 * c, a).transpose(0, 3, 1, 2))


def test_views_share_the_batch_and_keep_it():
    pipeline = rigpipe.Pipeline("tensor layout=nhwc", backend="cpu", bits=12)
    tensor = pipeline([noise()]).tensor
    view = np.from_dlpack(tensor)
    assert view.flags.c_contiguous
    assert np.shares_memory(view, np.from_dlpack(OldDLPack(tensor)))
    del tensor
    for seed in range(1, 12):
        pipeline([noise(seed=seed)])
    del pipeline
    gc.collect()
    assert_array_equal(view, scaled(noise())[..., None], strict=True)


def test_a_source_gives_each_set_its_own(backend):
    sets = list(rigpipe.open(write_rig(12), "tensor type=f32", white=1, backend=backend, output="{set}.npy"))
    for number, frames in enumerate(sets):
        assert frames.tensor.numpy().mean(axis=(1, 2, 3)).tolist() == [number + 1, number + 101]
        assert_array_equal(frames.tensor, np.load(f"{number}.npy"))


def test_values_and_sizes_change_but_not_the_form(backend):
    pipeline = rigpipe.Pipeline("resize 4x4 fit=pad | tensor type=f32", backend=backend, white=100)
    frames = [np.full((4, 8), 50, np.uint16)] * 2
    first = pipeline(frames).tensor
    pipeline.change("tensor", std={"cam1": 0.25})
    pipeline.change("resize", fill=100)
    assert pipeline(frames).tensor.numpy()[:, 0, :, 0].tolist() == [[1, 0.5, 0.5, 1], [4, 2, 2, 4]]
    pipeline.change("resize", "64x32")
    assert pipeline(frames).tensor.shape == (2, 1, 32, 64)
    assert first.numpy()[1, 0, :, 0].tolist() == [0, 0.5, 0.5, 0]
    with pytest.raises(rigpipe.InvalidError, match="cannot change"):
        pipeline.change("tensor", layout="nhwc")


def test_what_gives_no_batch_is_named():
    with pytest.raises(rigpipe.InvalidError, match="end the pipeline with the stage tensor"):
        _ = rigpipe.Pipeline("gain 2", backend="cpu")([noise()]).tensor
    with pytest.raises(rigpipe.InvalidError, match="camera cam1 has given no frame yet"):
        rigpipe.Pipeline("tensor", backend="cpu", bits=12)([noise(), None])
    with pytest.warns(rigpipe.RigpipeWarning, match="nobody stated white"):
        rigpipe.Pipeline("tensor", backend="cpu")([noise()])


@pytest.mark.gpu
def test_pytorch_takes_the_large_rig_as_the_cpu_makes_it(torch):
    text = "demosaic | resize 640x640 fit=pad fill=1831 | tensor mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
    mosaics = [noise((3000, 4096), seed=seed) for seed in range(8)]
    on_cpu, on_gpu = (rigpipe.Pipeline(text, backend=name, bits=12, bayer="rggb") for name in ("cpu", "cuda"))
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = on_gpu([torch.from_numpy(mosaic).cuda() for mosaic in mosaics]).tensor
        batch = torch.from_dlpack(tensor)
        assert (batch.is_cuda, batch.is_contiguous(), batch.dtype) == (True, True, torch.float16)
        assert_array_equal(batch.cpu().numpy(), on_cpu(mosaics).tensor, strict=True)
    assert batch.data_ptr() == tensor.__cuda_array_interface__["data"][0]
