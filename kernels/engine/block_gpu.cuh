/* frame_kernel.h for the GPU: a block is a CUDA block. */
#ifndef RP_KERNELS_BLOCK_GPU_CUH
#define RP_KERNELS_BLOCK_GPU_CUH

#define RP_THREAD threadIdx.x
#ifndef RP_THREADS
#define RP_THREADS RP_BLOCK_THREADS
#endif
#define RP_SHARED __shared__
#define RP_ZEROED                                                                                            \
    {}
#define rp_block_sync __syncthreads
#define rp_block_count(counter) atomicAdd(counter, 1u)
#define rp_atomic_add atomicAdd
#define rp_atomic_max atomicMax
#define rp_atomic_min atomicMin
#define rp_atomic_replace(word, expected, wanted) (atomicCAS(word, expected, wanted) == (expected))
#define rp_atomic_read(word) (*(const volatile unsigned *)(word))
#define rp_bits_of __float_as_uint
#define rp_float_of __uint_as_float
#define rp_double_of __longlong_as_double
#define rp_count_bits __popc
#define rp_lowest_bit(word) (__ffs(word) - 1)
#define rp_highest_bit(word) (31 - __clz(word))
#define RP_OVER_RUNS RP_UNROLL

RP_MATHS void rp_load_pairs(const char *from, unsigned words[4]) {
    uint4 got = __ldg((const uint4 *)from);
    words[0] = got.x, words[1] = got.y, words[2] = got.z, words[3] = got.w;
}

RP_MATHS void rp_store_pairs(char *to, const unsigned words[4]) {
    *(uint4 *)to = {words[0], words[1], words[2], words[3]};
}

RP_MATHS void rp_load_run(const char *row, int type, unsigned index, float run[RP_RUN]) {
    const char *from = row + (rp_u64)index * (RP_RUN * RP_TYPE_SIZE(type));
    unsigned words[RP_RUN];
    rp_load_pairs(from, words);
    if (type == RP_F32)
        rp_load_pairs(from + 16, words + 4);
    RP_UNROLL
    for (int i = 0; i < RP_RUN; i++)
        run[i] = type == RP_F32 ? rp_float_of(words[i]) : (float)(unsigned short)(words[i / 2] >> i % 2 * 16);
}

RP_MATHS void rp_pair_extremes(const unsigned *words, int count, unsigned least[2], unsigned greatest[2]) {
    unsigned low = ~0u, high = 0;
    RP_UNROLL
    for (int i = 0; i < count; i++) {
        low = __vminu2(low, words[i]);
        high = __vmaxu2(high, words[i]);
    }
    least[0] = low & 0xffff, least[1] = low >> 16, greatest[0] = high & 0xffff, greatest[1] = high >> 16;
}

/* Folds what the last thread of each of the first `warps` warps holds. */
template <class T, class Fold> RP_MATHS T rp_fold_warps(T own, unsigned warps, Fold fold) {
    __shared__ T by_warp[32];
    __syncthreads();
    if (threadIdx.x % 32 == 31)
        by_warp[threadIdx.x / 32] = own;
    __syncthreads();
    T all = 0;
    for (unsigned warp = 0; warp < warps; warp++)
        all = fold(all, by_warp[warp]);
    return all;
}

struct rp_adding {
    template <class T> __device__ T operator()(T a, T b) const {
        return a + b;
    }
};

RP_MATHS rp_u64 rp_block_sum(rp_u64 own) {
    for (int distance = 16; distance; distance /= 2)
        own += __shfl_xor_sync(RP_WHOLE_WARP, own, distance);
    return rp_fold_warps(own, RP_THREADS / 32, rp_adding());
}

RP_MATHS unsigned rp_block_max(unsigned own) {
    own = rp_warp_max(own);
    return rp_fold_warps(own, RP_THREADS / 32, [](unsigned a, unsigned b) { return max(a, b); });
}

RP_MATHS rp_u64 rp_block_prefix_sum(rp_u64 own) {
    rp_u64 so_far = own;
    for (int distance = 1; distance < 32; distance *= 2) {
        rp_u64 earlier = __shfl_up_sync(RP_WHOLE_WARP, so_far, distance);
        so_far += threadIdx.x % 32 >= distance ? earlier : 0;
    }
    return rp_fold_warps(so_far, threadIdx.x / 32, rp_adding()) + so_far - own;
}

#endif
