/* What the host tells inflate.h's kernels, and their work memory. */
#ifndef RP_KERNELS_INFLATE_PLAN_H
#define RP_KERNELS_INFLATE_PLAN_H

#include "kernels/engine/codec_kernel.h"

enum {
    RP_INFLATE_LANES = 32,
    RP_STRETCH_WORDS = 17, /* what a lane decodes at a time; odd, so that lanes read different banks */
    RP_TILE_WORDS = RP_INFLATE_LANES * RP_STRETCH_WORDS,
    RP_CELL_GROUP = 8, /* cells that are loaded or stored at once */
    RP_SEGMENT_CELLS = 128 * 1024,
    RP_RESOLVE_THREADS = 512,
};

/* They come first in a codec's list. */
#define RP_INFLATE_KERNELS(KERNEL)                                                                           \
    KERNEL(inflate_find, 64)                                                                                 \
    KERNEL(inflate_guess, RP_INFLATE_LANES)                                                                  \
    KERNEL(inflate_count, RP_INFLATE_LANES)                                                                  \
    KERNEL(inflate_link, 128)                                                                                \
    KERNEL(inflate_emit, RP_INFLATE_LANES)                                                                   \
    KERNEL(inflate_resolve, RP_RESOLVE_THREADS)                                                              \
    KERNEL(inflate_tails, 1024)                                                                              \
    KERNEL(inflate_settle, 512)

typedef struct rp_zlib_stream {
    unsigned start, size; /* in the packet, from its header to its Adler sum */
    unsigned length;      /* of its bytes, when inflated */
    unsigned first_cell;  /* a multiple of RP_CELL_GROUP */
    unsigned first_span, first_segment;
} rp_zlib_stream;

/* The packet's first word is its offset. */
typedef struct rp_inflate_plan {
    unsigned stream_count, span_bits, span_notes;
    unsigned streams;                          /* their offset in the packet */
    unsigned sums, marks, spans, notes, cells; /* offsets in the work memory; the first two start as zeros */
} rp_inflate_plan;

/* Positions count bits from the packet's start, so 0 is none. */
typedef struct rp_inflate_span {
    unsigned start;
    unsigned block;      /* that `start` lies in: see rp_block_name. 0 if a header comes first */
    unsigned last_block; /* of the coded blocks whose headers were found in this span */
    int next;            /* the stream's span at whose start it ends; RP_WALK_AT_END or RP_WALK_FAILED */
    unsigned length;     /* of what it decodes to */
    unsigned offset;     /* of that in the stream's bytes, or RP_UNLINKED */
    unsigned noted;      /* how many of its tiles have notes */
} rp_inflate_span;

enum { RP_WALK_FAILED = -1, RP_WALK_AT_END };

/* What counting found out about a tile, which emitting need not find again. */
typedef struct rp_tile_note {
    unsigned stretches[RP_INFLATE_LANES]; /* 256 times the cells, plus the bits before the first code */
    unsigned short end;
    unsigned char lanes, stop;
} rp_tile_note;

#define RP_UNLINKED 0xffffffffu

/* Adler's two sums. Each has the number of segments that have added to it in its high half. */
typedef struct rp_adler_sums {
    rp_u64 halves[2];
} rp_adler_sums;

RP_MATHS const rp_inflate_plan *rp_inflate_plan_of(const rp_codec_job *job) {
    return (const rp_inflate_plan *)(job->packet + *(const unsigned *)job->packet);
}

RP_MATHS const rp_zlib_stream *rp_zlib_streams(const rp_codec_job *job) {
    return (const rp_zlib_stream *)(job->packet + rp_inflate_plan_of(job)->streams);
}

RP_MATHS unsigned short *rp_stream_cells(const rp_codec_job *job, const rp_zlib_stream *stream) {
    return (unsigned short *)(job->work + rp_inflate_plan_of(job)->cells) + stream->first_cell;
}

RP_MATHS rp_inflate_span *rp_stream_spans(const rp_codec_job *job, const rp_zlib_stream *stream) {
    return (rp_inflate_span *)(job->work + rp_inflate_plan_of(job)->spans) + stream->first_span;
}

RP_MATHS unsigned rp_span_count(const rp_zlib_stream *stream, unsigned span_bits) {
    return (8 * stream->size + span_bits - 1) / span_bits;
}

RP_MATHS unsigned rp_segment_count(const rp_zlib_stream *stream) {
    return (stream->length + RP_SEGMENT_CELLS - 1) / RP_SEGMENT_CELLS;
}

/* The stream that has this one of the job's spans, or segments. */
RP_MATHS const rp_zlib_stream *rp_stream_with(const rp_codec_job *job, unsigned index, bool is_segment) {
    const rp_zlib_stream *first = rp_zlib_streams(job);
    for (unsigned count = rp_inflate_plan_of(job)->stream_count; count > 1; count -= count / 2) {
        const rp_zlib_stream *middle = first + count / 2;
        if ((is_segment ? middle->first_segment : middle->first_span) <= index)
            first = middle;
    }
    return first;
}

/* The position of the Adler sum. */
RP_MATHS unsigned rp_blocks_end(const rp_zlib_stream *stream) {
    return 8 * (stream->start + stream->size - 4);
}

#endif
