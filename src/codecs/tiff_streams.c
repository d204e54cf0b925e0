#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "codecs/tiff_streams.h"
#include "formats/image/tiff/state.h"
#include "kernels/codecs/tiff/place.h"

#include <sys/param.h>

enum {
    LONGEST_STREAM = 1 << 28, /* so that its bits can be counted in a word */
    LARGEST_GAP = 256,        /* between streams that are read in one call */
    SPARE_BYTES = 4 << 20,    /* for tiles that overhang a small frame */
};

_Static_assert((int)RP_MAX_CHANNELS <= (int)RP_TIFF_MOST_CHANNELS, "tiff_place keeps one pixel");

static bool is_usual(const rp_tiff_reader *state) {
    const rp_tiff_page *page = &state->page;
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetField(state->file.tiff, TIFFTAG_FILLORDER, &fill_order);
    return page->sample_format == SAMPLEFORMAT_UINT && (page->bits == 8 || page->bits == 16) &&
           page->kept_count == page->samples && !page->palette[0] && page->photometric != PHOTOMETRIC_YCBCR &&
           !page->shift && !rp_tiff_has_holes(&state->holes) && fill_order == FILLORDER_MSB2LSB;
}

static bool describe(const rp_tiff_reader *state, rp_tiff_frame *frame) {
    const rp_tiff_page *page = &state->page;
    TIFF *tiff = state->file.tiff;
    uint16_t predictor = PREDICTOR_NONE;
    TIFFGetField(tiff, TIFFTAG_PREDICTOR, &predictor);
    *frame = (rp_tiff_frame){
        .width = page->width,
        .height = page->height,
        .channels = page->samples,
        .planes = page->planar ? page->samples : 1,
        .tile_width = page->block_width,
        .tile_height = page->block_height,
        .across = rp_divide_up(page->width, page->block_width),
        .down = rp_divide_up(page->height, page->block_height),
        .stream_count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff),
        .sample_bytes = page->bits / 8,
        .is_big_endian = TIFFIsBigEndian(tiff),
        .has_predictor = predictor == PREDICTOR_HORIZONTAL,
        .inversion = page->photometric == PHOTOMETRIC_MINISWHITE ? (1u << page->bits) - 1 : 0,
    };
    return (predictor == PREDICTOR_NONE || frame->has_predictor) &&
           frame->stream_count == (uint64_t)frame->planes * frame->down * frame->across;
}

/* Gives each stream its place and size. Returns the size of them all, or 0 if that is out of proportion. */
static size_t place_streams(const rp_tiff_frame *frame, bool is_tiled, rp_tiff_stream *streams) {
    uint64_t pixel_bytes = (uint64_t)frame->channels * frame->sample_bytes, place = 0;
    uint64_t row_bytes = frame->tile_width * pixel_bytes / frame->planes;
    uint64_t most = MIN(2 * pixel_bytes * frame->width * frame->height + SPARE_BYTES, INT32_MAX);
    for (unsigned i = 0; i < frame->stream_count; i++) {
        unsigned rows = frame->tile_height;
        if (!is_tiled)
            rows = MIN(rows, frame->height - i % frame->down * rows);
        streams[i] = (rp_tiff_stream){.place = place, .size = row_bytes * rows};
        place += row_bytes * rows;
        if (place > most)
            return 0;
    }
    return place;
}

/* Appends the file's bytes from `start` to `end`. */
static bool read_run(const rp_reader *reader, uint64_t start, uint64_t end, rp_packet *packet) {
    rp_error ignored;
    size_t at = packet->length;
    packet->length += end - start;
    return packet->length <= MIN(packet->room, INT32_MAX) &&
           rp_read_exactly(fileno(reader->stream), (int64_t)start, packet->bytes + at, end - start,
                           &ignored) == RP_OK;
}

static bool read_streams(const rp_reader *reader, rp_tiff_stream *streams, unsigned count,
                         rp_packet *packet) {
    TIFF *tiff = ((const rp_tiff_reader *)reader->state)->file.tiff;
    uint64_t start = 0, end = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t offset = TIFFGetStrileOffset(tiff, i), length = TIFFGetStrileByteCount(tiff, i);
        /* libtiff objects to a length that is far beyond the size. */
        if (offset == 0 || offset > (uint64_t)reader->file.st_size || length == 0 ||
            length > MIN(2 * (uint64_t)streams[i].size + 1024, LONGEST_STREAM))
            return false;
        if (i == 0 || offset - end > LARGEST_GAP) {
            if (!read_run(reader, start, end, packet))
                return false;
            start = offset;
        }
        end = offset + length;
        streams[i].offset = packet->length + offset - start;
        streams[i].length = length;
    }
    return read_run(reader, start, end, packet);
}

rp_tiff_frame *rp_pack_tiff_streams(rp_reader *reader, rp_packet *packet) {
    const rp_tiff_reader *state = reader->state;
    rp_tiff_frame *frame = (rp_tiff_frame *)packet->bytes;
    rp_tiff_stream *streams = (rp_tiff_stream *)(frame + 1);
    if (!reader->unread || packet->room < sizeof *frame || !is_usual(state) || !describe(state, frame))
        return NULL;
    packet->length = sizeof *frame + frame->stream_count * sizeof *streams;
    if (packet->length > packet->room)
        return NULL;
    packet->work_bytes = place_streams(frame, TIFFIsTiled(state->file.tiff), streams);
    return packet->work_bytes && read_streams(reader, streams, frame->stream_count, packet) ? frame : NULL;
}

void *rp_add_tiff_appendix(rp_packet *packet, size_t size) {
    rp_tiff_frame *frame = (rp_tiff_frame *)packet->bytes;
    frame->appendix = roundup(packet->length, 64);
    packet->length = frame->appendix + size;
    return packet->length <= packet->room ? packet->bytes + frame->appendix : NULL;
}

#endif
