/* maths.h for the GPU: one sample at a time. */
#ifndef RP_KERNELS_MATHS_GPU_CUH
#define RP_KERNELS_MATHS_GPU_CUH

#define RP_MATHS static __device__ __forceinline__
#define RP_UNROLL _Pragma("unroll")
/* Loops over cameras unroll only while their values fit in registers. */
#ifdef RP_MANY_CAMERAS
#define RP_UNROLL_CAMERAS _Pragma("unroll 1")
#else
#define RP_UNROLL_CAMERAS RP_UNROLL
#endif

/* The skeletons keep every thread of a warp running, also past a frame's edge. */
#define RP_WHOLE_WARP 0xffffffffu

typedef float rp_vf, rp_unaligned_vf;
typedef int rp_vi;
typedef bool rp_vm;

#define rp_splat(x) (x)
#define rp_fma __fmaf_rn
#define rp_any(mask) (mask)
#define rp_min fminf
#define rp_max fmaxf
#define rp_clamp_unit __saturatef
#define rp_abs fabsf
#define rp_bits __float_as_int
#define rp_from_bits __int_as_float
#define rp_floor_biased(v) __fadd_rd(v, RP_BIAS)
#define rp_to_float(index) ((float)(index))
#define rp_one_where(mask) ((int)(mask))

#define RP_LANES 1
#define RP_EACH_LANE for (int lane = 0; lane < 1; lane++)
#define RP_LANE(v) (v)
#define RP_FIRST_LANE(v) (v)

RP_MATHS rp_vf rp_select(rp_vm mask, rp_vf a, rp_vf b) {
    return mask ? a : b;
}

RP_MATHS rp_vf rp_if_at_most(rp_vf v, float limit, rp_vf a, rp_vf b) {
    return v <= limit ? a : b;
}

RP_MATHS rp_vf rp_at_most(rp_vf v, float limit) {
#if __CUDA_ARCH__ >= 800
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(v) : "f"(limit));
    return v;
#else
    return v > limit ? limit : v;
#endif
}

RP_MATHS rp_vf rp_at_least(rp_vf v, float limit) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(v) : "f"(limit));
    return v;
#else
    return v < limit ? limit : v;
#endif
}

RP_MATHS rp_vf rp_clamp(rp_vf v, float low, float high) {
    return fminf(fmaxf(v, low), high);
}

/* (v & 0x007fffff) | 0x3f800000, which the compiler would make two instructions. */
RP_MATHS rp_vf rp_mantissa(rp_vf v) {
    int bits;
    asm("lop3.b32 %0, %1, 0x007fffff, 0x3f800000, 0xea;" : "=r"(bits) : "r"(rp_bits(v)));
    return rp_from_bits(bits);
}

RP_MATHS float rp_rough_reciprocal(float v) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(v));
    return v;
}

/* One Newton step from the hardware's estimate rounds correctly in this range, with no branch. */
RP_MATHS rp_vf rp_reciprocal(rp_vf v) {
    float estimate = rp_rough_reciprocal(v);
    return rp_fma(estimate, rp_fma(-v, estimate, 1.0f), estimate);
}

/* Over a whole warp, for 32-bit integers. */
#if __CUDA_ARCH__ >= 800
#define RP_WARP_FOLD(name) own = __reduce_##name##_sync(RP_WHOLE_WARP, own)
#else
#define RP_WARP_FOLD(name)                                                                                   \
    for (int distance = 16; distance; distance /= 2)                                                         \
    own = name(own, __shfl_xor_sync(RP_WHOLE_WARP, own, distance))
#endif

template <class T> RP_MATHS T rp_warp_min(T own) {
    RP_WARP_FOLD(min);
    return own;
}

template <class T> RP_MATHS T rp_warp_max(T own) {
    RP_WARP_FOLD(max);
    return own;
}

/* Each thread holds one entry, which spares the address arithmetic. */
RP_MATHS rp_vf rp_lookup16(const float *table, rp_vi index) {
    float own = table[threadIdx.x % 16], found;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(found) : "f"(own), "r"(index));
    return found;
}

#endif
