"""CuPy and PyTorch behind the same names, so that one test serves both."""

import numpy as np

CYCLES = 600_000_000  # about a third of a second
SPIN = 'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;) {} }'


class CuPy:
    def __init__(self, cupy):
        self.array, self.host, self.take = cupy.asarray, cupy.asnumpy, cupy.from_dlpack
        self.new_stream = lambda: cupy.cuda.Stream(non_blocking=True)
        self.on = lambda stream: stream
        self.address = lambda array: array.data.ptr
        self.finish = cupy.cuda.Device().synchronize
        self.is_busy = lambda stream: not stream.done
        self.copy = lambda to, source: cupy.copyto(to, source)
        kernel = cupy.RawKernel(SPIN, "spin")
        self.spin = lambda cycles=CYCLES: kernel((1,), (1,), (np.int64(cycles),))


class PyTorch:
    def __init__(self, torch):
        self.array = lambda array: torch.from_numpy(array).cuda()
        self.host = lambda tensor: tensor.cpu().numpy()
        self.take = torch.from_dlpack
        self.new_stream, self.on = torch.cuda.Stream, torch.cuda.stream
        self.address = torch.Tensor.data_ptr
        self.finish = torch.cuda.synchronize
        self.is_busy = lambda stream: not stream.query()
        self.copy = torch.Tensor.copy_
        self.spin = lambda cycles=CYCLES: torch.cuda._sleep(cycles)
