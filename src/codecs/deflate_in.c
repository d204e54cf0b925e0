#include "codecs/deflate_in.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_PACKET = 1 << 28, /* so that its bits can be counted in a word */
    MOST_CELLS = 1 << 30,     /* and the work memory's bytes */
    SHORTEST_STREAM = 8,
    MOST_SPAN_TILES = 8,
    WANTED_SPAN_CELLS = 32 * 1024,
};

/* A well compressed frame gets short spans, so that its bytes are still written by many warps. */
static unsigned choose_span_bits(const rp_zlib_stream *streams, unsigned count) {
    uint64_t size = 0, length = 0;
    for (unsigned i = 0; i < count; i++) {
        size += streams[i].size;
        length += streams[i].length;
    }
    uint64_t tiles = size * WANTED_SPAN_CELLS / MAX(length, 1) / (sizeof(unsigned) * RP_TILE_WORDS);
    return MIN(MAX(tiles, 1), MOST_SPAN_TILES) * 32 * RP_TILE_WORDS;
}

static unsigned add_work(rp_packet *packet, size_t size) {
    size_t offset = roundup(packet->work_bytes, 64);
    packet->work_bytes = offset + size;
    return offset;
}

bool rp_plan_inflating(rp_packet *packet, rp_inflate_plan *plan, rp_zlib_stream *streams, unsigned count) {
    if (packet->length >= LONGEST_PACKET)
        return false;
    *plan = (rp_inflate_plan){.stream_count = count,
                              .span_bits = choose_span_bits(streams, count),
                              .streams = (unsigned char *)streams - packet->bytes};
    unsigned spans = 0, segments = 0, cells = 0;
    for (rp_zlib_stream *stream = streams; stream < streams + count; stream++) {
        if (stream->size < SHORTEST_STREAM || stream->length == 0 || stream->length > MOST_CELLS - cells)
            return false;
        stream->first_span = spans;
        stream->first_segment = segments;
        stream->first_cell = cells;
        spans += rp_span_count(stream, plan->span_bits);
        segments += rp_segment_count(stream);
        cells += roundup(stream->length, RP_CELL_GROUP);
    }
    plan->sums = add_work(packet, count * sizeof(rp_adler_sums));
    plan->marks = add_work(packet, segments * sizeof(unsigned));
    packet->zeroed_bytes = packet->work_bytes;
    plan->spans = add_work(packet, spans * sizeof(rp_inflate_span));
    /* A block's end cuts a tile short, and a walk may go on into the next span. */
    plan->span_notes = spans > count ? 2 * plan->span_bits / (32 * RP_TILE_WORDS) + 4 : 0;
    plan->notes = add_work(packet, (size_t)spans * plan->span_notes * sizeof(rp_tile_note));
    plan->cells = add_work(packet, cells * sizeof(unsigned short));

    /* Streams of a single span need no linking, and those of a single segment have no tails. */
    const unsigned linked = spans > count ? spans : 0;
    const unsigned blocks[RP_INFLATE_KERNEL_COUNT] = {
        spans, linked, linked, linked ? count : 0, spans, segments, segments > count ? count : 0, segments};
    memcpy(packet->blocks, blocks, sizeof blocks);
    return true;
}
