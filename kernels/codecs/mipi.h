/* Unpacks MIPI's RAW10, RAW12 and RAW14. A group of 4, 2 or 4 samples holds each one's top 8 bits in a byte,
 * and then all their low bits, the first sample's lowest. */
#ifndef RP_KERNELS_CODECS_MIPI_H
#define RP_KERNELS_CODECS_MIPI_H

#include "kernels/engine/frame_kernel.h"

typedef struct rp_mipi_decode_values {
    unsigned bits, rows;
} rp_mipi_decode_values;

/* A run takes `bits` bytes, at an even address. */
RP_MATHS void rp_unpack_run(const unsigned short *from, unsigned bits, unsigned words[RP_RUN / 2]) {
    const unsigned low_bits = bits - 8, group = bits == 12 ? 2 : 4, group_bytes = group * bits / 8;
    unsigned bytes[16] = {0};
    RP_UNROLL
    for (unsigned i = 0; i < bits; i += 2) {
        unsigned pair = from[i / 2];
        bytes[i] = pair & 255;
        bytes[i + 1] = pair >> 8;
    }
    RP_UNROLL
    for (unsigned i = 0; i < RP_RUN; i++) {
        unsigned first = i / group * group_bytes, lows = first + group;
        unsigned low = (bytes[lows] | bytes[lows + 1] << 8 | bytes[lows + 2] << 16) >> i % group * low_bits;
        unsigned sample = bytes[first + i % group] << low_bits | (low & ((1u << low_bits) - 1));
        words[i / 2] = i % 2 ? words[i / 2] | sample << 16 : sample;
    }
}

RP_MATHS void rp_unpack_band(const rp_frame_tile *at, unsigned rows, unsigned bits) {
    rp_band band = rp_band_of(at, rows);
    unsigned pitch = at->pass->out[0].info[at->camera].pitch, runs = (at->info.width + RP_RUN - 1) / RP_RUN;
    char *first = (char *)at->pass->out[0].frames[at->camera] + (rp_u64)at->tile * rows * pitch;
    RP_BLOCK_FOR(i, band.rows * runs) {
        rp_u64 y = i / runs, run = i % runs;
        unsigned words[RP_RUN / 2];
        rp_unpack_run((const unsigned short *)(band.first + y * at->info.pitch + run * bits), bits, words);
        rp_store_pairs(first + y * pitch + run * sizeof words, words);
    }
}

RP_MATHS void rp_mipi_decode(const rp_mipi_decode_values *values, const rp_frame_tile *at) {
    if (values->bits == 10)
        rp_unpack_band(at, values->rows, 10);
    else if (values->bits == 12)
        rp_unpack_band(at, values->rows, 12);
    else
        rp_unpack_band(at, values->rows, 14);
}

#ifdef RP_HOST_HALF
static int rp_set_up_mipi(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    *(rp_mipi_decode_values *)phase->values =
        (rp_mipi_decode_values){rp_packed_bits(phase->layout.coding), rp_split_into_bands(phase)};
    phase->values_size = sizeof(rp_mipi_decode_values);
    phase->operation = RP_OP_mipi_decode;
    phase->layout.coding = RP_PIXELS;
    phase->writes = true;
    return RP_OK;
}
#endif

#endif
