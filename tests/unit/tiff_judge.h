/* Holds the device's TIFF decoders, run on the CPU, against libtiff. */
#ifndef RP_TESTS_TIFF_JUDGE_H
#define RP_TESTS_TIFF_JUDGE_H

#include "codec_runner.h"
#include "codecs/tiff_in.h"
#include "core/system.h"
#include "formats/image/format.h"

typedef enum tiff_outcome {
    REFUSED, /* by libtiff, and not decoded by the device either */
    DECLINED,
    DOUBTED,
    EQUAL,
    WRONG,
} tiff_outcome;

typedef bool tiff_packer(rp_reader *reader, rp_packet *packet);

/* Of a reader at its page, which libtiff reads after the packer. */
static inline tiff_outcome judge_tiff(rp_reader *reader, tiff_packer *pack, codec_function *const *kernels) {
    rp_layout layout = rp_reader_info(reader)->layout;
    size_t pitch = rp_layout_row_bytes(&layout), size = pitch * layout.height;
    rp_image ours = {layout, pitch, codec_memory(size)}, theirs = {layout, pitch, codec_memory(size)};
    rp_packet packet = {.room = 2 * size + (256 << 10)};
    packet.bytes = rp_allocate_samples(packet.room);
    tiff_outcome outcome = !pack(reader, &packet)                            ? DECLINED
                           : run_codec(kernels, &packet, &ours, NULL).doubts ? DOUBTED
                                                                             : EQUAL;
    rp_error error;
    if (rp_reader_read(reader, &theirs, &error) != RP_OK)
        outcome = outcome == EQUAL ? WRONG : REFUSED;
    else if (outcome == EQUAL && memcmp(ours.data, theirs.data, size) != 0)
        outcome = WRONG;
    free(packet.bytes);
    free(ours.data);
    free(theirs.data);
    return outcome;
}

#endif
