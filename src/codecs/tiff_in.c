#include "codecs/tiff_in.h"

#include "codecs/deflate_in.h"
#include "formats/image/codec.h"
#include "kernels/codecs/tiff/inflate.h"
#include "kernels/codecs/tiff/lzw.h"

const rp_device_codec rp_lzw_decoder = {"kernels/codecs/tiff/lzw.h", {RP_LZW_KERNELS(RP_CODEC_KERNEL)}};
const rp_device_codec rp_tiff_inflater = {"kernels/codecs/tiff/inflate.h",
                                          {RP_TIFF_INFLATE_KERNELS(RP_CODEC_KERNEL)}};

#ifdef RP_HAVE_TIFF
#include "codecs/tiff_streams.h"
#include "formats/image/tiff/state.h"

#include <string.h>
#include <sys/param.h>

/* Enough to occupy a device. More would only cut more streams, whose codes are then read twice. */
enum { WANTED_PIECES = 512, LONGEST_PIECE = 256 << 10 };

/* Counts the pieces of the streams that are cut, or of the others, and lists them unless `pieces` is NULL. */
static unsigned list_pieces(const rp_tiff_frame *frame, unsigned piece_bytes, bool cut,
                            rp_lzw_piece *pieces) {
    const rp_tiff_stream *streams = rp_tiff_streams(frame);
    unsigned count = 0;
    for (unsigned i = 0; i < frame->stream_count; i++) {
        if ((streams[i].length > piece_bytes) != cut)
            continue;
        for (unsigned index = 0; index * piece_bytes < streams[i].length; index++, count++)
            if (pieces)
                pieces[count] = (rp_lzw_piece){i, index};
    }
    return count;
}

static bool has_compression(const rp_reader *reader, int compression) {
    return ((const rp_tiff_reader *)reader->state)->page.compression == compression;
}

bool rp_pack_lzw_tiff(rp_reader *reader, rp_packet *packet) {
    rp_tiff_frame *frame =
        has_compression(reader, COMPRESSION_LZW) ? rp_pack_tiff_streams(reader, packet) : NULL;
    if (!frame)
        return false;
    unsigned piece_bytes = MIN(MAX(packet->length / WANTED_PIECES, RP_LZW_SHORTEST_PIECE), LONGEST_PIECE);
    unsigned cut = list_pieces(frame, piece_bytes, true, NULL);
    unsigned all = cut + list_pieces(frame, piece_bytes, false, NULL);
    rp_lzw_pieces *appendix = rp_add_tiff_appendix(packet, sizeof *appendix + all * sizeof(rp_lzw_piece));
    if (!appendix)
        return false;
    appendix->bits = piece_bytes * 8;
    list_pieces(frame, piece_bytes, true, (rp_lzw_piece *)(appendix + 1));
    list_pieces(frame, piece_bytes, false, (rp_lzw_piece *)(appendix + 1) + cut);

    packet->codec = &rp_lzw_decoder;
    packet->zeroed_bytes = frame->decompressed = roundup(cut * sizeof(rp_lzw_findings), 64);
    packet->work_bytes += frame->decompressed;
    const unsigned blocks[] = {cut, cut, all, rp_tiff_place_blocks(frame)};
    memcpy(packet->blocks, blocks, sizeof blocks);
    return true;
}

_Static_assert(offsetof(rp_tiff_frame, appendix) == 0, "the inflater finds its plan by the first word");

bool rp_pack_deflated_tiff(rp_reader *reader, rp_packet *packet) {
    bool is_deflated =
        has_compression(reader, COMPRESSION_ADOBE_DEFLATE) || has_compression(reader, COMPRESSION_DEFLATE);
    rp_tiff_frame *frame = is_deflated ? rp_pack_tiff_streams(reader, packet) : NULL;
    if (!frame)
        return false;
    const unsigned count = frame->stream_count;
    rp_inflate_plan *plan = rp_add_tiff_appendix(packet, sizeof *plan + count * sizeof(rp_zlib_stream));
    if (!plan)
        return false;
    rp_tiff_stream *streams = (rp_tiff_stream *)(frame + 1);
    rp_zlib_stream *deflated = (rp_zlib_stream *)(plan + 1);
    for (unsigned i = 0; i < count; i++)
        deflated[i] = (rp_zlib_stream){streams[i].offset, streams[i].length, .length = streams[i].size};
    packet->work_bytes = 0;
    if (!rp_plan_inflating(packet, plan, deflated, count))
        return false;
    for (unsigned i = 0; i < count; i++)
        streams[i].place = deflated[i].first_cell;
    frame->decompressed = plan->cells;
    frame->is_in_cells = true;
    packet->codec = &rp_tiff_inflater;
    packet->blocks[RP_INFLATE_KERNEL_COUNT] = rp_tiff_place_blocks(frame);
    return true;
}

#else

bool rp_pack_lzw_tiff(rp_reader *reader, rp_packet *packet) {
    (void)reader, (void)packet;
    return false;
}

bool rp_pack_deflated_tiff(rp_reader *reader, rp_packet *packet) {
    (void)reader, (void)packet;
    return false;
}

#endif
