/* How a joined kernel begins, and all of its readers. */
#ifndef RP_KERNELS_JOINED_CUH
#define RP_KERNELS_JOINED_CUH

#include "kernels/skeletons/boxes.cuh"
#include "kernels/skeletons/columns.cuh"
#include "kernels/skeletons/large_boxes.cuh"
#include "kernels/skeletons/long_lines.cuh"
#include "kernels/skeletons/sums.cuh"
#include "kernels/skeletons/warps.cuh"
#include "kernels/skeletons/windows.cuh"

RP_MATHS rp_joined_region rp_own_region(const rp_pass_arguments &pass) {
    const int4 *from = (const int4 *)((const rp_joined_region *)pass.tiles + blockIdx.x);
    int4 a = __ldg(from), b = __ldg(from + 1), c = __ldg(from + 2);
    return {a.x, a.y, {a.z, a.w, b.x}, b.y, b.z, b.w, c.x, c.y, c.z};
}

/* Its size is that of the image in the planes. */
RP_MATHS rp_entry rp_source_entry(const rp_pass_arguments &first, const rp_joined_region &region,
                                  bool is_own_pass) {
    rp_entry source(first, {region.camera, 0, region.values[0]});
    if (!is_own_pass) {
        source.width = __ldg(&first.in.info[region.camera].width);
        source.height = __ldg(&first.in.info[region.camera].height);
    }
    return source;
}

/* Lays the passes' values one after another, as the steps' offsets expect. */
template <int... BYTES>
RP_MATHS void rp_share_joined_values(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
    int pass = 0, kept = 0;
    auto share = [&](int count) {
        const uint4 *from = (const uint4 *)(result.pass.values + region.values[pass++]);
        for (int i = threadIdx.x; i < count; i += RP_BLOCK_THREADS)
            rp_tile_values[kept + i] = __ldg(from + i);
        kept += count;
    };
    (share(BYTES / sizeof(uint4)), ...);
    source.values = result.values = (const char *)rp_tile_values;
    __syncthreads();
}

#endif
