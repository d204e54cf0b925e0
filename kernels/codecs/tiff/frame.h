/* A TIFF page as a packet. Each strip or tile is a *stream*, which a codec's first kernels decompress into
 * the work memory. Its last kernel is tiff_place. */
#ifndef RP_KERNELS_TIFF_FRAME_H
#define RP_KERNELS_TIFF_FRAME_H

#include "kernels/engine/codec_kernel.h"

typedef struct rp_tiff_stream {
    unsigned offset, length; /* of its bytes, in the packet */
    unsigned place, size;    /* of its decompressed bytes, which follow those of the streams before */
} rp_tiff_stream;

/* The packet starts with this, and the streams' table follows it, in TIFF's order. */
typedef struct rp_tiff_frame {
    unsigned appendix; /* where the decompressor's own description is, in the packet */
    unsigned width, height, channels;
    unsigned planes;                  /* 1, or one for each channel */
    unsigned tile_width, tile_height; /* a strip is a tile as wide as the frame */
    unsigned across, down, stream_count;
    unsigned sample_bytes, is_big_endian;
    unsigned has_predictor;
    unsigned inversion;    /* the bits to flip, where zero is white */
    unsigned decompressed; /* where the streams' places count from, in the work memory; even */
    unsigned is_in_cells;  /* each decompressed byte takes 16 bits, and places count those */
} rp_tiff_frame;

RP_MATHS const rp_tiff_stream *rp_tiff_streams(const rp_tiff_frame *frame) {
    return (const rp_tiff_stream *)(frame + 1);
}

#endif
