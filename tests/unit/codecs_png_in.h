/* Decodes a PNG with the device's kernels, on the CPU. */
#ifndef RP_TESTS_CODECS_PNG_IN_H
#define RP_TESTS_CODECS_PNG_IN_H

#include "codec_runner.h"
#include "codecs/png_in.h"
#include "formats/image/format.h"
#include "kernels/codecs/png/decode.h"

typedef enum png_fate { DECODED, DOUBTED, DECLINED } png_fate;

/* `room` is the packet's. Free the image in any case. */
static inline png_fate decode_png_by_kernels(rp_reader *reader, size_t room, rp_image *image) {
    static codec_function *const kernels[] = {RP_PNG_DECODE_KERNELS(CODEC_FUNCTION)};
    rp_error error;
    if (rp_image_allocate(image, &rp_reader_info(reader)->layout, &error) != RP_OK)
        abort();
    rp_packet packet = {.bytes = codec_memory(room), .room = room};
    png_fate fate = !rp_pack_png(reader, &packet)                     ? DECLINED
                    : run_codec(kernels, &packet, image, NULL).doubts ? DOUBTED
                                                                      : DECODED;
    free(packet.bytes);
    return fate;
}

#endif
