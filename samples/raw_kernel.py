"""One CuPy RawKernel over all cameras. Prints each frame's sum: python raw_kernel.py samples/shots"""

import sys

import cupy

import rigpipe

SOURCE = r"""
#include <rigpipe/kernel.cuh>

extern "C" __global__ void add_up(unsigned short **frames, const rp_frame_info *infos,
                                  unsigned long long *sums) {
    const int camera = blockIdx.y;
    const rp_frame_info info = infos[camera];
    unsigned long long sum = 0;
    for (int y = blockIdx.x; info.present && y < info.height; y += gridDim.x)
        for (int x = threadIdx.x; x < info.width * info.channels; x += blockDim.x)
            sum += rp_row(frames[camera], info, y)[x];
    atomicAdd(&sums[camera], sum);
}
"""

add_up = cupy.RawKernel(SOURCE, "add_up", options=(f"-I{rigpipe.get_include()}",))
for frames in rigpipe.open(sys.argv[1:], backend="cuda", depth=16):
    sums = cupy.zeros(len(frames.cameras), cupy.uint64)
    add_up((64, len(sums)), (128,), (frames.table, frames.info, sums))
    for camera, total in zip(frames.cameras, sums.tolist(), strict=True):
        print(camera, total)
