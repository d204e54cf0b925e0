#include "codecs/jpeg_out.h"

#include "formats/image/format.h"
#include "formats/image/jpeg_scan.h"
#include "kernels/codecs/jpeg/encode.h"

#include <string.h>
#include <sys/param.h>

const rp_device_codec rp_jpeg_encoder = {"kernels/codecs/jpeg/encode.h",
                                         {RP_JPEG_ENCODER_KERNELS(RP_CODEC_KERNEL)}};

enum {
    SPARE_BYTES = 64 << 10,
    LARGEST_SCAN = 1 << 28, /* so that its bits can be counted in a word */
};

/* A symbol's lowest four bits are the size of the value that follows it. */
static void enter_codes(const rp_jpeg_codes *codes, unsigned *entries) {
    unsigned code = 0, index = 0;
    for (unsigned length = 1; length <= 16; length++, code *= 2) {
        for (unsigned i = 0; i < codes->counts[length - 1]; i++, code++) {
            unsigned symbol = codes->values[index++], size = symbol & 15;
            entries[symbol] = code << size << RP_JPEG_LENGTH_BITS | (length + size);
        }
    }
}

static void describe_coding(const rp_jpeg_component *component, rp_jpeg_coding *coding) {
    static const unsigned char zigzag[64] = RP_JPEG_ZIGZAG;
    for (int i = 0; i < 64; i++) {
        unsigned divisor = 8 * component->steps[zigzag[i]];
        coding->divisors[i] = (rp_jpeg_divisor){divisor / 2, UINT32_MAX / divisor + 1};
    }
    enter_codes(&component->codes[0], coding->dc);
    enter_codes(&component->codes[1], coding->ac);
}

static void lay_out_work(rp_jpeg_encoding *frame, rp_packet *packet) {
    size_t list_bytes = (frame->chunk_count + 1) * sizeof(unsigned);
    rp_reserve_work(packet, sizeof(unsigned));
    packet->zeroed_bytes = packet->work_bytes;
    frame->places = rp_reserve_work(packet, list_bytes);
    frame->bit_starts = rp_reserve_work(packet, list_bytes);
    frame->byte_starts = rp_reserve_work(packet, list_bytes);
    frame->words = rp_reserve_work(packet, frame->capacity);
    packet->result_offset = frame->result = rp_reserve_work(packet, frame->capacity);
}

bool rp_prepare_jpeg(const rp_layout *layout, const rp_write_options *options, rp_packet *packet) {
    rp_jpeg_encoding *frame = (rp_jpeg_encoding *)packet->bytes;
    rp_jpeg_scan scan;
    rp_error ignored;
    if (packet->room < sizeof *frame || layout->type != RP_U8 ||
        rp_format_check(&rp_format_jpeg, layout, &ignored) != RP_OK ||
        !rp_jpeg_scan_to_write(layout, options->quality, &scan))
        return false;
    int factor = scan.components[0].across;
    *frame = (rp_jpeg_encoding){.width = layout->width,
                                .height = layout->height,
                                .mcu_squares = factor * factor + scan.component_count - 1,
                                .mcus_across = rp_divide_up(layout->width, 8L * factor)};
    frame->mcu_count = frame->mcus_across * rp_divide_up(layout->height, 8L * factor);
    frame->chunk_count = rp_divide_up(frame->mcu_count, RP_JPEG_CHUNK_SQUARES / frame->mcu_squares - 1);
    /* A byte for each sample. Only noise takes more, at the highest qualities. */
    frame->capacity = MIN(64ull * frame->mcu_count * frame->mcu_squares + SPARE_BYTES, LARGEST_SCAN);
    for (int i = 0; i < MIN(scan.component_count, 2); i++)
        describe_coding(&scan.components[i], &frame->codings[i]);

    lay_out_work(frame, packet);
    packet->codec = &rp_jpeg_encoder;
    packet->length = sizeof *frame;
    const unsigned blocks[] = {frame->chunk_count, 1, frame->chunk_count, 1, frame->chunk_count};
    memcpy(packet->blocks, blocks, sizeof blocks);
    return true;
}
