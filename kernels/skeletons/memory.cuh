/* Runs of samples, moved between global memory and registers in the widest accesses that fit. */
#ifndef RP_KERNELS_MEMORY_CUH
#define RP_KERNELS_MEMORY_CUH

#include "kernels/engine/geometry.h"
#include "kernels/engine/maths.h"

#define RP_METHOD __device__ __forceinline__

template <class Byte> RP_MATHS Byte *rp_advance(Byte *from, unsigned count, unsigned bytes) {
#ifdef RP_KERNELS_JOINED_CUH
    /* The compiler's own order takes three instructions, though it suits the plain kernels better. */
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(from) : "r"(count), "r"(bytes));
    return from;
#else
    return from + (size_t)count * bytes;
#endif
}

RP_MATHS void rp_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* For each warp, room for 16 runs of RP_TRADED_BYTES. */
RP_MATHS uint4 *rp_trading_table() {
    __shared__ uint4 table[RP_BLOCK_THREADS / 32 * (RP_TRADED_BYTES ? RP_TRADED_BYTES : 1)];
    return table;
}

/* COUNT samples of SIZE bytes. Their address is a multiple of the access's width, because rows
 * are padded and a run starts at a multiple of its length. */
template <int SIZE, int COUNT> struct rp_run {
    static constexpr int bytes = SIZE * COUNT;
    static constexpr int access = bytes % 16 == 0 ? 16 : bytes & -bytes;
    unsigned words[access == 1 ? COUNT : (bytes + 3) / 4]; /* bytes that are stored singly are not packed */

    RP_METHOD void load(const char *from) {
        RP_UNROLL
        for (int at = 0; at < bytes; at += access) {
            unsigned *to = words + at / 4;
            if constexpr (access == 16) {
                uint4 got = __ldg((const uint4 *)(from + at));
                to[0] = got.x, to[1] = got.y, to[2] = got.z, to[3] = got.w;
            } else if constexpr (access == 8) {
                uint2 got = __ldg((const uint2 *)(from + at));
                to[0] = got.x, to[1] = got.y;
            } else if constexpr (access == 4) {
                *to = __ldg((const unsigned *)(from + at));
            } else {
                unsigned got = __ldg((const unsigned short *)(from + at));
                *to = at % 4 ? *to | got << 16 : got;
            }
        }
    }

    /* In assembly, so that the compiler knows that no stage's values change. */
    RP_METHOD void store(char *to) const {
        RP_UNROLL
        for (int at = 0; at < bytes; at += access) {
            const unsigned *from = words + at / 4;
            if constexpr (access == 16)
                asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to + at), "r"(from[0]),
                             "r"(from[1]), "r"(from[2]), "r"(from[3]));
            else if constexpr (access == 8 &&
                               SIZE == 1) /* no pass reads bytes, so they need not stay cached */
                asm volatile("st.global.cs.v2.b32 [%0], {%1, %2};" ::"l"(to + at), "r"(from[0]),
                             "r"(from[1]));
            else
                asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(to + at), "r"(from[0]), "r"(from[1]));
        }
    }

    /* Under a predicate, as a branch around so little would cost as much again. */
    RP_METHOD void store_if(bool is_wanted, char *to) const {
#define RP_STORE_IF(type, word)                                                                              \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global." type " [%0], %1; }" ::"l"(to + at),   \
                 "r"(word), "r"((int)is_wanted))
        RP_UNROLL
        for (int at = 0; at < bytes; at += access) {
            if constexpr (access == 1)
                RP_STORE_IF("b8", words[at]);
            else if constexpr (access == 2)
                RP_STORE_IF("b16", words[at / 4] >> at % 4 * 8);
            else
                RP_STORE_IF("b32", words[at / 4]);
        }
    }

    /* Threads with long runs would each write a part of many sectors. So half a warp at a time lays its runs
     * out in shared memory, and the whole warp stores them, side by side. A thread with a null address stores
     * nothing. */
    RP_METHOD void store_traded(char *to) const {
        constexpr int QUADS = bytes / 16;
        uint4 *table = rp_trading_table() + threadIdx.x / 32 * RP_TRADED_BYTES;
        unsigned own = threadIdx.x % 32;
        RP_UNROLL
        for (int half = 0; half < 2; half++) {
            __syncwarp();
            RP_UNROLL
            for (int i = 0; i < QUADS; i++)
                if (own / 16 == half)
                    table[own % 16 * QUADS + i] =
                        make_uint4(words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
            __syncwarp();
            RP_UNROLL
            for (int first = 0; first < 16 * QUADS; first += 32) {
                unsigned quad = min(first + own, 16u * QUADS - 1);
                char *run = (char *)__shfl_sync(RP_WHOLE_WARP, (size_t)to, 16 * half + quad / QUADS);
                uint4 part = table[quad];
                if (run && first + own < 16 * QUADS)
                    rp_run<4, 4>{{part.x, part.y, part.z, part.w}}.store(run + quad % QUADS * 16);
            }
        }
    }

    RP_METHOD float operator[](int i) const {
        if constexpr (SIZE == 4) {
            return __uint_as_float(words[i]);
        } else {
            /* Written so, either half converts in one instruction. */
            unsigned short halves[2];
            asm("mov.b32 {%0, %1}, %2;" : "=h"(halves[0]), "=h"(halves[1]) : "r"(words[i / 2]));
            float converted;
            asm("cvt.rn.f32.u16 %0, %1;" : "=f"(converted) : "h"(halves[i % 2]));
            return converted;
        }
    }

    /* Takes the low SIZE bytes of each, or as single bytes that number BYTE. */
    template <int BYTE = 0> RP_METHOD void pack(const unsigned *samples) {
        auto sample = [&](int i) { return samples[i < COUNT ? i : 0]; };
        RP_UNROLL
        for (int word = 0; word < sizeof words / 4; word++) {
            int i = word * 4 / SIZE;
            if constexpr (access == 1)
                words[word] = samples[word] >> 8 * BYTE;
            else if constexpr (SIZE == 4)
                words[word] = sample(i);
            else if constexpr (SIZE == 2)
                words[word] = __byte_perm(sample(i), sample(i + 1), 0x5410);
            else
                words[word] =
                    __byte_perm(__byte_perm(sample(i), sample(i + 1), 0x40 + 0x11 * BYTE),
                                __byte_perm(sample(i + 2), sample(i + 3), 0x40 + 0x11 * BYTE), 0x5410);
        }
    }
};

#endif
