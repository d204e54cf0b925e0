/* sweep.h for the GPU: a team is a block. */
#ifndef RP_KERNELS_TEAM_GPU_CUH
#define RP_KERNELS_TEAM_GPU_CUH

#define RP_MEMBER threadIdx.x
#define RP_MEMBERS RP_BLOCK_THREADS
#define RP_TEAM __shared__
#define RP_ZEROED                                                                                            \
    {}
#define rp_team_wait __syncthreads
#define rp_team_count(counter) atomicAdd(counter, 1u)
#define rp_atomic_add atomicAdd
#define rp_atomic_max atomicMax
#define rp_atomic_min atomicMin
#define rp_atomic_replace(word, expected, wanted) (atomicCAS(word, expected, wanted) == (expected))
#define rp_atomic_read(word) (*(const volatile unsigned *)(word))
#define rp_bits_of __float_as_uint
#define rp_float_of __uint_as_float
#define rp_double_of __longlong_as_double
#define rp_lowest_bit(word) (__ffs(word) - 1)
#define rp_highest_bit(word) (31 - __clz(word))
#define rp_pair_min __vminu2
#define rp_pair_max __vmaxu2

typedef struct rp_quad {
    unsigned words[4];
} rp_quad;

RP_MATHS rp_quad rp_load_quad(const rp_quad *from) {
    uint4 got = __ldg((const uint4 *)from);
    return {{got.x, got.y, got.z, got.w}};
}

/* Folds what the last thread of each of the first `warps` warps holds. */
template <class T, class Fold> RP_MATHS T rp_fold_warps(T own, unsigned warps, Fold fold) {
    __shared__ T by_warp[RP_MEMBERS / 32];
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

RP_MATHS rp_u64 rp_team_sum(rp_u64 own) {
    for (int distance = 16; distance; distance /= 2)
        own += __shfl_xor_sync(RP_WHOLE_WARP, own, distance);
    return rp_fold_warps(own, RP_MEMBERS / 32, rp_adding());
}

RP_MATHS unsigned rp_team_max(unsigned own) {
#if __CUDA_ARCH__ >= 800
    own = __reduce_max_sync(RP_WHOLE_WARP, own);
#else
    for (int distance = 16; distance; distance /= 2)
        own = max(own, __shfl_xor_sync(RP_WHOLE_WARP, own, distance));
#endif
    return rp_fold_warps(own, RP_MEMBERS / 32, [](unsigned a, unsigned b) { return max(a, b); });
}

RP_MATHS rp_u64 rp_team_before(rp_u64 own) {
    rp_u64 so_far = own;
    for (int distance = 1; distance < 32; distance *= 2) {
        rp_u64 earlier = __shfl_up_sync(RP_WHOLE_WARP, so_far, distance);
        so_far += threadIdx.x % 32 >= distance ? earlier : 0;
    }
    return rp_fold_warps(so_far, threadIdx.x / 32, rp_adding()) + so_far - own;
}

#endif
